"""An adapter for each tool whose files need no mapping. A new one is a module here, and an entry below."""

from collections.abc import Sequence

from klgui.data.tables.formats.ais import Ais
from klgui.data.tables.formats.atc import Atc
from klgui.data.tables.formats.base import Format
from klgui.data.tables.formats.cellprofiler import CellProfiler
from klgui.data.tables.formats.deeplabcut import DeepLabCut
from klgui.data.tables.formats.eth import Eth
from klgui.data.tables.formats.geolife import GeoLife
from klgui.data.tables.formats.gpx import Gpx
from klgui.data.tables.formats.imagej import ManualTracking, MTrackJ
from klgui.data.tables.formats.imaris import Imaris
from klgui.data.tables.formats.mot import Mot, MotNamed, MotTruth
from klgui.data.tables.formats.movebank import Movebank
from klgui.data.tables.formats.petrack import PeTrack
from klgui.data.tables.formats.series import Ts, Ucr
from klgui.data.tables.formats.sleap import Sleap, SleapOther
from klgui.data.tables.formats.tcx import Tcx
from klgui.data.tables.formats.trackmate import TrackMate, TrackMateXml

PLAIN = Format()
DEEPLABCUT = DeepLabCut()
CONVERTED = (Gpx(), Tcx(), GeoLife(), TrackMateXml(), Ts(), Ucr())
# The first that matches wins.
_TABLES = (
    *(Eth(), Atc(), Imaris(), TrackMate(), Movebank(), Mot(), MotTruth(), MotNamed(), Ais()),
    *(SleapOther(), Sleap(), ManualTracking(), MTrackJ(), PeTrack(), CellProfiler()),
)


def recognise(file_name: str, headers: Sequence[str], first_row: Sequence[str], revision: int) -> Format:
    known = (form for form in _TABLES if form.since <= revision)
    return next((form for form in known if form.matches(file_name.lower(), headers, first_row)), PLAIN)
