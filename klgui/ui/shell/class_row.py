"""One row of the class tree: its parts, its look, and its editor."""

from dataclasses import dataclass

from PySide6.QtCore import (
    QAbstractItemModel,
    QModelIndex,
    QPersistentModelIndex,
    QPoint,
    QRect,
    QRectF,
    QSize,
    Qt,
    Signal,
)
from PySide6.QtGui import QColor, QPainter, QPen
from PySide6.QtWidgets import QLineEdit, QStyledItemDelegate, QStyleOptionViewItem, QTreeWidgetItem, QWidget

from klgui.data.tree import ClassTree
from klgui.ui.theme import ink_on, theme
from klgui.ui.widgets.painting import outline, write

Index = QModelIndex | QPersistentModelIndex
_CENTRE = Qt.AlignmentFlag.AlignCenter


@dataclass(frozen=True)
class Row:
    node: ClassTree
    title: str
    depth: int
    samples: int
    enabled: bool


def row_height() -> int:
    return theme.px(26)


def parts(box: QRect, row: Row) -> dict[str, QRect]:
    side = theme.px(20)
    top = box.center().y() - side // 2 + 1
    mark = QRect(box.left() + 4 + theme.px(12) * min(row.depth, 6), top, side, side)
    b = QRect(box.right() - side - 3, top, side, side)
    return {"switch" if row.node.is_leaf else "fold": mark, "a": b.translated(-side - 3, 0), "b": b}


def part_at(point: QPoint, box: QRect, row: Row, with_sides: bool) -> str:
    for name, area in parts(box, row).items():
        if area.contains(point) and (name not in ("a", "b") or (with_sides and row.enabled)):
            return name
    return "name"


def paint_row(
    painter: QPainter,
    box: QRect,
    row: Row,
    item: QTreeWidgetItem,
    hovered: bool,
    sides: dict[str, int] | None,
    key: str = "",
) -> None:
    """`sides` maps the letters that this row holds to their colours; None where sides are not in use.

    `key` is the digit that labels samples with its class.
    """
    colours, areas = theme.colours, parts(box, row)
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    if item.isSelected() or hovered:
        painter.setBrush(QColor(colours.selection if item.isSelected() else colours.window))
        painter.drawRoundedRect(box.adjusted(0, 1, 0, -1), 5, 5)
    mark = areas["switch" if row.node.is_leaf else "fold"]
    if row.node.is_leaf:
        colour, inset = theme.class_colour(row.node.colour), theme.px(4) + 0.5
        painter.setPen(QPen(colour, 1.2))
        painter.setBrush(colour if row.enabled else Qt.BrushStyle.NoBrush)
        painter.drawRoundedRect(QRectF(mark).adjusted(inset, inset, -inset, -inset), 2.5, 2.5)
    else:
        painter.setPen(QColor(colours.text))
        painter.setFont(theme.font())
        painter.drawText(mark, _CENTRE, "▾" if item.isExpanded() else "▸")

    right = box.right() - 6
    offering = sides is not None and hovered and row.enabled
    for letter in ("a", "b") if offering else sides or ():
        _paint_badge(painter, areas[letter if offering else "b"], letter, (sides or {}).get(letter))
    if sides is not None:
        right = areas["a" if offering else "b"].left() - 6
    painter.setFont(theme.font("muted"))
    painter.setPen(QColor(colours.muted))
    words = QRect(QPoint(mark.right() + 5, box.top()), QPoint(right, box.bottom()))
    if key:  # drawn as a key, or it would read as part of a name such as 3
        cap = QRectF(words.left(), words.center().y() - theme.px(7), theme.px(15), theme.px(16))
        outline(painter, cap, colours.border, 1)
        write(painter, cap, key, _CENTRE, colours.muted, "small")
        painter.setFont(theme.font("muted"))
        words.setLeft(words.left() + theme.px(20))
    if not offering and (row.node.is_leaf or not item.isExpanded()):
        size = f"{row.samples:,}" if row.enabled else "off"
        painter.drawText(words, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter, size)
        words.setRight(right - painter.fontMetrics().horizontalAdvance(size) - 5)
    painter.setFont(theme.font(bold=not row.node.is_leaf))
    painter.setPen(QColor(colours.text if row.enabled else colours.muted))
    title = painter.fontMetrics().elidedText(row.title, Qt.TextElideMode.ElideMiddle, words.width())
    painter.drawText(words, Qt.AlignmentFlag.AlignVCenter, title)
    painter.restore()


def _paint_badge(painter: QPainter, area: QRect, letter: str, colour: int | None) -> None:
    fill = QColor(theme.colours.card) if colour is None else theme.class_colour(colour)
    painter.setPen(QColor(theme.colours.border) if colour is None else fill)
    painter.setBrush(fill)
    painter.drawRoundedRect(QRectF(area).adjusted(0.5, 1.5, -0.5, -1.5), 4, 4)
    painter.setFont(theme.font("small", bold=True))
    painter.setPen(QColor(theme.colours.muted) if colour is None else ink_on(fill))
    painter.drawText(area, _CENTRE, letter.upper())


class RowEditor(QStyledItemDelegate):
    edited = Signal(str, str)  # the node's name, and the text typed

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(50, row_height())

    def setModelData(self, editor: QWidget, model: QAbstractItemModel, index: Index) -> None:
        assert isinstance(editor, QLineEdit)
        self.edited.emit(index.data(Qt.ItemDataRole.UserRole), editor.text())
