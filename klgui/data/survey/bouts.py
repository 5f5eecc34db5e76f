"""Which sheets of bouts label the recordings, which columns hold those, and how their times are written."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from klgui.core.diagnostics import ChooseColumn, SetOption
from klgui.core.errors import AmbiguousInputError, KlguiError
from klgui.core.parameters import Settings
from klgui.core.units import SECONDS
from klgui.data.bouts import suggested_window, usual_step
from klgui.data.fields.bout_sheets import BoutSheet, Scale, bout_seconds, on_clock, stated_unit
from klgui.data.fields.entries import Entry
from klgui.data.fields.sheets import Sheet
from klgui.data.folders import shown_name
from klgui.data.import_log import ImportLog
from klgui.data.plan import NO_VALUE, BoutColumns, DataSource, FieldNames, SheetKey
from klgui.data.reading.tables import TableReading
from klgui.data.settings import LABEL_KEY, LABEL_TABLE, LABEL_TIMES, LABEL_UNIT, LABELS, window_fix
from klgui.data.survey import sheet_layout
from klgui.data.survey.sheets import add_to_plan, named_sheet
from klgui.data.tables.database import Database
from klgui.data.tables.files import is_table, stem
from klgui.data.text import cells
from klgui.data.text.cells import DATES, is_number
from klgui.data.text.words import names_keys, place_of, rank, suggests_circumstance, suggests_class, word

_FILLER = r"(t|time|timestamp|date|datetime|frames?|s|secs?|seconds|ms|min|minutes|at|bout|in)*"
_START = re.compile(f"{_FILLER}(starts?|begin|beginning|onset|from|first|t0){_FILLER}")
_END = re.compile(f"{_FILLER}(ends?|stop|finish|offset|to|until|last|t1){_FILLER}")
_DURATION = re.compile(f"{_FILLER}(duration|length){_FILLER}")
_MOST_LOOKED_AT = 200


def plan_bouts(reading: TableReading, log: ImportLog) -> None:
    """Plans and joins the named sheet or, for recordings without labels, those in their folder."""
    plan, root, taken = reading.plan, reading.listing.root, []
    paths = find_bout_sheets(_candidates(reading, log), plan.settings)
    clocks = reading.clocks() if paths else {}
    for path in paths if clocks else ():
        if not (sheet := as_bouts(path, list(clocks), root, plan.source)):
            continue
        found = BoutSheet.of(sheet, list(clocks), root)
        one_row_each = len(found.rows) > 1 and max(map(len, found.rows.values())) == 1
        if one_row_each and not sheet.plan.only and not _to_be_cut(found, reading, log):
            continue  # its start and end are only facts about each sample
        taken.append(with_times(found, reading, log))
        add_to_plan(taken[-1].sheet, reading)
    reading.join_bouts([found.sheet for found in taken])
    labels = reading.role_fields("label")
    names = [found.field for found in taken]
    names += [labels[sample.source] for sample in reading.samples.values() if sample.bouts]
    reading.decide(field_names=FieldNames(bouts="".join(names[:1])))


def _candidates(reading: TableReading, log: ImportLog) -> list[Path]:
    plan, samples = reading.plan, reading.samples.values()
    if named := named_sheet(reading):
        return [named]
    has_labels = any(sample.label or sample.bouts for sample in samples)
    if has_labels or not plan.source.labelled or LABELS.read(plan.settings) not in (None, "sheet"):
        return []
    if not reading.listing.in_folder and reading.groups[0].timed:
        for path in find_bout_sheets(sheet_layout.tables_near(reading.listing, ()), plan.settings)[:3]:
            fix = SetOption(LABEL_TABLE.key, (path.name,), advice="Take them with {flag}.")
            text = f"{path.name} seems to list bouts with their labels, and is not used."
            log.note("sheet_found", text, fix)
    return list(filter(is_table, reading.others))


def _to_be_cut(found: BoutSheet, reading: TableReading, log: ImportLog) -> bool:
    """For a sheet with one row about each recording."""
    clocks, bouts = reading.clocks(), {}
    with suppress(KlguiError):
        bouts = reading.bouts_in(with_times(found, reading, ImportLog()), clocks, ImportLog())
    if reading.recordings.cutting:
        return bool(bouts)
    shares = (sum(bout.seconds for bout in own) / (np.ptp(clocks[e]) or 1) for e, own in bouts.items())
    if min(shares, default=1) < 0.9:
        text = f"{found.sheet.name} has starts and ends, but uncut, a label stands for all rows."
        length = suggested_window((bout for own in bouts.values() for bout in own), 0.0)
        log.warn("partly_labelled", text, window_fix(length), found.sheet.name)
    return False


def time_columns(headers: Sequence[str]) -> tuple[int, int, bool] | None:
    """The places of the start and of the end or duration, and whether it is the end."""
    start, end, duration = (
        next((place for place, header in enumerate(headers) if form.fullmatch(word(header))), None)
        for form in (_START, _END, _DURATION)
    )
    second = duration if end is None else end
    return None if start is None or second is None or len(headers) < 3 else (start, second, end is not None)


def find_bout_sheets(paths: Sequence[Path], settings: Settings) -> list[Path]:
    """Those of the tables that have the headers of a sheet of bouts."""
    found = []
    for path in paths[:_MOST_LOOKED_AT]:
        with suppress(KlguiError, OSError):
            if path.stat().st_size < sheet_layout.LARGEST_LOOKED_AT:
                sheet = sheet_layout.look_at_sheet(path, settings, set(), sheet_layout.FIRST_ROWS)
                if time_columns(sheet.headers) and sheet_layout.piece_column(sheet) is None:
                    found.append(path)
    return found


def as_bouts(path: Path, entries: Sequence[Entry], root: Path, source: DataSource) -> Sheet | None:
    """With its keys and columns in its plan. None for any other table, or one about none of the entries."""
    sheet = sheet_layout.look_at_sheet(path, source.settings, sheet_layout.known_names(entries))
    if not (found := time_columns(sheet.headers)) or not sheet.numbers:
        return None
    free = [c for c in range(len(sheet.headers)) if c not in found[:2] and any(sheet.columns[c])]
    label = _label_column(sheet, free, source.columns.get("label", ""), plain_only=True)
    keys, recording = _keys(sheet, [c for c in free if c != label], entries, root, source.settings)
    sheet = sheet.planned(keys=keys)
    if label is None:
        label = _label_column(sheet, [c for c in free if c not in sheet.key_columns], "", plain_only=False)
    if label is not None and (keys or recording):
        return sheet.planned(bouts=BoutColumns(*found, label, recording=recording))
    below = [entry for entry in entries if entry.path.is_relative_to(path.parent)]
    if label is not None and len(free) == 1 and below and cells.is_date(sheet.columns[found[0]][0]):
        # Dates say by themselves which recording a row is about.
        only = tuple(dict.fromkeys(shown_name(entry.path, root) for entry in below))
        return sheet.planned(bouts=BoutColumns(*found, label), only=only)
    if label is not None and len(free) == 1:
        text = f"{sheet.name} has starts and ends, but no column says which recording each row is about."
        text += f" Add one, with names like '{entries[0].name}'."
        raise KlguiError(text, "sheet_unmatched", file=sheet.name)
    return None


def with_times(found: BoutSheet, reading: TableReading, log: ImportLog) -> BoutSheet:
    """With the format and the origin under which most of the bouts' time lies within their recordings."""
    settings, clocks, scale = reading.plan.settings, reading.clocks(), Scale.of(reading.groups[0].layout)
    sheet, name, asked = found.sheet, found.sheet.name, LABEL_TIMES.read(settings)
    forms, columns = _time_formats(sheet, found.columns), found.columns
    if "number" in forms:
        columns = columns._replace(unit=_unit(found, clocks, scale, settings))
    placed = {}
    for form, seconds in _readable(sheet, columns, forms, scale, reading.database).items():
        for origin in ("clock",) if form in DATES else (asked,) if asked else ("clock", "elapsed"):
            way = columns._replace(time_format=form, origin=origin)
            own = (on_clock(seconds[:, rows], clocks[entry][0], way) for entry, rows in found.rows.items())
            placed[way] = np.hstack(list(own))
    spans = np.hstack([np.tile(clocks[e][[0, -1], None], len(rows)) for e, rows in found.rows.items()])
    steps = np.concatenate([[usual_step(clocks[e])] * len(rows) for e, rows in found.rows.items()])
    fits = {}
    for way, (starts, ends) in placed.items():
        inside = np.minimum(ends, spans[1] + steps) - np.maximum(starts, spans[0])
        with np.errstate(invalid="ignore", divide="ignore"):
            fits[way] = np.nan_to_num(inside / (ends - starts) * (inside > 0)).mean()
    if "number" in forms and 0 < max(fits.values()) < 0.34 and not LABEL_UNIT.read(settings):
        text = f"Most bouts of {name} lie outside their recordings. Which unit are its starts and ends in?"
        units = _by_fit(next(iter(placed.values())), spans, columns.unit, scale)
        raise AmbiguousInputError(text, LABEL_UNIT.key, units, name)
    if not max(fits.values()):
        entry, rows = next(iter(found.rows.items()))
        start, end = (sheet.columns[column][rows[0]] for column in found.columns[:2])
        text = (
            f"No bout of {name} lies within its recording. Row {sheet.numbers[rows[0]]} has "
            f"'{start}' and '{end}', and {entry.name} lasts {np.ptp(clocks[entry]):.6g} s. "
            "Check the unit and the time zone."
        )
        raise KlguiError(text, "bad_bout_sheet", file=name)
    best, *rest = (way for way, fit in fits.items() if fit > max(fits.values()) - 1e-3)
    rivals = [way for way in rest if (np.abs(placed[way] - placed[best]) > 1.01 * steps).any()]
    if any(way.origin == best.origin for way in rivals):
        either = " or ".join(forms.values())
        text = f"The times of {name} could be {either}. Write them like 0:01:30 or 2024-03-01 14:00:00."
        raise KlguiError(text, "bad_bout_sheet", file=name)
    if rivals and (NO_VALUE in reading.plan.repairs or best.origin != "clock"):
        text = f"The times of {name} could be on the recordings' clock, or count from each one's first row."
        raise AmbiguousInputError(text, LABEL_TIMES.key, LABEL_TIMES.choices, name)
    spelled = forms[best.time_format]
    counting = "on the recordings' own clock" if best.origin == "clock" else "from each recording's first row"
    text = f"The labels come from {name}, column '{found.field}'. Its times are {spelled} {counting}."
    log.note("label_origin", text, file=name)
    return replace(found, sheet=sheet.planned(bouts=best))


