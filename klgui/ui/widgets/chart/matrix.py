"""A panel that holds a matrix, readable with two classes and with a hundred."""

import math
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QPainter

from klgui.core.palette import shaded
from klgui.figures.chart import Axis, Cell, Cells, Group
from klgui.ui.theme import ink_on, theme
from klgui.ui.widgets.chart.frame import Frame
from klgui.ui.widgets.labels import CENTRE, LEFT, RIGHT
from klgui.ui.widgets.painting import annotate, block, line, outline, swatch, width_of, write, write_upright
from klgui.ui.widgets.thumbnails import image_of

READABLE = 22  # pixels of height at which a cell has room for its number
_LEAST_RATE = 25  # in narrower columns the figures below them would run together
_LEAST_TILE = 13  # smaller cells are painted together, as one picture
_LARGEST, _LARGEST_SQUARE = (150, 110), 84


class MatrixFrame(Frame):
    """The names stay put, and the cells move under them."""

    named = True

    def lay_out(self) -> QRectF:
        room, x, y = self.room, self.x, self.y
        self.cells = next(mark for mark in self.panel.marks if isinstance(mark, Cells))
        counts, self._line = np.array([len(x.names), len(y.names)]), theme.px(18)
        roomy, square = room.width() > theme.px(420), self.panel.to_scale
        wanted = width_of(y.names, "small" if square else "muted") + 10 + theme.px(12) * bool(y.colours)
        # Names of a square take what its cells can spare.
        needed_for_cells = min(theme.px(29) * counts[0], room.height() - self._line)
        spare = max(0.38 * room.width(), room.width() - needed_for_cells)
        names = min(wanted, spare if square else max(0.26 * room.width(), theme.px(52)))
        widest = width_of((group.caption for group in y.groups), "small", True) + 12
        self._group = min(widest if roomy else 10, room.width() * 0.2 / max(_levels(y), 1))
        left = max(_levels(y) * self._group + names, theme.px(62) * bool(y.title))
        self._right = theme.px(52 if roomy else 42) if self.cells.margins else 3
        width = max(room.width() - left - self._right, 20)
        needed, pitch = width_of(x.names) + 6, width / counts[0] / self.shown[0]
        self._level = needed <= min(pitch, theme.px(_LARGEST[0])) or pitch > theme.px(64) or needed < 28
        self._heads = self._line if self._level else min(needed + 4, room.height() * (0.3 if square else 0.2))
        self._band = min(self._line + 2, room.height() * 0.2 / max(_levels(x), 1))
        top = self._line * bool(x.title) + _levels(x) * self._band + self._heads
        sides = np.array([width, max(room.height() - top - 3 - self._line * bool(self.cells.margins), 20)])
        if square:
            sides[:] = sides.min()
        largest = theme.scale * np.array(_LARGEST_SQUARE if square else _LARGEST)
        self.cell: list[float] = np.minimum(sides / counts / self.shown, largest).tolist()  # width, height
        sides = np.minimum(sides, self.cell * counts)
        self.shown = tuple(sides / (self.cell * counts))
        self.most_zoom = max(theme.px(2 * READABLE) * counts[1] / sides[1], 1)
        self._left = room.left() + (width - sides[0]) / 2
        return QRectF(self._left + left, room.top() + top, *sides.tolist())

    def box_of(self, cell: Cell) -> QRectF:
        return QRectF(self.across(cell[1] - 0.5), self.down(cell[0] - 0.5), *self.cell)

    def name_box(self, place: int, of_row: bool) -> QRectF:
        box, area = self.box_of((place, place)), self.area
        if of_row:
            left = self._left + _levels(self.y) * self._group
            return QRectF(left, box.top(), area.left() - left - 6, box.height())
        return QRectF(box.left(), area.top() - self._heads, box.width(), self._heads - 2)

    def group_box(self, group: Group, of_rows: bool) -> QRectF:
        """The part that is in view."""
        box, area = self.box_of((group.start,) * 2).united(self.box_of((group.stop - 1,) * 2)), self.area
        if of_rows:
            top, bottom = max(box.top(), area.top()), min(box.bottom(), area.bottom())
            return QRectF(self._left + group.level * self._group, top, self._group, max(bottom - top, 0))
        left, right = max(box.left(), area.left()), min(box.right(), area.right())
        top = self.room.top() + self._line + group.level * self._band
        return QRectF(left, top, max(right - left, 0), self._band)

    def values_at(self, pixel: QPointF) -> tuple[float, float]:
        x, y = np.where(np.abs(self.shares_at(pixel) - 0.5) < 0.5, super().values_at(pixel), -1).tolist()
        return x, y

    def target(self, pixel: QPointF) -> Any:
        """A group's name; or a cell, and among those too small to hit the nearest that holds something."""
        for axis, of_rows in ((self.y, True), (self.x, False)):
            boxes = [(group.name, self.group_box(group, of_rows)) for group in axis.groups]
            boxes += [(name, self.name_box(place, of_rows)) for place, name in axis.folded.items()]
            if name := next((name for name, box in boxes if box.contains(pixel)), ""):
                return name
        column, row = map(round, self.values_at(pixel))
        if min(row, column) < 0:
            return None
        across, down = (int(5 / side) for side in self.cell)
        top, left = max(row - down, 0), max(column - across, 0)
        near = np.argwhere(self.cells.shades[top : row + down + 1, left : column + across + 1])
        near += top, left
        row, column = min(near.tolist(), key=partial(math.dist, (row, column)), default=(row, column))
        return (row, column) if row != column or self.cells.diagonal else None

    def next_to(self, cell: Cell, step: Cell) -> Cell:
        """Over a diagonal that cannot be chosen, and never over the edge."""
        moved = np.add(cell, step)
        row, column = (moved if moved[0] != moved[1] or self.cells.diagonal else moved + step).tolist()
        return (row, column) if 0 <= row < len(self.y.names) and 0 <= column < len(self.x.names) else cell

    def paint(self, painter: QPainter) -> None:
        current, hovered = self.current, self.pointed if isinstance(self.pointed, tuple) else None
        self._paint_titles(painter)
        for of_rows in (True, False):
            self._paint_groups(painter, of_rows)
            self._paint_names(painter, of_rows, hovered or current)
        tiles = min(self.cell) >= _LEAST_TILE
        painter.setClipRect(self.area.adjusted(-1, -1, 1, 1))
        paint_cells, inset = (self._paint_tiles, 1) if tiles else (self._paint_picture, -2)
        paint_cells(painter, self._visible(True), self._visible(False))
        rings = (hovered, theme.colours.muted, 1), (current, theme.colours.text, 2 + self.focused)
        for cell, colour, width in rings:
            if cell:
                outline(painter, self.box_of(cell).adjusted(inset, inset, -inset, -inset), colour, width)

    def _visible(self, of_rows: bool) -> range:
        first, last = self.limits(of_rows)
        return range(math.floor(first + 0.501), math.ceil(last + 0.499))

    def _paint_tiles(self, painter: QPainter, rows: range, columns: range) -> None:
        cells, (width, height) = self.cells, self.cell
        fills = _colours(cells.shades[np.ix_(rows, columns)], 0.04).tolist()
        large = height > theme.px(40) and width > theme.px(56)
        gap, numbered = 1.5 if large else 0.7, width >= theme.px(20 if cells.diagonal else 27)
        first = self.box_of((rows[0], columns[0])).adjusted(gap, gap, -gap, -gap)
        for row, colours in zip(rows, fills, strict=True):
            for column, colour in zip(columns, colours, strict=True):
                box = first.translated((column - columns[0]) * width, (row - rows[0]) * height)
                fill = QColor(*colour)
                block(painter, box, fill, 4 if large else 3)
                if numbered and ((text := cells.brief(row, column)).rstrip("%") != "0" or large):
                    text = text if width > theme.px(38) else text.rstrip("%")
                    ink = ink_on(fill) if cells.shades[row, column] else theme.colours.muted
                    bold = cells.bold is not None and bool(cells.bold[row, column] and width > theme.px(30))
                    write(painter, box, text, CENTRE, ink, "body" if large else "small", bold)

    def _paint_picture(self, painter: QPainter, rows: range, columns: range) -> None:
        shades = self.cells.shades[rows.start : rows.stop, columns.start : columns.stop]
        for axis, size in enumerate(self.cell[::-1]):
            if size < 2 and shades.min() < 0:
                # Cells too small to see are pooled, and a mistake among them wins.
                starts = np.arange(0, shades.shape[axis], math.ceil(2 / size))
                worst = np.minimum.reduceat(shades, starts, axis)
                shades = np.where(worst < 0, worst, np.maximum.reduceat(shades, starts, axis))
        box = self.box_of((rows[0], columns[0])).united(self.box_of((rows[-1], columns[-1])))
        painter.drawImage(box, image_of(_colours(shades, 0.3 if self.cells.diagonal else 0.04)))

    def _paint_titles(self, painter: QPainter) -> None:
        area, muted, high, top = self.area, theme.colours.muted, self._line, self.room.top()
        beside = QRectF(self.room.left(), area.top() - high - 2, area.left() - self.room.left() - 6, high)
        write(painter, QRectF(area.left(), top, area.width(), high), self.x.title, CENTRE, muted, "section")
        write(painter, beside, self.y.title, RIGHT, muted, "section")
        if (margins := self.cells.margins) and self.cell[1] >= theme.px(_LEAST_TILE):
            annotate(painter, QRectF(area.right(), beside.top(), self._right, high), margins[0].title)
        if margins and self.cell[0] >= theme.px(_LEAST_RATE):
            beside.moveTop(area.bottom() + 3)
            annotate(painter, beside, margins[1].title, RIGHT)

    def _paint_groups(self, painter: QPainter, of_rows: bool) -> None:
        for group in (self.y if of_rows else self.x).groups:
            box, colour = self.group_box(group, of_rows), theme.colours.muted
            if box.isEmpty():
                continue
            if of_rows:
                line(painter, (box.right() - 4, box.top() + 2, box.right() - 4, box.bottom() - 2), colour)
            else:
                line(painter, (box.left() + 2, box.bottom() - 1, box.right() - 2, box.bottom() - 1), colour)
            if box.height() >= theme.px(11) and box.width() >= theme.px(24):
                box = box.adjusted(0, 0, -9, 0) if of_rows else box
                write(painter, box, group.caption, RIGHT if of_rows else CENTRE, role="small", bold=True)

    def _paint_names(self, painter: QPainter, of_rows: bool, marked: Cell | None) -> None:
        """Where not all names fit, every few are written, and always the one that is pointed at."""
        axis, size, area = self.y if of_rows else self.x, self.cell[int(of_rows)], self.area
        every, (first, last) = math.ceil(theme.px(_LEAST_TILE) / size), self.limits(of_rows)
        own = marked[not of_rows] if marked else -every
        for place in range(math.ceil(first), math.floor(last) + 1):
            if place != own and (place % every or abs(place - own) < every):
                continue
            box = self.name_box(place, of_rows)
            if axis.colours:
                middle = QPointF(box.right() - theme.px(3), box.center().y()) if of_rows else box.center()
                swatch(painter, middle, theme.colour(axis.colours[place]))
                box.adjust(0, 0, -theme.px(12), 0)
            colour = theme.colours.accent if place == own and every > 1 else ""
            if of_rows or self._level:
                role = "muted" if size > theme.px(18) and not self.panel.to_scale else "small"
                write(painter, box, axis.names[place], RIGHT if of_rows else CENTRE, colour, role)  # type: ignore[arg-type]
            else:
                write_upright(painter, box, axis.names[place], LEFT, colour)
            if self.cells.margins and size >= theme.px(_LEAST_TILE if of_rows else _LEAST_RATE):
                text = self.cells.margins[not of_rows].texts[place]
                beside = QRectF(area.right(), box.top(), self._right, size)
                box = beside if of_rows else QRectF(box.left(), area.bottom() + 3, size, self._line)
                annotate(painter, box, text if box.width() > theme.px(34) else text.rstrip("%"))


def _levels(axis: Axis) -> int:
    return max((group.level + 1 for group in axis.groups), default=0)


def _colours(shades: np.ndarray, faint: float) -> np.ndarray:
    """RGB bytes. Whatever is not zero is at least `faint` of the way to its full colour."""
    lifted = np.sign(shades) * (faint + (1 - faint) * np.abs(shades))
    return shaded(lifted, theme.colours.window, theme.colours.accent)
