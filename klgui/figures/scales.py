"""The scales of axes, and the places and captions of their ticks."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from klgui.figures.chart import Area, Axis, Bitmap, Boxes, Dots, Limits, Line, Mark, Ticks


def scale_of(axis: Axis) -> tuple[Callable[[Any], Any], Callable[[Any], Any]]:
    """From values to places along the axis, and back."""
    if axis.scale == "log":
        return lambda value: np.log10(np.maximum(value, 1e-300)), lambda place: 10.0**place
    if axis.scale == "signed log":
        unit = axis.linear_within / 2
        return lambda value: np.arcsinh(np.divide(value, unit)), lambda place: unit * np.sinh(place)
    if axis.scale == "root":
        return lambda value: np.sqrt(np.maximum(value, 0)), np.square
    return lambda value: value, lambda place: place


def values_of(marks: Iterable[Mark], side: int) -> np.ndarray:
    """The finite ones, across (0) or up (1)."""
    values: list[Any] = [np.empty(0)]
    for mark in marks:
        if isinstance(mark, Line | Dots):
            values.append((mark.x, mark.y)[side])
        elif isinstance(mark, Area):
            values += [mark.low, mark.high] if side else [mark.x]
        elif isinstance(mark, Boxes):
            values.append(np.asarray(mark.corners).ravel()[side::2])
    return (found := np.concatenate(values))[np.isfinite(found)]


def extent(marks: Sequence[Mark], axis: Axis, side: int) -> Limits:
    """That of a picture; or else around the marks, with a margin."""
    if picture := next((mark for mark in marks if isinstance(mark, Bitmap)), None):
        sides = picture.read()[1]
        return sides[2 * side], sides[2 * side + 1]
    forwards, back = scale_of(axis)
    places = forwards(values) if len(values := values_of(marks, side)) else np.zeros(1)
    low, high = places.min(), places.max()
    # Values that differ by rounding alone must not be spread out.
    margin = 0.04 * (high - low) if high - low > 1e-6 * abs(high) else 0.1 * abs(high) or 1.0
    return back(low - margin), back(high + margin)


def round_step(rough: float) -> float:
    """The least of 1, 2 and 5 times a power of ten that is no smaller."""
    power = 10.0 ** math.floor(math.log10(rough or 1.0))
    return next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough * 0.999)


def ticks_of(axis: Axis, limits: Limits, most: float) -> Ticks:
    """The axis's own, or round numbers with up to `most` steps between the limits."""
    low, high = sorted(limits)
    if axis.ticks is not None:
        return [(place, text) for place, text in axis.ticks if low <= place <= high]
    if "log" in axis.scale and len(powers := _log_ticks(axis, low, high)) > 1:
        return powers
    step = round_step((high - low) / max(most, 1))
    counts = range(math.ceil(low / step - 1e-6), math.floor(high / step + 1e-6) + 1)
    if len(counts) < 2 and most < 5:
        return ticks_of(axis, limits, max(most, 1) * 1.5)
    return _round_ticks(counts, step, axis.suffix)


@lru_cache(maxsize=256)
def _round_ticks(counts: range, step: float, suffix: str) -> Ticks:
    digits = max(-math.floor(math.log10(step) + 1e-6), 0)
    style = f"z,.{digits}f" if digits < 6 and step < 1e7 else "z.10g"
    places = (round(count * step, digits) for count in counts)
    return tuple((place, format(place, style).replace("-", "−") + suffix) for place in places)


def limits_of(axis: Axis, automatic: Callable[[], Limits], upright: bool) -> Limits:
    """From left to right, or from bottom to top."""
    if axis.names:
        return (len(axis.names) - 0.5, -0.5) if upright else (-0.5, len(axis.names) - 0.5)
    low, high = axis.limits or automatic()
    return (low, high) if low != high else (low, low + 1)


def _log_ticks(axis: Axis, low: float, high: float) -> Ticks:
    signed = axis.scale == "signed log"
    least, most = (axis.linear_within, max(-low, high)) if signed else (low, high)
    first, last = math.log10(least), math.log10(max(most, least))
    decades = (last - first) * (1 + (low < -least))
    stride, firsts = max(math.ceil(decades / 4.5), 1), (1, 2, 5) if decades < 1.6 else (1,)
    powers = (power for power in range(math.floor(first), math.ceil(last) + 1) if power % stride == 0)
    values = [digit * 10.0**power for power in powers for digit in firsts]
    values = sorted([0.0, *values, *(-value for value in values)]) if signed else values
    return [
        (value, f"{value:,g}".replace("-", "−") + axis.suffix) for value in values if low <= value <= high
    ]
