"""The menu and the keys that label the selection."""

from functools import partial

from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QMenu, QPushButton, QWidget

from klgui.data.relabelling import sheet_rows
from klgui.ui.context.app_context import AppContext
from klgui.ui.context.labels import DIGITS, class_keys, label_selection
from klgui.ui.widgets.controls import button
from klgui.ui.widgets.dialogs import ask_name
from klgui.ui.widgets.labels import plain_caption

_NEW, _REMOVE = "N", "Backspace"


def label_button(context: AppContext) -> QPushButton:
    tip = "Or press a class's digit, or drag the selection onto a class at the left."
    made = button("Label as…", tip=tip)
    menu = QMenu(made)

    def fill() -> None:
        dataset = context.state.data
        menu.clear()
        keys = class_keys(dataset)
        for name in dataset.classes:
            caption = f"{plain_caption(name)}\t{keys.get(name, '')}"
            menu.addAction(caption, partial(label_selection, context, name))
        menu.addSeparator()
        menu.addAction(f"New class…\t{_NEW}", partial(ask_class, context))
        menu.addAction(f"No label\t{_REMOVE}", partial(label_selection, context, ""))

    menu.aboutToShow.connect(fill)
    made.setMenu(menu)
    return made


def ask_class(context: AppContext) -> None:
    """Label the selection with a name that the user types. Returns at once."""

    def give(name: str) -> None:
        if name.strip():
            label_selection(context, name)

    if len(context.state.selection):
        ask_name(context.dialog_parent, "New class", "The name of a class for the selection:", give)


def add_label_keys(page: QWidget, context: AppContext) -> None:
    """They work while the page shows, unless text is being typed."""

    def by_digit(place: int) -> None:
        if context.state.dataset and place < len(context.state.dataset.classes):
            label_selection(context, context.state.dataset.classes[place])

    keys = {digit: partial(by_digit, place) for place, digit in enumerate(DIGITS)}
    keys |= {_NEW: partial(ask_class, context), _REMOVE: partial(label_selection, context, "")}
    for key, act in keys.items():
        QShortcut(QKeySequence(key), page, act, autoRepeat=False)


def save_sheet(context: AppContext) -> None:
    """Ask for a file, and write every sample's label and its origin."""
    dataset = context.state.data
    context.export_csv(f"{dataset.name} labels", lambda _: sheet_rows(dataset))
