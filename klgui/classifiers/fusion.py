"""Several views of the data, weighed into one kernel. Each stage of a hierarchy weighs them afresh."""

import os
from dataclasses import dataclass
from typing import Any

import numpy as np

from klgui.classifiers.calibration import fit_sharpness, softmax
from klgui.classifiers.declaration import Decision, Reader, Recipe, Rule
from klgui.classifiers.leave_one_out import tuning_part
from klgui.classifiers.pairwise import DivergenceReader, fit_reader
from klgui.classifiers.svm import KernelMachine, fitted_machine, kernel_of, typical
from klgui.classifiers.view_weights import centred_answers, weigh
from klgui.core.parallel import parallel_map
from klgui.core.progress import Progress
from klgui.densities.encoder import Training
from klgui.features.batch import Batch

MODE = os.environ.get("MODE", "stack")

_FOLDS = 5
_PENALTY = 3.0


@dataclass(frozen=True)
class View:
    title: str
    recipe: Recipe
    prior: float  # its weight before any data is seen


class FusedReader(Reader, frozen=True, eq=False):
    views: tuple[DivergenceReader, ...]
    titles: tuple[str, ...]

    def read(self, batch: Batch, origin: Batch | None, progress: Progress) -> np.ndarray:
        """Shape (views, samples, training samples)."""
        evidence = np.empty((len(self.views), len(batch), len(self.views[0].reference)), np.float32)
        for view, out, step in zip(self.views, evidence, progress.parts(*[1] * len(self.views)), strict=True):
            out[:] = view.read(batch, None, step)
        return evidence


class FusedMachine(Rule, frozen=True, eq=False):
    """A least-squares SVM, an ordinary one, or both, on the fused divergence; the factors calibrate them."""

    rows: np.ndarray
    weights: np.ndarray  # of each view's divergences as they are
    shares: dict[str, float]
    coefficients: np.ndarray  # of the least-squares machine, with its factor
    machine: KernelMachine | None

    def fused(self, evidence: np.ndarray) -> np.ndarray:
        """Divergences from this rule's training samples."""
        return np.tensordot(self.weights, evidence, 1)[:, self.rows]

    def outputs(self, fused: np.ndarray) -> np.ndarray:
        outputs = (kernel_of(fused, 1.0, False) + 1) @ self.coefficients
        return outputs + self.machine.sharpness * self.machine.outputs(fused) if self.machine else outputs

    def scores(self, evidence: np.ndarray, progress: Progress) -> np.ndarray:
        return softmax(self.outputs(self.fused(evidence)))

    def chosen(self) -> dict[str, Any]:
        return {"views": self.shares}


@dataclass(frozen=True)
class FusionLearner:
    views: list[View]

    def study(self, training: Training, progress: Progress) -> tuple[Reader, None]:
        steps = zip(self.views, progress.parts(*[1] * len(self.views)), strict=True)
        readers = tuple(fit_reader(view.recipe, "symmetric", training, step) for view, step in steps)
        return FusedReader(readers, tuple(view.title for view in self.views)), None

    def learn(self, reader: FusedReader, evidence: None, decision: Decision, progress: Progress) -> Rule:
        weighing_step, fusing_step = progress.parts(1, 1)
        part = tuning_part(decision)
        among = np.array([_among(view, part.rows, progress.silent()) for view in reader.views])
        scales = np.array([typical(view) for view in among], np.float32)
        # A view in which all samples are the same says nothing, and would only scale up rounding.
        telling = among.max((1, 2)) > 1e-4
        among *= (telling / scales)[:, None, None]
        found = weigh(among, part, np.array([view.prior for view in self.views]), weighing_step)
        rates = (found.rates * telling).astype(np.float32)
        fused = np.tensordot(rates, among, 1)
        squares, hinge = _factors(found.left_out, _held_out_margins(fused, part, progress.silent()), part)
        if len(part.rows) < len(decision.rows):
            fused = np.zeros((len(decision.rows),) * 2, np.float32)
            steps = fusing_step.parts(*[1] * len(rates))
            for view, weight, step in zip(reader.views, rates / scales, steps, strict=True):
                fused += weight * _among(view, decision.rows, step)
        inner = Decision(np.arange(len(fused)), decision.targets, decision.weights)
        machine = fitted_machine(fused, inner, 1.0, 1.0, _PENALTY, False, "none", hinge) if hinge else None
        shares = dict(zip(reader.titles, (rates / (rates.sum() or 1)).tolist(), strict=True))
        return FusedMachine(
            decision.rows, rates / scales, shares, squares * _ridge(fused, inner, found.ridge), machine
        )


def _among(view: DivergenceReader, rows: np.ndarray, progress: Progress) -> np.ndarray:
    densities = view.reference[rows]
    return view.comparison.between(densities, densities, progress)


def _ridge(fused: np.ndarray, decision: Decision, ridge: float) -> np.ndarray:
    kernel = kernel_of(fused, 1.0, False)
    kernel += 1
    kernel[np.diag_indices(len(kernel))] += ridge / decision.weights
    return np.linalg.solve(kernel, centred_answers(decision))


def _held_out_margins(fused: np.ndarray, part: Decision, progress: Progress) -> np.ndarray | None:
    """The ordinary SVM's outputs by cross-validation; None if some choice has too few samples for it."""
    if np.bincount(part.targets).min() < 2:
        return None
    folds = np.argsort(np.argsort(part.targets, kind="stable")) % _FOLDS
    outputs = np.empty((len(fused), part.count))

    def held_out(fold: int) -> None:
        rows = np.flatnonzero(folds != fold)
        rest = Decision(rows, part.targets[rows], part.weights[rows])
        machine = fitted_machine(fused, rest, 1.0, 1.0, _PENALTY, False, "none", 1.0)
        outputs[folds == fold] = machine.outputs(fused[folds == fold])

    parallel_map(held_out, np.unique(folds).tolist(), progress)
    return outputs


def _factors(squares: np.ndarray, hinge: np.ndarray | None, part: Decision) -> tuple[float, float]:
    """The blend of the two machines that best predicts held-out samples, calibrated."""
    found = []
    for share in (
        {"ls": [0.0], "svm": [1.0], "half": [0.5], "stack": [0, 0.5, 1]}[MODE] if hinge is not None else [0.0]
    ):
        outputs = (1 - share) * 2 * squares + (share * hinge if hinge is not None else 0)
        sharpness, loss = fit_sharpness(outputs, part.targets, part.weights)
        found.append((loss, (1 - share) * 2 * sharpness, share * sharpness))
    return min(found)[1:]
