"""Some samples of a collection, whose bags are made on demand."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np

from klgui.core.cache import digest
from klgui.core.parallel import blocks, parallel_map
from klgui.core.progress import Progress
from klgui.data.dataset import Dataset
from klgui.features.extractor import Extractor

R = TypeVar("R")


@dataclass(frozen=True, eq=False)
class Batch:
    """`key` identifies the data set in caches. Subsets share it."""

    contents: Sequence[Any]
    indices: np.ndarray
    scope: np.ndarray  # the sorted indices that other batches of this job may hold
    key: str | None = None  # None: cache nothing
    _bags: dict[tuple[str, int], np.ndarray] = field(default_factory=dict, repr=False)

    @classmethod
    def of(cls, contents: Sequence[Any], remember: bool = True) -> Batch:
        key = digest([content.digest for content in contents]) if remember else None
        return cls(contents, np.arange(len(contents)), np.arange(len(contents)), key)

    @classmethod
    def of_dataset(cls, dataset: Dataset) -> Batch:
        return cls.of([sample.content for sample in dataset.samples])

    def __len__(self) -> int:
        return len(self.indices)

    def take(self, places: np.ndarray | slice) -> Batch:
        return replace(self, indices=self.indices[places])

    def at(self, indices: np.ndarray) -> Batch:
        """Those samples of the whole collection, whether or not they are in this batch."""
        return replace(self, indices=indices)

    def limited_to(self, indices: np.ndarray) -> Batch:
        return replace(self, indices=indices, scope=np.unique(indices))

    def spread(self, most: int) -> Batch:
        return self.take(evenly(len(self), most))

    def map(self, function: Callable[[Any], R], progress: Progress) -> list[R]:
        """`function` of each sample's content, on all cores."""
        quiet = progress.silent()

        def block(places: slice) -> list[R]:
            return [function(self.contents[index]) for index in quiet.each(self.indices[places].tolist())]

        size = int(np.clip(len(self) // 16, 1, 32))
        return [result for part in parallel_map(block, blocks(len(self), size), progress) for result in part]

    def map_bags(
        self, extractor: Extractor, function: Callable[[np.ndarray], R], progress: Progress
    ) -> list[R]:
        """`function` of each sample's bag. Small bags are kept for the next call."""
        if not extractor.cache.keep_bags or self.key is None:
            return self.map(lambda content: function(extractor.bag(content)), progress)
        recipe = digest(extractor.feature, extractor.revision, extractor.settings, extractor.ranges)
        results = []
        # Short bags hold the interpreter's lock, so more threads would only slow this down.
        for index in progress.each(self.indices.tolist()):
            if (recipe, index) not in self._bags:
                self._bags[recipe, index] = extractor.whole_bag(self.contents[index])[0]
            results.append(function(extractor.chosen_from(self._bags[recipe, index])))
        return results

    def pooled(self, extractor: Extractor, progress: Progress, most: int = 200_000) -> np.ndarray:
        """Rows of all the bags together; an even share of each where there would be more than `most`."""
        if not extractor.cache.keep_bags:
            batch = self.spread(400)
            share = max(most // len(batch), 1)
            return np.concatenate(batch.map_bags(extractor, lambda bag: thinned(bag, share), progress))
        return thinned(np.concatenate(self.map_bags(extractor, lambda bag: bag, progress)), 5 * most)


def evenly(count: int, most: int) -> np.ndarray:
    """Up to `most` of `count` places, in order. Golden-ratio steps never fall in with an image's rows."""
    if count <= most:
        return np.arange(count)
    steps = np.arange(most)
    starts = np.arange(most + 1) * count // most
    return starts[:-1] + (steps * 0.6180339887498949 % 1 * np.diff(starts)).astype(np.intp)


def thinned(bag: np.ndarray, most: int) -> np.ndarray:
    """Up to `most` rows, evenly spread and in order."""
    return bag if len(bag) <= most else bag[evenly(len(bag), most)]
