"""The nearest centroid, for histograms (Yücel et al., 2019).

A class's centroid is the mean histogram of its training samples. A sample takes the class
whose centroid has the least divergence from its own histogram. A cell is one bin of one dimension.
"""

from typing import Any, cast

import numpy as np
from msgspec import field
from msgspec.structs import replace

from klgui.classifiers.calibration import fit_sharpness, softmax
from klgui.classifiers.declaration import (
    Contributions,
    DecisionHead,
    EncoderTransformer,
    NodeProblem,
    Pair,
    Question,
    Transformer,
)
from klgui.classifiers.pairwise import SingleViewLearner
from klgui.core.parallel import blocks, parallel_map
from klgui.core.parameters import Settings
from klgui.core.progress import Progress
from klgui.densities.encoder import Training
from klgui.densities.histogram import WEIGHTING, Histograms, pooled
from klgui.features.batch import Batch, evenly
from klgui.measures.catalogue import DIRECTION
from klgui.measures.comparison import Comparison
from klgui.measures.declaration import Measure

_MOST_CALIBRATING = 500  # training samples, on which the sharpness is fitted


class DensityTransformer(EncoderTransformer, frozen=True, eq=False):
    """The evidence is each sample's counts, shape (samples, cells)."""

    encoder: Histograms

    @property
    def histograms(self) -> Histograms:
        return self.encoder

    def transform(self, batch: Batch, origin: Batch | None, progress: Progress) -> Any:
        return self.encoder.densities(batch, progress)


class NearestClassHead(DecisionHead, frozen=True, eq=False):
    """The scores are softmax(-sharpness x divergence)."""

    comparison: Comparison
    centroids: np.ndarray = field(name="pooled")  # (choices, cells), as counts
    sharpness: float

    def divergences(self, counts: np.ndarray, progress: Progress) -> np.ndarray:
        """From shape (samples, cells) to (samples, choices)."""

        def block(rows: slice) -> np.ndarray:
            return self._terms(counts[rows], self.centroids, progress).sum(0)

        return np.concatenate(parallel_map(block, blocks(len(counts), 512), progress))

    def scores(self, evidence: np.ndarray, progress: Progress) -> np.ndarray:
        return softmax(-self.sharpness * self.divergences(evidence, progress))

    def dimension_contributions(self, question: Question, progress: Progress) -> Contributions | None:
        encoder = question.transformer.histograms
        if encoder.joint:
            return None
        to_winner, to_rival = self._terms(question.evidence, self.centroids[question.pair], progress)[:, 0].T
        leads = self.sharpness * (to_rival - to_winner)
        note = "Exact: the bars add up to the lead of one over the other (the log odds)."
        return Contributions.of(encoder.extractor.dimensions, leads, True, note)

    def class_histograms(self, pair: Pair) -> np.ndarray:
        return self.centroids[pair]

    def _terms(self, counts: np.ndarray, centroids: np.ndarray, progress: Progress) -> np.ndarray:
        """Each histogram's part of the divergences, shape (histograms, samples, centroids)."""
        return np.array(self.comparison.terms(counts.astype(float), centroids, progress, pooled=True))


def centroids_of(
    counts: np.ndarray, problem: NodeProblem, encoder: Histograms, settings: Settings
) -> np.ndarray:
    """From shape (training samples, cells) to each choice's pooled counts, shape (choices, cells)."""
    members = (problem.rows[problem.targets == target] for target in range(problem.count))
    sizes, by_rows = [part.stop - part.start for part in encoder.parts], WEIGHTING.read(settings) == "rows"
    return np.array([pooled(counts[rows], sizes, by_rows) for rows in members])


class NearestClassLearner(SingleViewLearner):
    name = "nearest-class"
    title = "Nearest class"
    sentence = "Takes the class whose pooled histograms differ least from the sample's."
    densities = ("histogram", "joint-histogram")
    parameters = (DIRECTION, WEIGHTING)

    def fit_transform(self, training: Training, progress: Progress) -> tuple[Transformer, np.ndarray]:
        fitting, reading = progress.parts(1, 3)
        transformer = DensityTransformer(cast(Histograms, self.recipe.fit_encoder(training, fitting)))
        return transformer, transformer.transform(training.batch, None, reading)

    def fit_head(
        self, transformer: DensityTransformer, evidence: np.ndarray, problem: NodeProblem, progress: Progress
    ) -> DecisionHead:
        settings, measure = self.recipe.settings, cast(Measure, self.recipe.measure)
        comparison = Comparison.of(transformer.encoder, measure, self.direction, settings, 0)
        centroids = centroids_of(evidence, problem, transformer.encoder, settings)
        head = NearestClassHead(comparison, centroids, sharpness=1.0)
        calibrating = evenly(len(problem.rows), _MOST_CALIBRATING)
        divergences = head.divergences(evidence[problem.rows[calibrating]], progress)
        fit = fit_sharpness(-divergences, problem.targets[calibrating], problem.weights[calibrating])
        return replace(head, sharpness=fit.sharpness)
