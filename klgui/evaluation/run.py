"""Evaluating a method: the one path that the window and the command line share."""

from __future__ import annotations

import dataclasses
import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from operator import call
from typing import Any

import numpy as np
from msgspec.structs import replace

from klgui.classifiers.catalogue import learner_from
from klgui.classifiers.landmarks import landmark_note
from klgui.classifiers.model import Branching, Model, Prediction, branchings
from klgui.classifiers.recipe import ResolvedMethod
from klgui.core import memory
from klgui.core.diagnostics import Diagnostic
from klgui.core.errors import KlguiError
from klgui.core.parallel import importing, job_count, parallel_map
from klgui.core.progress import Progress
from klgui.data.dataset import Dataset
from klgui.densities.encoder import Training
from klgui.evaluation import planning
from klgui.evaluation.cautions import cautions
from klgui.evaluation.dendrogram import derived_tree
from klgui.evaluation.description import RunDescription
from klgui.evaluation.detection import on_defects, shows_defects
from klgui.evaluation.fitting import fit_model
from klgui.evaluation.methods import method_named, resolve
from klgui.evaluation.results import PartialRun, PredictionTable, RunResult
from klgui.evaluation.splits import KEEPING_UNITS, Plan, Split, class_members, without_copies
from klgui.evaluation.units import units_of
from klgui.features.batch import Batch
from klgui.features.loading import open_test_data
from klgui.features.occlusion import OCCLUDER, OCCLUSION, as_tested

_SMALL_SPLIT = 2000  # training samples; with more, one split's matrices keep all cores busy
_MOST_PARTIAL = 50  # results, since each is put together from all the splits so far
_MOST_SCORES = 2**24  # of each class for each decision, that a result keeps
_SIDE_BY_SIDE_BYTES = _KEPT_BAG_BYTES = 384 * 2**20

_Tested = tuple[dict[str, np.ndarray], Any]  # the columns of a split's decisions, and what it tuned


