"""The zip that projects and models share: one JSON document, plain arrays, and perhaps the data."""

import lzma
import shutil
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

import msgspec
import numpy as np

from klgui import __version__
from klgui.core import memory
from klgui.core.errors import KlguiError
from klgui.core.progress import Progress
from klgui.storage.atomic import replacing

Kind = Literal["project", "model"]
Encoded = tuple[Any, list[np.ndarray]]  # plain JSON values, and the arrays that they refer to

VERSION = 4
DOCUMENT, _ARRAY = "klgui.json", "arrays/{}.npy"
SUFFIXES: dict[Kind, str] = {"project": ".klgui", "model": ".klmodel"}

_MOST_PACKED_BYTES = 16 * 2**20  # larger arrays are densities, which pack slowly and hardly shrink
_MOST_DOCUMENT_BYTES = 2**30
_FAULTS = (BadZipFile, EOFError, zlib.error, lzma.LZMAError, RuntimeError, ValueError, MemoryError)


class _Document(msgspec.Struct):
    format: str
    version: int
    content: msgspec.Raw = msgspec.Raw(b"null")


def kind_of(path: Path) -> Kind | None:
    """By the name's ending, or else by what the file says of itself. None for data."""
    try:
        if path.is_dir():
            return None
        named = next((kind for kind, suffix in SUFFIXES.items() if path.suffix.lower() == suffix), None)
        if named or not path.is_file():
            return named
        with path.open("rb") as file:
            # The first member's name starts at byte 30; listing a large zip of data would take long.
            if not file.read(30 + len(DOCUMENT)).endswith(DOCUMENT.encode()):
                return None
        with ZipFile(path) as archive:
            return _stated_kind(_document(archive))
    except (OSError, *_FAULTS):
        return None


def write(path: Path, kind: Kind, encoded: Encoded, files: Mapping[str, Path], progress: Progress) -> None:
    content, arrays = encoded
    document = {"format": f"klgui {kind}", "version": VERSION, "written_by": __version__, "content": content}
    storing, copying = progress.parts(len(arrays), len(files))
    with replacing(path) as file, ZipFile(file, "w") as archive:
        archive.writestr(_entry(DOCUMENT, True), msgspec.json.encode(document))
        for number, array in enumerate(storing.each(arrays)):
            entry = _entry(_ARRAY.format(number), array.nbytes <= _MOST_PACKED_BYTES)
            with archive.open(entry, "w", force_zip64=array.nbytes > 2**30) as member:
                np.save(member, array, allow_pickle=False)
        for name in copying.each(list(files)):
            _copy(files[name], name, archive)


def read(path: Path, kind: Kind) -> tuple[int, Any, list[np.ndarray]]:
    """The format version, the document's content and the arrays that it refers to."""
    try:
        with path.open("rb") as file, ZipFile(file) as archive:
            document = _document(archive)
            _check(document, path, kind)
            entries = {e.filename: e for e in archive.infolist() if e.filename.startswith("arrays/")}
            entries.pop("arrays/", None)
            size = sum(entry.file_size for entry in entries.values())
            memory.require(size, f"Opening {path.name}", "Close other programs, or use a larger computer.")
            arrays = [_array(archive, _ARRAY.format(number)) for number in range(len(entries))]
            return document.version, msgspec.json.decode(document.content), arrays
    except KlguiError:
        raise
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise _unreadable(f"The {kind} {path} cannot be opened: {error.strerror}.") from None
    except (OSError, *_FAULTS) as error:
        raise damaged(path, kind, error) from None


def damaged(path: Path, kind: Kind, cause: object) -> KlguiError:
    return _unreadable(f"{path} is damaged or is not a klgui {kind} ({cause}). Use another copy of it.")


def _unreadable(text: str) -> KlguiError:
    return KlguiError(text, "unreadable_file")


def _stated_kind(document: _Document) -> Kind | None:
    return next((kind for kind in SUFFIXES if document.format == f"klgui {kind}"), None)


def _check(document: _Document, path: Path, kind: Kind) -> None:
    stated = _stated_kind(document)
    if stated is None or document.version < 1:
        raise ValueError("it names no known format")
    if stated != kind:
        raise _unreadable(f"{path} is a {stated}, not a {kind}.")
    if document.version > VERSION:
        raise _unreadable(
            f"{path} was saved by a newer klgui, in format version {document.version}. "
            f"This one, {__version__}, reads up to version {VERSION}. Update klgui to open it."
        )


def _document(archive: ZipFile) -> _Document:
    if _member(archive, DOCUMENT).file_size > _MOST_DOCUMENT_BYTES:
        raise ValueError(f"its {DOCUMENT} is larger than the limit of 1 GB")
    return msgspec.json.decode(archive.read(DOCUMENT), type=_Document)


def _member(archive: ZipFile, name: str) -> ZipInfo:
    try:
        return archive.getinfo(name)
    except KeyError:
        raise ValueError(f"it lacks {name}") from None


def _array(archive: ZipFile, name: str) -> np.ndarray:
    with archive.open(_member(archive, name)) as member:
        array = np.lib.format.read_array(member, allow_pickle=False)
        # The checksum is only compared at the end of the member.
        if member.read(1) or array.dtype.kind not in "biuf":
            raise ValueError(f"{name} is not a plain array of numbers")
    return array


def _entry(name: str, packed: bool) -> ZipInfo:
    """With no date, so that equal content gives equal files."""
    entry = ZipInfo(name)
    entry.compress_type = ZIP_DEFLATED if packed else ZIP_STORED
    entry.external_attr = 0o644 << 16
    return entry


def _copy(source: Path, name: str, archive: ZipFile) -> None:
    try:
        file, size = source.open("rb"), source.stat().st_size
    except OSError as error:
        raise _unreadable(f"{source} cannot be included: {error.strerror}.") from None
    entry = _entry(name, source.suffix.lower() in (".csv", ".tsv", ".txt", ".dat", ".gpx", ".bmp"))
    with file, archive.open(entry, "w", force_zip64=size > 2**30) as member:
        shutil.copyfileobj(file, member)
