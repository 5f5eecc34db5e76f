"""Which channels a set of images is measured in, and where each lies in each file."""

from collections import Counter
from collections.abc import Sequence

from klgui.core.diagnostics import SetOption
from klgui.core.errors import KlguiError
from klgui.core.parameters import Settings
from klgui.core.text import counted, listed
from klgui.data.images.channels import CHANNEL_RANGES, Channel, channels_of, round_range
from klgui.data.images.facts import Facts
from klgui.data.images.tiffs import numbered
from klgui.data.import_log import ImportLog
from klgui.data.settings import CHANNELS, split_names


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
        return (
            f"it has {len(image.channels)} channels, and the others are grey or colour"
            if image.channels
            else ""
        )
    names = [channel.name for channel in channels]
    if places_in(image, names):
        return ""
    return f"it has {listed(image.channels) or 'no channels of its own'}, and not {listed(names)}"


def note_channels(images: Sequence[Facts], channels: Sequence[Channel], log: ImportLog) -> None:
    ranges = listed((f"{name} ({low:g} to {high:g})" for name, low, high in channels), 6)
    fix = SetOption(CHANNEL_RANGES.key, advice=f"The setting {CHANNEL_RANGES.key} changes that.")
    log.note("channels", f"Each channel is a dimension, in its own range of counts: {ranges}.", fix)
    names = [channel.name for channel in channels]
    if len({len(image.channels) for image in images}) > 1:
        log.note("more_channels", "Some images have further channels. Only those that all have are measured.")
    if names[0] in numbered(len(images[0].channels)) and len({image.channels for image in images}) > 1:
        log.warn(
            "channel_names",
            "The files name their channels differently, so channels are matched by their order.",
        )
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
