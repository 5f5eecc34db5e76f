"""Draws a panel's marks."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from klgui.core.palette import shaded
from klgui.figures.chart import Area, Bitmap, Boxes, Cells, Dots, Labelled, Line, Mark, Rule, Text, ink_on
from klgui.figures.lettering import Lettering, plain

_DASHES = ((), (4, 1.5), (1, 1.2), (5, 1.2, 1, 1.2))
_SYMBOLS = "os^DvPX*"
_HATCH = "//////"
_MOST_CELLS = 20_000  # more are drawn as one picture
_MOST_TEXTS = 1700


def draw_mark(axes: Axes, mark: Mark, letters: Lettering) -> None:
    match mark:
        case Line() | Dots():
            axes.add_line(_line(mark))
        case Rule():
            (axes.axvline if mark.upright else axes.axhline)(mark.at, **_stroke(mark))
        case Text():
            font, level = letters.font(), "center" if mark.style == "tag" else "bottom"
            axes.text(mark.x, mark.y, plain(mark.text), font=font, color=mark.colour, ha="center", va=level)
        case Area():
            axes.fill_between(mark.x, mark.low, mark.high, color=mark.colour, alpha=mark.opacity, linewidth=0)
        case Boxes() if len(mark.corners):
            fill, edge = ("none", mark.colour) if mark.hatched else (mark.colour, "none")
            boxes = _boxes(np.asarray(mark.corners, float))
            boxes.set(facecolor=fill, edgecolor=edge, hatch=_HATCH if mark.hatched else None, linewidth=0.6)
            if mark.opacity < 1:
                boxes.set_alpha(mark.opacity)
            axes.add_collection(boxes)
        case Bitmap():
            pixels, extent = mark.read()
            # Unless it is large, a picture goes into a PDF or an SVG pixel for pixel.
            how = "none" if max(pixels.shape) <= 1024 else "auto"
            axes.imshow(pixels, extent=extent, aspect="auto", interpolation=how)
        case Cells():
            _draw_cells(axes, shaded(mark.shades), letters)


def write_cells(axes: Axes, cells: Cells, width: float, height: float, letters: Lettering) -> bool:
    """Whether the texts fit cells of that size, in points. They may shrink a little to do so."""
    rows, columns = cells.shades.shape
    if rows * columns > _MOST_TEXTS:
        return False
    texts = {place: text for place in np.ndindex(rows, columns) if (text := cells.text(*place))}
    widest = max((letters.width(text, cells.bold is not None) for text in set(texts.values())), default=1.0)
    scale = min(1.0, 0.94 * width / widest, 0.94 * height / letters.size)
    if scale < 0.7:
        return False
    for (row, column), text in texts.items():
        font = letters.font(cells.bold is not None and bool(cells.bold[row, column]), scale)
        ink = ink_on(shaded(cells.shades[row, column]))
        axes.text(column, row, text, font=font, color=ink, ha="center", va="center_baseline")
    return True


def legend_entry(mark: Labelled) -> Artist:
    if isinstance(mark, Rule):
        return Line2D([], [], **_stroke(mark))
    if isinstance(mark, Line | Dots):
        entry = _line(mark)
        entry.set(data=([], []), alpha=1.0, linewidth=max(entry.get_linewidth(), 1.0), markersize=4)
        return entry
    if isinstance(mark, Boxes) and mark.hatched:
        return Patch(facecolor="none", edgecolor=str(mark.colour), hatch=_HATCH, linewidth=0.6)
    return Patch(facecolor=str(mark.colour), alpha=mark.opacity, linewidth=0)


def _line(mark: Line | Dots) -> Line2D:
    line = Line2D(np.asarray(mark.x), np.asarray(mark.y), color=mark.colour, alpha=mark.opacity)
    if isinstance(mark, Line):
        line.set(**_stroke(mark), solid_capstyle="butt")
    else:
        symbol = _SYMBOLS[mark.symbol % len(_SYMBOLS)]
        line.set(linestyle="none", marker=symbol, markersize=mark.size, markeredgewidth=0, zorder=3)
    return line


def _stroke(mark: Line | Rule) -> dict[str, Any]:
    place = mark.dashes or (mark.print_dashes if isinstance(mark, Line) else 0)
    dashes = _DASHES[place % len(_DASHES)]
    return {"color": mark.colour, "linewidth": mark.width, "linestyle": (0, dashes) if dashes else "-"}


def _boxes(corners: np.ndarray) -> PolyCollection:
    return PolyCollection(list(corners[:, [[0, 1], [2, 1], [2, 3], [0, 3]]]))


def _draw_cells(axes: Axes, colours: np.ndarray, letters: Lettering) -> None:
    rows, columns = np.nonzero((colours != 255).any(2))
    if len(rows) > _MOST_CELLS:
        draw_mark(axes, Bitmap(colours, (-0.5, colours.shape[1] - 0.5, len(colours) - 0.5, -0.5)), letters)
    elif len(rows):
        boxes = _boxes(np.column_stack([columns, rows, columns + 1, rows + 1]) - 0.5)
        edge = 0.6 if max(colours.shape) <= 30 else 0
        boxes.set(facecolor=colours[rows, columns] / 255, edgecolor="white", linewidth=edge)
        axes.add_collection(boxes)
