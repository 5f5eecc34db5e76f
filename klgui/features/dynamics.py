"""How a track changes over longer stretches, and from its start to its end."""

import numpy as np

from klgui.core.parameters import Settings
from klgui.data.dataset import Dimension, Motion
from klgui.features.declaration import Feature
from klgui.features.motion import ACCELERATION_LAG, acceleration, length, moves_around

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


def _bag(motion: Motion, settings: Settings) -> np.ndarray:
    before, after, time = moves_around(motion, LONG_LAG)
    travelled = length(before) + length(after)
    travelled[travelled == 0] = np.nan
    last, following, step = moves_around(motion, 1)
    speed = length(np.add(*moves_around(motion, ACCELERATION_LAG)[:2])) / 2
    known = speed[~np.isnan(speed)]
    fifth = max(len(known) // 5, 1)
    start, end = (known[:fifth].mean(), known[-fifth:].mean()) if len(known) else (np.nan, np.nan)
    return np.column_stack(
        [
            acceleration(before, after, time),
            (length(after) - length(before)) / travelled,
            length(before + after) / travelled,
            length(following - last) / step,
            speed - start,
            end - speed,
        ]
    )


DYNAMICS = Feature(
    "dynamics",
    "Changes over time",
    "How speed and direction change over longer stretches, and between a track's start and end.",
    ("tracks",),
    _bag,
    lambda dataset, settings: _DIMENSIONS,
)
