"""What the columns of a table mean. Files with equal layouts are read together."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from klgui.core.errors import KlguiError
from klgui.data import folders
from klgui.data.dataset import DataSource
from klgui.data.tables import cells
from klgui.data.tables.files import Table
from klgui.data.tables.header import Top, unnamed
from klgui.data.tables.roles import assign_roles, is_trackmate, missing_role, names_subjects, word
from klgui.data.tables.settings import DECIMAL, LABEL_PATTERN, LABEL_TABLE, LABELS, TIME_FORMAT

KEYS = ("sample", "label", "group", "member")

# Formats without a header: their columns, and the units of those.
_ETH = ("frame", "id", "x", "unused", "y", "vx", "unused speed", "vy"), ("", "", "m", "", "m", "", "", "")
_ATC = (
    ("time", "id", "x", "y", "height", "speed", "motion angle", "facing angle"),
    ("s", "", "mm", "mm", "mm", "mm/s", "rad", "rad"),
)
# Columns that give the labels only where no folders do.
_MAYBE_LABELS = ("type", "activity", "behaviour", "behavior", "condition", "treatment", "genotype")
_INDEX_WORDS = ("", "unnamed0", "indexlevel0", "index", "idx", "row", "rowid", "rownumber", "no", "nr", "id")


@dataclass(frozen=True)
class Layout:
    format: str  # eth, atc, trackmate, movebank, gpx, or empty for any other table
    separator: str
    headers: tuple[str, ...]
    units: tuple[str, ...]
    assigned: tuple[tuple[str, int], ...]  # role, place
    numeric: tuple[int, ...] = ()  # places of the numbers to read: time, position and height, or measurements
    marks: tuple[str, ...] = ()  # the decimal mark of each of those
    time_format: str = "number"
    date: int | None = None  # place of the date, where the time column has only the time of day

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


def guess_roles(table: Table, top: Top, source: DataSource, root: Path) -> Layout:
    """A layout with the headers and roles, which may be too few to read the table."""
    form, in_folder = _format(table, top), table.path != root
    headers, units = {"eth": _ETH, "atc": _ATC}.get(form, (top.headers, top.units))
    roles = assign_roles(table.name, headers, units, source.columns)
    given = {role for role, header in source.columns.items() if header}
    guessed = {role: headers[at] for role, at in roles.items() if role not in given}
    origin = LABELS.read(source.settings)
    outranked = not origin and word(guessed.get("label", "")) in _MAYBE_LABELS
    unlabelled = not (in_folder or "label" in {*roles, *source.columns} or LABEL_TABLE.read(source.settings))
    if origin in ("folders", "name") or LABEL_PATTERN.read(source.settings):
        roles.pop("label", None)
    elif outranked and folders.place(table.path, root)[0]:
        del roles["label"]
    elif unlabelled and word(guessed.get("group", "")) in ("group", "groupname"):
        roles["label"] = roles.pop("group")
    if in_folder and not form and "sample" in guessed:
        if _numbers_rows(top, roles):
            del roles["sample"]
        elif names_subjects(guessed["sample"]) and "group" not in roles and "label" not in roles:
            roles["group"] = roles.pop("sample")
    layout = Layout(form, top.separator, headers, units, tuple(roles.items()))
    meant_to_move = {"member", "x", "y"} <= roles.keys() or given & {"x", "y", "lon", "lat", "member"}
    if layout.moving or meant_to_move:
        if "member" not in roles and form != "atc":
            roles.pop("height", None)
    else:
        roles = {role: place for role, place in roles.items() if role in ("sample", "label", "group", "time")}
    return replace(layout, assigned=tuple(roles.items()))


def complete(layout: Layout, table: Table, top: Top, source: DataSource, in_folder: bool) -> Layout:
    """The layout with how its numbers and times are written. Refuses a table that lacks a column."""
    roles, headers = layout.roles, layout.headers
    if not top.rows:
        raise KlguiError(f"{table.name} has no rows of data under its header.")
    needed = [] if in_folder or layout.format or not source.labelled else ["sample"]
    if not roles.keys().isdisjoint(("x", "y", "lon", "lat", "member")):
        geographic = not {"x", "y"} & roles.keys() and {"lon", "lat"} & roles.keys()
        needed += ["time", *(("lon", "lat") if geographic else ("x", "y"))]
    for role in needed:
        if role not in roles:
            raise missing_role(table.name, role, headers)
    if layout.moving:
        numeric = [roles[role] for role in layout.quantities]
    else:
        measured = [place for place in range(len(headers)) if place not in roles.values()]
        measured = [place for place in measured if not _is_index(layout, top, place)]
        if not any(cells.is_number(row[place]) for row in top.rows for place in measured):
            raise KlguiError(f"{table.name} has no column of numbers to measure. {_example(top, measured)}")
        numeric = [*([roles["time"]] if "time" in roles else []), *measured]
    form, date = "number", None
    if "time" in roles:
        form, date = _time_format(layout, table, top, source)
    marks = _marks(table, top, source, numeric)
    return replace(layout, numeric=tuple(numeric), marks=marks, time_format=form, date=date)


def _format(table: Table, top: Top) -> str:
    name = table.path.name.lower()
    if name.endswith((".gpx", ".gpx.gz")):
        return "gpx"
    if not top.header_row and len(top.headers) == 8 and top.rows:
        if name.startswith("obsmat"):
            return "eth"
        time, person = top.rows[0][:2]
        if re.fullmatch(r"1\d{9}(\.\d*)?", time.strip()) and re.fullmatch(r"-?\d+", person.strip()):
            return "atc"
    if is_trackmate(top.headers):
        return "trackmate"
    return "movebank" if {"locationlong", "locationlat"} <= set(map(word, top.headers)) else ""


def _numbers_rows(top: Top, roles: dict[str, int]) -> bool:
    """Whether the ids of a file in a folder count its rows instead of naming samples."""
    if "sample" not in roles or len(top.rows) < 2:
        return False
    distinct = {
        role: len({row[roles[role]] for row in top.rows})
        for role in ("sample", "label", "time")
        if role in roles
    }
    count = len(top.rows)
    return distinct["sample"] == count == distinct.get("time", count) and distinct.get("label", 1) == 1


def _is_index(layout: Layout, top: Top, place: int) -> bool:
    header = layout.headers[place]
    if header == unnamed(place):
        return place == 0 and top.header_row > 0
    if word(header) not in _INDEX_WORDS and not (place == 0 and header in ("X", "...1")):
        return False
    column = [row[place].strip() for row in top.rows]
    return all(map(str.isdecimal, column)) and (len(set(column)) == len(column) or column[0] in ("0", "1"))


def _example(top: Top, places: list[int]) -> str:
    if not places:
        return f"Its headers are {', '.join(top.headers[:20])}."
    return f"For instance, '{top.headers[places[-1]][:40]}' holds '{top.rows[0][places[-1]][:40]}'."


def _time_format(layout: Layout, table: Table, top: Top, source: DataSource) -> tuple[str, int | None]:
    place = layout.roles["time"]
    times = [row[place].strip() for row in top.rows[:: len(top.rows) // 12 + 1]]
    dates = [
        other for other, header in enumerate(layout.headers) if word(header) == "date" and other != place
    ]
    date = dates[0] if dates and any(re.match(r"\d\d?:\d\d", time) for time in times) else None
    if date is not None:
        times = [row[date].strip() for row in top.rows]
    return TIME_FORMAT.read(source.settings) or cells.time_format(table.name, times), date


def _marks(table: Table, top: Top, source: DataSource, places: list[int]) -> tuple[str, ...]:
    mark = DECIMAL.read(source.settings)
    text = "".join(table.head[top.data_start :])
    if not mark and top.separator != ";" and ('"' if top.separator == "," else ",") not in text:
        mark = "point"
    if mark:
        return (mark,) * len(places)
    columns = [[row[place].strip() for row in top.rows] for place in places]
    return cells.decimal_marks(table.name, columns, top.separator)
