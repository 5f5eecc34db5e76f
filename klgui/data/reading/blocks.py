"""The rows of tables, a block at a time, as something that DuckDB can select text cells from.

Blocks bound the memory, let a huge file be filtered while it is read, and take many small files in one go.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from klgui.core.errors import KlguiError
from klgui.data.import_log import ImportLog
from klgui.data.plan import Layout
from klgui.data.tables.database import Database
from klgui.data.tables.files import BLOCK, PARQUET_SQL, Table
from klgui.data.text.cells import TOTAL

_PARQUET_CELLS = 2**21


@dataclass(frozen=True)
class Stretch:
    """Consecutive rows of one file."""

    table: Table
    first_row: int  # from 1
    rows: int


@dataclass
class Block:
    """Rows with the SQL columns `place` (from 0), `file` (its stretch) and the text cells c0, c1, ...

    There is one cell more than there are headers, which only an overlong row fills.
    """

    sql: str
    source: Path | bytes
    stretches: list[Stretch]
    done: float  # share of all the tables
    database: Database

    @property
    def name(self) -> str:
        return self.stretches[0].table.name

    @property
    def types(self) -> tuple[str, ...]:
        return self.stretches[0].table.types

    def select(self, expressions: Sequence[str], clause: str, **values: object) -> list[np.ndarray]:
        named = ", ".join(f"{expression} AS v{place}" for place, expression in enumerate(expressions))
        sql = f"SELECT {named} FROM (SELECT row_number() OVER () - 1 AS place, * FROM {self.sql}) {clause}"
        with self.database.query(sql, self.source, **values) as result:
            return list(result.fetchnumpy().values())

    def rows(self, places: np.ndarray) -> Iterator[tuple[str, int]]:
        """The file's name and the row number of each of these places."""
        starts = np.cumsum([0, *(stretch.rows for stretch in self.stretches)])
        for place, file in zip(places, np.searchsorted(starts, places, "right") - 1, strict=True):
            yield self.stretches[file].table.name, int(self.stretches[file].first_row + place - starts[file])


def read_blocks(
    layout: Layout, tables: Sequence[tuple[Table, int]], database: Database, log: ImportLog
) -> Iterator[Block]:
    """Each table comes with the number of rows above its data."""
    parts: list[bytes] = []
    stretches: list[Stretch] = []
    size = 0
    for number, (table, above) in enumerate(tables):
        if table.types:
            yield from _parquet_blocks(table, database, number, len(tables))
            continue
        row = above + 1
        for text, share in table.blocks(above):
            if layout.closed:
                text = text.replace(";\n", "\n").removesuffix(";")
            data = _one_row_a_line(text, layout.separator, table, row, log).encode(errors="replace")
            # With its file's number before it, no line is empty, so DuckDB passes over none.
            prefix = f"{len(stretches)}{layout.separator}".encode()
            parts += [prefix, data[:-1].replace(b"\n", b"\n" + prefix), b"\n"]
            stretches.append(Stretch(table, row, data.count(b"\n")))
            row, size = row + stretches[-1].rows, size + len(data)
            if size >= BLOCK // 2:
                done = (number + share) / len(tables)
                yield Block(_csv_sql(layout), b"".join(parts), stretches, done, database)
                parts, stretches, size = [], [], 0
    if size:
        yield Block(_csv_sql(layout), b"".join(parts), stretches, 1.0, database)


def _one_row_a_line(text: str, separator: str, table: Table, first_row: int, log: ImportLog) -> str:
    """So that line numbers are row numbers, and with nothing that DuckDB would take for a row."""
    text = text.removeprefix("\ufeff")
    if not text.endswith("\n"):
        text += "\n"
    if "\0" in text or "\x1a" in text:
        text = text.replace("\0", "\ufffd").replace("\x1a", "")
    if separator == " ":
        text = text.replace("\t", " ")
        while "  " in text:
            text = text.replace("  ", " ")
        text = text.replace("\n ", "\n").replace(" \n", "\n").lstrip(" ")
    if '"' in text:
        text = _without_breaks_in_cells(text, separator, table, first_row)
    tail = text[-4096:].rstrip('\n ,;\t|"')
    last = len(text) - len(text[-4096:]) + tail.rfind("\n") + 1
    if TOTAL.match(text[last:].partition("\n")[0]) and _sums_up(tail.splitlines(), separator):
        text = text[:last] + "\n" * text.count("\n", last)
        log.remove("a row of totals", 1)
    return text


