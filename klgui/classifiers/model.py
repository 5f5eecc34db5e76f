"""Any learner, down a class tree. A flat model is the same thing on a tree of one level."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from msgspec import Struct

from klgui.classifiers.declaration import DecisionHead, Learner, NodeProblem, Transformer
from klgui.classifiers.leave_one_out import balancing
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
    taught: np.ndarray  # the choices that had training samples, which are the rule's columns
    rule: DecisionHead | None  # None where fewer than two had

    def scores(self, evidence: Any, rows: int, progress: Progress) -> np.ndarray:
        scores = np.zeros((rows, len(self.branching.choices)))
        scores[:, self.taught] = self.rule.scores(evidence, progress) if self.rule else 1.0
        return scores


@dataclass(frozen=True)
class Prediction:
    """A row for each sample, or for each event where the method scores by event."""

    owners: np.ndarray  # the row's place in the batch
    labels: np.ndarray  # the class reached by taking the best choice at every stage
    scores: np.ndarray  # (rows, classes): the product of the stages' scores along each class's path
    choices: np.ndarray  # (rows, stages): every stage's answer, also off the path taken


class Model(Struct, frozen=True, eq=False):
    classes: tuple[str, ...]
    reader: Transformer
    stages: tuple[Stage, ...]

    @classmethod
    def fit(cls, learner: Learner, tree: ClassTree, training: Training, progress: Progress) -> Model:
        if len(np.unique(training.targets)) < 2:
            raise KlguiError(
                "The training part holds only one class, and classifying needs at least two.", "one_class"
            )
        studying, learning = progress.parts(12, 1)
        forks = branchings(tree)
        stages = []
        with single_threaded_blas():
            reader, evidence = learner.study(training, studying)
            for fork, step in zip(forks, learning.parts(*[1] * len(forks)), strict=True):
                answers = np.array(fork.choice_of)[training.targets]
                rows = np.flatnonzero(answers >= 0)
                taught, targets = np.unique(answers[rows], return_inverse=True)
                rule = None
                if len(taught) > 1:
                    decision = NodeProblem(rows, targets, balancing(training.targets[rows]))
                    rule = learner.learn(reader, evidence, decision, step)
                stages.append(Stage(fork, taught, rule))
        return cls(tuple(tree.classes()), reader, tuple(stages))

    def predict(self, batch: Batch, progress: Progress, origin: Batch | None = None) -> Prediction:
        chunks = blocks(len(batch), BLOCK)
        steps = progress.parts(*(chunk.stop - chunk.start for chunk in chunks))
        with single_threaded_blas():
            parts = [
                self._predict(batch, chunk, origin, step) for chunk, step in zip(chunks, steps, strict=True)
            ]
        return Prediction(*map(np.concatenate, zip(*parts, strict=True)))

    def _predict(
        self, batch: Batch, chunk: slice, origin: Batch | None, progress: Progress
    ) -> list[np.ndarray]:
        reading, *deciding = progress.parts(*[1] * (1 + len(self.stages)))
        evidence = self.reader.read(batch.take(chunk), origin, reading)
        owners = self.reader.owners(evidence)
        owners = np.arange(chunk.start, chunk.stop) if owners is None else owners + chunk.start
        scores = np.ones((len(owners), len(self.classes)))
        open_classes = np.ones(scores.shape, bool)
        choices = np.empty((len(owners), len(self.stages)), np.int32)
        for place, (stage, step) in enumerate(zip(self.stages, deciding, strict=True)):
            shares = stage.scores(evidence, len(owners), step)
            choices[:, place] = shares.argmax(1)
            choice_of = np.array(stage.branching.choice_of)
            below = choice_of >= 0
            scores[:, below] *= shares[:, choice_of[below]]
            open_classes[:, below] &= choices[:, [place]] == choice_of[below]
        return [owners, open_classes.argmax(1), scores, choices]
