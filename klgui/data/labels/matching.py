"""Which row of a sheet is about which sample. The key column is the one that matches."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from klgui.core.diagnostics import SetOption
from klgui.core.errors import AmbiguousInputError, KlguiError
from klgui.core.parameters import Settings
from klgui.core.text import listed, natural_key
from klgui.data.folders import readable
from klgui.data.labels.entries import Entry, field_names
from klgui.data.labels.names import FILE_NAME, FOLDER
from klgui.data.labels.references import ColumnIndex, Rank, parts_of, short_forms, without_ending
from klgui.data.labels.sheets import Sheet, names_files, names_keys
from klgui.data.tables import roles
from klgui.data.tables.cells import is_number
from klgui.data.tables.files import stem
from klgui.data.tables.settings import LABEL_KEY

_MEMBER_HEADER = re.compile(r"(id|person|ped|pedestrian|member|partner)(id)?[\dab]?")

Rows = frozenset[int]  # places among the sheet's rows


class _Reference(NamedTuple):
    """What a sample can be called by: the arguments of `ColumnIndex.find`."""

    parts: tuple[str, ...]
    bare: str
    own: int


@dataclass(frozen=True, eq=False)
class Key:
    """Columns of the sheet, read as naming the samples in one way."""

    columns: tuple[int, ...]  # several where they list the members of a group
    way: str  # file, id, name, members, or field
    plainness: int  # how plainly the header says so, from -1 to 3
    rows: list[Rows]  # per entry

    @cached_property
    def score(self) -> int:
        """How many samples, or sets of them, it tells apart."""
        return len(set(filter(None, self.rows)))


@dataclass(frozen=True)
class Match:
    keys: list[Key]  # the main one first
    rows: list[Rows]  # per entry

    @property
    def columns(self) -> list[int]:
        return [column for key in self.keys for column in key.columns]


def known_names(entries: Sequence[Entry]) -> set[str]:
    """The short forms of all that the entries can be called by."""
    paths = {entry.path.name: entry.path for entry in entries}.values()
    names = {readable(name) for path in paths for name in (path.name, _bare(path))}
    names |= {name for entry in entries for name in (entry.id, *entry.members)}
    return {form for name in names for form in short_forms(name)}


def match(sheet: Sheet, entries: Sequence[Entry], root: Path, settings: Settings) -> Match | None:
    """None if no column names any sample."""
    keys = [key for key in _keys(sheet, entries, root) if key.score]
    # A field joins by itself only where the sheet has one row for each of its values.
    leading = [key for key in keys if key.way != "field" or max(map(len, key.rows)) == 1]
    if wanted := LABEL_KEY.read(settings):
        if (column := roles.place_of(wanted, sheet.headers)) is None:
            text = f"{sheet.name} has no column '{wanted}'. Its headers are {listed(sheet.headers, 20)}."
            raise KlguiError(text, "unknown_column", SetOption(LABEL_KEY.key, sheet.headers, advice=""))
        leading = [key for key in keys if column in key.columns]
    if not leading:
        return None
    used = [_main_key(sheet, leading)]
    rows = used[0].rows
    for key in sorted(keys, key=lambda key: (-key.plainness, -key.score)):
        fresh = key.way == "field" or all(key.way != other.way for other in used)
        fresh = fresh and all(key.columns != other.columns for other in used)
        if fresh and (narrowed := _narrowed(sheet, rows, key, used[0])):
            used, rows = [*used, key], narrowed
    return Match(used, rows)


def _main_key(sheet: Sheet, keys: Sequence[Key]) -> Key:
    """A counter matches files like 1.png as well as their own column does, so a plain header comes first."""
    most = max(key.score for key in keys)
    good = sorted(
        (key for key in keys if 2 * key.score >= most), key=lambda key: (-key.plainness, -key.score)
    )
    best = good[0]
    rivals = [
        key
        for key in good[1:]
        if (key.way, key.plainness) == (best.way, best.plainness)
        and key.score >= 0.8 * best.score
        and any(own and other and own != other for own, other in zip(best.rows, key.rows, strict=True))
    ]
    if rivals:
        headers = [sheet.headers[key.columns[0]] for key in (best, *rivals)]
        question = f"In {sheet.name}, the columns {listed(headers)} could each name the samples."
        raise AmbiguousInputError(question, LABEL_KEY.key, headers, sheet.name)
    return best


def _narrowed(sheet: Sheet, rows: list[Rows], key: Key, main: Key) -> list[Rows] | None:
    """The rows that also agree in a second column, where the main one is not enough: a file and an id."""
    matched = Rows().union(*set(rows))
    several = max(map(len, rows)) > 1
    shared = sum(map(len, rows)) > len(matched)
    plain = key.plainness >= 2 and key.way != "field"
    if not (shared and several) and not (plain and (shared or several)):
        return None
    # An empty cell stands for any file or id that has no row of its own.
    blank, main_blank = (
        Rows(row for row, cell in enumerate(sheet.columns[one.columns[0]]) if not cell) for one in (key, main)
    )
    narrowed = [
        own & other or own & blank or other & main_blank for own, other in zip(rows, key.rows, strict=True)
    ]
    return narrowed if narrowed != rows and 2 * len(Rows().union(*narrowed)) >= len(matched) else None


def _keys(sheet: Sheet, entries: Sequence[Entry], root: Path) -> Iterator[Key]:
    ways = _ways(entries, root)
    columns: dict[tuple[int, ...], list[str]] = {
        (column,): cells for column, cells in enumerate(sheet.columns)
    }
    listing = _member_columns(sheet) if any(entry.members for entry in entries) else ()
    if len(listing) > 1:
        rows = zip(*(columns.pop((column,)) for column in listing), strict=True)
        columns[listing] = [_group_name(row) for row in rows]
    forms = {
        place: {form for cell in set(cells) for form in short_forms(cell)} for place, cells in columns.items()
    }
    indexes: dict[tuple[int, ...], ColumnIndex] = {}
    for (way, header), references in ways.items():
        names = {name for own in references for one in own for name in (one.parts[-1], one.bare)}
        known = {form for name in names for form in short_forms(name)}
        for place, cells in columns.items():
            if known.isdisjoint(forms[place]) or (len(place) > 1 and way != "members"):
                continue
            plainness = 3 if len(place) > 1 else _plainness(sheet, place[0], way, header)
            # Folders have no header to go by, and numbers would match them by chance.
            by_place = header.startswith((FOLDER, FILE_NAME)) and not all(map(is_number, cells))
            if way != "field" or plainness > 0 or by_place:
                if place not in indexes:
                    indexes[place] = ColumnIndex(cells)
                yield Key(place, way, plainness, _best_rows(indexes[place], references))


def _ways(entries: Sequence[Entry], root: Path) -> dict[tuple[str, str], list[list[_Reference]]]:
    """By way and header: each entry's references. If the first finds no row, all the others are tried."""

    def plain(*names: str) -> list[_Reference]:
        found = (tuple(parts_of(name)) for name in names)
        return [_Reference(parts, without_ending(parts[-1]), len(parts)) for parts in found if parts]

    def of_file(path: Path) -> list[_Reference]:
        within = max(len(path.parts) - len(root.parts), 1)
        return [_Reference(tuple(parts_of(readable(str(path)))), readable(_bare(path)), within)]

    files = {path: of_file(path) for path in {entry.path for entry in entries}}
    ways = {("file", ""): [files[entry.path] for entry in entries]}
    if id_header := next((entry.id_header for entry in entries if entry.id), ""):
        ways["id", id_header] = [plain(entry.id) for entry in entries]
        if any(entry.name != entry.id for entry in entries):
            ways["name", ""] = [plain(entry.name) for entry in entries]
    if any(entry.members for entry in entries):
        ways["members", ""] = [plain(_group_name(entry.members), *entry.members) for entry in entries]
    for name in field_names(entries):
        ways["field", name] = [plain(entry.fields.get(name, "")) for entry in entries]
    return ways


