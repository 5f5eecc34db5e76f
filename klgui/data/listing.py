"""From a location to its files: one file, a folder's, or those of a zip."""

import os
from collections.abc import Iterable
from pathlib import Path

from klgui.core.errors import KlguiError
from klgui.core.progress import Progress
from klgui.data import archive
from klgui.data.folders import Listing, files_in
from klgui.data.images.decoding import is_image
from klgui.data.plan import DataSource
from klgui.data.settings import ZIP_ENCODING
from klgui.data.tables.files import is_table


def list_files(source: DataSource, progress: Progress) -> Listing:
    path = _existing(source.location)
    if path.is_file() and not is_zip(path):
        return Listing.of(path, path, [path])
    root = archive.unpacked(path, progress, ZIP_ENCODING.read(source.settings)) if is_zip(path) else path
    files = files_in(root, progress)
    if not files:
        raise KlguiError(f"{path} is empty: it holds no images and no tables.", "no_data")
    if root == path:
        return Listing.of(path, root, files)
    # The folders that wrap all the data of a zip are not classes.
    data = list(filter(is_image if _mostly_images(files) else is_table, files))
    if len(data) == 1:
        return Listing.of(path, data[0], data)
    root = Path(os.path.commonpath(data)) if data else root
    return Listing.of(path, root, [file for file in files if file.parts[: len(root.parts)] == root.parts])


def _mostly_images(files: Iterable[Path]) -> bool:
    """On a tie, text files are taken as notes on the images, and images as plots of other tables."""
    found, count = [], 0
    for path in files:
        if is_table(path):
            found.append(path.suffix.lower())
        else:
            count += is_image(path)
    return count > len(found) or (count == len(found) > 0 and set(found) == {".txt"})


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
