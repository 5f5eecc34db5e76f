"""A panel laid out in pixels: where its values lie, what the pointer is on, and how its axes are painted."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QPainter, QPolygonF

from klgui.figures.chart import Axis, Boxes, Dots, Limits, Panel, Styled, Ticks
from klgui.figures.scales import extent, limits_of, round_step, scale_of, ticks_of
from klgui.ui.theme import faded, theme
from klgui.ui.widgets.chart.marks import paint_marks
from klgui.ui.widgets.labels import CENTRE, LEFT, RIGHT
from klgui.ui.widgets.painting import annotate, block, scale_bar, width_of, write, write_upright

REACH = 10  # pixels from the pointer to what it points at
_LEAST = QSizeF(1, 1)
LINE = 15  # the height of small lettering


@dataclass(frozen=True)
class Zoom:
    factors: tuple[float, float] = (1.0, 1.0)  # across and down
    corner: tuple[float, float] = (0.0, 0.0)  # the shares of the whole that lie left of the view, and above


def on_screen(axis: Axis) -> Axis:
    return axis.brief or axis


class Frame:
    """For numbers on both axes. The marks lie in `area`, and the lettering around it within `room`."""

    most_zoom = 1e5
    named = False  # whether it paints its lettering with its marks
    # Set before each painting: the part that needs it, the current row or cell, and the one pointed at.
    exposed = QRectF()
    current: Any = None
    pointed: Any = None
    focused = False  # whether the keys go to it

    def __init__(self, panel: Panel, room: QRectF, zoom: Zoom) -> None:
        self.panel, self.room = panel, room
        self.x, self.y = on_screen(panel.x), on_screen(panel.y)
        self.shown = 1 / zoom.factors[0], 1 / zoom.factors[1]  # the shares of the whole that are in view
        self._scales = [scale_of(axis) for axis in (self.x, self.y)]
        # Along their scales: left and right, and top and bottom.
        self._ends = [self._whole(panel.x, 0), self._whole(panel.y, 1)[::-1]]
        self.area = self.lay_out()
        self.corner = [min(at, 1 - share) for at, share in zip(zoom.corner, self.shown, strict=True)]
        self._ends = [
            (first + (last - first) * at, first + (last - first) * (at + share))
            for (first, last), at, share in zip(self._ends, self.corner, self.shown, strict=True)
        ]

    def _whole(self, axis: Axis, side: int) -> Limits:
        own, forwards = on_screen(axis), self._scales[side][0]
        low, high = limits_of(own, lambda: axis.limits or extent(self.panel.marks, axis, side), bool(side))
        return float(forwards(low)), float(forwards(high))

    @staticmethod
    def lettering(panel: Panel) -> tuple[float, float]:
        """The heights above the marks and below them."""
        x, y, pad = on_screen(panel.x), on_screen(panel.y), 5 * panel.well
        above = theme.px(LINE + 2) * bool(panel.title or x.titled_above) + theme.px(7) * (y.ticks != ())
        above += theme.px(LINE + 4) * bool(panel.figure and y.ticks != ())
        below = (theme.px(LINE) + 3) * (x.ticks != ()) + theme.px(LINE) * bool(x.title and not x.titled_above)
        return above + pad, below + pad

    def lay_out(self) -> QRectF:
        above, below = self.lettering(self.panel)
        self.area, pad = self.room.adjusted(0, above, 0, -below), 9 * self.panel.well
        numbers = width_of([text for _, text in self._y_ticks()], "small") if self.y.ticks != () else 0
        left = (numbers + 6 if numbers else 0) + theme.px(LINE + 2) * bool(self.y.title)
        area = self.area.adjusted(left + pad, 0, -max(pad, 8 * bool(numbers)), 0)
        area.setSize(area.size().expandedTo(_LEAST))
        if self.panel.to_scale:
            spans, sides = np.diff(self._ends), np.array([[area.width()], [area.height()]])
            halves = np.sign(spans) * sides * np.abs(spans / sides).max() / 2
            self._ends = (np.mean(self._ends, 1, keepdims=True) + halves * [-1, 1]).tolist()
        return area

    def across(self, values: Any) -> Any:
        (left, right), area = self._ends[0], self.area
        return area.left() + (self._scales[0][0](values) - left) * (area.width() / (right - left))

    def down(self, values: Any) -> Any:
        (top, bottom), area = self._ends[1], self.area
        return area.top() + (self._scales[1][0](values) - top) * (area.height() / (bottom - top))

    def pixel(self, x: float, y: float) -> QPointF:
        return QPointF(self.across(x), self.down(y))

    def shares_at(self, pixel: QPointF) -> np.ndarray:
        """How far across and down the area it lies."""
        return np.divide((pixel - self.area.topLeft()).toTuple(), self.area.size().toTuple())

    def values_at(self, pixel: QPointF) -> tuple[float, float]:
        x, y = np.array(self._ends)[:, 0] + self.shares_at(pixel) * np.diff(self._ends)[:, 0]
        return float(self._scales[0][1](x)), float(self._scales[1][1](y))

    def limits(self, upright: bool = False) -> Limits:
        """Of the values in view: left and right, or top and bottom."""
        first, last = map(self._scales[upright][1], self._ends[upright])
        return first, last

    def target(self, pixel: QPointF) -> Any:
        """The key of the nearest dot within reach, or of the box there."""
        (x, y), found = self.values_at(pixel), [(float(REACH), None)]
        for mark in self.panel.marks:
            if isinstance(mark, Dots) and mark.keys is not None and len(mark.keys):
                gaps = np.hypot(self.across(mark.x) - pixel.x(), self.down(mark.y) - pixel.y())
                found.append((gaps.min(), mark.keys[gaps.argmin()].item()))
            elif isinstance(mark, Boxes) and mark.keys is not None:
                beyond = np.asarray(mark.corners) > (x, y, x, y)
                found += [(0, key) for key in mark.keys[(beyond[:, :2] != beyond[:, 2:]).all(1)].tolist()]
        return min(found, key=lambda one: one[0])[1]

    def box_between(self, start: QPointF, end: QPointF) -> QRectF:
        return QRectF(start, end).normalized()

    def enclosed(self, outline: Sequence[QPointF]) -> np.ndarray:
        """The keys of the dots within it."""
        shape, found = QPolygonF(outline), []
        for mark in self.panel.marks:
            if isinstance(mark, Dots) and mark.keys is not None:
                points = map(QPointF, self.across(mark.x).tolist(), self.down(mark.y).tolist())
                inside = [shape.containsPoint(point, Qt.FillRule.OddEvenFill) for point in points]
                found += mark.keys[np.array(inside, bool)].tolist()
        return np.array(sorted(found), np.intp)

    def paint(self, painter: QPainter) -> None:
        panel, colours, area = self.panel, theme.colours, self.area
        painter.setClipRect(area.adjusted(-1, -3, 1, 1))
        paint_marks(painter, panel.marks, self)
        painter.setClipRect(area.adjusted(-8, -8, 8, 8))  # a handle on the edge stays whole
        paint_marks(painter, panel.aids, self)
        painter.setClipping(False)
        if panel.ruler:
            length = round_step(abs(np.diff(self._ends[0])[0]) / 9)
            pixels = self.across(length) - self.across(0)
            ground = colours.window if panel.well else colours.card
            scale_bar(painter, self.room.bottomLeft(), pixels, f"{length:,.10g} {panel.ruler}", ground)

    def paint_behind(self, painter: QPainter) -> None:
        """The lettering. It is painted again only when `behind` changes."""
        if self.panel.well:
            block(painter, self.room, theme.colours.window, 6)
        self._paint_title(painter)
        self._paint_y_axis(painter)
        self.paint_x_axis(painter, self.area.bottom())

    def behind(self) -> object:
        y, panel = self.y.ticks != () and (self.y, self._ends[1]), self.panel
        return self.room, self.area, self.x, self._ends[0], y, panel.title, panel.figure, panel.well

    def paint_x_axis(self, painter: QPainter, level: float, on_top: bool = False, first: Ticks = ()) -> None:
        """A number that would run into an earlier one is left out. Those of `first` come before all."""
        if self.x.ticks == ():
            return
        area, muted, high, taken = self.area, theme.colours.muted, theme.px(LINE), list[QRectF]()
        if not on_top:
            painter.fillRect(QRectF(area.left(), round(level), area.width(), 1), faded(muted, 0.6))
        for value, text in (*first, *ticks_of(self.x, self.limits(), min(area.width() / theme.px(48), 9))):
            x, width = round(self.across(value)), width_of([text], "small")
            left = min(max(x - width / 2, self.room.left()), self.room.right() - width)
            box = QRectF(left, level - high - 4 if on_top else level + 3, width, high)
            if self.x.grid:
                painter.fillRect(QRectF(x, area.top(), 1, area.height()), theme.colours.border)
            elif not on_top:
                painter.fillRect(QRectF(x, round(level), 1, 4), faded(muted, 0.6))
            if not any(map(box.adjusted(-6, 0, 6, 0).intersects, taken)):
                taken.append(box)
                annotate(painter, box, text)
        if self.x.title and not (on_top or self.x.titled_above):
            reach = max(area.width(), min(width_of([self.x.title], "small"), self.room.width()))
            annotate(painter, QRectF(area.right() - reach, level + 3 + high, reach, high), self.x.title)

    def _y_ticks(self) -> Ticks:
        return ticks_of(self.y, self.limits(True), min(self.area.height() / theme.px(32), 10))

    def _paint_y_axis(self, painter: QPainter) -> None:
        if self.y.ticks == ():
            return
        area, colours = self.area, theme.colours
        if not self.y.grid:
            spine = QRectF(round(area.left()) - 1, area.top(), 1, area.height())
            painter.fillRect(spine, faded(colours.muted, 0.6))
        for value, text in self._y_ticks():
            y = round(self.down(value))
            if self.y.grid:
                painter.fillRect(QRectF(area.left(), y, area.width(), 1), colours.border)
            else:
                painter.fillRect(QRectF(round(area.left()) - 4, y, 3, 1), faded(colours.muted, 0.6))
            annotate(painter, QRectF(area.left() - 206, y - 10, 200, 20), text, RIGHT)
        beside = QRectF(self.room.left(), self.room.top(), theme.px(LINE), area.bottom() - self.room.top())
        write_upright(painter, beside, self.y.title, CENTRE, colours.muted)

    def _paint_title(self, painter: QPainter) -> None:
        if not (title := self.x.title if self.x.titled_above else self.panel.title):
            return
        pad, muted = 9 * self.panel.well, isinstance(title, Styled) and bool(title.colour)
        box = self.room.adjusted(pad, pad / 3, -pad, 0)
        box.setHeight(theme.px(LINE + 1))
        if self.panel.lines:  # one of a stack
            box.setLeft(self.area.left() + 8)
        if (figure := self.panel.figure) and self.y.ticks != ():  # a roomy panel gives it a line
            write(painter, box.translated(0, theme.px(LINE + 3)), figure, LEFT, theme.colours.accent, "title")
        elif figure:
            write(painter, box, figure, RIGHT, theme.colours.accent, bold=True)
            box.setWidth(box.width() - width_of([figure], bold=True) - 6)
        write(painter, box, title, LEFT, role="small" if muted else "muted")
