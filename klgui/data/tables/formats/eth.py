"""The ETH and UCY pedestrian scenes: obsmat.txt, with groups.txt beside it."""

from collections.abc import Sequence

import numpy as np

from klgui.data.tables.cells import whole_number
from klgui.data.tables.formats.base import Format

_STEP = 0.4  # seconds between a person's rows, whatever the frame rate of the scene's video


class Eth(Format):
    since = 1
    columns = (
        *(("frame", ""), ("id", ""), ("x", "m"), ("z", "m"), ("y", "m")),
        *(("vx", "m/s"), ("vz", "m/s"), ("vy", "m/s")),
    )
    ignored = ("z", "vz")  # always 0
    folder_is_label = True
    group_line = "a list of ids"

    def matches(self, file_name: str, headers: Sequence[str], first_row: Sequence[str]) -> bool:
        return not headers and len(first_row) == len(self.columns) and file_name.startswith("obsmat")

    def sample_id(self, cell: str) -> str:
        return whole_number(cell)

    def frame_seconds(self, frames: Sequence[np.ndarray]) -> float:
        steps = np.concatenate([np.diff(np.unique(track[np.isfinite(track)])) for track in frames])
        return float(_STEP / np.median(steps)) if len(steps) else 1.0
