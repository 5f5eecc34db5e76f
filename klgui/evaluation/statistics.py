"""How far a score can be trusted, and whether one run is really better than another.

Both count the units that the run kept whole, and samples where there are none. The constants come from
simulations that train anew in each draw; `benchmarks/intervals.py` checks them.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from klgui.evaluation.results import RunResult

LEVEL = 0.95
Z = 1.959963984540054
_MOST_ENUMERATED, _TINY = 2**18, 1e-13
# Where splits share their samples, each test sample has also shaped the others' models. The variance is then
# so many times that of one fixed model, and near chance so much more. Near chance, a group that holds several
# classes gains on one what it loses on another, so there one factor serves.
LUCK, _LUCK_NEAR_CHANCE, _LUCK_ACROSS_CLASSES = 1.25, 0.9, 1.45
_PRIOR_ERRORS = 0.5  # so that a run without errors has a design effect too
_REDRAWS = 500


@dataclass(frozen=True)
class PairedTest:
    name: str
    difference: float  # in balanced accuracy, first less second
    p_value: float
    too_few: bool  # no difference could be clear with so few groups

    @property
    def clear(self) -> bool:
        return self.p_value < 1 - LEVEL


@dataclass(frozen=True)
class Tally:
    """A score as a weighted mean, with an entry for each distinct sample that was tested."""

    weights: np.ndarray  # they add up to 1
    right: np.ndarray  # the share of its decisions
    classes: np.ndarray  # these two are numbered from 0
    units: np.ndarray
    shares_training: bool  # whether the samples were tested in several splits, which trained on each other

    @classmethod
    def of(
        cls, result: RunResult, weights: np.ndarray, right: np.ndarray | None = None, by_class: bool = False
    ) -> Tally:
        """`weights` and `right` have an entry for each decision. One of weight 0 takes no part."""
        made, rows = result.decisions, np.flatnonzero(weights)
        samples, first, owner = np.unique(made.sample[rows], return_index=True, return_inverse=True)
        own = np.bincount(owner, weights[rows])
        right = made.truth == made.predicted if right is None else right
        units = samples if result.groups is None else result.groups[samples]
        classes = np.unique(made.truth[rows][first] * by_class, return_inverse=True)[1]
        units = np.unique(units, return_inverse=True)[1]
        rates = np.bincount(owner, (weights * right)[rows]) / own
        return cls(own / own.sum(), rates, classes, units, len(result.splits) > 1)

    @classmethod
    def balanced(cls, result: RunResult) -> Tally:
        made, classes = result.decisions, len(result.classes)
        repeat = made.split if result.repeated else np.zeros_like(made.split)
        cell = repeat * classes + made.truth
        return cls.of(result, made.count / np.bincount(cell, made.count)[cell], by_class=True)

    @property
    def shares(self) -> np.ndarray:
        """What each unit adds to the score."""
        return np.bincount(self.units, self.weights * self.right)

    @property
    def is_nested(self) -> bool:
        """Whether most units hold one class."""
        return len(np.unique(self.units * len(self.units) + self.classes)) < 1.5 * (self.units.max() + 1)

    @cached_property
    def by_class(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each one's weight, its rate, and its effective number of samples."""
        weights = np.bincount(self.classes, self.weights)
        rates = np.bincount(self.classes, self.weights * self.right) / weights
        return weights, rates.clip(0, 1), weights**2 / np.bincount(self.classes, self.weights**2)

    @cached_property
    def design_effect(self) -> float:
        """How many times the variance exceeds that of independent samples. Few units widen it by their t."""
        from scipy.special import stdtrit

        if self.units.max() + 1 == len(self.units):
            return 1.0
        effect, most = self._clustering(self.weights)
        if self.is_nested:  # a rare class has few units, so the others speak for it too
            plain, plain_most = self._clustering(np.ones(len(self.units)))
            effect = max(effect, 1 + (plain - 1) * (most - 1) / (plain_most - 1), 1.0)
        freedom = 1 / np.sum(np.bincount(self.units, self.weights) ** 2) - 1
        widened = effect * (stdtrit(max(freedom, 1), (1 + LEVEL) / 2) / Z) ** 2
        return float(min(widened, max(most / 2, effect, 1), most) if freedom > 1e-9 else most)

    def _clustering(self, weights: np.ndarray) -> tuple[float, float]:
        """The design effect that the errors show, and that of units that are all right or all wrong."""
        cells = np.unique(self.units * len(self.units) + self.classes, return_inverse=True)[1]
        errors = weights * (self.right - self.by_class[1][self.classes])
        most = np.sum(np.bincount(self.units, weights) ** 2) / np.sum(weights**2)

        def variance(parts: np.ndarray, sums: np.ndarray) -> float:
            # A class's rate was fitted to these same errors, which shrinks them by this share.
            squares = np.bincount(self.classes, weights * np.bincount(parts, weights)[parts])
            kept = 1 - squares / np.bincount(self.classes, weights) ** 2
            return float(np.sum(np.bincount(sums, errors / np.sqrt(kept.clip(1e-9))[self.classes]) ** 2))

        singly, prior = np.arange(len(weights)), _PRIOR_ERRORS * np.median(weights) ** 2
        return (variance(cells, self.units) + prior * most**0.5) / (variance(singly, singly) + prior), most

    @cached_property
    def luck(self) -> float:
        """How many times the luck of training multiplies the variance."""
        (weights, rates, counts), chance = self.by_class, 1 / (self.classes.max() + 1)
        if not self.shares_training or not self.is_nested or chance == 1:
            return _LUCK_ACROSS_CLASSES if self.shares_training else 1.0
        by_chance = chance * (1 - chance) * np.sum(weights**2 / counts) * self.design_effect
        return float(LUCK + _LUCK_NEAR_CHANCE / (1 + max(weights @ rates - chance, 0) ** 2 / by_chance / 4))

    def interval(self) -> tuple[float, float]:
        """The scores that a score test would not reject: Wilson's interval, for a sum of several rates."""
        weights, rates, counts = self.by_class
        limit, ends = Z**2 * self.design_effect * self.luck, []
        for pulls in np.geomspace(1e-3, 1e8, 400) * [[1], [-1]]:
            # The likeliest rates among those with a given sum, for each Lagrange multiplier.
            each = pulls[:, None] * weights / counts
            root = np.sqrt(np.maximum((1 + each) ** 2 - 4 * each * rates, 0))
            sums = (1 + each - root) / (2 * each) @ weights
            ends.append(float(np.interp(limit, pulls * (weights @ rates - sums), sums).clip(0, 1).round(9)))
        return ends[0], ends[1]


