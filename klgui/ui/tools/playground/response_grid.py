"""A tile for each measure: its value now, and its curve against the shift.

All are painted by one widget, since a dozen plots could not keep up with a drag.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QHelpEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QSizePolicy, QToolTip, QWidget

from klgui.exploration.measures.responses import Response
from klgui.exploration.measures.scenes import figure
from klgui.ui.theme import theme
from klgui.ui.widgets.labels import plain_tip
from klgui.ui.widgets.plots import polygon

_Align = Qt.AlignmentFlag
_GAP = 8
_ROOMY = 4  # up to this many tiles have axes


class ResponseGrid(QWidget):
    shift_chosen = Signal(float)

    def __init__(self) -> None:
        super().__init__()
        self.responses: Sequence[Response] = ()
        self.setAccessibleName("Each measure against the shift")
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setCursor(Qt.CursorShape.SizeHorCursor)
        self._held: int | None = None

    def show_responses(self, responses: Sequence[Response]) -> None:
        self.responses = responses
        self.setAccessibleDescription("; ".join(f"{r.measure.title} {figure(r.value)}" for r in responses))
        self.update()

    def rows(self) -> list[Sequence[Any]]:
        header = [f"{r.measure.title} ({r.measure.unit})".removesuffix(" ()") for r in self.responses]
        columns = [self.responses[0].shifts, *(r.curve for r in self.responses)]
        return [["Shift of B from A", *header], *np.transpose(columns).tolist()]

    def minimumSizeHint(self) -> QSize:
        return QSize(300, 240)

    def plot_area(self, place: int) -> QRectF:
        tile = self._tile(place)
        if len(self.responses) > _ROOMY:
            return tile.adjusted(8, theme.px(22), -8, -6)
        return tile.adjusted(theme.px(38), theme.px(48), -14, -theme.px(22))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._held = self._at(event.position()) if event.button() == Qt.MouseButton.LeftButton else None
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._held is not None and self._held < len(self.responses):
            self.shift_chosen.emit(self._shift(self._held, event.position()))

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and (place := self._at(QPointF(event.pos()))) is not None:
            response, shift = self.responses[place], self._shift(place, QPointF(event.pos()))
            measure, value = response.measure, float(np.interp(shift, response.shifts, response.curve))
            text = f"{measure.title}: {figure(value)} {measure.unit} at a shift of {shift:.0f}"
            QToolTip.showText(event.globalPos(), plain_tip(f"{text}\n{measure.sentence}\n{measure.formula}"))
            return True
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for place, response in enumerate(self.responses):
                tile = self._tile(place)
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(QColor(theme.colours.window))
                painter.drawRoundedRect(tile, 6, 6)
                self._paint_words(painter, tile.adjusted(9, theme.px(4), -9, 0), response)
                self._paint_curve(painter, self.plot_area(place), response)

    def _tile(self, place: int) -> QRectF:
        count = len(self.responses)
        columns = 2 if count <= _ROOMY or self.width() < theme.px(560) else 3
        rows, gap = math.ceil(count / columns), _GAP if count <= _ROOMY else _GAP / 2
        width, height = (self.width() + gap) / columns, (self.height() + gap) / rows
        return QRectF(place % columns * width, place // columns * height, width - gap, height - gap)

    def _at(self, point: QPointF) -> int | None:
        return next((p for p in range(len(self.responses)) if self._tile(p).contains(point)), None)

    def _shift(self, place: int, point: QPointF) -> float:
        area, shifts = self.plot_area(place), self.responses[place].shifts
        return float(np.interp(point.x(), [area.left(), area.right()], shifts[[0, -1]]))

    def _paint_words(self, painter: QPainter, room: QRectF, response: Response) -> None:
        roomy, value = len(self.responses) <= _ROOMY, figure(response.value)
        painter.setFont(theme.font("title" if roomy else "muted", bold=True))
        painter.setPen(QColor(theme.colours.accent))
        if roomy:
            painter.drawText(room.adjusted(0, theme.px(19), 0, 0), f"{value} {response.measure.unit}")
        else:
            painter.drawText(room, _Align.AlignRight, value)
            room.setWidth(room.width() - painter.fontMetrics().horizontalAdvance(value) - 6)
        painter.setFont(theme.font("body" if roomy else "muted"))
        painter.setPen(QColor(theme.colours.text))
        cut = Qt.TextElideMode.ElideRight
        painter.drawText(
            room, painter.fontMetrics().elidedText(response.measure.title, cut, int(room.width()))
        )

    def _paint_curve(self, painter: QPainter, area: QRectF, response: Response) -> None:
        shifts, top = response.shifts, response.measure.bound or max(float(response.curve.max()), 1e-9)

        def across(shift: Any) -> Any:
            return np.interp(shift, shifts[[0, -1]], [area.left(), area.right()])

        def up(value: Any) -> Any:
            return area.bottom() - area.height() * value / top

        painter.setPen(QPen(QColor(theme.colours.border), 1))
        painter.drawLine(area.bottomLeft(), area.bottomRight())
        painter.drawLine(QPointF(across(0), area.top()), QPointF(across(0), area.bottom()))
        if len(self.responses) <= _ROOMY:
            painter.drawLine(area.topLeft(), area.topRight())
            painter.setFont(theme.font("small"))
            painter.setPen(QColor(theme.colours.muted))
            for value in (0.0, top):
                beside = QRectF(area.left() - 86, up(value) - 12, 80, 24)
                painter.drawText(
                    beside, _Align.AlignRight | _Align.AlignVCenter, f"{float(f'{value:.2g}'):g}"
                )
            for shift in range(-90, 91, 30):
                if shifts[0] <= shift <= shifts[-1]:
                    below = QRectF(across(shift) - 30, area.bottom() + 3, 60, 24)
                    painter.drawText(
                        below, _Align.AlignHCenter, f"{shift:+}".replace("-", "−") if shift else "0"
                    )
        accent = QColor(theme.colours.accent)
        painter.setPen(QPen(accent, 1.6 * theme.scale))
        painter.drawPolyline(polygon(across(shifts), up(response.curve)))
        painter.setPen(QPen(QColor(theme.colours.window), 1.5))
        painter.setBrush(QColor(theme.colours.text))
        painter.drawEllipse(QPointF(across(response.shift), up(response.value)), theme.px(4), theme.px(4))
