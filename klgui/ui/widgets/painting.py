"""Strokes and lettering for all that paints itself."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QSizePolicy, QWidget

from klgui.figures.chart import Styled
from klgui.ui.theme import Role, faded, theme
from klgui.ui.widgets.labels import CENTRE, LEFT, shortened

_UNCLIPPED, _NO_PEN = Qt.TextFlag.TextDontClip.value, Qt.PenStyle.NoPen


class Painted(QWidget):
    """Draws itself in `draw`, with smooth edges."""

    def draw(self, painter: QPainter) -> None:
        raise NotImplementedError

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self.draw(painter)


class PaintedLine(Painted):
    """For text that changes with every move of a slider, where a label would lay the page out again."""

    def __init__(self, height: int) -> None:
        super().__init__()
        self._height = height
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        theme.changed.connect(self.updateGeometry)

    def sizeHint(self) -> QSize:
        return QSize(100, theme.px(self._height))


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
    if isinstance(text, Styled):
        colour, bold = theme.colour(text.colour) if text.colour else colour, bold or text.bold
    if text:
        painter.setFont(_font(role, bold, theme.scale))
        painter.setPen(colour or theme.colours.text)
        fits = _advance(text, role, bold, theme.scale) <= box.width() + 1
        shown = text if fits else _elided(text, _metrics(role, bold, theme.scale), int(box.width()) + 1)
        painter.drawText(box, align.value | _UNCLIPPED, shown)


def annotate(painter: QPainter, box: QRectF, text: str, align: Qt.AlignmentFlag = CENTRE) -> None:
    """In the small grey type of axes and keys."""
    write(painter, box, text, align, theme.colours.muted, "small")


def _elided(text: str, metrics: QFontMetrics, width: int) -> str:
    if "(" not in text and ("/" in text or " " not in text or text[-1].isdigit()):  # a name, not a phrase
        return shortened(text, metrics, width)
    return metrics.elidedText(text, Qt.TextElideMode.ElideRight, width)


# Plots write the same few texts at every move of a slider.
@lru_cache(maxsize=64)
def _font(role: Role, bold: bool, scale: float) -> QFont:
    return theme.font(role, bold)


@lru_cache(maxsize=64)
def _metrics(role: Role, bold: bool, scale: float) -> QFontMetrics:
    return QFontMetrics(_font(role, bold, scale))


@lru_cache(maxsize=4096)
def _advance(text: str, role: Role, bold: bool, scale: float) -> int:
    return _metrics(role, bold, scale).horizontalAdvance(text)


def write_caption(painter: QPainter, box: QRectF, text: str, bold: bool = False) -> None:
    """On one line if it fits, and otherwise on two small ones where there is room."""
    words, own = text.split(" "), text if isinstance(text, Styled) else Styled(text)
    bold = bold or own.bold
    if box.height() < theme.px(24) or len(words) < 2 or width_of([text], bold=bold) <= box.width() + 1:
        write(painter, box, text, bold=bold)
        return
    halves = [(" ".join(words[:cut]), " ".join(words[cut:])) for cut in range(1, len(words))]
    for side, half in enumerate(min(halves, key=lambda pair: width_of(pair, "small"))):
        row = QRectF(box.left(), box.center().y() + (side - 1) * theme.px(12), box.width(), theme.px(12))
        write(painter, row, Styled(half, own.colour, bold), role="small")


def width_of(texts: Iterable[str], role: Role = "muted", bold: bool = False) -> int:
    # Measuring thousands of names is slow, and the widest is among the longest.
    longest = sorted(texts, key=len)[-12:]
    return max([_advance(text, role, bold, theme.scale) + 1 for text in longest], default=0)


def line(
    painter: QPainter, ends: tuple[float, float, float, float], colour: QColor | str, width: float = 1
) -> None:
    painter.setPen(QPen(QColor(colour), width))
    painter.drawLine(QPointF(*ends[:2]), QPointF(*ends[2:]))


def block(painter: QPainter, box: QRectF, colour: QColor | str, radius: float = 4) -> None:
    painter.setPen(_NO_PEN)
    painter.setBrush(QColor(colour))
    painter.drawRoundedRect(box.normalized(), radius, radius)


def outline(painter: QPainter, box: QRectF, colour: QColor | str, width: float, radius: float = 4) -> None:
    painter.setPen(QPen(QColor(colour), width))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRoundedRect(box, radius, radius)


def write_upright(
    painter: QPainter, box: QRectF, text: str, align: Qt.AlignmentFlag, colour: str = ""
) -> None:
    """In small type, from the bottom up."""
    painter.save()
    painter.translate(box.bottomLeft())
    painter.rotate(-90)
    write(painter, QRectF(0, 0, box.height(), box.width()), text, align, colour, "small")
    painter.restore()


def swatch(painter: QPainter, middle: QPointF, colour: QColor) -> None:
    half = theme.px(4)
    block(painter, QRectF(middle.x() - half, middle.y() - half, 2 * half, 2 * half), colour, 2)


def lasso(painter: QPainter, corners: Sequence[QPointF]) -> None:
    painter.setPen(QPen(QColor(theme.colours.accent), 1.4, Qt.PenStyle.DashLine))
    painter.setBrush(faded(theme.colours.accent, 0.1))
    painter.drawPolygon(corners)


def scale_bar(painter: QPainter, corner: QPointF, length: float, words: str, ground: str) -> None:
    """Above and right of `corner`."""
    left, y = corner.x() + 12, corner.y() - 10
    box = QRectF(left - 6, y - theme.px(20), max(length, width_of([words])) + 12, theme.px(20) + 6)
    block(painter, box, faded(ground, 0.8))
    line(painter, (left, y, left + length, y), theme.colours.text, 2)
    write(painter, box.adjusted(6, 0, -6, -8), words, CENTRE)
