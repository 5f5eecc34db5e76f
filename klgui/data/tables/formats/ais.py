"""Ships' AIS reports, as coast guards and receivers export them."""

from collections.abc import Sequence
from typing import ClassVar

from klgui.data.tables.formats.base import Format
from klgui.data.tables.roles import word


class Ais(Format):
    asks_class = True
    roles: ClassVar = {
        "sample": ("mmsi",),
        "time": ("basedatetime", "timestamp", "datetime", "time", "datetimeutc", "timestamputc"),
    }

    def matches(self, file_name: str, headers: Sequence[str], first_row: Sequence[str]) -> bool:
        words = set(map(word, headers))
        return "mmsi" in words and not words.isdisjoint(("lat", "latitude"))

    def names_things(self, header: str) -> bool:
        return word(header) in ("mmsi", "imo")

    def puts_day_first(self, headers: Sequence[str]) -> bool:
        """The Danish Maritime Authority's files do, and each holds one day."""
        return "typeofmobile" in map(word, headers)
