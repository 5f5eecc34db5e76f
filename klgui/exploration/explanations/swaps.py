"""Asking any model what it would say if one part of a bag looked like another sample's."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

from klgui.core.cache import digest
from klgui.core.parallel import parallel_map
from klgui.core.progress import Progress
from klgui.data.dataset import Dimension
from klgui.exploration.explanations.case import PredictionTrace
from klgui.features.batch import Batch, evenly
from klgui.features.extractor import Extractor

R = TypeVar("R")
MOST_DIMENSIONS = 64
ASKS = 128  # about how many changed bags the model is shown


# From an extractor, the sample's bag, a donor's bag and what is to be taken from that, to the changed bag.
Change = Callable[[Extractor, np.ndarray, np.ndarray, Any], np.ndarray]


@dataclass(frozen=True, eq=False, kw_only=True)
class _Changed(Batch):
    """One sample many times over, each time with a part taken from a donor."""

    loans: Sequence[tuple[Any, Any]]  # the part, and the donor's content
    change: Change
    bags: dict[tuple[str, int], np.ndarray] = field(default_factory=dict)

    def map_bags(
        self,
        extractor: Extractor,
        function: Callable[[np.ndarray], R],
        progress: Progress,
        again: bool = False,
    ) -> list[R]:
        recipe = digest(extractor)

        def bag_of(content: Any) -> np.ndarray:
            if (recipe, id(content)) not in self.bags:
                self.bags[recipe, id(content)] = extractor.bag(content)
            return self.bags[recipe, id(content)]

        def changed(index: int) -> R:
            part, donor = self.loans[index]
            return function(self.change(extractor, bag_of(self.contents[index]), bag_of(donor), part))

        return parallel_map(changed, self.indices.tolist(), progress)


def lost_margins(
    trace: PredictionTrace,
    parts: Sequence[Any],
    donors: Batch,
    change: Change,
    progress: Progress,
    view: int | None = None,
) -> np.ndarray:
    """Shape (parts,): the margin, less its mean when each donor in turn lends that part."""
    loans = [(part, donors.contents[index]) for part in parts for index in donors.indices]
    places = np.arange(len(loans))
    changed = _Changed([trace.case.sample.content] * len(loans), places, places, loans=loans, change=change)
    return trace.lost_on(changed, view, progress).reshape(len(parts), -1).mean(1)


def matched(values: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Values with the distribution of `wanted`, in the rank order of `values`. Gaps stay gaps."""
    result, seen, wanted = (
        values.copy(),
        np.flatnonzero(~np.isnan(values)),
        np.sort(wanted[~np.isnan(wanted)]),
    )
    if len(wanted):
        places = (2 * np.arange(len(seen)) + 1) * len(wanted) // max(2 * len(seen), 1)
        result[seen[np.argsort(values[seen], kind="stable")]] = wanted[places]
    return result


def stretched(rows: np.ndarray, like: np.ndarray) -> np.ndarray:
    """`rows` in their order, repeated or thinned to the length of `like`. With no rows, `like` itself."""
    return rows[np.arange(len(like)) * len(rows) // max(len(like), 1)] if len(rows) else like


def swap_effects(trace: PredictionTrace, progress: Progress) -> tuple[list[Dimension], np.ndarray]:
    """For each dimension, the margin less its mean when donors from the two classes lend that dimension."""
    case, pair = trace.case, trace.pair
    assert case.training_part
    dimensions = list(dict.fromkeys(d for encoder in case.encoders for d in encoder.extractor.dimensions))
    members = pair.members(case.training_part)
    each = min(int(np.clip(ASKS // (2 * len(dimensions)), 1, 12)), *map(len, members))
    donors = case.training_part.batch.take(
        np.concatenate([rows[evenly(len(rows), each)] for rows in members])
    )
    if len(dimensions) > MOST_DIMENSIONS:
        dimensions = _most_informative(
            case.encoders[0].extractor, case.training_part.batch, members, progress.silent()
        )
    # Where order is read, the donor lends its course over time too, and not only its values.
    in_order = any(encoder.reads_order for encoder in case.encoders)

    def swapped(extractor: Extractor, own: np.ndarray, lent: np.ndarray, dimension: Dimension) -> np.ndarray:
        bag = own.copy()
        if dimension in extractor.dimensions:
            column = extractor.dimensions.index(dimension)
            old, new = own[:, column], lent[:, column]
            bag[:, column] = stretched(new, old) if in_order else matched(old, new)
        return bag

    return dimensions, lost_margins(trace, dimensions, donors, swapped, progress)


def _most_informative(
    extractor: Extractor, batch: Batch, members: list[np.ndarray], progress: Progress
) -> list[Dimension]:
    """The dimensions in which the two classes' means lie furthest apart."""
    a, b = (np.ma.masked_invalid(batch.take(rows).pooled(extractor, progress, 2000)) for rows in members)
    gaps = np.ma.filled(abs(a.mean(0) - b.mean(0)) / (a.std(0) + b.std(0) + 1e-30), 0)
    return [extractor.dimensions[place] for place in np.argsort(-gaps)[:MOST_DIMENSIONS]]
