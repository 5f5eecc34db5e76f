"""Histograms as they are drawn: with no smoothing, the overflow set apart, and perhaps a fitted curve."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from klgui.data.tree import ClassTree
from klgui.densities.em import fit_mixture, log_density
from klgui.exploration.distributions.contrast import Contrast
from klgui.exploration.distributions.summary import Selection, Summary

_GAP, _SLOT = 0.015, 0.03  # of the range
COMPONENTS = {"gaussian": 1, "mixture": 3}
_POINTS = 1000
_FLOOR = 4e-5  # of the squared range: no component is much narrower than a bin


@dataclass(frozen=True, eq=False)
class Observed:
    """Each side's `shares` and `beyond` add up to 1, unless it has no value at all."""

    edges: np.ndarray
    shares: np.ndarray  # (sides, bins)
    beyond: np.ndarray  # (sides, 2): below the first edge, and above the last

    @classmethod
    def of(cls, sides: Sequence[Selection], one: Contrast) -> Observed:
        beyond = np.array([side.beyond(one.place, one.edges) for side in sides])
        return cls._of_counts(one.edges, one.counts.copy(), beyond)

    @classmethod
    def of_classes(cls, summary: Summary, tree: ClassTree, place: int, edges: np.ndarray) -> Observed:
        counts, beyond = (summary.class_counts(tree, place, edges, beyond) for beyond in (False, True))
        return cls._of_counts(edges, counts, beyond)

    @classmethod
    def _of_counts(cls, edges: np.ndarray, counts: np.ndarray, beyond: np.ndarray) -> Observed:
        totals = np.maximum(counts.sum(1, keepdims=True), 1)
        counts[:, 0] -= beyond[:, 0]
        counts[:, -1] -= beyond[:, 1]
        return cls(edges, counts.clip(0) / totals, beyond / totals)

    @cached_property
    def slots(self) -> np.ndarray:
        """Where the bars of `beyond` stand, a little apart from the range: shape (2, 2)."""
        low, high = self.edges[[0, -1]]
        reach = np.array([_GAP, _GAP + _SLOT]) * (high - low)
        return np.array([low - reach[::-1], high + reach])

    @property
    def ends(self) -> tuple[float, float]:
        """Of the range, with the slots that hold something."""
        low, high = np.where(self.beyond.any(0), self.slots.diagonal(), self.edges[[0, -1]]).tolist()
        return low, high


def fitted_density(
    summary: Summary, selection: Selection, dimension: int, kind: str
) -> tuple[np.ndarray, np.ndarray]:
    """Values across the dimension's range, and the density at each.

    Evenly spaced quantiles stand in for the observations, so the cost does not grow with the data.
    """
    low, high = summary.ranges[dimension]
    values = summary.quantiles(selection, dimension, (np.arange(_POINTS) + 0.5) / _POINTS)
    scaled = ((values - low) / (high - low)).astype(np.float32)[:, None]
    mixture = fit_mixture(scaled, COMPONENTS[kind], _FLOOR, seed=0, passes=20)
    places = np.linspace(0, 1, 200)
    return low + places * (high - low), np.exp(log_density(mixture, places[:, None])) / (high - low)
