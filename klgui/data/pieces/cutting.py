"""The step from a data set of whole samples to one of their pieces."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import structs

from klgui.core.diagnostics import SetOption
from klgui.core.errors import KlguiError
from klgui.core.limits import MAX_PIECES
from klgui.core.parameters import Settings, Value
from klgui.core.progress import Progress
from klgui.core.text import counted, listed
from klgui.data.bouts import suggested_window
from klgui.data.dataset import Dataset
from klgui.data.fields.entries import Entry, unify_spellings
from klgui.data.fields.joining import join_sheet
from klgui.data.fields.sheets import Sheet
from klgui.data.images.settings import DEFAULT_SIDE, SIZE
from klgui.data.import_log import ImportLog
from klgui.data.pieces.windows import Recording, count_windows, cut_windows
from klgui.data.samples import Bout, Piece, Sample
from klgui.data.settings import GAP, HOP, TILE, WINDOW, changed_by, check, check_kind


def cut(dataset: Dataset, progress: Progress) -> Dataset:
    """A reader's data set, cut as its source's `window`, `hop` or `tile` say; itself where they are not set.

    Each piece has its source's fields and part. The result still needs its labelling applied.
    """
    settings, log = dataset.source.settings, ImportLog()
    check_kind(dataset.name, dataset.kind == "images", settings)
    window, hop, tile = WINDOW.read(settings), HOP.read(settings), TILE.read(settings)
    progress = progress.part(0.0, 1.0, "Cutting")
    if window:
        pieces = cut_windows(dataset, window, hop or window, log, progress)
    elif tile:
        pieces = _cut_tiles(dataset, tile, log, progress)
    else:
        return dataset
    if log.skipped:
        text = f"These give no piece, and are left out: {listed((one.source for one in log.skipped), 4)}."
        log.warn("uncut_sources", text)
    given = {WINDOW.key: window, HOP.key: hop, TILE.key: tile}
    resolved: dict[str, Value] = {key: value for key, value in given.items() if value}
    used = {piece.piece.source for piece in pieces if piece.piece}
    # What was said of the size of whole images does not hold for their tiles.
    said = tuple(found for found in dataset.import_diagnostics if found.code not in ("reduced", "padded"))
    sources = {sample.name: sample for sample in dataset.samples if sample.name in used}
    dataset = replace(dataset, samples=tuple(pieces), sources=sources, import_diagnostics=said)
    return dataset.with_plan(resolved=dataset.plan.resolved | resolved).with_account(log)


def count_pieces(dataset: Dataset, settings: Settings) -> int:
    """How many pieces these settings would make of the whole samples; 0 with none. Refuses as `cut` does."""
    check(settings)
    if window := WINDOW.read(settings):
        return count_windows(dataset, _recordings(dataset), window, HOP.read(settings) or window)
    tile = TILE.read(settings)
    return _count_tiles(dataset.name, _extents(dataset), tile) if tile else 0


def suggested_settings(dataset: Dataset) -> dict[str, Value]:
    """A window that suits the bouts, or else the recordings; a tile of half the smallest image's side."""
    if dataset.kind == "images":
        return {TILE.key: max(min(map(min, _extents(dataset))) // 2, 2)}
    recordings = _recordings(dataset)
    bouts = [bout for one in recordings for bout in one.sample.bouts]
    bouts = bouts or [Bout(one.sample.label, 0.0, one.longest) for one in recordings]
    window = suggested_window(bouts, max((one.step for one in recordings), default=0.0))
    return {WINDOW.key: window} if window else {}


def _recordings(dataset: Dataset) -> list[Recording]:
    gap = GAP.read(dataset.source.settings)
    return list(filter(None, (Recording.of(one, gap) for one in dataset.sources.values() or dataset.samples)))


def _extents(dataset: Dataset) -> list[tuple[int, int]]:
    pictures: list[Any] = [one.content for one in dataset.sources.values() or dataset.samples]
    return [picture.extent for picture in pictures]


def with_sheet_of_pieces(dataset: Dataset, sheet: Sheet) -> Dataset:
    """With the sheet's columns as fields of the pieces."""
    if not dataset.is_cut:
        text = f"{sheet.name} is about windows or tiles, and {dataset.name} is not cut into any."
        key = (TILE if dataset.kind == "images" else WINDOW).key
        fix = SetOption(key, advice="Cut it as before with {flag}.")
        raise KlguiError(text, "sheet_unmatched", fix, sheet.name)
    log = ImportLog()
    entries = [Entry(s.name, Path(s.name), s.name, "sample", fields=dict(s.fields)) for s in dataset.samples]
    join_sheet(sheet, entries, Path(), log)
    unify_spellings(entries, dataset.default_labelling.class_field, False, log)
    pairs = zip(dataset.samples, entries, strict=True)
    samples = tuple(structs.replace(sample, fields=entry.fields) for sample, entry in pairs)
    return replace(dataset, samples=samples).with_account(log)


def _cut_tiles(dataset: Dataset, side: int, log: ImportLog, progress: Progress) -> list[Sample]:
    """Whole squares of `side` pixels, row by row from the top left."""
    pictures: list[Any] = [sample.content for sample in dataset.samples]
    _count_tiles(dataset.name, [picture.extent for picture in pictures], side)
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
                piece = Piece(sample.name, box=box)
                pieces.append(structs.replace(sample, name=name, content=tile, piece=piece))
    if not pieces:
        raise KlguiError(f"Every tile of {dataset.name} is fully transparent.", "no_samples")
    field = dataset.default_labelling.class_field
    before, after = ({sample.fields.get(field, "") for sample in some} for some in (dataset.samples, pieces))
    if lost := sorted(before - after - {""}):
        log.warn("empty_classes", f"These classes have no tile and are left out: {listed(lost)}.")
    if ragged:
        text = "Strips narrower than a tile are left out at the right or bottom of"
        log.note("tile_edges", f"{text} {counted(ragged, 'image')}.")
    if blank:
        log.note("blank_tiles", f"Left out {counted(blank, 'fully transparent tile')}.")
    if side > DEFAULT_SIDE and not SIZE.read(dataset.source.settings):
        text = f"After cutting, each tile is reduced to {DEFAULT_SIDE} pixels."
        log.note("reduced", text, changed_by(SIZE))
    return pieces


def _count_tiles(name: str, extents: list[tuple[int, int]], side: int) -> int:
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
