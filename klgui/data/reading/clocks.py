"""Times as they were meant: with what a further column tells of them, and without a clock's steps back."""

from collections.abc import Sequence

import numpy as np

from klgui.data.bouts import usual_step
from klgui.data.import_log import ImportLog
from klgui.data.plan import Layout
from klgui.data.reading.scan import Scan, Series
from klgui.data.tables.files import Table
from klgui.data.text.cells import DATES

_HOUR, _DAY = 3600.0, 86_400.0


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
    scan.extremes = scan.extremes[:at]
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
        log.note(
            "summer_time", "The clock goes back an hour at the end of summer time. Later rows were moved on."
        )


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
