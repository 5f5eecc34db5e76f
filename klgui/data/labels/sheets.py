"""Sheets: tables with a row about each sample. Finding them, and reading them as text."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from klgui.core.diagnostics import SetOption
from klgui.core.errors import AmbiguousInputError, KlguiError
from klgui.core.parameters import Settings
from klgui.core.text import natural_key
from klgui.data.dataset import DataSource
from klgui.data.folders import is_hidden, readable
from klgui.data.labelling import ORIGIN
from klgui.data.labels.references import is_known, without_ending
from klgui.data.tables import roles
from klgui.data.tables.cells import TOTAL, clean_name, is_number, is_value
from klgui.data.tables.files import Table, filled_tabs, is_table, is_text, open_table
from klgui.data.tables.header import distinct_headers, split_rows, unnamed
from klgui.data.tables.settings import ENCODING, LABEL_TABLE, SHEET
from klgui.data.tables.units import known_unit

ALL_ROWS = 2_000_000
FIRST_ROWS = 400  # enough to tell whether a table is a sheet about the samples
_MOST_LOOKED_AT = 12
_LARGEST_LOOKED_AT = 4 * 2**20  # bytes, of a file that must be read whole to see its first rows
_PIECE = re.compile(r" @ ([\d.]+-[\d.]+ s|x\d+-\d+ y\d+-\d+)$")
_FILE_WORDS = {"file", "files", "filename", "filepath", "fname", "path", "image", "img", "photo", "picture"}


@dataclass(frozen=True, eq=False)
class Sheet:
    table: Table
    headers: tuple[str, ...]
    columns: list[list[str]]  # cleaned cells, per header
    numbers: list[int]  # each row's number in the file, from 1
    has_header: bool

    @property
    def name(self) -> str:
        return self.table.name

    def is_unnamed(self, column: int) -> bool:
        return self.headers[column] == unnamed(column)

    @property
    def names_pieces(self) -> bool:
        """Whether its rows are about windows or tiles, which exist only after cutting."""
        firsts = (cells[:FIRST_ROWS] for cells in self.columns)
        return any(2 * sum(bool(_PIECE.search(cell)) for cell in cells) > len(cells) for cells in firsts)

    def known_cells(self, column: int, known: set[str]) -> int:
        return sum(is_known(cell, known) for cell in set(self.columns[column]))


def chosen_label_table(root: Path, source: DataSource) -> Path | None:
    """The sheet that the settings name: in the data's folder, by its path, or beside the data."""
    name = LABEL_TABLE.read(source.settings)
    if not name or not source.labelled:
        return None
    beside = (root.parent, Path(source.location).expanduser().absolute().parent)
    places = [(root if root.is_dir() else root.parent) / name, Path(name).expanduser().absolute()]
    for path in (*places, *(folder / name for folder in beside)):
        if path.is_file():
            return path
    text = f"The table of labels {name} does not exist."
    raise KlguiError(text, "missing_sheet", SetOption(LABEL_TABLE.key, advice=""))


def is_about_pieces(path: Path | None, settings: Settings) -> bool:
    return path is not None and read_sheet(path, settings, set(), FIRST_ROWS).names_pieces


def names_files(header: str) -> bool:
    return roles.word(header) == "name" or not _FILE_WORDS.isdisjoint(roles.tokens(header))


def names_keys(header: str) -> bool:
    return names_files(header) or roles.rank("sample", header) is not None or roles.names_ids(header)


def read_sheet(path: Path, settings: Settings, known: set[str], most_rows: int = ALL_ROWS) -> Sheet:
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
        if not is_text(path) and path.stat().st_size > _LARGEST_LOOKED_AT:
            return None
        sheet = read_sheet(path, settings, known, FIRST_ROWS)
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


def tables_near(root: Path, inside: Sequence[Path], location: Path) -> list[Path]:
    """Where a sheet may be: among the files `inside` the data, the shallowest first, and then beside it."""
    beside = []
    for folder in dict.fromkeys([root.parent, location.parent]):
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
    own = {key: value for key, value in settings.items() if key == ENCODING.key}
    tabs = filled_tabs(path, name)
    tabs = [tab for tab in tabs if tab.strip().casefold() == wanted] or tabs
    return [
        open_table(path, name, own | ({SHEET.key: t} if t else {}), None, most_rows) for t in tabs or [""]
    ]


def _parsed(table: Table, known: set[str]) -> Sheet:
    lines = [line.replace("\n", " ").replace("\0", "") for line in table.head]  # a cell may hold a line break
    rows = [list(map(clean_name, row)) for row in split_rows(table, lines, _separator(table, lines[:200]))]
    filled = [(number, row) for number, row in enumerate(rows, 1) if any(row)]
    place = _header_place([row for _, row in filled[:200]], known)
    names = [] if place is None else [" ".join(name.split()) for name in filled[place][1]]
    header = filled[place][1] if place is not None else None
    body = [(number, row) for number, row in filled[0 if place is None else place + 1 :] if row != header]
    if header and body and all(_is_unit(cell) and not is_known(cell, known) for cell in body[0][1] if cell):
        del body[0]
    if body and TOTAL.match(body[-1][1][0]) and not is_known(body[-1][1][0], known):
        del body[-1]
    width = max((len(row) for _, row in body), default=0)
    if header and len(body) > 1 and all(len(row) == len(names) + 1 and row[-1] for _, row in body):
        names = ["", *names]  # R writes a name before each row, and no header above it
    columns = [[row[c] if c < len(row) else "" for _, row in body] for c in range(max(width, len(names)))]
    headers = distinct_headers((names + [""] * width)[: len(columns)])
    if ORIGIN in headers:  # klgui wrote it, with an apostrophe before all that looks like a formula
        columns = [[re.sub(r"^'(?=[=+@-])", "", cell) for cell in column] for column in columns]
    return Sheet(table, headers, columns, [number for number, _ in body], place is not None)


def _separator(table: Table, first_lines: Sequence[str]) -> str:
    """The mark that cuts most rows into equally many cells. Titles and remarks mislead DuckDB's sniffer."""
    lines = [line for line in first_lines if line.strip()]

    def agreeing(mark: str) -> int:
        widths = Counter(len(row) for row in split_rows(table, lines, mark) if len(row) > 1)
        return max(widths.values(), default=0)

    if table.separator:
        return table.separator
    # Commas also stand in titles and numbers, so another mark wins where it does nearly as well.
    best = max("\t;|", key=agreeing)
    best = best if agreeing(best) >= 0.8 * agreeing(",") else ","
    return best if 3 * agreeing(best) >= len(lines) else " "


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
    return names_keys(cell) or roles.names_classes(cell) or roles.names_circumstances(cell)


def _is_unit(cell: str) -> bool:
    return cell in ("-", "g", "kg", "%") or cell[0] + cell[-1] in ("()", "[]") or known_unit(cell) is not None
