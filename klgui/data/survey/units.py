"""The units of a table's times and positions, and the order of day and month in its dates."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from msgspec.structs import replace

from klgui.core.diagnostics import SetOption
from klgui.core.errors import AmbiguousInputError, KlguiError
from klgui.core.parameters import Parameter, Settings
from klgui.core.units import METRES, SECONDS, known_unit
from klgui.data import settings as keys
from klgui.data.import_log import ImportLog
from klgui.data.plan import ImportPlan, Layout, Units
from klgui.data.reading.movers import may_be_sensor
from klgui.data.reading.quantities import from_hhmmss
from klgui.data.reading.scan import Scan, Series
from klgui.data.text.cells import EITHER_ORDER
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
        times = replace(layout, numeric=layout.numeric[:1], marks=layout.marks[:1], fields=(), helper=None)
        days, months = (scan(replace(times, time_format=form)) for form in ("day-first", "month-first"))
        pairs = zip(days.series, months.series, strict=False)
        swapped = any(not np.array_equal(a.values, b.values, equal_nan=True) for a, b in pairs)
        if swapped and days.bad[0] == months.bad[0]:
            header, name = layout.headers[place], days.series[0].table.name
            question = f"The dates in the column '{header}' of {name} could have the day or the month first."
            raise AmbiguousInputError(question, keys.TIME_FORMAT.key, ("day-first", "month-first"), name)
        day_first = days.bad[0] <= months.bad[0]
    return replace(layout, time_format="day-first" if day_first else "month-first")


def with_units(layout: Layout, series: list[Series], settings: Settings, log: ImportLog) -> Layout:
    """With the factors that give seconds, and metres or degrees, as far as those are known."""
    if layout.moving:
        return _with_lengths(_with_time(layout, series, settings, log), series, settings)
    if "time" not in layout.roles:
        return layout
    if keys.WINDOW.read(settings):
        return _with_time(layout, series, settings, log)
    try:
        return _with_time(layout, series, settings, ImportLog())
    except AmbiguousInputError:  # the times of an uncut table need only order its rows
        return layout


def for_unstated(layouts: Sequence[Layout], layout: Layout, settings: Settings) -> Settings:
    """A unit that the user gives is for the files that state none. Where all state one, it overrules them."""
    own = dict(settings)
    for key, states in ((keys.LENGTH_UNIT.key, _stated_length), (keys.TIME_UNIT.key, _stated_time)):
        if states(layout) and not all(map(states, layouts)):
            own.pop(key, None)
    return own


def common_units(layouts: Mapping[str, Layout], earlier: ImportPlan) -> Units:
    """Of all the layouts, each under a file's name, and of any training data. Asks where they differ."""
    found = {layout.base_units: name for name, layout in layouts.items()}
    # A plan with files is this data's own.
    trained = earlier.units if earlier.kind and not earlier.files else None
    for place, setting in enumerate((keys.LENGTH_UNIT, keys.TIME_UNIT)):
        names = {units[place]: name for units, name in found.items()}
        if trained and Units()[place] in {*names, trained[place]}:
            names.setdefault(trained[place], "the training data")
        if len(names) > 1:
            raise _mixture(names, setting, Units()[place])
    return next(iter(found))


def _mixture(names: Mapping[str, str], setting: Parameter[Any], known: str) -> KlguiError:
    """`names` gives a file for each unit."""
    of_length = setting is keys.LENGTH_UNIT
    what = "positions" if of_length else "times"
    words = {known: "in a known unit", "px": "in pixels", "frame": "in frames"}
    parts = (f"the {what} of {name} are {words.get(u, 'in no stated unit')}" for u, name in names.items())
    text = f"T{', and '.join(parts)[1:]}."
    if names.get(known, "") and "the training data" in names.values() and names[known] != "the training data":
        question = f"{text} Do both count in the same unit? If not, give the training data its unit first."
        return AmbiguousInputError(question, setting.key, ("units",))
    if not names.keys() & {"units", "time unit"}:
        scale, example = (keys.PIXEL_SIZE, "SIZE") if of_length else (keys.FRAME_RATE, "NUMBER")
        fix = SetOption(scale.key, placeholder=example, advice="Give it with {flag}.")
        return KlguiError(f"{text} Comparing them takes the {scale.title.lower()}.", "mixed_units", fix)
    usual = ("m", "cm", "mm", "um", "px") if of_length else ("s", "ms", "min", "frames")
    unstated = names.get("units") or names["time unit"]
    return AmbiguousInputError(f"{text} Which unit is meant?", setting.key, usual, unstated)


def _stated_length(layout: Layout) -> str:
    if "lon" in layout.roles:
        return "deg"
    places = layout.points[0].axes if layout.points else [layout.roles[a] for a in "xy" if a in layout.roles]
    stated = (known_unit(layout.units[place]) or "" for place in places)
    return next((unit for unit in stated if unit in keys.LENGTH_UNIT.choices), "")


