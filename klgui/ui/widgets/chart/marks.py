"""Paints marks. A `Placing` turns their values into pixels."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Protocol
from weakref import WeakKeyDictionary

import numpy as np
import pyqtgraph as pg
from pyqtgraph.graphicsItems.ScatterPlotItem import renderSymbol
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QImage, QPainter, QPen, QPixmap

from klgui.features.batch import evenly
from klgui.figures.chart import Area, Bitmap, Boxes, Dots, Line, Mark, Rule, Text
from klgui.ui.theme import faded, ink_on, theme
from klgui.ui.widgets.labels import CENTRE
from klgui.ui.widgets.painting import block, outline, width_of, write
from klgui.ui.widgets.thumbnails import image_of

_Style, _SMOOTH = Qt.PenStyle, QPainter.RenderHint.Antialiasing
_DASHES = (_Style.SolidLine, _Style.DashLine, _Style.DotLine, _Style.DashDotLine)
_SYMBOLS = ("o", "s", "t1", "d", "t", "+", "x", "star")  # as in print
_PIXELS = 2.0  # to a point
_MANY = 800  # points of a line
_TEXTS = {"plain": (2, 14, 8), "badge": (10, 18, 14), "tag": (10, 16, 0)}  # padding, height and lift
_FAR = 1e5  # pixels; Qt is slow with lines that reach further out of view
_images: WeakKeyDictionary[Bitmap, tuple[QImage, tuple[float, ...]]] = WeakKeyDictionary()


class Placing(Protocol):
    area: QRectF
    exposed: QRectF

    def across(self, values: Any) -> Any: ...
    def down(self, values: Any) -> Any: ...
    def pixel(self, x: float, y: float) -> QPointF: ...


def paint_marks(painter: QPainter, marks: Sequence[Mark], frame: Placing) -> None:
    """Fills go first, so that one side's does not dull the other's line."""
    taken: list[QRectF] = []
    for mark in sorted(marks, key=lambda mark: not isinstance(mark, Area)):
        match mark:
            case Line():
                _paint_line(painter, mark, frame)
            case Rule():
                _paint_rule(painter, mark, frame)
            case Area():
                x = frame.across(np.concatenate([mark.x, mark.x[::-1]]))
                y = frame.down(np.concatenate([mark.low, mark.high[::-1]]))
                painter.setRenderHint(_SMOOTH, not mark.square)
                painter.setPen(_Style.NoPen)
                painter.setBrush(theme.colour(mark.colour, mark.opacity))
                painter.drawPolygon(pg.functions.arrayToQPolygonF(x, y))
            case Dots():
                _paint_dots(painter, mark, frame)
            case Boxes() if len(mark.corners):
                _paint_boxes(painter, mark, frame)
            case Text():
                _paint_text(painter, mark, frame, taken)
            case Bitmap():
                _paint_bitmap(painter, mark, frame)
    painter.setRenderHint(_SMOOTH)


def pen_of(mark: Line | Rule) -> QPen:
    colour = theme.colour(mark.colour, mark.opacity if isinstance(mark, Line) else 1.0)
    return QPen(colour, _PIXELS * mark.width * theme.scale, _DASHES[mark.dashes % len(_DASHES)])


def brush_of(mark: Area | Boxes | Dots, colour: str) -> QBrush:
    hatched = isinstance(mark, Boxes) and mark.hatched
    pattern = Qt.BrushStyle.BDiagPattern if hatched else Qt.BrushStyle.SolidPattern
    return QBrush(theme.colour(colour, mark.opacity), pattern)


def _paint_line(painter: QPainter, mark: Line, frame: Placing) -> None:
    x, y, pen = frame.across(np.asarray(mark.x)), frame.down(np.asarray(mark.y)), pen_of(mark)
    if len(x) > _MANY:
        x, y = _thinned(x, y, frame.area)
    if len(x) > _MANY:
        pen.setWidthF(1)  # wider lines cost many times as much
    painter.setRenderHint(_SMOOTH, not mark.square)
    painter.setPen(pen)
    if math.isfinite(x @ y):
        painter.drawPolyline(pg.functions.arrayToQPolygonF(x, y))
    elif (known := np.isfinite(x + y)).any():
        painter.strokePath(pg.arrayToQPath(x, y, "finite"), pen)
        alone = known & ~np.append(known[1:], False) & ~np.append(False, known[:-1])
        painter.drawPointsNp(x[alone], y[alone])


def _thinned(x: np.ndarray, y: np.ndarray, area: QRectF) -> tuple[np.ndarray, np.ndarray]:
    """Of a signal, what is in view; and of many points in one column of pixels, the least and greatest."""
    rising = np.fmax.accumulate(x)
    if (x < rising).any():
        return x, y
    rows = slice(max(int(rising.searchsorted(area.left())) - 1, 0), rising.searchsorted(area.right()) + 1)
    x, y = rising[rows], y[rows].clip(-_FAR, _FAR)
    if len(x) <= 4 * area.width():
        return x, y
    first = np.flatnonzero(np.append(True, np.diff(np.floor(x)) != 0))
    ends = np.column_stack([extreme.reduceat(y, first) for extreme in (np.fmin, np.fmax, np.maximum)])
    # The third is NaN where the line breaks within that column, and otherwise repeats the second.
    return x[first].repeat(3), ends.ravel()


def _paint_rule(painter: QPainter, mark: Rule, frame: Placing) -> None:
    area, at = frame.area, round((frame.across if mark.upright else frame.down)(mark.at))
    painter.setRenderHint(_SMOOTH, False)
    painter.setPen(pen_of(mark))
    if mark.upright:
        painter.drawLine(QPointF(at, area.top()), QPointF(at, area.bottom()))
    else:
        painter.drawLine(QPointF(area.left(), at), QPointF(area.right(), at))


def _paint_dots(painter: QPainter, mark: Dots, frame: Placing) -> None:
    some, ratio = evenly(len(mark.x), mark.most or len(mark.x)), painter.device().devicePixelRatioF()
    x, y, area = frame.across(np.asarray(mark.x)[some]), frame.down(np.asarray(mark.y)[some]), frame.area
    colour, size = theme.colour(mark.colour, mark.opacity).rgba(), 2 * theme.px(_PIXELS * mark.size / 2)
    symbol = _symbol(_SYMBOLS[mark.symbol % len(_SYMBOLS)], size, colour, ratio)
    seen = (abs(x - area.center().x()) < area.width()) & (abs(y - area.center().y()) < area.height())
    corners = np.column_stack([x, y])[seen] - symbol.width() / ratio / 2
    for left, top in corners.round().astype(int).tolist():
        painter.drawPixmap(left, top, symbol)


@lru_cache(maxsize=256)
def _symbol(name: str, size: int, rgba: int, ratio: float) -> QPixmap:
    return QPixmap.fromImage(renderSymbol(name, size, QPen(_Style.NoPen), QColor.fromRgba(rgba), dpr=ratio))


def _paint_boxes(painter: QPainter, mark: Boxes, frame: Placing) -> None:
    corners = np.asarray(mark.corners, float)
    sides = zip(frame.across(corners[:, ::2]).tolist(), frame.down(corners[:, 1::2]).tolist(), strict=True)
    boxes = [QRectF(x, y, right - x, end - y).normalized() for (x, right), (y, end) in sides]
    painter.setRenderHint(_SMOOTH, mark.rounded)
    if isinstance(mark.colour, str) and not mark.rounded:
        painter.setPen(theme.colour(mark.colour) if mark.hatched else _Style.NoPen)
        painter.setBrush(brush_of(mark, mark.colour))
        painter.drawRects(boxes)
    else:
        colours = [mark.colour] * len(boxes) if isinstance(mark.colour, str) else mark.colour
        for box, colour in zip(boxes, colours, strict=True):
            box.setWidth(max(box.width(), 2))
            if box.intersects(frame.exposed):
                block(painter, box, theme.colour(colour, mark.opacity), 3 * mark.rounded)
    if mark.text and mark.opacity and boxes[0].width() > min(width_of([mark.text], "small"), 60):
        fill = theme.colour(str(mark.colour), 0.9)
        for box in boxes:
            box.setTop(box.bottom() - theme.px(15))
            painter.fillRect(box, fill)
            write(painter, box.adjusted(2, 0, -2, 0), mark.text, CENTRE, ink_on(fill), "small")


def _paint_text(painter: QPainter, mark: Text, frame: Placing, taken: list[QRectF]) -> None:
    area, colour, x, y = frame.area, theme.colour(mark.colour), frame.across(mark.x), frame.down(mark.y)
    if mark.style == "message":
        write(painter, area, mark.text, CENTRE, colour)
        return
    left, top, right, bottom = area.left(), area.top(), area.right(), area.bottom()
    pad, high, lift = _TEXTS[mark.style]
    if not (left - 1 <= x <= right + 1 and top - 1 <= y <= bottom + 1):
        return
    width, high = min(width_of([mark.text], "small", True), theme.px(150)) + pad, theme.px(high)
    start = min(max(x - width / 2, left), right - width)
    first = QRectF(start, max(y - theme.px(lift) - high / 2, top), width, high)
    step = QPointF(0, high + 2) if mark.style == "tag" else QPointF(width * 0.6, 0)
    for box in (first.translated(step * count) for count in (0, 1, -1, 2, -2, 3)):
        if not any(map(box.intersects, taken)):
            taken.append(box)
            ink = _paint_ground(painter, box, mark.style, colour)
            write(painter, box, mark.text, CENTRE, ink, "small", True)
            return


def _paint_ground(painter: QPainter, box: QRectF, style: str, colour: QColor) -> QColor | str:
    """Of a text. It gives the ink for it."""
    if style == "plain":
        return colour
    painter.setRenderHint(_SMOOTH)
    if style == "badge":
        block(painter, box, colour)
        return ink_on(colour)
    block(painter, box, faded(theme.colours.card, 0.85))
    outline(painter, box, colour, 1)
    return theme.colours.text


def _paint_bitmap(painter: QPainter, mark: Bitmap, frame: Placing) -> None:
    if mark not in _images:
        pixels, extent = mark.read()
        _images[mark] = image_of(pixels), extent
    image, (left, right, bottom, top) = _images[mark]
    box = QRectF(frame.pixel(left, top), frame.pixel(right, bottom))
    # Much enlarged, it shows its pixels as they are.
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, box.width() < 3 * image.width())
    painter.drawImage(box, image)
