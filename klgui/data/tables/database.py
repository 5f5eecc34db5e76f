"""A private DuckDB database with a scratch file. No text of the user's ever becomes part of a query."""

import glob
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from klgui.core.errors import KlguiError
from klgui.core.parallel import job_count

AT_ONCE = 3


class Database:
    def __init__(self, connection: Any, scratch: Path) -> None:
        self._connection = connection
        self._scratch = scratch
        self._separators: dict[str, str] = {}
        self._lent = 0
        connection.execute("SET enable_progress_bar=false; SET TimeZone='UTC'")

    def another(self) -> "Database":
        """One for another thread. At most `AT_ONCE` may be in use: they take turns with the files."""
        self._lent += 1
        return Database(self._connection.cursor(), self._scratch.with_stem(str(self._lent % AT_ONCE)))

    def run(self, query: str, **values: object) -> Any:
        return self._connection.execute(query, values or None)

    def hold(self, text: bytes) -> str:
        """Put text where DuckDB can read it, in place of the last."""
        try:
            self._scratch.write_bytes(text)
        except OSError as error:
            raise _no_scratch(error) from error
        return literal_path(self._scratch)

    def separator(self, lines: str) -> str:
        """What DuckDB's sniffer finds between the cells; a space if it finds one column."""
        import duckdb

        if lines not in self._separators:
            query = (
                "SELECT Delimiter, len(Columns) "
                "FROM sniff_csv($path, header=false, all_varchar=true, comment='', skip=0)"
            )
            try:
                separator, columns = self.run(query, path=self.hold(lines.encode())).fetchone()
            except duckdb.Error:
                separator, columns = " ", 1
            self._separators[lines] = separator if columns > 1 else " "
        return self._separators[lines]


def literal_path(path: Path) -> str:
    """DuckDB takes every path as a pattern."""
    return glob.escape(str(path.absolute()))


def first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0].rstrip(".")


@contextmanager
def open_database() -> Iterator[Database]:
    import duckdb

    try:
        scratch = tempfile.TemporaryDirectory(prefix="klgui-", ignore_cleanup_errors=True)
    except OSError as error:
        raise _no_scratch(error) from error
    with scratch as folder:
        options = {"threads": job_count(), "temp_directory": folder, "autoinstall_known_extensions": False}
        with duckdb.connect(config=options) as connection:  # type: ignore[arg-type]
            # DuckDB 2.0 moves TRY_CAST into its CSV reader, where a bad cell is then an error.
            if connection.execute("FROM duckdb_optimizers() WHERE name='type_pushdown'").fetchall():
                connection.execute("SET disabled_optimizers='type_pushdown'")
            try:
                yield Database(connection, Path(folder, "rows.csv"))
            except (duckdb.OutOfMemoryException, MemoryError) as error:
                raise KlguiError("There is not enough free memory to read this table.") from error
            except OSError as error:
                raise KlguiError(f"{error.filename or 'A file'} cannot be read: {error.strerror}.") from error


def _no_scratch(error: OSError) -> KlguiError:
    return KlguiError(f"Reading a table needs some room in the temporary folder: {error.strerror or error}.")
