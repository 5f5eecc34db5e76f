"""A figure's size, font, format and look, with a preview."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QRectF, QRegularExpression, QSize, Qt, Signal
from PySide6.QtGui import QColor, QGuiApplication, QImage, QPainter, QPixmap, QRegularExpressionValidator
from PySide6.QtWidgets import (
    QCheckBox,
    QColorDialog,
    QComboBox,
    QDialog,
    QDoubleSpinBox,
    QFormLayout,
    QLineEdit,
    QPlainTextEdit,
    QWidget,
)

from klgui.core.progress import Progress
from klgui.figures.chart import Chart, Labelled
from klgui.figures.look import AxisLook, Look, axis_of, is_numeric, may_be_log, restyled
from klgui.figures.page import DPIS, FONT_SIZES, FORMATS, ONE_COLUMN, TWO_COLUMNS, WIDTHS, Page, Rendered
from klgui.ui.jobs import Jobs, Task
from klgui.ui.theme import theme
from klgui.ui.widgets.containers import Banner, hbox, holder, row_of
from klgui.ui.widgets.controls import Segmented, button
from klgui.ui.widgets.dialogs import save_as
from klgui.ui.widgets.labels import Label, named
from klgui.ui.widgets.painting import Painted
from klgui.ui.widgets.thumbnails import paint_image

_NUMBER = QRegularExpression(r"-?(\d{1,15}\.?\d{0,15}|\.\d{1,15})(e-?\d\d?)?")
_COLUMNS = {"one": ONE_COLUMN, "two": TWO_COLUMNS}
_PREVIEW_PIXELS = 1400  # across
_REST_MS = 200  # after a change, before the preview is drawn again


class LookEditor(QWidget):
    changed = Signal()

    def __init__(self, chart: Chart, look: Look) -> None:
        super().__init__()
        self.look = look
        self._axes = {
            (s, axis_of(p, s).title): p for s in (0, 1) for p in chart.panels if axis_of(p, s).title
        }
        self._series = _series(chart)
        self.part, self.label, self.log = QComboBox(), QLineEdit(), QCheckBox("Logarithmic")
        self.part.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.part.addItems([f"{'xy'[side]} axis: {title}" for side, title in self._axes])
        for place, (label, colour) in enumerate(self._series):
            self.part.addItem(_swatch(colour), label or f"Colour {place + 1}")
        self.ends = [named(QLineEdit(placeholderText=name), name) for name in ("From", "To")]
        self.colour = button("Choose…", self._choose_colour)
        self._form, self._range = QFormLayout(self), hbox(*self.ends, self.log)
        self._form.setContentsMargins(0, 0, 0, 0)
        for end in self.ends:
            end.setValidator(QRegularExpressionValidator(_NUMBER, end))
            end.textEdited.connect(self._edited)
        self._form.addRow("Change", self.part)
        self._form.addRow("Label", self.label)
        self._form.addRow("Range", self._range)
        self._form.addRow("Colour", self.colour)
        self.part.currentIndexChanged.connect(self._show_part)
        self.label.textEdited.connect(self._edited)
        self.log.clicked.connect(self._edited)
        if self.part.count():
            self._show_part()
        else:
            self.hide()

    def _chosen(self) -> tuple[tuple[int, str] | None, str, str]:
        """An axis; or else a label and its colour, as the chart has them."""
        place = self.part.currentIndex() - len(self._axes)
        return (list(self._axes)[place], "", "") if place < 0 else (None, *self._series[place])

    def _show_part(self) -> None:
        key, label, _ = self._chosen()
        self._form.setRowVisible(self.label, bool(key or label))
        self._form.setRowVisible(self._range, bool(key and is_numeric(self._axes[key], key[0])))
        self._form.setRowVisible(self.colour, not key)
        self.label.setText(self.look.labels.get(label, label))
        if key:
            wanted, panel = self.look.of_axis(*key), self._axes[key]
            self.label.setText(key[1] if wanted.title is None else wanted.title)
            for end, value in zip(self.ends, (wanted.low, wanted.high), strict=True):
                end.setText("" if value is None else f"{value:.15g}".replace("+", ""))
            self.log.setEnabled(may_be_log(panel, key[0]))
            self.log.setChecked("log" in axis_of(panel, key[0]).scale if wanted.log is None else wanted.log)

    def _edited(self) -> None:
        (key, label, _), text = self._chosen(), self.label.text()
        if key:
            low, high = (float(end.text()) if end.hasAcceptableInput() else None for end in self.ends)
            wanted = AxisLook(None if text == key[1] else text, low, high, self.log.isChecked())
            self.look = replace(self.look, axes={**self.look.axes, key: wanted})
        else:
            self.look = replace(self.look, labels={**self.look.labels, label: text})
        self.changed.emit()

    def _choose_colour(self) -> None:
        old = self._chosen()[2]
        if (new := QColorDialog.getColor(QColor(self.look.colours.get(old, old)), self)).isValid():
            self.look = replace(self.look, colours={**self.look.colours, old: new.name()})
            self.part.setItemIcon(self.part.currentIndex(), _swatch(new.name()))
            self.changed.emit()


def _series(chart: Chart) -> list[tuple[str, str]]:
    """The legend's entries, then the other colours. Those of a colour scale must go on matching its key."""
    named = [(mark.label, mark.colour) for mark in chart.labelled() if isinstance(mark.colour, str)]
    marks = (mark for panel in chart.panels for mark in panel.marks if isinstance(mark, Labelled))
    colours = (c for m in marks for c in ([m.colour] if isinstance(m.colour, str) else m.colour))
    taken = {colour for _, colour in named}
    return named + [("", colour) for colour in dict.fromkeys(colours) if not (chart.keys or colour in taken)]


