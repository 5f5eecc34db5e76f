"""Named bars, one below the other, each with its figure. Where room is short, names lie on their bars."""

from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QHelpEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QToolTip, QWidget

from klgui.ui.theme import blend, theme
from klgui.ui.widgets.labels import plain_tip
from klgui.ui.widgets.painting import block

_LINE, _BAR, _GAP, _MOST_GAP = 17, 7, 2, 26
_LEAST_LINE = 14


@dataclass(frozen=True)
class Bar:
    """Lengths are shares of the width."""

    title: str
    figure: str
    length: float
    legs: tuple[float, ...] = ()  # a paler bar below it, in pieces
    marked: bool = False  # draws the eye, by a sign as well as by colour
    tip: str = ""


class BarList(QWidget):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.bars: Sequence[Bar] = ()
        self._reference: float | None = None
        self.setAccessibleName(name)
        theme.changed.connect(self.updateGeometry)

    def show_bars(self, bars: Sequence[Bar], reference: float | None = None) -> None:
        """`reference` is a length that gets a tick on every bar."""
        before = self.minimumSizeHint()
        self.bars, self._reference = bars, reference
        self.setAccessibleDescription("; ".join(f"{bar.title}: {bar.figure}" for bar in bars))
        if before != self.minimumSizeHint():
            self.updateGeometry()
        self.update()

    def minimumSizeHint(self) -> QSize:
        least = self._own_height() if self._detailed() else theme.px(_LEAST_LINE)
        return QSize(120, len(self.bars) * (least + theme.px(_GAP)))

    def sizeHint(self) -> QSize:
        return QSize(120, len(self.bars) * (self._own_height() + theme.px(_GAP)))

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and self.bars:
            for bar in self.bars[int(event.y() // self._pitch()) :][:1]:
                QToolTip.showText(
                    event.globalPos(), plain_tip(f"{bar.title}: {bar.figure}\n{bar.tip}".strip())
                )
            return True
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for place, bar in enumerate(self.bars):
                room = QRectF(0, round(place * self._pitch()), self.width(), self._own_height())
                if not room.intersects(QRectF(event.rect())):
                    continue
                if self._detailed() or self._pitch() > room.height():
                    self._paint_words(painter, room, bar, Qt.AlignmentFlag.AlignTop)
                    self._paint_bar(painter, room, bar)
                else:
                    room.setHeight(self._pitch() - theme.px(_GAP))
                    filled = room.adjusted(0, 0, (bar.length - 1) * room.width(), 0)
                    block(painter, filled, blend(theme.colours.card, theme.colours.accent, 0.25), 3)
                    self._paint_words(painter, room.adjusted(4, 0, -4, 0), bar, Qt.AlignmentFlag.AlignVCenter)

    def _detailed(self) -> bool:
        return self._reference is not None or any(bar.legs for bar in self.bars)

    def _own_height(self) -> int:
        return theme.px(_LINE + _BAR + (_BAR + 2) * any(bar.legs for bar in self.bars))

    def _pitch(self) -> float:
        return min(self.height() / len(self.bars), self._own_height() + theme.px(_MOST_GAP))

    def _paint_words(self, painter: QPainter, room: QRectF, bar: Bar, level: Qt.AlignmentFlag) -> None:
        colours = theme.colours
        painter.setFont(theme.font("muted"))
        painter.setPen(QColor(colours.warning if bar.marked else colours.muted))
        painter.drawText(room, level | Qt.AlignmentFlag.AlignRight, bar.figure)
        left = int(room.width()) - painter.fontMetrics().horizontalAdvance(bar.figure) - 10
        painter.setFont(theme.font("muted", bold=bar.marked))
        painter.setPen(QColor(colours.warning if bar.marked else colours.text))
        title = f"◆ {bar.title}" if bar.marked else bar.title
        painter.drawText(
            room, level, painter.fontMetrics().elidedText(title, Qt.TextElideMode.ElideRight, left)
        )

    def _paint_bar(self, painter: QPainter, room: QRectF, bar: Bar) -> None:
        colours = theme.colours
        top, thick, width = room.top() + theme.px(_LINE), theme.px(_BAR), room.width()
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(colours.accent))
        painter.drawRoundedRect(QRectF(0, top, max(bar.length * width, 2), thick), 3, 3)
        painter.setBrush(blend(colours.card, colours.accent, 0.4))
        start = 0.0
        for leg in bar.legs:
            painter.drawRoundedRect(QRectF(start, top + thick + 2, max(leg * width - 1, 1), thick), 3, 3)
            start += leg * width
        if self._reference is not None:
            across = min(max(self._reference * width, 1), width - 1)
            painter.setPen(QPen(QColor(colours.text), 2))
            painter.drawLine(QPointF(across, top + 1), QPointF(across, top + thick + 1))
