"""What a score has to say where not all labels came from the data's files."""

from collections.abc import Iterator

from klgui.core.diagnostics import Diagnostic, warning
from klgui.core.text import counted
from klgui.data.dataset import Dataset
from klgui.data.labelling import ORIGIN, REMOVED, USER

LABEL_CAUTIONS = {"chosen_labels": "labels were edited", "model_labels_left_out": "model's labels left out"}


def label_cautions(tested: Dataset) -> Iterator[Diagnostic]:
    yield from chosen_labels(tested)
    if made := int((tested.truth != tested.targets).sum()):
        text = f"The test leaves out {counted(made, 'sample')} that a model labelled, as a guess is no truth."
        yield warning("model_labels_left_out", text)


def chosen_labels(dataset: Dataset) -> Iterator[Diagnostic]:
    """Labels given beside a model's guesses tend to agree with it, and their samples are no random choice."""
    given = int(((dataset.origins == USER) & (dataset.truth >= 0)).sum())
    # Taking a label away drops a hard sample from the test.
    given += sum(not label for label in dataset.labelling.corrections.values())
    if REMOVED in dataset.fields.get(ORIGIN, ()):
        given += sum(sample.fields.get(ORIGIN) == REMOVED and not sample.label for sample in dataset.samples)
    if given:
        yield warning(
            "chosen_labels",
            f"{counted(given, 'label was', 'labels were')} corrected or chosen in klgui, so the score may "
            "lean high. Samples labelled apart from any model give a fair one.",
        )
