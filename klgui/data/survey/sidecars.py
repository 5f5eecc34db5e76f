"""Files that serve others by their name and place: groups, labels, annotations and lists of a split."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path, PureWindowsPath

from klgui.core.errors import KlguiError
from klgui.core.parameters import Settings
from klgui.core.text import listed, natural_key
from klgui.data.fields.entries import Entry
from klgui.data.fields.sheets import ALL_ROWS
from klgui.data.folders import Listing, is_hidden, sides_of_split
from klgui.data.formats.base import Format, GroupedFormat
from klgui.data.images import boxes
from klgui.data.samples import Part
from klgui.data.survey.masks import by_stem, nearest, spread
from klgui.data.survey.sheet_layout import as_sheet_about, has_words, known_names
from klgui.data.tables.files import SUFFIXES, Table, is_table, open_table, stem
from klgui.data.text.cells import is_number, whole_number

_GROUPS = re.compile(r"groups?(?![a-z])", re.IGNORECASE)
_LABELS = re.compile(r"(?i)(?<![a-z])(label|relation|relationship|annotation|metadata|classe)s?(?![a-z])")
_SPLIT_LIST = re.compile(
    r"(train|test|val|valid|validation)(?:ing)?(?:[ _-]?(?:list|files|set|split))?\.(?:txt|lst)"
)


def is_groups_file(path: Path) -> bool:
    return bool(_GROUPS.match(path.name)) and not is_label_file(path) and path.suffix.lower() in SUFFIXES


def is_label_file(path: Path) -> bool:
    return bool(_LABELS.search(path.name)) and path.name.lower().endswith(SUFFIXES)


def find_groups(
    tables: Iterable[tuple[Table, Format]],
) -> dict[Table, tuple[str, tuple[tuple[str, ...], ...]]]:
    """For each table that has a groups file: its name, and each group once, as its members' ids."""
    read, found = cache(_read_groups), {}
    for table, form in tables:
        if path := find_sidecar(table, filter(is_groups_file, _beside(table, form))):
            found[table] = path.name, read(path, form)
    return found


def find_label_files(
    tables: Iterable[tuple[Table, Format]], root: Path, others: Sequence[Path]
) -> dict[Path, Path]:
    """Table -> its file of labels: one beside a tracking file, or the only one of `others` in `root`."""
    at_top = [path for path in others if path.parent == root and is_label_file(path)]
    found = {}
    for table, form in tables:
        if path := find_sidecar(table, filter(is_label_file, _beside(table, form))):
            found[table.path] = path
        elif len(at_top) == 1 and (form.title or table.path.parent == root):
            found[table.path] = at_top[0]
    return found


def find_sidecar(table: Table, candidates: Iterable[Path]) -> Path | None:
    """The one of the candidates that is the table's: groups_ATC-1.dat goes with person_ATC-1_1000.csv."""
    found = [path for path in candidates if path != table.path and not is_hidden(path.name)]

    def tag(path: Path) -> str:
        return _LABELS.sub("", _GROUPS.sub("", stem(path.name), 1)).strip("_-. ")

    tagged = [p for p in found if tag(p) and re.search(rf"(?i){re.escape(tag(p))}(?!\d)", table.stem)]
    found = tagged or [path for path in found if len(found) == 1 or not tag(path)]
    if len(found) > 1:
        text = f"{listed(sorted(p.name for p in found))} could each belong to {table.name}. Keep one."
        raise KlguiError(text, "ambiguous_sidecar", file=table.name)
    return found[0] if found else None


def _beside(table: Table, form: Format) -> list[Path]:
    return sorted(table.path.parent.iterdir()) if isinstance(form, GroupedFormat) else []


