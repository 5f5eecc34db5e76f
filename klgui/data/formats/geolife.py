"""GeoLife's PLT files: six lines of preamble, then a fix a line."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO

from klgui.core.errors import KlguiError
from klgui.data.formats.base import Format, Place


class GeoLife(Format):
    title = "GeoLife"
    suffixes = (".plt",)

    def rows(self, file: IO[bytes], name: str) -> Iterator[Sequence[object]]:
        lines = file.read().decode("latin-1").splitlines()[6:]
        fixes = [line.split(",") for line in lines if line.strip()]
        if not fixes or len(fixes[0]) != 7:
            text = f"{name} is no GeoLife track, which has six lines and then rows of seven cells."
            raise KlguiError(text, "damaged_file", file=name)
        yield "time", "lon", "lat", "altitude (ft)"
        for cells in fixes:
            lat, lon, _, altitude, _, date, time = (cells + [""] * 7)[:7]
            yield f"{date.strip()} {time.strip()}", lon, lat, "" if altitude == "-777" else altitude

    def place(self, path: Path) -> Place:
        return Place(int(path.parent.name == "Trajectory"))
