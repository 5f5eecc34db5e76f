"""The ATC shopping centre's tracking files, with a groups file beside them."""

import re
from collections.abc import Sequence

from klgui.data.tables.cells import whole_number
from klgui.data.tables.formats.base import Format


class Atc(Format):
    since = 1
    columns = (
        *(("time", "s"), ("id", ""), ("x", "mm"), ("y", "mm"), ("height", "mm")),
        *(("speed", "mm/s"), ("motion angle", "rad"), ("facing angle", "rad")),
    )
    group_line = "an id, the size of its group and the partners' ids"

    def matches(self, file_name: str, headers: Sequence[str], first_row: Sequence[str]) -> bool:
        if headers or len(first_row) != len(self.columns):
            return False
        unix_time, person = (cell.strip() for cell in first_row[:2])
        return bool(re.fullmatch(r"1\d{9}(\.\d*)?", unix_time) and re.fullmatch(r"-?\d+", person))

    def sample_id(self, cell: str) -> str:
        return whole_number(cell)

    def group_members(self, ids: Sequence[str]) -> set[str] | None:
        size = int(ids[1]) if len(ids) > 1 and ids[1].isdecimal() else len(ids)
        return {ids[0], *ids[2 : size + 1]} if len(ids) > size else None
