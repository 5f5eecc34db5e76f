"""Strokes as a small grey image, in the size, place and weight of ink of the training images."""

from __future__ import annotations

from dataclasses import dataclass
from typing import cast

import numpy as np
from scipy.spatial import KDTree

from klgui.core.parameters import Settings
from klgui.data.dataset import Dataset, Dimension, Picture
from klgui.data.images.pictures import ArrayPicture
from klgui.features.batch import evenly
from klgui.features.pixels import decoded, in_colour
from klgui.models.drawing.strokes import Drawing

DIMENSIONS = (
    Dimension("across", "pixels", "Ink, left to right"),
    Dimension("down", "pixels", "Ink, top to bottom"),
)
LARGEST_SIDE = 64
_SURVEYED = 200
_FINE_SIDE = 64  # strokes are laid on about this many points a side, which are then averaged to pixels
_NARROW = 0.35  # width over height below which a drawing is a bar, and is not widened in full


@dataclass(frozen=True, eq=False)
class InkForm:
    """The medians of the training images. Pairs are (across, down), in pixels."""

    size: tuple[int, int]
    paper: float  # grey levels
    ink: float
    extent: np.ndarray  # of the box around the ink
    centre: np.ndarray  # across, of the ink's mass; down, of the box
    amount: float  # of ink, in whole pixels
    settings: Settings  # by which images are read

    @classmethod
    def of(cls, dataset: Dataset) -> InkForm | None:
        """None unless the images are small, grey, of one size, and marks on a plain ground."""
        if in_colour(settings := dataset.resolved_settings):
            return None
        used, images = np.flatnonzero(dataset.targets >= 0), list[np.ndarray]()
        for index in used[evenly(len(used), _SURVEYED)]:
            images.append(decoded(cast(Picture, dataset.samples[index].content), settings)[..., 0])
            if images[-1].shape != images[0].shape or max(images[0].shape) > LARGEST_SIDE:
                return None
        stack = np.array(images)
        corners = stack[:, [0, 0, -1, -1], [0, -1, 0, -1]]
        paper = float(np.median(corners))
        ink = float(max(np.quantile(stack, [0.01, 0.99]), key=lambda level: abs(level - paper)))
        if not abs(ink - paper) > 64 or np.mean(np.abs(corners - paper) < 16) < 0.9:
            return None
        shares = ((stack - paper) / (ink - paper)).clip(0, 1)
        low, high = np.median([_box(share) for share in shares if share.any()], axis=0)
        amount = float(np.median(shares.sum((1, 2))))
        columns = shares.sum((0, 1))
        centre = np.array([np.average(np.arange(len(columns)) + 0.5, weights=columns), (low + high)[1] / 2])
        return cls((stack.shape[2], stack.shape[1]), paper, ink, high - low, centre, amount, settings)

    @property
    def edges(self) -> tuple[np.ndarray, ...]:
        return tuple(np.arange(side + 1.0) for side in self.size)

    def counts(self, picture: Picture) -> np.ndarray:
        """The ink in each column, and then in each row."""
        grey = decoded(picture, self.settings)[..., 0]
        shares = np.nan_to_num((grey - self.paper) / (self.ink - self.paper)).clip(0, 1)
        if shares.shape[::-1] != self.size:  # an odd one that the survey passed over
            return np.zeros(sum(self.size))
        return np.concatenate([shares.sum(0), shares.sum(1)])

    def content(self, drawing: Drawing) -> ArrayPicture | None:
        """None for a mere dot. Where and how large it was drawn plays no part."""
        points = np.concatenate([_filled(stroke[:, 1:]) for stroke in drawing.strokes])
        span = np.ptp(points, axis=0)
        if span.max() < 0.03:
            return None
        points = (points - (points.min(0) + points.max(0)) / 2) / span.max()
        span = span / span.max()
        fine, (width, height) = max(_FINE_SIDE // max(self.size), 2), self.size
        grid = (np.indices((height * fine, width * fine))[::-1].reshape(2, -1).T + 0.5) / fine
        thinnest, thickest = np.array([0.04, 0.2]) * self.extent.max()
        radius, centre = thinnest, self.centre.copy()
        # The pen's width takes room from the box, and the box decides how wide the pen must be and
        # where the ink's mass lies.
        for _ in range(3):
            placed = points * (self.extent - 2 * radius).clip(1) / np.maximum(span, _NARROW) + centre
            distances = KDTree(placed).query(grid)[0]
            radius = np.clip(np.quantile(distances, self.amount / (width * height)), thinnest, thickest)
            centre[0] += self.centre[0] - grid[distances <= radius, 0].mean()
        shares = (distances <= radius).reshape(height, fine, width, fine).mean((1, 3))
        return ArrayPicture(np.round(self.paper + shares * (self.ink - self.paper)).astype(np.uint8))


def _box(shares: np.ndarray) -> np.ndarray:
    """Shape (low and high, across and down), to within a pixel: a faint outer one is only partly inked."""
    ends = []
    for darkest in (shares.max(0), shares.max(1)):
        first, last = np.flatnonzero(darkest)[[0, -1]]
        ends.append((first + 1 - darkest[first], last + darkest[last]))
    return np.transpose(ends)


def _filled(points: np.ndarray) -> np.ndarray:
    """Evenly along the line, however few points a quick hand left."""
    along = np.append(0, np.cumsum(np.hypot(*np.diff(points, axis=0).T)))
    steps = np.linspace(0, along[-1], 200)
    return np.column_stack([np.interp(steps, along, values) for values in points.T])
