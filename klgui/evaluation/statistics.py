"""How far a score can be trusted, and whether one run is really better than another.

Both count units: whole groups where those are known, and samples otherwise.
"""

import math
from dataclasses import dataclass

import numpy as np

from klgui.evaluation.results import RunResult

LEVEL = 0.95
_Z = 1.959963984540054
_MOST_ENUMERATED = 2**18


@dataclass(frozen=True)
class PairedTest:
    name: str
    difference: float  # in balanced accuracy, first less second
    p_value: float

    @property
    def clear(self) -> bool:
        return self.p_value < 1 - LEVEL


def wilson(rate: float, count: float) -> tuple[float, float]:
    centre = (rate + _Z**2 / (2 * count)) / (1 + _Z**2 / count)
    half = _Z * math.sqrt(rate * (1 - rate) / count + _Z**2 / (4 * count**2)) / (1 + _Z**2 / count)
    return max(centre - half, 0.0), min(centre + half, 1.0)


def interval(result: RunResult, balanced: bool = True) -> tuple[float, float]:
    """A 95% interval: the corrected resampled t over splits, or Wilson's for one or two.

    It is never narrower than Wilson's on the distinct units tested, so equal splits give no false certainty.
    """
    from scipy.special import stdtrit

    score = result.balanced_accuracy if balanced else result.accuracy
    low, high = wilson(score, _effective_units(result, balanced))
    scores = result.split_scores[:, int(balanced)]
    if len(scores) > 2:
        half = stdtrit(len(scores) - 1, (1 + LEVEL) / 2) * _corrected_error(scores, result)
        low, high = min(low, score - half), max(high, score + half)
    return float(max(low, 0.0)), float(min(high, 1.0))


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

    It flips the signs of the units' shares of that difference. Over several splits, Nadeau and Bengio's
    corrected resampled t also allows for the luck of training, and the larger p counts.
    """
    from scipy.special import stdtr

    if not comparable(first, second):
        return None
    difference = first.balanced_accuracy - second.balanced_accuracy
    (units, splits), (other_units, other_splits) = _shares_of_score(first), _shares_of_score(second)
    name = "sign-flip test" if first.groups is None else "sign-flip test over groups"
    found = PairedTest(name, difference, sign_flip(units - other_units))
    if len(splits) > 1:
        gaps = (splits - other_splits) * len(splits)
        error = _corrected_error(gaps, first)
        p_value = float(2 * stdtr(len(gaps) - 1, -abs(difference) / error)) if error > 0 else 0.0
        if p_value > found.p_value:
            return PairedTest("corrected resampled t", difference, p_value)
    return found


def sign_flip(shares: np.ndarray) -> float:
    """How often random signs give the shares a sum as far from zero as theirs.

    Exact while the sums are few enough to list, and then McNemar's test if all shares are of one size.
    """
    from scipy.special import bdtr, ndtr

    shares = shares[np.abs(shares) > 1e-13]
    if not len(shares):
        return 1.0
    shares = shares / np.abs(shares).max()
    sizes, counts = np.unique(np.abs(shares).round(9), return_counts=True)
    observed = abs(shares.sum())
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


def _units(result: RunResult) -> np.ndarray:
    """Each sample's."""
    return np.arange(len(result.samples)) if result.groups is None else result.groups


def _shares_of_score(result: RunResult) -> tuple[np.ndarray, np.ndarray]:
    """What each unit adds to the balanced accuracy, and what each split does. Either adds up to it."""
    made, classes = result.decisions, len(result.classes)
    repeat = made.split if result.repeated else np.zeros_like(made.split)
    cell = repeat * classes + made.truth
    totals = np.bincount(cell, made.count, (repeat.max() + 1) * classes).reshape(-1, classes)
    weights = made.count / (totals.ravel()[cell] * np.count_nonzero(totals, axis=1)[repeat] * len(totals))
    gained = weights * (made.truth == made.predicted)
    return np.bincount(_units(result)[made.sample], gained), np.bincount(made.split, gained)


def _effective_units(result: RunResult, balanced: bool) -> float:
    """Kish's count: fewer than there are, where some weigh more in the score than others."""
    samples, first = np.unique(result.decisions.sample, return_index=True)
    truth = result.decisions.truth[first]
    weights = np.bincount(_units(result)[samples], 1 / np.bincount(truth)[truth] if balanced else None)
    return float(weights.sum() ** 2 / np.sum(weights**2))


def _corrected_error(scores: np.ndarray, result: RunResult) -> float:
    """The standard error of the mean, widened because the splits share their training samples."""
    made = result.decisions
    tests = len(np.unique(made.split * len(result.samples) + made.sample))
    return math.sqrt((1 / len(scores) + tests / sum(result.train_sizes)) * scores.var(ddof=1))
