"""The one object through which a long call reports and is cancelled."""

from __future__ import annotations

import copy
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, pairwise
from typing import TypeVar

from klgui.core.errors import Cancelled

T = TypeVar("T")
Listener = Callable[[float, str], None]


class Progress:
    """Tells a listener the finished fraction of a whole job, and raises `Cancelled` once asked to.

    A part covers a stretch of its parent's range and shares its listener and its cancel flag.
    The listener is called from worker threads, and often. So is `on_check`, which may hold them up.
    """

    def __init__(self, listener: Listener | None = None, on_check: Callable[[], None] | None = None) -> None:
        self._listener, self._on_check = listener, on_check
        self._cancelled = threading.Event()
        self._started = time.monotonic()
        self._start, self._width = 0.0, 1.0
        self._message = ""

    def cancel(self) -> None:
        self._cancelled.set()

    def check(self) -> None:
        if self._cancelled.is_set():
            raise Cancelled
        if self._on_check:
            self._on_check()

    def update(self, fraction: float, message: str | None = None) -> None:
        """Report how much of this part is done, after checking for a cancel."""
        self.check()
        if message is not None:
            self._message = message
        if self._listener is not None:
            self._listener(self._start + self._width * min(fraction, 1.0), self._message)

    def part(self, start: float, end: float, message: str | None = None) -> Progress:
        part = copy.copy(self)
        part._start = self._start + self._width * start
        part._width = self._width * (end - start)
        if message is not None:
            part._message = message
        return part

    def parts(self, *weights: float) -> list[Progress]:
        """Consecutive parts, each as long as its weight."""
        total = sum(weights) or 1.0
        return [self.part(a / total, b / total) for a, b in pairwise(accumulate(weights, initial=0.0))]

    def silent(self) -> Progress:
        """A part that can be cancelled and reports nothing, for work inside a parallel block."""
        part = copy.copy(self)
        part._listener = None
        return part

    def each(self, items: Sequence[T]) -> Iterator[T]:
        """Iterate, checking before every item and reporting up to a thousand times."""
        every = len(items) // 1000 + 1
        for done, item in enumerate(items):
            if done % every:
                self.check()
            else:
                self.update(done / len(items))
            yield item

    def seconds_left(self, fraction: float) -> float | None:
        """Extrapolated from the pace so far; None until there is enough to go on."""
        elapsed = time.monotonic() - self._started
        if fraction < 0.02 or elapsed < 1.0:
            return None
        return elapsed * (1.0 - fraction) / fraction
