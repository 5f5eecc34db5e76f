"""Which values are black and white in images of more than 8 bits.

One range serves the whole set, so that a dark image stays darker than a bright one.
"""

import math
from collections.abc import Sequence

from klgui.core.diagnostics import SetOption
from klgui.core.errors import KlguiError
from klgui.core.parameters import Settings
from klgui.core.text import counted
from klgui.data.images.facts import Facts
from klgui.data.images.pictures import Levels
from klgui.data.images.settings import FLOAT_RANGE, INTEGER_RANGE
from klgui.data.import_log import ImportLog

_DEPTHS = {"integer": (INTEGER_RANGE, "16- or 32-bit image"), "float": (FLOAT_RANGE, "floating-point image")}


def choose_levels(
    images: Sequence[Facts], deciding: Sequence[Facts], settings: Settings, log: ImportLog
) -> tuple[dict[str, Levels], dict[str, str]]:
    """Levels for each depth that occurs, from the `deciding` images, and the settings that repeat them."""
    levels, resolved = {}, {}
    for depth, (parameter, noun) in _DEPTHS.items():
        given = parameter.read(settings)
        asked = _parsed(parameter.key, given) if given else None
        if members := [facts for facts in images if facts.depth == depth]:
            black, white = levels[depth] = asked or _guessed(
                [f for f in deciding if f.depth == depth] or members
            )
            resolved[parameter.key] = f"{black:.17g}:{white:.17g}"
            text = f"In {counted(len(members), noun)}, {black:g} is taken as black and {white:g} as white."
            log.note(
                "levels", text, SetOption(parameter.key, advice=f"The setting {parameter.key} changes that.")
            )
            if beyond := sum(facts.lowest < black or facts.highest > white for facts in members):
                text = f"Values outside {black:g} to {white:g} are clipped in {counted(beyond, noun)}."
                log.warn("clipped", text, SetOption(parameter.key, advice=""))
    return levels, resolved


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
        problem = f"The setting {key} must be black:white, such as 0:4095, not '{text}'."
        raise KlguiError(problem, "bad_setting", SetOption(key, advice=""))
    return black, white
