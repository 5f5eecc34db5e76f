"""SLEAP's analysis CSV: a row for each animal in each frame."""

import re
from collections.abc import Sequence
from typing import ClassVar

from klgui.data.tables.formats.base import Format


class Sleap(Format):
    pose = True
    units: ClassVar = {"x": "px", "y": "px"}
    ignored = ("instance.score",)

    def matches(self, file_name: str, headers: Sequence[str], first_row: Sequence[str]) -> bool:
        return "frame_idx" in headers and any(header.endswith(".x") for header in headers)


class SleapOther(Format):
    """SLEAP's other exports. Each would pass for tracks, of body points or of all animals."""

    since = 3

    def matches(self, file_name: str, headers: Sequence[str], first_row: Sequence[str]) -> bool:
        by_point = {"x", "y"} <= set(headers) and not {"node", "node_name"}.isdisjoint(headers)
        return "frame_idx" in headers and (by_point or any(re.match(r"inst1\..+\.x$", h) for h in headers))

    def refusal(self, headers: Sequence[str]) -> str:
        row = "body point" if "x" in headers else "frame, with all animals in it"
        return f"seems to be SLEAP's export with a row for each {row}. Export its analysis CSV instead."
