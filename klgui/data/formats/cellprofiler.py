"""CellProfiler's table of objects: an image is a sample, and its objects are the rows."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

from msgspec.structs import replace

from klgui.data.formats.base import Format, Place
from klgui.data.plan import Layout
from klgui.data.text.words import word

_NO_MEASUREMENT = re.compile(
    r"(^|_)(Metadata|Parent|Group)_|(Object|Image)_?Number|TrackObjects_Label", re.IGNORECASE
)


class CellProfiler(Format):
    title = "CellProfiler"
    roles: ClassVar = {"sample": ("imagenumber",)}
    ignored = ("ObjectNumber", "Number_Object_Number")

    def matches(self, path: Path, headers: Sequence[str], first_row: Sequence[str]) -> bool:
        return {"imagenumber", "objectnumber"} <= set(map(word, headers))

    def plan(self, layout: Layout, path: Path, rows: Sequence[Sequence[str]]) -> Layout:
        naming = tuple(at for at, header in enumerate(layout.headers) if _NO_MEASUREMENT.search(header))
        return replace(super().plan(layout, path, rows), naming=naming)

    def place(self, path: Path) -> Place:
        return Place(one_a_folder=True)
