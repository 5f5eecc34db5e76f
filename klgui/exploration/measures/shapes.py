"""The playground's distributions, to move, widen, split and redraw, and how each measure responds."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np

from klgui.densities.em import pack
from klgui.densities.histogram import probabilities, shares
from klgui.exploration.distributions.contrast import MEASURES, bin_terms
from klgui.measures.declaration import Context, Measure

EDGES = np.arange(101.0)
CENTRES = (EDGES[1:] + EDGES[:-1]) / 2
LIMITS = {"centre": (5.0, 95.0), "width": (1.0, 25.0), "split": (0.0, 60.0)}

# Places in standard deviations, and the share that lies below each.
Outline = tuple[np.ndarray, np.ndarray]

_STEPS = np.linspace(-8, 8, 3201)
_BELL = _STEPS, np.array([math.erfc(-step / math.sqrt(2)) / 2 for step in _STEPS])
OBSERVATIONS = 1000  # that a shape stands for, which gives a count of smoothing its weight

_PLACES = np.arange(LIMITS["centre"][0], LIMITS["centre"][1] + 1)
_ROUNDING = 1e-6


@dataclass(frozen=True)
class Shape:
    """An outline, a bell unless drawn, in two equal halves that lie `split` apart."""

    centre: float
    width: float  # the standard deviation of each half
    split: float = 0.0
    outline: Outline | None = field(default=None, compare=False)

    def changed(self, **values: float) -> Shape:
        """With another centre, width or split, each kept within its limits."""
        given = {"centre": self.centre, "width": self.width, "split": self.split}
        given |= {key: float(np.clip(value, *LIMITS[key])) for key, value in values.items()}
        return replace(self, centre=given["centre"], width=given["width"], split=given["split"])

    def histogram(self) -> np.ndarray:
        return self.histograms_at(np.array([self.centre]))[0]

    def histograms_at(self, centres: np.ndarray) -> np.ndarray:
        """Shares of the bins with the shape at each centre. What leaves the axis is cut off."""
        places = EDGES - centres[:, None]
        below = [
            np.interp((places + side * self.split / 2) / self.width, *(self.outline or _BELL))
            for side in (-1, 1)
        ]
        return shares(np.diff(below[0] + below[1], axis=1).clip(0))

    def mixture(self) -> np.ndarray:
        """As two Gaussians, which is exact for a bell that stays on the axis."""
        means = self.centre + np.array([[-0.5], [0.5]]) * self.split
        return pack(np.full(2, 0.5), means, np.full((2, 1), self.width**2))


def drawn(heights: np.ndarray) -> Shape | None:
    """The shape whose histogram has these proportions; None if nothing is left of it."""
    if heights.sum() <= 0:
        return None
    share = heights / heights.sum()
    mean = float(share @ CENTRES)
    shape = Shape(0, 0).changed(centre=mean, width=math.sqrt(share @ (CENTRES - mean) ** 2))
    return replace(shape, outline=((EDGES - shape.centre) / shape.width, np.append(0, np.cumsum(share))))


def stroked(heights: np.ndarray, points: list[tuple[float, float]]) -> np.ndarray:
    """The heights after a pencil has passed through the points, each a value and a height."""
    heights = heights.copy()
    for start, end in pairwise([points[0], *points]):
        (left, left_height), (right, right_height) = sorted((start, end))
        first, last = np.clip(np.searchsorted(EDGES, [left, right], "right") - 1, 0, len(CENTRES) - 1)
        covered = slice(first, last + 1)
        heights[covered] = np.interp(CENTRES[covered], [left, right], [left_height, right_height]).clip(0)
    return heights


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
    both = np.array([a.histogram(), b.histogram()])
    p, q = probabilities(both * OBSERVATIONS, smoothing) if MEASURES[name].needs_smoothing else both
    return bin_terms(name, p, q, EDGES)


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
