"""Divergences between pooled histograms: of A from B, and of every class from every other."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from klgui.core.parallel import blocks
from klgui.core.progress import Progress
from klgui.data.dataset import Dimension
from klgui.data.tree import ClassTree
from klgui.densities.histogram import common_refinement, probabilities
from klgui.exploration.distributions.summary import Selection, Summary
from klgui.measures.catalogue import measures_for
from klgui.measures.declaration import Context, Measure

MEASURES = measures_for("histogram")
HEADLINE = ("kl", "js", "emd")
# With few classes, the calls cost more than the sums, so several dimensions go into one.
_BLOCK_ELEMENTS = 2**14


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


def smoothed(counts: np.ndarray, sides: Sequence[Selection], smoothing: float) -> np.ndarray:
    """Counts of shape (..., sides, bins) as probabilities."""
    added = np.array([[side.smoothing(smoothing, counts.shape[-1])] for side in sides])
    return probabilities(counts + added, 0.0)


def contrast(
    summary: Summary,
    a: Selection,
    b: Selection,
    place: int,
    edges: np.ndarray,
    smoothing: float,
    b_edges: np.ndarray | None = None,
) -> Contrast:
    """Where B has edges of its own, the two are compared on the common refinement."""
    counts = np.array([a.counts(place, edges), b.counts(place, edges)])
    shares = smoothed(counts, (a, b), smoothing)
    if b_edges is not None:
        own = probabilities(b.counts(place, b_edges).astype(float), smoothing)
        shares, edges = common_refinement((shares[0], edges), (own, b_edges))
        counts = np.array([a.counts(place, edges), b.counts(place, edges)])
    return Contrast(place, summary.dimensions[place], edges, counts, shares)


@dataclass(frozen=True, eq=False)
class Contrasts:
    """A against B in several dimensions with the same even bins, stacked so that a slider can drive it."""

    each: list[Contrast]
    terms: dict[str, np.ndarray]  # for each headline measure, shape (dimensions, bins)
    values: dict[str, np.ndarray]  # their sums over the bins

    @classmethod
    def of(
        cls, summary: Summary, sides: Sequence[Selection], dimensions: list[int], bins: int, smoothing: float
    ) -> Contrasts:
        edges = summary.even_edges(dimensions, bins)
        counts = np.array(
            [[side.counts(d, e) for side in sides] for d, e in zip(dimensions, edges, strict=True)]
        )
        shares = smoothed(counts, sides, smoothing)
        each = [
            Contrast(place, summary.dimensions[place], *own)
            for place, *own in zip(dimensions, edges, counts, shares, strict=True)
        ]
        terms = {name: even_terms(name, shares[:, 0], shares[:, 1]) for name in HEADLINE}
        return cls(each, terms, {name: np.maximum(own.sum(1), 0) for name, own in terms.items()})

    def ranks(self, measure: str) -> list[int]:
        """Places in `each`, the largest divergence first."""
        return np.argsort(-self.values[measure], kind="stable").tolist()


def even_terms(measure: str, p: np.ndarray, q: np.ndarray) -> np.ndarray:
    """Each bin's part of a measure, for stacks of histograms whose bins have equal widths."""
    terms = MEASURES[measure].terms
    assert terms
    return terms(p, q, Context({}))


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
    for block in progress.each(blocks(len(dimensions), _BLOCK_ELEMENTS // (count * count * bins))):
        places = list(dimensions[block])
        edges = summary.even_edges(places, bins)
        counts = [summary.class_counts(tree, place, own) for place, own in zip(places, edges, strict=True)]
        shares = probabilities(np.array(counts), smoothing)
        if measure.terms and len(places) > 1:
            total += measure.terms(shares[:, :, None], shares[:, None], Context({})).sum(axis=(0, 3))
        else:
            total += sum(measure.matrix(own, own, Context({})) for own in shares)
    np.fill_diagonal(total, 0)
    return total.clip(0)
