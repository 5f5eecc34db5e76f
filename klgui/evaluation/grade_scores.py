"""Scores for ordered classes, where a near miss is less wrong than a far one."""

from dataclasses import dataclass

import numpy as np

from klgui.evaluation.results import RunResult


@dataclass(frozen=True)
class GradeScores:
    """Over all test decisions, each of which counts once."""

    grades: list[str]  # from low to high
    mean_error: float  # in steps
    within_one: float
    weighted_kappa: float  # Cohen's, with quadratic weights; NaN where chance could not be wrong

    @property
    def sentence(self) -> str:
        kappa = "undefined" if np.isnan(self.weighted_kappa) else f"{self.weighted_kappa:z.2f}"
        return (
            f"Answers are {self.mean_error:.2f} steps off on average, and {self.within_one:.1%} are within "
            f"one grade. Weighted kappa is {kappa} (1 is perfect, 0 is chance)."
        )


def grade_scores(result: RunResult) -> GradeScores | None:
    """None unless the classes are ordered."""
    if not (steps := result.description.tree.steps()):
        return None
    shares = result.confusion.counts / result.confusion.counts.sum()
    gaps = np.abs(np.subtract.outer(steps, steps))
    by_chance = shares.sum(axis=1) @ gaps**2 @ shares.sum(axis=0)
    return GradeScores(
        [result.classes[place] for place in np.argsort(steps)],
        float((shares * gaps).sum()),
        float(1 - shares[gaps > 1].sum()),
        float(1 - (shares * gaps**2).sum() / by_chance) if by_chance else np.nan,
    )
