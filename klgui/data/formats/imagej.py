"""The tables of ImageJ's manual trackers."""

from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

from msgspec.structs import replace

from klgui.data.formats.base import Format, in_unit
from klgui.data.plan import Layout
from klgui.data.text.words import word


class ManualTracking(Format):
    title = "Manual Tracking"
    roles: ClassVar = {"sample": ("trackn", "trackno", "tracknâ"), "time": ("slicen", "sliceno", "slicenâ")}

    def matches(self, path: Path, headers: Sequence[str], first_row: Sequence[str]) -> bool:
        words = set(map(word, headers))
        return {"x", "y"} <= words and all(words.intersection(own) for own in self.roles.values())

    def plan(self, layout: Layout, path: Path, rows: Sequence[Sequence[str]]) -> Layout:
        return in_unit(
            in_unit(super().plan(layout, path, rows), "px", "x", "y", "z"), "frames", *self.roles["time"]
        )


class MTrackJ(Format):
    title = "MTrackJ"
    roles: ClassVar = {"sample": ("tid",)}
    ignored = ("Nr", "PID")

    def matches(self, path: Path, headers: Sequence[str], first_row: Sequence[str]) -> bool:
        return {"tid", "pid", "x", "y"} <= set(map(word, headers))

    def plan(self, layout: Layout, path: Path, rows: Sequence[Sequence[str]]) -> Layout:
        # Tracks are numbered anew in each cluster.
        clusters = tuple(place for place, header in enumerate(layout.headers) if header == "CID")
        return replace(super().plan(layout, path, rows), further_ids=clusters)
