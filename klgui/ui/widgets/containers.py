"""Cards, folds, scrolling and the message banner."""

from collections.abc import Callable
from typing import Literal

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFrame, QHBoxLayout, QLayout, QPushButton, QScrollArea, QVBoxLayout, QWidget

from klgui.ui.widgets.controls import button, restyle
from klgui.ui.widgets.labels import ElidedLabel, Label, plain_caption

Level = Literal["info", "warning", "error"]
Remedy = tuple[str, Callable[[], object]]  # a caption, and what a click on it does
_LONGEST_CAPTION = 36


class Card(QFrame):
    """Content goes in `body`; controls added to `header` sit right of the title."""

    def __init__(self, title: str = "", subline: str = "") -> None:
        super().__init__()
        self.setObjectName("card")
        self.title = ElidedLabel("", "title")
        self.subline = Label("", "small", wrap=True)
        self.header = QHBoxLayout()
        self.header.addWidget(self.title, 1)
        self.body = QVBoxLayout(self)
        self.body.setContentsMargins(14, 11, 14, 12)
        self.body.setSpacing(6)
        self.body.addLayout(self.header)
        self.body.addWidget(self.subline)
        self.set_title(title, subline)

    def set_title(self, title: str, subline: str = "") -> None:
        for label, text in ((self.title, title), (self.subline, subline)):
            label.setText(text)
            label.setVisible(bool(text))
        self.setAccessibleName(title)


class Banner(QFrame):
    """A message where something happened. It takes no room until it has one."""

    def __init__(self, closable: bool = True) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.label = Label(wrap=True)
        self.label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.buttons: list[QPushButton] = []  # one for each remedy
        self._beside, self._below = QHBoxLayout(), QHBoxLayout()
        row = QHBoxLayout()
        row.addWidget(self.label, 1)
        row.addLayout(self._beside)
        if closable:
            row.addWidget(button("Dismiss", self.clear, "link"))
        column = column_of(self, 6)
        column.setContentsMargins(12, 8, 10, 8)
        column.addLayout(row)
        column.addLayout(self._below)
        self.hide()

    def say(self, message: str, level: Level = "error", *remedies: Remedy) -> None:
        """Show the message, with a button for each way to mend its cause. An empty message hides."""
        self.label.setText(message)
        clear_layout(self._beside)
        clear_layout(self._below)
        self.buttons = [remedy_button(*remedy) for remedy in remedies] if message else []
        for each in self.buttons:
            (self._beside if len(self.buttons) == 1 else self._below).addWidget(each)
        if len(self.buttons) > 1:
            self._below.addStretch(1)
        restyle(self, "level", level)
        restyle(self.label, "level", level)
        self.setVisible(bool(message))

    def clear(self) -> None:
        self.say("")

    def text(self) -> str:
        return self.label.text()


def remedy_button(
    caption: str, act: Callable[[], object], role: Literal["plain", "link"] = "plain"
) -> QPushButton:
    """Captions hold the user's own names, which must not widen the window."""
    short = caption if len(caption) <= _LONGEST_CAPTION else caption[: _LONGEST_CAPTION - 1] + "…"
    made = button(short, act, role, "" if short == caption else caption)
    made.setMinimumWidth(40)
    return made


class Fold(QWidget):
    """A link that shows and hides `content`."""

    def __init__(self, title: str, content: QWidget) -> None:
        super().__init__()
        self._content = content
        self.toggle = button("", role="link")
        self.toggle.setCheckable(True)
        self.toggle.toggled.connect(self._update)
        column = column_of(self, 6)
        column.addWidget(self.toggle, 0, Qt.AlignmentFlag.AlignLeft)
        column.addWidget(content)
        self.set_title(title)

    def set_title(self, title: str) -> None:
        self._title = title
        self._update()

    def _update(self) -> None:
        self.toggle.setText(f"{'▾' if self.toggle.isChecked() else '▸'} {plain_caption(self._title)}")
        self._content.setVisible(self.toggle.isChecked())


def column_of(widget: QWidget, spacing: int = 8) -> QVBoxLayout:
    """A vertical layout with no margins."""
    column = QVBoxLayout(widget)
    column.setContentsMargins(0, 0, 0, 0)
    column.setSpacing(spacing)
    return column


def row_of(widget: QWidget, spacing: int = 12) -> QHBoxLayout:
    """A horizontal layout with no margins."""
    row = QHBoxLayout(widget)
    row.setContentsMargins(0, 0, 0, 0)
    row.setSpacing(spacing)
    return row


def scrolled(content: QWidget) -> QScrollArea:
    """`content` in a see-through area that scrolls up and down."""
    area = QScrollArea(widgetResizable=True)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    content.setObjectName("scrolled")
    area.setWidget(content)
    return area


def reveal(area: QScrollArea, widget: QWidget) -> None:
    """Scroll to a widget that has just been shown, once the layout has made room for it."""
    QTimer.singleShot(80, widget, lambda: area.ensureWidgetVisible(widget, 0, 8))


def clear_layout(layout: QLayout) -> None:
    while item := layout.takeAt(0):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()
        elif inner := item.layout():
            clear_layout(inner)
            inner.deleteLater()
