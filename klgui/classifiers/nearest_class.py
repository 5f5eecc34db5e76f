"""Pool each class's training observations, and take the class of least divergence."""

from dataclasses import dataclass
from typing import cast

import numpy as np

from klgui.classifiers.calibration import fit_sharpness, softmax
from klgui.classifiers.declaration import Classifier, DecisionHead, NodeProblem, Recipe, Transformer
from klgui.core.parallel import blocks, parallel_map
from klgui.core.progress import Progress
from klgui.densities.encoder import Encoder, Training
from klgui.features.batch import Batch, evenly
from klgui.measures.catalogue import DIRECTION
from klgui.measures.comparison import Comparison
from klgui.measures.declaration import Measure


class DensityTransformer(Transformer, frozen=True, eq=False):
    encoder: Encoder

    def read(self, batch: Batch, origin: Batch | None, progress: Progress) -> np.ndarray:
        return self.encoder.densities(batch, progress)


class NearestClass(DecisionHead, frozen=True, eq=False):
    comparison: Comparison
    pooled: np.ndarray  # counts, a row for each choice
    sharpness: float

    def divergences(self, counts: np.ndarray, progress: Progress) -> np.ndarray:
        def block(rows: slice) -> np.ndarray:
            return np.sum(
                self.comparison.terms(counts[rows].astype(float), self.pooled, progress, True), axis=0
            )

        return np.concatenate(parallel_map(block, blocks(len(counts), 512), progress))

    def scores(self, evidence: np.ndarray, progress: Progress) -> np.ndarray:
        return softmax(-self.sharpness * self.divergences(evidence, progress))


def pooled_counts(counts: np.ndarray, decision: NodeProblem) -> np.ndarray:
    members = (decision.rows[decision.targets == target] for target in range(decision.count))
    return np.array([counts[rows].sum(0, dtype=float) for rows in members])


@dataclass(frozen=True)
class _Learner:
    recipe: Recipe

    def study(self, training: Training, progress: Progress) -> tuple[Transformer, np.ndarray]:
        fitting, reading = progress.parts(1, 3)
        reader = DensityTransformer(
            self.recipe.density.fit(self.recipe.extractor, training, self.recipe.settings, fitting)
        )
        return reader, reader.read(training.batch, None, reading)

    def learn(
        self, reader: DensityTransformer, evidence: np.ndarray, decision: NodeProblem, progress: Progress
    ) -> DecisionHead:
        settings, measure = self.recipe.settings, cast(Measure, self.recipe.measure)
        comparison = Comparison.of(reader.encoder, measure, DIRECTION.read(settings), settings, 0)
        pooled = pooled_counts(evidence, decision)
        some = evenly(len(decision.rows), 500)
        seen = NearestClass(comparison, pooled, 1.0).divergences(evidence[decision.rows[some]], progress)
        return NearestClass(
            comparison, pooled, fit_sharpness(-seen, decision.targets[some], decision.weights[some])[0]
        )


NEAREST_CLASS = Classifier(
    "nearest-class",
    "Nearest class",
    "Takes the class whose pooled histograms differ least from the sample's.",
    _Learner,
    ("histogram", "joint-histogram"),
    parameters=(DIRECTION,),
)
