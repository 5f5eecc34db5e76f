"""Some samples of a collection, whose bags are made on demand."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np

from klgui.core.cache import digest
from klgui.core.parallel import blocks, parallel_map
from klgui.core.progress import Progress
from klgui.data.dataset import Dataset
from klgui.features.extractor import Extractor

R = TypeVar("R")

_MADE_TOGETHER = 256  # bags
_MOST_KEPT = 20_000  # small bags of one recipe; more would take as much memory as the data itself
_JOINED_ROWS = 2**15  # few enough for the processor's cache


@dataclass(eq=False)
class _KeptBags:
    """Shared by a batch and its subsets."""

    small: dict[str, dict[int, np.ndarray]] = field(default_factory=dict)  # by recipe and index
    large: dict[tuple[str, int], np.ndarray] = field(default_factory=dict)
    room: int = 0  # bytes left for large ones


@dataclass(frozen=True, eq=False)
class Batch:
    """`key` identifies the data set in caches. Subsets share it."""

    contents: Sequence[Any]
    indices: np.ndarray
    scope: np.ndarray  # the sorted indices that other batches of this job may hold
    key: str | None = None  # None: cache nothing
    _kept: _KeptBags = field(default_factory=_KeptBags, repr=False)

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

    def with_room(self, size: int) -> Batch:
        """One that also keeps that many bytes of large bags, for later splits to encode again."""
        return replace(self, _kept=_KeptBags(self._kept.small, room=size))

    def spread(self, most: int) -> Batch:
        return self.take(evenly(len(self), most))

    def map(self, function: Callable[[Any], R], progress: Progress) -> list[R]:
        """`function` of each sample's content, on all cores."""
        return self._map_indices(lambda index: function(self.contents[index]), progress)

    def _map_indices(self, function: Callable[[int], R], progress: Progress) -> list[R]:
        quiet = progress.silent()

        def block(places: slice) -> list[R]:
            return [function(index) for index in quiet.each(self.indices[places].tolist())]

        size = int(np.clip(len(self) // 16, 1, 32))
        return [result for part in parallel_map(block, blocks(len(self), size), progress) for result in part]

    def map_bags(
        self,
        extractor: Extractor,
        function: Callable[[np.ndarray], R],
        progress: Progress,
        again: bool = False,
    ) -> list[R]:
        """`function` of each sample's bag. Small bags are kept, and large ones if they are needed `again`."""
        if extractor.keeps_bags and self.key is not None:
            # Short bags hold the interpreter's lock, so more threads would only slow this down.
            making, using = progress.parts(1, 1)
            bags = self._whole_bags(extractor, making)
            return [function(extractor.chosen_from(bag)) for bag in using.each(bags)]
        recipe, kept = _recipe(extractor), self._kept

        def of_bag(index: int) -> R:
            if (bag := kept.large.get((recipe, index))) is None:
                bag = extractor.whole_bag(self.contents[index])[0]
                if again and bag.nbytes <= kept.room:
                    kept.room -= bag.nbytes
                    kept.large[recipe, index] = bag
            return function(extractor.chosen_from(bag))

        return self._map_indices(of_bag, progress)

    def _whole_bags(self, extractor: Extractor, progress: Progress) -> list[np.ndarray]:
        known = self._kept.small.setdefault(_recipe(extractor), {}) if self.key else {}
        indices = self.indices.tolist()
        if len(known) > _MOST_KEPT:  # replaced and not emptied, since another thread may be reading it
            known = self._kept.small[_recipe(extractor)] = {}
        missing = [index for index in indices if index not in known]
        for block in progress.each(blocks(len(missing), _MADE_TOGETHER)):
            bags = extractor.whole_bags([self.contents[index] for index in missing[block]])
            known.update(zip(missing[block], bags, strict=True))
        return [known[index] for index in indices]

    @property
    def is_plain(self) -> bool:
        """Whether each bag is its content's own. A subclass makes others."""
        return type(self) is Batch

    @property
    def can_join(self) -> bool:
        """Bags that are not kept may be too many to hold."""
        return self.key is not None and self.is_plain and len(self) > 0

    def map_joined(
        self, extractor: Extractor, function: Callable[[np.ndarray, np.ndarray], R], progress: Progress
    ) -> list[R]:
        """`function` of many small bags at a time: of their rows end to end, and of their lengths."""
        if not self.is_plain or not len(self):
            return self.map_bags(extractor, lambda bag: function(bag, np.array([len(bag)])), progress)
        if self.key is None and len(self) > _MADE_TOGETHER:
            quiet, parts = progress.silent(), blocks(len(self), _MADE_TOGETHER)
            found = (self.take(part).map_joined(extractor, function, quiet) for part in progress.each(parts))
            return [result for own in found for result in own]
        making, using = progress.parts(3, 1)
        bags = self._whole_bags(extractor, making)
        lengths = np.fromiter(map(len, bags), np.intp, len(bags))
        starts = np.flatnonzero(np.diff((lengths + 8).cumsum() // _JOINED_ROWS, prepend=-1)).tolist()
        return [
            function(extractor.chosen_from(np.concatenate(bags[start:stop])), lengths[start:stop])
            for start, stop in using.each(list(pairwise([*starts, len(bags)])))
        ]

    def pooled(self, extractor: Extractor, progress: Progress, most: int = 200_000) -> np.ndarray:
        """Rows of all the bags together; an even share of each where there would be more than `most`."""
        if not extractor.keeps_bags:
            return np.concatenate(self.spread(400)._even_shares(extractor, progress, most))
        parts = self.spread(_MOST_KEPT // 2).map_joined(extractor, lambda rows, _: rows, progress)
        return thinned(np.concatenate(parts), 5 * most)

    def balanced(self, extractor: Extractor, progress: Progress, most: int) -> np.ndarray:
        """Up to about `most` rows, equally many of each bag. Those of a short one repeat."""
        bags = self.spread(most if extractor.keeps_bags else 400)._even_shares(extractor, progress, most)
        steps = np.arange(length := max(map(len, bags)))
        return np.concatenate([bag[steps * len(bag) // length] if len(bag) else bag for bag in bags])

    def _even_shares(self, extractor: Extractor, progress: Progress, most: int) -> list[np.ndarray]:
        return self.map_bags(extractor, lambda bag: thinned(bag, max(most // len(self), 1)), progress, True)


def _recipe(extractor: Extractor) -> str:
    return digest(extractor.feature, extractor.settings, extractor.ranges)


def evenly(count: int, most: int) -> np.ndarray:
    """Up to `most` of `count` places, in order. Golden-ratio steps never fall in with an image's rows."""
    if count <= most:
        return np.arange(count)
    steps = np.arange(most)
    starts = np.arange(most + 1) * count // most
    return starts[:-1] + (steps * 0.6180339887498949 % 1 * np.diff(starts)).astype(np.intp)


def thinned(bag: np.ndarray, most: int) -> np.ndarray:
    """Up to `most` rows, evenly spread and in order."""
    if len(bag) <= most:
        return bag
    # An image's bag lies column by column, where picking whole rows is slow.
    places = _places(len(bag), most)
    return bag.T.take(places, -1).T if bag.flags.f_contiguous else bag[places]


_places = lru_cache(4)(evenly)  # few, since those of pooled rows take megabytes each
