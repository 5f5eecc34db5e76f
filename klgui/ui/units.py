"""The units that values show in: the user's choice, or else their files'. Exports keep to the engine's."""

import math

from msgspec import Struct

from klgui.core.units import METRES, PLURALS, SECONDS
from klgui.data.dataset import Dataset
from klgui.data.plan import Units
from klgui.data.samples import Dimension

TIME, LENGTH = Dimension("time", "s", "Time"), Dimension("length", "m", "Length")

SYMBOLS = {"um": "µm", "d": "day"}
_PLURALS = PLURALS | {"day": "days"}
# A unit, its size, and the size of values from which it is used.
_LARGER = {"m": (("km", 1e3, 1e3),), "s": (("days", 86_400, 3e5), ("h", 3600, 1e4), ("min", 60, 600))}


class ChosenUnits(Struct, frozen=True):
    """Empty for the files' own. A length or a time is converted only where its scale is known."""

    length: str = ""
    time: str = ""
    degrees: bool = False


class DisplayUnits:
    """The window sets it for the open data. Painted widgets read it while painting, as they do the theme."""

    def __init__(self) -> None:
        self.held, self.chosen = Units(), ChosenUnits()
        self._shown: dict[str, tuple[float, str]] = {}
        self._own: set[str] = set()
        self._of_tracks = False

    def follow(self, dataset: Dataset | None, chosen: ChosenUnits | None = None) -> None:
        stated, base = (dataset.units, dataset.base_units) if dataset else ({}, Units())
        self._own = {one.name for one in dataset.measured} if dataset else set()
        self._of_tracks = "length_unit" in stated
        length, time = stated.get("length_unit", ""), stated.get("time_unit", "")
        self.held, wish = base, chosen or ChosenUnits()
        self.chosen = ChosenUnits(
            wish.length if wish.length in METRES and base.length == "m" else "",
            wish.time if wish.time in SECONDS and base.time == "s" else "",
            wish.degrees,
        )
        # Nobody reads a speed per millisecond, whatever the clock counted.
        length = self.chosen.length or (length if length in METRES else base.length)
        time = self.chosen.time or (time if SECONDS.get(time, 0) > 1 else base.time)
        per, seconds = 1 / METRES.get(length, 1.0), SECONDS.get(time, 1.0)
        factors = {
            "m": per,
            "s": 1 / seconds,
            "m/s": per * seconds,
            "m/s²": per * seconds**2,
            "rad": math.degrees(1) if wish.degrees else 1.0,
            "rad/s": math.degrees(seconds) if wish.degrees else seconds,
        }
        declared = [Dimension("", unit) for unit in factors]
        names = Units(SYMBOLS.get(length, length), SYMBOLS.get(time, time)).applied(declared)
        self._shown = {}
        for si, held, name in zip(declared, base.applied(declared), names, strict=True):
            spelled = _PLURALS.get(name.unit, name.unit.replace("rad", "°" if wish.degrees else "rad"))
            self._shown |= dict.fromkeys((si.unit, held.unit), (factors[si.unit], spelled))

    def header(self, name: str, unit: str) -> str:
        """Of an exported column that the engine declares in that unit of metres and seconds."""
        return self.held.applied([Dimension(name, unit)])[0].header()

    @property
    def time(self) -> tuple[float, str]:
        """The factor from seconds, and the unit's name."""
        return self.of(TIME)

    def fitting(self, dimension: Dimension, size: float) -> tuple[float, str]:
        """The factor and the unit for values of about this size: kilometres or hours where they suit."""
        factor, name = self.of(dimension)
        free = dimension.title and name not in (self.chosen.length, self.chosen.time)
        larger = _LARGER.get(name, ()) if free else ()
        return next(((1 / own, unit) for unit, own, least in larger if size >= least), (factor, name))

    def factor(self, dimension: Dimension) -> float:
        return self.of(dimension)[0]

    def name(self, dimension: Dimension) -> str:
        return self.of(dimension)[1]

    def title(self, dimension: Dimension) -> str:
        return f"{dimension.caption} ({self.name(dimension)})" if dimension.unit else dimension.caption

    def of(self, dimension: Dimension) -> tuple[float, str]:
        # A column of the user's is in their unit already, and so is all that is measured on a plain table.
        ours = dimension is TIME or (self._of_tracks and dimension.title and dimension.name not in self._own)
        as_it_is = (1.0, dimension.unit)
        return self._shown.get(dimension.unit, as_it_is) if ours else as_it_is


units = DisplayUnits()
