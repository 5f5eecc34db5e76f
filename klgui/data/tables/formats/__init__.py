"""An adapter for each tool whose files need no mapping. A new one is a module here, and an entry below."""

from collections.abc import Sequence

from klgui.data.tables.formats.atc import Atc
from klgui.data.tables.formats.base import Format
from klgui.data.tables.formats.eth import Eth
from klgui.data.tables.formats.gpx import Gpx
from klgui.data.tables.formats.movebank import Movebank
from klgui.data.tables.formats.trackmate import TrackMate

PLAIN = Format()
FORMATS = (Gpx(), Eth(), Atc(), TrackMate(), Movebank())  # the first that matches wins


def recognise(file_name: str, headers: Sequence[str], first_row: Sequence[str]) -> Format:
    return next((form for form in FORMATS if form.matches(file_name.lower(), headers, first_row)), PLAIN)
