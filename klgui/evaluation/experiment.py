"""What to run, with its defaults. The window and the command line only fill an `Experiment` in."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from klgui.classifiers.alarm import NORMAL
from klgui.classifiers.one_class import OneClassLearner
from klgui.core.diagnostics import Diagnostic
from klgui.core.errors import Cancelled, KlguiError
from klgui.core.parameters import Parameter, Value
from klgui.core.presets import PRESET, PRESETS
from klgui.core.progress import Progress
from klgui.data.dataset import Dataset, DataSource
from klgui.evaluation.custom import CLASSIFIER, DENSITY, MEASURE
from klgui.evaluation.description import RunDescription
from klgui.evaluation.finished import FinishedRun
from klgui.evaluation.methods import method_named
from klgui.evaluation.planning import estimate_seconds
from klgui.evaluation.results import PartialRun
from klgui.evaluation.run import Trial
from klgui.evaluation.splits import Plan, default_plan, has_own_split
from klgui.features.extractor import FEATURE
from klgui.features.loading import open_data
from klgui.features.occlusion import OCCLUSION

Mode = Literal["flat", "hierarchical", "both"]


@dataclass(frozen=True)
class PlannedRun:
    description: RunDescription
    plan: dict[str, Any] = field(default_factory=dict)  # the entries of `Experiment.plan` that it depends on


@dataclass(frozen=True)
class FailedRun:
    description: RunDescription
    error: Exception

    @property
    def diagnostic(self) -> Diagnostic:
        if isinstance(self.error, KlguiError):
            return self.error.diagnostic
        return Diagnostic("failed", "error", f"It ended in {type(self.error).__name__}: {self.error}")

    @property
    def headline(self) -> str:
        return f"{method_named(self.description.method).title} did not finish."


class Experiment(Struct):
    """Projects store it, so its fields keep their names."""

    methods: list[str] = msgspec.field(default_factory=lambda: ["auto"])
    mode: Mode = "flat"
    split: str | None = None  # None follows the data: see `default_plan`
    test: str | None = None  # a second data set, in place of the split; empty until one is chosen
    seed: int = 0
    occlusion: float = 0.0
    settings: dict[str, Value] = {}  # given to every method
    values: dict[str, Value] = {}  # each is given to the methods on which it has an effect
    recipes: dict[str, dict[str, Value]] = {}  # for each method that leaves its parts to the user

    @classmethod
    def of_preset(cls, name: str) -> Experiment:
        """A paper's methods on its split, flat and also hierarchically where it did both."""
        preset = PRESETS[name]
        mode: Mode = "both" if preset.hierarchical else "flat"
        return cls(list(preset.methods), mode, preset.split, settings={PRESET.key: name})

    def test_plan(self, dataset: Dataset, progress: Progress | None = None) -> Plan:
        """The default looks at all the samples, the first time."""
        if not self.split and self.methods == [OneClassLearner.name] and has_own_split(dataset, 1):
            return Plan("given")
        return Plan.parse(self.split) if self.split else default_plan(dataset, self.seed, progress)

    def plan(self, dataset: Dataset) -> dict[str, Any]:
        """The choices whose change outdates a run that depended on them."""
        return {**self.values, **self._testing(str(self.test_plan(dataset)))}

    def parameters(self, dataset: Dataset, methods: Sequence[str]) -> list[Parameter[Any]]:
        """Those that have an effect on any of the methods, apart from their recipes."""
        found: dict[Parameter[Any], None] = {}
        features = {key: value for key, value in self.values.items() if key == FEATURE.key}
        for name in methods:
            recipe = self.recipes.get(name, {})
            for parameter in method_named(name).parameters(dataset, self.settings | features | recipe):
                if parameter not in (DENSITY, MEASURE, CLASSIFIER) and parameter.key not in recipe:
                    found[parameter] = None
        return list(found)

    def runs(self, dataset: Dataset, progress: Progress | None = None) -> list[PlannedRun]:
        """Each method in each mode, all on the same splits. "both" is flat where there is no tree."""
        split, test = str(self.test_plan(dataset, progress)), DataSource(self.test) if self.test else None
        both = (False, True) if dataset.tree.has_stages() else (False,)
        modes = both if self.mode == "both" else (self.mode == "hierarchical",)
        source, preset = dataset.source, PRESET.read(self.settings)
        if preset:  # a paper also says how data is read
            source = replace(source, settings={**source.settings, PRESET.key: preset})
        planned = []
        for name in self.methods:
            values = {}
            with suppress(KlguiError):  # a method that does not suit the data fails by itself, when it is run
                values = {p.key: self.values.get(p.key) for p in self.parameters(dataset, [name])}
            settings = self.settings | {key: value for key, value in values.items() if value is not None}
            settings |= self.recipes.get(name, {})
            settings |= {OCCLUSION.key: self.occlusion} if self.occlusion else {}
            # A paper's protocol does not depend on the user's other choices.
            plan = {} if preset else values | self._testing(split)
            for mode in (False,) if name == OneClassLearner.name else modes:
                run = RunDescription(source, dataset.labelling, name, settings, mode, split, test, self.seed)
                planned.append(PlannedRun(run, plan))
        return planned

    def _testing(self, split: str) -> dict[str, Any]:
        normal = {NORMAL.key: self.settings[NORMAL.key]} if NORMAL.key in self.settings else {}
        return {"split": self.test or split, "seed": self.seed, OCCLUSION.key: self.occlusion, **normal}


def preset_for(kind: str) -> str | None:
    return next((name for name, preset in PRESETS.items() if preset.kind == kind), None)


def estimate(runs: Sequence[PlannedRun], dataset: Dataset, progress: Progress) -> float:
    """Seconds for all, from a short trial. Raises the first error that would stop one of them."""
    ready = 0.3  # to load libraries, which all the runs share
    return ready + sum(estimate_seconds(run.description, dataset, progress) for run in progress.each(runs))


def run_all(
    runs: Sequence[PlannedRun], dataset: Dataset, progress: Progress
) -> Iterator[FinishedRun | FailedRun]:
    """Each run of one experiment as it ends. One that fails does not stop the others."""
    return (step for step in run_in_steps(runs, dataset, progress) if not isinstance(step, PartialRun))


def run_in_steps(
    runs: Sequence[PlannedRun], dataset: Dataset, progress: Progress
) -> Iterator[PartialRun | FinishedRun | FailedRun]:
    """The same, and before each run ends, what its splits have given so far."""
    if runs and runs[0].description.source != dataset.source:
        opening, progress = progress.parts(1, 9)
        dataset = open_data(runs[0].description.source, opening).with_labelling(dataset.labelling)
    weights = [1.0] if len(runs) == 1 else [_weight(run, dataset, progress) for run in runs]
    for run, part in zip(runs, progress.parts(*weights), strict=True):
        try:
            opening, running = part.parts(1 if run.description.test else 0, 10)
            trial = Trial.of(run.description, dataset, opening)
            own, tested = trial.dataset, trial.tested if run.description.test else None
            if run.description.is_one_class:
                own = own.with_tree(trial.description.labelling.tree)
            for step in trial.steps(running):
                yield step if isinstance(step, PartialRun) else FinishedRun(step, own, tested, run.plan)
        except Cancelled:
            raise
        except Exception as error:
            yield FailedRun(run.description, error)


def _weight(run: PlannedRun, dataset: Dataset, progress: Progress) -> float:
    """Its share of the progress bar."""
    progress.check()
    try:
        return estimate_seconds(run.description, dataset, progress, tried=False)
    except Cancelled:
        raise
    except Exception:  # the run meets it too, and reports it
        return 0.0
