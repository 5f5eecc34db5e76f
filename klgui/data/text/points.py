"""Columns that hold several positions in a row: the points of a body, or one mover after another."""

import re
from collections.abc import Sequence
from functools import lru_cache

from klgui.core.units import is_sensor_unit
from klgui.data.plan import Point
from klgui.data.text.words import split_header, tokens

_SURE = "likelihood|score|confidence|conf|probid|prob|p"
_FORMS = (
    re.compile(rf"(?P<name>.+?)(?:[ _.:-]+|(?<=\d))(?P<axis>[xyz]|{_SURE})", re.IGNORECASE),
    re.compile(rf"(?P<axis>[xyz]|{_SURE})(?:[ _.:#-]+|(?=\d))(?P<name>.+)", re.IGNORECASE),
    re.compile(r"(?P<axis>[xy])(?P<name>[A-Z]|min|max|Min|Max)"),
    re.compile(r"(?P<name>[cp])(?P<axis>[xy])", re.IGNORECASE),
)
_NO_POSITION = re.compile(r"acc|gyr|mag|grav|rot|vel|speed|force|orient|ang|quat|size|scale|std|err|^[avgm]$")
_BODY = re.compile(
    r"nose|snout|head|neck|ear$|tail|body|back|thorax|abdomen|paw|hip|shoulder|wrist|elbow|knee|ankle|cent(er|re|roid)"
)


@lru_cache(maxsize=64)
def find_points(headers: tuple[str, ...], units: tuple[str, ...], pose: bool) -> tuple[Point, ...]:
    """From headers such as `x1`, `nose.x` or `mouse1/nose.x`. With `pose`, every such name is a point."""
    named: dict[str, dict[str, int]] = {}
    for place, header in enumerate(headers):
        title = split_header(header)[0]
        if match := next(filter(None, (form.fullmatch(title) for form in _FORMS)), None):
            axis = match["axis"].lower()
            other = is_sensor_unit(units[place]) or any(map(_NO_POSITION.match, tokens(match["name"])))
            if pose or not other:
                named.setdefault(match["name"], {}).setdefault(axis if axis in "xyz" else "sure", place)
    whole = {name: own for name, own in named.items() if {"x", "y"} <= own.keys()}
    axes = "xyz" if all("z" in own for own in whole.values()) else "xy"
    return tuple(
        Point(*name.rpartition("/")[::2], tuple(own[axis] for axis in axes), own.get("sure"))
        for name, own in whole.items()
    )


def is_pose(points: Sequence[Point]) -> bool:
    """Whether the points are named, and each has a confidence."""
    return bool(points) and all(p.confidence is not None and not p.name.isdecimal() for p in points)


def is_body(points: Sequence[Point]) -> bool:
    return is_pose(points) or any(_BODY.match(token) for point in points for token in tokens(point.name))


def as_movers(points: Sequence[Point]) -> tuple[Point, ...]:
    return tuple(point._replace(mover=point.name, name="") for point in points)