def _swatch(colour: str) -> QPixmap:
    picture = QPixmap(12, 12)
    picture.fill(colour)
    return picture


class Preview(Painted):
    image = QImage()

    def draw(self, painter: QPainter) -> None:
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
        self.preview, self.banner = named(Preview(), "Preview of the figure"), Banner(closable=False)
        self.preview.setMinimumSize(300, 240)
        widths = {"one": "One column", "two": "Two columns", "own": "Other"}
        self.columns = Segmented(widths, "Columns", self._columns_chosen)
        self.millimetres = _number("Width", WIDTHS, last.width_for(chart), " mm")
        self.font_size = _number("Font size", FONT_SIZES, last.font_size, " pt", 1)
        self.dpi = _number("Resolution", DPIS, last.dpi, " dpi")
        self.dpi.setSingleStep(50)
        self.format = Segmented({kind: kind.upper() for kind in FORMATS}, "Format")
        self.format.set_value(self._last_format)
        self.editor = LookEditor(chart, look)
        self.editor.changed.connect(self._changed)
        self.size_line = Label("", "muted", wrap=True)
        self.caption = named(QPlainTextEdit(chart.caption, readOnly=True, tabChangesFocus=True), "Caption")
        self.caption_button = button("Copy caption", self._copy_caption, "link")
        self.copy_button = button("Copy picture", self._copy)
        self.save_button = button("Save…", self._save, "primary")
        self._drawing = Task(self.jobs, self._drawn, self, delay=_REST_MS, on_stop=self._say)
        self._lay_out()
        self.resize(QSize(theme.px(1040), theme.px(640)).boundedTo(parent.screen().availableSize() * 0.92))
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
        form = QFormLayout()
        form.addRow(self.columns)
        for control in (self.millimetres, self.font_size, self.dpi, self.format):
            form.addRow(Label(control.accessibleName()), control)
        words = hbox((Label("Caption", "section"), 1), self.caption_button)
        ends = hbox(self.copy_button, button("Close", self.reject), self.save_button)
        top = form, self.editor, self.size_line, self.banner
        side = holder(*top, words, (self.caption, 1), ends, spacing=6)
        side.setFixedWidth(theme.px(320))
        row_of(self, (self.preview, 1), side, spacing=14, margins=None)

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
        self._drawing.start(partial(_png, self.chart(), page), at_once=self.preview.image.isNull())

    def _drawn(self, picture: Rendered) -> None:
        self.preview.image = QImage.fromData(picture.data)
        self.preview.update()
        size = f"{picture.width:g} × {picture.height:.0f} mm."
        self.size_line.setText(f"{size} PDF and SVG keep text as text; the resolution is for PNG and photos.")
        self.banner.say(" ".join(picture.notes), "warning")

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

        work = partial(_png, self.chart(), self._remembered())
        Task(self.jobs, copied, self, on_stop=self._say).start(work)

    def _save(self) -> None:
        from klgui.storage.figure_file import write_figure

        def start(path: Path) -> None:
            self.save_button.setEnabled(False)
            self.size_line.setText("Saving…")
            work = partial(write_figure, path, self.chart(), self._remembered())
            Task(self.jobs, lambda _: self.accept(), self, on_stop=self._say).start(work)

        save_as(self, self._name, self.format.value(), start)


def _number(
    name: str, limits: tuple[float, float], value: float, unit: str, digits: int = 0
) -> QDoubleSpinBox:
    box = QDoubleSpinBox(minimum=limits[0], maximum=limits[1], decimals=digits, suffix=unit)
    box.setValue(value)
    return named(box, name)


def _png(chart: Chart, page: Page, progress: Progress) -> Rendered:
    from klgui.figures.rendering import render

    return render(chart, page, "png", progress)
