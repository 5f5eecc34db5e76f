"""One reading of the data, after which a histogram costs the same however much data there is."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from msgspec.structs import replace

from klgui.core import memory
from klgui.core.cache import digest
from klgui.core.errors import KlguiError
from klgui.core.parameters import Settings
from klgui.core.presets import with_preset
from klgui.core.progress import Progress
from klgui.data.dataset import Dataset, Dimension
from klgui.data.labelling import MODEL
from klgui.data.tree import ClassTree
from klgui.densities.histogram import DEFAULT_BINS, WEIGHTING, Histograms, Steps, bin_edges, value_range
from klgui.exploration.distributions.tally import GridTally, SortedTally, Tally, count_on_grid, grid_size
from klgui.features.batch import Batch, thinned
from klgui.features.extractor import Extractor

_IMAGE_POOL = 20_000
_FINE_BINS = 840
_MOST_SUBSET_CELLS = 2**22

Edges = dict[int, np.ndarray]  # of bins, by the place of a dimension


def _as_counts(weights: np.ndarray, totals: np.ndarray) -> np.ndarray:
    return (weights * (totals[..., :1] / np.maximum(totals[..., 1:], 1))).round(9)


@dataclass(frozen=True, eq=False)
class Selection:
    """A class, a parent of classes, or one sample."""

    name: str
    members: np.ndarray  # indices of its samples
    tallies: Sequence[Tally]
    labels: np.ndarray  # its places in the tallies
    single: bool = False  # a sample, and not a class

    def counts(self, dimension: int, edges: np.ndarray) -> np.ndarray:
        """Weighted, and adding up to the number of values."""
        return self.stacked_counts([dimension], {dimension: edges})[0]

    def stacked_counts(self, places: list[int], edges: Edges) -> np.ndarray:
        """`counts`, with a row for each of those dimensions. They have equally many bins."""
        weights = np.array([self.tallies[place].counts(self.labels, edges[place]) for place in places])
        return _as_counts(weights.sum(1), self._totals[places])

    @cached_property
    def _totals(self) -> np.ndarray:
        return np.array([tally.totals[self.labels].sum(0) for tally in self.tallies])

    def beyond(self, dimension: int, edges: np.ndarray) -> np.ndarray:
        """How many values lie below the edges and above them. `counts` has these in its end bins."""
        found = self.tallies[dimension].beyond(self.labels, edges[0], edges[-1])
        return _as_counts(found.sum(0), self._totals[dimension])

    def smoothing(self, count: float, bins: int) -> float:
        """For each bin. A single sample gets `count` just once: a short one would be mostly smoothing."""
        return count / bins if self.single else count


@dataclass(frozen=True, eq=False)
class Summary:
    """Counts are kept per label, so it serves every tree over the same samples.

    A dimension's range comes from all labelled samples, so every pair of classes has the same bins.
    """

    extractor: Extractor
    batch: Batch
    names: tuple[str, ...]  # of the samples
    labels: dict[str, int]
    label_of: np.ndarray  # for each sample; -1 where it has none or is excluded
    dataset: Dataset  # which tells what samples belong together
    ranges: np.ndarray  # (dimensions, 2)
    pool: np.ndarray  # an even share of all rows, for quantiles
    steps: tuple[Steps | None, ...]
    by_rows: bool  # each row weighs the same in its class, and not each sample
    tallies: tuple[Tally, ...]

    @property
    def dimensions(self) -> tuple[Dimension, ...]:
        return self.extractor.dimensions

    def model_made(self, members: np.ndarray) -> bool:
        """Whether a model labelled any of them. Such classes, as clusters, differ by their making."""
        return bool((self.dataset.origins[members] == MODEL).any())

    def regrouped(self, dataset: Dataset, progress: Progress) -> Summary:
        """For the same samples under another labelling, such as another field as the class.

        It reads no table again. Images are read again only where the new classes cut across the fields.
        """
        return _summary(dataset, self.extractor, self.batch, None, self.by_rows, progress)

    def edges(self, dimension: int, bins: int, quantile: bool = False, exact: bool = False) -> np.ndarray:
        """With `exact`, of that many bins whatever the steps of the values."""
        low, high = self.ranges[dimension]
        values = self.pool[:, dimension].astype(float) if quantile else np.empty(0)
        return bin_edges(values, bins, (low, high), quantile, None if exact else self.steps[dimension])

    def select(self, tree: ClassTree, name: str) -> Selection:
        """A class, or a parent's classes that are switched on."""
        node = tree.find(name)
        labels = self._places([leaf for leaf in node.leaves() if leaf.enabled or node.is_leaf])
        return Selection(node.name, np.flatnonzero(np.isin(self.label_of, labels)), self.tallies, labels)

    def select_sample(self, index: int) -> Selection:
        """Reads that one sample again."""
        bag = self.extractor.bag(self.batch.contents[index])
        first = np.zeros(1, np.intp)
        tallies = [SortedTally.of(column, first.repeat(len(bag)), first, True) for column in bag.T]
        return Selection(self.names[index], np.array([index]), tallies, first, single=True)

    def quantiles(self, selection: Selection, dimension: int, shares: np.ndarray) -> np.ndarray:
        """To within a fine bin, and no further out than the dimension's range."""
        edges = self.edges(dimension, _FINE_BINS)
        below = np.concatenate([[0], np.cumsum(selection.counts(dimension, edges))])
        return np.interp(shares * below[-1], below, edges)

    def class_counts(
        self, tree: ClassTree, dimension: int, edges: np.ndarray, beyond: bool = False
    ) -> np.ndarray:
        """`Selection.counts` or `beyond`, with a row for each of `tree.classes()`."""
        leaves, tally = [leaf for leaf in tree.leaves() if leaf.enabled], self.tallies[dimension]
        owners = [place for place, leaf in enumerate(leaves) for x in leaf.labels if x in self.labels]
        labels = self._places(leaves)
        found = tally.beyond(labels, edges[0], edges[-1]) if beyond else tally.counts(labels, edges)
        if owners == list(range(len(leaves))):
            return _as_counts(found, tally.totals[labels])
        members = 1.0 * (np.arange(len(leaves))[:, None] == owners)
        return _as_counts(members @ found, members @ tally.totals[labels])

    def encoder(self, edges: Edges) -> Histograms:
        """Counts a sample's bag in these dimensions, on their edges."""
        extractor = replace(
            self.extractor,
            dimensions=tuple(self.dimensions[d] for d in edges),
            columns=tuple(self.extractor.columns[d] for d in edges),
        )
        even = all(self.extractor.support(d) and np.allclose(np.diff(e, 2), 0) for d, e in edges.items())
        return Histograms(extractor, tuple(edges.values()), False, not even)

    def all_edges(self, dimensions: Iterable[int], bins: int) -> Edges:
        return {dimension: self.edges(dimension, bins) for dimension in dimensions}

    def histograms(self, members: np.ndarray, edges: Edges, progress: Progress) -> np.ndarray:
        """Shape (members, all bins): each sample's counts on these dimensions' edges, end to end.

        It reads those samples again, so it belongs in a job.
        """
        columns, encoder = list(edges), self.encoder(edges)
        size = 2 * len(members) * encoder.row_bytes
        memory.require(size, "A histogram of every sample", "Use fewer bins or fewer dimensions.")
        batch = self.batch.at(members)
        rows = batch.map_bags(self.extractor, lambda bag: encoder.encode(bag[:, columns]), progress)
        found = np.empty((len(members), *encoder.shape), np.float32)
        for place, row in enumerate(rows):  # `np.array` would hold the interpreter throughout
            found[place] = row
        return found

    def default_counts(self, dimensions: Sequence[int], progress: Progress) -> np.ndarray:
        """`histograms` of all samples at `DEFAULT_BINS`, empty for those with no label. It is cached."""
        used, on_disk = np.flatnonzero(self.label_of >= 0), self.extractor.on_images
        edges = self.all_edges(range(len(self.dimensions)), DEFAULT_BINS)
        key = digest("sample counts", self.batch.key, self.extractor, used, *edges.values())
        known = memory.get(key, on_disk)
        if known is None:
            found = self.histograms(used, edges, progress)
            known = {"counts": np.zeros((len(self.label_of), found.shape[1]), np.float32)}
            known["counts"][used] = found
            memory.put(key, known, on_disk)
        parts = self.encoder(edges).parts
        return np.hstack([known["counts"][:, parts[dimension]] for dimension in dimensions])

    def rows(self, members: np.ndarray, progress: Progress, most: int = 100_000) -> np.ndarray:
        """The observations of those samples, weighed as in their class. It too belongs in a job."""
        if not len(members):
            return np.empty((0, len(self.dimensions)))
        pool = Batch.pooled if self.by_rows else Batch.balanced
        return pool(self.batch.at(members), self.extractor, progress, most)

    def _places(self, leaves: Sequence[ClassTree]) -> np.ndarray:
        return np.array([self.labels[x] for leaf in leaves for x in leaf.labels if x in self.labels], np.intp)


