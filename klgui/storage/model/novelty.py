"""Whether a sample is far from all the training data, whatever the method.

A method's own divergences cannot tell: histograms put every outlying value in an end bin. So a sample
is profiled by quantiles of its values, and its distance is that to the nearest training profile.
"""

from __future__ import annotations

import numpy as np
from msgspec import Struct

from klgui.core.parallel import blocks, single_threaded_blas
from klgui.core.parameters import Settings
from klgui.core.progress import Progress
from klgui.data.dataset import Dataset
from klgui.features.batch import Batch, evenly, thinned
from klgui.features.extractor import FEATURE, Extractor
from klgui.features.windows import COEFFICIENTS, STRIDE

QUANTILES = np.array([0.05, 0.25, 0.5, 0.75, 0.95])
USUAL_SHARE = 0.95  # of training samples, whose distance to their nearest other sets the limit
MARGIN = 1.5

_MOST_PROFILES = 5000
_MOST_ROWS = 2000
_TEXTURE: Settings = {FEATURE.key: "dct", COEFFICIENTS.key: 15, STRIDE.key: 4}


class Familiar(Struct, frozen=True, eq=False):
    extractors: tuple[Extractor, ...]
    rows: np.ndarray  # which of the training samples are profiled
    profiles: np.ndarray  # (rows, dimensions, quantiles); NaN where a dimension was not observed
    centre: np.ndarray  # (dimensions, quantiles)
    spread: np.ndarray  # (dimensions,)
    limit: float

    @classmethod
    def fit(cls, dataset: Dataset, settings: Settings, train: Batch, progress: Progress) -> Familiar:
        """Images are profiled by colour and by texture, the rest by the dimensions in use."""
        views = ({}, _TEXTURE) if dataset.kind == "images" else (settings,)
        extractors = tuple(Extractor.of(dataset, view) for view in views)
        rows = evenly(len(train), _MOST_PROFILES)
        profiles = _profiles(extractors, train.take(rows), progress)
        known = np.where(np.isnan(profiles).all(0), 0.0, profiles)
        low, centre, high = np.nanquantile(known, [0.1, 0.5, 0.9], axis=0)
        spread = np.maximum((high - low).mean(1), np.nanstd(known, axis=0).mean(1) / 2)
        spread = np.maximum(spread, np.maximum(1e-6 * np.abs(centre).max(1), 1e-12))
        # Copies of a sample would make every usual distance zero.
        points = np.unique(_points(profiles, centre, spread), axis=0)
        usual = np.quantile(_nearest(points, points), USUAL_SHARE) if len(points) > 1 else 0.0
        return cls(extractors, rows, profiles, centre, spread, max(MARGIN * float(usual), 1e-3))

    def profile(self, batch: Batch, progress: Progress) -> np.ndarray:
        return _profiles(self.extractors, batch, progress)

    def points(self, profiles: np.ndarray) -> np.ndarray:
        """Rows whose Euclidean distances are those between the profiles."""
        return _points(profiles, self.centre, self.spread)

    def remoteness(self, profiles: np.ndarray) -> np.ndarray:
        """The distance to the nearest training sample over the limit: above 1 is far."""
        return _nearest(self.points(profiles), self.points(self.profiles)) / self.limit


def _profiles(extractors: tuple[Extractor, ...], batch: Batch, progress: Progress) -> np.ndarray:
    return np.array(
        batch.map(lambda content: np.vstack([_quantiles(e.bag(content)) for e in extractors]), progress)
    )


def _quantiles(bag: np.ndarray) -> np.ndarray:
    if not len(bag):
        return np.full((bag.shape[1], len(QUANTILES)), np.nan)
    ordered = np.sort(thinned(bag, _MOST_ROWS).T, axis=1)  # NaN sorts last
    last = np.maximum(np.count_nonzero(~np.isnan(ordered), axis=1) - 1, 0)
    return np.take_along_axis(ordered, np.rint(last[:, None] * QUANTILES).astype(np.intp), 1).astype(float)


def _points(profiles: np.ndarray, centre: np.ndarray, spread: np.ndarray) -> np.ndarray:
    # The inverse sinh tames long tails, whose few samples would otherwise set the limit.
    standard = np.arcsinh(np.nan_to_num((profiles - centre) / spread[:, None]))
    return standard.reshape(len(profiles), -1) / np.sqrt(centre.size)


def _nearest(points: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Each point's distance to the nearest known one. Pass one array twice for the nearest other."""
    result = np.empty(len(points))
    with single_threaded_blas():
        for rows in blocks(len(points), 512):
            squares = np.vecdot(known, known) - 2 * points[rows] @ known.T
            if points is known:
                np.fill_diagonal(squares[:, rows], np.inf)
            result[rows] = squares.min(1) + np.vecdot(points[rows], points[rows])
    return np.sqrt(np.maximum(result, 0))
