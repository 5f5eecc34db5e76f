"""A recording without its trimmed ends and dropped fixes, as if those rows were not in the file."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from msgspec import structs

from klgui.data.cleaning import NO_TRIM, Cleaning, DroppedFix, Trim
from klgui.data.samples import Motion, Observations, Piece, Sample
from klgui.data.tracks.raw import RawTrack, Unusable
from klgui.data.tracks.resampling import Recorded, resampled

Series = Motion | Observations
_SLACK = 0.01  # of an interval: times in files are rounded
_REMEMBERED = 4  # edits of one recording, so that undo and every run need not make them again
_made: WeakKeyDictionary[Series, dict[object, Series | None]] = WeakKeyDictionary()


def recording_of(sample: Sample) -> str:
    """The name under which its trims and dropped fixes are kept."""
    return sample.piece.source if sample.piece else sample.name


def has_clock(content: object) -> bool:
    return isinstance(content, Motion) or (isinstance(content, Observations) and content.time is not None)


def duration_of(content: Any) -> float:
    """Seconds from the first row to the last; 0 where no row has a time."""
    return float(np.nan_to_num(np.fmax.reduce(content.time) - content.time[0]))


def edited(content: Any, trim: Trim, dropped: tuple[DroppedFix, ...]) -> Any:
    """The content itself if it has no times or no edit, and None if too little of it is left."""
    if not (any(trim) or dropped) or not has_clock(content):
        return content
    if isinstance(content, Motion):
        return _remembered(content, _motion, trim, dropped)
    return _remembered(content, _rows, trim)


def edited_contents(
    samples: Sequence[Sample], sources: Mapping[str, Sample], cleaning: Cleaning
) -> Iterator[Any]:
    """Of each sample. A window keeps its place in its edited recording, and is None if no longer whole."""

    @cache
    def kept_times(name: str) -> tuple[float, float]:
        trim = cleaning.trim_of(name)
        if (left := edited(sources[name].content, trim, ())) is None:
            return np.inf, -np.inf
        return left.offset if trim[0] else -np.inf, left.offset + duration_of(left) if trim[1] else np.inf

    for sample in samples:
        content, name = sample.as_read, recording_of(sample)
        dropped = cleaning.dropped.get(name, ())
        if not sample.piece:
            yield edited(content, cleaning.trim_of(name), dropped)
        elif not (isinstance(content, Series) and name in sources):
            yield content
        else:
            (first, last), lasts = kept_times(name), duration_of(content)
            slack = _SLACK * lasts / len(np.asarray(content.time))
            if content.offset < first - slack or content.offset + lasts > last + slack:
                yield None
            elif dropped and isinstance(content, Motion):
                yield _remembered(content, _window, sample.piece, sources[name].content, dropped)
            else:
                yield content


def _remembered(content: Series, make: Callable[..., Series | None], *edit: object) -> Series | None:
    known = _made.get(content, {})
    if edit not in known:
        known = _made[content] = dict([*known.items(), (edit, make(content, *edit))][-_REMEMBERED:])
    return known[edit]


def _window(window: Motion, piece: Piece, source: Any, dropped: tuple[DroppedFix, ...]) -> Motion | None:
    """It may be a row short, since a new gap moves the steps after it."""
    if (mended := edited(source, NO_TRIM, dropped)) is None:
        return None
    ends = np.array([piece.start, piece.end]) - mended.offset
    first, beyond = mended.time.searchsorted(ends - 0.05 * window.step)
    whole = beyond - first >= max(len(window.time) - 1, 2) and mended.piece[first] == mended.piece[beyond - 1]
    return mended.rows(slice(first, beyond)) if whole else None


def fix_at(recorded: Recorded, fix: DroppedFix) -> int | None:
    """Its row among its member's; None if there is none at that time."""
    time, member = fix
    if not 0 <= member < len(recorded.members):
        return None
    track = recorded.members[member]
    gaps = np.abs(track.time - recorded.start - time)
    return int(gaps.argmin()) if gaps.min() <= _SLACK * track.interval else None


def kept_rows(recorded: Recorded, trim: Trim, dropped: tuple[DroppedFix, ...]) -> list[np.ndarray]:
    """For each member, whether each of its fixes stays."""
    first = recorded.start + trim[0] if trim[0] else -np.inf
    last = recorded.end - trim[1] if trim[1] else np.inf
    kept = [
        (track.time >= first - _SLACK * track.interval) & (track.time <= last + _SLACK * track.interval)
        for track in recorded.members
    ]
    for fix in dropped:
        if (row := fix_at(recorded, fix)) is not None:
            kept[fix[1]][row] = False
    return kept


def _motion(motion: Motion, trim: Trim, dropped: tuple[DroppedFix, ...]) -> Motion | None:
    recorded = Recorded.of(motion)
    kept = kept_rows(recorded, trim, dropped)
    if min(rows.sum() for rows in kept) < 2:
        return None
    try:
        new = resampled(list(map(_only, recorded.members, kept)), recorded.timing, motion.height is not None)
    except Unusable:
        return None
    return structs.replace(new, offset=motion.offset + Recorded.of(new).origin - recorded.origin)


def _only(track: RawTrack, kept: np.ndarray) -> RawTrack:
    height = None if track.height is None else track.height[kept]
    time, position = track.time[kept], track.position[:, kept]
    return structs.replace(track, time=time, position=position, height=height, longest=np.inf)


def _rows(content: Observations, trim: Trim) -> Observations | None:
    assert content.time is not None
    whole = duration_of(content)
    slack = _SLACK * whole / len(content.time)
    rows = np.flatnonzero((content.time >= trim[0] - slack) & (content.time <= whole - trim[1] + slack))
    return content.rows(slice(rows[0], rows[-1] + 1)) if len(rows) else None
