"""Glossary terms within a label: a dotted line below each, its meaning on hover, the glossary on a click.

The marks are painted over plain text, so that nothing a user typed is ever read as markup.
"""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPen, QTextLayout, QTextOption
from PySide6.QtWidgets import QLabel, QStyle

from klgui.ui.widgets.glossary.terms import Term, mentions


def term_areas(label: QLabel) -> list[tuple[Term, QRectF]]:
    """Where the label draws each term, in one piece for each line that it lies on."""
    text = label.text()
    if not (found := mentions(text)):
        return []
    layout, room = QTextLayout(text.replace("\n", "\u2028"), label.font(), label), label.contentsRect()
    option = QTextOption(label.alignment() & Qt.AlignmentFlag.AlignHorizontal_Mask)
    option.setWrapMode(QTextOption.WrapMode.WordWrap if label.wordWrap() else QTextOption.WrapMode.ManualWrap)
    layout.setTextOption(option)
    layout.beginLayout()
    while (line := layout.createLine()).isValid():
        line.setLineWidth(room.width())
    layout.endLayout()
    flags = label.alignment().value | (Qt.TextFlag.TextWordWrap.value if label.wordWrap() else 0)
    block = label.fontMetrics().boundingRect(room, flags, text)
    block = QStyle.alignedRect(label.layoutDirection(), label.alignment(), block.size(), room)
    height, areas = block.height() / layout.lineCount(), []
    for mention in found:
        # Qt counts in UTF-16, where some characters take two places.
        start, end = (len(text[:place].encode("utf-16-le", "surrogatepass")) // 2 for place in mention.span)
        for number in range(layout.lineCount()):
            line = layout.lineAt(number)
            first, last = max(start, line.textStart()), min(end, line.textStart() + line.textLength())
            if first < last:
                left, right = (room.left() + line.cursorToX(place)[0] for place in (first, last))  # type: ignore[index]
                areas.append(
                    (mention.term, QRectF(left, block.top() + number * height, right - left, height))
                )
    return areas


def term_at(label: QLabel, point: QPointF) -> Term | None:
    return next((term for term, area in term_areas(label) if area.contains(point)), None)


def paint_marks(label: QLabel) -> None:
    if areas := term_areas(label):
        colour = label.palette().color(label.foregroundRole())
        colour.setAlphaF(0.7)
        with QPainter(label) as painter:
            painter.setPen(QPen(colour, 1, Qt.PenStyle.DotLine))
            for _, area in areas:
                below = round(area.bottom()) - 1
                painter.drawLine(round(area.left()), below, round(area.right()) - 1, below)
