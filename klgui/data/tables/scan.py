"""Cells into numbers, by DuckDB, and rows into a series for each file and id."""

import re
import unicodedata
from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from klgui.core.errors import KlguiError
from klgui.core.limits import MAX_TABLE_ROWS, MAX_TABLE_SAMPLES
from klgui.core.parallel import job_count
from klgui.core.progress import Progress
from klgui.data.tables.account import Account, BadCell
from klgui.data.tables.blocks import Block, read_blocks
from klgui.data.tables.cells import EITHER_ORDER, number_sql, time_sql
from klgui.data.tables.database import AT_ONCE, Database, first_line
from klgui.data.tables.files import Table
from klgui.data.tables.layout import KEYS, Layout
from klgui.data.tables.roles import word

_EXAMPLES = 100  # bad cells named per column
_LARGEST = 1e30  # anything beyond is damage, or a code for "no value"
_NO_NAME = ("na", "n/a", "#n/a", "<na>", "nan", "null")
_STORED_NUMBER = re.compile(r"U?(TINY|SMALL|BIG|HUGE)?INT(EGER)?|DOUBLE|DECIMAL\(.*\)")
_BLANK, _MISFIT, _HIDDEN = 1, 2, 3


class Key(NamedTuple):
    sample: str
    label: str
    group: str
    member: str


class Fault(NamedTuple):
    table: Table
    row: int
    text: str


@dataclass(eq=False)
class Series:
    table: Table
    key: Key
    values: np.ndarray  # (quantities, rows); NaN for an empty cell, infinity for a bad one


@dataclass
class Scan:
    """Per quantity, in the order of `Layout.numeric`. Dates that could swap come twice, month first last."""

    good: np.ndarray
    bad: np.ndarray
    faults: list[list[Fault]]
    series: list[Series] = field(default_factory=list)
    rows: int = 0


def scan(
    layout: Layout,
    tables: Sequence[tuple[Table, int]],
    wanted: Callable[[Table, Key], bool],
    database: Database,
    account: Account,
    progress: Progress,
) -> Scan:
    """Rows whose key is not `wanted` are dropped block by block."""
    import duckdb

    count = len(layout.numeric) + (layout.time_format == EITHER_ORDER)
    result = Scan(np.zeros(count, int), np.zeros(count, int), [[] for _ in range(count)])
    pieces: dict[tuple[Table, Key], list[np.ndarray]] = {}
    keys: dict[int, Key] = {}
    table = tables[0][0]
    converted = _in_turn(layout, read_blocks(layout, tables, database, account))
    try:
        for block, conversion in converted:
            table = block.stretches[0].table
            hashes, state, values = conversion.result()
            keys |= _new_keys(layout, block, hashes, keys)
            _count_faults(layout, block, values, state, result, account)
            start = 0
            for stretch in block.stretches:
                rows = slice(start, start := start + stretch.rows)
                for code, part in _by_key(hashes[rows], values[:, rows], state[rows] == 0):
                    if wanted(stretch.table, keys[code]):
                        # A view would keep the rows that are not wanted in memory.
                        part = part.copy() if layout.format == "atc" else part
                        pieces.setdefault((stretch.table, keys[code]), []).append(part)
                        result.rows += part.shape[1]
                    else:
                        account.remove("not in a listed group", part.shape[1])
            check_size(table.name, result.rows, len(pieces))
            progress.update(block.done)
    except duckdb.OutOfMemoryException:
        raise
    except (duckdb.Error, UnicodeError) as error:
        raise KlguiError(f"{table.name} cannot be read as a table: {first_line(error)}.") from error
    finally:
        converted.close()
    for (table, key), parts in pieces.items():
        result.series.append(Series(table, key, parts[0] if len(parts) == 1 else np.hstack(parts)))
    return result


def _in_turn(layout: Layout, blocks: Iterable[Block]) -> Generator[tuple[Block, Future], None, None]:
    """DuckDB converts the next blocks while this thread cuts the text and sorts the rows."""
    waiting: deque[tuple[Block, Future]] = deque()
    with ThreadPoolExecutor(min(job_count(), AT_ONCE - 1)) as pool:
        for block in blocks:
            waiting.append((block, pool.submit(_convert, layout, block)))
            if len(waiting) == AT_ONCE:
                yield waiting.popleft()
        yield from waiting


def check_size(name: str, rows: int, ids: int) -> None:
    if rows > MAX_TABLE_ROWS:
        raise KlguiError(f"With {name}, the data has more than the limit of {MAX_TABLE_ROWS:,} rows.")
    if ids > MAX_TABLE_SAMPLES:
        raise KlguiError(
            f"With {name}, the data has more than the limit of {MAX_TABLE_SAMPLES:,} ids. "
            "Check that the sample column names samples, and does not number the rows."
        )


def clean_name(cell: str | None) -> str:
    text = unicodedata.normalize("NFC", cell or "").strip().strip("\ufeff\u200b")
    return "" if text.casefold() in _NO_NAME else text


def _cells(layout: Layout) -> list[str]:
    cells = [f"c{place}" for place in layout.numeric]
    if layout.date is not None:
        cells[0] = f"(trim(c{layout.date}) || ' ' || trim({cells[0]}))"
    return [*cells, cells[0]] if layout.time_format == EITHER_ORDER else cells


def _readings(layout: Layout, block: Block) -> list[str]:
    cells = _cells(layout)
    readings = [
        f"coalesce(stored{place}::DOUBLE, 'nan'::DOUBLE)"
        if block.types and _STORED_NUMBER.fullmatch(block.types[place])
        else number_sql(f"c{place}", mark)
        for place, mark in zip(layout.numeric, layout.marks, strict=True)
    ]
    if layout.time_format == EITHER_ORDER:
        return [time_sql(cells[0], "day-first"), *readings[1:], time_sql(cells[0], "month-first")]
    if layout.time_format != "number":
        readings[0] = time_sql(cells[0], layout.time_format)
    return readings


