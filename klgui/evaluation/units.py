"""Which samples belong together, so that no test parts them and no statistic counts them twice.

`together` is the answer. A unit is a group, a set of copies or of look-alikes, or else one sample. Where a
class lies in a single unit, that is divided into its bouts, or into contiguous blocks.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from klgui.core.progress import Progress
from klgui.data.dataset import Dataset
from klgui.evaluation.duplicates import MOST_VERSIONS, components, resemblance
from klgui.evaluation.look_alikes import look_alike_pairs

FOLDS = 5

_known: WeakKeyDictionary[Dataset, Units] = WeakKeyDictionary()


def together(dataset: Dataset, progress: Progress) -> np.ndarray | None:
    """A number for each sample, equal for those that belong together. None if each stands alone.

    A class that is one unbroken recording or one subject stays one unit: its parts are no independent
    evidence about the class.
    """
    units = units_of(dataset, progress)
    if units.kind == "blocks":
        return units.divided(dataset, FOLDS, units.chained)
    return unless_alone(sources(dataset) if units.kind == "sources" else units.whole)


@dataclass(frozen=True)
class Units:
    """Each array has an entry for each sample."""

    twins: np.ndarray  # equal for copies and look-alikes; within a chain, for copies alone
    chained: np.ndarray  # whether look-alikes chain through its class
    whole: np.ndarray  # equal within a group, a set of twins or a chain
    kind: str  # of the test plan that parts no unit, or as few as can be

    def divided(self, dataset: Dataset, count: int, in_blocks: np.ndarray) -> np.ndarray:
        """`whole`, with each class that lies in one unit as bouts, or as `count` blocks if `in_blocks`."""
        numbers, targets = self.whole.copy(), dataset.truth
        origins = sources(dataset)
        bouts = np.cumsum((np.diff(origins, prepend=0) != 0) | (np.diff(targets, prepend=0) != 0))
        lone = spans(self.whole, dataset) < 2
        for target in np.flatnonzero(lone | (not lone.any())):
            members = np.flatnonzero(targets == target)
            if dataset.is_cut and len(np.unique(bouts[members])) > 1:
                numbers[members] = numbers.max() + 1 + bouts[members]
            elif in_blocks[members].any():
                atoms = (self.twins if lone[target] else self.whole)[members]
                numbers[members] = numbers.max() + 1 + equal_runs(atoms, count)
        return np.unique(numbers, return_inverse=True)[1]


def units_of(dataset: Dataset, progress: Progress) -> Units:
    """The first call on a data set's samples looks at them all."""
    if (known := _known.get(dataset)) is None:
        twins, chained = twins_of([dataset], progress.part(0, 1, "Looking for copies"))
        whole = _joined(dataset.groups, np.where(chained, len(twins) + dataset.truth, twins))
        kind = "blocks"
        if not chained.any() and _suffices(whole, dataset):
            alone = dataset.groups is None and unless_alone(whole[dataset.truth >= 0]) is None
            kind = "kfold" if alone else "grouped"
        elif not chained.any() and dataset.is_cut and _suffices(sources(dataset), dataset):
            kind = "sources"  # with one subject, each of its recordings can still stay whole
        known = _known[dataset] = Units(twins, chained, whole, kind)
    return known


def twins_of(datasets: Sequence[Dataset], progress: Progress) -> tuple[np.ndarray, np.ndarray]:
    """`Units.twins` and `Units.chained`, for the data sets' samples end to end."""
    found = resemblance([sample.content for dataset in datasets for sample in dataset.samples], progress)
    targets = np.concatenate([dataset.truth for dataset in datasets])
    copies = twins = found["copies"]
    # Where the subjects are named, a likeness between two of them is what the test is about.
    if "detail" in found and not datasets[0].labelling.group_field:
        pairs = look_alike_pairs(found["detail"].astype(np.float32), found["outstanding"], targets)
        twins = components(copies[pairs], len(copies))[copies]

    def fills_its_class(numbers: np.ndarray) -> np.ndarray:
        cells = np.unique(numbers * (targets.max() + 2) + targets + 1, return_inverse=True)[1]
        least = np.maximum(np.bincount(targets + 1)[targets + 1] / 2, MOST_VERSIONS)
        return (np.bincount(cells)[cells] > least) & (targets >= 0)

    chained = np.isin(targets, targets[fills_its_class(twins)])
    within = np.where(fills_its_class(copies), len(copies) + np.arange(len(copies)), copies)
    twins = np.unique(np.where(chained, len(copies) + within, twins), return_inverse=True)[1]
    return twins, chained & (datasets[0].groups is None)


def sources(dataset: Dataset) -> np.ndarray:
    """The recording or image of each piece, as a number."""
    return np.unique([s.piece.source if s.piece else "" for s in dataset.samples], return_inverse=True)[1]


def spans(numbers: np.ndarray, dataset: Dataset) -> np.ndarray:
    """In how many units each class lies."""
    used, count = dataset.truth >= 0, len(dataset.classes)
    return np.bincount(np.unique(numbers[used] * count + dataset.truth[used]) % count, minlength=count)


def equal_runs(numbers: np.ndarray, count: int) -> np.ndarray:
    """Each entry's run, of `count` in a row that are about equal. Equal numbers share one."""
    _, first, inverse, sizes = np.unique(numbers, return_index=True, return_inverse=True, return_counts=True)
    order, middles = np.argsort(first), np.empty(len(first))
    middles[order] = sizes[order].cumsum() - sizes[order] / 2
    return (count * middles / len(numbers)).astype(np.intp)[inverse]


def unless_alone(numbers: np.ndarray) -> np.ndarray | None:
    return numbers if len(np.unique(numbers)) < len(numbers) else None


def _suffices(numbers: np.ndarray, dataset: Dataset) -> bool:
    """Whether whole units can test at least two classes, and half of those with several samples."""
    several = int(np.sum(spans(np.arange(len(numbers)), dataset) > 1))
    return int(np.sum(spans(numbers, dataset) > 1)) >= max(min(several, 2), several / 2)


def _joined(groups: np.ndarray | None, twins: np.ndarray) -> np.ndarray:
    """A group joins those that hold its twins only if it is mostly their copy, or all would soon be one."""
    if groups is None:
        return np.unique(twins, return_inverse=True)[1]
    first = np.unique(twins, return_index=True)[1]
    links = np.column_stack([groups, groups[first[twins]]])
    shared = np.isin(twins, twins[links[:, 0] != links[:, 1]])
    is_copy = np.bincount(groups, shared) > np.bincount(groups) / 2
    return components(links[is_copy[groups]], groups.max() + 1)[groups]
