"""The rows of tables, a block at a time, as something that DuckDB can select text cells from.

Blocks bound the memory, let a huge file be filtered while it is read, and take many small files in one go.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from klgui.core.errors import KlguiError
from klgui.data.tables.account import Account
from klgui.data.tables.database import Database, literal_path
from klgui.data.tables.files import BLOCK, Table
from klgui.data.tables.layout import Layout

_PARQUET_ROWS = 2**20
_TOTAL = re.compile(r'[ ",;\t|]*(grand )?(totals?|sum):?"? *([,;\t|]|$)', re.IGNORECASE)


@dataclass(frozen=True)
class Stretch:
    """Consecutive rows of one file."""

    table: Table
    first_row: int  # from 1
    rows: int


@dataclass
class Block:
    source: str  # SQL with the columns c0, c1, ..., and a spare one that only an overlong row fills
    stretches: list[Stretch]
    done: float  # share of all the tables
    database: Database
    text: bytes = b""  # a row a line; empty for Parquet

    @property
    def types(self) -> tuple[str, ...]:
        return self.stretches[0].table.types

    @cached_property
    def _line_starts(self) -> np.ndarray:
        return np.append(0, np.flatnonzero(np.frombuffer(self.text, np.uint8) == ord("\n")) + 1)

    def columns(self, sql: Sequence[str]) -> list[np.ndarray]:
        """The values of SQL expressions in all rows."""
        path = literal_path(self.stretches[0].table.path) if self.types else self.database.hold(self.text)
        named = ", ".join(f"{expression} AS v{place}" for place, expression in enumerate(sql))
        return list(self.database.run(f"SELECT {named} FROM {self.source}", path=path).fetchnumpy().values())

    def rows(self, sql: Sequence[str], indices: np.ndarray) -> list[tuple[Any, ...]]:
        """The values in a few rows, given in rising order. Text is slow to fetch for them all."""
        query = f"SELECT {', '.join(sql)} FROM {self.source}"
        if self.types:
            first = self.stretches[0]
            path, places = literal_path(first.table.path), (indices + first.first_row - 2).tolist()
            query += " WHERE place IN (SELECT unnest($places)) ORDER BY place"
            return self.database.run(query, path=path, places=places).fetchall()
        starts = self._line_starts
        lines = [
            self.text[start:end] for start, end in zip(starts[indices], starts[indices + 1], strict=True)
        ]
        return self.database.run(query, path=self.database.hold(b"".join(lines))).fetchall()

    def places(self, indices: np.ndarray) -> Iterator[tuple[Table, int]]:
        """The file and the row number of rows of this block."""
        starts = np.cumsum([0, *(stretch.rows for stretch in self.stretches)])
        for index, place in zip(indices, np.searchsorted(starts, indices, "right") - 1, strict=True):
            stretch = self.stretches[place]
            yield stretch.table, int(stretch.first_row + index - starts[place])


def read_blocks(
    layout: Layout, tables: Sequence[tuple[Table, int]], database: Database, account: Account
) -> Iterator[Block]:
    """Each table comes with the number of rows above its data."""
    parts: list[bytes] = []
    stretches: list[Stretch] = []
    size = 0

    def flush(done: float) -> Block:
        nonlocal size
        block = Block(_csv_source(layout), stretches.copy(), done, database.another(), b"".join(parts))
        parts.clear()
        stretches.clear()
        size = 0
        return block

    for number, (table, above) in enumerate(tables):
        if table.types:
            yield from _parquet_blocks(table, database, number, len(tables))
            continue
        row = above + 1
        for text, share in table.blocks(above):
            data, rows = _filled(
                _one_row_a_line(text, layout.separator, table, row, account), layout.separator
            )
            stretches.append(Stretch(table, row, rows))
            parts.append(data)
            row += stretches[-1].rows
            size += len(data)
            if size >= BLOCK // 2:
                yield flush((number + share) / len(tables))
    if size:
        yield flush(1.0)


def _one_row_a_line(text: str, separator: str, table: Table, first_row: int, account: Account) -> str:
    """So that line numbers are row numbers, and with nothing that DuckDB would take for a row."""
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
    if _TOTAL.match(text[last:].partition("\n")[0]):
        text = text[:last] + "\n" * text.count("\n", last)
        account.remove("a row of totals", 1)
    return text


def _filled(text: str, separator: str) -> tuple[bytes, int]:
    """The text with a separator on each empty line, which DuckDB would pass over, and its number of lines."""
    data = text.encode(errors="replace")
    ends = np.frombuffer(data, np.uint8) == ord("\n")
    if ends[0] or (ends[1:] & ends[:-1]).any():
        filled = f"\n{separator}\n".encode()
        data = (b"\n" + data).replace(b"\n\n", filled).replace(b"\n\n", filled)[1:]
    return data, int(np.count_nonzero(ends))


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
            raise KlguiError(f"A quotation mark near row {row:,} of {table.name} is never closed.")
        return match[0].replace("\n", " ")

    return re.sub(rf'(?<![^{mark}\n]) *"(?:[^"]++|"")*+(" *(?=[{mark}\n]))?', joined, text)


def _csv_source(layout: Layout) -> str:
    columns = ", ".join(f"c{place}: 'VARCHAR'" for place in range(len(layout.headers) + 1))
    return (
        f"read_csv($path, auto_detect=false, header=false, delim=chr({ord(layout.separator)}), quote='\"', "
        f"escape='\"', new_line='\\n', null_padding=true, strict_mode=false, buffer_size={2**21}, "
        f"columns={{{columns}}})"
    )


def _parquet_blocks(table: Table, database: Database, number: int, tables: int) -> Iterator[Block]:
    path = literal_path(table.path)
    (rows,) = database.run("SELECT count(*) FROM read_parquet($path)", path=path).fetchone()
    places = range(len(table.types))
    stored = ", ".join(f"stored{place}" for place in places)
    texts = ", ".join(f"stored{place}::VARCHAR AS c{place}" for place in places)
    for start in range(0, rows, _PARQUET_ROWS):
        count = min(_PARQUET_ROWS, rows - start)
        source = (
            f"(SELECT place, {stored}, {texts}, NULL::VARCHAR AS c{len(places)} "
            f"FROM read_parquet($path, file_row_number=true) AS file({stored}, place) "
            f"WHERE place BETWEEN {start} AND {start + count - 1})"
        )
        done = (number + (start + count) / rows) / tables
        yield Block(source, [Stretch(table, start + 2, count)], done, database.another())
