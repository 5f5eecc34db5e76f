"""One mixture per class, and the class under which a bag is most likely."""

from typing import cast

import numpy as np
from msgspec.structs import replace

from klgui.classifiers.calibration import fit_sharpness, softmax
from klgui.classifiers.declaration import (
    ClassifierCost,
    DecisionHead,
    EncoderTransformer,
    NodeProblem,
    Question,
    Size,
    Transformer,
    WindowModel,
)
from klgui.classifiers.pairwise import SingleViewLearner
from klgui.core.progress import Progress
from klgui.densities.em import lifted, natural, rough_exp
from klgui.densities.encoder import Training
from klgui.densities.histogram import WEIGHTING
from klgui.densities.mixture import MOST_ROWS, Mixtures, class_mixtures
from klgui.densities.typical_windows import TypicalWindows
from klgui.features.batch import Batch, evenly, thinned

SCORED_ROWS = 256  # overlapping windows repeat each other, and every row costs a product with every class


class BagTransformer(EncoderTransformer, frozen=True, eq=False):
    """The evidence is the bags themselves, made when a head asks for them."""

    encoder: Mixtures | TypicalWindows

    def transform(self, batch: Batch, origin: Batch | None, progress: Progress) -> Batch:
        return batch


class BagLearner(SingleViewLearner):
    def fit_transform(self, training: Training, progress: Progress) -> tuple[Transformer, Batch]:
        encoder = cast(Mixtures | TypicalWindows, self.recipe.fit_encoder(training, progress))
        return BagTransformer(encoder), training.batch


class LikelihoodHead(DecisionHead, frozen=True, eq=False):
    encoder: Mixtures
    mixtures: np.ndarray
    sharpness: float

    def log_likelihoods(self, batch: Batch, progress: Progress) -> np.ndarray:
        """The mean over each bag's rows, shape (samples, choices)."""
        choices, components, width = self.mixtures.shape
        coefficients = natural(self.mixtures).transpose(1, 0, 2).reshape(-1, width)

        def mean(bag: np.ndarray) -> np.ndarray:
            points = lifted(self.encoder.scaling.rows(thinned(bag, SCORED_ROWS)).T)
            # The floor blurred the classes, so it must blur the sample too, or the tightest class would win.
            points[: width // 2] += np.float32(self.encoder.scaling.floor)
            scores = (coefficients @ points).reshape(components, choices, -1)
            best = scores.max(0)
            scores -= best
            return (best + np.log(rough_exp(scores).sum(0))).mean(1)

        return np.array(batch.map_bags(self.encoder.extractor, mean, progress), float)

    def scores(self, evidence: Batch, progress: Progress) -> np.ndarray:
        return softmax(self.sharpness * self.log_likelihoods(evidence, progress))

    def window_model(self, question: Question) -> WindowModel:
        note = "Exact: each window's log-likelihood ratio under the two classes' mixtures."
        return WindowModel(
            self.encoder, self.mixtures[question.pair], self.sharpness * np.array([1, -1]), note
        )


class LikelihoodLearner(BagLearner):
    name = "likelihood"
    title = "Maximum likelihood"
    sentence = "Fits one mixture to each class, and takes the class most likely to have produced the sample."
    densities = ("mixture",)
    uses_measure = False
    parameters = (WEIGHTING,)

    def cost(self, size: Size) -> ClassifierCost:
        fitted, scored = min(size.rows * size.train, MOST_ROWS * size.classes), min(size.rows, SCORED_ROWS)
        work = 1.6e-3 * fitted + size.classes * (4 + 6e-5 * scored * (size.test + 200))
        work *= 1 if self.recipe.extractor.on_images else 0.25
        return ClassifierCost(work + 0.05 * (size.test + 200))

    def fit_head(
        self, transformer: BagTransformer, evidence: Batch, problem: NodeProblem, progress: Progress
    ) -> DecisionHead:
        encoder, (fitting, scoring) = cast(Mixtures, transformer.encoder), progress.parts(3, 1)
        training = Training(evidence.take(problem.rows), problem.targets, encoder.seed)
        head = LikelihoodHead(encoder, class_mixtures(encoder, training, self.recipe.settings, fitting), 1.0)
        judges = evenly(len(problem.rows), 200)
        likelihoods = head.log_likelihoods(training.batch.take(judges), scoring)
        fit = fit_sharpness(likelihoods, problem.targets[judges], problem.weights[judges])
        return replace(head, sharpness=fit.sharpness)
