"""The support vector machine on a kernel of divergences, K = exp(-a D)."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from klgui.classifiers.calibration import fit_sharpness, softmax
from klgui.classifiers.declaration import Classifier, Decision, Reader, Recipe, Rule
from klgui.classifiers.leave_one_out import LeaveOneOut, one_against_rest, tuning_part
from klgui.classifiers.pairwise import DivergenceReader, study_pairs
from klgui.core.parallel import parallel_map
from klgui.core.parameters import Parameter, Settings
from klgui.core.progress import Progress
from klgui.densities.encoder import Training

GAMMAS = (0.5, 1.0, 2.0, 4.0, 8.0, 16.0)
PENALTIES = (1.0, 3.0, 10.0, 30.0, 100.0)

GAMMA: Parameter[float | None] = Parameter(
    "gamma",
    "Kernel sharpness",
    "The kernel is exp(-gamma x divergence / the median training divergence). Tuned by default.",
    float,
    None,
    (),
    1e-3,
    1e3,
)
PENALTY: Parameter[float | None] = Parameter(
    "C", "Penalty (C)", "The cost of a training mistake. Tuned by default.", float, None, (), 1e-4, 1e5
)
REPAIR = Parameter(
    "repair",
    "Indefinite kernels",
    "clip drops the kernel's negative eigenvalues, and projects new samples in the same way.",
    str,
    "none",
    ("none", "clip"),
)


def kernel_of(divergences: np.ndarray, rate: float, flat: bool) -> np.ndarray:
    """Minus half a squared distance differs from an inner product only by terms that an SVM's bias absorbs."""
    exponent = np.multiply(divergences, -rate, dtype=float, order="C")
    return exponent if flat else np.exp(np.maximum(exponent, -60, out=exponent), out=exponent)


def typical(divergences: np.ndarray) -> float:
    positive = divergences[divergences > 0]
    return float(np.median(positive)) if len(positive) else 1.0


class KernelMachine(Rule, frozen=True, eq=False):
    """One machine for each choice against the rest."""

    rows: np.ndarray
    scale: float
    gamma: float
    penalty: float
    flat: bool
    coefficients: np.ndarray  # (rows, choices)
    intercepts: np.ndarray
    sharpness: float

    def outputs(self, divergences: np.ndarray) -> np.ndarray:
        kernel = kernel_of(divergences[:, self.rows], self.gamma / self.scale, self.flat)
        return kernel @ self.coefficients + self.intercepts

    def scores(self, evidence: np.ndarray, progress: Progress) -> np.ndarray:
        return softmax(self.sharpness * self.outputs(evidence))

    def chosen(self) -> dict[str, Any]:
        return {GAMMA.key: self.gamma, PENALTY.key: self.penalty}


def train_machine(
    divergences: np.ndarray, decision: Decision, flat: bool, settings: Settings, progress: Progress
) -> KernelMachine:
    tuning, solving = progress.parts(1, 1)
    part = tuning_part(decision)
    among = divergences[np.ix_(part.rows, part.rows)]
    scale = typical(among)
    gamma, penalty, sharpness = _tuned(among / scale, part, flat, settings, tuning)
    everyone = len(decision.rows) == len(divergences)
    kernel = kernel_of(
        divergences if everyone else divergences[np.ix_(decision.rows, decision.rows)], gamma / scale, flat
    )
    positive = None
    if REPAIR.read(settings) == "clip" and not flat:
        values, vectors = np.linalg.eigh(kernel)
        positive = vectors[:, values > 0]
        kernel = (positive * values[values > 0]) @ positive.T
    coefficients, intercepts = solve(kernel, decision, penalty, solving)
    if positive is not None:
        # Projecting the coefficients once is the same as projecting every new sample's kernel row.
        coefficients = positive @ (positive.T @ coefficients)
    return KernelMachine(decision.rows, scale, gamma, penalty, flat, coefficients, intercepts, sharpness)


def solve(
    kernel: np.ndarray, decision: Decision, penalty: float, progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    from sklearn import config_context
    from sklearn.svm import SVC

    def against_rest(wanted: np.ndarray) -> np.ndarray:
        with config_context(assume_finite=True, skip_parameter_validation=True):
            machine = SVC(kernel="precomputed", C=penalty, cache_size=50)
            machine.fit(kernel, wanted, sample_weight=decision.weights)
        column = np.zeros(len(kernel) + 1)
        column[machine.support_], column[-1] = machine.dual_coef_[0], machine.intercept_[0]
        return column

    problems = list(one_against_rest(decision).T)
    if decision.count == 2:
        columns = np.outer(against_rest(problems[0]), [1, -1])
    else:
        columns = np.array(parallel_map(against_rest, problems, progress)).T
    return np.ascontiguousarray(columns[:-1]), columns[-1]


def _tuned(
    divergences: np.ndarray, part: Decision, flat: bool, settings: Settings, progress: Progress
) -> tuple[float, float, float]:
    """The gamma and C of least leave-one-out loss, with the sharpness that calibrates their outputs."""
    gamma, penalty = GAMMA.read(settings), PENALTY.read(settings)

    def tried(gamma: float) -> list[tuple[float, float, float, float]]:
        left_out = LeaveOneOut(kernel_of(divergences, gamma, flat), part)
        found = []
        for c in [penalty] if penalty else PENALTIES:
            sharpness, loss = fit_sharpness(left_out.outputs(c), part.targets, part.weights)
            found.append((loss, gamma, c, sharpness))
        return found

    gammas = [gamma] if gamma else [1.0] if flat else list(GAMMAS)
    return min(candidate for found in parallel_map(tried, gammas, progress) for candidate in found)[1:]


@dataclass(frozen=True)
class _Learner:
    recipe: Recipe

    def study(self, training: Training, progress: Progress) -> tuple[Reader, np.ndarray]:
        return study_pairs(self.recipe, "symmetric", training, progress)

    def learn(
        self, reader: DivergenceReader, evidence: np.ndarray, decision: Decision, progress: Progress
    ) -> Rule:
        return train_machine(
            evidence, decision, reader.comparison.measure.flat, self.recipe.settings, progress
        )


SVM = Classifier(
    "svm",
    "SVM",
    "Learns boundaries between the classes from the divergences among the training samples.",
    _Learner,
    parameters=(GAMMA, PENALTY, REPAIR),
)
