"""Choosing a range or a least duration on a histogram, and how much to trim."""

import math
from functools import partial
from typing import Any

import numpy as np
from msgspec.structs import replace
from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QDoubleSpinBox, QWidget

from klgui.core.progress import Progress
from klgui.core.text import counted
from klgui.data.dataset import NOUNS, Dataset, Dimension, Sample, recordings
from klgui.data.editing import duration_of, edited, recording_of
from klgui.features.batch import Batch
from klgui.features.extractor import Extractor
from klgui.figures.chart import BARE, Axis, Boxes, Chart, Panel, Span, columns_of
from klgui.figures.scales import round_step
from klgui.ui.jobs import Task
from klgui.ui.pages.data.cleaning.cleaner import Change, Cleaner
from klgui.ui.pages.data.dialogs import DataDialog
from klgui.ui.theme import theme
from klgui.ui.widgets.chart.view import ChartView
from klgui.ui.widgets.containers import STRETCH, Card, hbox
from klgui.ui.widgets.controls import Choice
from klgui.ui.widgets.labels import Heading, Label, named
from klgui.ui.wording import TIME, units

_BINS = 80
_TAIL = 0.002  # of the values at each end, which may lie beyond the axis


class NumberBox(QDoubleSpinBox):
    def __init__(self, name: str, least: float = -1e15) -> None:
        super().__init__(minimum=least, maximum=1e15)
        named(self, name).setFixedWidth(theme.px(140))

    def suit(self, size: float, unit: str) -> None:
        """With the digits and steps for values of up to about this size."""
        power = math.floor(math.log10(size or 1.0))
        with QSignalBlocker(self):
            self.setDecimals(max(3 - power, 0))
            self.setSingleStep(max(10.0 ** (power - 1), 1.0 if unit == "frames" else 0.0))
            self.setSuffix(f" {unit}" if unit else "")

    def show_value(self, value: float) -> None:
        with QSignalBlocker(self):
            self.setValue(value)


def _histogram(values: np.ndarray, ends: tuple[float, float], title: str, span: Span) -> Chart:
    counts, edges = np.histogram(values.clip(*ends), _BINS, ends)
    # A bin of one stray value must show beside one of thousands.
    raised = (counts > 0) * (counts < counts.max() / 100) * counts.max() / 100
    least = Boxes(columns_of(edges, raised), opacity=0.6)
    up = Axis("Count", (0, 1.02 * counts.max()), brief=BARE)
    panel = Panel([Boxes(columns_of(edges, counts), opacity=0.6)], Axis(title, ends), up, aids=[least])
    rows = list(zip(edges.tolist(), edges[1:].tolist(), counts.tolist(), strict=False))
    caption = f"Histogram of {counts.sum():,} values. The end bins hold what lies beyond."
    table = [(f"{title}, from", f"{title}, to", "count"), *rows]
    return Chart([panel], caption, table=lambda: table, drag=span)


class _Dialog(DataDialog):
    """Give the edit in `change`."""

    def __init__(self, cleaner: Cleaner, title: str, subline: str, parent: QWidget) -> None:
        super().__init__(cleaner.context, parent, f"{title} – klgui")
        self.cleaner, self.heading = cleaner, Heading(title, subline)
        self.effect = Label("", "muted", wrap=True)
        self.body.add(self.heading)
        self.foot.refill((self.effect, 1))

    def apply(self) -> None:
        self.cleaner.change(self.change())
        self.accept()

    def change(self) -> Change:
        raise NotImplementedError

    def add_plot(self) -> None:
        self.plot = ChartView("Histogram")
        self.plot.setMinimumSize(theme.px(520), theme.px(230))
        self.body.add((Card(body=[self.plot]), 1))

    def add_row(self, *controls: QWidget | str) -> None:
        self.body.add(hbox(*(Label(each) if isinstance(each, str) else each for each in controls), STRETCH))

    def durations(self, names: list[str] | None = None, trimmed: bool = True) -> np.ndarray:
        """In seconds, of the recordings in use or of those named."""
        cleaning, whole = self.cleaner.cleaning, recordings(self.dataset)
        names = names or list(dict.fromkeys(map(recording_of, _in_question(self.dataset))))
        contents: list[Any] = [whole[name].as_read for name in names]
        if trimmed:
            edits = ((cleaning.trim_of(name), cleaning.dropped.get(name, ())) for name in names)
            contents = [edited(content, *own) for content, own in zip(contents, edits, strict=True)]
        return np.array([duration_of(content) if content else 0.0 for content in contents])

    @property
    def noun(self) -> str:
        whole = recording_of(self.dataset.samples[0]) == self.dataset.samples[0].name
        return NOUNS[self.dataset.kind] if whole else "recording"


