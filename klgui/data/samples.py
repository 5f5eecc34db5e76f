"""A sample and what it can hold: a picture, a motion or rows of observations."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, Protocol

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from klgui.core.cache import digest

Part = Literal["train", "test"]
Box = tuple[int, int, int, int]  # left, top, right and bottom
Kind = Literal["images", "tracks", "pairs", "table"]
NOUNS = {"images": "image", "tracks": "track", "pairs": "pair", "table": "sample"}


class Dimension(Struct, frozen=True):
    name: str
    unit: str = ""
    title: str = ""  # for people, where the name is not that already

    @property
    def caption(self) -> str:
        return self.title or self.name

    def header(self, name: str = "") -> str:
        """Of an exported column in its unit, unless the name says that already."""
        name = name or self.name
        said = not self.unit or f"({self.unit})" in name or f"[{self.unit}]" in name
        return name if said else f"{name} ({self.unit})"


def with_distinct_captions(dimensions: Sequence[Dimension]) -> tuple[Dimension, ...]:
    """`Intensity (red)` and `Intensity (green)` keep their whole names."""
    counts = Counter(dimension.caption.casefold() for dimension in dimensions)
    return tuple(one if counts[one.caption.casefold()] == 1 else replace(one, title="") for one in dimensions)


class Skipped(Struct, frozen=True):
    source: str
    reason: str


class Bout(Struct, frozen=True):
    """A stretch of a recording with one label, in seconds from the recording's first row."""

    label: str
    start: float
    end: float

    @property
    def seconds(self) -> float:
        return self.end - self.start


class Piece(Struct, frozen=True):
    """Where a window, a tile or an object was cut from."""

    source: str  # the name of the recording or image
    start: float = 0.0  # seconds from the recording's first row
    end: float = 0.0
    box: Box | None = None  # of a tile or an object, in the image's pixels


class Picture(Protocol):
    """An image that is decoded on demand, since all of them together may not fit in memory."""

    @property
    def digest(self) -> str:
        """Of the content, so equal for identical files."""

    def pixels(self, size: int | None, colour: bool) -> np.ndarray:
        """Shape (height, width, channels), float32 on a 0-255 scale; NaN where fully transparent.

        In grey there is one channel. In colour there are red, green and blue, or the file's own.

        `size` is the longest side after resizing; None keeps the image's own, up to the default limit.
        """


class Skeleton(Struct, frozen=True, eq=False):
    """The points of a pose, by name. `Motion.pose` holds the spine, the followed points and the partner."""

    spine: tuple[str, ...] = ()  # head, perhaps middle, and tail
    followed: tuple[str, ...] = ()  # those whose speed is measured
    partner: bool = False  # whether the last is the position of the one other animal
    figure: Mapping[str, tuple[float, float]] = {}  # every moving point, at one typical moment
    fixed: Mapping[str, tuple[float, float]] = {}  # where this recording has the points that never move


class Motion(Struct, frozen=True, eq=False, dict=True, weakref=True):
    """One mover, or several on their shared time, resampled to an even step.

    Nothing may be computed between rows of different pieces: a long gap lies between them.
    """

    step: float  # seconds
    time: np.ndarray  # (rows,) seconds since the first row
    position: np.ndarray  # (rows, members, 2 or 3) metres
    piece: np.ndarray  # (rows,) rises by one after each gap
    height: np.ndarray | None = None  # (rows, members) metres
    channels: np.ndarray | None = None  # (rows, members, channels), as named in `Dataset.measured`
    globe: np.ndarray | None = None  # (rows, members, 3) from the Earth's centre, for longitude and latitude
    recorded: Any = None  # the fixes that it was resampled from, for `Recorded.of`; never stored
    offset: float = 0.0  # seconds from its recording's first row to its own
    pose: np.ndarray | None = None  # (rows, members, points, 2 or 3) metres; NaN where one is lost
    skeleton: Skeleton = Skeleton()

    def rows(self, rows: slice) -> Motion:
        """A stretch of it, whose time counts from 0 again."""
        time, piece = self.time[rows], self.piece[rows]
        height, channels, globe, pose = (
            a if a is None else a[rows] for a in (self.height, self.channels, self.globe, self.pose)
        )
        whole = (self.step, time - time[0], self.position[rows], piece - piece[0], height, channels, globe)
        return Motion(*whole, offset=self.offset + float(time[0]), pose=pose, skeleton=self.skeleton)

    @cached_property
    def digest(self) -> str:
        further = (own for own in (self.channels, self.pose) if own is not None)
        return digest(self.step, self.position, self.piece, self.height, *further)


@dataclass(frozen=True, eq=False)
class Observations:
    values: np.ndarray  # (rows, dimensions); NaN where a cell is empty
    time: np.ndarray | None = None  # (rows,) seconds since the first row, where there is a time column
    offset: float = 0.0  # seconds from its recording's first row to its own

    def rows(self, rows: slice) -> Observations:
        """A stretch of it, whose time counts from 0 again."""
        if self.time is None:
            return Observations(self.values[rows])
        time = self.time[rows]
        return Observations(self.values[rows], time - time[0], self.offset + float(time[0]))

    @cached_property
    def digest(self) -> str:
        return digest(self.values)


class Sample(Struct, frozen=True, eq=False):
    """Its label, group and exclusion follow from the data set's labelling."""

    name: str  # its id: unique in its data set, and the same under every labelling
    content: Picture | Motion | Observations
    fields: Mapping[str, str] = {}  # facts about it; an empty one is left out
    part: Part | None = None  # where the data comes with its own split
    bouts: tuple[Bout, ...] = ()  # where its label changes along the rows
    piece: Piece | None = None  # where it is a window or a tile
    label: str = ""  # the tree maps it to a class. Empty where unlabelled or excluded.
    group: str | None = None  # subject, object or scene, for grouped splits. A piece has at least its source.
    excluded: bool = False  # by name, by a filter or by cleaning
    unedited: Picture | Motion | Observations | None = None  # where a trim or a dropped fix changed `content`

    @property
    def as_read(self) -> Picture | Motion | Observations:
        return self.unedited or self.content
