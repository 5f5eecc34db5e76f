"""Scanned numbers into seconds and metres, with a report of the cells that could not be read."""

import numpy as np

from klgui.core.diagnostics import ChooseColumn, SetOption
from klgui.core.errors import AmbiguousInputError, KlguiError
from klgui.core.parameters import Settings
from klgui.core.text import counted, listed
from klgui.data.import_log import BadCell, ImportLog
from klgui.data.tables.cells import EITHER_ORDER
from klgui.data.tables.files import Table
from klgui.data.tables.layout import Layout
from klgui.data.tables.roles import counts_frames, word
from klgui.data.tables.scan import Scan, Series
from klgui.data.tables.settings import (
    CHANNELS,
    DECIMAL,
    FRAME_RATE,
    LENGTH_UNIT,
    PIXEL_SIZE,
    TIME_FORMAT,
    TIME_UNIT,
)
from klgui.data.tables.units import METRES, SECONDS, known_unit
from klgui.data.tracks.fixes import NO_FIX

_LISTED_CELLS = 20
_MICROSCOPE_PIXEL = 5e-5  # metres: lengths from smaller pixels show in micrometres


def settle_dates(layout: Layout, scan: Scan, log: ImportLog) -> None:
    """Keep the one order of day and month that fits all rows."""
    log.used["time_format"] = layout.time_format
    if layout.time_format != EITHER_ORDER:
        return
    name = scan.series[0].table.name
    day_first, month_first = scan.bad[0], scan.bad[-1]
    swapped = any(not np.array_equal(s.values[0], s.values[-1], equal_nan=True) for s in scan.series)
    if swapped and day_first == month_first:
        del log.used["time_format"]
        header = layout.headers[layout.numeric[0] if layout.date is None else layout.date]
        question = f"The dates in the column '{header}' of {name} could have the day or the month first."
        raise AmbiguousInputError(question, "time_format", ("day-first", "month-first"), name)
    order = [0 if day_first <= month_first else len(scan.bad) - 1, *range(1, len(scan.bad) - 1)]
    log.used["time_format"] = "month-first" if order[0] else "day-first"
    scan.good, scan.bad, scan.faults = scan.good[order], scan.bad[order], [scan.faults[i] for i in order]
    for series in scan.series:
        series.values = series.values[order]


def report_bad_cells(layout: Layout, scan: Scan, log: ImportLog) -> list[int]:
    """The usable quantities. A column of text is left out of a plain table, and refused in tracks."""
    usable, text, problem = [], [], None
    for quantity, (place, faults) in enumerate(zip(layout.numeric, scan.faults, strict=True)):
        header, good, bad = layout.headers[place], scan.good[quantity], int(scan.bad[quantity])
        is_time = quantity == 0 and "time" in layout.roles
        many = bad > max(good / 4, 2) or not good
        named = quantity >= len(layout.numeric) - len(layout.channels)
        if named and bad and not good:
            text_cell = f"{faults[0].table.name}, row {faults[0].row:,}: '{faults[0].text}'"
            problem = problem or KlguiError(
                f"The column '{header}' holds no numbers to measure. For instance, {text_cell}.",
                "no_numbers",
                SetOption(CHANNELS.key, placeholder="NAMES", advice="Name others with {flag}."),
                faults[0].table.name,
            )
        many = many and not named
        if many and not layout.moving:
            text += [] if is_time else [header]
            if good and not is_time:
                example = f"such as '{faults[0].text}' in row {faults[0].row:,}"
                reason = f"{bad:,} of its {good + bad:,} cells are not numbers, {example}"
                log.skip(f"{faults[0].table.name}, column '{header}'", reason)
            continue
        usable.append(quantity)
        if not faults:
            continue
        reasons = [
            f"'{fault.text}' in the column '{header}' is not a {'time' if is_time else 'number'}"
            for fault in faults
        ]
        log.bad_cells += [BadCell(f.row, place, why) for f, why in zip(faults, reasons, strict=True)]
        first = f"{faults[0].table.name}, row {faults[0].row:,}: {reasons[0]}"
        if many:
            key, flag = (TIME_FORMAT.key, "FORMAT") if is_time else (DECIMAL.key, "comma or point")
            advice = "Mend them, or settle it with {flag}, or name another column with --column ROLE=HEADER."
            problem = problem or KlguiError(
                f"{first}, and {bad:,} of its {good + bad:,} cells are like that.",
                "unreadable_column",
                SetOption(key, placeholder=flag, advice=advice),
                faults[0].table.name,
            )
        for fault, reason in list(zip(faults, reasons, strict=True))[:_LISTED_CELLS]:
            log.skip(f"{fault.table.name}, row {fault.row}", reason)
        log.note("unreadable_cells", f"Left out {counted(bad, 'unreadable cell')} of the column '{header}'.")
    if problem:
        raise problem
    if text:
        log.note("text_columns", f"These columns do not hold numbers and are not measured: {listed(text)}.")
    return usable


