"""The scale on which Gaussians and mixtures are fitted, and the floor under their variances."""

from __future__ import annotations

import numpy as np
from msgspec import Struct

from klgui.core.parameters import Numbers, Parameter, Settings
from klgui.core.progress import Progress
from klgui.densities.histogram import rounding, value_range
from klgui.features.batch import Batch
from klgui.features.extractor import Extractor

IMAGE_FLOOR = 100.0
RELATIVE_FLOOR = 0.02

VARIANCE_FLOOR: Parameter[float | None] = Parameter(
    "variance_floor",
    "Variance floor",
    f"Added to every variance: {IMAGE_FLOOR:g} for images, on the 0-255 scale; "
    f"otherwise {RELATIVE_FLOOR:g} of the training data's variance.",
    None,
    numbers=Numbers(float, 1e-6, 1e6),
)


class Scaling(Struct, frozen=True, eq=False):
    """Images keep their 0-255 scale, so a density depends on its image alone. The rest is standardised."""

    floor: float
    centre: np.ndarray | None = None
    spread: np.ndarray | None = None

    @classmethod
    def fit(cls, extractor: Extractor, batch: Batch, settings: Settings, progress: Progress) -> Scaling:
        floor = VARIANCE_FLOOR.read(settings)
        if extractor.on_images:
            return cls(floor or IMAGE_FLOOR)
        columns = [column[~np.isnan(column)] for column in batch.pooled(extractor, progress).T]
        columns = [c.clip(*value_range(c)) if len(c) else np.zeros(1) for c in columns]
        centre = np.array([column.mean() for column in columns])
        spread = np.array([column.std() for column in columns])
        return cls(floor or RELATIVE_FLOOR, centre, np.where(spread > rounding(np.abs(centre)), spread, 1.0))

    def scaled(self, bag: np.ndarray) -> np.ndarray:
        if self.centre is not None:
            # The clip keeps squares within float32's precision whatever outliers there are.
            bag = ((bag - self.centre) / self.spread).clip(-50, 50)
        return np.asarray(bag, np.float32)

    def rows(self, bag: np.ndarray) -> np.ndarray:
        """At least one complete float32 row: transparent ones go, a missing value takes its bag's mean."""
        bag = self.scaled(bag)
        if len(bag) and not np.isnan(bag.min()):
            return bag
        seen = ~np.isnan(bag)
        means = np.where(seen, bag, 0).sum(0) / np.maximum(seen.sum(0), 1).astype(np.float32)
        return np.where(seen, bag, means)[seen.any(1)] if seen.any() else means[None]
