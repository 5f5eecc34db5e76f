"""Pedestrian tracks from PeTrack and JuPedSim that call the frame FR. Comments give the rate and unit."""

from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

from klgui.data.formats.base import Format, in_unit
from klgui.data.plan import Layout
from klgui.data.text.words import word


class PeTrack(Format):
    title = "PeTrack"
    roles: ClassVar = {"sample": ("id", "persid"), "time": ("fr",)}

    def matches(self, path: Path, headers: Sequence[str], first_row: Sequence[str]) -> bool:
        return [word(header) for header in headers[1:4]] == ["fr", "x", "y"]

    def plan(self, layout: Layout, path: Path, rows: Sequence[Sequence[str]]) -> Layout:
        return in_unit(super().plan(layout, path, rows), "frames", "fr")
