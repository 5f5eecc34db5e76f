"""A figure's size, font, format and look, with a preview."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QGuiApplication, QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QDialog,
    QDoubleSpinBox,
    QFormLayout,
    QHBoxLayout,
    QPlainTextEdit,
    QVBoxLayout,
    QWidget,
)

from klgui.core.progress import Progress
from klgui.figures.chart import Chart
from klgui.figures.look import Look, restyled
from klgui.figures.page import DPIS, FONT_SIZES, FORMATS, ONE_COLUMN, TWO_COLUMNS, WIDTHS, Page, Rendered
from klgui.ui.jobs import Failure, Jobs
from klgui.ui.task import Task
from klgui.ui.theme import theme
from klgui.ui.widgets.containers import Banner
from klgui.ui.widgets.controls import Segmented, button
from klgui.ui.widgets.dialogs import save_as
from klgui.ui.widgets.labels import Label
from klgui.ui.widgets.look_editor import LookEditor
from klgui.ui.widgets.thumbnails import paint_image

_COLUMNS = {"one": ONE_COLUMN, "two": TWO_COLUMNS}
_PREVIEW_PIXELS = 1400  # across
_REST_MS = 200  # after a change, before the preview is drawn again


class Preview(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Preview of the figure")
        self.setMinimumSize(300, 240)
        self.image = QImage()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.colours.border)
            if not self.image.isNull():
                box, ratio = QRectF(self.rect()).adjusted(12, 12, -12, -12), self.devicePixelRatioF()
                how = Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation
                paint_image(painter, box, self.image.scaled((box.size() * ratio).toSize(), *how))


class FigureDialog(QDialog):
    # A paper's figures should match, so each dialog starts from the last one's font, resolution and format.
    _last, _last_format = Page(), FORMATS[0]

    def __init__(self, parent: QWidget, name: str, chart: Chart, look: Look) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("Save figure – klgui")
        self.jobs, self._name, self._chart, last = Jobs(self), name, chart, self.last_page()
        self.preview, self.banner = Preview(), Banner(closable=False)
        self.columns = Segmented({"one": "One column", "two": "Two columns", "own": "Other"}, "Columns")
        self.millimetres = _number("Width", WIDTHS, last.width_for(chart), " mm")
        self.font_size = _number("Font size", FONT_SIZES, last.font_size, " pt", 1)
        self.dpi = _number("Resolution", DPIS, last.dpi, " dpi")
        self.dpi.setSingleStep(50)
        self.format = Segmented({kind: kind.upper() for kind in FORMATS}, "Format")
        self.format.set_value(self._last_format)
        self.editor = LookEditor(chart, look)
        self.editor.changed.connect(self._changed)
        self.size_line, self.caption = Label("", "muted", wrap=True), QPlainTextEdit(chart.caption)
        self.caption.setAccessibleName("Caption")
        self.caption.setReadOnly(True)
        self.caption.setTabChangesFocus(True)
        self.caption_button = button("Copy caption", self._copy_caption, "link")
        self.copy_button = button("Copy picture", self._copy)
        self.save_button = button("Save…", self._save, "primary")
        self._drawing = Task(self.jobs, self._drawn, self, delay=_REST_MS, on_stop=self._say)
        self._lay_out()
        self.resize(QSize(theme.px(1040), theme.px(640)).boundedTo(parent.screen().availableSize() * 0.92))
        self.columns.changed.connect(self._columns_chosen)
        for control in (self.millimetres, self.font_size):
            control.valueChanged.connect(self._changed)
        self.finished.connect(self._drawing.forget)
        self.finished.connect(self.jobs.close)
        self._changed()

    @classmethod
    def last_page(cls) -> Page:
        return replace(cls._last, width=None)

    def page(self) -> Page:
        return Page(self.millimetres.value(), self.font_size.value(), round(self.dpi.value()))

    def chart(self) -> Chart:
        return restyled(self._chart, self.editor.look)

    def _lay_out(self) -> None:
        form, side, words, ends = QFormLayout(), QVBoxLayout(), QHBoxLayout(), QHBoxLayout()
        form.addRow(self.columns)
        for control in (self.millimetres, self.font_size, self.dpi, self.format):
            form.addRow(Label(control.accessibleName()), control)
        words.addWidget(Label("Caption", "section"), 1)
        words.addWidget(self.caption_button)
        for each in (self.copy_button, button("Close", self.reject), self.save_button):
            ends.addWidget(each)
        side.addLayout(form)
        side.addWidget(self.editor)
        side.addWidget(self.size_line)
        side.addWidget(self.banner)
        side.addLayout(words)
        side.addWidget(self.caption, 1)
        side.addLayout(ends)
        side.setContentsMargins(0, 0, 0, 0)
        holder = QWidget()
        holder.setLayout(side)
        holder.setFixedWidth(theme.px(320))
        row = QHBoxLayout(self)
        row.setSpacing(14)
        row.addWidget(self.preview, 1)
        row.addWidget(holder)

    def _columns_chosen(self, key: str) -> None:
        if key in _COLUMNS:
            self.millimetres.setValue(_COLUMNS[key])
        else:
            self.millimetres.setFocus()
            self.millimetres.selectAll()

    def _changed(self) -> None:
        width = self.millimetres.value()
        self.columns.set_value(next((key for key, own in _COLUMNS.items() if own == width), "own"))
        self.size_line.setText("Drawing…")
        page = replace(self.page(), dpi=round(25.4 * _PREVIEW_PIXELS / width))
        self._drawing.request(
            object(), partial(_png, self.chart(), page), at_once=self.preview.image.isNull()
        )

    def _drawn(self, picture: Rendered) -> None:
        self.preview.image = QImage.fromData(picture.data)
        self.preview.update()
        size = f"{picture.width:g} × {picture.height:.0f} mm."
        self.size_line.setText(f"{size} PDF and SVG keep text as text; the resolution is for PNG and photos.")
        self.banner.say(" ".join(picture.notes), "warning")

    def _failed(self, failure: Failure) -> None:
        self._say(failure.message)

    def _say(self, problem: str) -> None:
        self.size_line.setText("")
        self.banner.say(problem)
        self.save_button.setEnabled(True)

    def _remembered(self) -> Page:
        FigureDialog._last, FigureDialog._last_format = self.page(), self.format.value()
        return self.page()

    def _copy_caption(self) -> None:
        QGuiApplication.clipboard().setText(self._chart.caption)
        self.size_line.setText("The caption is copied.")

    def _copy(self) -> None:
        def copied(picture: Rendered) -> None:
            QGuiApplication.clipboard().setImage(QImage.fromData(picture.data))
            self.size_line.setText("The picture is copied.")

        self.jobs.start(
            "copy", partial(_png, self.chart(), self._remembered()), copied, on_error=self._failed
        )

    def _save(self) -> None:
        from klgui.storage.figure_file import write_figure

        def start(path: Path) -> None:
            self.save_button.setEnabled(False)
            self.size_line.setText("Saving…")
            work = partial(write_figure, path, self.chart(), self._remembered())
            self.jobs.start("save", work, lambda _: self.accept(), on_error=self._failed)

        save_as(self, self._name, self.format.value(), start)


def _number(
    name: str, limits: tuple[float, float], value: float, unit: str, digits: int = 0
) -> QDoubleSpinBox:
    box = QDoubleSpinBox(minimum=limits[0], maximum=limits[1], decimals=digits, suffix=unit)
    box.setAccessibleName(name)
    box.setValue(value)
    return box


def _png(chart: Chart, page: Page, progress: Progress) -> Rendered:
    from klgui.figures.rendering import render

    return render(chart, page, "png", progress)
