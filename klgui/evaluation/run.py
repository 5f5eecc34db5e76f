"""Evaluating a method: the one path that the window and the command line share."""

from __future__ import annotations

import dataclasses
import time
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from klgui.classifiers.model import Model, Prediction, branchings
from klgui.core.diagnostics import Diagnostic, warning
from klgui.core.errors import KlguiError
from klgui.core.progress import Progress
from klgui.core.text import counted, listed
from klgui.data.dataset import Dataset
from klgui.data.tree import ClassTree
from klgui.densities.encoder import Training
from klgui.evaluation import planning
from klgui.evaluation.description import RunDescription
from klgui.evaluation.methods import method_named
from klgui.evaluation.results import PredictionTable, RunResult
from klgui.evaluation.splits import Plan, Split, class_members
from klgui.features.batch import Batch
from klgui.features.extractor import Extractor
from klgui.features.loading import conformed, open_like
from klgui.features.occlusion import OCCLUSION, Occluded


@dataclass(frozen=True, eq=False)
class Trial:
    """A run, ready to go. Its models can be fitted again one by one, and come out the same."""

    description: RunDescription
    dataset: Dataset
    tested: Dataset  # the same as `dataset`, unless the description names test data
    splits: list[Split]
    batch: Batch
    test_batch: Batch  # of `tested`, occluded where asked

    @classmethod
    def of(cls, description: RunDescription, dataset: Dataset, progress: Progress) -> Trial:
        """`dataset` is the description's source, opened."""
        dataset = tested = dataset.with_labelling(description.labelling)
        used = np.flatnonzero(dataset.targets >= 0)
        batch = test_batch = Batch.of_dataset(dataset).limited_to(used)
        if description.test is None:
            plan = Plan.parse(description.split)
            description, splits = replace(description, split=str(plan)), plan.split(dataset, description.seed)
        else:
            class_members(dataset)
            tested = open_like(description.test, dataset.source, dataset.resolved_settings, progress)
            tested = _with_classes_of(dataset, tested)
            splits, test_batch = [Split(used, np.flatnonzero(tested.targets >= 0))], Batch.of_dataset(tested)
        if share := OCCLUSION.read(description.settings):
            if dataset.kind != "images":
                raise KlguiError(
                    f"Occlusion hides part of an image, and {dataset.name} holds {dataset.kind}.",
                    "unsuited_test_data",
                )
            test_batch = Batch.of(
                [Occluded(picture, share, description.seed) for picture in test_batch.contents]
            )
        return cls(description, dataset, tested, splits, batch, test_batch)

    def fit(self, split: int, progress: Progress) -> Model:
        return fit_model(self.description, self.dataset, self.batch.at(self.splits[split].train), progress)

    def predict(self, model: Model, split: int, progress: Progress) -> Prediction:
        part = self.splits[split]
        return model.predict(self.test_batch.at(part.test), progress, self.batch.at(part.train))

    def run(self, progress: Progress) -> RunResult:
        started = time.perf_counter()
        description, dataset = self.description, self.dataset
        method = method_named(description.method)
        title = method.caption(dataset, description.settings)
        cost = planning.cost(description, dataset, self.splits)
        cost.require_memory(title)
        count = len(self.splits)
        tables, tuned = [], []
        for split, step in enumerate(progress.parts(cost.once + cost.each, *[cost.each] * (count - 1))):
            message = f"Running {title}" + (f", split {split + 1} of {count}" if count > 1 else "")
            fitting, testing = step.part(0, 1, message).parts(cost.fitting_share, 1 - cost.fitting_share)
            model = self.fit(split, fitting)
            tables.append(self._decisions(split, self.predict(model, split, testing)))
            tuned.append(tuple(stage.rule.chosen() if stage.rule else {} for stage in model.stages))
            del model  # before the next is fitted, to halve the peak
        parameters = {**dataset.resolved_settings, **method.resolved(dataset, description.settings)}
        if dataset.kind == "images":
            parameters[OCCLUSION.key] = OCCLUSION.read(description.settings)
        return RunResult(
            description,
            title,
            parameters,
            tuple(dataset.classes),
            tuple(branchings(decision_tree(description))),
            tuple(sample.name for sample in self.tested.samples),
            PredictionTable(*map(np.concatenate, zip(*tables, strict=True))),
            tuple(len(split.train) for split in self.splits),
            tuple(tuned),
            dataset.digest,
            tuple(self._warnings()),
            time.perf_counter() - started,
        )

    def _decisions(self, split: int, made: Prediction) -> list[np.ndarray]:
        keys = np.column_stack([made.owners, made.choices])
        _, first, inverse, counts = np.unique(
            keys, axis=0, return_index=True, return_inverse=True, return_counts=True
        )
        confidence = np.bincount(inverse, made.scores[np.arange(len(keys)), made.labels]) / counts
        samples = self.splits[split].test[made.owners[first]]
        truth = self.tested.targets[samples]
        return [
            np.full(len(first), split),
            samples,
            truth,
            made.labels[first],
            confidence,
            made.choices[first],
            counts,
        ]

    def _warnings(self) -> list[Diagnostic]:
        twins: dict[str, str] = {}
        for split in self.splits:
            trained = {s.content.digest: s.name for s in (self.dataset.samples[i] for i in split.train)}
            for sample in (self.tested.samples[index] for index in split.test):
                if sample.content.digest in trained:
                    twins[sample.name] = trained[sample.content.digest]
        warnings = []
        if twins:
            name, twin = next(iter(twins.items()))
            warnings.append(
                warning(
                    "near_duplicates",
                    f"{counted(len(twins), 'test sample is', 'test samples are')} identical to a training "
                    f"sample (such as {name} and {twin}), so the scores may be too high.",
                )
            )
        if self.tested is not self.dataset and self.tested.skipped:
            skipped = (f"{item.source} ({item.reason})" for item in self.tested.skipped)
            warnings.append(warning("skipped_test_data", f"Skipped in the test data: {listed(skipped, 3)}."))
        if self.description.hierarchical and len(branchings(self.description.tree.active())) < 2:
            warnings.append(
                warning(
                    "no_tree", "The classes form no tree, so the hierarchical run is the same as a flat one."
                )
            )
        return warnings


