"""When in a series the evidence lies: what the lead loses if a stretch is taken from the rival class."""

from dataclasses import dataclass

import numpy as np

from klgui.classifiers.normal_windows import NormalWindows
from klgui.core.progress import Progress
from klgui.exploration.explanations.case import PredictionTrace
from klgui.exploration.explanations.swaps import lost_margins, stretched
from klgui.features.extractor import Extractor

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
