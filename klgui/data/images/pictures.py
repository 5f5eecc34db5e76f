"""Images as samples: pixels on demand, from a file or from memory."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
from PIL import Image

from klgui.core import cache
from klgui.core.errors import KlguiError
from klgui.data.dataset import Picture
from klgui.data.images.decoding import Raster, UnusableImageError, decoded, fitted
from klgui.data.images.files import read_again

Levels = tuple[float, float]  # the values of black and white

SKETCH_SIDE = 16

_LUMA = np.array([0.299, 0.587, 0.114], np.float32)  # as in Pillow's convert("L")


@dataclass(frozen=True, slots=True)
class FilePicture:
    path: Path
    file_digest: str
    levels: Levels | None = None  # for more than 8 bits
    hidden: tuple[int, ...] = ()  # of red, green and blue: those that are not measured, and read as 0
    sketch: bytes = field(default=b"", repr=False)  # from `raster_sketch`; it saves decoding the file again

    @property
    def digest(self) -> str:
        options = [option for option in (self.levels, self.hidden) if option]
        return cache.digest(self.file_digest, *options) if options else self.file_digest

    def pixels(self, size: int | None, colour: bool) -> np.ndarray:
        try:
            with decoded(self.path, read_again(self.path, self.file_digest), size) as raster:
                pixels = _pixels(raster, colour or bool(self.hidden), self.levels)
        except UnusableImageError as error:
            raise KlguiError(f"{self.path} cannot be used: {error}.", "damaged_file") from None
        if not self.hidden:
            return pixels
        pixels[..., self.hidden] *= 0
        return pixels if colour else (pixels @ _LUMA)[..., None]


@dataclass(frozen=True, eq=False)
class ArrayPicture:
    values: np.ndarray  # uint8, (height, width) or (height, width, 3)

    @cached_property
    def digest(self) -> str:
        return cache.digest(self.values)

    def pixels(self, size: int | None, colour: bool) -> np.ndarray:
        image = Image.fromarray(self.values)
        return _pixels(Raster(image, None, fitted(image.size, size), image.size), colour)


def grey_sketch(picture: Picture) -> np.ndarray:
    """Float16: the grey levels (0-255) of a 16 x 16 thumbnail, and then the picture's shorter side."""
    if isinstance(picture, FilePicture) and picture.sketch:
        return np.frombuffer(picture.sketch, np.float16)
    return _sketch(picture.pixels(None, False))


def raster_sketch(raster: Raster) -> bytes:
    """The same for a file that is decoded anyway. Empty above 8 bits, where white is not yet known."""
    return _sketch(_pixels(raster, False)).tobytes() if isinstance(raster.values, Image.Image) else b""


def _sketch(grey: np.ndarray) -> np.ndarray:
    small = Image.fromarray(np.fmax(grey[..., 0], 0)).resize((SKETCH_SIDE,) * 2, Image.Resampling.BILINEAR)
    return np.append(np.asarray(small), min(grey.shape[:2])).astype(np.float16)


def _pixels(raster: Raster, colour: bool, levels: Levels | None = None) -> np.ndarray:
    values = raster.values
    if isinstance(values, Image.Image):
        if not colour and values.mode != "L":
            values = values.convert("L")
        if raster.visible is None:
            pixels = np.atleast_3d(np.asarray(_resized(values, raster.size))).astype(np.float32)
        else:
            pixels = _visible_resized(np.atleast_3d(np.asarray(values)), raster)
    else:
        black, white = levels or (0.0, 255.0)
        pixels = (_visible_resized(values, raster) - np.float32(black)) / np.float32((white - black) / 255)
        if not colour and pixels.shape[2] == 3:
            pixels = (pixels @ _LUMA)[..., None]
        pixels = pixels.clip(0.0, 255.0)
    return pixels.repeat(3, axis=2) if colour and pixels.shape[2] == 1 else pixels


def _resized(image: Image.Image, size: tuple[int, int]) -> Image.Image:
    # A bilinear mean has no negative weights, so it makes no values that lie outside the image's own.
    return image if image.size == size else image.resize(size, Image.Resampling.BILINEAR, reducing_gap=3.0)


def _visible_resized(values: np.ndarray, raster: Raster) -> np.ndarray:
    """Resized in floating point, each new pixel a mean of visible ones alone; NaN where there are none."""

    def resized(plane: np.ndarray) -> np.ndarray:
        return np.asarray(_resized(Image.fromarray(plane.astype(np.float32)), raster.size))

    planes = np.moveaxis(values, 2, 0)
    if raster.visible is None:
        return np.dstack([resized(plane) for plane in planes])
    sums = np.dstack([resized(np.where(raster.visible, plane, 0)) for plane in planes])
    weights = resized(raster.visible)[..., None]
    means = np.divide(sums, weights, out=np.full_like(sums, np.nan), where=weights >= weights.max() / 2)
    return means.clip(0.0, 255.0) if values.dtype == np.uint8 else means
