"""The bar list: a named row for each value."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from klgui.figures.chart import (
    ACCENT,
    WARNING,
    WELL,
    Axis,
    Boxes,
    Limits,
    Line,
    Listing,
    Mark,
    Panel,
    Pointer,
    Styled,
)

HALF_BAR = 0.28  # of a row


@dataclass(frozen=True)
class Bar:
    name: str
    value: float | None  # None for a heading among the bars
    text: str = ""  # by default, the value
    colour: str = ACCENT
    tip: str = ""
    legs: Sequence[float] = ()  # a paler bar below it, in pieces

    def marked(self) -> "Bar":
        """It draws the eye, by a sign as well as by colour."""
        return replace(self, name=Styled(f"◆ {self.name}", WARNING, True), text=Styled(_text(self), WARNING))


def bar_list(
    bars: Sequence[Bar],
    axis: str,
    listing: Listing | None = None,
    full: float | None = None,
    further: Sequence[Mark] = (),
) -> Panel:
    """With `full`, each bar lies in a track of that length. The window leaves the axis to the figures."""
    drawn = [(row, bar, bar.value) for row, bar in enumerate(bars) if bar.value is not None]
    above, below = (-0.45, -0.08) if any(bar.legs for bar in bars) else (-HALF_BAR, HALF_BAR)
    tracks = [(0, row + above, full, row + below) for row, _, _ in drawn] if full else []
    corners = [(0, row + above, value, row + below) for row, _, value in drawn]
    legs = [
        (start, row + 0.05, end, row + 0.42)
        for row, bar, _ in drawn
        if bar.legs
        for start, end in pairwise(np.cumsum([0, *bar.legs]))
    ]
    marks = [
        Boxes(tracks, WELL, rounded=True),
        Boxes(corners, [bar.colour for _, bar, _ in drawn], rounded=True),
        Boxes(legs, opacity=0.4, rounded=True),
        *further,
    ]
    lengths = [0.0, *(box[2] for box in (*tracks, *corners, *legs))]
    lengths += [np.nanmax(mark.x) for mark in further if isinstance(mark, Line)]
    limits: Limits = min(lengths), max(lengths)
    across = Axis(axis, (1.04 * limits[0], 1.04 * limits[1]), brief=Axis(limits=limits, ticks=()))
    names, texts = [bar.name for bar in bars], [_text(bar) for bar in bars]
    return Panel(marks, across, Axis(names=names), values=texts, listing=listing or Listing())


def bar_tips(bars: Sequence[Bar]) -> Callable[[Pointer], str]:
    def tip(pointer: Pointer) -> str:
        if pointer.target is None:
            return ""
        bar = bars[pointer.target]
        return f"{': '.join(filter(None, (bar.name, _text(bar))))}\n{bar.tip}".strip()

    return tip


def _text(bar: Bar) -> str:
    return bar.text or ("" if bar.value is None else f"{bar.value:.3g}")
