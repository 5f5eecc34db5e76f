"""Whether a sample is like none of the classes, from its divergences to the training samples.

Scores that add up to 1 cannot tell, so two other signs are added: that no class claims the sample, and that
it lies further from its nearest training sample than is usual there and in that one's class.
"""

from __future__ import annotations

import numpy as np
from msgspec import Struct

from klgui.classifiers.leave_one_out import fit_held_out, whole_problem
from klgui.classifiers.svm import kernel_of, median_positive
from klgui.features.batch import evenly

FALSE_ALARMS = 0.05
MOST_ROWS = 2000
_SHARPNESS, _RIDGE = 2.0, 0.03
_AROUND = 3  # nearest others
# Of the claim, and of the gap against each of the two usual ones.
_SHARES, _LEAST_SPREADS = np.array([1, 0.5, 0.5]), (0.05, 0.1, 0.1)
# The claim rests on all samples, and a gap on one. This goes into a model's spreads, so older ones stay.
_STRESS = np.array([2, 1, 1])
_LEAST_USUAL = 0.25  # of the usual gap in all classes, so that a class of near copies is not too strict


def reference_rows(targets: np.ndarray) -> np.ndarray:
    """About `MOST_ROWS` places at most, ascending, with every class in its proportion."""
    members = (np.flatnonzero(targets == target) for target in np.unique(targets))
    share = MOST_ROWS / len(targets)
    return np.sort(
        np.concatenate([rows[evenly(len(rows), max(int(share * len(rows)), 3))] for rows in members])
    )


def held_out_limit(values: np.ndarray, right: np.ndarray) -> float:
    """What 5% of the held-out samples that got the `right` class pass.

    The others are often odd or mislabelled, and would raise the limit above a whole foreign class. To doubt
    their like costs nothing, since its label would be wrong.
    """
    # Of all kinds of quantile, this is the one that a further value passes with just that chance.
    return float(np.quantile(values[right] if right.any() else values, 1 - FALSE_ALARMS, method="weibull"))


class KnownClasses(Struct, frozen=True, eq=False):
    rate: float
    coefficients: np.ndarray  # (references, classes)
    usual: np.ndarray  # (references, 2): the usual divergence to a nearest other, in its class and around it
    centre: np.ndarray  # of the signs, on held-out samples
    spread: np.ndarray

    @classmethod
    def fit(
        cls, among: np.ndarray, targets: np.ndarray, groups: np.ndarray | None
    ) -> tuple[KnownClasses, np.ndarray, np.ndarray]:
        """From shape (references, references). Also gives, with their groups held out, their `strangeness`
        and whether their own class claimed them most.

        Those leave out the only sample of a class, which would rightly be strange.
        """
        problem, among = whole_problem(targets, groups), np.maximum(among, 0)
        targets, rate = problem.targets, _SHARPNESS / median_positive(among)
        wanted, ridges = np.eye(problem.count)[targets], np.full(len(among), _RIDGE)
        coefficients, outputs = fit_held_out(kernel_of(among, rate, False), wanted, ridges, problem.groups)
        units = problem.rows if problem.groups is None else problem.groups
        outside = np.where(units[:, None] == units, np.inf, among)
        nearest, gaps = outside.argmin(1), outside.min(1)
        by_class = np.array([np.median(gaps[targets == target]) for target in range(problem.count)])
        around = np.ma.masked_invalid(np.sort(outside, axis=1)[:, :_AROUND]).mean(1).data
        usual = np.maximum(np.column_stack([by_class[targets], around]), _LEAST_USUAL * median_positive(gaps))
        judged = np.bincount(targets)[targets] > 1
        judged |= not judged.any()
        signs = np.column_stack([-outputs.max(1), gaps[:, None] / usual[nearest]])[judged]
        centre, high = np.quantile(signs, [0.5, 0.9], axis=0)
        known = cls(rate, coefficients, usual, centre, np.maximum(high - centre, _LEAST_SPREADS) / _STRESS)
        return known, known._added(signs), (outputs.argmax(1) == targets)[judged]

    def strangeness(self, divergences: np.ndarray) -> np.ndarray:
        """From shape (samples, references) to (samples,). It is about 0 for a usual sample of a class."""
        divergences = np.maximum(divergences, 0)
        claims = kernel_of(divergences, self.rate, False) @ self.coefficients
        gaps = divergences.min(1)[:, None] / self.usual[divergences.argmin(1)]
        return self._added(np.column_stack([-claims.max(1), gaps]))

    def _added(self, signs: np.ndarray) -> np.ndarray:
        return (signs - self.centre) / self.spread @ _SHARES
