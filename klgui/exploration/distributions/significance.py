"""Whether a divergence is more than chance.

The rows of a sample are not independent, nor are the samples of a group. So the samples that belong
`together` are shuffled and redrawn as one, and called a group here.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import NormalDist

import numpy as np

from klgui.core.errors import KlguiError
from klgui.core.parallel import blocks, single_threaded_blas
from klgui.core.progress import Progress
from klgui.data.tree import ClassTree
from klgui.densities.histogram import DEFAULT_BINS, shares
from klgui.evaluation.statistics import LEVEL
from klgui.evaluation.units import together
from klgui.exploration.distributions.contrast import (
    HEADLINE,
    MEASURES,
    bin_terms,
    by_size,
    class_matrix,
    shares_for,
)
from klgui.exploration.distributions.summary import Edges, Selection, Summary

ROUNDS = 999
_FEWER_ROUNDS, _MANY_CELLS = 199, 2**21  # with more counts than this, of all samples and bins
_FIRST_ROUNDS = 19  # enough to settle most pairs of classes
_MOST_ROUNDS = 100_000  # over all pairs of classes
_BLOCK_ELEMENTS = 2**19

Sides = tuple[Selection, Selection]
# Blocks of rounds: how much each sample counts towards A, and B.
Draws = Iterable[tuple[np.ndarray, np.ndarray]]
_ENOUGH_SAMPLES = 10  # a smaller class differs from any other by its gaps alone
_MOST_CLASSES = 200
_MOST_TRIES, _BINS, _ROUNDS = 6, 8, 99


@dataclass(frozen=True)
class Significance:
    value: float
    low: float
    high: float
    chance: float  # the mean divergence after shuffling between A and B
    p_value: float
    rounds: int
    unit: str  # what was shuffled: "sample" or "group"
    too_few: bool  # no shuffle differed more, yet there are too few ways to shuffle for a small p

    @classmethod
    def of(cls, value: float, shuffled: np.ndarray, redrawn: np.ndarray, unit: str) -> Significance:
        # Sampling noise inflates a divergence, and redrawing inflates it again. Reflecting the redrawn values
        # about the measured one allows for that below; above, their plain spread is the safer guide.
        upper = float(np.quantile(redrawn, (1 + LEVEL) / 2))
        low, high = min(max(2 * value - upper, 0.0), value), value + max(upper - float(redrawn.mean()), 0.0)
        p = p_value(value, shuffled)
        too_few = p >= 1 - LEVEL and _leads(value, shuffled)
        return cls(value, low, high, float(shuffled.mean()), p, len(shuffled), unit, too_few)

    @property
    def clear(self) -> bool:
        return self.p_value < 1 - LEVEL

    @property
    def stands_out(self) -> bool:
        """From the shuffles, as far as so many samples can."""
        return self.clear or self.too_few


# By headline measure: one for each dimension, and last the one for their total.
Tests = dict[str, list[Significance]]


def ranks(values: dict[str, np.ndarray], tests: Tests | None, measure: str) -> list[int]:
    """The dimensions by their excess over chance, or by their `values` where nothing could be shuffled.

    Where samples differ widely, luck alone gives a large excess. So those within chance come last.
    """
    if tests is None:
        return np.argsort(-values[measure], kind="stable").tolist()
    keys = [(not test.stands_out, test.chance - test.value) for test in tests[measure][:-1]]
    return sorted(range(len(keys)), key=keys.__getitem__)


def p_value(value: float, shuffled: np.ndarray) -> float:
    """The share of shuffles that differ at least as much, counting the true split."""
    return (int(np.count_nonzero(shuffled >= value * (1 - 1e-9) - 1e-12)) + 1) / (shuffled.size + 1)


def _leads(value: float, shuffled: np.ndarray) -> bool:
    """Whether some shuffles differ less than the true split, and none more."""
    margin = 1e-9 * value + 1e-12
    return bool(shuffled.max() <= value + margin and shuffled.min() < value - margin)


class ShuffleTest:
    """A against B, in parts that move as a whole: samples, or each group's samples on one side.

    Groups that lie on one side are dealt out again. Where a group holds both sides, its two parts swap
    their distributions or not, and keep their sizes; so what sets that group apart stays where it is.
    Swapping unequal parts fills the gaps that few values leave. So there the group's samples are also dealt
    out again, and whichever way gives the larger divergences counts.
    """

    def __init__(
        self,
        counts: np.ndarray,
        in_a: np.ndarray,
        groups: np.ndarray | None,
        bins: Sequence[int],
        smoothing: float,
        by_rows: bool,
    ) -> None:
        """`counts` has a row for each sample: its histograms end to end, with `bins` bins in each."""
        self.unit = "sample" if groups is None else "group"
        owners = np.arange(len(in_a)) if groups is None else groups
        # A's parts come first, and each side's in the order of their groups.
        keys, part_of = np.unique(np.where(in_a, 0, owners.max() + 1) + owners, return_inverse=True)
        order, starts = part_of.argsort(kind="stable"), np.cumsum(bins) - bins
        self._part_of = part_of[order]
        self._rows = np.add.reduceat(counts, starts, axis=1, dtype=float)[order]
        self._counts = counts[order] / np.maximum(self._rows * (not by_rows), 1).repeat(bins, axis=1)
        self._in_a = keys <= owners.max()
        owners = keys % (owners.max() + 1)
        self._groups = owners[self._part_of]
        both = np.bincount(owners)[owners] > 1
        self._single = np.flatnonzero(~both)
        self._own, self._other = np.flatnonzero(both & self._in_a), np.flatnonzero(both & ~self._in_a)
        self._columns = [(own, starts[own, None] + np.arange(bins[own[0]])) for own in by_size(bins)]
        self._smoothing = smoothing

    @classmethod
    def of(
        cls, summary: Summary, sides: Sides, edges: Edges, smoothing: float, progress: Progress
    ) -> ShuffleTest:
        """On the given edges for each dimension's place. Raises where there is nothing to shuffle."""
        a, b = (side.members for side in sides)
        if min(len(a), len(b)) < 2:
            text = "This needs at least two samples on each side. Choose classes or their parents."
            raise KlguiError(text, "too_few_samples")
        if len(np.intersect1d(a, b)):
            text = "A and B share samples. Choose two that do not contain each other."
            raise KlguiError(text, "overlapping_sides")
        members = np.concatenate([a, b])
        if summary.model_made(members):
            text = "A model made labels here from these very measurements, so a test would prove nothing."
            raise KlguiError(text, "model_labels")
        units = together(summary.dataset, progress.silent())
        groups = None if units is None else units[members]
        counts, bins = summary.histograms(members, edges, progress), [len(e) - 1 for e in edges.values()]
        test = cls(counts, np.arange(len(members)) < len(a), groups, bins, smoothing, summary.by_rows)
        if not test.possible:
            text = (
                "This needs at least two groups on each side: one group cannot show how much groups differ."
            )
            raise KlguiError(text, "too_few_groups")
        return test

    @property
    def possible(self) -> bool:
        return bool(min(self._in_a.sum(), (~self._in_a).sum()) > 1)

    @property
    def identical(self) -> bool:
        """Whether the two sides' histograms are the same before smoothing."""
        a, b = (side[0] @ self._counts for side in self._true)
        return all(np.allclose(shares(a[c]), shares(b[c]), 0, 1e-9) for _, c in self._columns)

    @property
    def total_js(self) -> float:
        return float(self._measured([self._true], False)[0, 0, 0])

    def shuffled(
        self, rounds: int, random: np.random.Generator, progress: Progress, every: bool = False
    ) -> np.ndarray:
        """The divergences after shuffling, as `_measured` gives them."""
        sizes = np.maximum(np.bincount(self._part_of, self._counts.sum(1)), 1)
        ways = [False] if np.allclose(sizes[self._own], sizes[self._other]) else [False, True]
        steps = zip(ways, progress.parts(*[1] * len(ways)), strict=True)
        found = [self._measured(self._shuffles(rounds, random, sizes, *step), every) for step in steps]
        return np.sort(found).max(0)

    def tests(self, random: np.random.Generator, progress: Progress) -> Tests:
        """A permutation test and a bootstrap interval for each divergence."""
        rounds = ROUNDS if self._counts.size <= _MANY_CELLS else _FEWER_ROUNDS
        shuffling, redrawing = progress.parts(1, 1)
        values, shuffled = self._measured([self._true], True), self.shuffled(rounds, random, shuffling, True)
        redrawn = self._measured(self._redraws(rounds, random, redrawing), True)
        return {
            name: [Significance.of(float(v[0]), s, r, self.unit) for v, s, r in zip(*found, strict=True)]
            for name, *found in zip(HEADLINE, values, shuffled, redrawn, strict=True)
        }

    def _shuffles(
        self, rounds: int, random: np.random.Generator, sizes: np.ndarray, dealt: bool, progress: Progress
    ) -> Draws:
        own, other, by_group = self._own, self._other, self._groups.argsort(kind="stable")
        for block in progress.each(self._blocks(rounds)):
            first = np.tile(1.0 * self._in_a, (block.stop - block.start, 1))
            first[:, self._single] = random.permuted(first[:, self._single], axis=1)
            second, samples = 1 - first, np.tile(self._part_of, (len(first), 1))
            if dealt:
                samples[:, by_group] = self._part_of[(self._groups + random.random(samples.shape)).argsort()]
            else:
                swapped = random.random((len(first), len(own))) < 0.5
                first[:, own] = second[:, other] = ~swapped
                first[:, other] = swapped * sizes[own] / sizes[other]
                second[:, own] = swapped * sizes[other] / sizes[own]
            yield np.take_along_axis(first, samples, 1), np.take_along_axis(second, samples, 1)

    def _redraws(self, rounds: int, random: np.random.Generator, progress: Progress) -> Draws:
        """Of groups, or samples, with replacement."""
        single = self._single
        strata = (single[self._in_a[single]], single[~self._in_a[single]], self._own)
        for block in progress.each(self._blocks(rounds)):
            drawn = np.zeros((block.stop - block.start, len(self._in_a)))
            for parts in filter(len, strata):
                count = len(parts)
                drawn[:, parts] = random.multinomial(count, np.full(count, 1 / count), len(drawn))
            drawn[:, self._other] = drawn[:, self._own]
            yield (drawn * self._in_a)[:, self._part_of], (drawn * ~self._in_a)[:, self._part_of]

    @property
    def _true(self) -> tuple[np.ndarray, np.ndarray]:
        return 1.0 * self._in_a[None, self._part_of], 1.0 * ~self._in_a[None, self._part_of]

    def _blocks(self, rounds: int) -> list[slice]:
        return blocks(rounds, _BLOCK_ELEMENTS // max(self._counts.shape))

    def _measured(self, draws: Draws, every: bool) -> np.ndarray:
        """Of `every` headline measure and dimension, as `_divergences`; or else of the total JS alone."""
        measures, rows = (HEADLINE, slice(None)) if every else (("js",), slice(-1, None))
        return np.concatenate([self._divergences(*draw, measures)[:, rows].copy() for draw in draws], axis=2)

    def _divergences(self, first: np.ndarray, second: np.ndarray, measures: Sequence[str]) -> np.ndarray:
        """Shape (measures, dimensions + 1, rounds), with the total last."""
        with single_threaded_blas():
            pooled = [(side @ self._counts, side @ self._rows) for side in (first, second)]
        found = np.zeros((len(measures), self._rows.shape[1] + 1, len(first)))
        for places, columns in self._columns:
            counts = [shares(weights[:, columns]) * rows[:, places, None] for weights, rows in pooled]
            for name, own in zip(measures, found, strict=True):
                p, q = (shares_for(MEASURES[name], side, self._smoothing) for side in counts)
                own[places] = bin_terms(name, p, q).sum(2).T.clip(0)
        found[:, -1] = found.sum(1)
        return found


def significance(
    summary: Summary, sides: Sides, bins: int, smoothing: float, dimensions: Sequence[int], progress: Progress
) -> Tests:
    reading, testing = progress.parts(1, 1)
    test = ShuffleTest.of(summary, sides, summary.all_edges(dimensions, bins), smoothing, reading)
    return test.tests(np.random.default_rng(0), testing)


def classes_within_noise(
    summary: Summary, tree: ClassTree, dimensions: Sequence[int], progress: Progress
) -> np.ndarray:
    """For every two of `tree.classes()`, whether they differ no more than shuffling makes them.

    It goes by the total Jensen-Shannon divergence at the default bins. It is False where there is too little
    to shuffle, such as one sample in a class, and True on the diagonal.
    """
    members = [summary.select(leaf, leaf.name).members for leaf in tree.leaves() if leaf.enabled]
    reading, shuffling = progress.parts(1, 1)
    counts, quiet = summary.default_counts(dimensions, reading), shuffling.silent()
    units = together(summary.dataset, quiet)
    alike, pairs = np.eye(len(members), dtype=bool), list(combinations(range(len(members)), 2))
    rounds = int(np.clip(_MOST_ROUNDS // max(len(pairs), 1), 99, ROUNDS))
    bins = summary.encoder(summary.all_edges(dimensions, DEFAULT_BINS)).sizes
    for a, b in shuffling.each(pairs):
        both = np.concatenate([members[a], members[b]])
        if not len(members[a]) or not len(members[b]) or summary.model_made(both):
            continue
        in_a = np.arange(len(both)) < len(members[a])
        groups = None if units is None else units[both]
        test = ShuffleTest(counts[both], in_a, groups, bins, 0.0, summary.by_rows)
        alike[a, b] = alike[b, a] = test.identical or (test.possible and _is_noise(test, rounds, quiet))
    return alike


def _is_noise(test: ShuffleTest, rounds: int, progress: Progress) -> bool:
    value = test.total_js
    if value > 2 * test.shuffled(_FIRST_ROUNDS, np.random.default_rng(0), progress).max():
        return False
    shuffled = test.shuffled(rounds, np.random.default_rng(0), progress)
    return p_value(value, shuffled) >= 1 - LEVEL and not _leads(value, shuffled)


def most_different(
    summary: Summary, tree: ClassTree, places: Sequence[int], progress: Progress
) -> tuple[str, ...]:
    """By the total Jensen-Shannon divergence, among the pairs that luck does not explain; or nothing.

    The best of many pairs would pass a test of one pair by luck alone, so it must pass a stricter one.
    """
    sizes = {leaf: len(summary.select(leaf, leaf.name).members) for leaf in tree.active().leaves()}
    largest = sorted(sizes.values(), reverse=True)
    least = max(min(_ENOUGH_SAMPLES, largest[1] // 2), largest[:_MOST_CLASSES][-1])
    some = ClassTree(children=tuple(leaf for leaf, size in sizes.items() if size >= least)[:_MOST_CLASSES])
    matrix = class_matrix(summary, some, MEASURES["js"], DEFAULT_BINS, 0.0, places, progress.part(0, 0.5))
    pairs, quiet = np.transpose(np.triu_indices(len(matrix), 1)), progress.silent()
    margin = NormalDist().inv_cdf(1 - (1 - LEVEL) / len(pairs)) + 1  # one more, since divergences are skewed
    for pair in pairs[np.argsort(-matrix[tuple(pairs.T)], kind="stable")[:_MOST_TRIES]]:
        a, b = (summary.select(some, some.children[place].name) for place in pair)
        try:
            test = ShuffleTest.of(summary, (a, b), summary.all_edges(places, _BINS), 0.0, quiet)
        except KlguiError:  # nothing can be tested, and so nothing is claimed
            return a.name, b.name
        shuffled = test.shuffled(_ROUNDS, np.random.default_rng(0), quiet)
        if test.total_js > shuffled.mean() + margin * shuffled.std():
            return a.name, b.name
    return ()
