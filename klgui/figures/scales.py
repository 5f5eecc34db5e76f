"""The scales of axes, and the places and captions of their ticks."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from klgui.figures.chart import Axis, Limits, Ticks

# From values to places along the axis, and back.
SCALES: dict[str, tuple[Callable[[Any], Any], Callable[[Any], Any]]] = {
    "linear": (lambda value: value, lambda place: place),
    "log": (lambda value: np.log10(np.maximum(value, 1e-300)), lambda place: 10.0**place),
    "root": (lambda value: np.sqrt(np.maximum(value, 0)), np.square),
}


def round_step(rough: float) -> float:
    """The least of 1, 2 and 5 times a power of ten that is no smaller."""
    power = 10.0 ** math.floor(math.log10(rough or 1.0))
    return next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough * 0.999)


def ticks_of(axis: Axis, limits: Limits, most: float) -> Ticks:
    """The axis's own, or round numbers with up to `most` steps between the limits."""
    low, high = sorted(limits)
    if axis.ticks is not None:
        return [(place, text) for place, text in axis.ticks if low <= place <= high]
    if axis.scale == "log":
        return _log_ticks(math.log10(low), math.log10(high))
    step = round_step((high - low) / max(most, 1))
    counts = range(math.ceil(low / step - 1e-6), math.floor(high / step + 1e-6) + 1)
    if len(counts) < 2 and most < 5:
        return ticks_of(axis, limits, max(most, 1) * 1.5)
    digits = max(-math.floor(math.log10(step) + 1e-6), 0)
    style = f"z,.{digits}f" if digits < 6 and step < 1e7 else "z.10g"
    places = (round(count * step, digits) for count in counts)
    return [(place, format(place, style).replace("-", "−") + axis.suffix) for place in places]


def limits_of(axis: Axis, automatic: Callable[[], Limits], upright: bool) -> Limits:
    """From left to right, or from bottom to top."""
    if axis.names:
        return (len(axis.names) - 0.5, -0.5) if upright else (-0.5, len(axis.names) - 0.5)
    low, high = axis.limits or automatic()
    return (low, high) if low != high else (low, low + 1)


def _log_ticks(low: float, high: float) -> Ticks:
    stride, firsts = math.ceil((high - low) / 4.5), (1, 2, 5) if high - low < 1.6 else (1,)
    powers = (power for power in range(math.floor(low), math.ceil(high) + 1) if power % stride == 0)
    values = (first * 10.0**power for power in powers for first in firsts)
    return [(value, f"{value:,g}") for value in values if low <= math.log10(value) <= high]
