"""Images with channels of their own, such as a microscope's stains: their names, ranges and look."""

import math
from typing import NamedTuple

import numpy as np

from klgui.core.diagnostics import SetOption
from klgui.core.errors import KlguiError
from klgui.core.parameters import Settings
from klgui.data.settings import text_setting

CHANNEL_RANGES = text_setting(
    "channel_ranges",
    "Ranges of the channels",
    "For images with channels of their own: each one's least and greatest count, as DAPI:0:4095,GFP:0:255. "
    "By default, from the data.",
)

# Green, magenta, blue, yellow, cyan and red: the first two stay apart for most colour-blind eyes.
_TINTS = np.array([[0, 1, 0], [1, 0, 1], [0, 0.4, 1], [1, 1, 0], [0, 1, 1], [1, 0, 0]], np.float32)


class Channel(NamedTuple):
    name: str
    low: float  # the counts that are 0 and 255 in `Picture.pixels`
    high: float


def channels_of(settings: Settings) -> tuple[Channel, ...]:
    """Empty for grey and colour images."""
    text = CHANNEL_RANGES.read(settings)
    try:
        parts = (item.split(":") for item in text.split(",")) if text else ()
        channels = tuple(Channel(name.strip(), float(low), float(high)) for name, low, high in parts)
    except ValueError:
        channels = (Channel("", 0, 0),)
    if not all(channel.name and -1e38 < channel.low < channel.high < 1e38 for channel in channels):
        problem = f"The setting {CHANNEL_RANGES.key} must be like DAPI:0:4095,GFP:0:255, not '{text}'."
        raise KlguiError(problem, "bad_setting", SetOption(CHANNEL_RANGES.key, advice=""))
    return channels


def round_range(lowest: float, highest: float) -> tuple[float, float]:
    """A range of round ends that holds these. It is coarse, so that hardly any one image decides it.

    It reaches to 0, which keeps a channel of mere noise from filling the scale, unless all would then
    lie within one grey level.
    """
    if highest - lowest > highest / 256 or highest == lowest:
        lowest = min(lowest, 0.0)
    width = 2.0 ** math.ceil(math.log2(highest - lowest or abs(highest) or 1.0))
    while (low := math.floor(4 * lowest / width) * width / 4) + width < highest:
        width *= 2
    return low, low + width


def as_rgb(pixels: np.ndarray) -> np.ndarray:
    """Any `Picture.pixels` for showing: grey and RGB as they are, other channels each in a tint."""
    count = pixels.shape[2]
    return pixels if count in (1, 3) else (pixels @ _TINTS[np.arange(count) % len(_TINTS)]).clip(0, 255)


def with_contrast(pixels: np.ndarray) -> np.ndarray:
    """Each channel stretched, so that all but the extreme 0.5% at each end fill the scale."""
    low, high = np.nanquantile(pixels, [0.005, 0.995], axis=(0, 1)).astype(np.float32)
    return np.where(high > low, (pixels - low) * 255 / np.maximum(high - low, 1e-12), pixels).clip(0, 255)