def summarise(
    dataset: Dataset, settings: Settings, progress: Progress, needed: np.ndarray | None = None
) -> Summary:
    """Exact for tracks, tables and 8-bit pixels; other image features are rounded to a fine grid.

    Where only the samples `needed` will be asked about, other images are not read.
    """
    by_rows = WEIGHTING.read(with_preset({**dataset.resolved_settings, **settings})) == "rows"
    extractor, batch = Extractor.of(dataset, settings), Batch.of_dataset(dataset)
    return _summary(dataset, extractor, batch, needed, by_rows, progress)


def _summary(
    dataset: Dataset,
    extractor: Extractor,
    batch: Batch,
    needed: np.ndarray | None,
    by_rows: bool,
    progress: Progress,
) -> Summary:
    given = dict.fromkeys(sample.label for sample in dataset.samples if sample.label)
    if not given:
        raise KlguiError(f"No sample of {dataset.name} has a class to compare.", "no_class")
    labels = {label: place for place, label in enumerate(given)}
    label_of = np.array([labels.get(sample.label, -1) for sample in dataset.samples], np.intp)
    used, progress = batch.at(np.flatnonzero(label_of >= 0)), progress.part(0, 1, "Measuring")
    tallies: tuple[Tally, ...]
    if extractor.keeps_bags:
        bags = used.map_bags(extractor, lambda bag: bag, progress.part(0, 0.6))
        rows, owners = np.concatenate(bags), np.repeat(np.arange(len(bags)), [len(bag) for bag in bags])
        pool = used.pooled(extractor, progress.silent())
        ranges = _ranges(extractor, pool)
        columns = progress.part(0.6, 1).each(range(rows.shape[1]))
        tallies = tuple(SortedTally.of(rows[:, d], owners, label_of[used.indices], by_rows) for d in columns)
    else:
        size = grid_size(len(extractor.dimensions), extractor.declaration.support is not None, len(labels))
        most = _MOST_SUBSET_CELLS // (size * len(extractor.dimensions)) if needed is None else 0
        subsets = _subsets(dataset, label_of, most)
        needed = used.indices if needed is None else needed
        key = digest("grid tallies", used.key, subsets, needed, size, by_rows, extractor)
        if (grid := memory.get(key, True)) is None:
            surveying, counting = progress.parts(min(len(used), 400), len(needed))
            ranges = _ranges(extractor, pool := used.pooled(extractor, surveying))
            grid = count_on_grid(extractor, used.at(needed), subsets, ranges, size, by_rows, counting)
            grid |= {"pool": thinned(pool, _IMAGE_POOL), "ranges": ranges}
            memory.put(key, grid, True)
        pool, ranges, parts = grid["pool"], grid["ranges"], [grid[k] for k in ("below", "outside", "totals")]
        sums = [np.zeros((len(labels), *part.shape[1:]), np.int64) for part in parts]
        for subset, first in zip(*np.unique(subsets, return_index=True), strict=True):
            for total, part in zip(sums, parts, strict=True) if subset >= 0 else ():
                total[label_of[first]] += part[subset]
        tallies = tuple(GridTally(own, *(s[:, d] for s in sums)) for d, own in enumerate(grid["levels"]))
    # A grid over a learned range has steps of its own.
    exact = extractor.keeps_bags or extractor.declaration.support
    steps = tuple(Steps.of(extractor, d, column) if exact else None for d, column in enumerate(pool.T))
    names = tuple(sample.name for sample in dataset.samples)
    return Summary(extractor, batch, names, labels, label_of, dataset, ranges, pool, steps, by_rows, tallies)


def _subsets(dataset: Dataset, label_of: np.ndarray, most: int) -> np.ndarray:
    """A number for each labelled sample that tells labels apart, and fields too while that takes `most`.

    Counts per subset then also serve where one of those fields becomes the class.
    """
    used = np.flatnonzero(label_of >= 0)

    def refined(numbers: list[int], values: Iterable[object]) -> list[int]:
        places: dict[object, int] = {}
        return [places.setdefault(pair, len(places)) for pair in zip(numbers, values, strict=True)]

    numbers = [0] * len(used)
    for field in sorted(dataset.fields, key=lambda field: len(dataset.fields[field])):
        finer = refined(numbers, (dataset.samples[index].fields.get(field) for index in used))
        numbers = finer if max(finer) < most else numbers
    numbers = refined(numbers, label_of[used].tolist())
    subsets = label_of.copy()
    subsets[used] = numbers if max(numbers) < most else label_of[used]
    return subsets


def _ranges(extractor: Extractor, pool: np.ndarray) -> np.ndarray:
    return np.array([extractor.support(d) or value_range(c.astype(float)) for d, c in enumerate(pool.T)])
