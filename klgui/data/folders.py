"""Which files a folder holds, and what their places say about them."""

import os
import re
import sys
import unicodedata
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from klgui.core.cache import file_digest
from klgui.core.errors import KlguiError
from klgui.core.limits import MAX_FILES
from klgui.core.progress import Progress
from klgui.core.text import levels, natural_key
from klgui.data.samples import Part

# Known as images without importing Pillow and all its plug-ins.
USUAL_IMAGES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".webp", ".bmp", ".ppm", ".pgm")

_HIDDEN_FILES = {"thumbs.db", "ehthumbs.db", "desktop.ini", "icon\r"}
_HIDDEN = {*_HIDDEN_FILES, "__macosx", "@eadir", "$recycle.bin", "system volume information", "lost+found"}
# Characters, an ending, and the first letter of a device's name, such as that of "con.csv".
_NOT_ON_WINDOWS = re.compile(r'[\x01-\x1f:<>|"?*]|[. ]$|^(?=(con|prn|aux|nul|com\d|lpt\d) *(\.|$)).', re.I)
_STAND_INS = 0xF000  # Cygwin and WSL keep such characters in this private range too
_STOOD_FOR = {_STAND_INS + code: code for code in range(1, 128) if chr(code) not in "/\\"}
_TRAIN, _TEST, _VALIDATION = {"train", "training"}, {"test", "testing"}, {"val", "valid", "validation"}
_SIDES = _TRAIN | _TEST | _VALIDATION


def is_hidden(name: str) -> bool:
    return name.startswith((".", "~$")) or name.casefold() in _HIDDEN


def readable(name: str) -> str:
    """A file's name as text that can be printed, with accents composed as macOS does not."""
    return unicodedata.normalize("NFC", _as_named(name).encode(errors="replace").decode())


def storable(name: str) -> Path:
    """A name within a zip as a path that this system can hold. `readable` gives the name back."""
    if sys.platform != "win32":
        return Path(name)
    parts = name.split("/")
    return Path(*(_NOT_ON_WINDOWS.sub(lambda found: chr(_STAND_INS + ord(found[0])), part) for part in parts))


def _as_named(name: str) -> str:
    return name if name.isascii() else name.translate(_STOOD_FOR)


def shown_name(path: Path, root: Path) -> str:
    """The path below the folder that was opened."""
    return readable(path.name if path == root else "/".join(path.parts[len(root.parts) :]))


def files_in(root: Path, progress: Progress) -> list[Path]:
    """All files that are not hidden, in natural order. Links are followed, to each folder once."""
    seen = {str(parent) for parent in root.resolve().parents}
    found: list[tuple[list[object], Path]] = []
    waiting: deque[tuple[list[object], Path]] = deque([([], root)])
    while waiting:
        progress.check()
        order, folder = waiting.popleft()
        real = os.path.realpath(folder)
        if real in seen:
            continue
        seen.add(real)
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError as error:
            text = f"The folder {folder} cannot be read: {error.strerror}."
            raise KlguiError(text, "unreadable_folder") from None
        for entry in entries:
            if is_hidden(entry.name):
                continue
            item = ([*order, natural_key(_as_named(entry.name))], folder / entry.name)
            if entry.is_symlink():
                # Links wait until last, so that a folder is known by its own name.
                (waiting if os.path.isdir(entry.path) else found).append(item)  # noqa: PTH112
            elif entry.is_dir():
                waiting.appendleft(item)
            elif entry.is_file():
                found.append(item)
        if len(found) > MAX_FILES:
            text = f"{root} holds more than the limit of {MAX_FILES:,} files. Open a part of it."
            raise KlguiError(text, "unreadable_folder")
    return [path for _, path in sorted(found, key=lambda item: item[0])]


def place(path: Path, root: Path) -> tuple[str, Part | None]:
    """The label that a file's folders give ("animal/cow", or none), and its side of the data's own split."""
    folders = path.parts[len(root.parts) : -1]
    names = [readable(name).strip() or name for name in folders]
    for depth, name in enumerate(folders):
        if part := _part(name.casefold(), root.joinpath(*folders[:depth])):
            return "/".join(names[:depth] + names[depth + 1 :]), part
    return "/".join(names), None


def at_level(label: str, level: int | None) -> tuple[str, str | None]:
    """The first levels of a label, which are the class, and the rest, which is the group."""
    if level is None:
        return label, None
    parts = levels(label)
    return "/".join(parts[:level]), "/".join(parts[level:]) or None


def sides_of_split(names: set[str]) -> dict[str, Part]:
    """Of these names in lower case. A split takes both sides: `train` beside `car` and `bus` is a class."""
    held_out = names & _TEST or names & _VALIDATION
    known = names & _SIDES if held_out and names & _TRAIN else ()
    return {name: "test" if name in held_out else "train" for name in known}


def _part(name: str, parent: Path) -> Part | None:
    if name in _SIDES:
        with suppress(OSError):
            beside = {entry.name.casefold() for entry in os.scandir(parent) if entry.is_dir()}
            return sides_of_split(beside).get(name)
    return None


@dataclass(frozen=True, eq=False)
class Listing:
    """The files at a location."""

    location: Path  # as it was opened
    root: Path  # the one file, or the folder that holds them: for a zip, where it was unpacked
    paths: dict[str, Path]  # by their names within the data, in natural order
    digests: dict[Path, str] = field(default_factory=dict)  # as far as they were asked for

    @classmethod
    def of(cls, location: Path, root: Path, files: Sequence[Path]) -> "Listing":
        paths: dict[str, Path] = {}
        for path in files:
            name = shown_name(path, root)
            while name in paths:  # two names may differ only in how their accents are stored
                name += "'"
            paths[name] = path
        return cls(location, root, paths)

    @cached_property
    def in_folder(self) -> bool:
        return self.root.is_dir()

    @property
    def folder(self) -> Path:
        return self.root if self.in_folder else self.root.parent

    def digest(self, path: Path) -> str:
        """Of a file's bytes; empty where it cannot be read."""
        if path not in self.digests:
            self.digests[path] = ""
            with suppress(OSError):
                self.digests[path] = file_digest(path)
        return self.digests[path]

    def find(self, name: str) -> Path | None:
        """A file that the user named: in the data's folder, by its path, or beside the data."""
        beside = (folder / name for folder in (self.root.parent, self.location.parent))
        places = (self.paths.get(name), self.folder / name, Path(name).expanduser().absolute(), *beside)
        return next((path for path in places if path and path.is_file()), None)

    def name_of(self, path: Path) -> str:
        """The shortest name by which `find` gives it."""
        name = shown_name(path, self.folder) if path.is_relative_to(self.folder) else path.name
        return name if self.find(name) == path else str(path)
