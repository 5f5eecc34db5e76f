"""Two classes, or parents of classes, as `klgui compare` reports them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from klgui.core.errors import KlguiError
from klgui.core.parameters import Settings
from klgui.core.presets import with_preset
from klgui.core.progress import Progress
from klgui.data.dataset import Dataset
from klgui.densities.histogram import BINNING, BINS, BINS_B, DEFAULT_BINS, DIMENSION_BINS, SMOOTHING
from klgui.exploration.distributions.contrast import HEADLINE, Contrast, contrast
from klgui.exploration.distributions.significance import ShuffleTest, p_value, ranks
from klgui.exploration.distributions.summary import Selection, Summary, summarise
from klgui.features.selection import per_dimension

MAX_SHUFFLES = 1_000_000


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

    def record(self, progress: Progress, shuffles: int, seed: int) -> dict[str, Any]:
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
        if test and shuffles:
            asked = p_value(test.total_js, test.shuffled(shuffles, np.random.default_rng(seed), shuffling))

        def chance(place: int) -> dict[str, Any] | None:
            """Of a Jensen-Shannon divergence. None where there is too little to shuffle."""
            own = tests["js"][place] if tests else None
            return {"level": own.chance, "p": own.p_value, "interval": (own.low, own.high)} if own else None

        values = {name: np.array([one.value(name) for one in self.contrasts]) for name in HEADLINE}
        order = ranks(values, tests, "js")
        dimensions = [
            {
                "name": one.dimension.name,
                "unit": one.dimension.unit,
                "edges": one.edges.tolist(),
                **dict(zip(("p", "q"), one.shares.tolist(), strict=True)),  # smoothed, for KL
                **dict(zip(("p_raw", "q_raw"), one.raw.tolist(), strict=True)),
                **{name: float(own[one.place]) for name, own in values.items()},
                "rank": order.index(one.place) + 1,
                "chance": chance(one.place),
            }
            for one in self.contrasts
        ]
        return {
            "a": self.sides[0].name,
            "b": self.sides[1].name,
            "dimensions": dimensions,
            "total": {name: float(own.sum()) for name, own in values.items()},
            "chance": chance(-1),
            "p_value": asked,
            "shuffled": test.unit if test else None,
        }
