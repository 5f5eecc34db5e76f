"""An image as a bag of its pixels."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from klgui.core.parameters import Settings
from klgui.data.dataset import Dataset, Dimension, Picture
from klgui.data.images.channels import Channel, channels_of
from klgui.features.declaration import Feature

_MIDDLE, _GROUND = 110.0, 230.0  # the grey levels that evening out gives


def in_colour(settings: Settings) -> bool:
    return settings.get("colour") == "colour"


def own_channels(settings: Settings) -> tuple[Channel, ...]:
    """Where images are measured in channels of their own, and not in grey or RGB."""
    return channels_of(settings) if in_colour(settings) else ()


def decoded(picture: Picture, settings: Settings) -> np.ndarray:
    """Shape (height, width, channels), float32 on a 0-255 scale; NaN where transparent."""
    size = settings.get("size")
    pixels = picture.pixels(None if size is None else int(size), in_colour(settings))
    how = settings.get("even_out")
    return evened_out(pixels, str(how)) if how and not isinstance(picture, Decoded) else pixels


def evened_out(pixels: np.ndarray, how: str) -> np.ndarray:
    """A stain absorbs light, so its depth is the logarithm of how much darker than the ground a pixel is."""
    seen = pixels[~np.isnan(pixels[..., 0])]
    if how == "exposure":
        return np.minimum(pixels * (_MIDDLE / max(seen.mean(), 1.0)), 255, dtype=np.float32)
    ground, deepest = np.log(np.quantile(seen, [0.9, 0.02], axis=0) + 8).astype(np.float32)
    depth = (ground - np.log(pixels + 8)) / np.maximum(ground - deepest, 0.2)
    return np.minimum(_GROUND * np.exp(-depth), 255)


@dataclass(frozen=True)
class Decoded:
    """A picture as one extractor reads it, which another process can take without its file."""

    values: np.ndarray

    def pixels(self, size: int | None, colour: bool) -> np.ndarray:
        return self.values.astype(np.float32, copy=False)

    def __reduce__(self) -> tuple[type, tuple[np.ndarray]]:
        """Most pictures fit in bytes, and then take a quarter of the time to send."""
        narrow = np.fmax(self.values, 0).astype(np.uint8)
        return Decoded, (narrow if np.array_equal(narrow, self.values) else self.values,)


def mean_over_squares(corners: np.ndarray, values: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Shape (height, width, columns): the mean of `values` over the windows that cover each pixel, or 0."""
    (tops, lefts, sides), (height, width) = corners.T, shape[:2]
    bottoms, rights = np.minimum(tops + sides, height), np.minimum(lefts + sides, width)
    # Marking each square's four corners and summing up paints all the squares at once.
    marks = np.zeros((height + 1, width + 1, values.shape[1] + 1))
    counted = np.column_stack([values, np.ones(len(values))])
    for (down, first), (across, second) in product(((tops, 1), (bottoms, -1)), ((lefts, 1), (rights, -1))):
        np.add.at(marks, (down, across), first * second * counted)
    sums, counts = np.split(marks.cumsum(0).cumsum(1)[:-1, :-1], [-1], axis=2)
    return np.where(counts > 0, sums / np.maximum(counts, 1), 0)


def _bag(picture: Picture, settings: Settings) -> np.ndarray:
    pixels = decoded(picture, settings)
    if channels := own_channels(settings):
        low, high = np.array([channel[1:] for channel in channels], np.float32).T
        pixels = low + pixels * ((high - low) / 255)
    return pixels.reshape(-1, pixels.shape[2])


def _dimensions(dataset: Dataset, settings: Settings) -> tuple[Dimension, ...]:
    if channels := own_channels(settings):
        return tuple(Dimension(channel.name, "counts") for channel in channels)
    names = ("red", "green", "blue") if in_colour(settings) else ("grey",)
    return tuple(Dimension(name, "0-255", name.capitalize()) for name in names)


def _corners(picture: Picture, settings: Settings) -> np.ndarray:
    places = np.indices(decoded(picture, settings).shape[:2]).reshape(2, -1).T
    return np.column_stack([places, np.ones(len(places), int)])


PIXELS = Feature(
    "pixels",
    "Pixels",
    "The brightness or colour of each pixel, wherever it lies.",
    ("images",),
    _bag,
    _dimensions,
    support=(0.0, 255.0),
    corners=_corners,
)
