"""A sample as the way in which it would pull a fitted mixture: the Fisher and TOP kernels' vectors."""

import numpy as np
from msgspec.structs import replace

from klgui.core.parameters import Settings
from klgui.core.progress import Progress
from klgui.densities.em import expected_sums, fit_mixture, lifted, log_density, unpack
from klgui.densities.encoder import Density, Encoder, Training
from klgui.densities.mixture import COMPONENTS, MOST_ROWS, class_mixtures, fit_mixtures, usual_components
from klgui.densities.scaling import VARIANCE_FLOOR, Scaling
from klgui.features.batch import thinned
from klgui.features.extractor import Extractor

SHARED_ROWS = 40_000
TOP_ROWS = 256
_MANY, _MANY_A_CLASS = 500, 40


def fisher_scores(mixture: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The mean log-likelihood's gradient in the means and deviations, scaled by Fisher's information."""
    sums = expected_sums(mixture, lifted(rows.T)) / np.float32(len(rows))
    weights, means, variances = unpack(mixture)
    second, first, share = sums[:, : rows.shape[1]], sums[:, rows.shape[1] : -1], sums[:, -1:]
    shift = first - share * means
    spread = (second - means * (first + shift)) / variances - share
    scores = np.concatenate([shift / np.sqrt(variances), spread / np.float32(np.sqrt(2))], axis=1)
    return scores / np.sqrt(np.maximum(weights, 1e-4))[:, None]


def normalised(scores: np.ndarray) -> np.ndarray:
    """Signed square root and unit length, so that no one repeated texture rules."""
    roots = np.copysign(np.sqrt(np.abs(scores)), scores).ravel()
    return roots / max(np.linalg.norm(roots), np.float32(1e-12))


class FisherVectors(Encoder, frozen=True, eq=False):
    density_name = "fisher"

    scaling: Scaling
    mixture: np.ndarray

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.mixture[..., 1:].size,)

    def encode(self, bag: np.ndarray) -> np.ndarray:
        return normalised(fisher_scores(self.mixture, self.scaling.rows(thinned(bag, MOST_ROWS))))


class TopVectors(Encoder, frozen=True, eq=False):
    """Each class's log-odds against the rest, and the Fisher scores under each class's mixture.

    With two classes those scores are the log-odds' gradient, which is the TOP kernel's definition.
    """

    density_name = "top"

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
        scores = np.array([fisher_scores(mixture, rows) for mixture in self.mixtures])
        return np.concatenate([normalised(odds), normalised(scores)], dtype=np.float32)


def fit_fisher(
    extractor: Extractor, training: Training, settings: Settings, progress: Progress
) -> FisherVectors:
    """Fit the shared mixture to an even share of all the training rows."""
    scaling = Scaling.fit(extractor, training.batch, settings, progress.silent())
    rows = scaling.rows(thinned(training.batch.pooled(extractor, progress, SHARED_ROWS), SHARED_ROWS))
    # With many examples of each class, half the components save a third of the time for 0.3 points.
    plenty = len(training.batch) >= max(_MANY, _MANY_A_CLASS * len(np.unique(training.targets)))
    components = COMPONENTS.read(settings) or (2 if plenty else 4) * usual_components(extractor)
    mixture = fit_mixture(rows, components, scaling.floor, training.seed)
    return FisherVectors(extractor, scaling, mixture[mixture[:, 0] > 0])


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
    fit_fisher,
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
