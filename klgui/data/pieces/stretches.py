"""Windows back into stretches of time."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from klgui.data.dataset import Dataset
from klgui.data.samples import Piece
from klgui.data.settings import HOP, WINDOW


@dataclass(frozen=True)
class Stretch:
    """Windows that follow each other and have one label. Times are seconds from the recording's first row."""

    source: str
    label: str  # empty for none
    start: float
    end: float
    samples: range  # places in the data set

    @property
    def seconds(self) -> float:
        return self.end - self.start


@dataclass(frozen=True, eq=False)
class Spans:
    """The time that each window stands for. Neighbours that overlap, or lie apart, share it halfway."""

    pieces: Sequence[Piece]
    starts: np.ndarray
    ends: np.ndarray
    follows: np.ndarray  # whether it comes one hop after the sample before it, in the same recording
    used: np.ndarray  # False for an excluded one
    window: float
    hop: float

    @classmethod
    def of(cls, dataset: Dataset) -> "Spans":
        """`dataset` is cut into windows."""
        pieces = [sample.piece for sample in dataset.samples if sample.piece]
        window = float(WINDOW.read(dataset.resolved_settings) or 0)
        hop = HOP.read(dataset.resolved_settings) or window
        starts, ends = np.array([(piece.start, piece.end) for piece in pieces]).T
        sources, used = (
            np.array([p.source for p in pieces]),
            np.array([not s.excluded for s in dataset.samples]),
        )
        joined = (
            (sources[1:] == sources[:-1])
            & (np.abs(np.diff(starts) - hop) < 1e-3 * hop)
            & used[1:]
            & used[:-1]
        )
        middles = ((ends[:-1] + starts[1:]) / 2).round(9)[joined]
        starts[1:][joined] = ends[:-1][joined] = middles
        return cls(pieces, starts, ends, np.append(False, joined), used, window, hop)

    def stretches(self, labels: Sequence[str | None]) -> list[Stretch]:
        """`labels` has an entry for each window; those with None are in no stretch."""
        names = np.array(labels, object)
        firsts = np.flatnonzero(~self.follows | np.append(True, names[1:] != names[:-1])).tolist()
        return [
            Stretch(
                self.pieces[first].source,
                label,
                float(self.starts[first]),
                float(self.ends[beyond - 1]),
                range(first, beyond),
            )
            for first, beyond in zip(firsts, [*firsts[1:], len(names)], strict=True)
            if (label := labels[first]) is not None and self.used[first]
        ]


def has_windows(dataset: Dataset) -> bool:
    return dataset.is_cut and dataset.kind != "images"


def seconds_by_label(stretches: Sequence[Stretch], labels: Sequence[str]) -> dict[str, float]:
    totals = dict.fromkeys(labels, 0.0)
    for stretch in stretches:
        if stretch.label in totals:
            totals[stretch.label] += stretch.seconds
    return totals


def mean_bout(dataset: Dataset) -> float:
    """How many seconds a class lasts on average in labelled data; 0 where it is not cut into windows."""
    if not has_windows(dataset):
        return 0.0
    spans = Spans.of(dataset)
    found = spans.stretches([dataset.classes[target] if target >= 0 else None for target in dataset.targets])
    return float(np.mean([stretch.seconds for stretch in found])) if found else 0.0
