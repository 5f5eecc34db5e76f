"""The track points of a Garmin TCX file."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO

from msgspec.structs import replace

from klgui.core.errors import KlguiError
from klgui.data.formats.base import Format, xml_root
from klgui.data.plan import Layout

_CELLS = {
    "time": "{*}Time",
    "lon": "{*}Position/{*}LongitudeDegrees",
    "lat": "{*}Position/{*}LatitudeDegrees",
    "ele (m)": "{*}AltitudeMeters",
    "heart rate (bpm)": "{*}HeartRateBpm/{*}Value",
}


class Tcx(Format):
    title = "TCX"
    suffixes = (".tcx",)
    ignored = ("segment",)

    def rows(self, file: IO[bytes], name: str) -> Iterator[Sequence[object]]:
        root = xml_root(file, name, "TCX")
        if root.find(".//{*}Activity//{*}Trackpoint/{*}Position") is None:
            text = f"{name} has no activity with positions. It may be a planned course, or recorded indoors."
            raise KlguiError(text, "no_times", file=name)
        yield "track", *_CELLS, "segment"
        for number, activity in enumerate(root.iterfind(".//{*}Activity"), 1):
            segment = 1
            for lap in activity.iterfind("{*}Lap"):
                for place, track in enumerate(lap.iterfind("{*}Track")):
                    segment += place > 0  # a lap goes straight on, but a further track follows a pause
                    for point in track.iterfind("{*}Trackpoint"):
                        cells = (point.findtext(tag, "").strip() for tag in _CELLS.values())
                        yield str(number), *cells, str(segment)

    def plan(self, layout: Layout, path: Path, rows: Sequence[Sequence[str]]) -> Layout:
        return replace(super().plan(layout, path, rows), helper=("segment", layout.headers.index("segment")))
