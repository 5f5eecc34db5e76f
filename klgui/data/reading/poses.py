"""Series with several positions in a row, as a series with one position for each mover."""

from collections.abc import Container, Sequence
from dataclasses import replace

import numpy as np
from msgspec import structs

from klgui.core.diagnostics import SetOption
from klgui.core.errors import KlguiError
from klgui.core.parameters import Settings
from klgui.core.text import counted, listed
from klgui.data.import_log import ImportLog
from klgui.data.plan import LONE_JUMP, NO_VALUE, Layout, Point
from klgui.data.reading.scan import Series
from klgui.data.settings import BODY_POINT, CENTRE, KIND, MIN_CONFIDENCE
from klgui.data.tracks.fixes import leaps, stray_points, usual_distances


def one_position_each(
    layout: Layout,
    series: Sequence[Series],
    settings: Settings,
    repairs: Container[str],
    posed: bool,
    log: ImportLog,
) -> tuple[Layout, list[Series]]:
    """The layout and the series of ordinary tracks. Without a time column, each row is a frame.

    If `posed`, the layout's numbers are followed by the axes of its `point_names`, and of any partner.
    """
    zero_is_lost, posed = NO_VALUE in repairs, posed and bool(point_names(layout))
    points, limit = _chosen(layout, series[0].table.name, settings, log), MIN_CONFIDENCE.read(settings)
    movers: dict[str, list[Point]] = {}
    for point in points:
        movers.setdefault(point.mover, []).append(point)
    together = KIND.read(settings) == "pairs" and len(movers) > 1
    result, doubtful = [], 0
    for one in series:
        values = one.values
        time = values[0] if "time" in layout.roles else np.arange(values.shape[1], dtype=float)
        if posed:
            order = np.argsort(time, kind="stable")
            time, values = time[order], values[:, order]
        centres, poses, breaks = {}, {}, one.breaks
        for mover, own in movers.items():
            positions, low = positions_of(layout, own, values, limit, zero_is_lost)
            doubtful, size = doubtful + low, 0.0
            if posed:
                poses[mover], size = _pose(layout, mover, values, limit, repairs, log)
                positions = poses[mover][[point_names(layout).index(point.name) for point in own]]
            centres[mover] = _centre(time, positions)
            if size:
                breaks += tuple(time[leaps(centres[mover], size)].mean(axis=0) * layout.scales[0])
        for mover, centre in centres.items():
            key = one.key
            if together:
                key = key._replace(member=mover)
            elif mover:
                key = key._replace(sample="/".join(filter(None, (key.sample, mover))))
            channels = values[len(values) - len(layout.channels) :]
            partner = [centres[other] for other in centres if other != mover and len(centres) == 2]
            rows = np.vstack([time, centre, channels, *([*poses[mover], *partner] if posed else [])])
            result.append(replace(one, key=key, values=rows, breaks=breaks))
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


def point_names(layout: Layout) -> list[str]:
    """Of a pose's points, fixed or not. Empty where the rows hold no pose."""
    names = list(dict.fromkeys(point.name for point in layout.points))
    return names if len(names) > 1 and all(names) and layout.length_unit != "deg" else []


def _pose(
    layout: Layout, mover: str, values: np.ndarray, limit: float, repairs: Container[str], log: ImportLog
) -> tuple[np.ndarray, float]:
    """Shape (point_names, axes, rows), and the body's size if its stray points were taken out."""
    names, fixed = point_names(layout), layout.fixed_points
    own = [point for point in layout.points if point in fixed or point.mover == mover]
    own.sort(key=lambda point: point.mover == mover)  # the last of one name counts
    positions = positions_of(layout, own, values, limit, NO_VALUE in repairs)[0]
    body = [place for place, point in enumerate(own) if point not in fixed]
    usual = usual_distances(positions[body])
    if size := float(usual.max()) * (LONE_JUMP in repairs):
        wrong = stray_points(positions[body], usual)
        positions[body] = np.where(wrong[:, None], np.nan, positions[body])
        log.remove("a point that jumps", int(wrong.sum()))
    pose = np.full((len(names), *positions.shape[1:]), np.nan)
    pose[[names.index(point.name) for point in own]] = positions
    return pose, size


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
