"""Positions under headers that name none, by what the numbers do: they step smoothly as time goes on."""

import re
from collections import Counter
from collections.abc import Mapping
from itertools import permutations
from typing import NamedTuple

import numpy as np

from klgui.core.errors import AmbiguousInputError
from klgui.core.text import listed
from klgui.data.plan import Point
from klgui.data.settings import KIND
from klgui.data.survey.header import HeaderInfo
from klgui.data.survey.units import swings
from klgui.data.tables.files import split_rows
from klgui.data.text.cells import MISSING, is_number, unnamed
from klgui.data.text.words import as_movers, find_points, is_body

_ROWS = 3000
_MOST_UNNAMED = 10  # columns
_SMOOTH = 0.35  # a usual step, as a share of the spread
_CORNERS = ({"min", "max"}, {"1", "2"}, {"0", "1"})
_CENTRE = re.compile(r"c|.*cent(er|re|roid).*", re.IGNORECASE)


class Positions(NamedTuple):
    roles: dict[str, int]
    points: tuple[Point, ...] = ()
    in_frames: bool = False


class PositionFinder:
    """Files with the same headers get the same answer, so an animal at rest is read like the others."""

    def __init__(self) -> None:
        self.found: dict[tuple[str, ...], Positions] = {}
        self._tries: Counter[tuple[str, ...]] = Counter()

    def find(self, info: HeaderInfo, roles: Mapping[str, int], asked: bool) -> Positions | None:
        """With `asked`, the user has said that there are movers."""
        headers = info.headers
        if info.rows and headers not in self.found and self._tries[headers] < 5:
            self._tries[headers] += 1
            if {"x", "lon"} & roles.keys() and {"y", "lat"} & roles.keys():
                found = _with_time(info, roles)
            elif all(header == unnamed(place) for place, header in enumerate(headers)):
                found = _unnamed(info, roles, asked)
            else:
                found = _named(info, roles, asked)
            self.found |= {headers: found} if found else {}
        return self.found.get(headers)


def _numbers(info: HeaderInfo) -> np.ndarray:
    """The first rows, as (columns, rows). A text stands for its rank, and an empty cell is NaN."""
    lines = next(info.table.blocks(info.data_start))[0].splitlines()[:_ROWS]
    split = split_rows(info.table, lines, info.layout.separator)
    rows = [row for row in split if len(row) >= len(info.headers)]
    values = np.full((len(info.headers), len(rows)), np.nan)
    for own, cells in zip(values, zip(*rows, strict=False), strict=False):
        try:
            known = ("nan" if cell.strip().lower() in MISSING else cell for cell in cells)
            own[:] = [float(cell.replace(",", ".")) for cell in known]
        except ValueError:
            own[:] = np.unique(cells, return_inverse=True)[1]
    return values


def _steps(values: np.ndarray, ids: np.ndarray) -> np.ndarray:
    """From each row to the next of the same id, in file order."""
    order = np.argsort(ids, kind="stable")
    return np.diff(values[..., order])[..., np.diff(ids[order]) == 0]


def _is_smooth(axes: np.ndarray, ids: np.ndarray) -> bool:
    """Whether these columns move in small steps within each id, and do not swing as a sensor's axes do."""
    known = np.isfinite(axes).all(axis=0)
    axes, ids = axes[:, known], ids[known]
    if (steps := _steps(axes, ids)).shape[1] < 5:
        return False
    step, spread = np.median(np.linalg.norm(steps, axis=0)), np.linalg.norm(axes.std(axis=1))
    longest = axes[:, ids == Counter(ids.tolist()).most_common(1)[0][0]]
    return bool(step < _SMOOTH * spread) and not swings(np.vstack([np.arange(longest.shape[1]), longest]))


def _with_time(info: HeaderInfo, roles: Mapping[str, int]) -> Positions | None:
    """The first column without a role that rises within each id, where the positions move smoothly."""
    values = _numbers(info)
    keys = values[[place for role, place in roles.items() if role in ("sample", "member", "group")]]
    ids: np.ndarray = np.zeros(values.shape[1])
    if len(keys):
        ids = np.unique(np.nan_to_num(keys), axis=1, return_inverse=True)[1]
    axes = values[[place for role, place in roles.items() if role in ("x", "y", "lon", "lat")]]
    spare = (p for p in range(len(values)) if p not in roles.values() and is_number(info.rows[0][p]))
    time = next((place for place in spare if (_steps(values[place], ids) > 0).all()), None)
    return Positions({"time": time}) if time is not None and _is_smooth(axes, ids) else None


