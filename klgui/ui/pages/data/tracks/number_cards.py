"""The numbers of whole tracks by class: a dot for each track, and the mean squared displacement."""

from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QWidget

from klgui.data.dataset import Dimension
from klgui.features.track_numbers import NUMBERS, TrackNumbers
from klgui.figures.chart import GREY, Axis, Chart, Line, Panel, log_ticks
from klgui.ui.context.app_context import AppContext
from klgui.ui.pages.data.tracks.colouring import Colouring
from klgui.ui.pages.data.tracks.dot_plot import DotPlot, DotRow
from klgui.ui.theme import theme
from klgui.ui.units import LENGTH, TIME, units
from klgui.ui.widgets.containers import Card, column_of
from klgui.ui.widgets.controls import Choice
from klgui.ui.widgets.painting import Table
from klgui.ui.widgets.plot_export import PlotExporter
from klgui.ui.widgets.plots import Curve, Plot

_MEASURING = "track-numbers"
_MOST_CLASSES = 24


class NumberCards(QWidget):
    reworded = Signal()  # another `sentence`

    def __init__(self, context: AppContext) -> None:
        super().__init__()
        self._state, self._jobs = context.state, context.jobs
        self.choice = Choice({number.name: number.title for number in NUMBERS}, "Number for each track")
        self.choice.set_value("straightness")
        self.dots, self.msd = DotPlot(), Plot("Mean squared displacement")
        self.sentence = ""
        self._numbers: TrackNumbers | None = None
        self._contents: list[Any] = []  # that the numbers are of
        self._curves: list[tuple[str, np.ndarray, np.ndarray]] = []
        self._msd_chart: Chart | None = None
        self._dot_card, self._msd_card = Card(), Card()
        self._dot_card.header.addWidget(self.choice, 1)
        self._dot_card.body.addWidget(self.dots)
        self._msd_card.body.addWidget(self.msd)
        self.msd.setFixedHeight(theme.px(190))
        for side in ("bottom", "left"):
            axis = self.msd.getPlotItem().getAxis(side)
            axis.setStyle(maxTickLevel=0)
        self.msd.getPlotItem().getAxis("left").setWidth(theme.px(56))
        PlotExporter(self.msd, "Mean squared displacement", lambda: self._msd_chart, self._msd_table)
        column = column_of(self, 12)
        column.addWidget(self._dot_card)
        column.addWidget(self._msd_card)
        self._msd_card.hide()
        self.choice.changed.connect(self._show)
        self.dots.chosen.connect(self._state.select)
        self._state.data_replaced.connect(self._forget)

    def refresh(self) -> None:
        assert self._state.dataset
        contents = [sample.content for sample in self._state.dataset.samples]
        if contents == self._contents:
            self._jobs.cancel(_MEASURING)
            self._show()
        else:
            self._dot_card.set_title("", "Measuring…")
            self._jobs.start(_MEASURING, partial(TrackNumbers.of, contents), partial(self._arrived, contents))  # type: ignore[arg-type]

    def mark(self, selection: np.ndarray) -> None:
        self.dots.mark(selection)

    def _forget(self) -> None:
        self._jobs.cancel(_MEASURING)
        self._numbers, self._contents, self.sentence = None, [], ""
        self.dots.set_rows([], "", [])
        self._msd_card.hide()

    def _arrived(self, contents: list[Any], numbers: TrackNumbers) -> None:
        self._numbers, self._contents = numbers, contents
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
        number = list(NUMBERS)[self.choice.currentIndex()]
        values = numbers.values[:, self.choice.currentIndex()]
        known = values[shown][np.isfinite(values[shown])]
        factor, unit = units.fitting(number, float(np.median(known)) if len(known) else 0.0)
        rows = [DotRow.of(*group, values * factor) for group in groups]
        said = f"{NUMBERS[number]}. Bar: median."
        said += f" Not defined for {len(shown) - len(known):,}." if len(known) < len(shown) else ""
        said += f" The first {_MOST_CLASSES} classes." if len(rows) > _MOST_CLASSES else ""
        self._dot_card.set_title("", said)
        title = f"{number.title} ({unit})" if unit else number.title
        self.dots.set_rows(rows[:_MOST_CLASSES], title, [sample.name for sample in dataset.samples])
        self._show_msd(numbers, groups[:_MOST_CLASSES])
        self.sentence = _sentence(number, unit, [row for row in rows if row.name in dataset.classes])
        self.reworded.emit()

    def _show_msd(self, numbers: TrackNumbers, groups: list[tuple[str, QColor, np.ndarray]]) -> None:
        self._curves = [(name, *numbers.mean_msd(members)) for name, _, members in groups]
        drawn = [
            (colour, lags[msd > 0], msd[msd > 0], f"{name} (n = {len(members):,})")
            for (name, colour, members), (_, lags, msd) in zip(groups, self._curves, strict=True)
            if np.count_nonzero(msd) > 1
        ]
        self._msd_card.setVisible(bool(drawn))
        if not drawn:
            return
        per_second, time_unit = units.fitting(TIME, drawn[0][1][-1])
        per_metre, length_unit = units.fitting(LENGTH, drawn[0][2][-1] ** 0.5)
        curves = [
            Curve(np.log10(x * per_second), np.log10(y * per_metre**2), colour) for colour, x, y, _ in drawn
        ]
        x, y = (np.concatenate([getattr(curve, axis) for curve in curves]) for axis in "xy")
        ends, grey = np.array([x.min(), x.max()]), QColor(theme.colours.muted)
        start = float(np.median([curve.y[0] for curve in curves]))
        guides = [
            Curve(ends, start + slope * (ends - ends[0]), grey, width=1, style=style)
            for slope, style in ((1, Qt.PenStyle.DotLine), (2, Qt.PenStyle.DashLine))
        ]
        self.msd.canvas.set_curves([*guides, *curves])
        self.msd.set_ranges(ends.tolist(), (y.min() - 0.1, y.max() + 0.1), 0.04)
        across, up = f"Time apart ({time_unit})", f"MSD ({length_unit}²)"
        self.msd.set_titles(across, up)
        lines = [
            Line(10**curve.x, 10**curve.y, theme.on_paper(colour), label)
            for curve, (colour, _, _, label) in zip(curves, drawn, strict=True)
        ]
        lines += [
            Line(10**guide.x, 10**guide.y, GREY, label, dashes=dashes, width=0.6)
            for guide, label, dashes in zip(guides, ("random walk", "steady travel"), (2, 1), strict=True)
        ]
        heights = 10 ** (y.min() - 0.1), 10 ** (y.max() + 0.1)
        panel = Panel(lines, Axis(across, log=True), Axis(up, heights, log=True))
        self._msd_chart = Chart(
            [panel], "Mean squared displacement (MSD): each class's mean over its tracks."
        )
        for side, values in (("bottom", x), ("left", y)):
            self.msd.getPlotItem().getAxis(side).setTicks([log_ticks(values.min() - 0.1, values.max() + 0.1)])
        self._msd_card.set_title(
            "Mean squared displacement",
            "Each class's mean. A random walk has the dotted slope, steady travel the dashed.",
        )

    def _msd_table(self) -> Table:
        yield "class", "lag (s)", "MSD (m²)"
        for name, lags, msd in self._curves:
            yield from ((name, *point) for point in zip(lags.tolist(), msd.tolist(), strict=True))


def _sentence(number: Dimension, unit: str, rows: list[DotRow]) -> str:
    ranked = sorted((row for row in rows if len(row.values)), key=lambda row: row.median)
    if len(ranked) < 2:
        return ""
    low, high = (f"{float(f'{row.median:.3g}'):z,.10g} {unit}".strip() for row in (ranked[0], ranked[-1]))
    if low == high:
        return f"{number.title}: every class has a median of {low}."
    return f"{number.title}: the median runs from {low} ({ranked[0].name}) to {high} ({ranked[-1].name})."
