"""Several positions in a row: one position for each mover, and the points that give its posture."""

import re
from collections.abc import Container, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from math import dist

import numpy as np
from msgspec import structs

from klgui.core.diagnostics import SetOption
from klgui.core.errors import KlguiError
from klgui.core.parameters import Parameter, Settings
from klgui.core.text import counted, listed
from klgui.data import settings as keys
from klgui.data.import_log import ImportLog
from klgui.data.plan import LONE_JUMP, NO_VALUE, ImportPlan, Layout, Point
from klgui.data.reading.gathering import PendingSample
from klgui.data.reading.scan import Series
from klgui.data.reading.state import Reading
from klgui.data.samples import Skeleton
from klgui.data.tracks.fixes import leaps, stray_points, usual_distances
from klgui.data.tracks.raw import RawTrack, Unusable, clean_channel

PARTNER = "partner"  # among the resolved settings, so that a model's new data may hold more or fewer animals
# The best first.
_HEADS = ("nose|snout|beak|mouth", "head(cent(re|er))?", "head.*")
_TAILS = ("tail(base|root|start|0|1)|(base|root)(of)?tail|tti", "tail", "abdomen|rump", "tail.*")
_MIDDLES = ("(body|mid)?(cent(re|er)|centroid|body|middle|back|trunk)|thorax",)


def one_position_each(layout: Layout, series: list[Series], reading: Reading) -> tuple[Layout, list[Series]]:
    """The layout and the series of ordinary tracks. Without a time column, each row is a frame.

    If it is `posed`, the layout's numbers are followed by the axes of its `point_names`, and of any partner.
    """
    settings, repairs, log = reading.plan.settings, reading.repairs, reading.log
    zero_is_lost, posed = NO_VALUE in repairs, reading.posed and bool(point_names(layout))
    points, limit = _chosen(layout, series[0].table.name, settings, log), keys.MIN_CONFIDENCE.read(settings)
    movers: dict[str, list[Point]] = {}
    for point in points:
        movers.setdefault(point.mover, []).append(point)
    together = keys.KIND.read(settings) == "pairs" and len(movers) > 1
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
        fix = SetOption(keys.MIN_CONFIDENCE.key, placeholder="NUMBER", advice="Set the limit with {flag}.")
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
    wanted = (keys.BODY_POINT.read(settings) or keys.CENTRE).strip()
    fix = SetOption(keys.BODY_POINT.key, tuple(names[:6]), advice="To follow one point: {flag}")
    if chosen := [point for point in points if point.name.casefold() == wanted.casefold()]:
        return chosen
    if wanted.casefold() in (keys.CENTRE, "centre", "center"):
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


def choose_skeleton(samples: Sequence[PendingSample], plan: ImportPlan, log: ImportLog) -> Skeleton | None:
    """None unless the first of the samples is a pose."""
    layouts = [own for own in dict.fromkeys(one.source.layout for one in samples) if point_names(own)]
    if not samples or samples[0].source.layout not in layouts:
        return None
    first, settings = layouts[0], plan.settings
    if (keys.POSTURE.read(settings) or "").strip().casefold() == keys.NO_POSTURE:
        return Skeleton()
    moving = [[p for p in layout.points if p not in layout.fixed_points] for layout in layouts]
    shared = [name for name in point_names(first) if all(any(p.name == name for p in own) for own in moving)]
    followed, spine = (_named(setting, settings, samples[0]) for setting in (keys.POSTURE, keys.SPINE))
    if not spine:
        some = (rows for one in samples[:20] if one.source.layout == first for rows in one.members().values())
        figure = max((_figure(first, _points(first, rows)) for rows in some), key=len)
        if not (spine := _guessed_spine({name: figure[name] for name in shared if name in figure})):
            return Skeleton()
    log.note("spine", f"Posture goes by these points, from head to tail: {listed(spine)}.")
    if len(spine) not in (2, 3):
        raise KlguiError("The setting spine names a head, perhaps a middle, and a tail.", "bad_setting")
    partner = plan.kind == "tracks" and all(len({p.mover for p in own}) == 2 for own in moving)
    return Skeleton(spine, followed or tuple(shared), bool(settings.get(PARTNER, partner)))


