"""The numbers of whole tracks by class: a dot for each track, and the mean squared displacement."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from klgui.core.progress import Progress
from klgui.data.dataset import Dataset, Dimension, Sample
from klgui.features.track_numbers import NUMBERS, TrackNumbers
from klgui.features.zones import visits, zone_numbers
from klgui.figures.chart import (
    GREY,
    INK,
    Axis,
    Chart,
    Column,
    Dots,
    Line,
    Listing,
    Mark,
    Panel,
    Pointer,
    Table,
)
from klgui.ui.context.app_context import AppContext
from klgui.ui.jobs import Task
from klgui.ui.pages.data.tracks.ink import Ink
from klgui.ui.theme import theme
from klgui.ui.widgets.chart.view import ChartView
from klgui.ui.widgets.containers import Card, column_of
from klgui.ui.widgets.controls import Choice
from klgui.ui.wording import LENGTH, TIME, units

_GOLDEN = 0.6180339887  # its multiples spread evenly
_MOST_DOTS = 600  # drawn in a row; all of them count and can be selected
_LOG_FROM = 200  # the largest value over the one that a tenth lie below
_MOST_CLASSES = 24


@dataclass(frozen=True, eq=False)
class DotRow:
    name: str
    colour: str
    members: np.ndarray  # indices of samples
    values: np.ndarray

    @classmethod
    def of(cls, name: str, colour: str, members: np.ndarray, values: np.ndarray) -> DotRow:
        """`values` are those of all samples."""
        members = members[np.isfinite(values[members])]
        return cls(name, colour, members, values[members])

    @cached_property
    def median(self) -> float:
        return float(np.median(self.values))


def dots_chart(
    rows: Sequence[DotRow], title: str, samples: Sequence[Sample], marked: np.ndarray
) -> Chart | None:
    """A dot for each sample. A click chooses one, and a drag those within a box. Keys are indices."""
    values = np.concatenate([np.empty(0), *(row.values for row in rows)])
    if not len(values):
        return None
    marks, aids = list[Mark](), list[Mark]()
    for place, row in enumerate(rows):
        if len(row.values):
            # Each keeps its height whatever else shows.
            y, own = place + 0.7 * (row.members * _GOLDEN % 1 - 0.5), np.isin(row.members, marked)
            opacity = 0.18 if len(marked) else 0.5 if len(y) > 60 else 0.8
            median = Line([row.median] * 2, [place - 0.45, place + 0.45], INK, "Median")
            dots = Dots(row.values, y, row.colour, size=2, opacity=opacity, keys=row.members, most=_MOST_DOTS)
            rings = Dots(row.values[own], y[own], INK, size=3, most=_MOST_DOTS)
            marks += [dots, median]
            aids += [rings, replace(rings, colour=row.colour, size=2), median]

    def tip(pointer: Pointer) -> str:
        if pointer.target is None:
            return ""
        value = values[np.concatenate([row.members for row in rows]) == pointer.target][0]
        return f"{samples[pointer.target].name}\n{title}: {value:.4g}"

    def table() -> Table:
        yield "sample", "class", title
        for row in rows:
            pairs = zip(row.members.tolist(), row.values.tolist(), strict=True)
            yield from ((samples[index].name, row.name, value) for index, value in pairs)

    log = bool(values.min() > 0 and values.max() > _LOG_FROM * np.quantile(values, 0.1))
    across = Axis(title + ", log scale" * log, scale="log" if log else "linear")
    sized = [f"{row.name} (n = {len(row.values):,})" for row in rows]
    down = Axis(names=sized, brief=Axis(names=[row.name for row in rows]))
    height, counts = 40 if len(rows) <= 5 else 35, Column("", [f"{len(row.values):,}" for row in rows])
    listing = Listing("above", (height, height), columns=[counts])
    panel = Panel(marks, across, down, lines=min(2.5 * len(rows), 50), aids=aids, listing=listing)
    return Chart([panel], f"{title} of each sample, by class.", table=table, tip=tip, drag="box")


class NumberCards(QWidget):
    reworded = Signal()  # another `sentence`

    def __init__(self, context: AppContext) -> None:
        super().__init__()
        self._state = context.state
        self._measuring: Task[TrackNumbers] = Task(context.jobs, lambda _: self._show(), self)
        self.choice = Choice({}, "Number for each track", self._show)
        self.choice.set_options({number.name: number.title for number in NUMBERS}, "straightness")
        self._about = NUMBERS
        self.dots = ChartView("Numbers for each track", printed=lambda: self._dots(np.empty(0)))
        self.msd = ChartView("Mean squared displacement")
        self.sentence = ""
        self.rows: list[DotRow] = []
        self._title = ""  # of the dots' axis
        slopes = "Each class's mean. A random walk has the dotted slope, steady travel the dashed."
        self._dot_card = Card(header=[(self.choice, 1)], body=[self.dots])
        self._msd_card = Card("Mean squared displacement", slopes, body=[self.msd])
        self.msd.setFixedHeight(theme.px(190))
        column_of(self, self._dot_card, self._msd_card, spacing=12)
        self._msd_card.hide()
        self.dots.enclosed.connect(self._state.select)
        self.dots.clicked.connect(lambda at: self._state.select([] if at.target is None else [at.target]))
        self._state.data_replaced.connect(self._forget)

    def refresh(self) -> None:
        dataset = self._state.data
        key = [sample.content for sample in dataset.samples], list(dataset.labelling.zones.items())
        if self._measuring.request(key, partial(_measure, dataset)):
            self._about = NUMBERS | dict(zone_numbers(dataset))
            self.choice.set_options({number.name: number.title for number in self._about})
            self._dot_card.set_title("", "Measuring…")
        self._show()

    def mark(self, selection: np.ndarray) -> None:
        self.dots.show_chart(self._dots(selection))

    def _dots(self, marked: np.ndarray) -> Chart | None:
        dataset = self._state.dataset
        return dots_chart(self.rows, self._title, dataset.samples, marked) if dataset else None

    def _forget(self) -> None:
        self._measuring.forget()
        self.rows, self.sentence = [], ""
        self.dots.show_chart(None)
        self._msd_card.hide()

    def _show(self) -> None:
        dataset, numbers = self._state.dataset, self._measuring.current
        if dataset is None or numbers is None:
            return
        shown, ink = self._state.shown(), Ink.of(dataset, "")
        places = ink.places[shown]
        used = np.unique(places).tolist()
        groups = [(ink.names[own], ink.palette[own], shown[places == own]) for own in used]
        number = list(self._about)[self.choice.currentIndex()]
        values = numbers.values[:, self.choice.currentIndex()]
        known = values[shown][np.isfinite(values[shown])]
        factor, unit = units.fitting(number, float(np.median(known)) if len(known) else 0.0)
        rows = [DotRow.of(*group, values * factor) for group in groups]
        said = f"{self._about[number]}. Bar: median."
        said += f" Not defined for {len(shown) - len(known):,}." if len(known) < len(shown) else ""
        said += f" The first {_MOST_CLASSES} classes." if len(rows) > _MOST_CLASSES else ""
        self._dot_card.set_title("", said)
        self.rows, self._title = rows[:_MOST_CLASSES], f"{number.title} ({unit})" if unit else number.title
        self.mark(self._state.selection)
        self.msd.show_chart(_msd_chart(numbers, groups[:_MOST_CLASSES]))
        self._msd_card.setVisible(self.msd.chart is not None)
        self.sentence = _sentence(number, unit, [row for row in rows if row.name in dataset.classes])
        self.reworded.emit()


def _measure(dataset: Dataset, progress: Progress) -> TrackNumbers:
    """With the numbers of the zones after the track's own."""
    motions: list[Any] = [sample.content for sample in dataset.samples]
    numbers = TrackNumbers.of(motions, progress)
    return replace(numbers, values=np.hstack([numbers.values, visits(dataset, progress.silent())]))


