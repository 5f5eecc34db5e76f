"""Most tracks need no mending and no resampling. This finds those for many short tracks in one pass."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np

from klgui.core.parallel import blocks
from klgui.data.tracks.fixes import TIMES_FASTER
from klgui.data.tracks.raw import EVEN, RawTrack

MOST_ROWS = 1000  # longer tracks are quick enough one by one
_TOGETHER = 512  # tracks, whose rows stay in the processor's cache


def already_clean(tracks: Sequence[np.ndarray]) -> list[RawTrack | None]:
    """What `clean_track` gives for each track that it would leave as it is, and None for the others.

    Each has two or more rows, as shape (time, x, y and perhaps z; rows), in seconds and metres.
    """
    return [track for part in blocks(len(tracks), _TOGETHER) for track in _already_clean(tracks[part])]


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
    return [
        RawTrack(own[0], own[1:], None, usual, most) if fine else None for own, fine, usual, most in facts
    ]


def on_grid(tracks: Sequence[RawTrack], step: float) -> list[np.ndarray | None]:
    """The positions, as (rows, 1, 2), of each flat track whose rows lie exactly `step` apart; else None."""
    return [found for part in blocks(len(tracks), _TOGETHER) for found in _on_grid(tracks[part], step)]


def _on_grid(tracks: Sequence[RawTrack], step: float) -> list[np.ndarray | None]:
    counts = [len(track.time) for track in tracks]
    bounds = list(accumulate(counts, initial=0))
    time, first = np.concatenate([track.time for track in tracks]), np.repeat(bounds[:-1], counts)
    off = np.abs(time - time[first] - (np.arange(len(time)) - first) * step)
    exact = (np.maximum.reduceat(off, bounds[:-1]) < 1e-9 * step).tolist()
    positions = np.concatenate([track.position for track in tracks], axis=1).T.copy()[:, None]
    return [positions[a:b] if fine else None for (a, b), fine in zip(pairwise(bounds), exact, strict=True)]
