"""DeepLabCut's CSV: rows for the scorer, perhaps the individuals, the body parts and the coordinates."""

import csv
import re
from collections.abc import Sequence
from pathlib import Path

from klgui.data.formats.base import Format, as_poses
from klgui.data.plan import Layout


class DeepLabCut(Format):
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
