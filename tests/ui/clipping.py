from PySide6.QtWidgets import (
    QAbstractButton,
    QComboBox,
    QLabel,
    QScrollArea,
    QStyle,
    QStyleOptionComboBox,
    QWidget,
)


def clipped(window):
    """The texts of the controls that show only in part, and the sizes of columns that are cut off."""
    return [
        fault for widget in window.findChildren(QWidget) if widget.isVisible() and (fault := _fault(widget))
    ]


def _fault(widget):
    if isinstance(widget, QScrollArea):
        return widget.widget().width() > widget.viewport().width() and widget.widget().size()
    if isinstance(widget, QComboBox):
        widget.initStyleOption(option := QStyleOptionComboBox())
        parts = QStyle.ComplexControl.CC_ComboBox, option, QStyle.SubControl.SC_ComboBoxEditField, widget
        room, text = widget.style().subControlRect(*parts).width(), widget.currentText()
        return widget.fontMetrics().horizontalAdvance(text) > room and text
    if isinstance(widget, QAbstractButton):
        return widget.width() < widget.minimumSizeHint().width() and widget.text()
    if isinstance(widget, QLabel) and widget.wordWrap():
        return widget.heightForWidth(widget.width()) > widget.height() + 2 and widget.text()
    return None
