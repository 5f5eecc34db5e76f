"""The support vector machine on a kernel of divergences, K = exp(-a D)."""

import math
import warnings
from typing import Any, NamedTuple

import numpy as np
from msgspec import structs

from klgui.classifiers.calibration import fit_sharpness, softmax
from klgui.classifiers.declaration import ClassifierCost, DecisionHead, NodeProblem, Size, Transformer
from klgui.classifiers.landmarks import (
    FOR_KL_SVM,
    FOR_SVM,
    KERNEL,
    LANDMARKS,
    Switch,
    landmark_bytes,
    landmark_milliseconds,
)
from klgui.classifiers.leave_one_out import MOST_SAMPLES, LeaveOneOut, tuning_part
from klgui.classifiers.nystrom import LandmarkKernel, fit_pairs_of_choices
from klgui.classifiers.pairwise import DivergenceTransformer, PairwiseHead, SingleViewLearner, fit_transformer
from klgui.core.parallel import blocks, importing, parallel_map
from klgui.core.parameters import Numbers, Parameter, Settings
from klgui.core.progress import Progress
from klgui.densities.encoder import Training
from klgui.features.batch import Batch
from klgui.measures.comparison import PAIRS_PER_DENSITY

GAMMAS, USUAL_GAMMA = (0.25, 0.5, 1.0, 2.0, 4.0, 8.0), 1.0
PENALTIES, USUAL_PENALTY = (1.0, 3.0, 10.0, 30.0, 100.0), 3.0
# Only samples inside the margin pay the hinge loss, so it takes a larger C than squares do.
HINGE_FACTOR = 3.0

Evidence = tuple[np.ndarray, Batch]  # the training samples' divergences to the reference, and those samples

GAMMA: Parameter[float | None] = Parameter(
    "gamma",
    "Kernel sharpness",
    "The kernel is exp(-gamma x divergence / the median training divergence). Tuned by default.",
    None,
    numbers=Numbers(float, 1e-3, 1e3),
)
PENALTY: Parameter[float | None] = Parameter(
    "C",
    "Penalty (C)",
    "The cost of a training mistake. Tuned by default.",
    None,
    numbers=Numbers(float, 1e-4, 1e5),
)
REPAIR: Parameter[str | None] = Parameter(
    "repair",
    "Indefinite kernels",
    "clip drops the kernel's negative eigenvalues and projects new samples in the same way. "
    "It is the default. Landmarks need no repair.",
    None,
    ("clip", "none"),
)


def kernel_of(divergences: np.ndarray, rate: float, flat: bool) -> np.ndarray:
    """Minus half a squared distance differs from an inner product only by terms that an SVM ignores."""
    exponent = np.multiply(divergences, -rate, dtype=float, order="C")
    return exponent if flat else np.exp(np.maximum(exponent, -60, out=exponent), out=exponent)


def median_positive(divergences: np.ndarray) -> float:
    positive = divergences[divergences > 0]
    if not len(positive):
        return 1.0
    # One partition and a maximum are several times quicker than the two partitions of `np.median`.
    half = len(positive) // 2
    positive.partition(half)
    return float(positive[half] if len(positive) % 2 else (positive[:half].max() + positive[half]) / 2)


