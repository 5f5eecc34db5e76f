"""Scanned numbers into seconds and metres as they were meant, with a report of the unreadable cells."""

from collections.abc import Sequence

import numpy as np

from klgui.core.diagnostics import ChooseColumn, SetOption
from klgui.core.errors import KlguiError
from klgui.core.text import counted, listed
from klgui.data.bouts import usual_step
from klgui.data.import_log import BadCell, ImportLog
from klgui.data.plan import NO_FIX, Layout
from klgui.data.reading.scan import LARGEST, Scan, Series
from klgui.data.settings import CHANNELS, DECIMAL, TIME_FORMAT
from klgui.data.tables.files import Table
from klgui.data.text.cells import DATES

_LISTED_CELLS = 20
_HOUR, _DAY = 3600.0, 86_400.0


def report_bad_cells(layout: Layout, scan: Scan, log: ImportLog) -> list[int]:
    """The usable quantities. A column of text is left out of a plain table, and refused in tracks."""
    usable, worded, problems = [], [], []
    for quantity, (place, faults) in enumerate(zip(layout.numeric, scan.faults, strict=True)):
        header, good, bad = layout.headers[place], scan.good[quantity], int(scan.bad[quantity])
        is_time = quantity == 0 and "time" in layout.roles
        named = quantity >= len(layout.numeric) - len(layout.channels)
        many = not named and (bad > max(good / 4, 2) or not good)
        name, row, cell = faults[0] if faults else ("", 0, "")
        if not good and faults and all(_is_too_large(fault.text) for fault in faults):
            text = f"The column '{header}' of {name} holds numbers such as {cell}, and the limit is"
            raise KlguiError(f"{text} {LARGEST:g}. Give them in a larger unit.", "too_large")
        if named and bad and not good:
            text = f"The column '{header}' holds no numbers to measure. For instance, {name}, row {row:,}"
            fix = SetOption(CHANNELS.key, placeholder="NAMES", advice="Name others with {flag}.")
            problems.append(KlguiError(f"{text}: '{cell}'.", "no_numbers", fix, name))
        if many and not layout.moving:
            worded += [] if is_time else [header]
            if good and not is_time:
                text = f"{bad:,} of its {good + bad:,} cells are not numbers, such as '{cell}' in row {row:,}"
                log.skip(f"{name}, column '{header}'", text)
            continue
        usable.append(quantity)
        if not faults:
            continue
        cells = [BadCell(f.file, f.row, place, _fault(f.text, header, is_time)) for f in faults]
        log.bad_cells += cells
        if many:
            key, flag = (TIME_FORMAT.key, "FORMAT") if is_time else (DECIMAL.key, "comma or point")
            advice = "Mend them, or settle it with {flag}, or name another column with --column ROLE=HEADER."
            text = f"{name}, row {row:,}: {cells[0].reason}, and {bad:,} of its {good + bad:,} cells"
            fix = SetOption(key, placeholder=flag, advice=advice)
            problems.append(KlguiError(f"{text} are like that.", "unreadable_column", fix, name))
        for one in cells[:_LISTED_CELLS]:
            log.skip(f"{one.file}, row {one.row}", one.reason)
        log.note("unreadable_cells", f"Left out {counted(bad, 'unreadable cell')} of the column '{header}'.")
    if problems:
        raise problems[0]
    if worded:
        log.note("text_columns", f"These columns do not hold numbers and are not measured: {listed(worded)}.")
    return usable


def _fault(cell: str, header: str, is_time: bool) -> str:
    wanted = "time" if is_time else "number"
    what = f"beyond the limit of {LARGEST:g}" if _is_too_large(cell) else f"not a {wanted}"
    return f"'{cell}' in the column '{header}' is {what}"


def _is_too_large(cell: str) -> bool:
    try:
        return LARGEST <= abs(float(cell)) < np.inf
    except ValueError:
        return False


def drop_codes(layout: Layout, series: Sequence[Series]) -> None:
    for place, code in layout.missing:
        for quantity in (at for at, own in enumerate(layout.numeric) if own == place):
            for one in series:
                one.values[quantity, one.values[quantity] == code] = np.nan


def to_si(layout: Layout, series: list[Series], log: ImportLog) -> None:
    """Scale the series of tracks in place."""
    if any(factor != 1 for factor in layout.scales):
        column = np.array(layout.scales)[:, None]
        for one in series:
            one.values[: len(column)] *= column
    for one in series if layout.degrees_minutes else ():
        degrees, minutes = np.divmod(np.abs(one.values[1:3]), 100)
        one.values[1:3] = np.sign(one.values[1:3]) * (degrees + minutes / 60)
    if layout.length_unit == "deg":
        _drop_unavailable(series, log)
        _check_degrees(layout, series)


def _drop_unavailable(series: list[Series], log: ImportLog) -> None:
    """AIS writes the latitude 91 and the longitude 181 for none. Elsewhere, longitudes may run to 360."""
    for one in series:
        lon, lat = one.values[1:3]
        missing = (lat == 91) | ((lon == 181) & (not ((lon > 170) & (lon != 181)).any()))
        if missing.any():
            log.remove(NO_FIX, missing.sum())
            one.values = one.values[:, ~missing]


