"""The units of a table's times and positions, and the order of day and month in its dates."""

import re
from collections.abc import Callable, Sequence

import numpy as np
from msgspec.structs import replace

from klgui.core.diagnostics import SetOption
from klgui.core.errors import AmbiguousInputError
from klgui.core.parameters import Settings
from klgui.data.import_log import ImportLog
from klgui.data.piece_settings import WINDOW
from klgui.data.plan import Layout
from klgui.data.reading.movers import AS_TABLE, may_be_sensor
from klgui.data.reading.scan import Scan, Series
from klgui.data.settings import FRAME_RATE, KIND, LENGTH_UNIT, PIXEL_SIZE, TIME_FORMAT, TIME_UNIT
from klgui.data.text.cells import EITHER_ORDER
from klgui.data.text.units import METRES, SECONDS, known_unit
from klgui.data.text.words import counts_frames, word

_MICROSCOPE_PIXEL = 5e-5  # metres: lengths from smaller pixels show in micrometres


def with_date_order(layout: Layout, rows: Sequence[Sequence[str]], scan: Callable[[Layout], Scan]) -> Layout:
    """The one order that fits the first rows or, where both do, all rows."""
    if layout.time_format != EITHER_ORDER:
        return layout
    place = layout.numeric[0] if layout.date is None else layout.date
    starts = [match for row in rows if (match := re.match(r"\s*(\d\d?)[-/](\d\d?)[-/]", row[place]))]
    day_first, month_first = (any(int(match[side]) > 12 for match in starts) for side in (1, 2))
    if day_first == month_first:
        only_times = replace(
            layout, numeric=layout.numeric[:1], marks=layout.marks[:1], fields=(), helper=None
        )
        days, months = (scan(replace(only_times, time_format=form)) for form in ("day-first", "month-first"))
        pairs = zip(days.series, months.series, strict=False)
        swapped = any(not np.array_equal(a.values, b.values, equal_nan=True) for a, b in pairs)
        if swapped and days.bad[0] == months.bad[0]:
            header, name = layout.headers[place], days.series[0].table.name
            question = f"The dates in the column '{header}' of {name} could have the day or the month first."
            raise AmbiguousInputError(question, TIME_FORMAT.key, ("day-first", "month-first"), name)
        day_first = days.bad[0] <= months.bad[0]
    return replace(layout, time_format="day-first" if day_first else "month-first")


def with_units(layout: Layout, series: list[Series], settings: Settings, log: ImportLog) -> Layout:
    """With the factors that give seconds, and metres or degrees."""
    if layout.moving:
        return _with_lengths(_with_time(layout, series, settings, log), series, settings, log)
    if "time" not in layout.roles:
        return layout
    if WINDOW.read(settings):
        return _with_time(layout, series, settings, log)
    try:
        return _with_time(layout, series, settings, ImportLog())
    except AmbiguousInputError:  # the times of an uncut table need only order its rows
        return layout


def _with_time(layout: Layout, series: list[Series], settings: Settings, log: ImportLog) -> Layout:
    if layout.time_format != "number":
        return replace(layout, scales=(1.0,))
    place, rate = layout.roles.get("time"), FRAME_RATE.read(settings) or layout.frame_rate
    header, stated = ("frame", "") if place is None else (layout.headers[place], layout.units[place])
    unit = TIME_UNIT.read(settings) or known_unit(stated) or ""
    if unit not in TIME_UNIT.choices:
        unit = "frames" if counts_frames(header) or rate else _unit_by_size(header, series, stated, log)
    if unit == "frames" and not rate:
        fix = SetOption(FRAME_RATE.key, placeholder="NUMBER", advice="Give the rate with {flag}.")
        log.note("no_frame_rate", "Times are frame numbers, and a frame was taken as a second.", fix)
    return replace(layout, time_unit=unit, frame_rate=rate, scales=(SECONDS.get(unit) or 1 / (rate or 1),))


def _with_lengths(layout: Layout, series: list[Series], settings: Settings, log: ImportLog) -> Layout:
    places = {role: layout.roles[role] for role in layout.quantities if role != "time"}
    places = dict(zip("xyz", layout.points[0].axes, strict=False)) if layout.points else places
    units = {role: layout.units[place] for role, place in places.items()}
    chosen, stated = LENGTH_UNIT.read(settings), units.get("x") or units.get("y") or ""
    geographic = "lon" in units or (chosen or known_unit(stated)) == "deg"
    scales = list(layout.scales)
    for role, own in units.items():
        if geographic and role not in ("z", "height"):
            scales.append(180 / np.pi if known_unit(own) == "rad" else 1.0)
            continue
        unit = own if role == "height" or geographic else chosen or own
        if not unit and role == "height":
            heights = np.concatenate([one.values[len(scales)] for one in series])
            unit = _height_unit(heights, "" if geographic else chosen or stated, log)
        scales.append(_metres(unit or ("m" if geographic else stated), settings, log))
    shown, pixel = "deg" if geographic else chosen or _length_unit(stated), PIXEL_SIZE.read(settings)
    if not geographic and known_unit(chosen or stated) not in METRES and pixel:
        shown = "um" if pixel < _MICROSCOPE_PIXEL else "m"
    if not (geographic or chosen or stated or pixel or layout.points) and _look_like_degrees(
        series, scales[0]
    ):
        text = "Warning: x and y look like degrees of longitude and latitude, but were taken as metres."
        advice = "If they are degrees, set the unit of positions with {flag}."
        log.warn("looks_like_degrees", text, SetOption(LENGTH_UNIT.key, ("deg",), advice=advice))
    if may_be_sensor(layout) and not {KIND.key, LENGTH_UNIT.key} & settings.keys():
        _warn_of_sensor(series, log)
    return replace(layout, length_unit=shown, scales=tuple(scales))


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


def _look_like_degrees(series: list[Series], seconds: float) -> bool:
    """Positions that fit on the globe, and change far too slowly for metres."""
    speeds = []
    for one in series[:: len(series) // 50 + 1]:
        values = one.values[:3, np.isfinite(one.values[:3]).all(axis=0)]
        time, x, y = values[:, np.unique(values[0], return_index=True)[1]]
        if (np.abs(x) > 360).any() or (np.abs(y) > 90).any():
            return False
        if len(time) > 1:
            speeds.append(np.median(np.hypot(np.diff(x), np.diff(y)) / np.diff(time * seconds)))
    return bool(speeds) and 0 < max(speeds) < 3e-3


def _warn_of_sensor(series: Sequence[Series], log: ImportLog) -> None:
    """A sensor's readings swing about one value, or keep the length of gravity. A mover gets somewhere."""
    votes = []
    for one in series[:: len(series) // 20 + 1]:
        values = one.values[:4, :5000]
        values = values[:, np.isfinite(values).all(axis=0)]
        axes = values[1:, np.argsort(values[0], kind="stable")]
        if axes.shape[1] > 3:
            path, extent = np.linalg.norm(np.diff(axes), axis=0).sum(), np.linalg.norm(np.ptp(axes, axis=1))
            size = np.quantile(np.linalg.norm(axes, axis=0), [0.25, 0.75])
            gravity = any((np.abs(size / g - 1) < 0.2).all() for g in (1, 9.81))
            votes.append(path > (1.3 if gravity else 2.5) * extent and np.ptp(axes[2]) > 0)
    if votes and 3 * sum(votes) >= len(votes):
        text = "x, y and z state no unit and were read as positions, but they may be a sensor's axes."
        log.warn("looks_like_sensor", text, AS_TABLE)
