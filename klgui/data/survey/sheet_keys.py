"""Which columns of a sheet name the samples: those that match."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from klgui.core.diagnostics import SetOption
from klgui.core.errors import AmbiguousInputError, KlguiError
from klgui.core.parameters import Settings
from klgui.core.text import listed
from klgui.data.fields.entries import Entry, field_names
from klgui.data.fields.matching import Rows, bare_name, best_rows, key_cells, narrowed, references
from klgui.data.fields.references import ColumnIndex, short_forms, without_ending
from klgui.data.fields.sheets import Sheet
from klgui.data.folders import readable
from klgui.data.plan import FILE_NAME, FOLDER, SheetKey
from klgui.data.settings import LABEL_KEY
from klgui.data.text.cells import is_number
from klgui.data.text.words import names_files, names_individuals, names_keys, place_of, rank, word

_MEMBER_HEADER = re.compile(r"(id|person|ped|pedestrian|member|partner)(id)?[\dab]?")


@dataclass(frozen=True, eq=False)
class _Candidate:
    key: SheetKey
    header_score: int  # how plainly the header says that it names the samples, from -1 to 3
    rows: list[Rows]  # per entry

    @cached_property
    def score(self) -> int:
        """How many samples, or sets of them, it tells apart."""
        return len(set(filter(None, self.rows)))


def known_names(entries: Sequence[Entry]) -> set[str]:
    """The short forms of all that the entries can be called by."""
    paths = {entry.path.name: entry.path for entry in entries}.values()
    names = {readable(name) for path in paths for name in (path.name, bare_name(path))}
    names |= {name for entry in entries for name in (entry.id, *entry.members)}
    return {form for name in names for form in short_forms(name)}


def find_keys(sheet: Sheet, entries: Sequence[Entry], root: Path, settings: Settings) -> tuple[SheetKey, ...]:
    """The main one first; none if no column names any sample."""
    found = [one for one in _candidates(sheet, entries, root) if one.score]
    # A field joins by itself only where the sheet has one row for each of its values.
    leading = [one for one in found if one.key.way != "field" or max(map(len, one.rows)) == 1]
    if wanted := LABEL_KEY.read(settings):
        if (column := place_of(wanted, sheet.headers)) is None:
            text = f"{sheet.name} has no column '{wanted}'. Its headers are {listed(sheet.headers, 20)}."
            raise KlguiError(text, "unknown_column", SetOption(LABEL_KEY.key, sheet.headers, advice=""))
        leading = [one for one in found if column in one.key.columns]
    if not leading:
        return ()
    main = _main_key(sheet, leading)
    used, rows = [main.key], main.rows
    for one in sorted(found, key=lambda one: (-one.header_score, -one.score)):
        fresh = one.key.way == "field" or all(one.key.way != other.way for other in used)
        fresh = fresh and all(one.key.columns != other.columns for other in used)
        if fresh and (fewer := _narrowed(sheet, rows, one, main.key)):
            used, rows = [*used, one.key], fewer
    return tuple(used)


def _main_key(sheet: Sheet, found: Sequence[_Candidate]) -> _Candidate:
    """A counter matches files like 1.png as well as their own column does, so a plain header comes first."""
    most = max(one.score for one in found)
    good = (one for one in found if 2 * one.score >= most)
    best, *others = sorted(good, key=lambda one: (-one.header_score, -one.score))
    rivals = [
        one
        for one in others
        if (one.key.way, one.header_score) == (best.key.way, best.header_score)
        and one.score >= 0.8 * best.score
        and any(own and other and own != other for own, other in zip(best.rows, one.rows, strict=True))
    ]
    if rivals:
        headers = [sheet.headers[one.key.columns[0]] for one in (best, *rivals)]
        question = f"In {sheet.name}, the columns {listed(headers)} could each name the samples."
        raise AmbiguousInputError(question, LABEL_KEY.key, headers, sheet.name)
    return best


def _narrowed(sheet: Sheet, rows: list[Rows], second: _Candidate, main: SheetKey) -> list[Rows] | None:
    """The rows that also agree in a second column, where the main one is not enough: a file and an id."""
    matched = Rows().union(*set(rows))
    several = max(map(len, rows)) > 1
    shared = sum(map(len, rows)) > len(matched)
    plain = second.header_score >= 2 and second.key.way != "field"
    if not (shared and several) and not (plain and (shared or several)):
        return None
    fewer = narrowed(sheet, rows, main, second.rows, second.key)
    return fewer if fewer != rows and 2 * len(Rows().union(*fewer)) >= len(matched) else None


def _candidates(sheet: Sheet, entries: Sequence[Entry], root: Path) -> Iterator[_Candidate]:
    members = _member_columns(sheet) if any(entry.members for entry in entries) else ()
    places = [(column,) for column in range(len(sheet.headers)) if len(members) < 2 or column not in members]
    columns = {place: key_cells(sheet, place) for place in [*places, *[members] * (len(members) > 1)]}
    forms = {
        place: {form for cell in set(cells) for form in short_forms(cell)} for place, cells in columns.items()
    }
    indexes: dict[tuple[int, ...], ColumnIndex] = {}
    for way in _ways(entries):
        called = references(entries, root, way)
        names = {name for own in called for one in own for name in (one.parts[-1], one.bare)}
        known = {form for name in names for form in short_forms(name)}
        for place, cells in columns.items():
            if known.isdisjoint(forms[place]) or (len(place) > 1 and way.way != "members"):
                continue
            score = 3 if len(place) > 1 else _header_score(sheet, place[0], way.way, way.header)
            # Folders have no header to go by, and numbers would match them by chance.
            by_place = way.header.startswith((FOLDER, FILE_NAME)) and not all(map(is_number, cells))
            if way.way != "field" or score > 0 or by_place:
                if place not in indexes:
                    indexes[place] = ColumnIndex(cells)
                yield _Candidate(way._replace(columns=place), score, best_rows(indexes[place], called))


def _ways(entries: Sequence[Entry]) -> Iterator[SheetKey]:
    """All that the entries can be called by."""
    yield SheetKey((), "file")
    if id_header := next((entry.id_header for entry in entries if entry.id), ""):
        yield SheetKey((), "id", id_header)
        if any(entry.name != entry.id for entry in entries):
            yield SheetKey((), "name")
    if any(entry.members for entry in entries):
        yield SheetKey((), "members")
    for name in field_names(entries):
        yield SheetKey((), "field", name)


def _header_score(sheet: Sheet, column: int, way: str, own_header: str) -> int:
    header, cells = sheet.headers[column], sheet.columns[column]
    if sheet.is_unnamed(column):
        if sheet.has_header and all(map(is_number, cells)):
            return -1  # the row numbers that pandas and R write
        return int(column == 0 and way != "field")
    if own_header and word(header) == word(own_header):
        return 3
    if way == "file":
        endings = sum(without_ending(cell) != cell for cell in cells)
        return 2 if names_files(header) or 2 * endings > len(cells) else int(names_keys(header))
    if way == "id" and rank("sample", header) is not None and not names_individuals(header):
        return 2
    return int(way != "field" and names_keys(header))


def _member_columns(sheet: Sheet) -> tuple[int, ...]:
    if not sheet.has_header:
        return tuple(range(len(sheet.headers) - 1))
    return tuple(c for c, header in enumerate(sheet.headers) if _MEMBER_HEADER.fullmatch(word(header)))
