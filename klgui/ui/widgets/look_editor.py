"""The controls for a figure's labels, ranges, scales and colours: one axis or one colour at a time."""

from dataclasses import replace

from PySide6.QtCore import QRegularExpression, Signal
from PySide6.QtGui import QColor, QIcon, QPixmap, QRegularExpressionValidator
from PySide6.QtWidgets import QCheckBox, QColorDialog, QComboBox, QFormLayout, QHBoxLayout, QLineEdit, QWidget

from klgui.figures.chart import Chart, Labelled
from klgui.figures.look import AxisLook, Look, axis_of, is_numeric, may_be_log
from klgui.ui.widgets.controls import button

_NUMBER = QRegularExpression(r"-?(\d{1,15}\.?\d{0,15}|\.\d{1,15})(e-?\d\d?)?")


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
        self.ends = [QLineEdit(placeholderText=name) for name in ("From", "To")]
        self.colour = button("Choose…", self._choose_colour)
        self._form, self._range = QFormLayout(self), QHBoxLayout()
        self._form.setContentsMargins(0, 0, 0, 0)
        for end in self.ends:
            end.setAccessibleName(end.placeholderText())
            end.setValidator(QRegularExpressionValidator(_NUMBER, end))
            end.textEdited.connect(self._edited)
            self._range.addWidget(end)
        self._range.addWidget(self.log)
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


def _swatch(colour: str) -> QIcon:
    picture = QPixmap(12, 12)
    picture.fill(colour)
    return QIcon(picture)
