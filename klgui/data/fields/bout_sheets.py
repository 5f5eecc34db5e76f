"""Sheets of bouts: a row for each stretch of a recording, with its start, its end and its label."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, cast

import numpy as np

from klgui.core.diagnostics import SetOption
from klgui.core.errors import AmbiguousInputError, KlguiError
from klgui.core.parameters import Settings
from klgui.core.text import counted, listed
from klgui.core.units import SECONDS, known_unit
from klgui.data.bouts import bouts_of, usual_step, with_unscored
from klgui.data.fields.entries import Entry, spellings
from klgui.data.fields.matching import rows_about
from klgui.data.fields.sheets import Sheet
from klgui.data.folders import shown_name
from klgui.data.import_log import ImportLog
from klgui.data.plan import BoutColumns, Layout
from klgui.data.samples import Bout
from klgui.data.settings import ALL_RATERS, FRAME_RATE, GAP, RATER, UNSCORED
from klgui.data.tables.database import Database
from klgui.data.tables.files import note_encoding
from klgui.data.text.cells import DATES, decimal_marks, number_sql, time_sql
from klgui.data.text.words import names_files, split_header, tokens, word

_RATERS = re.compile("(rater|observer|annotator|scorer|coder|experimenter|labell?er)(id|name)?")
_DAY = 86400.0
_WITH_UNIT = re.compile(r"(?P<number>[-+]?[\d.,]+(?:[eE][-+]?\d+)?) ?(?P<unit>[^\W\d]+)?\.?")


@dataclass(frozen=True, eq=False)
class BoutSheet:
    sheet: Sheet
    rows: dict[Entry, list[int]]  # of the recordings that it has rows for
    passed_over: frozenset[int] = frozenset()  # the rows of other raters

    @classmethod
    def of(cls, sheet: Sheet, entries: Sequence[Entry], root: Path) -> "BoutSheet":
        if sheet.plan.keys:
            rows = zip(entries, rows_about(sheet, entries, root), strict=True)
            return cls(sheet, {entry: sorted(own) for entry, own in rows if own})
        about, every = cls(sheet, {}).columns.recording, list(range(len(sheet.numbers)))
        only = set(sheet.plan.only)
        return cls(sheet, {e: every for e in entries if e.name == about or shown_name(e.path, root) in only})

    @property
    def columns(self) -> BoutColumns:
        return cast(BoutColumns, self.sheet.plan.bouts)

    @property
    def field(self) -> str:
        return self.sheet.headers[self.columns.label]

    def of_rater(self, settings: Settings, asks: bool, log: ImportLog) -> "BoutSheet":
        """With the chosen rater's rows. It `asks` only where several have scored one recording."""
        sheet, wanted = self.sheet, (RATER.read(settings) or "").strip()
        found = (c for c, header in enumerate(sheet.headers) if _RATERS.fullmatch(word(header)))
        if (column := next((c for c in found if c != self.columns.label), None)) is None:
            return self
        usual = spellings(sheet.columns[column])[0]
        raters = [usual[cell] for cell in sheet.columns[column]]
        each = [{raters[row] for row in rows} - {""} for rows in self.rows.values()]
        names = sorted(set().union(*each))
        if chosen := next((name for name in names if name.casefold() == wanted.casefold()), ""):
            others = frozenset(row for row, name in enumerate(raters) if name not in (chosen, ""))
            kept = {entry: [row for row in rows if row not in others] for entry, rows in self.rows.items()}
            log.note("rater", f"Only the bouts of {chosen} are taken from {sheet.name}.")
            return replace(self, rows={e: rows for e, rows in kept.items() if rows}, passed_over=others)
        if asks and wanted.casefold() != ALL_RATERS and (wanted or any(len(own) > 1 for own in each)):
            lacking = f", and none of {wanted}" if wanted else ""
            text = f"{sheet.name} has the bouts of {listed(names, 12)}{lacking}"
            text += ". Whose are the labels? With all, time that they label differently has none."
            raise AmbiguousInputError(text, RATER.key, (*names[:12], ALL_RATERS), sheet.name)
        return self

    def bouts(
        self, clocks: Mapping[Entry, np.ndarray], seconds: np.ndarray, settings: Settings, log: ImportLog
    ) -> dict[Entry, tuple[Bout, ...]]:
        """`clocks` holds the distinct rising times of each recording's rows, and `seconds` the sheet's."""
        cells = self.sheet.columns[self.columns.label]
        usual, notes = spellings(cells)
        labels, unscored = with_unscored(["", *sorted(set(usual.values()) - {""})], UNSCORED.read(settings))
        codes = [labels.index(usual[cell]) for cell in cells]
        faults = {row: "it names no recording" for row in range(len(codes)) if row not in self.passed_over}
        found, overlaps = {}, []
        for entry, rows in self.rows.items():
            time = clocks[entry]
            slack = usual_step(time) / 20
            own, clash = np.zeros(len(time), np.intp), np.zeros(len(time), bool)
            starts, ends = on_clock(seconds[:, rows], time[0], self.columns)
            # An end is a row of the bout; a duration stops short.
            ends = ends if self.columns.has_ends else ends - 2 * slack
            order = np.argsort(starts, kind="stable")
            if self.sheet.plan.only:  # most of its rows are about other recordings
                order = order[(starts[order] <= time[-1]) & (ends[order] >= time[0])]
            for place in order:
                row, start, end = rows[place], starts[place], ends[place]
                first, beyond = time.searchsorted([start - slack, end + slack])
                if fault := _fault(start, end, beyond - first, codes[row], entry.name):
                    faults[row] = fault if row in faults else ""
                    continue
                faults.pop(row, None)
                # Where one ends just as the next starts, the shared row is the later one's.
                later = slice(first + (time[first] < start + slack), beyond)
                clash[later] |= (own[later] != 0) & (own[later] != codes[row])
                own[first:beyond] = codes[row]
            overlaps += [entry.name] * bool(clash.any())
            own[own == 0] = unscored if own.any() else 0
            found[entry] = bouts_of(time, np.where(clash, 0, own), labels, GAP.read(settings))
        log.add(*notes)
        note_encoding(self.sheet.table, log)
        self._report({row: fault for row, fault in faults.items() if fault}, overlaps, log)
        return found

    def add_fields(self) -> None:
        """A further column with one value in all rows of each recording, such as its subject, is a field."""
        for column, (header, cells) in enumerate(zip(self.sheet.headers, self.sheet.columns, strict=True)):
            values = {entry: {cells[row] for row in rows} - {""} for entry, rows in self.rows.items()}
            names = column in self.sheet.key_columns and names_files(header)
            taken = names or column in (self.columns.start, self.columns.end, self.columns.label)
            if not taken and max(map(len, values.values())) == 1:
                for entry, own in values.items():
                    entry.set(header, entry.fields.get(header) or next(iter(own), ""))

    def _report(self, faults: Mapping[int, str], overlaps: Sequence[str], log: ImportLog) -> None:
        name, numbers = self.sheet.name, self.sheet.numbers
        for row, fault in list(faults.items())[:1000]:
            log.skip(f"{name}, row {numbers[row]}", fault)
        if faults:
            row, fault = next(iter(faults.items()))
            text = f"Left out {counted(len(faults), 'row')} of {name}. The first is row {numbers[row]}"
            log.warn("rows_without_sample", f"{text}: {fault}.", file=name)
        if overlaps:
            text = f"Where different labels overlap in {name}, the time has none: {listed(overlaps, 4)}."
            log.warn("sheet_conflict", text, file=name)


