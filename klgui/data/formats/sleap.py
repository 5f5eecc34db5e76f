"""SLEAP's analysis CSV: a row for each animal in each frame."""

import re
from collections.abc import Sequence
from pathlib import Path

from klgui.core.errors import KlguiError
from klgui.data.formats.base import Format, as_poses
from klgui.data.plan import Layout


class Sleap(Format):
    title = "SLEAP"
    ignored = ("instance.score",)

    def matches(self, path: Path, headers: Sequence[str], first_row: Sequence[str]) -> bool:
        by_point = {"x", "y"} <= set(headers) and not {"node", "node_name"}.isdisjoint(headers)
        return "frame_idx" in headers and (by_point or any(header.endswith(".x") for header in headers))

    def plan(self, layout: Layout, path: Path, rows: Sequence[Sequence[str]]) -> Layout:
        # SLEAP's other exports would pass for tracks, of body points or of all animals.
        by_frame = any(re.match(r"inst1\..+\.x$", header) for header in layout.headers)
        if by_frame or "x" in layout.headers:
            row = "frame, with all animals in it" if by_frame else "body point"
            text = f"seems to be SLEAP's export with a row for each {row}. Export its analysis CSV instead."
            raise KlguiError(f"{path.name} {text}", "other_layout", file=path.name)
        return as_poses(super().plan(layout, path, rows))
