"""How the window words values, times and data sets. Exports keep to the engine's units."""

import math

from msgspec import Struct

from klgui.core.text import called, counted
from klgui.core.units import METRES, PLURALS, SECONDS, time_text
from klgui.data.dataset import Dataset
from klgui.data.plan import Units
from klgui.data.samples import Dimension

TIME, LENGTH = Dimension("time", "s", "Time"), Dimension("length", "m", "Length")

SYMBOLS = {"um": "µm", "d": "day"}
_PLURALS = PLURALS | {"day": "days"}
# A unit, its size, and the size of values from which it is used.
_LARGER = {"m": (("km", 1e3, 1e3),), "s": (("days", 86_400, 3e5), ("h", 3600, 1e4), ("min", 60, 600))}
ROLE_TITLES = {
    "sample": "Sample",
    "label": "Class",
    "member": "Pair member",
    "group": "Keep together",
    "time": "Time",
    "x": "x",
    "y": "y",
    "z": "z",
    "height": "Body height",
    "lon": "Longitude",
    "lat": "Latitude",
}
# For the values of settings that mean little by themselves.
VALUE_WORDS = {
    "masks": {
        "parts": "an object's parts",
        "limit": "all that counts",
        "regions": "many objects",
        "where": "the defects",
        "none": "nothing: no masks",
    },
    "boxes": {"samples": "the samples", "ignore": "ignored"},
}


class ChosenUnits(Struct, frozen=True):
    """Empty for the files' own. A length or a time is converted only where its scale is known."""

    length: str = ""
    time: str = ""
    degrees: bool = False


class DisplayUnits:
    """The units that values show in: the user's choice, or else their files'.

    The window sets it for the open data. Painted widgets read it while painting, as they do the theme.
    """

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


def balance_sentences(dataset: Dataset) -> str:
    per_class = dataset.counts()
    sizes = {name: per_class[name] for name in dataset.classes}
    sentences = []
    if len(sizes) > 1:
        least, most = min(sizes, key=sizes.__getitem__), max(sizes, key=sizes.__getitem__)
        if sizes[least] == sizes[most]:
            sentences.append(f"Every class has {sizes[most]:,}.")
        else:
            ends = (f"{sizes[name]:,} ({called(name)})" for name in (least, most))
            sentences.append("Classes range from {} to {}.".format(*ends))
    if off := len(per_class) - len(sizes):
        sentences.append(f"{counted(off, 'class is', 'classes are')} switched off.")
    out = [dataset.labelling.passes(sample.fields) for sample in dataset.samples if sample.excluded]
    if filtered := out.count(False):
        sentences.append(f"{counted(filtered, 'is', 'are')} filtered out.")
    if excluded := out.count(True):
        sentences.append(f"{counted(excluded, 'is', 'are')} excluded.")
    if dataset.skipped:
        sentences.append(f"{counted(len(dataset.skipped), 'item was', 'items were')} skipped.")
    return " ".join(sentences)


def field_caption(dataset: Dataset, field: str) -> str:
    return f"{field} ({len(dataset.fields.get(field, ())):,})"


def duration(seconds: float, held: str = "") -> str:
    """In the chosen unit, or the largest of which there are two. `held` is the unit of other data's times."""
    if (held := held or units.held.time) != "s":
        return time_text(seconds, held)
    if units.chosen.time:
        return f"{seconds * units.time[0]:,.4g} {units.time[1]}"
    for unit, size in (("days", 86_400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:,.1f} {unit}"
    return f"{seconds:.4g} s"


def trimmed_ends(trim: tuple[float, float]) -> str:
    ends = zip(("first", "last"), trim, strict=True)
    return " and ".join(f"{end} {duration(seconds)}" for end, seconds in ends if seconds)


def rough_time(seconds: float) -> str:
    if seconds < 55:
        return f"{max(round(seconds), 1) if seconds < 15 else 5 * round(seconds / 5)} s"
    return f"{round(seconds / 60)} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
