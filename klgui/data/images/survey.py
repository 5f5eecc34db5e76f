"""What each image file is like. A file is decoded for this once; after that its digest recalls it."""

import hashlib
import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec
import numpy as np
from PIL import Image

from klgui.core import cache
from klgui.core.errors import KlguiError
from klgui.core.limits import MAX_PIXELS
from klgui.core.parallel import blocks, job_count, parallel_map
from klgui.core.progress import Progress
from klgui.data.images.decoding import Raster, UnusableImageError, decoded

_MAX_FILE_BYTES = 8 * MAX_PIXELS  # four channels of 16 bits, uncompressed
_TINT = 3 / 255  # lossy formats leave this much colour in a grey image


class Facts(msgspec.Struct, frozen=True, array_like=True):
    fault: str = ""
    width: int = 0
    height: int = 0
    colour: bool = False
    more_pages: bool = False
    transparent: bool = False
    depth: Literal["byte", "integer", "float"] = "byte"
    lowest: float = 0.0
    highest: float = 255.0
    widened: bool = False  # 8-bit values stretched to 16 bits


class Surveyed(msgspec.Struct, frozen=True):
    facts: Facts
    digest: str = ""
    checksum: int = 0


def survey(root: Path, paths: Sequence[Path], progress: Progress) -> list[Surveyed]:
    key = cache.digest("image facts", str(root.resolve()), Facts.__struct_fields__, MAX_PIXELS)
    known: dict[str, Facts] = {}
    if entry := cache.load(key):
        with suppress(msgspec.DecodeError, KeyError):
            known = msgspec.msgpack.decode(entry["facts"].tobytes(), type=dict[str, Facts])

    def one(path: Path) -> Surveyed:
        progress.check()
        try:
            if path.stat().st_size > _MAX_FILE_BYTES:
                return Surveyed(Facts(f"it is over the limit of {_MAX_FILE_BYTES // 10**6} MB"))
            data = path.read_bytes()
            digest = hashlib.sha256(data).hexdigest()[:32]
            return Surveyed(known.get(digest) or _facts(path, data), digest, zlib.crc32(data))
        except OSError as error:
            return Surveyed(Facts(f"it cannot be read ({error.strerror})"))
        except MemoryError:
            raise KlguiError(f"There is not enough free memory to read {path}.") from None

    parts = blocks(len(paths), min(len(paths) // (16 * job_count()), 128))
    done = parallel_map(lambda part: [one(path) for path in paths[part]], parts, progress)
    files = [file for part in done for file in part]
    found = {file.digest: file.facts for file in files if file.digest}
    if not found.keys() <= known.keys():
        cache.store(key, {"facts": np.frombuffer(msgspec.msgpack.encode(found), np.uint8)})
    return files


def _facts(path: Path, data: bytes) -> Facts:
    if not data:
        return Facts("it is empty")
    try:
        with decoded(path, data, None) as raster:
            return _described(raster)
    except UnusableImageError as error:
        return Facts(str(error))


def _described(raster: Raster) -> Facts:
    if raster.visible is not None and not raster.visible.any():
        return Facts("it is fully transparent")
    values = np.atleast_3d(np.asarray(raster.values))
    if raster.visible is not None:
        values = values[raster.visible][:, None]
    facts = Facts("", *raster.original, False, raster.more_pages, raster.visible is not None)
    if not isinstance(raster.values, Image.Image):
        whole = values.dtype.kind != "f"
        facts = msgspec.structs.replace(
            facts,
            depth="integer" if whole else "float",
            lowest=float(values.min()),
            highest=float(values.max()),
            widened=whole and not ((values % 257).any() and (values % 256).any()),
        )
    return msgspec.structs.replace(facts, colour=_has_colour(values, _TINT * facts.highest))


def _has_colour(values: np.ndarray, tolerance: float) -> bool:
    if values.shape[2] == 1:
        return False
    for rows in blocks(len(values), 2**18 // values.shape[1]):
        red, green, blue = np.moveaxis(values[rows], 2, 0)
        spread = np.maximum(np.maximum(red, green), blue) - np.minimum(np.minimum(red, green), blue)
        if int(spread.max()) > tolerance:
            return True
    return False
