"""Movebank's export of animal locations."""

from collections.abc import Mapping, Sequence

from klgui.data.tables.formats.base import Format
from klgui.data.tables.roles import word

_MARKS = ("manuallymarkedoutlier", "algorithmmarkedoutlier", "importmarkedoutlier")


class Movebank(Format):
    since = 1
    flag_cause = "marked as an outlier in Movebank"

    def matches(self, file_name: str, headers: Sequence[str], first_row: Sequence[str]) -> bool:
        return {"locationlong", "locationlat"} <= set(map(word, headers))

    def flagged(self, cells: Mapping[str, str], revision: int) -> str:
        if revision == 1:
            return f"{cells['visible']} = 'false'" if "visible" in cells else ""
        if "visible" in cells:  # it sums up the marks
            return f"{cells['visible']} IN ('false', 'f', '0')"
        marked = " OR ".join(f"{cells[mark]} IN ('true', 't', '1')" for mark in _MARKS if mark in cells)
        if marked and "manuallymarkedvalid" in cells:
            return f"({marked}) AND coalesce({cells['manuallymarkedvalid']}, '') NOT IN ('true', 't', '1')"
        return marked
