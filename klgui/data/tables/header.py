"""The top of a table: the row that names the columns, and the rows of units under it."""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from klgui.core.diagnostics import SetOption
from klgui.core.errors import KlguiError
from klgui.core.limits import MAX_TABLE_COLUMNS
from klgui.core.parameters import Settings
from klgui.data.revision import READING
from klgui.data.tables.cells import MISSING, is_number, is_value, unsigned
from klgui.data.tables.database import Database
from klgui.data.tables.files import Table
from klgui.data.tables.formats import DEEPLABCUT, Format, recognise
from klgui.data.tables.roles import count_roles, split_header
from klgui.data.tables.settings import HEADER_ROW, SEPARATOR, SEPARATORS
from klgui.data.tables.units import known_unit

_SEARCHED_ROWS = 100
_SEPARATORS = re.compile(r"[,;\t|]")
_CLOSED = re.compile(r"[^;\s], ?;\n|\w;\n")
_LATE_MINUS = re.compile(r"-(?<=\d-)(?!\w)")


@dataclass(frozen=True)
class HeaderInfo:
    format: Format
    separator: str
    header_row: int  # from 1; 0 where there is none
    data_start: int  # rows before the data
    headers: tuple[str, ...]  # distinct and never empty
    units: tuple[str, ...]
    rows: list[list[str]]  # the first rows of data that are not blank, as wide as the headers
    # (place, sign) where numbers have one, or brackets or a trailing minus. `rows` has them without.
    signs: tuple[tuple[int, str], ...] = ()
    closed: bool = False  # each row ends in a semicolon that is no separator


def unnamed(place: int) -> str:
    return f"Column {place + 1}"


def split_rows(table: Table, rows: Sequence[str], separator: str) -> list[list[str]]:
    texts = [row.lstrip("\ufeff").rstrip("\n") for row in rows]
    if separator == " ":
        texts = [" ".join(text.split()) for text in texts]
    try:
        return [
            next(csv.reader([text], delimiter=separator, skipinitialspace=True))
            if '"' in text
            else text.split(separator)
            for text in texts
        ]
    except csv.Error as error:
        problem = f"{table.name} cannot be read as a table: {error}."
        raise KlguiError(problem, "damaged_file", file=table.name) from error


def read_header(
    table: Table, settings: Settings, database: Database, named: Sequence[str] = ()
) -> HeaderInfo:
    """Find the header, the separator and the format. `named` are headers that the user has given roles."""
    revision = READING.read(settings)
    header_row = 1 if table.types or table.format else HEADER_ROW.read(settings)
    if revision > 1 and (info := _pose_header(table, header_row)):
        return info
    start = 0
    if header_row is None:
        header_row, start = _find_header(table.head, named)
    if header_row > len(table.head):
        text = f"{table.name} ends before row {header_row}, which is set as its header row."
        raise KlguiError(text, "bad_header_row", SetOption(HEADER_ROW.key, advice=""), table.name)
    start = header_row or start
    chosen = SEPARATOR.read(settings)
    separator = table.separator or (SEPARATORS[chosen] if chosen else None)
    if separator is None:
        lines = [table.head[start - 1]] if header_row else [r for r in table.head[start:] if r.strip()][:20]
        separator = database.separator(re.sub(r"\d+", "0", "".join(lines).lstrip("\ufeff")))
    lines = table.head[start:]
    closed = revision > 1 and separator != ";" and all(_CLOSED.search(line) for line in lines[:3] or [""])
    body = split_rows(table, [line.rstrip(";\n") for line in lines] if closed else lines, separator)
    names = _names(table, header_row, separator) if header_row else []
    if closed and names:
        names[-1] = names[-1].rstrip(";")
    units = [split_header(name)[1] for name in names]
    repeated = recognise(table.path.name, names, (), revision).repeats_header
    below = _rows_under_header(body, repeated) if header_row and not (table.types or table.format) else 0
    if revision > 1 and any(unsigned(cell) for row in body[:below] for cell in row):
        below = 0
    for row in body[:below]:
        for place, cell in enumerate(map(str.strip, row[: len(units)])):
            bracketed = re.fullmatch(r"[(\[](.*)[)\]]", cell)
            if bracketed or (below == 1 and cell != "-") or (row is body[below - 1] and known_unit(cell)):
                units[place] = bracketed[1] if bracketed else cell or units[place]
    rows = [row for row in body[below:] if "".join(row).strip()]
    if not header_row:
        names = units = [""] * max(map(len, rows[:20]), default=0)
    elif _has_row_names(rows, len(names)):
        names, units = ["", *names], ["", *units]
    while names and not names[-1] and not any("".join(row[len(names) - 1 :]).strip() for row in rows):
        names = names[:-1]
    width = len(names)
    if width > MAX_TABLE_COLUMNS:
        text = f"{table.name} has {width:,} columns and the limit is {MAX_TABLE_COLUMNS:,}."
        raise KlguiError(text, "too_many_columns", file=table.name)
    rows = [row if len(row) == width else (row + [""] * width)[:width] for row in rows]
    first_row = rows[0] if rows else ()
    form = table.format or recognise(table.path.name, names if header_row else (), first_row, revision)
    if form.columns:
        names, units = map(list, zip(*form.columns, strict=True))
    signs = _take_signs(rows, "".join(lines[below:])) if revision > 1 else {}
    units = [unit or signs.get(place, "") for place, unit in enumerate(units[:width])]
    headers, signed = distinct_headers(names), tuple(signs.items())
    return HeaderInfo(form, separator, header_row, start + below, headers, tuple(units), rows, signed, closed)


