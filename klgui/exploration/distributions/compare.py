"""Two classes or groups, as `klgui compare` reports them."""

import numpy as np
from msgspec import Struct

from klgui.core.parameters import Settings
from klgui.core.presets import with_preset
from klgui.core.progress import Progress
from klgui.data.dataset import Dataset
from klgui.densities.histogram import BINNING, BINS, BINS_B, DEFAULT_BINS, DIMENSION_BINS, SMOOTHING
from klgui.exploration.distributions.contrast import HEADLINE, contrast
from klgui.exploration.distributions.summary import summarise
from klgui.features.selection import per_dimension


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


def compare(dataset: Dataset, a: str, b: str, settings: Settings, progress: Progress) -> Compared:
    needed = np.union1d(dataset.members(a), dataset.members(b))
    settings = with_preset({**dataset.resolved_settings, **settings})
    bins, smoothing = BINS.read(settings) or DEFAULT_BINS, SMOOTHING.read(settings)
    quantile, b_bins = BINNING.read(settings) == "quantile", BINS_B.read(settings)
    summary = summarise(dataset, settings, progress, needed)
    own_bins = per_dimension(DIMENSION_BINS, settings, summary.dimensions, 1)
    first, second = summary.select(dataset.tree, a), summary.select(dataset.tree, b)
    found = []
    for place, dimension in enumerate(summary.dimensions):
        count = int(BINS.parse(own_bins[place][0])) if place in own_bins else bins
        b_edges = summary.edges(place, b_bins, quantile) if b_bins else None
        one = contrast(
            summary, first, second, place, summary.edges(place, count, quantile), smoothing, b_edges
        )
        p, q = one.shares.tolist()
        kl, js, emd = map(one.value, HEADLINE)
        found.append(ComparedDimension(dimension.name, dimension.unit, one.edges.tolist(), p, q, kl, js, emd))
    total = Divergences(*(sum(getattr(one, name) for one in found) for name in HEADLINE))
    return Compared(first.name, second.name, found, total)
