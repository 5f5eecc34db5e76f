"""CellProfiler's table of objects: an image is a sample, and its objects are the rows."""

import re
from collections.abc import Sequence
from typing import ClassVar

from klgui.data.tables.formats.base import Format
from klgui.data.tables.roles import word

_NO_MEASUREMENT = re.compile(
    r"(^|_)(Metadata|Parent|Group)_|(Object|Image)_?Number|TrackObjects_Label", re.IGNORECASE
)


class CellProfiler(Format):
    roles: ClassVar = {"sample": ("imagenumber",)}
    one_a_folder = True
    ignored = ("ObjectNumber", "Number_Object_Number")

    def matches(self, file_name: str, headers: Sequence[str], first_row: Sequence[str]) -> bool:
        return {"imagenumber", "objectnumber"} <= set(map(word, headers))

    def names_things(self, header: str) -> bool:
        return _NO_MEASUREMENT.search(header) is not None
