"""Every kind of table file, as rows of text."""

import csv
import gzip
import io
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path
from typing import IO, Any, cast

from klgui.core.diagnostics import SetOption
from klgui.core.errors import AmbiguousInputError, KlguiError
from klgui.core.text import listed
from klgui.data.formats import CONVERTERS, converter
from klgui.data.formats.arrays import holds_picture
from klgui.data.formats.base import Format, first_bytes, first_line
from klgui.data.import_log import ImportLog
from klgui.data.settings import ENCODING
from klgui.data.tables.database import Database, open_database
from klgui.data.text.words import count_roles

_TEXT = (".csv", ".tsv", ".tab", ".txt", ".dat")
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_PARQUET = (".parquet", ".pq")
_STREAMED = (*_TEXT, *(suffix for form in CONVERTERS.values() for suffix in form.suffixes))
SUFFIXES = (*_STREAMED, *(suffix + ".gz" for suffix in _STREAMED), ".gz", *_WORKBOOKS, *_PARQUET)
_PAPERWORK = ("readme", "licence", "license", "copying", "citation")
# Otherwise a folder like dose=5, anywhere in the path, would become a column.
PARQUET_SQL = "read_parquet($path, hive_partitioning=false)"

HEAD_ROWS = 150
BLOCK = 4 * 2**20  # characters
_LONGEST_ROW = 2**20


@dataclass(eq=False)
class Table:
    path: Path
    name: str  # as shown: the path below the folder that was opened
    head: list[str] = field(default_factory=list)  # the first rows, each with its line end
    text: str | None = None  # all rows, where they were converted or are few
    separator: str | None = None  # where the format settles it
    encoding: str | None = None
    sheets: tuple[str, ...] = ()
    sheet: str | None = None
    types: tuple[str, ...] = ()  # of a Parquet file's columns
    format: Format | None = None  # the one that converted it

    def blocks(self, skipped_rows: int) -> Iterator[tuple[str, float]]:
        """The text after the first rows, cut between rows, and the share of the file read so far."""
        skipped = sum(map(len, self.head[:skipped_rows]))
        if self.text is not None and len(self.text) < BLOCK:
            yield self.text[skipped:], 1.0
            return
        with self.opened() as (file, share):
            file.read(skipped)
            while block := file.read(BLOCK):
                block += file.readline(_LONGEST_ROW)
                if '"' in block and block.count('"') % 2:
                    block += _rest_of_cell(file)
                yield block, share()

    @contextmanager
    def opened(self) -> Iterator[tuple[IO[str], Callable[[], float]]]:
        if self.text is not None:
            held, size = io.StringIO(self.text), len(self.text)
            yield held, lambda: held.tell() / max(size, 1)
            return
        with _bytes(self) as (file, share):
            try:
                yield io.TextIOWrapper(file, self.encoding), share
            except (UnicodeError, LookupError) as error:
                text = f"{self.name} cannot be read as {self.encoding} text ({error})."
                fix = _name_encoding("Name its encoding with {flag}, or save it as UTF-8.")
                raise KlguiError(text, "bad_encoding", fix, self.name) from error


def _name_encoding(advice: str) -> SetOption:
    return SetOption(ENCODING.key, placeholder="NAME", advice=advice)


def note_encoding(table: Table, log: ImportLog) -> None:
    if table.encoding == "cp1252":
        fix = _name_encoding("If names look wrong, name the encoding with {flag}.")
        log.note("guessed_encoding", "Text was read as Windows-1252.", fix)


def is_text(path: Path) -> bool:
    return path.name.lower().endswith(_TEXT)


def is_table(path: Path) -> bool:
    name = path.name.lower()
    known = name.endswith(SUFFIXES) or (name.endswith((".xml", "_train", "_test")) and bool(converter(path)))
    return known and not name.startswith(_PAPERWORK) and not holds_picture(path)


def _is_workbook(path: Path) -> bool:
    """ImageJ saves text with tabs under the ending .xls."""
    if path.suffix.lower() == ".xls":
        start = first_bytes(path, 512)
        return b"\0" in start or b"\t" not in start
    return path.name.lower().endswith(_WORKBOOKS)


