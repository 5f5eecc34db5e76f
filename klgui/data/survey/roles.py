"""Which column plays which role: by the user's word, the format, the headers and the first rows."""

import re
from collections.abc import Mapping
from functools import partial
from itertools import groupby
from pathlib import Path

from msgspec.structs import replace

from klgui.core.diagnostics import ChooseColumn
from klgui.core.errors import KlguiError
from klgui.core.units import METRES, is_sensor_unit, known_unit
from klgui.data import folders
from klgui.data import settings as keys
from klgui.data.plan import POSITIONS, DataSource, ImportPlan, Layout, Point
from klgui.data.survey.header import HeaderInfo
from klgui.data.survey.positions import PositionFinder, Positions
from klgui.data.tables.files import HEAD_ROWS
from klgui.data.text import words
from klgui.data.text.cells import clean_name, is_number, is_stamp

_POSITIONS = ("x", "y", "z", "lon", "lat")
_IMAGES = re.compile(r"(image|img|slice|fov)(id|no|nr|number|name)?")
_OBJECTS = re.compile(r"(object|cell|particle|nucleus|roi)(id|no|nr|number)?")


def guess_roles(
    info: HeaderInfo, source: DataSource, root: Path, earlier: ImportPlan, finder: PositionFinder
) -> Layout:
    """The layout with its roles, which may be too few to read the table."""
    layout, headers, kind = info.layout, info.headers, keys.KIND.read(source.settings)
    roles = _by_header(info, _known(info, source.columns, earlier))
    by_row = keys.SAMPLES.read(source.settings) == "rows"
    found = _settle_positions(roles, info, source, earlier, finder)
    if found.in_frames:
        layout = layout.with_unit("frames", [roles["time"]])
    given = {role for role, header in source.columns.items() if header}
    guessed = {role: headers[at] for role, at in roles.items() if role not in given}
    _settle_label(roles, guessed, source, info.table.path, root)
    _settle_ids(roles, guessed, info, source, info.table.path != root)
    layout = replace(layout.with_roles(roles), points=found.points, by_row=by_row)
    layout = layout if "sample" in guessed else replace(layout, further_ids=())
    meant_to_move = {"member", "x", "y"} <= roles.keys() or given & {"x", "y", "lon", "lat", "member"}
    if not (layout.moving or meant_to_move or kind in ("tracks", "pairs")):
        _drop(roles, (*_POSITIONS, "member", "height"))
    elif "member" not in roles and "height" not in info.layout.roles:
        roles.pop("height", None)
    return layout.with_roles(roles)


def _known(info: HeaderInfo, given: Mapping[str, str], earlier: ImportPlan) -> dict[str, str]:
    """The roles that the user gave, and for the rest those of an earlier plan or of the format."""
    taken = {words.place_of(header, info.headers) for header in given.values() if header}
    free = {header for place, header in enumerate(info.headers) if place not in taken}
    # Whether a subject is the group or the sample depends on how its files are laid out.
    known = info.layout.role_headers()
    known |= {role: header for role, header in earlier.roles.items() if role != "group" and header in free}
    return {role: header for role, header in known.items() if header in free} | dict(given)


def _by_header(info: HeaderInfo, given: Mapping[str, str]) -> dict[str, int]:
    """Role -> place of its column. An empty header in `given` leaves that role without a column.

    The label and the group may be given as fields that are no columns. They then get no place.
    """
    name, headers, units, roles = info.table.name, info.headers, info.layout.units, {}
    for role, header in given.items():
        if header and role not in words.ROLES:
            text = f"There is no role called '{role}'. The roles are {', '.join(words.ROLES)}."
            raise KlguiError(text, "unknown_role")
        if header and (place := words.place_of(header, headers)) is not None:
            roles[role] = place
        elif header and role not in ("label", "group"):
            raise words.unknown_column(name, role, header, headers)
    free = {*range(len(headers))}.difference(roles.values(), info.layout.ignored, _copies(info))

    def take(role: str, ranked_as: str) -> None:
        found = {p: at for p in sorted(free) if (at := words.rank(ranked_as, headers[p])) is not None}
        # Ids may start again for each subject, whatever other field is to be the group.
        if role in roles or not found or (role in given and not (role == "group" and given[role])):
            return
        order = {p: (found[p], known_unit(units[p]) not in METRES, headers[p] != role) for p in found}
        best, *others = sorted(found, key=order.__getitem__)
        if others and order[others[0]] == order[best]:
            both = headers[best], headers[others[0]]
            text = f"In {name}, both '{both[0]}' and '{both[1]}' could be the {role} column."
            fix = ChooseColumn(role, both, advice=f"Name one with --column {role}=HEADER.")
            raise KlguiError(text, "ambiguous_column", fix, name)
        roles[role] = best
        free.remove(best)

    for role in words.ROLES:
        take(role, role)
        if role == "member" and "sample" in roles and words.names_pairs(headers[roles["sample"]]):
            take(role, "one of a pair")
    # With both kinds of position, the one that was asked for wins, and else longitude and latitude.
    planar = given.get("x") or given.get("y") or not {"lon", "lat"} <= roles.keys()
    if {"x", "y"} <= roles.keys() or not planar:
        _drop(roles, ("lon", "lat") if planar else ("x", "y"))
    return roles


