"""The one way in: from a location to a data set, through the reader that suits it."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from klgui.core.errors import KlguiError
from klgui.core.parameters import Parameter, Settings
from klgui.core.progress import Progress
from klgui.data import archive, foreign, images
from klgui.data.dataset import Dataset, DataSource
from klgui.data.demos import PREFIX, load_demo
from klgui.data.field_choice import label_as_asked
from klgui.data.folders import files_in, readable
from klgui.data.pieces import settings as piece_settings
from klgui.data.pieces.cutting import cut
from klgui.data.pieces.sheet import with_sheet_of_pieces
from klgui.data.revision import READING
from klgui.data.tables import settings as table_settings
from klgui.data.tables.files import converter, is_table
from klgui.data.tables.reading import read_tables
from klgui.data.tables.settings import ZIP_ENCODING

PARAMETERS: tuple[Parameter[Any], ...] = (
    *images.PARAMETERS,
    *table_settings.PARAMETERS,
    *piece_settings.PARAMETERS,
    READING,
)


def load(source: DataSource, progress: Progress) -> Dataset:
    """Read the samples and their fields, cut them, and label them as the source asks or the data suggests."""
    if source.level is not None and source.level < 1:
        raise KlguiError(f"The level must be 1 or more, not {source.level}.", "bad_setting")
    piece_settings.check(source.settings)
    dataset = cut(_read(source, progress.part(0.0, 0.95)), progress.part(0.95, 1.0))
    return label_as_asked(with_sheet_of_pieces(dataset))


def _read(source: DataSource, progress: Progress) -> Dataset:
    if source.location.startswith(PREFIX):
        return load_demo(source, progress)
    path = _existing(source.location)
    start = 0.3 if _is_zip(path) else 0.0
    root, files = _contents(path, source.settings, progress.part(0.0, start))
    if _mostly_images(files):
        piece_settings.check_kind(readable(path.name), True, source.settings)
        folder = root if root.is_dir() else root.parent
        dataset = images.read_images(folder, files, source, progress.part(start, 1.0))
    elif any(map(is_table, files)) or (root.is_file() and not _foreign(root, source.settings)):
        piece_settings.check_kind(readable(path.name), False, source.settings)
        dataset = read_tables(root, files, source, progress.part(start, 1.0))
    else:
        text = f"{source.location} holds no images and no tables. {foreign.explained(files)}"
        raise KlguiError(text.rstrip(), "no_data")
    if _is_zip(path) and not ZIP_ENCODING.read(source.settings) and (doubt := archive.doubtful_names(path)):
        dataset = replace(dataset, import_diagnostics=(*dataset.import_diagnostics, doubt))
    if _is_zip(path) or (path.is_file() and dataset.kind == "images"):
        dataset = replace(dataset, name=readable(path.stem))
    return dataset


def table_files(source: DataSource) -> list[Path]:
    """The tables that `load` would read; none for images and demos."""
    if source.location.startswith(PREFIX):
        return []
    root, files = _contents(_existing(source.location), source.settings, Progress())
    return [] if _mostly_images(files) else [path for path in files if path == root or is_table(path)]


def _existing(location: str) -> Path:
    path = Path(os.path.abspath(os.path.expanduser(location)))  # noqa: PTH100, PTH111  A link keeps its name.
    try:
        if location and (path.is_dir() or path.is_file()):
            return path
    except OSError as error:
        raise KlguiError(f"{location} cannot be opened: {error.strerror}.", "no_data") from None
    raise KlguiError(f"There is no file or folder at '{location}'.", "no_data")


def _is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and path.is_file()


def _foreign(path: Path, settings: Settings) -> bool:
    return READING.read(settings) > 1 and bool(foreign.explained([path]))


def _contents(path: Path, settings: Settings, progress: Progress) -> tuple[Path, list[Path]]:
    """The file or folder that the data lies in, and its files."""
    if path.is_file() and not _is_zip(path):
        return path, [path]
    root = archive.unpacked(path, progress, ZIP_ENCODING.read(settings)) if _is_zip(path) else path
    files = files_in(root, progress)
    if READING.read(settings) == 1:  # it knew none of these as tables
        files = [
            file
            for file in files
            if file.suffix in (".tsv", ".txt", ".csv") or converter(file, 1) is converter(file)
        ]
    if not files:
        raise KlguiError(f"{path} is empty: it holds no images and no tables.", "no_data")
    if root == path:
        return root, files
    # The folders that wrap all the data of a zip are not classes.
    data = list(filter(images.is_image if _mostly_images(files) else is_table, files))
    if len(data) == 1:
        return data[0], data
    root = Path(os.path.commonpath(data)) if data else root
    return root, [file for file in files if file.parts[: len(root.parts)] == root.parts]


def _mostly_images(files: list[Path]) -> bool:
    """On a tie, text files are taken as notes on the images, and images as plots of other tables."""
    found, count = [], 0
    for path in files:
        if is_table(path):
            found.append(path.suffix.lower())
        else:
            count += images.is_image(path)
    return count > len(found) or (count == len(found) > 0 and set(found) == {".txt"})
