"""Several views of the data, weighed into one kernel. Each stage of a hierarchy weighs them afresh."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from msgspec import Struct

from klgui.classifiers.calibration import fit_sharpness, softmax
from klgui.classifiers.contributions import SHAPLEY_NOTE, Contributions, shapley
from klgui.classifiers.declaration import (
    Classifier,
    DecisionHead,
    NodeProblem,
    Question,
    Transformer,
)
from klgui.classifiers.leave_one_out import balancing, inner_folds, tuning_part
from klgui.classifiers.pairwise import DivergenceTransformer, fit_transformer
from klgui.classifiers.recipe import Recipe, ResolvedMethod
from klgui.classifiers.svm import (
    USUAL_PENALTY,
    KernelMachine,
    fitted_machine,
    kernel_cost,
    kernel_of,
    median_positive,
)
from klgui.classifiers.view_weights import centred_answers, weigh
from klgui.core.progress import Progress
from klgui.densities.encoder import Encoder, Training
from klgui.features.batch import Batch

_FOLDS = 5


def suits(view: Recipe, batch: Batch, progress: Progress) -> bool:
    """Whether the bags are long enough for it."""
    if not view.least_rows:
        return True
    return max(batch.spread(8).map_bags(view.extractor, len, progress)) >= view.least_rows


class FusedTransformer(Transformer, frozen=True, eq=False):
    views: tuple[DivergenceTransformer, ...]
    titles: tuple[str, ...]

    @property
    def encoders(self) -> list[Encoder]:
        return [view.comparison.encoder for view in self.views]

    def transform(self, batch: Batch, origin: Batch | None, progress: Progress) -> np.ndarray:
        """Shape (views, samples, training samples)."""
        evidence = np.empty((len(self.views), len(batch), len(self.views[0].reference)), np.float32)
        for view, out, step in zip(self.views, evidence, progress.parts(*[1] * len(self.views)), strict=True):
            out[:] = view.transform(batch, None, step)
        return evidence

    def fused(self, weights: np.ndarray, rows: np.ndarray, progress: Progress) -> np.ndarray:
        """Shape (rows, rows): the weighted sum of the views' divergences among those training samples."""
        total = np.zeros((len(rows),) * 2, np.float32)
        for view, weight, step in zip(self.views, weights, progress.parts(*[1] * len(weights)), strict=True):
            total += weight * view.pairwise(rows, step)
        return total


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
        """Divergences from this head's training samples."""
        return np.tensordot(self.weights, evidence, 1)[:, self.rows]

    def outputs(self, fused: np.ndarray) -> np.ndarray:
        """Calibrated: their softmax is the scores."""
        return self.machine.sharpness * self.machine.outputs(fused)

    def scores(self, evidence: np.ndarray, progress: Progress) -> np.ndarray:
        return softmax(self.outputs(self.fused(evidence)))

    def chosen(self) -> dict[str, Any]:
        return {"views": self.shares}

    def view_contributions(self, question: Question, progress: Progress) -> Contributions:
        used = np.flatnonzero(self.weights)

        def margins(terms: np.ndarray) -> np.ndarray:
            evidence = np.repeat(question.evidence, len(terms), axis=1)
            evidence[used] = terms.swapaxes(0, 1)
            return self.margin(evidence, question.pair, progress)

        values = shapley(question.evidence[used, 0], self.rows, margins)
        return Contributions.of(
            [question.transformer.titles[view] for view in used], values, False, SHAPLEY_NOTE
        )

    def sample_divergences(self, question: Question) -> np.ndarray:
        divergences = np.full(question.evidence.shape[-1], np.inf)
        divergences[self.rows] = self.fused(question.evidence)[0]
        return divergences


