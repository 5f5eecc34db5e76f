"""Scientific TIFF: any number of channels, any depth and byte order, with depth and time reduced by rule."""

import io
import logging
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from klgui.core.limits import MAX_CHANNELS, MAX_PIXELS

MAX_BYTES = 8 * MAX_PIXELS  # of a file's values, unpacked

_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_WHITE_IS_ZERO, _BLACK_IS_ZERO, _RGB, _PALETTE = 0, 1, 2, 3
_NO_VALUE_TAG = 42113  # as GDAL writes it
# Compressions: JPEG 2000 under four numbers, LERC, PNG, WebP under two, and JPEG XL under two.
_BEYOND_PILLOW = (33003, 33004, 33005, 34712, 34887, 34933, 34927, 50001, 50002, 52546)
_ALPHA = (1, 2)  # kinds of extra sample


class TooLargeError(Exception):
    """Its message names the limit."""


@dataclass(frozen=True)
class Planes:
    values: np.ndarray  # (height, width, channels), in the file's own counts
    channels: tuple[str, ...]  # empty for grey and for plain RGB
    visible: np.ndarray | None
    projected: bool  # it had several slices in depth
    more_pages: bool  # it had several time points, or other pages


def numbered(count: int) -> tuple[str, ...]:
    return tuple(f"channel {number}" for number in range(1, count + 1))


def planes_of(values: np.ndarray, no_value: float | None = None) -> Planes:
    """Of an array (height, width, channels). Its codes for no value are not visible."""
    values = values.astype(np.uint8) * np.uint8(255) if values.dtype == bool else values
    missing = np.zeros(values.shape, bool) if no_value is None else values == no_value
    if values.dtype.kind in "fi" and values.itemsize > 1:
        missing |= (values == -9999) | ~(np.abs(values) < np.float64(1e30))
    # One channel of a colour may well be 0.
    visible = ~np.asarray(missing.all(2) if values.dtype == np.uint8 else missing.any(2))
    values = np.where(missing, 0, values).astype(np.float32) if values.dtype.kind == "f" else values
    names = () if values.shape[2] in (1, 3) else numbered(values.shape[2])
    return Planes(values, names, None if visible.all() else visible, False, False)


def scientific_planes(data: bytes, projection: str) -> Planes | None:
    """None for what is no TIFF, or a plain one of 8 bits, which Pillow reads in all its colour spaces."""
    if not data.startswith(_SIGNATURES):
        return None
    import tifffile

    logging.getLogger("tifffile").setLevel(logging.CRITICAL)
    with tifffile.TiffFile(io.BytesIO(data)) as file:
        series, axes = file.series[0], _axes(file)
        page, sizes = series.keyframe, dict(zip(axes, series.shape, strict=True))
        alpha = len(page.extrasamples) > 0 and page.extrasamples[-1] in _ALPHA
        samples = page.samplesperpixel - alpha
        is_rgb = page.photometric == _RGB and samples == 3
        stacked = any(sizes.get(axis, 1) > 1 for axis in "CZT")
        lut, no_value = _has_lut(file, page), page.nodata if _NO_VALUE_TAG in page.tags else None
        plain = page.bitspersample in range(9) and series.dtype.kind != "i" and (samples == 1 or is_rgb)
        plain = plain and not lut and no_value is None and page.compression not in _BEYOND_PILLOW
        other_colours = page.photometric not in (_WHITE_IS_ZERO, _BLACK_IS_ZERO, _RGB) and not lut  # as CMYK
        plain = plain or other_colours or isinstance(page.bitspersample, tuple)
        if (plain and not stacked) or series.dtype.kind not in "buif":
            return None
        count = sizes.get("C", 1) * samples
        if sizes["X"] * sizes["Y"] > MAX_PIXELS:
            raise TooLargeError(f"{MAX_PIXELS // 10**6} million pixels")
        if count > MAX_CHANNELS:
            raise TooLargeError(f"{MAX_CHANNELS} channels")
        stack = _stack(series, axes) if stacked else _stack(page, page.axes)  # a film is not decoded whole
        names = () if count == 1 or (is_rgb and count == 3) else _names(file, count)
        more_pages = len(file.series) > 1 or any(sizes[axis] > 1 for axis in sizes if axis not in "ZCYXS")
        orientation = page.tags.valueof(274, 1)
        inverted = page.photometric == _WHITE_IS_ZERO and stack.dtype.kind == "u" and not lut
        counts = 2**page.bitspersample - 1 - stack[..., :samples] if inverted else stack[..., :samples]
    values = _projected(counts, projection)
    found = planes_of(np.moveaxis(values, 0, 2).reshape(*values.shape[1:3], count), no_value)
    visible = found.visible
    if alpha and not (opaque := stack[..., -1].max(axis=(0, 1)) > 0).all():
        visible = opaque if visible is None else opaque & visible
    visible = None if visible is None else upright(visible, orientation)
    return Planes(upright(found.values, orientation), names, visible, len(stack) > 1, more_pages)