def _fault(start: float, end: float, rows: int, code: int, recording: str) -> str:
    if np.isnan(start) or np.isnan(end):
        return "it lacks a start or an end"
    if end < start:
        return "it ends before it starts"
    return "it has no label" if not code else "" if rows > 0 else f"no row of {recording} lies in that time"


class Scale(NamedTuple):
    """What numbers mean in the recordings' own time column."""

    seconds: float  # per unit
    frame: float | None  # seconds per frame, where known
    counts_frames: bool

    @classmethod
    def of(cls, layout: Layout) -> "Scale":
        frame = 1 / layout.frame_rate if layout.frame_rate else None
        return cls(SECONDS.get(layout.time_unit or "s", frame or 1.0), frame, layout.time_unit == "frames")


def bout_seconds(sheet: Sheet, bouts: BoutColumns, scale: Scale, database: Database) -> np.ndarray:
    """Shape (2, rows): starts, then ends or durations. NaN for an empty cell, infinity for a bad one."""
    form = bouts.time_format
    second = "minutes-seconds" if form in DATES and not bouts.has_ends else form
    starts = _seconds(sheet, bouts.start, form, bouts.unit, scale, database)
    return np.array([starts, _seconds(sheet, bouts.end, second, bouts.unit, scale, database)])


def on_clock(times: np.ndarray, first: float, bouts: BoutColumns) -> np.ndarray:
    """Some of the `bout_seconds` as starts and ends, for a recording whose first row is at `first`."""
    if bouts.origin == "elapsed":
        placed = times + first
    elif bouts.time_format == "hours-minutes":  # the first such time from an hour before the recording on
        placed = times + _DAY * np.ceil((first - 3600 - times[0]) / _DAY)
        placed[1] += _DAY * (times[0] - times[1] > _DAY / 2)  # past midnight
    else:
        placed = times.copy()
    if not bouts.has_ends:
        placed[1] = placed[0] + times[1]
    return placed


