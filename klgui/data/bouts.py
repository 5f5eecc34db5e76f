"""Bouts: the stretches of a recording that have one label, and the window that suits them."""

from collections.abc import Iterable, Sequence

import numpy as np

from klgui.data.samples import Bout

_GAP_STEPS = 5
_ROUND_LENGTHS = (1, 1.5, 2, 3, 5)
_WINDOWS_A_BOUT = 5  # a bout loses about one window at its two ends, so this keeps four fifths of it
_FEWEST_ROWS = 4


def usual_step(time: np.ndarray) -> float:
    """The seconds from one row to the next, for rising times; 0 if all are equal."""
    steps = time[1:] - time[:-1]
    if not len(steps := steps[steps > 0]):
        return 0.0
    # The mean of the middle ones, so that times rounded to 0.033 and 0.034 give 1/30.
    middle = (len(steps) - 1) // 2
    median = np.partition(steps, middle)[middle]
    return float(steps[np.abs(steps - median) <= 0.4 * median].mean())


def after_gaps(time: np.ndarray, longest: float | None = None) -> np.ndarray:
    """The places of the rows that follow a gap: by default five times what nine steps in ten stay within."""
    steps = np.diff(time)
    if not steps.any():
        return np.empty(0, np.intp)
    longest = longest or _GAP_STEPS * float(np.quantile(steps[steps > 0], 0.9, method="lower"))
    return np.flatnonzero(steps > longest * (1 + 1e-4)) + 1


def bouts_of(
    time: np.ndarray, codes: np.ndarray, labels: Sequence[str], gap: float | None
) -> tuple[Bout, ...]:
    """From distinct rising times in seconds, and each one's place in `labels`, where "" is no label."""
    resumed = after_gaps(time, gap)
    firsts = np.union1d(np.append(0, np.flatnonzero(np.diff(codes)) + 1), resumed)
    ends = np.append(time[1:], 0.0)
    last_rows = np.append(resumed - 1, -1)
    ends[last_rows] = time[last_rows] + usual_step(time)
    return tuple(
        Bout(labels[codes[first]], float(time[first] - time[0]), float(ends[beyond - 1] - time[0]))
        for first, beyond in zip(firsts, [*firsts[1:], len(time)], strict=True)
        if labels[codes[first]]
    )


def with_unscored(labels: Sequence[str], name: str) -> tuple[list[str], int]:
    """The labels, and the place among them of the one for unscored time: that of "" where it has no name."""
    known = [label.casefold() for label in labels]
    if name.strip().casefold() in known:
        return list(labels), known.index(name.strip().casefold())
    return [*labels, name.strip()], len(labels)


def suggested_window(bouts: Iterable[Bout], step: float) -> float | None:
    """A round length in seconds that fits five times into the mean bout of the class with the shortest."""
    lengths: dict[str, list[float]] = {}
    for bout in bouts:
        lengths.setdefault(bout.label, []).append(bout.seconds)
    if not lengths:
        return None
    most = min(float(np.mean(own)) for own in lengths.values()) / _WINDOWS_A_BOUT
    least = _FEWEST_ROWS * step
    if max(most, least) <= 0:
        return None
    decade = 10.0 ** np.floor(np.log10(max(most, least)))
    rounds = [float(f"{decade * length:.3g}") for length in (*_ROUND_LENGTHS, 10)]
    fitting = [length for length in rounds if least * 0.999 <= length <= most * 1.001]
    return max(fitting) if fitting else min(length for length in rounds if length >= least * 0.999)
