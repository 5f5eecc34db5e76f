"""An encoder with a measure: from samples to divergences, in tiles on all cores and only once."""

from __future__ import annotations

import operator
from functools import partial, reduce

import numpy as np
from msgspec import Struct

from klgui.core import memory
from klgui.core.cache import digest
from klgui.core.parallel import blocks, parallel_map
from klgui.core.parameters import Settings, Value
from klgui.core.progress import Progress
from klgui.densities.encoder import MAX_CACHED_BYTES, Encoder
from klgui.densities.histogram import SMOOTHING, Histograms, probabilities, shares
from klgui.features.batch import Batch
from klgui.measures.catalogue import directed, measures_for
from klgui.measures.declaration import Context, Measure
from klgui.measures.histogram import cityblock

PAIRS_PER_DENSITY = 2000  # about as many divergences take as long as fitting one density
MAX_CACHED_MATRIX_BYTES = 256 * 2**20
_MOST_JOINED_BINS = 255  # more would leave the processor's cache, and save next to nothing


class Comparison(Struct, frozen=True, eq=False):
    """An encoder with a measure. Divergences are in the measure's unit, summed over histograms."""

    encoder: Encoder
    family: str
    measure_name: str
    direction: str
    settings: dict[str, Value]
    seed: int

    @classmethod
    def of(
        cls, encoder: Encoder, measure: Measure, direction: str, settings: Settings, seed: int
    ) -> Comparison:
        own = {p.key: p.read(settings) for p in (*measure.parameters, SMOOTHING)}
        return cls(encoder, measure.family, measure.name, direction, own, seed)

    @property
    def measure(self) -> Measure:
        return directed(measures_for(self.family)[self.measure_name], self.direction)

    def terms(
        self, p: np.ndarray, q: np.ndarray, progress: Progress, pooled: bool = False
    ) -> list[np.ndarray]:
        """The matrices that add up to the divergences: one for each histogram, or else just one.

        A sample's histogram is smoothed only where the measure divides by it; `pooled` says that
        `q` holds whole classes, which always are.
        """
        measure, encoder = self.measure, self.encoder
        if not isinstance(encoder, Histograms):
            return [measure.matrix(p, q, Context(self.settings, None, self.seed, progress))]
        smoothed, terms = partial(probabilities, smoothing=SMOOTHING.read(self.settings)), []
        left = smoothed if measure.divides_by[0] else shares
        right = smoothed if measure.divides_by[1] or pooled else shares
        for part, edges in zip(encoder.parts, encoder.edges, strict=False):
            progress.check()
            context = Context(self.settings, edges, self.seed, progress)
            terms.append(measure.matrix(left(p[:, part]), right(q[:, part]), context))
        return terms

    def _coordinates(self, stack: np.ndarray) -> np.ndarray | None:
        """Points whose city-block distances are the divergences, where the measure has such."""
        coordinates, encoder = self.measure.coordinates, self.encoder
        if coordinates is None or not isinstance(encoder, Histograms) or stack.shape[1] > _MOST_JOINED_BINS:
            return None
        own = zip(encoder.parts, encoder.edges, strict=True)
        return np.hstack([coordinates(shares(stack[:, part]), Context(self.settings, e)) for part, e in own])

    def between(self, p: np.ndarray, q: np.ndarray, progress: Progress) -> np.ndarray:
        """From each density in `p` to each in `q`, as float32. Pass one stack twice for all its pairs."""
        mirrored = p is q and self.measure.symmetric
        result = np.empty((len(p), len(q)), np.float32)
        left = self._coordinates(p)
        right = left if p is q else self._coordinates(q)

        def fill(tile: tuple[slice, slice]) -> None:
            rows, columns = tile
            if left is None or right is None:
                values = reduce(operator.iadd, self.terms(p[rows], q[columns], progress))
            else:
                values = cityblock(left[rows], right[columns])
            if mirrored and rows == columns:
                values = (values + values.T) / 2
            result[rows, columns] = values
            if mirrored and rows != columns:
                result[columns, rows] = values.T

        # Short rows make quick pairs, which need larger tiles to outweigh the overhead.
        most = 600 if p[0].size < 256 else 400
        tiles = [(rows, columns) for rows in _tiles(len(p), most) for columns in _tiles(len(q), most)]
        parallel_map(fill, [t for t in tiles if not mirrored or t[0].start <= t[1].start], progress)
        if p is q:
            np.fill_diagonal(result, 0)
        return result

    def streamed(self, batch: Batch, reference: np.ndarray, progress: Progress) -> np.ndarray:
        """From each sample to each reference density, without holding more densities than may be kept."""
        result = np.empty((len(batch), len(reference)), np.float32)
        chunks = blocks(len(batch), MAX_CACHED_BYTES // self.encoder.row_bytes)
        for chunk, step in zip(chunks, progress.parts(*(c.stop - c.start for c in chunks)), strict=True):
            encoding, comparing = step.parts(PAIRS_PER_DENSITY, len(reference))
            densities = self.encoder.densities(batch.take(chunk), encoding)
            result[chunk] = self.between(densities, reference, comparing)
        return result

    def is_cacheable(self, batch: Batch, train: Batch) -> bool:
        """Whether these divergences serve other splits too, and are few enough to keep."""
        same = batch.key is not None and batch.key == train.key and batch.scope is train.scope
        return same and self.encoder.shared and 4 * len(train.scope) * len(train) <= MAX_CACHED_MATRIX_BYTES

    def cached(self, batch: Batch, train: Batch, progress: Progress) -> np.ndarray:
        """From each sample to each training sample, out of a store of columns that grows as splits need."""
        key, disk = self._store(train)
        values = np.empty((0, len(train.scope)), np.float32)
        empty: memory.Arrays = {"columns": np.empty(0, np.intp), "values": values}
        known = memory.get(key, disk) or empty
        if not np.isin(train.indices, known["columns"]).all():
            size = 4 * len(train.scope) * len(np.union1d(known["columns"], train.indices))
            known = self._extended(empty if size > MAX_CACHED_MATRIX_BYTES else known, train, progress)
            memory.put(key, known, disk)
        order = np.argsort(known["columns"])
        columns = order[np.searchsorted(known["columns"], train.indices, sorter=order)]
        return known["values"][np.ix_(columns, np.searchsorted(train.scope, batch.indices))].T

    def known_columns(self, batch: Batch) -> int:
        """How many an earlier job on the batch's scope has left in that store."""
        known = memory.get(*self._store(batch))
        return len(known["columns"]) if known else 0

    def _store(self, batch: Batch) -> tuple[str, bool]:
        what = (self.encoder.key, self.family, self.measure_name, self.direction, self.settings, self.seed)
        return digest("divergences", batch.key, batch.scope, *what), self.encoder.extractor.on_images

    def _extended(self, known: memory.Arrays, train: Batch, progress: Progress) -> memory.Arrays:
        """The store has a row for each training sample so far: the divergences to it from all in scope."""
        scope, old, values = train.scope, known["columns"], known["values"]
        new = np.setdiff1d(train.indices, old)
        mirrored = old if self.measure.symmetric else old[:0]
        rest = np.setdiff1d(scope, np.concatenate([new, mirrored]))
        # The training samples' own densities were made before this, so they take no share of the bar.
        others, own = progress.parts(len(rest) * (PAIRS_PER_DENSITY + len(new)), len(new) ** 2 / 2)
        reference = self.encoder.densities(train.at(new), progress.silent())
        values = np.concatenate([values, np.empty((len(new), len(scope)), np.float32)])
        added, places = values[len(old) :], np.searchsorted(scope, new)
        # The rest first, so that a helper process goes on encoding while a run's late imports hold this one.
        added[:, np.searchsorted(scope, rest)] = self.streamed(train.at(rest), reference, others).T
        added[:, places] = self.between(reference, reference, own).T
        added[:, np.searchsorted(scope, mirrored)] = values[: len(mirrored), places].T
        return {"columns": np.concatenate([old, new]), "values": values}


def _tiles(count: int, most: int) -> list[slice]:
    """Of nearly equal size, so that no thread is left with a sliver."""
    return blocks(count, -(-count // max(-(-count // most), 1)))
