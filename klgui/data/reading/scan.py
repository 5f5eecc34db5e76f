"""Rows into a series of numbers for each file and id. DuckDB converts and groups them, a block at a time."""

import re
import unicodedata
from collections import deque
from collections.abc import Generator, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from klgui.core.diagnostics import ChooseColumn, SetOption
from klgui.core.errors import KlguiError
from klgui.core.limits import MAX_TABLE_ROWS, MAX_TABLE_SAMPLES
from klgui.core.parallel import job_count
from klgui.core.progress import Progress
from klgui.data.formats.base import first_line
from klgui.data.import_log import BadCell, ImportLog
from klgui.data.plan import Layout
from klgui.data.reading.blocks import Block
from klgui.data.settings import SEPARATOR
from klgui.data.tables.files import Table
from klgui.data.text import cells

KEYS = ("sample", "label", "group", "member")

_EXAMPLES = 100  # bad cells named per column
LARGEST = 1e30  # anything beyond is damage, or a code for "no value"
_STORED_NUMBER = re.compile(r"U?(TINY|SMALL|BIG|HUGE)?INT(EGER)?|DOUBLE|DECIMAL\(.*\)")
# What is wrong with a row as a whole; 0 if nothing is. Each of the layout's rules has a state of its own.
_COMMENT, _MISFIT, _LEFT_OUT = 1, 2, 3
_MOST_WORKERS = 4  # one thread cuts the text for them, and can feed no more


class Key(NamedTuple):
    sample: str
    label: str
    group: str
    member: str


class Fault(NamedTuple):
    file: str
    row: int
    text: str


@dataclass(eq=False, slots=True)
class Series:
    table: Table
    key: Key
    values: np.ndarray  # (quantities, rows); NaN for an empty cell, infinity for a bad one
    # Per block, the text of each of the layout's `fields`; None where it changes from row to row.
    texts: list[Sequence[str | None]]
    breaks: tuple[float, ...] = ()  # the times, in seconds, at which recording took up again


@dataclass
class Scan:
    """Per quantity, in the order of `Layout.numeric`."""

    good: np.ndarray
    bad: np.ndarray
    faults: list[list[Fault]]
    lowest: np.ndarray
    highest: np.ndarray
    series: list[Series] = field(default_factory=list)
    rows: int = 0

    def widen(self, lowest: np.ndarray, highest: np.ndarray) -> None:
        self.lowest, self.highest = np.fmin(self.lowest, lowest), np.fmax(self.highest, highest)


class _Grouped(NamedTuple):
    """A block's rows by group. Groups are in the order of their first rows, and rows in that of the file."""

    groups: list[tuple]  # file, state, the four keys, the texts
    ends: np.ndarray  # (groups,) where each ends among the rows
    places: np.ndarray  # (rows,) in the block
    states: np.ndarray  # (rows,)
    values: np.ndarray  # (quantities, rows)


def scan(
    layout: Layout, blocks: Iterable[Block], kept: dict[Table, set[str]], log: ImportLog, progress: Progress
) -> Scan:
    """Read all rows. Of a table in `kept`, rows with other ids than those are dropped as they come."""
    count = len(_columns(layout))
    counts, ends = np.zeros((2, count), int), np.full(count, np.nan)
    result = Scan(counts[0], counts[1], [[] for _ in range(count)], ends, ends)
    pieces: dict[tuple[Table, Key], list[tuple[np.ndarray, Sequence[str | None]]]] = {}
    with closing(_converted(layout, blocks)) as converted:
        for block, conversion in converted:
            grouped = conversion.result()
            _count_faults(layout, block, grouped, result, log)
            start = 0
            for (file, state, *texts), end in zip(grouped.groups, grouped.ends.tolist(), strict=True):
                table, key = block.stretches[file].table, _key(layout, *texts[: len(KEYS)])
                values, start = grouped.values[:, start:end], end
                if state:
                    continue
                if layout.by_row:
                    if not key.label and np.isnan(values).all():
                        continue
                    key = key._replace(sample=f"row {next(block.rows(grouped.places[end - 1 : end]))[1]}")
                if table in kept:
                    if key.sample not in kept[table]:
                        log.remove("not in a listed group", values.shape[1])
                        continue
                    values = values.copy()  # a view would keep the dropped rows in memory
                pieces.setdefault((table, key), []).append((values, texts[len(KEYS) :]))
                result.rows += values.shape[1]
            check_size(block.name, result.rows, len(pieces))
            progress.update(block.done)
    for (table, key), parts in pieces.items():
        values = parts[0][0] if len(parts) == 1 else np.hstack([values for values, _ in parts])
        result.series.append(Series(table, key, values, [texts for _, texts in parts]))
    return result


