"""Recordings as bands of stretches, true and predicted, and their signals."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from klgui.core.text import called, counted, listed
from klgui.core.units import PLURALS
from klgui.data.dataset import Dataset, Sample
from klgui.data.pieces.stretches import Spans, Stretch
from klgui.data.pieces.windows import Recording
from klgui.evaluation.results import RunResult
from klgui.features.observables import OBSERVABLES, formula_settings


@dataclass(eq=False)
class Band:
    name: str
    end: float  # seconds from the first row
    recording: Sample | None  # None where the data is not at hand
    truth: list[Stretch] = field(default_factory=list)
    predicted: list[Stretch] = field(default_factory=list)
    bouts: list[Stretch] = field(default_factory=list)  # as the file has them, also where no window fits


@dataclass(frozen=True, eq=False)
class Timeline:
    dataset: Dataset
    bands: list[Band]
    starts: np.ndarray  # (samples,) the time that each stands for
    ends: np.ndarray

    @classmethod
    def of(cls, dataset: Dataset, predicted: Sequence[str | None] | None = None) -> Timeline:
        """`dataset` has times. `predicted` gives each window a class, or None where it was not tested."""
        leaves = dataset.tree.leaves()
        names = {label: leaf.name if leaf.enabled else "" for leaf in leaves for label in leaf.labels}
        own = [names.get(sample.label, "") for sample in dataset.samples]
        if not dataset.is_cut:
            return cls._of_whole(dataset, own)
        spans, bands = Spans.of(dataset), dict[str, Band]()
        for stretch in spans.stretches(own):
            source = dataset.sources.get(stretch.source)
            if stretch.source not in bands:
                band = bands[stretch.source] = Band(stretch.source, _end(source), source)
                if source and dataset.labelling.class_field in ("", dataset.bout_field):
                    band.bouts = _bouts(source, range(0), names)
            bands[stretch.source].truth.append(stretch)
            bands[stretch.source].end = max(bands[stretch.source].end, stretch.end)
        for stretch in spans.stretches(predicted) if predicted is not None else ():
            bands[stretch.source].predicted.append(stretch)
        return cls(dataset, list(bands.values()), spans.starts, spans.ends)

    @classmethod
    def _of_whole(cls, dataset: Dataset, labels: Sequence[str]) -> Timeline:
        ends, bands = np.array([_end(sample) for sample in dataset.samples]), []
        for place, (sample, label) in enumerate(zip(dataset.samples, labels, strict=True)):
            own = range(place, place + 1)
            bouts = [] if label else _bouts(sample, own, {})
            if not sample.excluded:
                truth = bouts or [Stretch(sample.name, label, 0.0, ends[place], own)]
                bands.append(Band(sample.name, ends[place], sample, truth))
        return cls(dataset, bands, np.zeros(len(ends)), ends)

    @property
    def end(self) -> float:
        return max((band.end for band in self.bands), default=0.0) or 1.0

    @property
    def unit(self) -> str:
        """Of all its times."""
        return self.dataset.base_units.time

    def between(self, band: Band, start: float, end: float) -> np.ndarray:
        """The band's samples that stand for any of that time."""
        own = np.unique([place for stretch in band.truth for place in stretch.samples]).astype(np.intp)
        return own[(self.ends[own] > start) & (self.starts[own] <= end)]

    def signals(self, band: Band) -> tuple[list[str], np.ndarray, np.ndarray, np.ndarray]:
        """Their captions, the times (rows,), the values (rows, signals), and the times at which gaps end."""
        recording = Recording.of(band.recording, None) if band.recording else None
        if recording is None:
            return [], np.empty(0), np.empty((0, 0)), np.empty(0)
        values = OBSERVABLES.bag(recording.content, formula_settings(self.dataset))[: len(recording.time)]
        captions = [dimension.caption for dimension in OBSERVABLES.dimensions(self.dataset, {})]
        return captions, recording.time, values, recording.starts[1:]


