"""The starts and ends in a sheet of bouts, as people type them: seconds, frames, clock times or dates."""

import re
from dataclasses import dataclass

import numpy as np

from klgui.core.diagnostics import SetOption
from klgui.core.errors import KlguiError
from klgui.core.units import SECONDS, known_unit
from klgui.data.fields.sheets import Sheet
from klgui.data.plan import BoutColumns, Layout
from klgui.data.settings import FRAME_RATE
from klgui.data.tables.database import Database
from klgui.data.text import cells
from klgui.data.text.cells import DATES
from klgui.data.text.words import split_header, tokens

_DAY = 86400.0
_WITH_UNIT = re.compile(r"(?P<number>[-+]?[\d.,]+(?:[eE][-+]?\d+)?) ?(?P<unit>[^\W\d]+)?\.?")


@dataclass(frozen=True)
class Scale:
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
    return np.array(
        [
            _seconds(sheet, c, f, bouts.unit, scale, database)
            for c, f in ((bouts.start, form), (bouts.end, second))
        ]
    )


def on_clock(times: np.ndarray, first: float, bouts: BoutColumns) -> np.ndarray:
    """Some of the `bout_seconds` as starts and ends, for a recording whose first row is at `first`."""
    if bouts.origin == "elapsed":
        placed = times + first
    elif (
        bouts.time_format == "hours-minutes"
    ):  # the first such time of day from an hour before the recording on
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
    mark = cells.decimal_marks(
        sheet.name, [digits], ";" if any(";" in line for line in sheet.table.head) else ","
    )[0]
    others = ["" if match else text for text, match in zip(texts, numbers, strict=True)]
    sql = f"SELECT {cells.number_sql('a', mark)}, {cells.time_sql('b', 'iso' if form == 'number' else form)}"
    values, times = database.of_texts(sql, digits, others)
    stated = stated_unit(header) or unit
    for row, match in enumerate(numbers):
        if match:
            own = (known_unit(match["unit"]) or match["unit"]) if match["unit"] else stated
            times[row] = values[row] * _factor(
                own or (None if form == "number" else "s"), sheet, header, scale
            )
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
