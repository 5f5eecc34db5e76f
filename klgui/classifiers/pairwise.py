"""Evidence that is each sample's divergence from every training sample, or from landmarks among them."""

from collections.abc import Sequence
from typing import ClassVar, cast

import numpy as np
from msgspec import field
from msgspec.structs import replace

from klgui.classifiers.declaration import (
    SHAPLEY_NOTE,
    ClassifierCost,
    Contributions,
    DecisionHead,
    Learner,
    NodeProblem,
    Pair,
    Question,
    Size,
    Transformer,
    shapley,
)
from klgui.classifiers.recipe import Recipe
from klgui.core import memory
from klgui.core.parallel import blocks
from klgui.core.parameters import Numbers, Parameter
from klgui.core.progress import Progress
from klgui.data.dataset import Dimension
from klgui.densities.encoder import Encoder, Training
from klgui.densities.histogram import Histograms
from klgui.features.batch import Batch
from klgui.measures.catalogue import DIRECTION
from klgui.measures.comparison import Comparison

MOST_TERMS = 32  # in an explanation; the others count as one
STREAMED = 2048  # samples whose densities are held at a time
NEIGHBOURS = Parameter(
    "neighbours", "Neighbours", "How many training samples vote.", 3, numbers=Numbers(int, 1, 1000)
)


class DivergenceTransformer(Transformer, frozen=True, eq=False):
    comparison: Comparison
    reference: np.ndarray  # the training samples' densities
    landmarks: np.ndarray | None = field(default=None, name="places")

    @property
    def encoders(self) -> list[Encoder]:
        return [self.comparison.encoder]

    @property
    def histograms(self) -> Histograms | None:
        return cast(Histograms, self.comparison.encoder) if self.comparison.family == "histogram" else None

    def transform(self, batch: Batch, origin: Batch | None, progress: Progress) -> np.ndarray:
        if origin is not None and self.landmarks is not None:
            origin = origin.take(self.landmarks)
        if origin is not None and self.comparison.is_cacheable(batch, origin):
            return self.comparison.cached(batch, origin, progress)
        return self.comparison.streamed(batch, self.reference, progress)

    def pairwise(self, rows: np.ndarray | slice, progress: Progress) -> np.ndarray:
        """Shape (rows, rows): the divergences among those training samples."""
        densities = self.reference[rows]
        return self.comparison.between(densities, densities, progress)

    def of_training(self, batch: Batch, progress: Progress) -> np.ndarray:
        """`transform` of the batch that it was fitted to."""
        if self.comparison.is_cacheable(
            batch, batch if self.landmarks is None else batch.take(self.landmarks)
        ):
            found = self.transform(batch, batch, progress)
            return found if self.landmarks is None else np.ascontiguousarray(found)
        if self.landmarks is None:
            return self.pairwise(np.s_[:], progress)
        total = np.zeros((len(batch), len(self.landmarks)), np.float32)
        self.add_divergences(total, 1.0, batch, np.arange(len(self.landmarks)), progress)
        return total

    def holding(self, batch: Batch, progress: Progress) -> "DivergenceTransformer":
        """With those samples for its reference."""
        return replace(self, reference=self.comparison.encoder.densities(batch, progress), landmarks=None)

    def add_divergences(
        self, total: np.ndarray, weight: float, batch: Batch, columns: np.ndarray, progress: Progress
    ) -> None:
        """To shape (samples, columns), that multiple of the divergences to some of the reference."""
        reference, parts = self.reference[columns], blocks(len(batch), STREAMED)
        for part, step in zip(parts, progress.parts(*[1] * len(parts)), strict=True):
            total[part] += weight * self.comparison.streamed(batch.take(part), reference, step)


