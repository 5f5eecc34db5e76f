"""A review of a data set's labels: the one call that the window and the command line share."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from klgui.classifiers.calibration import Calibration, softmax
from klgui.classifiers.declaration import NodeProblem
from klgui.classifiers.known_classes import KnownClasses, held_out_limit, reference_rows
from klgui.classifiers.landmarks import FOR_FUSION, landmark_bytes, landmark_note
from klgui.classifiers.least_squares import LeastSquaresMachine
from klgui.classifiers.leave_one_out import (
    effective_share,
    fit_held_out,
    rarity_of,
    tuning_part,
    whole_problem,
    without_singles,
)
from klgui.classifiers.nystrom import LandmarkKernel, held_out_fit
from klgui.classifiers.svm import kernel_of
from klgui.classifiers.view_weights import centred_answers
from klgui.core import memory
from klgui.core.diagnostics import Diagnostic, note
from klgui.core.parallel import blocks, single_threaded_blas
from klgui.core.progress import Progress
from klgui.data.dataset import Dataset
from klgui.evaluation.cautions import chosen_labels
from klgui.evaluation.units import together
from klgui.features.batch import evenly
from klgui.review.likeness import Likeness

SURE = 0.95
NEIGHBOURS = 3
_MOST_TUNED = 200  # fewer than a run takes, to keep an update short
_CURVE_POINTS = 5
# For a suspect: the odds against its label, and the standard errors by which the labels lead at all.
_LEAST_ODDS, _LEAST_ERRORS = 5.0, 5.0

# From the samples that train, by default all, to the machine and every sample's held-out outputs.
Fitter = Callable[[np.ndarray | None], tuple[LeastSquaresMachine, np.ndarray]]
MOST_CHOSEN = 60  # the rest follow by their margin alone
_MOST_CANDIDATES, _MOST_LABELLED = 800, 500
_SHARPNESS = 2.0  # a narrower kernel than the model's, so that a label settles only its neighbourhood


@dataclass(frozen=True, eq=False)
class Review:
    """Samples go by their index in `dataset`, and classes by their place in `dataset.classes`."""

    dataset: Dataset
    suggestions: np.ndarray  # every unlabelled sample, the most useful to label first
    suspects: np.ndarray  # labelled ones that a model without them clearly takes for another, worst first
    # For all samples. Those with a label have held-out values.
    guesses: np.ndarray  # -1 where there is none
    confidence: np.ndarray  # NaN where there is no guess
    unknown: np.ndarray  # unlabelled, and like none of the classes
    curve: tuple[tuple[int, float], ...]  # held-out balanced accuracy by the number of labels
    likeness: Likeness
    weights: np.ndarray
    landmarks: int | None = None  # how many, where the labels are too many for all pairs

    def sure(self, above: float = SURE) -> np.ndarray:
        """The unlabelled samples whose guess is that confident, apart from the unknown ones."""
        rows = self.suggestions
        return rows[(self.confidence[rows] > above) & ~self.unknown[rows]]

    def nearest(self, sample: int, target: int | None = None) -> np.ndarray:
        """A sample's nearest labelled others, in one class or in any."""
        truth = self.dataset.truth
        others = np.flatnonzero(truth >= 0 if target is None else truth == target)
        others = others[others != sample]
        across = self.likeness.between(self.weights, np.array([sample]), others, Progress())[0]
        return others[np.argsort(across, kind="stable")[:NEIGHBOURS]]

    @property
    def more_labels_help(self) -> bool:
        """Whether the last doubling of the labels gained a point or more. Too few to tell count as yes."""
        return len(self.curve) < 3 or self.curve[-1][1] - self.curve[-2][1] >= 0.01

    @property
    def diagnostics(self) -> tuple[Diagnostic, ...]:
        if not (self.guesses >= 0).any():
            text = "Guesses need labels in two classes. Until then, the suggestions are a varied choice."
            return (note("no_guesses", text),)
        said = tuple(chosen_labels(self.dataset)) if self.curve else ()
        return (*said, landmark_note(self.landmarks, "labelled samples")) if self.landmarks else said

    def record(self) -> dict[str, Any]:
        """As the command line's JSON gives it."""
        samples, names = self.dataset.samples, [*self.dataset.classes, None]

        def guess(index: int, **named: int) -> dict[str, Any]:
            confidence = float(self.confidence[index]) if self.guesses[index] >= 0 else None
            classes = {key: names[place] for key, place in named.items()}
            return {"sample": samples[index].name, **classes, "confidence": confidence}

        targets, guesses, unknown = self.dataset.targets, self.guesses, self.unknown.tolist()
        return {
            "suspects": [guess(i, label=targets[i], suggested=guesses[i]) for i in self.suspects],
            "suggestions": [guess(i, label=guesses[i]) | {"unknown": unknown[i]} for i in self.suggestions],
            "curve": [{"labels": count, "balanced_accuracy": score} for count, score in self.curve],
        }


