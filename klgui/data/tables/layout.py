"""What the columns of a table mean. Files with equal layouts are read together."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path

from klgui.core.diagnostics import SetOption
from klgui.core.errors import KlguiError
from klgui.core.parameters import Settings
from klgui.core.text import listed
from klgui.data import folders
from klgui.data.dataset import DataSource
from klgui.data.tables import cells
from klgui.data.tables.files import Table
from klgui.data.tables.formats import PLAIN, Format
from klgui.data.tables.header import HeaderInfo, unnamed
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
    LABEL_PATTERN,
    LABEL_TABLE,
    LABELS,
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

    @cached_property
    def roles(self) -> dict[str, int]:
        return dict(self.assigned)

    @property
    def moving(self) -> bool:
        return "time" in self.roles and not self.roles.keys().isdisjoint(("x", "y", "lon", "lat"))

    @cached_property
    def quantities(self) -> list[str]:
        """The roles of the numbers, for tracks."""
        return [role for role in ("time", "x", "lon", "y", "lat", "z", "height") if role in self.roles]

    def role_headers(self) -> dict[str, str]:
        return {role: self.headers[place] for role, place in self.assigned}


def guess_roles(table: Table, info: HeaderInfo, source: DataSource, root: Path) -> Layout:
    """A layout with the headers and roles, which may be too few to read the table."""
    form, headers, units, in_folder = info.format, info.headers, info.units, table.path != root
    roles = assign_roles(table.name, headers, units, source.columns, form.ignored)
    given = {role for role, header in source.columns.items() if header}
    guessed = {role: headers[at] for role, at in roles.items() if role not in given}
    origin = LABELS.read(source.settings)
    outranked = not origin and is_weak_label(guessed.get("label", ""))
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
    layout = Layout(form, info.separator, headers, units, tuple(roles.items()))
    meant_to_move = {"member", "x", "y"} <= roles.keys() or given & {"x", "y", "lon", "lat", "member"}
    if layout.moving or meant_to_move:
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
    if not roles.keys().isdisjoint(("x", "y", "lon", "lat", "member")):
        geographic = not {"x", "y"} & roles.keys() and {"lon", "lat"} & roles.keys()
        needed += ["time", *(("lon", "lat") if geographic else ("x", "y"))]
    for role in needed:
        if role not in roles:
            raise missing_role(table.name, role, headers)
    channels = tuple(
        place for _, place in _channels(headers, CHANNELS.read(source.settings) or "") if place is not None
    )
    if layout.moving:
        numeric = [*(roles[role] for role in layout.quantities), *channels]
    else:
        spare = [place for place in range(len(headers)) if place not in roles.values()]
        measured = [place for place in spare if not _is_index(layout, info, place)]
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


def spare_columns(layout: Layout) -> list[int]:
    """The places that have no role, and that neither the user nor the format has a use for."""
    taken = {*layout.roles.values(), *layout.channels, layout.date}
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
    most = 1 + max(header.count(",") for header in headers)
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
    return TIME_FORMAT.read(source.settings) or cells.time_format(table.name, times), date


def _marks(table: Table, info: HeaderInfo, source: DataSource, places: list[int]) -> tuple[str, ...]:
    mark = DECIMAL.read(source.settings)
    text = "".join(table.head[info.data_start :])
    if not mark and info.separator != ";" and ('"' if info.separator == "," else ",") not in text:
        mark = "point"
    if mark:
        return (mark,) * len(places)
    columns = [[row[place].strip() for row in info.rows] for place in places]
    return cells.decimal_marks(table.name, columns, info.separator)
