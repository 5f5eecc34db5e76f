"""Movebank's export of animal locations."""

from collections.abc import Sequence

from klgui.data.tables.formats.base import Format
from klgui.data.tables.roles import word


class Movebank(Format):
    flag = ("visible", "false", "marked as an outlier in Movebank")

    def matches(self, file_name: str, headers: Sequence[str], first_row: Sequence[str]) -> bool:
        return {"locationlong", "locationlat"} <= set(map(word, headers))
