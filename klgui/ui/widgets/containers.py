"""Rows and columns, cards, folds, scrolling and the message banner."""

from collections.abc import Callable, Iterable, Sequence
from typing import Final, Literal, Self

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import (
    QBoxLayout,
    QFrame,
    QGridLayout,
    QLayout,
    QMenu,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QStackedWidget,
    QWidget,
)

from klgui.ui.theme import theme
from klgui.ui.widgets.controls import button, restyle
from klgui.ui.widgets.labels import CENTRE, ElidedLabel, Label, named, plain_caption, plain_tip

Level = Literal["info", "warning", "error"]
Remedy = tuple[str, Callable[[], object]]  # a caption, and what a click on it does
Message = tuple[str, Sequence[Remedy]]
_LONGEST_CAPTION, _MOST_MESSAGES = 36, 3
STRETCH: Final = "stretch"
AT_LEFT, AT_TOP = Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignTop
# What a `Box` holds. A number is the part's share of the spare room, and `STRETCH` is empty room.
Part = (
    QWidget | QLayout | tuple[QWidget | QLayout, int] | tuple[QWidget, Qt.AlignmentFlag] | Literal["stretch"]
)
Margins = tuple[int, int, int, int]  # left, top, right, bottom
_NO_MARGINS = (0, 0, 0, 0)


class Box(QBoxLayout):
    """A row or a column."""

    def add(self, *parts: Part) -> Self:
        for part in parts:
            item, how = part if isinstance(part, tuple) else (part, 0)
            if isinstance(item, str):
                self.addStretch(1)
            elif isinstance(item, QLayout):
                self.addLayout(item, how)
            elif isinstance(how, Qt.AlignmentFlag):
                self.addWidget(item, 0, how)
            else:
                self.addWidget(item, how)
        return self

    def refill(self, *parts: Part) -> None:
        clear_layout(self)
        self.add(*parts)


def hbox(*parts: Part, spacing: int = -1, margins: Margins = _NO_MARGINS) -> Box:
    """A row within another layout, whose spacing it has by default."""
    return _box(Box(Box.Direction.LeftToRight), spacing, margins).add(*parts)


def vbox(*parts: Part, spacing: int = -1) -> Box:
    return _box(Box(Box.Direction.TopToBottom), spacing, _NO_MARGINS).add(*parts)


def row_of(widget: QWidget, *parts: Part, spacing: int = 12, margins: Margins | None = _NO_MARGINS) -> Box:
    """The widget's own layout. `margins` of None are the style's."""
    return _box(Box(Box.Direction.LeftToRight, widget), spacing, margins).add(*parts)


def column_of(widget: QWidget, *parts: Part, spacing: int = 8, margins: Margins | None = _NO_MARGINS) -> Box:
    return _box(Box(Box.Direction.TopToBottom, widget), spacing, margins).add(*parts)


def _box(box: Box, spacing: int, margins: Margins | None) -> Box:
    box.setSpacing(spacing)
    if margins:
        box.setContentsMargins(*margins)
    return box


def holder(*parts: Part, spacing: int = 8) -> QWidget:
    """A column that can be shown, hidden and scrolled as one."""
    column_of(widget := QWidget(), *parts, spacing=spacing)
    return widget


def stack_of(*widgets: QWidget) -> QStackedWidget:
    stack = QStackedWidget()
    for widget in widgets:
        stack.addWidget(widget)
    return stack


class PairGrid(QGridLayout):
    """Rows of a name and its value or control. `shares` are those of the two columns in the spare room."""

    def __init__(self, shares: tuple[int, int] = (1, 0), spacing: int = -1) -> None:
        super().__init__()
        self.setSpacing(spacing)
        for column, share in enumerate(shares):
            self.setColumnStretch(column, share)

    def set_rows(self, rows: Iterable[tuple[QWidget, QWidget]] = ()) -> None:
        clear_layout(self)
        self._rows = list(rows)
        for place, (name, value) in enumerate(self._rows):
            self.addWidget(name, place, 0)
            self.addWidget(value, place, 1)

    def show_row(self, value: QWidget, shown: bool) -> None:
        for widget in next(row for row in self._rows if value in row):
            widget.setVisible(shown)