def _named(info: HeaderInfo, roles: Mapping[str, int], asked: bool) -> Positions | None:
    """From headers such as x_est, Value.X, xmin or nose_x."""
    points = find_points(info.headers, info.layout.units, False)
    if not points or not (asked or "time" in roles or sum(point.name.isdecimal() for point in points) > 1):
        return None
    values = _numbers(info)
    ids = np.nan_to_num(values[roles["sample"]]) if "sample" in roles else np.zeros(values.shape[1])
    if "time" in roles and is_number(info.rows[0][roles["time"]]):
        order = np.argsort(values[roles["time"]], kind="stable")
        values, ids = values[:, order], ids[order]
    named_so = ([point for point in points if point.name.lower() in names] for names in _CORNERS)
    corners = next((own for own in named_so if len(own) == 2), [])
    rest = [point for point in points if point not in corners]
    if corners and _is_box(*(values[list(point.axes)] for point in corners)) and len(rest) < 2:
        centres = tuple(point for point in rest if _CENTRE.fullmatch(point.name))
        points = centres or (Point("", "", corners[0].axes, corner=corners[1].axes),)
    if not (asked or any(_is_smooth(values[list(point.axes)], ids) for point in points)):
        return None
    if len(points) == 1 and not points[0].corner and "time" in roles:
        return Positions(dict(zip("xyz", points[0].axes, strict=False)))
    if len(points) == 1 or is_body(points):
        return Positions({}, points)
    if asked:
        return Positions({}, as_movers(points))
    columns = listed(info.headers[place] for point in points for place in point.axes)
    question = f"In {info.table.name}, {columns} move as positions do."
    question += " Are they separate movers, a pair, or measurements?"
    raise AmbiguousInputError(question, KIND.key, ("tracks", "pairs", "table"), info.table.name)


def _is_box(near: np.ndarray, far: np.ndarray) -> bool:
    """Two movers would drift apart, or change sides. A box keeps its size."""
    sizes = (far - near)[:, np.isfinite(far - near).all(axis=0)]
    return bool(sizes.size and (sizes >= 0).all() and (sizes.std(axis=1) < 0.6 * sizes.mean(axis=1)).all())


def _unnamed(info: HeaderInfo, roles: Mapping[str, int], asked: bool) -> Positions | None:
    """Without headers: an id, a time that rises evenly within it, and the first two smooth columns."""
    if not 3 <= len(info.headers) <= _MOST_UNNAMED:
        return None
    values, found = _numbers(info), []
    # An id of None stands for a file with one mover.
    for mover, time in (*permutations(range(min(len(values) - 2, 3)), 2), (None, 0)):
        ids = np.zeros(values.shape[1]) if mover is None else values[mover]
        steps = _steps(values[time], ids)
        if len(steps) < 0.6 * max(len(ids), 10) or (ids % 1).any() or not (steps > 0).all():
            continue
        if (np.abs(steps / np.median(steps) - 1) < 0.25).mean() < 0.6:
            continue
        free = [p for p in range(len(values)) if p not in (mover, time) and _steps(values[p], ids).any()]
        if len(free) >= 2 and _is_smooth(values[free[:2]], ids):
            wide = min(np.nanstd(values[place]) for place in free[:2]) * 0.2
            lifts = len(free) == 3 and np.nanstd(values[free[2]]) > wide and _is_smooth(values[free[2:]], ids)
            own = dict(zip("xyz", free[: 2 + lifts], strict=False)) | {"time": time}
            own |= {} if mover is None else {"sample": mover}
            found.append((mover is not None, len(steps), Positions(own, (), not (values[time] % 1).any())))
    if not found:
        return None
    has_ids, _, best = max(found, key=lambda one: one[:2])
    if not (has_ids or asked):
        name = info.table.name
        question = f"{name} has no header, and its numbers move as a time and positions do. Is it a track?"
        raise AmbiguousInputError(question, KIND.key, ("tracks", "table"), name)
    return best._replace(roles={role: place for role, place in best.roles.items() if role not in roles})
