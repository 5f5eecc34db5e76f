"""Files that serve others by their name and place: groups, labels, masks, annotations and lists."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path, PureWindowsPath
from typing import TypeVar

import numpy as np

from klgui.core.errors import KlguiError
from klgui.core.parameters import Settings
from klgui.core.text import listed, natural_key
from klgui.data.fields.entries import Entry
from klgui.data.fields.sheets import ALL_ROWS
from klgui.data.folders import Listing, is_hidden, sides_of_split
from klgui.data.formats.base import Format, GroupedFormat
from klgui.data.images import boxes
from klgui.data.images.decoding import UnusableImageError
from klgui.data.images.masks import as_parts, values_of
from klgui.data.plan import MaskValues
from klgui.data.samples import Part
from klgui.data.survey.sheet_layout import as_sheet_about, has_words, known_names
from klgui.data.tables.files import SUFFIXES, Table, is_table, open_table, stem
from klgui.data.text.cells import is_number, whole_number

_GROUPS = re.compile(r"groups?(?![a-z])", re.IGNORECASE)
_LABELS = re.compile(r"(?i)(?<![a-z])(label|relation|relationship|annotation|metadata|classe)s?(?![a-z])")
_SPLIT_LIST = re.compile(
    r"(train|test|val|valid|validation)(?:ing)?(?:[ _-]?(?:list|files|set|split))?\.(?:txt|lst)"
)
T = TypeVar("T")

_MASK = r"(?:cp_|first|gt_?)?(?:masks?|seg(?:mentation)?s?|gt|labels?|labelids|annotations?|anno|trimaps?)"
_MASK_AFFIX = re.compile(rf"[ ._-]{_MASK}(?:[ _-]?\d{{1,2}})?$|^{_MASK}[ _-]|_?mask$", re.IGNORECASE)
_MASK_FOLDER = re.compile(rf"(?i)(?<![a-z])(?:{_MASK}|ground[ _-]?truths?)(?![a-z])|segmentation|masks$")
_FLAT = 0.8  # of the pixels are like their neighbours
_SMALLEST_OBJECT = 0.02  # of its image. Smaller marks are defects.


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
        if path := _sidecar(table, filter(is_groups_file, _beside(table, form))):
            found[table] = path.name, read(path, form)
    return found


def find_label_files(
    tables: Iterable[tuple[Table, Format]], root: Path, others: Sequence[Path]
) -> dict[Path, Path]:
    """Table -> its file of labels: one beside a tracking file, or the only one of `others` in `root`."""
    at_top = [path for path in others if path.parent == root and is_label_file(path)]
    found = {}
    for table, form in tables:
        if path := _sidecar(table, filter(is_label_file, _beside(table, form))):
            found[table.path] = path
        elif len(at_top) == 1 and (form.title or table.path.parent == root):
            found[table.path] = at_top[0]
    return found


def _sidecar(table: Table, candidates: Iterable[Path]) -> Path | None:
    """The one of the candidates that is the table's: groups_ATC-1.dat goes with person_ATC-1_1000.csv."""
    found = [path for path in candidates if path != table.path and not is_hidden(path.name)]

    def tag(path: Path) -> str:
        return _LABELS.sub("", _GROUPS.sub("", stem(path.name), 1)).strip("_-. ")

    own = stem(table.path.name)
    tagged = [p for p in found if tag(p) and re.search(rf"(?i){re.escape(tag(p))}(?!\d)", own)]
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
    return _nearest(beside.parent.joinpath(*written.parts[bool(written.anchor) :]), same) if same else None


def find_annotations(images: Sequence[Path], others: Sequence[Path]) -> dict[Path, list[tuple[Path, str]]]:
    """For each image, the files with its boxes and its name in them. Of several formats, one is read."""
    stems = _by_stem(images)
    named = [path for path in others if path.stem.casefold() in stems]
    texts = [path for path in named if path.suffix.lower() == ".txt"]
    is_yolo = all(map(boxes.is_yolo, _spread(texts, 20))) and any(path.stat().st_size for path in texts)
    if own := list(filter(boxes.is_voc, named)) or (texts if is_yolo else []):
        return {_nearest(path, stems[path.stem.casefold()]): [(path, "")] for path in own}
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
    sides, stems, found = sides_of_split(set(lists.values())), _by_stem(images), {}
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