class KernelMachine(PairwiseHead, frozen=True, eq=False):
    """One machine for every two choices. A choice's output is its worst margin against any other."""

    scale: float
    gamma: float
    penalty: float
    flat: bool
    dropped: np.ndarray  # (rows, some): the kernel's eigenvectors that the repair took out
    coefficients: np.ndarray  # (rows, choices): each sample's pull for its own choice against that one
    intercepts: np.ndarray  # (choices, choices)
    sharpness: float
    rivals: int | None = None  # among very many choices, only so many nearest to a sample count as others

    def kernel(self, divergences: np.ndarray) -> np.ndarray:
        """Against this head's training samples, repaired as theirs was."""
        kernel = kernel_of(divergences[:, self.rows], self.gamma / self.scale, self.flat)
        return kernel - (kernel @ self.dropped) @ self.dropped.T if self.dropped.size else kernel

    def pair_margins(self, divergences: np.ndarray) -> np.ndarray:
        """Shape (samples, choices, choices), positive where the first choice beats the second."""
        kernel = self.kernel(divergences)
        members = (self.targets == choice for choice in range(len(self.intercepts)))
        pulls = np.stack([kernel[:, own] @ self.coefficients[own] for own in members], axis=1)
        return pulls - pulls.transpose(0, 2, 1) + self.intercepts

    def outputs(self, divergences: np.ndarray) -> np.ndarray:
        if self.rivals:
            return self._against_nearest(divergences, self.rivals)
        own = np.diag(np.full(len(self.intercepts), np.inf))
        parts = blocks(len(divergences), min(2**21 // own.size, 256))
        return np.concatenate(
            parallel_map(lambda part: (self.pair_margins(divergences[part]) + own).min(2), parts, Progress())
        )

    def _against_nearest(self, divergences: np.ndarray, rivals: int) -> np.ndarray:
        """The work grows with the number of choices, where that of all margins grows with its square."""
        order = np.argsort(self.targets, kind="stable")
        targets, coefficients = self.targets[order], self.coefficients[order]
        starts, against = np.searchsorted(targets, np.arange(len(self.intercepts))), coefficients.T.copy()
        outputs = np.empty((len(divergences), len(starts)))
        for out, row in zip(outputs, divergences, strict=True):
            kernel = self.kernel(row[None])[0, order]
            near = np.sort(np.argsort(-np.maximum.reduceat(kernel, starts), kind="stable")[:rivals])
            theirs = np.flatnonzero(np.isin(targets, near))
            margins = np.add.reduceat(against[near] * kernel, starts, axis=1) - self.intercepts[near]
            margins -= ((targets[theirs] == near[:, None]) * kernel[theirs]) @ coefficients[theirs]
            margins[np.arange(len(near)), near] = np.inf
            out[:] = margins.min(0)
        return outputs

    def scores(self, evidence: np.ndarray, progress: Progress) -> np.ndarray:
        return softmax(self.sharpness * self.outputs(evidence))

    def chosen(self) -> dict[str, Any]:
        return {GAMMA.key: self.gamma, PENALTY.key: self.penalty}


class Tuning(NamedTuple):
    scale: float
    gamma: float
    penalty: float
    sharpness: float


def train_machine(
    divergences: np.ndarray, problem: NodeProblem, flat: bool, settings: Settings, progress: Progress
) -> KernelMachine:
    """Tune and fit on divergences of shape (training samples, training samples)."""
    part = tuning_part(problem)
    tuned = _tuned(divergences[np.ix_(part.rows, part.rows)], part, flat, settings, progress.part(0.0, 0.5))
    progress.update(0.5)
    return fitted_machine(divergences, problem, tuned, flat, REPAIR.read(settings) != "none")


def fitted_machine(
    divergences: np.ndarray, problem: NodeProblem, tuned: Tuning, flat: bool, repair: bool
) -> KernelMachine:
    """Fit with the kernel exp(-gamma x divergence / scale), or its exponent where `flat`."""
    scale, gamma, penalty, sharpness = tuned
    if len(problem.rows) < len(divergences):
        divergences = divergences[np.ix_(problem.rows, problem.rows)]
    kernel = kernel_of(divergences, gamma / scale, flat)
    dropped = np.empty((len(kernel), 0))
    if repair and not flat and not _is_definite(kernel):
        values, vectors = np.linalg.eigh(kernel)
        dropped = vectors[:, values < 0]
        kernel -= (dropped * values[values < 0]) @ dropped.T
    fit = solve(kernel, problem, penalty)
    return KernelMachine(problem.rows, problem.targets, scale, gamma, penalty, flat, dropped, *fit, sharpness)


def landmark_machine(
    kernel: LandmarkKernel, problem: NodeProblem, ridge: float, hinge: bool, progress: Progress
) -> KernelMachine:
    fit = fit_pairs_of_choices(kernel, problem, ridge, hinge, progress)
    rows, targets, dropped = kernel.columns, kernel.targets(problem), np.empty((len(kernel.columns), 0))
    return KernelMachine(rows, targets, 1.0, kernel.rate, 1 / ridge, kernel.flat, dropped, *fit, 1.0)


def solve(kernel: np.ndarray, problem: NodeProblem, penalty: float) -> tuple[np.ndarray, np.ndarray]:
    """The coefficients and intercepts of scikit-learn's `SVC`, laid out as `KernelMachine` holds them."""
    with importing():
        from sklearn.svm import SVC

    with warnings.catch_warnings():
        # Few samples to a class is the usual case here, not a sign of a regression problem.
        warnings.filterwarnings("ignore", "The number of unique classes")
        machine = SVC(kernel="precomputed", C=penalty, cache_size=50)
        machine.fit(kernel, problem.targets, sample_weight=problem.weights)
    count, support = problem.count, machine.support_
    others = np.arange(count - 1) + (np.arange(count - 1) >= problem.targets[support, None])
    coefficients = np.zeros((len(kernel), count))
    coefficients[support[:, None], others] = np.abs(machine.dual_coef_.T)
    intercepts = np.zeros((count, count))
    # With two classes, scikit-learn turns the sign round.
    intercepts[np.triu_indices(count, 1)] = machine.intercept_ * (-1 if count == 2 else 1)
    return coefficients, intercepts - intercepts.T


def _is_definite(kernel: np.ndarray) -> bool:
    """Up to rounding. Many kernels are, and this test is far quicker than finding eigenvalues."""
    with importing():
        from scipy.linalg import cho_factor

    shifted = kernel.copy()
    shifted[np.diag_indices(len(kernel))] += 1e-3
    try:
        # NumPy's lets other threads run, and SciPy's needs no further copy.
        if len(kernel) <= 2000:
            np.linalg.cholesky(shifted)
        else:
            cho_factor(shifted.T, overwrite_a=True, check_finite=False)
    except np.linalg.LinAlgError:
        return False
    return True


def _tuned(
    among: np.ndarray, part: NodeProblem, flat: bool, settings: Settings, progress: Progress
) -> Tuning:
    """The most probable gamma and C given the leave-one-out loss, and the sharpness that suits them.

    A log-normal prior about the usual values keeps the choice steady where there are few samples.
    """
    gamma, penalty = GAMMA.read(settings), PENALTY.read(settings)
    divergences = among / (scale := median_positive(among))

    def tried(gamma: float) -> list[tuple[float, float, float, float]]:
        left_out = LeaveOneOut(kernel_of(divergences, gamma, flat), part)
        found = []
        for c in [penalty] if penalty else PENALTIES:
            sharpness, loss = fit_sharpness(left_out.outputs(c / HINGE_FACTOR), part.targets, part.weights)
            surprise = math.log2(gamma / USUAL_GAMMA) ** 2 + math.log(c / USUAL_PENALTY) ** 2
            found.append((len(part.rows) * loss + surprise, gamma, c, sharpness))
        return found

    gammas = [gamma] if gamma else [1.0] if flat else list(GAMMAS)
    return Tuning(scale, *min(one for found in parallel_map(tried, gammas, progress) for one in found)[1:])


class SvmLearner(SingleViewLearner):
    name = "svm"
    title = "SVM"
    sentence = "Learns boundaries between the classes from the divergences among the training samples."
    parameters = (GAMMA, PENALTY, REPAIR, KERNEL, LANDMARKS)
    libraries = ("sklearn.svm",)
    direction = "symmetric"

    @property
    def switch(self) -> Switch:
        return FOR_SVM if self.recipe.measure and self.recipe.measure.symmetric else FOR_KL_SVM

    def head_share(self, training: Training) -> float:
        return 0.4 if len(training.batch) > MOST_SAMPLES else super().head_share(training)

    def cost(self, size: Size) -> ClassifierCost:
        settings, train, classes = self.recipe.settings, size.train, size.classes
        tuned, landmarks = min(train, MOST_SAMPLES), self.switch.count(train, classes, settings)
        milliseconds = 15 + 8e-4 * tuned**2 + 1.5e-3 * tuned * classes + 4e-6 * size.test * classes**2
        if landmarks:
            milliseconds += 3 * landmark_milliseconds(train, landmarks, classes)
            memory = landmark_bytes(train, landmarks, classes)
        else:
            milliseconds += 4e-5 * train**2 + 0.05 * classes**2
            memory = 20 * train**2
            if REPAIR.read(settings) != "none":
                indefinite = self.switch is FOR_KL_SVM
                milliseconds += (1.2e-7 if indefinite else 1e-8) * train**3
                memory += (28 if indefinite else 8) * train**2
        return ClassifierCost(
            milliseconds, memory, pairs_to_test=True, pairs_to_fit=True, keeps_pairs=True, landmarks=landmarks
        )

    def fit_transform(self, training: Training, progress: Progress) -> tuple[Transformer, Evidence]:
        batch = training.batch
        landmarks = self.switch.landmarks(batch.indices, training.targets, self.recipe.settings)
        if landmarks is None:
            # Images are compared with all samples in scope now, for the other splits to reuse.
            rest = len(batch.scope) - len(batch) if self.recipe.extractor.on_images else 0
            pairs = len(batch) * (len(batch) / 2 + rest)
            fitting, comparing = progress.parts(len(batch), rest + pairs / PAIRS_PER_DENSITY)
        else:
            fitting, comparing = progress.parts(len(landmarks), 2 * len(batch))
        transformer = fit_transformer(self.recipe, self.direction, training, fitting, landmarks)
        return transformer, (transformer.of_training(batch, comparing), batch)

    def fit_head(
        self, transformer: DivergenceTransformer, evidence: Evidence, problem: NodeProblem, progress: Progress
    ) -> DecisionHead:
        divergences, batch = evidence
        flat, settings = transformer.comparison.measure.flat, self.recipe.settings
        if transformer.landmarks is None:
            return train_machine(divergences, problem, flat, settings, progress)
        # It is tuned on the same samples as the exact machine, and so comes to the same values.
        part, (tuning, fitting) = tuning_part(problem), progress.parts(1, 4)
        holder = transformer.holding(batch.take(part.rows), tuning.silent())
        tuned = _tuned(holder.pairwise(np.s_[:], tuning.silent()), part, flat, settings, tuning)
        kernel = LandmarkKernel(divergences, transformer.landmarks, tuned.gamma / tuned.scale, flat)
        machine = landmark_machine(kernel.within(problem.rows), problem, 1 / tuned.penalty, True, fitting)
        return structs.replace(machine, **tuned._asdict())
