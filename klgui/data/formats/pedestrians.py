"""The layouts in which tracks of pedestrians are published."""

import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from statistics import median
from typing import ClassVar

from msgspec.structs import replace

from klgui.core.units import stated_rate
from klgui.data.formats.base import Format, GroupedFormat, Place, first_bytes
from klgui.data.plan import Layout, Point, RowRule
from klgui.data.text.cells import is_number, whole_number
from klgui.data.text.words import word

_ETH_STEP = 0.4  # seconds between a person's rows, whatever the frame rate of the scene's video
_BOX = (("frame", ""), ("id", ""), ("left", "px"), ("top", "px"), ("box width", "px"), ("box height", "px"))
_CORNER_AND_SIZE = Point("", "", (2, 3), size=(4, 5))
_CORNERS = tuple((name, "px") for name in ("xmin", "ymin", "xmax", "ymax"))
_CORNERED, _LOST = Point("", "", (1, 2), corner=(3, 4)), RowRule(6, ("1",), "outside the picture")


class Eth(GroupedFormat):
    """The ETH and UCY pedestrian scenes: obsmat.txt, with groups.txt beside it."""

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
        rate = median(steps) / _ETH_STEP if steps else None
        return replace(super().plan(layout, path, rows), whole_ids=True, frame_rate=rate)

    def place(self, path: Path) -> Place:
        return Place(folder_is_label=True)


class Atc(GroupedFormat):
    """The ATC shopping centre's tracking files, with a groups file beside them."""

    title = "ATC"
    columns = (
        *(("time", "s"), ("id", ""), ("x", "mm"), ("y", "mm"), ("height", "mm")),
        *(("speed", "mm/s"), ("motion angle", "rad"), ("facing angle", "rad")),
    )
    roles: ClassVar = {"height": ("height",)}
    facts: ClassVar = {"whole_ids": True}
    group_line = "an id, the size of its group and the partners' ids"

    def matches(self, path: Path, headers: Sequence[str], first_row: Sequence[str]) -> bool:
        if headers or len(first_row) != len(self.columns):
            return False
        unix_time, person = (cell.strip() for cell in first_row[:2])
        return bool(re.fullmatch(r"1\d{9}(\.\d*)?", unix_time) and re.fullmatch(r"-?\d+", person))

    def group_members(self, ids: Sequence[str]) -> set[str] | None:
        size = int(ids[1]) if len(ids) > 1 and ids[1].isdecimal() else len(ids)
        return {ids[0], *ids[2 : size + 1]} if len(ids) > size else None


class PeTrack(Format):
    """Tracks from PeTrack and JuPedSim that call the frame FR. Comments give the rate and unit."""

    title = "PeTrack"
    roles: ClassVar = {"sample": ("id", "persid"), "time": ("fr",)}
    units: ClassVar = {"fr": "frames"}

    def matches(self, path: Path, headers: Sequence[str], first_row: Sequence[str]) -> bool:
        return [word(header) for header in headers[1:4]] == ["fr", "x", "y"]


class Mot(Format):
    """MOTChallenge's results and older ground truth, with no header. The world position is mostly -1."""

    title = "MOT"
    ignored: tuple[str, ...] = ("confidence", "world 1", "world 2", "world 3")
    columns: tuple[tuple[str, str], ...] = (*_BOX, *((header, "") for header in ignored))
    facts: ClassVar = {"points": (_CORNER_AND_SIZE,), "whole_ids": True, "untracked": ("-1",)}

    def matches(self, path: Path, headers: Sequence[str], first_row: Sequence[str]) -> bool:
        if headers or len(first_row) != len(self.columns) or not all(map(is_number, first_row)):
            return False
        try:
            frame, mover, _, _, width, height, *rest = map(float, first_row)
        except ValueError:
            return False
        boxed = frame.is_integer() and frame >= 0 and mover.is_integer() and min(width, height) > 0
        truth = len(rest) == 3 and rest[0] == 1 and rest[1] in range(1, 14) and 0 < rest[2] <= 1
        return boxed and (path.name.lower().startswith("gt") or rest[-2:] == [-1, -1] or truth)

    def plan(self, layout: Layout, path: Path, rows: Sequence[Sequence[str]]) -> Layout:
        folder = path.parent.parent if path.parent.name == "gt" else path.parent
        # In the ground truth, the seventh number says whether a box counts. Elsewhere it is a confidence.
        flagged = path.name.lower().startswith("gt") or len(self.columns) == 9
        rules = (RowRule(6, ("0",), "marked to be ignored"),) if flagged and len(layout.headers) > 6 else ()
        rate = stated_rate(first_bytes(folder / "seqinfo.ini", 4096).decode("latin-1"))
        layout = super().plan(layout, path, rows).with_unit("px", (2, 3))
        return replace(layout, left_out=rules, frame_rate=rate)

    def place(self, path: Path) -> Place:
        return Place(2 if path.parent.name == "gt" else 0)


class MotTruth(Mot):
    """Ground truth since MOT16."""

    columns = (*_BOX, ("considered", ""), ("object kind", ""), ("visibility", ""))
    ignored = ("considered",)


class MotNamed(Mot):
    """The same columns under the challenge's own names."""

    columns = ()
    ignored = ()

    def matches(self, path: Path, headers: Sequence[str], first_row: Sequence[str]) -> bool:
        return [word(header) for header in headers[2:6]] == ["bbleft", "bbtop", "bbwidth", "bbheight"]


class Vatic(Format):
    """VATIC's boxes, as in the Stanford Drone data: id, corners, frame, three flags and a class."""

    title = "VATIC"
    ignored = ("lost", "occluded", "generated")
    columns = (("id", ""), *_CORNERS, *((name, "") for name in ("frame", *ignored, "label")))
    facts: ClassVar = {"points": (_CORNERED,), "left_out": (_LOST,)}

    def matches(self, path: Path, headers: Sequence[str], first_row: Sequence[str]) -> bool:
        if headers or len(first_row) != len(self.columns) or is_number(first_row[-1]):
            return False
        return all(map(is_number, first_row[:6])) and set(first_row[6:9]) <= {"0", "1"}
