"""Settings that name dimensions: which to use, and the ranges outside which rows are left out."""

from collections.abc import Mapping

import numpy as np

from klgui.core.parameters import Numbers, Parameter, Settings, bad_setting
from klgui.core.presets import PRESET, PRESETS
from klgui.core.text import listed
from klgui.data.dataset import Dimension
from klgui.features.formulas import named_formulas

DIMENSIONS = Parameter("dimensions", "Dimensions", "The dimensions to use, as a,b,c. By default all.", "")
RANGES = Parameter(
    "ranges", "Range filters", "Rows outside a range are left out, as speed:0.5:2,acceleration:0:10.", ""
)

Range = tuple[int, float, float]


def per_dimension(
    parameter: Parameter[str], settings: Settings, dimensions: tuple[Dimension, ...], fields: int
) -> dict[int, list[str]]:
    """Reads `name:field:field,name:...` into the fields for each named dimension's place."""
    text = parameter.read(settings)
    preset = PRESET.read(settings)
    # A paper's list may name what this data lacks, such as heights.
    lenient = preset is not None and PRESETS[preset].settings.get(parameter.key) == text
    places = {d.name.casefold(): place for place, d in enumerate(dimensions)}
    places |= {d.name: place for place, d in enumerate(dimensions)}
    found = {}
    for item in filter(str.strip, text.split(",")):
        name, *values = (piece.strip() for piece in item.rsplit(":", fields))
        place = places.get(name, places.get(name.casefold()))
        if len(values) != fields:
            raise bad_setting(f"The setting {parameter.key} cannot hold '{item}'. {parameter.help}")
        if place is not None:
            found[place] = values
        elif not lenient:
            known = listed((d.name for d in dimensions), 12)
            raise bad_setting(f"The setting {parameter.key} names '{name}', but the dimensions are {known}.")
    if text.strip() and not found:
        raise bad_setting(f"The preset {preset} is for {PRESETS[str(preset)].kind}, which this data is not.")
    return found


def chosen_columns(settings: Settings, dimensions: tuple[Dimension, ...]) -> tuple[int, ...]:
    places, preset = set(per_dimension(DIMENSIONS, settings, dimensions, 0)), PRESET.read(settings)
    if places and preset and PRESETS[preset].settings.get(DIMENSIONS.key) == DIMENSIONS.read(settings):
        own = dict(named_formulas(settings))  # a paper's list cannot know of these
        places |= {place for place, dimension in enumerate(dimensions) if dimension.name in own}
    return tuple(sorted(places) or range(len(dimensions)))


def chosen_ranges(settings: Settings, dimensions: tuple[Dimension, ...]) -> tuple[Range, ...]:
    bound = Parameter(RANGES.key, "", "", 0.0, numbers=Numbers(float))
    ranges = []
    for place, ends in per_dimension(RANGES, settings, dimensions, 2).items():
        low, high = (float(bound.parse(end)) for end in ends)
        if low >= high:
            raise bad_setting(f"The range of {dimensions[place].name} must run from low to high.")
        ranges.append((place, low, high))
    return tuple(ranges)


def narrowed(
    ranges: tuple[Range, ...], further: Mapping[str, tuple[float, float]], dimensions: tuple[Dimension, ...]
) -> tuple[Range, ...]:
    """The ranges of the import, and within them those of the cleaning."""
    names, found = [d.name for d in dimensions], {place: (low, high) for place, low, high in ranges}
    for name, (low, high) in further.items():
        if name not in names:
            raise bad_setting(f"A range names '{name}', but the dimensions are {listed(names, 12)}.")
        least, most = found.get(names.index(name), (low, high))
        found[names.index(name)] = max(low, least), min(high, most)
    return tuple((place, low, high) for place, (low, high) in found.items())


def outside(bag: np.ndarray, limits: Range) -> np.ndarray:
    place, low, high = limits
    return (bag[:, place] < low) | (bag[:, place] > high)