def _axes(file: Any) -> str:
    """An array that was saved with no names for its axes has its channels on the short one."""
    axes, shape = file.series[0].axes, file.series[0].shape
    if axes != "QYX" or not file.is_shaped or min(shape) == shape[1]:
        return axes
    return "YXC" if shape[2] < shape[0] else "CYX"


def _has_lut(file: Any, page: Any) -> bool:
    """ImageJ keeps the colours that it shows grey values in. Unlike a photo's palette, they are a ramp."""
    if not file.is_imagej or page.photometric != _PALETTE:
        return file.is_imagej and page.photometric == _WHITE_IS_ZERO
    return bool(np.median(np.abs(np.diff(page.colormap.astype(int))).max(axis=0)) < 10 * 257)


def linked_files(path: Path) -> list[Path]:
    """The other files in its folder that its OME description counts as the same image."""
    if ".ome.tif" not in path.name.lower():
        return []
    import tifffile

    # Decoding will say what is wrong.
    with suppress(Exception), tifffile.TiffFile(path, is_ome=False) as file:
        root = ElementTree.fromstring(file.pages.first.description)
        for image in root.iterfind("{*}Image"):
            names = dict.fromkeys(one.get("FileName", "") for one in image.iterfind(".//{*}UUID"))
            if path.name in names:
                return [path.with_name(name) for name in names if name != path.name]
    return []


def joined(path: Path) -> bytes:
    """A file and its `linked_files` as one TIFF."""
    import tifffile

    with tifffile.TiffFile(path) as file:
        own = (one for one in file.series if any(page and page.parent is file for page in one.pages))
        series = next(own)
        if None in series.pages:
            raise ValueError("a file that its OME description links is missing")
        if series.nbytes > MAX_BYTES:
            raise TooLargeError(f"{MAX_BYTES // 10**6} MB of values")
        channels = _names(file, dict(zip(series.axes, series.shape, strict=True)).get("C", 1))
        about, colours = {"axes": series.axes, "channels": channels}, series.keyframe.photometric
        values = series.asarray(maxworkers=1)
        tifffile.imwrite(data := io.BytesIO(), values, photometric=colours, metadata=about)
    return data.getvalue()


def _stack(source: Any, axes: Sequence[str]) -> np.ndarray:
    """Shape (depth, channels, height, width, samples), at the first place on every other axis."""
    if source.nbytes > MAX_BYTES:
        raise TooLargeError(f"{MAX_BYTES // 10**6} MB of values")
    values = source.asarray(maxworkers=1)[tuple(slice(None) if axis in "ZCYXS" else 0 for axis in axes)]
    axes = [axis for axis in axes if axis in "ZCYXS"]
    ordered = values.transpose([axes.index(axis) for axis in "ZCYXS" if axis in axes])
    whole = ordered[tuple(slice(None) if axis in axes else None for axis in "ZCYXS")]
    return whole.astype(np.uint8) * np.uint8(255) if whole.dtype == bool else whole


def _projected(stack: np.ndarray, projection: str) -> np.ndarray:
    if len(stack) == 1 or projection == "middle":
        return stack[len(stack) // 2]
    if projection == "max":
        return stack.max(0)
    mean = stack.mean(0)
    return (mean if stack.dtype.kind == "f" else mean.round()).astype(stack.dtype)


def _names(file: Any, count: int) -> tuple[str, ...]:
    """OME's or ImageJ's, where they are all there and all differ."""
    names: list[str] = []
    if file.is_ome:
        channels = ElementTree.fromstring(file.ome_metadata).iterfind("{*}Image[1]/{*}Pixels/{*}Channel")
        names = [channel.get("Name", "") for channel in channels]
    elif file.is_imagej:
        labels = file.imagej_metadata.get("Labels")
        names = labels[:count] if isinstance(labels, list) else []
    elif file.is_shaped:
        names = [str(name) for name in file.shaped_metadata[0].get("channels", [])]
    # Commas and colons part the names in settings.
    names = [" ".join(re.sub(r'[,:"]', " ", name.partition("\n")[0]).split())[:60] for name in names]
    distinct = len(names) == len(set(map(str.casefold, filter(None, names)))) == count
    return tuple(names) if distinct else numbered(count)


def upright(values: np.ndarray, orientation: int) -> np.ndarray:
    """By the value of the orientation tag."""
    values = values.swapaxes(0, 1) if orientation in (5, 6, 7, 8) else values
    return values[:: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1]
