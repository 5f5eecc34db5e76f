"""Images into square tiles, at each image's own resolution."""

from typing import Any

import numpy as np
from msgspec import structs

from klgui.core.diagnostics import SetOption
from klgui.core.errors import KlguiError
from klgui.core.limits import MAX_PIECES
from klgui.core.progress import Progress
from klgui.core.text import counted, listed
from klgui.data.dataset import Dataset
from klgui.data.images.settings import DEFAULT_SIDE, SIZE
from klgui.data.import_log import ImportLog
from klgui.data.samples import Piece, Sample
from klgui.data.settings import TILE


def cut_tiles(dataset: Dataset, side: int, log: ImportLog, progress: Progress) -> list[Sample]:
    """Whole squares of `side` pixels, row by row from the top left."""
    pictures: list[Any] = [sample.content for sample in dataset.samples]
    count_tiles(dataset.name, [picture.extent for picture in pictures], side)
    has_holes = any(found.code == "transparent" for found in dataset.import_diagnostics)
    pieces, ragged, blank = [], 0, 0
    for sample, picture in progress.each(list(zip(dataset.samples, pictures, strict=True))):
        width, height = picture.extent
        if min(width, height) < side:
            log.skip(sample.name, f"it has {width} by {height} pixels, too few for a tile of {side}")
            continue
        ragged += bool(width % side or height % side)
        for top in range(0, height - side + 1, side):
            for left in range(0, width - side + 1, side):
                box = left, top, left + side, top + side
                tile = picture.cropped(box)
                if has_holes and np.isnan(tile.pixels(None, False)).all():
                    blank += 1
                    continue
                name = f"{sample.name} @ x{left}-{left + side} y{top}-{top + side}"
                pieces.append(
                    structs.replace(sample, name=name, content=tile, piece=Piece(sample.name, box=box))
                )
    if not pieces:
        raise KlguiError(f"Every tile of {dataset.name} is fully transparent.", "no_samples")
    field = dataset.default_labelling.class_field
    before, after = ({sample.fields.get(field, "") for sample in some} for some in (dataset.samples, pieces))
    if lost := sorted(before - after - {""}):
        log.warn("empty_classes", f"These classes have no tile and are left out: {listed(lost)}.")
    if ragged:
        text = (
            f"Strips narrower than a tile are left out at the right or bottom of {counted(ragged, 'image')}."
        )
        log.note("tile_edges", text)
    if blank:
        log.note("blank_tiles", f"Left out {counted(blank, 'fully transparent tile')}.")
    if side > DEFAULT_SIDE and not SIZE.read(dataset.source.settings):
        text = f"After cutting, each tile is reduced to {DEFAULT_SIDE} pixels."
        log.note("reduced", text, SetOption(SIZE.key, advice="The setting size changes that."))
    return pieces


def count_tiles(name: str, extents: list[tuple[int, int]], side: int) -> int:
    """Refuses, before any is cut, tiles that are too large or too many."""
    count = sum((width // side) * (height // side) for width, height in extents)
    if not count:
        width, height = max(extents, key=min)
        text = (
            f"A tile of {side} pixels is larger than every image of {name}. "
            f"The largest has {width} by {height}."
        )
        fix = SetOption(TILE.key, placeholder="PIXELS", advice="Choose a smaller one with {flag}.")
        raise KlguiError(text, "tile_too_large", fix)
    if count > MAX_PIECES:
        text = f"A tile of {side} pixels would make {count:,} pieces, and the limit is {MAX_PIECES:,}."
        fix = SetOption(TILE.key, placeholder="PIXELS", advice="Choose a larger one with {flag}.")
        raise KlguiError(text, "too_many_pieces", fix)
    return count
