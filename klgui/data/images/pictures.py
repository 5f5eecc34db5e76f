"""Images as samples: pixels on demand, from a file or from memory."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Self

import numpy as np
from PIL import Image

from klgui.core import cache
from klgui.core.errors import KlguiError
from klgui.core.limits import MAX_IMAGE_SIDE
from klgui.data.images import kept
from klgui.data.images.channels import Channel, as_rgb, with_contrast
from klgui.data.images.decoding import Raster, UnusableImageError, decoded, fitted
from klgui.data.images.files import read_again
from klgui.data.images.masks import Mask
from klgui.data.samples import Box, Picture

Levels = tuple[float, float]  # the values of black and white

SKETCH_SIDE = 16
_KEPT_PIXELS = 50_000_000  # of the images that were last decoded for their tiles
_kept: dict[tuple[str, str | None], Raster] = {}
_keeping = threading.Lock()

LUMA = np.array([0.299, 0.587, 0.114], np.float32)  # as in Pillow's convert("L")


@dataclass(frozen=True, slots=True)
class _InFile:
    path: Path
    file_digest: str
    projection: str | None  # where it is read as a scientific image
    extent: tuple[int, int]  # the file's own width and height
    box: Box | None = field(default=None, kw_only=True)  # of a tile or an object
    mask: Mask | None = field(default=None, kw_only=True)

    def cropped(self, box: Box) -> Self:
        return replace(self, box=box)


@dataclass(frozen=True, slots=True)
class FilePicture(_InFile):
    levels: Levels | None  # for more than 8 bits
    hidden: tuple[int, ...]  # of red, green and blue: those that are not measured, and read as 0
    sketch: bytes = field(repr=False)  # of the whole file, from `raster_sketch`; it saves decoding it again

    @property
    def digest(self) -> str:
        every = self.levels, self.hidden, self.projection, self.box, self.mask and self.mask.digest
        options = list(filter(None, every))
        return cache.digest(self.file_digest, *options) if options else self.file_digest

    def pixels(self, size: int | None, colour: bool) -> np.ndarray:
        with _raster(self, size) as raster:
            pixels = _pixels(raster, colour or bool(self.hidden), self.levels)
        if not self.hidden:
            return pixels
        pixels[..., self.hidden] *= 0
        return pixels if colour else (pixels @ LUMA)[..., None]


@dataclass(frozen=True, slots=True)
class ChannelPicture(_InFile):
    """A file with channels of its own. In colour a pixel has a value for each, and in grey their mean."""

    channels: tuple[Channel, ...]
    places: tuple[int, ...]  # of those in the file

    @property
    def digest(self) -> str:
        ranges = [channel[1:] for channel in self.channels]
        further = *(self.box or ()), *filter(None, [self.mask and self.mask.digest])
        return cache.digest(self.file_digest, ranges, self.places, self.projection, *further)

    def pixels(self, size: int | None, colour: bool) -> np.ndarray:
        with _raster(self, size) as raster:
            counts = _visible_resized(np.asarray(raster.values)[..., self.places].astype(np.float32), raster)
        low, high = np.array([channel[1:] for channel in self.channels], np.float32).T
        pixels = ((counts - low) * (255 / (high - low))).clip(0.0, 255.0)
        return pixels if colour else pixels.mean(2, keepdims=True)


StoredPicture = FilePicture | ChannelPicture


@contextmanager
def _raster(picture: _InFile, size: int | None) -> Iterator[Raster]:
    path = picture.path
    try:
        if picture.box:
            yield _limited(_cropped(_whole(picture), picture.box, size), picture)
            return
        key = picture.file_digest, picture.projection
        if known := kept.recall(key, size):
            yield _limited(known, picture)
            return
        with decoded(path, read_again(path, picture.file_digest), size, picture.projection) as raster:
            kept.keep(key, raster)
            yield _limited(raster, picture)
    except UnusableImageError as error:
        raise KlguiError(f"{path} cannot be used: {error}.", "damaged_file") from None


def _limited(raster: Raster, picture: _InFile) -> Raster:
    """Without what lies outside its mask, where that is asked for and would leave something."""
    if not picture.mask or picture.mask.use not in ("limit", "regions"):
        return raster
    size = raster.values.size if isinstance(raster.values, Image.Image) else raster.original
    inside = picture.mask.parts(picture.box, size) > 0
    inside = inside if raster.visible is None else inside & raster.visible
    return replace(raster, visible=inside) if inside.any() else raster


def _whole(picture: _InFile) -> Raster:
    """At its own resolution. The latest are kept, so that a file is not decoded again for each tile."""
    key = picture.file_digest, picture.projection
    with _keeping:
        raster = _kept.pop(key, None)
        if raster is None:
            data = read_again(picture.path, picture.file_digest)
            with decoded(picture.path, data, max(picture.extent), picture.projection) as raster:
                if isinstance(raster.values, Image.Image):
                    raster.values.load()
        _kept[key] = raster
        # Two always stay, since threads may be at work on neighbouring images.
        while len(_kept) > 64 or (
            len(_kept) > 2 and sum(np.prod(r.size) for r in _kept.values()) > _KEPT_PIXELS
        ):
            del _kept[next(iter(_kept))]
    return raster


def _cropped(whole: Raster, box: Box, size: int | None) -> Raster:
    left, top, right, bottom = box
    part, extent = (slice(top, bottom), slice(left, right)), (right - left, bottom - top)
    values = whole.values.crop(box) if isinstance(whole.values, Image.Image) else whole.values[part]
    visible = None if whole.visible is None or whole.visible[part].all() else whole.visible[part]
    return replace(whole, values=values, visible=visible, size=fitted(extent, size), original=extent)


def preview(picture: Picture, size: int | None) -> np.ndarray:
    """Grey or RGB on a 0-255 scale, for a thumbnail. Images above 8 bits get automatic contrast."""
    pixels = picture.pixels(size, True)
    if isinstance(picture, ChannelPicture):
        return as_rgb(with_contrast(pixels))
    if isinstance(picture, FilePicture) and picture.levels:
        # One stretch for red, green and blue keeps the colours.
        return with_contrast(pixels.reshape(len(pixels), -1, 1)).reshape(pixels.shape)
    return as_rgb(pixels)


def full_size(picture: Picture) -> dict[str, np.ndarray]:
    """For showing one sample: all channels together and then each by itself, at the file's own size."""
    size = None
    if isinstance(picture, _InFile):
        with _raster(picture, None) as raster:
            size = min(max(raster.original), MAX_IMAGE_SIDE)
    if not isinstance(picture, ChannelPicture):
        return {"All channels": preview(picture, size)}
    pixels = with_contrast(picture.pixels(size, True))
    singles = {channel.name: pixels[..., [place]] for place, channel in enumerate(picture.channels)}
    return {"All channels": as_rgb(pixels), **singles}


