"""The playground's right half: what the measures make of the shapes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import Signal

from klgui.core.palette import class_colour
from klgui.exploration.distributions.contrast import MEASURES
from klgui.exploration.measures import approximations
from klgui.exploration.measures.approximations import TITLES, Estimates
from klgui.exploration.measures.scenes import Scene, approximation_finding, figure
from klgui.exploration.measures.shapes import (
    EDGES,
    Response,
    Shape,
    Triangle,
    moves,
    responses,
    terms_of,
    triangles,
    value_of,
)
from klgui.figures.bars import Bar, bar_list, bar_tips
from klgui.figures.chart import (
    BARE,
    FAINT,
    GREY,
    INK,
    Axis,
    Boxes,
    Chart,
    Dots,
    Line,
    Listing,
    Mark,
    Panel,
    Pointer,
    Rule,
    Table,
    columns_of,
)
from klgui.ui.jobs import Jobs
from klgui.ui.widgets.chart.view import ChartView
from klgui.ui.widgets.containers import Card, scrolled
from klgui.ui.widgets.controls import Segmented

_ROOMY = 4  # up to this many curves have axes
LOADS = 25  # in which A's earth is moved
MADE_UP = "Made-up distributions (simulated), not data."
_TITLES = {
    "curves": ("As B slides along", "Each measure against the shift of B from A. The dot is where B is now."),
    "working": (
        "How each gets its number",
        f"A bar has the colour of the one with more in that bin. A line carries {1 / LOADS:.0%} of A.",
    ),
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
    shift_chosen = Signal(float)

    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self._jobs, self._channel = jobs, f"approximations-{id(self)}"
        self._scene: Scene | None = None
        self.responses: Sequence[Response] = ()
        self._estimates: Estimates | None = None
        self._costs: dict[str, float] = {}
        options = {"few": "A few", "all": f"All {len(MEASURES)}", "working": "How"}
        self.which = Segmented(options, "Measures shown")
        self.view = ChartView("The measures' responses", card=self)
        self.header.addWidget(self.which)
        self.body.addWidget(scrolled(self.view), 1)
        self.view.dragged.connect(self._dragged)

    def show_scene(self, scene: Scene) -> None:
        self.stop()
        self._scene, self._estimates = scene, None
        self.which.buttons["working"].setVisible(scene.shows == "curves")
        if scene.shows != "curves" and self.which.value() == "working":
            self.which.set_value("few")
        self.which.setVisible(scene.shows != "approximations")
        self.view.setAccessibleName("Each measure" + " against the shift" * (scene.shows == "curves"))
        self.view.show_chart(None)

    def show_shapes(self, shapes: Sequence[Shape], smoothing: float) -> None:
        assert self._scene
        names = list(MEASURES) if self.which.value() == "all" else self._scene.measures
        working = self.which.value() == "working"
        self.set_title(*_TITLES["working" if working else self._scene.shows])
        if working:
            self._show(working_chart(shapes[0], shapes[1], smoothing))
        elif self._scene.shows == "curves":
            self.responses = responses(names, shapes[0], shapes[1], smoothing)
            self._show(_responses_chart(self.responses))
        elif self._scene.shows == "triangles":
            self._show(_triangles_chart(triangles(names, shapes, smoothing)))
        else:
            work = partial(approximations.estimates, shapes[0].mixture(), shapes[1].mixture())
            self._jobs.start(self._channel, work, self._estimates_arrived, lasting=True)

    def stop(self) -> None:
        self._jobs.cancel(self._channel)

    def _show(self, chart: Chart) -> None:
        caption = f"{self.title.text().rstrip('?')}: each measure's value. {MADE_UP}"
        self.view.show_chart(replace(chart, caption=caption))

    def _dragged(self, pointer: Pointer) -> None:
        self.shift_chosen.emit(np.clip(pointer.x, *self.responses[pointer.panel].shifts[[0, -1]]))

    def _estimates_arrived(self, found: Estimates) -> None:
        self._estimates = found
        self.estimated.emit(approximation_finding(found))
        self._show(_estimates_chart(found, self._costs))
        if not self._costs:
            self._jobs.start(self._channel, approximations.costs, self._costs_arrived, lasting=True)

    def _costs_arrived(self, costs: dict[str, float]) -> None:
        self._costs = costs
        if self._estimates:
            self._show(_estimates_chart(self._estimates, costs))


def _responses_chart(found: Sequence[Response]) -> Chart:
    """A tile for each measure: its value now, and its curve against the shift."""
    panels, roomy = [], len(found) <= _ROOMY
    shifts = [(shift, f"{shift:+}".replace("-", "−") if shift else "0") for shift in range(-90, 91, 30)]
    for one in found:
        measure, top = one.measure, one.measure.bound or max(float(one.curve.max()), one.value, 1e-9)
        ends = [(end, f"{float(f'{end:.2g}'):g}") for end in (0, top)] if roomy else ()
        up = Axis(measure.unit, brief=Axis(limits=(0, top), ticks=ends, grid=True))
        brief = Axis(ticks=shifts) if roomy else BARE
        across = Axis("Shift of B from A", (one.shifts[0], one.shifts[-1]), brief=brief)
        now = Dots([one.shift], [one.value], INK, "B as it is", size=4)
        marks = Rule(0, FAINT), Line(one.shifts, one.curve, width=0.8), now
        said = f"{figure(one.value)} {measure.unit * roomy}".strip()
        panels.append(Panel(marks, across, up, measure.title, aids=[now], figure=said, well=True))

    def tip(pointer: Pointer) -> str:
        one = found[pointer.panel]
        shift, measure = np.clip(pointer.x, *one.shifts[[0, -1]]), one.measure
        value = figure(float(np.interp(shift, one.shifts, one.curve)))
        there = f"{measure.title}: {value} {measure.unit} at a shift of {shift:.0f}"
        return f"{there}\n{measure.sentence}\n{measure.formula}"

    def table() -> Table:
        titles = (f"{r.measure.title} ({r.measure.unit})".removesuffix(" ()") for r in found)
        yield "Shift of B from A", *titles
        yield from np.transpose([found[0].shifts, *(r.curve for r in found)]).tolist()

    return Chart(panels, table=table, tip=tip, drag="point")


def _triangles_chart(found: Sequence[Triangle]) -> Chart:
    """The measures differ in their units, so each row is drawn as shares of its longer way."""
    bars, table = [], list[Sequence[object]]([("Measure", "Unit", "A to C", "A to B", "B to C")])
    for one in found:
        measure, longest = one.measure, max(one.direct, one.detour, 1e-12)
        text = f"{figure(one.direct)} {'>' if one.broken else '≤'} {figure(one.first)} + {figure(one.second)}"
        name, text = measure.title + " (a metric)" * measure.metric, f"{text} {measure.unit}".strip()
        legs = one.first / longest, one.second / longest
        bar = Bar(name, one.direct / longest, text, tip=measure.sentence, legs=legs)
        bars.append(bar.marked() if one.broken else bar)
        table.append((measure.title, measure.unit, one.direct, one.first, one.second))
    legend = [Boxes([], label="A to C"), Boxes([], label="by way of B", opacity=0.4)]
    panel = bar_list(bars, "Share of the longer way", Listing("above", (36, 60)), further=legend)
    return Chart([panel], wide=True, table=lambda: table, tip=bar_tips(bars))


def _estimates_chart(found: Estimates, costs: Mapping[str, float]) -> Chart:
    reference = found.reference
    bars = [Bar("Long Monte Carlo run", reference, f"{figure(reference)} ± {1.96 * found.error:.3f} nats")]
    table: list[Sequence[object]] = [("Estimate", "KL (nats)", "Seconds a pair")]
    table.append((bars[0].name, reference, None))
    for name, value in found.values.items():
        cost = f"{figure(1e6 * costs[name])} µs" if costs else "timing…"
        off = f" ({value / reference - 1:+.0%})" if reference > 0.01 else ""
        bars.append(Bar(TITLES[name], value, f"{figure(value)}{off}  ·  {cost}"))
        table.append((TITLES[name], value, costs.get(name)))
    panel = bar_list(bars, "KL (nats)", Listing("above", (26, 50)), further=[Rule(reference)])
    return Chart([panel], wide=True, table=lambda: table, tip=bar_tips(bars))


def working_chart(a: Shape, b: Shape, smoothing: float) -> Chart:
    """How KL, Jensen-Shannon and earth mover's each get their number from two shapes."""

    def title(name: str, how: str) -> str:
        measure = MEASURES[name]
        return f"{measure.title}: {how} {figure(value_of(name, a, b, smoothing))} {measure.unit}"

    across, ahead = Axis("Value", (EDGES[0], EDGES[-1])), a.histogram() >= b.histogram()
    terms, panels = {name: terms_of(name, a, b, smoothing) for name in ("kl", "js")}, []
    for name, own in terms.items():
        bars = [
            Boxes(columns_of(EDGES, own * more), class_colour(n)) for n, more in enumerate((ahead, ~ahead))
        ]
        top = max(own.max(), 1e-3)
        up = Axis(MEASURES[name].unit, (min(own.min(), 0) - 0.18 * top, 1.05 * top))
        unlettered = Axis(across.title, across.limits, brief=BARE)
        marks: list[Mark] = [Rule(0, FAINT, upright=False), *bars]
        panels.append(Panel(marks, unlettered, up, title(name, "the bars add up to")))
    ends = moves(a, b, LOADS)
    x = np.column_stack([ends, np.full(LOADS, np.nan)]).ravel()
    ways = Line(x, np.tile([1, 0, 0], LOADS), GREY, width=0.5)
    loads = [Dots(ends[:, n], np.full(LOADS, 1 - n), class_colour(n), size=3) for n in (0, 1)]
    up = Axis(limits=(-0.15, 1.15), ticks=[(1, "from A"), (0, "to B")])
    panels.append(Panel([ways, *loads], across, up, title("emd", "the mean move is")))
    rows = np.column_stack([EDGES[:-1], EDGES[1:], *terms.values()]).tolist()
    table = [("Bin from", "Bin to", "KL (nats)", "JS (bits)"), *rows]
    return Chart(panels, table=lambda: table, stacked=True)
