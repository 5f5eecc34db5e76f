"""What a run has to say beside its score, above all where the score may be too high."""

from collections.abc import Iterator, Sequence

import numpy as np

from klgui.core.diagnostics import Diagnostic, UseSplit, note, warning
from klgui.core.progress import Progress
from klgui.core.text import counted, listed
from klgui.data.dataset import Dataset
from klgui.data.labelling import ORIGIN, REMOVED, USER
from klgui.evaluation.description import RunDescription
from klgui.evaluation.results import RunResult
from klgui.evaluation.splits import KEEPING_UNITS, Plan, Split, default_plan
from klgui.evaluation.units import spans, twins_of, units_of
from klgui.features.extractor import has_time
from klgui.features.loading import lost_order

# The codes that say that training has seen something of the test samples, each with a caption.
LEAKS = {
    "shared_groups": "groups are split",
    "near_duplicates": "copies in the test",
    "learned_tree": "tree saw the test",  # only in stored runs
}
# Those, and the others that go wherever the score goes.
SCORE_CAUTIONS = {**LEAKS, "confounded": "a field gives it away", "chosen_labels": "labels were edited"}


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
    plan = Plan.parse("given" if description.test else description.split)
    confounded = [found for found in dataset.diagnostics if found.code == "confounded"]
    if plan.kind in KEEPING_UNITS:
        yield from _units_kept(plan, dataset, bool(confounded))
    else:
        split_groups = list(groups_on_both_sides(description, dataset, tested, splits))
        yield from split_groups or _twins_on_both_sides(description, dataset, tested, splits, progress)
    yield from confounded
    yield from chosen_labels(tested)
    yield from _left_out(description, dataset, tested, splits)
    missed = [np.setdiff1d(tested.targets[split.test], dataset.targets[split.train]) for split in splits]
    if len(untaught := np.unique(np.concatenate(missed))) and not description.is_one_class:
        names = listed((dataset.classes[place] for place in untaught), 5)
        text = f"Some splits test a class that they do not train, and miss it: {names}."
        yield warning("untaught_classes", text)
    if has_time(dataset) and not has_time(tested):
        yield lost_order(tested)
    if tested is not dataset and tested.skipped:
        skipped = (f"{item.source} ({item.reason})" for item in tested.skipped)
        yield warning("skipped_test_data", f"Skipped in the test data: {listed(skipped, 3)}.")
    if description.hierarchical and dataset.tree.is_learned() and tested is dataset:
        yield note("derived_tree", "The class tree was derived anew from each training part.")
    elif description.hierarchical and not dataset.tree.has_stages():
        yield note("no_tree", "The classes form no tree, so the hierarchical run is the same as a flat one.")


def chosen_labels(dataset: Dataset) -> Iterator[Diagnostic]:
    """Labels given beside a model's guesses tend to agree with it, and their samples are no random choice."""
    used = dataset.truth >= 0
    given = int((dataset.origins[used] == USER).sum())
    if given == used.sum() and len(np.unique(dataset.truth[used])) == 1:
        given = 0  # data without labels was taken as all good, which is no choice between classes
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


def _units_kept(plan: Plan, dataset: Dataset, is_confounded: bool) -> Iterator[Diagnostic]:
    units, used = units_of(dataset, Progress()), dataset.truth >= 0
    sizes = np.bincount(units.twins[used])
    if sizes.max() > 1 and not units.chained.any():
        twins, sets = sizes[sizes > 1].sum(), counted(int(np.sum(sizes > 1)), "set")
        yield note("kept_together", f"Kept on one side: {twins:,} copies or look-alikes, in {sets}.")
    if plan.kind != "blocks":
        return
    chained = "Look-alikes chain through whole classes. " * bool(units.chained.any())
    yield note("blocks", chained + plan.sentence)
    lone = np.isin(dataset.truth, np.flatnonzero(spans(units.whole, dataset) < 2))
    if dataset.groups is not None and lone.any() and np.ptp(dataset.groups[used]) and not is_confounded:
        field = dataset.labelling.group_field or dataset.source_noun
        names = listed(dataset.classes[place] for place in np.unique(dataset.truth[lone]))
        text = f"A score may reflect '{field}' and not the class, as these classes have only one: {names}."
        yield Diagnostic("confounded", "warning", text, field=field)


