"""The glossary's window."""

import html

from PySide6.QtCore import Qt
from PySide6.QtGui import QCursor
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QComboBox,
    QDialog,
    QLabel,
    QLineEdit,
    QTextBrowser,
    QVBoxLayout,
    QWidget,
)

from klgui.ui.theme import theme
from klgui.ui.widgets.glossary.terms import Term, glossary, mentions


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
    show_glossary(window, next((m.term for widget in widgets for m in mentions(_words_on(widget))), None))


def _words_on(widget: QWidget) -> str:
    text = widget.text() if isinstance(widget, QLabel | QAbstractButton) else ""
    choice = widget.currentText() if isinstance(widget, QComboBox) else ""
    return "\n".join([text, choice, widget.accessibleName(), html.unescape(widget.toolTip())])
