"""What a file's folders and name say of its samples."""

import re
from collections.abc import Container, Iterable, Mapping
from pathlib import Path

from klgui.core.diagnostics import SetOption
from klgui.core.errors import KlguiError
from klgui.data.fields.entries import field_names, free_name
from klgui.data.folders import place, readable
from klgui.data.formats import place_in
from klgui.data.formats.base import Format
from klgui.data.plan import FILE_NAME, FOLDER, DataSource, FieldNames, ImportPlan, PlannedFile
from klgui.data.reading.tables import TableReading
from klgui.data.samples import Part
from klgui.data.settings import LABEL_PATTERN, LABELS
from klgui.data.tables.files import stem

_MARKED = re.compile(r"(.+?)__")  # obj12__35
_NUMBERED = re.compile(r"(.*?[^\W\d_].*?)[ ._-]*\(?\d+\)?$")  # cat_7, cat.7, cat (7), cat7
_CAMERA = re.compile(r"_?(img|dsc[fn]?|pxl|gopr|dji|mg)[\W\d_]*", re.IGNORECASE)
_GENERAL = re.compile(r"(?i)(jpeg|png|raw_?)?(images?|imgs?|photos|pictures)|data|train")
_SIDES: dict[str, Part] = {"train": "train", "test": "test"}
_PATTERN_FIX = SetOption(LABEL_PATTERN.key, advice="")


def name_images(
    files: Mapping[Path, PlannedFile], root: Path, source: DataSource, plain: Container[str]
) -> tuple[list[PlannedFile], bool]:
    """The files with their folders and labels, and whether the names could be the classes."""
    places = _places(files, root, plain)
    in_folders = any(folder for folder, _ in places.values()) and LABELS.read(source.settings) != "name"
    stems = {path: path.stem for path in files}
    pattern = LABEL_PATTERN.read(source.settings)
    names = _by_pattern(stems, source) if pattern else _matched(map(_MARKED.match, stems.values()))
    if numbered := source.labelled and not (pattern or any(names) or in_folders):
        names = _matched(map(_NUMBERED.match, stems.values()))
        # Where nearly all differ, they are no classes.
        unique = len(names) > 10 and len(set(names)) > 0.8 * len(names)
        names = ["" if unique or _CAMERA.fullmatch(name) else name for name in names]
    named = []
    for (path, file), name in zip(files.items(), names, strict=True):
        folder, part = places[path.parts[:-1]]
        named.append(file._replace(folder=folder, part=part, name_label=name))
    return named, not numbered or _differ(names)


def plan_names(reading: TableReading, formats: Mapping[Path, Format]) -> bool:
    """Names the tables, and the fields that those give. Returns whether the names could be the classes."""
    plan, labels, taken = reading.plan, reading.role_fields("label"), field_names(reading.entries)
    bare = {entry.path for entry, sample in reading.samples.items() if not labels[sample.source]}
    if plan.field_names.bouts or (plan.layouts[0].asks_class and not reading.listing.in_folder):
        bare = set()
    named, telling = _name_tables(reading, formats, bare)
    by_name = {file.name: file for file in named}
    names = FieldNames(free_name(FOLDER, taken), free_name(FILE_NAME, taken), plan.field_names.bouts)
    reading.decide(files=tuple(by_name.get(file.name, file) for file in plan.files), field_names=names)
    return telling


