"""Any learner, down a class tree. A flat model is the same thing on a tree of one level."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from msgspec import Struct, field

from klgui.classifiers.alarm import Alarm
from klgui.classifiers.declaration import DecisionHead, Learner, NodeProblem, Transformer
from klgui.classifiers.landmarks import LANDMARKS
from klgui.classifiers.leave_one_out import balancing
from klgui.classifiers.one_class import NormalWindows
from klgui.core.errors import KlguiError
from klgui.core.parallel import blocks, single_threaded_blas
from klgui.core.progress import Progress
from klgui.data.tree import ClassTree
from klgui.densities.encoder import Training
from klgui.features.batch import Batch

BLOCK = 2048


class Branching(Struct, frozen=True):
    """A node of the tree at which there is something to decide."""

    node: str
    choices: tuple[str, ...]
    choice_of: tuple[int, ...]  # for each class, the choice that it lies under; -1 if it is elsewhere


def branchings(tree: ClassTree) -> list[Branching]:
    """Root first, parents before children. The tree must hold only classes that are switched on."""
    classes = tree.classes()
    found = []
    for node in tree.walk():
        if len(node.children) > 1:
            under = {leaf.name: place for place, child in enumerate(node.children) for leaf in child.leaves()}
            choices = tuple(child.name for child in node.children)
            found.append(Branching(node.name, choices, tuple(under.get(name, -1) for name in classes)))
    return found


class Stage(Struct, frozen=True, eq=False):
    branching: Branching
    seen_choices: np.ndarray = field(name="taught")  # those with training samples: the head's columns
    head: DecisionHead | None = field(name="rule")  # None where fewer than two had any

    def scores(self, evidence: Any, rows: int, progress: Progress, by_event: bool = False) -> np.ndarray:
        """Shape (rows, choices). With `by_event`, a sequential head's belief after each event."""
        scores = np.zeros((rows, len(self.branching.choices)))
        decide = self.head and (self.head.posteriors if by_event else self.head.scores)
        scores[:, self.seen_choices] = decide(evidence, progress) if decide else 1.0
        return scores


@dataclass(frozen=True)
class Descent:
    """The way down the tree, for each row of the stages' scores."""

    labels: np.ndarray  # (rows,) the class reached by taking the best choice at every stage
    scores: np.ndarray  # (rows, classes): the product of the stages' scores along each class's path
    choices: np.ndarray  # (rows, stages): every stage's answer, also off the path taken
    reached: np.ndarray  # (rows, stages): whether the stage lies on the path taken


@dataclass(frozen=True)
class Prediction:
    """A row for each sample, or for each event where the method scores by event."""

    owners: np.ndarray  # the row's place in the batch
    labels: np.ndarray  # these three as in `Descent`
    scores: np.ndarray
    choices: np.ndarray
    peaks: np.ndarray  # of the least normal place: x and y as shares of the sample's extent, or NaN


class Model(Struct, frozen=True, eq=False):
    """A fitted classifier: one transformer, and a stage for each branching of the class tree."""

    classes: tuple[str, ...]
    transformer: Transformer = field(name="reader")
    stages: tuple[Stage, ...]
    alarm: Alarm | None = None  # where a class is marked as normal

    @classmethod
    def fit(cls, learner: Learner, tree: ClassTree, training: Training, progress: Progress) -> Model:
        """`training.targets` are places in `tree.classes()`. Each branching of the tree gets a head."""
        if len(np.unique(training.targets)) < 2:
            raise KlguiError(
                "The training part holds only one class, and classifying needs at least two.", "one_class"
            )
        share = learner.head_share(training)
        transforming, learning = progress.parts(1 - share, share)
        forks = branchings(tree)
        stages = []
        with single_threaded_blas():
            transformer, evidence = learner.fit_transform(training, transforming)
            for fork, step in zip(forks, learning.parts(*[1] * len(forks)), strict=True):
                answers = np.array(fork.choice_of)[training.targets]
                rows = np.flatnonzero(answers >= 0)
                seen, targets = np.unique(answers[rows], return_inverse=True)
                head = None
                if len(seen) > 1:
                    groups = None if training.groups is None else training.groups[rows]
                    problem = NodeProblem(rows, targets, balancing(training.targets[rows]), groups)
                    head = learner.fit_head(transformer, evidence, problem, step)
                stages.append(Stage(fork, seen, head))
        return cls(tuple(tree.classes()), transformer, tuple(stages))

    @property
    def windows(self) -> NormalWindows | None:
        """Those of good samples, where it has learned any."""
        if isinstance(self.transformer, NormalWindows):
            return self.transformer
        return self.alarm.windows if self.alarm else None

    def tuned(self) -> tuple[dict[str, Any], ...]:
        """What each stage chose from the training part."""
        landmarks = self.transformer.landmarks
        common = {} if landmarks is None else {LANDMARKS.key: len(landmarks)}
        return tuple(stage.head.chosen() | common if stage.head else {} for stage in self.stages)

    def descend(self, stage_scores: Iterable[np.ndarray], rows: int) -> Descent:
        """`stage_scores` gives an array of shape (rows, choices) for each stage in turn."""
        scores = np.ones((rows, len(self.classes)))
        open_classes = np.ones(scores.shape, bool)
        choices = np.empty((rows, len(self.stages)), np.int32)
        reached = np.empty(choices.shape, bool)
        for place, (stage, shares) in enumerate(zip(self.stages, stage_scores, strict=True)):
            choice_of = np.array(stage.branching.choice_of)
            below = choice_of >= 0
            choices[:, place], reached[:, place] = shares.argmax(1), open_classes[:, below].any(1)
            scores[:, below] *= shares[:, choice_of[below]]
            open_classes[:, below] &= choices[:, [place]] == choice_of[below]
        if self.alarm:
            scores = self.alarm.shifted(scores, self.alarm.normal)
            return Descent(scores.argmax(1), scores, choices, reached)
        return Descent(open_classes.argmax(1), scores, choices, reached)

    def predict(
        self,
        batch: Batch,
        progress: Progress,
        origin: Batch | None = None,
        observe: Callable[[Any], None] | None = None,
    ) -> Prediction:
        """`origin`, the training batch if still at hand, only saves work.

        `observe` is given the evidence on each block of samples in turn.
        """

        def predicted(chunk: slice, progress: Progress) -> list[np.ndarray]:
            reading, *deciding = progress.parts(*[1] * (1 + len(self.stages)))
            evidence = self.transformer.transform(some := batch.take(chunk), origin, reading)
            if observe:
                observe(evidence)
            owners = self.transformer.owners(evidence)
            owners = np.arange(len(some)) if owners is None else owners
            rows, steps = len(owners), zip(self.stages, deciding, strict=True)
            found = self.descend((stage.scores(evidence, rows, step) for stage, step in steps), rows)
            peaks = np.full((rows, 2), np.nan)
            if isinstance(self.transformer, NormalWindows):
                peaks = evidence[:, 1:]
            elif self.windows:
                peaks = self.windows.transform(some, None, progress.silent())[owners, 1:]
            return [owners + chunk.start, found.labels, found.scores, found.choices, peaks]

        chunks = blocks(len(batch), BLOCK)
        with single_threaded_blas():
            parts = list(map(predicted, chunks, progress.parts(*(c.stop - c.start for c in chunks))))
        return Prediction(*map(np.concatenate, zip(*parts, strict=True)))