def _msd_chart(numbers: TrackNumbers, groups: list[tuple[str, str, np.ndarray]]) -> Chart | None:
    """`groups` hold a name, a colour and the indices of samples."""
    curves = [numbers.mean_msd(members) for _, _, members in groups]
    drawn = [
        (lags[msd > 0], msd[msd > 0], colour, f"{name} (n = {len(members):,})")
        for (name, colour, members), (lags, msd) in zip(groups, curves, strict=True)
        if np.count_nonzero(msd) > 1
    ]
    if not drawn:
        return None

    def table() -> Table:
        yield "class", units.header("lag", "s"), units.header("MSD", "m²")
        for (name, _, _), curve in zip(groups, curves, strict=True):
            yield from ((name, *point) for point in np.transpose(curve).tolist())

    per_second, time_unit = units.fitting(TIME, drawn[0][0][-1])
    per_metre, length_unit = units.fitting(LENGTH, drawn[0][1][-1] ** 0.5)
    lines = [Line(x * per_second, y * per_metre**2, colour, label) for x, y, colour, label in drawn]
    x, y = np.concatenate([line.x for line in lines]), np.concatenate([line.y for line in lines])
    ends, start = np.array([x.min(), x.max()]), np.median([line.y[0] for line in lines])
    guides = [
        Line(ends, start * (ends / ends[0]) ** slope, GREY, label, dashes=dashes, width=0.6)
        for slope, label, dashes in ((1, "random walk", 2), (2, "steady travel", 1))
    ]
    across = Axis(f"Time apart ({time_unit})", scale="log")
    up = Axis(f"MSD ({length_unit}²)", (y.min() / 1.4, y.max() * 1.4), scale="log")
    caption = "Mean squared displacement (MSD): each class's mean over its tracks."
    return Chart([Panel([*lines, *guides], across, up)], caption, table=table)


def _sentence(number: Dimension, unit: str, rows: list[DotRow]) -> str:
    ranked = sorted((row for row in rows if len(row.values)), key=lambda row: row.median)
    if len(ranked) < 2:
        return ""
    low, high = (f"{float(f'{row.median:.3g}'):z,.10g} {unit}".strip() for row in (ranked[0], ranked[-1]))
    if low == high:
        return f"{number.title}: every class has a median of {low}."
    return f"{number.title}: the median runs from {low} ({ranked[0].name}) to {high} ({ranked[-1].name})."
