"""Units of length and time, as people write them."""

import re
from functools import lru_cache

METRES = {
    "m": 1.0,
    "mm": 1e-3,
    "cm": 1e-2,
    "km": 1e3,
    "um": 1e-6,
    "nm": 1e-9,
    "in": 0.0254,
    "ft": 0.3048,
    "yd": 0.9144,
    "mi": 1609.344,
}
SECONDS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9, "min": 60.0, "h": 3600.0, "d": 86400.0}
_SIZES = {"m": METRES, "s": SECONDS, "Hz": {"fps": 1.0, "hz": 1.0, "frames": 1.0, "khz": 1e3}}

PLURALS = {"frame": "frames", "time unit": "time units"}

_SPELLINGS = {
    "m": "met(er|re)s?",
    "mm": "millimet(er|re)s?",
    "cm": "centimet(er|re)s?",
    "km": "kilomet(er|re)s?",
    "um": "μm|microns?|micromet(er|re)s?",
    "nm": "nanomet(er|re)s?",
    "in": "inch(es)?",
    "ft": "feet|foot",
    "yd": "yards?",
    "mi": "miles?",
    "px": "pix|pixels?",
    "deg": "°[ne]?|degrees?|dd",
    "rad": "radians?",
    "s": "secs?|seconds?",
    "ms": "msecs?|millis(econds?)?",
    "us": "μs|usecs?|microseconds?",
    "ns": "nanos(econds?)?",
    "min": "mins|minutes?",
    "h": "hrs?|hours?",
    "d": "days?",
    "frames": "frame",
}
_PATTERNS = {unit: re.compile(f"{unit}|{others}") for unit, others in _SPELLINGS.items()}
_SENSOR = re.compile(r".+/s(ec)?(\^?[2²]|/s)?|m[·*]?s\^?[-−][12]|m?g|[μunm]t|gauss|dps|rpm|[mμu]?v|k?n")
_NUMBER = r"(\d+(?:[.,]\d+)?)"
_RATES = (
    re.compile(rf"(?:frame[ _]?rate|\bfps|frames per second)(?: ?[(\[]\w+[)\]])?[\s:=,;\"]*{_NUMBER}", re.I),
    re.compile(rf"{_NUMBER} ?(?:fps|frames per second|frames/s)\b", re.IGNORECASE),
)


@lru_cache(maxsize=1024)
def known_unit(text: str) -> str | None:
    """The short name of a unit such as `Microns`."""
    text = text.strip().casefold()
    return next((unit for unit, pattern in _PATTERNS.items() if pattern.fullmatch(text)), None)


def time_text(time: float, unit: str) -> str:
    """As "2.5 s" or "30 frames", for the unit that a data set's times are held in."""
    return f"{time:g} {unit if time == 1 else PLURALS.get(unit, unit)}"


def is_sensor_unit(text: str) -> bool:
    """Whether it is that of an acceleration, a rate, a field or a force, and so not of a position."""
    return _SENSOR.fullmatch(text.casefold().replace(" ", "")) is not None


def stated_rate(text: str) -> float | None:
    """The frames per second that a comment or a file of settings states."""
    match = next(filter(None, (pattern.search(text) for pattern in _RATES)), None)
    return float(match[1].replace(",", ".")) if match else None


def amount_in(text: str, unit: str) -> str:
    """A typed amount such as "0.0945 cm", "12 h" or "25 fps" as a number of `unit`; other text as it is."""
    match = re.fullmatch(
        r"\s*([0-9]*[.,]?[0-9]+(?:e[-+]?[0-9]+)?)\s*([^\W\d]+)(?: ?/ ?(?:px|pixel|s))?\s*", text
    )
    if not match:
        return text
    size = _SIZES.get(unit, {}).get(known_unit(match[2]) or match[2].casefold())
    return f"{float(match[1].replace(',', '.')) * size:.12g}" if size else text
