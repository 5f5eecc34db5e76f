"""The scene of a chart: its panels, the zoom, and a span of the x axis."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QScrollBar, QSizePolicy

from klgui.figures.chart import Chart, Limits, Span
from klgui.ui.theme import faded, theme
from klgui.ui.widgets.chart.frame import REACH, Frame, Zoom
from klgui.ui.widgets.chart.layout import frame_type, frames_of, paint_legend
from klgui.ui.widgets.chart.rows import RowsFrame
from klgui.ui.widgets.painting import block, line

_BAR = 10  # the thickness of a scroll bar
_STEPS = 10**7  # of a scroll bar, over the whole
_ANY_SIZE = QRectF(0, 0, 1e6, 1e6)


class _Panels(pg.GraphicsObject):
    frames: Sequence[Frame] = ()

    def boundingRect(self) -> QRectF:
        return _ANY_SIZE

    def paint(self, painter: QPainter, *unused: object) -> None:
        for frame in self.frames:
            painter.save()
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            frame.paint(painter)
            painter.restore()


class ChartCanvas(pg.GraphicsView):
    """Draws any chart. The scene's units are the widget's pixels."""

    zoomed = Signal(Zoom)  # by the user
    chart: Chart | None = None
    _frames: list[Frame] | None = None

    def __init__(self) -> None:
        super().__init__(background=theme.colours.card)
        self.setAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignTop)
        self._behind: object = None  # what pyqtgraph's cached background shows
        self.zoom, self._item = Zoom(), _Panels()
        self.addItem(self._item)
        ways = Qt.Orientation.Horizontal, Qt.Orientation.Vertical
        self.scroll_bars = [QScrollBar(way, self) for way in ways]
        for bar in self.scroll_bars:
            bar.hide()
            bar.setCursor(Qt.CursorShape.ArrowCursor)
            bar.valueChanged.connect(self._scrolled)
        theme.changed.connect(self._follow_theme)

    def show_chart(self, chart: Chart | None) -> None:
        """The zoom stays, unless the chart is a matrix of another size."""
        before, old, self.chart = self._wanted_heights(), self.chart, chart
        if not (old and chart and len(old.panels[0].y.names) == len(chart.panels[0].y.names)):
            self.zoom = Zoom()
        if before != self._wanted_heights():
            self._fit()
        self._lay_out_later()

    @property
    def frames(self) -> list[Frame]:
        """One for each panel. They are laid out when first needed, so that a hidden chart costs nothing."""
        if self._frames is None:
            self._frames = frames_of(self.chart, self._room(), self.zoom) if self.chart else []
            self._item.frames = self._frames
        return self._frames

    def to_pixels(self, x: float, y: float, panel: int = 0) -> QPointF:
        return self.frames[panel].pixel(x, y)

    def set_zoom(self, zoom: Zoom) -> None:
        """With no signal."""
        self.zoom = zoom
        self._lay_out_later()

    def zoom_by(self, factor: float, held: QPointF | None = None, to_middle: bool = False) -> None:
        """What lies at the pixel `held` stays there, or comes to the middle. A stack zooms across only."""
        if not self.chart:
            return
        old = self.frames[0]
        held = held or old.area.center()
        place = old.corner + old.shares_at(held) * old.shown
        wanted = float(np.clip(self.zoom.factors[0] * factor, 1, old.most_zoom))
        self.set_zoom(Zoom((wanted, 1.0 if self.chart.stacked else wanted)))
        new = self.frames[0]
        self._move_to(place - np.multiply(0.5 if to_middle else new.shares_at(held), new.shown))

    def move_by(self, pixels: QPointF) -> None:
        frame = self.frames[0]
        self._move_to(frame.corner + frame.shares_at(frame.area.topLeft() + pixels) * frame.shown)

    def marked(self) -> tuple[Any, Any]:
        """The current row or cell, and the one that is pointed at."""
        return None, None

    def paintEvent(self, event: QPaintEvent) -> None:
        for frame in self.frames:
            frame.exposed, (frame.current, frame.pointed) = QRectF(event.rect()), self.marked()
            frame.focused = self.hasFocus()
        behind = theme.dark, theme.scale, [frame.behind() for frame in self.frames if not frame.named]
        if behind != self._behind:
            self._behind = behind
            self.resetCachedContent()
        super().paintEvent(event)

    def sizeHint(self) -> QSize:
        return QSize(240, self._wanted_heights()[1])

    def minimumSizeHint(self) -> QSize:
        return QSize(80, self._wanted_heights()[0])

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        if self.chart:
            self._lay_out_later()

    def drawBackground(self, painter: QPainter, exposed: QRectF) -> None:
        painter.fillRect(exposed, theme.colours.card)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for frame in self.frames:
            if not frame.named:
                frame.paint_behind(painter)

    def drawForeground(self, painter: QPainter, exposed: QRectF) -> None:
        if self.chart:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            paint_legend(painter, self.chart, self._room(), self.frames[-1])
            if isinstance(self.chart.drag, Span):
                paint_span(painter, self.chart.drag, self.frames)

    def _room(self) -> QRectF:
        across, down = (_BAR * (factor > 1) for factor in self.zoom.factors)
        grips = 5 * bool(self.chart and isinstance(self.chart.drag, Span) and self.chart.drag.movable)
        return QRectF(self.rect()).adjusted(grips, 0, -down - grips, -across)

    def _wanted_heights(self) -> tuple[int, int]:
        """The least, and what suits."""
        if self.chart and frame_type(self.chart.panels[0]) is RowsFrame:
            return RowsFrame.heights(self.chart.panels[0])
        return 50, 140

    def _fit(self) -> None:
        """Rows of a fixed height leave the rest of the room to others."""
        panel, policy = self.chart and self.chart.panels[0], QSizePolicy.Policy
        fixed = panel and frame_type(panel) is RowsFrame and len(set(panel.listing.heights)) == 1
        self.setSizePolicy(policy.Expanding, policy.Fixed if fixed else policy.Expanding)
        self.updateGeometry()

    def _follow_theme(self) -> None:
        self._fit()
        self._lay_out_later()

    def _lay_out_later(self) -> None:
        self._frames = None
        # An item's own `update` waits for a later turn of the event loop, and costs a second painting.
        self.viewport().update()
        if self.zoom.factors[0] > 1 or not self.scroll_bars[0].isHidden():
            self._place_scroll_bars()

    def _place_scroll_bars(self) -> None:
        room = self._room().toRect()
        places = (0, room.height(), room.width(), _BAR), (self.width() - _BAR, 0, _BAR, room.height())
        for way, (bar, place) in enumerate(zip(self.scroll_bars, places, strict=True)):
            bar.setVisible(self.zoom.factors[way] > 1)
            if self.chart and self.zoom.factors[way] > 1:
                bar.setGeometry(*place)
                page = round(self.frames[0].shown[way] * _STEPS)
                set_scrolling(bar, _STEPS - page, page, round(self.frames[0].corner[way] * _STEPS))

    def _move_to(self, corner: np.ndarray) -> None:
        across, down = np.clip(corner, 0, np.subtract(1, self.frames[0].shown)).tolist()
        self.set_zoom(replace(self.zoom, corner=(across, down)))
        self.zoomed.emit(self.zoom)

    def _scrolled(self) -> None:
        self._move_to(np.array([bar.value() / _STEPS for bar in self.scroll_bars]))


def set_scrolling(bar: QScrollBar, most: int, page: int, value: int) -> None:
    """With no signal."""
    with QSignalBlocker(bar):
        bar.setRange(0, most)
        bar.setPageStep(page)
        bar.setSingleStep(max(page // 10, 1))
        bar.setValue(value)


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
            cut_off = QRectF(edge, area.top() - 2, x - edge, area.height() + 2)
            block(painter, cut_off, faded(colours.card, 0.68), 0)
        if span.sweeps or abs(x - frame.across(span.ends[end])) < 1:
            line(painter, (x, top, x, bottom), colours.accent, 2)
            block(painter, QRectF(x - 4, (top + bottom) / 2 - 13, 8, 26), colours.accent)


def _pixels(span: Span, frame: Frame) -> list[float]:
    return np.clip(frame.across(np.array(span.ends)), frame.area.left(), frame.area.right()).tolist()