class Card(QFrame):
    """Content goes in `body`; controls in `header` sit right of the title."""

    def __init__(
        self, title: str = "", subline: str = "", *, body: Sequence[Part] = (), header: Sequence[Part] = ()
    ) -> None:
        super().__init__()
        self.setObjectName("card")
        self.title, self.subline = ElidedLabel("", "title"), Label("", "small", wrap=True)
        self.header = hbox((self.title, 1), *header)
        self.body = column_of(self, self.header, self.subline, *body, spacing=6, margins=(14, 11, 14, 12))
        self.set_title(title, subline)

    def set_title(self, title: str, subline: str = "") -> None:
        self.title.say(title)
        self.subline.say(subline)
        self.setAccessibleName(title)


class Banner(QFrame):
    """Messages where something happened, each on its own line. It takes no room until it has one."""

    def __init__(self, closable: bool = True) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.buttons: list[QPushButton] = []  # one for each remedy
        self._text, self._lines = "", vbox(spacing=6)
        row = row_of(self, (self._lines, 1), spacing=6, margins=(12, 8, 10, 8))
        if closable:
            row.add((button("Dismiss", self.clear, "link"), AT_TOP))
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
            self._lines.add((more, AT_LEFT))
        self.setVisible(bool(said))

    def clear(self) -> None:
        self.say("")

    def text(self) -> str:
        return self._text

    def _add(self, text: str, buttons: list[QPushButton]) -> None:
        label = Label(text, wrap=True)
        label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        if len(buttons) > 1:
            self._lines.add(hbox((label, 1)), hbox(*buttons, STRETCH))
        else:
            self._lines.add(hbox((label, 1), *buttons))
        for each in (label, *buttons):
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
        column_of(self, (self.toggle, AT_LEFT), content, spacing=6)
        self.set_title(title)

    def set_title(self, title: str) -> None:
        self._title = title
        self._update()

    def _update(self) -> None:
        self.toggle.setText(f"{'▾' if self.toggle.isChecked() else '▸'} {plain_caption(self._title)}")
        self._content.setVisible(self.toggle.isChecked())


class RuleList(QWidget):
    """For the side bar: links that each edit a rule, a cross to take it back, and a `menu` of new ones."""

    def __init__(self, title: str, adding: str, margins: Margins = _NO_MARGINS) -> None:
        super().__init__()
        self.menu, self._rows = QMenu(self), vbox()
        self.add_button = button(adding, role="link", menu=self.menu)
        heading, link = Label(title, "section"), (self.add_button, AT_LEFT)
        column_of(self, heading, self._rows, link, spacing=2, margins=margins)
        self.clear()

    def clear(self) -> None:
        self._rows.refill()
        self.edit_buttons: dict[str, QPushButton] = {}
        self.remove_buttons: dict[str, QPushButton] = {}

    def add(self, key: str, caption: str, edit: Callable[[], object], remove: Callable[[], object]) -> None:
        link = self.edit_buttons[key] = remedy_button(caption, edit, "link")
        link.setToolTip(plain_tip(caption))
        cross = self.remove_buttons[key] = named(button("×", remove, "link"), f"Take back: {caption}")
        cross.setFixedWidth(theme.px(18))
        self._rows.add(hbox((link, 1), cross))


def drop_zone(title: str, lines: Sequence[str], *below: Part) -> QFrame:
    zone = QFrame()
    zone.setObjectName("dropZone")
    words = (Label(line, "muted", wrap=True, align=CENTRE) for line in lines)
    column_of(zone, STRETCH, Label(title, "title", align=CENTRE), *words, *below, STRETCH, margins=None)
    return zone


def scrolled(content: QWidget, yielding: bool = False) -> QScrollArea:
    """`content` in a see-through area that scrolls up and down. A `yielding` one asks for no room."""
    area = QScrollArea(widgetResizable=True)
    if yielding:
        area.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    content.setObjectName("scrolled")
    area.setWidget(content)
    return area


def reveal(area: QScrollArea, widget: QWidget, at_top: bool = False) -> None:
    """Scroll to a widget that has just been shown, once the layout has made room for it."""
    if at_top:
        QTimer.singleShot(80, widget, lambda: area.verticalScrollBar().setValue(widget.y()))
    else:
        QTimer.singleShot(80, widget, lambda: area.ensureWidgetVisible(widget, 0, 8))


def clear_layout(layout: QLayout) -> None:
    while item := layout.takeAt(0):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()
        elif inner := item.layout():
            clear_layout(inner)
            inner.deleteLater()
