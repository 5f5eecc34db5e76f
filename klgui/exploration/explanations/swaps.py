"""Asking any model what it would say if one dimension of a bag looked like another sample's."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

from klgui.core.cache import digest
from klgui.core.parallel import blocks, parallel_map
from klgui.core.progress import Progress
from klgui.data.dataset import Dimension
from klgui.exploration.explanations.case import PredictionTrace
from klgui.features.batch import Batch, evenly
from klgui.features.extractor import Extractor

R = TypeVar("R")
MOST_DIMENSIONS = 64
ASKS = 128  # about how many changed bags the model is shown


@dataclass(frozen=True, eq=False)
class _Swapped(Batch):
    """One sample many times over, each time with one dimension taken from a donor."""

    swaps: Sequence[tuple[Dimension, Any]] = ()
    in_order: bool = False  # the donor lends its course over time too, and not only its values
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
            (dimension, donor), bag = self.swaps[index], bag_of(self.contents[index]).copy()
            if dimension in extractor.dimensions:
                column = extractor.dimensions.index(dimension)
                own, lent = bag[:, column], bag_of(donor)[:, column]
                bag[:, column] = stretched(lent, own) if self.in_order else matched(own, lent)
            return function(bag)

        return parallel_map(changed, self.indices.tolist(), progress)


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
    batch = case.training_part.batch.take(np.concatenate([rows[evenly(len(rows), each)] for rows in members]))
    donors = [batch.contents[index] for index in batch.indices]
    if len(dimensions) > MOST_DIMENSIONS:
        dimensions = _most_informative(
            case.encoders[0].extractor, case.training_part.batch, members, progress.silent()
        )
    swaps = [(dimension, donor) for dimension in dimensions for donor in donors]
    places, in_order = np.arange(len(swaps)), any(encoder.reads_order for encoder in case.encoders)
    swapped = _Swapped([case.sample.content] * len(swaps), places, places, swaps=swaps, in_order=in_order)
    chunks = blocks(len(swaps), 32)
    margins = [
        trace.margin(case.model.transformer.transform(swapped.take(chunk), None, step), step.silent())
        for chunk, step in zip(chunks, progress.parts(*[1] * len(chunks)), strict=True)
    ]
    whole = trace.margin(trace.evidence, progress.silent())[0]
    return dimensions, whole - np.concatenate(margins).reshape(len(dimensions), -1).mean(1)


def _most_informative(
    extractor: Extractor, batch: Batch, members: list[np.ndarray], progress: Progress
) -> list[Dimension]:
    """The dimensions in which the two classes' means lie furthest apart."""
    a, b = (np.ma.masked_invalid(batch.take(rows).pooled(extractor, progress, 2000)) for rows in members)
    gaps = np.ma.filled(abs(a.mean(0) - b.mean(0)) / (a.std(0) + b.std(0) + 1e-30), 0)
    return [extractor.dimensions[place] for place in np.argsort(-gaps)[:MOST_DIMENSIONS]]
