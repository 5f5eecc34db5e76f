"""Figures of distributions: A against B, and all classes by all dimensions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from klgui.core.palette import class_colour, shaded
from klgui.core.text import counted, listed
from klgui.data.dataset import Dataset, Dimension
from klgui.data.tree import ClassTree
from klgui.exploration.distributions.contrast import HEADLINE, Contrast
from klgui.exploration.distributions.observed import Observed
from klgui.exploration.distributions.summary import Selection, Summary
from klgui.figures.chart import (
    GREY,
    Area,
    Axis,
    Bitmap,
    Boxes,
    Chart,
    Line,
    Mark,
    Panel,
    Text,
    colour_key,
    steps,
)

Units = Callable[[Dimension], tuple[float, str]]  # the factor to the unit that shows, and that unit's name
MOST_OVERLAID = 8
# How these read after a number, and under an axis.
NO_REAL_UNIT = {
    "0-255": ("levels", "level, 0 to 255"),
    "scaled": ("units", "arbitrary units"),
    "scaled log": ("units", "arbitrary units, logarithmic"),
}
_BEYOND = "beyond the range"
_HATCHED = "Hatched bars hold the values beyond the range, which a divergence counts in the end bins. "


@dataclass(frozen=True)
class Party:
    label: str
    colour: str

    @classmethod
    def of(cls, dataset: Dataset, side: Selection, colour: int) -> "Party":
        size = f"one {dataset.noun}" if side.single else f"n = {counted(len(side.members), dataset.noun)}"
        return cls(f"{side.name} ({size})", class_colour(colour))


def node_colours(tree: ClassTree) -> dict[str, str]:
    """Of every class and group in use; a group takes its first class's."""
    return {
        node.name: class_colour(leaves[0].colour)
        for node in tree.active().walk()
        if (leaves := node.leaves())
    }


def own_units(dimension: Dimension) -> tuple[float, str]:
    return 1.0, dimension.unit


def axis_title(dimension: Dimension, units: Units) -> str:
    unit = NO_REAL_UNIT.get(dimension.unit, (units(dimension)[1],))[-1]
    return f"{dimension.caption} ({unit})" if unit else dimension.caption


def contrast_chart(
    dataset: Dataset,
    summary: Summary,
    sides: Sequence[Selection],
    colours: Sequence[int],
    contrasts: Sequence[Contrast],
    smoothing: float,
    units: Units = own_units,
    fits: Sequence[tuple[np.ndarray, np.ndarray]] = (),
) -> Chart:
    """A panel for each contrast. `fits` are values and shares for A and B, for a single contrast."""
    parties = [Party.of(dataset, *each) for each in zip(sides, colours, strict=True)]
    panels = []
    for one in contrasts:
        seen, factor = Observed.of(sides, one), units(one.dimension)[0]
        fitted = [
            Line(x * factor, 100 * y, party.colour, f"fitted to {side.name}", dashes=2)
            for (x, y), party, side in zip(fits, parties, sides, strict=False)
        ]
        # Spaces that do not break keep each measure with its figure.
        figures = (f"{name.upper()}\xa0{one.value(name):.3f}" for name in HEADLINE)
        title = ", ".join(figures) if one.observed else "Not observed on one side"
        panels.append(overlaid(one.dimension, seen, parties, units, title, fitted))
    caption = (
        f"Distributions of {_what([one.dimension for one in contrasts])} for {parties[0].label} and "
        f"{parties[1].label} in {dataset.name}. {_weighed(summary)} "
    )
    measures = (
        f"KL is from {sides[0].name} to {sides[1].name}, after smoothing with a count of "
        f"{smoothing:g} per bin{', and per histogram for a single sample' * any(s.single for s in sides)}."
    )
    measures += " KL is in nats, JS in bits, and EMD (earth mover's) a fraction of the range."
    return _overlaid_chart(panels, caption, measures)


