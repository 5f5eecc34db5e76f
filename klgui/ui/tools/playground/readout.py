"""The playground's right half: what the measures make of the shapes."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import Signal

from klgui.exploration.measures import approximations
from klgui.exploration.measures.approximations import TITLES, Estimates
from klgui.exploration.measures.responses import MEASURES, Triangle, responses, triangles
from klgui.exploration.measures.scenes import Scene, approximation_finding, figure
from klgui.exploration.measures.shapes import Shape
from klgui.figures.chart import Axis, Chart, Dots, Line, Panel, bars
from klgui.ui.jobs import Jobs
from klgui.ui.tools.playground.canvas import MADE_UP
from klgui.ui.tools.playground.response_grid import ResponseGrid
from klgui.ui.widgets.bar_list import Bar, BarList
from klgui.ui.widgets.containers import Card, scrolled
from klgui.ui.widgets.controls import Segmented
from klgui.ui.widgets.plot_export import PlotExporter

_TITLES = {
    "curves": ("As B slides along", "Each measure against the shift of B from A. The dot is where B is now."),
    "triangles": (
        "Straight, or by way of B?",
        "Upper bar: A to C. Lower bars: A to B, then B to C. ◆ marks a short cut.",
    ),
    "approximations": (
        "Six ways to estimate KL",
        f"The tick is a Monte Carlo run of {approximations.LONG_RUN:,} draws. Times are for one pair of "
        f"image-sized mixtures ({approximations.TIMED_COMPONENTS} bells in "
        f"{approximations.TIMED_DIMENSIONS} dimensions) on this computer.",
    ),
}


class Readout(Card):
    estimated = Signal(str)  # the finding, once the long run has ended

    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self._jobs, self._channel = jobs, f"approximations-{id(self)}"
        self._scene: Scene | None = None
        self._table: list[Sequence[Any]] = []
        self._estimates: Estimates | None = None
        self._costs: dict[str, float] = {}
        self.which = Segmented({"few": "A few", "all": f"All {len(MEASURES)}"}, "Measures shown")
        self.grid, self.bars = ResponseGrid(), BarList("Each measure")
        self._bars_area = scrolled(self.bars)
        self.header.addWidget(self.which)
        self.body.addWidget(self.grid, 1)
        self.body.addWidget(self._bars_area, 1)
        self.exporter = PlotExporter(self, "The measures' responses", self.chart, self.rows)

    def show_scene(self, scene: Scene) -> None:
        self.stop()
        self._scene, self._estimates, self._table = scene, None, []
        self.set_title(*_TITLES[scene.shows])
        self.which.setVisible(scene.shows != "approximations")
        self.grid.setVisible(scene.shows == "curves")
        self._bars_area.setVisible(scene.shows != "curves")
        self.bars.show_bars(())

    def show_shapes(self, shapes: Sequence[Shape], smoothing: float) -> None:
        assert self._scene
        names = list(MEASURES) if self.which.value() == "all" else self._scene.measures
        if self._scene.shows == "curves":
            self.grid.show_responses(responses(names, shapes[0], shapes[1], smoothing))
        elif self._scene.shows == "triangles":
            self._show_triangles(triangles(names, shapes, smoothing))
        else:
            work = partial(approximations.estimates, shapes[0].mixture(), shapes[1].mixture())
            self._jobs.start(self._channel, work, self._estimates_arrived, lasting=True)

    def chart(self) -> Chart | None:
        if self._scene is None:
            return None
        if self._scene.shows == "curves":
            panels = [
                Panel(
                    [Line(one.shifts, one.curve), Dots([one.shift], [one.value], label="B as it is", size=5)],
                    Axis("Shift of B from A"),
                    Axis(one.measure.unit),
                    one.measure.title,
                )
                for one in self.grid.responses
            ]
        elif self._scene.shows == "triangles":
            ways = "A to C", "by way of B"
            panels = [
                replace(bars(ways, (direct, first + second), unit), title=title)
                for title, unit, direct, first, second in self._table[1:]
            ]
        else:
            names, values = ([row[column] for row in self._table[1:]] for column in (0, 1))
            panels = [bars(names, values, "KL (nats)")] if names else []
        return Chart(
            panels, f"{_TITLES[self._scene.shows][0].rstrip('?')}: each measure's value.", footnote=MADE_UP
        )

    def rows(self) -> list[Sequence[Any]]:
        return self.grid.rows() if self.grid.isVisibleTo(self) else self._table

    def stop(self) -> None:
        self._jobs.cancel(self._channel)

    def _show_triangles(self, found: Sequence[Triangle]) -> None:
        self._table = [["Measure", "Unit", "A to C", "A to B", "B to C"]]
        self._table += [[t.measure.title, t.measure.unit, t.direct, t.first, t.second] for t in found]
        self.bars.show_bars([_triangle_bar(each) for each in found])

    def _estimates_arrived(self, found: Estimates) -> None:
        self._estimates = found
        self.estimated.emit(approximation_finding(found))
        self._show_estimates()
        if not self._costs:
            self._jobs.start(self._channel, approximations.costs, self._costs_arrived, lasting=True)

    def _costs_arrived(self, costs: dict[str, float]) -> None:
        self._costs = costs
        self._show_estimates()

    def _show_estimates(self) -> None:
        found = self._estimates
        assert found
        longest = max(found.reference, *found.values.values(), 1e-9)
        bars = [
            Bar(
                "Long Monte Carlo run",
                f"{figure(found.reference)} ± {1.96 * found.error:.3f} nats",
                found.reference / longest,
            )
        ]
        self._table = [["Estimate", "KL (nats)", "Seconds a pair"], [bars[0].title, found.reference, None]]
        for name, value in found.values.items():
            cost = f"{figure(1e6 * self._costs[name])} µs" if self._costs else "timing…"
            off = f" ({value / found.reference - 1:+.0%})" if found.reference > 0.01 else ""
            bars.append(Bar(TITLES[name], f"{figure(value)}{off}  ·  {cost}", value / longest))
            self._table.append([TITLES[name], value, self._costs.get(name)])
        self.bars.show_bars(bars, found.reference / longest)


def _triangle_bar(triangle: Triangle) -> Bar:
    measure, longest = triangle.measure, max(triangle.direct, triangle.detour, 1e-12)
    return Bar(
        f"{measure.title} (a metric)" if measure.metric else measure.title,
        f"{figure(triangle.direct)} {'>' if triangle.broken else '≤'} "
        f"{figure(triangle.first)} + {figure(triangle.second)}",
        triangle.direct / longest,
        (triangle.first / longest, triangle.second / longest),
        triangle.broken,
        measure.sentence,
    )