def to_si(layout: Layout, scan: Scan, settings: Settings, log: ImportLog) -> bool:
    """Scale the series of tracks in place. True if their positions are longitude and latitude."""
    units = {role: layout.units[layout.roles[role]] for role in layout.quantities}
    chosen = LENGTH_UNIT.read(settings)
    stated = units.get("x") or units.get("y") or ""
    geographic = "lon" in units or (chosen or known_unit(stated)) == "deg"
    factors = [_seconds(layout, scan.series, units["time"], settings, log)]
    for role in layout.quantities[1:]:
        if geographic and role not in ("z", "height"):
            factors.append(180 / np.pi if known_unit(units[role]) == "rad" else 1.0)
            continue
        unit = units[role] if role == "height" or geographic else chosen or units[role]
        if not unit and role == "height":
            heights = np.concatenate([series.values[len(factors)] for series in scan.series])
            unit = _height_unit(heights, "" if geographic else chosen or stated, log)
        factors.append(_metres(unit or ("m" if geographic else stated), settings, log))
    log.used["length_unit"] = "deg" if geographic else chosen or _length_unit(stated)
    log.units["length_unit"] = str(log.used["length_unit"])
    if not geographic and known_unit(chosen or stated) not in METRES and (pixel := PIXEL_SIZE.read(settings)):
        log.units["length_unit"] = "um" if pixel < _MICROSCOPE_PIXEL else "m"
    if any(factor != 1 for factor in factors):
        column = np.array(factors)[:, None]
        for series in scan.series:
            series.values[: len(column)] *= column
    if geographic:
        if layout.revision > 1:
            _drop_unavailable(scan.series, log)
        _check_degrees(layout, scan.series)
    elif not (chosen or stated) and _look_like_degrees(scan.series):
        log.warn(
            "looks_like_degrees",
            "Warning: x and y look like degrees of longitude and latitude, but were taken as metres.",
            SetOption(
                LENGTH_UNIT.key,
                ("deg",),
                advice="If they are degrees, set the unit of positions with {flag}.",
            ),
        )
    return geographic


def time_factor(
    layout: Layout, series: list[Series], settings: Settings, log: ImportLog | None = None
) -> float | None:
    """Seconds per unit of a plain table's times.

    Where they only order its rows there is no `log`, and a unit in doubt gives None in place of a question.
    """
    try:
        return _seconds(layout, series, layout.units[layout.roles["time"]], settings, log or ImportLog())
    except AmbiguousInputError:
        if log:
            raise
        return None


def _length_unit(stated: str) -> str:
    unit = known_unit(stated)
    return unit if unit and unit in LENGTH_UNIT.choices else "m"


def _metres(stated: str, settings: Settings, log: ImportLog) -> float:
    unit, pixel = known_unit(stated), PIXEL_SIZE.read(settings)
    if unit in METRES:
        return METRES[unit]
    if pixel:
        return pixel
    if unit == "px":
        fix = SetOption(PIXEL_SIZE.key, placeholder="METRES", advice="Give its size with {flag}.")
        log.note("no_pixel_size", "Positions are in pixels, and a pixel was taken as a metre.", fix)
    else:
        _assume(stated, "positions", "metres", LENGTH_UNIT.key, log)
    return 1.0


