"""The MOTChallenge layout: frame, id and a box, with no header."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import ClassVar

from klgui.data.tables.cells import is_number, whole_number
from klgui.data.tables.formats.base import Format, first_bytes
from klgui.data.tables.roles import word

_BOX = (("frame", ""), ("id", ""), ("left", "px"), ("top", "px"), ("box width", "px"), ("box height", "px"))


class Mot(Format):
    """A tracker's results, and the older ground truth. The world position is mostly -1."""

    columns: tuple[tuple[str, str], ...] = (
        *_BOX,
        ("confidence", ""),
        ("world 1", ""),
        ("world 2", ""),
        ("world 3", ""),
    )
    ignored: tuple[str, ...] = ("confidence", "world 1", "world 2", "world 3")
    boxes = True
    no_id = "not part of a track"

    def matches(self, file_name: str, headers: Sequence[str], first_row: Sequence[str]) -> bool:
        if headers or len(first_row) != len(self.columns) or not all(map(is_number, first_row)):
            return False
        try:
            frame, mover, _, _, width, height, *rest = map(float, first_row)
        except ValueError:
            return False
        boxed = frame.is_integer() and frame >= 0 and mover.is_integer() and min(width, height) > 0
        return boxed and (file_name.startswith("gt") or rest[-2:] == [-1, -1] or self._ends_so(rest))

    def _ends_so(self, rest: Sequence[float]) -> bool:
        return False

    def sample_id(self, cell: str) -> str:
        return "" if whole_number(cell) == "-1" else whole_number(cell)

    def remarks(self, path: Path) -> str:
        folder = path.parent.parent if path.parent.name == "gt" else path.parent
        return first_bytes(folder / "seqinfo.ini", 4096).decode("latin-1")

    def own_folders(self, path: Path) -> int:
        return 2 if path.parent.name == "gt" else 0


class MotTruth(Mot):
    """Ground truth since MOT16."""

    columns = (*_BOX, ("considered", ""), ("object kind", ""), ("visibility", ""))
    ignored = ("considered",)
    flag_cause = "marked to be ignored"

    def _ends_so(self, rest: Sequence[float]) -> bool:
        return rest[0] == 1 and rest[1] in range(1, 14) and 0 < rest[2] <= 1

    def flagged(self, cells: Mapping[str, str], revision: int) -> str:
        return f"TRY_CAST({cells['considered']} AS DOUBLE) = 0"


class MotNamed(Mot):
    """The same columns under the challenge's own names."""

    columns = ()
    ignored = ()
    units: ClassVar = {"x": "px"}

    def matches(self, file_name: str, headers: Sequence[str], first_row: Sequence[str]) -> bool:
        return [word(header) for header in headers[2:6]] == ["bbleft", "bbtop", "bbwidth", "bbheight"]