def _copies(info: HeaderInfo) -> list[int]:
    """The columns that repeat an earlier one in name and cells."""
    first: dict[str, int] = {}
    pairs = ((first.setdefault(name, at), at) for at, name in enumerate(map(words.word, info.headers)))
    return [b for a, b in pairs if a != b and all(row[a] == row[b] for row in info.rows)]


def _settle_positions(
    roles: dict[str, int], info: HeaderInfo, source: DataSource, earlier: ImportPlan, finder: PositionFinder
) -> Positions:
    """Change `roles` to suit the kind and the cells. The `finder` looks for positions by their numbers."""
    kind, given, name = keys.KIND.read(source.settings), source.columns, info.table.name
    find = POSITIONS in earlier.repairs and partial(finder.find, info, roles, bool(kind or earlier.kind))
    named = any(map(given.get, _POSITIONS))
    chosen = kind or earlier.kind or keys.LENGTH_UNIT.read(source.settings) or named
    sensor = "x" in roles and is_sensor_unit(info.layout.units[roles["x"]]) and not chosen
    if (kind or earlier.kind) == "table" or sensor or keys.SAMPLES.read(source.settings) == "rows":
        _drop(roles, (*_POSITIONS, "member", "height"))
        return Positions({})
    placed = {"x", "y"} <= roles.keys() or {"lon", "lat"} <= roles.keys()
    untimed = "time" not in {*roles, *given}
    if untimed and (placed or words.find_points(info.headers, info.layout.units, False)):
        spare = (place for place in range(len(info.headers)) if place not in roles.values())
        if len(stamps := [place for place in spare if _holds_times(info, place, roles.get("sample"))]) == 1:
            roles["time"] = stamps[0]
        elif placed and find and (timed := find()):
            roles |= timed.roles
    found = Positions({}, () if named else info.layout.points)
    if not (placed or named or found.points):
        points = _points(info, source, "time" in roles)
        by_numbers = find() if find and not (points and points[0].name) else None
        found = by_numbers or Positions({}, points)
        roles |= found.roles
        placed = "x" in found.roles
    if found.points:
        _drop(roles, (*_POSITIONS, "height"))
    elif kind and not placed:
        text = f"{name} has no columns of positions, so it cannot be read as {kind}."
        fix = ChooseColumn("x", advice="Name them with {flag} and --column y=HEADER.")
        raise KlguiError(text, "missing_column", fix, name)
    elif "time" not in roles and "sample" not in given:
        _image_as_sample(roles, info)
    return found


def _points(info: HeaderInfo, source: DataSource, timed: bool) -> tuple[Point, ...]:
    points, kind = words.find_points(info.headers, info.layout.units, False), keys.KIND.read(source.settings)
    if keys.BODY_POINT.read(source.settings):
        return points
    if words.is_body(points) and (kind == "tracks" or (words.is_pose(points) and (timed or kind))):
        return points
    return words.as_movers(points) if kind else ()


