"""Many tracks on one plane: what of them is in view, which lie at a point, and where they are at a time."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PIL import Image, ImageDraw

from klgui.data.dataset import Motion
from klgui.data.tracks.geography import middle_of, projected


@dataclass(frozen=True)
class Frame:
    """The part of the plane that shows in `width` by `height` pixels, with y upwards."""

    x: float  # of its middle, metres
    y: float
    scale: float  # pixels per metre
    width: int
    height: int

    @classmethod
    def around(cls, low: np.ndarray, high: np.ndarray, width: int, height: int) -> Frame:
        span = high - low
        scale = 1 / (max(span[0] / 0.94 / width, span[1] / 0.86 / height) or 1 / height)
        x, y = ((low + high) / 2).tolist()
        return cls(x, y, float(scale), width, height)

    def pixels(self, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return (x - self.x) * self.scale + self.width / 2, (self.y - y) * self.scale + self.height / 2

    def place(self, across: float, down: float) -> tuple[float, float]:
        return self.x + (across - self.width / 2) / self.scale, self.y - (down - self.height / 2) / self.scale


@dataclass(frozen=True, eq=False)
class Paths:
    """A line for each member of each sample, laid end to end."""

    x: np.ndarray  # (points,) metres
    y: np.ndarray
    time: np.ndarray  # (points,) seconds since the sample's first row
    joined: np.ndarray  # (points,) whether a step leads on to the next point
    owner: np.ndarray  # (points,) the sample's index
    starts: np.ndarray  # (lines,) the place of each one's first point
    middle: np.ndarray | None = None  # on the globe, where the plane touches it

    @classmethod
    def of(cls, motions: Sequence[Motion], indices: Sequence[int], from_one_point: bool = False) -> Paths:
        """Longitude and latitude go onto one map. `from_one_point` moves every start to the origin."""
        globes = [motion.globe for motion in motions if motion.globe is not None]
        middle = None
        if len(globes) == len(motions) and not from_one_point:
            points = np.vstack([globe.swapaxes(0, 1).reshape(-1, 3) for globe in globes])
            middle = middle_of(points)
            plane = projected(points, middle)
        else:
            flat = (motion.position[..., :2] for motion in motions)
            moved = (one - one[0].mean(axis=0) for one in flat) if from_one_point else flat
            plane = np.vstack([one.swapaxes(0, 1).reshape(-1, 2) for one in moved])
        lines = [(m, i) for m, i in zip(motions, indices, strict=True) for _ in range(m.position.shape[1])]
        rows = np.array([len(motion.time) for motion, _ in lines])
        joined = np.append(np.diff(np.concatenate([motion.piece for motion, _ in lines])) == 0, False)
        joined[rows.cumsum() - 1] = False
        time = np.concatenate([motion.time - motion.time[0] for motion, _ in lines])
        owner = np.repeat([index for _, index in lines], rows)
        return cls(plane[:, 0].copy(), plane[:, 1].copy(), time, joined, owner, rows.cumsum() - rows, middle)

    @cached_property
    def bounds(self) -> tuple[np.ndarray, np.ndarray]:
        return np.array([self.x.min(), self.y.min()]), np.array([self.x.max(), self.y.max()])

    @cached_property
    def extents(self) -> np.ndarray:
        """The longer side of the box around each line."""
        sides = (
            np.maximum.reduceat(v, self.starts) - np.minimum.reduceat(v, self.starts)
            for v in (self.x, self.y)
        )
        return np.maximum(*sides)

    @cached_property
    def durations(self) -> np.ndarray:
        """Of each line."""
        return np.maximum.reduceat(self.time, self.starts)

    @cached_property
    def clock(self) -> np.ndarray:
        """A time that rises through all lines, so that one search serves them all."""
        begins = np.append(0.0, np.cumsum(self.durations + self.durations.mean())[:-1])
        return self.time + begins.repeat(np.diff(self.starts, append=len(self.time)))

    def in_view(self, frame: Frame, only: np.ndarray | None = None) -> tuple[np.ndarray, ...]:
        """x and y in pixels, `joined` and `owner` of the points that drawing needs, of `only` some samples.

        Steps outside the frame go, and so do points within the same pixel as the one before.
        """
        rows = slice(None) if only is None else np.flatnonzero(np.isin(self.owner, only))
        (x, y), joined, owner = frame.pixels(self.x[rows], self.y[rows]), self.joined[rows], self.owner[rows]
        if not len(x):
            return x, y, joined, owner
        beyond = sum(side.view(np.uint8) << n for n, side in enumerate(_sides(x, y, frame)))
        joined = joined & np.append((beyond[:-1] & beyond[1:]) == 0, False)  # type: ignore[index]
        reached = np.append(False, joined[:-1])
        moved = np.append(True, (np.diff(np.floor(x)) != 0) | (np.diff(np.floor(y)) != 0))
        needed = (joined != reached) | (joined & moved)
        return x[needed], y[needed], joined[needed], owner[needed]

    def nearest(self, frame: Frame, across: float, down: float, reach: float) -> int | None:
        """The sample whose line passes nearest to a pixel, within `reach` pixels."""
        (x, y), room = frame.place(across, down), reach / frame.scale
        near = self.joined[:-1].copy()
        for values, at in ((self.x, x), (self.y, y)):
            for side in (values < at - room, values > at + room):
                near &= ~(side[:-1] & side[1:])
        rows = np.flatnonzero(near)
        start, end = (self.x[some] - x + 1j * (self.y[some] - y) for some in (rows, rows + 1))
        step = end - start
        along = (-(start * step.conj()).real / np.maximum(np.abs(step) ** 2, 1e-300)).clip(0, 1)
        gaps = np.abs(start + along * step)
        return int(self.owner[rows[gaps.argmin()]]) if len(rows) and gaps.min() <= room else None

    def enclosed(self, frame: Frame, outline: Sequence[tuple[float, float]], wholly: bool) -> np.ndarray:
        """The samples with a position within an outline of pixels; if `wholly`, with all of them."""
        mask = Image.new("1", (frame.width, frame.height))
        ImageDraw.Draw(mask).polygon(list(outline), fill=1)
        x, y = frame.pixels(self.x, self.y)
        inside = ~np.logical_or.reduce(_sides(x, y, frame))
        inside[inside] = np.asarray(mask)[y[inside].astype(np.intp), x[inside].astype(np.intp)]
        lines = (np.logical_and if wholly else np.logical_or).reduceat(inside, self.starts)
        owners = self.owner[self.starts]
        return np.setdiff1d(owners[lines], owners[~lines] if wholly else ())

    def at(self, times: float | np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """x, y and owner of each line that is under way that long after its start, and not in a gap."""
        under_way = (times >= 0) & (self.durations >= times)
        first, time = self.starts[under_way], np.broadcast_to(times, under_way.shape)[under_way]
        row = np.maximum(self.clock.searchsorted(self.clock[first] + time, "right") - 1, first)
        seen = self.joined[row] | np.isclose(self.time[row], time, rtol=1e-9, atol=0)
        row, time = row[seen], time[seen]
        following = row + self.joined[row]
        step = np.maximum(self.time[following] - self.time[row], 1e-300)
        share = ((time - self.time[row]) / step).clip(0, 1)
        x, y = (values[row] + share * (values[following] - values[row]) for values in (self.x, self.y))
        return x, y, self.owner[row]


def _sides(x: np.ndarray, y: np.ndarray, frame: Frame) -> tuple[np.ndarray, ...]:
    return x < 0, x >= frame.width, y < 0, y >= frame.height