def classes_chart(
    dataset: Dataset, summary: Summary, places: Sequence[int], bins: int, units: Units = own_units
) -> Chart:
    """A panel for each of these dimensions. A few classes are overlaid, and many get a shaded row each."""
    leaves = dataset.tree.active().leaves()
    sides = [summary.select(dataset.tree, leaf.name) for leaf in leaves]
    parties = [Party.of(dataset, side, leaf.colour) for side, leaf in zip(sides, leaves, strict=True)]
    dimensions = [summary.dimensions[place] for place in places]
    seen = [Observed.of_classes(summary, dataset.tree, place, summary.edges(place, bins)) for place in places]
    caption = (
        f"Distributions of {_what(dimensions)} in {dataset.name} ({dataset.size_in_words}). "
        f"{_weighed(summary)} "
    )
    if len(leaves) <= MOST_OVERLAID:
        panels = [overlaid(*each, parties, units) for each in zip(dimensions, seen, strict=True)]
        return _overlaid_chart(panels, caption)
    names = [f"{side.name} (n = {len(side.members):,})" for side in sides]
    top = max(float(one.shares.max()) for one in seen) or 1.0
    panels = [_in_rows(*each, names, top, units) for each in zip(dimensions, seen, strict=True)]
    ticks = [(place, f"{100 * top * place**2:.3g}") for place in (0, 0.5, 1)]
    key = colour_key("Observations in a bin (%)", (0, 1), ticks)
    caption += "Each row is a class. A column that stands apart holds the values beyond the range."
    return Chart(panels, caption, keys=[key], narrowest=19, wide=True)


def overlaid(
    dimension: Dimension,
    seen: Observed,
    parties: Sequence[Party],
    units: Units,
    remark: str = "",
    further: Sequence[Mark] = (),
) -> Panel:
    factor = units(dimension)[0]
    edges, slots = seen.edges * factor, seen.slots * factor
    heights = percentages(seen.shares, edges)
    marks: list[Mark] = []
    for order, (party, own, beyond) in enumerate(zip(parties, heights, 100 * seen.beyond, strict=True)):
        x, y = steps(edges, own)
        marks += [Area(x, 0 * y, y, party.colour, square=True)] if len(parties) == 2 else []
        marks.append(Line(x, y, party.colour, party.label, print_dashes=order, square=True))
        marks.append(overflow_bars(slots, beyond, party.colour))
    marks += [Boxes([], GREY, _BEYOND, hatched=True)] if seen.beyond.any() else []
    ends = np.array(seen.ends) * factor + np.array([-0.02, 0.02]) * (edges[-1] - edges[0])
    widths = edges[1:] - edges[:-1]
    even = widths.max() <= 1.0001 * widths.min()
    share = "Observations (%)" if even else "Observations (% per mean bin width)"
    top = 1.05 * max(heights.max(), 100 * seen.beyond.max())
    x_axis = Axis(axis_title(dimension, units), (ends[0], ends[1]))
    return Panel([*marks, *further], x_axis, Axis(share, (0, top)), remark=remark)


def percentages(shares: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """The heights of bins. Where they differ in width, it is the area that has to give the share."""
    return shares * (100 * (edges[-1] - edges[0]) / (len(edges) - 1) / (edges[1:] - edges[:-1]))


def overflow_bars(slots: np.ndarray, heights: np.ndarray, colour: str) -> Boxes:
    """For the values beyond each end of the range."""
    corners = [
        (slot[0], 0, slot[1], own) for slot, own in zip(slots.tolist(), heights.tolist(), strict=True) if own
    ]
    return Boxes(corners, colour, hatched=True)


def overflow_signs(slots: np.ndarray, heights: np.ndarray) -> list[Mark]:
    """Above the highest of those bars, for a window that has no legend of them."""
    return [
        Text(sum(slot) / 2, top, sign)
        for slot, top, sign in zip(slots.tolist(), heights.tolist(), "<>", strict=True)
        if top
    ]


def _in_rows(dimension: Dimension, seen: Observed, names: Sequence[str], top: float, units: Units) -> Panel:
    factor, rows = units(dimension)[0], (len(names) - 0.5, -0.5)
    parts = [(seen.edges[[0, -1]], seen.shares)]
    parts += [(slot, own[:, None]) for slot, own in zip(seen.slots, seen.beyond.T, strict=True) if own.any()]
    marks = [
        Bitmap(shaded((own / top).clip(0, 1) ** 0.5), (a * factor, b * factor, *rows))
        for (a, b), own in parts
    ]
    low, high = np.array(seen.ends) * factor
    return Panel(marks, Axis(axis_title(dimension, units), (low, high)), Axis(names=names))


def _weighed(summary: Summary) -> str:
    return f"Each {'observation' if summary.by_rows else 'sample'} weighs the same in its class."


def _what(dimensions: Sequence[Dimension]) -> str:
    return listed(d.caption for d in dimensions) if len(dimensions) <= 4 else f"{len(dimensions)} dimensions"


def _overlaid_chart(panels: Sequence[Panel], caption: str, further: str = "") -> Chart:
    if any(isinstance(mark, Boxes) and mark.label for panel in panels for mark in panel.marks):
        caption += _HATCHED
    return Chart(panels, (caption + further).strip(), narrowest=18 if len(panels) <= 12 else 11)
