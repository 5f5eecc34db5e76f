"""Which side has the higher values, and the samples that show it, where a sample has one value."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from klgui.core.progress import Progress
from klgui.densities.histogram import shares
from klgui.evaluation.statistics import LEVEL
from klgui.evaluation.units import together
from klgui.exploration.distributions.contrast import HEADLINE, bin_terms
from klgui.exploration.distributions.significance import ROUNDS, ShuffleTest, Sides
from klgui.exploration.distributions.summary import Summary

_EXAMPLES = 4


@dataclass(frozen=True, eq=False)
class Leaning:
    """A against B in one dimension."""

    higher: float  # the share of all pairs of an A and a B in which A's value is higher; ties count half
    p_value: float  # that it is a half, allowing for the number of dimensions; 1 if nothing can be shuffled
    medians: tuple[float, float]
    examples: tuple[dict[int, float], ...]  # values by sample: typical of A and of B, the lowest, the highest

    @property
    def clear(self) -> bool:
        return self.p_value < 1 - LEVEL


def leanings(summary: Summary, sides: Sides, places: Sequence[int], progress: Progress) -> dict[int, Leaning]:
    """For those of the dimensions in which both sides have a value."""
    members = np.concatenate([side.members for side in sides])
    in_a = np.arange(len(members)) < len(sides[0].members)
    bags = summary.batch.at(members).map_bags(summary.extractor, lambda bag: bag[0], progress.part(0, 0.2))
    values = np.array(bags, float)[:, places]
    known = ~np.isnan(values)
    ranks = np.where(known, np.apply_along_axis(_ranks, 0, values), np.nan) / np.maximum(known.sum(axis=0), 1)
    p_values, found = _p_values(summary, members, in_a, ranks, progress.part(0.2, 1)), {}
    for column, place in enumerate(places):
        own, rows = values[:, column], np.flatnonzero(known[:, column])
        a, b = rows[in_a[rows]], rows[~in_a[rows]]
        if len(a) and len(b):
            medians = float(np.median(own[a])), float(np.median(own[b]))
            typical = (_nearest(own, *pair) for pair in zip((a, b), medians, strict=True))
            ends = (_nearest(own, rows, end) for end in (own[rows].min(), own[rows].max()))
            examples = tuple({int(members[row]): own[row] for row in some} for some in (*typical, *ends))
            higher = 0.5 + ranks[a, column].mean() - ranks[b, column].mean()
            found[place] = Leaning(float(higher), float(p_values[column]), medians, examples)
    return found


def leading_rank(places: Sequence[int], found: Mapping[int, Leaning]) -> int | None:
    """Of the two dimensions that differ most, the first with a clear direction."""
    return next((rank for rank, own in enumerate(places[:2]) if own in found and found[own].clear), None)


def _ranks(values: np.ndarray) -> np.ndarray:
    """How many lie below each, with ties as halves. Importing SciPy's would stall the window."""
    rising = np.sort(values)
    return (rising.searchsorted(values) + rising.searchsorted(values, "right")) / 2


def _nearest(values: np.ndarray, rows: np.ndarray, to: float) -> np.ndarray:
    return rows[np.argsort(np.abs(values[rows] - to), kind="stable")[:_EXAMPLES]]


def _p_values(
    summary: Summary, members: np.ndarray, in_a: np.ndarray, ranks: np.ndarray, progress: Progress
) -> np.ndarray:
    """The rank-sum test, with its variance from shuffling what belongs together, and Bonferroni's bound.

    A rank r is the histogram (r, 1 - r). Earth mover's between two of those is the difference in mean rank.
    """
    count, units = ranks.shape[1], together(summary.dataset, progress.silent())
    counts = np.nan_to_num(np.stack([ranks, 1 - ranks], axis=2))
    groups = None if units is None else units[members]
    test = ShuffleTest(counts.reshape(len(ranks), -1), in_a, groups, [2] * count, 0.0, True)
    if not test.possible or len(np.unique(members)) < len(members) or summary.model_made(members):
        return np.ones(count)
    gaps = bin_terms("emd", *(shares(counts[side].sum(axis=0)) for side in (in_a, ~in_a))).sum(axis=1)
    shuffled = test.shuffled(ROUNDS, np.random.default_rng(0), progress, True)[HEADLINE.index("emd"), :-1]
    spreads = np.sqrt((shuffled**2).mean(axis=1))
    return np.minimum([count * math.erfc(z / math.sqrt(2)) for z in gaps / (spreads + 1e-9)], 1)