def _by_fit(bouts: np.ndarray, spans: np.ndarray, read_as: str, scale: Scale) -> list[str]:
    """The usual units, first the one in which the bouts last as long as the recordings."""
    sizes = {"frames": scale.frame or 0.04, "ms": 1e-3, "s": 1.0, "min": 60.0}
    reach = np.ptp(bouts[np.isfinite(bouts)]) / (SECONDS | sizes).get(read_as, scale.seconds)
    return sorted(sizes, key=lambda unit: abs(np.log(reach * sizes[unit] / (np.ptp(spans) or 1) or 1)))


def _unit(found: BoutSheet, clocks: Mapping[Entry, np.ndarray], scale: Scale, settings: Settings) -> str:
    """Of plain numbers, by their span beside the recordings'. Empty for the recordings' own."""
    sheet, (start, end) = found.sheet, found.columns[:2]
    texts = [cell for column in (start, end) for cell in sheet.columns[column] if cell]
    asked = LABEL_UNIT.read(settings) or ""
    if asked or stated_unit(sheet.headers[start]) or not all(map(is_number, texts)):
        return asked
    if scale.seconds == 1 and not scale.counts_frames:
        return ""  # seconds, as a sheet's are by habit
    shares = []  # of a recording that its bouts span, in its own unit
    for entry, rows in found.rows.items():
        own = [column[row] for column in _moments(sheet, found.columns) for row in rows]
        with suppress(ValueError):
            span = np.ptp([float(cell.replace(",", ".")) for cell in own if cell])
            shares.append(span * scale.seconds / (np.ptp(clocks[entry]) or 1))
    share, fractions = max(shares, default=1.0), any(re.search(r"[.,]\d*[1-9]", cell) for cell in texts)
    # At an unknown rate, a second is taken to have at least two frames.
    in_seconds = share / (scale.seconds if scale.frame or not scale.counts_frames else 0.5)
    if in_seconds > 1.05 and not (fractions and scale.counts_frames and not scale.frame):
        return ""
    if share > 1.05 or (fractions and scale.counts_frames):
        return "s"
    own_unit = "frames" if scale.counts_frames else next(u for u in SECONDS if SECONDS[u] == scale.seconds)
    question = f"The starts and ends in {sheet.name} fit their recordings in two units. Which is meant?"
    raise AmbiguousInputError(question, LABEL_UNIT.key, ("s", own_unit), sheet.name)


