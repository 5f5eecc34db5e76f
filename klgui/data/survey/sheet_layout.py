"""Which tables are sheets about the samples, where they have their header, and which columns name them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from statistics import median

from klgui.core.diagnostics import SetOption
from klgui.core.errors import AmbiguousInputError, KlguiError
from klgui.core.parameters import Settings
from klgui.core.text import listed, natural_key
from klgui.core.units import known_unit
from klgui.data.fields.entries import Entry, field_names
from klgui.data.fields.matching import (
    ColumnIndex,
    Rows,
    bare_name,
    best_rows,
    is_known,
    key_cells,
    known_cells,
    narrowed,
    references,
    short_forms,
    without_ending,
)
from klgui.data.fields.sheets import ALL_ROWS, Sheet, filled_rows, sheet_of
from klgui.data.folders import Listing, is_hidden, readable
from klgui.data.formats.arrays import as_lines
from klgui.data.plan import FILE_NAME, FOLDER, SheetKey, SheetPlan
from klgui.data.settings import ENCODING, LABEL_KEY, SHEET
from klgui.data.tables.files import Table, filled_tabs, is_table, is_text, open_table, separator_of
from klgui.data.text import words
from klgui.data.text.cells import TOTAL, is_number, is_value

FIRST_ROWS = 400  # enough to tell whether a table is a sheet about the samples
LARGEST_LOOKED_AT = 4 * 2**20  # bytes, of a file that must be read whole to see its first rows
_MOST_LOOKED_AT = 12
_PIECE = re.compile(r" @ ([\d.]+-[\d.]+ s|x\d+-\d+ y\d+-\d+)$")
_MEMBER_HEADER = re.compile(r"(id|person|ped|pedestrian|member|partner)(id)?[\dab]?")


def look_at_sheet(path: Path, settings: Settings, known: set[str], most_rows: int = ALL_ROWS) -> Sheet:
    """`known` holds the short forms of the samples' names. They tell the data from titles and other tabs."""
    sheets = [_parsed(table, known) for table in _tabs(path, settings, most_rows)]
    if len(sheets) == 1:
        return sheets[0]
    fit = [max((known_cells(cells, known) for cells in sheet.columns), default=0) for sheet in sheets]
    best = [sheet for sheet, count in zip(sheets, fit, strict=True) if count == max(fit)]
    if len(best) > 1 and max(fit) and most_rows == ALL_ROWS:
        question = f"{best[0].name} has a table on several sheets. Which is it?"
        raise AmbiguousInputError(question, SHEET.key, [str(s.table.sheet) for s in best], best[0].name)
    return best[0]


def as_sheet_about(path: Path, settings: Settings, known: set[str], samples: int) -> Sheet | None:
    """The first rows of a table that plainly has a row for each of many samples; None for any other."""
    try:
        if not (is_text(path) or as_lines(path)) and path.stat().st_size > LARGEST_LOOKED_AT:
            return None
        sheet = look_at_sheet(path, settings, known, FIRST_ROWS)
    except (KlguiError, OSError):
        return None
    for column, header in enumerate(sheet.headers if len(sheet.headers) > 1 else ()):
        cells = [cell for cell in sheet.columns[column] if cell]
        # Any column of small numbers would match ids like 1, 2, 3.
        if not cells or (all(map(is_number, cells)) and not words.names_keys(header)):
            continue
        distinct, matches = len(set(cells)), known_cells(cells, known)
        # Where each folder has its own 1.png, names recur, but there is still a row for each sample.
        once = 2 * distinct > len(cells) or (words.names_files(header) and len(cells) <= 1.2 * samples)
        if once and matches and 2 * matches >= min(distinct, samples):
            return sheet
    return None


def tables_near(listing: Listing, inside: Sequence[Path]) -> list[Path]:
    """Where a sheet may be: among the files `inside` the data, the shallowest first, and then beside it."""
    root, beside = listing.root, []
    for folder in dict.fromkeys([root.parent, listing.location.parent]):
        try:
            beside += [path for path in folder.iterdir() if not is_hidden(path.name) and path != root]
        except OSError:
            continue  # a folder that cannot be listed offers nothing
    inside = sorted(filter(is_table, inside), key=lambda path: len(path.parts))
    # Among many, a sheet is most often called like the data, or for what it is.
    usual = (root.stem.casefold(), "sheet", "label", "meta", "sample", "info")
    beside = sorted(filter(is_table, beside), key=lambda path: natural_key(path.name))
    beside.sort(key=lambda path: not any(own in path.name.casefold() for own in usual))
    return list(dict.fromkeys([*inside[:_MOST_LOOKED_AT], *beside[:_MOST_LOOKED_AT]]))


