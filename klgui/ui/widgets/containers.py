"""Cards, folds, scrolling and the message banner."""

from collections.abc import Callable
from typing import Literal

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFrame, QHBoxLayout, QLayout, QScrollArea, QVBoxLayout, QWidget

from klgui.ui.widgets.controls import button, restyle
from klgui.ui.widgets.labels import ElidedLabel, Label, plain_caption

Level = Literal["info", "warning", "error"]
Remedy = tuple[str, Callable[[], object]]  # a caption, and what a click on it does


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
        self._remedy: Callable[[], object] | None = None
        self.remedy_button = button("", self._apply_remedy, "link")
        row = QHBoxLayout(self)
        row.setContentsMargins(12, 8, 10, 8)
        row.addWidget(self.label, 1)
        row.addWidget(self.remedy_button)
        if closable:
            row.addWidget(button("Dismiss", self.clear, "link"))
        self.hide()

    def say(self, message: str, level: Level = "error", remedy: Remedy | None = None) -> None:
        """Show the message, with a link that mends the cause if there is one. An empty message hides."""
        self.label.setText(message)
        caption, self._remedy = remedy or ("", None)
        self.remedy_button.setText(plain_caption(caption))
        self.remedy_button.setVisible(remedy is not None)
        restyle(self, "level", level)
        restyle(self.label, "level", level)
        self.setVisible(bool(message))

    def clear(self) -> None:
        self.say("")

    def text(self) -> str:
        return self.label.text()

    def _apply_remedy(self) -> None:
        if self._remedy:
            self._remedy()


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
