"""The track points of a GPX file, as a table."""

from collections.abc import Iterator
from typing import IO
from xml.etree import ElementTree

from klgui.core.errors import KlguiError


def gpx_rows(file: IO[bytes], name: str) -> Iterator[tuple[str, ...]]:
    try:
        root = ElementTree.parse(file).getroot()
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise KlguiError(f"{name} cannot be read as GPX: {error}.") from error
    if root.find("{*}trk/{*}trkseg/{*}trkpt/{*}time") is None:
        raise KlguiError(f"{name} has no track points with times. A planned route has no speeds to measure.")
    yield "track", "time", "lon", "lat", "ele (m)"
    for number, track in enumerate(root.iterfind("{*}trk"), 1):
        for point in track.iterfind("{*}trkseg/{*}trkpt"):
            time, elevation = (point.findtext(tag, "").strip() for tag in ("{*}time", "{*}ele"))
            yield str(number), time, point.get("lon", ""), point.get("lat", ""), elevation
