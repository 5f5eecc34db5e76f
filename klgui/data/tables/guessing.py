"""Roles and kinds that the headers alone do not settle, from the first rows."""

import re
from collections.abc import Mapping
from itertools import groupby

from klgui.core.diagnostics import ChooseColumn
from klgui.core.errors import KlguiError
from klgui.data.dataset import DataSource
from klgui.data.tables.cells import clean_name, is_number
from klgui.data.tables.files import HEAD_ROWS
from klgui.data.tables.header import HeaderInfo
from klgui.data.tables.points import Point, as_movers, find_points, is_body, is_pose
from klgui.data.tables.roles import names_classes, names_ids, names_individuals, place_of, rank, word
from klgui.data.tables.settings import BODY_POINT, KIND, LENGTH_UNIT, SAMPLES
from klgui.data.tables.units import is_sensor_unit

_POSITIONS = ("x", "y", "z", "lon", "lat")
_STAMP = re.compile(r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}[ T]+\d\d?:\d\d.*")
_IMAGES = re.compile(r"(image|img|slice|fov)(id|no|nr|number|name)?")
_OBJECTS = re.compile(r"(object|cell|particle|nucleus|roi)(id|no|nr|number)?")


def format_roles(info: HeaderInfo, given: Mapping[str, str]) -> dict[str, str]:
    """The roles that the user gave, and for the rest those that the format knows."""
    taken = {place_of(header, info.headers) for header in given.values() if header}
    free = {word(header): header for place, header in enumerate(info.headers) if place not in taken}
    known = {
        role: free[name] for role, names in info.format.roles.items() for name in names[::-1] if name in free
    }
    return known | dict(given)


def copies(info: HeaderInfo) -> list[str]:
    """The headers of columns that repeat an earlier one in name and cells."""
    first: dict[str, int] = {}
    pairs = ((first.setdefault(word(header), place), place) for place, header in enumerate(info.headers))
    return [info.headers[b] for a, b in pairs if a != b and all(row[a] == row[b] for row in info.rows)]


def refine(roles: dict[str, int], info: HeaderInfo, source: DataSource, name: str) -> tuple[Point, ...]:
    """Change `roles` to suit the kind and the cells. Returns the points, where a row has several."""
    kind, given, form = KIND.read(source.settings), source.columns, info.format
    chosen = kind or LENGTH_UNIT.read(source.settings) or any(map(given.get, _POSITIONS))
    sensor = "x" in roles and is_sensor_unit(info.units[roles["x"]]) and not chosen
    if kind == "table" or sensor or SAMPLES.read(source.settings) == "rows":
        _drop(roles, (*_POSITIONS, "member", "height"))
        return ()
    placed = {"x", "y"} <= roles.keys() or {"lon", "lat"} <= roles.keys()
    points = () if placed and not form.pose else _points(info, source, "time" in roles)
    if any(map(given.get, _POSITIONS)):
        points = ()
    if (placed or points) and "time" not in {*roles, *given}:
        spare = (place for place in range(len(info.headers)) if place not in roles.values())
        if len(stamps := [place for place in spare if _holds_times(info, place)]) == 1:
            roles["time"] = stamps[0]
    if points:
        _drop(roles, (*_POSITIONS, "height"))
    elif kind and not placed:
        text = f"{name} has no columns of positions, so it cannot be read as {kind}."
        fix = ChooseColumn("x", advice="Name them with {flag} and --column y=HEADER.")
        raise KlguiError(text, "missing_column", fix, name)
    elif "time" not in roles and "sample" not in given:
        _image_as_sample(roles, info)
    return points


def _drop(roles: dict[str, int], unwanted: tuple[str, ...]) -> None:
    for role in unwanted:
        roles.pop(role, None)


def _points(info: HeaderInfo, source: DataSource, timed: bool) -> tuple[Point, ...]:
    if info.format.boxes:
        return (Point("", "", (2, 3), size=(4, 5)),)
    points, kind = find_points(info.headers, info.units, info.format.pose), KIND.read(source.settings)
    if info.format.pose or BODY_POINT.read(source.settings):
        return points
    if is_body(points) and (kind == "tracks" or (is_pose(points) and (timed or kind))):
        return points
    return as_movers(points) if kind else ()


def _holds_times(info: HeaderInfo, place: int) -> bool:
    cells = [row[place].strip() for row in info.rows]
    return all(map(_STAMP.fullmatch, cells)) and 4 * len(set(cells)) > len(cells)


def _image_as_sample(roles: dict[str, int], info: HeaderInfo) -> None:
    """Objects are numbered anew in each image, so equal numbers are not one sample."""
    images = [p for p, header in enumerate(info.headers) if _IMAGES.fullmatch(word(header))]
    if not images or images[0] in roles.values() or "sample" not in roles:
        return
    pairs = [(row[images[0]], row[roles["sample"]]) for row in info.rows]
    once_each = len({image for image, _ in pairs}) < len(set(pairs)) == len(pairs)
    if once_each and _OBJECTS.fullmatch(word(info.headers[roles["sample"]])):
        roles["sample"] = images[0]


def possible_ids(roles: Mapping[str, int], info: HeaderInfo) -> list[str]:
    """The headers of a plain table's columns that may gather its rows into samples."""
    named, runs = [], {}
    classed = "label" in roles or any(map(names_classes, info.headers))
    # Where the file goes on, its first rows may all be of one sample.
    fewest = 1 if info.data_start + len(info.rows) >= HEAD_ROWS else 2
    for place, header in enumerate(info.headers):
        cells = [clean_name(row[place]) for row in info.rows]
        distinct = set(cells)
        if place in roles.values() or names_classes(header) or 2 * len(distinct) > len(cells):
            continue
        if names_ids(header) or names_individuals(header) or rank("sample", header) is not None:
            named.append(header)
        elif len(list(groupby(cells))) == len(distinct) >= fewest and all(
            cell.isdecimal() or (cell and not is_number(cell)) for cell in distinct
        ):
            runs[header] = len(distinct)
    is_class = not classed and len(runs) == 1 and max(runs.values()) <= 5
    return named if is_class else [*named, *runs]
