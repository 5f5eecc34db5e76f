"""Ships' AIS reports, as coast guards and receivers export them."""

from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

from msgspec.structs import replace

from klgui.data.formats.base import Format, places_by_word
from klgui.data.plan import Layout
from klgui.data.text.words import word


class Ais(Format):
    title = "AIS"
    roles: ClassVar = {
        "sample": ("mmsi",),
        "time": ("basedatetime", "timestamp", "datetime", "time", "datetimeutc", "timestamputc"),
    }

    def matches(self, path: Path, headers: Sequence[str], first_row: Sequence[str]) -> bool:
        words = set(map(word, headers))
        return "mmsi" in words and not words.isdisjoint(("lat", "latitude"))

    def plan(self, layout: Layout, path: Path, rows: Sequence[Sequence[str]]) -> Layout:
        places = places_by_word(layout)
        naming = tuple(places[name] for name in ("mmsi", "imo") if name in places)
        # The Danish Maritime Authority's files put the day first, and each holds one day.
        dates = "day-first" if "typeofmobile" in places else layout.time_format
        return replace(super().plan(layout, path, rows), naming=naming, asks_class=True, time_format=dates)