def _moments(sheet: Sheet, bouts: BoutColumns) -> list[list[str]]:
    """The starts and any ends, which unlike durations are points in time."""
    return [sheet.columns[column] for column in (bouts.start, bouts.end)[: 1 + bouts.has_ends]]


def _time_formats(sheet: Sheet, bouts: BoutColumns) -> dict[str, str]:
    """All that the cells allow, the likeliest first, each with its name in a sentence."""
    typed = [cell for column in _moments(sheet, bouts) for cell in column if cell]
    if dates := list(filter(cells.is_date, typed)):
        form = cells.time_format(sheet.name, dates[:50])
        either = {one: f"dates, {one}" for one in ("day-first", "month-first")}
        return either if form == cells.EITHER_ORDER else {form: "dates"}
    if not (clock_times := [cell for cell in typed if re.match(r"\d+:\d", cell)]):
        return {"number": "numbers"}
    if any(cell.count(":") == 1 and cell[-1].isdigit() for cell in clock_times):
        return {"minutes-seconds": "minutes and seconds", "hours-minutes": "hours and minutes"}
    return {"hours-minutes": "hours, minutes and seconds"}


def _readable(
    sheet: Sheet, bouts: BoutColumns, forms: Iterable[str], scale: Scale, database: Database
) -> dict[str, np.ndarray]:
    """The times in seconds, under each format that reads them all."""
    read = {form: bout_seconds(sheet, bouts._replace(time_format=form), scale, database) for form in forms}
    if fitting := {form: seconds for form, seconds in read.items() if not np.isinf(seconds).any()}:
        return fitting
    row, side = np.argwhere(np.isinf(next(iter(read.values())).T))[0]
    column = bouts.end if side else bouts.start
    text = (
        f"{sheet.name}, row {sheet.numbers[row]}: '{sheet.columns[column][row][:60]}' in the column "
        f"'{sheet.headers[column]}' is not a time."
    )
    raise KlguiError(text, "bad_bout_sheet", file=sheet.name)


