"""Shares a widget's room among a chart's panels and its legend, and paints the legend."""

import math
from itertools import accumulate, pairwise

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter

from klgui.figures.chart import Cells, Chart, Labelled, Line, Panel, Rule
from klgui.ui.theme import theme
from klgui.ui.widgets.chart.frame import Frame, Zoom
from klgui.ui.widgets.chart.marks import brush_of, pen_of
from klgui.ui.widgets.chart.matrix import MatrixFrame
from klgui.ui.widgets.chart.rows import RowsFrame
from klgui.ui.widgets.labels import RIGHT
from klgui.ui.widgets.painting import line, width_of, write

_ROW = 20  # of a legend
_LETTER = 11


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