def _tabs(path: Path, settings: Settings, most_rows: int) -> list[Table]:
    """The one table of a text file, or each tab of a workbook. The setting `sheet` may name one."""
    name, wanted = readable(path.name), str(SHEET.read(settings)).strip().casefold()
    tabs = filled_tabs(path, name)
    tabs = [tab for tab in tabs if tab.strip().casefold() == wanted] or tabs
    encoding = ENCODING.read(settings)
    return [open_table(path, name, encoding, tab or None, as_lines(path), most_rows) for tab in tabs or [""]]


def _parsed(table: Table, known: set[str]) -> Sheet:
    separator = table.separator or separator_of(table, table.head[:200])
    rows = filled_rows(table, separator)
    place = _header_place(list(islice(rows.values(), 200)), known)
    header_row = 0 if place is None else list(rows)[place]
    body = [(n, row) for n, row in rows.items() if n > header_row and row != rows.get(header_row)]
    left_out = []
    under = list(filter(None, body[0][1])) if header_row and body else []
    if under and all(_is_unit(cell) and not is_known(cell, known) for cell in under):
        left_out.append(body[0][0])
    if body and TOTAL.match(body[-1][1][0]) and not is_known(body[-1][1][0], known):
        left_out.append(body[-1][0])
    plan = SheetPlan("", table.encoding, table.sheet, separator, header_row, tuple(left_out))
    return sheet_of(table, rows, plan)


def piece_column(sheet: Sheet) -> int | None:
    """The column that names windows or tiles, which exist only after cutting."""
    firsts = enumerate(cells[:FIRST_ROWS] for cells in sheet.columns)
    found = (c for c, cells in firsts if 2 * sum(map(bool, map(_PIECE.search, cells))) > len(cells))
    return next(found, None)


def _header_place(rows: Sequence[Sequence[str]], known: set[str]) -> int | None:
    """Of the rows before the data, the one that is most like a header; None if the data comes first."""
    usual = median(sum(map(bool, row)) for row in rows) if rows else 0
    scores = {}
    for place, row in enumerate(rows):
        cells = list(filter(None, row))
        if len(cells) < max(usual - 1, 2):
            continue  # a title
        named = sum(map(_is_header_word, cells))
        if named < 2 and any(is_known(cell, known) for cell in cells):
            break
        # A header's words do not come again further down, as a class does.
        later = (other for other in rows[place + 1 :] if other != row)
        below = (pair for other in later for pair in zip(row, other, strict=False))
        if named > 1 or not (any(map(is_value, cells)) or any(own and own == cell for own, cell in below)):
            scores[place] = named, len(cells)
        if scores and any(without_ending(cell) != cell for cell in cells):
            scores.pop(place, None)
            break
    return max(scores, key=scores.__getitem__, default=None)


def _is_header_word(cell: str) -> bool:
    # Names like img_01 are data.
    if len(cell.split()) > 3 or without_ending(cell) != cell or re.search(r"\d", cell):
        return False
    return words.names_keys(cell) or words.names_classes(cell) or words.names_circumstances(cell)


def _is_unit(cell: str) -> bool:
    return cell in ("-", "g", "kg", "%") or cell[0] + cell[-1] in ("()", "[]") or known_unit(cell) is not None


def has_words(name: str, part: str) -> bool:
    """As `Labels of Set 1` has `Set 1`, and not `Set 12`."""
    return bool(re.search(rf"(?<![^\W_]){re.escape(part)}(?![^\W_])", name, re.IGNORECASE))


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
        if (column := words.place_of(wanted, sheet.headers)) is None:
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
    forms = {at: {form for cell in set(cells) for form in short_forms(cell)} for at, cells in columns.items()}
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
        if sheet.plan.header_row and all(map(is_number, cells)):
            return -1  # the row numbers that pandas and R write
        return int(column == 0 and way != "field")
    if own_header and words.word(header) == words.word(own_header):
        return 3
    if way == "file":
        endings = sum(without_ending(cell) != cell for cell in cells)
        return 2 if words.names_files(header) or 2 * endings > len(cells) else int(words.names_keys(header))
    if way == "id" and words.rank("sample", header) is not None and not words.names_individuals(header):
        return 2
    return int(way != "field" and words.names_keys(header))


def _member_columns(sheet: Sheet) -> tuple[int, ...]:
    if not sheet.plan.header_row:
        return tuple(range(len(sheet.headers) - 1))
    return tuple(c for c, header in enumerate(sheet.headers) if _MEMBER_HEADER.fullmatch(words.word(header)))
