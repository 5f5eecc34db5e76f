"""Whether a divergence is more than chance.

The rows of a sample are not independent, nor are the samples of a group. So the samples that belong
`together` are shuffled and redrawn as one, and called a group here.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from klgui.core.errors import KlguiError
from klgui.core.parallel import blocks, single_threaded_blas
from klgui.core.progress import Progress
from klgui.data.tree import ClassTree
from klgui.densities.histogram import DEFAULT_BINS, SMOOTHING, probabilities, shares
from klgui.evaluation.statistics import LEVEL
from klgui.evaluation.units import together
from klgui.exploration.distributions.contrast import even_terms
from klgui.exploration.distributions.summary import Selection, Summary

ROUNDS = 999
_FIRST_ROUNDS = 19  # enough to settle most pairs of classes
_MOST_ROUNDS = 100_000  # over all pairs of classes
_BLOCK_ELEMENTS = 2**19

Sides = tuple[Selection, Selection]


@dataclass(frozen=True)
class Significance:
    value: float
    low: float
    high: float
    chance: float  # the mean divergence after shuffling between A and B
    p_value: float
    unit: str  # what was shuffled: "sample" or "group"
    too_few: bool  # no shuffle differed more, yet there are too few ways to shuffle for a small p

    @property
    def clear(self) -> bool:
        return self.p_value < 1 - LEVEL


class ShuffleTest:
    """A against B, in parts that move as a whole: samples, or each group's samples on one side.

    Groups that lie on one side are dealt out again. Where a group holds both sides, its two parts swap
    their distributions or not, and keep their sizes; so what sets that group apart stays where it is.
    """

    def __init__(
        self,
        counts: np.ndarray,
        in_a: np.ndarray,
        groups: np.ndarray | None,
        bins: Sequence[int],
        measure: str,
        smoothing: float,
    ) -> None:
        """`counts` has a row for each sample: its histograms end to end, with `bins` bins in each."""
        from scipy.sparse import csr_array

        self.unit = "sample" if groups is None else "group"
        owners = np.arange(len(in_a)) if groups is None else groups
        # A's parts come first, and each side's in the order of their groups.
        keys, part_of = np.unique(np.where(in_a, 0, owners.max() + 1) + owners, return_inverse=True)
        self._counts = csr_array((np.ones(len(in_a)), (part_of, np.arange(len(in_a))))) @ counts
        self._in_a = keys <= owners.max()
        owners = keys % (owners.max() + 1)
        both = np.bincount(owners)[owners] > 1
        self._single = np.flatnonzero(~both)
        self._own, self._other = np.flatnonzero(both & self._in_a), np.flatnonzero(both & ~self._in_a)
        starts, sizes = np.cumsum(bins) - bins, np.array(bins)
        self._columns = [starts[sizes == size, None] + np.arange(size) for size in np.unique(sizes)]
        self._measure, self._smoothing = measure, smoothing
        self.value = max(float(self._divergences(1.0 * self._in_a[None], 1.0 * ~self._in_a[None])[0]), 0.0)

    @classmethod
    def of(
        cls,
        summary: Summary,
        sides: Sides,
        edges: dict[int, np.ndarray],
        measure: str,
        smoothing: float,
        progress: Progress,
    ) -> ShuffleTest:
        """On the given edges for each dimension's place. Raises where there is nothing to shuffle."""
        a, b = (side.members for side in sides)
        if min(len(a), len(b)) < 2:
            raise KlguiError(
                "This needs at least two samples on each side. Choose classes or their parents.",
                "too_few_samples",
            )
        if len(np.intersect1d(a, b)):
            raise KlguiError(
                "A and B share samples. Choose two that do not contain each other.", "overlapping_sides"
            )
        members = np.concatenate([a, b])
        units = together(summary.dataset, progress.silent())
        groups = None if units is None else units[members]
        counts, bins = summary.histograms(members, edges, progress), [len(e) - 1 for e in edges.values()]
        test = cls(counts, np.arange(len(members)) < len(a), groups, bins, measure, smoothing)
        if not test.possible:
            raise KlguiError(
                "This needs at least two groups on each side: one group cannot show how much groups differ.",
                "too_few_groups",
            )
        return test

    @property
    def possible(self) -> bool:
        return bool(min(self._in_a.sum(), (~self._in_a).sum()) > 1)

    @property
    def identical(self) -> bool:
        """Whether the two sides' histograms are the same before smoothing."""
        a, b = (self._counts[side].sum(0) for side in (self._in_a, ~self._in_a))
        return all(np.allclose(shares(a[c]), shares(b[c]), 0, 1e-9) for c in self._columns)

    def shuffled(self, rounds: int, random: np.random.Generator, progress: Progress) -> np.ndarray:
        """Shape (rounds,): the divergence after each shuffle."""
        found, own, other = np.empty(rounds), self._own, self._other
        sizes = np.maximum(self._counts.sum(1), 1)
        for block in progress.each(self._blocks(rounds)):
            first = np.tile(1.0 * self._in_a, (block.stop - block.start, 1))
            first[:, self._single] = random.permuted(first[:, self._single], axis=1)
            second = 1 - first
            swapped = random.random((len(first), len(own))) < 0.5
            first[:, own] = second[:, other] = ~swapped
            first[:, other] = swapped * sizes[own] / sizes[other]
            second[:, own] = swapped * sizes[other] / sizes[own]
            found[block] = self._divergences(first, second)
        return found

    def redrawn(self, rounds: int, random: np.random.Generator, progress: Progress) -> np.ndarray:
        """Shape (rounds,): the divergence after drawing groups, or samples, again with replacement."""
        found, single = np.empty(rounds), self._single
        strata = (single[self._in_a[single]], single[~self._in_a[single]], self._own)
        for block in progress.each(self._blocks(rounds)):
            drawn = np.zeros((block.stop - block.start, len(self._in_a)))
            for parts in filter(len, strata):
                drawn[:, parts] = random.multinomial(
                    len(parts), np.full(len(parts), 1 / len(parts)), len(drawn)
                )
            drawn[:, self._other] = drawn[:, self._own]
            found[block] = self._divergences(drawn * self._in_a, drawn * ~self._in_a)
        return found

    def p_value(self, shuffled: np.ndarray) -> float:
        """The share of shuffles that differ at least as much, counting the true split."""
        return (int(np.count_nonzero(shuffled >= self.value * (1 - 1e-9) - 1e-12)) + 1) / (len(shuffled) + 1)

    def leads(self, shuffled: np.ndarray) -> bool:
        """Whether some shuffles differ less than the true split, and none more."""
        margin = 1e-9 * self.value + 1e-12
        return bool(shuffled.max() <= self.value + margin and shuffled.min() < self.value - margin)

    def _blocks(self, rounds: int) -> list[slice]:
        return blocks(rounds, _BLOCK_ELEMENTS // max(self._counts.shape))

    def _divergences(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Each row says how much each part counts towards that side."""
        with single_threaded_blas():
            pooled = first @ self._counts, second @ self._counts
        total = np.zeros(len(first))
        for columns in self._columns:
            p, q = (probabilities(side[:, columns], self._smoothing) for side in pooled)
            total += even_terms(self._measure, p, q).sum(axis=(1, 2))
        return total


def significance(
    summary: Summary,
    sides: Sides,
    measure: str,
    bins: int,
    smoothing: float,
    dimensions: Sequence[int],
    progress: Progress,
    seed: int = 0,
) -> Significance:
    """Of the divergence summed over the dimensions: a permutation test and a bootstrap interval."""
    reading, shuffling, redrawing = progress.parts(2, 1, 1)
    edges = {dimension: summary.edges(dimension, bins) for dimension in dimensions}
    test = ShuffleTest.of(summary, sides, edges, measure, smoothing, reading)
    random, value = np.random.default_rng(seed), test.value
    shuffled, redrawn = test.shuffled(ROUNDS, random, shuffling), test.redrawn(ROUNDS, random, redrawing)
    # Sampling noise inflates a divergence, and redrawing inflates it again. Reflecting the redrawn values
    # about the measured one allows for that below; above, their plain spread is the safer guide.
    upper = float(np.quantile(redrawn, (1 + LEVEL) / 2))
    low, high = min(max(2 * value - upper, 0.0), value), value + max(upper - float(redrawn.mean()), 0.0)
    p_value = test.p_value(shuffled)
    too_few = p_value >= 1 - LEVEL and test.leads(shuffled)
    return Significance(value, low, high, float(shuffled.mean()), p_value, test.unit, too_few)


def within_noise(summary: Summary, sides: Sides, dimensions: Sequence[int], progress: Progress) -> bool:
    """Whether A and B differ no more than shuffling their samples, or groups, makes them.

    It goes by the total Jensen-Shannon divergence at the default bins and smoothing. It is False where
    there is too little to shuffle, such as one sample on a side.
    """
    return bool(_alike(summary, [side.members for side in sides], dimensions, progress)[0, 1])


def classes_within_noise(
    summary: Summary, tree: ClassTree, dimensions: Sequence[int], progress: Progress
) -> np.ndarray:
    """`within_noise` for every two of `tree.classes()`, shape (classes, classes). The diagonal is True."""
    leaves = [leaf for leaf in tree.leaves() if leaf.enabled]
    return _alike(summary, [summary.select(leaf, leaf.name).members for leaf in leaves], dimensions, progress)


def _alike(
    summary: Summary, members: list[np.ndarray], dimensions: Sequence[int], progress: Progress
) -> np.ndarray:
    reading, shuffling = progress.parts(1, 1)
    counts, quiet = summary.default_counts(reading), shuffling.silent()
    units = together(summary.dataset, quiet)
    alike, pairs = np.eye(len(members), dtype=bool), list(combinations(range(len(members)), 2))
    rounds, bins = (
        int(np.clip(_MOST_ROUNDS // max(len(pairs), 1), 99, ROUNDS)),
        [DEFAULT_BINS] * len(dimensions),
    )
    for a, b in shuffling.each(pairs):
        both = np.concatenate([members[a], members[b]])
        if not len(members[a]) or not len(members[b]) or len(np.unique(both)) < len(both):
            continue
        own, in_a = (
            counts[np.ix_(both, np.array(dimensions))].reshape(len(both), -1),
            np.arange(len(both)) < len(members[a]),
        )
        groups = None if units is None else units[both]
        test = ShuffleTest(own, in_a, groups, bins, "js", SMOOTHING.default)
        alike[a, b] = alike[b, a] = test.identical or (test.possible and _is_noise(test, rounds, quiet))
    return alike


def _is_noise(test: ShuffleTest, rounds: int, progress: Progress) -> bool:
    if test.value > 2 * test.shuffled(_FIRST_ROUNDS, np.random.default_rng(0), progress).max():
        return False
    shuffled = test.shuffled(rounds, np.random.default_rng(0), progress)
    return test.p_value(shuffled) >= 1 - LEVEL and not test.leads(shuffled)
