"""The units that values show in: those of the user's files. The engine and exports keep to SI units."""

from klgui.core.units import METRES, SECONDS
from klgui.data.dataset import Dataset
from klgui.data.plan import Units
from klgui.data.samples import Dimension

TIME, LENGTH = Dimension("time", "s", "Time"), Dimension("length", "m", "Length")

_SYMBOLS, _PLURALS = {"um": "µm"}, {"frame": "frames", "time unit": "time units"}
# A unit, its size, and the size of values from which it is used.
_LARGER = {"m": (("km", 1e3, 1e3),), "s": (("days", 86_400, 3e5), ("h", 3600, 1e4), ("min", 60, 600))}


class DisplayUnits:
    """The window sets it for the open data. Painted widgets read it while painting, as they do the theme."""

    def __init__(self) -> None:
        self._shown: dict[str, tuple[float, str]] = {}
        self._own: set[str] = set()
        self._of_tracks = False

    def follow(self, dataset: Dataset | None) -> None:
        stated, base = (dataset.units, dataset.base_units) if dataset else ({}, Units())
        self._own = {one.name for one in dataset.measured} if dataset else set()
        self._of_tracks = "length_unit" in stated
        length, time = stated.get("length_unit", ""), stated.get("time_unit", "")
        # Nobody reads a speed per millisecond, whatever the clock counted.
        shown = Units(
            length if length in METRES else base.length, time if SECONDS.get(time, 0) > 1 else base.time
        )
        per, seconds = 1 / METRES.get(shown.length, 1.0), SECONDS.get(shown.time, 1.0)
        factors = {
            "m": per,
            "s": 1 / seconds,
            "m/s": per * seconds,
            "m/s²": per * seconds**2,
            "rad/s": seconds,
        }
        declared = [Dimension("", unit) for unit in factors]
        names = shown._replace(length=_SYMBOLS.get(shown.length, shown.length)).applied(declared)
        self._shown = {}
        for si, held, name in zip(declared, base.applied(declared), names, strict=True):
            spelled = _PLURALS.get(name.unit, name.unit)
            self._shown |= dict.fromkeys((si.unit, held.unit), (factors[si.unit], spelled))

    @property
    def time(self) -> tuple[float, str]:
        """The factor from seconds, and the unit's name."""
        return self.of(TIME)

    def fitting(self, dimension: Dimension, size: float) -> tuple[float, str]:
        """The factor and the unit for values of about this size: kilometres or hours where they suit."""
        factor, name = self.of(dimension)
        larger = _LARGER.get(name, ()) if dimension.title else ()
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
