"""The tracks of a KML or KMZ file: gx:Track elements, or else points that each have a time."""

import io
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import IO
from zipfile import ZipFile

from klgui.core.errors import KlguiError
from klgui.data.formats.base import byte_count, check_cells, reading_as, xml_root
from klgui.data.formats.gpx import Gpx


class Kml(Gpx):
    title = "KML"
    suffixes = (".kml", ".kmz")

    def rows(self, file: IO[bytes], name: str) -> Iterator[Sequence[object]]:
        if name.lower().endswith(".kmz"):
            with reading_as("KMZ", name), ZipFile(file) as archive:
                member = next(one for one in archive.infolist() if one.filename.lower().endswith(".kml"))
                check_cells(member.file_size / 8, name)
                file = io.BytesIO(archive.read(member))
        check_cells(byte_count(file) / 8, name)
        root, rows = xml_root(file, name, "KML"), list[Sequence[object]]()
        for number, mark in enumerate(root.iterfind(".//{*}Track/.."), 1):
            for segment, track in enumerate(mark.iterfind("{*}Track"), 1):
                times, places = (
                    [one.text or "" for one in track.iterfind(tag)] for tag in ("{*}when", "{*}coord")
                )
                if len(times) != len(places):
                    text = f"A track of {name} has {len(times):,} times and {len(places):,} positions."
                    raise KlguiError(text, "damaged_file", file=name)
                rows += (
                    _row(number, time, place, segment) for time, place in zip(times, places, strict=True)
                )
        for number, folder in enumerate(() if rows else root.iterfind(".//{*}Placemark/.."), 1):
            marks = ((one.findtext(".//{*}when"), one.findtext("{*}Point/{*}coordinates")) for one in folder)
            rows += (_row(number, time, place, 1) for time, place in marks if time and place)
        if not rows:
            text = f"{name} has no positions with times. A drawn route has no speeds to measure."
            raise KlguiError(text, "no_times", file=name)
        return chain([("track", "time", "lon", "lat", "ele (m)", "segment")], rows)


def _row(track: int, time: str, place: str, segment: int) -> Sequence[object]:
    return track, time.strip(), *[*place.replace(",", " ").split(), "", "", ""][:3], segment