def check_size(name: str, rows: int, ids: int) -> None:
    if rows > MAX_TABLE_ROWS:
        text = f"With {name}, the data has more than the limit of {MAX_TABLE_ROWS:,} rows."
        raise KlguiError(text, "too_many_rows", file=name)
    if ids > MAX_TABLE_SAMPLES:
        advice = "Check that the sample column names samples, and does not number the rows."
        text = f"With {name}, the data has more than the limit of {MAX_TABLE_SAMPLES:,} ids."
        raise KlguiError(text, "too_many_ids", ChooseColumn("sample", advice=advice), name)


def _converted(layout: Layout, blocks: Iterable[Block]) -> Generator[tuple[Block, Future[_Grouped]]]:
    """DuckDB converts the next blocks while this thread cuts the text and collects the rows."""
    waiting: deque[tuple[Block, Future[_Grouped]]] = deque()
    workers = min(job_count(), _MOST_WORKERS)
    with ThreadPoolExecutor(workers) as pool:
        for block in blocks:
            waiting.append((block, pool.submit(_group, layout, block)))
            if len(waiting) > workers:
                yield waiting.popleft()
        yield from waiting


def _group(layout: Layout, block: Block) -> _Grouped:
    import duckdb

    keys = [f"coalesce(c{layout.roles[role]}, '')" if role in layout.roles else "''" for role in KEYS]
    if layout.by_row:
        keys[0] = "place::VARCHAR"
    elif layout.further_ids:
        ids = [keys[0], *(f"c{place}" for place in layout.further_ids)]
        parts_sql = ", ".join(f"nullif(trim({cell}), '')" for cell in ids)
        keys[0] = f"concat_ws('/', {parts_sql})"
    texts = [
        f"if(min(lower({text})) <> max(lower({text})), NULL, coalesce(min({text}), ''))"
        for text in (cells.name_sql(f"c{place}") for place in layout.fields)
    ]
    # A group's lists are joined into one, since each costs a NumPy array.
    readings = [f"list({reading})" for reading in ("place::DOUBLE", *_readings(layout, block))]
    columns = ["file", _state(layout, block), *keys, *texts, f"flatten([{', '.join(readings)}])"]
    try:
        *groups, lists = block.select(columns, "GROUP BY ALL")
    except duckdb.OutOfMemoryException:
        raise
    except (duckdb.Error, UnicodeError) as error:
        text = f"{block.name} cannot be read as a table: {first_line(error)}."
        raise KlguiError(text, "damaged_file", file=block.name) from error
    sizes = np.fromiter(map(len, lists), np.intp, len(lists)) // len(readings)
    if sizes.sum() != sum(stretch.rows for stretch in block.stretches):
        text = f"The rows of {block.name} cannot be told apart. Check its quotation marks."
        raise KlguiError(text, "open_quote", file=block.name)
    numbers, starts = np.concatenate(lists.tolist()), (sizes.cumsum() - sizes) * len(readings)
    order = np.argsort(np.minimum.reduceat(numbers, np.column_stack([starts, starts + sizes]).ravel())[::2])
    sizes = sizes[order]
    ends = sizes.cumsum()
    first, stride = np.arange(ends[-1]) + (starts[order] - ends + sizes).repeat(sizes), sizes.repeat(sizes)
    places, values = numbers[first], np.empty((len(readings) - 1, len(first)))
    for quantity, own in enumerate(values, 1):
        numbers.take(first + quantity * stride, out=own)
    if not np.isin(np.flatnonzero(places[1:] < places[:-1]) + 1, ends).all():  # SQL promises no order
        rising = np.lexsort((places, ends.repeat(sizes)))
        places, values = places[rising], values.take(rising, axis=1)
    named = list(zip(*(column[order].tolist() for column in groups), strict=True))
    return _Grouped(named, ends, places, groups[1][order].repeat(sizes), values)


def _key(layout: Layout, sample: str, label: str, group: str, member: str) -> Key:
    name = cells.whole_number(cells.clean_name(sample)) if layout.whole_ids else cells.clean_name(sample)
    return Key("" if name in layout.untracked else name, *_shared_names(label, group, member))


@lru_cache(maxsize=1024)
def _shared_names(label: str, group: str, member: str) -> tuple[str, str, str]:
    # A label keeps its outer spaces for now, so that merging such labels can be noted.
    label = cells.clean_value(label) and unicodedata.normalize("NFC", label)
    return label, cells.clean_name(group), cells.clean_name(member)


def _columns(layout: Layout) -> list[str]:
    columns = [f"c{place}" for place in (*layout.numeric, *(layout.helper or ())[1:])]
    if layout.date is not None:
        columns[0] = f"(trim(c{layout.date}) || ' ' || trim({columns[0]}))"
    return columns


