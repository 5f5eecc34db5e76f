"""From a location to its files: one file, a folder's or a zip's; or else what they seem to be.

NumPy arrays of many images are laid out as image files with a sheet, so that they are read as those are.
"""

import csv
import io
import os
import re
import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from zipfile import ZipFile

import numpy as np

from klgui.core.errors import KlguiError
from klgui.core.limits import MAX_ARRAY_VALUES, MAX_FILES
from klgui.core.progress import Progress
from klgui.data import archive
from klgui.data.folders import USUAL_IMAGES, Listing, files_in, readable
from klgui.data.formats.arrays import LABEL_ARRAYS, is_picture, numpy_arrays, stated_arrays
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
_GENERAL_NAMES = {"x", "images", "image", "imgs", "data", "patches", "arr", "0", "1", *LABEL_ARRAYS}


def list_files(source: DataSource, progress: Progress) -> Listing:
    path = _existing(source.location)
    root = archive.unpacked(path, progress, ZIP_ENCODING.read(source.settings)) if is_zip(path) else path
    files = files_in(root, progress) if root.is_dir() else [root]
    if not files:
        raise KlguiError(f"{path} is empty: it holds no images and no tables.", "no_data")
    few = files if len(files) < 200 else []
    arrays = [file for file in few if is_table(file) or file.suffix.lower() in USUAL_IMAGES]
    if KIND.read(source.settings) in (None, "images") and _hold_images(arrays):
        root = _as_folder(arrays, progress)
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


def _is_stack(shape: Sequence[int], kind: np.dtype) -> bool:
    channels_first = len(shape) == 4 and shape[1] < shape[3]
    one = (*shape[2:], shape[1]) if channels_first else shape[1:]
    return len(shape) > 2 and not is_picture(shape, kind) and is_picture(one, kind)


def _hold_images(files: Sequence[Path]) -> bool:
    """Whether these few files are all NumPy's, and one has an array of images."""
    if len(files) > 100 or any(path.suffix.lower() not in (".npy", ".npz") for path in files):
        return False
    return any(_is_stack(*stated) for path in files for stated in stated_arrays(path))


def _as_folder(files: Sequence[Path], progress: Progress) -> Path:
    import tifffile

    arrays = {}
    for path in files:
        with path.open("rb") as file:
            for key, array in numpy_arrays(file, path.name, _check_values).items():
                arrays[f"{path.stem if len(files) > 1 else ''} {key}"] = array
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        with ZipFile(packed := Path(scratch) / f"{files[0].stem}.zip", "w") as laid_out:
            for name, image, facts in _images(arrays, progress.part(0, 0.5)):
                rgb = image.shape[2:] == (3,)
                tifffile.imwrite(data := io.BytesIO(), image, photometric="rgb" if rgb else "minisblack")
                laid_out.writestr(name, data.getvalue())
                rows += [{"file": name, **facts}] * bool(facts)
            if rows:
                sheet = csv.DictWriter(text := io.StringIO(), list({key: 0 for row in rows for key in row}))
                sheet.writeheader()
                sheet.writerows(rows)
                laid_out.writestr("metadata.csv", text.getvalue())
        return archive.unpacked(packed, progress.part(0.5, 1))


def _check_values(values: float, name: str) -> None:
    if values > MAX_ARRAY_VALUES:
        text = f"{name} holds {values:,.0f} values, and the limit for arrays of images is"
        raise KlguiError(f"{text} {MAX_ARRAY_VALUES:,}. Save them as image files.", "over_limit", file=name)


def _words(key: str) -> list[str]:
    return re.findall(r"[^\W_]+", key.casefold())


def _images(
    arrays: Mapping[str, np.ndarray], progress: Progress
) -> Iterator[tuple[str, np.ndarray, dict[str, object]]]:
    """`train_images` becomes the folder `train`, and takes its fields from `train_labels` and the like."""
    stacks = {key: array for key, array in arrays.items() if _is_stack(array.shape, array.dtype)}
    if sum(map(len, stacks.values())) > MAX_FILES:
        raise KlguiError(f"The arrays hold more than the limit of {MAX_FILES:,} images.", "over_limit")
    folders = {key: [word for word in _words(key) if word not in _GENERAL_NAMES] for key in stacks}
    distinct = len({tuple(words) for words in folders.values()}) == len(stacks)
    for key, stack in stacks.items():
        own = folders[key] if distinct else _words(key)
        columns = {}
        for other, values in arrays.items():
            belongs = len(stacks) == 1 or {*own} <= {*_words(other)}
            if belongs and values.ndim in (1, 2) and len(values) == len(stack):
                header = (
                    " ".join(word for word in _words(other) if word not in (*own, *_GENERAL_NAMES)) or "label"
                )
                columns[header] = _column(values)
        stack = np.moveaxis(stack, 1, 3) if stack.ndim == 4 and stack.shape[1] < stack.shape[3] else stack
        for number, image in enumerate(progress.silent().each(list(stack))):
            name = "/".join([*own, f"{number:0{len(str(len(stack)))}}.tif"])
            yield name, np.squeeze(image), {header: cells[number] for header, cells in columns.items()}


def _column(values: np.ndarray) -> list[object]:
    """A row of zeros with a single one stands for the place of that one."""
    values = values.reshape(len(values), -1)
    several_numbers = values.shape[1] > 1 and values.dtype.kind in "biuf"
    if several_numbers and (values.sum(1) == 1).all() and values.max() == 1:
        return values.argmax(1).tolist()
    rows = (values.astype(str) if values.dtype.kind == "S" else values).tolist()
    return [" ".join(f"{v:g}" if isinstance(v, float) else str(v) for v in row) for row in rows]
