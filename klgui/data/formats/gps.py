"""The files of receivers, watches, ships and tagged animals, in longitude and latitude."""

import io
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import IO, ClassVar
from zipfile import ZipFile

from msgspec.structs import replace

from klgui.core.errors import KlguiError
from klgui.data.formats.base import Format, Place, check_cells, check_length, reading_as, xml_root
from klgui.data.plan import Layout, RowRule
from klgui.data.text.words import by_word, word

_WATCH_CELLS = {
    "time": "{*}Time",
    "lon": "{*}Position/{*}LongitudeDegrees",
    "lat": "{*}Position/{*}LatitudeDegrees",
    "ele (m)": "{*}AltitudeMeters",
    "heart rate (bpm)": "{*}HeartRateBpm/{*}Value",
}
_SEMICIRCLE = 180 / 2**31  # degrees, in FIT's unit of angles
_MARKS = ("manuallymarkedoutlier", "algorithmmarkedoutlier", "importmarkedoutlier")
_OUTLIER = "marked as an outlier in Movebank"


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


class Tcx(Gpx):
    title = "TCX"
    suffixes = (".tcx",)

    def rows(self, file: IO[bytes], name: str) -> Iterator[Sequence[object]]:
        root = xml_root(file, name, "TCX")
        if root.find(".//{*}Activity//{*}Trackpoint/{*}Position") is None:
            text = f"{name} has no activity with positions. It may be a planned course, or recorded indoors."
            raise KlguiError(text, "no_times", file=name)
        yield "track", *_WATCH_CELLS, "segment"
        for number, activity in enumerate(root.iterfind(".//{*}Activity"), 1):
            segment = 1
            for lap in activity.iterfind("{*}Lap"):
                for place, track in enumerate(lap.iterfind("{*}Track")):
                    segment += place > 0  # a lap goes straight on, but a further track follows a pause
                    for point in track.iterfind("{*}Trackpoint"):
                        cells = (point.findtext(tag, "").strip() for tag in _WATCH_CELLS.values())
                        yield str(number), *cells, str(segment)


class Kml(Gpx):
    """The tracks of a KML or KMZ file: gx:Track elements, or else points that each have a time."""

    title = "KML"
    suffixes = (".kml", ".kmz")

    def rows(self, file: IO[bytes], name: str) -> Iterator[Sequence[object]]:
        if name.lower().endswith(".kmz"):
            with reading_as("KMZ", name), ZipFile(file) as archive:
                member = next(one for one in archive.infolist() if one.filename.lower().endswith(".kml"))
                check_cells(member.file_size / 8, name)
                file = io.BytesIO(archive.read(member))
        check_length(file, 8, name)
        root, rows = xml_root(file, name, "KML"), list[Sequence[object]]()
        for number, mark in enumerate(root.iterfind(".//{*}Track/.."), 1):
            for segment, track in enumerate(mark.iterfind("{*}Track"), 1):
                times = [one.text or "" for one in track.iterfind("{*}when")]
                places = [one.text or "" for one in track.iterfind("{*}coord")]
                if len(times) != len(places):
                    text = f"A track of {name} has {len(times):,} times and {len(places):,} positions."
                    raise KlguiError(text, "damaged_file", file=name)
                rows += (_kml_row(number, *fix, segment) for fix in zip(times, places, strict=True))
        for number, folder in enumerate(() if rows else root.iterfind(".//{*}Placemark/.."), 1):
            marks = ((one.findtext(".//{*}when"), one.findtext("{*}Point/{*}coordinates")) for one in folder)
            rows += (_kml_row(number, time, place, 1) for time, place in marks if time and place)
        if not rows:
            text = f"{name} has no positions with times. A drawn route has no speeds to measure."
            raise KlguiError(text, "no_times", file=name)
        return chain([("track", "time", "lon", "lat", "ele (m)", "segment")], rows)


def _kml_row(track: int, time: str, place: str, segment: int) -> Sequence[object]:
    return track, time.strip(), *[*place.replace(",", " ").split(), "", "", ""][:3], segment


class Fit(Gpx):
    """The FIT recordings of sports watches and bicycle computers."""

    title = "FIT"
    suffixes = (".fit",)

    def rows(self, file: IO[bytes], name: str) -> Iterator[Sequence[object]]:
        import fitdecode

        check_length(file, 1, name)
        rows, segment = [], 1
        with reading_as("FIT", name):
            checked, lenient = fitdecode.CrcCheck.RAISE, fitdecode.ErrorHandling.IGNORE
            for message in fitdecode.FitReader(file, check_crc=checked, error_handling=lenient):
                kind = message.name if isinstance(message, fitdecode.FitDataMessage) else ""
                own = {one.name: one.value for one in message.fields if one.value is not None} if kind else {}
                if kind == "event" and own.get("event") == "timer":
                    segment += str(own.get("event_type")).startswith("stop")
                elif kind == "record" and own.keys() >= {"timestamp", "position_long", "position_lat"}:
                    further = own.get("enhanced_altitude", own.get("altitude", "")), own.get("heart_rate", "")
                    place = own["position_long"] * _SEMICIRCLE, own["position_lat"] * _SEMICIRCLE
                    rows.append((1, own["timestamp"], *place, *further, segment))
        if not rows:
            text = f"{name} has no positions. It may have been recorded indoors."
            raise KlguiError(text, "no_times", file=name)
        return chain([("track", *_WATCH_CELLS, "segment")], rows)


class GeoLife(Format):
    """GeoLife's PLT files: six lines of preamble, then a fix a line."""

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


class Ais(Format):
    """Ships' AIS reports, as coast guards and receivers export them."""

    title = "AIS"
    roles: ClassVar = {
        "sample": ("mmsi",),
        "time": ("basedatetime", "timestamp", "datetime", "time", "datetimeutc", "timestamputc"),
    }

    def matches(self, path: Path, headers: Sequence[str], first_row: Sequence[str]) -> bool:
        words = set(map(word, headers))
        return "mmsi" in words and not words.isdisjoint(("lat", "latitude"))

    def plan(self, layout: Layout, path: Path, rows: Sequence[Sequence[str]]) -> Layout:
        places = by_word(layout.headers)
        naming = tuple(places[name] for name in ("mmsi", "imo") if name in places)
        # The Danish Maritime Authority's files put the day first, and each holds one day.
        dates = "day-first" if "typeofmobile" in places else layout.time_format
        return replace(super().plan(layout, path, rows), naming=naming, asks_class=True, time_format=dates)


class Movebank(Format):
    title = "Movebank"
    words = ("locationlong", "locationlat")

    def plan(self, layout: Layout, path: Path, rows: Sequence[Sequence[str]]) -> Layout:
        places = by_word(layout.headers)
        valid = places.get("manuallymarkedvalid")
        rules = [RowRule(places[one], ("true", "t", "1"), _OUTLIER, valid) for one in _MARKS if one in places]
        if "visible" in places:  # it sums up the marks
            rules = [RowRule(places["visible"], ("false", "f", "0"), _OUTLIER)]
        return replace(super().plan(layout, path, rows), left_out=tuple(rules))