@dataclass(frozen=True, eq=False)
class Trial:
    """A run, ready to go. Its models can be fitted again one by one, and come out the same."""

    description: RunDescription
    dataset: Dataset
    tested: Dataset  # the same as `dataset`, unless the description names test data
    splits: list[Split]
    batch: Batch
    test_batch: Batch  # of `tested`, occluded where asked
    method: ResolvedMethod
    forks: tuple[Branching, ...]
    units: np.ndarray | None  # of `dataset`, which tuning leaves out together

    @classmethod
    def of(
        cls,
        description: RunDescription,
        dataset: Dataset,
        progress: Progress,
        splits: Sequence[Split] = (),
        method: ResolvedMethod | None = None,
    ) -> Trial:
        """`dataset` is the description's source, opened. `splits` and `method` replace what it would give."""
        dataset = tested = dataset.with_labelling(description.labelling)
        description = replace(description, labelling=dataset.labelling)
        used = np.flatnonzero((dataset.targets if description.test else dataset.truth) >= 0)
        batch = test_batch = Batch.of_dataset(dataset).limited_to(used)
        plan = Plan.parse("given" if description.test else description.split)
        if plan.kind in (*KEEPING_UNITS, "given"):
            units_of(dataset, progress.silent())  # here, where it can be cancelled
        if not description.is_one_class:
            class_members(dataset, 2)
        if description.test is None:
            description = replace(description, split=str(plan))
            splits = list(splits) or plan.split(dataset, description.seed)
        units = plan.units(dataset)
        if description.is_one_class:  # only now, so that it has the splits of every other method
            description = replace(description, hierarchical=False)
            dataset = tested = dataset.with_tree(description.tree)
        if description.test:
            tested = open_test_data(description.test, dataset, progress, description.is_one_class)
            whole, test_batch = Split(used, np.flatnonzero(tested.truth >= 0)), Batch.of_dataset(tested)
            if not len(whole.test):
                text = f"A model made all the labels of {tested.name}, so they cannot be test truth."
                raise KlguiError(text, "unsuited_test_data")
            splits = list(splits) or [without_copies(whole, [dataset, tested], progress.silent())]
        if OCCLUSION.read(description.settings):
            if dataset.kind != "images":
                text = f"Occlusion hides part of an image, and {dataset.name} holds {dataset.kind}."
                raise KlguiError(text, "unsuited_test_data")
            test_batch = Batch.of(as_tested(test_batch.contents, description.settings, description.seed))
        method = method or resolve(description.method, dataset, description.settings)
        forks = forks_of(description)
        return cls(description, dataset, tested, list(splits), batch, test_batch, method, forks, units)

    @classmethod
    def repeating(cls, result: RunResult, dataset: Dataset, progress: Progress) -> Trial:
        """A finished run with its own views and splits, whatever the defaults have become since."""
        if dataset.digest == result.data_digest:
            trial = cls.of(result.description, dataset, progress, result.splits, result.method)
            if tuple(sample.name for sample in trial.tested.samples) == result.samples:
                units = trial.units if result.description.test else result.groups
                return dataclasses.replace(trial, forks=result.branchings, units=units)
        text = "The data has changed since this run, so its model cannot be rebuilt. Run it again."
        raise KlguiError(text, "data_changed")

    def fit(self, split: int, progress: Progress) -> Model:
        description, batch = self.description, self.batch.at(self.splits[split].train)
        training, tree = Training.of(self.dataset, batch, description.seed, self.units), description.tree
        if description.hierarchical and tree.is_learned() and len(self.forks) == 1:
            tree = derived_tree(self.dataset, training, progress.silent())
        locating = self.dataset if description.normal and shows_defects(self.tested) else None
        return fit_model(self.method, description, tree, training, progress, locating)

    def predict(self, model: Model, split: int, progress: Progress) -> Prediction:
        part = self.splits[split]
        return model.predict(self.test_batch.at(part.test), progress, self.batch.at(part.train))

    def run(self, progress: Progress) -> RunResult:
        return next(step for step in self.steps(progress) if isinstance(step, RunResult))

    def steps(self, progress: Progress) -> Iterator[PartialRun | RunResult]:
        """What the splits have given so far, each time that some finish, and at last the result."""
        started = time.perf_counter()
        description, dataset = self.description, self.dataset
        title = method_named(description.method).caption(dataset, description.settings)
        cost = planning.cost(description, dataset, self.splits, progress)
        cost.require_memory(title)
        count = len(self.splits)
        checking, running = progress.parts(1, 15)
        first = (cost.once + cost.each) / (cost.once + count * cost.each)
        trial = self._keeping_bags() if count > 1 else self

        def message(split: int) -> str:
            return f"Running {title}" + (f", split {split + 1} of {count}" if count > 1 else "")

        def checked(step: Progress) -> tuple[Diagnostic, ...]:
            for library in learner_from(self.method).libraries * (not cost.landmarks):
                with importing():
                    import_module(library)
            said = tuple(cautions(description, dataset, self.tested, self.splits, step))
            return (*said, landmark_note(cost.landmarks, "training samples")) if cost.landmarks else said

        def tested(split: int, step: Progress) -> _Tested:
            fitting, testing = step.parts(cost.fitting_share, 1 - cost.fitting_share)
            model = trial.fit(split, fitting)
            made, tuned = trial.predict(model, split, testing), model.tuned()
            if len(self.forks) == 1:  # also where each split has derived stages of its own
                choices = np.array(self.forks[0].choice_of, made.choices.dtype)[made.labels, None]
                made = dataclasses.replace(made, choices=choices)
            return self._decisions(split, made), tuned

        # The first split makes what all share. Images keep many cores busy within one split.
        is_small = cost.train <= _SMALL_SPLIT and cost.memory * job_count() < _SIDE_BY_SIDE_BYTES
        width = job_count() if is_small else 1
        opening: list[Callable[[], Any]] = [
            partial(checked, checking.silent() if width > 1 else checking.part(0, 1, "Checking the test")),
            partial(tested, 0, running.part(0, first, message(0))),
        ]
        said, *done = parallel_map(call, opening, running.silent()) if width > 1 else map(call, opening)
        width = 1 if dataset.kind == "images" and width >= count else width
        for start in range(1, count, width):
            if (start - 1) % (width * math.ceil(count / width / _MOST_PARTIAL)) == 0:
                yield PartialRun(self._result(done, title, said, started), count)
            # Of splits that run side by side, the first reports for all.
            together = range(start, min(start + width, count))
            begin, end = np.interp([start, together.stop], [1, count], [first, 1]).tolist()
            bar = running.part(begin, end, message(start))
            own = {split: bar.silent() for split in together} | {start: bar}
            done += parallel_map(lambda item: tested(*item), list(own.items()), running.silent())
        yield self._result(done, title, said, started)

    def _result(
        self, done: list[_Tested], title: str, said: tuple[Diagnostic, ...], started: float
    ) -> RunResult:
        """Of the first splits, which are `done`."""
        description, dataset, splits = self.description, self.dataset, self.splits[: len(done)]
        method, (tables, tuned) = method_named(description.method), zip(*done, strict=True)
        parameters = {**dataset.resolved_settings, **method.resolved(dataset, description.settings)}
        if dataset.kind == "images":
            parameters |= {p.key: p.read(description.settings) for p in (OCCLUSION, OCCLUDER)}
        columns = {key: np.concatenate([own[key] for own in tables]) for key in tables[0]}
        return RunResult(
            description=description,
            title=title,
            parameters=parameters,
            classes=tuple(dataset.classes),
            method=self.method,
            branchings=self.forks,
            samples=tuple(sample.name for sample in self.tested.samples),
            groups=self.units if self.tested is dataset else self.tested.groups,
            splits=tuple(splits),
            decisions=PredictionTable(**columns),
            train_sizes=tuple(len(split.train) for split in splits),
            tuned=tuple(tuned),
            data_digest=dataset.digest,
            diagnostics=said,
            seconds=time.perf_counter() - started,
        )

    def _keeping_bags(self) -> Trial:
        batch = self.batch.with_room(min(_KEPT_BAG_BYTES, memory.available() // 8))
        test_batch = batch if self.test_batch is self.batch else self.test_batch
        return dataclasses.replace(self, batch=batch, test_batch=test_batch)

    def _decisions(self, split: int, made: Prediction) -> dict[str, np.ndarray]:
        keys = np.column_stack([made.owners, made.choices])
        _, first, inverse, counts = np.unique(
            keys, axis=0, return_index=True, return_inverse=True, return_counts=True
        )
        scores = np.zeros((len(first), made.scores.shape[1]))
        np.add.at(scores, inverse, made.scores / counts[inverse, None])
        is_kept = sum(len(part.test) for part in self.splits) * scores.shape[1] <= _MOST_SCORES
        samples = self.splits[split].test[made.owners[first]]
        columns = {
            "split": np.full(len(first), split),
            "sample": samples,
            "truth": self.tested.targets[samples],
            "predicted": made.labels[first],
            "confidence": scores[np.arange(len(first)), made.labels[first]],
            "choices": made.choices[first],
            "count": counts,
        }
        if is_kept or self.description.normal:
            columns["scores"] = scores.astype(np.float32)
        if self.description.normal and shows_defects(self.tested):
            columns["on_defect"] = on_defects(self.tested, samples, made.peaks[first])
        return columns


def run(description: RunDescription, dataset: Dataset, progress: Progress) -> RunResult:
    """Evaluate one method on the opened `description.source`. Equal plans and seeds give equal splits."""
    opening, running = progress.parts(1 if description.test else 0, 10)
    return Trial.of(description, dataset, opening).run(running)


def forks_of(description: RunDescription) -> tuple[Branching, ...]:
    """The decisions that a result records. A tree that each split derives anew has no stages in common."""
    tree = description.tree.active()
    if description.hierarchical and (description.test or not tree.is_learned()):
        return tuple(branchings(tree))
    classes, order = tree.classes(), tree.own_order()
    return (Branching("", tuple(classes[place] for place in order), tuple(np.argsort(order).tolist())),)
