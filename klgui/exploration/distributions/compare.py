"""Two classes, or parents of classes, as `klgui compare` reports them."""

from dataclasses import dataclass

import numpy as np
from msgspec import Struct

from klgui.core.errors import KlguiError
from klgui.core.parameters import Settings
from klgui.core.presets import with_preset
from klgui.core.progress import Progress
from klgui.data.dataset import Dataset
from klgui.densities.histogram import BINNING, BINS, BINS_B, DEFAULT_BINS, DIMENSION_BINS, SMOOTHING
from klgui.exploration.distributions.contrast import HEADLINE, Contrast, contrast
from klgui.exploration.distributions.significance import ShuffleTest, Significance, p_value, ranks
from klgui.exploration.distributions.summary import Selection, Summary, summarise
from klgui.features.selection import per_dimension

MAX_SHUFFLES = 1_000_000


class Divergences(Struct, frozen=True):
    kl: float  # KL(p, q) in nats
    js: float  # bits
    emd: float  # a fraction of the range


class Chance(Struct, frozen=True):
    """A Jensen-Shannon divergence against those of shuffled samples, or groups."""

    level: float  # their mean
    p: float
    interval: tuple[float, float]  # 95%, of the divergence

    @classmethod
    def of(cls, test: Significance) -> "Chance":
        return cls(test.chance, test.p_value, (test.low, test.high))


class ComparedDimension(Struct, frozen=True):
    name: str
    unit: str
    edges: list[float]
    p: list[float]  # smoothed, for KL
    q: list[float]
    p_raw: list[float]
    q_raw: list[float]
    kl: float
    js: float
    emd: float
    rank: int  # from 1, by the excess over chance
    chance: Chance | None  # None where there is too little to shuffle


class Compared(Struct, frozen=True):
    a: str
    b: str
    dimensions: list[ComparedDimension]
    total: Divergences
    chance: Chance | None  # of the total
    p_value: float | None  # of the total JS, from as many shuffles as were asked for
    shuffled: str | None  # what was shuffled: "sample" or "group"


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
            edges[place] = summary.edges(place, count, quantile, place in own_bins)
            contrasts.append(contrast(summary, *sides, place, edges[place], smoothing, b_edges))
        return cls(summary, sides, contrasts, edges, smoothing)

    def compared(self, progress: Progress, shuffles: int = 0, seed: int = 0) -> Compared:
        """`shuffles` asks for a permutation test, and so raises where there can be none."""
        reading, testing, shuffling = progress.parts(1, 1, bool(shuffles))
        test = tests = asked = None
        try:
            # Shuffled sides must be treated alike, so B takes A's bins here.
            test = ShuffleTest.of(self.summary, self.sides, self.edges, self.smoothing, reading)
            tests = test.tests(np.random.default_rng(seed), testing)
        except KlguiError:
            if shuffles:
                raise
        chances = [*map(Chance.of, tests["js"])] if tests else [None] * (len(self.contrasts) + 1)
        if test and shuffles:
            asked = p_value(test.total_js, test.shuffled(shuffles, np.random.default_rng(seed), shuffling))
        values = {name: np.array([one.value(name) for one in self.contrasts]) for name in HEADLINE}
        order, found = np.argsort(ranks(values, tests, "js")).tolist(), []
        for one, rank, chance in zip(self.contrasts, order, chances, strict=False):
            (p, q), (p_raw, q_raw), own = one.shares.tolist(), one.raw.tolist(), one.dimension
            kl, js, emd = (float(values[name][one.place]) for name in HEADLINE)
            found.append(
                ComparedDimension(
                    own.name, own.unit, one.edges.tolist(), p, q, p_raw, q_raw, kl, js, emd, rank + 1, chance
                )
            )
        total, (a, b) = Divergences(*(float(own.sum()) for own in values.values())), self.sides
        return Compared(a.name, b.name, found, total, chances[-1], asked, test.unit if test else None)


def compare(
    dataset: Dataset, a: str, b: str, settings: Settings, progress: Progress, shuffles: int = 0, seed: int = 0
) -> Compared:
    """Each dimension's histograms of A and B, and their divergences."""
    counting, testing = progress.parts(1, 2)
    return CountedSides.of(dataset, a, b, settings, counting).compared(testing, shuffles, seed)
