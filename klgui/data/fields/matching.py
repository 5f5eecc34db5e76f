"""Which rows of a sheet are about which sample, by the keys that its plan names."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from klgui.core.text import natural_key
from klgui.data.fields.entries import Entry
from klgui.data.fields.references import ColumnIndex, Rank, parts_of, without_ending
from klgui.data.fields.sheets import Sheet
from klgui.data.folders import readable
from klgui.data.plan import SheetKey
from klgui.data.tables.files import stem

Rows = frozenset[int]  # places among the sheet's rows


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
    looked_up = {
        one: index.find(one.parts, one.bare, one.own) for one in {one for own in called for one in own}
    }
    best: dict[int, Rank] = {}
    for rank, rows in filter(None, looked_up.values()):
        for row in rows:
            best[row] = min(best.get(row, rank), rank)
    taken = {
        one: Rows(row for row in hit[1] if best[row] == hit[0]) if hit else Rows()
        for one, hit in looked_up.items()
    }
    return [
        taken[own[0]] or Rows().union(*map(taken.__getitem__, own[1:])) if own else Rows() for own in called
    ]


def _group_name(members: Sequence[str]) -> str:
    return "+".join(sorted(filter(None, members), key=natural_key))


def bare_name(path: Path) -> str:
    return path.stem if stem(path.name) == path.name else stem(path.name)
