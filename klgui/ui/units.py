"""The units that values show in: those of the user's files. The engine and exports keep to SI units."""

from collections.abc import Iterable, Mapping

from klgui.data.samples import Dimension

TIME, LENGTH = Dimension("time", "s", "Time"), Dimension("length", "m", "Length")

_SYMBOLS = {"um": "µm"}
# A unit, its size, and the size of values from which it is used.
_LARGER = {"m": (("km", 1e3, 1e3),), "s": (("days", 86_400, 3e5), ("h", 3600, 1e4), ("min", 60, 600))}


class DisplayUnits:
    """The window sets it for the open data. Painted widgets read it while painting, as they do the theme."""

    def __init__(self) -> None:
        self._shown: dict[str, tuple[float, str]] = {}
        self._own: set[str] = set()
        self._of_tracks = False

    def follow(self, stated: Mapping[str, str], own: Iterable[Dimension] = ()) -> None:
        """`stated` gives the short names of the data's `length_unit` and `time_unit`, where it has them.

        `own` are the columns of the user's that are measured.
        """
        self._shown, self._own, self._of_tracks = {}, {one.name for one in own}, "length_unit" in stated
        if stated:
            from klgui.core.units import METRES, SECONDS

            name, time = stated.get("length_unit", ""), stated.get("time_unit", "")
            # Nobody reads a speed per millisecond, whatever the clock counted.
            time = time if time == "frames" or SECONDS.get(time, 0) > 1 else "s"
            # With no scale or rate, a pixel was taken as a metre and a frame as a second.
            per, seconds = 1 / METRES.get(name, 1.0), SECONDS.get(time, 1.0)
            length = _SYMBOLS.get(name, name) if name in METRES or name == "px" else "m"
            each = "frame" if time == "frames" else time
            self._shown = {
                "m": (per, length),
                "s": (1 / seconds, time),
                "m/s": (per * seconds, f"{length}/{each}"),
                "m/s²": (per * seconds**2, f"{length}/{each}²"),
                "rad/s": (seconds, f"rad/{each}"),
            }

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
