"""One mixture per class, and the class under which a bag is most likely."""

from dataclasses import dataclass

import numpy as np

from klgui.classifiers.calibration import fit_sharpness, softmax
from klgui.classifiers.declaration import Classifier, DecisionHead, NodeProblem, Recipe, Transformer
from klgui.core.progress import Progress
from klgui.densities.em import lifted, natural, rough_exp
from klgui.densities.encoder import Training
from klgui.densities.mixture import Mixtures, class_mixtures, fit_mixtures
from klgui.features.batch import Batch, evenly, thinned

SCORED_ROWS = 256  # overlapping windows repeat each other, and every row costs a product with every class


class BagTransformer(Transformer, frozen=True, eq=False):
    """The evidence is the bags themselves, made when a rule asks for them."""

    encoder: Mixtures

    def read(self, batch: Batch, origin: Batch | None, progress: Progress) -> Batch:
        return batch


class MostLikely(DecisionHead, frozen=True, eq=False):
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


@dataclass(frozen=True)
class _Learner:
    recipe: Recipe

    def study(self, training: Training, progress: Progress) -> tuple[Transformer, Batch]:
        return BagTransformer(
            fit_mixtures(self.recipe.extractor, training, self.recipe.settings, progress)
        ), training.batch

    def learn(
        self, reader: BagTransformer, evidence: Batch, decision: NodeProblem, progress: Progress
    ) -> DecisionHead:
        fitting, scoring = progress.parts(3, 1)
        training = Training(evidence.take(decision.rows), decision.targets, reader.encoder.seed)
        mixtures = class_mixtures(reader.encoder, training, fitting)
        some = evenly(len(decision.rows), 200)
        seen = MostLikely(reader.encoder, mixtures, 1.0).log_likelihoods(training.batch.take(some), scoring)
        return MostLikely(
            reader.encoder, mixtures, fit_sharpness(seen, decision.targets[some], decision.weights[some])[0]
        )


LIKELIHOOD = Classifier(
    "likelihood",
    "Maximum likelihood",
    "Fits one mixture to each class, and takes the class most likely to have produced the sample.",
    _Learner,
    ("mixture",),
    uses_measure=False,
)
