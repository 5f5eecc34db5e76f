"""A format for each tool whose files need no mapping. A new one is a class here, and an entry below."""

from collections.abc import Sequence
from pathlib import Path

from klgui.data.formats import microscopy
from klgui.data.formats.animals import DeepLabCut, IdTracker, Sleap
from klgui.data.formats.arrays import Arff, JsonLines, NumPy
from klgui.data.formats.base import Format, Place, later_twins
from klgui.data.formats.gps import Ais, Fit, GeoLife, Gpx, Kml, Movebank, Tcx
from klgui.data.formats.hdf5 import Hdf5, Matlab
from klgui.data.formats.pedestrians import Atc, Eth, Mot, MotNamed, MotTruth, PeTrack, Vatic
from klgui.data.formats.series import Phone, Ts, Ucr

PLAIN = Format()
_CONTAINERS = (Fit(), Kml(), Hdf5(), Matlab(), NumPy(), Arff())
# The first that recognises a file wins.
FORMATS = (
    *(Gpx(), Tcx(), GeoLife(), Ts(), Ucr(), DeepLabCut(), Eth(), Atc()),
    *(microscopy.Imaris(), microscopy.TrackMate(), microscopy.TrackMateXml(), Movebank()),
    *(Mot(), MotTruth(), MotNamed(), Ais(), Sleap(), microscopy.ManualTracking(), microscopy.MTrackJ()),
    *(PeTrack(), Vatic(), microscopy.CellProfiler(), IdTracker(), Phone(), JsonLines(), *_CONTAINERS),
)
CONVERTERS = {type(form).__name__: form for form in FORMATS if type(form).rows is not Format.rows}
_PLACING = (IdTracker(), Phone())  # their tables are ordinary, but not their folders


def converter(path: Path) -> Format | None:
    """The format that turns the file into a table, where it is none as it stands."""
    return next((form for form in CONVERTERS.values() if form.converts(path)), None)


def recognise(path: Path, headers: Sequence[str], first_row: Sequence[str]) -> Format:
    return next((form for form in FORMATS if form.matches(path, headers, first_row)), PLAIN)


def place_in(form: Format, path: Path) -> Place:
    return next((found for one in (form, *_PLACING) if any(found := one.place(path))), Place())


def companions(files: Sequence[Path]) -> dict[Path, str]:
    """Read as samples, these would be noise or count twice."""
    found = {path: reason for form in FORMATS for path, reason in form.companions(files).items()}
    packed = tuple(suffix for form in _CONTAINERS for suffix in form.suffixes)
    if containers := [path for path in files if path.suffix.lower() in packed]:
        # Tools export one recording in several formats at once.
        plain = [path for path in files if path.suffix.lower() in (".csv", ".tsv", ".ts", ".gpx", ".tcx")]
        for path, first in later_twins([*reversed(plain), *containers]).items():
            if path.suffix.lower() in packed:
                found.setdefault(path, f"{first.name} is read in its place")
    return found
