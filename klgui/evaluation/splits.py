"""Test plans: which samples train and which test."""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy as np

from klgui.core.errors import KlguiError
from klgui.core.limits import MAX_SPLITS
from klgui.core.text import counted, listed
from klgui.data.dataset import Dataset

FORMS = "holdout:0.3x20, kfold:5, views:4, grouped:5 or given"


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
        elif match := re.fullmatch(r"(kfold|grouped|views):([0-9]{1,12})", text):
            plan = cls(match[1], int(match[2]))
        else:
            raise KlguiError(f"There is no split '{text}'. Write it like {FORMS}.", "bad_split")
        least = 2 if plan.kind in ("kfold", "grouped") else 1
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
            "views": f"{counted(self.count, 'evenly spaced sample')} per class to train; the rest test.",
            "given": "The data's own train folder trains, and its test folder tests.",
        }[self.kind]

    def split(self, dataset: Dataset, seed: int) -> list[Split]:
        members = class_members(dataset)
        self._check_sizes(dataset, members)
        used = np.flatnonzero(dataset.targets >= 0)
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
            raise KlguiError(
                f"The split {self} needs at least {least} samples in every class of {dataset.name}, but "
                f"{listed(small, 5)}. Choose another split, add samples, or leave the class out.",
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
        return self._grouped(dataset, used, random) if self.kind == "grouped" else [_given(dataset, used)]

    def _grouped(self, dataset: Dataset, used: np.ndarray, random: np.random.Generator) -> list[np.ndarray]:
        from sklearn.model_selection import StratifiedGroupKFold

        samples = [dataset.samples[index] for index in used]
        if all(sample.group is None for sample in samples):
            raise KlguiError(
                f"The split {self} needs groups, and {dataset.name} has none. "
                "Name a column with --column group=HEADER, or take them from the folders with --level.",
                "bad_split",
            )
        # A sample with no group stands alone.
        names = [f"s{sample.name}" if sample.group is None else f"g{sample.group}" for sample in samples]
        groups, targets = np.unique(names, return_inverse=True)[1], dataset.targets[used]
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
        shuffled = random.permutation(groups.max() + 1)[groups]
        return [used[train] for train, test in folds.split(used, targets, shuffled) if len(test)]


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
