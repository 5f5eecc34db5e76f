"""The table for a paper: every dimension and summary number against all classes.

It goes by ranks, with one value for each class within each unit. `docs/statistics.md` has the method.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from msgspec import Struct

from klgui.core.errors import KlguiError
from klgui.core.parallel import importing, single_threaded_blas
from klgui.core.parameters import Settings
from klgui.core.progress import Progress
from klgui.data.dataset import Dataset, Dimension
from klgui.evaluation.detection import Detection
from klgui.evaluation.units import together
from klgui.features.summaries import sample_numbers

SHUFFLES, _REDRAWS = 1999, 400
MOST_PAIRED = 30  # classes


class ClassValue(Struct, frozen=True):
    name: str
    median: float
    n: int  # units with a value


class PairRow(Struct, frozen=True):
    a: str
    b: str
    effect: float  # Cliff's delta: positive where a's values are higher
    interval: tuple[float, float]
    p_adjusted: float


class Row(Struct, frozen=True):
    name: str
    title: str
    unit: str
    classes: list[ClassValue]
    effect: float  # epsilon squared: the share of the ranks' variance that the classes explain
    interval: tuple[float, float]
    p: float
    p_adjusted: float
    pairs: list[PairRow]

    @property
    def dimension(self) -> Dimension:
        return Dimension(self.name, self.unit, self.title)


class StatisticsTable(Struct, frozen=True):
    rows: list[Row]
    tested: str  # what n counts: "sample" or "group"
    methods: str  # a paragraph for the paper

    def cells(self, units: Callable[[Dimension], tuple[float, str]] | None = None) -> Iterator[list[object]]:
        """Header first. Below each measure's row stand its pairs of classes."""
        each = "median", f"n ({self.tested}s)"
        sizes = [f"{own.name}: {what}" for own in self.rows[0].classes for what in each]
        effect = "effect", "effect size", "95% from", "95% to"
        yield ["measure", "unit", "classes", *sizes, *effect, "p", "corrected p"]
        for row in self.rows:
            factor, unit = units(row.dimension) if units else (1.0, row.unit)
            values = [value for own in row.classes for value in (own.median * factor, own.n)]
            tested = ["epsilon squared", row.effect, *row.interval, row.p, row.p_adjusted]
            yield [row.title, unit, "all", *values, *tested]
            for pair in row.pairs:
                tested = ["Cliff's delta", pair.effect, *pair.interval, "", pair.p_adjusted]
                yield [row.title, unit, f"{pair.a} against {pair.b}", *[""] * len(values), *tested]


@dataclass(frozen=True, eq=False)
class _Cells:
    """A row for each class within each unit, unit by unit."""

    values: np.ndarray
    classes: np.ndarray
    units: np.ndarray

    def of_classes(self, *wanted: int) -> _Cells:
        kept = np.isin(self.classes, wanted)
        return _Cells(self.values[kept], self.classes[kept], self.units[kept])

    @property
    def strata(self) -> np.ndarray:
        """Classes are swapped within a unit that holds several, and among the units that hold one."""
        return np.where(np.bincount(self.units)[self.units] > 1, self.units + 1, 0)

    def ranks(self) -> np.ndarray:
        """About 0, where a missing value lies too."""
        from scipy.stats import rankdata

        ranks = rankdata(self.values, axis=0, nan_policy="omit")
        return np.nan_to_num(ranks - (np.isfinite(self.values).sum(0) + 1) / 2)


