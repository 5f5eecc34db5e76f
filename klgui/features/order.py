"""Bags that keep something of the order of a sample's rows: changes, phases, a track's path and dynamics."""

from typing import Any

import numpy as np

from klgui.core.parameters import Settings
from klgui.data.dataset import Dataset, Dimension, Motion
from klgui.features.declaration import Feature
from klgui.features.motion import ACCELERATION_LAG, acceleration, each_measured, length, moves_around
from klgui.features.observables import OBSERVABLES

LAGS = (1, 4, 16)
QUARTERS = ("first", "second", "third", "last")

_PATH = (
    Dimension("along_x", "m", "Position along x"),
    Dimension("along_y", "m", "Position along y"),
    Dimension("along_rising_diagonal", "m", "Position along x + y"),
    Dimension("along_falling_diagonal", "m", "Position along x − y"),
)
_ALONG_Z = Dimension("along_z", "m", "Position along z")

LONG_LAG = 3 * ACCELERATION_LAG

# It compares two chords, so it is blind to the zigzags within them. Settings know it by this name.
HEADING_KEPT = Dimension("straightness", "", f"Heading kept over {2 * LONG_LAG} steps")
_OF_DYNAMICS = (
    Dimension("slow_acceleration", "m/s²", "Slow acceleration"),
    Dimension("relative_acceleration", "", "Relative change of speed"),
    HEADING_KEPT,
    Dimension("jitter", "m/s²", "Jitter"),
    Dimension("gain_since_start", "m/s", "Speed gained since the start"),
    Dimension("gain_until_end", "m/s", "Speed gained until the end"),
)


def _changes(content: Any, settings: Settings) -> np.ndarray:
    """Shape (rows, observables x lags): each value less the one that many rows before, in the same piece."""
    values = OBSERVABLES.bag(content, settings)
    changes = np.full((*values.shape, len(LAGS)), np.nan)
    for place, lag in enumerate(LAGS):
        changes[lag:, :, place] = values[lag:] - values[:-lag]
        if isinstance(content, Motion):
            changes[lag:][content.piece[lag:] != content.piece[:-lag], :, place] = np.nan
    return changes.reshape(len(values), -1)


def _change_dimensions(dataset: Dataset, settings: Settings) -> tuple[Dimension, ...]:
    return tuple(
        Dimension(f"{d.name}_change_{lag}", d.unit, f"{d.caption}, change over {lag} step{'s' * (lag > 1)}")
        for d in OBSERVABLES.dimensions(dataset, settings)
        for lag in LAGS
    )


def _phases(content: Any, settings: Settings) -> np.ndarray:
    """Shape (rows, observables x quarters): a value is observed only in its own quarter of the rows."""
    values = OBSERVABLES.bag(content, settings)
    rows = np.arange(len(values))
    phases = np.full((*values.shape, len(QUARTERS)), np.nan)
    phases[rows, :, rows * len(QUARTERS) // len(rows)] = values
    return phases.reshape(len(values), -1)


def _phase_dimensions(dataset: Dataset, settings: Settings) -> tuple[Dimension, ...]:
    return tuple(
        Dimension(f"{d.name}_quarter_{place}", d.unit, f"{d.caption}, {quarter} quarter")
        for d in OBSERVABLES.dimensions(dataset, settings)
        for place, quarter in enumerate(QUARTERS, 1)
    )


def _path(motion: Motion, settings: Settings) -> np.ndarray:
    """From the track's mean position, so that where it lies does not count. Diagonals tie x to y."""
    x, y, *z = (motion.position[:, 0] - motion.position[:, 0].mean(0)).T
    return np.column_stack([x, y, (x + y) / np.sqrt(2), (x - y) / np.sqrt(2), *z])


def _path_dimensions(dataset: Dataset, settings: Settings) -> tuple[Dimension, ...]:
    motion: Any = dataset.samples[0].content
    return dataset.base_units.applied((*_PATH, _ALONG_Z) if motion.position.shape[2] > 2 else _PATH)


CHANGES = Feature(
    "changes",
    "Changes",
    "How much each value has changed over the last 1, 4 and 16 steps.",
    OBSERVABLES.kinds,
    _changes,
    _change_dimensions,
    needs_time=True,
)
PHASES = Feature(
    "phases",
    "Quarter by quarter",
    "The values in each quarter of a series, from its start to its end.",
    OBSERVABLES.kinds,
    _phases,
    _phase_dimensions,
    needs_time=True,
)
PATH = Feature(
    "path",
    "Path",
    "Where a track is at each moment, measured from its own middle.",
    ("tracks",),
    _path,
    _path_dimensions,
)


def _dynamics(motion: Motion, lengths: np.ndarray) -> np.ndarray:
    before, after, time = moves_around(motion, LONG_LAG)
    travelled = length(before) + length(after)
    travelled[travelled == 0] = np.nan
    last, following, step = moves_around(motion, 1)
    speed = length(np.add(*moves_around(motion, ACCELERATION_LAG)[:2])) / 2
    start, end = (own.repeat(lengths) for own in _first_and_last_fifth(speed, lengths))
    slow, relative = acceleration(before, after, time), (length(after) - length(before)) / travelled
    kept, jitter = length(before + after) / travelled, length(following - last) / step
    return np.column_stack([slow, relative, kept, jitter, speed - start, end - speed])


def _first_and_last_fifth(speed: np.ndarray, lengths: np.ndarray) -> list[np.ndarray]:
    """Each motion's mean over that part of its known speeds."""
    seen = ~np.isnan(speed)
    owners, known = np.arange(len(lengths)).repeat(lengths)[seen], speed[seen]
    counts = np.bincount(owners, minlength=len(lengths))
    fifth = np.maximum(counts // 5, 1)
    place = np.arange(len(known)) - (counts.cumsum() - counts)[owners]
    parts = place < fifth[owners], place >= (counts - fifth)[owners]
    return [
        np.where(counts, np.bincount(owners, known * part, len(counts)) / fifth, np.nan) for part in parts
    ]


DYNAMICS = Feature(
    "dynamics",
    "Changes over time",
    "How speed and direction change over longer stretches, and between a track's start and end.",
    ("tracks",),
    lambda motion, settings: _dynamics(motion, np.array([len(motion.piece)])),
    lambda dataset, settings: dataset.base_units.applied(_OF_DYNAMICS),
    bags=lambda motions, settings: each_measured(motions, _dynamics),
)
