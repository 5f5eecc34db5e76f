"""A stroke as a track, or as the middle of a pair, on a scale of space and time that suits the data."""

from __future__ import annotations

from dataclasses import dataclass
from typing import cast

import numpy as np
from scipy.ndimage import gaussian_filter1d

from klgui.data.dataset import Dataset, Dimension, Motion
from klgui.features import motion
from klgui.features.batch import evenly
from klgui.models.drawing.strokes import Drawing

CROSSING_SECONDS = 3.0  # a hand that crosses the pad in this time moves at the data's mean speed
_TREMOR_SECONDS = 0.08
_TICK_SECONDS = 0.01
_LONGEST_SECONDS = 60.0
_CROSSING_STEPS = (30, 200)
_FEWEST_ROWS = 5
_SURVEYED = 200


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
