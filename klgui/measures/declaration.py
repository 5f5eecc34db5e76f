"""What a measure declares about itself. The window, the docs and the property tests all read it."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from klgui.core.parameters import Parameter, Settings
from klgui.core.progress import Progress


@dataclass(frozen=True)
class Context:
    """What a measure may need beyond the two stacks."""

    settings: Settings
    edges: np.ndarray | None = None  # of a one-dimensional histogram
    seed: int = 0
    progress: Progress = field(default_factory=Progress)  # slow measures check it for a cancel


Function = Callable[[np.ndarray, np.ndarray, Context], np.ndarray]


@dataclass(frozen=True)
class Measure:
    """`matrix(p, q, context)` compares n densities with m and gives shape (n, m), in their precision."""

    name: str
    title: str
    unit: str
    sentence: str
    formula: str
    family: str
    matrix: Function
    symmetric: bool = True
    metric: bool = False
    bound: float | None = None  # for one histogram; a sum over D dimensions is bounded by D times this
    parameters: tuple[Parameter[Any], ...] = ()
    # Which of the two arguments it divides by, and so must be smoothed to have no empty bin.
    divides_by: tuple[bool, bool] = (False, False)
    ordered: bool = False  # needs bins that lie along a line, so no joint histogram
    flat: bool = False  # a squared distance in a kernel's own space, so an SVM takes no exponential of it
    terms: Function | None = None  # per bin; they add up to it
    # Where it is the cityblock distance between these rows, so that all histograms can be compared at once.
    coordinates: Callable[[np.ndarray, Context], np.ndarray] | None = None

    @property
    def header(self) -> str:
        """Of an exported column."""
        return f"{self.name} ({self.unit})" if self.unit else self.name

    @property
    def needs_smoothing(self) -> bool:
        return any(self.divides_by)


def reverse(measure: Measure) -> Measure:
    terms = measure.terms
    return replace(
        measure,
        matrix=lambda p, q, context: measure.matrix(q, p, context).T,
        terms=terms and (lambda p, q, context: terms(q, p, context)),
        divides_by=(measure.divides_by[1], measure.divides_by[0]),
    )


def both_ways(measure: Measure) -> Measure:
    terms, divides = measure.terms, measure.needs_smoothing
    return replace(
        measure,
        matrix=lambda p, q, context: measure.matrix(p, q, context) + measure.matrix(q, p, context).T,
        terms=terms and (lambda p, q, context: terms(p, q, context) + terms(q, p, context)),
        divides_by=(divides, divides),
        symmetric=True,
    )
