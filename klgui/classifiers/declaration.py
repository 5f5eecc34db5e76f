"""What every classifier is made of.

A learner fits a transformer to a training part once. The transformer turns samples into evidence, such as
histograms or divergences. From that the learner fits a decision head for each decision: one if flat, one
for each branching of the tree if hierarchical.
Transformers and heads hold only plain values and arrays, so a model can be saved without pickle.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol

import numpy as np
from msgspec import Struct

from klgui.classifiers.contributions import Contributions, WindowModel, WindowVotes
from klgui.classifiers.recipe import ResolvedMethod
from klgui.core.parameters import Parameter
from klgui.core.progress import Progress
from klgui.densities.encoder import Encoder, Training
from klgui.densities.histogram import Histograms
from klgui.features.batch import Batch

Pair = list[int]  # two of a head's columns: the winner, then its rival


class Transformer(Struct, frozen=True, eq=False):
    """Turns samples into the evidence that all the heads of a model decide on."""

    sequential: ClassVar[bool] = False  # its heads keep a belief after each event, in `posteriors`

    @property
    def encoders(self) -> list[Encoder]:
        """One for each view of the data."""
        raise NotImplementedError

    @property
    def histograms(self) -> Histograms | None:
        """Its one encoder, where that counts in bins."""
        return None

    @property
    def landmarks(self) -> np.ndarray | None:
        """Where its evidence is on some training samples only, their ascending places among all."""
        return None

    def transform(self, batch: Batch, origin: Batch | None, progress: Progress) -> Any:
        """The evidence on a batch. `origin`, the training batch if still at hand, only saves work."""
        raise NotImplementedError

    def owners(self, evidence: Any) -> np.ndarray | None:
        """Where heads decide each event of a sample and not the sample, whose event each row is."""
        return None


@dataclass(frozen=True, eq=False)
class Question:
    """Why did a head prefer one choice to another for this one sample?"""

    transformer: Any  # the head's own
    content: Any
    evidence: Any
    pair: Pair


class DecisionHead(Struct, frozen=True, eq=False):
    """Only `scores` is required. The rest serves explanations; on None they probe it from outside."""

    def scores(self, evidence: Any, progress: Progress) -> np.ndarray:
        """Shape (samples, choices); each row adds up to 1."""
        raise NotImplementedError

    def chosen(self) -> dict[str, Any]:
        """What it tuned on the training part, for the record of a run."""
        return {}

    def margin(self, evidence: Any, pair: Pair, progress: Progress) -> np.ndarray:
        """Shape (samples,): the winner's log odds or, where votes are too coarse, what they rest on."""
        logs = np.log(np.maximum(self.scores(evidence, progress)[:, pair], 1e-300))
        return logs[:, 0] - logs[:, 1]

    def dimension_contributions(self, question: Question, progress: Progress) -> Contributions | None:
        return None

    def view_contributions(self, question: Question, progress: Progress) -> Contributions | None:
        return None

    def sample_divergences(self, question: Question) -> np.ndarray | None:
        """Shape (training samples,), by its own measure; infinite for those that it did not see."""
        return None

    def class_histograms(self, pair: Pair) -> np.ndarray | None:
        """Shape (2, cells of the transformer's histograms), in any scale."""
        return None

    def window_model(self, question: Question) -> WindowModel | None:
        return None

    def window_votes(self, question: Question) -> WindowVotes | None:
        return None

    def posteriors(self, evidence: Any, progress: Progress) -> np.ndarray:
        """Shape (events, choices). Only behind a sequential transformer."""
        raise NotImplementedError


@dataclass(frozen=True)
class NodeProblem:
    """One choice to learn: which training samples take part, their right answers, and their weights."""

    rows: np.ndarray
    targets: np.ndarray  # 0, 1, ... with none left out
    weights: np.ndarray  # mean 1; every class weighs the same in all
    groups: np.ndarray | None = None  # tuning and calibration leave out equal numbers together

    @property
    def count(self) -> int:
        return int(self.targets.max()) + 1


class Learner(Protocol):
    """Fits the parts of a model; `Model.fit` calls it."""

    def head_share(self, training: Training) -> float:
        """Roughly, of a fit's time, for the progress bar."""

    def fit_transform(self, training: Training, progress: Progress) -> tuple[Transformer, Any]:
        """The transformer, and whatever `fit_head` needs to know about the training samples."""

    def fit_head(
        self, transformer: Any, evidence: Any, problem: NodeProblem, progress: Progress
    ) -> DecisionHead: ...

    def divergences(self, training: Training, progress: Progress) -> np.ndarray:
        """Shape (samples, samples): from each training sample to each other, under the method's measure."""


@dataclass(frozen=True)
class Size:
    train: int
    test: int
    classes: int
    rows: float  # of a bag


@dataclass(frozen=True)
class ClassifierCost:
    """What a classifier adds to the work on densities and divergences, which a trial measures."""

    milliseconds: float = 0.0  # of one split, on a core whose `planning.slowness` is 1
    memory: float = 0.0  # bytes, at the peak of a fit
    pairs_to_test: bool = False  # it compares each test sample with every training sample, or landmark
    pairs_to_fit: bool = False  # and each training sample too
    each_stage: bool = False  # afresh at each stage of a hierarchy
    keeps_pairs: bool = False  # for other splits, where the encoder learned nothing
    landmarks: int | None = None


@dataclass(frozen=True)
class Classifier:
    name: str
    title: str
    sentence: str
    learner: Callable[[ResolvedMethod], Learner]
    densities: tuple[str, ...] | None = None  # None: any
    uses_measure: bool = True
    parameters: tuple[Parameter[Any], ...] = ()
    cost: Callable[[Size, ResolvedMethod], ClassifierCost] = lambda size, method: ClassifierCost()
    libraries: tuple[str, ...] = ()  # slow to import, which a run does while it encodes the samples
