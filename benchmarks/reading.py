"""Reading a large table of simulated tracks, side by side with DuckDB alone.

Usage: python benchmarks/reading.py [--rows 10000000] [--folder FOLDER]

klgui's time runs from the path to resampled samples. DuckDB's is that of loading the same file
into one of its own tables, which is its quickest way to read everything.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

import duckdb

from klgui.core.progress import Progress
from klgui.data.load import load
from klgui.data.plan import DataSource

MOST_RATIO = 3.0
MOST_GROWTH = 13.0


def simulate(path: Path, rows: int) -> None:
    """Tracks of 1,000 rows at 10 Hz, in four classes."""
    query = """
        SELECT 'track' || (i // 1000) AS sample, 'class' || (i // 1000 % 4) AS label, i % 1000 / 10 AS time,
            round(i % 1000 / 8 + sin(i), 4) AS x, round(10 * cos(i / 50), 4) AS y
        FROM range($rows) t(i)
    """
    with duckdb.connect() as connection:
        connection.execute("SET enable_progress_bar=false")
        connection.execute(f"COPY ({query}) TO $path", {"rows": rows, "path": str(path)})


def klgui_seconds(path: Path, rows: int) -> float:
    start = time.perf_counter()
    dataset = load(DataSource(str(path)), Progress())
    seconds = time.perf_counter() - start
    if sum(len(sample.content.time) for sample in dataset.samples) != rows:
        sys.exit("Rows were lost.")
    return seconds


def duckdb_seconds(path: Path) -> float:
    start = time.perf_counter()
    with duckdb.connect() as connection:
        connection.execute("SET enable_progress_bar=false")
        connection.execute("CREATE TABLE tracks AS FROM read_csv($path)", {"path": str(path)})
        return time.perf_counter() - start


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--rows", type=int, default=10_000_000, help="a multiple of 10,000")
    parser.add_argument("--folder", type=Path, help="keeps the simulated tables for the next run")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        times = []
        for rows in (options.rows // 10, options.rows):
            path = (options.folder or Path(scratch)) / f"tracks-{rows}.csv"
            if not path.exists():
                simulate(path, rows)
            peer, own = duckdb_seconds(path), klgui_seconds(path, rows)
            print(f"{rows:>12,} rows: klgui {own:.2f} s, DuckDB {peer:.2f} s, ratio {own / peer:.2f}")
            times.append(own)
    growth = times[1] / times[0]
    print(f"Ten times the rows took {growth:.1f} times as long.")
    return int(own / peer > MOST_RATIO or growth > MOST_GROWTH)


if __name__ == "__main__":
    sys.exit(main())
