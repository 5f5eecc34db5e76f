"""Tracks onto one even time grid, in pieces that end at each long gap."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

import numpy as np
from msgspec import Struct

from klgui.core import memory
from klgui.core.diagnostics import SetOption
from klgui.core.errors import KlguiError
from klgui.core.limits import MAX_RESAMPLED_POINTS
from klgui.core.parallel import blocks
from klgui.core.progress import Progress
from klgui.core.text import counted
from klgui.core.units import time_text
from klgui.data.import_log import ImportLog
from klgui.data.samples import Motion
from klgui.data.tracks.geography import rolled_out
from klgui.data.tracks.raw import MOST_ROWS, TOGETHER, Channel, RawTrack, Unusable, clean_channel

_GAP_STEPS = 5
_SLACK = 0.01  # of a step: times in files are rounded


@dataclass(frozen=True)
class Timing:
    step: float
    natural_step: float
    smooth: float
    gap: float | None
    unit: str = "s"  # of all times

    @property
    def step_text(self) -> str:
        return time_text(self.step, self.unit)

    def longest_gap(self, track: RawTrack) -> float:
        # One or two intervals say nothing of a rate: they may be the gaps.
        own = track.interval if len(track.time) > 3 else min(track.interval, self.natural_step)
        return (self.gap or max(_GAP_STEPS * max(own, self.step), track.slow)) * (1 + 1e-4)


@dataclass(frozen=True, eq=False)
class Grid:
    """Per piece: its first time, its rows, and the time over which positions are averaged."""

    starts: np.ndarray
    counts: np.ndarray
    windows: np.ndarray
    span: tuple[float, float]  # the first and the last time that all members cover


class Recorded(Struct, frozen=True, eq=False):
    """The fixes behind a `Motion`, kept so that it can be made again without some. Times are the file's."""

    members: Sequence[RawTrack]
    timing: Timing
    start: float  # trims and dropped fixes count from here
    end: float
    origin: float  # of the motion's first row, which averaging moves inwards

    @classmethod
    def of(cls, motion: Motion) -> Recorded:
        """For a motion that no file gave, its own rows."""
        if motion.recorded:
            return motion.recorded
        time, step, members = motion.time, motion.step, []
        breaks = tuple(time[1:][np.diff(motion.piece) > 0].tolist())
        for place in range(motion.position.shape[1]):
            height = None if motion.height is None else motion.height[:, place]
            further = () if motion.channels is None else motion.channels[:, place].T
            channels = tuple(clean_channel(time, values) for values in further)
            position = motion.position[:, place].T
            members.append(RawTrack(time, position, height, step, channels=channels, breaks=breaks))
        return cls(members, Timing(step, step, 0.0, None), time[0], time[-1], time[0])


