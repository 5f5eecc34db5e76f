"""Which tables are sheets about the samples, and where a sheet has its header."""

import re
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from statistics import median

from klgui.core.errors import AmbiguousInputError, KlguiError
from klgui.core.parameters import Settings
from klgui.core.text import natural_key
from klgui.core.units import known_unit
from klgui.data.fields.references import is_known, without_ending
from klgui.data.fields.sheets import ALL_ROWS, Sheet, filled_rows, sheet_of
from klgui.data.folders import Listing, is_hidden, readable
from klgui.data.formats.arrays import as_lines
from klgui.data.plan import SheetPlan
from klgui.data.settings import ENCODING, SHEET
from klgui.data.tables.files import Table, filled_tabs, is_table, is_text, open_table, separator_of
from klgui.data.text.cells import TOTAL, is_number, is_value
from klgui.data.text.words import names_circumstances, names_classes, names_files, names_keys

FIRST_ROWS = 400  # enough to tell whether a table is a sheet about the samples
LARGEST_LOOKED_AT = 4 * 2**20  # bytes, of a file that must be read whole to see its first rows
_MOST_LOOKED_AT = 12
_PIECE = re.compile(r" @ ([\d.]+-[\d.]+ s|x\d+-\d+ y\d+-\d+)$")


def look_at_sheet(path: Path, settings: Settings, known: set[str], most_rows: int = ALL_ROWS) -> Sheet:
    """`known` holds the short forms of the samples' names. They tell the data from titles and other tabs."""
    sheets = [_parsed(table, known) for table in _tabs(path, settings, most_rows)]
    if len(sheets) == 1:
        return sheets[0]
    fit = [
        max((sheet.known_cells(c, known) for c in range(len(sheet.headers))), default=0) for sheet in sheets
    ]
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
        if not cells or (all(map(is_number, cells)) and not names_keys(header)):
            continue
        distinct, matches = len(set(cells)), sheet.known_cells(column, known)
        # Where each folder has its own 1.png, names recur, but there is still a row for each sample.
        once = 2 * distinct > len(cells) or (names_files(header) and len(cells) <= 1.2 * samples)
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
    words = (root.stem.casefold(), "sheet", "label", "meta", "sample", "info")
    beside = sorted(
        filter(is_table, beside),
        key=lambda path: (not any(word in path.name.casefold() for word in words), natural_key(path.name)),
    )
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
    if (
        header_row
        and body
        and all(_is_unit(cell) and not is_known(cell, known) for cell in body[0][1] if cell)
    ):
        left_out.append(body[0][0])
    if body and TOTAL.match(body[-1][1][0]) and not is_known(body[-1][1][0], known):
        left_out.append(body[-1][0])
    plan = SheetPlan("", table.encoding, table.sheet, separator, header_row, tuple(left_out))
    return sheet_of(table, rows, plan)


def piece_column(sheet: Sheet) -> int | None:
    """The column that names windows or tiles, which exist only after cutting."""
    firsts = enumerate(cells[:FIRST_ROWS] for cells in sheet.columns)
    return next(
        (c for c, cells in firsts if 2 * sum(map(bool, map(_PIECE.search, cells))) > len(cells)), None
    )


def _header_place(rows: Sequence[Sequence[str]], known: set[str]) -> int | None:
    """Of the rows before the data, the one that is most like a header; None if the data comes first."""
    usual = median(sum(map(bool, row)) for row in rows) if rows else 0
    scores = {}
    for place, row in enumerate(rows):
        cells = list(filter(None, row))
        if len(cells) < max(usual - 1, 2):
            continue  # a title
        words = sum(map(_is_header_word, cells))
        if words < 2 and any(is_known(cell, known) for cell in cells):
            break
        # A header's words do not come again further down, as a class does.
        below = (
            pair for other in rows[place + 1 :] if other != row for pair in zip(row, other, strict=False)
        )
        if words > 1 or not (any(map(is_value, cells)) or any(own and own == cell for own, cell in below)):
            scores[place] = words, len(cells)
        if scores and any(without_ending(cell) != cell for cell in cells):
            scores.pop(place, None)
            break
    return max(scores, key=scores.__getitem__, default=None)


def _is_header_word(cell: str) -> bool:
    # Names like img_01 are data.
    if len(cell.split()) > 3 or without_ending(cell) != cell or re.search(r"\d", cell):
        return False
    return names_keys(cell) or names_classes(cell) or names_circumstances(cell)


def _is_unit(cell: str) -> bool:
    return cell in ("-", "g", "kg", "%") or cell[0] + cell[-1] in ("()", "[]") or known_unit(cell) is not None


def is_named_after(sheet: Path, folder: Path) -> bool:
    """As `Labels of Set 1.csv` is after `Set 1`, and not after `Set 12`."""
    return bool(re.search(rf"(?<![^\W_]){re.escape(folder.stem)}(?![^\W_])", sheet.stem, re.IGNORECASE))