@dataclass(frozen=True, eq=False)
class ArrayPicture:
    values: np.ndarray  # uint8, (height, width) or (height, width, channels)

    @cached_property
    def digest(self) -> str:
        return cache.digest(self.values)

    @property
    def extent(self) -> tuple[int, int]:
        return self.values.shape[1], self.values.shape[0]

    def cropped(self, box: Box) -> "ArrayPicture":
        return ArrayPicture(self.values[box[1] : box[3], box[0] : box[2]].copy())

    def pixels(self, size: int | None, colour: bool) -> np.ndarray:
        if self.values.shape[2:] not in ((), (3,)):
            planes = [ArrayPicture(plane).pixels(size, False) for plane in np.moveaxis(self.values, 2, 0)]
            return np.dstack(planes) if colour else np.mean(planes, axis=0)
        if self.values.ndim == 2 and fitted(self.extent, size) == self.extent:  # PIL would only copy it
            return self.values[..., None].astype(np.float32).repeat(3 if colour else 1, axis=2)
        image = Image.fromarray(self.values)
        return _pixels(Raster(image, None, fitted(image.size, size), image.size), colour)


def grey_sketch(picture: Picture) -> np.ndarray:
    """Float16: the grey levels (0-255) of a 16 x 16 thumbnail, and then the picture's shorter side."""
    if isinstance(picture, FilePicture) and picture.sketch and not picture.box:
        return np.frombuffer(picture.sketch, np.float16)
    return _sketch(picture.pixels(None, False))


def raster_sketch(raster: Raster) -> bytes:
    """The same for a file that is decoded anyway. Empty above 8 bits, where white is not yet known."""
    return _sketch(_pixels(raster, False)).tobytes() if isinstance(raster.values, Image.Image) else b""


def _sketch(grey: np.ndarray) -> np.ndarray:
    small = _resizing(grey.shape[0]) @ np.fmax(grey[..., 0], 0) @ _resizing(grey.shape[1]).T
    return np.append(small, min(grey.shape[:2])).astype(np.float16)


@lru_cache(256)
def _resizing(side: int) -> np.ndarray:
    """Pillow's bilinear resizing to a sketch's side as a matrix, which takes a third of the time."""
    identity = Image.fromarray(np.eye(side, dtype=np.float32))
    return np.asarray(identity.resize((side, SKETCH_SIDE), Image.Resampling.BILINEAR))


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
            pixels = (pixels @ LUMA)[..., None]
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
    enough = (weights >= weights.max() / 2) & (weights > 0)
    means = np.divide(sums, weights, out=np.full_like(sums, np.nan), where=enough)
    return means.clip(0.0, 255.0) if values.dtype == np.uint8 else means