def _readings(layout: Layout, block: Block) -> list[str]:
    signs, sides = dict(layout.signs), dict(layout.hemispheres)

    def reading(place: int, mark: str) -> str:
        if mark == "angle":
            return cells.angle_sql(f"concat(c{place}, c{sides[place]})" if place in sides else f"c{place}")
        if block.types and _STORED_NUMBER.fullmatch(block.types[place]):
            return f"coalesce(stored{place}::DOUBLE, 'nan'::DOUBLE)"
        return cells.number_sql(f"c{place}", mark, signs.get(place))

    readings = [reading(place, mark) for place, mark in zip(layout.numeric, layout.marks, strict=True)]
    readings += [reading(layout.helper[1], "either")] if layout.helper else []
    if layout.time_format != "number":
        readings[0] = cells.time_sql(_columns(layout)[0], layout.time_format)
    return readings


def _state(layout: Layout, block: Block) -> str:
    width = len(layout.headers)
    misfit = f"trim(c{width}) <> ''"
    if layout.separator == " ":
        # An empty cell cannot be seen there, so the cells of a short row may have shifted.
        misfit += f" OR (c{width - 1} IS NULL AND c0 IS NOT NULL)"
    cases = f"WHEN {misfit} THEN {_MISFIT}"
    if not block.types:
        cases = f"WHEN c1 IS NULL AND starts_with(c0, '#') THEN {_COMMENT} {cases}"
    for state, rule in enumerate(layout.left_out, _LEFT_OUT):
        spared = "" if rule.spared_by is None else f" AND NOT {_holds(rule.spared_by, rule.values)}"
        cases += f" WHEN {_holds(rule.column, rule.values)}{spared} THEN {state}"
    return f"(CASE {cases} ELSE 0 END)::TINYINT"


def _holds(place: int, values: Sequence[str]) -> str:
    """SQL that is true where the column has one of the values. Numbers count in any spelling."""
    texts = ", ".join(map(cells.text_sql, values))
    numbers = ", ".join(f"TRY_CAST({cells.text_sql(value)} AS DOUBLE)" for value in values)
    found = f"lower(trim(c{place})) IN ({texts}) OR TRY_CAST(c{place} AS DOUBLE) IN ({numbers})"
    return f"coalesce({found}, false)"


def _count_faults(layout: Layout, block: Block, grouped: _Grouped, result: Scan, log: ImportLog) -> None:
    values, states = grouped.values, grouped.states
    lowest, highest = values.min(axis=1), values.max(axis=1)
    if lowest.min() > -LARGEST and highest.max() < LARGEST and not states.any():
        result.good += values.shape[1]
        result.widen(lowest, highest)
        return
    for state, rule in enumerate(layout.left_out, _LEFT_OUT):
        log.remove(rule.cause, (states == state).sum())
    if len(misfits := np.sort(grouped.places[states == _MISFIT])):
        _report_misfits(len(layout.headers), block, misfits, len(states), log)
    usable = np.abs(values) < LARGEST
    result.widen(values.min(1, where=usable, initial=np.inf), values.max(1, where=usable, initial=-np.inf))
    bad = ~usable & ~np.isnan(values) & (states == 0)
    values[bad] = np.inf
    result.good += (usable & (states == 0)).sum(axis=1)
    result.bad += bad.sum(axis=1)
    examples = {
        quantity: np.sort(grouped.places[bad[quantity]])[: _EXAMPLES - len(faults)].astype(int)
        for quantity, faults in enumerate(result.faults)
        if len(faults) < _EXAMPLES and bad[quantity].any()
    }
    if examples:
        wanted, columns = np.unique(np.concatenate(list(examples.values()))), _columns(layout)
        clause = "WHERE place IN (SELECT unnest($places)) ORDER BY place"
        texts = block.select([columns[quantity] for quantity in examples], clause, places=wanted.tolist())
        for (quantity, places), column in zip(examples.items(), texts, strict=True):
            own = zip(block.rows(places), column[wanted.searchsorted(places)], strict=True)
            result.faults[quantity] += [Fault(file, row, text.strip()[:60]) for (file, row), text in own]


def _report_misfits(width: int, block: Block, misfits: np.ndarray, total: int, log: ImportLog) -> None:
    reason = f"its cells do not match the {width} headers"
    rows = list(block.rows(misfits[:_EXAMPLES]))
    log.bad_cells += [BadCell(file, row, width - 1, reason) for file, row in rows]
    if len(misfits) > max(total / 5, 2):
        file, row = rows[0]
        text = f"Row {row:,} of {file} and many others do not have the {width} cells of the header. "
        text += "A cell that holds the separator, such as a decimal comma, needs quotation marks."
        fix = SetOption(SEPARATOR.key, placeholder="NAME", advice="Or name the separator with {flag}.")
        raise KlguiError(text, "ragged_rows", fix, file)
    log.remove("too many or too few cells", len(misfits))
    for file, row in rows:
        log.skip(f"{file}, row {row}", reason)
