"""Leave-one-out in closed form, through the least-squares SVM.

Refitting an SVM for every candidate and fold would take longer than all the rest of a run, and folds
of three or four samples a class are noisy. Its least-squares twin gives every left-out output, for
every C, from one eigendecomposition. Where groups are known, a whole group is left out at a time.
"""

from dataclasses import replace

import numpy as np

from klgui.classifiers.declaration import NodeProblem
from klgui.features.batch import evenly

MOST_SAMPLES = 500


def one_against_rest(problem: NodeProblem) -> np.ndarray:
    return np.where(problem.targets[:, None] == np.arange(problem.count), 1.0, -1.0)


def balancing(labels: np.ndarray) -> np.ndarray:
    """Weights with mean 1 under which every label weighs the same."""
    _, places, counts = np.unique(labels, return_inverse=True, return_counts=True)
    return len(labels) / (len(counts) * counts[places])


def tuning_part(problem: NodeProblem, most: int = MOST_SAMPLES) -> NodeProblem:
    """The samples to tune on, with the groups that can be left out, or None where there are none.

    A choice that lies in one group cannot be learned without it, so its samples are left out one by one.
    """
    part = _thinned(problem, most)
    if part.groups is None:
        return part
    spans = np.bincount(np.unique([part.targets, part.groups], axis=1)[0])
    groups = np.where(spans[part.targets] > 1, part.groups, -1 - np.arange(len(part.rows)))
    distinct, groups = np.unique(groups, return_inverse=True)
    return replace(part, groups=groups if len(distinct) < len(groups) else None)


def _thinned(problem: NodeProblem, most: int) -> NodeProblem:
    """Up to `most` samples, shared evenly among the choices; of some choices only, if they are many."""
    if len(problem.rows) <= most:
        return problem
    choices = evenly(problem.count, most // 4)
    members = [np.flatnonzero(problem.targets == choice) for choice in choices]
    sizes = np.array([len(rows) for rows in members])
    cap = max(size for size in range(1, most + 1) if np.minimum(sizes, size).sum() <= most)
    kept = [rows[evenly(len(rows), cap)] for rows in members]
    weights = np.concatenate(
        [problem.weights[k] * size / len(k) for k, size in zip(kept, sizes, strict=True)]
    )
    targets = np.repeat(np.arange(len(kept)), [len(rows) for rows in kept])
    places = np.concatenate(kept)
    groups = None if problem.groups is None else problem.groups[places]
    return NodeProblem(problem.rows[places], targets, weights / weights.mean(), groups)


def group_blocks(groups: np.ndarray) -> list[np.ndarray]:
    """The samples of each group, as an array of shape (groups, size) for each size of group."""
    order, sizes = np.argsort(groups, kind="stable"), np.bincount(groups)[np.sort(groups)]
    return [order[sizes == size].reshape(-1, size) for size in np.unique(sizes)]


def solve_blocks(blocks: list[np.ndarray], matrices: list[np.ndarray], values: np.ndarray) -> np.ndarray:
    """Each group's rows of `values`, solved against its own square matrix.

    With a group's block of the system's inverse, and the coefficients, that gives the errors on the group of
    the machine trained without it.
    """
    solved = np.empty_like(values)
    for rows, squares in zip(blocks, matrices, strict=True):
        solved[rows] = np.linalg.solve(squares, values[rows])
    return solved


def inner_folds(part: NodeProblem, count: int) -> np.ndarray:
    """A fold for each sample of a tuning part. Groups stay whole, unless a choice would lie in one fold."""
    singly = np.argsort(np.argsort(part.targets, kind="stable")) % count
    if part.groups is None:
        return singly
    first = np.unique(part.groups, return_index=True)[1]
    folds = (np.argsort(np.argsort(part.targets[first], kind="stable")) % count)[part.groups]
    spans = np.bincount(np.unique([part.targets, folds], axis=1)[0])
    return np.where(spans[part.targets] > 1, folds, singly)


class LeaveOneOut:
    def __init__(self, kernel: np.ndarray, problem: NodeProblem) -> None:
        # Centring takes out what an SVM's bias ignores; the added constant then stands in for that bias.
        centred = kernel - kernel.mean(0) - kernel.mean(1)[:, None] + kernel.mean()
        roots = np.sqrt(problem.weights)
        values, vectors = np.linalg.eigh(roots[:, None] * (centred + 1.0) * roots)
        # Zeros in place of negative eigenvalues would let each sample's own row leak into its output.
        self._values = np.abs(values)
        self._vectors = roots[:, None] * vectors
        self._squares = self._vectors**2
        self._wanted = one_against_rest(problem)
        self._projected = self._vectors.T @ self._wanted
        self._blocks = None if problem.groups is None else group_blocks(problem.groups)

    def outputs(self, c: float) -> np.ndarray:
        """Shape (samples, choices): the outputs of the machine trained without the sample, or its group."""
        inverse = 1 / (self._values + 1 / c)
        coefficients = self._vectors @ (inverse[:, None] * self._projected)
        if self._blocks is None:
            return self._wanted - coefficients / (self._squares @ inverse)[:, None]
        matrices = [(self._vectors[rows] * inverse) @ self._vectors[rows].mT for rows in self._blocks]
        return self._wanted - solve_blocks(self._blocks, matrices, coefficients)
