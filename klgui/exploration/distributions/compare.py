"""Two classes, or parents of classes, as `klgui compare` reports them."""

import numpy as np
from msgspec import Struct

from klgui.core.parameters import Settings
from klgui.core.presets import with_preset
from klgui.core.progress import Progress
from klgui.data.dataset import Dataset
from klgui.densities.histogram import BINNING, BINS, BINS_B, DEFAULT_BINS, DIMENSION_BINS, SMOOTHING
from klgui.exploration.distributions.contrast import HEADLINE, contrast
from klgui.exploration.distributions.significance import ShuffleTest
from klgui.exploration.distributions.summary import summarise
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


def compare(
    dataset: Dataset, a: str, b: str, settings: Settings, progress: Progress, shuffles: int = 0, seed: int = 0
) -> Compared:
    """Each dimension's histograms of A and B, and their divergences. `shuffles` adds a permutation test."""
    counting, reading, shuffling = progress.parts(1, *[1 if shuffles else 0] * 2)
    needed = np.union1d(dataset.members(a), dataset.members(b))
    settings = with_preset({**dataset.resolved_settings, **settings})
    bins, smoothing = BINS.read(settings) or DEFAULT_BINS, SMOOTHING.read(settings)
    quantile, b_bins = BINNING.read(settings) == "quantile", BINS_B.read(settings)
    summary = summarise(dataset, settings, counting, needed)
    own_bins = per_dimension(DIMENSION_BINS, settings, summary.dimensions, 1)
    first, second = summary.select(dataset.tree, a), summary.select(dataset.tree, b)
    found, edges = [], {}
    for place, dimension in enumerate(summary.dimensions):
        count = int(BINS.parse(own_bins[place][0])) if place in own_bins else bins
        b_edges = summary.edges(place, b_bins, quantile) if b_bins else None
        edges[place] = summary.edges(place, count, quantile)
        one = contrast(summary, first, second, place, edges[place], smoothing, b_edges)
        p, q = one.shares.tolist()
        kl, js, emd = map(one.value, HEADLINE)
        found.append(ComparedDimension(dimension.name, dimension.unit, one.edges.tolist(), p, q, kl, js, emd))
    total = Divergences(*(sum(getattr(one, name) for one in found) for name in HEADLINE))
    if not shuffles:
        return Compared(first.name, second.name, found, total)
    # Shuffled sides must be treated alike, so B takes A's bins here.
    test = ShuffleTest.of(summary, (first, second), edges, "js", smoothing, reading)
    p_value = test.p_value(test.shuffled(shuffles, np.random.default_rng(seed), shuffling))
    return Compared(first.name, second.name, found, total, p_value, test.unit)
