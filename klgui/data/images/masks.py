"""Masks: which pixels of an image belong to an object, and to which of its parts."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from PIL import Image

from klgui.core import cache
from klgui.core.errors import KlguiError
from klgui.data.images.decoding import UnusableImageError, decoded
from klgui.data.images.files import read_again, read_file
from klgui.data.plan import MaskValues
from klgui.data.samples import Box


@dataclass(frozen=True, slots=True)
class Mask:
    files: tuple[tuple[Path, str], ...]  # each with its digest
    values: MaskValues
    use: str  # as the setting `masks` says
    region: int = 0  # the one of a label mask that a sample is

    @property
    def digest(self) -> str:
        """Empty where it is no input."""
        digests = [digest for _, digest in self.files]
        return "" if self.use == "where" else cache.digest(digests, self.values, self.use, self.region)

    def parts(self, box: Box | None, size: tuple[int, int]) -> np.ndarray:
        """At that width and height: 0 for the background, and from 1 on for the parts."""
        labels = _labels(self.files, self.values, self.use == "regions")
        labels = labels[box[1] : box[3], box[0] : box[2]] if box else labels
        labels = labels == self.region if self.region else labels
        return np.asarray(Image.fromarray(labels.astype(np.int32)).resize(size, Image.Resampling.NEAREST))

    def regions(self) -> list[tuple[int, Box, int]]:
        """Each one's number, box and value in the file."""
        from scipy.ndimage import find_objects

        labels, values = _labels(self.files, self.values, True), _values(self.files)
        found = ((number, at) for number, at in enumerate(find_objects(labels), 1) if at)
        return [
            (number, (x.start, y.start, x.stop, y.stop), int(values[y, x][labels[y, x] == number][0]))
            for number, (y, x) in found
        ]


def values_of(path: Path, data: bytes | None = None) -> np.ndarray:
    """A whole number for each pixel; a colour counts as one number."""
    with decoded(path, data or read_file(path), 2**16, "max") as raster:
        values = np.nan_to_num(np.atleast_3d(np.asarray(raster.values))).round().astype(np.int64)
    values = values if raster.visible is None else values * raster.visible[..., None]
    grey = values.shape[2] != 3 or (values == values[..., :1]).all()
    return values[..., 0] if grey else values @ [2**16, 2**8, 1]


def as_parts(values: np.ndarray, known: MaskValues) -> np.ndarray:
    """A soft edge goes to the nearest value."""
    levels = np.array([known.background, *known.parts])
    distinct, inverse = np.unique(values, return_inverse=True)
    if not known.parts:
        return (distinct != known.background)[inverse].astype(np.int32)
    shifts = [16, 8, 0] if max(levels.max(), distinct.max()) >= 2**16 else [0]
    own, usual = ((v[:, None] >> shifts) % (256 if len(shifts) > 1 else 2**62) for v in (distinct, levels))
    return np.abs(own[:, None] - usual).sum(axis=2).argmin(axis=1).astype(np.int32)[inverse]


def _values(files: Sequence[tuple[Path, str]]) -> np.ndarray:
    try:
        return np.maximum.reduce([values_of(path, read_again(path, digest)) for path, digest in files])
    except (UnusableImageError, ValueError) as error:
        raise KlguiError(f"The mask {files[0][0]} cannot be used: {error}.", "damaged_file") from None


@lru_cache(8)
def _labels(files: tuple[tuple[Path, str], ...], known: MaskValues, as_regions: bool) -> np.ndarray:
    """With parts, a region is a patch of one of them. Without, each value is a region."""
    values = _values(files)
    if not as_regions:
        return as_parts(values, known)
    if known.parts:
        from skimage.measure import label

        return label(as_parts(values, known))
    return (np.unique(values, return_inverse=True)[1] + 1) * (values != known.background)
