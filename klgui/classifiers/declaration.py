"""What every classifier is made of.

A learner studies a training part once. That gives a reader, which turns samples into evidence such as
histograms or divergences, and the training part's own evidence. From that it learns a rule for each
decision: one if flat, one for each branching of the tree if hierarchical.
Readers and rules hold only plain values and arrays, so a model can be saved without pickle.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from msgspec import Struct

from klgui.core.parameters import Parameter, Settings
from klgui.core.progress import Progress
from klgui.densities.encoder import Density, Training
from klgui.features.batch import Batch
from klgui.features.extractor import Extractor
from klgui.measures.declaration import Measure


class Transformer(Struct, frozen=True, eq=False):
    def read(self, batch: Batch, origin: Batch | None, progress: Progress) -> Any:
        """The evidence on a batch. `origin`, the training batch if still at hand, only saves work."""
        raise NotImplementedError

    def owners(self, evidence: Any) -> np.ndarray | None:
        """Where rules decide each event of a sample and not the sample, whose event each row is."""
        return None


class DecisionHead(Struct, frozen=True, eq=False):
    def scores(self, evidence: Any, progress: Progress) -> np.ndarray:
        """Shape (samples, choices); each row adds up to 1."""
        raise NotImplementedError

    def chosen(self) -> dict[str, Any]:
        """What it tuned on the training part, for the record of a run."""
        return {}


@dataclass(frozen=True)
class NodeProblem:
    """One choice to learn: which training samples take part, their right answers, and their weights."""

    rows: np.ndarray
    targets: np.ndarray  # 0, 1, ... with none left out
    weights: np.ndarray  # mean 1; every class weighs the same in all

    @property
    def count(self) -> int:
        return int(self.targets.max()) + 1


class Learner(Protocol):
    def study(self, training: Training, progress: Progress) -> tuple[Transformer, Any]: ...

    def learn(
        self, reader: Any, evidence: Any, decision: NodeProblem, progress: Progress
    ) -> DecisionHead: ...


@dataclass(frozen=True)
class Recipe:
    """A point in the space of methods, short of the classifier."""

    extractor: Extractor
    density: Density
    measure: Measure | None
    settings: Settings


@dataclass(frozen=True)
class Classifier:
    name: str
    title: str
    sentence: str
    learner: Callable[[Recipe], Learner]
    densities: tuple[str, ...] | None = None  # None: any
    uses_measure: bool = True
    parameters: tuple[Parameter[Any], ...] = ()
