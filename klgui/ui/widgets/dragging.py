"""Dragging the selected samples onto a class."""

from PySide6.QtCore import QMimeData, QPoint, Qt
from PySide6.QtGui import QColor, QDrag, QMouseEvent, QPainter, QPixmap
from PySide6.QtWidgets import QApplication, QWidget

from klgui.core.text import counted
from klgui.ui.theme import theme

SELECTION = "application/x-klgui-selection"  # it carries nothing: the state knows what is selected


def is_dragged(event: QMouseEvent, pressed: QPoint) -> bool:
    far = (event.position().toPoint() - pressed).manhattanLength() >= QApplication.startDragDistance()
    return far and bool(event.buttons() & Qt.MouseButton.LeftButton)


def drag_selection(source: QWidget, count: int) -> None:
    tag = QPixmap(theme.px(96), theme.px(22))
    tag.fill(QColor(theme.colours.accent))
    with QPainter(tag) as painter:
        painter.setFont(theme.font("small", bold=True))
        painter.setPen(QColor(theme.colours.on_accent))
        painter.drawText(tag.rect(), Qt.AlignmentFlag.AlignCenter, counted(count, "sample"))
    data, drag = QMimeData(), QDrag(source)
    data.setData(SELECTION, b"")
    drag.setMimeData(data)
    drag.setPixmap(tag)
    drag.exec(Qt.DropAction.CopyAction)
