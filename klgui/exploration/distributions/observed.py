"""Histograms as they are drawn: what was counted, with no smoothing and with the overflow set apart."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from klgui.data.tree import ClassTree
from klgui.exploration.distributions.contrast import Contrast
from klgui.exploration.distributions.summary import Selection, Summary

_GAP, _SLOT = 0.015, 0.03  # of the range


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
