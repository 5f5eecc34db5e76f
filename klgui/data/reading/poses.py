"""Series with several positions in a row, as a series with one position for each mover."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from msgspec import structs

from klgui.core.diagnostics import SetOption
from klgui.core.errors import KlguiError
from klgui.core.parameters import Settings
from klgui.core.text import counted, listed
from klgui.data.import_log import ImportLog
from klgui.data.plan import Layout, Point
from klgui.data.reading.scan import Series
from klgui.data.settings import BODY_POINT, CENTRE, KIND, MIN_CONFIDENCE


def one_position_each(
    layout: Layout, series: Sequence[Series], settings: Settings, zero_is_lost: bool, log: ImportLog
) -> tuple[Layout, list[Series]]:
    """The layout and the series of ordinary tracks. Without a time column, each row is a frame."""
    points, limit = _chosen(layout, series[0].table.name, settings, log), MIN_CONFIDENCE.read(settings)
    movers: dict[str, list[Point]] = {}
    for point in points:
        movers.setdefault(point.mover, []).append(point)
    together = KIND.read(settings) == "pairs" and len(movers) > 1
    result, doubtful = [], 0
    for one in series:
        values = one.values
        time = values[0] if "time" in layout.roles else np.arange(values.shape[1], dtype=float)
        for mover, own in movers.items():
            positions, low = positions_of(layout, own, values, limit, zero_is_lost)
            doubtful += low
            key = one.key
            if together:
                key = key._replace(member=mover)
            elif mover:
                key = key._replace(sample="/".join(filter(None, (key.sample, mover))))
            channels = values[len(values) - len(layout.channels) :]
            result.append(replace(one, key=key, values=np.vstack([time, _centre(time, positions), channels])))
    if doubtful:
        log.remove("a point of low confidence", doubtful)
        fix = SetOption(MIN_CONFIDENCE.key, placeholder="NUMBER", advice="Set the limit with {flag}.")
        log.note("low_confidence", f"Points with a confidence below {limit:g} were left out.", fix)
    if "time" not in layout.roles:
        layout = layout.with_column("time", "frame")
    roles = layout.roles | dict(zip("xyz", points[0].axes, strict=False))
    if not any(one.key.sample for one in result):
        roles.pop("sample", None)
    numeric = (roles["time"], *points[0].axes, *layout.channels)
    return structs.replace(layout.with_roles(roles), numeric=numeric), result


def positions_of(
    layout: Layout, points: Sequence[Point], values: np.ndarray, limit: float, zero_is_lost: bool
) -> tuple[np.ndarray, int]:
    """Shape (points, axes, rows), NaN where a point was lost or is doubtful; and how many were doubtful."""
    quantity = {place: at for at, place in reversed(list(enumerate(layout.numeric)))}
    positions, doubtful = np.array([values[[quantity[place] for place in one.axes]] for one in points]), 0
    for position, point in zip(positions, points, strict=True):
        if point.size:
            position += values[[quantity[place] for place in point.size]] / 2
        elif point.corner:
            position += (values[[quantity[place] for place in point.corner]] - position) / 2
        elif zero_is_lost and point.name:
            position[:, (position[0] == position[1]) & ((position[0] == 0) | (position[0] == -1))] = np.nan
        if point.confidence is not None:
            low = (values[quantity[point.confidence]] < limit) & np.isfinite(position[0])
            position[:, low] = np.nan
            doubtful += int(low.sum())
    return positions, doubtful


def _chosen(layout: Layout, file: str, settings: Settings, log: ImportLog) -> Sequence[Point]:
    points = [point for point in layout.points if point not in layout.fixed_points]
    names = list(dict.fromkeys(point.name for point in points if point.name))
    if not names:
        return points
    wanted = (BODY_POINT.read(settings) or CENTRE).strip()
    fix = SetOption(BODY_POINT.key, tuple(names[:6]), advice="To follow one point: {flag}")
    if chosen := [point for point in points if point.name.casefold() == wanted.casefold()]:
        return chosen
    if wanted.casefold() in (CENTRE, "centre", "center"):
        if len(names) > 1:
            text = f"The position is the centre of {counted(len(names), 'body point')}: {listed(names)}."
            log.note("body_point", text, fix)
        return points
    text = f"{file} has no body point '{wanted}'. Its points are {listed(names, 30)}."
    raise KlguiError(text, "unknown_body_point", fix, file)


def _centre(time: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """(points, axes, rows) as (axes, rows).

    The mean of whichever points are seen would leap as one comes and goes. So each stands in for the centre
    by its offset from it in the nearest complete rows.
    """
    if len(positions) == 1:
        return positions[0]
    seen = np.isfinite(positions).all(axis=1) & np.isfinite(time)
    if seen.all():
        return positions.mean(axis=0)
    used = np.argsort(-seen.sum(axis=1), kind="stable")
    while len(used) > 1 and seen[used].all(axis=0).sum() <= 0.1 * seen[used[0]].sum():
        used = used[:-1]  # a point that is hardly ever seen
    positions, seen = positions[used], seen[used]
    if len(used) == 1:
        return positions[0]
    complete = np.flatnonzero(seen.all(axis=0))
    complete = complete[np.argsort(time[complete], kind="stable")]
    offsets = positions[..., complete] - positions[..., complete].mean(axis=0)
    spread = np.array([[np.interp(time, time[complete], axis) for axis in point] for point in offsets])
    counts = seen.sum(axis=0)
    return np.where(seen[:, None], positions - spread, 0).sum(axis=0) / np.where(counts, counts, np.nan)
