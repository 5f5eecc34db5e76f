"""The first rows of a table as they will be read, for the import dialog."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from klgui.core.errors import KlguiError
from klgui.core.parameters import Value
from klgui.core.progress import Progress
from klgui.data.dataset import DataSource, Kind, Sample, Skipped
from klgui.data.folders import readable
from klgui.data.load import table_files
from klgui.data.tables.account import BadCell
from klgui.data.tables.companions import names_labels
from klgui.data.tables.database import open_database
from klgui.data.tables.files import open_table
from klgui.data.tables.header import read_top, split_rows
from klgui.data.tables.layout import complete, guess_roles
from klgui.data.tables.opening import Opened, note_reading
from klgui.data.tables.reading import Reading
from klgui.data.tables.settings import DECIMAL, ENCODING, HEADER_ROW, SEPARATOR, SEPARATORS, SHEET

READ_ROWS = 5000
SHOWN_ROWS = 200


@dataclass
class Preview:
    """As much as could be made out before the `problem`, if there is one."""

    headers: tuple[str, ...] = ()
    cells: list[list[str]] = field(default_factory=list)  # the first rows of data, and any with a bad cell
    row_numbers: list[int] = field(default_factory=list)  # of those rows in the file, from 1
    roles: dict[str, str] = field(default_factory=dict)  # role -> header
    settings: dict[str, Value] = field(default_factory=dict)  # key -> the value guessed or given
    sheets: tuple[str, ...] = ()
    bad_cells: list[BadCell] = field(default_factory=list)
    problem: KlguiError | None = None  # an AmbiguousInputError is a question, with a key and choices
    kind: Kind | None = None
    samples: tuple[Sample, ...] = ()
    skipped: tuple[Skipped, ...] = ()
    notes: tuple[str, ...] = ()


def preview(file: Path, source: DataSource) -> Preview:
    """Read only the first rows of `file`, which is the source or one of its tables."""
    result = Preview()
    file = file.absolute()
    try:
        with open_database() as database:
            root = _root(file, source)
            reading = Reading(root, source, database, in_folder=root != file)
            try:
                _fill(result, file, reading)
            finally:
                result.settings |= reading.account.used
                result.bad_cells = sorted(reading.account.bad_cells, key=lambda cell: (cell.row, cell.column))
                result.skipped, result.notes = tuple(reading.account.skipped), tuple(reading.account.notes)
    except KlguiError as error:
        result.problem = error
        if getattr(error, "key", None) == SHEET.key:
            result.sheets = getattr(error, "choices", ())
    wanted = {cell.row for cell in result.bad_cells}
    shown = [place for place, row in enumerate(result.row_numbers) if place < SHOWN_ROWS or row in wanted]
    result.cells = [result.cells[place] for place in shown]
    result.row_numbers = [result.row_numbers[place] for place in shown]
    return result


def _root(file: Path, source: DataSource) -> Path:
    """The file itself, or the folder whose subfolders are the classes."""
    location = Path(source.location).expanduser().absolute()
    if file.is_relative_to(location):
        return location
    tables = table_files(source)  # in a zip
    return Path(os.path.commonpath(tables)) if file in tables else file


def _fill(result: Preview, file: Path, reading: Reading) -> None:
    source, database = reading.source, reading.database
    table = open_table(file, readable(file.name), source.settings, database, READ_ROWS)
    note_reading(table, reading.account)
    result.sheets = table.sheets
    result.settings |= {
        key: value for key, value in ((SHEET.key, table.sheet), (ENCODING.key, table.encoding)) if value
    }
    top = read_top(table, source.settings, database, list(source.columns.values()))
    result.headers = top.headers
    result.settings[HEADER_ROW.key] = top.header_row
    names = {mark: name for name, mark in SEPARATORS.items()}
    if not table.separator and top.separator in names:
        result.settings[SEPARATOR.key] = names[top.separator]
    rows = split_rows(table, table.head[top.data_start :], top.separator)
    for number, row in enumerate(rows, top.data_start + 1):
        if "".join(row).strip():
            result.cells.append((row + [""] * len(top.headers))[: len(top.headers)])
            result.row_numbers.append(number)
    layout = guess_roles(table, top, source, reading.root)
    result.headers, result.roles = layout.headers, layout.role_headers()
    layout = complete(layout, table, top, source, reading.in_folder)
    result.settings[DECIMAL.key] = "comma" if "comma" in layout.marks else "point"
    others = list(filter(names_labels, reading.root.iterdir())) if reading.in_folder else []
    dataset = reading.dataset(
        [Opened(table, layout, top.data_start)], [p for p in others if p != file], Progress()
    )
    result.kind, result.samples = dataset.kind, dataset.with_default_labelling().samples
