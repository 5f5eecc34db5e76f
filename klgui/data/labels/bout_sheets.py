"""Sheets of bouts: a row for each stretch of a recording, with its start, its end and its label."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from klgui.core.diagnostics import ChooseColumn, SetOption
from klgui.core.errors import AmbiguousInputError, KlguiError
from klgui.core.parameters import Settings
from klgui.core.text import counted, listed
from klgui.data.dataset import Bout, DataSource
from klgui.data.import_log import ImportLog
from klgui.data.labels import sheets
from klgui.data.labels.bout_times import Scale, Spelling, spellings
from klgui.data.labels.entries import Entry
from klgui.data.labels.entries import spellings as usual_spellings
from klgui.data.labels.matching import known_names, match
from klgui.data.labels.sheets import Sheet
from klgui.data.pieces.bouts import bouts_of, usual_step
from klgui.data.pieces.settings import LABEL_TIMES
from klgui.data.tables import roles
from klgui.data.tables.cells import is_number
from klgui.data.tables.database import Database
from klgui.data.tables.files import encoding_note, stem
from klgui.data.tables.settings import GAP, LABEL_KEY

_FILLER = r"(t|time|timestamp|date|datetime|frames?|s|secs?|seconds|ms|min|minutes|at|bout|in)*"
_START, _END, _DURATION = (
    re.compile(f"{_FILLER}({words}){_FILLER}")
    for words in (
        "starts?|begin|beginning|onset|from|first|t0",
        "ends?|stop|finish|offset|to|until|last|t1",
        "duration|length",
    )
)
_MOST_LOOKED_AT = 200
_LARGEST_LOOKED_AT = 4 * 2**20  # bytes


def time_columns(headers: Sequence[str]) -> tuple[int, int, bool] | None:
    """The places of the start and of the end or duration, and whether it is the end."""
    start, end, duration = (
        next((place for place, header in enumerate(headers) if form.fullmatch(roles.word(header))), None)
        for form in (_START, _END, _DURATION)
    )
    second = duration if end is None else end
    return None if start is None or second is None or len(headers) < 3 else (start, second, end is not None)


def find_sheets(paths: Sequence[Path], settings: Settings) -> list[Path]:
    """Those of the tables that have the headers of a sheet of bouts."""
    found = []
    for path in paths[:_MOST_LOOKED_AT]:
        with suppress(KlguiError, OSError):
            small = path.stat().st_size < _LARGEST_LOOKED_AT
            sheet = sheets.read_sheet(path, settings, set(), sheets.FIRST_ROWS) if small else None
            if sheet and time_columns(sheet.headers) and not sheet.names_pieces:
                found.append(path)
    return found


@dataclass(frozen=True, eq=False)
class BoutSheet:
    sheet: Sheet
    columns: tuple[int, int]
    has_ends: bool
    label: int
    keys: list[int]  # the columns that name recordings
    rows: dict[Entry, list[int]]  # of the recordings that it has rows for

    @classmethod
    def read(cls, path: Path, entries: Sequence[Entry], root: Path, source: DataSource) -> "BoutSheet | None":
        """None for any other table, and for one that is about none of the entries."""
        sheet = sheets.read_sheet(path, source.settings, known_names(entries))
        if not (found := time_columns(sheet.headers)) or not sheet.numbers:
            return None
        free = [c for c in range(len(sheet.headers)) if c not in found[:2] and any(sheet.columns[c])]
        label = _label_column(sheet, free, source.columns.get("label", ""), plain_only=True)
        keys, rows = _rows(sheet, [c for c in free if c != label], entries, root, source.settings)
        if label is None:
            label = _label_column(sheet, [c for c in free if c not in keys], "", plain_only=False)
        if not rows and label is not None and len(free) == 1:
            text = f"{sheet.name} has starts and ends, but no column says which recording each row is about."
            raise KlguiError(
                f"{text} Add one, with names like '{entries[0].name}'.", "sheet_unmatched", file=sheet.name
            )
        return cls(sheet, found[:2], found[2], label, keys, rows) if rows and label is not None else None

    @property
    def field(self) -> str:
        return self.sheet.headers[self.label]

    @property
    def one_row_each(self) -> bool:
        return max(map(len, self.rows.values())) == 1

    def bouts(
        self,
        clocks: Mapping[Entry, np.ndarray],
        scale: Scale,
        settings: Settings,
        database: Database,
        log: ImportLog,
    ) -> dict[Entry, tuple[Bout, ...]]:
        """`clocks` holds the distinct rising times of each recording's rows, in seconds."""
        sheet = self.sheet
        spelling, origin = self._reading(
            spellings(sheet, self.columns, self.has_ends, scale, database), clocks, settings, log
        )
        usual, notes = usual_spellings(sheet.columns[self.label])
        labels = ["", *sorted(set(usual.values()) - {""})]
        codes = [labels.index(usual[cell]) for cell in sheet.columns[self.label]]
        faults = dict.fromkeys(range(len(codes)), "it names no recording")
        found, overlaps = {}, []
        for entry, rows in self.rows.items():
            time = clocks[entry]
            slack = usual_step(time) / 20
            own, clash = np.zeros(len(time), np.intp), np.zeros(len(time), bool)
            starts, ends = spelling.on(time[0], origin, rows, self.has_ends)
            ends = (
                ends if self.has_ends else ends - 2 * slack
            )  # an end is a row of the bout; a duration stops short
            for place in np.argsort(starts, kind="stable"):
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
            found[entry] = bouts_of(time, np.where(clash, 0, own), labels, GAP.read(settings))
        for said in (*notes, *filter(None, [encoding_note(sheet.table)])):
            log.add(said)
        self._report({row: fault for row, fault in faults.items() if fault}, overlaps, log)
        return found

    def add_fields(self) -> None:
        """A further column with one value in all rows of each recording, such as its subject, is a field."""
        for column, (header, cells) in enumerate(zip(self.sheet.headers, self.sheet.columns, strict=True)):
            values = {entry: {cells[row] for row in rows} - {""} for entry, rows in self.rows.items()}
            taken = column in (*self.columns, self.label) or (
                column in self.keys and sheets.names_files(header)
            )
            if not taken and max(map(len, values.values())) == 1:
                for entry, own in values.items():
                    entry.set(header, entry.fields.get(header) or next(iter(own), ""))

    def _reading(
        self,
        spelled: Sequence[Spelling],
        clocks: Mapping[Entry, np.ndarray],
        settings: Settings,
        log: ImportLog,
    ) -> tuple[Spelling, str]:
        """The spelling and the origin under which most of the bouts' time lies within their recordings."""
        asked, name = LABEL_TIMES.read(settings), self.sheet.name
        ways = [
            (one, o) for one in spelled for o in one.origins if asked in (None, o) or len(one.origins) == 1
        ]
        spans = np.hstack([np.tile(clocks[e][[0, -1], None], len(rows)) for e, rows in self.rows.items()])
        steps = np.concatenate([[usual_step(clocks[e])] * len(rows) for e, rows in self.rows.items()])
        placed = [
            np.hstack([one.on(clocks[e][0], origin, rows, self.has_ends) for e, rows in self.rows.items()])
            for one, origin in ways
        ]
        inside = [
            np.minimum(ends, spans[1] + steps) - np.maximum(starts, spans[0]) for starts, ends in placed
        ]
        with np.errstate(invalid="ignore", divide="ignore"):
            fits = [
                np.nan_to_num(part / (own[1] - own[0]) * (part > 0)).mean()
                for part, own in zip(inside, placed, strict=True)
            ]
        if not max(fits):
            entry, rows = next(iter(self.rows.items()))
            start, end = (self.sheet.columns[column][rows[0]] for column in self.columns)
            text = (
                f"No bout of {name} lies within its recording. Row {self.sheet.numbers[rows[0]]} has "
                f"'{start}' and '{end}', and {entry.name} lasts {np.ptp(clocks[entry]):.6g} s. "
                "Check the unit and the time zone."
            )
            raise KlguiError(text, "bad_bout_sheet", file=name)
        best, *rest = (place for place, fit in enumerate(fits) if fit > max(fits) - 1e-3)
        spelling, origin = ways[best]
        rivals = [ways[p] for p in rest if (np.abs(placed[p] - placed[best]) > 1.01 * steps).any()]
        if any(other is not spelling and own == origin for other, own in rivals):
            forms = " or ".join(one.name for one in spelled)
            text = f"The times of {name} could be {forms}. Write them like 0:01:30 or 2024-03-01 14:00:00."
            raise KlguiError(text, "bad_bout_sheet", file=name)
        if rivals and origin == "clock":
            text = f"The times of {name} were taken as the time column's, but could count from a first row."
            log.warn(
                "bout_origin",
                text,
                SetOption(LABEL_TIMES.key, ("elapsed",), advice="If they do: {flag}"),
                name,
            )
        elif rivals:
            question = f"The times of {name} could be times of day, or count from each recording's first row."
            raise AmbiguousInputError(question, LABEL_TIMES.key, LABEL_TIMES.choices, name)
        counting = "on the recordings' own clock" if origin == "clock" else "from each recording's first row"
        text = (
            f"The labels come from {name}, column '{self.field}'. Its times are {spelling.name} {counting}."
        )
        log.note("label_origin", text, file=name)
        return spelling, origin

    def _report(self, faults: Mapping[int, str], overlaps: Sequence[str], log: ImportLog) -> None:
        name, numbers = self.sheet.name, self.sheet.numbers
        for row, fault in list(faults.items())[:1000]:
            log.skip(f"{name}, row {numbers[row]}", fault)
        if faults:
            row, fault = next(iter(faults.items()))
            text = (
                f"Left out {counted(len(faults), 'row')} of {name}. The first is row {numbers[row]}: {fault}."
            )
            log.warn("rows_without_sample", text, file=name)
        if overlaps:
            text = f"Where different labels overlap in {name}, the time has none: {listed(overlaps, 4)}."
            log.warn("sheet_conflict", text, file=name)


