"""The numbers of whole tracks by class: a dot for each track, and the mean squared displacement."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from klgui.core.progress import Progress
from klgui.data.dataset import Dataset, Dimension
from klgui.features.track_numbers import NUMBERS, TrackNumbers
from klgui.features.zones import visits, zone_numbers
from klgui.figures.chart import GREY, Axis, Chart, Line, Panel, Pointer, Table
from klgui.ui.context.app_context import AppContext
from klgui.ui.pages.data.tracks.colouring import Colouring
from klgui.ui.pages.data.tracks.dot_chart import DotRow, dots_chart
from klgui.ui.task import Task
from klgui.ui.theme import theme
from klgui.ui.units import LENGTH, TIME, units
from klgui.ui.widgets.chart.view import ChartView
from klgui.ui.widgets.containers import Card, column_of
from klgui.ui.widgets.controls import Choice

_MOST_CLASSES = 24


class NumberCards(QWidget):
    reworded = Signal()  # another `sentence`

    def __init__(self, context: AppContext) -> None:
        super().__init__()
        self._state, self._measuring = context.state, Task(context.jobs, self._arrived, self)
        self.choice = Choice({number.name: number.title for number in NUMBERS}, "Number for each track")
        self.choice.set_value("straightness")
        self._about = NUMBERS
        self.dots = ChartView("Numbers for each track", printed=lambda: self._dots(np.empty(0)))
        self.msd = ChartView("Mean squared displacement")
        self.sentence = ""
        self._numbers: TrackNumbers | None = None
        self.rows: list[DotRow] = []
        self._title = ""  # of the dots' axis
        slopes = "Each class's mean. A random walk has the dotted slope, steady travel the dashed."
        self._dot_card, self._msd_card = Card(), Card("Mean squared displacement", slopes)
        self._dot_card.header.addWidget(self.choice, 1)
        self._dot_card.body.addWidget(self.dots)
        self._msd_card.body.addWidget(self.msd)
        self.msd.setFixedHeight(theme.px(190))
        column = column_of(self, 12)
        column.addWidget(self._dot_card)
        column.addWidget(self._msd_card)
        self._msd_card.hide()
        self.choice.changed.connect(self._show)
        self.dots.enclosed.connect(self._state.select)
        self.dots.clicked.connect(self._dot_clicked)
        self._state.data_replaced.connect(self._forget)

    def refresh(self) -> None:
        dataset = self._state.dataset
        assert dataset
        key = [sample.content for sample in dataset.samples], list(dataset.labelling.zones.items())
        if self._measuring.request(key, partial(_measure, dataset)):
            self._about, chosen = NUMBERS | dict(zone_numbers(dataset)), self.choice.value()
            self.choice.set_options({number.name: number.title for number in self._about})
            self.choice.set_value(chosen)
            self._numbers = None
            self._dot_card.set_title("", "Measuring…")
        self._show()

    def mark(self, selection: np.ndarray) -> None:
        self.dots.show_chart(self._dots(selection))

    def _dots(self, marked: np.ndarray) -> Chart | None:
        dataset = self._state.dataset
        return dots_chart(self.rows, self._title, dataset.samples, marked) if dataset else None

    def _dot_clicked(self, pointer: Pointer) -> None:
        self._state.select([] if pointer.target is None else [pointer.target])

    def _forget(self) -> None:
        self._measuring.forget()
        self._numbers, self.rows, self.sentence = None, [], ""
        self.dots.show_chart(None)
        self._msd_card.hide()

    def _arrived(self, numbers: TrackNumbers) -> None:
        self._numbers = numbers
        self._show()

    def _show(self) -> None:
        dataset, numbers = self._state.dataset, self._numbers
        if dataset is None or numbers is None:
            return
        shown, classes = self._state.shown(), Colouring.of(dataset, "")
        places = classes.ink.places[shown]
        groups = [
            (classes.names[place], classes.ink.palette[place], shown[places == place])
            for place in np.unique(places).tolist()
        ]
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
