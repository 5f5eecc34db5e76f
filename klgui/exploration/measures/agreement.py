"""Several measures on the same data, and where they disagree."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from klgui.core.progress import Progress
from klgui.data.tree import ClassTree
from klgui.exploration.distributions.contrast import class_matrix, contrast
from klgui.exploration.distributions.summary import Selection, Summary
from klgui.measures.declaration import Measure

_TIE = 1e-7  # values this close, against the largest, differ by rounding alone


@dataclass(frozen=True, eq=False)
class MeasureRanking:
    measure: Measure
    dimensions: np.ndarray  # how much each separates
    matrix: np.ndarray  # from each class to each class, summed over the dimensions

    @property
    def pairs(self) -> np.ndarray:
        """Each pair of classes once, with both directions averaged."""
        return (self.matrix + self.matrix.T)[np.triu_indices(len(self.matrix), 1)] / 2


@dataclass(frozen=True)
class Disagreement:
    sentence: str
    dimension: int | None = None  # a place among the compared dimensions
    pair: tuple[int, int] | None = None  # of classes


def ranking(
    summary: Summary,
    tree: ClassTree,
    sides: tuple[Selection, Selection] | None,
    measure: Measure,
    bins: int,
    smoothing: float,
    dimensions: Sequence[int],
    progress: Progress,
) -> MeasureRanking:
    """Dimensions are judged between the two sides, or without them by the mean over all pairs of classes."""
    count = len(tree.classes())
    values, total = [], np.zeros((count, count))
    for place in progress.each(dimensions):
        matrix = class_matrix(summary, tree, measure, bins, smoothing, [place], progress.silent())
        total += matrix
        if sides is None:
            values.append(matrix.sum() / max(count * (count - 1), 1))
        else:
            edges = summary.edges(place, bins)
            values.append(contrast(summary, *sides, place, edges, smoothing).value(measure.name))
    return MeasureRanking(measure, np.array(values), total)


def ranks(values: np.ndarray) -> np.ndarray:
    """1 for the largest. Equal values share the better rank."""
    tie = _TIE * max(float(values.max(initial=0)), 1.0)
    return 1 + len(values) - np.searchsorted(np.sort(values), values + tie, side="right")


def rank_correlation(first: np.ndarray, second: np.ndarray) -> float | None:
    """Spearman's; None where either has no order."""
    middles = [(ranks(values) - ranks(-values)) / 2 for values in (first, second)]
    return float(np.corrcoef(middles)[0, 1]) if all(len(m) and np.ptp(m) for m in middles) else None


def ordinal(number: int) -> str:
    ending = "th" if 10 <= number % 100 <= 20 else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number:,}{ending}"


def finding(rankings: Sequence[MeasureRanking], dimensions: Sequence[str]) -> str:
    if not any(each.dimensions.max() > _TIE for each in rankings):
        return "No measure sees a difference here"
    if len(dimensions) == 1:
        how = "alike" if len({tuple(ranks(each.pairs)) for each in rankings}) == 1 else "differently"
        return f"On {dimensions[0]}, the measures order the pairs of classes {how}"
    shared = np.flatnonzero(np.all([ranks(each.dimensions) == 1 for each in rankings], axis=0))
    if len(shared):
        return f"The measures agree that {dimensions[shared[0]]} separates best"
    firsts: dict[int, str] = {}
    for each in rankings:
        firsts.setdefault(int(each.dimensions.argmax()), each.measure.title)
    (place, title), (other_place, other_title) = list(firsts.items())[:2]
    return f"{title} puts {dimensions[place]} first, but {other_title} prefers {dimensions[other_place]}"


def disagreements(
    rankings: Sequence[MeasureRanking], dimensions: Sequence[str], classes: Sequence[str]
) -> list[Disagreement]:
    """The dimension and the pair of classes on which ranks differ most, and the least agreement overall."""
    titles, found = [each.measure.title for each in rankings], []
    if gap := _widest_gap([each.dimensions for each in rankings], titles):
        found.append(Disagreement(f"{dimensions[gap[0]]} ranks {gap[1]}.", dimension=gap[0]))
    if gap := _widest_gap([each.pairs for each in rankings], titles):
        first, second = (int(ends[gap[0]]) for ends in np.triu_indices(len(classes), 1))
        pairs = len(rankings[0].pairs)
        sentence = f"Of {pairs:,} pairs, {classes[first]} against {classes[second]} ranks {gap[1]}."
        found.append(Disagreement(sentence, pair=(first, second)))
        agreements = [
            (correlation, one.measure.title, other.measure.title)
            for one, other in combinations(rankings, 2)
            if (correlation := rank_correlation(one.pairs, other.pairs)) is not None
        ]
        if agreements:
            least, *both = min(agreements)
            sentence = f"{' and '.join(both)} agree least on the pairs: rank correlation {least:.2f}."
            found.append(Disagreement(sentence))
    return found


def _widest_gap(values: Sequence[np.ndarray], titles: Sequence[str]) -> tuple[int, str] | None:
    table = np.array([ranks(each) for each in values])
    if not table.size or not np.ptp(table, axis=0).any():
        return None
    # Among equal gaps, the one nearest the top matters most.
    place = int(np.lexsort((table.min(0), -np.ptp(table, axis=0)))[0])
    own = table[:, place]
    best, worst = (f"{ordinal(own[at])} by {titles[at]}" for at in (int(own.argmin()), int(own.argmax())))
    return place, f"{best}, but {worst}"