def natural_step(tracks: Sequence[RawTrack]) -> float:
    """The longest sampling interval, in seconds, that at least 10% of the tracks use."""
    telling = [track for track in tracks if len(track.time) > 3] or tracks
    intervals = np.sort([track.interval for track in telling])
    slowest = intervals[len(intervals) - 1 - (len(intervals) - 1) // 10]
    return float(f"{np.median(intervals[np.abs(intervals - slowest) <= 0.02 * slowest]):.5g}")


def resample_all(
    samples: dict[str, list[RawTrack]], timing: Timing, heights: bool, log: ImportLog, progress: Progress
) -> dict[str, Motion]:
    """Each sample's members on their shared time, by its name. Those that are too short are skipped."""
    grids, made = {}, _unchanged(samples, timing)
    for name, members in samples.items():
        if name in made:
            continue
        progress.check()
        try:
            grids[name] = _plan(members, timing, log)
        except Unusable as reason:
            log.skip(name, str(reason))
    points = sum(grid.counts.sum() * len(samples[name]) for name, grid in grids.items())
    check_points(points + sum(len(motion.time) for motion in made.values()), timing.step)
    for name in progress.each(list(grids)):
        try:
            made[name] = _resample(samples[name], grids[name], timing, heights)
        except Unusable as reason:
            log.skip(name, str(reason))
    if slower := sum(track.interval > 1.5 * timing.step for members in samples.values() for track in members):
        text = (
            f"Rows lie further apart than the step of {timing.step_text} in {counted(slower, 'track')}; "
            "straight lines fill in between them."
        )
        log.note("interpolated", text, SetOption("step", advice=""))
    if gaps := sum(len(grid.counts) - 1 for grid in grids.values()):
        text = f"Nothing is computed across {counted(gaps, 'long gap')}."
        log.note("gaps", text, SetOption("gap", advice=""))
    return made


def _unchanged(samples: Mapping[str, Sequence[RawTrack]], timing: Timing) -> dict[str, Motion]:
    """The motions of the short, flat, single tracks whose rows are the grid already."""
    step = timing.step
    plain = {
        name: track
        for name, (track, *others) in samples.items()
        if not (others or track.geographic or track.breaks or track.channels or timing.smooth)
        and not track.skeleton.figure
        and len(track.position) == 2
        and len(track.time) <= MOST_ROWS
        and track.longest <= timing.longest_gap(track)
    }
    time, piece, made = np.arange(MOST_ROWS) * step, np.zeros(MOST_ROWS, np.int32), {}
    shared = [(time[:rows], piece[:rows]) for rows in range(MOST_ROWS + 1)]
    tracks = list(plain.values())
    positions = (one for part in blocks(len(tracks), TOGETHER) for one in _on_grid(tracks[part], step))
    for (name, track), position in zip(plain.items(), positions, strict=True):
        if position is not None:
            (time, piece), start = shared[len(position)], float(track.time[0])
            recorded = Recorded(samples[name], timing, start, float(track.time[-1]), start)
            made[name] = Motion(step, time, position, piece, recorded=recorded)
    return made


def resampled(members: Sequence[RawTrack], timing: Timing, heights: bool) -> Motion:
    """One sample by itself. Raises `Unusable` if it is too short."""
    return _resample(members, _plan(members, timing, ImportLog()), timing, heights)


def _plan(members: Sequence[RawTrack], timing: Timing, log: ImportLog) -> Grid:
    """The times that all members cover without a long gap."""
    starts, ends = _covered(members[0], timing)
    for member in members[1:]:
        starts, ends = _overlap(starts, ends, *_covered(member, timing))
    faster = min(member.interval for member in members) < timing.step / 1.5
    window = max(timing.smooth, timing.step if faster else 0.0)
    long_enough = ends - starts >= timing.step * (1 - _SLACK)
    if not long_enough.any():
        if len(members) > 1:
            raise Unusable(f"its members are never seen together for a whole step of {timing.step_text}")
        raise Unusable(f"it never lasts a whole step of {timing.step_text} without a long gap")
    rows = sum(len(member.time) for member in members)
    shared = _rows_within(members, starts, ends) if len(members) > 1 else rows
    starts, ends = starts[long_enough], ends[long_enough]
    kept = shared if long_enough.all() else _rows_within(members, starts, ends)
    log.remove("outside the time that the members share", rows - shared)
    log.remove("in a piece shorter than one step", shared - kept)

    # Only whole windows are used, since a cut one would bend the speed. A short piece gets a short window.
    windows = np.minimum(ends - starts - 2 * timing.step, window)
    windows[windows < window * _SLACK] = 0.0
    counts = np.floor((ends - starts - windows) / timing.step + _SLACK) + 1
    lost = kept - counts.sum() * len(members)
    if timing.smooth:
        unsmoothed = np.floor((ends - starts) / timing.step + _SLACK) + 1
        trimmed = (unsmoothed - counts).sum() * len(members)
        log.remove("at the ends of a piece, by smoothing", trimmed)
        lost -= trimmed
    log.remove("merged by resampling", lost)
    return Grid(starts + windows / 2, counts, windows, (float(starts[0]), float(ends[-1])))


def check_points(points: float, step: float) -> None:
    fix = SetOption("step", placeholder="SECONDS", advice="Choose a longer step with {flag}.")
    if points > MAX_RESAMPLED_POINTS:
        limit = f"{MAX_RESAMPLED_POINTS:,}"
        text = f"A step of {step:g} would give {points:,.0f} points, and the limit is {limit}."
        raise KlguiError(text, "too_many_points", fix)
    try:
        memory.require(points * 64, f"Resampling to a step of {step:g}", "")
    except KlguiError as error:
        raise KlguiError(error.diagnostic.text.rstrip(), error.diagnostic.code, fix) from None


def _resample(members: Sequence[RawTrack], grid: Grid, timing: Timing, heights: bool) -> Motion:
    step = timing.step
    counts = grid.counts.astype(np.intp)
    piece = np.arange(len(counts), dtype=np.int32).repeat(counts)
    within = np.arange(len(piece)) - (counts.cumsum() - counts).repeat(counts)
    # Counting from the first row keeps the digits that Unix time would take.
    origin = grid.starts[0]
    time = (grid.starts - origin).repeat(counts) + within * step
    window = grid.windows.repeat(counts) if grid.windows.any() else None
    position = np.zeros((len(time), len(members), max(len(member.position) for member in members)))
    height = np.full((len(time), len(members)), np.nan) if heights else None
    for place, member in enumerate(members):
        own = member.time - origin
        on_grid = window is None and len(own) == len(time) and np.abs(own - time).max() < 1e-9 * step
        if len(member.position) < position.shape[2]:
            raise Unusable("only some of its members have a z position")
        for axis, values in enumerate(member.position):
            position[:, place, axis] = values if on_grid else _averaged(own, values, time, window)
        if height is not None and member.height is not None:
            height[:, place] = _averaged(own, member.height, time, window)
    globe = None
    if members[0].geographic:
        globe = position[..., :3]
        position = np.concatenate([rolled_out(position[..., :3]), position[..., 3:]], axis=2)
    if position.shape[2] == 3 and not np.ptp(position[..., 2]):
        position = position[..., :2].copy()
    channels = None
    if members[0].channels:
        further = [[along(one, origin, time, window, timing) for one in own.channels] for own in members]
        channels = np.array(further).transpose(2, 0, 1).copy()
    recorded = Recorded(members, timing, *grid.span, float(origin))
    pose = _pose(members, origin, time, window, timing) if members[0].pose else None
    return Motion(
        step, time, position, piece, height, channels, globe, recorded, 0.0, pose, members[0].skeleton
    )


def _pose(
    members: Sequence[RawTrack], origin: float, at: np.ndarray, window: np.ndarray | None, timing: Timing
) -> np.ndarray:
    """No gap in a point is bridged, since a jump may have made it."""
    strict = replace(timing, gap=1.5 * max(member.interval for member in members))
    axes = [[[along(a, origin, at, window, strict) for a in point] for point in one.pose] for one in members]
    return np.array(axes).transpose(3, 0, 1, 2).copy()


def along(
    channel: Channel | None, origin: float, at: np.ndarray, window: np.ndarray | None, timing: Timing
) -> np.ndarray:
    """A channel at the times `at`, which count from `origin`. NaN beyond its ends and in its long gaps."""
    if channel is None:
        return np.full(len(at), np.nan)
    time, slack = channel.time - origin, _SLACK * timing.step
    longest = timing.gap or _GAP_STEPS * max(channel.interval if len(time) > 3 else 0.0, timing.step)
    result = np.full(len(at), np.nan)
    cuts = np.flatnonzero(np.diff(time) > longest * (1 + 1e-4)) + 1
    for own, values in zip(np.split(time, cuts), np.split(channel.values, cuts), strict=True):
        rows = slice(*at.searchsorted([own[0] - slack, own[-1] + slack]))
        # A window shrinks where it would reach beyond the values.
        room = 2 * np.minimum(at[rows] - own[0], own[-1] - at[rows]).clip(0)
        fitted = None if window is None or len(own) < 2 else np.minimum(window[rows], room)
        result[rows] = _averaged(own, values, at[rows], fitted)
    return result


def _covered(track: RawTrack, timing: Timing) -> tuple[np.ndarray, np.ndarray]:
    longest = timing.longest_gap(track)
    if track.longest <= longest and not track.breaks:
        return track.time[:1], track.time[-1:]
    segment = np.searchsorted(sorted(track.breaks), track.time, "right")
    gaps = np.flatnonzero((np.diff(track.time) > longest) | (np.diff(segment) > 0))
    return track.time[np.append(0, gaps + 1)], track.time[np.append(gaps, -1)]


def _overlap(
    starts: np.ndarray, ends: np.ndarray, other_starts: np.ndarray, other_ends: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    first, beyond = np.searchsorted(other_ends, starts), np.searchsorted(other_starts, ends, "right")
    counts = beyond - first
    own = np.repeat(np.arange(len(starts)), counts)
    other = np.arange(len(own)) + (first - (np.cumsum(counts) - counts))[own]
    return np.maximum(starts[own], other_starts[other]), np.minimum(ends[own], other_ends[other])


def _rows_within(members: Sequence[RawTrack], starts: np.ndarray, ends: np.ndarray) -> int:
    times = (member.time for member in members)
    return sum(int((time.searchsorted(ends, "right") - time.searchsorted(starts)).sum()) for time in times)


def _averaged(time: np.ndarray, values: np.ndarray, at: np.ndarray, window: np.ndarray | None) -> np.ndarray:
    """The line through the points, averaged over a window around each time in `at`."""
    exact = np.interp(at, time, values)
    if window is None:
        return exact
    centred = values - values[0]
    area = np.append(0.0, np.cumsum(np.diff(time) * (centred[1:] + centred[:-1]) / 2))
    changes = np.append(0, np.cumsum(values[1:] != values[:-1]))
    edges = np.stack([at - window / 2, at + window / 2])
    row = np.clip(time.searchsorted(edges, "right") - 1, 0, len(time) - 2)
    up_to = area[row] + (edges - time[row]) * (centred[row] + np.interp(edges, time, centred)) / 2
    # Where nothing moves, the rounding of the sums must not look like movement.
    averaged = (window > 0) & (changes[row[1] + 1] > changes[row[0]])
    return np.where(averaged, values[0] + (up_to[1] - up_to[0]) / np.where(averaged, window, 1.0), exact)


def _on_grid(tracks: Sequence[RawTrack], step: float) -> list[np.ndarray | None]:
    """The positions, as (rows, 1, 2), of each flat track whose rows lie exactly `step` apart; else None."""
    counts = [len(track.time) for track in tracks]
    bounds = list(accumulate(counts, initial=0))
    time, first = np.concatenate([track.time for track in tracks]), np.repeat(bounds[:-1], counts)
    off = np.abs(time - time[first] - (np.arange(len(time)) - first) * step)
    exact = (np.maximum.reduceat(off, bounds[:-1]) < 1e-9 * step).tolist()
    positions = np.concatenate([track.position for track in tracks], axis=1).T.copy()[:, None]
    return [positions[a:b] if fine else None for (a, b), fine in zip(pairwise(bounds), exact, strict=True)]
