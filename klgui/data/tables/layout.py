"""What the columns of a table mean. Files with equal layouts are read together."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import groupby
from pathlib import Path

from klgui.core.diagnostics import ChooseColumn, SetOption
from klgui.core.errors import KlguiError
from klgui.core.parameters import Settings
from klgui.core.text import listed
from klgui.data import folders
from klgui.data.dataset import DataSource
from klgui.data.pieces.settings import WINDOW
from klgui.data.revision import READING
from klgui.data.tables import cells, guessing
from klgui.data.tables.files import Table
from klgui.data.tables.formats import PLAIN, Format
from klgui.data.tables.header import HeaderInfo, distinct_headers, unnamed
from klgui.data.tables.points import Point, find_points
from klgui.data.tables.roles import (
    assign_roles,
    is_weak_label,
    missing_role,
    names_subjects,
    place_of,
    rank,
    word,
)
from klgui.data.tables.settings import (
    CHANNELS,
    DECIMAL,
    KIND,
    LABEL_PATTERN,
    LABEL_TABLE,
    LABELS,
    SAMPLES,
    TIME_FORMAT,
    split_names,
)

KEYS = ("sample", "label", "group", "member")

_INDEX_WORDS = ("", "unnamed0", "indexlevel0", "index", "idx", "row", "rowid", "rownumber", "no", "nr", "id")


@dataclass(frozen=True)
class Layout:
    format: Format
    separator: str
    headers: tuple[str, ...]
    units: tuple[str, ...]
    assigned: tuple[tuple[str, int], ...]  # role, place
    # Places of the numbers to read: the `quantities` and `channels` of tracks, or time and measurements.
    numeric: tuple[int, ...] = ()
    marks: tuple[str, ...] = ()  # the decimal mark of each of those
    time_format: str = "number"
    date: int | None = None  # place of the date, where the time column has only the time of day
    channels: tuple[int, ...] = ()  # places that the user named for measuring; the last of `numeric`
    revision: int = READING.default
    points: tuple[Point, ...] = ()  # in place of x and y, where a row holds several positions or a box
    further_ids: tuple[int, ...] = ()  # places that tell samples apart, together with the sample column
    by_row: bool = False  # each row is a sample
    signs: tuple[tuple[int, str], ...] = ()  # these two as in `HeaderInfo`
    closed: bool = False
    frame_rate: float | None = None  # where the file states it
    unit_columns: tuple[int, ...] = ()  # places whose first cells gave a unit
    helper: tuple[str, int] | None = None  # use and place of a column that `clocks` applies to the times

    @cached_property
    def roles(self) -> dict[str, int]:
        return dict(self.assigned)

    @property
    def moving(self) -> bool:
        placed = not self.roles.keys().isdisjoint(("x", "y", "lon", "lat"))
        return bool(self.points) or (placed and "time" in self.roles)

    @cached_property
    def quantities(self) -> list[str]:
        """The roles of the numbers, for tracks."""
        return [role for role in ("time", "x", "lon", "y", "lat", "z", "height") if role in self.roles]

    def with_column(self, role: str, header: str) -> "Layout":
        """For a role whose values were worked out after the scan, and are in no column of the file."""
        headers, assigned = distinct_headers([*self.headers, header]), (role, len(self.headers))
        return replace(self, headers=headers, units=(*self.units, ""), assigned=(*self.assigned, assigned))

    def role_headers(self) -> dict[str, str]:
        return {role: self.headers[place] for role, place in self.assigned}


def guess_roles(table: Table, info: HeaderInfo, source: DataSource, root: Path) -> Layout:
    """A layout with the headers and roles, which may be too few to read the table."""
    form, headers, units, in_folder = info.format, info.headers, info.units, table.path != root
    revision = READING.read(source.settings)
    if refusal := form.refusal(headers):
        raise KlguiError(f"{table.name} {refusal}", "other_layout", file=table.name)
    ignored = [*form.ignored, *(guessing.copies(info) if revision > 1 else ())]
    roles = assign_roles(table.name, headers, units, guessing.format_roles(info, source.columns), ignored)
    points = guessing.refine(roles, info, source, table.name) if revision > 1 else ()
    given = {role for role, header in source.columns.items() if header}
    guessed = {role: headers[at] for role, at in roles.items() if role not in given}
    origin = LABELS.read(source.settings)
    # For windows, such a column yields only once its rows have shown that it does not change.
    outranked = not (origin or WINDOW.read(source.settings)) and is_weak_label(guessed.get("label", ""))
    unlabelled = not (in_folder or "label" in {*roles, *source.columns} or LABEL_TABLE.read(source.settings))
    if origin in ("folders", "name") or LABEL_PATTERN.read(source.settings):
        roles.pop("label", None)
    elif outranked and folders.place(table.path, root)[0]:
        del roles["label"]
    elif unlabelled and word(guessed.get("group", "")) in ("group", "groupname"):
        roles["label"] = roles.pop("group")
    if in_folder and form is PLAIN and "sample" in guessed:
        if _numbers_rows(info, roles):
            del roles["sample"]
        elif names_subjects(guessed["sample"]) and "group" not in roles and "label" not in roles:
            roles["group"] = roles.pop("sample")
    group = (
        source.columns.get("group")
        and "group" in roles
        and rank("sample", headers[roles["group"]]) is not None
    )
    if group and not in_folder and "sample" not in {*roles, *source.columns}:
        roles["sample"] = roles["group"]  # one column is both the recording and the group
    by_row = SAMPLES.read(source.settings) == "rows"
    if by_row and "sample" in roles:
        place = roles.pop("sample")
        if len({row[place] for row in info.rows}) < len(info.rows):
            roles.setdefault("group", place)
    layout = Layout(form, info.separator, headers, units, tuple(roles.items()), revision=revision)
    layout = replace(layout, points=points, by_row=by_row, signs=info.signs, closed=info.closed)
    if revision > 2 and "sample" in guessed:
        further = (place for place, header in enumerate(headers) if header in form.further_ids)
        layout = replace(layout, further_ids=tuple(further))
    meant_to_move = {"member", "x", "y"} <= roles.keys() or given & {"x", "y", "lon", "lat", "member"}
    if layout.moving or meant_to_move or KIND.read(source.settings) in ("tracks", "pairs"):
        if "member" not in roles and not form.group_line:
            roles.pop("height", None)
    else:
        roles = {role: place for role, place in roles.items() if role in ("sample", "label", "group", "time")}
    return replace(layout, assigned=tuple(roles.items()))


def complete(layout: Layout, table: Table, info: HeaderInfo, source: DataSource, in_folder: bool) -> Layout:
    """The layout with how its numbers and times are written. Refuses a table that lacks a column."""
    roles, headers = layout.roles, layout.headers
    if not info.rows:
        raise KlguiError(f"{table.name} has no rows of data under its header.", "empty_file", file=table.name)
    needed = [] if in_folder or layout.format is not PLAIN or not source.labelled else ["sample"]
    if layout.revision > 1 and needed and "sample" not in roles:
        layout, needed = _without_ids(layout, table, info, source), []
    if not layout.points and not roles.keys().isdisjoint(("x", "y", "lon", "lat", "member")):
        geographic = not {"x", "y"} & roles.keys() and {"lon", "lat"} & roles.keys()
        needed += ["time", *(("lon", "lat") if geographic else ("x", "y"))]
    for role in needed:
        if role not in roles:
            raise missing_role(table.name, role, headers)
    channels = tuple(
        place for _, place in _channels(headers, CHANNELS.read(source.settings) or "") if place is not None
    )
    if layout.moving:
        points = (place for point in layout.points for place in point.places)
        numeric = [*(roles[role] for role in layout.quantities), *points, *channels]
    else:
        spare = [place for place in range(len(headers)) if place not in roles.values()]
        ignored = layout.format.ignored if layout.revision > 1 else ()
        measured = [p for p in spare if headers[p] not in ignored and not _is_index(layout, info, p)]
        if CHANNELS.read(source.settings) and not channels:
            check_channels(table.name, [layout], source.settings)
        if not channels and not any(cells.is_number(row[place]) for row in info.rows for place in measured):
            text = f"{table.name} has no column of numbers to measure. {_example(info, measured)}"
            raise KlguiError(text, "no_numbers", file=table.name)
        numeric = [*([roles["time"]] if "time" in roles else []), *(channels or measured)]
    form, date = "number", None
    if "time" in roles:
        form, date = _time_format(layout, table, info, source)
    marks = _marks(table, info, source, numeric)
    return replace(
        layout, numeric=tuple(numeric), marks=marks, time_format=form, date=date, channels=channels
    )


def _without_ids(layout: Layout, table: Table, info: HeaderInfo, source: DataSource) -> Layout:
    """A single file with no sample column. Tracks are told apart later; a plain table's rows are samples."""
    if layout.by_row or (layout.moving and "sample" not in source.columns):
        return layout
    ids = guessing.possible_ids(layout.roles, info)
    placed = {"x", "y"} <= set(map(word, layout.headers))
    if not (ids or placed or "time" in layout.roles or SAMPLES.read(source.settings)):
        return replace(layout, by_row=True)
    if "time" in layout.roles and "sample" not in source.columns:
        times = [row[layout.roles["time"]] for row in info.rows]
        # The file may be one recording. The reader decides once it knows the labels.
        runs_on = sum(1 for _ in groupby(times)) == len(set(times))
        labelled = "label" in layout.roles or LABEL_TABLE.read(source.settings)
        if runs_on and (WINDOW.read(source.settings) or (labelled and not ids and layout.revision > 2)):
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