def with_pose(track: RawTrack, values: np.ndarray, layout: Layout, skeleton: Skeleton) -> RawTrack:
    """`values` are the track's rows, as `one_position_each` left them."""
    names, wanted = point_names(layout), (*skeleton.spine, *skeleton.followed)
    if lacking := [name for name in wanted if name not in names]:
        raise Unusable(f"it has no body point called {listed(dict.fromkeys(lacking))}")
    if not names:
        return track
    points = _points(layout, values)
    if skeleton.partner and len(points) == len(names):
        points = np.concatenate([points, points[:1] * np.nan])
    places = [*map(names.index, wanted), *[-1] * skeleton.partner]
    pose = tuple(tuple(clean_channel(values[0], axis) for axis in points[place]) for place in places)
    still = {point.name: points[names.index(point.name), :2] for point in layout.fixed_points}
    seen = {name: own for name, own in still.items() if np.isfinite(own).any()}
    fixed = {name: tuple(np.nanmedian(own, axis=1).tolist()) for name, own in seen.items()}
    skeleton = structs.replace(skeleton, figure=_figure(layout, points), fixed=fixed)
    return structs.replace(track, pose=pose, skeleton=skeleton)


def _points(layout: Layout, values: np.ndarray) -> np.ndarray:
    """Shape (points, axes, rows), in metres."""
    points = values[len(layout.numeric) :].reshape(-1, len(layout.points[0].axes), values.shape[1])
    return np.where(np.isfinite(points), points * layout.scales[1], np.nan)


def _figure(layout: Layout, points: np.ndarray) -> dict[str, tuple[float, float]]:
    """The moving points, in a row that has most of them and is of middling size."""
    names, moving = point_names(layout), {p.name for p in layout.points if p not in layout.fixed_points}
    body = points[[place for place, name in enumerate(names) if name in moving], :2]
    counts = np.isfinite(body).all(axis=1).sum(axis=0)
    if not counts.any():
        return {}
    whole = body[..., counts == counts.max()]
    sizes = np.hypot(*(np.nanmax(whole, axis=0) - np.nanmin(whole, axis=0)))
    row = whole[..., np.argsort(sizes)[len(sizes) // 2]].tolist()
    found = zip((name for name in names if name in moving), row, strict=True)
    return {name: (x, y) for name, (x, y) in found if np.isfinite(x + y)}


def _named(setting: Parameter[str | None], settings: Settings, sample: PendingSample) -> tuple[str, ...]:
    names = point_names(sample.source.layout)
    spelling = {name.casefold(): name for name in names} | {name: name for name in names}
    typed = keys.split_names(setting.read(settings) or "")
    given = [spelling.get(name) or spelling.get(name.casefold(), name) for name in typed]
    if unknown := [name for name in given if name not in names]:
        file = sample.table.name
        text = f"{file} has no body point '{unknown[0]}'. Its points are {listed(names, 30)}."
        raise KlguiError(text, "unknown_body_point", SetOption(setting.key, placeholder="NAMES"), file)
    return tuple(dict.fromkeys(given))


def _guessed_spine(figure: Mapping[str, tuple[float, float]]) -> tuple[str, ...]:
    """By the names, or else the two farthest points, of which trackers list the head first."""

    def called(patterns: Sequence[str]) -> str:
        plain = {name: re.sub(r"[\W_]", "", name.casefold()) for name in figure}
        return next((name for own in patterns for name in figure if re.fullmatch(own, plain[name])), "")

    head, tail = called(_HEADS), called(_TAILS)
    ends = [(a, b) for one in combinations(figure, 2) for a, b in (one, one[::-1])]
    ends = [(a, b) for a, b in ends if head in ("", a) and tail in ("", b)]
    if not ends:
        return ()
    head, tail = max(ends, key=lambda pair: dist(figure[pair[0]], figure[pair[1]]))
    halfway = np.mean([figure[head], figure[tail]], axis=0)
    away = {name: dist(place, halfway) for name, place in figure.items() if name not in (head, tail)}
    near = [name for name in away if away[name] < 0.3 * dist(figure[head], figure[tail])]  # an ear is not
    middle = called(_MIDDLES) or min(near, key=away.__getitem__, default="")
    return (head, middle, tail) if middle else (head, tail)