class RangeDialog(_Dialog):
    def __init__(self, cleaner: Cleaner, name: str, parent: QWidget) -> None:
        subline = "Drag across the values to keep. Rows outside are not measured, here or in new data."
        super().__init__(cleaner, "Keep a range of values", subline, parent)
        self._extractor = replace(Extractor.of(self.dataset, {}), ranges=())
        self.choice = Choice({}, "Dimension", self._measure, letters=16)
        self.choice.set_options({d.name: d.caption for d in self._extractor.dimensions}, name)
        self.low, self.high = NumberBox("From"), NumberBox("To")
        self._measuring = Task(cleaner.context.jobs, self._measured, self)
        self._values = np.empty(0)  # in the unit shown
        self.add_plot()
        self.add_row(self.choice, "from", self.low, "to", self.high)
        self.plot.span_moved.connect(self._set)
        for box in (self.low, self.high):
            box.valueChanged.connect(self._follow_boxes)
        self._measure()

    @property
    def _dimension(self) -> Dimension:
        return self._extractor.dimensions[self.choice.currentIndex()]

    def change(self) -> Change:
        name, factor = self._dimension.name, units.factor(self._dimension)
        limits = _in_si(self.low.value(), factor), _in_si(self.high.value(), factor)
        return lambda now: now.with_range(name, limits)

    def _measure(self) -> None:
        self.effect.setText("Measuring…")
        self.apply_button.setEnabled(False)
        self._values = np.empty(0)
        work = partial(_values_of, self.dataset, self._extractor.only(self.choice.currentIndex()))
        self._measuring.start(work)

    def _measured(self, values: np.ndarray) -> None:
        dimension, factor = self._dimension, units.factor(self._dimension)
        self._values = values = values * factor
        if not len(values):
            self.plot.show_chart(None)
            self.effect.setText("This was never observed.")
            return
        low, high = _rounded_out(*np.quantile(values, [_TAIL, 1 - _TAIL]))
        beyond = "; the end bars hold what lies beyond" if values.min() < low or values.max() > high else ""
        span = Span(movable=(0, 1), sweeps=True)
        self.plot.show_chart(_histogram(values, (low, high), units.title(dimension) + beyond, span))
        for box in (self.low, self.high):
            box.suit(high - low, units.name(dimension))
        own = self.cleaner.cleaning.ranges.get(dimension.name)
        self._set(*((own[0] * factor, own[1] * factor) if own else (low, high)))

    def _set(self, low: float, high: float) -> None:
        self.low.show_value(low)
        self.high.show_value(high)
        self._follow_boxes()

    def _follow_boxes(self) -> None:
        low, high = self.low.value(), self.high.value()
        self.plot.set_span((low, high))
        self.apply_button.setEnabled(low < high and bool(len(self._values)))
        if len(self._values):
            out = np.count_nonzero((self._values < low) | (self._values > high))
            rows = len(self._values)
            said = f"Leaves out {out:,} of {counted(rows, 'row')} ({out / rows:.1%})."
            self.effect.setText(said if low < high else "The range must run from low to high.")


