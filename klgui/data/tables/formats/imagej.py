"""The tables of ImageJ's manual trackers."""

from collections.abc import Sequence
from typing import ClassVar

from klgui.data.tables.formats.base import Format
from klgui.data.tables.roles import word


class ManualTracking(Format):
    roles: ClassVar = {"sample": ("trackn", "trackno", "tracknâ"), "time": ("slicen", "sliceno", "slicenâ")}
    units: ClassVar = {"time": "frames", "x": "px", "y": "px"}

    def matches(self, file_name: str, headers: Sequence[str], first_row: Sequence[str]) -> bool:
        words = set(map(word, headers))
        return {"x", "y"} <= words and all(words.intersection(own) for own in self.roles.values())


class MTrackJ(Format):
    roles: ClassVar = {"sample": ("tid",)}
    ignored = ("Nr", "PID")
    further_ids = ("CID",)  # tracks are numbered anew in each cluster

    def matches(self, file_name: str, headers: Sequence[str], first_row: Sequence[str]) -> bool:
        return {"tid", "pid", "x", "y"} <= set(map(word, headers))
