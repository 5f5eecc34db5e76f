"""Cumulative counts of one dimension's values per label, from which any histogram is a look-up.

A value counts with its weight, a whole number, so that the order of adding changes nothing.
"""

from __future__ import annotations

import threading
from dataclasses import dataclass

import numpy as np

from klgui.core.parallel import blocks, parallel_map
from klgui.core.progress import Progress
from klgui.features.batch import Batch
from klgui.features.extractor import Extractor

_MOST_CELLS = 2**23
_SAMPLE_WEIGHT = 2**40
# Points on a known range, fine and coarse. On 0-255 both include every whole number.
_POINTS = (4081, 256)
# Cells of a learned range. Most round numbers of bins divide them, and are then counted exactly.
_CELLS = (1680, 240)


def row_weights(rows: np.ndarray, by_rows: bool) -> np.ndarray:
    """Of each value of samples with that many."""
    return np.ones_like(rows) if by_rows else _SAMPLE_WEIGHT // np.maximum(rows, 1)


def _cuts(levels: np.ndarray, edges: np.ndarray) -> np.ndarray:
    cuts = levels.searchsorted(edges)
    cuts[0], cuts[-1] = 0, len(levels)
    return cuts


@dataclass(frozen=True, eq=False)
class SortedTally:
    """Every value, so it is exact."""

    levels: np.ndarray  # the distinct values, rising
    keys: np.ndarray  # label x number of levels + level, for each value, rising
    below: np.ndarray  # the weight of the values before each key, and of all
    totals: np.ndarray  # (labels, 2): how many values each has, and their weight

    @classmethod
    def of(cls, values: np.ndarray, samples: np.ndarray, label_of: np.ndarray, by_rows: bool) -> SortedTally:
        """`samples` says whose each value is."""
        seen = ~np.isnan(values)
        samples, rows = samples[seen], np.bincount(samples[seen], minlength=len(label_of))
        levels, places = np.unique(values[seen].astype(float), return_inverse=True)
        keys, weights = label_of[samples] * len(levels) + places, row_weights(rows, by_rows)
        order = keys.argsort()
        totals = np.column_stack([np.bincount(label_of, own) for own in (rows, rows * weights)])
        return cls(levels, keys[order], np.append(0, weights[samples[order]].cumsum()), totals)

    def counts(self, labels: np.ndarray, edges: np.ndarray) -> np.ndarray:
        """Shape (labels, bins), with values beyond the edges in the end bins."""
        places = self.keys.searchsorted(labels[:, None] * len(self.levels) + _cuts(self.levels, edges))
        below = self.below[places]
        return below[:, 1:] - below[:, :-1]

    def beyond(self, labels: np.ndarray, low: float, high: float) -> np.ndarray:
        """Shape (labels, 2): how many values lie below the dimension's range, and how many above."""
        slack = 1e-6 * (high - low)
        return self.counts(labels, np.array([-np.inf, low - slack, high + slack, np.inf]))[:, ::2]


@dataclass(frozen=True, eq=False)
class GridTally:
    """The same of values rounded to a fine grid, so its size does not grow with the number of images."""

    levels: np.ndarray
    below: np.ndarray  # (labels, levels + 1)
    outside: np.ndarray  # (labels, 2): the values below and above the grid, which its end levels hold too
    totals: np.ndarray

    def counts(self, labels: np.ndarray, edges: np.ndarray) -> np.ndarray:
        below = self.below[labels[:, None], _cuts(self.levels, edges)]
        return below[:, 1:] - below[:, :-1]

    def beyond(self, labels: np.ndarray, low: float, high: float) -> np.ndarray:
        return self.outside[labels]


Tally = SortedTally | GridTally


def grid_size(dimensions: int, known: bool, labels: int) -> int:
    fine, coarse = _POINTS if known else _CELLS
    return fine if labels * dimensions * fine <= _MOST_CELLS else coarse


def count_on_grid(
    extractor: Extractor,
    batch: Batch,
    label_of: np.ndarray,
    ranges: np.ndarray,
    size: int,
    by_rows: bool,
    progress: Progress,
) -> dict[str, np.ndarray]:
    """The fields of `GridTally` for all dimensions, reading each image once."""
    count, learned = len(ranges), extractor.declaration.support is None
    low, width = ranges[:, :1], ranges[:, 1:] - ranges[:, :1]
    levels = low + (np.arange(size) + 0.5 * learned) * (width / (size if learned else size - 1))
    step = levels[:, 1:2] - levels[:, :1]
    start = levels[:, :1] - step / 2
    # Each dimension's first cell takes what was not observed.
    offsets = np.arange(count)[:, None] * (size + 1) + 1
    below = np.zeros((label_of.max() + 1, count, size + 1), np.int64)
    outside, totals = np.zeros((2, len(below), count, 2), np.int64)
    lock, quiet = threading.Lock(), progress.silent()

    def add(places: slice) -> None:
        for index in quiet.each(batch.indices[places].tolist()):
            scaled = np.subtract(extractor.bag(batch.contents[index]).T, start, order="C")
            scaled /= step
            strays = (
                np.column_stack([(scaled < -1e-3).sum(1), (scaled > size + 1e-3).sum(1)]) if learned else 0
            )
            cells = np.fmax(scaled.clip(0, size - 1, out=scaled), -1, out=scaled).astype(np.intp)
            cells += offsets
            found = np.bincount(cells.ravel(), minlength=below[0].size).reshape(count, -1)
            rows = cells.shape[1] - found[:, :1]
            weights = row_weights(rows, by_rows)
            found *= weights
            with lock:
                below[label_of[index]] += found
                outside[label_of[index]] += strays * weights
                totals[label_of[index]] += np.hstack([rows, rows * weights])

    parallel_map(add, blocks(len(batch), min(len(batch) // 16, 32)), progress)
    below[:, :, 0] = 0
    return {"levels": levels, "below": below.cumsum(axis=2, out=below), "outside": outside, "totals": totals}