@single_threaded_blas()
def review(dataset: Dataset, likeness: Likeness, progress: Progress) -> Review:
    """`likeness` must cover the data set. Labels that a model made teach nothing here."""
    progress = progress.part(0, 1, "Learning from the labels")
    count, labelled = len(dataset.samples), np.flatnonzero(dataset.truth >= 0)
    unlabelled = np.flatnonzero([not (sample.label or sample.excluded) for sample in dataset.samples])
    guesses, confidence, unknown = np.full(count, -1), np.full(count, np.nan), np.zeros(count, bool)
    classes = np.unique(dataset.truth[labelled])
    weighing, fitting, guessing, choosing = progress.parts(2, 3, 3, 2)
    if len(classes) < 2:
        weights, ridge = likeness.weighed(None, weighing)
        order = most_useful_first(likeness, weights, ridge, labelled, unlabelled, None, choosing)
        return Review(
            dataset, unlabelled[order], labelled[:0], guesses, confidence, unknown, (), likeness, weights
        )

    landmarks = FOR_FUSION.landmarks(labelled, dataset.truth[labelled], likeness.settings)
    columns = np.arange(len(labelled)) if landmarks is None else landmarks
    size = 36 * len(labelled) ** 2 if landmarks is None else landmark_bytes(len(labelled), len(landmarks))
    size += 16 * min(len(dataset.samples), 4096) * len(columns)  # a block of samples, as it is compared
    memory.require(size, f"Reviewing {len(labelled):,} labels", "Filter the samples, or switch classes off.")
    units = together(dataset, weighing.silent())
    problem = whole_problem(dataset.truth[labelled], None if units is None else units[labelled])
    # A class with one sample cannot be held out.
    several = np.bincount(problem.targets) > 1
    judged = without_singles(problem) if several.sum() > 1 else None
    part = judged and tuning_part(judged, _MOST_TUNED)
    weights, ridge = likeness.weighed(part and replace(part, rows=labelled[part.rows]), weighing)
    if part and judged:
        ridge *= effective_share(part) / effective_share(judged)
    among = likeness.between(weights, labelled, labelled[columns], fitting)
    wanted, fit = centred_answers(problem), _fitter(among, landmarks, problem, ridge, fitting.silent())
    machine, held_out = fit(None)
    fitting.check()

    outputs, references = np.empty((len(unlabelled), len(classes))), reference_rows(problem.targets[columns])
    if len(unlabelled):
        own = columns[references]
        groups = None if problem.groups is None else problem.groups[own]
        known, *usual = KnownClasses.fit(among[np.ix_(own, references)], problem.targets[own], groups)
        for block in guessing.each(blocks(len(unlabelled), 4096)):
            across = likeness.between(weights, unlabelled[block], labelled[columns], guessing.silent())
            outputs[block] = machine.outputs(across)
            unknown[unlabelled[block]] = known.strangeness(across[:, references]) > held_out_limit(*usual)

    calibration = judged and Calibration.fit(
        held_out[judged.rows][:, several],
        judged.targets,
        judged.weights,
        rarity_of(problem.targets, problem.weights),
        np.flatnonzero(several),
    )
    both, rows = np.vstack([held_out, outputs]), np.concatenate([labelled, unlabelled])
    # With nothing held out there is no ground for confidence, and the raw outputs give little.
    scores = softmax(calibration.logits(both) if calibration else both)
    guesses[rows], confidence[rows] = classes[scores.argmax(1)], scores.max(1)

    kept = set(dataset.labelling.kept)
    rivals = np.where(wanted > 0, -np.inf, held_out).max(1)
    leads, is_judged = held_out[np.arange(len(labelled)), problem.targets] - rivals, several[problem.targets]
    wrong = (guesses[labelled] != dataset.truth[labelled]) & is_judged & _look_wrong(leads, is_judged)
    wrong &= np.array([dataset.samples[index].name not in kept for index in labelled])
    suspects = labelled[wrong][np.argsort(leads[wrong], kind="stable")]
    margins = np.diff(np.sort(outputs, axis=1)[:, -2:])[:, 0]
    order = most_useful_first(likeness, weights, ridge, labelled, unlabelled, margins, choosing)
    curve = _curve(fit, problem, held_out) if judged else ()
    used = None if landmarks is None else len(landmarks)
    return Review(
        dataset, unlabelled[order], suspects, guesses, confidence, unknown, curve, likeness, weights, used
    )


def _look_wrong(leads: np.ndarray, is_judged: np.ndarray) -> np.ndarray:
    """Whether each held-out lead of a label is far likelier for a wrong label than for a right one.

    Right labels lead by about the median, and wrong ones trail by as much. On noise neither does.
    """
    if is_judged.sum() < 2:
        return np.zeros(len(leads), bool)
    usual = np.median(leads[is_judged])
    spread = 1.4826 * np.median(np.abs(leads[is_judged] - usual))  # an SD that ignores outliers
    is_learned = usual > max(_LEAST_ERRORS * spread / np.sqrt(is_judged.sum()), 1e-3)
    return is_learned & (-2 * usual * leads > np.log(_LEAST_ODDS) * spread**2)


