"""From what is open to a project file, with the data in it or not."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from klgui.core.cache import digest, file_digest
from klgui.core.errors import KlguiError
from klgui.core.limits import MAX_UNPACKED_BYTES
from klgui.core.progress import Progress
from klgui.data import archive
from klgui.data.dataset import Dataset
from klgui.data.demos import PREFIX
from klgui.data.folders import files_in, readable
from klgui.data.listing import is_zip
from klgui.data.settings import LABEL_TABLE
from klgui.evaluation.finished import FinishedRun
from klgui.storage import codec, container
from klgui.storage.container import SUFFIXES
from klgui.storage.project.file import RECORDS, DataLocation, Project, SavedRun
from klgui.storage.project.manifest import DatasetManifest


def save_project(
    path: Path,
    dataset: Dataset,
    runs: Sequence[FinishedRun],
    view: dict[str, Any],
    include_data: bool,
    progress: Progress,
) -> None:
    """`view` is the window's own, and holds plain JSON values."""
    places, files = dict[str, DataLocation](), dict[str, Path]()
    folders: dict[str, str] = {}
    # One location may have been read in several ways, each with a sheet or sidecars of its own.
    parts = (part for data in _datasets(dataset, runs) for part in (data, *data.added.values()))
    readings = {(data.source.location, data.sheet, *data.files): data for data in parts}
    for data in readings.values():
        if not (location := data.source.location).startswith(PREFIX):
            folder = folders.setdefault(location, f"data/{len(folders)}")
            included, member = _include(data, folder, files, progress) if include_data else (None, None)
            sheets = dict(places.get(location, DataLocation()).sheets)
            if data.sheet and (name := LABEL_TABLE.read(data.source.settings)):
                by_path = Path(name).expanduser().absolute() == data.sheet
                sheets[name] = _relative(str(data.sheet), path) if by_path else None, member
            places[location] = DataLocation(_relative(location, path), included, sheets)
    for name, source in dataset.source.added.items():  # also what could not be read this time
        if include_data and name not in dataset.added:
            raise _refusal(
                f"The data cannot be included, since {name} could not be read. Locate or remove it."
            )
        places.setdefault(source.location, DataLocation(_relative(source.location, path)))
    _check_size(files)
    project = replace(project_of(dataset, runs, view), places=places)
    container.write(path, "project", codec.encode(project, RECORDS), files, progress)


def project_of(dataset: Dataset, runs: Sequence[FinishedRun], view: dict[str, Any]) -> Project:
    # Data sets that differ only in their labelling share one manifest.
    distinct = {id(data.samples): data for data in _datasets(dataset, runs)}
    manifests: list[DatasetManifest] = []
    numbers = {}
    for key, data in distinct.items():
        if (manifest := DatasetManifest.of(data)) not in manifests:
            manifests.append(manifest)
        numbers[key] = manifests.index(manifest)
    saved = []
    for run in runs:
        test, labelling = (numbers[id(run.test.samples)], run.test.labelling) if run.test else (None, None)
        own = numbers[id(run.dataset.samples)]
        saved.append(SavedRun(run.result, own, test, run.plan, run.versions, labelling))
    return Project(tuple(manifests), {}, dataset.labelling, tuple(saved), view)


def _datasets(dataset: Dataset, runs: Sequence[FinishedRun]) -> list[Dataset]:
    return [dataset, *(data for run in runs for data in (run.dataset, run.test) if data)]


def _relative(location: str, project: Path) -> str | None:
    try:
        return Path(os.path.relpath(location, project.parent)).as_posix()
    except ValueError:  # on another drive
        return None


def _include(
    dataset: Dataset, folder: str, files: dict[str, Path], progress: Progress
) -> tuple[str, str | None]:
    """Add the data's files, and say where it and an outside table of labels will lie."""
    root = Path(dataset.source.location).absolute()
    archive.refill(root)
    cached = any(path.is_relative_to(archive.folder()) for path in dataset.files)
    packed = is_zip(root) or (cached and not root.is_relative_to(archive.folder()))  # or arrays of images
    if root.exists() and not packed:
        _require_unchanged(dataset, progress)
    if root.is_dir():
        base = root.parent
        found = [file for file in files_in(root, progress) if file.suffix.lower() not in SUFFIXES.values()]
    elif root.is_file():
        base = root.parent.parent  # the folder's name may be the label
        found = [root, *(file for file in dataset.files if file.parent == root.parent and file != root)]
    else:
        raise _refusal(f"The data cannot be included, since nothing is at {root} any more.")

    def inside(path: Path) -> str:
        # Hidden folders are never unpacked.
        parts = (readable(part).lstrip(".") or "_" for part in path.relative_to(base).parts)
        return "/".join([folder, *parts])

    files.update({inside(file): file for file in found})
    table = dataset.sheet
    if table is None or (table.is_relative_to(archive.folder()) and packed):
        return inside(root), None
    # One that was found beside the data has to lie there again.
    is_near = table in found or table.parent == root.parent
    name = inside(table) if is_near else f"{folder}-labels/{digest(str(table))[:8]}/{readable(table.name)}"
    files[name] = table
    return inside(root), name


def _require_unchanged(dataset: Dataset, progress: Progress) -> None:
    """The project may be about to replace the only whole copy of the data."""
    for path in progress.silent().each([path for path, own in dataset.files.items() if own]):
        with suppress(OSError):
            if file_digest(path) == dataset.files[path]:
                continue
        text = f"The data cannot be included: {path} is gone or has changed since it was opened."
        raise _refusal(f"{text} Save without the data under another name, or put it back.")


def _check_size(files: dict[str, Path]) -> None:
    size = sum(file.stat().st_size for file in files.values() if file.exists())
    if size > MAX_UNPACKED_BYTES:
        raise _refusal(
            f"The data takes {size / 2**30:,.1f} GB, and a project can include "
            f"{MAX_UNPACKED_BYTES / 2**30:g} GB. Save the project without it."
        )


def _refusal(text: str) -> KlguiError:
    return KlguiError(text, "cannot_include_data")
