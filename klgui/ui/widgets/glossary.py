"""The glossary: its terms, the dotted line below each within a label, and its window.

The marks are painted over plain text, so that nothing a user typed is ever read as markup.
"""

import html
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QCursor, QPainter, QPen, QTextLayout, QTextOption
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QComboBox,
    QDialog,
    QLabel,
    QLineEdit,
    QStyle,
    QTextBrowser,
    QVBoxLayout,
    QWidget,
)

from klgui.ui.theme import resource, theme


@dataclass(frozen=True)
class Term:
    title: str
    text: str
    spellings: tuple[str, ...]


@cache
def glossary() -> tuple[Term, ...]:
    entries = tomllib.loads(Path(resource("guide/glossary.toml")).read_text(encoding="utf-8"))
    terms = (Term(title, entry["text"], (title, *entry.get("also", ()))) for title, entry in entries.items())
    return tuple(sorted(terms, key=lambda term: term.title.casefold()))


@cache
def _finder() -> tuple[re.Pattern[str], list[Term]]:
    """One group for each spelling, the longest first, so that "Fisher kernel" is not taken for "kernel"."""
    spellings = sorted(((s, term) for term in glossary() for s in term.spellings), key=lambda x: -len(x[0]))
    groups = (f"({re.escape(s)})" if s.isupper() else f"((?i:{re.escape(s)}))" for s, _ in spellings)
    return re.compile(rf"(?<![\w/\\-])(?:{'|'.join(groups)})s?(?![\w/\\])"), [term for _, term in spellings]


@lru_cache(maxsize=512)
def mentions(text: str) -> Mapping[Term, tuple[int, int]]:
    """Where each term is first used."""
    pattern, terms = _finder()
    found: dict[Term, tuple[int, int]] = {}
    for match in pattern.finditer(text):
        found.setdefault(terms[(match.lastindex or 1) - 1], match.span())
    return found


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
    for term, span in found.items():
        # Qt counts in UTF-16, where some characters take two places.
        start, end = (len(text[:place].encode("utf-16-le", "surrogatepass")) // 2 for place in span)
        for number in range(layout.lineCount()):
            line = layout.lineAt(number)
            first, last = max(start, line.textStart()), min(end, line.textStart() + line.textLength())
            if first < last:
                left, right = (room.left() + line.cursorToX(place)[0] for place in (first, last))  # type: ignore[index]
                areas.append((term, QRectF(left, block.top() + number * height, right - left, height)))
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


class Glossary(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Glossary")
        self.chosen: Term | None = None
        self.search = QLineEdit(placeholderText="Search the glossary", clearButtonEnabled=True)
        self.search.setAccessibleName("Search the glossary")
        self.entries = QTextBrowser()
        self.entries.setAccessibleName("Terms")
        self.entries.setFrameShape(QTextBrowser.Shape.NoFrame)
        column = QVBoxLayout(self)
        column.addWidget(self.search)
        column.addWidget(self.entries, 1)
        self.resize(theme.px(460), 520)
        self.search.textChanged.connect(self._fill)
        theme.changed.connect(self._fill)

    def show_term(self, term: Term | None) -> None:
        self.chosen = term
        self.search.clear()
        self.show()
        self.raise_()
        self.activateWindow()
        self._fill()

    def _fill(self) -> None:
        wanted = self.search.text().strip().casefold()
        found = [term for term in glossary() if wanted in " ".join([*term.spellings, term.text]).casefold()]
        # The term that was asked for comes first, then those that have the word in their name.
        found.sort(key=lambda term: (term != self.chosen, wanted not in " ".join(term.spellings).casefold()))
        self.entries.setFont(theme.font())
        rows = "".join(map(self._entry, found)) or "<tr><td>No term has that word.</td></tr>"
        self.entries.setHtml(f'<table width="100%" cellpadding="9" cellspacing="0">{rows}</table>')

    def _entry(self, term: Term) -> str:
        fill = f' bgcolor="{theme.colours.selection}"' if term == self.chosen else ""
        return f"<tr><td{fill}><b>{html.escape(term.title)}</b><br>{html.escape(term.text)}</td></tr>"


def show_glossary(widget: QWidget, term: Term | None = None) -> None:
    window = widget.window()
    direct = Qt.FindChildOption.FindDirectChildrenOnly
    (window.findChild(Glossary, options=direct) or Glossary(window)).show_term(term)


def explain_what_is_pointed_at(window: QWidget) -> None:
    """The glossary, at the term on the control under the pointer or else on the one with the focus."""
    widgets = filter(None, (QApplication.widgetAt(QCursor.pos()), QApplication.focusWidget()))
    show_glossary(window, next((term for widget in widgets for term in mentions(_words_on(widget))), None))


def _words_on(widget: QWidget) -> str:
    text = widget.text() if isinstance(widget, QLabel | QAbstractButton) else ""
    choice = widget.currentText() if isinstance(widget, QComboBox) else ""
    return "\n".join([text, choice, widget.accessibleName(), html.unescape(widget.toolTip())])
