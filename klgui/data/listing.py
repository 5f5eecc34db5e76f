"""From a location to its files: one file, a folder's, or those of a zip."""

import os
from pathlib import Path

from klgui.core.errors import KlguiError
from klgui.core.progress import Progress
from klgui.data import archive, image_arrays
from klgui.data.folders import USUAL_IMAGES, Listing, files_in
from klgui.data.images.boxes import is_coco
from klgui.data.images.decoding import is_image
from klgui.data.plan import DataSource
from klgui.data.settings import KIND, ZIP_ENCODING
from klgui.data.tables.files import is_table


def list_files(source: DataSource, progress: Progress) -> Listing:
    path = _existing(source.location)
    root = archive.unpacked(path, progress, ZIP_ENCODING.read(source.settings)) if is_zip(path) else path
    files = files_in(root, progress) if root.is_dir() else [root]
    if not files:
        raise KlguiError(f"{path} is empty: it holds no images and no tables.", "no_data")
    arrays = (
        [file for file in files if is_table(file) or file.suffix.lower() in USUAL_IMAGES]
        if len(files) < 200
        else []
    )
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
    return Listing.of(
        listing.location, root, [file for file in files if file.parts[: len(root.parts)] == root.parts]
    )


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
