"""What the mouse leaves on the pad, as a sample like those of the data."""

from __future__ import annotations

from dataclasses import dataclass
from typing import cast

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial import KDTree

from klgui.core.parameters import Settings
from klgui.data.dataset import Dataset, Dimension, Motion, Picture
from klgui.data.images.pictures import ArrayPicture
from klgui.features import motion
from klgui.features.batch import evenly
from klgui.features.pixels import decoded, in_colour

CROSSING_SECONDS = 3.0  # a hand that crosses the pad in this time moves at the data's mean speed
_TREMOR_SECONDS = 0.08
_TICK_SECONDS = 0.01
_LONGEST_SECONDS = 60.0
_CROSSING_STEPS = (30, 200)
_FEWEST_ROWS = 5
_SURVEYED = 200
LARGEST_SIDE = 64
_FINE_SIDE = 64  # strokes are laid on about this many points a side, which are then averaged to pixels
_NARROW = 0.35  # width over height below which a drawing is a bar, and is not widened in full


@dataclass(frozen=True, eq=False)
class Drawing:
    """A stroke has shape (points, 3): seconds, then right and down in widths of the square pad."""

    strokes: tuple[np.ndarray, ...]
    apart: float = 0.0  # metres between the two of a pair
    taller: float = 0.0  # metres by which one of them is taller


@dataclass(frozen=True, eq=False)
class PathForm:
    example: Motion  # for its step, and for what a sample holds
    dimensions: tuple[Dimension, ...]  # those that a drawing can give
    width: float  # of the pad, in metres
    speed: float  # the data's mean, in metres a second
    apart: tuple[float, float] | None  # for pairs: the usual distance, and a large one
    taller: tuple[float, float] | None  # the same for the difference in height, where it is known

    @classmethod
    def of(cls, dataset: Dataset) -> PathForm | None:
        """None where nothing moves."""
        used = np.flatnonzero(dataset.targets >= 0)
        some = [cast(Motion, dataset.samples[index].content) for index in used[evenly(len(used), _SURVEYED)]]
        every = motion.motion_dimensions(some[0])
        values = dict(zip(every, np.concatenate([motion.observe(one) for one in some]).T, strict=False))
        # How a pair's two sway against each other cannot be drawn with one line.
        drawn = (motion.DISTANCE, motion.GROUP_SPEED, motion.HEIGHT_DIFFERENCE)
        dimensions = tuple(d for d in every if d in drawn) if dataset.kind == "pairs" else every
        speeds = values[motion.GROUP_SPEED if dataset.kind == "pairs" else motion.SPEED]
        if not (speeds > 0).any():
            return None
        speed, span = float(np.nanmean(speeds)), np.median([np.ptp(m.position, (0, 1)).max() for m in some])
        width = np.clip(1.25 * span, *np.multiply(_CROSSING_STEPS, speed * some[0].step))

        def usual(dimension: Dimension) -> tuple[float, float] | None:
            if dimension not in values or not (values[dimension] > 0).any():
                return None
            middle, large = np.nanquantile(values[dimension], [0.5, 0.995])
            return (float(middle), float(large)) if large > 0 else None

        return cls(some[0], dimensions, float(f"{width:.2g}"), speed, usual(drawn[0]), usual(drawn[2]))

    @property
    def pace(self) -> float:
        """The data's seconds for each second of the hand."""
        return self.width / self.speed / CROSSING_SECONDS

    def content(self, drawing: Drawing) -> Motion | None:
        """Of the last stroke; None while that is too brief. A pair walks abreast, either side of it."""
        stroke, like = drawing.strokes[-1], self.example
        seconds = stroke[:, 0] - stroke[0, 0]
        time = np.arange(0, min(seconds[-1], _LONGEST_SECONDS) * self.pace, like.step)
        if len(time) < _FEWEST_ROWS or not np.ptp(stroke[:, 1:], axis=0).any():
            return None
        ticks = np.arange(0, time[-1] / self.pace + _TICK_SECONDS, _TICK_SECONDS)
        x, y = (
            np.interp(time / self.pace, ticks, _steadied(np.interp(ticks, seconds, values)))
            for values in stroke[:, 1:].T
        )
        centre = self.width * (x - 1j * y)
        aside = 0.5j * drawing.apart * np.exp(1j * np.angle(np.gradient(centre)))
        members = [centre] if like.position.shape[1] == 1 else [centre + aside, centre - aside]
        position = np.zeros((len(time), len(members), like.position.shape[2]))
        position[..., 0], position[..., 1] = np.real(members).T, np.imag(members).T
        height = channels = None
        if like.height is not None:
            height = np.tile([drawing.taller, 0.0][: len(members)], (len(time), 1))
        if like.channels is not None:
            channels = np.full((len(time), len(members), like.channels.shape[2]), np.nan)
        pose = None if like.pose is None else np.full((*position.shape[:2], *like.pose.shape[2:]), np.nan)
        piece = np.zeros(len(time), int)
        return Motion(like.step, time, position, piece, height, channels, pose=pose, skeleton=like.skeleton)


def _steadied(values: np.ndarray) -> np.ndarray:
    """Without the hand's tremor and the screen's pixels. Mirrored ends keep the speed there."""
    sigma = _TREMOR_SECONDS / _TICK_SECONDS
    reach = round(4 * sigma)
    return gaussian_filter1d(np.pad(values, reach, "reflect", reflect_type="odd"), sigma)[reach:-reach]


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
    dimensions = (
        Dimension("across", "pixels", "Ink, left to right"),
        Dimension("down", "pixels", "Ink, top to bottom"),
    )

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
