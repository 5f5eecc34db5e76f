"""Which numbers of a table are read, and how they, its times and its units are written."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby
from typing import Any

import numpy as np
from msgspec.structs import replace

from klgui.core.diagnostics import ChooseColumn, SetOption
from klgui.core.errors import KlguiError
from klgui.core.parameters import Settings
from klgui.core.text import listed
from klgui.core.units import METRES, SECONDS, known_unit, stated_rate
from klgui.data import settings as keys
from klgui.data.plan import DataSource, ImportPlan, Layout
from klgui.data.reading.scan import Series
from klgui.data.survey.header import HeaderInfo
from klgui.data.survey.roles import possible_ids
from klgui.data.text import cells
from klgui.data.text.cells import unnamed
from klgui.data.text.words import counts_frames, find_points, missing_role, place_of, word

_INDEX_WORDS = ("", "unnamed0", "indexlevel0", "index", "idx", "row", "rowid", "rownumber", "no", "nr", "id")
_UNIT = re.compile(r"(?:\bunits?[\s:=,;\"]+|coordinates?\W+in |positions? in )(\w+)", re.IGNORECASE)
_UNIT_HEADER = re.compile("(space|time)?units?|(length|position)unit")


def complete(
    layout: Layout, info: HeaderInfo, source: DataSource, in_folder: bool, earlier: ImportPlan
) -> Layout:
    """The layout with how its numbers and times are written. Refuses a table that lacks a column."""
    roles, name = layout.roles, info.table.name
    if not info.rows:
        raise KlguiError(f"{name} has no rows of data under its header.", "empty_file", file=name)
    if source.labelled and not (in_folder or layout.format or "sample" in roles):
        layout = _without_ids(layout, info, source)
    if not layout.points and not roles.keys().isdisjoint(("x", "y", "lon", "lat", "member")):
        geographic = not {"x", "y"} & roles.keys() and {"lon", "lat"} & roles.keys()
        for role in ("time", *(("lon", "lat") if geographic else ("x", "y"))):
            if role not in roles:
                raise missing_role(name, role, layout.headers)
    named = keys.join_names(one.name for one in earlier.measured) or keys.CHANNELS.read(source.settings) or ""
    channels = tuple(place for _, place in _channels(layout.headers, named) if place is not None)
    numeric = [roles[role] for role in layout.quantities]
    numeric += [place for point in layout.points for place in point.places]
    numeric += channels if layout.moving or channels else _measurable(layout, info, source.settings)
    form, date = _time_format(layout, info, source) if "time" in roles else ("number", None)
    layout = replace(layout, time_format=form, date=date, marks=_marks(info, source, numeric))
    layout = replace(layout, numeric=tuple(numeric), channels=channels)
    return _with_angles(layout, info.rows) if "lon" in roles else layout


def _with_angles(layout: Layout, rows: Sequence[Sequence[str]]) -> Layout:
    """For longitudes and latitudes with minutes or hemispheres, which may stand in the next column."""
    marks, hemispheres = list(layout.marks), []
    for quantity, letters in ((1, {"E", "W"}), (2, {"N", "S"})):
        place = layout.numeric[quantity]
        following = [row[place + 1] for row in rows] if place + 1 in layout.spare else []
        sides = {cell.strip().upper() for cell in following} - {""}
        if sides and sides <= letters:
            hemispheres.append((place, place + 1))
        if (sides and sides <= letters) or any(cells.is_angle(row[place]) for row in rows[:20]):
            marks[quantity] = "angle"
    return replace(layout, marks=tuple(marks), hemispheres=tuple(hemispheres))


def _measurable(layout: Layout, info: HeaderInfo, settings: Settings) -> list[int]:
    """Of a plain table in which no column was named for measuring."""
    check_channels(name := info.table.name, [layout], settings)
    places = [place for place in layout.spare if not _is_index(layout, info, place)]
    if not any(cells.is_number(row[place]) for row in info.rows for place in places):
        text = f"Its headers are {', '.join(info.headers[:20])}."
        if places:
            text = f"For instance, '{info.headers[places[-1]][:40]}' holds '{info.rows[0][places[-1]][:40]}'."
        raise KlguiError(f"{name} has no column of numbers to measure. {text}", "no_numbers", file=name)
    return places


def _without_ids(layout: Layout, info: HeaderInfo, source: DataSource) -> Layout:
    """A single file with no sample column. Tracks are told apart later; a plain table's rows are samples."""
    if layout.by_row or (layout.moving and "sample" not in source.columns):
        return layout
    ids = possible_ids(layout.roles, info)
    placed = {"x", "y"} <= set(map(word, layout.headers))
    if not (ids or placed or "time" in layout.roles or keys.SAMPLES.read(source.settings)):
        return replace(layout, by_row=True)
    if "time" in layout.roles and "sample" not in source.columns:
        times = [row[layout.roles["time"]] for row in info.rows]
        # The file may be one recording. The reader decides once it knows the labels.
        runs_on = sum(1 for _ in groupby(times)) == len(set(times))
        labelled = "label" in layout.roles or keys.LABEL_TABLE.read(source.settings)
        if runs_on and (keys.WINDOW.read(source.settings) or (labelled and not ids)):
            return layout
    raise no_ids(layout, info.table.name, ids)


