"""What lies under the tracks on their plane: coasts, a graticule, zones, and where time is spent."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from functools import lru_cache
from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np

from klgui.data.dataset import Dataset
from klgui.data.text.cells import DATES
from klgui.data.tracks.geography import EARTH_RADIUS, degrees_of, on_globe, projected, unprojected
from klgui.data.tracks.resampling import Recorded
from klgui.exploration.paths import Frame, Paths
from klgui.features.zones import corners, file_scale

_FARTHEST = 0.8 * np.pi * EARTH_RADIUS  # beyond it, the map tears shapes apart
_LEAST_FOR_COASTS = 10_000  # metres across a view. They are out by a kilometre or two.
_DEGREES = [*(step * 10.0**power for power in range(-6, 1) for step in (1, 2, 5)), 10, 15, 30]


class Outline(NamedTuple):
    """On the plane. NaN breaks it."""

    kind: str  # coast, graticule or zone
    x: np.ndarray
    y: np.ndarray
    name: str = ""
    named_at: tuple[float, float] = (0.0, 0.0)


def _mapped(lon: np.ndarray, lat: np.ndarray, middle: np.ndarray) -> np.ndarray:
    plane = projected(on_globe(lon, lat).T, middle).T
    return np.where(np.hypot(*plane) < _FARTHEST, plane, np.nan)


@lru_cache(2)
def _coasts(middle: tuple[float, ...]) -> np.ndarray:
    with (files("klgui.resources") / "coastlines.npz").open("rb") as file, np.load(file) as stored:
        (lon, lat), ends = stored["steps"].cumsum(axis=1) / 100, stored["sizes"].cumsum()
    plane = _mapped(lon, lat, np.array(middle))
    plane[:, (np.abs(lon) == 180) | (lat < -89)] = np.nan  # where land is only cut to fit a flat map
    return np.insert(plane, ends, np.nan, axis=1)


def _within(plane: np.ndarray, frame: Frame, margin: float) -> np.ndarray:
    across, down = frame.pixels(*plane)
    return np.minimum.reduce([across, frame.width - across, down, frame.height - down]) > margin


def map_outlines(middle: np.ndarray, frame: Frame) -> Iterator[Outline]:
    """The coasts, meridians and parallels in view."""
    if frame.width / frame.scale > _LEAST_FOR_COASTS:
        plane = _coasts(tuple(middle.tolist()))
        near = _within(plane, frame, -1e5 * frame.scale)
        x, y = np.where(near, plane, np.nan)[:, near | np.roll(near, 1)]
        yield Outline("coast", x, y)
    grid = np.mgrid[0 : frame.width : 33j, 0 : frame.height : 33j].reshape(2, -1)
    lon, lat = degrees_of(unprojected(np.column_stack(frame.place(*grid)), middle))
    centre = lon[len(lon) // 2]
    spans = [(lon - centre + 180) % 360 - 180 + centre, lat]
    for axis, (own, other) in enumerate((spans, spans[::-1])):
        step = next((step for step in _DEGREES if np.ptp(own) < 6 * step), _DEGREES[-1])
        along = np.linspace(other.min(), other.max(), 150)
        for value in step * np.arange(np.ceil(own.min() / step), np.floor(own.max() / step) + 1):
            level = np.full(len(along), value)
            line = _mapped(along, level, middle) if axis else _mapped(level, along, middle)
            if len(seen := np.flatnonzero(_within(line, frame, 34))):
                value = round(value if axis else (value + 180) % 360 - 180, 6)
                side = ("WE", "SN")[axis][int(value > 0)] * bool(value % 180)
                name = f"{abs(value):.10g}°{side}"
                yield Outline("graticule", line[0], line[1], name, tuple(line[:, seen[0]]))


def zone_outlines(dataset: Dataset, index: int, middle: np.ndarray | None) -> Iterator[Outline]:
    """Where the recording of that sample has them."""
    motion: Any = dataset.samples[index].content
    for name, zone in dataset.labelling.zones.items():
        if (polygon := corners(zone, motion, file_scale(dataset))) is not None:
            plane = np.linspace(polygon, np.roll(polygon, -1, axis=0), 17, axis=1).reshape(-1, 2).T
            x, y = plane if middle is None else _mapped(plane[0], plane[1], middle)
            yield Outline("zone", x, y, name, (float(x.mean()), float(y.mean())))


def in_file(dataset: Dataset, places: np.ndarray, middle: np.ndarray | None) -> tuple[float, ...]:
    """(points, 2) on the plane as x, y, x, y and so on in the files' own coordinates."""
    own = places if middle is None else degrees_of(unprojected(places, middle)).T
    return tuple(float(f"{value:.10g}") for value in (own / file_scale(dataset)).ravel())


def occupancy(paths: Paths, frame: Frame, cell: int, only: np.ndarray | None) -> np.ndarray:
    """The seconds spent in each square of `cell` pixels, top row first. A step is shared by its two ends."""
    rows = np.flatnonzero(paths.joined if only is None else paths.joined & np.isin(paths.owner, only))
    ends, seconds = np.append(rows, rows + 1), np.tile(paths.time[rows + 1] - paths.time[rows], 2) / 2
    across, down = frame.pixels(paths.x[ends], paths.y[ends])
    edges = [np.arange(0, size + cell, cell) for size in (frame.height, frame.width)]
    return np.histogram2d(down, across, edges, weights=seconds)[0]


def dates(dataset: Dataset, indices: Sequence[int], elapsed: float = 0.0) -> str:
    """When these tracks were recorded, or the moment `elapsed` into a single one. Empty if unknown."""
    if not any(layout.time_format in DATES for layout in dataset.plan.layouts) or not len(indices):
        return ""
    spans = []
    for sample in (dataset.samples[index] for index in indices):
        motion: Any = sample.content
        source: Any = dataset.sources.get(sample.piece.source, sample).as_read if sample.piece else motion
        start = Recorded.of(source).origin + motion.offset - source.offset
        spans.append((start, start + motion.time[-1]))
    first, last = np.min(spans), np.max(spans)
    playing = len(spans) == 1 and elapsed > 0
    form = "%Y-%m-%d" + " %H:%M" * bool(playing or last - first < 3 * 86_400)
    moments = (min(first + elapsed, last),) if playing else (first, last)
    return " to ".join((datetime(1970, 1, 1) + timedelta(seconds=own)).strftime(form) for own in moments)
