"""When in a series the evidence lies: what the lead loses if a stretch is taken from the rival class."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from klgui.core.progress import Progress
from klgui.exploration.explanations.case import PredictionTrace
from klgui.exploration.explanations.swaps import stretched
from klgui.features.batch import Batch
from klgui.features.extractor import Extractor

R = TypeVar("R")
STRETCHES = 8
DONORS = 3
_LONGEST, _MOST = 3, 0.6  # the evidence has a place if so few stretches in a row hold this share of it
_LEAST_LOSS = 0.02  # of the lead; less is noise


@dataclass(frozen=True, eq=False)
class Timing:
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
                    start, end = (
                        f"{float(f'{self.edges[at] * per_second:.3g}'):,g}" for at in (first, first + length)
                    )
                    return f"Most of the evidence lies {when} the series, from {start} to {end} {unit}."
        return "The evidence is spread over the series, with no one stretch deciding."


@dataclass(frozen=True, eq=False)
class _Spliced(Batch):
    """One sample many times over, each time with one stretch taken from a donor."""

    splices: Sequence[tuple[int, Any]] = ()

    def map_bags(
        self,
        extractor: Extractor,
        function: Callable[[np.ndarray], R],
        progress: Progress,
        again: bool = False,
    ) -> list[R]:
        own, lent = extractor.bag(self.contents[0]), dict[int, np.ndarray]()
        places = (np.arange(len(own)) + 0.5) * STRETCHES / max(len(own), 1) - 0.5
        results = []
        for index in progress.each(self.indices.tolist()):
            stretch, donor = self.splices[index]
            if id(donor) not in lent:
                lent[id(donor)] = stretched(extractor.bag(donor), own)
            # Faded in and out, since a sudden seam would be evidence of its own.
            share = np.clip(1.5 - 2 * np.abs(places.clip(0, STRETCHES - 1) - stretch), 0, 1)[:, None]
            results.append(function(own + share * np.nan_to_num(lent[id(donor)] - own)))
        return results


def timing(trace: PredictionTrace, progress: Progress) -> Timing | None:
    """None unless the model has a view of order, and its training samples are at hand."""
    case, content = trace.case, trace.case.sample.content
    readers = [encoder for encoder in case.encoders if encoder.reads_order]
    time = getattr(content, "time", None)
    if not readers or time is None or case.training_part is None:
        return None
    time = time[readers[0].extractor.bag_and_rows(content)[1]]
    divergences = trace.head.sample_divergences(trace.question)
    if len(time) < STRETCHES or np.isnan(time).any() or divergences is None:
        return None
    rivals = trace.pair.members(case.training_part)[1]
    nearest = case.training_part.batch.take(rivals[np.argsort(divergences[rivals], kind="stable")[:DONORS]])
    splices = [
        (stretch, nearest.contents[index]) for stretch in range(STRETCHES) for index in nearest.indices
    ]
    places = np.arange(len(splices))
    spliced = _Spliced([content] * len(splices), places, places, splices=splices)
    margins = trace.margin(case.model.transformer.transform(spliced, None, progress), progress.silent())
    lead = float(trace.margin(trace.evidence, progress.silent())[0])
    edges = np.interp(np.linspace(0, len(time) - 1, STRETCHES + 1), np.arange(len(time)), time)
    return Timing(edges, lead - margins.reshape(STRETCHES, -1).mean(1), lead)