def _state(layout: Layout, block: Block) -> str:
    """SQL for what is wrong with a row as a whole, or 0."""
    width = len(layout.headers)
    if block.types:
        return "0"
    misfit = f"trim(c{width}) <> ''"
    if layout.separator == " ":
        # An empty cell cannot be seen there, so the cells of a short row may have shifted.
        misfit += f" OR (c{width - 1} IS NULL AND c0 IS NOT NULL)"
    cases = f"WHEN c1 IS NULL AND starts_with(c0, '#') THEN {_BLANK} WHEN {misfit} THEN {_MISFIT}"
    words = [word(header) for header in layout.headers]
    if layout.format == "movebank" and "visible" in words:
        cases += f" WHEN lower(trim(c{words.index('visible')})) = 'false' THEN {_HIDDEN}"
    return f"CASE {cases} ELSE 0 END"


def _convert(layout: Layout, block: Block) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each row's key as a hash, its state, and its numbers."""
    # DuckDB joins the hashes of several columns by XOR, under which swapped cells could collide.
    hashes = [
        f"hash(c{layout.roles[role]}) // 2 + {n}" for n, role in enumerate(KEYS) if role in layout.roles
    ]
    code, state = f"hash({', '.join(hashes) or 0})", f"({_state(layout, block)})::TINYINT"
    codes, states, *values = block.columns([code, state, *_readings(layout, block)])
    if len(codes) != sum(stretch.rows for stretch in block.stretches):
        name = block.stretches[0].table.name
        raise KlguiError(f"The rows of {name} cannot be told apart. Check its quotation marks.")
    return codes, states, np.stack(values)


def _new_keys(layout: Layout, block: Block, codes: np.ndarray, known: dict[int, Key]) -> dict[int, Key]:
    """The text behind each hash that is not known yet, from the first row that has it."""
    changes = _run_starts(codes)
    distinct, first = np.unique(codes[changes], return_index=True)
    rows = np.sort(changes[first][[code not in known for code in distinct.tolist()]])
    cells = [f"c{layout.roles[role]}" if role in layout.roles else "''" for role in KEYS]
    keys = {}
    for code, texts in zip(codes[rows].tolist(), block.rows(cells, rows) if len(rows) else [], strict=True):
        key = Key(*map(clean_name, texts))
        if key.label:
            # Outer spaces stay for now, so that merging such labels can be noted.
            key = key._replace(label=unicodedata.normalize("NFC", texts[KEYS.index("label")]))
        if layout.format == "trackmate" and key.sample == "None":
            key = key._replace(sample="")
        elif layout.format in ("eth", "atc"):
            key = key._replace(sample=whole_number(key.sample))
        keys[code] = key
    return keys


def _run_starts(codes: np.ndarray) -> np.ndarray:
    return np.append(0, np.flatnonzero(codes[1:] != codes[:-1]) + 1)


def whole_number(text: str) -> str:
    """1.2000000e+01 as 12."""
    try:
        return str(int(float(text)))
    except (ValueError, OverflowError):
        return text


def _count_faults(
    layout: Layout,
    block: Block,
    values: np.ndarray,
    state: np.ndarray,
    result: Scan,
    account: Account,
) -> None:
    account.remove("marked as an outlier in Movebank", (state == _HIDDEN).sum())
    if len(misfits := np.flatnonzero(state == _MISFIT)):
        width = len(layout.headers)
        reason = f"its cells do not match the {width} headers"
        places = list(block.places(misfits[:_EXAMPLES]))
        account.bad_cells += [BadCell(row, width - 1, reason) for _, row in places]
        if len(misfits) > max(len(state) / 5, 2):
            raise KlguiError(
                f"Row {places[0][1]:,} of {places[0][0].name} and many others do not have the {width} cells "
                "of the header. A cell that holds the separator, such as a decimal comma, needs quotation "
                "marks. Or name the separator with --set separator=NAME."
            )
        account.remove("too many or too few cells", len(misfits))
        for table, row in places:
            account.skip(f"{table.name}, row {row}", reason)
    if values.min() > -_LARGEST and values.max() < _LARGEST and not state.any():
        result.good += values.shape[1]
        return
    usable = np.abs(values) < _LARGEST
    bad = ~usable & ~np.isnan(values) & (state == 0)
    values[bad] = np.inf
    result.good += (usable & (state == 0)).sum(axis=1)
    result.bad += bad.sum(axis=1)
    for cell, flags, faults in zip(_cells(layout), bad, result.faults, strict=True):
        if len(indices := np.flatnonzero(flags)[: _EXAMPLES - len(faults)]):
            for (table, row), (text,) in zip(block.places(indices), block.rows([cell], indices), strict=True):
                faults.append(Fault(table, row, text.strip()[:60]))


def _by_key(hashes: np.ndarray, values: np.ndarray, usable: np.ndarray) -> list[tuple[int, np.ndarray]]:
    """The rows of each key, in the order of the file."""
    if not usable.all():
        hashes, values = hashes[usable], values[:, usable]
    if not len(hashes):
        return []
    starts = _run_starts(hashes)
    order = None
    if len(starts) > 1 and len(np.unique(hashes[starts])) < len(starts):
        order = np.argsort(hashes, kind="stable")
        hashes, values = hashes[order], values[:, order]
        starts = _run_starts(hashes)
    ends = np.append(starts[1:], len(hashes))
    runs = range(len(starts)) if order is None else np.argsort(order[starts])
    return [(int(hashes[starts[run]]), values[:, starts[run] : ends[run]]) for run in runs]