def _best_rows(index: ColumnIndex, references: Sequence[Sequence[_Reference]]) -> list[Rows]:
    """A row goes to the samples that it names most exactly: 007 not to the sample 7, if 007 exists."""
    looked_up = {
        one: index.find(one.parts, one.bare, one.own) for one in {one for own in references for one in own}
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
        taken[own[0]] or Rows().union(*map(taken.__getitem__, own[1:])) if own else Rows()
        for own in references
    ]


def _plainness(sheet: Sheet, column: int, way: str, own_header: str) -> int:
    header, cells = sheet.headers[column], sheet.columns[column]
    if sheet.is_unnamed(column):
        if sheet.has_header and all(map(is_number, cells)):
            return -1  # the row numbers that pandas and R write
        return int(column == 0 and way != "field")
    if own_header and roles.word(header) == roles.word(own_header):
        return 3
    if way == "file":
        endings = sum(without_ending(cell) != cell for cell in cells)
        return 2 if names_files(header) or 2 * endings > len(cells) else int(names_keys(header))
    if way == "id" and roles.rank("sample", header) is not None and not roles.names_individuals(header):
        return 2
    return int(way != "field" and names_keys(header))


def _member_columns(sheet: Sheet) -> tuple[int, ...]:
    if not sheet.has_header:
        return tuple(range(len(sheet.headers) - 1))
    return tuple(c for c, header in enumerate(sheet.headers) if _MEMBER_HEADER.fullmatch(roles.word(header)))


def _group_name(members: Sequence[str]) -> str:
    return "+".join(sorted(filter(None, members), key=natural_key))


def _bare(path: Path) -> str:
    return path.stem if stem(path.name) == path.name else stem(path.name)
