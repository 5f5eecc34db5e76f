"""Test plans: which samples train and which test."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from klgui.core.diagnostics import ChooseColumn
from klgui.core.errors import KlguiError
from klgui.core.limits import MAX_SPLITS
from klgui.core.progress import Progress
from klgui.core.text import counted, listed
from klgui.data.dataset import Dataset
from klgui.evaluation.units import FOLDS, equal_runs, sources, spans, twins_of, units_of, unless_alone

KEEPING_UNITS = ("grouped", "sources", "blocks")  # the kinds of plan that part no unit
FORMS = "holdout:0.3x20, kfold:5, views:4, grouped:5, sources:5, blocks:5 or given"


@dataclass(frozen=True)
class Split:
    """Indices into the data set's samples."""

    train: np.ndarray
    test: np.ndarray


@dataclass(frozen=True)
class Plan:
    """`given` is the data's own train and test folders."""

    kind: str
    count: int = 1  # repeats, folds or views
    share: float = 0.0  # of each class that trains, for holdout

    @classmethod
    def parse(cls, text: str) -> Plan:
        text = text.strip().lower()
        if text == "given":
            return cls(text)
        if match := re.fullmatch(r"holdout:([0-9]*\.?[0-9]+)(?:x([0-9]{1,12}))?", text):
            plan = cls("holdout", int(match[2] or 1), float(match[1]))
            if not 0 < plan.share < 1:
                raise _refusal(f"In the split {text}, the training share must lie between 0 and 1.")
        elif match := re.fullmatch(r"(kfold|grouped|sources|blocks|views):([0-9]{1,12})", text):
            plan = cls(match[1], int(match[2]))
        else:
            raise _refusal(f"There is no split '{text}'. Write it like {FORMS}.")
        least = 2 if plan.kind in ("kfold", *KEEPING_UNITS) else 1
        if plan.count < least or plan.splits > MAX_SPLITS:
            raise _refusal(f"In the split {text}, the count must be from {least} to {MAX_SPLITS:,}.")
        return plan

    def __str__(self) -> str:
        if self.kind == "holdout":
            return f"holdout:{np.format_float_positional(self.share)}x{self.count}"
        return self.kind if self.kind == "given" else f"{self.kind}:{self.count}"

    @property
    def splits(self) -> int:
        return 1 if self.kind in ("views", "given") else self.count

    @property
    def sentence(self) -> str:
        return {
            "holdout": f"{self.share:.0%} of each class trains, the rest tests. "
            f"{counted(self.count, 'repeat')}.",
            "kfold": f"Each class is cut into {self.count} parts. Each tests once; the others train.",
            "grouped": f"{self.count} parts of whole groups. Each tests once; the others train.",
            "sources": f"{self.count} parts of whole recordings or images. Each tests once.",
            "blocks": f"Each class is cut into {self.count} contiguous blocks, and each tests once. "
            "The score holds for other stretches of the same series or subjects, not for new ones.",
            "views": f"{counted(self.count, 'evenly spaced sample')} per class to train; the rest test.",
            "given": "The data's own train folder trains, and its test folder tests.",
        }[self.kind]

    def split(self, dataset: Dataset, seed: int) -> list[Split]:
        """Classes are dealt in the data's own order, so arranging them in a tree changes no split.

        A class that is too small to be both learned and tested only trains. Model-made labels take no part:
        they are no truth, and their model has seen the test samples' labels.
        """
        members = [rows[dataset.truth[rows] >= 0] for rows in class_members(dataset, 1)]
        units: Any = self.units(dataset)
        testable, used = self._testable(dataset, units), np.flatnonzero(dataset.truth >= 0)
        members = [members[place] for place in dataset.tree.own_order() if testable[place]]
        tested, random = used[testable[dataset.truth[used]]], np.random.default_rng(seed)
        if self.kind in KEEPING_UNITS:
            folds = self._folds(dataset, units, members, tested, random)
            return [_kept_apart(dataset, used, tested[folds == fold], units) for fold in np.unique(folds)]
        if self.kind == "given":
            if not has_own_split(dataset, 0):
                where = "in a train or a test folder"
                raise _refusal(f"The split 'given' needs every sample of {dataset.name} {where}.")
            trains = _trains(dataset, used)
            return [without_copies(Split(used[trains], used[~trains]), [dataset], Progress())]
        tests = (np.setdiff1d(tested, train) for train in self._training_parts(members, random))
        return [Split(np.setdiff1d(used, test), test) for test in tests]

    def units(self, dataset: Dataset) -> np.ndarray | None:
        """What tuning leaves out together, and intervals count. None if that is single samples."""
        if self.kind not in (*KEEPING_UNITS, "given"):
            return dataset.groups
        if self.kind == "sources":
            if not dataset.is_cut:
                raise _refusal(f"The split {self} needs windows or tiles.")
            return sources(dataset)
        units = units_of(dataset, Progress())
        if self.kind == "blocks" or (self.kind == "given" and units.kind == "blocks"):
            count = self.count if self.kind == "blocks" else FOLDS
            return units.divided(dataset, count, np.ones(len(dataset.samples), bool))
        return unless_alone(units.whole) if dataset.groups is None else units.whole

    def _testable(self, dataset: Dataset, units: np.ndarray | None) -> np.ndarray:
        """For each class. At least two must be."""
        least = {"kfold": self.count, "views": self.count + 1, "given": 1}.get(self.kind, 2)
        numbers, noun = np.arange(len(dataset.samples)), "samples"
        if self.kind in KEEPING_UNITS:
            if units is None:
                advice = "Name a column with {flag}, or take them from the folders with --level."
                text = f"The split {self} needs groups, and {dataset.name} has none."
                raise KlguiError(text, "no_groups", ChooseColumn("group", advice=advice))
            numbers, noun = units, "distinct samples" if self.kind == "blocks" else "groups"
        sizes = spans(numbers, dataset)
        if np.count_nonzero(sizes >= least) < min(len(sizes), 2):
            small = [f"'{name}' has {n}" for name, n in zip(dataset.classes, sizes, strict=True) if n < least]
            made = " Labels that a model made do not count." * bool((dataset.truth != dataset.targets).any())
            raise _refusal(
                f"The split {self} needs at least {least} {noun} in two classes of {dataset.name}, but "
                f"{listed(small, 5)}.{made} Choose another split, or add samples."
            )
        return sizes >= least

    def _training_parts(self, members: list[np.ndarray], random: np.random.Generator) -> list[np.ndarray]:
        if self.kind == "views":
            return [np.concatenate([m[np.arange(self.count) * len(m) // self.count] for m in members])]
        if self.kind == "holdout":
            sizes = [int(np.clip(round(self.share * len(m)), 1, len(m) - 1)) for m in members]
            return [
                np.concatenate([random.permutation(m)[:size] for m, size in zip(members, sizes, strict=True)])
                for _ in range(self.count)
            ]
        dealt = np.concatenate([random.permutation(m) for m in members])
        return [dealt[np.arange(len(dealt)) % self.count != fold] for fold in range(self.count)]

    def _folds(
        self,
        dataset: Dataset,
        units: np.ndarray,
        members: list[np.ndarray],
        tested: np.ndarray,
        random: np.random.Generator,
    ) -> np.ndarray:
        """One for each sample in `tested`."""
        if self.kind != "blocks" and dataset.groups is not None:
            ranks = np.argsort(dataset.tree.own_order())[dataset.targets[tested]]
            return self._stratified(np.unique(units[tested], return_inverse=True)[1], ranks, random)
        # The units that klgui found may be very many, and seldom hold several classes.
        folds = np.empty(units.max() + 1, np.intp)
        for place, rows in enumerate(members):
            own = units[rows]
            if self.kind == "grouped":
                own = own[np.argsort(random.random(len(folds))[own], kind="stable")]
            folds[own] = (equal_runs(own, self.count) + place * (self.kind == "grouped")) % self.count
        return folds[units[tested]]

    def _stratified(self, groups: np.ndarray, targets: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """Each group goes to the fold that has least of its classes so far, the most one-sided first."""
        if (count := groups.max() + 1) < self.count:
            raise _refusal(f"The split {self} needs at least {self.count} groups, but there are {count}.")
        if np.bincount(targets).max() < self.count:
            raise _refusal(f"The split {self} needs a class with at least {self.count} samples.")
        shuffled = random.permutation(count)[groups]
        targets = np.unique(targets, return_inverse=True)[1]
        counts = np.zeros((count, targets.max() + 1))
        np.add.at(counts, (shuffled, targets), 1)
        held, folds = np.zeros((self.count, counts.shape[1])), np.empty(len(counts), np.intp)
        totals = counts.sum(0)
        for group in np.argsort(-counts.std(1), kind="stable"):
            own = counts[group]
            # For each fold that might take it: how unevenly each class would then be spread.
            squares = (held**2).sum(0) + 2 * held * own + own**2
            spread = (np.sqrt(self.count * squares - (held.sum(0) + own) ** 2) / totals).sum(1)
            folds[group] = np.where(np.isclose(spread, spread.min()), held.sum(1), np.inf).argmin()
            held[folds[group]] += own
        return folds[shuffled]


def default_plan(dataset: Dataset, seed: int = 0, progress: Progress | None = None) -> Plan:
    """The data's own split, unless it parts a group. Or else up to five folds that part no unit."""
    used = np.flatnonzero(dataset.truth >= 0)
    if own := has_own_split(dataset):
        trains = _trains(dataset, used)
        groups = used if dataset.groups is None else dataset.groups[used]
        if not np.isin(groups[~trains], groups[trains]).any():
            return Plan("given")
    sizes = np.bincount(dataset.truth[used])
    kind = units_of(dataset, progress or Progress()).kind if sizes.any() else "kfold"
    if kind == "kfold":
        return Plan(kind, int(sizes[sizes > 1].min(initial=FOLDS)))
    for count in range(FOLDS, 1, -1) if kind != "blocks" else ():
        with suppress(KlguiError):
            splits = Plan(kind, count).split(dataset, seed)
            if all(np.isin(dataset.truth[s.test], dataset.truth[s.train]).all() for s in splits):
                return Plan(kind, count)
    return Plan("given") if own else Plan("blocks", FOLDS)


def without_copies(split: Split, datasets: Sequence[Dataset], progress: Progress) -> Split:
    """With no test sample that has a twin in training, unless too few would be left to test.

    The last of `datasets` holds the test samples, and the first the training samples.
    """
    twins, tested = twins_of(datasets, progress)[0], datasets[-1]
    fresh = split.test[~np.isin(twins[-len(tested.samples) :][split.test], twins[split.train])]
    before, after = (len(np.unique(tested.truth[test])) for test in (split.test, fresh))
    return Split(split.train, fresh) if after >= min(before, 2) else split


def _kept_apart(dataset: Dataset, used: np.ndarray, test: np.ndarray, units: np.ndarray) -> Split:
    """All train but those that share a unit, a twin or a moment of a recording with a test sample."""
    twins = units_of(dataset, Progress()).twins
    train = used[~np.isin(units[used], units[test]) & ~np.isin(twins[used], twins[test])]
    pieces = [sample.piece for sample in dataset.samples if sample.piece]
    if pieces and (length := pieces[0].end - pieces[0].start):
        starts = np.array([piece.start for piece in pieces])
        starts += sources(dataset) * (starts.max() + 2 * length)  # all recordings on one time line
        tested, reach = np.sort(starts[test]), length * (1 - 1e-4)
        before, after = (tested.searchsorted(starts[train] + side) for side in (-reach, reach))
        train = train[before == after]
    return Split(train, test)


def has_own_split(dataset: Dataset, least: int = 2) -> bool:
    """Whether each sample in use lies in a train or a test part, and at least so many classes train."""
    used = np.flatnonzero(dataset.truth >= 0)
    parts = {dataset.samples[index].part for index in used.tolist()}
    return parts == {"train", "test"} and len(set(dataset.truth[used[_trains(dataset, used)]])) >= least


def _trains(dataset: Dataset, used: np.ndarray) -> np.ndarray:
    return np.array([dataset.samples[index].part == "train" for index in used])


def class_members(dataset: Dataset, least: int) -> list[np.ndarray]:
    """The samples of each class, of which there must be at least so many."""
    if len(dataset.classes) < least:
        found = f"only one class, '{dataset.classes[0]}'" if dataset.classes else "no class in use"
        advice = " The method one-class learns from one." * len(dataset.classes)
        raise _refusal(f"{dataset.name} has {found}. Classifying needs at least two.{advice}")
    return [np.flatnonzero(dataset.targets == place) for place in range(len(dataset.classes))]


def _refusal(text: str) -> KlguiError:
    return KlguiError(text, "bad_split")
