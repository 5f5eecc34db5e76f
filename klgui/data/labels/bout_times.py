"""The starts and ends in a sheet of bouts, as people type them: seconds, frames, clock times or dates."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from klgui.core.diagnostics import SetOption
from klgui.core.errors import KlguiError
from klgui.data.labels.sheets import Sheet
from klgui.data.tables import cells, roles
from klgui.data.tables.database import Database
from klgui.data.tables.settings import FRAME_RATE
from klgui.data.tables.units import SECONDS, known_unit

_DAY = 86400.0
_WITH_UNIT = re.compile(r"(?P<number>[-+]?[\d.,]+(?:[eE][-+]?\d+)?) ?(?P<unit>[^\W\d]+)?\.?")
_CLOCK = re.compile(r"\d+(:\d\d?){1,2}([.,]\d+)?( ?[AaPp][Mm])?")


@dataclass(frozen=True)
class Scale:
    """What numbers mean in the recordings' own time column."""

    seconds: float  # per unit
    frame: float | None  # seconds per frame, where known
    counts_frames: bool


@dataclass(frozen=True, eq=False)
class Spelling:
    """One way to read the times of a sheet."""

    name: str  # as it ends "The times were read as ..."
    seconds: np.ndarray  # (2, rows): the starts, then the ends or durations
    origins: tuple[str, ...]  # what they may count from: the recording's "clock", or time "elapsed"
    of_day: bool = False

    def on(self, first: float, origin: str, rows: Sequence[int], has_ends: bool) -> np.ndarray:
        """Shape (2, rows): starts and ends on the clock of a recording whose first row is at `first`."""
        times = self.seconds[:, rows]
        if origin == "elapsed":
            placed = times + first
        elif self.of_day:  # the first such time of day from an hour before the recording on
            placed = times + _DAY * np.ceil((first - 3600 - times[0]) / _DAY)
            placed[1] += _DAY * (times[0] - times[1] > _DAY / 2)  # past midnight
        else:
            placed = times.copy()
        if not has_ends:
            placed[1] = placed[0] + times[1]
        return placed


def spellings(
    sheet: Sheet, columns: tuple[int, int], has_ends: bool, scale: Scale, database: Database
) -> list[Spelling]:
    """Every reading that the cells allow, the likeliest first. NaN stands for an empty cell."""
    texts = [sheet.columns[column] for column in columns]
    typed = [cell for column in texts[: 1 + has_ends] for cell in column if cell]
    dated = any(
        not _CLOCK.fullmatch(cell) and re.search(r"\d[-/.]\d+[-/.]\d|[A-Za-z]{3}.*\d:", cell)
        for cell in typed
    )
    if dated:
        form = cells.time_format(sheet.name, [cell for cell in typed if not _CLOCK.fullmatch(cell)][:50])
        forms = [(one, f"dates, {one}") for one in ("day-first", "month-first")]
        forms = forms if form == cells.EITHER_ORDER else [(form, "dates")]
    elif any(map(_CLOCK.fullmatch, typed)):
        forms = [("minutes-seconds", "minutes and seconds"), ("hours-minutes", "hours and minutes")]
        if not any(re.fullmatch(r"\d+:\d\d?([.,]\d+)?", cell) for cell in typed):
            forms = [("hours-minutes", "hours, minutes and seconds")]
    else:
        forms = [("number", "numbers")]
    found = []
    for form, name in forms:
        own = (form, form if has_ends or not dated else "minutes-seconds")
        seconds = np.array(
            [_seconds(sheet, c, f, scale, database) for c, f in zip(columns, own, strict=True)]
        )
        origins = ("clock",) if dated else ("clock", "elapsed")
        found.append(Spelling(name, seconds, origins, form == "hours-minutes"))
    readable = [one for one in found if not np.isinf(one.seconds).any()]
    if not readable:
        row, side = np.argwhere(np.isinf(found[0].seconds.T))[0]
        text = (
            f"{sheet.name}, row {sheet.numbers[row]}: '{texts[side][row][:60]}' in the column "
            f"'{sheet.headers[columns[side]]}' is not a time."
        )
        raise KlguiError(text, "bad_bout_sheet", file=sheet.name)
    return readable


def _seconds(sheet: Sheet, column: int, form: str, scale: Scale, database: Database) -> np.ndarray:
    """Infinity where a cell cannot be read. Among clock times, a bare number is seconds."""
    header, texts = sheet.headers[column], sheet.columns[column]
    numbers = [_WITH_UNIT.fullmatch(text) for text in texts]
    digits = [match["number"] if match else "" for match in numbers]
    mark = cells.decimal_marks(
        sheet.name, [digits], ";" if any(";" in line for line in sheet.table.head) else ","
    )[0]
    others = ["" if match else text for text, match in zip(texts, numbers, strict=True)]
    sql = (
        f"SELECT {cells.number_sql('a', mark)}, {cells.time_sql('b', 'iso' if form == 'number' else form, 2)}"
    )
    values, times = database.of_texts(sql, digits, others)
    stated = known_unit(roles.split_header(header)[1]) or next(
        filter(None, (known_unit(token) for token in roles.tokens(header) if token != "in")), None
    )
    for row, match in enumerate(numbers):
        if match:
            unit = (known_unit(match["unit"]) or match["unit"]) if match["unit"] else stated
            times[row] = values[row] * _factor(
                unit or (None if form == "number" else "s"), sheet, header, scale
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