def stem(name: str) -> str:
    if not name.lower().endswith(SUFFIXES):
        return name
    endings = [suffix for suffix in SUFFIXES if name.lower().endswith(suffix)]
    return name[: len(name) - max(map(len, endings), default=0)] or name


def open_table(
    path: Path,
    name: str,
    encoding: str | None = None,
    tab: str | None = None,
    form: Format | None = None,
    most_rows: int | None = None,
    database: Database | None = None,
) -> Table:
    """The file with its first rows read. With `most_rows`, the table ends there.

    `form` converts it. An encoding or a workbook's tab that is not given is found.
    """
    table = Table(path, name)
    if _is_workbook(path):
        with _bytes(table) as (file, _):
            table.sheets, table.sheet, rows = _sheet_rows(file, name, tab, most_rows)
        _hold(table, rows)
    elif form:
        table.format = form
        with _bytes(table) as (file, _):
            _hold(table, form.rows(file, name))
    elif path.name.lower().endswith(_PARQUET):
        with nullcontext(database) if database else open_database() as opened:
            _open_parquet(table, opened, most_rows)
    else:
        table.encoding = encoding or _encoding(table, whole=most_rows is None)
    with table.opened() as (text, _):
        rows_read = list(_first_rows(text, most_rows or HEAD_ROWS, name))
        if most_rows or not text.read(1):
            table.text = "".join(rows_read)
    table.head = rows_read
    if not any(row.strip(' \t\n,;"\ufeff') for row in table.head):
        raise KlguiError(f"{name} is empty.", "empty_file", file=name)
    return table


def filled_tabs(path: Path, name: str) -> list[str]:
    """The sheets of a workbook that are not empty; none for any other file."""
    if not _is_workbook(path):
        return []
    with _bytes(Table(path, name)) as (file, _), _workbook(file, name) as book:
        return [title for title in book.sheet_names if _sheet(book, title).width > 1]


@contextmanager
def _bytes(table: Table) -> Iterator[tuple[IO[bytes], Callable[[], float]]]:
    try:
        size = max(table.path.stat().st_size, 1)
        with table.path.open("rb") as raw:
            packed = table.path.suffix.lower() == ".gz"
            file = cast(IO[bytes], gzip.GzipFile(fileobj=raw)) if packed else raw
            yield file, lambda: raw.tell() / size
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or first_line(error)
        text = f"{table.name} cannot be read: {cause}."
        raise KlguiError(text, "unreadable_file", file=table.name) from error


def _encoding(table: Table, whole: bool) -> str:
    """The encoding of the first stretch that is not plain ASCII."""
    with _bytes(table) as (file, _):
        while (block := file.read(2**20)).isascii() and b"\0" not in block[:4]:
            if not block or not whole:
                return "utf-8"
        if b"\0" not in block:
            block += file.readline(_LONGEST_ROW)
    from charset_normalizer import from_bytes

    usual = ["utf_8", "utf_16", "utf_32", *(["utf_16_le", "utf_16_be"] if b"\0" in block[:4] else ["cp1252"])]
    matches = from_bytes(block, cp_isolation=usual, threshold=10.0, preemptive_behaviour=False)
    if not matches:
        text = f"{table.name} is not text in UTF-8, UTF-16 or Windows-1252."
        fix = _name_encoding("If it is a table, name its encoding with {flag}.")
        raise KlguiError(text, "bad_encoding", fix, table.name)
    # Text that is valid UTF-8 is hardly ever anything else, however odd its characters look.
    fitting = [name for match in matches for name in match.could_be_from_charset]
    return "utf-8" if "utf_8" in fitting and b"\0" not in block[:4] else fitting[0].replace("_", "-")


def _first_rows(file: IO[str], count: int, name: str) -> Iterator[str]:
    for number in range(1, count + 1):
        row = file.readline(_LONGEST_ROW)
        if len(row) == _LONGEST_ROW:
            text = f"Row {number} of {name} is longer than the limit of {_LONGEST_ROW:,} characters."
            raise KlguiError(text, "row_too_long", file=name)
        if not row:
            return
        if row.count('"') % 2 and (row[0] == '"' or any(mark + '"' in row for mark in ",;\t|")):
            row += _rest_of_cell(file)
        yield row


