"""What a run leaves: every decision on a test sample, and the confusion matrices that follow from them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import msgspec
import numpy as np

from klgui.classifiers.model import Branching
from klgui.classifiers.recipe import ResolvedMethod
from klgui.core.diagnostics import Diagnostic, sentences
from klgui.data.labelling import Labelling
from klgui.evaluation.description import RunDescription
from klgui.evaluation.splits import Split

VIEWS = "views"  # the key of a fused head's shares, among what it tuned


@dataclass(frozen=True, eq=False)
class PredictionTable:
    """A row for each test sample in each split. Scored by event, a row stands for `count` like events."""

    split: np.ndarray
    sample: np.ndarray  # a place in `RunResult.samples`
    truth: np.ndarray
    predicted: np.ndarray
    confidence: np.ndarray  # the score of the predicted class
    choices: np.ndarray  # (rows, stages)
    count: np.ndarray
    scores: np.ndarray | None = None  # (rows, classes); None in older runs, and where they would be too many
    on_defect: np.ndarray | None = None  # 1 where the peak lies on the true defect, 0 if not, -1 without one


@dataclass(frozen=True, eq=False)
class Confusion:
    """Rows are the truth. A rate is NaN where nothing was counted."""

    rows: tuple[str, ...]
    columns: tuple[str, ...]
    right: np.ndarray  # for each row, the column that is its right answer
    row_of: np.ndarray  # for each decision, its row here; -1 if it takes no part
    column_of: np.ndarray
    events: np.ndarray  # that each decision stands for

    @cached_property
    def counts(self) -> np.ndarray:
        counts, inside = np.zeros((len(self.rows), len(self.columns)), np.int64), self.row_of >= 0
        np.add.at(counts, (self.row_of[inside], self.column_of[inside]), self.events[inside])
        return counts

    @property
    def hits(self) -> np.ndarray:
        return self.counts[np.arange(len(self.rows)), self.right]

    @property
    def recall(self) -> np.ndarray:
        return _rate(self.hits, self.counts.sum(1))

    @property
    def precision(self) -> np.ndarray:
        return _rate(np.bincount(self.right, self.hits, len(self.columns)), self.counts.sum(0))

    @property
    def row_shares(self) -> np.ndarray:
        return _rate(self.counts, self.counts.sum(1, keepdims=True))

    @property
    def accuracy(self) -> float:
        return float(_rate(self.hits.sum(), self.counts.sum()))

    @property
    def balanced_accuracy(self) -> float:
        tested = self.counts.any(1)
        return float(self.recall[tested].mean()) if tested.any() else float("nan")

    def cell(self, row: int, column: int) -> np.ndarray:
        """The decisions behind a cell."""
        return np.flatnonzero((self.row_of == row) & (self.column_of == column))


@dataclass(frozen=True, eq=False, kw_only=True)
class RunResult:
    """Plain values and arrays, which need neither the data nor the models."""

    description: RunDescription
    title: str
    parameters: dict[str, Any]
    method: ResolvedMethod | None  # None where it is not on record; today's then stands in
    classes: tuple[str, ...]
    branchings: tuple[Branching, ...]  # just one if flat
    samples: tuple[str, ...]  # names: of the test data where there is one, else of all the data
    groups: np.ndarray | None  # of those samples, as `Plan.units`
    splits: tuple[Split, ...]
    decisions: PredictionTable
    train_sizes: tuple[int, ...]
    tuned: tuple[tuple[dict[str, Any], ...], ...]  # what each split's each stage chose
    data_digest: str
    diagnostics: tuple[Diagnostic, ...]
    seconds: float

    @property
    def warnings(self) -> tuple[str, ...]:
        return sentences(self.diagnostics)

    def chosen(self, stage: int | None = None) -> list[dict[str, Any]]:
        """What was tuned in each split, for one stage or for all."""
        return [chosen for split in self.tuned for chosen in (split if stage is None else [split[stage]])]

    def view_shares(self, stage: int | None = None) -> dict[str, float]:
        """How much each fused view counted, largest first: the mean over splits and stages."""
        weighed = [chosen[VIEWS] for chosen in self.chosen(stage) if VIEWS in chosen]
        titles = dict.fromkeys(title for views in weighed for title in views)
        shares = {title: sum(views.get(title, 0.0) for views in weighed) / len(weighed) for title in titles}
        return dict(sorted(shares.items(), key=lambda item: -item[1]))

    def renamed(self, labelling: Labelling) -> RunResult:
        """Under the names and colours of a labelling that gives the same results."""
        description = msgspec.structs.replace(self.description, labelling=labelling)
        pairs = zip(self.description.tree.walk(), description.tree.walk(), strict=True)
        names = {old.name: new.name for old, new in pairs}
        forks = tuple(
            Branching(names[fork.node], tuple(names[name] for name in fork.choices), fork.choice_of)
            for fork in self.branchings
        )
        classes = tuple(names[name] for name in self.classes)
        return replace(self, description=description, classes=classes, branchings=forks)

    @cached_property
    def confusion(self) -> Confusion:
        """End to end, over all splits."""
        return self.confusion_where(np.ones(len(self.decisions.truth), bool))

    def confusion_where(self, chosen: np.ndarray) -> Confusion:
        made, names = self.decisions, self.classes
        truth = np.where(chosen, made.truth, -1)
        return Confusion(names, names, np.arange(len(names)), truth, made.predicted, made.count)

    def stage(self, place: int) -> Confusion:
        """One stage, on the samples that truly belong under its node."""
        made, fork = self.decisions, self.branchings[place]
        truth = np.array(fork.choice_of)[made.truth]
        right = np.arange(len(fork.choices))
        return Confusion(fork.choices, fork.choices, right, truth, made.choices[:, place], made.count)

    def stage_in_detail(self, place: int) -> Confusion:
        """The true classes under a stage's node, against its choices."""
        made, fork = self.decisions, self.branchings[place]
        choice_of = np.array(fork.choice_of)
        below = choice_of >= 0
        rows = tuple(name for name, inside in zip(self.classes, below, strict=True) if inside)
        row_of = np.where(below, np.cumsum(below) - 1, -1)[made.truth]
        return Confusion(rows, fork.choices, choice_of[below], row_of, made.choices[:, place], made.count)

    @cached_property
    def split_scores(self) -> np.ndarray:
        """Accuracy and balanced accuracy in each split, shape (splits, 2)."""
        parts = (self.confusion_where(self.decisions.split == split) for split in range(len(self.splits)))
        return np.array([(part.accuracy, part.balanced_accuracy) for part in parts])

    @property
    def accuracy(self) -> float:
        return float(self.split_scores[:, 0].mean()) if self.repeated else self.confusion.accuracy

    @property
    def balanced_accuracy(self) -> float:
        return float(self.split_scores[:, 1].mean()) if self.repeated else self.confusion.balanced_accuracy

    @property
    def chance(self) -> float:
        """The balanced accuracy of guessing among the classes that were tested."""
        return 1 / len(np.unique(self.decisions.truth))

    @property
    def repeated(self) -> bool:
        """Holdouts are repeats, whose scores are averaged. Folds together make one repeat."""
        return self.description.test is None and self.description.split.startswith("holdout")


