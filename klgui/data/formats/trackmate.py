"""TrackMate's table of spots, its export of tracks as XML, and its saved sessions."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO
from xml.etree.ElementTree import Element

from msgspec.structs import replace

from klgui.data.formats.base import Format, first_bytes, reading_as, xml_root
from klgui.data.plan import Layout
from klgui.data.text.words import word


class TrackMate(Format):
    title = "TrackMate"
    ignored = ("LABEL", "Label", "ID")  # they name the spot

    def matches(self, path: Path, headers: Sequence[str], first_row: Sequence[str]) -> bool:
        return {"trackid", "positionx", "positiony"} <= set(map(word, headers))

    def plan(self, layout: Layout, path: Path, rows: Sequence[Sequence[str]]) -> Layout:
        return replace(super().plan(layout, path, rows), untracked=("None",), divides=True)


class TrackMateXml(TrackMate):
    title = "TrackMate XML"

    def converts(self, path: Path) -> bool:
        """By content, since much else is XML, such as annotations beside images."""
        return path.suffix.lower() == ".xml" and bool(
            re.search(rb"<(Tracks|TrackMate)\s", first_bytes(path, 2048))
        )

    def rows(self, file: IO[bytes], name: str) -> Iterator[Sequence[object]]:
        root = xml_root(file, name, "TrackMate XML")
        with reading_as("TrackMate XML", name):
            yield from _exported(root) if (model := root.find("Model")) is None else _saved(model)


def _header(length: str, time: str) -> list[str]:
    return ["track", f"time ({time})", *(f"{axis} ({length})" for axis in "xyz")]


def _exported(root: Element) -> Iterator[Sequence[str]]:
    interval = float(root.get("frameInterval", 1))
    yield _header(root.get("spaceUnits", "px"), root.get("timeUnits", "frames"))
    for number, particle in enumerate(root.iterfind("particle"), 1):
        for spot in particle.iterfind("detection"):
            time = float(spot.attrib["t"]) * interval
            yield str(number), repr(time), *(spot.get(axis, "") for axis in "xyz")


def _saved(model: Element) -> Iterator[Sequence[str]]:
    """Only the tracks that passed the session's filters count."""
    kept = {track.get("TRACK_ID") for track in model.iterfind("FilteredTracks/TrackID")}
    track_of = {
        edge.attrib[end]: track.attrib["TRACK_ID"]
        for track in model.iterfind("AllTracks/Track")
        if track.get("TRACK_ID") in kept or model.find("FilteredTracks") is None
        for edge in track.iterfind("Edge")
        for end in ("SPOT_SOURCE_ID", "SPOT_TARGET_ID")
    }
    yield _header(model.get("spatialunits", "px"), model.get("timeunits", "frames"))
    for spot in model.iterfind("AllSpots/SpotsInFrame/Spot"):
        yield track_of.get(spot.attrib["ID"], ""), *(spot.get(f"POSITION_{axis}", "") for axis in "TXYZ")
