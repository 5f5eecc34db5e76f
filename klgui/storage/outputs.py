"""The one check of where a command or a dialog is about to write."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from klgui.core.errors import KlguiError
from klgui.data.dataset import Dataset
from klgui.storage.atomic import partial_beside


def check_outputs(outputs: Iterable[Path | str | None], inputs: Iterable[Path] = ()) -> None:
    """Refuses before the work what would fail after it, or would overwrite an input or another output.

    `inputs` is gone through only if an output exists already.
    """
    paths = [Path(output) for output in outputs if output is not None]
    by_identity: dict[object, Path] = {}
    for path in paths:
        _check_place(path)
        if (other := by_identity.setdefault(_identity(path), path)) is not path:
            raise KlguiError(f"{other} and {path} are one file. Give each output its own.", "bad_usage")
    for path in {path.parent: path for path in paths}.values():
        _check_folder(path)
    if any(path.exists() for path in paths):
        for given in inputs:
            if same := by_identity.get(_identity(given)):
                text = f"{same} is an input, and would be lost. Write to another file."
                raise KlguiError(text, "bad_usage")


def files_of(*datasets: Dataset | None) -> Iterator[Path]:
    """Those that the data was read from, and the zip that they came in."""
    for dataset in filter(None, datasets):
        yield Path(os.path.expanduser(dataset.source.location))  # noqa: PTH111  It never raises.
        yield from dataset.files
        yield from files_of(*dataset.added.values())
        if dataset.sheet:
            yield dataset.sheet


def _check_place(path: Path) -> None:
    if path.is_dir():
        raise KlguiError(f"'{path}' is a folder. Give the name of a file to write.", "bad_usage")
    if not path.parent.is_dir():
        raise KlguiError(f"{path} cannot be written: there is no folder {path.parent}.", "bad_usage")
    # Writing replaces the file, which neither a read-only mark nor a device would stop.
    if path.exists() and not (path.is_file() and os.access(path, os.W_OK)):
        raise KlguiError(f"{path} may not be replaced. Write to another file.", "cannot_write")


def _check_folder(path: Path) -> None:
    """By trying, since permissions do not tell on Windows and on network drives."""
    trial = partial_beside(path)
    try:
        trial.touch(exist_ok=False)
        trial.unlink()
    except OSError as error:
        text = f"{path} cannot be written: {error.strerror or error}. Choose another place."
        raise KlguiError(text, "cannot_write") from None


def _identity(path: Path) -> object:
    """Equal for all names of one file. Without a file to ask, names that differ in case count as one."""
    with suppress(OSError):
        if (status := path.stat()).st_ino:  # some network drives number no file
            return status.st_dev, status.st_ino
    return os.path.realpath(path).casefold()
