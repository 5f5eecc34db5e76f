"""Kernel machines whose outputs rest on landmarks alone, and which all the training samples teach.

With k the kernel from a sample to the landmarks and K that among them, a fit minimises
Σ weight x (wanted - k·a - b)² + ridge x aᵀKa, where a adds up to zero as in an SVM. That takes only sums
over the samples, so they pass in blocks.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np

from klgui.classifiers.declaration import NodeProblem
from klgui.classifiers.leave_one_out import group_blocks
from klgui.core.parallel import blocks, parallel_map
from klgui.core.progress import Progress

_BLOCK, _LANES = 1024, 4  # a fixed number of partial sums rounds in the same way on any number of cores
_JITTER = 1e-4  # keeps copies among the landmarks from making the system singular
_MOST_STEPS = 15
_SETTLED = 1e-3  # a Newton step that lowers the loss by less than this share is the last


@dataclass(frozen=True, eq=False)
class LandmarkKernel:
    """exp(-rate x divergence), or its exponent where `flat`."""

    divergences: np.ndarray  # (samples, landmarks)
    landmarks: np.ndarray  # each column's own row
    rate: float = 1.0
    flat: bool = False
    subset: np.ndarray | None = None  # the columns in use; by default all

    @cached_property
    def columns(self) -> np.ndarray:
        return np.arange(len(self.landmarks)) if self.subset is None else self.subset

    def within(self, rows: np.ndarray) -> LandmarkKernel:
        """With only the landmarks among those samples."""
        return replace(self, subset=np.flatnonzero(np.isin(self.landmarks, rows)))

    def targets(self, problem: NodeProblem) -> np.ndarray:
        """Of the landmarks in use. The problem's rows ascend."""
        return problem.targets[np.searchsorted(problem.rows, self.landmarks[self.columns])]

    def values(self, rows: np.ndarray) -> np.ndarray:
        if 8 * len(self.columns) < len(self.landmarks):
            block = self.divergences[rows[:, None], self.columns]
        else:
            block = self.divergences.take(rows, 0)
            block = block.take(self.columns, 1) if len(self.columns) < len(self.landmarks) else block
        block *= np.float32(-self.rate)
        return block if self.flat else np.exp(np.maximum(block, -60, out=block), out=block)

    def features(self, rows: np.ndarray) -> np.ndarray:
        """The values less each row's mean, which keeps the sum of a at zero, and then a 1 for b."""
        values, found = self.values(rows), np.ones((len(rows), len(self.columns) + 1))
        np.subtract(values, values.mean(1, keepdims=True, dtype=float), out=found[:, :-1])
        return found

    def outputs(self, rows: np.ndarray, solution: np.ndarray, progress: Progress) -> np.ndarray:
        """`solution` is a with b as its last row."""
        pulls = (solution[:-1] - solution[:-1].mean(0)).astype(np.float32)
        parts = _mapped(lambda part: self.values(rows[part]) @ pulls, blocks(len(rows), _BLOCK), progress)
        return np.concatenate(parts) + solution[-1]

    @cached_property
    def roughness(self) -> np.ndarray:
        """K, with nothing on b. A divergence need not give a definite K, so its eigenvalues count by size."""
        among = self.features(self.landmarks[self.columns])[:, :-1]
        among = among - among.mean(0)
        among += among.T
        among /= 2
        among[np.diag_indices(len(among))] += _JITTER
        try:
            np.linalg.cholesky(among)
        except np.linalg.LinAlgError:
            values, vectors = np.linalg.eigh(among)
            vectors *= np.sqrt(np.abs(values) + _JITTER)
            among = vectors @ vectors.T
        return np.pad(among, (0, 1))

    def sums(
        self, rows: np.ndarray, weights: np.ndarray, wanted: np.ndarray, progress: Progress
    ) -> np.ndarray:
        """The normal equations of those samples: the square system, and beside it the right-hand sides."""
        parts, size = blocks(len(rows), _BLOCK), len(self.columns) + 1

        def lane(first: int) -> np.ndarray:
            total = np.zeros((size, size + wanted.shape[1]))
            for part in parts[first::_LANES]:
                progress.check()
                roots, features = np.sqrt(weights[part, None]), self.features(rows[part])
                features *= roots
                total[:, :size] += features.T @ features
                total[:, size:] += features.T @ (roots * wanted[part])
            return total

        first, *others = _mapped(lane, list(range(np.clip(len(parts), 1, _LANES))), progress)
        for other in others:
            first += other
        return first

    def solved(self, sums: np.ndarray, ridge: float) -> np.ndarray:
        """Shape (landmarks + 1, outputs): a, and then b."""
        system = sums[:, : len(sums)] + ridge * self.roughness
        system[-1, -1] += 1e-9  # for a margin with no sample inside
        solution = np.linalg.solve(system, sums[:, len(sums) :])
        solution[:-1] -= solution[:-1].mean(0)
        return solution


def _mapped(function: Callable[[Any], np.ndarray], items: list[Any], progress: Progress) -> list[np.ndarray]:
    """Many classes make thousands of tiny problems, each of one block."""
    return parallel_map(function, items, progress) if len(items) > 1 else [function(items[0])]


