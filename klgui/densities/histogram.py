"""Histograms: one per dimension, laid end to end in a row, or one over all dimensions jointly."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, pairwise

import numpy as np

from klgui.core.errors import KlguiError
from klgui.core.limits import MAX_BINS, MAX_JOINT_CELLS
from klgui.core.parameters import Numbers, Parameter, Settings
from klgui.core.progress import Progress
from klgui.densities.encoder import Density, Encoder, Training
from klgui.features.batch import thinned
from klgui.features.extractor import Extractor
from klgui.features.selection import per_dimension

OFFSET = 1e-10  # added to every probability, so that KL stays finite with no smoothing at all
TAIL = 0.005  # the share at each end that does not stretch the range, and falls into the end bins
DEFAULT_BINS, MAX_SMOOTHING = 40, 1000.0
_MOST_LEVELS = 2000  # with more distinct values, a bin holds too many for their steps to show

BINS: Parameter[int | None] = Parameter(
    "bins",
    "Bins",
    f"Bins per dimension. By default {DEFAULT_BINS}, and up to 16 in a joint histogram. "
    "Values that come in steps may get fewer, so that each bin holds as many steps.",
    None,
    numbers=Numbers(int, 2, MAX_BINS),
)
BINS_B: Parameter[int | None] = Parameter(
    "bins_b",
    "Bins of B",
    "In compare, B's bins where they differ from A's.",
    None,
    numbers=Numbers(int, 2, MAX_BINS),
)
DIMENSION_BINS = Parameter(
    "dimension_bins", "Bins of single dimensions", "Exactly so many, as speed:80,depth:20.", ""
)
BINNING = Parameter(
    "binning",
    "Bin edges",
    "Bins of equal width, or quantile bins that each hold an equal share of the training data.",
    "width",
    ("width", "quantile"),
)
SMOOTHING = Parameter(
    "smoothing",
    "Smoothing",
    "A count added to every bin, so that an empty bin does not rule KL. JS and earth mover's need none.",
    0.5,
    numbers=Numbers(float, 0.0, MAX_SMOOTHING),
    unit="per bin",
)
WEIGHTING = Parameter(
    "weighting",
    "Weight in a class",
    "Each sample weighs the same in its class, or each row does, so that a long sample counts for more.",
    "samples",
    ("samples", "rows"),
)


def rounding(size: np.ndarray | float) -> np.ndarray:
    """The spread that rounding alone may give values of this size. Far from zero it is a smaller part."""
    return np.minimum(1e-9 * size, np.maximum(1e-13 * size, 1e-6))


def value_range(values: np.ndarray) -> tuple[float, float]:
    """Between the 0.5% and 99.5% quantiles, widened where the values are nearly all the same."""
    values = values[~np.isnan(values)]
    if not len(values):
        return 0.0, 1.0
    for low, high in (np.quantile(values, [TAIL, 1 - TAIL]), (values.min(), values.max())):
        # A spread at the level of rounding is no spread, and bins inside it would tell noise apart.
        if high - low > rounding(max(abs(low), abs(high))):
            return float(low), float(high)
    margin = max(0.5, 1e-6 * abs(float(low)))
    return float(low) - 0.99 * margin, float(low) + 1.01 * margin


@dataclass(frozen=True)
class Steps:
    """Values that lie a whole number of steps apart, as those of 8 bits or of a rounding sensor do."""

    origin: float
    size: float

    @classmethod
    def of(cls, extractor: Extractor, dimension: int, values: np.ndarray) -> Steps | None:
        """Those that the values keep to. Pixels are whole numbers at least, or were before any resizing."""
        low, high = extractor.support(dimension) or (0, 0)
        usual = cls(0.0, 1.0) if extractor.on_images and high - low >= 255 else None
        if len(np.unique(thinned(values, 5 * _MOST_LEVELS))) > _MOST_LEVELS:
            return usual
        levels = np.unique(values[~np.isnan(values)]).astype(float)
        gaps = np.diff(levels)
        gaps = gaps[gaps > np.maximum(rounding(np.abs(levels[1:])), 1e-6 * gaps.sum())]
        # A few values always lie on some grid. Only repeats show that it is the data's own.
        if not len(gaps) or 2 * len(gaps) > np.count_nonzero(~np.isnan(values)):
            return usual
        size = gaps.sum() / np.rint(gaps / gaps[gaps < 1.5 * gaps.min()].mean()).sum()
        places = (levels - levels[0]) / size
        return cls(levels[0], size) if np.abs(places - np.rint(places)).max() < 0.1 else usual

    def below(self, values: np.ndarray) -> np.ndarray:
        """The edge halfway from each value's step to the one before."""
        return self.origin + self.size * (np.rint((values - self.origin) / self.size) - 0.5)

    def edges(self, low: float, high: float, bins: int) -> np.ndarray:
        """At most that many bins of equally many steps; somewhat fewer if those end with the range."""
        start, last = self.below(np.array([low, high]))
        count = round((last - start) / self.size) + 1
        least = math.ceil(count / bins)
        width = next((n for n in range(least, int(1.25 * least) + 1) if count % n == 0), least)
        return start + self.size * width * np.arange(max(math.ceil(count / width), 2) + 1)


