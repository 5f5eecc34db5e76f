"""Positions that a receiver or a tracker got wrong, judged against the track's own speeds."""

import math

import numpy as np

TIMES_FASTER = 10
_TIME_FOR_A_TRIP = 600  # seconds
_LONGEST_RUN = 2  # rows that a jump may last


def no_fix(time: np.ndarray, plane: np.ndarray, geographic: bool) -> np.ndarray | None:
    """The rows at 0, 0 or -1, -1, where the mover cannot have been there. `plane` is (2, rows)."""
    same = plane[0] == plane[1]
    if not np.count_nonzero(same):
        return None
    marked = same & ((plane[0] == 0) | (plane[0] == -1))
    if not marked.any() or (~marked).sum() < 2:
        return None
    if geographic and np.abs(plane[:, ~marked]).max(axis=0).min() > 2:
        return marked
    lengths, steps = np.hypot(*np.diff(plane)), np.diff(time)
    crossing, own = (marked[1:] != marked[:-1]) & (steps > 0), ~marked[1:] & ~marked[:-1] & (steps > 0)
    if not (crossing.any() and own.any()):
        return None
    usual = np.quantile(lengths[own] / steps[own], 0.95)
    return marked if np.median(lengths[crossing] / steps[crossing]) > TIMES_FASTER * usual > 0 else None


def lone_jumps(time: np.ndarray, position: np.ndarray) -> np.ndarray | None:
    """The rows that the track leaps to and straight back from. `position` is (axes, rows), `time` rising.

    Both leaps are ten times as long and as fast as 95% of the track's other steps; forty times for two rows.
    """
    if len(time) < 6:
        return None
    moves = position[:, 1:] - position[:, :-1]
    moves *= moves
    squares = moves[0] + moves[1] + moves[2] if len(moves) > 2 else moves[0] + moves[1]
    # Most tracks leave here, since no step is ten times their median one.
    if np.count_nonzero(squares < squares[squares.argmax()] / TIMES_FASTER**2) < len(squares) / 2:
        return None
    lengths, turns = np.sqrt(squares), []
    others = np.ones(len(lengths), bool)
    for run in range(1, _LONGEST_RUN + 1):
        across = np.linalg.norm(position[:, run + 1 :] - position[:, : -run - 1], axis=0)
        out = np.flatnonzero(across < 0.3 * np.minimum(lengths[:-run], lengths[run:]))
        # Jitter goes out and back too, and belongs to the track's own speeds.
        out = out[np.minimum(lengths[out], lengths[out + run]) > TIMES_FASTER * np.median(lengths)]
        others[out] = others[out + run] = False
        turns.append((run, out))
    if others.all() or not others.any():
        return None
    steps = np.diff(time)
    if (~others).sum() > max(6, 0.1 * len(others)) and np.median(steps[~others]) > _TIME_FOR_A_TRIP:
        others[:] = True  # so many trips out and back are a habit, as of a bird that leaves its nest
    speeds = lengths / steps
    far, fast = (TIMES_FASTER * np.quantile(values[others], 0.95) for values in (lengths, speeds))
    wrong = np.zeros(len(time), bool)
    for run, out in turns:
        leaps = (lengths > far * run**2) & (speeds > fast * run**2) & (far > 0)
        for start in out[leaps[out] & leaps[out + run]]:
            if not (wrong[start] or wrong[start + run + 1]):  # else these are good rows between two jumps
                wrong[start + 1 : start + run + 1] = True
    return wrong if wrong.any() else None


def end_jumps(time: np.ndarray, position: np.ndarray) -> np.ndarray | None:
    """The first or last row, where its leap is forty times as long and as fast as any step between them.

    Such a leap has no way back to give it away, hence the wider margin.
    """
    if len(time) < 8:
        return None
    ends, margin = (position[:, 0], position[:, -1]), 4 * TIMES_FASTER
    near = position[:, 1], position[:, -2]
    # Most tracks leave here: the way from the second row to the last but one bounds the longest step.
    if max(map(math.dist, ends, near)) * (len(time) - 3) <= margin * math.dist(*near):
        return None
    lengths, steps = np.linalg.norm(np.diff(position), axis=0), np.diff(time)
    speeds, longest = lengths / steps, lengths[1:-1].max()
    leaps = (lengths > margin * longest) & (speeds > margin * speeds[1:-1].max()) & (steps < _TIME_FOR_A_TRIP)
    wrong = np.zeros(len(time), bool)
    wrong[[0, -1]] = leaps[[0, -1]] & (longest > 0)
    return wrong if wrong.any() else None


def usual_distances(points: np.ndarray) -> np.ndarray:
    """Between every two points of a pose, of shape (points, axes, rows). The largest is the body's size."""
    some = points[..., :: points.shape[2] // 200 + 1]
    apart = np.linalg.norm(some[:, None] - some, axis=2)
    return np.ma.median(np.ma.masked_invalid(apart), axis=2).filled(0.0)


def leaps(position: np.ndarray, size: float) -> np.ndarray:
    """Shape (2, leaps): the rows before and after each step that no body makes. `position` is (axes, rows).

    Such a step is over half the body's size, and five times as fast as most steps around it.
    """
    rows = np.flatnonzero(np.isfinite(position).all(axis=0))
    lengths = np.linalg.norm(np.diff(position[:, rows]), axis=0)
    speeds, long = lengths / np.diff(rows), np.flatnonzero(lengths > size / 2)
    if len(long):
        around = np.lib.stride_tricks.sliding_window_view(np.pad(speeds, 4, "symmetric"), 9)[long]
        long = long[speeds[long] > 5 * np.median(around, axis=1)]
    return np.stack([rows[long], rows[long + 1]])


def stray_points(points: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """Shape (points, rows): those too far from most others, and those at either end of a leap.

    Where a third of the points are astray, the tracker has found no body, and none counts.
    """
    seen, size = np.isfinite(points).all(axis=1), float(usual.max())
    votes = np.zeros(seen.shape, int)
    for other in range(0, len(points), len(points) // 16 + 1):
        far = np.linalg.norm(points - points[other], axis=1) > usual[other, :, None] + size / 2
        votes += np.where(far, 1, -1) * seen[other] * (np.arange(len(points)) != other)[:, None]
    wrong = seen & (votes > 0)
    wrong |= seen & (3 * wrong.sum(axis=0) > seen.sum(axis=0))
    for point, own in zip(points, wrong, strict=True):
        ends = leaps(np.where(own, np.nan, point), size)
        own[ends[:, ends[1] - ends[0] == 1]] = True
    return wrong
