"""Several views of the data, weighed into one kernel. Each stage of a hierarchy weighs them afresh."""

from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from klgui.classifiers.calibration import Calibration, softmax
from klgui.classifiers.declaration import (
    SHAPLEY_NOTE,
    ClassifierCost,
    Contributions,
    DecisionHead,
    Learner,
    NodeProblem,
    Question,
    Size,
    Transformer,
    shapley,
)
from klgui.classifiers.landmarks import FOR_FUSION, landmark_bytes, landmark_milliseconds
from klgui.classifiers.least_squares import Machine, against_rest, cross_validated, in_pairs, on_landmarks
from klgui.classifiers.leave_one_out import (
    MOST_SAMPLES,
    balancing,
    effective_share,
    rare_apart,
    rarity_of,
    tuning_part,
    without_singles,
)
from klgui.classifiers.nystrom import LandmarkKernel
from klgui.classifiers.pairwise import STREAMED, DivergenceTransformer, fit_transformer
from klgui.classifiers.recipe import Recipe
from klgui.classifiers.svm import median_positive
from klgui.classifiers.view_weights import Weighing, weigh
from klgui.core.parallel import blocks, parallel_map
from klgui.core.progress import Progress
from klgui.densities.encoder import Encoder, Training
from klgui.features.batch import Batch

# Bags are tried alone, and then as this small a part beside the views of order.
_BAGS_BESIDE_ORDER = 0.15
_ORDER_MUST_EARN = 3.0  # nats of leave-one-out loss: odds of 20 to 1
# Spreads of the logarithm of a factor on all views, on a family of bags, and on a family that reads order.
_COMMON_SPREAD, _BAG_SPREAD, _ORDER_SPREAD = 0.4, 0.5, 1.0
_UNEVEN, _MOST_JUDGED = 0.8, 2000  # below that effective share, offsets are fitted on up to this many samples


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

    @property
    def landmarks(self) -> np.ndarray | None:
        return self.views[0].landmarks

    def transform(self, batch: Batch, origin: Batch | None, progress: Progress) -> np.ndarray:
        """Shape (views, samples, training samples or landmarks)."""
        evidence = np.empty((len(self.views), len(batch), len(self.views[0].reference)), np.float32)
        for view, out, step in zip(self.views, evidence, progress.parts(*[1] * len(self.views)), strict=True):
            out[:] = view.transform(batch, None, step)
        return evidence

    def fused(self, weights: np.ndarray, rows: np.ndarray, progress: Progress) -> np.ndarray:
        """Shape (rows, rows): the weighted sum of the views' divergences among those training samples."""
        total = np.zeros((len(rows),) * 2, np.float32)
        for view, weight, step in zip(self.views, weights, progress.parts(*[1] * len(weights)), strict=True):
            if weight:
                total += weight * view.pairwise(rows, step)
        return total

    def holding(self, batch: Batch, progress: Progress) -> "FusedTransformer":
        return FusedTransformer(tuple(view.holding(batch, progress) for view in self.views), self.titles)

    def landmark_kernel(
        self, weights: np.ndarray, batch: Batch, rows: np.ndarray, progress: Progress
    ) -> tuple[LandmarkKernel, np.ndarray]:
        """From some rows of the training batch to the landmarks among them, and which landmarks those are."""
        assert self.landmarks is not None
        columns, used = np.flatnonzero(np.isin(self.landmarks, rows)), np.flatnonzero(weights)
        total = np.zeros((len(rows), len(columns)), np.float32)
        # All views take a block in turn, while its bags are at hand.
        for part, view in progress.each(list(product(blocks(len(rows), STREAMED), used))):
            some = batch.take(rows[part])
            self.views[view].add_divergences(total[part], weights[view], some, columns, progress.silent())
        return LandmarkKernel(total, np.searchsorted(rows, self.landmarks[columns])), columns


class FusedMachine(DecisionHead, frozen=True, eq=False):
    rows: np.ndarray
    weights: np.ndarray  # of each view's divergences as they are
    shares: dict[str, float]
    machine: Machine
    calibration: Calibration
    first_parts: np.ndarray | None  # where the machine knows choices in parts, each one's first

    def fused(self, evidence: np.ndarray) -> np.ndarray:
        """Divergences from this head's training samples."""
        return np.tensordot(self.weights, evidence, 1)[:, self.rows]

    def outputs(self, fused: np.ndarray) -> np.ndarray:
        """Calibrated: their softmax is the scores."""
        logits = self.calibration.logits(self.machine.outputs(fused))
        return logits if self.first_parts is None else np.logaddexp.reduceat(logits, self.first_parts, axis=1)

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
        titles = [question.transformer.titles[view] for view in used]
        return Contributions.of(titles, values, False, SHAPLEY_NOTE)

    def sample_divergences(self, question: Question) -> np.ndarray:
        divergences = np.full(question.evidence.shape[-1], np.inf)
        divergences[self.rows] = self.fused(question.evidence)[0]
        return divergences


