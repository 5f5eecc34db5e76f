"""Files that cannot be read: what they seem to be, and what to do."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from klgui.data.folders import readable

_AS_CSV = "Save its table as CSV from the program that made it."
_WITH_IMAGES = "If it holds boxes, open the folder that has both it and the images."
_KINDS = {
    ".nwb": ("a Neurodata Without Borders file", "Export its tracks as CSV."),
    ".slp": ("a SLEAP project", "In SLEAP, export the analysis as HDF5 or CSV."),
    ".mdf": ("an MTrackJ data file", "In MTrackJ, choose Measure tracks and save the table of points."),
    ".pkl .pickle": ("a Python pickle, which is never opened since it can run code", _AS_CSV),
    ".rds .rda .rdata": ("an R file", "Save its table with write.csv."),
    ".sav .dta .sas7bdat .jmp .pzfx": ("a statistics program's file", _AS_CSV),
    ".db .sqlite .mdb .accdb .feather .arrow .nc .numbers": ("a database or a store of tables", _AS_CSV),
    ".geojson .shp .gpkg": ("a map layer", "Export its points, with their times, as GPX or CSV."),
    ".nmea": ("a GPS receiver's NMEA log", "Convert it to GPX."),
    ".json": ("JSON", f"Convert it to CSV, with a row for each observation. {_WITH_IMAGES}"),
    ".xml": ("XML, but not TrackMate's", f"{_AS_CSV} {_WITH_IMAGES}"),
    ".c3d .fcs .edf": ("an instrument's recording", "Export it as CSV."),
    ".ims": ("an Imaris file", "Export the statistic Position as CSV, or the images as TIFF."),
    ".czi .nd2 .lif .oib .oir .vsi": ("a microscope's own file", "Export it as OME-TIFF, as Fiji can."),
    ".mp4 .avi .mov .mkv .wmv": ("a video", "Track it first, and open the tracker's table."),
    ".wav .mp3 .flac": ("sound", "Open a table of measurements taken from it."),
    ".7z .rar .tar .tgz .bz2 .xz": ("an archive other than zip", "Unpack it, and open the folder."),
    ".pdf .doc .docx .pptx .html": ("a document", "Copy its table into a spreadsheet, and open that."),
}
_BY_SUFFIX = {suffix: kind for suffixes, kind in _KINDS.items() for suffix in suffixes.split()}


def explained(files: Sequence[Path]) -> str:
    """Two sentences on the commonest known kind among the files; empty if none is known."""
    known = Counter(suffix for path in files if (suffix := path.suffix.lower()) in _BY_SUFFIX)
    if not known:
        return ""
    suffix = known.most_common(1)[0][0]
    name = next(path.name for path in files if path.suffix.lower() == suffix)
    kind, advice = _BY_SUFFIX[suffix]
    return f"{readable(name)} seems to be {kind}. {advice}"