def _height_unit(heights: np.ndarray, of_positions: str, log: ImportLog) -> str:
    """A height without a unit has that of the positions."""
    unit = _length_unit(of_positions)
    known = heights[np.isfinite(heights)]
    typical = float(np.median(known)) * METRES.get(unit, 1.0) if len(known) else 1.0
    if not 0.02 < typical < 20:
        log.warn(
            "odd_heights",
            f"Warning: heights state no unit and were taken as {unit}, so they are about {typical:.3g} m. "
            "If that is wrong, put the unit in the header, as in 'height (cm)'.",
        )
    return of_positions


def _seconds(layout: Layout, series: list[Series], stated: str, settings: Settings, log: ImportLog) -> float:
    if layout.time_format != "number":
        return 1.0
    header, rate = layout.headers[layout.roles["time"]], FRAME_RATE.read(settings) or layout.frame_rate
    unit = TIME_UNIT.read(settings) or known_unit(stated)
    if unit not in TIME_UNIT.choices:
        unit = "frames" if counts_frames(header) or rate else _unit_by_size(header, series, stated, log)
    log.used["time_unit"] = unit
    log.units["time_unit"] = "s" if unit == "frames" else unit
    if unit != "frames":
        return SECONDS[unit]
    if rate:
        log.used[FRAME_RATE.key] = rate
        return 1 / rate
    by_table: dict[Table, list[np.ndarray]] = {}
    for one in series:
        by_table.setdefault(one.table, []).append(one.values[0])
    for tracks in by_table.values():
        if (seconds := layout.format.frame_seconds(tracks)) is None:
            fix = SetOption(FRAME_RATE.key, placeholder="NUMBER", advice="Give the rate with {flag}.")
            log.note("no_frame_rate", "Times are frame numbers, and a frame was taken as a second.", fix)
            log.units["time_unit"] = "frames"
            break
        for frames in tracks:
            frames *= seconds
    return 1.0


def _unit_by_size(header: str, series: list[Series], stated: str, log: ImportLog) -> str:
    times = max((one.values[0] for one in series[:50]), key=len)
    times = np.unique(times[np.isfinite(times)])
    typical = times[len(times) // 2] if len(times) else 0.0
    for unit, noun in (("ms", "milliseconds"), ("us", "microseconds"), ("ns", "nanoseconds")):
        if 3e8 < typical * SECONDS[unit] < 5e9:
            text = f"Times were taken as Unix time in {noun}, from their size."
            log.note("assumed_unit", text, SetOption(TIME_UNIT.key, advice=""))
            return unit
    steps = np.diff(times) * 1000
    # Seconds are written to the millisecond; as days, 1982 to 2064 have long fractions.
    odd_steps = (np.abs(steps - steps.round()) > 1e-3).any()
    if 30_000 < typical < 60_000 and times[0] > 20_000 and ("date" in word(header) or odd_steps):
        question = (
            f"Times like {typical:.10g} in '{header}' could be seconds, or a spreadsheet's count of days."
        )
        raise AmbiguousInputError(question, "time_unit", ("d", "s"), series[0].table.name)
    _assume(stated, "times", "seconds", TIME_UNIT.key, log)
    return "s"


def _assume(stated: str, what: str, unit: str, key: str, log: ImportLog) -> None:
    cause = f"are in the unknown unit '{stated}'" if stated else "state no unit"
    log.note("assumed_unit", f"The {what} {cause} and were taken as {unit}.", SetOption(key, advice=""))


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


def _look_like_degrees(series: list[Series]) -> bool:
    """Positions that fit on the globe, and change far too slowly for metres."""
    speeds = []
    for one in series[:: len(series) // 50 + 1]:
        values = one.values[:3, np.isfinite(one.values[:3]).all(axis=0)]
        time, x, y = values[:, np.unique(values[0], return_index=True)[1]]
        if (np.abs(x) > 360).any() or (np.abs(y) > 90).any():
            return False
        if len(time) > 1:
            speeds.append(np.median(np.hypot(np.diff(x), np.diff(y)) / np.diff(time)))
    return bool(speeds) and 0 < max(speeds) < 3e-3
