"""How far a score can be trusted, and whether one run is really better than another."""

import math
from dataclasses import dataclass

import numpy as np

from klgui.evaluation.results import RunResult

LEVEL = 0.95
_Z = 1.959963984540054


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

    It is never narrower than Wilson's on the distinct test samples, so equal splits give no false certainty.
    """
    from scipy.special import stdtrit

    score = result.balanced_accuracy if balanced else result.accuracy
    sizes = _tested_per_class(result)
    sizes = sizes[sizes > 0]
    low, high = wilson(score, len(sizes) ** 2 / np.sum(1 / sizes) if balanced else sizes.sum())
    scores = result.split_scores[:, int(balanced)]
    if len(scores) > 2:
        half = stdtrit(len(scores) - 1, (1 + LEVEL) / 2) * _corrected_error(scores, result)
        low, high = min(low, score - half), max(high, score + half)
    return float(max(low, 0.0)), float(min(high, 1.0))


def comparable(first: RunResult, second: RunResult) -> bool:
    """Whether both were tested on the same samples, with the same truth, in the same splits."""

    def tested(result: RunResult) -> np.ndarray:
        made = result.decisions
        return np.unique((made.split * len(result.samples) + made.sample) * len(result.classes) + made.truth)

    same_data = (first.data_digest, first.samples) == (second.data_digest, second.samples)
    return same_data and first.classes == second.classes and np.array_equal(tested(first), tested(second))


def paired_test(first: RunResult, second: RunResult) -> PairedTest | None:
    """Nadeau and Bengio's corrected resampled t, or McNemar's exact test for one split. None if unpaired."""
    from scipy.special import bdtr, stdtr

    if not comparable(first, second):
        return None
    difference = first.balanced_accuracy - second.balanced_accuracy
    if len(first.train_sizes) > 1:
        gaps = first.split_scores[:, 1] - second.split_scores[:, 1]
        error = _corrected_error(gaps, first)
        p_value = (
            2 * stdtr(len(gaps) - 1, -abs(gaps.mean()) / error) if error > 0 else float(gaps.mean() == 0)
        )
        return PairedTest("corrected resampled t", difference, float(p_value))
    one, other = _mostly_right(first), _mostly_right(second)
    wins, losses = int(np.sum(one & ~other)), int(np.sum(other & ~one))
    p_value = min(2 * bdtr(min(wins, losses), wins + losses, 0.5), 1.0) if wins + losses else 1.0
    return PairedTest("McNemar", difference, float(p_value))


def _corrected_error(scores: np.ndarray, result: RunResult) -> float:
    """The standard error of the mean, widened because the splits share their training samples."""
    made = result.decisions
    tests = len(np.unique(made.split * len(result.samples) + made.sample))
    return math.sqrt((1 / len(scores) + tests / sum(result.train_sizes)) * scores.var(ddof=1))


def _tested_per_class(result: RunResult) -> np.ndarray:
    _, first = np.unique(result.decisions.sample, return_index=True)
    return np.bincount(result.decisions.truth[first], minlength=len(result.classes))


def _mostly_right(result: RunResult) -> np.ndarray:
    """For each sample. Events of one track are not independent, so they count together."""
    made = result.decisions
    return np.bincount(made.sample, np.where(made.truth == made.predicted, made.count, -made.count)) > 0
