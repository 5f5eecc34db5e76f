"""SLEAP's analysis CSV: a row for each animal in each frame."""

from collections.abc import Sequence
from typing import ClassVar

from klgui.data.tables.formats.base import Format


class Sleap(Format):
    pose = True
    units: ClassVar = {"x": "px", "y": "px"}
    ignored = ("instance.score",)

    def matches(self, file_name: str, headers: Sequence[str], first_row: Sequence[str]) -> bool:
        return "frame_idx" in headers and any(header.endswith(".x") for header in headers)
