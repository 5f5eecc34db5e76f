"""A sample as the way in which it would pull a fitted mixture: the Fisher and TOP kernels' vectors."""

from functools import partial

import numpy as np
from msgspec.structs import replace

from klgui.core.parallel import blocks
from klgui.core.parameters import Settings
from klgui.core.progress import Progress
from klgui.densities.em import expected_sums, fit_mixture, lifted, log_density, natural, unpack
from klgui.densities.encoder import Density, Encoder, Training
from klgui.densities.mixture import COMPONENTS, MOST_ROWS, class_mixtures, fit_mixtures, usual_components
from klgui.densities.scaling import VARIANCE_FLOOR, Scaling
from klgui.features.batch import Batch, thinned
from klgui.features.extractor import Extractor

SHARED_ROWS = 40_000
TOP_ROWS = 256
_MANY, _MANY_A_CLASS, _FEWER_ROWS = 500, 40, 1200


def _mean_sums(coefficients: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return expected_sums(coefficients, lifted(rows.T)) / np.float32(len(rows))


def _gradients(mixture: np.ndarray, sums: np.ndarray) -> np.ndarray:
    weights, means, variances = unpack(mixture)
    second, first, share = np.split(sums, [means.shape[-1], -1], axis=-1)
    shift = first - share * means
    spread = (second - means * (first + shift)) / variances - share
    scores = np.concatenate([shift / np.sqrt(variances), spread / np.float32(np.sqrt(2))], axis=-1)
    return scores / np.sqrt(np.maximum(weights, 1e-4))[..., None]


def fisher_scores(mixture: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The mean log-likelihood's gradient in the means and deviations, scaled by Fisher's information."""
    return _gradients(mixture, _mean_sums(natural(mixture), rows))


def normalised(scores: np.ndarray) -> np.ndarray:
    """Signed square root and unit length along the last axis, so that no one repeated texture rules."""
    roots = np.copysign(np.sqrt(np.abs(scores)), scores)
    return roots / np.maximum(np.sqrt(np.vecdot(roots, roots)), 1e-12)[..., None]


class FisherVectors(Encoder, frozen=True, eq=False):
    scaling: Scaling
    mixture: np.ndarray
    most_rows: int = MOST_ROWS  # of a bag

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.mixture[..., 1:].size,)

    def encode(self, bag: np.ndarray) -> np.ndarray:
        return self._vectors([self._sums(natural(self.mixture), bag)])[0]

    def encode_all(self, batch: Batch, progress: Progress) -> np.ndarray:
        sums = batch.map_bags(self.extractor, partial(self._sums, natural(self.mixture)), progress, True)
        return np.vstack(
            [self._vectors(sums[part]) for part in blocks(len(sums), 32)] or [np.empty((0, *self.shape))]
        )

    def _sums(self, coefficients: np.ndarray, bag: np.ndarray) -> np.ndarray:
        return _mean_sums(coefficients, self.scaling.rows(thinned(bag, self.most_rows)))

    def _vectors(self, sums: list[np.ndarray]) -> np.ndarray:
        return normalised(_gradients(self.mixture, np.array(sums)).reshape(len(sums), -1))


class TopVectors(Encoder, frozen=True, eq=False):
    """Each class's log-odds against the rest, and the Fisher scores under each class's mixture.

    With two classes those scores are the log-odds' gradient, which is the TOP kernel's definition.
    """

    scaling: Scaling
    mixtures: np.ndarray

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self.mixtures) + self.mixtures[..., 1:].size,)

    def encode(self, bag: np.ndarray) -> np.ndarray:
        rows = self.scaling.rows(thinned(bag, TOP_ROWS))
        fits = np.array([log_density(mixture, rows).mean() for mixture in self.mixtures])
        rivals = np.where(np.eye(len(fits), dtype=bool), -np.inf, fits)
        odds = fits - np.logaddexp.reduce(rivals, axis=1) + np.log(len(fits) - 1)
        scores = fisher_scores(self.mixtures, rows).ravel()
        return np.concatenate([normalised(odds), normalised(scores)], dtype=np.float32)


def _fit(extractor: Extractor, training: Training, settings: Settings, progress: Progress) -> FisherVectors:
    """Fit the shared mixture to an even share of all the training rows."""
    scaling = Scaling.fit(extractor, training.batch, settings, progress.silent())
    rows = scaling.rows(thinned(training.batch.pooled(extractor, progress, SHARED_ROWS), SHARED_ROWS))
    # With many examples of each class, half the components and windows save half the time for 0.4 points.
    plenty = len(training.batch) >= max(_MANY, _MANY_A_CLASS * len(np.unique(training.targets)))
    components = COMPONENTS.read(settings) or (2 if plenty else 4) * usual_components(extractor)
    mixture = fit_mixture(rows, components, scaling.floor, training.seed)
    most_rows = _FEWER_ROWS if plenty and extractor.on_images else MOST_ROWS
    return FisherVectors(extractor, scaling, mixture[mixture[:, 0] > 0], most_rows)


def _fit_top(extractor: Extractor, training: Training, settings: Settings, progress: Progress) -> Encoder:
    encoder = fit_mixtures(extractor, training, settings, progress.silent())
    # The vector grows with classes times components.
    few = int(np.clip(128 // len(np.unique(training.targets)), 2, encoder.components))
    encoder = replace(encoder, components=COMPONENTS.read(settings) or few)
    return TopVectors(extractor, encoder.scaling, class_mixtures(encoder, training, settings, progress))


FISHER = Density(
    "fisher",
    "Fisher vector",
    "How a sample departs from one mixture that all training samples share.",
    "vector",
    _fit,
    (COMPONENTS, VARIANCE_FLOOR),
    learned_on_images=True,
    fitted_rows=SHARED_ROWS,
)
TOP = Density(
    "top",
    "TOP vector",
    "How a sample departs from each class's mixture (the tangent of the posterior log-odds).",
    "vector",
    _fit_top,
    (COMPONENTS, VARIANCE_FLOOR),
    learned_on_images=True,
    fitted_rows=SHARED_ROWS,
)
