"""A sample's channels against time, one below the other."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPen, QWheelEvent

from klgui.figures.chart import GREY, Axis, Chart, Line, Panel, broken
from klgui.ui.theme import theme
from klgui.ui.widgets.painting import RIGHT, Table, line, write
from klgui.ui.widgets.plots import faded
from klgui.ui.widgets.span_plot import SpanPlot


@dataclass(frozen=True, eq=False)
class Signals:
    """In the units that show."""

    time: np.ndarray  # (rows,)
    values: np.ndarray  # (rows, channels); NaN where unknown
    joined: np.ndarray  # (rows,) whether a line leads on to the next row


class Lanes(SpanPlot):
    """The span is what trimming keeps. Ctrl and the wheel zoom in time, and a double click shows all."""

    def __init__(self) -> None:
        super().__init__("sampleChannels", "Channels against time")
        self.titles: Sequence[str] = ()
        self.signals: Signals | None = None
        self.before: Signals | None = None  # as read, where that differs
        self.colour = QColor()
        self.moment: float | None = None
        self.stretch: tuple[float, float] | None = None  # to point out, such as one window
        self.whole = (0.0, 1.0)

    def set_axis(self, titles: Sequence[str], end: float, title: str) -> None:
        self.titles, self.axis_title = titles, title
        self.ends = self.whole = (0.0, end or 1.0)
        self.setMinimumSize(theme.px(300), theme.px(64 * len(titles) + 40))

    def area(self) -> QRectF:
        return super().area().adjusted(theme.px(56), 0, 0, 0)

    def draw(self, painter: QPainter) -> None:
        colours, area, scaled = theme.colours, self.area(), self.signals or self.before
        height = area.height() / max(len(self.titles), 1)
        boxes = [
            QRectF(area.left(), area.top() + n * height + theme.px(17), area.width(), height - theme.px(23))
            for n in range(len(self.titles))
        ]
        if self.stretch:
            left, right = np.clip(self.across(np.array(self.stretch)), area.left(), area.right())
            painter.fillRect(
                QRectF(left, area.top(), right - left, area.height()), faded(colours.accent, 0.14)
            )
        for place, box in enumerate(boxes):
            if scaled is None or not np.isfinite(scaled.values[:, place]).any():
                continue
            low, high = np.nanmin(scaled.values[:, place]), np.nanmax(scaled.values[:, place])
            if high - low <= 1e-9 * max(abs(low), abs(high)):
                low, high = low - (abs(low) or 1) / 10, high + (abs(high) or 1) / 10
            for value, y in ((high, box.top()), (low, box.bottom())):
                line(painter, (box.left(), y, box.right(), y), colours.border)
                words = QRectF(0, y - 8, box.left() - 7, 16)
                write(painter, words, _short(value, high - low), RIGHT, colours.muted, "small")
            painter.save()
            painter.setClipRect(box.adjusted(0, -2, 0, 2))
            for signals, colour in ((self.before, faded(colours.muted, 0.5)), (self.signals, self.colour)):
                if signals:
                    y = box.bottom() - (signals.values[:, place] - low) / (high - low) * box.height()
                    _trace(painter, box, self.across(signals.time), y, signals.joined, colour)
            painter.restore()
        self.draw_span(painter)
        for title, box in zip(self.titles, boxes, strict=True):
            write(
                painter,
                QRectF(box.left() + 8, box.top() - theme.px(16), box.width() - 8, theme.px(15)),
                title,
            )
        if self.moment is not None and self.ends[0] <= self.moment <= self.ends[1]:
            x = self.across(self.moment)
            line(painter, (x, area.top(), x, area.bottom()), colours.text)

    def chart(self) -> Chart | None:
        kinds = (
            (self.before, GREY, "as read"),
            (self.signals, theme.on_paper(self.colour), "cleaned" if self.before else ""),
        )
        panels = [
            Panel(
                [
                    Line(*broken(one.time, one.values[:, place], one.joined), colour, label, width=0.7)
                    for one, colour, label in kinds
                    if one
                ],
                Axis(self.axis_title, self.ends),
                Axis(),
                title,
                lines=5,
            )
            for place, title in enumerate(self.titles)
        ]
        return Chart(panels, "One sample's channels.", narrowest=40 if len(panels) <= 6 else 20, wide=True)

    def table(self) -> Table:
        yield self.axis_title, *self.titles
        for row in np.column_stack([self.signals.time, self.signals.values]).tolist() if self.signals else ():
            yield ["" if np.isnan(value) else value for value in row]

    def wheelEvent(self, event: QWheelEvent) -> None:
        if not event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            event.ignore()
            return
        about, share = self.value_at(event.position().x()), 0.998 ** event.angleDelta().y()
        low, high = (about + (end - about) * share for end in self.ends)
        if high - low > 1e-6 * self.whole[1]:
            self.ends = max(low, self.whole[0]), min(high, self.whole[1])
            self.update()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.ends = self.whole
        self.update()


def _short(value: float, span: float) -> str:
    return f"{float(f'{value:.3g}'):z,g}" if abs(value) > 1e-6 * span else "0"


def _trace(
    painter: QPainter, box: QRectF, x: np.ndarray, y: np.ndarray, joined: np.ndarray, colour: QColor
) -> None:
    """Where many rows share a column of pixels, only their least and their greatest are drawn."""
    rows = slice(max(int(x.searchsorted(box.left())) - 1, 0), x.searchsorted(box.right()) + 1)
    x, y, joined = x[rows], y[rows].clip(box.top() - 1e4, box.bottom() + 1e4), joined[rows]
    if len(x) > 4 * box.width():
        first = np.flatnonzero(np.append(True, (np.diff(np.floor(x)) != 0) | ~joined[:-1]))
        y = np.column_stack([np.fmin.reduceat(y, first), np.fmax.reduceat(y, first)]).ravel()
        onward = np.logical_and.reduceat(joined, first)
        x, joined = x[first].repeat(2), np.column_stack([np.ones_like(onward), onward]).ravel()
    known = np.isfinite(y)
    joined = joined & np.append(known[1:], False)
    if known.any():
        painter.setPen(QPen(colour, 1.5 if len(x) < box.width() else 1))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawPath(pg.arrayToQPath(x[known], y[known], joined[known], finiteCheck=False))
        alone = known & ~joined & ~np.append(False, (joined & known)[:-1])
        painter.drawPointsNp(x[alone], y[alone])
