"""The ATC shopping centre's tracking files, with a groups file beside them."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

from msgspec.structs import replace

from klgui.data.formats.base import GroupedFormat
from klgui.data.plan import Layout


class Atc(GroupedFormat):
    title = "ATC"
    columns = (
        *(("time", "s"), ("id", ""), ("x", "mm"), ("y", "mm"), ("height", "mm")),
        *(("speed", "mm/s"), ("motion angle", "rad"), ("facing angle", "rad")),
    )
    roles: ClassVar = {"height": ("height",)}
    group_line = "an id, the size of its group and the partners' ids"

    def matches(self, path: Path, headers: Sequence[str], first_row: Sequence[str]) -> bool:
        if headers or len(first_row) != len(self.columns):
            return False
        unix_time, person = (cell.strip() for cell in first_row[:2])
        return bool(re.fullmatch(r"1\d{9}(\.\d*)?", unix_time) and re.fullmatch(r"-?\d+", person))

    def plan(self, layout: Layout, path: Path, rows: Sequence[Sequence[str]]) -> Layout:
        return replace(super().plan(layout, path, rows), whole_ids=True)

    def group_members(self, ids: Sequence[str]) -> set[str] | None:
        size = int(ids[1]) if len(ids) > 1 and ids[1].isdecimal() else len(ids)
        return {ids[0], *ids[2 : size + 1]} if len(ids) > size else None
