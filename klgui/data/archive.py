"""Zip files, unpacked once into the user's cache folder."""

import lzma
import os
import shutil
import tempfile
import zlib
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from zipfile import BadZipFile, ZipFile, ZipInfo

from klgui.core import cache
from klgui.core.diagnostics import Diagnostic, SetOption, warning
from klgui.core.errors import KlguiError
from klgui.core.limits import MAX_FILES, MAX_PACKING_RATIO, MAX_UNPACKED_BYTES
from klgui.core.progress import Progress
from klgui.data.folders import is_hidden, storable
from klgui.data.settings import ZIP_ENCODING

KEPT_BYTES = 4 * 2**30
ALWAYS_KEPT = 3  # the open data, its test set and the one being opened
_NAME_ENCODING = SetOption(
    ZIP_ENCODING.key, placeholder="NAME", advice="Name it, such as cp932, gbk or cp850, with {flag}."
)

_Entries = list[tuple[ZipInfo, Path]]
_origins: dict[Path, tuple[Path, _Entries]] = {}  # of the folders that this process has used


def folder() -> Path:
    return cache.folder().with_name("unpacked")


def unpacked(path: Path, progress: Progress, encoding: str | None = None) -> Path:
    """The folder that holds the zip's files. `encoding` is that of names that state none."""
    try:
        with _opened(path, encoding) as archive:
            entries = _entries(archive, path)
            members = [(info.filename, info.CRC, info.file_size) for info, _ in entries]
            target = folder() / cache.digest(members)
            if _complete(target, entries):
                with suppress(OSError):
                    os.utime(target)
            else:
                _unpack(archive, entries, target, progress.part(0.0, 1.0, f"Unpacking {path.name}"))
                _evict()
            _origins[target] = path.absolute(), entries
            return target
    except (BadZipFile, EOFError, zlib.error, lzma.LZMAError, UnicodeError) as error:
        raise _refusal(f"{path} is damaged or is not a zip file ({error}). Make or fetch it again.") from None
    except NotImplementedError:
        raise _refusal(f"{path} is packed in a way that cannot be read here. Unpack it first.") from None
    except OSError as error:
        raise _refusal(f"{path} cannot be unpacked into {folder()}: {error.strerror or error}.") from None


def refill(place: Path) -> None:
    """Where a place lies in an unpacked zip, bring back what has been deleted from the cache since."""
    if not (target := next((own for own in list(_origins) if place.is_relative_to(own)), None)):
        return
    path, entries = _origins[target]
    with suppress(OSError, BadZipFile, zlib.error), ZipFile(path) as archive:
        # The zip may have been saved again since, with its members under other names.
        members = {(info.CRC, info.file_size): info for info in archive.infolist()}
        for info, to in entries:
            if not (target / to).exists() and (member := members.get((info.CRC, info.file_size))):
                (target / to).parent.mkdir(parents=True, exist_ok=True)
                (target / to).write_bytes(archive.read(member))


def doubtful_names(path: Path) -> Diagnostic | None:
    """A warning where names are in their maker's code page, which a zip does not state."""
    with _opened(path, None) as archive:
        unmarked = (one.filename for one in archive.infolist() if not one.flag_bits & 0x800)
        odd = [name for name in unmarked if not name.isascii()]
        if not odd or archive.metadata_encoding:  # type: ignore[attr-defined]
            return None
    text = f"Names in {path.name} do not state their encoding, so they and the classes may be wrong"
    return warning("zip_names", f"{text}: {odd[0]}.", _NAME_ENCODING)


def _check_count(path: Path) -> None:
    """From the record at the zip's end, since listing a million entries takes a gigabyte."""
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - 2**16 - 128, 0))
        _, large, record = file.read().rpartition(b"PK\x06\x06")  # the form for over 65,535 entries
    count = int.from_bytes(record[28:36], "little") if large and record[52:56] == b"PK\x06\x07" else 0
    if count > MAX_FILES:
        raise _refusal(f"{path} holds {count:,} entries and the limit is {MAX_FILES:,}.")