def run(description: RunDescription, dataset: Dataset, progress: Progress) -> RunResult:
    """Evaluate one method on the opened `description.source`. Equal plans and seeds give equal splits."""
    opening, running = progress.parts(1 if description.test else 0, 10)
    return Trial.of(description, dataset, opening).run(running)


def decision_tree(description: RunDescription) -> ClassTree:
    tree = description.tree.active()
    return tree if description.hierarchical else tree.flattened()


def fit_model(description: RunDescription, dataset: Dataset, train: Batch, progress: Progress) -> Model:
    """`train` is a batch of `dataset`, which has the description's tree."""
    learner = method_named(description.method).learner(dataset, description.settings)
    training = Training(train, dataset.targets[train.indices], description.seed)
    return Model.fit(learner, decision_tree(description), training, progress)


def _with_classes_of(dataset: Dataset, tested: Dataset) -> Dataset:
    tested = conformed(tested, dataset.kind, Extractor.of(dataset, {}).dimensions)
    known = {label for leaf in dataset.tree.leaves() for label in leaf.labels}
    spelling = {label.casefold(): label for label in known}
    samples = tuple(
        s if s.label in known else dataclasses.replace(s, label=spelling.get(s.label.casefold(), s.label))
        for s in tested.samples
    )
    tested = dataclasses.replace(tested, samples=samples).with_tree(dataset.tree)
    if unknown := sorted({sample.label for sample in tested.samples} - known - {""}):
        raise KlguiError(
            f"{tested.name} has classes that {dataset.name} cannot teach: {listed(unknown)}.",
            "unsuited_test_data",
        )
    if not (tested.targets >= 0).any():
        raise KlguiError(f"{tested.name} has no sample of the classes in use.", "unsuited_test_data")
    return tested
