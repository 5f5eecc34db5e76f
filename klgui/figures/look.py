"""What a user changes of a chart: its labels, ranges, scales and colours. It never changes the numbers."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from klgui.figures.chart import Axis, Bitmap, Cells, Chart, Dots, Labelled, Line, Mark, Panel
from klgui.figures.scales import extent, values_of

AxisKey = tuple[int, str | None]  # across (0) or up (1), and its own title; None is every axis that way
_LOG_TITLE = ", log scale"
_DECADES = 6  # at most, or the tail of a fitted curve would take all the room


@dataclass(frozen=True)
class AxisLook:
    """None leaves it as it is."""

    title: str | None = None
    low: float | None = None
    high: float | None = None
    log: bool | None = None


@dataclass(frozen=True)
class Look:
    axes: Mapping[AxisKey, AxisLook] = field(default_factory=dict)
    labels: Mapping[str, str] = field(default_factory=dict)  # of the legend, from old to new
    colours: Mapping[str, str] = field(default_factory=dict)

    def of_axis(self, side: int, title: str | None) -> AxisLook:
        return self.axes.get((side, title)) or self.axes.get((side, None), AxisLook())


def axis_of(panel: Panel, side: int) -> Axis:
    return panel.y if side else panel.x


def is_numeric(panel: Panel, side: int) -> bool:
    return not axis_of(panel, side).names and axis_of(panel, side).ticks != ()


def may_be_log(panel: Panel, side: int) -> bool:
    """Not where it would distort a picture or a map."""
    pictured = panel.to_scale or any(isinstance(mark, Bitmap | Cells) for mark in panel.marks)
    return is_numeric(panel, side) and not pictured


def restyled(chart: Chart, look: Look) -> Chart:
    if look == Look():
        return chart
    panels = [
        replace(
            panel,
            marks=[_mark(mark, look) for mark in panel.marks],
            x=_shared(panel.x, chart.panels, look) if chart.stacked else _axis(panel, panel.marks, 0, look),
            y=_axis(panel, panel.marks, 1, look),
        )
        for panel in chart.panels
    ]
    return replace(chart, panels=panels)


def _mark(mark: Mark, look: Look) -> Mark:
    if not isinstance(mark, Labelled):
        return mark
    own, new = mark.colour, look.colours
    colour = new.get(own, own) if isinstance(own, str) else [new.get(each, each) for each in own]
    return replace(mark, colour=colour, label=look.labels.get(mark.label, mark.label))  # type: ignore[arg-type]


def _shared(axis: Axis, stack: Sequence[Panel], look: Look) -> Axis:
    """The x axis of a panel in a stack follows the one that has the lettering."""
    lead = max(stack, key=lambda panel: (is_numeric(panel, 0), len(panel.x.title)))
    new = _axis(lead, [mark for panel in stack for mark in panel.marks], 0, look)
    if axis is lead.x:
        return new
    return axis if new is lead.x else replace(new, title=axis.title, ticks=axis.ticks, brief=None)


def _axis(panel: Panel, marks: Sequence[Mark], side: int, look: Look) -> Axis:
    axis = axis_of(panel, side)
    wanted = look.of_axis(side, axis.title)
    if wanted.log not in (None, "log" in axis.scale) and may_be_log(panel, side):
        title = axis.title and axis.title.removesuffix(_LOG_TITLE) + _LOG_TITLE * bool(wanted.log)
        axis = _logarithmic(axis, marks, side) if wanted.log else replace(axis, scale="linear")
        # The window shows numbers where it had none, since they could no longer be guessed.
        brief = axis.brief and replace(axis, title=axis.brief.title, brief=None, grid=axis.brief.grid)
        axis = replace(axis, title=title, brief=brief)
    if is_numeric(panel, side) and (wanted.low, wanted.high) != (None, None):
        limits = axis.limits or extent(marks, axis, side)
        ends = zip(sorted(limits), (wanted.low, wanted.high), strict=True)
        low, high = (own if given is None else given for own, given in ends)
        if low < high:
            axis = replace(axis, limits=(low, high) if limits[0] <= limits[1] else (high, low))
            axis = _signed(axis, values_of(marks, side)) if axis.scale == "log" and low <= 0 else axis
    return axis if wanted.title is None else replace(axis, title=wanted.title)


def _logarithmic(axis: Axis, marks: Sequence[Mark], side: int) -> Axis:
    """Bars and fills rise from the edge. Where a point would be lost there, the scale passes through 0."""
    values, (low, high) = values_of(marks, side), axis.limits or (-math.inf, math.inf)
    values = values[(values >= low) & (values <= high)]
    if not values.any():
        return axis
    least = max(np.abs(values[values != 0]).min(), np.abs(values).max() / 10**_DECADES)
    points = values_of(
        (m for m in marks if isinstance(m, Dots) or (isinstance(m, Line) and not (side or m.square))), side
    )
    if values.min() < 0 or ((points >= low) & (points < least)).any():
        axis = _signed(axis, values)
        return replace(axis, limits=axis.limits or extent(marks, axis, side))
    margin = (values.max() / least) ** 0.05 * 1.1
    return replace(axis, scale="log", limits=(least / margin, values.max() * margin))


def _signed(axis: Axis, values: np.ndarray) -> Axis:
    sizes = np.abs(values[values != 0]) if values.any() else np.ones(1)
    small = max(np.quantile(sizes, 0.1), sizes.max() / 10**_DECADES)
    return replace(axis, scale="signed log", linear_within=10.0 ** math.floor(math.log10(small)))
