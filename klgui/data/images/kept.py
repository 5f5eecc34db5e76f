"""Small images stay decoded in memory, since every view and every split asks for them again."""

import threading
from dataclasses import replace

from PIL import Image, ImageFile

from klgui.data.images.decoding import Raster, fitted

BUDGET = 128 * 2**20
_MOST_PIXELS = 2**20

Key = tuple[str, str | None]  # a file's digest, and the projection under which it is read

_rasters: dict[Key, Raster] = {}
_lock = threading.Lock()
_size = 0


def recall(key: Key, side: int | None) -> Raster | None:
    """The same as decoding the file for that side would give."""
    if (raster := _rasters.get(key)) is None:
        return None
    raster = replace(raster, size=fitted(raster.original, side))
    return raster if _is_whole(raster) else None


def room() -> int:
    return BUDGET - _size


def size_of(raster: Raster) -> int:
    """In bytes; more than the budget for one that is never kept."""
    image = raster.values
    if isinstance(image, Image.Image) and image.width * image.height <= _MOST_PIXELS and _is_whole(raster):
        depth = (1 if image.mode == "L" else 4) + (raster.visible is not None)
        return 1000 + image.width * image.height * depth
    return BUDGET + 1


def detached(raster: Raster) -> Raster:
    """With no file and no decoder behind its image."""
    image = raster.values
    return replace(raster, values=image.copy()) if isinstance(image, ImageFile.ImageFile) else raster


def keep(key: Key, raster: Raster) -> None:
    """Until the budget is spent. Runs take all images in turn, so dropping the oldest would miss each."""
    global _size
    with _lock:
        if (size := size_of(raster)) <= room() and key not in _rasters:
            _rasters[key] = detached(raster)
            _size += size


def forget(unless_below: float = 0.0) -> None:
    """Empty the store, unless less than that share of the budget is spent."""
    global _size
    with _lock:
        if _size >= unless_below * BUDGET:
            _rasters.clear()
            _size = 0


def _is_whole(raster: Raster) -> bool:
    """A JPEG that is wanted at a quarter of its size or less is decoded reduced, to other values."""
    return any(4 * wanted > own for wanted, own in zip(raster.size, raster.original, strict=True))
