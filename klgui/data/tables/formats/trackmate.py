"""TrackMate's table of spots."""

from collections.abc import Sequence

from klgui.data.tables.formats.base import Format
from klgui.data.tables.roles import word


class TrackMate(Format):
    ignored = ("LABEL", "Label", "ID")  # they name the spot
    repeats_header = True
    no_id = "not part of a track"

    def matches(self, file_name: str, headers: Sequence[str], first_row: Sequence[str]) -> bool:
        return {"trackid", "positionx", "positiony"} <= set(map(word, headers))

    def sample_id(self, cell: str) -> str:
        return "" if cell == "None" else cell
