"""Divergences between pooled histograms: of A from B, and of every class from every other."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from klgui.core.progress import Progress
from klgui.data.dataset import Dimension
from klgui.data.tree import ClassTree
from klgui.densities.histogram import probabilities
from klgui.exploration.distributions.summary import Selection, Summary
from klgui.measures.catalogue import measures_for
from klgui.measures.declaration import Context, Measure

MEASURES = measures_for("histogram")
HEADLINE = ("kl", "js", "emd")


@dataclass(frozen=True, eq=False)
class Contrast:
    """A against B in one dimension."""

    place: int  # among the summary's dimensions
    dimension: Dimension
    edges: np.ndarray
    counts: np.ndarray  # (2, bins)
    shares: np.ndarray  # (2, bins): p and q, after smoothing

    @property
    def observed(self) -> bool:
        """Whether both sides have any value here."""
        return bool(self.counts.any(axis=1).all())

    def value(self, measure: str) -> float:
        p, q = self.shares[:1], self.shares[1:]
        return float(MEASURES[measure].matrix(p, q, Context({}, self.edges))[0, 0])

    def terms(self, measure: str) -> np.ndarray:
        """Each bin's part of `value`."""
        terms = MEASURES[measure].terms
        assert terms
        return terms(self.shares[0], self.shares[1], Context({}, self.edges))

    def cumulative(self) -> np.ndarray:
        return np.cumsum(self.shares, axis=1)


def contrast(
    summary: Summary, a: Selection, b: Selection, place: int, edges: np.ndarray, smoothing: float
) -> Contrast:
    counts = np.array([a.counts(place, edges), b.counts(place, edges)])
    return Contrast(place, summary.dimensions[place], edges, counts, probabilities(counts, smoothing))


def class_matrix(
    summary: Summary,
    tree: ClassTree,
    measure: Measure,
    bins: int,
    smoothing: float,
    dimensions: Sequence[int],
    progress: Progress,
) -> np.ndarray:
    """From each class to each class, summed over the dimensions."""
    count = len(tree.classes())
    total = np.zeros((count, count))
    for place in progress.each(dimensions):
        edges = summary.edges(place, bins)
        shares = probabilities(summary.class_counts(tree, place, edges), smoothing)
        total += measure.matrix(shares, shares, Context({}, edges))
    np.fill_diagonal(total, 0)
    return total