def stated_unit(header: str) -> str:
    words = (split_header(header)[1], *(token for token in tokens(header) if token != "in"))
    return next(filter(None, map(known_unit, words)), "")


def _seconds(sheet: Sheet, column: int, form: str, unit: str, scale: Scale, database: Database) -> np.ndarray:
    """Infinity where a cell cannot be read. Among clock times, a bare number is seconds."""
    header, texts = sheet.headers[column], sheet.columns[column]
    numbers = [_WITH_UNIT.fullmatch(text) for text in texts]
    digits = [match["number"] if match else "" for match in numbers]
    separator = ";" if any(";" in line for line in sheet.table.head) else ","
    mark = decimal_marks(sheet.name, [digits], separator)[0]
    others = ["" if match else text for text, match in zip(texts, numbers, strict=True)]
    sql = f"SELECT {number_sql('a', mark)}, {time_sql('b', 'iso' if form == 'number' else form)}"
    values, times = database.of_texts(sql, digits, others)
    stated = stated_unit(header) or unit or (None if form == "number" else "s")
    for row, match in enumerate(numbers):
        if match:
            own = (known_unit(match["unit"]) or match["unit"]) if match["unit"] else stated
            times[row] = values[row] * _factor(own, sheet, header, scale)
    return np.where(np.isnan(times) & np.array(list(map(bool, digits)), bool), np.inf, times)


def _factor(unit: str | None, sheet: Sheet, header: str, scale: Scale) -> float:
    if unit is None or (unit == "frames" and scale.counts_frames):
        return scale.seconds
    if unit in SECONDS and scale.counts_frames and scale.frame is None:
        text = f"'{header}' of {sheet.name} is a time, but the recordings count frames at an unknown rate."
    elif unit == "frames" and scale.frame is None:
        text = f"'{header}' of {sheet.name} counts frames, but the recordings' frame rate is not known."
    else:
        return float(scale.frame or 0) if unit == "frames" else SECONDS.get(unit, np.inf)
    fix = SetOption(FRAME_RATE.key, placeholder="NUMBER", advice="Give it with {flag}.")
    raise KlguiError(text, "no_frame_rate", fix, sheet.name)