def envelope(
    time: np.ndarray, values: np.ndarray, start: float, end: float, columns: int
) -> tuple[np.ndarray, np.ndarray]:
    """The rows from `start` to `end` or, where they are many, the extremes of `columns` even parts."""
    first, beyond = max(int(time.searchsorted(start)) - 1, 0), int(time.searchsorted(end)) + 1
    time, values = time[first:beyond], values[first:beyond]
    if len(time) <= 2 * columns:
        return time, values
    edges = np.unique(time.searchsorted(np.linspace(time[0], time[-1], columns, endpoint=False)))
    extremes = np.stack([np.fmin.reduceat(values, edges), np.fmax.reduceat(values, edges)], axis=1)
    return time[edges].repeat(2), extremes.reshape(-1, values.shape[1])


@dataclass(frozen=True, eq=False)
class Answers:
    """What a run said of each of its samples: over several tests of one, what it said most often."""

    result: RunResult
    decisions: np.ndarray  # (samples,) a row of the run's decisions with that answer; -1 if never tested

    @classmethod
    def of(cls, result: RunResult) -> Answers:
        made = result.decisions
        keys = made.sample.astype(np.intp) * len(result.classes) + made.predicted
        answers = np.unique(keys, return_inverse=True)[1]
        order = np.lexsort((made.confidence, np.bincount(answers, made.count)[answers]))
        decisions = np.full(len(result.samples), -1)
        samples, last = np.unique(made.sample[order][::-1], return_index=True)
        decisions[samples] = order[::-1][last]
        return cls(result, decisions)

    @property
    def labels(self) -> list[str | None]:
        classes, predicted = self.result.classes, self.result.decisions.predicted
        return [classes[predicted[row]] if row >= 0 else None for row in self.decisions.tolist()]

    def telling(self, samples: np.ndarray) -> int | None:
        """Of these samples' decisions, the most confident mistake, or else the least sure one."""
        rows, made = self.decisions[samples], self.result.decisions
        rows = rows[rows >= 0]
        wrong = rows[made.truth[rows] != made.predicted[rows]]
        if len(wrong):
            return int(wrong[made.confidence[wrong].argmax()])
        return int(rows[made.confidence[rows].argmin()]) if len(rows) else None

    def sentence(self, samples: np.ndarray) -> str:
        rows, made, classes = self.decisions[samples], self.result.decisions, self.result.classes
        rows = rows[rows >= 0]
        if not len(rows):
            return "No window here was tested."
        truth = listed(dict.fromkeys(called(classes[place]) for place in made.truth[rows]), 3)
        said = made.predicted[rows]
        wrong = Counter(classes[place] for place in said[said != made.truth[rows]])
        if not wrong:
            windows = "its window was" if len(rows) == 1 else f"all {len(rows):,} windows were"
            return f"{truth}: {windows} right."
        others = listed((called(name) for name, _ in wrong.most_common()), 3)
        return f"{truth}: {wrong.total():,} of {counted(len(rows), 'window')} taken for {others}."


def clock_text(seconds: float, precision: float, unit: str = "s") -> str:
    """As 4.5 s, 1:30 or 2:05:00, with the decimals that times `precision` apart need. Frames stay frames."""
    decimals = int(np.clip(np.ceil(-np.log10(precision) - 1e-9), 0, 9))
    seconds = round(seconds, decimals)
    if unit != "s":
        return f"{seconds:,.{decimals}f} {PLURALS[unit]}"
    if seconds < 60 and precision < 10:
        return f"{seconds:.{decimals}f} s"
    minutes, rest = divmod(seconds, 60)
    hours, minutes = divmod(int(minutes), 60)
    tail = f"{rest:0{2 + bool(decimals) + decimals}.{decimals}f}"
    return f"{hours}:{minutes:02}:{tail}" if hours else f"{minutes}:{tail}"


def _end(sample: Sample | None) -> float:
    recording = Recording.of(sample, None) if sample else None
    return float(recording.ends[-1]) if recording else 0.0


def _bouts(sample: Sample, places: range, names: dict[str, str]) -> list[Stretch]:
    return [Stretch(sample.name, names.get(b.label, b.label), b.start, b.end, places) for b in sample.bouts]
