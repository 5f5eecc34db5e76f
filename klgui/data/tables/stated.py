"""What a table of tracks says of its units and frame rate in comments and further columns."""

import re
from dataclasses import replace

import numpy as np

from klgui.core.parameters import Settings
from klgui.data.tables.files import Table
from klgui.data.tables.header import HeaderInfo
from klgui.data.tables.layout import Layout, spare_columns
from klgui.data.tables.roles import counts_frames, word
from klgui.data.tables.settings import FRAME_RATE, TIME_UNIT
from klgui.data.tables.units import METRES, SECONDS, known_unit

_NUMBER = r"(\d+(?:[.,]\d+)?)"
_RATES = (
    re.compile(rf"(?:frame[ _]?rate|\bfps|frames per second)(?: ?[(\[]\w+[)\]])?[\s:=,;\"]*{_NUMBER}", re.I),
    re.compile(rf"{_NUMBER} ?(?:fps|frames per second|frames/s)\b", re.IGNORECASE),
)
_UNIT = re.compile(r"(?:\bunits?[\s:=,;\"]+|coordinates?\W+in |positions? in )(\w+)", re.IGNORECASE)
_UNIT_WORDS = ("unit", "units", "lengthunit", "positionunit", "spaceunit", "spaceunits")


def with_stated(layout: Layout, table: Table, info: HeaderInfo, settings: Settings) -> Layout:
    """A complete layout of tracks, with the units, the rate and the helping column that its file offers."""
    form, roles, units = layout.format, layout.roles, list(layout.units)
    remarks = "".join(table.head[: info.data_start]) + form.remarks(table.path)
    spare = {word(layout.headers[place]): place for place in spare_columns(layout)}
    stated = [known_unit(text) for text in _UNIT.findall(remarks)]
    columns = [spare[name] for name in (*_UNIT_WORDS, "timeunit", "timeunits") if name in spare]
    columns = [place for place in columns if known_unit(info.rows[0][place])]
    stated += [known_unit(info.rows[0][place]) for place in columns]
    length = next((unit for unit in stated if unit in METRES or unit == "px"), form.units.get("x", ""))
    axes = [roles[axis] for axis in "xyz" if axis in roles] + [p for one in layout.points for p in one.axes]
    if not any(units[place] for place in axes):
        for place in axes:
            units[place] = length
    time, helper = roles.get("time"), None
    frames = time is None or counts_frames(layout.headers[time])
    if time is not None:
        if not frames and not known_unit(units[time]):
            own = form.units.get("time", units[time])
            units[time] = next((unit for unit in stated if unit in SECONDS), own)
        frames = frames or units[time] == "frames"
        rate_column = spare.get("fps", spare.get("framerate"))
        if "segment" in form.ignored:
            helper = "segment", layout.headers.index("segment")
        elif frames and rate_column is not None and not {FRAME_RATE.key, TIME_UNIT.key} & settings.keys():
            helper, units[time] = ("rate", rate_column), "s"
        elif not frames and layout.time_format == "number":
            counters = (place for place in spare.values() if counts_frames(layout.headers[place]))
            helper = next((("frame", place) for place in counters if _uneven(info, time, place)), None)
    match = next(filter(None, (pattern.search(remarks) for pattern in _RATES)), None) if frames else None
    rate = float(match[1].replace(",", ".")) if match else None
    return replace(layout, units=tuple(units), frame_rate=rate, helper=helper, unit_columns=tuple(columns))


def _uneven(info: HeaderInfo, time: int, frame: int) -> bool:
    """False where the first rows show the times to be exact, which saves reading the frames."""
    try:
        pairs = {float(row[frame].replace(",", ".")): float(row[time].replace(",", ".")) for row in info.rows}
    except ValueError:
        return True
    frames, times = np.diff(sorted(pairs.items()), axis=0).T
    return len(frames) < 30 or not times.all() or bool(np.ptp(times / frames) > 1e-6 * abs(times[0]))
