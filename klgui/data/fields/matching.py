"""Which rows of a sheet are about which sample. A cell may name it with or without folders and ending."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from klgui.core.text import natural_key
from klgui.data.fields.entries import Entry
from klgui.data.fields.sheets import Sheet
from klgui.data.folders import readable
from klgui.data.plan import SheetKey
from klgui.data.tables.files import SUFFIXES, stem

# A sheet may name the originals from which the samples were made.
_MEDIA = "png jpg jpeg tif tiff bmp gif webp heic heif pgm ppm dng cr2 nef czi nd2 lif mp4 avi mov mkv"
_ENDINGS = {*(suffix[1:] for suffix in SUFFIXES), *_MEDIA.split()}
_NUMBER = re.compile(r"0*(\d+)(?:\.0*)?")

Rank = tuple[int, bool, int]  # lower is more exact
Rows = frozenset[int]  # places among the sheet's rows


def parts_of(text: str) -> list[str]:
    return [part.strip() for part in text.replace("\\", "/").split("/") if part.strip() not in ("", ".")]


def without_ending(name: str) -> str:
    before, _, ending = name.rpartition(".")
    if not before or ending.lower() not in _ENDINGS:
        return name
    return without_ending(before) if ending.lower() == "gz" else before


def loose(name: str) -> str:
    """Without case and leading zeros, which spreadsheets drop."""
    folders, slash, last = name.casefold().rpartition("/")
    return folders + slash + (number[1] if (number := _NUMBER.fullmatch(last)) else last)


def short_forms(text: str) -> set[str]:
    """What a cell and a name that it refers to always have in common. Quick to compare."""
    last = (parts_of(text) or [""])[-1]
    return {loose(last), loose(without_ending(last))} - {""}


def is_known(cell: str, known: set[str]) -> bool:
    """Whether the cell can refer to one of the names whose short forms are `known`."""
    return not known.isdisjoint(short_forms(cell))


def known_cells(cells: Iterable[str], known: set[str]) -> int:
    return sum(is_known(cell, known) for cell in set(cells))


class ColumnIndex:
    """The rows of a column, by each way of writing their cells."""

    def __init__(self, cells: Iterable[str]) -> None:
        self._rows: dict[tuple[bool, str, str], list[int]] = {}
        self._deepest = 0
        for row, cell in enumerate(cells):
            parts = parts_of(cell)
            self._deepest = max(self._deepest, len(parts))
            for start in range(len(parts)):
                tail = "/".join(parts[start:])
                forms = {"exact": tail, "loose": loose(tail), "stem": loose(without_ending(tail))}
                for form, text in forms.items():
                    self._rows.setdefault((start > 0, form, text), []).append(row)

    def find(self, parts: Sequence[str], bare: str, own: int) -> tuple[Rank, list[int]] | None:
        """The rows that name a path most exactly. `bare` is its last part without the ending.

        A cell may add folders of its own before the `own` last parts, which lie within the data.
        """
        for depth in range(min(len(parts), self._deepest), 0, -1):
            tail, short = "/".join(parts[-depth:]), "/".join([*parts[-depth:-1], bare])
            forms = [("exact", tail), ("exact", short), ("loose", loose(tail)), ("loose", loose(short))]
            for longer in (False, True) if depth >= own else (False,):
                for tier, (form, text) in enumerate([*forms, ("stem", loose(short))]):
                    if rows := self._rows.get((longer, form, text)):
                        return (-depth, longer, tier), rows
        return None


class Reference(NamedTuple):
    """What a sample can be called by: the arguments of `ColumnIndex.find`."""

    parts: tuple[str, ...]
    bare: str
    own: int


def rows_about(sheet: Sheet, entries: Sequence[Entry], root: Path) -> list[Rows]:
    """For each entry."""
    main, *others = sheet.plan.keys

    def named_by(key: SheetKey) -> list[Rows]:
        return best_rows(ColumnIndex(key_cells(sheet, key.columns)), references(entries, root, key))

    rows = named_by(main)
    for key in others:
        rows = narrowed(sheet, rows, main, named_by(key), key)
    return rows


def key_cells(sheet: Sheet, columns: Sequence[int]) -> list[str]:
    if len(columns) == 1:
        return sheet.columns[columns[0]]
    return [_group_name(row) for row in zip(*(sheet.columns[column] for column in columns), strict=True)]


def references(entries: Sequence[Entry], root: Path, key: SheetKey) -> list[list[Reference]]:
    """For each entry. If its first finds no row, all its others are tried."""

    def plain(*names: str) -> list[Reference]:
        found = (tuple(parts_of(name)) for name in names)
        return [Reference(parts, without_ending(parts[-1]), len(parts)) for parts in found if parts]

    def of_file(path: Path) -> list[Reference]:
        within = max(len(path.parts) - len(root.parts), 1)
        return [Reference(tuple(parts_of(readable(str(path)))), readable(bare_name(path)), within)]

    if key.way == "file":
        files = {path: of_file(path) for path in {entry.path for entry in entries}}
        return [files[entry.path] for entry in entries]
    if key.way == "members":
        return [plain(_group_name(entry.members), *entry.members) for entry in entries]
    if key.way == "field":
        return [plain(entry.fields.get(key.header, "")) for entry in entries]
    return [plain(entry.id if key.way == "id" else entry.name) for entry in entries]


def narrowed(sheet: Sheet, rows: list[Rows], main: SheetKey, others: list[Rows], key: SheetKey) -> list[Rows]:
    """The rows that also agree in a second key. An empty cell stands for any that has no row of its own."""
    blank, main_blank = (
        Rows(row for row, cell in enumerate(sheet.columns[one.columns[0]]) if not cell) for one in (key, main)
    )
    return [own & other or own & blank or other & main_blank for own, other in zip(rows, others, strict=True)]


def best_rows(index: ColumnIndex, called: Sequence[Sequence[Reference]]) -> list[Rows]:
    """A row goes to the samples that it names most exactly: 007 not to the sample 7, if 007 exists."""
    looked_up = {one: index.find(*one) for one in {one for own in called for one in own}}
    best: dict[int, Rank] = {}
    for rank, rows in filter(None, looked_up.values()):
        for row in rows:
            best[row] = min(best.get(row, rank), rank)
    taken = {
        one: Rows(row for row in hit[1] if best[row] == hit[0]) if hit else Rows()
        for one, hit in looked_up.items()
    }
    found = ([taken[one] for one in own] for own in called)
    return [own[0] if own and own[0] else Rows().union(*own) for own in found]


def _group_name(members: Sequence[str]) -> str:
    return "+".join(sorted(filter(None, members), key=natural_key))


def bare_name(path: Path) -> str:
    return path.stem if stem(path.name) == path.name else stem(path.name)