def least_squares(
    kernel: LandmarkKernel, problem: NodeProblem, wanted: np.ndarray, ridge: float, progress: Progress
) -> np.ndarray:
    return kernel.solved(kernel.sums(problem.rows, problem.weights, wanted, progress), ridge)


def squared_hinge(
    kernel: LandmarkKernel, problem: NodeProblem, wanted: np.ndarray, ridge: float, progress: Progress
) -> np.ndarray:
    """An SVM, by Newton's method: least squares on the samples inside the margin, until they stay the same.

    `wanted` is one column of signs.
    """
    rows, weights, signs = problem.rows, problem.weights, wanted[:, 0]

    def sums_of(some: np.ndarray) -> np.ndarray:
        return kernel.sums(rows[some], weights[some], wanted[some], progress)

    def loss(solution: np.ndarray, margins: np.ndarray) -> float:
        roughness = np.vdot(solution, kernel.roughness @ solution)
        return weights @ np.maximum(1 - margins, 0) ** 2 + ridge * roughness

    inside, solution = np.ones(len(rows), bool), np.zeros((len(kernel.columns) + 1, 1))
    sums, margins, before = sums_of(inside), np.zeros(len(rows)), float(weights.sum())
    for _ in range(_MOST_STEPS):
        aim = kernel.solved(sums, ridge)
        aimed = signs * kernel.outputs(rows, aim, progress)[:, 0]
        # A whole step can overshoot.
        for share in 0.5 ** np.arange(8):
            moved = solution + share * (aim - solution), margins + share * (aimed - margins)
            if (after := loss(*moved)) < before:
                solution, margins = moved
                break
        now = margins < 1
        if after > (1 - _SETTLED) * before or (share == 1 and np.array_equal(now, inside)):
            break
        if now.sum() < (now != inside).sum():
            sums = sums_of(now)
        else:
            sums += sums_of(now & ~inside) - sums_of(inside & ~now)
        inside, before = now, after
    return solution


def fit_pairs_of_choices(
    kernel: LandmarkKernel, problem: NodeProblem, ridge: float, hinge: bool, progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    """A machine for every two choices, on their own landmarks, laid out as `KernelMachine` holds them."""
    count, own = problem.count, kernel.targets(problem)
    members = [np.flatnonzero(problem.targets == choice) for choice in range(count)]
    coefficients, intercepts = np.zeros((len(own), count)), np.zeros((count, count))

    def fit(pair: tuple[int, int]) -> None:
        first, second = pair
        places, used = np.concatenate([members[first], members[second]]), (own == first) | (own == second)
        two = NodeProblem(problem.rows[places], problem.targets[places], problem.weights[places])
        signs = np.where(two.targets == first, 1.0, -1.0)[:, None]
        solution = (squared_hinge if hinge else least_squares)(
            replace(kernel, subset=kernel.columns[used]), two, signs, ridge, progress.silent()
        )[:, 0]
        ahead = own[used] == first
        coefficients[used, np.where(ahead, second, first)] = np.where(ahead, 1, -1) * solution[:-1]
        intercepts[first, second] = solution[-1]

    parallel_map(fit, list(combinations(range(count), 2)), progress)
    return coefficients, intercepts - intercepts.T


def held_out_fit(
    kernel: LandmarkKernel,
    wanted: np.ndarray,
    ridges: np.ndarray,
    groups: np.ndarray | None,
    taught: np.ndarray | None,
    progress: Progress,
) -> tuple[np.ndarray, np.ndarray]:
    """As `leave_one_out.fit_held_out`, with a and b for its coefficients."""
    count, size = len(wanted), len(kernel.columns) + 1
    rows, weights = np.arange(count) if taught is None else taught, np.zeros(count)
    weights[rows] = 1 / ridges[rows]
    summing, leaving = progress.parts(1, 2)
    sums = kernel.sums(rows, weights[rows], wanted[rows], summing)
    solution, outputs = kernel.solved(sums, 1.0), np.empty(wanted.shape)
    inverse = np.linalg.inv(sums[:, :size] + kernel.roughness)

    def leave_out(members: np.ndarray) -> None:
        """`members` has a row for each of some groups of one size."""
        own = members.ravel()
        if members.shape[1] > size:  # so large a group is quicker taken out of the sums
            without = sums - kernel.sums(own, weights[own], wanted[own], leaving.silent())
            outputs[own] = kernel.outputs(own, kernel.solved(without, 1.0), leaving.silent())
            return
        features, shape = kernel.features(own), (*members.shape, -1)
        pulls = (features @ inverse).reshape(shape) @ features.reshape(shape).mT * weights[members][:, None]
        errors = (wanted[own] - features @ solution).reshape(shape)
        outputs[members] = wanted[members] - np.linalg.solve(np.eye(members.shape[1]) - pulls, errors)

    alike = group_blocks(np.arange(count) if groups is None else groups)
    parts = [same[part] for same in alike for part in blocks(len(same), _BLOCK // same.shape[1])]
    parallel_map(leave_out, parts, leaving)
    return solution, outputs
