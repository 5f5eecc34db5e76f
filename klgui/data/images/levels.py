"""Which values are black and white in images of more than 8 bits.

One range serves the whole set, so that a dark image stays darker than a bright one.
"""

import math
from collections.abc import Sequence

from klgui.core.errors import KlguiError
from klgui.core.parameters import Settings
from klgui.core.text import counted
from klgui.data.images.pictures import Levels
from klgui.data.images.settings import FLOAT_RANGE, INTEGER_RANGE
from klgui.data.images.survey import Facts

_DEPTHS = {"integer": (INTEGER_RANGE, "16- or 32-bit image"), "float": (FLOAT_RANGE, "floating-point image")}


def choose_levels(
    images: Sequence[Facts], settings: Settings
) -> tuple[dict[str, Levels], dict[str, str], list[str]]:
    """The levels for each depth that occurs, the settings that repeat them, and notes that tell of them."""
    levels, resolved_settings, notes = {}, {}, []
    for depth, (parameter, noun) in _DEPTHS.items():
        given = parameter.read(settings)
        asked = _parsed(parameter.key, given) if given else None
        if members := [facts for facts in images if facts.depth == depth]:
            black, white = levels[depth] = asked or _guessed(members)
            resolved_settings[parameter.key] = f"{black:.17g}:{white:.17g}"
            notes.append(
                f"In {counted(len(members), noun)}, {black:g} is taken as black and {white:g} as white. "
                f"The setting {parameter.key} changes that."
            )
            if beyond := sum(facts.lowest < black or facts.highest > white for facts in members):
                notes.append(f"Values outside {black:g} to {white:g} are clipped in {counted(beyond, noun)}.")
    return levels, resolved_settings, notes


def _guessed(images: Sequence[Facts]) -> Levels:
    lowest = min(facts.lowest for facts in images)
    highest = max(facts.highest for facts in images)
    if images[0].depth == "float":
        # Filtering leaves values a little outside the range that was meant.
        for white in (1.0, 255.0):
            if -0.05 * white <= lowest and white / 100 < highest <= 1.05 * white:
                return 0.0, white
        if lowest < 0 or highest <= 1:
            return min(lowest, 0.0), highest if highest > min(lowest, 0.0) else 1.0
    elif lowest < 0:
        return lowest, max(highest, 0.0)
    elif highest < 2**16 and all(facts.widened for facts in images):
        return 0.0, 65535.0
    return 0.0, next((2.0**bits - 1 for bits in (8, 10, 12, 14, 16) if highest < 2**bits), highest)


def _parsed(key: str, text: str) -> Levels:
    try:
        black, white = map(float, text.split(":"))
    except ValueError:
        black = white = math.nan
    if not -1e38 < black < white < 1e38:
        raise KlguiError(f"The setting {key} must be black:white, such as 0:4095, not '{text}'.")
    return black, white
