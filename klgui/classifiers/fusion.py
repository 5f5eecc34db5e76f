"""Several views of the data, weighed into one kernel. Each stage of a hierarchy weighs them afresh."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from msgspec import Struct

from klgui.classifiers.calibration import fit_sharpness, softmax
from klgui.classifiers.declaration import DecisionHead, NodeProblem, Recipe, Transformer
from klgui.classifiers.leave_one_out import tuning_part
from klgui.classifiers.pairwise import DivergenceTransformer, fit_transformer
from klgui.classifiers.svm import USUAL_PENALTY, KernelMachine, fitted_machine, kernel_of, typical
from klgui.classifiers.view_weights import centred_answers, weigh
from klgui.core.progress import Progress
from klgui.densities.encoder import Training
from klgui.features.batch import Batch

_FOLDS = 5


@dataclass(frozen=True)
class View:
    title: str
    recipe: Recipe
    prior: float  # its weight before any data is seen
    least_rows: int = 0  # with shorter bags, such as the one window of a tiny image, it is left out

    def suits(self, batch: Batch, progress: Progress) -> bool:
        if not self.least_rows:
            return True
        return max(batch.spread(8).map_bags(self.recipe.extractor, len, progress)) >= self.least_rows


class FusedTransformer(Transformer, frozen=True, eq=False):
    views: tuple[DivergenceTransformer, ...]
    titles: tuple[str, ...]

    def read(self, batch: Batch, origin: Batch | None, progress: Progress) -> np.ndarray:
        """Shape (views, samples, training samples)."""
        evidence = np.empty((len(self.views), len(batch), len(self.views[0].reference)), np.float32)
        for view, out, step in zip(self.views, evidence, progress.parts(*[1] * len(self.views)), strict=True):
            out[:] = view.read(batch, None, step)
        return evidence


class LeastSquaresMachine(Struct, frozen=True, eq=False):
    """Each choice against the rest, on K = exp(-D) + 1."""

    coefficients: np.ndarray
    sharpness: float

    def outputs(self, divergences: np.ndarray) -> np.ndarray:
        return (kernel_of(divergences, 1.0, False) + 1) @ self.coefficients


class FusedMachine(DecisionHead, frozen=True, eq=False):
    rows: np.ndarray
    weights: np.ndarray  # of each view's divergences as they are
    shares: dict[str, float]
    machine: LeastSquaresMachine | KernelMachine

    def fused(self, evidence: np.ndarray) -> np.ndarray:
        """Divergences from this rule's training samples."""
        return np.tensordot(self.weights, evidence, 1)[:, self.rows]

    def outputs(self, fused: np.ndarray) -> np.ndarray:
        """Calibrated: their softmax is the scores."""
        return self.machine.sharpness * self.machine.outputs(fused)

    def scores(self, evidence: np.ndarray, progress: Progress) -> np.ndarray:
        return softmax(self.outputs(self.fused(evidence)))

    def chosen(self) -> dict[str, Any]:
        return {"views": self.shares}


@dataclass(frozen=True)
class FusionLearner:
    """In few dimensions least squares can mask a class that lies between others; `pairwise` SVMs cannot."""

    views: list[View]
    pairwise: bool
    spread: float  # how far the weights may plausibly lie from their priors, as a logarithm

    def study(self, training: Training, progress: Progress) -> tuple[Transformer, None]:
        views = [view for view in self.views if view.suits(training.batch, progress.silent())]
        steps = zip(views, progress.parts(*[1] * len(views)), strict=True)
        readers = tuple(fit_transformer(view.recipe, "symmetric", training, step) for view, step in steps)
        return FusedTransformer(readers, tuple(view.title for view in views)), None

    def learn(
        self, reader: FusedTransformer, evidence: None, decision: NodeProblem, progress: Progress
    ) -> DecisionHead:
        weighing_step, fusing_step = progress.parts(1, 1)
        part = tuning_part(decision)
        among = np.array([_among(view, part.rows, progress.silent()) for view in reader.views])
        scales = np.array([typical(view) for view in among], np.float32)
        # A view in which all samples are the same says nothing, and would only scale up rounding.
        telling = among.max((1, 2)) > 1e-4
        among *= (telling / scales)[:, None, None]
        found = weigh(among, part, self._priors(reader, scales * telling), self.spread, weighing_step)
        rates = (found.rates * telling).astype(np.float32)
        fused = np.tensordot(rates, among, 1)
        pairwise = self.pairwise and np.bincount(part.targets).min() > 1
        held_out = _cross_validated(fused, part, progress.silent()) if pairwise else found.left_out
        sharpness = fit_sharpness(held_out, part.targets, part.weights)[0]
        if len(part.rows) < len(decision.rows):
            fused = np.zeros((len(decision.rows),) * 2, np.float32)
            steps = fusing_step.parts(*[1] * len(rates))
            for view, weight, step in zip(reader.views, rates / scales, steps, strict=True):
                fused += weight * _among(view, decision.rows, step)
        inner = NodeProblem(np.arange(len(fused)), decision.targets, decision.weights)
        machine = _svm(fused, inner, sharpness) if pairwise else _ridge(fused, inner, found.ridge, sharpness)
        shares = dict(zip(reader.titles, (rates / (rates.sum() or 1)).tolist(), strict=True))
        return FusedMachine(decision.rows, rates / scales, shares, machine)

    def _priors(self, reader: FusedTransformer, scales: np.ndarray) -> np.ndarray:
        """Earth mover's distances share one unit, so a dimension where samples differ more starts higher."""
        views = [view for view in self.views if view.title in reader.titles]
        priors = np.array([view.prior for view in views], float)
        alike = np.array([bool(view.recipe.measure and view.recipe.measure.ordered) for view in views])
        if scales[alike].any():
            priors[alike] *= np.maximum(scales[alike] / scales[alike].mean(), 0.01)
        return priors


def _among(view: DivergenceTransformer, rows: np.ndarray, progress: Progress) -> np.ndarray:
    densities = view.reference[rows]
    return view.comparison.between(densities, densities, progress)


def _ridge(fused: np.ndarray, decision: NodeProblem, ridge: float, sharpness: float) -> LeastSquaresMachine:
    from scipy.linalg import solve

    kernel = kernel_of(fused, 1.0, False)
    kernel += 1
    kernel[np.diag_indices(len(kernel))] += ridge / decision.weights
    # The transpose is the same matrix, in the order that LAPACK can overwrite without a copy.
    coefficients = solve(kernel.T, centred_answers(decision), overwrite_a=True, assume_a="gen")
    return LeastSquaresMachine(np.ascontiguousarray(coefficients), sharpness)


def _svm(fused: np.ndarray, decision: NodeProblem, sharpness: float) -> KernelMachine:
    return fitted_machine(fused, decision, 1.0, 1.0, USUAL_PENALTY, False, "none", sharpness)


def _cross_validated(fused: np.ndarray, part: NodeProblem, progress: Progress) -> np.ndarray:
    folds = np.argsort(np.argsort(part.targets, kind="stable")) % _FOLDS
    outputs = np.empty((len(fused), part.count))
    for fold in progress.each(np.unique(folds).tolist()):
        rows = np.flatnonzero(folds != fold)
        machine = _svm(fused, NodeProblem(rows, part.targets[rows], part.weights[rows]), 1.0)
        outputs[folds == fold] = machine.outputs(fused[folds == fold])
    return outputs
