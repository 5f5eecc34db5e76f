"""The track points of a GPX file."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO

from msgspec.structs import replace

from klgui.core.errors import KlguiError
from klgui.data.formats.base import Format, xml_root
from klgui.data.plan import Layout


class Gpx(Format):
    title = "GPX"
    suffixes: tuple[str, ...] = (".gpx",)
    ignored = ("segment",)

    def rows(self, file: IO[bytes], name: str) -> Iterator[Sequence[object]]:
        root = xml_root(file, name, "GPX")
        if root.find("{*}trk/{*}trkseg/{*}trkpt/{*}time") is None:
            text = f"{name} has no track points with times. A planned route has no speeds to measure."
            raise KlguiError(text, "no_times", file=name)
        yield "track", "time", "lon", "lat", "ele (m)", "segment"
        for number, track in enumerate(root.iterfind("{*}trk"), 1):
            for segment, points in enumerate(track.iterfind("{*}trkseg"), 1):
                for point in points.iterfind("{*}trkpt"):
                    time, elevation = (point.findtext(tag, "").strip() for tag in ("{*}time", "{*}ele"))
                    place = point.get("lon", ""), point.get("lat", "")
                    yield str(number), time, *place, elevation, str(segment)

    def plan(self, layout: Layout, path: Path, rows: Sequence[Sequence[str]]) -> Layout:
        return replace(super().plan(layout, path, rows), helper=("segment", layout.headers.index("segment")))
