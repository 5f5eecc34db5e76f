"""What a further column tells of a track's times: exact frames, the frame rate, or breaks in reception."""

from collections.abc import Sequence

import numpy as np

from klgui.data.import_log import ImportLog
from klgui.data.plan import Layout
from klgui.data.reading.scan import Scan, Series
from klgui.data.tables.files import Table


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
