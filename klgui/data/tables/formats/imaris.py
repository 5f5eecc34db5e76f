"""Imaris's table of positions. Its time counts frames, and a column gives the unit."""

from collections.abc import Sequence
from typing import ClassVar

from klgui.data.tables.formats.base import Format
from klgui.data.tables.roles import word


class Imaris(Format):
    roles: ClassVar = {"sample": ("trackid", "parent")}
    units: ClassVar = {"time": "frames"}
    ignored = ("Category", "Collection", "ID")
    no_id = "not part of a track"
    divides = True

    def matches(self, file_name: str, headers: Sequence[str], first_row: Sequence[str]) -> bool:
        return {"positionx", "positiony", "unit", "collection"} <= set(map(word, headers))
