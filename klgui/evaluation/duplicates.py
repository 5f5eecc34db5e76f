"""Samples that are copies of each other, up to re-saving or rounding.

Each sample gets a short sketch, and a k-d tree finds its nearest others. Two samples are copies if they
are much nearer to each other than to the next ones, and differ only as re-saving or rounding would make
them. The first test spares data in which everything looks alike, such as parts on a conveyor belt.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from klgui.core import memory
from klgui.core.cache import digest
from klgui.core.parallel import blocks, importing, single_threaded_blas
from klgui.core.progress import Progress
from klgui.data.dataset import Motion, Observations, Picture
from klgui.data.images.pictures import SKETCH_SIDE, grey_sketch
from klgui.evaluation.look_alikes import details, outstanding_pairs
from klgui.features.batch import Batch, evenly, thinned

MOST_VERSIONS = 5  # of one sample; more that all differ slightly look like dense data
_SIDE = 16  # a sketch of a track or a table has up to this many rows and columns
_AXES, _CANDIDATES = 10, 12  # of the k-d tree's search
_IMAGE_GAP, _ROW_GAP = 0.25, 0.1  # a copy's distance at most, as a share of the next sample's
_GREY_LEVELS = 3.0  # JPEG of quality 50 moves the mean of 8 x 8 pixels by less than this

Check = Callable[[int, int], bool]


def resemblance(contents: Sequence[Any], progress: Progress) -> memory.Arrays:
    """`copies` has a number for each content, which is equal for identical ones and near-copies.

    For images, `detail` and `outstanding` are for `look_alike_pairs`. The contents are of one kind.
    """
    digests = [content.digest for content in contents]
    key = digest("resemblance", digests)
    if (known := memory.get(key, True)) is not None:
        return known
    _, first, inverse, counts = np.unique(digests, return_index=True, return_inverse=True, return_counts=True)
    distinct, (sketching, searching, comparing) = [contents[i] for i in first], progress.parts(6, 2, 1)
    has_rows = isinstance(contents[0], Motion | Observations)
    sketches, gaps, is_copy = (_row_sketches if has_rows else _image_sketches)(distinct, sketching)
    found = {"copies": _numbers(sketches, gaps, is_copy, searching)[inverse]}
    if isinstance(contents[0], Observations):
        # A few numbers that recur often, such as the answers to three questions, are no copies.
        common = (counts > MOST_VERSIONS) & [content.values.size <= _SIDE for content in distinct]
        numbers = np.where(common[inverse], -1 - np.arange(len(contents)), found["copies"])
        found["copies"] = np.unique(numbers, return_inverse=True)[1]
    elif not has_rows:
        detail = details(sketches)
        found["detail"] = detail.astype(np.float16)[inverse]
        found["outstanding"] = first[outstanding_pairs(detail, comparing)]
    memory.put(key, found, True)
    return found


def components(links: np.ndarray, count: int) -> np.ndarray:
    """A number for each of `count` things, equal for those that the pairs in `links` join."""
    if not (links[:, 0] != links[:, 1]).any():
        return np.arange(count)
    with importing():
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(len(links)), tuple(links.T)), (count, count))
    return connected_components(graph, directed=False)[1].astype(np.intp)


def _numbers(sketches: np.ndarray, gaps: np.ndarray, is_copy: Check, progress: Progress) -> np.ndarray:
    searching, checking = progress.parts(1, 1)
    # Equal sketches, as of a PNG and a BMP, are searched for once.
    keys = sketches.view(f"V{sketches[0].nbytes}").ravel()
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    equal = [(index, other) for index, other in enumerate(first[inverse].tolist()) if index != other]
    near = first[_isolated_pairs(sketches[first], gaps[first], searching)].tolist()
    pairs = np.array([pair for pair in checking.each(equal + near) if is_copy(*pair)], np.intp).reshape(-1, 2)
    return components(pairs, len(sketches))


def _isolated_pairs(sketches: np.ndarray, gaps: np.ndarray, progress: Progress) -> np.ndarray:
    """Shape (pairs, 2): each sketch with those of its nearest that lie before a wide gap in distance."""
    with importing():
        from scipy.spatial import KDTree

    if len(sketches) < 3:
        return np.empty((0, 2), np.intp)
    centred = sketches - sketches.mean(0)
    with single_threaded_blas():
        points = centred @ np.linalg.svd(thinned(centred, 1000), full_matrices=False)[2][:_AXES].T
    tree, found = KDTree(points), []
    for rows in progress.each(blocks(len(points), 1024)):
        own = np.arange(rows.start, rows.stop)[:, None]
        # A rough search will do: a copy is several times nearer than anything else.
        others = tree.query(points[rows], min(_CANDIDATES, len(points)), eps=2)[1]
        distances = np.linalg.norm(sketches[others] - sketches[own], axis=2)
        distances[others == own] = np.inf
        order = np.argsort(distances, axis=1, kind="stable")[:, : min(MOST_VERSIONS, len(points) - 1)]
        others, distances = (np.take_along_axis(values, order, 1) for values in (others, distances))
        at_gap = distances[:, :-1] <= gaps[own] * distances[:, 1:]
        row, column = np.nonzero(np.logical_or.accumulate(at_gap[:, ::-1], axis=1)[:, ::-1])
        found.append(np.column_stack([own[row, 0], others[row, column]]))
    return np.unique(np.sort(np.concatenate(found), axis=1), axis=0)


def _image_sketches(pictures: list[Picture], progress: Progress) -> tuple[np.ndarray, np.ndarray, Check]:
    """Grey thumbnails, which average away what JPEG and resizing change."""
    found = np.array(Batch.of(pictures, remember=False).map(grey_sketch, progress))
    sketches, sides = found[:, :-1].astype(np.float32), found[:, -1].tolist()

    def is_copy(a: int, b: int) -> bool:
        change = sketches[a] - sketches[b]
        if not change.any():  # other colours or finer patterns can give the same thumbnail
            return np.array_equal(
                pictures[a].pixels(None, True), pictures[b].pixels(None, True), equal_nan=True
            )
        # In a small image each cell averages fewer pixels, and so less of the noise.
        allowed = _GREY_LEVELS * max(8 * SKETCH_SIDE / min(sides[a], sides[b]), 1)
        return bool(np.abs(change).max() <= allowed and change.std() < 0.2 * sketches[a].std())

    return sketches, np.full(len(pictures), _IMAGE_GAP), is_copy


def _row_sketches(contents: list[Any], progress: Progress) -> tuple[np.ndarray, np.ndarray, Check]:
    """Some rows of each: of a table, in its columns' standard deviations; of movers, in metres."""
    moving = isinstance(contents[0], Motion)
    rows = [c.position.reshape(len(c.position), -1) if moving else c.values for c in contents]
    centre: Any = rows[0][0, 0]
    units: Any = 1.0
    if not moving:
        pool = np.ma.masked_invalid(np.concatenate([thinned(rows[i], 4) for i in evenly(len(rows), 1000)]))
        centre, units = pool.mean(0).filled(0), np.ma.masked_equal(pool.std(0), 0).filled(1)
    columns, steps = evenly(min(own.shape[1] for own in rows), _SIDE), np.arange(_SIDE)
    sketches = np.empty((len(rows), _SIDE, len(columns)), np.float32)
    for own, out in zip(progress.each(rows), sketches, strict=True):
        # A stride that is a power of two picks the same rows from a copy that is one row shorter.
        stride = 1 << max((len(own) // _SIDE).bit_length() - 1, 0)
        picked = own.take(steps * stride, axis=0, mode="clip")
        out[:] = ((picked - centre) / units).take(columns, axis=1).clip(-1e12, 1e12)

    def is_copy(a: int, b: int) -> bool:
        count = min(len(rows[a]), len(rows[b]))
        first, second = rows[a][:count], rows[b][:count]
        longer_by = abs(len(rows[a]) - len(rows[b]))
        if longer_by > (1 if moving else 0) or not np.array_equal(np.isnan(first), np.isnan(second)):
            return False
        change = np.nan_to_num(first - second) / units
        # Against the sample's own spread, or the few samples of a class far from the rest would be copies.
        spread = _rms(np.nan_to_num(first - first.mean(0)) / units) if count > 1 else 0.1
        size = _rms(change)
        # Rounding errors jump from row to row, where two real paths drift apart smoothly.
        is_noise = count == 1 or _rms(np.diff(change, axis=0)) > 0.3 * size
        return size <= (0.1 if is_noise else 0.001) * spread

    # A sample of few numbers comes near another by chance, and the more often the more samples there are.
    by_chance = (0.01 / len(rows)) ** (1 / np.array([max(own.size, 1) for own in rows]))
    return (
        np.nan_to_num(sketches, copy=False).reshape(len(rows), -1),
        np.minimum(by_chance, _ROW_GAP),
        is_copy,
    )


def _rms(values: np.ndarray) -> float:
    return float(np.sqrt(np.mean(values**2)))
