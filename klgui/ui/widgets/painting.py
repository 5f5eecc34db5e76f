"""What painted plots have in common."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetrics, QHelpEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QToolTip, QWidget

from klgui.data.tree import ClassTree
from klgui.figures.chart import Chart
from klgui.ui.theme import Role, theme
from klgui.ui.widgets.labels import plain_tip, shortened
from klgui.ui.widgets.plot_export import PlotExporter

LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
CENTRE = Qt.AlignmentFlag.AlignCenter
Table = Iterable[Sequence[Any]]


class PaintedPlot(QWidget):
    """Draws itself in `draw`, explains itself in `tip`, and exports its `chart` and its `table`."""

    def __init__(self, name: str, title: str) -> None:
        super().__init__()
        self.setObjectName(name)
        self.setAccessibleName(title)
        self.exporter = PlotExporter(self, title, self.chart, self.table)

    def draw(self, painter: QPainter) -> None:
        raise NotImplementedError

    def chart(self) -> Chart | None:
        raise NotImplementedError

    def table(self) -> Table:
        raise NotImplementedError

    def tip(self, point: QPointF) -> str:
        return ""

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self.draw(painter)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            QToolTip.showText(event.globalPos(), plain_tip(self.tip(QPointF(event.pos()))), self)
            return True
        return super().event(event)


def write(
    painter: QPainter,
    box: QRectF,
    text: str,
    align: Qt.AlignmentFlag = LEFT,
    colour: QColor | str = "",
    role: Role = "muted",
    bold: bool = False,
) -> None:
    """One line, shortened to fit."""
    painter.setFont(theme.font(role, bold))
    painter.setPen(QColor(colour or theme.colours.text))
    metrics, width = painter.fontMetrics(), int(box.width()) + 1
    if "/" in text and "(" not in text and metrics.horizontalAdvance(text) > width:  # a class, not a unit
        text = shortened(text, metrics, width)
    cut = Qt.TextElideMode.ElideMiddle if "/" in text or " " not in text else Qt.TextElideMode.ElideRight
    text = metrics.elidedText(text, cut, width)
    painter.drawText(box, align | Qt.TextFlag.TextDontClip, text)


def write_caption(painter: QPainter, box: QRectF, text: str, bold: bool = False) -> None:
    """On one line if it fits, and otherwise on two small ones where there is room."""
    words = text.split(" ")
    if width_of([text], bold=bold) <= box.width() + 1 or len(words) < 2 or box.height() < theme.px(24):
        write(painter, box, text, bold=bold)
        return
    halves = [(" ".join(words[:cut]), " ".join(words[cut:])) for cut in range(1, len(words))]
    for side, half in enumerate(min(halves, key=lambda pair: width_of(pair, "small"))):
        row = QRectF(box.left(), box.center().y() + (side - 1) * theme.px(12), box.width(), theme.px(12))
        write(painter, row, half, role="small", bold=bold)


def width_of(texts: Iterable[str], role: Role = "muted", bold: bool = False) -> int:
    metrics = QFontMetrics(theme.font(role, bold))
    # Measuring thousands of names is slow, and the widest is among the longest.
    return max((metrics.horizontalAdvance(text) + 1 for text in sorted(texts, key=len)[-12:]), default=0)


def line(
    painter: QPainter, ends: tuple[float, float, float, float], colour: QColor | str, width: float = 1
) -> None:
    painter.setPen(QPen(QColor(colour), width))
    painter.drawLine(QPointF(*ends[:2]), QPointF(*ends[2:]))


def block(painter: QPainter, box: QRectF, colour: QColor | str, radius: float = 4) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(colour))
    painter.drawRoundedRect(box.normalized(), radius, radius)


def ticks(low: float, high: float, most: float) -> list[float]:
    """Round values between the two."""
    rough = (high - low) / max(most, 1) or 1.0
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough * 0.999)
    return [n * step for n in range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)]


def colour_places(tree: ClassTree) -> dict[str, int]:
    """For every class and group its place in the palette; a group takes its first class's."""
    return {node.name: leaves[0].colour for node in tree.active().walk() if (leaves := node.leaves())}
