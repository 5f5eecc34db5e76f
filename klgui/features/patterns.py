"""Windows described so that lighting, scale or a mirror matter less, or so that their place matters."""

from functools import lru_cache, partial

import numpy as np
from PIL import Image

from klgui.core.parameters import Settings
from klgui.data.dataset import Dataset, Dimension, Picture
from klgui.features import windows
from klgui.features.declaration import Feature
from klgui.features.pixels import decoded, in_colour, own_channels

_COUNT = 15  # every pattern up to the fourth diagonal; finer ones are mostly noise
_COLOUR_COUNT = 3
_WINDOWS_WANTED = 2000
_NOISE = 20.0  # contrast below this is not blown up
_ODD_ACROSS = [order for order in range(_COUNT) if windows.ZIGZAG[order][1] % 2]

# Each dimension is scaled to spread about as widely as a coefficient, since one variance floor serves all.
_PLACE_SCALE, _CONTRAST_SCALE, _SHAPE_SCALE, _MEAN_SCALE, _COLOUR_SCALE = 240.0, 40.0, 200.0, 0.1, 2.0
_DOWN = Dimension("down", "scaled", "Place, top to bottom")
_OUT = Dimension("out", "scaled", "Place, centre to side")


def _planes(picture: Picture, settings: Settings, shrink: int) -> tuple[list[np.ndarray], int]:
    planes = list(windows.planes(decoded(picture, settings), settings))
    if own_channels(settings):  # their mean stands for the light, and each for a colour
        planes.insert(0, np.mean(planes, axis=0))
    if shrink > 1 and min(planes[0].shape) >= shrink * windows.SIDE:
        planes = [np.asarray(Image.fromarray(planes[0]).reduce(shrink))]
    return planes, windows.stride_for(planes[0].shape, _WINDOWS_WANTED // shrink)


def _without_contrast(coefficients: np.ndarray, *further: np.ndarray) -> np.ndarray:
    """The mean, the shape and the contrast of each window, and then the further rows."""
    waves = coefficients[1:]
    contrast = np.sqrt(np.einsum("kn,kn->n", waves, waves) + np.float32(_NOISE**2))
    waves *= _SHAPE_SCALE / contrast
    coefficients[0] *= _MEAN_SCALE
    return np.concatenate([coefficients, _CONTRAST_SCALE * np.log(contrast)[None], *further])


def _either_way_round(coefficients: np.ndarray) -> np.ndarray:
    """Each window mirrored, where needed, to be lighter on its left."""
    coefficients[_ODD_ACROSS] *= np.copysign(np.float32(1), coefficients[1])
    return coefficients


@lru_cache(maxsize=16)
def _places(shape: tuple[int, ...], stride: int) -> np.ndarray:
    centres = (windows.window_corners(shape, stride)[:, :2] + windows.SIDE / 2) / shape - 0.5
    return (_PLACE_SCALE * np.array([centres[:, 0], np.abs(centres[:, 1])])).astype(np.float32)


def _contrast_bag(picture: Picture, settings: Settings) -> np.ndarray:
    planes, stride = _planes(picture, settings, 1)
    return _without_contrast(windows.transform(planes[0], stride, _COUNT)).T


def _coarse_bag(picture: Picture, settings: Settings) -> np.ndarray:
    planes, stride = _planes(picture, settings, 2)
    coefficients = _either_way_round(windows.transform(planes[0], stride, _COUNT))
    return _without_contrast(coefficients, _places(planes[0].shape, stride)[:1]).T


def _layout_bag(picture: Picture, settings: Settings) -> np.ndarray:
    planes, stride = _planes(picture, settings, 1)
    light = windows.transform(planes[0], stride, _COUNT)
    colours = [_COLOUR_SCALE * windows.transform(plane, stride, _COLOUR_COUNT) for plane in planes[1:]]
    for colour in colours:
        colour[1] *= np.copysign(np.float32(1), light[1])
    return np.concatenate([_either_way_round(light), *colours, _places(planes[0].shape, stride)]).T


def _waves(prefix: str, title: str, count: int) -> list[Dimension]:
    return [Dimension(f"{prefix}{k}", "scaled", f"{title}, {windows.pattern_title(k)}") for k in range(count)]


def _contrast_dimensions(dataset: Dataset, settings: Settings) -> tuple[Dimension, ...]:
    return *_waves("shape", "Shape", _COUNT), Dimension("contrast", "scaled log", "Contrast")


def _layout_dimensions(dataset: Dataset, settings: Settings) -> tuple[Dimension, ...]:
    colours = [*_waves("cb", "Blue", _COLOUR_COUNT), *_waves("cr", "Red", _COLOUR_COUNT)]
    own = [wave for name, *_ in own_channels(settings) for wave in _waves(f"{name}_", name, _COLOUR_COUNT)]
    colours = own or colours
    return *_waves("y", "Light", _COUNT), *(colours if in_colour(settings) else ()), _DOWN, _OUT


def _corners(shrink: int, picture: Picture, settings: Settings) -> np.ndarray:
    planes, stride = _planes(picture, settings, shrink)
    was_shrunk = len(planes[0]) < len(decoded(picture, settings))
    return windows.window_corners(planes[0].shape, stride) * (shrink if was_shrunk else 1)


def _pattern(place: int, settings: Settings) -> np.ndarray | None:
    return windows.pattern_picture(place) if place < _COUNT else None


CONTRAST = Feature(
    "contrast",
    "Fine shapes",
    "The shape in every 8x8 window, apart from how strong its contrast is, so lighting matters little.",
    ("images",),
    _contrast_bag,
    _contrast_dimensions,
    pattern=_pattern,
    corners=partial(_corners, 1),
)
COARSE = Feature(
    "coarse",
    "Coarse shapes",
    "The same for 16x16 windows, taken either way round, with how far down the image each lies.",
    ("images",),
    _coarse_bag,
    lambda dataset, settings: (*_contrast_dimensions(dataset, settings), _DOWN),
    pattern=_pattern,
    corners=partial(_corners, 2),
)
LAYOUT = Feature(
    "layout",
    "Layout",
    "The light, colour and texture of every 8x8 window with its place, the same for a mirrored image.",
    ("images",),
    _layout_bag,
    _layout_dimensions,
    pattern=_pattern,
    corners=partial(_corners, 1),
)
