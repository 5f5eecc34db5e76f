"""The units that values show in: those of the user's files. The engine and exports keep to SI units."""

from collections.abc import Mapping

from klgui.data.dataset import Dimension

_SYMBOLS = {"um": "µm"}


class DisplayUnits:
    """The window sets it for the open data. Painted widgets read it while painting, as they do the theme."""

    def __init__(self) -> None:
        self._shown: dict[str, tuple[float, str]] = {}

    def follow(self, stated: Mapping[str, str]) -> None:
        """`stated` gives the short names of the data's `length_unit` and `time_unit`, where it has them."""
        self._shown = {}
        if stated:
            from klgui.data.tables.units import METRES, SECONDS

            name, time = stated.get("length_unit", ""), stated.get("time_unit", "")
            # Nobody reads a speed per millisecond, whatever the clock counted.
            time = time if SECONDS.get(time, 0) > 1 else "s"
            per, seconds = 1 / METRES.get(name, 1.0), SECONDS[time]
            length = _SYMBOLS.get(name, name) if name in METRES else "m"
            self._shown = {
                "m": (per, length),
                "s": (1 / seconds, time),
                "m/s": (per * seconds, f"{length}/{time}"),
                "m/s²": (per * seconds**2, f"{length}/{time}²"),
                "rad/s": (seconds, f"rad/{time}"),
            }

    def factor(self, dimension: Dimension) -> float:
        return self._of(dimension)[0]

    def name(self, dimension: Dimension) -> str:
        return self._of(dimension)[1]

    def title(self, dimension: Dimension) -> str:
        return f"{dimension.caption} ({self.name(dimension)})" if dimension.unit else dimension.caption

    def _of(self, dimension: Dimension) -> tuple[float, str]:
        # Only klgui's own dimensions have a title. A column of the user's is in their unit already.
        as_it_is = (1.0, dimension.unit)
        return self._shown.get(dimension.unit, as_it_is) if dimension.title else as_it_is


units = DisplayUnits()
