"""The widget for any chart: it draws it, answers the mouse and the keys as the chart says, and exports it."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QAction, QKeyEvent, QMouseEvent, QPainter, QPolygonF, QWheelEvent
from PySide6.QtWidgets import QToolTip, QWidget

from klgui.figures.chart import Chart, Limits, Pointer, Span
from klgui.figures.look import AxisLook, Look, axis_of, may_be_log, restyled
from klgui.ui.theme import theme
from klgui.ui.widgets.chart.canvas import ChartCanvas, dragged_ends, grip_at
from klgui.ui.widgets.chart.frame import Zoom
from klgui.ui.widgets.chart.matrix import READABLE, MatrixFrame
from klgui.ui.widgets.chart.rows import RowsFrame
from klgui.ui.widgets.controls import ZOOM_STEP
from klgui.ui.widgets.labels import Tips, plain_tip
from klgui.ui.widgets.painting import lasso
from klgui.ui.widgets.plot_export import Charting, PlotExporter

_DRAG_FROM = 4  # pixels
_Key, _Keys, _Cursor = Qt.Key, Qt.KeyboardModifier, Qt.CursorShape
_MOVES = {_Key.Key_Up: (-1, 0), _Key.Key_Down: (1, 0), _Key.Key_Left: (0, -1), _Key.Key_Right: (0, 1)}
_ENTER = _Key.Key_Return, _Key.Key_Space


class ChartView(ChartCanvas):
    chosen = Signal(object)  # a `Pointer.target`, by a click or the keys
    clicked = Signal(Pointer)  # also where there is no target
    hovered = Signal(object)  # a `Pointer`, or None on leaving and while dragging
    enclosed = Signal(object)  # the keys of the dots within a box or a lasso
    dragged = Signal(Pointer, bool)  # where the chart's drag is "point"; with whether this is the press
    span_moved = Signal(float, float)
    released = Signal()  # after a point or a span was dragged

    def __init__(
        self,
        title: str,
        *,
        card: QWidget | None = None,
        printed: Charting | None = None,
        clickable: bool = False,
        eager_tips: bool = False,
        has_table: bool = True,
    ) -> None:
        """`title` is its accessible name. A `card` around it takes the export menu.

        `printed` gives the figure, where that holds more than the window shows at a time.
        `eager_tips` follow the pointer, and do not wait for it to rest.
        """
        super().__init__()
        self.setAccessibleName(title)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus if clickable else Qt.FocusPolicy.NoFocus)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        Tips(self.viewport(), self.tip_at)
        self.exporter = PlotExporter(card or self, title, printed or self._as_shown, has_table)
        self.current: Any = None  # the row or cell that is chosen
        self._clickable, self._eager_tips = clickable, eager_tips
        self._focused = 0  # the row that Enter would choose
        self._pointed: Any = None
        self._path: list[QPointF] = []  # of the mouse, since the press
        self._outline: list[tuple[float, float]] = []  # of a lasso, in the panel's units
        self._panel, self._moved = 0, False
        self._held: int | None = None  # an end of the span
        self._described: Chart | None = None  # before the user's choice of scales
        self.log_actions = [QAction(f"Logarithmic {name} axis", self, checkable=True) for name in "xy"]
        for side, action in enumerate(self.log_actions):
            action.triggered.connect(partial(self._switch_scale, side))
        self.exporter.own_actions += self.log_actions
        self.exporter.opening.connect(self._offer_scales)

    def show_chart(self, chart: Chart | None) -> None:
        self._described = chart if chart and chart.panels else None
        super().show_chart(self._described and restyled(self._described, self.exporter.look))
        panels, self._pointed = chart.panels if chart else (), None
        said = [f"{name}: {text}" for p in panels for name, text in zip(p.y.names, p.values, strict=False)]
        self.setAccessibleDescription("; ".join(said + [f"{p.title} {p.figure}" for p in panels if p.figure]))

    def set_current(self, current: Any) -> None:
        """A cell is outlined, and brought into view. The arrow keys go on from it, as from a row."""
        if current != self.current:
            self.current = current
            self.viewport().update()
        if self.chart and isinstance(current, tuple):
            self.setAccessibleDescription(self._tip(Pointer(0, current[1], current[0], current)))
            if self.zoom.factors[0] > 1:
                area, middle = self.frames[0].area, self.box_of(current).center()
                if not area.contains(middle):
                    self.move_by(middle - area.center())

    @property
    def span(self) -> Span | None:
        return self.chart.drag if self.chart and isinstance(self.chart.drag, Span) else None

    def set_span(self, ends: Limits | None) -> None:
        if self.chart and self.span:
            self.chart = replace(self.chart, drag=replace(self.span, ends=ends))
            self.viewport().update()

    def clear_lasso(self) -> None:
        self._outline = []
        self.viewport().update()

    def box_of(self, target: Any) -> QRectF:
        """Of a row or a cell."""
        assert isinstance(self.frames[0], RowsFrame | MatrixFrame)
        return self.frames[0].box_of(target)

    def pointer_at(self, pixel: QPointF, panel: int | None = None) -> Pointer:
        """In that panel, or else in the one there."""
        if panel is None:
            panel = next((n for n, frame in enumerate(self.frames) if frame.room.contains(pixel)), 0)
        return Pointer(panel, *self.frames[panel].values_at(pixel), self.frames[panel].target(pixel))

    def tip_at(self, pixel: QPointF) -> str:
        return self._tip(self.pointer_at(pixel)) if self.chart else ""

    def zoom_in(self, factor: float = ZOOM_STEP) -> None:
        """On the current cell, if there is one."""
        self.zoom_by(factor, self.box_of(self.current).center() if self.current else None, to_middle=True)

    def choose(self, target: Any, keys: Qt.KeyboardModifier) -> None:
        self.chosen.emit(target)

    def cursor_at(self, pixel: QPointF, pointer: Pointer) -> Qt.CursorShape:
        assert self.chart
        gripped = self.span and grip_at(self.span, self.frames[0], pixel.x()) is not None
        if self.chart.drag == "point" or gripped:
            return _Cursor.SizeHorCursor
        if self.chart.drag and not (self.span and not self.span.sweeps):
            return _Cursor.CrossCursor
        chooses = self._clickable and pointer.target is not None
        return _Cursor.PointingHandCursor if chooses else _Cursor.ArrowCursor

    def marked(self) -> tuple[Any, Any]:
        rows = isinstance(self.frames[0], RowsFrame) and self.current is None and self.hasFocus()
        return self._focused if rows else self.current, self._pointed

    def drawForeground(self, painter: QPainter, exposed: QRectF) -> None:
        super().drawForeground(painter, exposed)
        if self.chart and self._outline:
            lasso(painter, [self.to_pixels(*point) for point in self._outline])
        elif self.chart and self.chart.drag == "box" and self._moved and self._path:
            lasso(painter, self._box())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.chart and event.button() == Qt.MouseButton.LeftButton:
            pointer = self.pointer_at(event.position())
            self._path, self._panel, self._moved = [event.position()], pointer.panel, False
            self._held = grip_at(self.span, self.frames[0], event.position().x()) if self.span else None
            if self.chart.drag == "point":
                self.dragged.emit(pointer, True)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.chart and self._path and self._panel < len(self.frames):
            self._drag_to(event.position())
        elif self.chart:
            pointer = self.pointer_at(event.position())
            self.viewport().setCursor(self.cursor_at(event.position(), pointer))
            self._point_at(pointer)
            if self._eager_tips:
                QToolTip.showText(event.globalPosition().toPoint(), plain_tip(self._tip(pointer)), self)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if not (self.chart and self._path):
            self._path = []
            return
        if self._moved and self.chart.drag in ("box", "lasso"):
            outline = self._box() if self.chart.drag == "box" else self._path
            self.enclosed.emit(self.frames[0].enclosed(outline))
        self._path = []
        self.viewport().update()
        swept = self._moved and self.span and (self.span.sweeps or self._held is not None)
        if swept or self.chart.drag == "point":
            self.released.emit()
        elif not self._moved:
            self.clicked.emit(pointer := self.pointer_at(event.position()))
            if pointer.target is not None:
                self._focused = pointer.target if isinstance(self.frames[0], RowsFrame) else 0
                self.clear_lasso()
                self.choose(pointer.target, event.modifiers())

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """Small cells become readable, and any other zoom is undone."""
        frame = self.frames[0] if self.chart and self.chart.zoom else None
        if isinstance(frame, MatrixFrame):
            if frame.area.contains(event.position()) and frame.cell[1] < theme.px(READABLE):
                self.zoom_by(theme.px(READABLE) / frame.cell[1], event.position())
        elif frame:
            self.set_zoom(Zoom())
        else:
            self.mousePressEvent(event)

    def leaveEvent(self, event: QEvent) -> None:
        self._point_at(None)

    def wheelEvent(self, event: QWheelEvent) -> None:
        zoom, turn = self.chart.zoom if self.chart else "", event.angleDelta()
        if turn.y() and (zoom == "wheel" or (zoom and event.modifiers() & _Keys.ControlModifier)):
            self.zoom_by(ZOOM_STEP ** (turn.y() / 180), event.position())
        elif self.zoom.factors[1] > 1:
            self.move_by(QPointF(turn) * -0.5)
        else:
            event.ignore()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, frame = _Key(event.key()), self.frames[0] if self.chart else None
        if self.chart and self.chart.zoom and key in (_Key.Key_Plus, _Key.Key_Equal, _Key.Key_Minus):
            self.zoom_in(1 / ZOOM_STEP if key == _Key.Key_Minus else ZOOM_STEP)
        elif isinstance(frame, MatrixFrame) and key in _MOVES:
            row, column = frame.next_to(self.current or (0, 0), _MOVES[key])
            if row != column or frame.cells.diagonal:
                self.chosen.emit((row, column))
        elif isinstance(frame, RowsFrame) and key in (_Key.Key_Up, _Key.Key_Down):
            row = self._focused if self.current is None else self.current
            self._focused = int(np.clip(row + _MOVES[key][0], 0, frame.count - 1))
            self.viewport().update()
            if self.current not in (None, self._focused):
                self.chosen.emit(self._focused)
        elif isinstance(frame, RowsFrame) and self.current is None and key in _ENTER:
            self.chosen.emit(min(self._focused, frame.count - 1))
        else:
            event.ignore()

    def _offer_scales(self) -> None:
        panels = self.chart.panels if self.chart else ()
        for side, action in enumerate(self.log_actions):
            axes = [axis_of(p, side) for p in panels if may_be_log(p, side)]
            action.setVisible(bool(axes))
            action.setChecked(any("log" in axis.scale for axis in axes))

    def _switch_scale(self, side: int, *unused: object) -> None:
        chosen = AxisLook(log=self.log_actions[side].isChecked())
        self.exporter.look = Look({**self.exporter.look.axes, (side, None): chosen})
        if self.chart and self._described:
            ChartView.show_chart(self, replace(self._described, drag=self.chart.drag))

    def _drag_to(self, pixel: QPointF) -> None:
        assert self.chart
        frame, drag, start, last = self.frames[self._panel], self.chart.drag, self._path[0], self._path[-1]
        self._moved |= (pixel - start).manhattanLength() > _DRAG_FROM or self._held is not None
        if not (self._moved or drag == "point"):
            return
        self._path.append(pixel)
        self._point_at(None)
        QToolTip.hideText()
        if isinstance(drag, Span) and (drag.sweeps or self._held is not None):
            ends = dragged_ends(drag, frame, self._held, frame.values_at(start)[0], frame.values_at(pixel)[0])
            self.set_span(ends)
            self.span_moved.emit(*ends)
        elif drag == "point":
            self.dragged.emit(self.pointer_at(pixel, self._panel), False)
        elif drag in ("box", "lasso"):
            self._outline = list(map(frame.values_at, self._path)) if drag == "lasso" else []
            self.viewport().update()
        elif self.zoom.factors[0] > 1:
            self.move_by(last - pixel)
        else:
            self._moved = False  # a click that slipped

    def _box(self) -> list[QPointF]:
        return QPolygonF(self.frames[0].box_between(self._path[0], self._path[-1])).toList()

    def _point_at(self, pointer: Pointer | None) -> None:
        target = pointer.target if pointer else None
        if target != self._pointed and self.chart and isinstance(self.frames[0], MatrixFrame):
            self._pointed = target
            self.viewport().update()
        self.hovered.emit(pointer)

    def _tip(self, pointer: Pointer) -> str:
        return self.chart.tip(pointer) if self.chart and self.chart.tip else ""

    def _as_shown(self) -> Chart | None:
        """A stack is printed over the stretch that is in view."""
        chart = self._described
        if not (chart and chart.stacked and self.zoom.factors[0] > 1):
            return chart
        ends = self.frames[0].limits()
        return replace(chart, panels=[replace(p, x=replace(p.x, limits=ends)) for p in chart.panels])
