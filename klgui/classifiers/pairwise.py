"""Evidence that is each sample's divergence from every training sample."""

import numpy as np

from klgui.classifiers.declaration import Recipe, Transformer
from klgui.core import memory
from klgui.core.progress import Progress
from klgui.densities.encoder import Training
from klgui.features.batch import Batch
from klgui.measures.comparison import PAIRS_PER_DENSITY, Comparison


class DivergenceTransformer(Transformer, frozen=True, eq=False):
    comparison: Comparison
    reference: np.ndarray  # the training samples' densities

    def read(self, batch: Batch, origin: Batch | None, progress: Progress) -> np.ndarray:
        if origin is not None and self.comparison.is_kept(batch, origin):
            return self.comparison.kept(batch, origin, progress)
        return self.comparison.streamed(batch, self.reference, progress)


def fit_transformer(
    recipe: Recipe, direction: str, training: Training, progress: Progress
) -> DivergenceTransformer:
    assert recipe.measure is not None
    fitting, encoding = progress.parts(1, 30)
    encoder = recipe.density.fit(recipe.extractor, training, recipe.settings, fitting)
    memory.require(
        2 * len(training.batch) * encoder.row_bytes,
        f"Holding the densities of {len(training.batch):,} training samples",
        "Use fewer bins or components, a smaller image size, or a smaller training part.",
    )
    comparison = Comparison.of(encoder, recipe.measure, direction, recipe.settings, training.seed)
    return DivergenceTransformer(comparison, encoder.densities(training.batch, encoding))


def study_pairs(
    recipe: Recipe, direction: str, training: Training, progress: Progress
) -> tuple[DivergenceTransformer, np.ndarray]:
    """The reader, and the divergences among the training samples."""
    batch = training.batch
    # Images are compared with all samples in scope now, for the other splits to reuse.
    rest = len(batch.scope) - len(batch) if recipe.extractor.on_images else 0
    pairs = len(batch) * (len(batch) / 2 + rest)
    fitting, comparing = progress.parts(PAIRS_PER_DENSITY * len(batch), PAIRS_PER_DENSITY * rest + pairs)
    reader = fit_transformer(recipe, direction, training, fitting)
    if reader.comparison.is_kept(batch, batch):
        return reader, reader.comparison.kept(batch, batch, comparing)
    return reader, reader.comparison.between(reader.reference, reader.reference, comparing)
