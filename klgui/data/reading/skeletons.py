"""Which points of a pose give its posture, and those points along a track."""

import re
from collections.abc import Mapping, Sequence
from itertools import combinations
from math import dist

import numpy as np
from msgspec.structs import replace

from klgui.core.diagnostics import SetOption
from klgui.core.errors import KlguiError
from klgui.core.parameters import Parameter, Settings
from klgui.core.text import listed
from klgui.data.import_log import ImportLog
from klgui.data.plan import ImportPlan, Layout
from klgui.data.reading.gathering import PendingSample
from klgui.data.reading.poses import point_names
from klgui.data.samples import Skeleton
from klgui.data.settings import NO_POSTURE, POSTURE, SPINE, split_names
from klgui.data.tracks.raw import RawTrack, Unusable, clean_channel

PARTNER = "partner"  # among the resolved settings, so that a model's new data may hold more or fewer animals
# The best first.
_HEADS = ("nose|snout|beak|mouth", "head(cent(re|er))?", "head.*")
_TAILS = ("tail(base|root|start|0|1)|(base|root)(of)?tail|tti", "tail", "abdomen|rump", "tail.*")
_MIDDLES = ("(body|mid)?(cent(re|er)|centroid|body|middle|back|trunk)|thorax",)


def choose_skeleton(samples: Sequence[PendingSample], plan: ImportPlan, log: ImportLog) -> Skeleton | None:
    """None unless the first of the samples is a pose."""
    layouts = [own for own in dict.fromkeys(one.source.layout for one in samples) if point_names(own)]
    if not samples or samples[0].source.layout not in layouts:
        return None
    first, settings = layouts[0], plan.settings
    if (POSTURE.read(settings) or "").strip().casefold() == NO_POSTURE:
        return Skeleton()
    moving = [[p for p in layout.points if p not in layout.fixed_points] for layout in layouts]
    shared = [name for name in point_names(first) if all(any(p.name == name for p in own) for own in moving)]
    followed, spine = (_named(setting, settings, samples[0]) for setting in (POSTURE, SPINE))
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
    return replace(track, pose=pose, skeleton=replace(skeleton, figure=_figure(layout, points), fixed=fixed))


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
    typed = split_names(setting.read(settings) or "")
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
