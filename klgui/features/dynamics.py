"""How a track changes over longer stretches, and from its start to its end."""

import numpy as np

from klgui.data.dataset import Dimension, Motion
from klgui.features.declaration import Feature
from klgui.features.motion import ACCELERATION_LAG, acceleration, each_measured, length, moves_around

LONG_LAG = 3 * ACCELERATION_LAG

# It compares two chords, so it is blind to the zigzags within them. Settings know it by this name.
HEADING_KEPT = Dimension("straightness", "", f"Heading kept over {2 * LONG_LAG} steps")
_DIMENSIONS = (
    Dimension("slow_acceleration", "m/s²", "Slow acceleration"),
    Dimension("relative_acceleration", "", "Relative change of speed"),
    HEADING_KEPT,
    Dimension("jitter", "m/s²", "Jitter"),
    Dimension("gain_since_start", "m/s", "Speed gained since the start"),
    Dimension("gain_until_end", "m/s", "Speed gained until the end"),
)


def _measured(motion: Motion, lengths: np.ndarray) -> np.ndarray:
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
    lambda motion, settings: _measured(motion, np.array([len(motion.piece)])),
    lambda dataset, settings: dataset.base_units.applied(_DIMENSIONS),
    bags=lambda motions, settings: each_measured(motions, _measured),
)
