"""One mover's rows, put in order."""

from dataclasses import dataclass

import numpy as np

from klgui.data.tables.account import Account
from klgui.data.tables.geography import on_globe


class Unusable(Exception):
    """A sample cannot be used, for the reason given."""


@dataclass(frozen=True, eq=False)
class Mover:
    time: np.ndarray  # rising, at least two
    position: np.ndarray  # (axes, rows): x and y, or a unit vector on the globe; then z if there is one
    height: np.ndarray | None
    interval: float  # the usual time between rows
    longest: float = np.inf  # of those times, where known


def tidy(values: np.ndarray, quantities: list[str], geographic: bool, account: Account) -> Mover:
    """`values` has a row for each of the `quantities`: time, two coordinates, and perhaps z and height."""
    known = np.isfinite(values)
    has_z = "z" in quantities and bool(known[3].any())
    axes = slice(1, 4 if has_z else 3)
    if not known.all():
        placed = known[axes].all(axis=0)
        account.remove("no position", (~placed).sum())
        account.remove("no time", (placed & ~known[0]).sum())
        values = values[:, placed & known[0]]
    steps = values[0, 1:] - values[0, :-1]
    if (steps < 0).any():
        values = values[:, np.argsort(values[0], kind="stable")]
        steps = np.diff(values[0])
    time, position = values[0], values[axes]
    if geographic:
        position = np.vstack([on_globe(position[0], position[1]), position[2:]])
    if not steps.all():
        if len(time) > 1 and not steps.any():
            raise Unusable(f"all of its {len(time):,} rows have the same time, so it has no speed")
        time, position = _merge_repeats(time, position, account)
        steps = np.diff(time)
    if len(time) < 2:
        raise Unusable("it has fewer than two rows with a position and a time")
    height = None
    if quantities[-1] == "height" and (measured := np.isfinite(values[-1])).any():
        height = np.interp(time, values[0, measured], values[-1, measured])
    shortest, longest = float(steps.min()), float(steps.max())
    even = longest < 1.4 * shortest
    return Mover(
        time, position, height, float(time[-1] - time[0]) / len(steps) if even else _usual(steps), longest
    )


def _merge_repeats(time: np.ndarray, position: np.ndarray, account: Account) -> tuple[np.ndarray, np.ndarray]:
    """The mean position at each time."""
    distinct, first, inverse, counts = np.unique(time, True, True, True)
    offsets = position - position[:, first[inverse]]
    mean = position[:, first] + np.add.reduceat(offsets, first, axis=1) / counts
    spread = np.maximum.reduceat(np.linalg.norm(offsets, axis=0), first)
    if len(distinct) > 2 and (spread > 0).mean() > 0.5:
        if np.median(spread) > 1.5 * np.median(np.linalg.norm(np.diff(mean), axis=0)):
            raise Unusable(
                "it is in several places at the same time; if several movers share this id, "
                "name the column that tells them apart with --column member=HEADER or --column sample=HEADER"
            )
        account.note(
            "Warning: some tracks have several positions for most times, which were averaged. "
            "The times may have been rounded, or several movers may share an id."
        )
    account.remove("repeated time", len(time) - len(distinct))
    return distinct, mean


def _usual(steps: np.ndarray) -> float:
    """The mean of the steps near the middle one, so that times rounded to 0.033 and 0.034 give 1/30."""
    middle = (len(steps) - 1) // 2
    median = np.partition(steps, middle)[middle]
    return float(steps[np.abs(steps - median) <= 0.4 * median].mean())
