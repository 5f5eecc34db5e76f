"""Writing a file so that a kill or a full disk leaves the old one whole."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from klgui.core.errors import KlguiError


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once it is wholly on disk."""
    partial = partial_beside(path)
    try:
        with partial.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
        _flush_folder(path.parent)
    except OSError as error:
        # Windows will not replace a file that is open in Excel, say.
        locked = isinstance(error, PermissionError) and error.filename2
        advice = "If another program has it open, close it there" if locked else "Choose another place"
        text = f"Could not write {path}: {error.strerror or error}. {advice}."
        raise KlguiError(text, "cannot_write") from error
    finally:
        with suppress(OSError):
            partial.unlink()


def partial_beside(path: Path) -> Path:
    return path.parent / f".{secrets.token_hex(6)}.part"


def _flush_folder(folder: Path) -> None:
    """So that the new name outlasts a power cut. Windows and some network drives cannot do this."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
