"""The files that serve a folder's images: annotations, lists of a split, and sheets about single folders."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path, PureWindowsPath

from klgui.core.errors import KlguiError
from klgui.core.parameters import Settings
from klgui.data.fields.entries import Entry
from klgui.data.folders import Listing, sides_of_split
from klgui.data.images import boxes
from klgui.data.samples import Part
from klgui.data.survey.masks import by_stem, nearest, spread
from klgui.data.survey.sheet_keys import known_names
from klgui.data.survey.sheet_layout import as_sheet_about, is_named_after
from klgui.data.survey.sidecars import is_label_file
from klgui.data.tables.files import is_table, open_table

_SPLIT_LIST = re.compile(
    r"(train|test|val|valid|validation)(?:ing)?(?:[ _-]?(?:list|files|set|split))?\.(?:txt|lst)"
)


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
        beside = (
            own
            for own in below
            if own.parent in (path.parent, path.parent.parent) and is_named_after(path, own)
        )
        own = below.get(next(beside, path.parent if is_label_file(path) else path), [])
        if own and as_sheet_about(path, settings, known_names([Entry("", image) for image in own]), len(own)):
            found |= dict.fromkeys(own, path)
    return found if len(set(found.values())) > 1 else {}
