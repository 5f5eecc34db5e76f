"""Evidence that is each sample's divergence from every training sample, or from landmarks among them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, cast

import numpy as np
from msgspec.structs import replace

from klgui.classifiers.contributions import SHAPLEY_NOTE, Contributions, shapley
from klgui.classifiers.declaration import (
    DecisionHead,
    Question,
    Transformer,
)
from klgui.classifiers.recipe import Recipe, ResolvedMethod
from klgui.core import memory
from klgui.core.parallel import blocks
from klgui.core.progress import Progress
from klgui.data.dataset import Dimension
from klgui.densities.encoder import Encoder, Training
from klgui.densities.histogram import Histograms
from klgui.features.batch import Batch
from klgui.measures.catalogue import DIRECTION
from klgui.measures.comparison import PAIRS_PER_DENSITY, Comparison

MOST_TERMS = 32  # in an explanation; the others count as one
STREAMED = 2048  # samples whose densities are held at a time


class DivergenceTransformer(Transformer, frozen=True, eq=False):
    comparison: Comparison
    reference: np.ndarray  # the training samples' densities
    places: np.ndarray | None = None  # of those samples, where they are landmarks and not all

    @property
    def landmarks(self) -> np.ndarray | None:
        return self.places

    @property
    def encoders(self) -> list[Encoder]:
        return [self.comparison.encoder]

    @property
    def histograms(self) -> Histograms | None:
        return cast(Histograms, self.comparison.encoder) if self.comparison.family == "histogram" else None

    def transform(self, batch: Batch, origin: Batch | None, progress: Progress) -> np.ndarray:
        if origin is not None and self.places is not None:
            origin = origin.take(self.places)
        if origin is not None and self.comparison.is_cacheable(batch, origin):
            return self.comparison.cached(batch, origin, progress)
        return self.comparison.streamed(batch, self.reference, progress)

    def pairwise(self, rows: np.ndarray | slice, progress: Progress) -> np.ndarray:
        """Shape (rows, rows): the divergences among those training samples."""
        densities = self.reference[rows]
        return self.comparison.between(densities, densities, progress)

    def holding(self, batch: Batch, progress: Progress) -> "DivergenceTransformer":
        """With those samples for its reference."""
        return replace(self, reference=self.comparison.encoder.densities(batch, progress), places=None)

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


@dataclass(frozen=True)
class SingleViewLearner:
    """What the learners with one recipe share."""

    method: ResolvedMethod

    @property
    def recipe(self) -> Recipe:
        return self.method.views[0]

    @property
    def direction(self) -> str:
        return DIRECTION.read(self.recipe.settings)

    def head_share(self, training: Training) -> float:
        return 0.08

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


def fit_pairs(
    recipe: Recipe, direction: str, training: Training, progress: Progress
) -> tuple[DivergenceTransformer, np.ndarray]:
    """The transformer, and the divergences among the training samples."""
    batch = training.batch
    # Images are compared with all samples in scope now, for the other splits to reuse.
    rest = len(batch.scope) - len(batch) if recipe.extractor.cache.on_disk else 0
    pairs = len(batch) * (len(batch) / 2 + rest)
    fitting, comparing = progress.parts(PAIRS_PER_DENSITY * len(batch), PAIRS_PER_DENSITY * rest + pairs)
    transformer = fit_transformer(recipe, direction, training, fitting)
    if transformer.comparison.is_cacheable(batch, batch):
        return transformer, transformer.comparison.cached(batch, batch, comparing)
    return transformer, transformer.pairwise(np.s_[:], comparing)


def fit_landmarks(
    recipe: Recipe, direction: str, training: Training, landmarks: np.ndarray, progress: Progress
) -> tuple[DivergenceTransformer, np.ndarray]:
    """The transformer, and the divergences from each training sample to each landmark."""
    batch = training.batch
    fitting, comparing = progress.parts(len(landmarks), 2 * len(batch))
    transformer = fit_transformer(recipe, direction, training, fitting, landmarks)
    if transformer.comparison.is_cacheable(batch, batch.take(landmarks)):
        return transformer, np.ascontiguousarray(transformer.transform(batch, batch, comparing))
    total = np.zeros((len(batch), len(landmarks)), np.float32)
    transformer.add_divergences(total, 1.0, batch, np.arange(len(landmarks)), comparing)
    return transformer, total
