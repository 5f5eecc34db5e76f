"""The scale of a set of images: its channels, and which values are black and white above 8 bits.

One range serves the whole set, so that a dark image stays darker than a bright one.
"""

import math
from collections import Counter
from collections.abc import Sequence

from klgui.core.diagnostics import SetOption
from klgui.core.errors import KlguiError
from klgui.core.parameters import Settings, Value
from klgui.core.text import counted, listed
from klgui.data.images.channels import CHANNEL_RANGES, Channel, channels_of, round_range
from klgui.data.images.facts import Facts
from klgui.data.images.pictures import Levels
from klgui.data.images.settings import COLOUR, FLOAT_RANGE, INTEGER_RANGE, RGB, resolved_settings
from klgui.data.images.tiffs import numbered
from klgui.data.import_log import ImportLog
from klgui.data.settings import CHANNELS, changed_by, split_names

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
            telling = [facts for facts in deciding if facts.depth == depth] or members
            black, white = levels[depth] = asked or _guessed(telling)
            resolved[parameter.key] = f"{black:.17g}:{white:.17g}"
            text = f"In {counted(len(members), noun)}, {black:g} is taken as black and {white:g} as white."
            log.note("levels", text, changed_by(parameter))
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


def common_channels(images: Sequence[Facts], settings: Settings) -> tuple[Channel, ...]:
    """Those of most images, narrowed by the setting `channels`. Empty where most are grey or colour."""
    given = channels_of(settings)
    count = Counter(len(image.channels) for image in images).most_common(1)[0][0]
    if not given and not count:
        return ()
    alike = [image for image in images if len(image.channels) == count]
    # Names count only if all files agree on them: some programs put the file's own name into each.
    agreed = len({frozenset(map(str.casefold, image.channels)) for image in alike}) == 1
    own = alike[0].channels if agreed else numbered(count)
    names = [channel.name for channel in given] or own
    if wanted := split_names(CHANNELS.read(settings) or ""):
        known = {name.casefold(): name for name in names}
        if unknown := [name for name in wanted if name.casefold() not in known]:
            text = f"There is no channel called {listed(unknown)}. The images have {listed(names, 20)}."
            raise KlguiError(text, "unknown_channel", SetOption(CHANNELS.key, advice=""))
        names = [name for name in names if name.casefold() in map(str.casefold, wanted)]
    if given:
        return tuple(channel for channel in given if channel.name in names)
    spans = [[image.spans[place] for place in places_in(image, names)] for image in alike]
    return tuple(
        Channel(name, *round_range(min(low for low, _ in column), max(high for _, high in column)))
        for name, column in zip(names, zip(*spans, strict=True), strict=True)
    )


def places_in(image: Facts, names: Sequence[str]) -> tuple[int, ...]:
    """By name, or else by number. Empty if the image lacks one."""
    for own in (image.channels, numbered(len(image.channels))):
        places = {name.casefold(): place for place, name in enumerate(own)}
        if all(name.casefold() in places for name in names):
            return tuple(places[name.casefold()] for name in names)
    return ()


def mismatch(image: Facts, channels: Sequence[Channel]) -> str:
    """Why the image cannot be measured like the rest; empty if it can."""
    if not channels:
        count = len(image.channels)
        return f"it has {count} channels, and the others are grey or colour" if count else ""
    names = [channel.name for channel in channels]
    if places_in(image, names):
        return ""
    return f"it has {listed(image.channels) or 'no channels of its own'}, and not {listed(names)}"


def note_channels(images: Sequence[Facts], channels: Sequence[Channel], log: ImportLog) -> None:
    ranges = listed((f"{name} ({low:g} to {high:g})" for name, low, high in channels), 6)
    text = f"Each channel is a dimension, in its own range of counts: {ranges}."
    log.note("channels", text, changed_by(CHANNEL_RANGES))
    names = [channel.name for channel in channels]
    if len({len(image.channels) for image in images}) > 1:
        log.note("more_channels", "Some images have further channels. Only those that all have are measured.")
    if names[0] in numbered(len(images[0].channels)) and len({image.channels for image in images}) > 1:
        text = "The files name their channels differently, so channels are matched by their order."
        log.warn("channel_names", text)
    beyond = sum(
        any(
            image.spans[place][0] < channel.low or image.spans[place][1] > channel.high
            for place, channel in zip(places_in(image, names), channels, strict=True)
        )
        for image in images
    )
    if beyond:
        text = f"Counts outside a channel's range are clipped in {counted(beyond, 'image')}."
        log.warn("clipped", text, SetOption(CHANNEL_RANGES.key, advice=""))


def choose_channels(settings: Settings, has_colour: bool) -> tuple[dict[str, Value], tuple[int, ...]]:
    """The settings that follow from `channels`, and the places in `RGB` of those that it leaves out."""
    wanted = {name.casefold().replace("gray", "grey") for name in split_names(CHANNELS.read(settings) or "")}
    if not wanted or wanted == {"grey"}:
        return {COLOUR.key: "grey"} if wanted else {}, ()
    in_colour = resolved_settings(settings, has_colour)[COLOUR.key] == "colour"
    if not in_colour or not wanted <= set(RGB):
        known = "red, green and blue, or else grey" if in_colour else "only grey"
        text = f"The channels {', '.join(sorted(wanted))} cannot be measured: the images have {known}."
        raise KlguiError(text, "unknown_channel", SetOption(CHANNELS.key, advice=""))
    hidden = tuple(place for place, name in enumerate(RGB) if name not in wanted)
    # Every feature sees the others as 0, and pixel histograms are made of the chosen ones alone.
    return {"dimensions": ",".join(name for name in RGB if name in wanted)} if hidden else {}, hidden