class PairwiseHead(DecisionHead, frozen=True, eq=False):
    """A head whose evidence has shape (samples, training samples)."""

    contributions_note: ClassVar[str] = SHAPLEY_NOTE

    rows: np.ndarray  # the training samples that it saw
    targets: np.ndarray

    def sample_divergences(self, question: Question) -> np.ndarray:
        return question.evidence[0]

    def dimension_contributions(self, question: Question, progress: Progress) -> Contributions | None:
        """Between histograms the divergence is a sum over dimensions, though the head is not linear in it."""
        transformer, encoder = question.transformer, question.transformer.histograms
        if encoder is None or encoder.joint:
            return None
        own = encoder.encode_content(question.content)[None]
        parts: Sequence[Dimension | str] = encoder.extractor.dimensions
        terms = np.array(transformer.comparison.terms(own, transformer.reference, progress))[:, 0]
        if len(terms) > MOST_TERMS:
            kept, rest = np.split(np.argsort(-terms.std(1), kind="stable"), [MOST_TERMS - 1])
            terms = np.vstack([terms[kept], terms[rest].sum(0)])
            parts = [*(parts[place] for place in kept), f"{len(rest):,} other dimensions"]

        def margins(stack: np.ndarray) -> np.ndarray:
            progress.check()
            return self.margin(stack.sum(1), question.pair, progress)

        return Contributions.of(parts, shapley(terms, self.rows, margins), False, self.contributions_note)


class SingleViewLearner(Learner):
    """What the learners with one recipe share."""

    @property
    def recipe(self) -> Recipe:
        return self.method.views[0]

    @property
    def direction(self) -> str:
        return DIRECTION.read(self.recipe.settings)

    def divergences(self, training: Training, progress: Progress) -> np.ndarray:
        encoding, comparing = progress.parts(1, 1)
        return fit_transformer(self.recipe, self.direction, training, encoding).pairwise(np.s_[:], comparing)


def fit_transformer(
    recipe: Recipe,
    direction: str,
    training: Training,
    progress: Progress,
    landmarks: np.ndarray | None = None,
) -> DivergenceTransformer:
    """Fit the recipe's encoder and hold the training densities, or those of the landmarks.

    `direction` is a value of `DIRECTION`.
    """
    held = training.batch if landmarks is None else training.batch.take(landmarks)
    assert recipe.measure is not None
    fitting, encoding = progress.parts(1, 30)
    encoder = recipe.fit_encoder(training, fitting)
    memory.require(
        2 * len(held) * encoder.row_bytes,
        f"Holding the densities of {len(held):,} training samples",
        "Use fewer bins or components, a smaller image size, or a smaller training part.",
    )
    comparison = Comparison.of(encoder, recipe.measure, direction, recipe.settings, training.seed)
    return DivergenceTransformer(comparison, encoder.densities(held, encoding), landmarks)


class NeighboursHead(PairwiseHead, frozen=True, eq=False):
    """k nearest neighbours under any measure."""

    contributions_note = (
        "Approximate: how much nearer one class's neighbours are, though the classifier counts votes."
    )

    count: int

    def scores(self, evidence: np.ndarray, progress: Progress) -> np.ndarray:
        nearest = np.argsort(evidence[:, self.rows], axis=1, kind="stable")[:, : self.count]
        # The extras add up to under one vote, so they only give a tie to the nearer neighbour.
        votes = 1 + 0.01 * 0.5 ** np.arange(nearest.shape[1])
        scores = np.zeros((len(nearest), self.targets.max() + 1))
        np.add.at(scores, (np.arange(len(nearest))[:, None], self.targets[nearest]), votes)
        return scores / votes.sum()

    def margin(self, evidence: np.ndarray, pair: Pair, progress: Progress) -> np.ndarray:
        own, other = (np.sort(evidence[:, self.rows[self.targets == choice]], axis=1) for choice in pair)
        return other[:, : self.count].mean(1) - own[:, : self.count].mean(1)


class NeighboursLearner(SingleViewLearner):
    name = "knn"
    title = "Nearest neighbours"
    sentence = "Lets the few most similar training samples vote."
    parameters = (NEIGHBOURS, DIRECTION)

    def cost(self, size: Size) -> ClassifierCost:
        return ClassifierCost(5e-5 * size.train * size.test, pairs_to_test=True, keeps_pairs=True)

    def fit_transform(self, training: Training, progress: Progress) -> tuple[Transformer, None]:
        return fit_transformer(self.recipe, self.direction, training, progress), None

    def fit_head(
        self, transformer: Transformer, evidence: None, problem: NodeProblem, progress: Progress
    ) -> DecisionHead:
        return NeighboursHead(problem.rows, problem.targets, NEIGHBOURS.read(self.recipe.settings))
