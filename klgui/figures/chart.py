"""What a figure shows, as plain values. Colours are written "#rrggbb", and all text is literal."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass

import numpy as np

INK, GREY, ACCENT = "#1b2232", "#636e86", "#2456d6"
Numbers = Sequence[float] | np.ndarray
Limits = tuple[float, float]


@dataclass(frozen=True, eq=False)
class Line:
    """NaN breaks it. A mark with a `label` is in the legend."""

    x: Numbers
    y: Numbers
    colour: str = ACCENT
    label: str = ""
    _: KW_ONLY
    dashes: int = 0  # a place among a few patterns, so that colour is not the only cue
    width: float = 1.0  # points
    opacity: float = 1.0


@dataclass(frozen=True, eq=False)
class Area:
    x: Numbers
    low: Numbers
    high: Numbers
    colour: str = ACCENT
    label: str = ""
    opacity: float = 0.18


@dataclass(frozen=True, eq=False)
class Dots:
    x: Numbers
    y: Numbers
    colour: str = ACCENT
    label: str = ""
    _: KW_ONLY
    symbol: int = 0
    size: float = 3.5  # points
    opacity: float = 1.0


@dataclass(frozen=True, eq=False)
class Boxes:
    corners: Sequence[Numbers] | np.ndarray  # for each: x and y of one corner, then of the opposite one
    colour: str | Sequence[str] = ACCENT  # for all, or for each
    label: str = ""
    _: KW_ONLY
    opacity: float = 1.0
    hatched: bool = False


@dataclass(frozen=True, eq=False)
class Bitmap:
    """RGB or RGBA bytes, top row first. A function that gives them is called while drawing."""

    pixels: np.ndarray | Callable[[], np.ndarray]
    extent: tuple[float, float, float, float] | None = None  # left, right, bottom, top; by default in pixels


@dataclass(frozen=True, eq=False)
class Cells:
    """A matrix, with cell (row, column) around the point (column, row). Texts show where they fit."""

    colours: np.ndarray  # (rows, columns, 3) bytes
    text: Callable[[int, int], str]
    bold: np.ndarray | None = None


Mark = Line | Area | Dots | Boxes | Bitmap | Cells


@dataclass(frozen=True, eq=False)
class Axis:
    title: str = ""
    limits: Limits | None = None  # by default, around the marks
    _: KW_ONLY
    names: Sequence[str] = ()  # for the places 0, 1, ...; rows run downwards
    ticks: Sequence[tuple[float, str]] | None = None  # by default, round numbers
    log: bool = False


BARE = Axis(ticks=())


@dataclass(frozen=True, eq=False)
class Panel:
    marks: Sequence[Mark]
    x: Axis = BARE
    y: Axis = BARE
    title: str = ""
    _: KW_ONLY
    remark: str = ""  # in plain type, in place of a title
    values: Sequence[str] = ()  # written right of the named rows
    to_scale: bool = False  # a unit is as long across as up
    lines: float | None = None  # its height in lines of text, where that is not to follow its width
    parent: int | None = None  # the place of the panel that it hangs under, in a tree


@dataclass(frozen=True, eq=False)
class Chart:
    panels: Sequence[Panel]
    caption: str = ""  # goes below the figure in a paper, and so is not drawn
    title: str = ""
    _: KW_ONLY
    keys: Sequence[Panel] = ()  # scales of colour
    footnote: str = ""  # drawn, since it must go wherever the figure goes
    narrowest: float = 17.0  # of a panel, in letter heights: it decides how many share a row
    wide: bool = False  # whether even a single panel needs two columns of a page


def bars(
    names: Sequence[str],
    values: Numbers,
    axis: str,
    colours: str | Sequence[str] = ACCENT,
    texts: Sequence[str] | None = None,
) -> Panel:
    """A named row for each value."""
    corners = [(0, row - 0.33, value, row + 0.33) for row, value in enumerate(values)]
    limits = 1.04 * min([0.0, *values]), 1.04 * max([0.0, *values])
    texts = [f"{value:.3g}" for value in values] if texts is None else texts
    return Panel([Boxes(corners, colours)], Axis(axis, limits), Axis(names=names), values=texts)


def steps(edges: np.ndarray, heights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The outline of a histogram, from the baseline to the baseline."""
    return np.repeat(edges, 2), np.concatenate([[0.0], np.repeat(heights, 2), [0.0]])


def broken(x: np.ndarray, y: np.ndarray, joined: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For a `Line`, with a break after each point that is not `joined` to the next."""
    ends = np.flatnonzero(~joined) + 1
    return np.insert(x.astype(float), ends, np.nan), np.insert(y.astype(float), ends, np.nan)


def colour_key(title: str, colours: np.ndarray, ticks: Sequence[tuple[float, str]]) -> Panel:
    """`colours` are RGB bytes, spread evenly from 0 to 1, as `ticks` are."""
    edges = np.linspace(0, 1, len(colours) + 1)
    # Each reaches under the next, so that no viewer shows a seam.
    strip = Boxes([(left, 0, 1, 1) for left in edges[:-1]], [hex_of(colour) for colour in colours])
    return Panel([strip], Axis(title, (0, 1), ticks=ticks), Axis(limits=(0, 1), ticks=()), lines=0.6)


def ink_on(rgb: np.ndarray) -> str:
    return "#ffffff" if rgb @ (0.299, 0.587, 0.114) < 135 else INK


def hex_of(rgb: np.ndarray) -> str:
    return "#" + bytes(rgb.tolist()).hex()


def log_ticks(low: float, high: float) -> list[tuple[float, str]]:
    """Places between two logarithms, with their captions."""
    stride, firsts = math.ceil((high - low) / 4.5), (1, 2, 5) if high - low < 1.6 else (1,)
    powers = (power for power in range(math.floor(low), math.ceil(high) + 1) if power % stride == 0)
    values = (first * 10.0**power for power in powers for first in firsts)
    return [(math.log10(value), f"{value:,g}") for value in values if low <= math.log10(value) <= high]
