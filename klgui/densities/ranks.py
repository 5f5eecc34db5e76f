"""A bag as the mean of each dimension, ranked among the training samples so that no unit rules."""

from statistics import NormalDist

import numpy as np

from klgui.core.parameters import Settings
from klgui.core.progress import Progress
from klgui.densities.encoder import Density, Encoder, Training
from klgui.features.batch import Batch
from klgui.features.extractor import Extractor

SHARES = (np.arange(64) + 0.5) / 64
_MOST_RANKED = 2000


class Means(Encoder, frozen=True, eq=False):
    shared = True

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self.extractor.dimensions),)

    def encode(self, bag: np.ndarray) -> np.ndarray:
        with np.errstate(invalid="ignore"):
            return (np.nansum(bag, axis=0) / np.isfinite(bag).sum(axis=0)).astype(np.float32)


class Ranks(Means, frozen=True, eq=False):
    """Each rank is given as the normal distribution's value at it. A missing mean lies in the middle."""

    shared = False

    knots: np.ndarray  # (shares, dimensions)

    def encode(self, bag: np.ndarray) -> np.ndarray:
        return self._ranked(super().encode(bag)[None])[0]

    def encode_all(self, batch: Batch, progress: Progress) -> np.ndarray:
        return self._ranked(Means(self.extractor).densities(batch, progress))

    def _ranked(self, means: np.ndarray) -> np.ndarray:
        scores, found = np.array([NormalDist().inv_cdf(share) for share in SHARES]), np.zeros_like(means)
        for place, knots in enumerate(self.knots.T):
            distinct, inverse = np.unique(knots, return_inverse=True)
            found[:, place] = np.interp(
                means[:, place], distinct, np.bincount(inverse, scores) / np.bincount(inverse)
            )
        return np.nan_to_num(found) / np.float32(np.sqrt(means.shape[1]))


def _fit(extractor: Extractor, training: Training, settings: Settings, progress: Progress) -> Ranks:
    means = Means(extractor).densities(training.batch.spread(_MOST_RANKED), progress)
    return Ranks(extractor, np.nanquantile(np.where(np.isnan(means).all(axis=0), 0, means), SHARES, axis=0))


RANKS = Density(
    "ranks",
    "Ranked means",
    "The mean of each dimension, as its rank among the training samples.",
    "vector",
    _fit,
    image_feature="measurements",
)
