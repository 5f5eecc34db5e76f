"""What a table of tracks says of its units and frame rate in comments and further columns."""

import re
from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from klgui.core.errors import KlguiError
from klgui.core.parameters import Settings
from klgui.core.units import METRES, SECONDS, known_unit, stated_rate
from klgui.data.plan import Layout
from klgui.data.reading.scan import Series
from klgui.data.settings import FRAME_RATE, TIME_UNIT
from klgui.data.survey.header import HeaderInfo
from klgui.data.tables.files import Table
from klgui.data.text.words import counts_frames, word

_UNIT = re.compile(r"(?:\bunits?[\s:=,;\"]+|coordinates?\W+in |positions? in )(\w+)", re.IGNORECASE)
_UNIT_WORDS = (
    "unit",
    "units",
    "lengthunit",
    "positionunit",
    "spaceunit",
    "spaceunits",
    "timeunit",
    "timeunits",
)


def with_stated(layout: Layout, table: Table, info: HeaderInfo, settings: Settings) -> Layout:
    """A complete layout of tracks, with the units, the rate and the helping column that its file offers."""
    roles, remarks = layout.roles, "".join(table.head[: info.data_start])
    stated = [known_unit(text) for text in _UNIT.findall(remarks)]
    stated += [known_unit(info.rows[0][place]) for place in unit_columns(layout, info.rows)]
    length = next((unit for unit in stated if unit and (unit in METRES or unit == "px")), "")
    axes = [roles[axis] for axis in "xyz" if axis in roles] + [p for one in layout.points for p in one.axes]
    if not any(layout.units[place] for place in axes):
        layout = layout.with_unit(length, axes)
    time, units, helper = roles.get("time"), list(layout.units), layout.helper
    frames = time is None or counts_frames(layout.headers[time])
    if time is not None:
        if not frames and (units[time] == "frames" or not known_unit(units[time])):
            units[time] = next((unit for unit in stated if unit in SECONDS), units[time])
        frames = frames or units[time] == "frames"
        spare = {word(layout.headers[place]): place for place in layout.spare}
        rate_column = spare.get("fps", spare.get("framerate"))
        if frames and rate_column is not None and not {FRAME_RATE.key, TIME_UNIT.key} & settings.keys():
            helper, units[time] = ("rate", rate_column), "s"
        elif not frames and layout.time_format == "number":
            counters = (place for place in spare.values() if counts_frames(layout.headers[place]))
            helper = next((("frame", place) for place in counters if _uneven(info, time, place)), helper)
    rate = (stated_rate(remarks) or layout.frame_rate) if frames else None
    return replace(layout, units=tuple(units), frame_rate=rate, helper=helper)


def unit_columns(layout: Layout, rows: Sequence[Sequence[str]]) -> list[int]:
    named = (place for place in layout.spare if word(layout.headers[place]) in _UNIT_WORDS)
    return [place for place in named if known_unit(rows[0][place])]


def check_unit_columns(layout: Layout, rows: Sequence[Sequence[str]], series: Sequence[Series]) -> None:
    """The unit was taken from the first row, so it has to hold for all."""
    for column in unit_columns(layout, rows):
        at = layout.fields.index(column) if column in layout.fields else None
        texts = {None if at is None else block[at] for one in series for block in one.texts} - {""}
        if None in texts or len({known_unit(text) for text in texts if text}) > 1:
            name = series[0].table.name
            text = f"The column '{layout.headers[column]}' of {name} names several units. Keep to one."
            raise KlguiError(text, "mixed_units", file=name)


def _uneven(info: HeaderInfo, time: int, frame: int) -> bool:
    """False where the first rows show the times to be exact, which saves reading the frames."""
    try:
        pairs = {float(row[frame].replace(",", ".")): float(row[time].replace(",", ".")) for row in info.rows}
    except ValueError:
        return True
    frames, times = np.diff(sorted(pairs.items()), axis=0).T
    return len(frames) < 30 or not times.all() or bool(np.ptp(times / frames) > 1e-6 * abs(times[0]))
