"""VATIC's boxes, as in the Stanford Drone data: id, corners, frame, three flags and a class."""

from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from klgui.data.formats.base import Format
from klgui.data.plan import Layout, Point, RowRule
from klgui.data.text.cells import is_number

_CORNERS = tuple((name, "px") for name in ("xmin", "ymin", "xmax", "ymax"))


class Vatic(Format):
    title = "VATIC"
    columns = (
        ("id", ""),
        *_CORNERS,
        *((name, "") for name in ("frame", "lost", "occluded", "generated", "label")),
    )
    ignored = ("lost", "occluded", "generated")

    def matches(self, path: Path, headers: Sequence[str], first_row: Sequence[str]) -> bool:
        if headers or len(first_row) != len(self.columns) or is_number(first_row[-1]):
            return False
        return all(map(is_number, first_row[:6])) and set(first_row[6:9]) <= {"0", "1"}

    def plan(self, layout: Layout, path: Path, rows: Sequence[Sequence[str]]) -> Layout:
        box, lost = Point("", "", (1, 2), corner=(3, 4)), RowRule(6, ("1",), "outside the picture")
        return replace(super().plan(layout, path, rows), points=(box,), left_out=(lost,))
