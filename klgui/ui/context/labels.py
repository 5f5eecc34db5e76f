"""Giving samples a label, from wherever in the window."""

from collections.abc import Mapping

from klgui.core.errors import KlguiError
from klgui.core.text import counted
from klgui.data.dataset import Dataset
from klgui.data.relabelling import relabelled
from klgui.ui.context.app_context import AppContext

DIGITS = "1234567890"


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
