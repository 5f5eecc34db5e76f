"""Leave-one-out in closed form, through the least-squares SVM.

Refitting an SVM for every candidate and fold would take longer than all the rest of a run, and folds
of three or four samples a class are noisy. Its least-squares twin gives every left-out output, for
every C, from one eigendecomposition.
"""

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
    return NodeProblem(problem.rows[np.concatenate(kept)], targets, weights / weights.mean())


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

    def outputs(self, c: float) -> np.ndarray:
        """For each sample, the outputs of the machine that was trained without it."""
        inverse = 1 / (self._values + 1 / c)
        coefficients = self._vectors @ (inverse[:, None] * self._projected)
        return self._wanted - coefficients / (self._squares @ inverse)[:, None]
