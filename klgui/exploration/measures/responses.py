"""How each measure responds to the playground's shapes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from klgui.densities.histogram import probabilities
from klgui.exploration.measures.shapes import CENTRES, EDGES, LIMITS, Shape
from klgui.measures.catalogue import measures_for
from klgui.measures.declaration import Context, Measure

MEASURES = measures_for("histogram")
OBSERVATIONS = 1000  # that a shape stands for, which gives a count of smoothing its weight

_PLACES = np.arange(LIMITS["centre"][0], LIMITS["centre"][1] + 1)
_ROUNDING = 1e-6


@dataclass(frozen=True, eq=False)
class Response:
    measure: Measure
    value: float
    shift: float  # of B's centre from A's
    shifts: np.ndarray
    curve: np.ndarray  # the value at each of `shifts`


@dataclass(frozen=True)
class Triangle:
    measure: Measure
    direct: float  # from A to C
    first: float  # from A to B
    second: float  # from B to C

    @property
    def detour(self) -> float:
        return self.first + self.second

    @property
    def broken(self) -> bool:
        return self.direct > self.detour + _ROUNDING


def divergences(measure: Measure, p: np.ndarray, q: np.ndarray, smoothing: float) -> np.ndarray:
    """Between two stacks of shapes' histograms. Only a measure that minds empty bins is smoothed."""
    if measure.needs_smoothing:
        p, q = (probabilities(stack * OBSERVATIONS, smoothing) for stack in (p, q))
    return measure.matrix(p, q, Context({}, EDGES))


def value_of(name: str, a: Shape, b: Shape, smoothing: float) -> float:
    return float(divergences(MEASURES[name], a.histogram()[None], b.histogram()[None], smoothing)[0, 0])


def terms_of(name: str, a: Shape, b: Shape, smoothing: float) -> np.ndarray:
    """Each bin's part of `value_of`."""
    measure, both = MEASURES[name], np.array([a.histogram(), b.histogram()])
    p, q = probabilities(both * OBSERVATIONS, smoothing) if measure.needs_smoothing else both
    assert measure.terms
    return measure.terms(p, q, Context({}, EDGES))


def moves(a: Shape, b: Shape, count: int) -> np.ndarray:
    """Shape (count, 2): from where in A and to where in B each of so many equal loads of earth is carried."""
    middles = (np.arange(count) + 0.5) / count
    return np.transpose([CENTRES[np.cumsum(shape.histogram()).searchsorted(middles)] for shape in (a, b)])


def responses(names: Sequence[str], a: Shape, b: Shape, smoothing: float) -> list[Response]:
    """Each measure's value now, and as B slides along the whole axis."""
    centres = np.union1d(_PLACES, [a.centre, b.centre])
    now, p, q = np.searchsorted(centres, b.centre), a.histogram()[None], b.histograms_at(centres)
    curves = {name: divergences(MEASURES[name], p, q, smoothing)[0] for name in names}
    return [
        Response(MEASURES[name], float(curve[now]), b.centre - a.centre, centres - a.centre, curve)
        for name, curve in curves.items()
    ]


def triangles(names: Sequence[str], shapes: Sequence[Shape], smoothing: float) -> list[Triangle]:
    stack = np.array([shape.histogram() for shape in shapes])
    tables = {name: divergences(MEASURES[name], stack, stack, smoothing) for name in names}
    return [Triangle(MEASURES[name], *table[(0, 0, 1), (2, 1, 2)].tolist()) for name, table in tables.items()]


def overlap(a: Shape, b: Shape) -> float:
    return float(np.minimum(a.histogram(), b.histogram()).sum())


def share_in_empty_bins(a: Shape, b: Shape) -> float:
    """Of A, in bins where B has not one observation in a million."""
    return float(a.histogram()[b.histogram() < _ROUNDING].sum())
