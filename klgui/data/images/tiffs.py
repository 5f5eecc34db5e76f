"""Scientific TIFF: any number of channels, any depth and byte order, with depth and time reduced by rule."""

import io
import logging
import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from klgui.core.limits import MAX_CHANNELS, MAX_PIXELS

MAX_BYTES = 8 * MAX_PIXELS  # of a file's values, unpacked

_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_WHITE_IS_ZERO, _BLACK_IS_ZERO, _RGB = 0, 1, 2
_ALPHA = (1, 2)  # kinds of extra sample
# For each value of the orientation tag: whether to transpose, and then the steps down and across.
_UPRIGHT = {
    2: (0, 1, -1),
    3: (0, -1, -1),
    4: (0, -1, 1),
    5: (1, 1, 1),
    6: (1, 1, -1),
    7: (1, -1, -1),
    8: (1, -1, 1),
}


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


def scientific_planes(data: bytes, projection: str) -> Planes | None:
    """None for what is no TIFF, or a plain one of 8 bits, which Pillow reads in all its colour spaces."""
    if not data.startswith(_SIGNATURES):
        return None
    import tifffile

    logging.getLogger("tifffile").setLevel(logging.CRITICAL)
    with tifffile.TiffFile(io.BytesIO(data)) as file:
        series = file.series[0]
        page, sizes = series.keyframe, dict(zip(series.axes, series.shape, strict=True))
        alpha = len(page.extrasamples) > 0 and page.extrasamples[-1] in _ALPHA
        samples = page.samplesperpixel - alpha
        is_rgb = page.photometric == _RGB and samples == 3
        stacked = any(sizes.get(axis, 1) > 1 for axis in "CZT")
        plain = page.bitspersample in range(9) and series.dtype.kind != "i" and (samples == 1 or is_rgb)
        if page.photometric not in (_WHITE_IS_ZERO, _BLACK_IS_ZERO, _RGB) or isinstance(
            page.bitspersample, tuple
        ):
            plain = True  # a palette, CMYK or the like
        if (plain and not stacked) or series.dtype.kind not in "buif":
            return None
        count = sizes.get("C", 1) * samples
        if sizes["X"] * sizes["Y"] > MAX_PIXELS:
            raise TooLargeError(f"{MAX_PIXELS // 10**6} million pixels")
        if count > MAX_CHANNELS:
            raise TooLargeError(f"{MAX_CHANNELS} channels")
        stack = _stack(series, stacked)
        names = () if count == 1 or (is_rgb and count == 3) else _names(file, count)
        more_pages = len(file.series) > 1 or any(
            size > 1 for axis, size in sizes.items() if axis not in "ZCYXS"
        )
        orientation = page.tags.valueof(274, 1)
        white = (
            2**page.bitspersample - 1 if page.photometric == _WHITE_IS_ZERO and stack.dtype.kind == "u" else 0
        )
    visible = stack[..., -1].max(axis=(0, 1)) > 0 if alpha else None
    values = _projected(white - stack[..., :samples] if white else stack[..., :samples], projection)
    values = np.moveaxis(values, 0, 2).reshape(*values.shape[1:3], count)
    if values.dtype.kind == "f":
        values = values.astype(np.float32)
        visible = np.isfinite(values).all(2) & (True if visible is None else visible)
    visible = None if visible is None or visible.all() else upright(visible, orientation)
    return Planes(upright(values, orientation), names, visible, len(stack) > 1, more_pages)


def _stack(series: Any, stacked: bool) -> np.ndarray:
    """Shape (depth, channels, height, width, samples), at the first place on every other axis."""
    source = series if stacked else series.keyframe  # a long film is not decoded for its first frame
    if source.nbytes > MAX_BYTES:
        raise TooLargeError(f"{MAX_BYTES // 10**6} MB of values")
    values = source.asarray(maxworkers=1)[
        tuple(slice(None) if axis in "ZCYXS" else 0 for axis in source.axes)
    ]
    axes = [axis for axis in source.axes if axis in "ZCYXS"]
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
    from xml.etree import ElementTree

    names: list[str] = []
    if file.is_ome:
        channels = ElementTree.fromstring(file.ome_metadata).iterfind("{*}Image[1]/{*}Pixels/{*}Channel")
        names = [channel.get("Name", "") for channel in channels]
    elif file.is_imagej:
        labels = file.imagej_metadata.get("Labels")
        names = labels[:count] if isinstance(labels, list) else []
    # Commas and colons part the names in settings.
    names = [" ".join(re.sub(r'[,:"]', " ", name.partition("\n")[0]).split())[:60] for name in names]
    return (
        tuple(names)
        if len(names) == len(set(map(str.casefold, filter(None, names)))) == count
        else numbered(count)
    )


def upright(values: np.ndarray, orientation: int) -> np.ndarray:
    transpose, down, across = _UPRIGHT.get(orientation, (0, 1, 1))
    return (values.swapaxes(0, 1) if transpose else values)[::down, ::across]
