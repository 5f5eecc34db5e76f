"""Text that is always shown as it was typed, never read as markup."""

import html
import sys
from collections.abc import Callable
from typing import TypeVar

from PySide6.QtCore import QEvent, QObject, QPointF, QSize, Qt
from PySide6.QtGui import QFontMetrics, QHelpEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QHBoxLayout, QLabel, QToolTip, QVBoxLayout, QWidget

from klgui.core.text import levels
from klgui.ui.theme import Role
from klgui.ui.widgets.glossary import paint_marks, show_glossary, term_at

CTRL = "Cmd" if sys.platform == "darwin" else "Ctrl"  # Qt maps the one to the other
LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
CENTRE = Qt.AlignmentFlag.AlignCenter
W = TypeVar("W", bound=QWidget)


def plain_tip(text: str) -> str:
    """For `setToolTip` and `QToolTip.showText`, which would otherwise interpret tags."""
    return "<qt>" + html.escape(text).replace("\n", "<br>") + "</qt>" if text else ""


def named(widget: W, name: str, tip: str = "") -> W:
    """`name` is for screen readers and tours."""
    widget.setAccessibleName(name)
    widget.setToolTip(plain_tip(tip))
    return widget


class Tips(QObject):
    """Gives a widget the tooltip of the point where the pointer rests."""

    def __init__(self, widget: QWidget, tip_at: Callable[[QPointF], str]) -> None:
        super().__init__(widget)
        self._tip_at = tip_at
        widget.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and isinstance(watched, QWidget):
            QToolTip.showText(event.globalPos(), plain_tip(self._tip_at(QPointF(event.pos()))), watched)
        return isinstance(event, QHelpEvent)


def plain_caption(text: str) -> str:
    """For buttons and menus, which would take an ampersand for a shortcut."""
    return text.replace("&", "&&")


def sentence_case(text: str) -> str:
    """Only an ordinary word takes a capital: a name such as mRNA or obj12 stays as it was typed."""
    first = text.partition(" ")[0].rstrip(",:").replace("/", "")
    return text[0].upper() + text[1:] if first.isalpha() and first.islower() else text


def shortened(name: str, metrics: QFontMetrics, width: int) -> str:
    """Nested classes differ in their last part, so the parents give way first, down to an initial."""
    *above, own = levels(name)
    parents = "/".join(above)
    if parents and own and metrics.horizontalAdvance(name) >= width:
        room = width - metrics.horizontalAdvance("/" + own) - 2
        parents = metrics.elidedText(parents, Qt.TextElideMode.ElideRight, room).strip("…") or parents[0]
        name = f"{parents}…/{own}"
    return metrics.elidedText(name, Qt.TextElideMode.ElideMiddle, width)


class Label(QLabel):
    """In running text, a glossary term has a dotted line, its meaning on hover and its entry on a click."""

    def __init__(
        self, text: str = "", role: Role = "body", wrap: bool = False, align: Qt.AlignmentFlag = LEFT
    ) -> None:
        super().__init__(alignment=align)
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setWordWrap(wrap)
        self._marks_terms = role in ("body", "muted", "small") and not isinstance(self, ElidedLabel)
        self.setMouseTracking(self._marks_terms)
        self.setText(text.upper() if role == "section" else text)
        if wrap:
            # One long word, such as a path, must not widen the window.
            self.setMinimumWidth(1)

    def setToolTip(self, text: str) -> None:
        super().setToolTip(plain_tip(text))

    def say(self, text: str) -> None:
        """Without a text, it takes no room."""
        self.setText(text)
        self.setVisible(bool(text))

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self._marks_terms:
            paint_marks(self)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._marks_terms and (term := term_at(self, event.position())):
            self.setCursor(Qt.CursorShape.WhatsThisCursor)
            QToolTip.showText(event.globalPosition().toPoint(), plain_tip(f"{term.title}\n{term.text}"), self)
        elif self.cursor().shape() == Qt.CursorShape.WhatsThisCursor:
            self.unsetCursor()
            QToolTip.hideText()
        super().mouseMoveEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        term = term_at(self, event.position()) if self._marks_terms else None
        if term and event.button() == Qt.MouseButton.LeftButton:
            show_glossary(self, term)
        else:
            super().mousePressEvent(event)


class ElidedLabel(Label):
    """One line that ends in an ellipsis where there is no room, with the whole text as its tooltip."""

    def setText(self, text: str) -> None:
        super().setText(text)
        self.setToolTip(text)

    def minimumSizeHint(self) -> QSize:
        return QSize(20, super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.width() + 1)
        with QPainter(self) as painter:
            painter.drawText(self.rect(), self.alignment(), text)


class Heading(QWidget):
    """A page's finding and a line below it. Controls that are added sit at its right."""

    def __init__(self, finding: str = "", subline: str = "") -> None:
        super().__init__()
        self.finding = Label(finding, "heading", wrap=True)
        self.subline = Label(subline, "muted", wrap=True)
        lines = QVBoxLayout()
        lines.setSpacing(4)
        lines.addWidget(self.finding)
        lines.addWidget(self.subline)
        self.row = QHBoxLayout(self)
        self.row.setContentsMargins(0, 0, 0, 0)
        self.row.setSpacing(12)
        self.row.addLayout(lines, 1)

    def set(self, finding: str, subline: str = "") -> None:
        self.finding.setText(finding)
        self.subline.setText(subline)

    def add(self, *controls: QWidget) -> None:
        for control in controls:
            self.row.addWidget(control)
