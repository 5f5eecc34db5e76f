"""What people say of an image or an object: how bright, rough or round it is. A bag of one row."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from klgui.core.parallel import blocks, importing, parallel_map
from klgui.core.parameters import Settings
from klgui.core.progress import Progress
from klgui.data.dataset import Dataset
from klgui.data.images.pictures import LUMA
from klgui.data.images.settings import MASKS, PARTS
from klgui.data.samples import Dimension
from klgui.data.settings import split_names
from klgui.features.declaration import Feature
from klgui.features.formulas import named_formulas, with_formulas
from klgui.features.pixels import decoded, in_colour, own_channels

_SPOT = 0.15  # a spot is this much darker or brighter than its surroundings


class Measurement(NamedTuple):
    unit: str
    title: str
    more: str  # as in "crazing is rougher than inclusion"
    less: str


_LIGHT = {
    "brightness": Measurement("0-255", "Brightness", "is brighter", "is darker"),
    "contrast": Measurement("grey levels", "Contrast", "has more contrast", "has less contrast"),
    "roughness": Measurement("grey levels", "Roughness", "is rougher", "is smoother"),
    "graininess": Measurement("grey levels", "Graininess", "is grainier", "is less grainy"),
    "patchiness": Measurement("grey levels", "Patchiness", "is patchier", "is more even"),
    "streakiness": Measurement("", "Streakiness", "is streakier", "is less streaky"),
    "streak_direction": Measurement(
        "° from level", "Streak direction", "has steeper streaks", "has flatter streaks"
    ),
    "dark_spots": Measurement("%", "Dark spots", "has more dark spots", "has fewer dark spots"),
    "bright_spots": Measurement("%", "Bright spots", "has more bright spots", "has fewer bright spots"),
}
_COLOUR = {
    "redness": Measurement("grey levels", "Redness", "is redder", "is less red"),
    "yellowness": Measurement("grey levels", "Yellowness", "is yellower", "is less yellow"),
    "colour_variety": Measurement(
        "grey levels", "Variety of colour", "varies more in colour", "varies less in colour"
    ),
}
_SIZE = {
    "area": Measurement("px²", "Area", "is larger", "is smaller"),
    "elongation": Measurement("", "Elongation", "is more elongated", "is less elongated"),
}
_OUTLINE = {
    "roundness": Measurement("", "Roundness", "is rounder", "is less round"),
    "solidity": Measurement("", "Solidity", "is more compact", "is more indented"),
}
_SHARE = {
    "share": Measurement("%", "Share of the area", "takes up more of the area", "takes up less of the area")
}
MEASUREMENTS = _LIGHT | _COLOUR | _SIZE | _OUTLINE | _SHARE


def measurement_of(dimension: Dimension) -> tuple[Measurement, str]:
    """What a dimension of this feature measures, and on which part or channel."""
    name, _, part = dimension.name.partition("_of_")
    if name in MEASUREMENTS:
        return MEASUREMENTS[name], part
    own = dimension.name  # of a user's formula
    return Measurement("", own, f"has a higher {own}", f"has a lower {own}"), ""


def _parts(settings: Settings) -> list[str]:
    names = split_names(PARTS.read(settings) or "")
    return list(names) if len(names) > 1 and is_outlined(settings) else []


def is_outlined(settings: Settings) -> bool:
    return MASKS.read(settings) in ("parts", "limit", "regions")


def _dimensions(dataset: Dataset, settings: Settings) -> tuple[Dimension, ...]:
    def of(measurements: dict[str, Measurement], part: str = "") -> list[Dimension]:
        name, title = (f"_of_{part}", f", {part}") if part else ("", "")
        return [Dimension(key + name, one.unit, one.title + title) for key, one in measurements.items()]

    def looks(part: str) -> list[Dimension]:
        if channels := own_channels(settings):
            each = (
                Dimension(f"brightness_of_{own}", "counts", f"Brightness, {own}")
                for own in (f"{channel.name} {part}".strip() for channel in channels)
            )
            return [*of(_LIGHT, part), *each]
        return of(_LIGHT | _COLOUR if in_colour(settings) else _LIGHT, part)

    found = looks("") + (of(_SIZE | _OUTLINE) if is_outlined(settings) else of(_SIZE) * ("boxes" in settings))
    for part in _parts(settings):
        found += looks(part) + of(_SIZE | _OUTLINE | _SHARE, part)
    return *found, *(Dimension(name) for name, _ in named_formulas(settings))


def _square_means(grey: np.ndarray) -> Iterator[np.ndarray]:
    """Over 3, 9 and 27 pixels square, which part fine, medium and coarse detail. Each is nine of the last."""
    sums, margin = np.pad(grey, 13, "symmetric"), 13
    for gap in (1, 3, 9):
        sums = sums[: -2 * gap] + sums[gap:-gap] + sums[2 * gap :]
        sums = sums[:, : -2 * gap] + sums[:, gap:-gap] + sums[:, 2 * gap :]
        margin -= gap
        yield sums[margin : margin + grey.shape[0], margin : margin + grey.shape[1]] / (3 * gap) ** 2


def _maps(pixels: np.ndarray, settings: Settings) -> np.ndarray:
    """Shape (maps, height, width): those whose means over a region give its looks."""
    if np.isnan(pixels.min()):
        pixels = np.where(np.isnan(pixels), np.nanmean(pixels, axis=(0, 1)), pixels)
    is_rgb = pixels.shape[2] == 3 and not own_channels(settings)
    grey = pixels @ LUMA if is_rgb else pixels.mean(axis=2) if pixels.shape[2] > 1 else pixels[..., 0]
    fine, medium, coarse = _square_means(grey)
    down, across = np.gradient(fine) if min(grey.shape) > 1 else np.zeros((2, *grey.shape))
    maps = [grey, grey**2, (fine - medium) ** 2, (grey - fine) ** 2, (medium - coarse) ** 2]
    maps += [down**2, across**2, down * across, fine < (1 - _SPOT) * coarse, fine > (1 + _SPOT) * coarse]
    if is_rgb:
        red, yellow = pixels[..., 0] - pixels[..., 1], (pixels[..., 0] + pixels[..., 1]) / 2 - pixels[..., 2]
        maps += [red, yellow, red**2 + yellow**2]
    for place, (_, low, high) in enumerate(own_channels(settings)):
        maps.append(low + pixels[..., place] * ((high - low) / 255))
    return np.array(maps, np.float32)


def _looks(maps: np.ndarray, inside: np.ndarray, is_rgb: bool) -> list[float]:
    with np.errstate(invalid="ignore"):  # a part may be absent
        means = (maps.reshape(len(maps), -1) @ inside.ravel().astype(np.float32)).astype(float) / inside.sum()
    mean, square, *bands, down, across, both, dark, bright = means[:10]
    streaks = np.hypot(down - across, 2 * both) / (down + across + 1e-6)
    direction = abs(np.degrees(np.arctan2(2 * both, down - across) / 2))  # level streaks change downwards
    contrast = np.sqrt(abs(square - mean**2))
    found = [mean, contrast, *np.sqrt(bands), streaks, direction, 100 * dark, 100 * bright]
    if is_rgb:
        red, yellow, squares = means[10:]
        return [*found, red, yellow, np.sqrt(abs(squares - red**2 - yellow**2))]
    return [*found, *means[10:]]


def _shape(inside: np.ndarray, pixel_area: float) -> list[float]:
    """The area, the elongation, the roundness and the solidity."""
    with importing():
        from skimage.measure import regionprops

    if not inside.any():
        return [0.0, *[np.nan] * 3]
    (region,) = regionprops(inside.astype(np.uint8))
    elongation = (region.axis_major_length + 1) / (region.axis_minor_length + 1)
    roundness = min(4 * np.pi * region.area / region.perimeter_crofton**2, 1.0)
    return [region.area * pixel_area, elongation, roundness, region.solidity]


def _bag(picture: Any, settings: Settings) -> np.ndarray:
    pixels = decoded(picture, settings)
    (height, width, _), maps = pixels.shape, _maps(pixels, settings)
    is_rgb, whole = in_colour(settings) and not own_channels(settings), ~np.isnan(pixels[..., 0])
    box = getattr(picture, "box", None) or (0, 0, *getattr(picture, "extent", (width, height)))
    sides = box[2] - box[0], box[3] - box[1]
    if not is_outlined(settings):
        size = [sides[0] * sides[1], max(sides) / min(sides)] * ("boxes" in settings)
        return with_formulas(np.array([[*_looks(maps, whole, is_rgb), *size]]), settings)
    mask, pixel_area = getattr(picture, "mask", None), sides[0] * sides[1] / (width * height)
    parts = mask.parts(picture.box, (width, height)) if mask else np.zeros((height, width), int)
    whole = parts > 0 if parts.any() else whole
    found = [*_looks(maps, whole, is_rgb), *_shape(whole, pixel_area)]
    for number in range(1, len(_parts(settings)) + 1):
        inside = parts == number
        share = 100 * inside.sum() / whole.sum()
        found += [*_looks(maps, inside, is_rgb), *_shape(inside, pixel_area), share]
    return with_formulas(np.array([found]), settings)


def _bags(pictures: Sequence[Any], settings: Settings) -> list[np.ndarray]:
    def some(block: slice) -> list[np.ndarray]:
        return [_bag(picture, settings) for picture in pictures[block]]

    return [bag for bags in parallel_map(some, blocks(len(pictures), 16), Progress()) for bag in bags]


MEASURED = Feature(
    "measurements",
    "Measurements",
    "One number each for brightness, colour, roughness and streaks; for an outlined object also its shape.",
    ("images",),
    _bag,
    _dimensions,
    bags=_bags,
)