def no_ids(layout: Layout, name: str, ids: Sequence[str]) -> KlguiError:
    """For a plain table that nothing parts into samples. `ids` are the headers that might."""
    error = missing_role(name, "sample", layout.headers).diagnostic
    advice = "Name the column with {flag}, or make each row a sample with --set samples=rows."
    if ids:
        advice = "Name it with --column sample=HEADER, likely {flag}. Or use --set samples=rows."
    if find_points(layout.headers, layout.units, False):
        advice += " If the columns are positions, use --set kind=tracks or --set kind=pairs."
    if "time" in layout.roles:
        advice += " If it is one recording, cut it with --set window=SECONDS."
    return KlguiError(error.text, error.code, ChooseColumn("sample", tuple(ids[:4]), advice=advice), name)


def check_channels(name: str, layouts: Sequence[Layout], settings: Settings) -> None:
    """Refuse a name among the `channels` that is a column of none of the tables."""
    wanted = keys.CHANNELS.read(settings) or ""
    each = (_channels(headers, wanted) for headers in {one.headers for one in layouts})
    missing = [[own for own, place in found if place is None] for found in each]
    if nowhere := [own for own in missing[0] if all(own in others for others in missing)]:
        headers = listed(layouts[0].headers, 20)
        text = f"{name} has no column '{nowhere[0]}' to measure. Its headers are {headers}."
        fix = SetOption(keys.CHANNELS.key, placeholder="NAMES", advice="Name the columns with {flag}.")
        raise KlguiError(text, "unknown_channel", fix, name)


@lru_cache(maxsize=64)
def _channels(headers: tuple[str, ...], wanted: str) -> list[tuple[str, int | None]]:
    """Each name with its place. A header's own commas need no quotation marks where it is plain."""
    names, found = keys.split_names(wanted), dict[str, int | None]()
    most = 1 + max((header.count(",") for header in headers), default=0)
    while names:
        for count in range(min(most, len(names)), 0, -1):
            name = ",".join(names[:count])
            place = place_of(name, headers)
            if place is not None and (count == 1 or headers[place].count(",") == count - 1):
                break
        if place is None or place not in found.values():
            found[name] = place
        names = names[count:]
    return list(found.items())


def _is_index(layout: Layout, info: HeaderInfo, place: int) -> bool:
    header = layout.headers[place]
    if header == unnamed(place):
        return place == 0 and info.header_row > 0
    if word(header) not in _INDEX_WORDS and not (place == 0 and header in ("X", "...1")):
        return False
    column = [row[place].strip() for row in info.rows]
    return all(map(str.isdecimal, column)) and (len(set(column)) == len(column) or column[0] in ("0", "1"))


def _time_format(layout: Layout, info: HeaderInfo, source: DataSource) -> tuple[str, int | None]:
    place = layout.roles["time"]
    times = [row[place].strip() for row in info.rows[:: len(info.rows) // 12 + 1]]
    dates = [at for at, header in enumerate(layout.headers) if word(header) == "date" and at != place]
    date = dates[0] if dates and any(re.match(r"\d\d?:\d\d", time) for time in times) else None
    if date is not None:
        times = [row[date].strip() for row in info.rows]
    form = keys.TIME_FORMAT.read(source.settings) or cells.time_format(info.table.name, times)
    return layout.time_format if form == cells.EITHER_ORDER and layout.time_format != "number" else form, date


def _marks(info: HeaderInfo, source: DataSource, places: list[int]) -> tuple[Any, ...]:
    separator, text = info.layout.separator, "".join(info.table.head[info.data_start :])
    no_comma = separator != ";" and ('"' if separator == "," else ",") not in text
    if mark := keys.DECIMAL.read(source.settings) or ("point" if no_comma else None):
        return (mark,) * len(places)
    columns = [[row[place].strip() for row in info.rows] for place in places]
    return cells.decimal_marks(info.table.name, columns, separator)


def with_stated(layout: Layout, info: HeaderInfo, settings: Settings) -> Layout:
    """A complete layout of tracks, with the units, the rate and the helping column that its file offers."""
    roles, remarks = layout.roles, "".join(info.table.head[: info.data_start])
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
        given = {keys.FRAME_RATE.key, keys.TIME_UNIT.key} & settings.keys()
        if frames and rate_column is not None and not given:
            helper, units[time] = ("rate", rate_column), "s"
        elif not frames and layout.time_format == "number":
            counters = (place for place in spare.values() if counts_frames(layout.headers[place]))
            helper = next((("frame", place) for place in counters if _uneven(info, time, place)), helper)
    rate = (stated_rate(remarks) or layout.frame_rate) if frames else None
    return replace(layout, units=tuple(units), frame_rate=rate, helper=helper)


def unit_columns(layout: Layout, rows: Sequence[Sequence[str]]) -> list[int]:
    named = (place for place in layout.spare if _UNIT_HEADER.fullmatch(word(layout.headers[place])))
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