class FusionLearner(Learner):
    """Its method's settings are `pairwise`, `spread`, `ridge` and those of landmarks.

    `pairwise` gives bags a machine for every two choices. `spread` is how far the weights may plausibly lie
    from their priors, as a logarithm, and `ridge` is the usual one.
    """

    name = "fusion"
    title = "Fused views"
    sentence = "Weighs several views of the data into one kernel."
    libraries = ("scipy.optimize",)

    def head_share(self, training: Training) -> float:
        """On landmarks, it is the heads that encode and compare the other samples."""
        if FOR_FUSION.count(len(training.batch), len(np.unique(training.targets)), self.method.settings):
            return 0.85
        return 0.2 if self.method.views[0].extractor.on_images else 0.5

    def cost(self, size: Size) -> ClassifierCost:
        train, classes, views = size.train, size.classes, len(self.method.views)
        tuned, landmarks = min(train, _tuned(classes)), FOR_FUSION.count(train, classes, self.method.settings)
        weighings = 1 + any(view.density.needs_time for view in self.method.views)
        milliseconds = weighings * (25 + tuned**2 * (5e-4 + 2e-5 * views))
        milliseconds += 0.2 * classes**2 * bool(self.method.settings["pairwise"])
        if landmarks:
            milliseconds += landmark_milliseconds(train, landmarks)
        else:
            milliseconds += train**2 * (1e-5 + 1e-6 * views + 8e-9 * train)
        memory = landmark_bytes(train, landmarks) if landmarks else 16 * train**2
        return ClassifierCost(
            milliseconds, memory, pairs_to_test=True, pairs_to_fit=True, each_stage=True, landmarks=landmarks
        )

    def fit_transform(self, training: Training, progress: Progress) -> tuple[FusedTransformer, Batch]:
        landmarks = FOR_FUSION.landmarks(training.batch.indices, training.targets, self.method.settings)
        views = [view for view in self.method.views if suits(view, training.batch, progress.silent())]

        def fitted(view: Recipe, step: Progress) -> DivergenceTransformer:
            return fit_transformer(view, "symmetric", training, step, landmarks)

        if views[0].extractor.on_images or landmarks is not None:  # each view is long, and reports as it goes
            transformers = list(map(fitted, views, progress.parts(*[1] * len(views))))
        else:  # the views of order come last and take longest
            transformers = parallel_map(lambda view: fitted(view, progress.silent()), views[::-1], progress)
            transformers.reverse()
        return FusedTransformer(tuple(transformers), tuple(view.title for view in views)), training.batch

    def fit_head(
        self, transformer: FusedTransformer, evidence: Batch, problem: NodeProblem, progress: Progress
    ) -> FusedMachine:
        exact = transformer.landmarks is None
        weighing, judging, fusing = progress.parts(3, 1, 2 if exact else len(problem.rows) / 200)
        problem, first_parts = rare_apart(problem)
        inner = replace(problem, rows=np.arange(len(problem.rows)))
        known = without_singles(inner)
        part = tuning_part(known, _tuned(known.count))

        def at_hand(rows: np.ndarray) -> tuple[FusedTransformer, np.ndarray]:
            """A transformer that holds the densities of those rows, and their places in it."""
            if exact:
                return transformer, problem.rows[rows]
            holder = transformer.holding(evidence.take(problem.rows[rows]), progress.silent())
            return holder, np.arange(len(rows))

        among, scales, informative = _scaled(*at_hand(part.rows), progress)
        found, with_order = self.weighed(transformer, among, part, scales * informative, weighing)
        rates = (found.rates * informative).astype(np.float32)

        whole: np.ndarray | None = None

        def fused(rows: np.ndarray, step: Progress) -> np.ndarray:
            if np.array_equal(part.rows, rows):
                return np.tensordot(rates, among, 1)
            if whole is not None:
                return whole if rows is inner.rows else whole.take(rows, 0).take(rows, 1)
            holder, places = at_hand(rows)
            return holder.fused(rates / scales, places, step)

        # The views of order have so many dimensions that no class is masked.
        pairwise = self.method.settings["pairwise"] and not with_order
        judged, held_out = part, found.left_out

        def fit(divergences: np.ndarray, own: NodeProblem, share: float) -> Machine:
            # The tuning part is evened out. This keeps the ridge on a rare sample as it was tuned.
            ridge = found.ridge * effective_share(part) / share
            return (in_pairs if pairwise else against_rest)(divergences, own, ridge)

        uneven = len(part.rows) < len(known.rows) and effective_share(known) < _UNEVEN
        if uneven and exact and len(inner.rows) <= 2 * _MOST_JUDGED:
            whole = fused(inner.rows, judging.silent())  # the folds and the machine need much the same pairs
        if (pairwise or uneven) and np.bincount(part.targets).min() > 1:
            judged = tuning_part(known, _MOST_JUDGED) if uneven else part
            # A fold trains on four fifths, and under the same ridge its outputs would be too small.
            on_fold = partial(fit, share=effective_share(judged) / 0.8)
            held_out = cross_validated(fused(judged.rows, judging.silent()), judged, on_fold, judging)
        every = rarity_of(problem.targets, problem.weights)
        columns = np.unique(problem.targets[judged.rows])
        calibration = Calibration.fit(held_out, judged.targets, judged.weights, every, columns)
        if exact:
            rows, machine = problem.rows, fit(fused(inner.rows, fusing), inner, effective_share(known))
        else:
            streaming, solving = fusing.parts(5, 1)
            kernel, rows = transformer.landmark_kernel(rates / scales, evidence, problem.rows, streaming)
            ridge = found.ridge * effective_share(part) / effective_share(known)
            machine = on_landmarks(kernel, inner, ridge, bool(pairwise), solving)
        shares = dict(zip(transformer.titles, (rates / (rates.sum() or 1)).tolist(), strict=True))
        return FusedMachine(rows, rates / scales, shares, machine, calibration, first_parts)

    def weighed(
        self,
        transformer: FusedTransformer,
        among: np.ndarray,
        part: NodeProblem,
        scales: np.ndarray,
        progress: Progress,
    ) -> tuple[Weighing, bool]:
        """The weights, and whether the views of order have earned any. A blank view has a scale of zero."""
        views, settings = self._views(transformer), self.method.settings
        faint = np.array([view.faint_below or 1e-30 for view in views])
        priors = _priors(views, scales) * np.clip(scales / faint, 1e-3, 1)
        order = np.array([view.density.needs_time for view in views])
        families = np.array([view.family for view in views])
        spreads = np.where(order, _ORDER_SPREAD, _BAG_SPREAD)
        together = (families != "").all() * (_COMMON_SPREAD**2 + (families[:, None] == families) * spreads**2)

        def weighed(used: np.ndarray, priors: np.ndarray, step: Progress) -> Weighing:
            spread, ridge = float(settings["spread"]), float(settings["ridge"])
            found = weigh(among[used], part, priors[used], spread, ridge, together[np.ix_(used, used)], step)
            rates = np.zeros(len(views))
            rates[used] = found.rates
            return replace(found, rates=rates)

        if order.all() or not order.any():
            return weighed(np.ones_like(order), priors, progress), bool(order.any())
        beside = np.where(order, priors, priors * (_BAGS_BESIDE_ORDER / priors[~order].sum()))
        trials = [(np.ones_like(order), beside, progress), (~order, priors, progress.silent())]
        both, bags = parallel_map(lambda trial: weighed(*trial), trials, progress.silent())
        return (both, True) if both.loss + _ORDER_MUST_EARN < bags.loss else (bags, False)

    def usual(self, transformer: FusedTransformer, scales: np.ndarray) -> tuple[np.ndarray, float]:
        """The rates and the ridge before any label is seen."""
        priors = _priors(self._views(transformer), scales)
        return priors / priors.sum(), float(self.method.settings["ridge"])

    def divergences(self, training: Training, progress: Progress) -> np.ndarray:
        """With the weights that a flat model learns."""
        encoding, weighing, fusing = progress.parts(3, 1, 2)
        transformer, batch = self.fit_transform(training, encoding)
        rows, targets = np.arange(len(batch)), np.unique(training.targets, return_inverse=True)[1]
        problem = NodeProblem(rows, targets, balancing(targets), training.groups)
        weights = self.fit_head(transformer, batch, problem, weighing).weights
        if transformer.landmarks is not None:
            transformer = transformer.holding(batch, fusing.silent())
        return transformer.fused(weights, rows, fusing)

    def _views(self, transformer: FusedTransformer) -> list[Recipe]:
        return [view for view in self.method.views if view.title in transformer.titles]


def _tuned(classes: int) -> int:
    """The samples to tune on. The work grows with their cube, and a few classes gain little from more."""
    return int(np.clip(30 * classes, 300, MOST_SAMPLES))


def _scaled(
    transformer: FusedTransformer, rows: np.ndarray, progress: Progress
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each view's divergences over their median, those medians, and which views say anything."""
    among = np.array([view.pairwise(rows, progress.silent()) for view in transformer.views])
    scales = np.array([median_positive(view) for view in among], np.float32)
    # A view in which all samples are the same says nothing, and would only scale up rounding.
    informative = among.max((1, 2)) > 1e-4
    among *= (informative / scales)[:, None, None]
    return among, scales, informative


def _priors(views: list[Recipe], scales: np.ndarray) -> np.ndarray:
    """Earth mover's distances share one unit, so a dimension where samples differ more starts higher."""
    priors = np.array([view.prior for view in views], float)
    alike = np.array([bool(view.measure and view.measure.ordered) for view in views])
    if scales[alike].any():
        priors[alike] *= np.maximum(scales[alike] / scales[alike].mean(), 0.01)
    return priors
