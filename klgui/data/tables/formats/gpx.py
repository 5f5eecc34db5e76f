"""The track points of a GPX file."""

from collections.abc import Iterator, Sequence
from typing import IO
from xml.etree import ElementTree

from klgui.core.errors import KlguiError
from klgui.data.tables.formats.base import Format


class Gpx(Format):
    suffixes = (".gpx",)

    def rows(self, file: IO[bytes], name: str) -> Iterator[Sequence[str]]:
        try:
            root = ElementTree.parse(file).getroot()
        except (ElementTree.ParseError, LookupError, ValueError) as error:
            raise KlguiError(f"{name} cannot be read as GPX: {error}.", "damaged_file", file=name) from error
        if root.find("{*}trk/{*}trkseg/{*}trkpt/{*}time") is None:
            text = f"{name} has no track points with times. A planned route has no speeds to measure."
            raise KlguiError(text, "no_times", file=name)
        yield "track", "time", "lon", "lat", "ele (m)"
        for number, track in enumerate(root.iterfind("{*}trk"), 1):
            for point in track.iterfind("{*}trkseg/{*}trkpt"):
                time, elevation = (point.findtext(tag, "").strip() for tag in ("{*}time", "{*}ele"))
                yield str(number), time, point.get("lon", ""), point.get("lat", ""), elevation
