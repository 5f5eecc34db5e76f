"""A and B overlaid in one dimension, and below them the strip that says where their divergence comes from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from klgui.exploration.distributions.contrast import Contrast
from klgui.exploration.distributions.observed import Observed
from klgui.figures.chart import (
    FAINT,
    GREY,
    Area,
    Axis,
    Limits,
    Line,
    Mark,
    Panel,
    Rule,
    Styled,
    Text,
    steps,
)
from klgui.figures.histograms import Party, overflow_bars, overflow_signs, overlaid, percentages
from klgui.ui.pages.explore.wording import axis_unit
from klgui.ui.units import units

_MARGIN = 0.055  # of the range, at each end: room for the overflow
_HEADROOM = 1.18  # for the letters above the peaks


@dataclass(frozen=True, eq=False)
class Layers:
    """What is drawn besides A and B."""

    classes: Observed | None = None
    class_colours: Sequence[str] = ()
    fits: Sequence[tuple[np.ndarray, np.ndarray]] = ()  # values and shares, for A and B
    magnified: bool = False
    span: Limits | None = None


def histogram_panel(
    one: Contrast, seen: Observed, colours: Sequence[str], layers: Layers, held: float = 0
) -> Panel:
    """It shows what was `seen`: smoothing would lay a plateau under a few observations.

    The y axis keeps its `held` end while the bins fill half of it, so that it rests while a slider moves.
    """
    factor, marks = units.factor(one.dimension), list[Mark]()
    edges, slots = one.edges * factor, seen.slots * factor
    heights, beyond = percentages(seen.shares, edges), 100 * seen.beyond.max(0)
    tallest = heights.max()
    if classes := layers.classes:
        opacity, others = 0.9 if len(layers.class_colours) <= 12 else 0.4, percentages(classes.shares, edges)
        for colour, own, outside in zip(layers.class_colours, others, 100 * classes.beyond, strict=True):
            marks += [
                Line(*steps(edges, own), colour, width=0.5, opacity=opacity, square=True),
                overflow_bars(slots, outside, colour),
            ]
        tallest, beyond = max(tallest, others.max()), np.maximum(beyond, 100 * classes.beyond.max(0))
    fits = [
        Line(x * factor, 100 * y, colour, dashes=1, width=0.8)
        for (x, y), colour in zip(layers.fits, colours, strict=False)
    ]
    panel = overlaid(one.dimension, seen, [Party("", colour) for colour in colours], units.of, further=fits)
    # The letters tell A from B without their colours.
    letters = [
        Text((edges[peak] + edges[peak + 1]) / 2, own[peak], letter, colour)
        for letter, own, peak, colour in zip("AB", heights, heights.argmax(1).tolist(), colours, strict=True)
    ]
    margin, top = (
        _MARGIN * (edges[-1] - edges[0]),
        max(tallest, beyond.max()) * _HEADROOM ** (1 + layers.magnified),
    )
    top = held if held / 2 < top <= held else 2 ** (np.ceil(4 * np.log2(top or 1)) / 4)
    up = Axis("Share", (0, top), scale="root" if layers.magnified else "linear", suffix="%")
    return replace(
        panel,
        marks=[*marks, *panel.marks],
        x=replace(panel.x, brief=Axis(axis_unit(one.dimension), (edges[0] - margin, edges[-1] + margin))),
        y=replace(panel.y, brief=up),
        aids=[*letters, *overflow_signs(slots, beyond)],
        lines=4,
    )


def source_panel(
    one: Contrast, above: Panel, terms: np.ndarray | None, colours: Sequence[str], limits: Limits
) -> Panel:
    """Each bin's term, in the colour of the side that has more there; or else the two cumulative curves.

    `limits` are those of the terms on all cards, which share a scale.
    """
    assert above.x.brief
    edges, marks = one.edges * units.factor(one.dimension), list[Mark]()
    if terms is None:
        # A bin's share sits at its centre, so that is where its running total steps up.
        x = np.concatenate([edges[:1], np.repeat((edges[:-1] + edges[1:]) / 2, 2), edges[-1:]])
        a, b = (np.repeat(np.append(0, side), 2) for side in one.cumulative())
        marks += [
            Area(x, a, b, opacity=0.3, square=True),
            Line(x, a, colours[0], width=0.5, square=True),
            Line(x, b, colours[1], width=0.5, square=True),
        ]
        title, limits = "The area between the running totals", (0, 1)
    else:
        title, ahead = "Where the divergence comes from", one.raw[0] >= one.raw[1]
        x = (edges[:-1, None] + (edges[1] - edges[0]) * np.array([0, 0, 0.88, 0.88])).ravel()
        marks.append(Rule(0, FAINT, upright=False))
        for colour, own in zip(colours, (ahead, ~ahead), strict=True):
            marks.append(
                Area(x, 0 * x, np.outer(terms * own, [0, 1, 1, 0]).ravel(), colour, opacity=1, square=True)
            )
    # A little room below, for the baseline.
    across, up = (
        Axis(limits=above.x.brief.limits, ticks=()),
        Axis(limits=(1.06 * limits[0] - 0.06 * limits[1], limits[1]), ticks=()),
    )
    return Panel(marks, across, up, Styled(title, GREY), lines=1)
