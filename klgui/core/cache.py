"""A bounded disk cache of arrays, keyed by content and settings.

An entry appears by an atomic rename, so runs can share the folder and a killed one leaves nothing
half-written under a real name. Any trouble with the disk is a miss: the cache never fails a run.
"""

import hashlib
import logging
import os
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from zipfile import ZipFile

import numpy as np
from numpy.lib import format as npy
from platformdirs import user_cache_path

from klgui import __version__

MAX_BYTES = 2 * 2**30

_log = logging.getLogger(__name__)
_enabled = True


def set_enabled(enabled: bool) -> None:
    global _enabled
    _enabled = enabled


def folder() -> Path:
    return Path(os.environ.get("KLGUI_CACHE") or user_cache_path("klgui")) / "arrays"


def digest(*parts: object) -> str:
    """A key for bytes, arrays, and values whose `repr` says all about them."""
    state = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            state.update(_form(part.dtype, part.shape))
            part = part.tobytes()
        data = part if isinstance(part, bytes) else repr(part).encode(errors="backslashreplace")
        state.update(len(data).to_bytes(8) + data)
    return state.hexdigest()[:32]


@lru_cache(maxsize=1024)
def _form(kind: np.dtype, shape: tuple[int, ...]) -> bytes:
    """Remembered, since naming a type takes longer than hashing a short track."""
    return f"{kind}{shape}".encode()


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def load(key: str) -> dict[str, np.ndarray] | None:
    if not _enabled:
        return None
    path = _path(key)
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as entry:
            arrays = dict(entry)
    except Exception:  # zipfile and NumPy raise many kinds on a damaged entry
        return None
    with suppress(OSError):
        os.utime(path)
    return arrays


def store(key: str, arrays: Mapping[str, np.ndarray]) -> None:
    if not _enabled or sum(array.nbytes for array in arrays.values()) > MAX_BYTES // 2:
        return
    try:
        folder().mkdir(parents=True, exist_ok=True)
        handle, name = tempfile.mkstemp(dir=folder(), suffix=".part")
        try:
            with os.fdopen(handle, "wb") as file, ZipFile(file, "w") as entry:
                # As `np.savez`, but without its copy, which holds the interpreter and so stalls the window.
                for member, array in arrays.items():
                    with entry.open(f"{member}.npy", "w") as part:
                        plain = np.asarray(array, order="C")
                        npy.write_array_header_1_0(part, npy.header_data_from_array_1_0(plain))
                        part.write(plain.reshape(-1).view(np.uint8).data)
            Path(name).replace(_path(key))
        finally:
            Path(name).unlink(missing_ok=True)
        _shrink_to(MAX_BYTES)
    except OSError as error:
        _log.info("Not cached: %s", error)


def size() -> int:
    return sum(size for _, size, _ in _entries())


def clear() -> None:
    _shrink_to(0)


def _path(key: str) -> Path:
    return folder() / f"{digest(__version__, key)}.npz"


def _entries() -> list[tuple[float, int, Path]]:
    entries = []
    for path in folder().glob("*"):
        with suppress(OSError):
            status = path.stat()
            entries.append((status.st_mtime, status.st_size, path))
    return entries


def _shrink_to(limit: int) -> None:
    """Delete the least recently used files, among them what killed runs left behind."""
    kept = 0
    for _, size, path in sorted(_entries(), reverse=True):
        kept += size
        if kept > limit or limit == 0:
            with suppress(OSError):
                path.unlink()
