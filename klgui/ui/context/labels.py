"""Giving samples a label, from wherever in the window: the edit, and the menu and keys that make it."""

from collections.abc import Mapping
from functools import partial

from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QMenu, QPushButton, QWidget

from klgui.core.errors import KlguiError
from klgui.core.text import counted
from klgui.data.dataset import Dataset
from klgui.data.relabelling import relabelled, sheet_rows
from klgui.ui.context.app_context import AppContext
from klgui.ui.widgets.controls import button
from klgui.ui.widgets.dialogs import ask_name
from klgui.ui.widgets.labels import plain_caption

DIGITS = "1234567890"
_NEW, _REMOVE = "N", "Backspace"


def class_keys(dataset: Dataset) -> dict[str, str]:
    """Class -> the digit that gives it, for the first ten."""
    return dict(zip(dataset.classes, DIGITS, strict=False))


def label_selection(context: AppContext, name: str) -> None:
    """`name` is a class, which may be new, or "" for no label."""
    give_labels(context, dict.fromkeys(context.state.selection.tolist(), name))


def give_labels(context: AppContext, classes: Mapping[int, str], by_model: bool = False) -> None:
    """One step to undo. `classes` has a class's name for each sample's index."""
    dataset = context.state.dataset
    classes = {i: name for i, name in classes.items() if dataset and not dataset.samples[i].excluded}
    if dataset is None or not classes:
        return
    try:
        context.state.set_labelling(relabelled(dataset, classes, by_model))
    except KlguiError as error:
        return context.notifier.show(error.diagnostic.text)
    names, samples = set(classes.values()), counted(len(classes), dataset.noun)
    how = " as model-made" if by_model else f" as {min(names)}" if len(names) == 1 else ""
    done = f"Took the label from {samples}." if names == {""} else f"Labelled {samples}{how}."
    context.notifier.status.emit(f"{done} Undo takes it back.")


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
