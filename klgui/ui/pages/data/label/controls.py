"""The menu and the keys that label the selection."""

from functools import partial
from pathlib import Path

from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QInputDialog, QMenu, QPushButton, QWidget

from klgui.data.relabelling import sheet_rows
from klgui.ui.context.app_context import AppContext
from klgui.ui.context.labels import DIGITS, class_keys, label_selection
from klgui.ui.widgets.controls import button
from klgui.ui.widgets.dialogs import save_as
from klgui.ui.widgets.labels import plain_caption

_NEW, _REMOVE = "N", "Backspace"


def label_button(context: AppContext) -> QPushButton:
    made = button(
        "Label as…", tip="Or press a class's digit, or drag the selection onto a class at the left."
    )
    menu = QMenu(made)

    def fill() -> None:
        dataset = context.state.dataset
        assert dataset
        menu.clear()
        keys = class_keys(dataset)
        for name in dataset.classes:
            menu.addAction(
                f"{plain_caption(name)}\t{keys.get(name, '')}", partial(label_selection, context, name)
            )
        menu.addSeparator()
        menu.addAction(f"New class…\t{_NEW}", partial(ask_class, context))
        menu.addAction(f"No label\t{_REMOVE}", partial(label_selection, context, ""))

    menu.aboutToShow.connect(fill)
    made.setMenu(menu)
    return made


def ask_class(context: AppContext) -> None:
    """Label the selection with a name that the user types. Returns at once."""
    if not len(context.state.selection):
        return
    dialog = QInputDialog(context.dialog_parent)
    dialog.setWindowTitle("New class")
    dialog.setLabelText("The name of a class for the selection:")
    dialog.textValueSelected.connect(lambda name: label_selection(context, name) if name.strip() else None)
    dialog.finished.connect(dialog.deleteLater)
    dialog.open()


def add_label_keys(page: QWidget, context: AppContext) -> None:
    """They work while the page shows, unless text is being typed."""

    def by_digit(place: int) -> None:
        if context.state.dataset and place < len(context.state.dataset.classes):
            label_selection(context, context.state.dataset.classes[place])

    keys = {digit: partial(by_digit, place) for place, digit in enumerate(DIGITS)}
    keys |= {_NEW: partial(ask_class, context), _REMOVE: partial(label_selection, context, "")}
    for key, act in keys.items():
        QShortcut(QKeySequence(key), page, act, autoRepeat=False)


def save_sheet(parent: QWidget, context: AppContext) -> None:
    """Ask for a file, and write every sample's label and its origin."""
    from klgui.storage.spreadsheet import write_csv

    dataset = context.state.dataset
    assert dataset

    def write(path: Path) -> None:
        write_csv(path, sheet_rows(dataset))
        context.notifier.status.emit(f"Saved {path}")

    save_as(parent, f"{dataset.name} labels", "csv", write)
