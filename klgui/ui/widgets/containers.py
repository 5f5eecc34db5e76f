"""Cards, folds, scrolling and the message banner."""

from collections.abc import Callable, Sequence
from typing import Literal

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFrame, QHBoxLayout, QLayout, QPushButton, QScrollArea, QVBoxLayout, QWidget

from klgui.ui.widgets.controls import button, restyle
from klgui.ui.widgets.labels import ElidedLabel, Label, plain_caption

Level = Literal["info", "warning", "error"]
Remedy = tuple[str, Callable[[], object]]  # a caption, and what a click on it does
Message = tuple[str, Sequence[Remedy]]
_LONGEST_CAPTION, _MOST_MESSAGES = 36, 3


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
    """Messages where something happened, each on its own line. It takes no room until it has one."""

    def __init__(self, closable: bool = True) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.buttons: list[QPushButton] = []  # one for each remedy
        self._text, self._lines, row = "", QVBoxLayout(), row_of(self, 6)
        self._lines.setSpacing(6)
        row.setContentsMargins(12, 8, 10, 8)
        row.addLayout(self._lines, 1)
        if closable:
            row.addWidget(button("Dismiss", self.clear, "link"), 0, Qt.AlignmentFlag.AlignTop)
        self.hide()

    def say(self, message: str, level: Level = "error", *remedies: Remedy) -> None:
        """Show the message, with a button for each way to mend its cause. An empty message hides."""
        self.say_each([(message, remedies)], level)

    def say_each(self, messages: Sequence[Message], level: Level, most: int = _MOST_MESSAGES) -> None:
        """Each text once. Beyond `most` lines, the rest waits behind a link."""
        said = {text: remedies for text, remedies in messages if text}
        self._text, self.buttons = "\n".join(said), []
        clear_layout(self._lines)
        restyle(self, "level", level)
        shown = list(said)[: most - (len(said) > most)]
        for text in shown:
            self._add(text, [remedy_button(*remedy) for remedy in said[text]])
        if rest := len(said) - len(shown):
            more = button(f"{rest} more…", lambda: self.say_each(messages, level, len(said)), "link")
            self._lines.addWidget(more, 0, Qt.AlignmentFlag.AlignLeft)
        self.setVisible(bool(said))

    def clear(self) -> None:
        self.say("")

    def text(self) -> str:
        return self._text

    def _add(self, text: str, buttons: list[QPushButton]) -> None:
        label, row = Label(text, wrap=True), QHBoxLayout()
        label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._lines.addLayout(row)
        row.addWidget(label, 1)
        label.show()
        if len(buttons) > 1:
            self._lines.addLayout(row := QHBoxLayout())
            row.addStretch(1)
        for place, each in enumerate(buttons):
            row.insertWidget(place + (len(buttons) == 1), each)
            each.show()
        self.buttons += buttons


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
