"""From a file's bytes to an upright raster, whatever the format, mode and bit depth."""

import io
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageFile, ImageOps

from klgui.core.limits import MAX_PIXELS
from klgui.data.folders import USUAL_IMAGES
from klgui.data.formats.arrays import holds_picture
from klgui.data.images.dicom import dicom_planes, is_dicom
from klgui.data.images.settings import DEFAULT_SIDE
from klgui.data.images.tiffs import Planes, TooLargeError, planes_of, scientific_planes, upright

# EPS is a program for Ghostscript to run, and Pillow only recognises the others.
_NOT_DECODED = {"EPS", "BUFR", "GRIB", "HDF5", "MPEG", "WMF"}
_LARGE = 16_000_000
_one_large_at_a_time = threading.Lock()
_registering = threading.Lock()


class UnusableImageError(Exception):
    """Its message is the reason that the list of skipped files shows."""


@dataclass(frozen=True)
class Raster:
    values: Image.Image | np.ndarray  # 8-bit L or RGB; or, with more bits, (height, width, channels)
    visible: np.ndarray | None  # (height, width), where any pixel is fully transparent
    size: tuple[int, int]  # the width and height to resize to
    original: tuple[int, int]
    more_pages: bool = False
    channels: tuple[str, ...] = ()  # where it is neither grey nor RGB
    projected: bool = False
    scientific: bool = False  # tifffile read it, so that the projection counts


def is_image(path: Path) -> bool:
    suffix = path.suffix.lower()
    return suffix in USUAL_IMAGES or is_dicom(path) or holds_picture(path) or suffix in _formats()


def fitted(original: tuple[int, int], side: int | None) -> tuple[int, int]:
    scale = (side or min(max(original), DEFAULT_SIDE)) / max(original)
    return max(round(original[0] * scale), 1), max(round(original[1] * scale), 1)


@contextmanager
def decoded(path: Path, data: bytes, side: int | None, projection: str | None) -> Iterator[Raster]:
    """The first page or time point of a file. A JPEG comes reduced to no less than twice `side`.

    `projection` is for slices in depth. It is None for a file that is known to be no scientific image.
    """
    with faults_explained():
        planes = _planes(data, projection) if projection else None
    if planes:
        yield _of_planes(planes, side)
        return
    with faults_explained():
        image = _opened(path, data)
        original = image.size
        if image.width * image.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        width, height = fitted(original, side)
        image.draft(None, (2 * width, 2 * height))
    with _one_large_at_a_time if image.width * image.height > _LARGE else nullcontext():
        with faults_explained():
            # A phone's JPEG carries a depth map or preview as a second picture.
            more_pages = getattr(image, "is_animated", False) and image.format not in ("MPO", "PSD")
            low_bytes = _low_bytes(image, data)
            ImageOps.exif_transpose(image, in_place=True)
            values, visible = _separated(image, low_bytes)
        if (image.width > image.height) != (original[0] > original[1]):
            original = original[::-1]
        yield Raster(values, visible, fitted(original, side), original, more_pages)


def _planes(data: bytes, projection: str) -> Planes | None:
    """Of the files that Pillow cannot read, or would read with a loss."""
    if data.startswith(b"\x93NUMPY"):
        return planes_of(np.atleast_3d(np.load(io.BytesIO(data), allow_pickle=False)))
    return dicom_planes(data) or scientific_planes(data, projection) or _deep_ppm(data)


def _of_planes(planes: Planes, side: int | None) -> Raster:
    values: Image.Image | np.ndarray = planes.values
    height, width, count = planes.values.shape
    if planes.values.dtype == np.uint8 and not planes.channels:
        values = Image.fromarray(planes.values[..., 0] if count == 1 else planes.values)
    size = width, height
    return Raster(
        values,
        planes.visible,
        fitted(size, side),
        size,
        planes.more_pages,
        planes.channels,
        planes.projected,
        True,
    )


def _deep_ppm(data: bytes) -> Planes | None:
    """Pillow keeps only 8 bits of 16-bit colour, which leaves 12-bit data nearly black."""
    if not data.startswith(b"P6"):
        return None
    image = Image.open(io.BytesIO(data), formats=["PPM"])
    (tile,) = image.tile
    if not isinstance(tile.args, tuple) or tile.args[-1] < 256:
        return None
    values = np.frombuffer(data, ">u2", 3 * image.width * image.height, tile.offset).astype(np.uint16)
    return Planes(values.reshape(image.height, image.width, 3), (), None, False, False)


@cache
def _formats() -> dict[str, list[str]]:
    """For each extension, the formats to try: its own first, as a file may be misnamed."""
    with _registering:
        from pillow_heif import register_heif_opener

        register_heif_opener(thumbnails=False)
        Image.MAX_IMAGE_PIXELS = MAX_PIXELS
        warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
        extensions = Image.registered_extensions()
        known = [name for name in Image.ID if name not in _NOT_DECODED]
        return {suffix: [name, *known] for suffix, name in extensions.items() if name in known}


def _opened(path: Path, data: bytes) -> ImageFile.ImageFile:
    return Image.open(io.BytesIO(data), formats=_formats().get(path.suffix.lower(), ["PNG"]))


@contextmanager
def faults_explained() -> Iterator[None]:
    try:
        yield
    except Image.DecompressionBombError:
        raise UnusableImageError(f"it is over the limit of {MAX_PIXELS // 10**6} million pixels") from None
    except TooLargeError as error:
        raise UnusableImageError(f"it is over the limit of {error}") from None
    except Image.UnidentifiedImageError:
        raise UnusableImageError("it is damaged, or not an image in a form that can be read") from None
    except MemoryError:
        raise
    except Exception as error:  # each decoder has its own kinds
        raise UnusableImageError(f"it is damaged ({str(error).strip()})") from None


def _low_bytes(image: Image.Image, data: bytes) -> np.ndarray | None:
    """Of a PNG in 16-bit colour, of which Pillow keeps only the high bytes. They come upright."""
    if image.format != "PNG" or data[24:26] not in (b"\x10\x02", b"\x10\x06"):  # its depth and colour type
        return None
    import imagecodecs

    low = imagecodecs.png_decode(data)[..., :3].astype(np.uint8)
    return upright(low, image.getexif().get(ExifTags.Base.Orientation, 1))


def _separated(
    image: Image.Image, low_bytes: np.ndarray | None
) -> tuple[Image.Image | np.ndarray, np.ndarray | None]:
    """The values, and which of them are visible."""
    values: Image.Image | np.ndarray
    visible = None
    if image.mode[0] in "IF":
        values = np.asarray(image)[..., None]
        if image.mode == "F":
            visible = np.isfinite(values[..., 0])
        elif "transparency" in image.info:
            visible = values[..., 0] != image.info["transparency"]
    else:
        if image.has_transparency_data:
            image = image.convert("RGBA")
            visible = np.asarray(image.getchannel("A")) > 0
        mode = "L" if image.mode in ("1", "L") else "RGB"
        values = image if image.mode == mode else image.convert(mode)
        if low_bytes is not None:
            values = np.asarray(values).astype(np.uint16) << 8 | low_bytes
    return values, None if visible is None or visible.all() else visible
