"""Two classes, or parents of classes, as `klgui compare` reports them."""

from dataclasses import dataclass

import numpy as np
from msgspec import Struct

from klgui.core.parameters import Settings
from klgui.core.presets import with_preset
from klgui.core.progress import Progress
from klgui.data.dataset import Dataset
from klgui.densities.histogram import BINNING, BINS, BINS_B, DEFAULT_BINS, DIMENSION_BINS, SMOOTHING
from klgui.exploration.distributions.contrast import HEADLINE, Contrast, contrast
from klgui.exploration.distributions.significance import ShuffleTest
from klgui.exploration.distributions.summary import Selection, Summary, summarise
from klgui.features.selection import per_dimension

MAX_SHUFFLES = 1_000_000


class Divergences(Struct, frozen=True):
    kl: float  # KL(p, q) in nats
    js: float  # bits
    emd: float  # a fraction of the range


class ComparedDimension(Struct, frozen=True):
    name: str
    unit: str
    edges: list[float]
    p: list[float]
    q: list[float]
    kl: float
    js: float
    emd: float


class Compared(Struct, frozen=True):
    a: str
    b: str
    dimensions: list[ComparedDimension]
    total: Divergences
    p_value: float | None = None  # of the total JS
    shuffled: str | None = None  # what was shuffled for it: "sample" or "group"


@dataclass(frozen=True, eq=False)
class CountedSides:
    """What the numbers and the figure are both made from."""

    summary: Summary
    sides: tuple[Selection, Selection]
    contrasts: list[Contrast]
    edges: dict[int, np.ndarray]  # A's, for each dimension
    smoothing: float

    @classmethod
    def of(cls, dataset: Dataset, a: str, b: str, settings: Settings, progress: Progress) -> "CountedSides":
        needed = np.union1d(dataset.members(a), dataset.members(b))
        settings = with_preset({**dataset.resolved_settings, **settings})
        bins, smoothing = BINS.read(settings) or DEFAULT_BINS, SMOOTHING.read(settings)
        quantile, b_bins = BINNING.read(settings) == "quantile", BINS_B.read(settings)
        summary = summarise(dataset, settings, progress, needed)
        own_bins = per_dimension(DIMENSION_BINS, settings, summary.dimensions, 1)
        sides = summary.select(dataset.tree, a), summary.select(dataset.tree, b)
        contrasts, edges = [], {}
        for place in range(len(summary.dimensions)):
            count = int(BINS.parse(own_bins[place][0])) if place in own_bins else bins
            b_edges = summary.edges(place, b_bins, quantile) if b_bins else None
            edges[place] = summary.edges(place, count, quantile)
            contrasts.append(contrast(summary, *sides, place, edges[place], smoothing, b_edges))
        return cls(summary, sides, contrasts, edges, smoothing)

    def compared(self, progress: Progress, shuffles: int = 0, seed: int = 0) -> Compared:
        """`shuffles` adds a permutation test."""
        found, (a, b) = [], (side.name for side in self.sides)
        for one in self.contrasts:
            (p, q), (kl, js, emd), own = one.shares.tolist(), map(one.value, HEADLINE), one.dimension
            found.append(ComparedDimension(own.name, own.unit, one.edges.tolist(), p, q, kl, js, emd))
        total = Divergences(*(sum(getattr(one, name) for one in found) for name in HEADLINE))
        if not shuffles:
            return Compared(a, b, found, total)
        reading, shuffling = progress.parts(1, 1)
        # Shuffled sides must be treated alike, so B takes A's bins here.
        test = ShuffleTest.of(self.summary, self.sides, self.edges, "js", self.smoothing, reading)
        p_value = test.p_value(test.shuffled(shuffles, np.random.default_rng(seed), shuffling))
        return Compared(a, b, found, total, p_value, test.unit)


def compare(
    dataset: Dataset, a: str, b: str, settings: Settings, progress: Progress, shuffles: int = 0, seed: int = 0
) -> Compared:
    """Each dimension's histograms of A and B, and their divergences."""
    counting, testing = progress.parts(1, 2 if shuffles else 0)
    return CountedSides.of(dataset, a, b, settings, counting).compared(testing, shuffles, seed)
