"""Which numbers of a table are read, and how they and its times are written."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby
from typing import Any

from msgspec.structs import replace

from klgui.core.diagnostics import ChooseColumn, SetOption
from klgui.core.errors import KlguiError
from klgui.core.parameters import Settings
from klgui.core.text import listed
from klgui.data.plan import DataSource, ImportPlan, Layout
from klgui.data.settings import (
    CHANNELS,
    DECIMAL,
    LABEL_TABLE,
    SAMPLES,
    TIME_FORMAT,
    WINDOW,
    join_names,
    split_names,
)
from klgui.data.survey.header import HeaderInfo
from klgui.data.survey.roles import possible_ids
from klgui.data.tables.files import Table
from klgui.data.text import cells
from klgui.data.text.cells import unnamed
from klgui.data.text.points import find_points
from klgui.data.text.words import missing_role, place_of, word

_INDEX_WORDS = ("", "unnamed0", "indexlevel0", "index", "idx", "row", "rowid", "rownumber", "no", "nr", "id")


def complete(
    layout: Layout, table: Table, info: HeaderInfo, source: DataSource, in_folder: bool, earlier: ImportPlan
) -> Layout:
    """The layout with how its numbers and times are written. Refuses a table that lacks a column."""
    roles = layout.roles
    if not info.rows:
        raise KlguiError(f"{table.name} has no rows of data under its header.", "empty_file", file=table.name)
    if source.labelled and not (in_folder or layout.format or "sample" in roles):
        layout = _without_ids(layout, table, info, source)
    if not layout.points and not roles.keys().isdisjoint(("x", "y", "lon", "lat", "member")):
        geographic = not {"x", "y"} & roles.keys() and {"lon", "lat"} & roles.keys()
        for role in ("time", *(("lon", "lat") if geographic else ("x", "y"))):
            if role not in roles:
                raise missing_role(table.name, role, layout.headers)
    named = (
        join_names(dimension.name for dimension in earlier.measured) or CHANNELS.read(source.settings) or ""
    )
    channels = tuple(place for _, place in _channels(layout.headers, named) if place is not None)
    numeric = [
        *(roles[role] for role in layout.quantities),
        *(p for one in layout.points for p in one.places),
    ]
    numeric += channels if layout.moving or channels else _measurable(layout, table, info, source.settings)
    form, date = _time_format(layout, table, info, source) if "time" in roles else ("number", None)
    marks = _marks(table, info, source, numeric)
    layout = replace(
        layout, numeric=tuple(numeric), marks=marks, time_format=form, date=date, channels=channels
    )
    return _with_angles(layout, info.rows) if "lon" in roles else layout


def _with_angles(layout: Layout, rows: Sequence[Sequence[str]]) -> Layout:
    """For longitudes and latitudes with minutes or hemispheres, which may stand in the next column."""
    marks, hemispheres = list(layout.marks), []
    for quantity, letters in ((1, {"E", "W"}), (2, {"N", "S"})):
        place = layout.numeric[quantity]
        sides = (
            {row[place + 1].strip().upper() for row in rows} - {""} if place + 1 in layout.spare else set()
        )
        if sides and sides <= letters:
            hemispheres.append((place, place + 1))
        if (sides and sides <= letters) or any(cells.is_angle(row[place]) for row in rows[:20]):
            marks[quantity] = "angle"
    return replace(layout, marks=tuple(marks), hemispheres=tuple(hemispheres))


def _measurable(layout: Layout, table: Table, info: HeaderInfo, settings: Settings) -> list[int]:
    """Of a plain table in which no column was named for measuring."""
    check_channels(table.name, [layout], settings)
    places = [place for place in layout.spare if not _is_index(layout, info, place)]
    if not any(cells.is_number(row[place]) for row in info.rows for place in places):
        text = f"{table.name} has no column of numbers to measure. {_example(info, places)}"
        raise KlguiError(text, "no_numbers", file=table.name)
    return places


def _without_ids(layout: Layout, table: Table, info: HeaderInfo, source: DataSource) -> Layout:
    """A single file with no sample column. Tracks are told apart later; a plain table's rows are samples."""
    if layout.by_row or (layout.moving and "sample" not in source.columns):
        return layout
    ids = possible_ids(layout.roles, info)
    placed = {"x", "y"} <= set(map(word, layout.headers))
    if not (ids or placed or "time" in layout.roles or SAMPLES.read(source.settings)):
        return replace(layout, by_row=True)
    if "time" in layout.roles and "sample" not in source.columns:
        times = [row[layout.roles["time"]] for row in info.rows]
        # The file may be one recording. The reader decides once it knows the labels.
        runs_on = sum(1 for _ in groupby(times)) == len(set(times))
        labelled = "label" in layout.roles or LABEL_TABLE.read(source.settings)
        if runs_on and (WINDOW.read(source.settings) or (labelled and not ids)):
            return layout
    raise no_ids(layout, table.name, ids)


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
    wanted = CHANNELS.read(settings) or ""
    missing = [
        [own for own, place in _channels(headers, wanted) if place is None]
        for headers in {one.headers for one in layouts}
    ]
    if nowhere := [own for own in missing[0] if all(own in others for others in missing)]:
        headers = listed(layouts[0].headers, 20)
        text = f"{name} has no column '{nowhere[0]}' to measure. Its headers are {headers}."
        fix = SetOption(CHANNELS.key, placeholder="NAMES", advice="Name the columns with {flag}.")
        raise KlguiError(text, "unknown_channel", fix, name)


@lru_cache(maxsize=64)
def _channels(headers: tuple[str, ...], wanted: str) -> list[tuple[str, int | None]]:
    """Each name with its place. A header's own commas need no quotation marks where it is plain."""
    names, found = split_names(wanted), dict[str, int | None]()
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


def _example(info: HeaderInfo, places: list[int]) -> str:
    if not places:
        return f"Its headers are {', '.join(info.headers[:20])}."
    return f"For instance, '{info.headers[places[-1]][:40]}' holds '{info.rows[0][places[-1]][:40]}'."


def _time_format(
    layout: Layout, table: Table, info: HeaderInfo, source: DataSource
) -> tuple[str, int | None]:
    place = layout.roles["time"]
    times = [row[place].strip() for row in info.rows[:: len(info.rows) // 12 + 1]]
    dates = [
        other for other, header in enumerate(layout.headers) if word(header) == "date" and other != place
    ]
    date = dates[0] if dates and any(re.match(r"\d\d?:\d\d", time) for time in times) else None
    if date is not None:
        times = [row[date].strip() for row in info.rows]
    form = TIME_FORMAT.read(source.settings) or cells.time_format(table.name, times)
    return layout.time_format if form == cells.EITHER_ORDER and layout.time_format != "number" else form, date


def _marks(table: Table, info: HeaderInfo, source: DataSource, places: list[int]) -> tuple[Any, ...]:
    mark = DECIMAL.read(source.settings)
    text = "".join(table.head[info.data_start :])
    if (
        not mark
        and info.layout.separator != ";"
        and ('"' if info.layout.separator == "," else ",") not in text
    ):
        mark = "point"
    if mark:
        return (mark,) * len(places)
    columns = [[row[place].strip() for row in info.rows] for place in places]
    return cells.decimal_marks(table.name, columns, info.layout.separator)
