"""From the scores of windows to bouts, smoothed by the sequential Bayes update."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from klgui.classifiers.bayes import next_prior
from klgui.data.dataset import Dataset
from klgui.data.labelling import MODEL, ORIGIN
from klgui.data.pieces.stretches import Spans, Stretch, seconds_by_label
from klgui.data.samples import Dimension
from klgui.models.unknown import with_none

_LEAST_SCORE = 1e-3  # no single window rules a class out
_WINDOWS_A_BOUT = 5  # assumed where the model has seen no bouts
_UNTAUGHT = 0.05  # the assumed share of time in untaught activities
# The assumed shares of doubted windows in a taught bout and in an untaught one. The first is well above
# the rate of false alarms, since these come in runs: a person who walks oddly does so throughout.
_DOUBTED = np.array([0.4, 0.9])
# Few taught windows lie beyond twice the limit for far, so that even a short bout of such is marked.
_VERY_FAR, _TAUGHT_VERY_FAR = 2.0, 0.02


@dataclass(frozen=True, eq=False)
class Bouts:
    classes: Sequence[str]  # the model's, and last "none of these"
    labels: np.ndarray  # (windows,) after smoothing
    nearest: np.ndarray  # the same among the taught classes alone
    stretches: list[Stretch]
    clock: Dimension  # its unit is that of all times here

    @classmethod
    def of(
        cls,
        dataset: Dataset,
        classes: Sequence[str],
        labels: np.ndarray,
        scores: np.ndarray,
        doubted: np.ndarray,
        novelty: np.ndarray,
        mean_bout: float,
        alpha: float | None,
    ) -> "Bouts":
        """The arrays are the windows' own. By default `alpha` is the chance that a bout
        which lasts `mean_bout` seconds on average goes on for another hop."""
        spans = Spans.of(dataset)
        if alpha is None:
            alpha = max(1 - spans.hop / (mean_bout or _WINDOWS_A_BOUT * spans.window), 0.0)
        evidence = np.log(np.maximum(scores, _LEAST_SCORE))
        # Down a tree, the label need not have the best score. Unsmoothed, it must still win.
        evidence[np.arange(len(labels)), labels] = evidence.max(1) + 1e-9
        # Doubt is smoothed by itself: a lone false alarm breaks no bout, and a stretch that is doubted
        # often is no bout of the class that it is nearest to.
        doubt = np.log(np.where(doubted[:, None], _DOUBTED, 1 - _DOUBTED))
        doubt[doubted & (novelty > _VERY_FAR), 0] = np.log(_TAUGHT_VERY_FAR)
        # Overlapping windows see the same rows, which must count only once.
        weight = min(spans.hop / spans.window, 1.0)
        nearest = smoothed(evidence * weight, spans.follows, alpha).argmax(1)
        usual = np.log([1 - _UNTAUGHT, _UNTAUGHT])
        none = smoothed(doubt * weight, spans.follows, alpha, usual).argmax(1) if alpha else doubted
        # A bout of none of these takes in the doubted windows at its ends, which smoothing would wear away.
        runs = np.cumsum(~(spans.follows & doubted & np.roll(doubted, 1)))
        smooth = np.where(np.isin(runs, runs[none > 0]), len(classes), nearest)
        names, clock = with_none(classes), Dimension("time", dataset.base_units.time)
        return cls(names, smooth, nearest, spans.stretches([names[label] for label in smooth]), clock)

    def records(self) -> list[dict[str, Any]]:
        none = self.classes[-1]
        return [
            {"source": s.source, "label": s.label, "start": s.start, "end": s.end, "unknown": s.label == none}
            for s in self.stretches
        ]

    def time_records(self) -> list[dict[str, Any]]:
        """The time that each recording spends in each class."""
        by_source: dict[str, list[Stretch]] = {}
        for stretch in self.stretches:
            by_source.setdefault(stretch.source, []).append(stretch)
        records = []
        for source, own in by_source.items():
            totals = seconds_by_label(own, self.classes)
            records += [
                {
                    "source": source,
                    "label": label,
                    "bouts": sum(stretch.label == label for stretch in own),
                    "seconds": round(seconds, 9),
                    "share": seconds / sum(totals.values()),
                }
                for label, seconds in totals.items()
                if seconds or label != self.classes[-1]
            ]
        return records

    def rows(self) -> Iterator[list[object]]:
        """For a CSV file, header first."""
        yield ["source", "label", *map(self.clock.header, ("start", "end", "duration")), ORIGIN]
        yield from ([s.source, s.label, s.start, s.end, round(s.seconds, 9), MODEL] for s in self.stretches)

    def time_rows(self) -> Iterator[list[object]]:
        yield ["source", "label", "bouts", self.clock.header(), "share"]
        yield from (list(record.values()) for record in self.time_records())


def smoothed(
    evidence: np.ndarray, follows: np.ndarray, alpha: float, usual: np.ndarray | None = None
) -> np.ndarray:
    """Log posteriors, up to a constant in each row, from log likelihoods of shape (windows, classes).

    The update runs from both ends, so that a change of class is not found late. It starts anew at each
    window that `follows` no other, from the `usual` log shares of the classes, by default even.
    """
    usual = np.full(evidence.shape[1], -np.log(evidence.shape[1])) if usual is None else usual
    later = _priors(evidence[::-1], np.append(False, follows[:0:-1]), alpha, usual)[::-1]
    return _priors(evidence, follows, alpha, usual) + evidence + later - usual


def _priors(evidence: np.ndarray, follows: np.ndarray, alpha: float, usual: np.ndarray) -> np.ndarray:
    priors, posterior = np.empty(evidence.shape), usual
    for place, goes_on in enumerate(follows.tolist()):
        priors[place] = next_prior(posterior, usual, alpha) if goes_on else usual
        posterior = priors[place] + evidence[place]
        posterior -= np.logaddexp.reduce(posterior)
    return priors
