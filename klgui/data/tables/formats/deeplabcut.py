"""DeepLabCut's CSV: rows for the scorer, perhaps the individuals, the body parts and the coordinates."""

from collections.abc import Sequence
from typing import ClassVar

from klgui.data.tables.formats.base import Format


class DeepLabCut(Format):
    pose = True
    units: ClassVar = {"x": "px", "y": "px"}

    def header(self, rows: Sequence[Sequence[str]]) -> tuple[int, list[str]]:
        """How many of the first rows are the header, and one name for each column, as `mouse1/nose.x`."""
        titles = [row[0].strip().casefold() for row in rows]
        if not {"bodyparts", "coords"} <= set(titles):
            return 0, []
        named = dict(zip(titles, rows, strict=True))
        animals = named.get("individuals", [""] * len(named["coords"]))
        columns = list(zip(animals, named["bodyparts"], named["coords"], strict=False))[1:]
        # The individual called single holds landmarks of the arena.
        several = len({animal for animal, _, _ in columns}) > 1
        return titles.index("coords") + 1, [
            "frame",
            *(
                f"{part} ({axis})"
                if several and animal == "single"
                else f"{animal}/{part.replace('/', ' ')}.{axis}".removeprefix("/") * bool(axis)
                for animal, part, axis in columns
            ),
        ]