def interval(result: RunResult, balanced: bool = True) -> tuple[float, float]:
    """A 95% interval for the balanced accuracy, or for the plain one."""
    return (Tally.balanced(result) if balanced else Tally.of(result, 1.0 * result.decisions.count)).interval()


def comparable(first: RunResult, second: RunResult) -> bool:
    """Whether both were tested on the same samples, with the same truth, in the same splits."""

    def tested(result: RunResult) -> np.ndarray:
        made = result.decisions
        # By the data's own order, since a tree may rename and reorder the same classes.
        truth = np.argsort(result.description.tree.own_order())[made.truth]
        return np.unique((made.split * len(result.samples) + made.sample) * len(result.classes) + truth)

    same_data = (first.data_digest, first.samples) == (second.data_digest, second.samples)
    same_count = len(first.classes) == len(second.classes)
    return same_data and same_count and np.array_equal(tested(first), tested(second))


def paired_test(first: RunResult, second: RunResult) -> PairedTest | None:
    """A test of the difference in balanced accuracy, as it is shown. None if the runs are not paired.

    It flips the signs of the units' shares of that difference.
    """
    if not comparable(first, second):
        return None
    own = Tally.balanced(first)
    other = replace(Tally.balanced(second), units=own.units)
    shares, luck = own.shares - other.shares, (own.luck + other.luck) / 2
    # Where the heaviest units, such as a rare class's, happen not to differ, one of them might have.
    if (differs := np.abs(shares) > _TINY).any():
        sizes = np.bincount(own.units, own.weights)
        unseen = (sizes.max() ** 2 - sizes[differs].max() ** 2) * np.mean((shares / sizes)[differs] ** 2)
        luck *= 1 + unseen / np.sum(shares**2)
    name = "sign-flip test" if first.groups is None else "sign-flip test over groups"
    difference = first.balanced_accuracy - second.balanced_accuracy
    return PairedTest(name, difference, sign_flip(shares, luck), 2 * 0.5 ** len(shares) >= 1 - LEVEL)


def optimism(tallies: Sequence[Tally]) -> float:
    """How much the best of these scores owes to being chosen. All come from the same tests.

    The best is chosen again on redrawn units, and scored on the units that the draw left out (the bootstrap
    bias correction of Tsamardinos, Greasidou and Borboudakis, 2018).
    """
    if len(tallies) < 2:
        return 0.0
    shares, random = np.array([tally.shares for tally in tallies]), np.random.default_rng(0)
    sizes, best, losses = np.bincount(tallies[0].units, tallies[0].weights), shares.sum(1).argmax(), []
    for _ in range(_REDRAWS):
        drawn = np.bincount(random.integers(len(sizes), size=len(sizes)), minlength=len(sizes))
        if (left := drawn == 0).any():
            losses.append((shares[best] - shares[(shares @ drawn).argmax()]) @ left / (sizes @ left))
    # Redrawing does not show the luck of training, which spreads the scores further.
    return max(float(np.mean(losses)), 0.0) * math.sqrt(tallies[best].luck) if losses else 0.0


def sign_flip(shares: np.ndarray, luck: float = 1.0) -> float:
    """How often random signs give the shares a sum as far from zero as theirs; `luck` widens the variance.

    Exact while the sums are few enough to list, and then McNemar's test if all shares are of one size.
    """
    from scipy.special import bdtr, ndtr

    shares = shares[np.abs(shares) > _TINY]
    if not len(shares):
        return 1.0
    shares = shares / np.abs(shares).max()
    sizes, counts = np.unique(np.abs(shares).round(9), return_counts=True)
    observed = abs(shares.sum()) / math.sqrt(luck)
    if np.log(counts + 1).sum() > math.log(_MOST_ENUMERATED):
        return float(min(2 * ndtr((sizes[0] - observed) / np.linalg.norm(shares)), 1.0))
    sums, chances = np.zeros(1), np.ones(1)
    for size, count in zip(sizes, counts, strict=True):
        positive = np.arange(count + 1)
        # From the lower tail alone, where small chances keep their precision.
        lower = np.diff(bdtr(positive, count, 0.5), prepend=0.0)
        sums = np.add.outer(sums, size * (2 * positive - count)).ravel()
        chances = np.outer(chances, lower[np.minimum(positive, count - positive)]).ravel()
    return float(min(chances[np.abs(sums) >= observed - 1e-9 * len(shares)].sum(), 1.0))
