"""Whether a sample is like none of the classes, from its divergences to the training samples.

Scores that add up to 1 cannot tell, so two other signs are added: that no class claims the sample, and that
it lies further from its nearest training sample than is usual in that one's class.
"""

from __future__ import annotations

import math

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from klgui.classifiers.held_out import fit_held_out, whole_problem
from klgui.classifiers.svm import kernel_of, median_positive
from klgui.features.batch import evenly

FALSE_ALARMS = 0.05
MOST_ROWS = 2000
_SHARPNESS, _RIDGE = 2.0, 0.03
_LEAST_USUAL = 0.25  # of the usual gap in all classes, so that a class of near copies is not too strict


def reference_rows(targets: np.ndarray) -> np.ndarray:
    """About `MOST_ROWS` places at most, ascending, with every class in its proportion."""
    members = (np.flatnonzero(targets == target) for target in np.unique(targets))
    share = MOST_ROWS / len(targets)
    return np.sort(
        np.concatenate([rows[evenly(len(rows), max(int(share * len(rows)), 3))] for rows in members])
    )


def held_out_limit(values: np.ndarray, share: float) -> float:
    """What a further value passes with a chance of at most `share`; the greatest, where they are too few."""
    return float(np.sort(values)[min(math.ceil((len(values) + 1) * (1 - share)), len(values)) - 1])


def nearest_outside(among: np.ndarray, groups: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """Each sample's nearest other that is not of its group, and the divergence to it."""
    units = np.arange(len(among)) if groups is None else groups
    outside = np.where(units[:, None] == units, np.inf, among)
    return outside.argmin(1), outside.min(1)


class KnownClasses(Struct, frozen=True, eq=False):
    rate: float
    coefficients: np.ndarray  # (references, classes)
    usual: np.ndarray  # (references,): the usual divergence to the nearest other, in each one's class
    centre: np.ndarray  # of the two signs, on held-out samples
    spread: np.ndarray
    limit: float

    @classmethod
    def fit(
        cls,
        among: np.ndarray,
        targets: np.ndarray,
        groups: np.ndarray | None,
        flagged: np.ndarray | None = None,
    ) -> KnownClasses:
        """`among` has shape (references, references). Those `flagged` by other means use up false alarms."""
        problem, among = whole_problem(targets, groups), np.maximum(among, 0)
        targets, rate = problem.targets, _SHARPNESS / median_positive(among)
        wanted, ridges = np.eye(problem.count)[targets], np.full(len(among), _RIDGE)
        coefficients, outputs = fit_held_out(kernel_of(among, rate, False), wanted, ridges, problem.groups)
        nearest, gaps = nearest_outside(among, problem.groups)
        by_class = np.array([np.median(gaps[targets == target]) for target in range(problem.count)])
        usual = np.maximum(by_class, _LEAST_USUAL * median_positive(gaps))[targets]
        # Held out, the only sample of a class is rightly unknown.
        judged = np.bincount(targets)[targets] > 1
        judged |= not judged.any()
        signs = np.column_stack([-outputs.max(1), gaps / usual[nearest]])[judged]
        centre, high = np.quantile(signs, [0.5, 0.9], axis=0)
        known = cls(rate, coefficients, usual, centre, np.maximum(high - centre, [0.05, 0.1]), 0.0)
        values = known._added(signs)
        if flagged is not None:
            values[flagged[judged]] = values.max()
        return replace(known, limit=held_out_limit(values, FALSE_ALARMS))

    def excess(self, divergences: np.ndarray) -> np.ndarray:
        """From shape (samples, references) to (samples,). Above 0 is like none of the classes."""
        divergences = np.maximum(divergences, 0)
        claims = kernel_of(divergences, self.rate, False) @ self.coefficients
        gaps = divergences.min(1) / self.usual[divergences.argmin(1)]
        return self._added(np.column_stack([-claims.max(1), gaps])) - self.limit

    def _added(self, signs: np.ndarray) -> np.ndarray:
        return ((signs - self.centre) / self.spread).sum(1)
