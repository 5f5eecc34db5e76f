"""An image as a bag of 8x8 windows, each reduced to its first DCT coefficients."""

import math
from functools import cache

import numpy as np

from klgui.core.parameters import Numbers, Parameter, Settings
from klgui.data.dataset import Dataset, Dimension, Picture
from klgui.features.declaration import Feature
from klgui.features.pixels import decoded, in_colour, own_channels

SIDE = 8
WINDOWS_WANTED = 4000
# Of the first coefficient. At 1 / SIDE it is the window's mean, as people read it. Classifiers take it at 1,
# where the transform is orthonormal and one variance floor suits all coefficients.
MEAN_SCALE = "mean_scale"

COEFFICIENTS = Parameter(
    "coefficients",
    "DCT coefficients",
    "How many coefficients describe a window.",
    32,
    numbers=Numbers(int, 1, 64),
)
STRIDE: Parameter[int | None] = Parameter(
    "stride",
    "Window stride",
    "Pixels from one window to the next. By default, what gives about 4,000 windows.",
    None,
    numbers=Numbers(int, 1, 64),
)

# JPEG's order and its full-range YCbCr, here with no offset on the two colour channels.
ZIGZAG = sorted(np.ndindex(SIDE, SIDE), key=lambda f: (sum(f), f[0] if sum(f) % 2 else f[1]))
_TO_YCBCR = np.array(
    [[0.299, 0.587, 0.114], [-0.168736, -0.331264, 0.5], [0.5, -0.418688, -0.081312]], np.float32
)


@cache
def basis() -> np.ndarray:
    """The orthonormal DCT patterns in zig-zag order, shape (64, 64 pixels)."""
    steps = np.arange(SIDE)
    waves = np.cos(np.pi * np.outer(steps, steps + 0.5) / SIDE)
    waves /= np.linalg.norm(waves, axis=1, keepdims=True)
    return np.array([np.outer(waves[down], waves[across]).ravel() for down, across in ZIGZAG], np.float32)


def planes(pixels: np.ndarray, settings: Settings) -> np.ndarray:
    """Shape (channels, height, width): grey, YCbCr or the file's own. Edges repeat to hold a window."""
    height, width, channels = pixels.shape
    flat = pixels.reshape(-1, channels).T
    is_rgb = channels == 3 and not own_channels(settings)
    result = (_TO_YCBCR @ flat if is_rgb else flat).reshape(channels, height, width)
    if min(height, width) < SIDE:
        result = np.pad(result, [(0, 0), (0, max(SIDE - height, 0)), (0, max(SIDE - width, 0))], "edge")
    return result


def stride_for(shape: tuple[int, ...], wanted: int) -> int:
    positions = max(shape[0] - SIDE + 1, 1) * max(shape[1] - SIDE + 1, 1)
    return max(1, round(math.sqrt(positions / wanted)))


def transform(plane: np.ndarray, stride: int, count: int) -> np.ndarray:
    """The first coefficients of a plane's windows, shape (count, windows), row by row."""
    rows, columns = ((side - SIDE) // stride + 1 for side in plane.shape)
    windows = np.empty((SIDE, SIDE, rows, columns), plane.dtype)
    # With every stride-th column brought together first, the windows are copied in whole runs.
    for phase in range(min(stride, SIDE)):
        own, near = windows[:, phase::stride], np.ascontiguousarray(plane[:, phase::stride])
        down, across = near.strides
        own[:] = np.ndarray(own.shape, near.dtype, near, 0, (down, across, stride * down, across))
    return basis()[:count] @ windows.reshape(SIDE * SIDE, -1)


def window_corners(shape: tuple[int, ...], stride: int) -> np.ndarray:
    tops, lefts = (np.arange(0, max(side - SIDE, 0) + 1, stride) for side in shape[:2])
    return np.stack(np.meshgrid(tops, lefts, [SIDE], indexing="ij"), axis=-1).reshape(-1, 3)


def _stride(pixels: np.ndarray, settings: Settings) -> int:
    return STRIDE.read(settings) or stride_for(pixels.shape, WINDOWS_WANTED)


def _count(settings: Settings) -> int:
    """No channel goes without its mean."""
    return max(COEFFICIENTS.read(settings), len(own_channels(settings)))


def _bag(picture: Picture, settings: Settings) -> np.ndarray:
    pixels = decoded(picture, settings)
    stride, count = _stride(pixels, settings), _count(settings)
    channels = planes(pixels, settings)
    parts = [transform(plane, stride, math.ceil(count / len(channels))) for plane in channels]
    for part in parts:
        part[0] *= np.float32(settings[MEAN_SCALE])
    if len(parts) == 1:
        return parts[0].T
    return np.stack(parts, axis=1).reshape(-1, parts[0].shape[1])[:count].T


def _corners(picture: Picture, settings: Settings) -> np.ndarray:
    pixels = decoded(picture, settings)
    return window_corners(pixels.shape, _stride(pixels, settings))


def pattern_title(order: int) -> str:
    down, across = ZIGZAG[order]
    if not down and not across:
        return "mean"
    if down and across:
        return f"checks {across}×{down}"
    return f"left–right wave {across}" if across else f"up–down wave {down}"


def _dimensions(dataset: Dataset, settings: Settings) -> tuple[Dimension, ...]:
    channels = [("y_", "Light"), ("cb_", "Blue"), ("cr_", "Red")] if in_colour(settings) else [("", "Light")]
    channels = [(f"{channel.name}_", channel.name) for channel in own_channels(settings)] or channels
    found = []
    for place in range(_count(settings)):
        order, channel = divmod(place, len(channels))
        prefix, title = channels[channel]
        found.append(Dimension(f"{prefix}dct{order}", "grey levels", f"{title}, {pattern_title(order)}"))
    return tuple(found)


def pattern_picture(order: int, channel: int = 0) -> np.ndarray:
    wave = basis()[order].reshape(SIDE, SIDE, 1)
    tint = np.linalg.inv(_TO_YCBCR)[:, channel]
    return 128 + 110 * wave / np.abs(wave).max() * tint / np.abs(tint).max()


def _pattern(place: int, settings: Settings) -> np.ndarray:
    if channels := own_channels(settings):
        return pattern_picture(place // len(channels))
    return pattern_picture(*divmod(place, 3 if in_colour(settings) else 1))


DCT = Feature(
    "dct",
    "Texture (DCT)",
    "How much of each of a few wave patterns every 8x8 window holds.",
    ("images",),
    _bag,
    _dimensions,
    (COEFFICIENTS, STRIDE),
    pattern=_pattern,
    corners=_corners,
    constants={MEAN_SCALE: 1 / SIDE},
)
