"""Asking any model what it would say if one part of a bag looked like another sample's."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

from klgui.classifiers.one_class import NormalWindows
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
STRETCHES = 8
DONORS = 3
_LONGEST, _MOST = 3, 0.6  # the evidence has a place if so few stretches in a row hold this share of it
_LEAST_LOSS = 0.02  # of the lead; less is noise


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
    result, seen = values.copy(), np.flatnonzero(~np.isnan(values))
    wanted = np.sort(wanted[~np.isnan(wanted)])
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
    batch = case.training_part.batch
    donors = batch.take(np.concatenate([rows[evenly(len(rows), each)] for rows in members]))
    if len(dimensions) > MOST_DIMENSIONS:
        dimensions = _most_informative(case.encoders[0].extractor, batch, members, progress.silent())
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


@dataclass(frozen=True, eq=False)
class Timing:
    """When in a series the evidence lies: what the lead loses if a stretch is taken from the rival."""

    edges: np.ndarray  # (stretches + 1,) seconds from the sample's first row
    pulls: np.ndarray  # (stretches,) log odds; positive ones pull towards the winner
    lead: float

    def sentence(self, per_second: float = 1.0, unit: str = "s") -> str:
        pulls = np.maximum(self.pulls, 0)
        if pulls.sum() > _LEAST_LOSS * self.lead:
            for length in range(1, _LONGEST + 1):
                shares = np.convolve(pulls, np.ones(length), "valid") / pulls.sum()
                if shares.max() >= _MOST:
                    first = int(shares.argmax())
                    third = int(3 * (first + length / 2) / len(pulls))
                    when = ("early in", "in the middle of", "late in")[third]
                    ends = self.edges[[first, first + length]] * per_second
                    start, end = (f"{float(f'{time:.3g}'):,g}" for time in ends)
                    return f"Most of the evidence lies {when} the series, from {start} to {end} {unit}."
        return "The evidence is spread over the series, with no one stretch deciding."


def _spliced(extractor: Extractor, own: np.ndarray, lent: np.ndarray, stretch: int) -> np.ndarray:
    places = (np.arange(len(own)) + 0.5) * STRETCHES / max(len(own), 1) - 0.5
    # Faded in and out, since a sudden seam would be evidence of its own.
    share = np.clip(1.5 - 2 * np.abs(places.clip(0, STRETCHES - 1) - stretch), 0, 1)[:, None]
    return own + share * np.nan_to_num(stretched(lent, own) - own)


def timing(trace: PredictionTrace, progress: Progress) -> Timing | None:
    """None unless the model has a view of order, and its training samples are at hand."""
    case, content = trace.case, trace.case.sample.content
    readers = [encoder for encoder in case.encoders if encoder.reads_order]
    time = getattr(content, "time", None)
    if isinstance(good := case.model.transformer, NormalWindows) and time is not None and trace.pair.winner:
        _, heat, (places,) = good.heat(content)
        pulls = np.zeros(STRETCHES)
        np.maximum.at(pulls, (places * STRETCHES).astype(int), heat - heat.max() / 2)
        return Timing(np.linspace(np.nanmin(time), np.nanmax(time), STRETCHES + 1), pulls, 0.0)
    if not readers or time is None or case.training_part is None:
        return None
    time = time[readers[0].extractor.bag_and_rows(content)[1]]
    divergences = trace.head.sample_divergences(trace.question)
    if len(time) < STRETCHES or np.isnan(time).any() or divergences is None:
        return None
    rivals = trace.pair.members(case.training_part)[1]
    nearest = case.training_part.batch.take(rivals[np.argsort(divergences[rivals], kind="stable")[:DONORS]])
    pulls = lost_margins(trace, range(STRETCHES), nearest, _spliced, progress)
    lead = float(trace.margin(trace.evidence, progress.silent())[0])
    edges = np.interp(np.linspace(0, len(time) - 1, STRETCHES + 1), np.arange(len(time)), time)
    return Timing(edges, pulls, lead)