def bin_edges(
    values: np.ndarray, bins: int, support: tuple[float, float] | None, quantile: bool, steps: Steps | None
) -> np.ndarray:
    """Rising, in the values' unit, shape (bins + 1,); fewer where quantiles coincide, or with `steps`."""
    low, high = support or value_range(values)
    values = values[~np.isnan(values)] if quantile else values
    if not quantile or not len(values):
        return steps.edges(low, high, bins) if steps else np.linspace(low, high, bins + 1)
    edges = np.array([low, *np.quantile(values, np.arange(1, bins) / bins).clip(low, high), high])
    return np.unique(steps.below(np.append(edges[:-1], high + steps.size)) if steps else edges)


def bin_of(values: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Each value's bin, with values beyond the edges in the end bins; -1 for NaN."""
    places = np.searchsorted(edges[1:-1], values, side="right")
    places[np.isnan(values)] = -1
    return places


def probabilities(counts: np.ndarray, smoothing: float) -> np.ndarray:
    """Counts along the last axis as probabilities, none zero; uniform where nothing was counted."""
    smoothed = counts + smoothing
    shares = smoothed / np.maximum(smoothed.sum(-1, keepdims=True), 1e-30) + OFFSET
    return shares / shares.sum(-1, keepdims=True)


def shares(counts: np.ndarray) -> np.ndarray:
    """Probabilities that keep their empty bins, for measures that do not mind them."""
    totals = counts.sum(-1, keepdims=True)
    result = counts / np.maximum(totals, 1e-30)
    result[totals[..., 0] == 0] = 1 / counts.shape[-1]
    return result


def pooled(counts: np.ndarray, sizes: Sequence[int], by_rows: bool = False) -> np.ndarray:
    """A class's counts from its samples', whose histograms of those `sizes` lie end to end in a row.

    Each sample weighs as one of average length, so the total stays what was counted.
    """
    found = []
    for own in np.split(counts, np.cumsum(sizes)[:-1], axis=1):
        lengths = own.sum(1, dtype=float)
        mean = lengths.sum() / max(np.count_nonzero(lengths), 1)
        found.append(own.sum(0, dtype=float) if by_rows else mean / np.maximum(lengths, 1) @ own)
    return np.concatenate(found)


def common_refinement(*histograms: tuple[np.ndarray, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Histograms with different bins, each as (shares, edges), cut at all their edges: (shares, edges).

    Each is taken as a piecewise-constant density, so KL on the result is KL between those densities.
    """
    edges = np.unique(np.concatenate([own for _, own in histograms]))
    edges = edges[np.diff(edges, prepend=-np.inf) > 1e-9 * np.ptp(edges)]
    cut = [np.diff(np.interp(edges, own, np.append(0, np.cumsum(values)))) for values, own in histograms]
    return np.array(cut), edges


class Histograms(Encoder, frozen=True, eq=False):
    """Encodes a bag as counts."""

    joins_bags = True

    edges: tuple[np.ndarray, ...]
    joint: bool
    learned: bool

    @property
    def sizes(self) -> list[int]:
        return [len(edges) - 1 for edges in self.edges]

    @property
    def parts(self) -> list[slice]:
        """Where each separate histogram lies in a row."""
        sizes = [math.prod(self.sizes)] if self.joint else self.sizes
        return [slice(a, b) for a, b in pairwise(accumulate(sizes, initial=0))]

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.parts[-1].stop,)

    @property
    def shared(self) -> bool:
        return not self.learned

    def cells(self, bag: np.ndarray) -> np.ndarray:
        """The place in a row that each observation counts towards, shape (parts, rows); -1 if missing."""
        places = np.array([self._bins(bag[:, d], d) for d in range(len(self.edges))])
        if self.joint:
            strides = np.cumprod([1, *self.sizes[:0:-1]])[::-1]
            return np.where(places.min(0) < 0, -1, (places * strides[:, None]).sum(0))[None]
        starts = np.array([[part.start] for part in self.parts])
        return np.where(places < 0, -1, places + starts)

    def encode(self, bag: np.ndarray) -> np.ndarray:
        counts = np.bincount(self.cells(bag).ravel() + 1, minlength=self.shape[0] + 1)
        return counts[1:].astype(np.float32)

    def encode_joined(self, rows: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        width = self.shape[0] + 1
        places = self.cells(rows) + np.repeat(1 + width * np.arange(len(lengths)), lengths)
        counts = np.bincount(places.ravel(), minlength=width * len(lengths))
        return counts.reshape(-1, width)[:, 1:].astype(np.float32)

    def _bins(self, values: np.ndarray, dimension: int) -> np.ndarray:
        edges = self.edges[dimension]
        if self.learned or not self.extractor.on_images:
            return bin_of(values, edges)
        # Pixels are many and their bins even, where arithmetic is several times quicker than a search.
        last = len(edges) - 2
        scaled = (values - np.float32(edges[0])) * np.float32(last + 1) / np.float32(edges[-1] - edges[0])
        return np.fmax(scaled.clip(0, last), -1).astype(np.intp)


def usual_bins(dimensions: int, joint: bool) -> int:
    return int(np.clip(4096.5 ** (1 / dimensions), 2, 16)) if joint else DEFAULT_BINS


def fit_histograms(
    extractor: Extractor, training: Training, settings: Settings, progress: Progress, joint: bool = False
) -> Histograms:
    """Bin edges from the training rows, or from a dimension's own range where it has one."""
    count = len(extractor.dimensions)
    bins = [BINS.read(settings) or usual_bins(count, joint)] * count
    exact = per_dimension(DIMENSION_BINS, settings, extractor.dimensions, 1)
    for place, (number,) in exact.items():
        bins[place] = int(BINS.parse(number))
    if joint and math.prod(bins) > MAX_JOINT_CELLS:
        text = (
            f"A joint histogram takes at most {math.log2(MAX_JOINT_CELLS):g} dimensions or "
            f"channels, and there are {count}. Measure fewer, or use another method."
            if 2**count > MAX_JOINT_CELLS
            else f"A joint histogram of {count} dimensions with {max(bins)} bins each has more than the "
            f"limit of {MAX_JOINT_CELLS:,} cells. Use fewer bins or fewer dimensions."
        )
        raise KlguiError(text, "over_limit")
    quantile = BINNING.read(settings) == "quantile"
    supports = [extractor.support(d) for d in range(count)]
    learned = quantile or None in supports
    rows = training.batch.pooled(extractor, progress) if learned else np.empty((0, count))
    edges = []
    for d, values in enumerate(column.astype(float) for column in rows.T):
        steps = None if d in exact else Steps.of(extractor, d, values)
        edges.append(bin_edges(values, bins[d], supports[d], quantile, steps))
    return Histograms(extractor, tuple(edges), joint, learned)


_PARAMETERS = (BINS, BINNING, SMOOTHING, DIMENSION_BINS)

HISTOGRAM = Density(
    "histogram",
    "A histogram per dimension",
    "Counts values in bins, taking the dimensions as independent.",
    "histogram",
    fit_histograms,
    _PARAMETERS,
    "pixels",
)
JOINT_HISTOGRAM = Density(
    "joint-histogram",
    "One joint histogram",
    "Counts combinations of values, so it sees how a few dimensions go together.",
    "histogram",
    partial(fit_histograms, joint=True),
    _PARAMETERS,
    "pixels",
)
