"""Sheets: tables with a row about each sample. Their cells, as text."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from msgspec import structs

from klgui.data.folders import readable
from klgui.data.formats.arrays import as_lines
from klgui.data.labelling import ORIGIN
from klgui.data.plan import SheetPlan
from klgui.data.tables.files import Table, open_table, split_rows
from klgui.data.text.cells import clean_value, distinct_headers, unnamed

ALL_ROWS = 2_000_000


@dataclass(frozen=True, eq=False)
class Sheet:
    table: Table
    plan: SheetPlan
    headers: tuple[str, ...]
    columns: list[list[str]]  # cleaned cells, per header
    numbers: list[int]  # each row's number in the file, from 1

    @property
    def name(self) -> str:
        return self.table.name

    @property
    def key_columns(self) -> list[int]:
        return [column for key in self.plan.keys for column in key.columns]

    def planned(self, **changes: Any) -> "Sheet":
        return replace(self, plan=structs.replace(self.plan, **changes))

    def is_unnamed(self, column: int) -> bool:
        return self.headers[column] == unnamed(column)


def read_sheet(path: Path, plan: SheetPlan) -> Sheet:
    table = open_table(path, readable(path.name), plan.encoding, plan.tab, as_lines(path), ALL_ROWS)
    return sheet_of(table, filled_rows(table, plan.separator), plan)


def filled_rows(table: Table, separator: str) -> dict[int, list[str]]:
    """By their numbers in the file, from 1."""
    lines = [line.replace("\n", " ").replace("\0", "") for line in table.head]  # a cell may hold a line break
    rows = (list(map(clean_value, row)) for row in split_rows(table, lines, separator))
    return {number: row for number, row in enumerate(rows, 1) if any(row)}


def sheet_of(table: Table, rows: Mapping[int, list[str]], plan: SheetPlan) -> Sheet:
    header = rows.get(plan.header_row)
    names = [" ".join(name.split()) for name in header or ()]
    body = {n: row for n, row in rows.items() if n > plan.header_row and row != header}
    body = {n: row for n, row in body.items() if n not in plan.left_out}
    width = max([len(names), *map(len, body.values())])
    if header and len(body) > 1 and all(len(row) == len(names) + 1 and row[-1] for row in body.values()):
        names = ["", *names]  # R writes a name before each row, and no header above it
    columns = [[row[c] if c < len(row) else "" for row in body.values()] for c in range(width)]
    headers = distinct_headers((names + [""] * width)[:width])
    if ORIGIN in headers:  # klgui wrote it, with an apostrophe before all that looks like a formula
        columns = [[re.sub(r"^'(?=[=+@-])", "", cell) for cell in column] for column in columns]
    return Sheet(table, plan, headers, columns, list(body))