def _name_tables(
    reading: TableReading, formats: Mapping[Path, Format], unlabelled: Container[Path]
) -> tuple[list[PlannedFile], bool]:
    """As `name_images`. Only those with `unlabelled` rows get a label from a plain name."""
    files, root = reading.used, reading.listing.root
    source, plain = reading.plan.source, reading.plan.plain_folders
    origin, pattern = LABELS.read(source.settings), LABEL_PATTERN.read(source.settings)
    places = _places(files, root, plain)
    in_folders = any(folder for folder, _ in places.values())
    stems = {path: stem(path.name) for path in files}
    if {name.casefold() for name in stems.values()} == _SIDES.keys() and not in_folders:
        return [file._replace(part=_SIDES[stems[path].casefold()]) for path, file in files.items()], False
    marked = _by_pattern(stems, source) if pattern else [name.rpartition("__")[0] for name in stems.values()]
    by_name = origin == "name" or (origin in (None, "sheet") and not in_folders)
    named, stripped = [], False
    for (path, file), label in zip(files.items(), marked, strict=True):
        (folder, part), own = places[path.parts[:-1]], place_in(formats[path], path)
        if own.own_folders:
            folder = _without(place(path, root)[0].rsplit("/", own.own_folders)[0], plain)
        if source.labelled and path in unlabelled and not pattern:
            if origin == "folders" or (own.folder_is_label and by_name and origin != "name"):
                folder = folder or readable(path.parent.name)
            elif by_name and (origin == "name" or path != root or formats[path].title):
                # walk__b and walk_07 are of the class walk.
                label = label or stems[path].rstrip("0123456789_-. ()") or stems[path] * (path == root)
                stripped = True
        named.append(file._replace(folder=folder, part=part or own.part, name_label=readable(label)))
    telling = origin or any(marked) or len(files) == 1 or _differ([file.name_label for file in named])
    return named, bool(pattern or (stripped and telling))


def plain_folders(
    paths: Iterable[Path], root: Path, earlier: ImportPlan, general: bool = False
) -> tuple[str, ...]:
    """The levels at which all files have the same folder, such as Imgs.

    A single class keeps its first, unless that has a `general` name.
    """
    if earlier.kind:  # test data may hold only a part of the tree
        return earlier.plain_folders
    labels = {place(path, root)[0] for path in {path.parts[:-1]: path for path in paths}.values()}
    levels = [set(names) for names in zip(*(label.split("/") for label in labels - {""}), strict=False)]
    others = {name for names in levels if len(names) > 1 for name in names}
    single = len(labels - {""}) == 1 and not (general and _GENERAL.fullmatch(min(levels[0])))
    same = [name for names in levels[single:] if len(names) == 1 for name in names]
    return tuple(name for name in same if name not in others)


def _places(
    paths: Iterable[Path], root: Path, plain: Container[str]
) -> dict[tuple[str, ...], tuple[str, Part | None]]:
    found = {parent: place(path, root) for parent, path in {path.parts[:-1]: path for path in paths}.items()}
    return {parent: (_without(label, plain), part) for parent, (label, part) in found.items()}


def _without(label: str, plain: Container[str]) -> str:
    return "/".join(name for name in label.split("/") if name not in plain) or (
        "" if _GENERAL.fullmatch(label.partition("/")[0]) and plain else label.rpartition("/")[2]
    )


def _matched(matches: Iterable[re.Match[str] | None]) -> list[str]:
    return [readable(match[1]).strip() if match else "" for match in matches]


def _differ(names: Iterable[str]) -> bool:
    """scan_1, scan_2 and so on are numbered, not labelled."""
    return len(set(map(str.casefold, names))) > 1


def _by_pattern(stems: Mapping[Path, str], source: DataSource) -> list[str]:
    pattern = LABEL_PATTERN.read(source.settings) or ""
    if pattern.count("{label}") != 1 or pattern.count("*") > 4:
        text = f"The label pattern '{pattern}' needs {{label}} once and at most four *, as in *_{{label}}_*."
        raise KlguiError(text, "bad_label_pattern", _PATTERN_FIX)
    sides = (".*?".join(map(re.escape, side.split("*"))) for side in pattern.split("{label}"))
    matcher = re.compile("(.+?)".join(sides), re.IGNORECASE)
    names = _matched(matcher.fullmatch(name) or matcher.fullmatch(path.name) for path, name in stems.items())
    if source.labelled and not any(names):
        text = f"No file name fits the label pattern '{pattern}'. One of them is {next(iter(stems)).name}."
        raise KlguiError(text, "bad_label_pattern", _PATTERN_FIX)
    return names
