"""Least-squares SVMs on K = exp(-D) + 1, where D is a square matrix of fused divergences."""

from collections.abc import Callable
from contextlib import suppress
from itertools import combinations_with_replacement

import numpy as np
from msgspec import Struct

from klgui.classifiers.declaration import NodeProblem
from klgui.classifiers.leave_one_out import inner_folds
from klgui.classifiers.nystrom import LandmarkKernel, least_squares
from klgui.classifiers.svm import KernelMachine, kernel_of, landmark_machine
from klgui.classifiers.view_weights import centred_answers
from klgui.core.parallel import blocks, importing
from klgui.core.progress import Progress

_FOLDS = 5
_MANY_CHOICES, _RIVALS = 128, 24
_SMALL = 200  # samples; with fewer, Cholesky's factor saves less than its further calls cost


class LeastSquaresMachine(Struct, frozen=True, eq=False):
    """Each choice against the rest."""

    coefficients: np.ndarray
    intercepts: np.ndarray | None = None  # on landmarks, whose coefficients add up to zero

    def outputs(self, divergences: np.ndarray) -> np.ndarray:
        outputs = (kernel_of(divergences, 1.0, False) + 1) @ self.coefficients
        return outputs if self.intercepts is None else outputs + self.intercepts


Machine = LeastSquaresMachine | KernelMachine


def _solved(fused: np.ndarray, ridges: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    with importing():
        from scipy.linalg import cho_factor, cho_solve, solve

    def system() -> np.ndarray:
        """The transpose is the same matrix, in the order that LAPACK can overwrite without a copy."""
        kernel = kernel_of(fused, 1.0, False)
        kernel += 1
        kernel[np.diag_indices(len(kernel))] += ridges
        return kernel.T

    if len(fused) <= _SMALL:
        return np.linalg.solve(system(), wanted)
    with suppress(np.linalg.LinAlgError):  # a divergence need not give a definite kernel
        if len(fused) <= 2000:  # NumPy's lets other threads run
            return cho_solve((np.linalg.cholesky(system()).T, False), wanted, check_finite=False)
        return cho_solve(
            cho_factor(system(), overwrite_a=True, check_finite=False), wanted, check_finite=False
        )
    return solve(system(), wanted, overwrite_a=True, assume_a="gen")


def _each_solved(fused: np.ndarray, rows: np.ndarray, ridges: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """`_solved` among each line of `rows`. Long lines come one at a time."""
    if len(wanted) > _SMALL:
        return _solved(fused[np.ix_(rows[0], rows[0])], ridges[0], wanted)[None]
    systems = kernel_of(fused.take(rows[:, :, None] * len(fused) + rows[:, None]), 1.0, False)
    systems += 1
    systems.reshape(len(rows), -1)[:, :: len(wanted) + 1] += ridges
    return np.linalg.solve(systems, wanted)


def against_rest(fused: np.ndarray, problem: NodeProblem, ridge: float) -> LeastSquaresMachine:
    """`problem` holds every row of `fused`."""
    coefficients = _solved(fused, ridge / problem.weights, centred_answers(problem))
    return LeastSquaresMachine(np.ascontiguousarray(coefficients))


def in_pairs(fused: np.ndarray, problem: NodeProblem, ridge: float) -> KernelMachine:
    """A machine for every two choices. In few dimensions, one against the rest masks a class between two."""
    targets, count = problem.targets, problem.count
    members = [np.flatnonzero(targets == choice) for choice in range(count)]
    coefficients, intercepts = np.zeros((len(fused), count)), np.zeros((count, count))
    sizes = np.bincount(targets, minlength=count)
    # Choices of equal size share each array operation, as a thousand small ones have half a million pairs.
    alike = [np.flatnonzero(sizes == size) for size in np.unique(sizes)]
    stacks = [np.array([members[choice] for choice in choices]) for choices in alike]
    for a, b in combinations_with_replacement(range(len(alike)), 2):
        every = np.ones((len(alike[a]), len(alike[b])), bool)
        pairs = np.argwhere(np.triu(every, 1) if a == b else every)
        signs = np.repeat([1.0, -1.0], [stacks[a].shape[1], stacks[b].shape[1]])
        for part in blocks(len(pairs), 1 if len(signs) > _SMALL else 2**17 // len(signs) ** 2):
            left, right = pairs[part].T
            rows = np.hstack([stacks[a][left], stacks[b][right]])
            solved = _each_solved(fused, rows, ridge / problem.weights[rows], signs)
            first, second = alike[a][left], alike[b][right]
            coefficients[rows, np.where(signs > 0, second[:, None], first[:, None])] = signs * solved
            intercepts[first, second] = solved.sum(1)
    rows, dropped, intercepts = np.arange(len(fused)), np.empty((len(fused), 0)), intercepts - intercepts.T
    rivals = _RIVALS if count > _MANY_CHOICES else None
    return KernelMachine(
        rows, targets, 1.0, 1.0, 1 / ridge, False, dropped, coefficients, intercepts, 1.0, rivals
    )


def on_landmarks(
    kernel: LandmarkKernel, problem: NodeProblem, ridge: float, pairwise: bool, progress: Progress
) -> Machine:
    """The like of `in_pairs`, or else of `against_rest`."""
    if pairwise:
        return landmark_machine(kernel, problem, ridge, False, progress)
    solution = least_squares(kernel, problem, centred_answers(problem), ridge, progress)
    return LeastSquaresMachine(solution[:-1], solution[-1])


def cross_validated(
    fused: np.ndarray,
    part: NodeProblem,
    fit: Callable[[np.ndarray, NodeProblem], Machine],
    progress: Progress,
) -> np.ndarray:
    """Shape (samples, choices): each sample's outputs from a machine that did not see it, or its group."""
    folds = inner_folds(part, _FOLDS)
    outputs = np.empty((len(fused), part.count))
    for fold in progress.each(np.unique(folds).tolist()):
        seen, held = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        inner = NodeProblem(np.arange(len(seen)), part.targets[seen], part.weights[seen])
        outputs[held] = fit(fused[np.ix_(seen, seen)], inner).outputs(fused[np.ix_(held, seen)])
    return outputs
