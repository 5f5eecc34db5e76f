"""Draws one panel with its marks, and finds how much room its lettering takes. Lengths are in points."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from klgui.core.palette import shaded
from klgui.figures.chart import (
    GREY,
    Area,
    Axis,
    Bitmap,
    Boxes,
    Cells,
    Dots,
    Labelled,
    Limits,
    Line,
    Mark,
    Panel,
    Rule,
    Text,
    Ticks,
    ink_on,
)
from klgui.figures.lettering import Lettering, plain
from klgui.figures.scales import limits_of, scale_of, ticks_of

_TICK, _PAD = 2.5, 2.0
_TALLEST = 540.0  # of a panel's rows, so that it fits on a page
_DASHES = ((), (4, 1.5), (1, 1.2), (5, 1.2, 1, 1.2))
_SYMBOLS = "os^DvPX*"
_HATCH = "//////"
_MOST_CELLS = 20_000  # more are drawn as one picture
_MOST_TEXTS = 1700


class DrawnPanel:
    """First made, which gives `left`; then `finish`ed, with a `left` that its column shares."""

    def __init__(
        self, figure: Figure, panel: Panel, room: float, letters: Lettering, notes: set[str]
    ) -> None:
        self.axes: Axes = figure.add_axes((0, 0, 1, 1))
        self.panel, self.room, self._letters, self._notes = panel, room, letters, notes
        for mark in panel.marks:
            draw_mark(self.axes, mark, letters)
        self._cells = next((mark for mark in panel.marks if isinstance(mark, Cells)), None)
        for axis, set_scale in ((panel.x, self.axes.set_xscale), (panel.y, self.axes.set_yscale)):
            if axis.scale in ("linear", "log"):
                set_scale(axis.scale)
            else:
                set_scale("function", functions=scale_of(axis))
        self.axes.autoscale_view()
        self._x = limits_of(panel.x, self.axes.get_xlim, False)
        self._y = limits_of(panel.y, self.axes.get_ylim, True)
        self._values = panel.values if panel.y.names else ()
        self.right = max((letters.width(text) + 2 * _PAD for text in self._values), default=0.0)
        self.right = self.right or (letters.size if panel.x.ticks != () and not panel.x.names else 1.0)
        self.height = self._height(0.8 * room)
        self._y_ticks = self._row_names() if panel.y.names else self._ticks(panel.y, self._y, self.height)
        self._y_title = letters.fitted(panel.y.title, self.height + 2 * letters.line, 3)
        self._numbers = max((letters.width(text) + _TICK + _PAD for _, text in self._y_ticks), default=0.0)
        self.left = self._numbers + (letters.height(self._y_title) + _PAD if self._y_title else 1.0)
        self.title = letters.fitted(panel.title or panel.remark, room, 3, bool(panel.title))
        self.top = letters.height(self.title) + (letters.size / 2 if self._y_ticks or self.title else 1.0)
        self.width = self.bottom = 0.0

    def finish(self, left: float) -> None:
        panel, letters, axes = self.panel, self._letters, self.axes
        self.left, self.width = left, max(self.room - left - self.right, letters.size)
        if self._cells:
            self.width = min(self.width, len(panel.x.names) * 9 * letters.size)
        elif panel.to_scale:
            self._keep_scale()
        ticks, turned = self._column_names() if panel.x.names else (self._across(), False)
        sizes = [letters.width(text) if turned else letters.height(text) for _, text in ticks]
        below = max(sizes) + _TICK + _PAD if ticks else 0.0
        middle = left + self.width / 2
        title = letters.fitted(panel.x.title, 2 * min(middle, self.room - middle), 3)
        self.bottom = below + letters.height(title) + _PAD
        font = letters.font()
        for axis, own in ((axes.xaxis, ticks), (axes.yaxis, self._y_ticks)):
            axis.set_ticks([place for place, _ in own], [text for _, text in own], font=font)
            axis.set_ticks([], minor=True)
        axes.tick_params(length=_TICK, width=0.6, pad=_PAD, color=GREY)
        axes.tick_params("x", labelrotation=90 if turned else 0)
        axes.set(xlim=self._x, ylim=self._y)
        self._write(title, (0.5, 0), (0, -below - _PAD), ha="center", va="top")
        self._write(self._y_title, (0, 0.5), (-left, 0), ha="left", va="center", rotation=90, ma="center")
        self._write(self.title, (0, 1), (-left, self.top), bool(panel.title), ha="left", va="top")
        shown = {round(place) for place, _ in self._y_ticks}
        for row, text in enumerate(self._values):
            if row in shown:
                height = 1 - (row + 0.5) / len(panel.values)
                self._write(plain(text), (1, height), (self.right - 1, 0), ha="right", va="center_baseline")
        framed = bool(self._cells)
        for side, on in {"left": self._y_ticks, "bottom": ticks, "top": (), "right": ()}.items():
            axes.spines[side].set(visible=bool(on) or framed, linewidth=0.6, color=GREY)
        if self._cells:
            cell = self.width / len(panel.x.names), self.height / len(panel.y.names)
            if not write_cells(axes, self._cells, *cell, letters):
                self._notes.add("The cells are too small for their numbers.")

    def _write(self, text: str, at: Limits, offset: Limits, bold: bool = False, **how: object) -> None:
        if text:
            font = self._letters.font(bold)
            self.axes.annotate(text, at, offset, "axes fraction", "offset points", font=font, **how)  # type: ignore[arg-type]

    def _height(self, width: float) -> float:
        panel, line = self.panel, self._letters.line
        if panel.lines:
            return panel.lines * line
        if count := len(panel.y.names):
            wraps = max(map(self._letters.width, map(plain, panel.y.names))) > self._name_room
            pitch = (2.2 if wraps else 1.4) * line
            if self._cells:
                pitch = float(np.clip(0.8 * width / len(panel.x.names), 1.1 * line, 2.6 * line))
                pitch = max(pitch, 2.1 * line) if wraps and count <= 20 else pitch
            return min(count * pitch, max(_TALLEST, self.room))
        if panel.to_scale:
            shape = abs((self._y[1] - self._y[0]) / (self._x[1] - self._x[0]))
            bare = panel.y.ticks == ()
            return (self.room if bare else width) * float(np.clip(shape, 0.2 if bare else 0.4, 1.25))
        return max(0.62 * width, 6 * line) if width < 30 * line else 18.6 * line

    def _keep_scale(self) -> None:
        """Widens the shorter range. The ticks that were chosen for the narrower one stay true."""
        unit = max(abs(self._x[1] - self._x[0]) / self.width, abs(self._y[1] - self._y[0]) / self.height)
        self._x, self._y = (
            ((a + b) / 2 - (half := math.copysign(unit * side / 2, b - a)), (a + b) / 2 + half)
            for (a, b), side in ((self._x, self.width), (self._y, self.height))
        )

    @property
    def _name_room(self) -> float:
        return (0.36 if self._cells else 0.45) * self.room

    def _row_names(self) -> Ticks:
        names = self.panel.y.names
        pitch = self.height / len(names)
        most = max(int(pitch / self._letters.line), 1)
        return [(p, self._letters.fitted(names[p], self._name_room, most)) for p in self._some(names, pitch)]

    def _column_names(self) -> tuple[Ticks, bool]:
        """Level if no word has to be broken for it, and otherwise turned."""
        names, letters = [plain(name) for name in self.panel.x.names], self._letters
        pitch = self.width / len(names)
        words = (word for name in names for word in name.replace("/", "/ ").split(" "))
        level = max(map(letters.width, words)) <= pitch - 2 or pitch > 7 * letters.size
        if level and max(map(letters.width, names)) <= 4 * pitch:
            return [(place, letters.fitted(name, pitch - 2, 5)) for place, name in enumerate(names)], False
        most, room = max(int(pitch / letters.line), 1), 12 * letters.size
        return [(p, letters.fitted(names[p], room, most)) for p in self._some(names, pitch)], True

    def _some(self, names: Sequence[str], pitch: float) -> range:
        if (every := math.ceil(0.95 * self._letters.size / pitch)) > 1:
            self._notes.add("Not every name fits.")
        return range(0, len(names), every)

    def _across(self) -> Ticks:
        """Fewer where long numbers would run together."""
        ticks = self._ticks(self.panel.x, self._x, 0.7 * self.width)
        needed = sum(self._letters.width(text) + self._letters.size / 2 for _, text in ticks)
        return ticks[:: max(math.ceil(needed / (self.width + 3 * self._letters.size)), 1)]

    def _ticks(self, axis: Axis, limits: Limits, length: float) -> Ticks:
        most = np.clip(length // (2 * self._letters.line), 3, 7)
        return [(place, plain(text)) for place, text in ticks_of(axis, limits, most)]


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
