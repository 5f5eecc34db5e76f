"""A painted plot along one axis, on which a span is chosen by dragging its ends."""

from typing import Any

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter

from klgui.ui.theme import theme
from klgui.ui.widgets.painting import CENTRE, PaintedPlot, block, line, ticks, write
from klgui.ui.widgets.plots import faded

_GRIP = 10  # pixels from an end within which a press takes it


class SpanPlot(PaintedPlot):
    """`ends` and `span` are in the axis's unit. Subclasses draw within `area`, and then call `draw_span`."""

    dragged = Signal()  # `span` follows the pointer
    released = Signal()
    pointed = Signal(float)  # a click away from the ends

    def __init__(self, name: str, title: str) -> None:
        super().__init__(name, title)
        self.setMouseTracking(True)
        self.ends, self.span, self.axis_title = (0.0, 1.0), (0.0, 1.0), ""
        self.movable: tuple[int, ...] = (0, 1)  # which ends of the span
        self.sweeps = False  # whether a drag from elsewhere draws a new span
        self._held: int | None = None
        self._pressed: float | None = None

    def area(self) -> QRectF:
        return QRectF(self.rect()).adjusted(12, 4, -12, -theme.px(34))

    def across(self, values: Any) -> Any:
        area, (low, high) = self.area(), self.ends
        return area.left() + (values - low) / (high - low) * area.width()

    def value_at(self, x: float) -> float:
        area, (low, high) = self.area(), self.ends
        return low + min(max((x - area.left()) / area.width(), 0.0), 1.0) * (high - low)

    def set_span(self, low: float, high: float) -> None:
        self.span = low, high
        self.update()

    def draw_span(self, painter: QPainter) -> None:
        """The axis, a veil over what lies outside the span, and a grip on each end that can be moved."""
        colours, area = theme.colours, self.area()
        line(painter, (area.left(), area.bottom() + 0.5, area.right(), area.bottom() + 0.5), colours.muted)
        for value in ticks(*self.ends, area.width() / theme.px(70)):
            x = self.across(value)
            line(painter, (x, area.bottom(), x, area.bottom() + 3), colours.muted)
            box = QRectF(x - 40, area.bottom() + 3, 80, theme.px(15))
            write(painter, box, f"{value:z,.8g}", CENTRE, colours.muted, "small")
        box = QRectF(area.left(), area.bottom() + theme.px(18), area.width(), theme.px(15))
        write(painter, box, self.axis_title, CENTRE, colours.muted, "small")
        for end in self.movable:
            x, edge = self._end_at(end), (area.left(), area.right())[end]
            block(painter, QRectF(edge, area.top(), x - edge, area.height()), faded(colours.card, 0.68), 0)
            if self.sweeps or abs(x - self.across(self.span[end])) < 1:
                line(painter, (x, area.top(), x, area.bottom()), colours.accent, 2)
                block(painter, QRectF(x - 4, area.center().y() - 13, 8, 26), colours.accent)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._pressed, self._held = event.position().x(), self._grip(event.position().x())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        x = event.position().x()
        if self._pressed is None:
            self.setCursor(
                Qt.CursorShape.ArrowCursor if self._grip(x) is None else Qt.CursorShape.SizeHorCursor
            )
            return
        if self._held is not None:
            other = self.span[1 - self._held]
            self.span = (
                (min(self.value_at(x), other), other)
                if not self._held
                else (other, max(self.value_at(x), other))
            )
        elif self.sweeps and abs(x - self._pressed) > 3:
            self.span = self.value_at(min(x, self._pressed)), self.value_at(max(x, self._pressed))
        else:
            return
        self.update()
        self.dragged.emit()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        pressed, self._pressed = self._pressed, None
        if pressed is not None:
            if abs(event.position().x() - pressed) <= 1:
                self.pointed.emit(self.value_at(pressed))
            if self._held is not None:
                self.released.emit()

    def _end_at(self, end: int) -> float:
        return float(min(max(self.across(self.span[end]), self.area().left()), self.area().right()))

    def _grip(self, x: float) -> int | None:
        near = [end for end in self.movable if abs(self._end_at(end) - x) <= _GRIP]
        return min(near, key=lambda end: abs(self._end_at(end) - x), default=None)
