"""What TrackMate, Imaris, ImageJ's manual trackers and CellProfiler export."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, ClassVar
from xml.etree.ElementTree import Element

from msgspec.structs import replace

from klgui.data.formats.base import Format, Place, first_bytes, reading_as, xml_root
from klgui.data.plan import Layout
from klgui.data.text.words import word

_ROOT = re.compile(rb"<(Tracks|TrackMate)\s")
_NO_MEASUREMENT = re.compile(
    r"(^|_)(Metadata|Parent|Group)_|(Object|Image)_?Number|TrackObjects_Label", re.IGNORECASE
)


class TrackMate(Format):
    title = "TrackMate"
    ignored = ("LABEL", "Label", "ID")  # they name the spot
    words = ("trackid", "positionx", "positiony")
    facts: ClassVar = {"untracked": ("None",), "divides": True}


class TrackMateXml(TrackMate):
    title = "TrackMate XML"

    def converts(self, path: Path) -> bool:
        """By content, since much else is XML, such as annotations beside images."""
        return path.suffix.lower() == ".xml" and bool(_ROOT.search(first_bytes(path, 2048)))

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


class Imaris(Format):
    """Imaris's table of positions. Its time counts frames, and a column gives the unit."""

    title = "Imaris"
    words = ("positionx", "positiony", "unit", "collection")
    roles: ClassVar = {"sample": ("trackid", "parent")}
    units: ClassVar = {"time": "frames"}
    facts: ClassVar = {"untracked": ("",), "divides": True}
    ignored = ("Category", "Collection", "ID")


class ManualTracking(Format):
    title = "Manual Tracking"
    roles: ClassVar = {"sample": ("trackn", "trackno", "tracknâ"), "time": ("slicen", "sliceno", "slicenâ")}
    units: ClassVar = dict.fromkeys("xyz", "px") | dict.fromkeys(roles["time"], "frames")

    def matches(self, path: Path, headers: Sequence[str], first_row: Sequence[str]) -> bool:
        words = set(map(word, headers))
        return {"x", "y"} <= words and all(words.intersection(own) for own in self.roles.values())


class MTrackJ(Format):
    title = "MTrackJ"
    words = ("tid", "pid", "x", "y")
    roles: ClassVar = {"sample": ("tid",)}
    ignored = ("Nr", "PID")

    def plan(self, layout: Layout, path: Path, rows: Sequence[Sequence[str]]) -> Layout:
        # Tracks are numbered anew in each cluster.
        clusters = tuple(place for place, header in enumerate(layout.headers) if header == "CID")
        return replace(super().plan(layout, path, rows), further_ids=clusters)


class CellProfiler(Format):
    """CellProfiler's table of objects: an image is a sample, and its objects are the rows."""

    title = "CellProfiler"
    words = ("imagenumber", "objectnumber")
    roles: ClassVar = {"sample": ("imagenumber",)}
    ignored = ("ObjectNumber", "Number_Object_Number")

    def plan(self, layout: Layout, path: Path, rows: Sequence[Sequence[str]]) -> Layout:
        naming = tuple(at for at, header in enumerate(layout.headers) if _NO_MEASUREMENT.search(header))
        return replace(super().plan(layout, path, rows), naming=naming)

    def place(self, path: Path) -> Place:
        return Place(one_a_folder=True)
