"""The track points of a Garmin TCX file."""

from collections.abc import Iterator, Sequence
from typing import IO

from klgui.core.errors import KlguiError
from klgui.data.tables.formats.base import Format, xml_root

_CELLS = {
    "time": "{*}Time",
    "lon": "{*}Position/{*}LongitudeDegrees",
    "lat": "{*}Position/{*}LatitudeDegrees",
    "ele (m)": "{*}AltitudeMeters",
    "heart rate (bpm)": "{*}HeartRateBpm/{*}Value",
}


class Tcx(Format):
    suffixes = (".tcx",)
    ignored = ("segment",)

    def rows(self, file: IO[bytes], name: str) -> Iterator[Sequence[str]]:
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
