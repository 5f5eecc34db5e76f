"""The top of a table: the row that names the columns, and the rows of units under it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from klgui.core.diagnostics import SetOption
from klgui.core.errors import KlguiError
from klgui.core.limits import MAX_TABLE_COLUMNS
from klgui.core.parameters import Settings
from klgui.core.units import known_unit
from klgui.data.formats import FORMATS, recognise
from klgui.data.formats.base import Format
from klgui.data.plan import DataSource, Layout
from klgui.data.settings import HEADER_ROW, SEPARATOR, SEPARATORS
from klgui.data.tables.files import Table, separator_of, split_rows
from klgui.data.text.cells import MISSING, distinct_headers, is_number, is_value, unsigned
from klgui.data.text.words import count_roles, split_header

_SEARCHED_ROWS = 100
_SEPARATORS = re.compile(r"[,;\t|]")
_CLOSED = re.compile(r"[^;\s], ?;\n|\w;\n")
_LATE_MINUS = re.compile(r"-(?<=\d-)(?!\w)")


@dataclass(frozen=True)
class HeaderInfo:
    table: Table
    format: Format
    layout: Layout  # as far as the header and the format tell
    header_row: int  # from 1; 0 where there is none
    data_start: int  # rows before the data
    rows: list[list[str]]  # the first rows of data that are not blank, as wide as the headers, without signs

    @property
    def headers(self) -> tuple[str, ...]:
        return self.layout.headers


def read_header(table: Table, source: DataSource) -> HeaderInfo:
    """Find the header, the separator and the format."""
    header_row = 1 if table.types or table.format else HEADER_ROW.read(source.settings)
    for form in FORMATS:
        if (own := form.header(table.head)) and header_row in (None, own[0]):
            count, separator, names = own
            rows = _as_wide(split_rows(table, table.head[count:], separator), len(names))
            layout = Layout(separator, distinct_headers(names), ("",) * len(names))
            return HeaderInfo(table, form, form.plan(layout, table.path, rows), count, count, rows)
    start = 0
    if header_row is None:
        header_row, start = _find_header(table.head, list(source.columns.values()))
    if header_row > len(table.head):
        text = f"{table.name} ends before row {header_row}, which is set as its header row."
        raise KlguiError(text, "bad_header_row", SetOption(HEADER_ROW.key, advice=""), table.name)
    separator = _separator(table, header_row, start, source.settings)
    return _under(table, header_row, header_row or start, separator)


def _separator(table: Table, header_row: int, start: int, settings: Settings) -> str:
    chosen = SEPARATOR.read(settings)
    if known := table.separator or (chosen and SEPARATORS[chosen]):
        return known
    if not header_row:
        return separator_of(table, table.head[start : start + 40])
    lines = table.head[header_row - 1 : header_row + 20]
    marks = "".join(mark for mark in "\t;|," if mark in lines[0])
    return marks if len(marks) == 1 else separator_of(table, lines, marks)


def _under(table: Table, header_row: int, start: int, separator: str) -> HeaderInfo:
    """What the header row and the rows from `start` on tell."""
    lines = table.head[start:]
    closed = separator != ";" and all(_CLOSED.search(line) for line in lines[:3] or [""])
    body = split_rows(table, [line.rstrip(";\n") for line in lines] if closed else lines, separator)
    names = _names(table, header_row, separator) if header_row else []
    if closed and names:
        names[-1] = names[-1].rstrip(";")
    below = _rows_under_header(body) if header_row and not (table.types or table.format) else 0
    units = _units(names, body[:below])
    rows = [row for row in body[below:] if "".join(row).strip()]
    if not header_row:
        names = units = [""] * max(map(len, rows[:20]), default=0)
    elif _has_row_names(rows, len(names)):
        names, units = ["", *names], ["", *units]
    while names and not names[-1] and not any("".join(row[len(names) - 1 :]).strip() for row in rows):
        names = names[:-1]
    if len(names) > MAX_TABLE_COLUMNS:
        text = f"{table.name} has {len(names):,} columns and the limit is {MAX_TABLE_COLUMNS:,}."
        raise KlguiError(text, "too_many_columns", file=table.name)
    rows = _as_wide(rows, len(names))
    form = table.format or recognise(table.path, names if header_row else (), rows[0] if rows else ())
    signs = _take_signs(rows, "".join(lines[below:]))
    units = [unit or signs.get(place, "") for place, unit in enumerate(units[: len(names)])]
    layout = Layout(
        separator, distinct_headers(names), tuple(units), closed=closed, signs=tuple(signs.items())
    )
    return HeaderInfo(table, form, form.plan(layout, table.path, rows), header_row, start + below, rows)


def _as_wide(rows: Sequence[list[str]], width: int) -> list[list[str]]:
    filled = (row for row in rows if "".join(row).strip())
    return [row if len(row) == width else (row + [""] * width)[:width] for row in filled]


def _units(names: Sequence[str], under: Sequence[Sequence[str]]) -> list[str]:
    """From the headers, or the rows under them."""
    units = [split_header(name)[1] for name in names]
    for row in under:
        for place, cell in enumerate(map(str.strip, row[: len(units)])):
            bracketed = re.fullmatch(r"[(\[](.*)[)\]]", cell)
            if bracketed or (len(under) == 1 and cell != "-") or (row is under[-1] and known_unit(cell)):
                units[place] = bracketed[1] if bracketed else cell or units[place]
    return units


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
    if above := _above_numbers(lines, best):
        return above, 0
    # A few words above wide rows of numbers are a title, and words below them a footer.
    (row, width), (roles, most_words) = first_data or (0, 0), best_score
    if not roles and (best > row > 0 or most_words == 1 < width - 2) and not (best and most_words > width):
        return 0, row - 1
    return best, 0


def _above_numbers(lines: Sequence[tuple[int, str]], best: int) -> int:
    """The row of words just above steady rows of as many numbers, unless the `best` row fits them."""
    rows = [(number, _SEPARATORS.split(line)) for number, line in lines]
    for place, (number, cells) in enumerate(rows[:-3]):
        below = [own for _, own in rows[place + 1 : place + 4]]
        if all(len(own) > 1 and all(map(is_value, own)) for own in below):
            fits = all(len(own) == len(cells) for own in below) and not any(map(is_value, cells))
            return number if fits and len(dict(rows).get(best, ())) != len(cells) else 0
    return 0


def _spaced(line: str) -> list[str]:
    """The headers of a table with spaces between its cells. A unit belongs to the word before it."""
    found = re.findall(r'"([^"]*)"|(\S+(?:\s+[(\[][^()\[\]]*[)\]])?)', line.lstrip("\ufeff#% "))
    return [quoted or plain for quoted, plain in found]


def _names(table: Table, header_row: int, separator: str) -> list[str]:
    line = table.head[header_row - 1]
    names = _spaced(line) if separator == " " else split_rows(table, [line], separator)[0]
    return [" ".join(name.split()) for name in names]


def _rows_under_header(body: Sequence[Sequence[str]]) -> int:
    """How many rows of units or other names lie between the header and the data."""
    for count, row in enumerate(body[:4]):
        cells = [cell.strip().casefold() for cell in row]
        if any(map(is_value, cells)) or any(cell in MISSING for cell in cells if len(cell) > 1):
            above = [cell.strip() for row in body[:count] for cell in row]
            if any(map(unsigned, above)):
                return 0  # numbers with a sign, such as $5
            unit_like = any(known_unit(cell) or re.search(r"[(\[/°%]", cell) for cell in above)
            return count if count == 1 or unit_like or count_roles(above) > 2 else 0
    return 0


def _has_row_names(rows: Sequence[Sequence[str]], width: int) -> bool:
    """R writes a number before each row, and no header above it."""
    wider = all(len(row) == width + 1 and is_number(row[0]) for row in rows)
    return wider and len({row[0] for row in rows}) == len(rows) > 1 and any(row[-1].strip() for row in rows)
