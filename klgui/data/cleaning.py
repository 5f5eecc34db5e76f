"""What the user takes out of the samples after they are read. The files stay as they are."""

from __future__ import annotations

import math
from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

Trim = tuple[float, float]  # seconds to take off the start, and off the end
DroppedFix = tuple[float, int]  # seconds since the recording's first row, and the member's place
NO_TRIM = (0.0, 0.0)


class Cleaning(Struct, frozen=True, omit_defaults=True):
    """Part of a `Labelling`. Set it through `features.cleaning.cleaned`, which works out `left_out`."""

    # Rules, which also hold for test data and for a model's new data.
    trim: Trim = NO_TRIM
    least_duration: float = 0.0  # seconds, after trimming
    ranges: dict[str, tuple[float, float]] = {}  # dimension -> the values within which a row is kept
    # Edits of single recordings, by name.
    trims: dict[str, Trim] = {}
    dropped: dict[str, tuple[DroppedFix, ...]] = {}
    # Sample name -> why nothing of it is used. It is kept, since a project may open without its data.
    left_out: dict[str, str] = {}

    def __post_init__(self) -> None:
        times = (self.least_duration, *self.trim, *(end for trim in self.trims.values() for end in trim))
        if not all(0 <= time < math.inf for time in times):
            raise ValueError("a trim or a least duration must be 0 or more")
        if not all(-math.inf < low < high < math.inf for low, high in self.ranges.values()):
            raise ValueError("a range must run from low to high")

    def __bool__(self) -> bool:
        return self != _NONE

    def rules(self) -> Cleaning:
        return Cleaning(self.trim, self.least_duration, self.ranges)

    def trim_of(self, name: str) -> Trim:
        """At each end, the longer of the rule's and the recording's own."""
        own = self.trims.get(name, NO_TRIM)
        return max(own[0], self.trim[0]), max(own[1], self.trim[1])

    def with_trims(self, names: Iterable[str], trim: Trim) -> Cleaning:
        trims = self.trims | dict.fromkeys(names, trim)
        return replace(self, trims={name: own for name, own in trims.items() if any(own)})

    def with_dropped(self, name: str, fixes: Iterable[DroppedFix]) -> Cleaning:
        """These in place of the recording's earlier ones."""
        dropped = self.dropped | {name: tuple(sorted(set(fixes)))}
        return replace(self, dropped={name: own for name, own in dropped.items() if own})

    def with_range(self, dimension: str, limits: tuple[float, float] | None) -> Cleaning:
        others = {name: kept for name, kept in self.ranges.items() if name != dimension}
        return replace(self, ranges=others if limits is None else {**others, dimension: limits})

    def joined(self, other: Cleaning) -> Cleaning:
        """With the other's edits and rules too, which prevail where both have one."""
        joined = Cleaning(
            other.trim if any(other.trim) else self.trim,
            other.least_duration or self.least_duration,
            self.ranges | other.ranges,
            self.trims | other.trims,
            self.dropped,
        )
        for name, fixes in other.dropped.items():
            joined = joined.with_dropped(name, (*self.dropped.get(name, ()), *fixes))
        return joined


_NONE = Cleaning()