def _fault(start: float, end: float, rows: int, code: int, recording: str) -> str:
    if np.isnan(start) or np.isnan(end):
        return "it lacks a start or an end"
    if end < start:
        return "it ends before it starts"
    return "it has no label" if not code else "" if rows > 0 else f"no row of {recording} lies in that time"


def _label_column(sheet: Sheet, free: Sequence[int], asked: str, plain_only: bool) -> int | None:
    """By the header or, unless `plain_only`, as the one column of words that is left."""
    headers = [sheet.headers[column] for column in free]
    if asked and (place := roles.place_of(asked, headers)) is not None:
        return free[place]
    ranked = {c: rank for c in free if (rank := roles.rank("label", sheet.headers[c])) is not None}
    # In a sheet of bouts, what changes from row to row is the label, and a species or treatment is not.
    likely = sorted(ranked, key=lambda c: (-len(set(sheet.columns[c])), ranked[c]))
    likely += [c for c in free if roles.suggests_class(sheet.headers[c])]
    if likely or plain_only:
        return likely[0] if likely else None
    left = [c for c in free if not roles.suggests_circumstance(sheet.headers[c])]
    left = [c for c in left if not all(map(is_number, filter(None, sheet.columns[c])))] or left
    if len(left) > 1:
        fix = ChooseColumn("label", tuple(sheet.headers[c] for c in left[:6]), advice="Name it with {flag}.")
        raise KlguiError(
            f"Which column of {sheet.name} holds the labels?", "ambiguous_column", fix, sheet.name
        )
    return left[0] if left else None