def _fitter(
    among: np.ndarray, landmarks: np.ndarray | None, problem: NodeProblem, ridge: float, progress: Progress
) -> Fitter:
    """`among` holds the divergences from each labelled sample to each other, or to the landmarks."""
    wanted, ridges = centred_answers(problem), ridge / problem.weights
    kernel = kernel_of(among, 1.0, False) + 1 if landmarks is None else LandmarkKernel(among, landmarks)

    def fit(taught: np.ndarray | None) -> tuple[LeastSquaresMachine, np.ndarray]:
        if isinstance(kernel, LandmarkKernel):
            solution, held_out = held_out_fit(kernel, wanted, ridges, problem.groups, taught, progress)
            return LeastSquaresMachine(solution[:-1], solution[-1]), held_out
        coefficients, held_out = fit_held_out(kernel, wanted, ridges, problem.groups, taught)
        return LeastSquaresMachine(coefficients), held_out

    return fit


def _curve(fit: Fitter, problem: NodeProblem, held_out: np.ndarray) -> tuple[tuple[int, float], ...]:
    """All labels, half of them, a quarter and so on. Every point is scored on all the labelled samples."""
    targets, sizes = problem.targets, np.bincount(problem.targets)
    weights = problem.weights * (sizes[targets] > 1)
    shuffled = np.random.default_rng(0).permutation(len(targets))
    by_class = shuffled[np.argsort(targets[shuffled], kind="stable")]
    ranks = np.empty(len(targets), np.intp)
    ranks[by_class] = np.arange(len(targets)) - np.searchsorted(targets[by_class], targets[by_class])
    points = {len(targets): held_out}
    for halvings in range(1, _CURVE_POINTS):
        taught = np.flatnonzero(ranks < np.maximum(sizes / 2**halvings, 2)[targets])
        if len(taught) < 0.75 * min(points):
            points[len(taught)] = fit(taught)[1]
    return tuple(
        (count, float(np.average(points[count].argmax(1) == targets, weights=weights)))
        for count in sorted(points)
    )


def most_useful_first(
    likeness: Likeness,
    weights: np.ndarray,
    ridge: float,
    labelled: np.ndarray,
    unlabelled: np.ndarray,
    margins: np.ndarray | None,
    progress: Progress,
) -> np.ndarray:
    """Places in `unlabelled`. `margins` are the best guesses' leads, where there is a model.

    Each in turn is the one whose label would most lower a Gaussian process's variance at the samples in
    doubt, given the labels and the earlier choices. So a batch is varied, and passes over lone oddities.
    """
    by_margin = np.arange(len(unlabelled)) if margins is None else np.argsort(margins, kind="stable")
    if len(unlabelled) < 2:
        return by_margin
    doubtful = by_margin if margins is None else by_margin[: max(len(by_margin) // 2, _MOST_CANDIDATES)]
    pool = doubtful[evenly(len(doubtful), _MOST_CANDIDATES)]
    doubt = np.ones(len(pool), np.float32)
    if margins is not None:
        doubt[:] = np.exp(-margins[pool] / max(float(np.median(margins)), 1e-9))
    rows = np.concatenate([unlabelled[pool], labelled[evenly(len(labelled), _MOST_LABELLED)]])
    kernel = kernel_of(likeness.between(weights, rows, rows, progress), _SHARPNESS, False)
    count = len(pool)
    across, known = kernel[count:, :count], kernel[count:, count:]
    explained = across.T @ np.linalg.solve(known + ridge * np.eye(len(known)), across)
    chosen = pool[_greedy(kernel[:count, :count] - explained, doubt, ridge)]
    return np.concatenate([chosen, by_margin[~np.isin(by_margin, chosen)]])


def _greedy(covariance: np.ndarray, doubt: np.ndarray, ridge: float) -> list[int]:
    """The covariance less the outer products of `taken` is that after the choices so far."""
    taken = np.zeros((min(MOST_CHOSEN, len(doubt)), len(doubt)))
    variances, reach = covariance.diagonal().copy(), covariance**2 @ doubt
    chosen: list[int] = []
    for step in range(len(taken)):
        noisy = np.maximum(variances, 0) + ridge
        gains = reach / noisy
        gains[chosen] = -np.inf
        chosen.append(best := int(gains.argmax()))
        column = (covariance[best] - taken[:, best] @ taken) / np.sqrt(noisy[best])
        weighted = doubt * column
        pulled = covariance @ weighted - taken @ weighted @ taken
        reach += column**2 * (column @ weighted) - 2 * column * pulled
        variances -= column**2
        taken[step] = column
    return chosen