def _stated_time(layout: Layout) -> str:
    if "time" not in layout.roles:
        return "frames"
    header, unit = layout.headers[layout.roles["time"]], known_unit(layout.units[layout.roles["time"]]) or ""
    if layout.time_format != "number" or (not unit and word(header) in ("seconds", "sec")):
        return "s"
    otherwise = "frames" if counts_frames(header) or layout.frame_rate else ""
    return unit if unit in keys.TIME_UNIT.choices else otherwise


def _with_time(layout: Layout, series: list[Series], settings: Settings, log: ImportLog) -> Layout:
    if layout.time_format != "number":
        return replace(layout, scales=(1.0,))
    rate = keys.FRAME_RATE.read(settings) or layout.frame_rate
    unit = keys.TIME_UNIT.read(settings) or _stated_time(layout)
    unit = unit or ("frames" if rate else _unit_by_size(layout, series, log))
    scale = 1 / rate if unit == "frames" and rate else SECONDS.get(unit, 1.0)
    return replace(layout, time_unit=unit, frame_rate=rate, scales=(scale,))


def _with_lengths(layout: Layout, series: list[Series], settings: Settings) -> Layout:
    places = {role: layout.roles[role] for role in layout.quantities if role != "time"}
    places = dict(zip("xyz", layout.points[0].axes, strict=False)) if layout.points else places
    chosen, pixel = keys.LENGTH_UNIT.read(settings), keys.PIXEL_SIZE.read(settings)
    unit = "deg" if "lon" in places else chosen or _stated_length(layout) or "units"
    scales = list(layout.scales)
    for role, place in places.items():
        own = known_unit(layout.units[place]) or ""
        if role == "height":
            heights = np.concatenate([one.values[len(scales)] for one in series])
            scales.append(_height_scale(own, unit, pixel, heights, settings))
        elif unit == "deg":
            scales.append(METRES.get(own, 1.0) if role == "z" else 180 / np.pi if own == "rad" else 1.0)
        else:
            scales.append(METRES.get(chosen or own or unit) or pixel or 1.0)
    if unit in ("px", "units") and pixel:
        unit = "um" if pixel < _MICROSCOPE_PIXEL else "m"
    in_minutes = unit == "deg" and _are_degrees_and_minutes(series)
    return replace(layout, length_unit=unit, scales=tuple(scales), degrees_minutes=in_minutes)


def _height_scale(own: str, unit: str, pixel: float | None, values: np.ndarray, settings: Settings) -> float:
    """A height without a unit has that of the positions, unless nobody could be that tall."""
    if (stated := keys.HEIGHT_UNIT.read(settings) or own) in METRES:
        return METRES[stated]
    scale = METRES.get(unit) or (unit != "deg" and pixel) or 1.0
    typical = float(np.median(values[np.isfinite(values)])) if np.isfinite(values).any() else 1 / scale
    if (unit in METRES or unit == "deg") and not 0.02 < typical * scale < 20:
        fitting = sorted(("m", "cm", "mm"), key=lambda u: abs(math.log(abs(typical) * METRES[u] / 1.5 or 1)))
        question = f"The heights are about {typical:.4g}, and state no unit. Which is it?"
        raise AmbiguousInputError(question, keys.HEIGHT_UNIT.key, fitting)
    return scale


