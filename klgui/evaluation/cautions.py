"""What a run has to say beside its score, above all where the score may be too high."""

from collections.abc import Iterator, Sequence

import numpy as np

from klgui.core.diagnostics import Diagnostic, UseSplit, note, warning
from klgui.core.progress import Progress
from klgui.core.text import counted, listed
from klgui.data.dataset import Dataset
from klgui.data.piece_settings import HOP, WINDOW
from klgui.data.tree import ClassTree
from klgui.evaluation.description import RunDescription
from klgui.evaluation.duplicates import copied_pairs, copy_numbers
from klgui.evaluation.label_cautions import LABEL_CAUTIONS, label_cautions
from klgui.evaluation.results import RunResult
from klgui.evaluation.splits import Split, grouped_plan
from klgui.features.extractor import has_time
from klgui.features.loading import lost_order

# The codes that say that training has seen something of the test samples, each with a caption.
LEAKS = {
    "shared_groups": "groups are split",
    "near_duplicates": "copies in the test",
    "learned_tree": "tree saw the test",
}
# Those, and the others that go wherever the score goes.
SCORE_CAUTIONS = {**LEAKS, "confounded": "a field gives it away", **LABEL_CAUTIONS}


def leaks(result: RunResult) -> bool:
    return any(found.code in LEAKS for found in result.diagnostics)


def score_cautions(result: RunResult) -> list[Diagnostic]:
    return [found for found in result.diagnostics if found.code in SCORE_CAUTIONS]


def cautions(
    description: RunDescription,
    dataset: Dataset,
    tested: Dataset,
    splits: Sequence[Split],
    progress: Progress,
) -> Iterator[Diagnostic]:
    """`tested` is `dataset` itself, unless the description names test data."""
    yield from leaks_by_design(description, dataset, tested, splits)
    yield from _copies(dataset, tested, splits, progress)
    yield from (found for found in dataset.diagnostics if found.code == "confounded")
    yield from label_cautions(tested)
    taught = [np.isin(tested.targets[split.test], dataset.targets[split.train]) for split in splits]
    untaught = {
        int(k)
        for split, known in zip(splits, taught, strict=True)
        for k in tested.targets[split.test[~known]]
    }
    if untaught:
        names = listed((dataset.classes[place] for place in sorted(untaught)), 5)
        yield warning(
            "untaught_classes", f"Some splits test a class that they do not train, and miss it: {names}."
        )
    if has_time(dataset) and not has_time(tested):
        yield lost_order(tested)
    if tested is not dataset and tested.skipped:
        skipped = (f"{item.source} ({item.reason})" for item in tested.skipped)
        yield warning("skipped_test_data", f"Skipped in the test data: {listed(skipped, 3)}.")
    if tested is not dataset and tested.unlabelled:
        count = counted(tested.unlabelled, "sample")
        yield note("unlabelled_test_data", f"Not tested, for want of a label: {count} of the test data.")
    if description.hierarchical and not dataset.tree.has_stages():
        yield warning(
            "no_tree", "The classes form no tree, so the hierarchical run is the same as a flat one."
        )


def leaks_by_design(
    description: RunDescription, dataset: Dataset, tested: Dataset, splits: Sequence[Split]
) -> Iterator[Diagnostic]:
    """The leaks that show without a look at any sample's content."""
    yield from _shared_groups(description, dataset, tested, splits)
    if description.hierarchical and tested is dataset and (learned := learned_tree(dataset.tree)):
        yield learned


def learned_tree(tree: ClassTree) -> Diagnostic | None:
    if not any(node.learned for node in tree.active().walk()):
        return None
    return warning(
        "learned_tree",
        "This tree has seen all the data, test samples included, so hierarchical scores on it can lean high.",
    )


def shared_groups(dataset: Dataset, tested: Dataset, splits: Sequence[Split]) -> list[str]:
    """The groups that some split has on both sides."""
    shared: set[str | None] = set()
    if dataset.groups is not None:
        for split in splits:
            trained = {_group_key(dataset, index) for index in split.train}
            shared |= {tested.samples[i].group for i in split.test if _group_key(tested, i) in trained}
    return sorted(group for group in shared if group is not None)


def _group_key(dataset: Dataset, index: int) -> str | None:
    """A source that is its own group counts by content: two data sets may each have a recording 1."""
    sample = dataset.samples[index]
    if sample.piece and dataset.labelling.group_field not in sample.fields:
        source = dataset.sources.get(sample.piece.source)
        return source.content.digest if source else sample.group
    return sample.group


def _shared_groups(
    description: RunDescription, dataset: Dataset, tested: Dataset, splits: Sequence[Split]
) -> Iterator[Diagnostic]:
    shared = shared_groups(dataset, tested, splits)
    if not shared:
        return
    field = dataset.labelling.group_field
    subject = (
        f"{counted(len(shared), 'group')} of '{field}'"
        if field
        else counted(len(shared), dataset.source_noun)
    )
    text = (
        f"{subject} ({listed(shared, 3)}) "
        f"{'lies' if len(shared) == 1 else 'lie'} on both sides of the split, so the score may be too high "
        "for new ones."
    )
    window = WINDOW.read(dataset.resolved_settings)
    if window and tested is dataset and (HOP.read(dataset.resolved_settings) or window) < window:
        text += " The windows overlap, so the very rows that are tested were also trained on."
    plan = grouped_plan(dataset, description.seed) if tested is dataset else None
    if plan is None and tested is dataset:
        text += " Keeping groups together takes at least two of them in every class."
    fix = UseSplit(str(plan), advice="{flag} keeps them together.") if plan else None
    yield warning("shared_groups", text, fix)


def _copies(
    dataset: Dataset, tested: Dataset, splits: Sequence[Split], progress: Progress
) -> Iterator[Diagnostic]:
    samples = dataset.samples if tested is dataset else dataset.samples + tested.samples
    start = len(samples) - len(tested.samples)
    contents = [sample.content for sample in samples]
    exact = np.unique([content.digest for content in contents], return_inverse=True)[1]
    said: set[int] = set()
    for numbers, how in ((exact, "identical to"), (copy_numbers(contents, progress), "almost identical to")):
        pairs = (pair for s in splits for pair in copied_pairs(numbers, s.train, s.test + start).tolist())
        twins = {test: train for test, train in pairs if test not in said}
        said |= twins.keys()
        if twins:
            name, twin = (samples[index].name for index in next(iter(twins.items())))
            yield warning(
                "near_duplicates",
                f"{counted(len(twins), 'test sample is', 'test samples are')} {how} a training sample "
                f"(such as {name} and {twin}), so the scores may be too high.",
            )
