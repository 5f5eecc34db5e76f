"""One mover's rows, put in order: a track before it is resampled."""

from collections.abc import Container, Sequence
from dataclasses import dataclass

import numpy as np
from msgspec import Struct

from klgui.core.diagnostics import ChooseColumn, Fix
from klgui.core.parallel import blocks
from klgui.data.bouts import usual_step
from klgui.data.import_log import ImportLog
from klgui.data.plan import END_JUMP, LONE_JUMP, NO_FIX, SLOW_STRETCHES
from klgui.data.samples import Skeleton
from klgui.data.tracks.fixes import TIMES_FASTER, end_jumps, lone_jumps, no_fix
from klgui.data.tracks.geography import on_globe

EVEN = 1.4  # the longest interval against the shortest, where times are only rounded
_LONGEST_SLOW = 120  # seconds between rows
MOST_ROWS = 1000  # longer tracks are quick enough one by one
TOGETHER = 512  # tracks, whose rows stay in the processor's cache


class Unusable(Exception):
    """A sample cannot be used, for the reason given."""

    def __init__(self, reason: str, fix: Fix | None = None) -> None:
        super().__init__(reason)
        self.fix = fix


@dataclass(frozen=True, eq=False)
class Channel:
    """A further quantity along a track. It has its own times, as a sensor may report less often."""

    time: np.ndarray  # rising, seconds
    values: np.ndarray
    interval: float  # the usual time between values


class RawTrack(Struct, frozen=True, eq=False):
    time: np.ndarray  # rising, at least two
    position: np.ndarray  # (axes, rows): x and y, or a unit vector on the globe; then z if there is one
    height: np.ndarray | None
    interval: float  # the usual time between rows
    longest: float = np.inf  # of those times, where known
    geographic: bool = False
    channels: tuple[Channel | None, ...] = ()  # None where this track has no values
    breaks: tuple[float, ...] = ()  # times at which recording took up again
    slow: float = 0.0  # the longest time between rows that is no gap, since the mover was only slow
    pose: tuple[tuple[Channel | None, ...], ...] = ()  # each axis of each point, as in `Motion.pose`
    skeleton: Skeleton = Skeleton()


def clean_track(
    values: np.ndarray,
    quantities: list[str],
    geographic: bool,
    subject: str,
    log: ImportLog,
    repairs: Container[str],
) -> RawTrack:
    """Drop the rows without a time or place, sort the rest, and average those at one time.

    `values` is (quantities, rows), in seconds and metres or degrees: time, two coordinates, and perhaps z
    and height. `subject` begins the reason if the track is unusable: "it", or "its member A".
    The kinds of bad fix that `repairs` names are dropped.
    """
    known = np.isfinite(values)
    has_z = "z" in quantities and bool(known[3].any())
    axes = slice(1, 4 if has_z else 3)
    if not known.all():
        placed = known[axes].all(axis=0)
        log.remove("no position", (~placed).sum())
        log.remove("no time", (placed & ~known[0]).sum())
        values = values[:, placed & known[0]]
    steps = values[0, 1:] - values[0, :-1]
    if (steps < 0).any():
        values = values[:, np.argsort(values[0], kind="stable")]
        steps = np.diff(values[0])
    if NO_FIX in repairs and (wrong := no_fix(values[0], values[1:3], geographic)) is not None:
        log.remove(NO_FIX, wrong.sum())
        values = values[:, ~wrong]
        steps = np.diff(values[0])
    time, position = values[0], values[axes]
    if geographic:
        position = np.vstack([on_globe(position[0], position[1]), position[2:]])
    if not steps.all():
        if len(time) > 1 and not steps.any():
            rows = f"its {len(time):,} rows" if subject == "it" else f"the {len(time):,} rows of {subject}"
            raise Unusable(f"all of {rows} have the same time, so it has no speed")
        time, position = _merge_repeats(time, position, subject, log)
        steps = np.diff(time)
    if len(time) < 2:
        raise Unusable(f"{subject} has fewer than two rows with a position and a time")
    for cause, find in ((LONE_JUMP, lone_jumps), (END_JUMP, end_jumps)):
        if cause in repairs and (wrong := find(time, position[:3] if geographic else position)) is not None:
            log.remove(cause, wrong.sum())
            time, position = time[~wrong], position[:, ~wrong]
            steps = np.diff(time)
    height = None
    if quantities[-1] == "height" and (measured := np.isfinite(values[-1])).any():
        height = np.interp(time, values[0, measured], values[-1, measured])
    shortest, longest = float(steps.min()), float(steps.max())
    even = longest < EVEN * shortest
    interval = float(time[-1] - time[0]) / len(steps) if even else usual_step(time)
    uneven = SLOW_STRETCHES in repairs and not even
    slow = _slow_steps(steps, position, interval, geographic) if uneven else 0.0
    return RawTrack(time, position, height, interval, longest, geographic, slow=slow)