def _rest_of_cell(file: IO[str]) -> str:
    """The lines up to the one that closes a quoted cell."""
    rest = ""
    for _ in range(100):
        rest += file.readline(_LONGEST_ROW)
        if rest.count('"') % 2:
            break
    return rest


def _hold(table: Table, rows: Iterable[Sequence[object]]) -> None:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    table.text, table.separator = text.getvalue(), ","


def _open_parquet(table: Table, database: Database, most_rows: int | None) -> None:
    """Only the first rows become text; the scan reads the columns as they are stored."""
    import duckdb

    try:
        with database.query(f"DESCRIBE FROM {PARQUET_SQL}", table.path) as result:
            columns = result.fetchall()
        sql = f"SELECT COLUMNS(*)::VARCHAR FROM {PARQUET_SQL} LIMIT $rows"
        with database.query(sql, table.path, rows=most_rows or HEAD_ROWS) as result:
            rows = result.fetchall()
    except (duckdb.Error, UnicodeError) as error:
        text = f"{table.name} cannot be read as Parquet: {first_line(error)}."
        raise KlguiError(text, "damaged_file", file=table.name) from error
    _hold(table, [[column[0] for column in columns], *rows])
    if most_rows is None:
        table.types = tuple(column[1] for column in columns)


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


def separator_of(table: Table, first_lines: Sequence[str], marks: str = "\t;|,") -> str:
    """That of the `marks` which cuts most rows into equally many cells, or else a space.

    DuckDB's sniffer is misled by titles, remarks and decimal commas.
    """
    # A cell may hold a line break, and a semicolon at the end of a row may only close it.
    lines = [line.rstrip(";\n").replace("\n", " ").replace("\0", "") for line in first_lines if line.strip()]

    def agreeing(mark: str) -> float:
        widths = Counter(len(row) for row in split_rows(table, lines, mark) if len(row) > 1)
        # Commas also stand in titles and numbers, so another mark wins where it does nearly as well.
        return max(widths.values(), default=0) * (0.8 if mark == "," else 1)

    best = max(marks, key=agreeing, default=" ")
    return best if 4 * agreeing(best) >= len(lines) else " "


def _sheet_rows(
    file: IO[bytes], name: str, wanted: str | None, most_rows: int | None
) -> tuple[tuple[str, ...], str, Iterator[list[str]]]:
    """The names of all sheets, the one that is read, and its rows as text."""
    with _workbook(file, name) as book:
        names = tuple(book.sheet_names)
        candidates = [n for n in names if wanted is None or n.strip().casefold() == wanted.strip().casefold()]
        if not candidates:
            text = f"{name} has no sheet '{wanted}'. Its sheets are {listed(names, 20)}."
            raise KlguiError(text, "unknown_sheet", SetOption("sheet", names, advice=""), name)
        sheets = {title: _sheet(book, title) for title in candidates}
        fit = {title: _fit(sheet.to_python(nrows=100)) for title, sheet in sheets.items()}
        best = [title for title in candidates if fit[title] == max(fit.values())]
        if len(best) > 1 and any(fit[best[0]]):
            question = f"{name} has a table on several sheets. Which is it?"
            raise AmbiguousInputError(question, "sheet", best, name)
        rows = sheets[best[0]].to_python(skip_empty_area=False, nrows=most_rows)
    return names, best[0], ([_cell_text(cell) for cell in row] for row in rows)


@contextmanager
def _workbook(file: IO[bytes], name: str) -> Iterator[Any]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        yield CalamineWorkbook.from_filelike(file)
    except CalamineError as error:
        text = f"{name} cannot be read as a workbook: {first_line(error)}."
        raise KlguiError(text, "damaged_file", file=name) from error


def _sheet(book: Any, title: str) -> Any:
    return book.get_sheet_by_name(title, load_merged_cells=False)


def _fit(rows: list[list]) -> tuple[bool, int, bool]:
    """Higher for a sheet with numbers under a row that names more roles."""
    numbers = any(isinstance(cell, int | float) for row in rows for cell in row)
    roles = max((count_roles(map(str, row)) for row in rows), default=0)
    return numbers and roles > 1, roles if roles > 1 else 0, numbers


def _cell_text(cell: object) -> str:
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(cell.total_seconds(), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:09.6f}"
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    return " ".join(str(cell).splitlines())
