"""What a chart shows, as plain values, for the window and for print alike. All text is literal.

Colours are written "#rrggbb", as they are on paper; a dark window has its own for each. Sizes are in points.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal

import numpy as np

from klgui.core.palette import shaded

INK, GREY, PALE, FAINT, WELL, PAPER = "#1b2232", "#636e86", "#c1c5cf", "#dfe3ec", "#f4f6fa", "#ffffff"
ACCENT, SELECTED, WARNING, WARNING_FILL = "#2456d6", "#e8edfb", "#8a5300", "#fdf3dd"
Numbers = Sequence[float] | np.ndarray
Limits = tuple[float, float]
Ticks = Sequence[tuple[float, str]]
Table = Iterable[Sequence[Any]]  # the header comes first
Scale = Literal["linear", "log", "signed log", "root"]
Cell = tuple[int, int]  # a row and a column


class Styled(str):
    """Text that the window writes in a colour, or in bold."""

    colour: str
    bold: bool

    def __new__(cls, text: str, colour: str = "", bold: bool = False) -> Styled:
        styled = super().__new__(cls, text)
        styled.colour, styled.bold = colour, bool(bold)
        return styled


@dataclass(frozen=True, eq=False)
class Line:
    """NaN breaks it. A mark with a `label` is in the legend."""

    x: Numbers
    y: Numbers
    colour: str = ACCENT
    label: str = ""
    _: KW_ONLY
    dashes: int = 0  # a place among a few patterns, so that colour is not the only cue
    print_dashes: int = 0  # the same for print alone, where the window has another cue
    width: float = 1.0
    opacity: float = 1.0
    square: bool = False  # all upright and level, which is crisper and far quicker without antialiasing


@dataclass(frozen=True, eq=False)
class Rule:
    """A line across the whole panel, such as the level of chance."""

    at: float
    colour: str = GREY
    label: str = ""
    _: KW_ONLY
    upright: bool = True
    dashes: int = 0
    width: float = 0.5


@dataclass(frozen=True, eq=False)
class Area:
    x: Numbers
    low: Numbers
    high: Numbers
    colour: str = ACCENT
    label: str = ""
    opacity: float = 0.2
    square: bool = False


@dataclass(frozen=True, eq=False)
class Dots:
    x: Numbers
    y: Numbers
    colour: str = ACCENT
    label: str = ""
    _: KW_ONLY
    symbol: int = 0  # a place among circle, square, triangle, diamond and so on
    size: float = 3.5
    opacity: float = 1.0
    keys: np.ndarray | None = None  # for each, what a click or a lasso selects
    most: int | None = None  # that the window draws; all can be selected


@dataclass(frozen=True, eq=False)
class Boxes:
    corners: Sequence[Numbers] | np.ndarray  # for each: x and y of one corner, then of the opposite one
    colour: str | Sequence[str] = ACCENT  # for all, or for each
    label: str = ""
    _: KW_ONLY
    opacity: float = 1.0
    hatched: bool = False
    rounded: bool = False
    text: str = ""  # that the window writes at the foot of each, where it fits
    keys: np.ndarray | None = None  # for each, what a click selects


@dataclass(frozen=True, eq=False)
class Text:
    """Above a point or, as a tag, on it. In the window it steps aside from those before it."""

    x: float
    y: float
    text: str
    colour: str = GREY
    style: Literal["plain", "badge", "tag", "message"] = "plain"


@dataclass(frozen=True, eq=False)
class Bitmap:
    """RGB or RGBA bytes, top row first. A function that gives them is called while drawing."""

    pixels: np.ndarray | Callable[[], np.ndarray]
    extent: tuple[float, float, float, float] | None = None  # left, right, bottom, top; by default in pixels

    def read(self) -> tuple[np.ndarray, tuple[float, float, float, float]]:
        pixels = self.pixels() if callable(self.pixels) else self.pixels
        return pixels, self.extent or (0, pixels.shape[1], pixels.shape[0], 0)


@dataclass(frozen=True, eq=False)
class Cells:
    """A matrix, with cell (row, column) around the point (column, row). Texts show where they fit."""

    shades: np.ndarray  # for `shaded`: from -1, the gravest mistake, through 0 to 1
    text: Callable[[int, int], str]
    brief: Callable[[int, int], str]  # the window's text
    bold: np.ndarray | None = None
    _: KW_ONLY
    diagonal: bool = True  # whether its cells can be chosen
    margins: tuple[Column, Column] | None = None  # the window's figure for each row, and for each column


Labelled = Line | Rule | Area | Dots | Boxes
Mark = Labelled | Text | Bitmap | Cells


@dataclass(frozen=True)
class Group:
    """A bracket over the names of a matrix from `start` up to `stop`. A click on it selects its name."""

    name: str
    caption: str
    level: int
    start: int
    stop: int


@dataclass(frozen=True)
class Axis:
    title: str = ""  # with the unit
    limits: Limits | None = None  # by default, around the marks
    _: KW_ONLY
    names: Sequence[str] = ()  # for the places 0, 1, ...; rows run downwards
    ticks: Ticks | None = None  # by default, round numbers
    scale: Scale = "linear"
    linear_within: float = 1.0  # so near to 0, a signed log scale is linear
    suffix: str = ""  # of each number
    brief: Axis | None = None  # the window's, where a card says the rest; by default with the same limits
    # The window alone shows these.
    grid: bool = False
    titled_above: bool = False  # whether the title of x heads the panel
    colours: Sequence[str] = ()  # a swatch beside each name
    groups: Sequence[Group] = ()
    folded: Mapping[int, str] = field(default_factory=dict)  # the groups that some names stand for
    ends: Sequence[str] = ()  # above named rows: what the left and the right mean


BARE = Axis(ticks=())


@dataclass(frozen=True, eq=False)
class Column:
    title: str
    texts: Sequence[str]
    leading: bool = False  # left of the marks


@dataclass(frozen=True, eq=False)
class Listing:
    """How the window sets out named rows. Names above their marks lie on them where room is short."""

    names: Literal["beside", "above", "over"] = "beside"
    heights: tuple[int, int] = (22, 22)  # of a row in pixels, at least and at most
    _: KW_ONLY
    columns: Sequence[Column] | None = None  # in place of the panel's `values`
    bands: Mapping[int, str] = field(default_factory=dict)  # the colours behind some rows
    cut: bool = False  # whether it leaves out the last rows rather than ask for room
    scale_on_top: bool = False


@dataclass(frozen=True)
class Pointer:
    """Where the mouse is, in the units of a panel. Beside named rows or columns, that coordinate is -1."""

    panel: int
    x: float
    y: float
    target: Any  # what a click selects: a mark's key, a row, a `Cell`, a group's name, or None


@dataclass(frozen=True, eq=False)
class Panel:
    marks: Sequence[Mark]
    x: Axis = BARE
    y: Axis = BARE
    title: str = ""
    _: KW_ONLY
    remark: str = ""  # in print, in plain type in place of a title
    values: Sequence[str] = ()  # written right of the named rows, or of the entries of a legend at the right
    to_scale: bool = False  # a unit is as long across as up
    lines: float | None = None  # its height in lines of text, where that is not to follow its width
    parent: int | None = None  # the place of the panel that it hangs under, in a tree
    # The window alone shows these.
    aids: Sequence[Mark] = ()  # over the marks: handles, the selection, names in place of a legend
    figure: str = ""  # a value that goes with the title
    well: bool = False  # whether it has a ground of its own
    ruler: str = ""  # the unit of a scale bar
    listing: Listing = Listing()


@dataclass(frozen=True, eq=False)
class Span:
    """A stretch of the x axis to drag. With ends to take hold of, the rest is veiled; else it is tinted."""

    ends: Limits | None = None
    movable: Sequence[int] = ()  # which ends
    sweeps: bool = False  # whether a drag from elsewhere draws a new one
    edges: np.ndarray | None = None  # of bins, which it then takes whole


@dataclass(frozen=True, eq=False)
class Chart:
    panels: Sequence[Panel]
    caption: str = ""  # goes below the figure in a paper, and so is not drawn. It names the data.
    _: KW_ONLY
    keys: Sequence[Panel] = ()  # scales of colour
    narrowest: float = 17.0  # of a panel, in letter heights: it decides how many share a row
    wide: bool = False  # whether even a single panel needs two columns of a page
    table: Callable[[], Table] | None = None  # the numbers behind it
    # The window alone has these.
    stacked: bool = False  # one panel below the other, with the same x, and as high as their `lines` say
    legend: Literal["", "above", "below", "right", "ends"] = ""  # the last names each line where it ends
    tip: Callable[[Pointer], str] | None = None
    drag: Literal["", "point", "box", "lasso"] | Span = ""  # by default, it moves a zoomed view
    zoom: Literal["", "wheel", "ctrl"] = ""  # by the wheel alone, or with Ctrl

    @property
    def simulated(self) -> bool:
        """Simulated data says so in its name, and that alone is drawn: it must go where the figure goes."""
        return "(simulated)" in self.caption

    def labelled(self) -> list[Labelled]:
        """The marks for a legend, each once."""
        marks = (mark for panel in self.panels for mark in panel.marks if isinstance(mark, Labelled))
        return list({(mark.label, str(mark.colour)): mark for mark in marks if mark.label}.values())


def steps(edges: np.ndarray, heights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The outline of a histogram, from the baseline to the baseline."""
    outline = np.zeros(2 * len(edges))
    outline[1:-1] = heights.repeat(2)
    return edges.repeat(2), outline