def _pose_header(table: Table, chosen_row: int | None) -> HeaderInfo | None:
    """DeepLabCut names each column in several rows."""
    if not (match := re.match(r'\ufeff?"?scorer"?([,;\t])', table.head[0])):
        return None
    rows = split_rows(table, table.head, match[1])
    count, names = DEEPLABCUT.header(rows[:4])
    if not count or chosen_row not in (None, count):
        return None
    rows = [(row + [""] * len(names))[: len(names)] for row in rows[count:] if "".join(row).strip()]
    return HeaderInfo(DEEPLABCUT, match[1], count, count, distinct_headers(names), ("",) * len(names), rows)


def _take_signs(rows: list[list[str]], text: str) -> dict[int, str]:
    """Write such numbers plainly. A column with two different signs stays text: 5 g is not 5 kg."""
    signs = {}
    negatives = "(" in text or _LATE_MINUS.search(text)
    for place in range(len(rows[0]) if rows else 0):
        if not negatives and all(is_number(row[place]) or not unsigned(row[place]) for row in rows[:3]):
            continue
        odd = [row for row in rows if not is_number(row[place]) and row[place].strip().lower() not in MISSING]
        read = [(row, found) for row in odd if (found := unsigned(row[place]))]
        found_signs = {sign for _, (_, sign) in read} - {""}
        if 2 * len(read) > len(odd) and len(found_signs) < 2:
            signs[place] = "".join(found_signs)
            for row, (number, _) in read:
                row[place] = number
    return signs


def _find_header(head: Sequence[str], named: Sequence[str]) -> tuple[int, int]:
    """The row that names most roles, or else has most words; 0 and the first row of data if none does."""
    best, best_score = 0, (0, -1)
    wanted = {name.casefold() for name in named}
    lines = [(number, line) for number, line in enumerate(head[:_SEARCHED_ROWS], 1) if line.strip()]
    first_data = None
    for (number, line), (_, following) in pairwise([*lines, (0, "")]):
        cells = _SEPARATORS.split(line)
        if len(cells) == 1 and (len(_spaced(line)) <= len(following.split()) + 1 or not following):
            cells = _spaced(line)
        cells = [cell for cell in (cell.strip(' "\n\ufeff') for cell in cells) if cell]
        words = [cell for cell in cells if not is_value(cell)]
        roles = count_roles(words) + sum(cell.casefold() in wanted for cell in words)
        if roles >= 4 or (roles >= 2 and number == 1 and any(map(is_value, _SEPARATORS.split(following)))):
            return number, 0
        if len(words) < len(cells) and roles < 2:
            if first_data is None and 2 * len(words) <= len(cells):
                first_data = number, len(cells)
        elif (score := (roles if roles > 1 else 0, len(words))) > best_score:
            best, best_score = number, score
    # A few words above wide rows of numbers are a title, and words below them a footer.
    if (
        first_data
        and not best_score[0]
        and (best > first_data[0] > 0 or best_score[1] == 1 < first_data[1] - 2)
    ):
        return (best, 0) if best and best_score[1] > first_data[1] else (0, first_data[0] - 1)
    return best, 0


def _spaced(line: str) -> list[str]:
    """The headers of a table with spaces between its cells. A unit belongs to the word before it."""
    found = re.findall(r'"([^"]*)"|(\S+(?:\s+[(\[][^()\[\]]*[)\]])?)', line.lstrip("\ufeff#% "))
    return [quoted or plain for quoted, plain in found]


def _names(table: Table, header_row: int, separator: str) -> list[str]:
    line = table.head[header_row - 1]
    names = _spaced(line) if separator == " " else split_rows(table, [line], separator)[0]
    return [" ".join(name.split()) for name in names]


def _rows_under_header(body: Sequence[Sequence[str]], repeated: bool) -> int:
    """How many rows of units or other names lie between the header and the data."""
    for count, row in enumerate(body[:4]):
        cells = [cell.strip().casefold() for cell in row]
        if any(map(is_value, cells)) or any(cell in MISSING for cell in cells if len(cell) > 1):
            above = [cell.strip() for row in body[:count] for cell in row]
            unit_like = any(known_unit(cell) or re.search(r"[(\[/°%]", cell) for cell in above)
            return count if count == 1 or unit_like or repeated else 0
    return 0


def _has_row_names(rows: Sequence[Sequence[str]], width: int) -> bool:
    """R writes a number before each row, and no header above it."""
    wider = all(len(row) == width + 1 and is_number(row[0]) for row in rows)
    return wider and len({row[0] for row in rows}) == len(rows) > 1 and any(row[-1].strip() for row in rows)


def distinct_headers(names: Sequence[str]) -> tuple[str, ...]:
    headers: dict[str, None] = {}
    for place, name in enumerate(names):
        name = name or unnamed(place)
        while name in headers:
            name += f" (column {place + 1})"
        headers[name] = None
    return tuple(headers)
