"""The first page: a drop zone, recent data, and the demos."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QPushButton, QSizePolicy, QWidget

from klgui.core.diagnostics import Diagnostic
from klgui.data import download
from klgui.data.dataset import DataSource
from klgui.data.demos import DEMOS, PREFIX, Demo
from klgui.ui.context.app_context import AppContext
from klgui.ui.context.page import Page
from klgui.ui.context.settings import recent_sources
from klgui.ui.log import home_folder
from klgui.ui.theme import resource, theme
from klgui.ui.widgets.containers import (
    AT_LEFT,
    STRETCH,
    Banner,
    Card,
    column_of,
    drop_zone,
    hbox,
    reveal,
    row_of,
    scrolled,
    vbox,
)
from klgui.ui.widgets.controls import button
from klgui.ui.widgets.labels import Heading, Label, named
from klgui.ui.widgets.painting import block, write
from klgui.ui.widgets.thumbnails import paint_image

CHANNEL = "download"

_SIMULATED = " (simulated)"
_WHAT_IT_DOES = "klgui turns each image or track into a distribution and measures how far apart they lie."


class DownloadRow(QWidget):
    """Download COIL-100: its terms first, then a job in the status bar."""

    def __init__(self, context: AppContext) -> None:
        super().__init__()
        self._context, self._jobs = context, context.jobs
        self.button = button("Download COIL-100…", self._show_terms)
        self.banner = Banner()
        about = Label("The benchmark of 7,200 photographs of 100 objects.", "muted", wrap=True)
        row = hbox((self.button, Qt.AlignmentFlag.AlignVCenter), (about, 1), spacing=12)
        column_of(self, row, self.banner)

    def _show_terms(self) -> None:
        self.banner.say(download.TERMS, "info", ("Accept and download", self._start))

    def _start(self) -> None:
        self.button.setEnabled(False)
        cancel = "Cancel", partial(self._jobs.cancel, CHANNEL)
        self.banner.say("Downloading. The progress is in the status bar.", "info", cancel)
        self._jobs.start(
            CHANNEL,
            lambda progress: download.download_coil(progress, download.URL, download.CHECKSUM, home_folder()),
            self._arrived,
            message="Downloading COIL-100",
            on_error=self._failed,
            on_cancel=self._reset,
            lasting=True,
        )

    def _reset(self) -> None:
        self.button.setEnabled(True)
        self.banner.clear()

    def _failed(self, fault: Diagnostic) -> None:
        self._reset()
        self.banner.say(fault.text, "error", ("Try again", self._start))
        if not self.isVisible():
            self._context.notifier.show(fault.text)

    def _arrived(self, path: Path) -> None:
        self._reset()
        open_it = partial(self._context.commands.open, DataSource(str(path)))
        if self._context.state.dataset is None:
            open_it()
        else:
            # The user went on to other work, which must not be replaced unasked.
            self._context.notifier.show("COIL-100 has been downloaded.", "info", ("Open it", open_it))


class WelcomePage(Page):
    needs_data = False

    def __init__(self, context: AppContext) -> None:
        super().__init__(context)
        commands, self._recent_list = context.commands, vbox(spacing=2)
        self.recent = Card("Recent", body=[self._recent_list, STRETCH])
        self.recent.setFixedWidth(290)
        tour = "Take the guided tour"
        self.tours = {name: button(tour, partial(commands.tour, name), "link") for name in DEMOS}
        self.demos = {name: DemoTile(name, demo, self.tours[name]) for name, demo in DEMOS.items()}
        for name, tile in self.demos.items():
            tile.clicked.connect(lambda _, name=name: commands.open(DataSource(PREFIX + name)))
        play = "Play with two distributions, no data needed"
        self.playground_button = button(play, commands.playground, "link")
        self.download = DownloadRow(context)
        sheet = QWidget()
        sheet.setMaximumWidth(1040)
        column_of(
            sheet,
            STRETCH,
            Heading("See how your classes differ, then tell them apart", _WHAT_IT_DOES),
            hbox((self._drop_zone(), 1), self.recent),
            hbox((Label("Or try a demo", "section"), 1), self.playground_button),
            hbox(*((tile, 1) for tile in self.demos.values())),
            self.download,
            spacing=12,
        ).addStretch(2)
        row_of(centred := QWidget(), sheet)
        self.body.add(area := scrolled(centred))
        self.download.button.clicked.connect(lambda: reveal(area, self.download))
        self.follow(context.state.data_replaced)

    def hidden(self) -> None:
        self.invalidate()  # a project saved in the meantime is among the recent files

    def refresh(self) -> None:
        sources, read = recent_sources(), self.context.commands.open
        links = (button(Path(one.location).name, partial(read, one), "link", one.location) for one in sources)
        self._recent_list.refill(*links)
        self.recent.setVisible(bool(sources))

    def _drop_zone(self) -> QFrame:
        folder = button("Open folder…", self.context.commands.choose_folder, "primary")
        file = button("Open file…", self.context.commands.choose_file)
        file.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Preferred)
        buttons = hbox(STRETCH, folder, file, STRETCH, margins=(0, 6, 0, 0))
        kinds = "Images: a folder for each class.\nTracks: a table with sample, label, time, x and y."
        zone = drop_zone("Drop a folder, a table, a zip or a project here", [kinds], buttons)
        zone.setMinimumHeight(180)
        return zone


class DemoTile(QPushButton):
    def __init__(self, name: str, demo: Demo, tour: QPushButton) -> None:
        super().__init__()
        self._demo, self._picture = demo, QImage(resource(f"demos/{name}.png"))
        self.setProperty("role", "tile")
        self.setAccessibleName(demo.title)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        named(tour, f"Guided tour of {demo.title}")
        column_of(self, (tour, AT_LEFT | Qt.AlignmentFlag.AlignBottom), margins=(10, 0, 10, 6))

    def sizeHint(self) -> QSize:
        return QSize(200, 150 + theme.px(94))

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        well = QRectF(10, 10, self.width() - 20, 118)
        words = QRectF(14, well.bottom() + 10, self.width() - 28, theme.px(90))
        title = self._demo.title.removesuffix(_SIMULATED)
        sentence = "Simulated. " * (title != self._demo.title) + self._demo.sentence
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            block(painter, well, theme.colours.window, 6)
            paint_image(painter, well.adjusted(6, 6, -6, -6), self._picture)
            write(painter, words, title, AT_LEFT, role="title")
            painter.setFont(theme.font("muted"))
            painter.setPen(QColor(theme.colours.muted))
            painter.drawText(words.adjusted(0, theme.px(23), 0, 0), Qt.TextFlag.TextWordWrap, sentence)