def _check_degrees(layout: Layout, series: list[Series]) -> None:
    for one in series:
        for quantity, noun, limit in ((1, "longitude", 360), (2, "latitude", 90)):
            values = one.values[quantity]
            if len(wrong := values[np.isfinite(values) & (np.abs(values) > limit)]):
                header, name = layout.headers[layout.numeric[quantity]], one.table.name
                text = f"{wrong[0]:g} in the column '{header}' of {name} cannot be a {noun} in degrees."
                advice = (
                    "Mend it, or name the columns with --column lon=HEADER and --column lat=HEADER, "
                    "or as x and y if they are lengths."
                )
                raise KlguiError(text, "impossible_degrees", ChooseColumn(noun[:3], advice=advice), name)


def apply_helper(layout: Layout, scan: Scan, log: ImportLog) -> None:
    """Use the layout's `helper`, which was scanned after its numbers, and take it out of the scan."""
    if not layout.helper:
        return
    use, at = layout.helper[0], len(layout.numeric)
    by_table: dict[Table, list[tuple[Series, np.ndarray]]] = {}
    for one in scan.series:
        by_table.setdefault(one.table, []).append((one, one.values[at]))
        one.values = one.values[:at]
    scan.good, scan.bad, scan.faults = scan.good[:at], scan.bad[:at], scan.faults[:at]
    scan.lowest, scan.highest = scan.lowest[:at], scan.highest[:at]
    for found in by_table.values():
        if use == "frame":
            if _unround(found) or sum(_unround([own]) for own in found if len(found) > 1):
                log.note("exact_frames", "The times are rounded, so they were taken from the frame numbers.")
            continue
        for one, values in found:
            if use == "segment":
                timed = np.isfinite(one.values[0])
                one.breaks = tuple(one.values[0, timed][1:][np.diff(values[timed]) != 0])
            else:
                rates = values[np.isfinite(values) & (values > 0)]
                one.values[0] /= np.median(rates) if len(rates) else np.nan


def _unround(found: Sequence[tuple[Series, np.ndarray]]) -> bool:
    """Put the times on a line through the frames, if rounding alone keeps them from it."""
    times = np.concatenate([one.values[0] for one, _ in found])
    frames = np.concatenate([own for _, own in found])
    known = np.isfinite(times) & np.isfinite(frames)
    if known.sum() < 4 or not np.ptp(frames[known]) or not np.ptp(times[known]):
        return False
    first_time, first_frame = times[known][0], frames[known][0]
    times, frames = times[known] - first_time, frames[known] - first_frame
    places = (d for d in range(5) if np.abs(times * 10**d - (times * 10**d).round()).max() < 0.01)
    digit = 10.0 ** -next(places, np.inf)
    slope = float(np.polyfit(frames, times, 1)[0])
    if slope <= 0 or not digit or np.ptp(times - slope * frames) < 0.01 * digit:
        return False
    # Cameras run at round rates, so one that fits is better than the fitted line.
    rates = [round(1 / slope), round(1.001 / slope) / 1.001, round(1 / slope, 1), round(1 / slope, 2)]
    for step in (*(1 / rate for rate in rates if rate), slope):
        off = times - step * frames
        if np.ptp(off) <= digit * (1.2 if step == slope else 1.001):
            for one, own in found:
                exact = first_time + (off.max() + off.min()) / 2 + step * (own - first_frame)
                one.values[0] = np.where(np.isfinite(exact), exact, one.values[0])
            return True
    return False


def from_hhmmss(times: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore"):
        return times // 10_000 * _HOUR + times // 100 % 100 * 60 + times % 100


def straighten(layout: Layout, series: Sequence[Series], unwrap: bool, log: ImportLog) -> None:
    """In file order, a time of day starts again at midnight, and local time repeats an autumn hour."""
    of_day = layout.time_unit == "hhmmss" or layout.time_format == "hours-minutes"
    for one in series if of_day else ():
        time = one.values[0]
        time[:] = from_hhmmss(time) if layout.time_unit == "hhmmss" else time
        if unwrap and len(back := _steps_back(time)) < 0.1 * len(time):
            for row in back[time[back - 1] - time[back] > _DAY / 2]:
                time[row:] += _DAY
    if not unwrap or layout.time_format not in DATES:
        return
    changes = {one: row for one in series if (row := _autumn_row(one.values[0]))}
    ends = {one.table: one.values[0, row] // _HOUR * _HOUR + _HOUR for one, row in changes.items()}
    for one in series if changes else ():
        if one in changes or (one.table in ends and one.values[0, 0] >= ends[one.table]):
            one.values[0, changes.get(one, 0) :] += _HOUR
    if changes:
        text = "The clock goes back an hour at the end of summer time. Later rows were moved on."
        log.note("summer_time", text)


def _steps_back(time: np.ndarray) -> np.ndarray:
    return np.flatnonzero(time[1:] <= time[:-1]) + 1


def _autumn_row(time: np.ndarray) -> int:
    """The first row after the clock went back, on a Sunday night in a month in which clocks do; else 0."""
    if not len(back := _steps_back(time)) or len(back) > 0.5 * len(time):
        return 0
    usual = usual_step(time[np.isfinite(time)])
    # An hour later, it follows the row before it as any other does. A row that is only repeated does not.
    for row in back[np.abs(time[back] - time[back - 1] + _HOUR - usual) <= min(2 * usual, _HOUR / 2)]:
        day = np.datetime64(int(time[row] // _DAY), "D").item()
        if time[row] % _DAY < 4 * _HOUR and day.weekday() == 6 and day.month in (3, 4, 9, 10, 11):
            return int(row)
    return 0
