"""The step from a data set of whole samples to one of their pieces."""

from collections import Counter
from dataclasses import replace
from typing import Any

from klgui.core.parameters import Settings, Value
from klgui.core.progress import Progress
from klgui.core.text import listed
from klgui.data.bouts import suggested_window
from klgui.data.dataset import Dataset
from klgui.data.import_log import ImportLog
from klgui.data.pieces.tiles import count_tiles, cut_tiles
from klgui.data.pieces.windows import Recording, count_windows, cut_windows
from klgui.data.samples import Bout
from klgui.data.settings import GAP, HOP, TILE, WINDOW, check, check_kind


def cut(dataset: Dataset, progress: Progress) -> Dataset:
    """A reader's data set, cut as its source's `window`, `hop` or `tile` say; itself where they are not set.

    Each piece has its source's fields and part. The result still needs its labelling applied.
    """
    settings, log = dataset.source.settings, ImportLog(removed=Counter(dataset.removed))
    check_kind(dataset.name, dataset.kind == "images", settings)
    window, hop, tile = WINDOW.read(settings), HOP.read(settings), TILE.read(settings)
    progress = progress.part(0.0, 1.0, "Cutting")
    if window:
        pieces = cut_windows(dataset, window, hop or window, log, progress)
    elif tile:
        pieces = cut_tiles(dataset, tile, log, progress)
    else:
        return dataset
    if log.skipped:
        text = f"These give no piece, and are left out: {listed((one.source for one in log.skipped), 4)}."
        log.warn("uncut_sources", text)
    given = {WINDOW.key: window, HOP.key: hop, TILE.key: tile}
    resolved: dict[str, Value] = {key: value for key, value in given.items() if value}
    used = {piece.piece.source for piece in pieces if piece.piece}
    # What was said of the size of whole images does not hold for their tiles.
    said = (found for found in dataset.import_diagnostics if found.code not in ("reduced", "padded"))
    return replace(
        dataset.with_plan(resolved=dataset.plan.resolved | resolved),
        samples=tuple(pieces),
        sources={sample.name: sample for sample in dataset.samples if sample.name in used},
        skipped=(*dataset.skipped, *log.skipped),
        removed=dict(log.removed),
        import_diagnostics=(*said, *log.diagnostics),
    )


def count_pieces(dataset: Dataset, settings: Settings) -> int:
    """How many pieces these settings would make of the whole samples; 0 with none. Refuses as `cut` does."""
    check(settings)
    if window := WINDOW.read(settings):
        return count_windows(dataset, _recordings(dataset), window, HOP.read(settings) or window)
    tile = TILE.read(settings)
    return count_tiles(dataset.name, _extents(dataset), tile) if tile else 0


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
