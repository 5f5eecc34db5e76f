"""A private DuckDB database with a scratch folder. No text of the user's ever becomes part of a query."""

import glob
import itertools
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from klgui.core.errors import KlguiError


class Database:
    def __init__(self, connection: Any, scratch: Path) -> None:
        self._connection = connection
        self._folder, self._numbers = scratch, itertools.count()

    @contextmanager
    def query(self, sql: str, source: Path | bytes, **values: object) -> Iterator[Any]:
        """The result of SQL in which `$path` is the file or the text `source`. Any thread may call it."""
        path = source if isinstance(source, Path) else self._folder / f"{next(self._numbers)}.csv"
        try:
            if isinstance(source, bytes):
                try:
                    path.write_bytes(source)
                except OSError as error:
                    raise _no_scratch(error) from error
            with self._connection.cursor() as cursor:
                cursor.execute("SET enable_progress_bar=false; SET TimeZone='UTC'")
                # DuckDB takes every path as a pattern.
                yield cursor.execute(sql, {"path": glob.escape(str(path.absolute())), **values})
        finally:
            if isinstance(source, bytes):
                path.unlink(missing_ok=True)

    def of_texts(self, select: str, a: list[str], b: list[str]) -> list[np.ndarray]:
        """The columns of numbers that `select` makes of two columns of text, which it calls a and b."""
        sql = f"{select} FROM (SELECT unnest($a::VARCHAR[]) a, unnest($b::VARCHAR[]) b)"
        with self._connection.cursor() as cursor:
            cursor.execute("SET TimeZone='UTC'")
            return list(np.array(cursor.execute(sql, {"a": a, "b": b}).fetchall(), float).T)


@contextmanager
def open_database() -> Iterator[Database]:
    import duckdb

    try:
        scratch = tempfile.TemporaryDirectory(prefix="klgui-", ignore_cleanup_errors=True)
    except OSError as error:
        raise _no_scratch(error) from error
    with scratch as folder:
        # Each query runs in its caller's thread; waiting for DuckDB's own would keep a core busy.
        options = {"threads": 1, "temp_directory": folder, "autoinstall_known_extensions": False}
        with duckdb.connect(config=options) as connection:  # type: ignore[arg-type]
            # DuckDB 2.0 moves TRY_CAST into its CSV reader, where a bad cell is then an error.
            if connection.execute("FROM duckdb_optimizers() WHERE name='type_pushdown'").fetchall():
                connection.execute("SET disabled_optimizers='type_pushdown'")
            try:
                yield Database(connection, Path(folder))
            except (duckdb.OutOfMemoryException, MemoryError) as error:
                text = "There is not enough free memory to read this table."
                raise KlguiError(text, "not_enough_memory") from error
            except OSError as error:
                text = f"{error.filename or 'A file'} cannot be read: {error.strerror}."
                raise KlguiError(text, "unreadable_file") from error


def _no_scratch(error: OSError) -> KlguiError:
    text = f"Reading a table needs some room in the temporary folder: {error.strerror or error}."
    return KlguiError(text, "no_disk_space")
