"""Pool each class's training observations, and take the class of least divergence."""

from typing import cast

import numpy as np

from klgui.classifiers.calibration import fit_sharpness, softmax
from klgui.classifiers.contributions import Contributions
from klgui.classifiers.declaration import (
    Classifier,
    DecisionHead,
    NodeProblem,
    Pair,
    Question,
    Transformer,
)
from klgui.classifiers.pairwise import SingleViewLearner
from klgui.core.parallel import blocks, parallel_map
from klgui.core.progress import Progress
from klgui.densities.encoder import Encoder, Training
from klgui.densities.histogram import Histograms
from klgui.features.batch import Batch, evenly
from klgui.measures.catalogue import DIRECTION
from klgui.measures.comparison import Comparison
from klgui.measures.declaration import Measure


class DensityTransformer(Transformer, frozen=True, eq=False):
    encoder: Histograms

    @property
    def encoders(self) -> list[Encoder]:
        return [self.encoder]

    @property
    def histograms(self) -> Histograms:
        return self.encoder

    def transform(self, batch: Batch, origin: Batch | None, progress: Progress) -> np.ndarray:
        return self.encoder.densities(batch, progress)


class NearestClassHead(DecisionHead, frozen=True, eq=False):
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

    def dimension_contributions(self, question: Question, progress: Progress) -> Contributions | None:
        encoder = question.transformer.histograms
        if encoder.joint:
            return None
        pooled = self.class_histograms(question.pair)
        terms = np.array(self.comparison.terms(question.evidence.astype(float), pooled, progress, True))[:, 0]
        note = "Exact: the bars add up to the lead of one over the other (the log odds)."
        return Contributions.of(
            encoder.extractor.dimensions, self.sharpness * np.diff(terms)[:, 0], True, note
        )

    def class_histograms(self, pair: Pair) -> np.ndarray:
        return self.pooled[pair]


def pooled_counts(counts: np.ndarray, problem: NodeProblem) -> np.ndarray:
    """From (training samples, cells) to each choice's summed counts, shape (choices, cells)."""
    members = (problem.rows[problem.targets == target] for target in range(problem.count))
    return np.array([counts[rows].sum(0, dtype=float) for rows in members])


class NearestClassLearner(SingleViewLearner):
    def fit_transform(self, training: Training, progress: Progress) -> tuple[Transformer, np.ndarray]:
        fitting, reading = progress.parts(1, 3)
        transformer = DensityTransformer(cast(Histograms, self.recipe.fit_encoder(training, fitting)))
        return transformer, transformer.transform(training.batch, None, reading)

    def fit_head(
        self, transformer: DensityTransformer, evidence: np.ndarray, problem: NodeProblem, progress: Progress
    ) -> DecisionHead:
        settings, measure = self.recipe.settings, cast(Measure, self.recipe.measure)
        comparison = Comparison.of(transformer.encoder, measure, self.direction, settings, 0)
        pooled = pooled_counts(evidence, problem)
        some = evenly(len(problem.rows), 500)
        seen = NearestClassHead(comparison, pooled, 1.0).divergences(evidence[problem.rows[some]], progress)
        return NearestClassHead(
            comparison, pooled, fit_sharpness(-seen, problem.targets[some], problem.weights[some])[0]
        )


NEAREST_CLASS = Classifier(
    "nearest-class",
    "Nearest class",
    "Takes the class whose pooled histograms differ least from the sample's.",
    NearestClassLearner,
    ("histogram", "joint-histogram"),
    parameters=(DIRECTION,),
)