def _opened(path: Path, encoding: str | None) -> ZipFile:
    _check_count(path)
    if encoding:
        try:
            return ZipFile(path, metadata_encoding=encoding)
        except (UnicodeError, LookupError):
            text = f"The names in {path} cannot be read as {encoding}."
            raise KlguiError(text, "bad_encoding", _NAME_ENCODING) from None
    try:
        return ZipFile(path, metadata_encoding="utf-8")  # macOS writes UTF-8 names without saying so
    except UnicodeDecodeError:
        return ZipFile(path)


def _entries(archive: ZipFile, path: Path) -> _Entries:
    """The files to unpack and their places, once all is known to be within the limits."""
    entries = []
    for info in archive.infolist():
        name = info.filename.replace("\\", "/")
        parts = [part for part in name.split("/") if part not in ("", ".")]
        if ".." in parts or PureWindowsPath(name).anchor:
            if name == "/":
                continue
            raise _refusal(f"{path} is refused: its entry '{name}' would land outside its folder.")
        if not parts or name.endswith("/") or any(map(is_hidden, parts)):
            continue
        if info.flag_bits & 1:
            raise _refusal(f"{path} is locked by a password. Unpack it first, and open the folder.")
        entries.append((info, storable("/".join(parts))))
    size = sum(info.file_size for info, _ in entries)
    limit = min(MAX_UNPACKED_BYTES, max(2**30, MAX_PACKING_RATIO * path.stat().st_size))
    if size > limit:
        raise _refusal(
            f"{path} would unpack to {size / 2**30:,.1f} GB, and the limit for a zip of its size is "
            f"{limit / 2**30:,.1f} GB. If you trust it, unpack it yourself and open the folder."
        )
    if len(entries) > MAX_FILES:
        raise _refusal(f"{path} holds {len(entries):,} files and the limit is {MAX_FILES:,}.")
    return entries


def _complete(target: Path, entries: _Entries) -> bool:
    try:
        return target.is_dir() and all((target / to).stat().st_size == info.file_size for info, to in entries)
    except OSError:
        return False


def _unpack(archive: ZipFile, entries: _Entries, target: Path, progress: Progress) -> None:
    """Unpack beside the target and rename, so that a killed run leaves nothing half-done in its place."""
    folder().mkdir(parents=True, exist_ok=True)
    size, done = sum(info.file_size for info, _ in entries), 0
    if size > shutil.disk_usage(folder()).free:
        raise OSError(f"the disk has less than the {size / 2**30:,.1f} GB free that it needs")
    with tempfile.TemporaryDirectory(dir=folder(), prefix="part-") as scratch:
        staged = Path(scratch) / "files"
        staged.mkdir()
        for info, to in entries:
            if (staged / to).exists():
                if sum(other == to for _, other in entries) > 1:
                    raise BadZipFile(f"it holds {to} twice")
                raise _refusal(
                    f"{archive.filename} holds {to} and a name that differs from it only in letter case, "
                    "which this disk cannot tell apart. Rename one of them."
                )
            (staged / to).parent.mkdir(parents=True, exist_ok=True)
            with archive.open(info) as packed, (staged / to).open("wb") as file:
                while chunk := packed.read(2**20):
                    done += file.write(chunk)
                    progress.update(done / size)
        if not _complete(target, entries):  # unless another run got there first
            shutil.rmtree(target, ignore_errors=True)
            staged.rename(target)


def _evict() -> None:
    """Delete the least recently used, among them what killed runs left behind."""
    with suppress(OSError):
        kept = 0
        for age, old in enumerate(sorted(folder().iterdir(), key=lambda old: -old.stat().st_mtime)):
            kept += sum(file.stat().st_size for file in old.rglob("*"))
            if age >= ALWAYS_KEPT and kept > KEPT_BYTES:
                shutil.rmtree(old, ignore_errors=True)


def _refusal(text: str) -> KlguiError:
    return KlguiError(text, "bad_archive")
