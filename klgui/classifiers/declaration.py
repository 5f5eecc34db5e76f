"""What every classifier is made of.

A learner fits a transformer to a training part once. The transformer turns samples into evidence, such as
histograms or divergences. From that the learner fits a decision head for each decision: one if flat, one
for each branching of the tree if hierarchical.
Transformers and heads hold only plain values and arrays, so a model can be saved without pickle.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from msgspec import Struct

from klgui.classifiers.recipe import ResolvedMethod
from klgui.core.parameters import Parameter
from klgui.core.progress import Progress
from klgui.data.dataset import Dimension
from klgui.densities.encoder import Encoder, Training
from klgui.densities.histogram import Histograms
from klgui.densities.mixture import Mixtures
from klgui.features.batch import Batch

Pair = list[int]  # two of a head's columns: the winner, then its rival
ORDERS = 12  # each is also walked backwards
SHAPLEY_NOTE = "Approximate: what each adds to the lead, on average over the others (sampled Shapley values)."


@dataclass(frozen=True)
class Contributions:
    """Largest first; positive ones pull towards the winner. Where there are none, the note says why."""

    parts: tuple[Dimension | str, ...]  # dimensions, which may share a caption, or the titles of others
    values: np.ndarray
    exact: bool
    note: str

    @classmethod
    def of(cls, parts: Sequence[Dimension | str], values: Any, exact: bool, note: str) -> Contributions:
        values = np.asarray(values, float)
        order = np.argsort(-np.abs(values), kind="stable")
        return cls(tuple(parts[place] for place in order), values[order], exact, note)

    @property
    def titles(self) -> tuple[str, ...]:
        return tuple(part if isinstance(part, str) else part.caption for part in self.parts)


@dataclass(frozen=True)
class WindowModel:
    """A window of an image pulls towards the winner by the weighted sum of its log-likelihoods."""

    encoder: Mixtures
    mixtures: np.ndarray
    weights: np.ndarray
    note: str


@dataclass(frozen=True)
class WindowVotes:
    """The windows of an image that had a vote."""

    corners: np.ndarray  # (windows, 3): top, left and side
    votes: np.ndarray  # (windows, choices), as log odds


def shapley(terms: np.ndarray, rows: np.ndarray, margins: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """What each term adds to the margin, on average over orders of switching the terms on.

    `terms` is (players, training samples). Switched off, a term is its mean over `rows`, and so says
    nothing about which training sample is nearer. `margins` takes a stack of such arrays.
    """
    count, random = len(terms), np.random.default_rng(0)
    off, values = terms[:, rows].mean(1, keepdims=True), np.zeros(count)
    for _ in range(ORDERS):
        ranks = random.permutation(count)
        for turn in (ranks, count - 1 - ranks):
            on = turn < np.arange(count + 1)[:, None]
            values += np.diff(margins(np.where(on[..., None], terms, off)))[turn]
    return values / (2 * ORDERS)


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


class EncoderTransformer(Transformer, frozen=True, eq=False):
    encoder: Encoder

    @property
    def encoders(self) -> list[Encoder]:
        return [self.encoder]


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
class Learner:
    """Each subclass is a classifier. With a method it fits the parts of a model; `Model.fit` calls it."""

    name: ClassVar[str]
    title: ClassVar[str]
    sentence: ClassVar[str]
    densities: ClassVar[tuple[str, ...] | None] = None  # None: any
    uses_measure: ClassVar[bool] = True
    parameters: ClassVar[tuple[Parameter[Any], ...]] = ()
    libraries: ClassVar[tuple[str, ...]] = ()  # slow to import, which a run does while it encodes the samples

    method: ResolvedMethod

    def head_share(self, training: Training) -> float:
        """Roughly, of a fit's time, for the progress bar."""
        return 0.08

    def cost(self, size: Size) -> ClassifierCost:
        return ClassifierCost()

    def fit_transform(self, training: Training, progress: Progress) -> tuple[Transformer, Any]:
        """The transformer, and whatever `fit_head` needs to know about the training samples."""
        raise NotImplementedError

    def fit_head(
        self, transformer: Any, evidence: Any, problem: NodeProblem, progress: Progress
    ) -> DecisionHead:
        raise NotImplementedError

    def divergences(self, training: Training, progress: Progress) -> np.ndarray:
        """Shape (samples, samples): from each training sample to each other, under the method's measure."""
        raise NotImplementedError