def statistics_table(
    dataset: Dataset, settings: Settings, progress: Progress, shuffles: int = SHUFFLES, seed: int = 0
) -> StatisticsTable:
    used, count = np.flatnonzero(dataset.truth >= 0), len(dataset.classes)
    if len(np.unique(dataset.truth[used])) < 2:
        has_made = bool((dataset.truth != dataset.targets).any())
        made = " Labels that a model made, such as clusters, are never tested." * has_made
        raise KlguiError(f"A table of statistics needs two classes or more.{made}", "no_class")
    with importing():
        import scipy.stats  # noqa: F401

    measuring, shuffling, redrawing, pairing = progress.parts(3, 2, 1, 2)
    columns, values = sample_numbers(dataset, settings, measuring)
    grouped = together(dataset, measuring.silent())
    if grouped is not None and dataset.groups is None and dataset.kind == "table":
        # A few rounded rows are equal by chance.
        grouped = None if len(np.unique(grouped[used])) > 0.8 * len(used) else grouped
    units = used if grouped is None else grouped[used]
    keys, owner = np.unique(units * count + dataset.truth[used], return_inverse=True)
    known, (sums, counts) = np.isfinite(values[used]), np.zeros((2, len(keys), len(columns)))
    np.add.at(sums, owner, np.where(known, values[used], 0))
    np.add.at(counts, owner, known)
    means = np.where(counts > 0, sums / np.maximum(counts, 1), np.nan)
    # Values that differ by rounding alone are ties.
    size = 10 ** np.ceil(np.log10(np.abs(np.nan_to_num(means)).max(0) + 1e-300))
    cells = _Cells((means / size).round(11) * size, keys % count, keys // count)
    random = np.random.default_rng(seed)
    with single_threaded_blas():
        p, adjusted = _tested(cells, count, shuffles, random, shuffling)
        effects, intervals = _effects(cells, count, random, redrawing)
    pairs = list(combinations(range(count), 2)) if count <= MOST_PAIRED else []
    tests, names, rows = len(pairs) * len(columns), dataset.classes, []
    compared = [_pair(cells.of_classes(*pair), pair[0], tests) for pair in pairing.each(pairs)]
    for place, column in enumerate(columns):
        values = cells.values[:, place]
        classes = [_class_value(name, values[cells.classes == own]) for own, name in enumerate(names)]
        corrected, paired = float(adjusted[place]), []
        for (a, b), own in zip(pairs, compared, strict=True):
            delta, ends, own_p = own[place]
            # Two classes are all classes, and a pair is never surer than its row.
            paired.append(PairRow(names[a], names[b], delta, ends, max(own_p * (count > 2), corrected)))
        low, high = intervals[:, place].tolist()
        found = float(effects[place]), (low, high), float(p[place]), corrected
        rows.append(Row(column.name, column.caption, column.unit, classes, *found, paired))
    tested = "sample" if grouped is None else "group"
    return StatisticsTable(rows, tested, _paragraph(dataset, tested, len(rows), shuffles, bool(pairs)))


def _class_value(name: str, values: np.ndarray) -> ClassValue:
    values = values[np.isfinite(values)]
    return ClassValue(name, float(np.median(values)) if len(values) else np.nan, len(values))


def _tested(
    cells: _Cells, count: int, shuffles: int, random: np.random.Generator, progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    """p, and p corrected by Westfall and Young's step-down maximum."""
    from scipy.sparse import csr_array

    order = np.argsort(cells.strata, kind="stable")
    strata, classes = cells.strata[order], cells.classes[order]
    ranks = _within(cells.ranks(), cells.strata)[order]
    sizes = np.maximum(np.bincount(classes, minlength=count), 1)
    ones, places = np.ones(len(order)), np.arange(len(order))
    spread, found = np.maximum((ranks**2).sum(0), 1e-300), []
    for turn in progress.each(range(shuffles + 1)):
        dealt = classes[np.argsort(strata + random.random(len(order)))] if turn else classes
        sums = csr_array((ones, (dealt, places)), (count, len(order))) @ ranks
        found.append((1 / sizes) @ sums**2 / spread)
    real, falling = found[0] * (1 - 1e-9), np.argsort(-found[0], kind="stable")
    highest = np.maximum.accumulate(np.array(found)[:, falling[::-1]], axis=1)[:, ::-1]
    adjusted = np.maximum.accumulate((highest >= real[falling]).mean(0))
    return (found >= real).mean(0), adjusted[np.argsort(falling)]


def _within(values: np.ndarray, strata: np.ndarray) -> np.ndarray:
    """Less the mean of each one's stratum."""
    _, owner, sizes = np.unique(strata, return_inverse=True, return_counts=True)
    sums = np.zeros((len(sizes), *values.shape[1:]))
    np.add.at(sums, owner, values)
    return values - (sums.T / sizes).T[owner]


def _effects(
    cells: _Cells, count: int, random: np.random.Generator, progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    """Each with an interval from redrawing the units, less the bias that redrawing adds."""
    from scipy.sparse import csr_array

    ranks, known = cells.ranks(), 1.0 * np.isfinite(cells.values)
    units = np.unique(cells.units, return_inverse=True)[1]

    def effect(weights: np.ndarray) -> np.ndarray:
        members = csr_array((weights, (cells.classes, np.arange(len(units)))), (count, len(units)))
        sizes, sums = members @ known, members @ ranks
        total, classes = sizes.sum(0), (sizes > 0).sum(0)
        level = sums.sum(0) ** 2 / np.maximum(total, 1)
        between, spread = (sums**2 / np.maximum(sizes, 1)).sum(0) - level, weights @ ranks**2 - level
        unexplained = np.where(spread > 1e-9, 1 - between / np.maximum(spread, 1e-9), 1)
        freedom = np.where(total > classes, (total - 1) / np.maximum(total - classes, 1), np.nan)
        return 1 - unexplained * freedom

    real, many = effect(np.ones(len(units))), units.max() + 1
    draws = (random.integers(many, size=many) for _ in progress.each(range(_REDRAWS)))
    redrawn = np.nan_to_num([effect(1.0 * np.bincount(own, minlength=many)[units]) for own in draws], nan=1.0)
    return real.clip(0, 1), (np.quantile(redrawn, [0.025, 0.975], axis=0) - redrawn.mean(0) + real).clip(0, 1)


def _pair(cells: _Cells, first: int, tests: int) -> list[tuple[float, tuple[float, float], float]]:
    """For each column: the effect, its interval, and Bonferroni's p from the shuffles' exact variance."""
    from scipy.special import ndtr

    in_a, strata = cells.classes == first, cells.strata
    ranks, sides = _within(cells.ranks(), strata), _within(1.0 * in_a, strata)
    factors = np.bincount(strata, sides**2) / np.maximum(np.bincount(strata) - 1, 1)
    z = np.abs(sides @ ranks) / np.sqrt(np.maximum(factors[strata] @ ranks**2, 1e-9))
    found = []
    for values, p in zip(cells.values.T, np.minimum(2 * tests * ndtr(-z), 1).tolist(), strict=True):
        seen = np.isfinite(values)
        ranked = Detection("", "", values[seen], in_a[seen], np.ones(seen.sum()), cells.units[seen])
        found.append((2 * ranked.auc - 1, (2 * ranked.interval[0] - 1, 2 * ranked.interval[1] - 1), p))
    return found


def _paragraph(dataset: Dataset, tested: str, rows: int, shuffles: int, paired: bool) -> str:
    field = dataset.labelling.group_field
    which = f"with the same '{field}'" if field else "that belong together"
    sentences = [
        f"In “{dataset.name}” ({dataset.size_in_words}), {rows} measures were compared.",
        f"Samples {which} formed a group, and gave one mean for each class. Classes were shuffled among "
        "whole groups, or within a group that held several." * (tested == "group"),
        f"The test was of ranks, after Kruskal and Wallis, with p from {shuffles:,} shuffles, corrected by "
        "the step-down maximum of Westfall and Young (1993).",
        f"The effect is epsilon squared, with a 95% interval from redrawing the {tested}s.",
        "Pairs of classes have Cliff's delta with Newcombe's score interval, and a rank-sum test with "
        "Bonferroni's correction for all pairs and measures; their p is no lower than that of all classes."
        * paired,
    ]
    return " ".join(filter(None, sentences))
