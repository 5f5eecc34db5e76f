"""A span of the x axis: how a drag changes it, and how it is painted."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from klgui.figures.chart import Limits, Span
from klgui.ui.theme import faded, theme
from klgui.ui.widgets.chart.frame import REACH, Frame
from klgui.ui.widgets.painting import block, line


def grip_at(span: Span, frame: Frame, pixel: float) -> int | None:
    """The end that a press there takes hold of."""
    gaps = {end: abs(_pixels(span, frame)[end] - pixel) for end in span.movable if span.ends}
    return min((end for end in gaps if gaps[end] <= REACH), key=gaps.__getitem__, default=None)


def dragged_ends(span: Span, frame: Frame, held: int | None, start: float, now: float) -> Limits:
    """After a drag from one value to another, with one end `held` or none."""
    start, now = np.clip([start, now], *frame.limits()).tolist()
    if span.ends and held is not None:
        other = span.ends[1 - held]
        return (other, max(now, other)) if held else (min(now, other), other)
    low, high = sorted((start, now))
    if span.edges is None:
        return low, high
    first, last = np.searchsorted(span.edges[1:-1], (low, high), "right")
    return float(span.edges[first]), float(span.edges[last + 1])


def paint_span(painter: QPainter, span: Span, frames: Sequence[Frame]) -> None:
    if span.ends is None:
        return
    colours, frame, ends = theme.colours, frames[0], _pixels(span, frames[0])
    top, bottom = frame.area.top(), frames[-1 if span.movable else 0].area.bottom()
    if not span.movable:
        painter.fillRect(QRectF(ends[0], top, ends[1] - ends[0], bottom - top), faded(colours.accent, 0.13))
        for x in ends:
            painter.fillRect(QRectF(round(x), top, 1, bottom - top), colours.accent)
    for end in span.movable:
        x, edge = ends[end], (frame.area.left(), frame.area.right())[end]
        for area in (each.area for each in frames):
            block(
                painter,
                QRectF(edge, area.top() - 2, x - edge, area.height() + 2),
                faded(colours.card, 0.68),
                0,
            )
        if span.sweeps or abs(x - frame.across(span.ends[end])) < 1:
            line(painter, (x, top, x, bottom), colours.accent, 2)
            block(painter, QRectF(x - 4, (top + bottom) / 2 - 13, 8, 26), colours.accent)


def _pixels(span: Span, frame: Frame) -> list[float]:
    return np.clip(frame.across(np.array(span.ends)), frame.area.left(), frame.area.right()).tolist()