class DurationDialog(_Dialog):
    def __init__(self, cleaner: Cleaner, parent: QWidget) -> None:
        subline = "Drag the line. What is shorter after trimming is left out, here and in new data."
        super().__init__(cleaner, "Least duration", subline, parent)
        seconds = self.durations()
        self._factor, unit = units.fitting(TIME, float(np.median(seconds)))
        self._values = seconds * self._factor
        longest = _rounded_out(0.0, min(self._values.max(), 4 * float(np.median(self._values))))[1]
        self.least = NumberBox("Least duration", 0.0)
        beyond = "; the last bar holds what is longer" if self._values.max() > longest else ""
        self.add_plot()
        title = f"Duration ({unit}){beyond}"
        self.plot.show_chart(_histogram(self._values, (0.0, longest), title, Span(movable=(0,))))
        self.least.suit(longest, unit)
        self.add_row("At least", self.least)
        self.least.show_value(cleaner.cleaning.least_duration * self._factor)
        self.plot.span_moved.connect(lambda low, _: self.least.setValue(low))
        self.plot.clicked.connect(lambda pointer: self.least.setValue(min(pointer.x, longest)))
        self.least.valueChanged.connect(self._follow_box)
        self._follow_box()

    def change(self) -> Change:
        least = _in_si(self.least.value(), self._factor)
        return lambda now: replace(now, least_duration=least)

    def _follow_box(self) -> None:
        self.plot.set_span((self.least.value(), math.inf))
        out = np.count_nonzero(self._values < self.least.value() * (1 - 1e-6))
        self.effect.setText(f"Leaves out {out:,} of {counted(len(self._values), self.noun)}.")
        self.apply_button.setEnabled(bool(out < len(self._values)))


class TrimDialog(_Dialog):
    def __init__(self, cleaner: Cleaner, names: list[str], parent: QWidget) -> None:
        """With no `names` it sets the rule for all."""
        super().__init__(cleaner, "Trim the ends", "", parent)
        whom = (names[0] if len(names) == 1 else counted(len(names), self.noun)) if names else ""
        whom = whom or f"every {self.noun}, here and in new data"
        self.heading.subline.setText(f"Of {whom}.")
        self._names, self._seconds = names, self.durations(names, trimmed=False)
        self._factor, unit = units.fitting(TIME, float(np.median(self._seconds)))
        self.start, self.end = NumberBox("Off the start", 0.0), NumberBox("Off the end", 0.0)
        now = cleaner.cleaning.trims.get(names[0], (0.0, 0.0)) if names else cleaner.cleaning.trim
        for box, seconds in zip((self.start, self.end), now, strict=True):
            box.suit(float(np.median(self._seconds)) * self._factor, unit)
            box.show_value(seconds * self._factor)
            box.valueChanged.connect(self._follow_boxes)
        self.add_row("Off the start", self.start, "and the end", self.end)
        self._follow_boxes()

    def change(self) -> Change:
        names, factor = self._names, self._factor
        trim = _in_si(self.start.value(), factor), _in_si(self.end.value(), factor)
        return lambda now: now.with_trims(names, trim) if names else replace(now, trim=trim)

    def _follow_boxes(self) -> None:
        gone = np.count_nonzero(self._seconds * self._factor <= self.start.value() + self.end.value())
        said = f"Nothing would be left of {counted(int(gone), self.noun)}."
        self.effect.setText(said if gone else "Your files stay as they are.")


def _in_question(dataset: Dataset) -> list[Sample]:
    """Those in use, and those that a change of the cleaning could bring back."""
    return [s for s in dataset.samples if not s.excluded or s.name in dataset.labelling.cleaning.left_out]


def _values_of(dataset: Dataset, extractor: Extractor, progress: Progress) -> np.ndarray:
    batch = Batch.of([sample.content for sample in _in_question(dataset)], remember=False)
    values = np.concatenate(batch.map_bags(extractor, np.ravel, progress))
    return values[np.isfinite(values)]


def _rounded_out(low: float, high: float) -> tuple[float, float]:
    if high - low <= 1e-9 * abs(high):
        low, high = low - (abs(low) or 1) / 2, high + (abs(high) or 1) / 2
    step = round_step((high - low) / 30)
    return math.floor(low / step) * step, math.ceil(high / step) * step


def _in_si(value: float, factor: float) -> float:
    return float(f"{value / factor:.12g}")
