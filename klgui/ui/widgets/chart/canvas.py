"""The scene of a chart: its room shared among the panels and the legend, the zoom, and a span of x."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QScrollBar, QSizePolicy

from klgui.figures.chart import Cells, Chart, Labelled, Limits, Line, Panel, Rule, Span
from klgui.ui.theme import faded, theme
from klgui.ui.widgets.chart.frame import REACH, Frame, Zoom
from klgui.ui.widgets.chart.marks import brush_of, pen_of
from klgui.ui.widgets.chart.matrix import MatrixFrame
from klgui.ui.widgets.chart.rows import RowsFrame
from klgui.ui.widgets.labels import RIGHT
from klgui.ui.widgets.painting import block, line, width_of, write

_BAR = 10  # the thickness of a scroll bar
_STEPS = 10**7  # of a scroll bar, over the whole
_ANY_SIZE = QRectF(0, 0, 1e6, 1e6)
_ROW = 20  # of a legend
_LETTER = 11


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


def frame_type(panel: Panel) -> type[Frame]:
    if not panel.y.names:
        return Frame
    return MatrixFrame if any(isinstance(mark, Cells) for mark in panel.marks) else RowsFrame


def frames_of(chart: Chart, whole: QRectF, zoom: Zoom) -> list[Frame]:
    room, panels = QRectF(whole), chart.panels
    if chart.legend in ("above", "below"):
        high = theme.px(_ROW)
        room.adjust(0, high * (chart.legend == "above"), 0, -high * (chart.legend == "below"))
    elif chart.legend:
        beside = theme.px(92) if chart.legend == "right" else 20
        labels = width_of((mark.label for mark in chart.labelled()), bold=chart.legend == "right")
        room.adjust(0, 0, -min(labels + beside, 0.4 * whole.width()), 0)
    rooms = _stack(chart, room) if chart.stacked else _grid(chart, room)
    frames = [frame_type(panel)(panel, own, zoom) for panel, own in zip(panels, rooms, strict=True)]
    if chart.stacked:
        left, right = max(f.area.left() for f in frames), min(f.area.right() for f in frames)
        for frame in frames:
            frame.area.setLeft(left)
            frame.area.setRight(right)
    return frames


def paint_legend(painter: QPainter, chart: Chart, whole: QRectF, last: Frame) -> None:
    if chart.legend == "ends":
        _paint_at_ends(painter, chart, whole, last)
    elif chart.legend == "right":
        high, left = theme.px(_ROW), last.area.right() + theme.px(14)
        for place, (mark, figure) in enumerate(zip(chart.labelled(), last.panel.values, strict=True)):
            box = QRectF(left, last.area.top() + place * high, whole.right() - left, high)
            _paint_entry(painter, box.adjusted(0, 0, -theme.px(46), 0), mark)
            write(painter, box, figure, RIGHT)
    elif chart.legend:
        _paint_in_a_row(painter, chart, whole)


def _stack(chart: Chart, room: QRectF) -> list[QRectF]:
    around = [sum(Frame.lettering(panel)) for panel in chart.panels]
    unit = max(room.height() - sum(around), 0) / sum(panel.lines or 1 for panel in chart.panels)
    heights = (own + unit * (panel.lines or 1) for own, panel in zip(around, chart.panels, strict=True))
    edges = map(round, accumulate(heights, initial=room.top()))
    return [QRectF(room.left(), top, room.width(), end - top) for top, end in pairwise(edges)]


def _grid(chart: Chart, room: QRectF) -> list[QRectF]:
    count, wells = len(chart.panels), chart.panels[0].well
    roomy = count != 4 and room.width() >= min(3 * chart.narrowest * theme.px(_LETTER), 1.6 * room.height())
    columns = min(count, 3 if roomy else 2)
    gaps = QPointF(6, 6 if count <= 4 else 4) if wells else QPointF(14, 3)
    width = (room.width() + gaps.x()) / columns
    height = (room.height() + gaps.y()) / math.ceil(count / columns)
    first = QRectF(room.left(), room.top(), width - gaps.x(), height - gaps.y())
    return [first.translated(place % columns * width, place // columns * height) for place in range(count)]


def _paint_in_a_row(painter: QPainter, chart: Chart, whole: QRectF) -> None:
    marks = chart.labelled()
    sample, gap, high = theme.px(24), theme.px(8), theme.px(_ROW - 4)
    wanted = np.array([width_of([mark.label], "small") + sample + gap for mark in marks])
    while chart.legend == "below" and len(wanted) > 2 and wanted.sum() > whole.width():
        wanted = wanted[:-1]
    left = max(whole.width() - wanted.sum(), 0) / 2 if chart.legend == "below" else 0.0
    top = whole.top() if chart.legend == "above" else whole.bottom() - high
    for place, mark in enumerate(marks[: len(wanted)]):
        # Each leaves the later ones what they need, or else their share.
        free = whole.width() - left
        width = min(wanted[place], max(free - wanted[place + 1 :].sum(), free / (len(wanted) - place)))
        _paint_entry(painter, QRectF(left, top, width - gap, high), mark)
        left += width


def _paint_entry(painter: QPainter, box: QRectF, mark: Labelled) -> None:
    sample = QRectF(box.left() + 1, box.center().y() - theme.px(4), theme.px(18), theme.px(8))
    if isinstance(mark, Line | Rule):
        painter.setPen(pen_of(mark))
        painter.drawLine(QPointF(sample.left(), box.center().y()), QPointF(sample.right(), box.center().y()))
    else:
        painter.fillRect(sample, brush_of(mark, str(mark.colour)))
    write(painter, box.adjusted(theme.px(24), 0, 0, 0), mark.label, role="small")


def _paint_at_ends(painter: QPainter, chart: Chart, whole: QRectF, frame: Frame) -> None:
    """The names move apart where lines end close together."""
    lines = [mark for mark in chart.labelled() if isinstance(mark, Line | Rule)]
    levels = np.array([frame.down(mark.at if isinstance(mark, Rule) else mark.y[-1]) for mark in lines])
    area, order = frame.area, levels.argsort()
    pitch = min(theme.px(_ROW - 4), area.height() / max(len(lines), 1))
    offsets = pitch * np.arange(len(lines))
    pushed = np.maximum.accumulate(np.maximum(levels[order] - offsets, area.top() + pitch / 2))
    for place, middle in zip(order, np.minimum(pushed, area.bottom() - offsets[-1:]) + offsets, strict=True):
        ends = area.right() + 2, levels[place], area.right() + 14, middle
        line(painter, ends, theme.colour(lines[place].colour), 2)
        box = QRectF(area.right() + 18, middle - 10, whole.right() - area.right() - 18, 20)
        write(painter, box, lines[place].label)
