"""Accuracy against one setting, for several methods on the same splits."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np
from msgspec.structs import replace

from klgui.classifiers.bayes import ALPHA
from klgui.core.diagnostics import Diagnostic
from klgui.core.errors import KlguiError
from klgui.core.progress import Progress
from klgui.data.dataset import Dataset, Picture
from klgui.data.images.settings import SIZE
from klgui.densities.histogram import BINS
from klgui.evaluation.description import RunDescription
from klgui.evaluation.methods import method_named
from klgui.evaluation.planning import estimate_seconds, planned_splits
from klgui.evaluation.run import Trial
from klgui.evaluation.splits import Split
from klgui.evaluation.statistics import Tally, optimism
from klgui.features.loading import open_data
from klgui.features.occlusion import OCCLUSION
from klgui.features.pixels import decoded

TRAINING = "training"
_MOST_POINTS = 7


@dataclass(frozen=True)
class SweepAxis:
    key: str
    title: str
    label: str  # along the axis, with its unit
    sentence: str
    caption: Callable[[float], str]  # a value, within a sentence
    methods: tuple[str, ...]  # that it is most telling for
    image_methods: tuple[str, ...]
    doubling: bool = True  # the values grow by factors, so they suit a logarithmic axis

    def usual_methods(self, kind: str) -> tuple[str, ...]:
        return self.image_methods if kind == "images" else self.methods


AXES = {
    axis.key: axis
    for axis in (
        SweepAxis(
            TRAINING,
            "Training size",
            "Training samples per class, at most",
            "How many examples does each method need? The test samples stay the same throughout.",
            "{:g} per class".format,
            ("js", "emd", "emd-svm"),
            ("js", "chi2-svm", "rbf-svm"),
        ),
        SweepAxis(
            BINS.key,
            "Bins",
            "Bins per dimension",
            "Few bins blur the differences, and many leave bins empty.",
            "{:g} bins".format,
            ("kl", "js", "emd"),
            ("kl", "js", "emd"),
        ),
        SweepAxis(
            ALPHA.key,
            "Memory (alpha)",
            "Alpha: 0 forgets everything, 1 nothing",
            "How much of its last belief should sequential Bayes carry to the next moment?",
            "alpha {:g}".format,
            ("bayes", "js"),
            ("bayes", "js"),
            doubling=False,
        ),
        SweepAxis(
            SIZE.key,
            "Resolution",
            "Longest side of an image (pixels)",
            "How small may the images be? They are read again at each size.",
            "{:g} pixels".format,
            (),
            ("chi2-svm", "gauss-svm", "rbf-svm"),
        ),
        SweepAxis(
            OCCLUSION.key,
            "Occlusion",
            "Hidden share of each test image",
            "A black rectangle hides part of every test image. Training images stay whole.",
            "{:.0%} hidden".format,
            (),
            ("chi2-svm", "kl-svm", "rbf-svm"),
            doubling=False,
        ),
    )
}


@dataclass(frozen=True)
class Point:
    """Balanced accuracy and its 95% interval."""

    method: str
    value: float
    score: float
    low: float
    high: float
    constant: bool = False  # the setting has no effect on this method, so one run serves all values
    diagnostics: tuple[Diagnostic, ...] = ()  # of its run, without fixes, so that a point is plain JSON
    optimism: float = 0.0  # what the best of the points up to this one owes to being chosen


@dataclass(frozen=True)
class Gap:
    """A point that could not be computed, and why."""

    method: str
    value: float
    reason: str


@dataclass(frozen=True, eq=False)
class Sweep:
    axis: SweepAxis
    dataset: Dataset
    runs: tuple[RunDescription, ...]  # one for each method, all with the same test plan
    values: tuple[float, ...]

    @classmethod
    def of(cls, axis: SweepAxis, dataset: Dataset, runs: Sequence[RunDescription]) -> Sweep:
        if axis not in axes_for(dataset.kind):
            text = f"{axis.title} is for images, and {dataset.name} holds {dataset.kind}."
            raise KlguiError(text, "unsuited_sweep")
        sweep = cls(axis, dataset, tuple(runs), _values(axis, dataset, runs[0]))
        if not any(map(sweep.affects, runs)):
            suited = method_named(axis.usual_methods(dataset.kind)[0]).title
            text = f"{axis.title} has no effect on these methods. Tick one such as {suited}."
            raise KlguiError(text, "unsuited_sweep")
        return sweep

    def affects(self, run: RunDescription) -> bool:
        own = method_named(run.method).parameters(self.dataset, run.settings)
        return self.axis.key not in (BINS.key, ALPHA.key) or any(p.key == self.axis.key for p in own)

    def seconds(self) -> float:
        """Rough, as for one run."""
        return sum(weight for _, _, weight in self._steps(Progress()))

    def points(self, progress: Progress) -> Iterator[Point | Gap]:
        """From left to right, so that the curves grow together. One failure does not stop the rest."""
        steps, opened = self._steps(progress), dict[float, Dataset]()
        tallies: list[Tally] = []
        parts = progress.parts(*(weight for _, _, weight in steps))
        for (run, value, _), part in zip(steps, parts, strict=True):
            try:
                if value not in opened:
                    opened = {value: self._dataset_at(value, part.part(0, 0))}
                point = self._point(run, value, opened[value], tallies, part)
            except KlguiError as error:
                yield Gap(run.method, value, error.diagnostic.text)
                continue
            for each in self.values if point.constant else (value,):
                yield dataclasses.replace(point, value=each)

    def _steps(self, progress: Progress) -> list[tuple[RunDescription, float, float]]:
        steps = []
        for run in self.runs:
            seconds = estimate_seconds(run, self.dataset, progress)
            for value in self.values if self.affects(run) else self.values[:1]:
                share = value / self.values[-1] if self.axis.key in (TRAINING, SIZE.key) else 1.0
                steps.append((run, value, seconds * max(share, 0.15)))
        return sorted(steps, key=lambda step: step[1])

    def _dataset_at(self, value: float, progress: Progress) -> Dataset:
        if self.axis.key != SIZE.key:
            return self.dataset
        source = self.dataset.source
        return open_data(replace(source, settings={**source.settings, SIZE.key: int(value)}), progress)

    def _point(
        self, run: RunDescription, value: float, dataset: Dataset, tallies: list[Tally], progress: Progress
    ) -> Point:
        """`tallies` are those of the points so far that vary. This one's joins them."""
        key, affected = self.axis.key, self.affects(run)
        run = replace(run, source=dataset.source)
        if affected and key not in (TRAINING, SIZE.key):
            settings = {name: given for name, given in run.settings.items() if name != f"dimension_{key}"}
            run = replace(run, settings={**settings, key: value})
        trial = Trial.of(run, dataset, progress.part(0, 0))
        if key == TRAINING:
            splits = thinned_splits(trial.splits, trial.dataset.targets, int(value), run.seed)
            trial = dataclasses.replace(trial, splits=splits)
        result = trial.run(progress)
        tally, told = Tally.balanced(result), tuple(replace(one, fix=None) for one in result.diagnostics)
        # Another size can change which images are look-alikes, and so the tests.
        tallies += [tally] * (affected and all(np.array_equal(tally.units, t.units) for t in tallies[:1]))
        score, owed = result.balanced_accuracy, optimism(tallies)
        return Point(run.method, value, score, *tally.interval(), not affected, told, owed)