def columns_of(edges: np.ndarray, heights: np.ndarray) -> np.ndarray:
    """The corners of a histogram's bars, with a little room between them."""
    return np.array([edges[:-1], 0 * heights, 0.1 * edges[:-1] + 0.9 * edges[1:], heights]).T[heights != 0]


def broken(x: np.ndarray, y: np.ndarray, joined: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For a `Line`, with a break after each point that is not `joined` to the next."""
    ends = np.flatnonzero(~joined) + 1
    return np.insert(x.astype(float), ends, np.nan), np.insert(y.astype(float), ends, np.nan)


def handle(x: Numbers, y: Numbers, colour: str = ACCENT, symbol: int = 0) -> list[Mark]:
    """Hollow dots, for what can be dragged."""
    outer, inner = (9, 5) if symbol else (7, 5)
    return [Dots(x, y, colour, symbol=symbol, size=outer), Dots(x, y, PAPER, symbol=symbol, size=inner)]


def tinted(strength: np.ndarray, colour: str) -> np.ndarray:
    """The pixels of a heat map: the colour, as opaque as each `strength` from 0 to 1."""
    pixels = np.full((*strength.shape, 4), [*bytes.fromhex(colour[1:]), 0], np.uint8)
    pixels[..., 3] = 255 * strength
    return pixels


def colour_key(title: str, shades: Limits, ticks: Ticks, colour: str = ACCENT) -> Panel:
    """A strip from one of these shades to the other. `ticks` run from 0 to 1 along it."""
    edges, colours = np.linspace(0, 1, 66), shaded(np.linspace(*shades, 65), PAPER, colour)
    # Each reaches under the next, so that no viewer shows a seam.
    strip = Boxes([(left, 0, 1, 1) for left in edges[:-1]], [hex_of(colour) for colour in colours])
    return Panel([strip], Axis(title, (0, 1), ticks=ticks), Axis(limits=(0, 1), ticks=()), lines=0.6)


def ink_on(rgb: np.ndarray) -> str:
    return PAPER if rgb @ (0.299, 0.587, 0.114) < 135 else INK


def hex_of(rgb: np.ndarray) -> str:
    return "#" + bytes(rgb.tolist()).hex()
