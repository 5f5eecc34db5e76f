"""From a location to its files, or to what they seem to be where none can be read."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from klgui.core.errors import KlguiError
from klgui.core.progress import Progress
from klgui.data import archive, image_arrays
from klgui.data.folders import USUAL_IMAGES, Listing, files_in, readable
from klgui.data.images.boxes import is_coco
from klgui.data.images.decoding import is_image
from klgui.data.plan import DataSource
from klgui.data.settings import KIND, ZIP_ENCODING
from klgui.data.tables.files import is_table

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


def list_files(source: DataSource, progress: Progress) -> Listing:
    path = _existing(source.location)
    root = archive.unpacked(path, progress, ZIP_ENCODING.read(source.settings)) if is_zip(path) else path
    files = files_in(root, progress) if root.is_dir() else [root]
    if not files:
        raise KlguiError(f"{path} is empty: it holds no images and no tables.", "no_data")
    few = files if len(files) < 200 else []
    arrays = [file for file in few if is_table(file) or file.suffix.lower() in USUAL_IMAGES]
    if KIND.read(source.settings) in (None, "images") and image_arrays.hold_images(arrays):
        root = image_arrays.as_folder(arrays, progress)
        files = files_in(root, progress)
    return Listing.of(path, root, files)


def unwrapped(listing: Listing, images: bool) -> Listing:
    """The folders that wrap all the data of a zip are not classes."""
    if not is_zip(listing.location):
        return listing
    files = list(listing.paths.values())
    data = list(filter(is_image if images else is_table, files))
    if images:  # with their annotations
        stems = {path.stem for path in data}
        named = (path for path in files if path.stem in stems and path.suffix.lower() in (".xml", ".txt"))
        data += [*named, *filter(is_coco, files)]
    root = Path(os.path.commonpath(data)) if data else listing.root
    within = [file for file in files if file.parts[: len(root.parts)] == root.parts]
    return Listing.of(listing.location, root, within)


def is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and path.is_file()


def _existing(location: str) -> Path:
    path = Path(os.path.abspath(os.path.expanduser(location)))  # noqa: PTH100, PTH111  A link keeps its name.
    try:
        if location and (path.is_dir() or path.is_file()):
            return path
    except OSError as error:
        raise KlguiError(f"{location} cannot be opened: {error.strerror}.", "no_data") from None
    raise KlguiError(f"There is no file or folder at '{location}'.", "no_data")


def tables_in(listing: Listing) -> list[Path]:
    return [path for path in listing.paths.values() if path == listing.root or is_table(path)]


def require_tables(listing: Listing, source: DataSource) -> None:
    """A single file under any ending may be a table, unless it is known to be something else."""
    files = list(listing.paths.values())
    if not any(map(is_table, files)) and ((why := _explained(files)) or listing.in_folder):
        raise KlguiError(f"{source.location} holds no images and no tables. {why}".rstrip(), "no_data")


def _explained(files: Sequence[Path]) -> str:
    """Two sentences on the commonest known kind among the files; empty if none is known."""
    known = Counter(suffix for path in files if (suffix := path.suffix.lower()) in _BY_SUFFIX)
    if not known:
        return ""
    suffix = known.most_common(1)[0][0]
    name = next(path.name for path in files if path.suffix.lower() == suffix)
    kind, advice = _BY_SUFFIX[suffix]
    return f"{readable(name)} seems to be {kind}. {advice}"