def _label_column(sheet: Sheet, free: Sequence[int], asked: str, plain_only: bool) -> int | None:
    """By the header or, unless `plain_only`, as the one column of words that is left."""
    headers = [sheet.headers[column] for column in free]
    if asked and (place := place_of(asked, headers)) is not None:
        return free[place]
    ranked = {c: at for c in free if (at := rank("label", sheet.headers[c])) is not None}
    # In a sheet of bouts, what changes from row to row is the label, and a species or treatment is not.
    likely = sorted(ranked, key=lambda c: (-len(set(sheet.columns[c])), ranked[c]))
    likely += [c for c in free if suggests_class(sheet.headers[c])]
    if likely or plain_only:
        return likely[0] if likely else None
    left = [c for c in free if not suggests_circumstance(sheet.headers[c])]
    left = [c for c in left if not all(map(is_number, filter(None, sheet.columns[c])))] or left
    if len(left) > 1:
        fix = ChooseColumn("label", tuple(sheet.headers[c] for c in left[:6]), advice="Name it with {flag}.")
        text = f"Which column of {sheet.name} holds the labels?"
        raise KlguiError(text, "ambiguous_column", fix, sheet.name)
    return left[0] if left else None


def _keys(
    sheet: Sheet, free: Sequence[int], entries: Sequence[Entry], root: Path, settings: Settings
) -> tuple[tuple[SheetKey, ...], str]:
    """The columns that name the recordings, or else the one that its own name gives: p01_labels.csv."""
    if not LABEL_KEY.read(settings):  # any column of small numbers would match ids like 1, 2, 3
        titled = {c for c in free if names_keys(sheet.headers[c]) or suggests_circumstance(sheet.headers[c])}
        free = [c for c in free if c in titled or not all(map(is_number, sheet.columns[c]))]
    headers, columns = tuple(sheet.headers[c] for c in free), [sheet.columns[c] for c in free]
    part = replace(sheet, headers=headers, columns=columns)
    if free and (keys := sheet_layout.find_keys(part, entries, root, settings)):
        return tuple(key._replace(columns=tuple(free[column] for column in key.columns)) for key in keys), ""
    own = stem(sheet.table.path.name).casefold()
    named = [entry for entry in entries if sheet_layout.has_words(own, stem(entry.path.name).casefold())]
    beside = [entry for entry in named or entries if entry.path.parent == sheet.table.path.parent]
    about = next((some for some in (named, beside, entries) if len({entry.path for entry in some}) == 1), [])
    keying = (c for c in free if names_keys(sheet.headers[c]) and word(sheet.headers[c]) != "name")
    keyed = any(len(set(sheet.columns[c])) > 1 for c in keying)
    return (), about[0].name if len(about) == 1 and not keyed else ""