def _settle_label(
    roles: dict[str, int], guessed: Mapping[str, str], source: DataSource, path: Path, root: Path
) -> None:
    """A column that will not be the class must not part the samples."""
    origin = keys.LABELS.read(source.settings)
    # For windows, such a column yields only once its rows have shown that it does not change.
    weak = words.is_weak_label(guessed.get("label", ""))
    outranked = weak and not (origin or keys.WINDOW.read(source.settings))
    labelled = path != root or "label" in {*roles, *source.columns} or keys.LABEL_TABLE.read(source.settings)
    if origin in ("folders", "name") or keys.LABEL_PATTERN.read(source.settings):
        roles.pop("label", None)
    elif outranked and folders.place(path, root)[0]:
        del roles["label"]
    elif not labelled and words.word(guessed.get("group", "")) in ("group", "groupname"):
        roles["label"] = roles.pop("group")


def _settle_ids(
    roles: dict[str, int], guessed: Mapping[str, str], info: HeaderInfo, source: DataSource, in_folder: bool
) -> None:
    if in_folder and not info.layout.format and "sample" in guessed:
        if _numbers_rows(info, roles):
            del roles["sample"]
        elif words.names_subjects(guessed["sample"]) and "group" not in roles and "label" not in roles:
            roles["group"] = roles.pop("sample")
    group = info.headers[roles["group"]] if source.columns.get("group") and "group" in roles else ""
    lacks_ids = not in_folder and "sample" not in {*roles, *source.columns}
    if lacks_ids and words.rank("sample", group) is not None:
        roles["sample"] = roles["group"]  # one column is both the recording and the group
    if keys.SAMPLES.read(source.settings) == "rows" and "sample" in roles:
        place = roles.pop("sample")
        if len({row[place] for row in info.rows}) < len(info.rows):
            roles.setdefault("group", place)


def _numbers_rows(info: HeaderInfo, roles: dict[str, int]) -> bool:
    """Whether the ids of a file in a folder count its rows instead of naming samples."""
    own, count = roles.keys() & {"sample", "label", "time"}, len(info.rows)
    distinct = {role: len({row[roles[role]] for row in info.rows}) for role in own}
    return 1 < count == distinct["sample"] == distinct.get("time", count) and distinct.get("label", 1) == 1


def _drop(roles: dict[str, int], unwanted: tuple[str, ...]) -> None:
    for role in unwanted:
        roles.pop(role, None)


def _holds_times(info: HeaderInfo, place: int, ids: int | None) -> bool:
    """Dates with times of day, which change from row to row of a sample."""
    cells = [(row[place].strip(), "" if ids is None else row[ids]) for row in info.rows]
    return all(is_stamp(cell) for cell, _ in cells) and 4 * len(set(cells)) > len(cells)


def _image_as_sample(roles: dict[str, int], info: HeaderInfo) -> None:
    """Objects are numbered anew in each image, so equal numbers are not one sample."""
    images = [p for p, header in enumerate(info.headers) if _IMAGES.fullmatch(words.word(header))]
    if not images or images[0] in roles.values() or "sample" not in roles:
        return
    pairs = [(row[images[0]], row[roles["sample"]]) for row in info.rows]
    once_each = len({image for image, _ in pairs}) < len(set(pairs)) == len(pairs)
    if once_each and _OBJECTS.fullmatch(words.word(info.headers[roles["sample"]])):
        roles["sample"] = images[0]


def possible_ids(roles: Mapping[str, int], info: HeaderInfo) -> list[str]:
    """The headers of a plain table's columns that may gather its rows into samples."""
    named, runs = [], {}
    classed = "label" in roles or any(map(words.names_classes, info.headers))
    # Where the file goes on, its first rows may all be of one sample.
    fewest = 1 if info.data_start + len(info.rows) >= HEAD_ROWS else 2
    for place, header in enumerate(info.headers):
        cells = [clean_name(row[place]) for row in info.rows]
        distinct = set(cells)
        if place in roles.values() or words.names_classes(header) or 2 * len(distinct) > len(cells):
            continue
        if words.like_id(header):
            named.append(header)
        elif len(list(groupby(cells))) == len(distinct) >= fewest and all(
            cell.isdecimal() or (cell and not is_number(cell)) for cell in distinct
        ):
            runs[header] = len(distinct)
    is_class = not classed and len(runs) == 1 and max(runs.values()) <= 5
    return named if is_class else [*named, *runs]