def _are_degrees_and_minutes(series: list[Series]) -> bool:
    """As receivers write them: too large for degrees, and never 60 minutes or more."""
    angles = np.abs(np.hstack([one.values[1:3] for one in series[:: len(series) // 50 + 1]]))
    lon, lat = angles[:, np.isfinite(angles).all(axis=0)]
    too_large = len(lon) > 0 and (np.median(lon) > 360 or np.median(lat) > 91)
    return bool(too_large and lon.max() <= 18_000 and lat.max() <= 9000 and (angles % 100 >= 60).sum() == 0)


def ask_of_positions(layout: Layout, series: list[Series], settings: Settings) -> None:
    """Where positions without a unit are likely to be something else."""
    if layout.length_unit != "units" or keys.LENGTH_UNIT.key in settings or "x" not in layout.roles:
        return
    name, some = series[0].table.name, series[:: len(series) // 20 + 1]
    unsettled = may_be_sensor(layout) and keys.KIND.key not in settings
    if unsettled and 3 * sum(swings(one.values[:4]) for one in some) >= len(some):
        text = f"In {name}, x, y and z swing as a sensor's axes do. Are they a table of readings, or tracks?"
        raise AmbiguousInputError(text, keys.KIND.key, ("table", "tracks"), name)
    if _look_like_degrees(series, layout.scales[0]):
        question = f"In {name}, x and y look like longitude and latitude. Are they degrees, or lengths?"
        raise AmbiguousInputError(question, keys.LENGTH_UNIT.key, ("deg", "m", "units"), name)


def swings(values: np.ndarray) -> bool:
    """Whether the axes, after the time, keep crossing one value or keep the length of gravity."""
    values = values[:, :5000][:, np.isfinite(values[:, :5000]).all(axis=0)]
    axes = values[1:, np.argsort(values[0], kind="stable")]
    if (rows := axes.shape[1]) < 4 or not np.ptp(axes[-1]):
        return False
    path, extent = np.linalg.norm(np.diff(axes), axis=0).sum(), np.linalg.norm(np.ptp(axes, axis=1))
    size = np.quantile(np.linalg.norm(axes, axis=0), [0.25, 0.75])
    gravity = any((np.abs(size / g - 1) < 0.2).all() for g in (1, 9.81))
    # A walk of chance crosses its middle about as often as the root of its steps.
    crossings = np.diff(axes > np.median(axes, axis=1, keepdims=True)).sum(axis=1)
    return bool((gravity and path > 1.3 * extent) or np.median(crossings) > max(0.06 * rows, 1.8 * rows**0.5))


def _unit_by_size(layout: Layout, series: list[Series], log: ImportLog) -> str:
    header, name = layout.headers[layout.roles["time"]], series[0].table.name
    times = max((one.values[0] for one in series[:50]), key=len)
    times = np.unique(times[np.isfinite(times)])
    if len(times) < 2:
        return "units"
    typical, steps = times[len(times) // 2], np.diff(times)
    step, fix = np.median(steps), SetOption(keys.TIME_UNIT.key, advice="")
    for unit, noun in (("s", ""), ("ms", "milliseconds"), ("us", "microseconds"), ("ns", "nanoseconds")):
        size = SECONDS[unit]
        # From 1990 to 2040. A counter of nanoseconds passes through that range too, in far larger steps.
        if times[0] * size > 6e8 and times[-1] * size < 2.2e9 and step * size < 3e6:
            if noun:
                log.note("assumed_unit", f"Times were taken as Unix time in {noun}, from their size.", fix)
            return unit
    if _are_hhmmss(times, any(word(other) == "date" for other in layout.headers)):
        log.note("assumed_unit", f"Times such as {typical:.10g} were taken as hhmmss.", fix)
        return "hhmmss"
    # Seconds are written to the millisecond; as days, 1982 to 2064 have long fractions.
    odd_steps = (np.abs(steps * 1000 - (steps * 1000).round()) > 1e-3).any()
    if 30_000 < typical < 60_000 and times[0] > 20_000 and ("date" in word(header) or odd_steps):
        text = f"Times like {typical:.10g} in '{header}' could be seconds, or a spreadsheet's count of days."
        raise AmbiguousInputError(text, keys.TIME_UNIT.key, ("d", "s"), name)
    if step >= 1e6:
        question = f"In {name}, the times in '{header}' rise in steps of {step:.3g}. Which unit is that?"
        raise AmbiguousInputError(question, keys.TIME_UNIT.key, ("ns", "us", "ms"), name)
    return "units"


def _are_hhmmss(times: np.ndarray, dated: bool) -> bool:
    """The seconds and minutes never reach 60, and the leaps at their ends vanish when read so."""
    if times[0] < 0 or times[-1] >= 240_000 or (times % 100 >= 60).any() or (times % 10_000 >= 6000).any():
        return False
    written, meant = np.diff(times), np.diff(from_hhmmss(times))
    if not (leaps := written > meant + 1).any():
        return False
    evens_out = np.median(written[leaps]) > 1.4 * written.min() and meant.std() < 0.5 * written.std()
    return bool(evens_out or (dated and times[0] >= 10_000))


def _look_like_degrees(series: list[Series], seconds: float) -> bool:
    """Positions that fit on the globe, and change far too slowly for metres."""
    speeds, ashore = [], False
    for one in series[:: len(series) // 50 + 1]:
        values = one.values[:3, np.isfinite(one.values[:3]).all(axis=0)]
        time, x, y = values[:, np.unique(values[0], return_index=True)[1]]
        if (np.abs(x) > 360).any() or (np.abs(y) > 90).any():
            return False
        # Coordinates from 0 to 1 are shares of a picture, and whole numbers are pixels or cells.
        ashore |= bool((np.hypot(x, y) > 1.5).any() and (np.append(x, y) % 1).any())
        if len(time) > 1:
            speeds.append(np.median(np.hypot(np.diff(x), np.diff(y)) / np.diff(time * seconds)))
    return ashore and bool(speeds) and 0 < max(speeds) < 3e-3