def _spread(items: Sequence[T], most: int) -> Sequence[T]:
    return items[:: len(items) // most + 1]


def _nearest(path: Path, others: Sequence[Path]) -> Path:
    """Of files with the same name, the one that shares most folders with it."""
    return max(others, key=lambda other: len({*other.parts} & {*path.parts}))


def _by_stem(paths: Iterable[Path]) -> dict[str, list[Path]]:
    found: dict[str, list[Path]] = {}
    for path in paths:
        found.setdefault(path.stem.casefold(), []).append(path)
    return found


def find_masks(images: Sequence[Path], root: Path) -> dict[Path, Path | None]:
    """Each mask with its photo. Names propose them, and the pixels of a few decide for all named alike."""
    parents = {path.parts[:-1] for path in images}
    folders = {own: _MASK_FOLDER.search("/".join(own[len(root.parts) :])) for own in parents}
    marked: dict[tuple[str, str], list[Path]] = {}
    for path in images:
        folder, affix = folders[path.parts[:-1]], _MASK_AFFIX.search(path.stem)
        marker = re.sub(r"[\W\d_]", "", affix[0].casefold()) if affix else ""
        marked.setdefault((folder[0].casefold() if folder else "", marker), []).append(path)
    photos = _by_stem(marked.pop(("", ""), []))
    found: dict[Path, Path | None] = {}
    for (_, affixed), paths in marked.items():
        stems = {path: _MASK_AFFIX.sub("", path.stem).casefold() for path in paths}
        pairs = {p: _nearest(p, photos[stem]) if stem in photos else None for p, stem in stems.items()}
        found |= pairs if _are_masks(pairs, bool(affixed)) else {}
    twins: dict[tuple[str, str], dict[Path, Path | None]] = {}  # the same name under two endings
    for same in (own for own in photos.values() if len(own) > 1):
        first: dict[Path, Path] = {}
        for path in same:
            if (other := first.setdefault(path.parent, path)) != path:
                twins.setdefault((path.suffix, other.suffix), {})[path] = other
                twins.setdefault((other.suffix, path.suffix), {})[other] = path
    return found | next((pairs for pairs in twins.values() if _are_masks(pairs, False)), {})


def _are_masks(pairs: Mapping[Path, Path | None], named_so: bool) -> bool:
    votes = []
    for mask, photo in _spread([(mask, photo) for mask, photo in pairs.items() if photo], 8):
        with suppress(UnusableImageError):
            own, other = values_of(mask), values_of(photo)
            unlike = named_so or _flatness(own) > _flatness(other) or own.min() == 0 < other.min()
            votes.append(own.shape == other.shape and _flatness(own) > _FLAT and unlike)
    return 2 * sum(votes) > len(votes) and 2 * sum(map(bool, pairs.values())) >= len(pairs)


def _flatness(values: np.ndarray) -> float:
    return float((np.diff(values) == 0).mean()) if values.shape[1] > 1 else 0.0


def _looked_at(masks: Iterable[Path]) -> list[np.ndarray]:
    found = []
    for path in masks:
        with suppress(UnusableImageError):
            found.append(values_of(path))
    return found


def mask_values(masks: Sequence[Path]) -> MaskValues:
    """The background lies along the edges. Without parts, each value numbers an object."""
    some = _looked_at(_spread(masks, 40))
    edges = Counter(value for own in some for value in np.r_[own[0], own[-1], own[:, 0], own[:, -1]].tolist())
    background = 0 if 0 in edges or not edges else edges.most_common(1)[0][0]
    counts = Counter[int]()
    numbered: list[int] = []  # the objects of each mask; 0 where its values do not count them
    for own in some:
        # Only values that fill an area count, and not those of a soft edge.
        inner = own[1:, 1:][(own[1:, 1:] == own[:-1, 1:]) & (own[1:, 1:] == own[1:, :-1])]
        values, sizes = np.unique(inner[inner != background], return_counts=True)
        counts.update(dict(zip(values.tolist(), sizes.tolist(), strict=True)))
        numbered += [len(values) if values[-1] <= 2 * len(values) else 0] if len(values) else []
    many = numbered and (np.median(numbered) > 4 or (len(set(numbered)) > 2 and np.max(numbered) > 3))
    if many and all(numbered):
        return MaskValues(background)
    parts = sorted(value for value, size in counts.most_common(4) if size > 0.03 * counts.total())
    beside = Counter(v for own in some for v in own[:, 1:][own[:, :-1] == background].tolist())
    return MaskValues(background, tuple(sorted(parts, key=lambda value: -beside[value])) or (255,))


def likely_use(masks_by_class: Mapping[str, Sequence[Path | None]], known: MaskValues) -> str:
    """A mask that is empty for a class, or has a value for each, would give the class away."""
    shares = []
    for masks in _spread(list(masks_by_class.values()), 20):
        some = _spread(masks, max(40 // len(masks_by_class), 4))
        own = [as_parts(values, known) for values in _looked_at(filter(None, some))]
        sizes = [np.bincount(parts.ravel(), minlength=len(known.parts) + 1)[1:] / parts.size for parts in own]
        if 4 * sum(bool(size.all()) for size in sizes) < 3 * len(some):
            return "where"
        shares += [size.sum() for size in sizes]
    return "parts" if np.quantile(shares, 0.15) > _SMALLEST_OBJECT else "where"
