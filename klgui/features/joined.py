"""Many short motions end to end, so that one pass of array operations measures them all."""

from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise

import numpy as np

from klgui.data.dataset import Motion

_SHORT = 1000  # rows

Measuring = Callable[[Motion, np.ndarray], np.ndarray]  # from a joined motion and the lengths of its parts


def each_measured(motions: Sequence[Motion], measure: Measuring) -> list[np.ndarray]:
    """The rows that `measure` gives for each motion."""
    alike: dict[tuple, list[int]] = {}
    for place, one in enumerate(motions):
        # A long one gains nothing from company.
        form = one.step, one.position.shape[1:], one.height is None, one.channels is None
        alike.setdefault(form if len(one.piece) <= _SHORT else (place,), []).append(place)
    found: dict[int, np.ndarray] = {}
    for places in alike.values():
        lengths = [len(motions[place].piece) for place in places]
        rows = measure(_joined([motions[place] for place in places], lengths), np.array(lengths))
        spans = pairwise(accumulate(lengths, initial=0))
        found |= {place: rows[start:stop] for place, (start, stop) in zip(places, spans, strict=True)}
    return [found[place] for place in range(len(motions))]


def _joined(motions: Sequence[Motion], lengths: list[int]) -> Motion:
    """Each begins a new piece, so nothing is computed from one into the next."""

    def end_to_end(name: str) -> np.ndarray:
        return np.concatenate([getattr(one, name) for one in motions])

    first, breaks = motions[0], np.diff(end_to_end("piece"), prepend=0) != 0
    breaks[np.cumsum(lengths[:-1], dtype=np.intp)] = True
    height = None if first.height is None else end_to_end("height")
    channels = None if first.channels is None else end_to_end("channels")
    return Motion(first.step, end_to_end("time"), end_to_end("position"), breaks.cumsum(), height, channels)