@dataclass(frozen=True, eq=False)
class PartialRun:
    """A run under way. It is only ever shown, and never ranked, saved or exported."""

    so_far: RunResult  # of the splits that have finished
    splits: int  # in all


def _rate(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return np.where(whole > 0, part / np.maximum(whole, 1), np.nan)


@dataclass(frozen=True)
class GradeScores:
    """For ordered classes, where a near miss is less wrong than a far one. Each decision counts once."""

    grades: list[str]  # from low to high
    mean_error: float  # in steps
    within_one: float
    weighted_kappa: float  # Cohen's, with quadratic weights; NaN where chance could not be wrong

    @property
    def sentence(self) -> str:
        kappa = "undefined" if np.isnan(self.weighted_kappa) else f"{self.weighted_kappa:z.2f}"
        return (
            f"Answers are {self.mean_error:.2f} steps off on average, and {self.within_one:.1%} are within "
            f"one grade. Weighted kappa is {kappa} (1 is perfect, 0 is chance)."
        )


def grade_scores(result: RunResult) -> GradeScores | None:
    """None unless the classes are ordered."""
    if not (steps := result.description.tree.steps()):
        return None
    shares = result.confusion.counts / result.confusion.counts.sum()
    gaps = np.abs(np.subtract.outer(steps, steps))
    by_chance = shares.sum(axis=1) @ gaps**2 @ shares.sum(axis=0)
    return GradeScores(
        [result.classes[place] for place in np.argsort(steps)],
        float((shares * gaps).sum()),
        float(1 - shares[gaps > 1].sum()),
        float(1 - (shares * gaps**2).sum() / by_chance) if by_chance else np.nan,
    )
