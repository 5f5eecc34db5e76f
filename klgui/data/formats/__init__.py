"""A format for each tool whose files need no mapping. A new one is a module here, and an entry below."""

from collections.abc import Sequence
from pathlib import Path

from klgui.data.formats.ais import Ais
from klgui.data.formats.arff import Arff
from klgui.data.formats.arrays import NumPy
from klgui.data.formats.atc import Atc
from klgui.data.formats.base import Format, Place
from klgui.data.formats.cellprofiler import CellProfiler
from klgui.data.formats.deeplabcut import DeepLabCut
from klgui.data.formats.eth import Eth
from klgui.data.formats.fit import Fit
from klgui.data.formats.geolife import GeoLife
from klgui.data.formats.gpx import Gpx
from klgui.data.formats.hdf5 import Hdf5
from klgui.data.formats.idtracker import IdTracker
from klgui.data.formats.imagej import ManualTracking, MTrackJ
from klgui.data.formats.imaris import Imaris
from klgui.data.formats.json_lines import JsonLines
from klgui.data.formats.kml import Kml
from klgui.data.formats.matlab import Matlab
from klgui.data.formats.mot import Mot, MotNamed, MotTruth
from klgui.data.formats.movebank import Movebank
from klgui.data.formats.petrack import PeTrack
from klgui.data.formats.phones import Phone
from klgui.data.formats.series import Ts, Ucr
from klgui.data.formats.sleap import Sleap
from klgui.data.formats.tcx import Tcx
from klgui.data.formats.trackmate import TrackMate, TrackMateXml
from klgui.data.formats.vatic import Vatic

PLAIN = Format()
_CONTAINERS = (Fit(), Kml(), Hdf5(), Matlab(), NumPy(), Arff())
# The first that recognises a file wins.
FORMATS = (
    *(
        Gpx(),
        Tcx(),
        GeoLife(),
        Ts(),
        Ucr(),
        DeepLabCut(),
        Eth(),
        Atc(),
        Imaris(),
        TrackMate(),
        TrackMateXml(),
    ),
    *(Movebank(), Mot(), MotTruth(), MotNamed(), Ais(), Sleap(), ManualTracking(), MTrackJ(), PeTrack()),
    *(Vatic(), CellProfiler(), IdTracker(), Phone(), JsonLines(), *_CONTAINERS),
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
    if twins := [path for path in files if path.suffix.lower() in packed]:
        # Tools export one recording in several formats at once.
        plain = {
            p.with_suffix(""): p for p in files if p.suffix.lower() in (".csv", ".tsv", ".ts", ".gpx", ".tcx")
        }
        for path in twins:
            if (first := plain.setdefault(path.with_suffix(""), path)) != path:
                found.setdefault(path, f"{first.name} is read in its place")
    return found
