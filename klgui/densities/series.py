"""A bag whose rows are in order of time, as numbers that describe bags derived from it.

Phases follow QUANT (Dempster, Schmidt and Webb, 2024), and patterns use the filters of MiniRocket (the same
authors, 2021). Here every number depends on its own series alone, so it serves every split.
A series has shape (dimensions, steps), and each function also takes a stack of them.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, lru_cache
from itertools import combinations

import numpy as np

from klgui.core.parallel import blocks
from klgui.core.parameters import Parameter, Settings
from klgui.core.progress import Progress
from klgui.densities.encoder import Density, Encoder, Training
from klgui.densities.histogram import rounding, value_range
from klgui.features.batch import Batch, evenly
from klgui.features.extractor import Extractor

MOST_STEPS = 2048  # longer series are averaged down to about this
MOST_NUMBERS = 2048  # for each aspect; an even choice of them where many dimensions give more
_MOST_RANKED = 256  # training samples whose numbers set the ranks
_RANKS = 16
_STACKED_ROWS = 2048  # of equally long series at a time
_PARTS = (2, 4, 8, 16)
# Nine taps that add up to zero: three of 2 and six of -1.
_FILTERS = np.array(
    [[2 if tap in high else -1 for tap in range(9)] for high in combinations(range(9), 3)], "f4"
)


@cache
def _lags(longest: int, per_octave: int) -> tuple[int, ...]:
    count = int(per_octave * np.log2(max(longest, 1))) + 1
    return tuple(sorted({round(2 ** (step / per_octave)) for step in range(count)}))


def _quantiles(values: np.ndarray, count: int) -> np.ndarray:
    return np.sort(values)[..., (2 * np.arange(count) + 1) * values.shape[-1] // (2 * count)]


def _joined(found: list[np.ndarray], series: np.ndarray) -> np.ndarray:
    """One row of numbers for each series."""
    return np.concatenate([part.reshape(*series.shape[:-2], -1) for part in found], axis=-1)


def changes(series: np.ndarray, usual: int) -> np.ndarray:
    """Eight quantiles of the first and of the second differences, over lags 1, 2, 4 and so on."""
    found, rows = [], series.shape[-1]
    for wanted in _lags(usual // 4, 1):
        lag = min(wanted, (rows - 1) // 2)
        first = series[..., lag:] - series[..., : rows - lag]
        found += [_quantiles(first, 8), _quantiles(first[..., lag:] - first[..., : rows - 2 * lag], 8)]
    return _joined(found, series)


def phases(series: np.ndarray, usual: int) -> np.ndarray:
    """The least, middle and greatest value and slope in each half, quarter and so on, and astride two."""
    rows = series.shape[-1]
    length = rows + -rows % (2 * _PARTS[-1])
    places = np.arange(length) * rows // length
    both = np.concatenate([series, np.gradient(series, axis=-1)], -2).take(places, -1)
    found = []
    for parts in _PARTS:
        size = length // parts
        stretches = np.concatenate([both, both[..., size // 2 : -size // 2]], -1).reshape(-1, size)
        found.append(np.sort(stretches).take([0, size // 2, -1], -1))
    return _joined(found, series)


@lru_cache(64)
def _taps(rows: int, dilations: tuple[int, ...]) -> np.ndarray:
    """Shape (dilations, 9, rows): the row under each tap. Beyond its ends a series keeps its end values."""
    offsets = np.outer(dilations, np.arange(-4, 5))
    return (np.arange(rows) + offsets[..., None]).clip(0, rows - 1).astype(np.int32)


def patterns(series: np.ndarray, usual: int) -> np.ndarray:
    """For each dilated filter, its mean absolute response, and the shares above zero and beyond that mean."""
    *stack, count, rows = series.shape
    dilations = _lags(usual // 8, 2)
    # Dilations take turns at the filters, and more dimensions get fewer each.
    turns = 2 * min(count, 6)
    chosen = (np.arange(len(dilations))[:, None] + turns * np.arange(len(_FILTERS) // turns)) % len(_FILTERS)
    filters, taps, even = _FILTERS[chosen], _taps(rows, dilations), np.ones(rows, np.float32)
    found = []
    for values in np.moveaxis(series - series.mean(-1, keepdims=True), -2, 0):
        responses = (filters @ values.astype(np.float32).take(taps, -1)).reshape(*stack, -1, rows)
        size = (np.abs(responses) @ even / rows)[..., None]
        # On a level stretch the response is zero but for rounding, which must not count as above it.
        beyond = (responses > 1e-3 * size, responses > size, responses < -size)
        found += [size, *(np.divide(mask.astype(np.float32) @ even, rows, dtype=float) for mask in beyond)]
    return _joined(found, series)


def delays(series: np.ndarray, usual: int) -> np.ndarray:
    """Each dimension's correlation with every one, itself included, over lags 0, 1, 2, 4 and so on."""
    rows, centred = series.shape[-1], series - series.mean(-1, keepdims=True)
    size = np.linalg.norm(centred, axis=-1, keepdims=True)
    units = np.divide(centred, size, out=np.zeros_like(centred), where=np.ptp(series, -1)[..., None] > 0)
    lags = (min(lag, rows - 1) for lag in (0, *_lags(usual // 4, 1)))
    return _joined([units[..., lag:] @ units[..., : rows - lag].mT for lag in lags], series)


_ASPECTS: dict[str, Callable[[np.ndarray, int], np.ndarray]] = {
    "changes": changes,
    "phases": phases,
    "patterns": patterns,
    "delays": delays,
}
_ALL = ("changes", "phases", "patterns")  # those of one dimension at a time
ASPECT = Parameter(
    "aspect",
    "Aspect of order",
    "What is read from the order of the rows: changes, phases, patterns, all three, or delays.",
    "all",
    ("all", *_ASPECTS),
)


def series_of(bag: np.ndarray, pooling: int) -> np.ndarray:
    """Shape (dimensions, 3 or more steps): missing values interpolated, and `pooling` rows to a step."""
    series = np.array(bag.mT, float, order="C") if bag.size else np.zeros((*bag.mT.shape[:-1], 1))
    lines = series.reshape(-1, series.shape[-1])
    _interpolate(lines)
    level = np.ptp(lines, axis=1) <= rounding(np.abs(lines[:, 0]))
    lines[level] = lines[level, :1]  # or rounding would make patterns
    # One series may be far longer than the usual ones, which set `pooling`.
    pooling = max(pooling, series.shape[-1] // (8 * MOST_STEPS))
    if pooling > 1:
        starts = np.arange(0, series.shape[-1], pooling)
        series = np.add.reduceat(series, starts, axis=-1) / np.diff(starts, append=series.shape[-1])
    return series if series.shape[-1] > 2 else series.repeat(3, axis=-1)


def _interpolate(lines: np.ndarray) -> None:
    """Fill each line's missing values from its own: level beyond the first and the last, and 0 with none."""
    missing = np.isnan(lines)
    if not missing.any():
        return
    lines[missing.all(1)] = 0.0
    seen, own = ~missing, np.arange(len(lines))
    lines[:, 0], lines[:, -1] = lines[own, seen.argmax(1)], lines[own, -1 - seen[:, ::-1].argmax(1)]
    # With both ends known, no line reaches into the next.
    flat = lines.reshape(-1)
    gaps, known = np.flatnonzero(np.isnan(flat)), np.flatnonzero(~np.isnan(flat))
    flat[gaps] = np.interp(gaps, known, flat[known])


class SeriesNumbers(Encoder, frozen=True, eq=False):
    """One aspect's numbers, in the units of the bag."""

    shared = True
    joins_bags = True

    aspect: str
    usual: int  # steps in a usual series, which set the longest lag
    pooling: int
    origin: np.ndarray  # (dimensions,) taken off values so far from zero that float32 would blur them

    @property
    def shape(self) -> tuple[int, ...]:
        return self.encode(np.zeros((1, len(self.extractor.dimensions)))).shape

    def encode(self, bag: np.ndarray) -> np.ndarray:
        """Also of a stack of bags."""
        numbers = _ASPECTS[self.aspect](series_of(bag, self.pooling) - self.origin[:, None], self.usual)
        return numbers.take(_kept(numbers.shape[-1]), -1).astype(np.float32)

    def encode_all(self, batch: Batch, progress: Progress) -> np.ndarray:
        """In order of length, so that more of those that are joined can be stacked."""
        if not batch.can_join:
            return super().encode_all(batch, progress)
        making, encoding = progress.parts(1, 4)
        order = np.argsort(batch.map_bags(self.extractor, len, making), kind="stable")
        return super().encode_all(batch.take(order), encoding)[np.argsort(order)]

    def encode_joined(self, rows: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        starts, places, found = lengths.cumsum() - lengths, [], []
        for length in np.unique(lengths).tolist():
            alike = np.flatnonzero(lengths == length)
            for part in blocks(len(alike), _STACKED_ROWS // max(length, 1)):
                places.append(alike[part])
                found.append(self.encode(rows.take(starts[alike[part], None] + np.arange(length), 0)))
        return np.concatenate(found)[np.argsort(np.concatenate(places))]


@cache
def _kept(count: int) -> np.ndarray:
    return evenly(count, MOST_NUMBERS)


class SeriesRanks(Encoder, frozen=True, eq=False):
    """Each number as its rank among the training samples', so that no unit and no outlier rules."""

    reads_order = True

    aspects: tuple[SeriesNumbers, ...]
    knots: tuple[np.ndarray, ...]  # for each aspect (ranks, numbers): quantiles over training samples
    slack: tuple[np.ndarray, ...]  # for each aspect (numbers,): nearer to a knot than this is a tie

    @property
    def shape(self) -> tuple[int, ...]:
        return (sum(knots.shape[1] for knots in self.knots),)

    def encode(self, bag: np.ndarray) -> np.ndarray:
        return self._ranked([aspect.encode(bag)[None] for aspect in self.aspects])[0]

    def encode_all(self, batch: Batch, progress: Progress) -> np.ndarray:
        steps = zip(self.aspects, progress.parts(*[1] * len(self.aspects)), strict=True)
        return self._ranked([aspect.densities(batch, step) for aspect, step in steps])

    def _ranked(self, stacks: list[np.ndarray]) -> np.ndarray:
        """Each aspect adds at most 1 to a squared distance."""
        found = []
        for numbers, knots, slack in zip(stacks, self.knots, self.slack, strict=True):
            ranks = np.zeros(numbers.shape, np.uint8)
            limits = np.concatenate([knots - slack, knots + slack])[:, None]
            for part in blocks(len(numbers), 2**19 // limits.size):  # few enough for the processor's cache
                (numbers[part] > limits).view(np.uint8).sum(0, np.uint8, ranks[part])
            found.append((ranks - np.float32(_RANKS)) / np.float32(2 * _RANKS * np.sqrt(knots.shape[1])))
        return np.hstack(found)


def _fit(extractor: Extractor, training: Training, settings: Settings, progress: Progress) -> SeriesRanks:
    some = training.batch.spread(_MOST_RANKED)
    lengths = some.map_bags(extractor, len, progress.silent())
    # A power of two, so that most splits agree on it and share their numbers.
    rows = 2 ** round(np.log2(max(np.median(lengths), 1)))
    pooling = max(rows // MOST_STEPS, 1)
    names = list(_ALL) if ASPECT.read(settings) == "all" else [ASPECT.read(settings)]
    columns = some.spread(16).pooled(extractor, progress.silent()).T
    low, high = np.array([value_range(column) for column in columns]).T
    origin = np.where(np.abs(low) > 100 * (high - low), low, 0.0)
    aspects = tuple(SeriesNumbers(extractor, name, rows // pooling, pooling, origin) for name in names)
    steps = zip(aspects, progress.parts(*[1] * len(aspects)), strict=True)
    knots = tuple(_quantiles(aspect.densities(some, step).T, _RANKS).T.copy() for aspect, step in steps)
    return SeriesRanks(extractor, aspects, knots, tuple(1e-6 * np.abs(own).max(0) + 1e-30 for own in knots))


SERIES = Density(
    "series",
    "Changes, phases and patterns",
    "Reads the rows in order of time: how values change, what comes when, and which shapes recur.",
    "vector",
    _fit,
    (ASPECT,),
    kinds=("tracks", "pairs", "table"),
    needs_time=True,
)