def _slow_steps(steps: np.ndarray, position: np.ndarray, interval: float, geographic: bool) -> float:
    """A sports watch logs seldom while it is slow, for several rows. A lost signal leaves one long step."""
    speeds = np.linalg.norm(np.diff(position[:3] if geographic else position), axis=0) / steps
    long = (steps > 2 * interval) & (steps <= min(_LONGEST_SLOW, 60 * interval))
    slow = long & (speeds < np.median(speeds[steps <= 2 * interval]))
    in_run = slow[1:-1] & (slow[:-2] | slow[2:]) if geographic else slow[1:-1] & slow[:-2] & slow[2:]
    return 1.5 * float(steps[1:-1][in_run].max(initial=0.0))


def clean_channel(time: np.ndarray, values: np.ndarray) -> Channel | None:
    """The values that have a time, in its order, with the mean of those at one time."""
    known = np.isfinite(time) & np.isfinite(values)
    if not known.any():
        return None
    distinct, inverse, counts = np.unique(time[known], return_inverse=True, return_counts=True)
    interval = usual_step(distinct)
    return Channel(distinct, np.bincount(inverse, values[known]) / counts, interval)


def _merge_repeats(
    time: np.ndarray, position: np.ndarray, subject: str, log: ImportLog
) -> tuple[np.ndarray, np.ndarray]:
    """The mean position at each time."""
    distinct, first, inverse, counts = np.unique(time, True, True, True)
    offsets = position - position[:, first[inverse]]
    mean = position[:, first] + np.add.reduceat(offsets, first, axis=1) / counts
    spread = np.maximum.reduceat(np.linalg.norm(offsets, axis=0), first)
    if len(distinct) > 2 and (spread > 0).mean() > 0.5:
        if np.median(spread) > 1.5 * np.median(np.linalg.norm(np.diff(mean), axis=0)):
            advice = (
                "If several movers share this id, name the column that tells them apart with {flag} "
                "or --column sample=HEADER."
            )
            fix = ChooseColumn("member", advice=advice)
            raise Unusable(f"{subject} is in several places at the same time", fix)
        log.warn(
            "averaged_positions",
            "Some tracks have several positions for most times, which were averaged. "
            "The times may have been rounded, or several movers may share an id.",
        )
    log.remove("repeated time", len(time) - len(distinct))
    return distinct, mean


def already_clean(tracks: Sequence[np.ndarray]) -> list[RawTrack | None]:
    """What `clean_track` gives for each track that it would leave as it is, and None for the others.

    Most tracks need no mending, and this finds those for many short tracks in one pass.
    Each has two or more rows, as shape (time, x, y and perhaps z; rows), in seconds and metres.
    """
    return [track for part in blocks(len(tracks), TOGETHER) for track in _already_clean(tracks[part])]


def _already_clean(tracks: Sequence[np.ndarray]) -> list[RawTrack | None]:
    values, counts = np.concatenate(tracks, axis=1), np.array([track.shape[1] for track in tracks])
    starts, steps = counts.cumsum() - counts, counts - 1
    x, y = values[1:3]
    odd = ~np.isfinite(values).all(axis=0) | ((x == y) & ((x == 0) | (x == -1)))
    with np.errstate(invalid="ignore"):
        moves = np.diff(values).take(np.delete(np.arange(len(x) - 1), starts[1:] - 1), axis=1)
    times, squares = moves[0], np.square(moves[1:]).sum(axis=0)
    firsts = starts - np.arange(len(starts))
    shortest, longest = np.minimum.reduceat(times, firsts), np.maximum.reduceat(times, firsts)
    # A jump is far longer than most other steps.
    dwarfed = squares < np.repeat(np.maximum.reduceat(squares, firsts), steps) / TIMES_FASTER**2
    clean = (
        ~np.logical_or.reduceat(odd, starts)
        & (shortest > 0)
        & (longest < EVEN * shortest)
        & (np.add.reduceat(dwarfed, firsts, dtype=np.intp) < steps / 2)
    )
    with np.errstate(invalid="ignore"):
        intervals = (values[0, starts + steps] - values[0, starts]) / steps
    facts = zip(tracks, clean.tolist(), intervals.tolist(), longest.tolist(), strict=True)
    return [RawTrack(own[0], own[1:], None, step, most) if fine else None for own, fine, step, most in facts]
