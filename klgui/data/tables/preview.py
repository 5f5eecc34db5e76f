"""The first rows of a table as they will be read, for the import dialog."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from klgui.core.diagnostics import Diagnostic, SetOption, sentences
from klgui.core.errors import KlguiError
from klgui.core.parameters import Value
from klgui.core.progress import Progress
from klgui.data.dataset import DataSource, Kind, Sample, Skipped
from klgui.data.folders import readable
from klgui.data.import_log import BadCell
from klgui.data.labels.sidecars import is_label_file
from klgui.data.load import table_files
from klgui.data.tables.database import open_database
from klgui.data.tables.files import open_table
from klgui.data.tables.header import read_header, split_rows
from klgui.data.tables.layout import guess_roles
from klgui.data.tables.reading import Reading
from klgui.data.tables.selection import Opened, note_reading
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
    problem: KlguiError | None = None
    kind: Kind | None = None
    whole: bool = False  # whether the rows that were read are all that the file has
    samples: tuple[Sample, ...] = ()
    skipped: tuple[Skipped, ...] = ()
    diagnostics: tuple[Diagnostic, ...] = ()

    @property
    def notes(self) -> tuple[str, ...]:
        return sentences(self.diagnostics)


def preview(file: Path, source: DataSource) -> Preview:
    """Read only the first rows of `file`, which is the source or one of its tables."""
    result = Preview()
    file = file.absolute()
    try:
        with open_database() as database:
            root = _root(file, source)
            reading = Reading(root, source, database, in_folder=root != file, whole=False)
            try:
                _fill(result, file, reading)
            finally:
                result.settings |= reading.log.used
                result.bad_cells = sorted(reading.log.bad_cells, key=lambda cell: (cell.row, cell.column))
                result.skipped = tuple(reading.log.skipped)
                result.diagnostics = tuple(d for d in reading.log.diagnostics if d.severity != "error")
    except KlguiError as error:
        result.problem = error
        if isinstance(fix := error.diagnostic.fix, SetOption) and fix.key == SHEET.key:
            result.sheets = fix.choices
    result.whole = bool(result.row_numbers) and result.row_numbers[-1] < READ_ROWS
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
    source, database = reading.for_columns(), reading.database
    table = open_table(file, readable(file.name), source.settings, database, READ_ROWS)
    note_reading(table, reading.log)
    result.sheets = table.sheets
    result.settings |= {
        key: value for key, value in ((SHEET.key, table.sheet), (ENCODING.key, table.encoding)) if value
    }
    info = read_header(table, source.settings, database, list(source.columns.values()))
    result.headers = info.headers
    result.settings[HEADER_ROW.key] = info.header_row
    names = {mark: name for name, mark in SEPARATORS.items()}
    if not table.separator and info.separator in names:
        result.settings[SEPARATOR.key] = names[info.separator]
    rows = split_rows(table, table.head[info.data_start :], info.separator)
    for number, row in enumerate(rows, info.data_start + 1):
        if "".join(row).strip():
            result.cells.append((row + [""] * len(info.headers))[: len(info.headers)])
            result.row_numbers.append(number)
    layout = guess_roles(table, info, source, reading.root)
    result.headers, result.roles = layout.headers, layout.role_headers()
    opened = Opened.of(layout, table, info, source, reading.in_folder)
    layout = opened.layout
    result.settings[DECIMAL.key] = "comma" if "comma" in layout.marks else "point"
    others = list(filter(is_label_file, reading.root.iterdir())) if reading.in_folder else []
    dataset = reading.dataset([opened], [p for p in others if p != file], Progress())
    result.roles = dataset.roles
    result.kind, result.samples = dataset.kind, dataset.with_default_labelling().samples
    # Where fields could give the class, the choice can wait until the data is open.
    if not dataset.fields and (errors := [d for d in dataset.import_diagnostics if d.severity == "error"]):
        raise KlguiError.of(errors[0])