def spare_columns(layout: Layout) -> list[int]:
    """The places that have no role, and that neither the user nor the format has a use for."""
    taken = {*layout.roles.values(), *layout.channels, *layout.further_ids, layout.date}
    taken.update(place for point in layout.points for place in point.places)
    return [
        p for p, header in enumerate(layout.headers) if p not in taken and header not in layout.format.ignored
    ]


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


def _numbers_rows(info: HeaderInfo, roles: dict[str, int]) -> bool:
    """Whether the ids of a file in a folder count its rows instead of naming samples."""
    if "sample" not in roles or len(info.rows) < 2:
        return False
    distinct = {
        role: len({row[roles[role]] for row in info.rows})
        for role in ("sample", "label", "time")
        if role in roles
    }
    count = len(info.rows)
    return distinct["sample"] == count == distinct.get("time", count) and distinct.get("label", 1) == 1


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
    settled = form == cells.EITHER_ORDER and layout.format.puts_day_first(layout.headers)
    return "day-first" if settled else form, date


def _marks(table: Table, info: HeaderInfo, source: DataSource, places: list[int]) -> tuple[str, ...]:
    mark = DECIMAL.read(source.settings)
    text = "".join(table.head[info.data_start :])
    if not mark and info.separator != ";" and ('"' if info.separator == "," else ",") not in text:
        mark = "point"
    if mark:
        return (mark,) * len(places)
    columns = [[row[place].strip() for row in info.rows] for place in places]
    return cells.decimal_marks(table.name, columns, info.separator)
