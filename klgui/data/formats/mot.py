"""The MOTChallenge layout: frame, id and a box, with no header."""

from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from klgui.core.units import stated_rate
from klgui.data.formats.base import Format, Place, first_bytes
from klgui.data.plan import Layout, Point, RowRule
from klgui.data.text.cells import is_number
from klgui.data.text.words import word

_BOX = (("frame", ""), ("id", ""), ("left", "px"), ("top", "px"), ("box width", "px"), ("box height", "px"))


class Mot(Format):
    """A tracker's results, and the older ground truth. The world position is mostly -1."""

    title = "MOT"
    columns: tuple[tuple[str, str], ...] = (
        *_BOX,
        ("confidence", ""),
        ("world 1", ""),
        ("world 2", ""),
        ("world 3", ""),
    )
    ignored: tuple[str, ...] = ("confidence", "world 1", "world 2", "world 3")

    def matches(self, path: Path, headers: Sequence[str], first_row: Sequence[str]) -> bool:
        if headers or len(first_row) != len(self.columns) or not all(map(is_number, first_row)):
            return False
        try:
            frame, mover, _, _, width, height, *rest = map(float, first_row)
        except ValueError:
            return False
        boxed = frame.is_integer() and frame >= 0 and mover.is_integer() and min(width, height) > 0
        return boxed and (path.name.lower().startswith("gt") or rest[-2:] == [-1, -1] or self._ends_so(rest))

    def _ends_so(self, rest: Sequence[float]) -> bool:
        return False

    def plan(self, layout: Layout, path: Path, rows: Sequence[Sequence[str]]) -> Layout:
        folder = path.parent.parent if path.parent.name == "gt" else path.parent
        # In the ground truth, the seventh number says whether a box counts. Elsewhere it is a confidence.
        flagged = path.name.lower().startswith("gt") or len(self.columns) == 9
        return replace(
            super().plan(layout, path, rows).with_unit("px", (2, 3)),
            left_out=(RowRule(6, ("0",), "marked to be ignored"),)
            if flagged and len(layout.headers) > 6
            else (),
            points=(Point("", "", (2, 3), size=(4, 5)),),
            whole_ids=True,
            untracked=("-1",),
            frame_rate=stated_rate(first_bytes(folder / "seqinfo.ini", 4096).decode("latin-1")),
        )

    def place(self, path: Path) -> Place:
        return Place(2 if path.parent.name == "gt" else 0)


class MotTruth(Mot):
    """Ground truth since MOT16."""

    columns = (*_BOX, ("considered", ""), ("object kind", ""), ("visibility", ""))
    ignored = ("considered",)

    def _ends_so(self, rest: Sequence[float]) -> bool:
        return rest[0] == 1 and rest[1] in range(1, 14) and 0 < rest[2] <= 1


class MotNamed(Mot):
    """The same columns under the challenge's own names."""

    columns = ()
    ignored = ()

    def matches(self, path: Path, headers: Sequence[str], first_row: Sequence[str]) -> bool:
        return [word(header) for header in headers[2:6]] == ["bbleft", "bbtop", "bbwidth", "bbheight"]