def _left_out(
    description: RunDescription, dataset: Dataset, tested: Dataset, splits: Sequence[Split]
) -> Iterator[Diagnostic]:
    tests = np.unique(np.concatenate([split.test for split in splits]))
    if description.test or description.split == "given":
        meant = (tested.truth >= 0) & [tested is not dataset or s.part == "test" for s in tested.samples]
        if len(copies := np.setdiff1d(np.flatnonzero(meant), tests)):
            names = listed((tested.samples[index].name for index in copies), 3)
            text = f"Not tested, as training has a copy or look-alike of each: {names}."
            yield note("copies_left_out", text)
    if len(small := np.setdiff1d(np.arange(len(dataset.classes)), tested.truth[tests])):
        names = listed((f"'{dataset.classes[place]}'" for place in small), 5)
        text = f"A class with too few samples or groups is learned but not tested: {names}."
        yield note("untested_classes", text)
    if made := int((tested.truth != tested.targets).sum()):
        text = f"The test leaves out {counted(made, 'sample')} that a model labelled, as a guess is no truth."
        yield note("model_labels_left_out", text)
    if tested is not dataset and tested.unlabelled:
        count = counted(tested.unlabelled, "sample")
        yield note("unlabelled_test_data", f"Not tested, for want of a label: {count} of the test data.")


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


def groups_on_both_sides(
    description: RunDescription, dataset: Dataset, tested: Dataset, splits: Sequence[Split]
) -> Iterator[Diagnostic]:
    """Under a plan that the user chose. Those that keep units whole part a group only where they must."""
    shared = shared_groups(dataset, tested, splits)
    if not shared or (tested is dataset and description.split.startswith(KEEPING_UNITS)):
        return
    field = dataset.labelling.group_field
    many = counted(len(shared), "group" if field else dataset.source_noun) + f" of '{field}'" * bool(field)
    text = (
        f"{many} ({listed(shared, 3)}) {'lies' if len(shared) == 1 else 'lie'} on both sides of the split, "
        "so the score may be too high for new ones."
    )
    yield warning("shared_groups", text, _sound_plan(description, dataset))


def _twins_on_both_sides(
    description: RunDescription,
    dataset: Dataset,
    tested: Dataset,
    splits: Sequence[Split],
    progress: Progress,
) -> Iterator[Diagnostic]:
    twins, chained = twins_of([dataset] if tested is dataset else [dataset, tested], progress)
    own, leaking = twins[-len(tested.samples) :], []
    for split in splits:
        leaking.append(split.test[np.isin(own[split.test], twins[split.train])])
        if tested is dataset:  # a few views of a turntable train, but most that test lie far from them
            beside = chained[split.test] & np.isin(split.test, [split.train - 1, split.train + 1])
            leaking += [split.test[beside]] * bool(2 * beside.sum() > chained[split.test].sum())
    if len(found := np.unique(np.concatenate(leaking))):
        text = (
            f"{counted(len(found), 'test sample has', 'test samples have')} a copy or a look-alike in "
            f"training ({listed((tested.samples[index].name for index in found), 3)}), so the score "
            "may be too high."
        )
        yield warning("near_duplicates", text, _sound_plan(description, dataset))


def _sound_plan(description: RunDescription, dataset: Dataset) -> UseSplit | None:
    plan = None if description.test else default_plan(dataset, description.seed)
    sound = plan and plan.kind in KEEPING_UNITS
    return UseSplit(str(plan), advice="{flag} keeps them together.") if sound else None
