"""Windows back into stretches of time."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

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
        sources = np.array([piece.source for piece in pieces])
        used = np.array([not sample.excluded for sample in dataset.samples])
        joined = (sources[1:] == sources[:-1]) & used[1:] & used[:-1]
        joined &= np.abs(np.diff(starts) - hop) < 1e-3 * hop
        middles = ((ends[:-1] + starts[1:]) / 2).round(9)[joined]
        starts[1:][joined] = ends[:-1][joined] = middles
        return cls(pieces, starts, ends, np.append(False, joined), used, window, hop)

    def stretches(self, labels: Sequence[str | None]) -> list[Stretch]:
        """`labels` has an entry for each window; those with None are in no stretch."""
        names = np.array(labels, object)
        firsts = np.flatnonzero(~self.follows | np.append(True, names[1:] != names[:-1])).tolist()
        starts, ends = self.starts.tolist(), self.ends.tolist()
        runs = (range(*run) for run in pairwise([*firsts, len(names)]))
        return [
            Stretch(self.pieces[run[0]].source, label, starts[run[0]], ends[run[-1]], run)
            for run in runs
            if (label := labels[run[0]]) is not None and self.used[run[0]]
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
