"""Imaris's table of positions. Its time counts frames, and a column gives the unit."""

from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

from msgspec.structs import replace

from klgui.data.formats.base import Format, in_unit
from klgui.data.plan import Layout
from klgui.data.text.words import word


class Imaris(Format):
    title = "Imaris"
    roles: ClassVar = {"sample": ("trackid", "parent")}
    ignored = ("Category", "Collection", "ID")

    def matches(self, path: Path, headers: Sequence[str], first_row: Sequence[str]) -> bool:
        return {"positionx", "positiony", "unit", "collection"} <= set(map(word, headers))

    def plan(self, layout: Layout, path: Path, rows: Sequence[Sequence[str]]) -> Layout:
        return replace(
            in_unit(super().plan(layout, path, rows), "frames", "time"), untracked=("",), divides=True
        )
