"""Pedestrian tracks from PeTrack and JuPedSim that call the frame FR. Comments give the rate and unit."""

from collections.abc import Sequence
from typing import ClassVar

from klgui.data.tables.formats.base import Format
from klgui.data.tables.roles import word


class PeTrack(Format):
    roles: ClassVar = {"sample": ("id", "persid"), "time": ("fr",)}
    units: ClassVar = {"time": "frames"}

    def matches(self, file_name: str, headers: Sequence[str], first_row: Sequence[str]) -> bool:
        return [word(header) for header in headers[1:4]] == ["fr", "x", "y"]
