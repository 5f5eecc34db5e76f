"""What each image file is like. A file is decoded for this once; after that its digest recalls it."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec
import numpy as np
from msgspec.structs import replace
from PIL import Image

from klgui.core import cache, helpers
from klgui.core.errors import KlguiError
from klgui.core.limits import MAX_PIXELS
from klgui.core.parallel import blocks, job_count, parallel_map
from klgui.core.progress import Progress
from klgui.data.images import kept
from klgui.data.images.decoding import Raster, UnusableImageError, decoded
from klgui.data.images.files import content_digest, read_again, read_file
from klgui.data.images.pictures import raster_sketch

_SMALL_FILE, _FILE_SECONDS = 2**18, 0.001  # its bytes, and the time to decode one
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
    sketch: bytes = b""
    channels: tuple[str, ...] = ()  # where it is neither grey nor RGB
    spans: tuple[tuple[float, float], ...] = ()  # each one's lowest and highest count
    projected: bool = False
    scientific: bool = False

    @property
    def extent(self) -> tuple[int, int]:
        return self.width, self.height


class Surveyed(NamedTuple):
    facts: Facts
    digest: str


def survey(root: Path, paths: Sequence[Path], projection: str | None, progress: Progress) -> list[Surveyed]:
    key = cache.digest("image facts", str(root.resolve()), Facts.__struct_fields__, MAX_PIXELS, projection)
    kept.forget(unless_below=0.5)
    known: dict[str, Facts] = {}
    if entry := cache.load(key):
        with suppress(msgspec.DecodeError, KeyError):
            known = msgspec.msgpack.decode(entry["facts"].tobytes(), type=dict[str, Facts])

    # Hashing small files is quickest on one thread, as threads would only queue for the interpreter.
    hashing, decoding = progress.parts(1, 1 if known else 8)
    helpers.start((len(paths) - len(known)) * _FILE_SECONDS, __name__)
    digests: list[str] = []
    faults: dict[int, Facts] = {}
    large = set[str]()
    for place, path in enumerate(hashing.each(paths)):
        try:
            digests.append(content_digest(data := read_file(path)))
            if len(data) > _SMALL_FILE:
                large.add(digests[-1])
        except UnusableImageError as error:
            digests.append("")
            faults[place] = Facts(str(error))

    new = [(d, path) for d, path in dict(zip(digests, paths, strict=True)).items() if d and d not in known]
    if new:
        parts = blocks(len(new), min(len(new) // (16 * job_count()), 64))
        looking = partial(_facts, large=large, projection=projection, progress=progress)
        for found in parallel_map(looking, [new[part] for part in parts], decoding):
            known.update(found)
        sound = {d: known[d] for d in digests if d and not known[d].fault}  # a fault may pass
        cache.store(key, {"facts": np.frombuffer(msgspec.msgpack.encode(sound), np.uint8)})
    return [Surveyed(faults.get(place) or known[digest], digest) for place, digest in enumerate(digests)]


def _facts(
    files: Sequence[tuple[str, Path]], large: set[str], projection: str | None, progress: Progress
) -> dict[str, Facts]:
    """Large files stay in this process, which decodes one huge image at a time. Threads serve them well."""
    job, small = partial(_looked_at, files, projection, kept.room()), large.isdisjoint(dict(files))
    answer = helpers.elsewhere(lambda: job, progress) if small else None
    found, rasters = answer or job(progress)
    for key, raster in rasters.items():
        kept.keep(key, raster)
    return found


def _looked_at(
    files: Sequence[tuple[str, Path]], projection: str | None, room: int, progress: Progress | None = None
) -> tuple[dict[str, Facts], dict[kept.Key, Raster]]:
    """Each file's facts, and up to `room` bytes of rasters that are worth keeping."""
    found, rasters, progress = {}, {}, progress or Progress()
    for digest, path in files:
        progress.check()
        try:
            with decoded(path, read_again(path, digest), None, projection) as raster:
                found[digest] = _described(raster)
                if (size := kept.size_of(raster)) <= room:
                    rasters[digest, projection if raster.scientific else None] = kept.detached(raster)
                    room -= size
        except UnusableImageError as error:
            found[digest] = Facts(str(error))
        except MemoryError:
            text = f"There is not enough free memory to read {path}."
            raise KlguiError(text, "not_enough_memory") from None
    return found, rasters


def _described(raster: Raster) -> Facts:
    if raster.visible is not None and not raster.visible.any():
        coded = np.asarray(raster.values).dtype != np.uint8
        return Facts("all its values are missing, or beyond 1e30" if coded else "it is fully transparent")
    values = np.atleast_3d(np.asarray(raster.values))
    if raster.visible is not None:
        values = values[raster.visible][:, None]
    facts = Facts("", *raster.original, False, raster.more_pages, raster.visible is not None)
    facts = replace(facts, projected=raster.projected, scientific=raster.scientific)
    if raster.channels:
        lows, highs = values.min((0, 1)).astype(float).tolist(), values.max((0, 1)).astype(float).tolist()
        return replace(facts, channels=raster.channels, spans=tuple(zip(lows, highs, strict=True)))
    if not isinstance(raster.values, Image.Image):
        whole = values.dtype.kind != "f"
        widened = whole and values.itemsize > 1 and not ((values % 257).any() and (values % 256).any())
        facts = replace(facts, lowest=float(values.min()), highest=float(values.max()))
        facts = replace(facts, depth="integer" if whole else "float", widened=widened)
    return replace(facts, colour=_has_colour(values, _TINT * facts.highest), sketch=raster_sketch(raster))


def _has_colour(values: np.ndarray, tolerance: float) -> bool:
    if values.shape[2] == 1:
        return False
    middle = slice(len(values) // 2, len(values) // 2 + 1)  # which settles most colour images
    for rows in (middle, *blocks(len(values), 2**18 // values.shape[1])):
        red, green, blue = np.moveaxis(values[rows], 2, 0)
        spread = np.maximum(np.maximum(red, green), blue) - np.minimum(np.minimum(red, green), blue)
        if float(spread.max()) > tolerance:
            return True
    return False
