"""Test plans: which samples train and which test."""

from __future__ import annotations

import re
import warnings
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from klgui.core.diagnostics import ChooseColumn
from klgui.core.errors import KlguiError
from klgui.core.limits import MAX_SPLITS
from klgui.core.text import counted, listed
from klgui.data.dataset import Dataset

FOLDS = 5
FORMS = "holdout:0.3x20, kfold:5, views:4, grouped:5, sources:5 or given"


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
                raise KlguiError(
                    f"In the split {text}, the training share must lie between 0 and 1.", "bad_split"
                )
        elif match := re.fullmatch(r"(kfold|grouped|sources|views):([0-9]{1,12})", text):
            plan = cls(match[1], int(match[2]))
        else:
            raise KlguiError(f"There is no split '{text}'. Write it like {FORMS}.", "bad_split")
        least = 2 if plan.kind in ("kfold", "grouped", "sources") else 1
        if plan.count < least or plan.splits > MAX_SPLITS:
            raise KlguiError(
                f"In the split {text}, the count must be from {least} to {MAX_SPLITS:,}.", "bad_split"
            )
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
            "views": f"{counted(self.count, 'evenly spaced sample')} per class to train; the rest test.",
            "given": "The data's own train folder trains, and its test folder tests.",
        }[self.kind]

    def split(self, dataset: Dataset, seed: int) -> list[Split]:
        """Classes are dealt in the data's own order, so arranging them in a tree changes no split.

        Model-made labels take no part. They are no truth, and their model has seen the test samples' labels.
        """
        members = [rows[dataset.truth[rows] >= 0] for rows in class_members(dataset)]
        self._check_sizes(dataset, members)
        members = [members[place] for place in dataset.tree.own_order()]
        used = np.flatnonzero(dataset.truth >= 0)
        trains = self._training_parts(dataset, members, used, np.random.default_rng(seed))
        return [Split(np.sort(train), np.setdiff1d(used, train)) for train in trains]

    def _check_sizes(self, dataset: Dataset, members: list[np.ndarray]) -> None:
        least = {"kfold": self.count, "views": self.count + 1, "given": 1}.get(self.kind, 2)
        small = [
            f"'{name}' has {len(m)}"
            for name, m in zip(dataset.classes, members, strict=True)
            if len(m) < least
        ]
        if small:
            made = " Labels that a model made do not count." * bool((dataset.truth != dataset.targets).any())
            raise KlguiError(
                f"The split {self} needs at least {least} samples in every class of {dataset.name}, but "
                f"{listed(small, 5)}.{made} Choose another split, add samples, or leave the class out.",
                "bad_split",
            )

    def _training_parts(
        self, dataset: Dataset, members: list[np.ndarray], used: np.ndarray, random: np.random.Generator
    ) -> list[np.ndarray]:
        if self.kind == "views":
            return [np.concatenate([m[np.arange(self.count) * len(m) // self.count] for m in members])]
        if self.kind == "holdout":
            sizes = [int(np.clip(round(self.share * len(m)), 1, len(m) - 1)) for m in members]
            return [
                np.concatenate([random.permutation(m)[:size] for m, size in zip(members, sizes, strict=True)])
                for _ in range(self.count)
            ]
        if self.kind == "kfold":
            dealt = np.concatenate([random.permutation(m) for m in members])
            return [dealt[np.arange(len(dealt)) % self.count != fold] for fold in range(self.count)]
        if self.kind == "sources":
            if not dataset.is_cut:
                raise KlguiError(f"The split {self} needs windows or tiles.", "bad_split")
            return self._grouped(dataset.with_labelling(dataset.labelling.with_group("")), used, random)
        return self._grouped(dataset, used, random) if self.kind == "grouped" else [_given(dataset, used)]

    def _grouped(self, dataset: Dataset, used: np.ndarray, random: np.random.Generator) -> list[np.ndarray]:
        from sklearn.model_selection import StratifiedGroupKFold

        if dataset.groups is None:
            advice = "Name a column with {flag}, or take them from the folders with --level."
            text = f"The split {self} needs groups, and {dataset.name} has none."
            raise KlguiError(text, "no_groups", ChooseColumn("group", advice=advice))
        groups, targets = np.unique(dataset.groups[used], return_inverse=True)[1], dataset.targets[used]
        if groups.max() + 1 < self.count:
            raise KlguiError(
                f"The split {self} needs at least {self.count} groups, but there are {groups.max() + 1}.",
                "bad_split",
            )
        alone = [name for place, name in enumerate(dataset.classes) if len(set(groups[targets == place])) < 2]
        if alone:
            raise KlguiError(
                f"The split {self} needs every class in at least two groups, but {listed(alone, 5)} "
                "lies in one, so it could never be both learned and tested.",
                "bad_split",
            )
        if np.bincount(targets).max() < self.count:
            raise KlguiError(
                f"The split {self} needs a class with at least {self.count} samples.", "bad_split"
            )
        folds = StratifiedGroupKFold(self.count)
        ranks = np.argsort(dataset.tree.own_order())[targets]
        shuffled = random.permutation(groups.max() + 1)[groups]
        with warnings.catch_warnings():
            # A class with fewer samples than folds is simply not tested in each.
            warnings.filterwarnings("ignore", "The least populated class")
            return [used[train] for train, test in folds.split(used, ranks, shuffled) if len(test)]


def default_plan(dataset: Dataset, seed: int = 0) -> Plan:
    """The data's own split, or else folds of whole groups, or else folds; fewer than five where need be.

    Where the data's own split parts a group, whole groups come first.
    """
    used = np.flatnonzero(dataset.truth >= 0)
    own = has_own_split(dataset)
    if own and dataset.groups is not None:
        trains = np.array([dataset.samples[index].part == "train" for index in used])
        groups = dataset.groups[used]
        if np.isin(groups[~trains], groups[trains]).any():
            return grouped_plan(dataset, seed) or Plan("given")
    if own:
        return Plan("given")
    smallest = int(np.bincount(dataset.targets[used], minlength=len(dataset.classes) or 1).min())
    whole = grouped_plan(dataset, seed)
    if not whole and dataset.is_cut:  # with one subject, each of its recordings can still stay whole
        whole = grouped_plan(dataset, seed, "sources")
    return whole or Plan("kfold", int(np.clip(smallest, 2, FOLDS)))


def grouped_plan(dataset: Dataset, seed: int, kind: str = "grouped") -> Plan | None:
    """The most folds of whole groups, up to five, that train every class. None if there are no such."""
    if dataset.groups is None:
        return None
    for count in range(FOLDS, 1, -1):
        with suppress(KlguiError):
            splits = Plan(kind, count).split(dataset, seed)
            if all(len(np.unique(dataset.targets[split.train])) == len(dataset.classes) for split in splits):
                return Plan(kind, count)
    return None


def has_own_split(dataset: Dataset) -> bool:
    """Whether each sample in use lies in a train or a test part, and two classes or more train."""
    used = [
        (s.part, target)
        for s, target in zip(dataset.samples, dataset.truth.tolist(), strict=True)
        if target >= 0
    ]
    trained = {target for part, target in used if part == "train"}
    return {part for part, _ in used} == {"train", "test"} and len(trained) > 1


def class_members(dataset: Dataset) -> list[np.ndarray]:
    """The samples of each class, of which there must be two or more."""
    if len(dataset.classes) < 2:
        found = f"only one class, '{dataset.classes[0]}'" if dataset.classes else "no class in use"
        raise KlguiError(f"{dataset.name} has {found}. Classifying needs at least two.", "bad_split")
    return [np.flatnonzero(dataset.targets == place) for place in range(len(dataset.classes))]


def _given(dataset: Dataset, used: np.ndarray) -> np.ndarray:
    parts = np.array([dataset.samples[index].part or "" for index in used])
    if set(parts) != {"train", "test"}:
        raise KlguiError(
            f"The split 'given' needs every sample of {dataset.name} in a train or a test folder.",
            "bad_split",
        )
    return used[parts == "train"]
