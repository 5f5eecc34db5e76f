"""Numbers that sum up a whole track, or the centre of a pair. docs/tracks.md defines them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from klgui.core.progress import Progress
from klgui.data.dataset import Dimension, Motion
from klgui.data.tracks.geography import EARTH_RADIUS
from klgui.features.motion import length

NUMBERS = {
    Dimension("duration", "s", "Duration"): "From the first position to the last",
    Dimension("path_length", "m", "Path length"): "The sum of all steps",
    Dimension("displacement", "m", "Displacement"): "From start to end in a straight line",
    Dimension("straightness", "", "Straightness"): "Displacement over path length",
    Dimension("path_speed", "m/s", "Mean speed along the path"): "Distance over time, without the gaps",
    Dimension("persistence", "", "Persistence of direction"): "Mean cosine of the turns: 1 is straight on",
    Dimension("msd_exponent", "", "MSD exponent"): "1 for a random walk, 2 for steady travel",
}

# In steps: 1, 2, 3, 4, 6, 8, 11, 16 and so on, evenly spread on a logarithmic axis.
_LAGS = np.unique(np.round(2 ** (np.arange(60) / 2)).astype(np.intp))
_LAG_SHARE = 4  # a lag is at most a quarter of the longest stretch: longer ones rest on too few pairs
_LEAST_LAGS = 3
_BLOCK_ROWS = 250_000


@dataclass(frozen=True, eq=False)
class TrackNumbers:
    values: np.ndarray  # (tracks, NUMBERS) in metres and seconds; NaN where undefined
    lags: np.ndarray  # (lags,) seconds
    msd: np.ndarray  # (tracks, lags) square metres; NaN where a track is too short

    @classmethod
    def of(cls, motions: Sequence[Motion], progress: Progress) -> TrackNumbers:
        """The motions share one step."""
        rows = np.array([len(motion.time) for motion in motions])
        lags = _LAGS[rows.max() > _LAGS * _LAG_SHARE]
        blocks = np.split(np.arange(len(rows)), np.flatnonzero(np.diff(rows.cumsum() // _BLOCK_ROWS)) + 1)
        parts = [_measure([motions[i] for i in block], lags) for block in progress.each(blocks)]
        values, msd = (np.vstack(part) for part in zip(*parts, strict=True))
        return cls(np.column_stack([values, _exponents(lags, msd)]), lags * motions[0].step, msd)

    def mean_msd(self, indices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The lags that at least half of these tracks reach, and the tracks' mean at each."""
        msd = self.msd[indices]
        reached = 2 * np.isfinite(msd).sum(axis=0) >= max(len(msd), 1)
        return self.lags[reached], np.nanmean(msd[:, reached], axis=0)


def _measure(motions: Sequence[Motion], lags: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """All numbers but the exponent, and the MSD. The tracks are laid end to end, to do it in few calls."""
    rows = np.array([len(motion.time) for motion in motions])
    owner, last = np.arange(len(rows)).repeat(rows), rows.cumsum() - 1
    first, centre = last - rows + 1, np.zeros((len(owner), 3))
    for motion, start in zip(motions, first, strict=True):
        centre[start : start + len(motion.time), : motion.position.shape[2]] = motion.position.mean(axis=1)
    on_globe = [motion.globe.mean(axis=1) for motion in motions if motion.globe is not None]
    globe = np.vstack(on_globe) if len(on_globe) == len(motions) else None
    if globe is not None:
        globe /= length(globe)[:, None]

    def distance(start: slice | np.ndarray, end: slice | np.ndarray) -> np.ndarray:
        if globe is None:
            return length(centre[end] - centre[start])
        # Rolling a track out on a plane keeps its steps, but not the distances between far rows.
        arc = 2 * EARTH_RADIUS * np.arcsin(np.minimum(length(globe[end] - globe[start]) / 2, 1.0))
        return np.hypot(arc, centre[end, 2] - centre[start, 2])

    def total(values: np.ndarray, where: np.ndarray) -> np.ndarray:
        return np.bincount(owner[: len(where)][where], values[where], len(rows))

    def mean(values: np.ndarray, where: np.ndarray) -> np.ndarray:
        return _ratio(total(values, where), np.bincount(owner[: len(where)][where], minlength=len(rows)))

    same_track = np.diff(owner) == 0
    unbroken = same_track & (np.diff(np.concatenate([motion.piece for motion in motions])) == 0)
    stretch = np.append(0, np.cumsum(~unbroken))
    moves = np.diff(centre, axis=0)
    steps = length(moves)
    path, displacement = total(steps, same_track), distance(first, last)
    # A step that only rounding can have made has no direction.
    moving = unbroken & (steps > 1e-9 * _ratio(path, rows)[owner[:-1]] + 1e-14 * length(centre[:-1]))
    cosines = _ratio(np.einsum("ij,ij->i", moves[:-1], moves[1:]), steps[:-1] * steps[1:]).clip(-1, 1)
    numbers = [
        np.array([motion.time[-1] - motion.time[0] for motion in motions]),
        path,
        displacement,
        np.minimum(_ratio(displacement, path), 1.0),
        mean(steps, unbroken) / motions[0].step,
        mean(cosines, moving[:-1] & moving[1:]),
    ]
    longest = np.maximum.reduceat(np.bincount(stretch)[stretch], first) - 1
    msd = np.full((len(rows), len(lags)), np.nan)
    for place, lag in enumerate(lags[lags * _LAG_SHARE <= longest.max()].tolist()):
        squares = distance(np.s_[:-lag], np.s_[lag:]) ** 2
        reached = lag * _LAG_SHARE <= longest
        msd[reached, place] = mean(squares, stretch[lag:] == stretch[:-lag])[reached]
    return np.column_stack(numbers), msd


def _exponents(lags: np.ndarray, msd: np.ndarray) -> np.ndarray:
    """The least-squares slope of log MSD against log lag."""
    used = msd > 0
    x, y = np.where(used, np.log(lags), 0.0), np.log(np.where(used, msd, 1.0))
    x = used * (x - x.sum(axis=1, keepdims=True) / np.maximum(used.sum(axis=1, keepdims=True), 1))
    return np.where(used.sum(axis=1) >= _LEAST_LAGS, _ratio((x * y).sum(axis=1), (x * x).sum(axis=1)), np.nan)


def _ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    return above / np.where(below > 0, below, np.nan)
