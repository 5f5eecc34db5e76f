"""The fields that a file's folders and name give, and which of them is its class."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from klgui.core.diagnostics import SetOption
from klgui.core.errors import KlguiError
from klgui.data.dataset import DataSource
from klgui.data.folders import Part, place, readable
from klgui.data.labels.entries import Entry, field_names, free_name
from klgui.data.revision import READING
from klgui.data.tables.companions import idtracker_folders
from klgui.data.tables.files import stem
from klgui.data.tables.formats import PLAIN, Format
from klgui.data.tables.settings import LABEL_PATTERN, LABELS

FOLDER, FILE_NAME = "folder", "file name"

_MARKED = re.compile(r"(.+?)__")  # obj12__35
_NUMBERED = re.compile(r"(.*?[^\W\d_].*?)[ ._-]*\(?\d+\)?$")  # cat_7, cat.7, cat (7), cat7
_CAMERA = re.compile(r"_?(img|dsc[fn]?|pxl|gopr|dji|mg)[\W\d_]*", re.IGNORECASE)
_SIDES: dict[str, Part] = {"train": "train", "test": "test"}
_PATTERN_FIX = SetOption(LABEL_PATTERN.key, advice="")


def name_images(entries: Sequence[Entry], root: Path, source: DataSource) -> None:
    """The class is in the folders or, where those give one class or leave most images out, in the names."""
    _add_folders(entries, root, FOLDER, {})
    folders = [entry.fields.get(FOLDER, "") for entry in entries]
    if pattern := LABEL_PATTERN.read(source.settings):
        names = [_by_pattern(pattern, entry.path.stem, entry.path).strip() for entry in entries]
        if source.labelled and not any(names):
            text = f"No file name fits the label pattern '{pattern}'. One is {entries[0].path.name}."
            raise KlguiError(text, "bad_label_pattern", _PATTERN_FIX)
        by_name = True
    else:
        names = _from_names(entries, _MARKED)
        if source.labelled and not any(names) and not any(folders):
            names = _from_names(entries, _NUMBERED)
            if READING.read(source.settings) > 2:
                names = _telling(names)
        by_name = len(set(folders)) == 1 or folders.count("") > len(folders) / 2
        by_name = by_name and len(set(names) - {""}) > len(set(folders) - {""})
    for entry, name in zip(entries, names, strict=True):
        entry.set(FILE_NAME, name)
        entry.class_field = FILE_NAME if by_name else FOLDER
    if not pattern and not any(_MARKED.match(entry.path.stem) for entry in entries):
        _unclass_single_name(entries, FILE_NAME, source)


def name_tables(
    entries: Sequence[Entry], formats: Mapping[Path, Format], root: Path, source: DataSource
) -> str:
    """Where no column gives the class, the folders do, or else the names. Returns the field of the names."""
    taken = field_names(entries)
    folder, file_name = free_name(FOLDER, taken), free_name(FILE_NAME, taken)
    revision = READING.read(source.settings)
    own = {
        path: form.own_folders(path) or (idtracker_folders(path) if revision > 2 else 0)
        for path, form in formats.items()
        if revision > 1
    }
    _add_folders(entries, root, folder, own)
    origin, pattern = LABELS.read(source.settings), LABEL_PATTERN.read(source.settings)
    in_folders = any(place(path, root)[0] for path in {path.parent: path for path in formats}.values())
    stems = {path: stem(path.name) for path in formats}
    split = {name.casefold() for name in stems.values()} == _SIDES.keys() and not in_folders
    if (
        pattern
        and source.labelled
        and not split
        and not any(_by_pattern(pattern, stems[p], p) for p in stems)
    ):
        text = f"No file name fits the label pattern '{pattern}'. One of them is {next(iter(stems)).name}."
        raise KlguiError(text, "bad_label_pattern", _PATTERN_FIX)
    free = origin in (None, "sheet")
    for entry in entries:
        path, name, form = entry.path, stems[entry.path], formats[entry.path]
        entry.set(file_name, readable(name.rpartition("__")[0]) if not pattern else "")
        if form.has_parts:
            entry.part = entry.part or _SIDES.get(name.rpartition("_")[2].casefold())
        if split:
            entry.part = _SIDES[name.casefold()]
        elif pattern:
            entry.set(file_name, _by_pattern(pattern, name, path))
            entry.class_field = file_name
        elif entry.class_field:
            continue
        elif origin == "column" or (free and in_folders) or not source.labelled:
            entry.class_field = folder
        elif origin == "folders" or (free and form.folder_is_label):
            entry.set(folder, entry.fields.get(folder) or readable(path.parent.name))
            entry.class_field = folder
        elif origin == "name" or path != root or (form is not PLAIN and not form.asks_class):
            # walk__b and walk_07 are of the class walk.
            label = name.rpartition("__")[0] or name.rstrip("0123456789_-. ()")
            entry.set(file_name, readable(label or (name if path == root else "")))
            entry.class_field = file_name
    if len(stems) > 1 and not (pattern or origin or any("__" in name for name in stems.values())):
        _unclass_single_name(entries, file_name, source)
    return file_name


def _add_folders(entries: Sequence[Entry], root: Path, name: str, own: Mapping[Path, int]) -> None:
    """The whole path is one field and, where folders are nested, so is each level."""
    parents = [entry.path.parts[:-1] for entry in entries]
    places = {
        parent: place(entry.path, root) for parent, entry in dict(zip(parents, entries, strict=True)).items()
    }
    for path, count in own.items():
        if count and path.parts[:-1] in places:  # a recording's own folders are no classes
            label, part = place(path, root)
            places[path.parts[:-1]] = label.rsplit("/", count)[0], part
    nested = any("/" in label for label, _ in places.values())
    for entry, parent in zip(entries, parents, strict=True):
        label, entry.part = places[parent]
        entry.set(name, label)
        for depth, level in enumerate(label.split("/") if nested else (), 1):
            entry.set(f"{name} level {depth}", level)


def _from_names(entries: Sequence[Entry], pattern: re.Pattern[str]) -> list[str]:
    matches = (pattern.match(entry.path.stem) for entry in entries)
    return [readable(match[1]).strip() if match else "" for match in matches]


def _telling(names: list[str]) -> list[str]:
    """The numbered names without those of cameras, and none where nearly all differ."""
    unique = len(names) > 10 and len(set(names)) > 0.8 * len(names)
    return ["" if unique or _CAMERA.fullmatch(name) else name for name in names]


def _unclass_single_name(entries: Sequence[Entry], field: str, source: DataSource) -> None:
    """scan_1, scan_2 and so on are numbered, not labelled. The field stays, for test data of one class."""
    names = {entry.label.casefold() for entry in entries}
    if READING.read(source.settings) > 2 and len(names) == 1 and all(e.class_field == field for e in entries):
        for entry in entries:
            entry.class_field = ""


def _by_pattern(pattern: str, name: str, path: Path) -> str:
    if pattern.count("{label}") != 1 or pattern.count("*") > 4:
        text = f"The label pattern '{pattern}' needs {{label}} once and at most four *, as in *_{{label}}_*."
        raise KlguiError(text, "bad_label_pattern", _PATTERN_FIX)
    sides = (".*?".join(map(re.escape, side.split("*"))) for side in pattern.split("{label}"))
    matcher = re.compile("(.+?)".join(sides), re.IGNORECASE)
    match = matcher.fullmatch(name) or matcher.fullmatch(path.name)
    return readable(match[1]) if match else ""
