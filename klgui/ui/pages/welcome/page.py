"""The first page: a drop zone, recent data, and the demos."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QHBoxLayout, QPushButton, QSizePolicy, QVBoxLayout, QWidget

from klgui.data.dataset import DataSource
from klgui.data.demos import DEMOS, PREFIX, Demo
from klgui.ui.context.app_context import AppContext
from klgui.ui.context.page import Page
from klgui.ui.context.preferences import recent_sources
from klgui.ui.pages.welcome.download import DownloadRow
from klgui.ui.theme import resource, theme
from klgui.ui.widgets.containers import Card, clear_layout, column_of, reveal, row_of, scrolled
from klgui.ui.widgets.controls import button
from klgui.ui.widgets.labels import Heading, Label
from klgui.ui.widgets.thumbnails import paint_image

_CENTRE = Qt.AlignmentFlag.AlignCenter

_SIMULATED = " (simulated)"


class WelcomePage(Page):
    def __init__(self, context: AppContext) -> None:
        super().__init__(context)
        commands = context.commands
        self.recent, self._recent_list = Card("Recent"), QVBoxLayout()
        self.recent.setFixedWidth(290)
        self._recent_list.setSpacing(2)
        self.recent.body.addLayout(self._recent_list)
        self.recent.body.addStretch(1)
        top = QHBoxLayout()
        top.addWidget(self._drop_zone(), 1)
        top.addWidget(self.recent)
        self.demos = {name: DemoTile(name, demo) for name, demo in DEMOS.items()}
        self.tours = {
            name: button("Take the guided tour", partial(commands.tour, name), "link") for name in DEMOS
        }
        self.playground_button = button(
            "Play with two distributions, no data needed", commands.playground, "link"
        )
        tiles = QHBoxLayout()
        for name, tile in self.demos.items():
            tile.clicked.connect(partial(self._open_demo, name))
            self.tours[name].setAccessibleName(f"Guided tour of {DEMOS[name].title}")
            tile.add_link(self.tours[name])
            tiles.addWidget(tile, 1)
        above_tiles = QHBoxLayout()
        above_tiles.addWidget(Label("Or try a demo", "section"), 1)
        above_tiles.addWidget(self.playground_button)
        self.download = DownloadRow(context)

        sheet = QWidget()
        sheet.setMaximumWidth(1040)
        column = column_of(sheet, 12)
        column.addStretch(1)
        column.addWidget(
            Heading(
                "See how your classes differ, then tell them apart",
                "klgui turns each image or track into a distribution and measures how far apart they lie.",
            )
        )
        column.addLayout(top)
        column.addLayout(above_tiles)
        column.addLayout(tiles)
        column.addWidget(self.download)
        column.addStretch(2)
        centred = row_of(holder := QWidget(), 6)
        centred.addWidget(sheet)
        area = scrolled(holder)
        self.body.addWidget(area)
        self.download.button.clicked.connect(lambda: reveal(area, self.download))
        context.state.data_replaced.connect(self.invalidate)

    def hidden(self) -> None:
        self.invalidate()  # a project saved in the meantime is among the recent files

    def refresh(self) -> None:
        clear_layout(self._recent_list)
        sources = recent_sources()
        for source in sources:
            name = Path(source.location).name
            self._recent_list.addWidget(
                button(name, partial(self.context.commands.open, source), "link", source.location)
            )
        self.recent.setVisible(bool(sources))

    def _open_demo(self, name: str) -> None:
        self.context.commands.open(DataSource(PREFIX + name))

    def _drop_zone(self) -> QFrame:
        self.folder_button = button("Open folder…", self.context.commands.choose_folder, "primary")
        self.file_button = button("Open file…", self.context.commands.choose_file)
        self.file_button.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Preferred)
        buttons = QHBoxLayout()
        buttons.addStretch(1)
        buttons.addWidget(self.folder_button)
        buttons.addWidget(self.file_button)
        buttons.addStretch(1)
        zone = QFrame()
        zone.setObjectName("dropZone")
        zone.setMinimumHeight(180)
        column = QVBoxLayout(zone)
        column.setSpacing(8)
        column.addStretch(1)
        for label in (
            Label("Drop a folder, a table, a zip or a project here", "title"),
            Label(
                "Images: a folder for each class.\nTracks: a table with sample, label, time, x and y.",
                "muted",
                wrap=True,
            ),
        ):
            label.setAlignment(_CENTRE)
            column.addWidget(label)
        column.addSpacing(6)
        column.addLayout(buttons)
        column.addStretch(1)
        return zone


class DemoTile(QPushButton):
    def __init__(self, name: str, demo: Demo) -> None:
        super().__init__()
        self._demo, self._picture = demo, QImage(resource(f"demos/{name}.png"))
        self.setProperty("role", "tile")
        self.setAccessibleName(demo.title)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def add_link(self, link: QPushButton) -> None:
        column = QVBoxLayout(self)
        column.setContentsMargins(10, 0, 10, 6)
        column.addWidget(link, 0, Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignBottom)

    def sizeHint(self) -> QSize:
        return QSize(200, 150 + theme.px(94))

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        well = QRectF(10, 10, self.width() - 20, 118)
        words = QRectF(14, well.bottom() + 10, self.width() - 28, theme.px(90))
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(theme.colours.window))
            painter.drawRoundedRect(well, 6, 6)
            paint_image(painter, well.adjusted(6, 6, -6, -6), self._picture)
            painter.setFont(theme.font("title"))
            painter.setPen(QColor(theme.colours.text))
            title = self._demo.title.removesuffix(_SIMULATED)
            painter.drawText(
                words,
                painter.fontMetrics().elidedText(title, Qt.TextElideMode.ElideRight, int(words.width())),
            )
            painter.setFont(theme.font("muted"))
            painter.setPen(QColor(theme.colours.muted))
            painter.drawText(
                words.adjusted(0, theme.px(23), 0, 0),
                Qt.TextFlag.TextWordWrap,
                "Simulated. " * (title != self._demo.title) + self._demo.sentence,
            )
