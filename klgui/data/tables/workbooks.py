"""The rows of the sheet that holds a workbook's table."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import IO, Any

from klgui.core.diagnostics import SetOption
from klgui.core.errors import AmbiguousInputError, KlguiError
from klgui.core.text import listed
from klgui.data.tables.database import first_line
from klgui.data.text.words import count_roles


def sheet_rows(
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
            raise AmbiguousInputError(
                f"{name} has a table on several sheets. Which is it?", "sheet", best, name
            )
        rows = sheets[best[0]].to_python(skip_empty_area=False, nrows=most_rows)
    return names, best[0], ([_text(cell) for cell in row] for row in rows)


def tabs_with_cells(file: IO[bytes], name: str) -> list[str]:
    with _workbook(file, name) as book:
        return [title for title in book.sheet_names if _sheet(book, title).width > 1]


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


def _text(cell: object) -> str:
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(cell.total_seconds(), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:09.6f}"
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    return " ".join(str(cell).splitlines())