def _read_groups(path: Path, form: GroupedFormat) -> tuple[tuple[str, ...], ...]:
    if not path.stat().st_size:
        return ()
    groups = {}
    lines = (open_table(path, path.name, most_rows=ALL_ROWS).text or "").splitlines()
    for number, line in enumerate(lines, 1):
        cells = line.lstrip("\ufeff").replace(",", " ").split()
        if not cells or cells[0].startswith("#") or (number == 1 and not any(map(is_number, cells))):
            continue
        ids = [whole_number(cell) for cell in cells]
        members = form.group_members(ids) if all(map(is_number, ids)) else None
        if members is None:
            text = f"Row {number} of {path.name} is not {form.group_line}: '{line.strip()[:60]}'."
            raise KlguiError(text, "bad_groups_file", file=path.name)
        if len(members) > 1:
            groups[tuple(sorted(members, key=natural_key))] = True
    return tuple(groups)


def _named(text: str, beside: Path, images: Mapping[str, Sequence[Path]]) -> Path | None:
    """The image that a file means by a name or a path, which may be one of another machine."""
    written = PureWindowsPath(text.strip())
    same = images.get(written.stem.casefold()) or images.get(written.name.casefold())
    return nearest(beside.parent.joinpath(*written.parts[bool(written.anchor) :]), same) if same else None


def find_annotations(images: Sequence[Path], others: Sequence[Path]) -> dict[Path, list[tuple[Path, str]]]:
    """For each image, the files with its boxes and its name in them. Of several formats, one is read."""
    stems = by_stem(images)
    named = [path for path in others if path.stem.casefold() in stems]
    texts = [path for path in named if path.suffix.lower() == ".txt"]
    is_yolo = all(map(boxes.is_yolo, spread(texts, 20))) and any(path.stat().st_size for path in texts)
    if own := list(filter(boxes.is_voc, named)) or (texts if is_yolo else []):
        return {nearest(path, stems[path.stem.casefold()]): [(path, "")] for path in own}
    found: dict[Path, list[tuple[Path, str]]] = {}
    for path in filter(boxes.is_coco, [path for path in others if path not in set(named)][:200]):
        for name in boxes.read_boxes(path, path.name, ()):
            if image := _named(name, path, stems):
                found.setdefault(image, []).append((path, name))
    return found


def find_class_names(others: Sequence[Path]) -> tuple[str, ...]:
    lists = (boxes.class_names(path) for path in others if boxes.CLASS_LISTS.fullmatch(path.name))
    return next(filter(None, lists), ())


def find_split(images: Sequence[Path], others: Sequence[Path]) -> dict[Path, tuple[Part, Path]]:
    """Each listed image's side, and the list that says so. Of several sets of lists, the first is read."""
    lists = {path: own[1] for path in others if (own := _SPLIT_LIST.fullmatch(path.name.lower()))}
    lists = {path: name for path, name in lists.items() if path.parent == next(iter(lists)).parent}
    sides, stems, found = sides_of_split(set(lists.values())), by_stem(images), {}
    for path, name in sorted(lists.items(), key=lambda item: sides.get(item[1]) == "test") if sides else ():
        for line in _lines(path):
            if image := _named(line, path, stems) or _named(line.split()[0], path, stems):
                found[image] = sides[name], path
    return found if len({side for side, _ in found.values()}) == 2 else {}


def _lines(path: Path) -> Iterator[str]:
    try:
        with open_table(path, path.name).opened() as (file, _):
            yield from filter(str.strip, file)
    except KlguiError:  # an empty list names no image
        return


def find_sheets_of_folders(
    images: Sequence[Path], others: Sequence[Path], listing: Listing, settings: Settings
) -> dict[Path, Path]:
    """Each image's sheet, where several folders have one each: in them, or called after them."""
    tables, found = list(filter(is_table, others))[:200], dict[Path, Path]()
    below: dict[Path, list[Path]] = {}
    for image in images if len(tables) > 1 else ():
        for folder in image.parents[: len(image.parts) - len(listing.folder.parts) - 1]:
            below.setdefault(folder, []).append(image)
    for path in tables:
        near = (own for own in below if own.parent in (path.parent, path.parent.parent))
        beside = (own for own in near if has_words(path.stem, own.stem))
        own = below.get(next(beside, path.parent if is_label_file(path) else path), [])
        if own and as_sheet_about(path, settings, known_names([Entry("", image) for image in own]), len(own)):
            found |= dict.fromkeys(own, path)
    return found if len(set(found.values())) > 1 else {}
