"""From the scores of windows to bouts, smoothed by the sequential Bayes update."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from klgui.classifiers.bayes import next_prior
from klgui.data.dataset import Dataset
from klgui.data.labelling import MODEL, ORIGIN
from klgui.data.pieces.stretches import Spans, Stretch, seconds_by_label

_LEAST_SCORE = 1e-3  # no single window rules a class out
_WINDOWS_A_BOUT = 5  # assumed where the model has seen no bouts


@dataclass(frozen=True, eq=False)
class Bouts:
    classes: Sequence[str]
    labels: np.ndarray  # (windows,) after smoothing
    stretches: list[Stretch]
    alpha: float

    @classmethod
    def of(
        cls,
        dataset: Dataset,
        classes: Sequence[str],
        labels: np.ndarray,
        scores: np.ndarray,
        mean_bout: float,
        alpha: float | None,
    ) -> "Bouts":
        """`labels` and `scores` are the windows' own. By default `alpha` is the chance that a bout which
        lasts `mean_bout` seconds on average goes on for another hop."""
        spans = Spans.of(dataset)
        if alpha is None:
            alpha = max(1 - spans.hop / (mean_bout or _WINDOWS_A_BOUT * spans.window), 0.0)
        evidence = np.log(np.maximum(scores, _LEAST_SCORE))
        # Down a tree, the label need not have the best score. Unsmoothed, it must still win.
        evidence[np.arange(len(labels)), labels] = evidence.max(1) + 1e-9
        # Overlapping windows see the same rows, which must count only once.
        smooth = smoothed(evidence * min(spans.hop / spans.window, 1.0), spans.follows, alpha).argmax(1)
        return cls(classes, smooth, spans.stretches([classes[label] for label in smooth]), alpha)

    def records(self) -> list[dict[str, Any]]:
        return [
            {"source": s.source, "label": s.label, "start": s.start, "end": s.end} for s in self.stretches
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
            ]
        return records

    def rows(self) -> Iterator[list[object]]:
        """For a CSV file, header first."""
        yield ["source", "label", "start", "end", "seconds", ORIGIN]
        yield from ([s.source, s.label, s.start, s.end, round(s.seconds, 9), MODEL] for s in self.stretches)

    def time_rows(self) -> Iterator[list[object]]:
        yield ["source", "label", "bouts", "seconds", "share"]
        yield from (list(record.values()) for record in self.time_records())


def smoothed(evidence: np.ndarray, follows: np.ndarray, alpha: float) -> np.ndarray:
    """Log posteriors, up to a constant in each row, from log likelihoods of shape (windows, classes).

    The update runs from both ends, so that a change of class is not found late. It starts anew at each
    window that `follows` no other.
    """
    later = _priors(evidence[::-1], np.append(False, follows[:0:-1]), alpha)[::-1]
    return _priors(evidence, follows, alpha) + evidence + later


def _priors(evidence: np.ndarray, follows: np.ndarray, alpha: float) -> np.ndarray:
    even = np.full(evidence.shape[1], -np.log(evidence.shape[1]))
    priors, posterior = np.empty(evidence.shape), even
    for place, goes_on in enumerate(follows.tolist()):
        priors[place] = next_prior(posterior, even, alpha) if goes_on else even
        posterior = priors[place] + evidence[place]
        posterior -= np.logaddexp.reduce(posterior)
    return priors
