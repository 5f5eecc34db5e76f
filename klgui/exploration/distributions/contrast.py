"""Divergences between pooled histograms: of A from B, and of every class from every other."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from klgui.core.parallel import blocks
from klgui.core.progress import Progress
from klgui.data.dataset import Dimension
from klgui.data.tree import ClassTree
from klgui.densities.histogram import common_refinement, probabilities, shares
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
    raw: np.ndarray  # (2, bins): p and q as they were counted
    shares: np.ndarray  # and after smoothing

    @property
    def observed(self) -> bool:
        """Whether both sides have any value here."""
        return bool(self.counts.any(axis=1).all())

    def compared_by(self, measure: str) -> np.ndarray:
        return self.shares if MEASURES[measure].needs_smoothing else self.raw

    def value(self, measure: str) -> float:
        p, q = self.compared_by(measure)[:, None]
        return float(MEASURES[measure].matrix(p, q, Context({}, self.edges))[0, 0])

    def terms(self, measure: str) -> np.ndarray:
        """Each bin's part of `value`."""
        p, q = self.compared_by(measure)
        return bin_terms(measure, p, q, self.edges)

    def cumulative(self) -> np.ndarray:
        return np.cumsum(self.raw, axis=1)


def shares_for(measure: Measure, counts: np.ndarray, smoothing: float) -> np.ndarray:
    """Counts along the last axis as probabilities, smoothed only if an empty bin would break the measure."""
    return probabilities(counts, smoothing) if measure.needs_smoothing else shares(counts)


def by_size(sizes: Sequence[int]) -> list[list[int]]:
    """The places of histograms with equally many bins, which can be stacked."""
    return [[place for place, own in enumerate(sizes) if own == size] for size in set(sizes)]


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
    raw, smooth = shares(counts), smoothed(counts, (a, b), smoothing)
    if b_edges is not None:
        own = b.counts(place, b_edges)
        b_raw, b_smooth = (shares(own), b_edges), (probabilities(own, smoothing), b_edges)
        cut, edges = common_refinement((raw[0], edges), b_raw, (smooth[0], edges), b_smooth)
        raw, smooth, counts = cut[:2], cut[2:], np.array([a.counts(place, edges), b.counts(place, edges)])
    return Contrast(place, summary.dimensions[place], edges, counts, raw, smooth)


@dataclass(frozen=True, eq=False)
class Contrasts:
    """A against B in several dimensions with even bins, stacked so that a slider can drive it."""

    each: list[Contrast]
    terms: dict[str, np.ndarray]  # by headline measure: (dimensions, bins); 0 past a dimension's own
    values: dict[str, np.ndarray]  # their sums over the bins

    @classmethod
    def of(
        cls, summary: Summary, sides: Sequence[Selection], dimensions: list[int], bins: int, smoothing: float
    ) -> Contrasts:
        edges, each = summary.all_edges(dimensions, bins), {}
        terms = {name: np.zeros((len(dimensions), bins)) for name in HEADLINE}
        for rows in by_size([len(own) for own in edges.values()]):
            places = [dimensions[row] for row in rows]
            counts = np.stack([side.stacked_counts(places, edges) for side in sides], 1)
            raw, smooth = shares(counts), smoothed(counts, sides, smoothing)
            for place, *own in zip(places, counts, raw, smooth, strict=True):
                each[place] = Contrast(place, summary.dimensions[place], edges[place], *own)
            for name, stack in terms.items():
                p, q = (smooth if MEASURES[name].needs_smoothing else raw).swapaxes(0, 1)
                stack[rows, : p.shape[1]] = bin_terms(name, p, q)
        values = {name: np.maximum(own.sum(1), 0) for name, own in terms.items()}
        return cls([each[place] for place in dimensions], terms, values)


def bin_terms(measure: str, p: np.ndarray, q: np.ndarray, edges: np.ndarray | None = None) -> np.ndarray:
    """Each bin's part of a measure, for stacks of histograms. Without `edges`, the bins have equal widths."""
    terms = MEASURES[measure].terms
    assert terms
    return terms(p, q, Context({}, edges))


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
        edges = summary.all_edges(dimensions[block], bins)
        counts = [summary.class_counts(tree, place, own) for place, own in edges.items()]
        for rows in by_size([len(own) for own in edges.values()]):
            stack = shares_for(measure, np.array([counts[row] for row in rows]), smoothing)
            if measure.terms and len(rows) > 1:
                total += measure.terms(stack[:, :, None], stack[:, None], Context({})).sum(axis=(0, 3))
            else:
                total += sum(measure.matrix(own, own, Context({})) for own in stack)
    np.fill_diagonal(total, 0)
    return total.clip(0)
