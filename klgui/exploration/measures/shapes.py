"""The playground's distributions, which can be moved, widened, split and redrawn."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np

from klgui.densities.em import pack
from klgui.densities.histogram import shares

EDGES = np.arange(101.0)
CENTRES = (EDGES[1:] + EDGES[:-1]) / 2
LIMITS = {"centre": (5.0, 95.0), "width": (1.0, 25.0), "split": (0.0, 60.0)}

# Places in standard deviations, and the share that lies below each.
Outline = tuple[np.ndarray, np.ndarray]

_STEPS = np.linspace(-8, 8, 3201)
_BELL = _STEPS, np.array([math.erfc(-step / math.sqrt(2)) / 2 for step in _STEPS])


@dataclass(frozen=True)
class Shape:
    """An outline, a bell unless drawn, in two equal halves that lie `split` apart."""

    centre: float
    width: float  # the standard deviation of each half
    split: float = 0.0
    outline: Outline | None = field(default=None, compare=False)

    def changed(self, **values: float) -> Shape:
        """With another centre, width or split, each kept within its limits."""
        given = {"centre": self.centre, "width": self.width, "split": self.split}
        given |= {key: float(np.clip(value, *LIMITS[key])) for key, value in values.items()}
        return replace(self, centre=given["centre"], width=given["width"], split=given["split"])

    def histogram(self) -> np.ndarray:
        return self.histograms_at(np.array([self.centre]))[0]

    def histograms_at(self, centres: np.ndarray) -> np.ndarray:
        """Shares of the bins with the shape at each centre. What leaves the axis is cut off."""
        places = EDGES - centres[:, None]
        below = [
            np.interp((places + side * self.split / 2) / self.width, *(self.outline or _BELL))
            for side in (-1, 1)
        ]
        return shares(np.diff(below[0] + below[1], axis=1).clip(0))

    def mixture(self) -> np.ndarray:
        """As two Gaussians, which is exact for a bell that stays on the axis."""
        means = self.centre + np.array([[-0.5], [0.5]]) * self.split
        return pack(np.full(2, 0.5), means, np.full((2, 1), self.width**2))


def drawn(heights: np.ndarray) -> Shape | None:
    """The shape whose histogram has these proportions; None if nothing is left of it."""
    if heights.sum() <= 0:
        return None
    share = heights / heights.sum()
    mean = float(share @ CENTRES)
    shape = Shape(0, 0).changed(centre=mean, width=math.sqrt(share @ (CENTRES - mean) ** 2))
    return replace(shape, outline=((EDGES - shape.centre) / shape.width, np.append(0, np.cumsum(share))))


def stroked(heights: np.ndarray, points: list[tuple[float, float]]) -> np.ndarray:
    """The heights after a pencil has passed through the points, each a value and a height."""
    heights = heights.copy()
    for start, end in pairwise([points[0], *points]):
        (left, left_height), (right, right_height) = sorted((start, end))
        first, last = np.clip(np.searchsorted(EDGES, [left, right], "right") - 1, 0, len(CENTRES) - 1)
        covered = slice(first, last + 1)
        heights[covered] = np.interp(CENTRES[covered], [left, right], [left_height, right_height]).clip(0)
    return heights
