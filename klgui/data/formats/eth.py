"""The ETH and UCY pedestrian scenes: obsmat.txt, with groups.txt beside it."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from statistics import median

from msgspec.structs import replace

from klgui.data.formats.base import GroupedFormat, Place
from klgui.data.plan import Layout
from klgui.data.text.cells import whole_number

_STEP = 0.4  # seconds between a person's rows, whatever the frame rate of the scene's video


class Eth(GroupedFormat):
    title = "ETH/UCY"
    columns = (
        *(("frame", ""), ("id", ""), ("x", "m"), ("z", "m"), ("y", "m")),
        *(("vx", "m/s"), ("vz", "m/s"), ("vy", "m/s")),
    )
    ignored = ("z", "vz")  # always 0
    group_line = "a list of ids"

    def matches(self, path: Path, headers: Sequence[str], first_row: Sequence[str]) -> bool:
        return not headers and len(first_row) == len(self.columns) and path.name.lower().startswith("obsmat")

    def plan(self, layout: Layout, path: Path, rows: Sequence[Sequence[str]]) -> Layout:
        frames: dict[str, set[int]] = {}
        for frame, person in (map(whole_number, row[:2]) for row in rows):
            if frame.isdecimal():
                frames.setdefault(person, set()).add(int(frame))
        steps = [later - frame for own in frames.values() for frame, later in pairwise(sorted(own))]
        rate = median(steps) / _STEP if steps else None
        return replace(super().plan(layout, path, rows), whole_ids=True, frame_rate=rate)

    def place(self, path: Path) -> Place:
        return Place(folder_is_label=True)
