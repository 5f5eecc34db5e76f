"""Lists of samples out of a run's decisions: those behind a cell, and those on which two runs differ."""

from dataclasses import dataclass

import numpy as np

from klgui.evaluation.results import RunResult
from klgui.evaluation.statistics import comparable
from klgui.exploration.explanations.matrices import Matrix


@dataclass(frozen=True, eq=False)
class Picks:
    """Each sample once, however many splits tested it."""

    samples: np.ndarray  # places in `RunResult.samples`
    decisions: np.ndarray  # the row of `RunResult.decisions` that stands for each
    times: np.ndarray  # in how many splits it was so
    others: np.ndarray | None = None  # the other run's decisions, where two are compared


def most_confident(result: RunResult, decisions: np.ndarray, reverse: bool = False) -> Picks:
    made = result.decisions
    ranked = decisions[np.argsort(made.confidence[decisions] * (1 if reverse else -1), kind="stable")]
    samples, first = np.unique(made.sample[ranked], return_index=True)
    tests = np.unique(np.column_stack([made.sample[ranked], made.split[ranked]]), axis=0)
    order = np.argsort(first)
    return Picks(samples[order], ranked[first[order]], np.unique(tests[:, 0], return_counts=True)[1][order])


def behind(matrix: Matrix, row: int, column: int) -> Picks:
    """The samples in one cell of the matrix, the most confident first."""
    return most_confident(matrix.result, matrix.confusion.cell(row, column))


def disagreements(first: Matrix, second: Matrix, cell: tuple[int, int] | None = None) -> Picks | None:
    """Samples that the two put in different columns in one split, the most often first. None if unpaired.

    With a `cell`, only those that one of the two put there.
    """
    if not comparable(first.result, second.result):
        return None
    own, other = _verdicts(first.result), _verdicts(second.result)
    rows, here, there = (
        first.confusion.row_of[own],
        first.confusion.column_of[own],
        second.confusion.column_of[other],
    )
    differ = (rows >= 0) & (here != there)
    if cell:
        differ &= (rows == cell[0]) & ((here == cell[1]) | (there == cell[1]))
    picks = most_confident(first.result, own[differ])
    partner = np.zeros(len(first.confusion.row_of), np.intp)
    partner[own] = other
    order = np.argsort(-picks.times, kind="stable")
    return Picks(
        picks.samples[order], picks.decisions[order], picks.times[order], partner[picks.decisions[order]]
    )


def _verdicts(result: RunResult) -> np.ndarray:
    """One decision for each split and sample, in that order: the commonest, where events count singly."""
    made = result.decisions
    tests = made.split * len(result.samples) + made.sample
    order = np.lexsort((-made.count, tests))
    return order[np.unique(tests[order], return_index=True)[1]]