@dataclass(frozen=True)
class FusionLearner:
    """Its method's settings are `pairwise` and `spread`.

    In few dimensions least squares can mask a class that lies between others; `pairwise` SVMs cannot.
    `spread` is how far the weights may plausibly lie from their priors, as a logarithm.
    """

    method: ResolvedMethod

    def fit_transform(self, training: Training, progress: Progress) -> tuple[FusedTransformer, None]:
        views = [view for view in self.method.views if suits(view, training.batch, progress.silent())]
        steps = zip(views, progress.parts(*[1] * len(views)), strict=True)
        transformers = tuple(fit_transformer(view, "symmetric", training, step) for view, step in steps)
        return FusedTransformer(transformers, tuple(view.title for view in views)), None

    def fit_head(
        self, transformer: FusedTransformer, evidence: None, problem: NodeProblem, progress: Progress
    ) -> FusedMachine:
        weighing_step, fusing_step = progress.parts(1, 1)
        part = tuning_part(problem)
        among = np.array([view.pairwise(part.rows, progress.silent()) for view in transformer.views])
        scales = np.array([median_positive(view) for view in among], np.float32)
        # A view in which all samples are the same says nothing, and would only scale up rounding.
        informative = among.max((1, 2)) > 1e-4
        among *= (informative / scales)[:, None, None]
        found = weigh(
            among,
            part,
            self._priors(transformer, scales * informative),
            float(self.method.settings["spread"]),
            weighing_step,
        )
        rates = (found.rates * informative).astype(np.float32)
        fused = np.tensordot(rates, among, 1)
        pairwise = self.method.settings["pairwise"] and np.bincount(part.targets).min() > 1
        held_out = _cross_validated(fused, part, progress.silent()) if pairwise else found.left_out
        sharpness = fit_sharpness(held_out, part.targets, part.weights)[0]
        if len(part.rows) < len(problem.rows):
            fused = transformer.fused(rates / scales, problem.rows, fusing_step)
        inner = NodeProblem(np.arange(len(fused)), problem.targets, problem.weights)
        machine = _svm(fused, inner, sharpness) if pairwise else _ridge(fused, inner, found.ridge, sharpness)
        shares = dict(zip(transformer.titles, (rates / (rates.sum() or 1)).tolist(), strict=True))
        return FusedMachine(problem.rows, rates / scales, shares, machine)

    def divergences(self, training: Training, progress: Progress) -> np.ndarray:
        """With the weights that a flat model learns."""
        encoding, weighing, fusing = progress.parts(3, 1, 2)
        transformer, _ = self.fit_transform(training, encoding)
        rows, targets = np.arange(len(training.batch)), np.unique(training.targets, return_inverse=True)[1]
        problem = NodeProblem(rows, targets, balancing(targets), training.groups)
        return transformer.fused(self.fit_head(transformer, None, problem, weighing).weights, rows, fusing)

    def _priors(self, transformer: FusedTransformer, scales: np.ndarray) -> np.ndarray:
        """Earth mover's distances share one unit, so a dimension where samples differ more starts higher."""
        views = [view for view in self.method.views if view.title in transformer.titles]
        priors = np.array([view.prior for view in views], float)
        alike = np.array([bool(view.measure and view.measure.ordered) for view in views])
        if scales[alike].any():
            priors[alike] *= np.maximum(scales[alike] / scales[alike].mean(), 0.01)
        return priors


def _ridge(fused: np.ndarray, problem: NodeProblem, ridge: float, sharpness: float) -> LeastSquaresMachine:
    from scipy.linalg import solve

    kernel = kernel_of(fused, 1.0, False)
    kernel += 1
    kernel[np.diag_indices(len(kernel))] += ridge / problem.weights
    # The transpose is the same matrix, in the order that LAPACK can overwrite without a copy.
    coefficients = solve(kernel.T, centred_answers(problem), overwrite_a=True, assume_a="gen")
    return LeastSquaresMachine(np.ascontiguousarray(coefficients), sharpness)


def _svm(fused: np.ndarray, problem: NodeProblem, sharpness: float) -> KernelMachine:
    return fitted_machine(fused, problem, 1.0, 1.0, USUAL_PENALTY, False, "none", sharpness)


def _cross_validated(fused: np.ndarray, part: NodeProblem, progress: Progress) -> np.ndarray:
    folds = inner_folds(part, _FOLDS)
    outputs = np.empty((len(fused), part.count))
    for fold in progress.each(np.unique(folds).tolist()):
        rows = np.flatnonzero(folds != fold)
        machine = _svm(fused, NodeProblem(rows, part.targets[rows], part.weights[rows]), 1.0)
        outputs[folds == fold] = machine.outputs(fused[folds == fold])
    return outputs


FUSION = Classifier(
    "fusion",
    "Fused views",
    "Weighs several views of the data into one kernel.",
    FusionLearner,
    cost=kernel_cost,
)
