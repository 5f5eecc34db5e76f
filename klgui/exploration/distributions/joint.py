"""Two dimensions together: whether they are independent, and what adding their divergences misses."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from klgui.core.progress import Progress
from klgui.densities.histogram import bin_of
from klgui.exploration.distributions.contrast import MEASURES, shares_for
from klgui.exploration.distributions.summary import Selection, Summary
from klgui.measures.declaration import Context

MOST_DIMENSIONS = 32
FAIRLY_INDEPENDENT = 0.9
_ROWS_PER_CELL, _FEW_BINS = 10, 8


@dataclass(frozen=True, eq=False)
class Joint:
    dimensions: tuple[int, int]
    edges: tuple[np.ndarray, np.ndarray]
    counts: np.ndarray  # (2 sides, bins of the first, bins of the second)
    together: float
    separate: tuple[float, float]


def joint_bins(bins: int) -> int:
    """Fewer each way than in one dimension, or nearly all cells would be empty."""
    return min(max(bins // 2, 2), 32)


def joint_contrast(
    summary: Summary,
    rows: Sequence[np.ndarray],
    dimensions: tuple[int, int],
    bins: int,
    smoothing: float,
    measure: str,
    sides: Sequence[Selection] = (),
) -> Joint:
    """`rows` holds the observations of A and of B. All three figures come from the same cells."""
    edges = summary.edges(dimensions[0], bins), summary.edges(dimensions[1], bins)
    places = [[bin_of(side[:, d], e) for d, e in zip(dimensions, edges, strict=True)] for side in rows]
    shape, declared = (len(edges[0]) - 1, len(edges[1]) - 1), MEASURES[measure]
    counts = np.array([_table(first, second, bins)[: shape[0], : shape[1]] for first, second in places])
    # Spread along a row of cells, the smoothing leaves each dimension with its usual amount.
    added = np.array([[side.smoothing(smoothing, max(shape))] for side in sides] or smoothing)
    shares = shares_for(declared, counts.reshape(2, -1) + declared.needs_smoothing * added / max(shape), 0.0)
    grids = shares.reshape(counts.shape)

    def between(both: np.ndarray) -> float:
        return float(declared.matrix(both[:1], both[1:], Context({}))[0, 0])

    together = grid_transport(grids[0], grids[1]) if declared.ordered else between(shares)
    return Joint(dimensions, edges, counts, together, (between(grids.sum(2)), between(grids.sum(1))))


def grid_transport(p: np.ndarray, q: np.ndarray) -> float:
    """Earth mover's on a grid, moving along the axes: the cheapest flow between neighbouring cells."""
    from scipy import sparse
    from scipy.optimize import linprog

    (down, across), eye = p.shape, sparse.eye
    steps = [eye(size, size - 1) - eye(size, size - 1, k=-1) for size in p.shape]
    links = sparse.hstack([sparse.kron(steps[0], eye(across)), sparse.kron(eye(down), steps[1])])
    costs = np.repeat([1 / down, 1 / across], [(down - 1) * across, down * (across - 1)])
    # The last cell's balance follows from the others, and rounding could make it contradict them.
    balance = sparse.hstack([links, -links]).tocsr()[:-1]
    return float(linprog(np.tile(costs, 2), A_eq=balance, b_eq=(p - q).ravel()[:-1]).fun)


def entropy_distances(
    summary: Summary, rows: Sequence[np.ndarray], dimensions: Sequence[int], progress: Progress
) -> np.ndarray:
    """1 - I(X;Y) / H(X,Y) for each two dimensions: 1 if independent, 0 if one tells the other.

    It is the mean over the sides, since pooling them would make any two telling dimensions look related.
    """
    total = np.zeros((len(dimensions), len(dimensions)))
    for side, step in zip(rows, progress.parts(*[1] * len(rows)), strict=True):
        # With more cells than the rows can fill, chance alone would look like dependence.
        bins = min(max(math.isqrt(len(side) // _ROWS_PER_CELL), 2), 16)
        places = [bin_of(side[:, d], _edges(summary, d, side[:, d], bins)) for d in dimensions]
        for first, second in step.each(list(combinations(range(len(dimensions)), 2))):
            table = _table(places[first], places[second], bins)
            both = _entropy(table)
            shared = _entropy(table.sum(0)) + _entropy(table.sum(1)) - both
            total[first, second] += 1 - shared / both if both > 0 else 1
    return ((total + total.T) / len(rows)).clip(0, 1)


def _edges(summary: Summary, dimension: int, values: np.ndarray, bins: int) -> np.ndarray:
    """A few bins follow the side's own values: over the common range, one of them could hold it whole."""
    if bins >= _FEW_BINS or len(known := np.unique(values[~np.isnan(values)])) <= bins:
        return summary.edges(dimension, bins)
    return np.quantile(known, np.linspace(0, 1, bins + 1))


def _table(first: np.ndarray, second: np.ndarray, bins: int) -> np.ndarray:
    """Counts of the rows in which both were observed."""
    cells = np.bincount((first + 1) * (bins + 1) + second + 1, minlength=(bins + 1) ** 2)
    return cells.reshape(bins + 1, bins + 1)[1:, 1:].astype(float)


def _entropy(counts: np.ndarray) -> float:
    shares = counts[counts > 0] / max(counts.sum(), 1)
    return float(-shares @ np.log(shares))
