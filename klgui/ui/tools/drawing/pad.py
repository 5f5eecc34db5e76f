"""The square that takes the mouse's strokes."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QSizePolicy, QWidget

from klgui.ui.theme import theme
from klgui.ui.widgets.painting import CENTRE, block, write


class Pad(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Drawing pad")
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.hint = ""
        self.pen_width = 0.05  # of the side
        self.one_stroke = False  # whether a new stroke replaces the last
        self._strokes: list[list[tuple[float, float, float]]] = []
        self._drawing = False

    @property
    def strokes(self) -> tuple[np.ndarray, ...]:
        """As `Drawing` takes them."""
        return tuple(np.array(stroke) for stroke in self._strokes)

    @property
    def square(self) -> QRectF:
        side = min(self.width(), self.height())
        return QRectF((self.width() - side) / 2, (self.height() - side) / 2, side, side)

    def clear(self) -> None:
        self._strokes, self._drawing = [], False
        self.update()
        self.changed.emit()

    def minimumSizeHint(self) -> QSize:
        return QSize(140, 140)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.RightButton:
            self.clear()
        elif event.button() == Qt.MouseButton.LeftButton and self.square.contains(event.position()):
            self._strokes, self._drawing = [[]] if self.one_stroke else [*self._strokes, []], True
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not self._drawing:
            return
        place, stroke = (event.position() - self.square.topLeft()) / self.square.width(), self._strokes[-1]
        # Events arrive in bunches while the window is busy, so their own times give the hand's speed.
        now = event.timestamp() / 1000
        if len(stroke) == 1:  # a hand rests a while after it presses
            stroke[0] = (max(stroke[0][0], now - 0.05), *stroke[0][1:])
        stroke.append((now, min(max(place.x(), 0), 1), min(max(place.y(), 0), 1)))
        self.update()
        self.changed.emit()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._drawing = False

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, square = theme.colours, self.square
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            block(painter, square, colours.selection, 8)
            if not self._strokes:
                write(painter, square, self.hint, CENTRE, colours.muted, "title")
            pen = QPen(QColor(colours.text), self.pen_width * square.width())
            pen.setCapStyle(Qt.PenCapStyle.RoundCap)
            pen.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
            painter.setPen(pen)
            painter.setClipRect(square)
            for stroke in self._strokes:
                points = [square.topLeft() + QPointF(x, y) * square.width() for _, x, y in stroke]
                painter.drawPoint(points[0])
                painter.drawPolyline(points)
