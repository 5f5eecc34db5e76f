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
_RARER = 3.0  # a class this many times smaller than its largest sibling is learned apart from it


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


def left_out_errors(inverse: np.ndarray, groups: np.ndarray | None, coefficients: np.ndarray) -> np.ndarray:
    """From a system's inverse: each sample's errors under the fit without it, or without its group."""
    if groups is None:
        return coefficients / inverse.diagonal()[:, None]
    blocks = group_blocks(groups)
    return solve_blocks(blocks, [inverse[rows[:, :, None], rows[:, None]] for rows in blocks], coefficients)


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


def whole_problem(labels: np.ndarray, groups: np.ndarray | None) -> NodeProblem:
    """Of all these samples, with the groups that can be left out."""
    targets = np.unique(labels, return_inverse=True)[1]
    return tuning_part(NodeProblem(np.arange(len(labels)), targets, balancing(targets), groups), len(labels))


def fit_held_out(
    kernel: np.ndarray,
    wanted: np.ndarray,
    ridges: np.ndarray,
    groups: np.ndarray | None,
    taught: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """The coefficients, shape (taught, outputs), and the held-out outputs, shape (samples, outputs).

    `kernel` has shape (samples, samples), and `groups` are numbered from 0. Only the samples in `taught`
    train, by default all. The others too get their outputs from a fit without their group.
    """
    rows = np.arange(len(kernel)) if taught is None else taught
    system = kernel[np.ix_(rows, rows)].astype(float, copy=False)
    system[np.diag_indices(len(rows))] += ridges[rows]
    inverse = np.linalg.inv(system)
    coefficients = inverse @ wanted[rows]
    errors = left_out_errors(inverse, None if groups is None else groups[rows], coefficients)
    outputs = np.empty(wanted.shape)
    outputs[rows] = wanted[rows] - errors
    rest = np.setdiff1d(np.arange(len(kernel)), rows)
    across = kernel[np.ix_(rest, rows)]
    outputs[rest] = across @ coefficients
    if groups is not None:
        outputs[rest] -= (across @ inverse * (groups[rest, None] == groups[rows])) @ errors
    return coefficients, outputs


def effective_share(problem: NodeProblem) -> float:
    """Kish's effective number of samples over their number: 1 for equal classes, 0.12 at 30 to 1."""
    return float(problem.weights.sum() ** 2 / np.sum(problem.weights**2) / len(problem.rows))


def rarity_of(targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Shape (choices,): the logarithm of how many times smaller its classes are than the largest."""
    logs = np.log(np.bincount(targets, weights) / np.bincount(targets))
    return (logs - logs.min()).round(9)


def rare_apart(problem: NodeProblem) -> tuple[NodeProblem, np.ndarray | None]:
    """Where a choice in a hierarchy holds classes of very different sizes, a choice for each size.

    Otherwise no offset could favour the rare class alone. Also gives the first new choice of each old one.
    """
    lightest = np.full(problem.count, np.inf)
    np.minimum.at(lightest, problem.targets, problem.weights)
    sizes = (np.log(problem.weights / lightest[problem.targets]) / np.log(_RARER) + 1e-9).astype(np.intp)
    if not sizes.any():
        return problem, None
    parts, targets = np.unique([problem.targets, sizes], axis=1, return_inverse=True)
    return replace(problem, targets=targets.ravel()), np.searchsorted(parts[0], np.arange(problem.count))


def without_singles(problem: NodeProblem) -> NodeProblem:
    """A choice with one sample cannot be held out, and would rule the tuning by its weight alone."""
    several = np.bincount(problem.targets) > 1
    if several.all() or several.sum() < 2:
        return problem
    kept = several[problem.targets]
    targets, weights = np.unique(problem.targets[kept], return_inverse=True)[1], problem.weights[kept]
    groups = None if problem.groups is None else problem.groups[kept]
    return NodeProblem(problem.rows[kept], targets, weights / weights.mean(), groups)