def axes_for(kind: str) -> list[SweepAxis]:
    return [axis for axis in AXES.values() if axis.usual_methods(kind)]


def thinned_splits(splits: Sequence[Split], targets: np.ndarray, most: int, seed: int) -> list[Split]:
    """At most `most` training samples of each class. A larger choice holds every smaller one."""
    random, thinned = np.random.default_rng(seed), []
    for split in splits:
        order = random.permutation(split.train)
        kept = [order[targets[order] == target][:most] for target in np.unique(targets[order])]
        thinned.append(Split(np.sort(np.concatenate(kept)), split.test))
    return thinned


def _values(axis: SweepAxis, dataset: Dataset, run: RunDescription) -> tuple[float, ...]:
    if axis.key == TRAINING:
        splits = planned_splits(run, dataset)
        return _doubling(1, max(int(np.bincount(dataset.targets[s.train]).max()) for s in splits))
    if axis.key == SIZE.key:
        some = dataset.samples[:: max(len(dataset.samples) // 8, 1)]
        side = max(max(decoded(cast(Picture, s.content), dataset.resolved_settings).shape[:2]) for s in some)
        return _doubling(8 if side > 32 else min(2, side), side)
    if axis.key == BINS.key:
        return _doubling(2, 32 if dataset.kind == "images" else 128)
    return (0.0, 0.25, 0.5, 0.75, 0.9, 1.0) if axis.key == ALPHA.key else (0.0, 0.1, 0.2, 0.3, 0.45, 0.6)


def _doubling(least: int, most: int) -> tuple[float, ...]:
    """From `least` by a factor of two, or more where that would be too many, and then `most` itself."""
    factor = max(2, int(np.ceil((most / least) ** (1 / _MOST_POINTS))))
    below = (least * factor**power for power in range(_MOST_POINTS))
    return (*(value for value in below if value * 1.45 < most), most)


def sweep_finding(axis: SweepAxis, points: Sequence[Point]) -> tuple[str, str]:
    """The best point, and whether the setting clearly matters to that method."""
    if axis.key == OCCLUSION.key:
        return _sturdiest(axis, points)
    best = max((point for point in points if not point.constant), key=lambda p: p.score, default=points[0])
    title = method_named(best.method).title
    own = [point for point in points if point.method == best.method]
    worst = min(own, key=lambda point: point.score)
    score = f"{best.score - points[-1].optimism:.0%} balanced accuracy"
    allowed = "The score allows for choosing the best point." * (points[-1].optimism > 0)
    if len(own) > 1 and not best.constant and worst.high >= best.low:
        finding = f"{axis.title} does not clearly matter to {title}, which reaches {score}"
        return finding, f"Its intervals all overlap. {allowed}".strip()
    lowest = f"With {axis.caption(worst.value)} it scores {worst.score:.0%}." * (worst.score < best.score)
    return f"{title} peaks at {score}, with {axis.caption(best.value)}", f"{lowest} {allowed}".strip()


def _sturdiest(axis: SweepAxis, points: Sequence[Point]) -> tuple[str, str]:
    """By the mean over the values that every method has reached."""
    lines = [[p for p in points if p.method == method] for method in dict.fromkeys(p.method for p in points)]
    reached = min(map(len, lines))
    line = max(lines, key=lambda line: sum(point.score for point in line[:reached]))
    first, last = line[0], line[-1]
    return (
        f"{method_named(first.method).title} does best on average as more is hidden",
        f"It goes from {first.score:.0%} with {axis.caption(first.value)} "
        f"to {last.score:.0%} with {axis.caption(last.value)}.",
    )
