"""CSV files that a spreadsheet opens with users' text still text."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path

from klgui.storage.atomic import replacing


def as_text(cell: object) -> object:
    """A spreadsheet would run text that starts like a formula; a leading apostrophe stops it."""
    is_formula = isinstance(cell, str) and (
        cell.lstrip()[:1] in ("=", "+", "-", "@") or cell[:1] in ("\t", "\r")
    )
    return f"'{cell}" if is_formula else cell


def write_csv(path: Path | str, rows: Iterable[Sequence[object]]) -> None:
    # The byte-order mark is what tells Excel that the file is UTF-8.
    with replacing(Path(path)) as file:
        text = io.TextIOWrapper(file, encoding="utf-8-sig", newline="")
        csv.writer(text).writerows([as_text(cell) for cell in row] for row in rows)
        text.detach()