def _rows(
    sheet: Sheet, free: Sequence[int], entries: Sequence[Entry], root: Path, settings: Settings
) -> tuple[list[int], dict[Entry, list[int]]]:
    """By a column that names the recordings, or else by the sheet's own name, as in p01_labels.csv."""
    if not LABEL_KEY.read(settings):  # any column of small numbers would match ids like 1, 2, 3
        free = [
            c
            for c in free
            if sheets.names_keys(sheet.headers[c])
            or roles.suggests_circumstance(sheet.headers[c])
            or not all(map(is_number, sheet.columns[c]))
        ]
    part = replace(
        sheet, headers=tuple(sheet.headers[c] for c in free), columns=[sheet.columns[c] for c in free]
    )
    if free and (found := match(part, entries, root, settings)):
        rows = {entry: sorted(own) for entry, own in zip(entries, found.rows, strict=True) if own}
        return [free[column] for column in found.columns], rows
    own = stem(sheet.table.path.name).casefold()
    named = [
        e
        for e in entries
        if re.search(rf"(?<![^\W_]){re.escape(stem(e.path.name).casefold())}(?![^\W_])", own)
    ]
    beside = [entry for entry in named or entries if entry.path.parent == sheet.table.path.parent]
    about = next((some for some in (named, beside, entries) if len({entry.path for entry in some}) == 1), [])
    keyed = any(
        len(set(sheet.columns[c])) > 1 and sheets.names_keys(sheet.headers[c])
        for c in free
        if roles.word(sheet.headers[c]) != "name"
    )
    return [], {about[0]: list(range(len(sheet.numbers)))} if len(about) == 1 and not keyed else {}