def _sums_up(lines: Sequence[str], separator: str) -> bool:
    """Whether the last row lacks a cell or outgrows a column, as a sample called total does not."""
    *above, last = ([cell.strip(' "') for cell in line.split(separator)] for line in lines[-40:])
    above = [row for row in above[1:] or above if any(row)]
    if not above or sum(map(bool, last)) < sum(map(bool, above[-1])):
        return True
    for place, cell in enumerate(last):
        with suppress(ValueError, IndexError):
            cells = (cell, *(row[place] for row in above))
            own, *others = (abs(float(text.replace(",", "."))) for text in cells)
            if own > min(1.5 * max(others), 0.99 * sum(others)) > 0 and len(others) > 1:
                return True
    return False


def _without_breaks_in_cells(text: str, separator: str, table: Table, first_row: int) -> str:
    codes = np.frombuffer(text.encode(errors="replace"), np.uint8)
    quotes, ends = np.flatnonzero(codes == ord('"')), np.flatnonzero(codes == ord("\n"))
    if not (np.searchsorted(quotes, ends) % 2).any():
        return text
    mark = re.escape(separator)

    def joined(match: re.Match[str]) -> str:
        # A quote that is never closed would swallow the rows up to the next one.
        if match[1] is None:
            row = first_row + text.count("\n", 0, match.start())
            problem = f"A quotation mark near row {row:,} of {table.name} is never closed."
            raise KlguiError(problem, "open_quote", file=table.name)
        return match[0].replace("\n", " ")

    return re.sub(rf'(?<![^{mark}\n]) *"(?:[^"]++|"")*+(" *(?=[{mark}\n]))?', joined, text)


def _csv_sql(layout: Layout) -> str:
    columns = ", ".join(f"c{place}: 'VARCHAR'" for place in range(len(layout.headers) + 1))
    return (
        f"read_csv($path, auto_detect=false, header=false, delim=chr({ord(layout.separator)}), quote='\"', "
        f"escape='\"', new_line='\\n', null_padding=true, strict_mode=false, buffer_size={2**21}, "
        f"hive_partitioning=false, columns={{file: 'INTEGER', {columns}}})"
    )


def _parquet_blocks(table: Table, database: Database, number: int, tables: int) -> Iterator[Block]:
    with database.query(f"SELECT count(*) FROM {PARQUET_SQL}", table.path) as result:
        (rows,) = result.fetchone()
    places = range(len(table.types))
    stored = ", ".join(f"stored{place}" for place in places)
    texts = ", ".join(f"stored{place}::VARCHAR AS c{place}" for place in places)
    most = max(_PARQUET_CELLS // len(places), 2**14)
    numbered = "read_parquet($path, hive_partitioning=false, file_row_number=true)"
    if "file_row_number" in table.head[0].lower():  # DuckDB refuses to add a column that is there
        numbered = f"(SELECT *, row_number() OVER () - 1 FROM {PARQUET_SQL})"
    for start in range(0, rows, most):
        count = min(most, rows - start)
        sql = (
            f"(SELECT 0 AS file, {stored}, {texts}, NULL::VARCHAR AS c{len(places)} "
            f"FROM {numbered} AS t({stored}, number) "
            f"WHERE number BETWEEN {start} AND {start + count - 1})"
        )
        done = (number + (start + count) / rows) / tables
        yield Block(sql, table.path, [Stretch(table, start + 2, count)], done, database)
