"""What format 1 lacked and only its data can supply, so that it is made up for once the data is open."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from klgui.core.cache import digest
from klgui.core.diagnostics import Diagnostic, warning
from klgui.data.dataset import Dataset
from klgui.data.labelling import SAVED_CLASS, Labelling
from klgui.evaluation.cautions import groups_on_both_sides
from klgui.evaluation.description import RunDescription
from klgui.evaluation.results import RunResult
from klgui.evaluation.splits import Split
from klgui.models.training import ModelBundle


def with_cautions(result: RunResult, dataset: Dataset, tested: Dataset) -> RunResult:
    """Format 1 kept no warning of split groups or of a learned tree, and an old score needs them as much."""
    if result.method is not None:
        return result
    said = {found.code for found in result.diagnostics}
    leaks = format_1_leaks(result.description, dataset, tested, result.splits)
    diagnostics = (*result.diagnostics, *(leak for leak in leaks if leak.code not in said))
    groups = tested.groups if result.groups is None else result.groups
    return replace(result, diagnostics=diagnostics, groups=groups)


def format_1_leaks(
    description: RunDescription, dataset: Dataset, tested: Dataset, splits: Sequence[Split]
) -> Iterator[Diagnostic]:
    yield from groups_on_both_sides(description, dataset, tested, splits)
    if description.hierarchical and tested is dataset and dataset.tree.is_learned():
        text = "This tree has seen all the data, test samples included, so scores on it can lean high."
        yield warning("learned_tree", text)


def training_data(trained: ModelBundle, at_hand: Dataset) -> Dataset | None:
    """As `model_file.training_data`. Format 1 knew its data by the labelled samples' contents."""
    known = [(sample.name, sample.label, sample.content.digest) for sample in at_hand.samples if sample.label]
    return at_hand.with_tree(trained.description.tree) if digest(known) == trained.data_digest else None


def with_groups(stored: Labelling, matched: Labelling, now: Dataset | None) -> Labelling:
    """Format 1 stored no groups. With its labels `matched` to a field, they are the data's own."""
    if now is None or stored.class_field != SAVED_CLASS:
        return matched
    return matched.with_group(now.labelling.with_class(matched.class_field).group_field)
