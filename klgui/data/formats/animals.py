"""The tables of the trackers that follow animals, or their poses, in videos."""

import csv
import re
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from klgui.core.errors import KlguiError
from klgui.data.formats.base import NO_SAMPLES, Format, Place
from klgui.data.plan import Layout
from klgui.data.text.words import find_points


class DeepLabCut(Format):
    """DeepLabCut's CSV: rows for the scorer, perhaps the individuals, the body parts and the coordinates."""

    title = "DeepLabCut"

    def header(self, lines: Sequence[str]) -> tuple[int, str, list[str]] | None:
        """One name for each column, as `mouse1/nose.x`."""
        if not (match := re.match(r'\ufeff?"?scorer"?([,;\t])', lines[0])):
            return None
        rows = [row or [""] for row in csv.reader(lines[:4], delimiter=match[1])]
        titles = [row[0].strip().casefold() for row in rows]
        if not {"bodyparts", "coords"} <= set(titles):
            return None
        named = dict(zip(titles, rows, strict=True))
        animals = named.get("individuals", [""] * len(named["coords"]))
        columns = list(zip(animals, named["bodyparts"], named["coords"], strict=False))[1:]
        names = (column_name(*column) for column in columns)
        return titles.index("coords") + 1, match[1], ["frame", *names]

    def plan(self, layout: Layout, path: Path, rows: Sequence[Sequence[str]]) -> Layout:
        return as_poses(super().plan(layout, path, rows))

    def companions(self, files: Sequence[Path]) -> dict[Path, str]:
        own = {path for path in files if "DLC" in path.name}
        reason = "DeepLabCut's filtered table of the same video is read in its place"
        return {path: reason for path in own if path.with_stem(f"{path.stem}_filtered") in own}


def column_name(animal: str, part: str, axis: str) -> str:
    return f"{animal}/{part.replace('/', ' ')}.{axis}".removeprefix("/") * bool(axis)


def as_poses(layout: Layout) -> Layout:
    """Every name with an x and a y is a point of a body, in pixels."""
    points = find_points(layout.headers, layout.units, True)
    return replace(layout, points=points).with_unit("px", (place for one in points for place in one.axes))


class Sleap(Format):
    """SLEAP's analysis CSV: a row for each animal in each frame."""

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


class IdTracker(Format):
    """idtracker.ai's sessions. Its tables are ordinary ones, in folders of its own."""

    def place(self, path: Path) -> Place:
        """Its folders are session_NAME/trajectories/trajectories_csv."""
        if not path.name.startswith("trajectories"):
            return Place()
        above = path.parts[-2:-5:-1]
        own = next((count for count, name in enumerate(above) if not name.startswith("trajectories")), 0)
        return Place(own + 1 if own and above[own].startswith("session_") else 0)

    def companions(self, files: Sequence[Path]) -> dict[Path, str]:
        folders = {path.parent for path in files if path.name == "trajectories.csv"}
        others = (path for path in files if path.name in ("areas.csv", "id_probabilities.csv"))
        return {path: NO_SAMPLES for path in others if path.parent in folders}
