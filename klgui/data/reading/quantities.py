"""Scanned numbers into seconds and metres, with a report of the cells that could not be read."""

from collections.abc import Sequence

import numpy as np

from klgui.core.diagnostics import ChooseColumn, SetOption
from klgui.core.errors import KlguiError
from klgui.core.text import counted, listed
from klgui.data.import_log import BadCell, ImportLog
from klgui.data.plan import NO_FIX, Layout
from klgui.data.reading.scan import LARGEST, Scan, Series
from klgui.data.settings import (
    CHANNELS,
    DECIMAL,
    TIME_FORMAT,
)

_LISTED_CELLS = 20


def report_bad_cells(layout: Layout, scan: Scan, log: ImportLog) -> list[int]:
    """The usable quantities. A column of text is left out of a plain table, and refused in tracks."""
    usable, text, problem = [], [], None
    for quantity, (place, faults) in enumerate(zip(layout.numeric, scan.faults, strict=True)):
        header, good, bad = layout.headers[place], scan.good[quantity], int(scan.bad[quantity])
        is_time = quantity == 0 and "time" in layout.roles
        many = bad > max(good / 4, 2) or not good
        if not good and faults and all(_is_too_large(fault.text) for fault in faults):
            said = f"The column '{header}' of {faults[0].table.name} holds numbers such as {faults[0].text}"
            raise KlguiError(
                f"{said}, and the limit is {LARGEST:g}. Give them in a larger unit.", "too_large"
            )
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
            f"'{fault.text}' in the column '{header}' is {_fault(fault.text, is_time)}" for fault in faults
        ]
        log.bad_cells += [
            BadCell(f.table.name, f.row, place, why) for f, why in zip(faults, reasons, strict=True)
        ]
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


def _fault(cell: str, is_time: bool) -> str:
    return (
        f"beyond the limit of {LARGEST:g}"
        if _is_too_large(cell)
        else f"not a {'time' if is_time else 'number'}"
    )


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
