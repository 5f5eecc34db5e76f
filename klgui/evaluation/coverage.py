"""What is gained by answering "not sure" below a confidence, and whether confidences mean what they say."""

from dataclasses import dataclass

import numpy as np

from klgui.evaluation.results import RunResult

_PARTS, _BINS = 5, 10


@dataclass(frozen=True)
class CoverageCurve:
    """From the highest threshold down: the share of decisions at or above it, and their accuracy."""

    thresholds: np.ndarray
    coverage: np.ndarray
    accuracy: np.ndarray

    def at(self, threshold: float) -> tuple[float, float]:
        """Coverage and accuracy; the accuracy is NaN where nothing is that sure."""
        place = np.count_nonzero(self.thresholds >= threshold) - 1
        return (float(self.coverage[place]), float(self.accuracy[place])) if place >= 0 else (0.0, np.nan)


def coverage_curve(result: RunResult, rows: np.ndarray | slice = slice(None)) -> CoverageCurve:
    made = result.decisions
    negated, places = np.unique(-made.confidence[rows], return_inverse=True)
    answered = np.bincount(places, made.count[rows]).cumsum()
    right = np.bincount(places, (made.count * (made.truth == made.predicted))[rows]).cumsum()
    return CoverageCurve(-negated, answered / answered[-1], right / answered)


def with_learned_limit(result: RunResult, accuracy: float) -> tuple[float, float]:
    """Coverage and accuracy where each part of the tests takes its limit from the other parts.

    That limit is the lowest at which their answers reach `accuracy`. The parts are the folds, if any.
    """
    made = result.decisions
    units = made.sample if result.groups is None else result.groups[made.sample]
    is_folded = len(result.splits) > 1 and not result.repeated
    parts, answered = (made.split if is_folded else units) % _PARTS, np.zeros(len(units), bool)
    for part in np.unique(parts) if np.ptp(parts) else ():
        others = coverage_curve(result, parts != part)
        limit = others.thresholds[others.accuracy >= accuracy].min(initial=np.inf)
        answered |= (parts == part) & (made.confidence >= limit)
    return made.count[answered].sum() / made.count.sum(), result.confusion_where(answered).accuracy


def calibration_error(result: RunResult) -> float:
    """The mean gap between confidence and accuracy over bins of confidence, with classes weighed equally."""
    made = result.decisions
    weights = made.count / np.bincount(made.truth, made.count)[made.truth]
    places = np.minimum(made.confidence * _BINS, _BINS - 1).astype(int)
    gaps = np.bincount(places, weights * (made.confidence - (made.truth == made.predicted)))
    return float(np.abs(gaps).sum() / weights.sum())
