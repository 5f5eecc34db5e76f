"""One sample before one model, and the choice between two classes that needs explaining."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from msgspec import structs

from klgui.classifiers.bayes import SCORING
from klgui.classifiers.declaration import DecisionHead, Question
from klgui.classifiers.fusion import FusedTransformer
from klgui.classifiers.model import Model, Stage
from klgui.core.errors import KlguiError
from klgui.core.parallel import blocks
from klgui.core.progress import Progress
from klgui.data.dataset import Dataset, Sample
from klgui.densities.encoder import Encoder, Training
from klgui.evaluation.results import RunResult
from klgui.evaluation.run import Trial
from klgui.features.batch import Batch


@dataclass(frozen=True, eq=False)
class ExplanationInput:
    """`batch` is the model's training part of `training`, whose tree has the model's classes."""

    model: Model
    training: Dataset | None
    batch: Batch | None
    sample: Sample
    truth: int | None = None  # a place in `model.classes`
    stage: int | None = None  # by default, the stage that went wrong, or else the closest call
    recorded: int | None = None  # the answer that a run gave, to check the model against

    @cached_property
    def training_part(self) -> Training | None:
        """The training samples that the evidence is on: all, or the landmarks."""
        if self.training is None or self.batch is None:
            return None
        landmarks = self.model.transformer.landmarks
        return Training.of(self.training, self.batch if landmarks is None else self.batch.take(landmarks), 0)

    @property
    def encoders(self) -> list[Encoder]:
        """One for each of the model's views of the data."""
        return self.model.transformer.encoders

    def evidence(self, contents: list[Any], progress: Progress) -> Any:
        return self.model.transformer.transform(Batch.of(contents, remember=False), None, progress)


@dataclass(frozen=True)
class StageAnswer:
    stage: int
    node: str
    choices: tuple[str, ...]
    scores: np.ndarray
    right: int | None  # None if the truth is unknown, or lies under another node

    @property
    def chosen(self) -> int:
        return int(self.scores.argmax())


@dataclass(frozen=True, eq=False)
class ClassPair:
    """A stage's answer against the true one or, where those are the same, against the runner-up."""

    stage: Stage
    winner: int
    rival: int

    @property
    def names(self) -> tuple[str, str]:
        choices = self.stage.branching.choices
        return choices[self.winner], choices[self.rival]

    @property
    def columns(self) -> list[int]:
        """Of the two among the head's outputs."""
        return np.searchsorted(self.stage.seen_choices, [self.winner, self.rival]).tolist()

    def members(self, training: Training) -> list[np.ndarray]:
        """For each of the two, the places of its training samples."""
        choices = np.array(self.stage.branching.choice_of)[training.targets]
        return [np.flatnonzero(choices == choice) for choice in (self.winner, self.rival)]


@dataclass(frozen=True, eq=False)
class PredictionTrace:
    case: ExplanationInput
    evidence: Any
    predicted: int
    scores: np.ndarray  # of every class
    path: tuple[StageAnswer, ...]  # the stages that the sample passed, root first
    step: StageAnswer  # the one that is explained
    pair: ClassPair

    @property
    def head(self) -> DecisionHead:
        assert self.pair.stage.head
        return self.pair.stage.head

    @property
    def question(self) -> Question:
        case = self.case
        return Question(case.model.transformer, case.sample.content, self.evidence, self.pair.columns)

    def margin(self, evidence: Any, progress: Progress) -> np.ndarray:
        """Shape (samples,): the lead of the winner over its rival, on other evidence."""
        return self.head.margin(evidence, self.pair.columns, progress)

    def lost_on(self, changed: Batch, view: int | None, progress: Progress) -> np.ndarray:
        """Shape (changed,): the lead lost on each changed sample, where only that `view` sees the change."""
        transformer, quiet, margins = self.case.model.transformer, progress.silent(), []
        for chunk in progress.each(blocks(len(changed), 32)):
            if view is None or not isinstance(transformer, FusedTransformer):
                evidence = transformer.transform(changed.take(chunk), None, quiet)
            else:
                evidence = self.evidence.repeat(chunk.stop - chunk.start, axis=1)
                evidence[view] = transformer.views[view].transform(changed.take(chunk), None, quiet)
            margins.append(self.margin(evidence, quiet))
        return self.margin(self.evidence, quiet)[0] - np.concatenate(margins)

    @property
    def mistaken(self) -> bool:
        return self.step.right not in (None, self.step.chosen)

    @property
    def departs(self) -> bool:
        """Whether this is not the answer on record, as may happen with a run from another version."""
        return self.case.recorded not in (None, self.predicted)


def trace_prediction(case: ExplanationInput, progress: Progress) -> PredictionTrace:
    """The model's answer for the sample, stage by stage, and the choice that most needs explaining."""
    evidence = case.evidence([case.sample.content], progress)
    steps = [_step(case, place, evidence, progress) for place in range(len(case.model.stages))]
    found = case.model.descend((step.scores[None] for step in steps), 1)
    path = [step for step, reached in zip(steps, found.reached[0], strict=True) if reached]
    asked = [] if case.stage is None else [steps[case.stage]]
    wrong = [step for step in path if step.right not in (None, step.chosen)]
    for step in (*asked, *wrong, *sorted(path, key=lambda step: step.scores.max())):
        stage = case.model.stages[step.stage]
        if stage.head:
            others = [int(choice) for choice in stage.seen_choices if choice != step.chosen]
            rival = step.right if step.right in others else max(others, key=step.scores.__getitem__)
            assert rival is not None
            pair = ClassPair(stage, step.chosen, rival)
            answer, scores = int(found.labels[0]), found.scores[0]
            return PredictionTrace(case, evidence, answer, scores, tuple(path), step, pair)
    raise KlguiError("The model had no choice to make on this sample's path.", "nothing_to_explain")


def _step(case: ExplanationInput, place: int, evidence: Any, progress: Progress) -> StageAnswer:
    stage, owners = case.model.stages[place], case.model.transformer.owners(evidence)
    scores = stage.scores(evidence, 1 if owners is None else len(owners), progress)
    if (alarm := case.model.alarm) and len(case.model.stages) == 1:
        scores = alarm.shifted(scores, stage.branching.choice_of[alarm.normal])
    if owners is not None:
        # Scored by event, the sample as a whole goes by the share of its events.
        scores = np.eye(scores.shape[1])[scores.argmax(1)]
    fork = stage.branching
    right = -1 if case.truth is None else fork.choice_of[case.truth]
    return StageAnswer(place, fork.node, fork.choices, scores.mean(0), right if right >= 0 else None)


@dataclass(frozen=True, eq=False)
class Refit:
    """The model behind one of a run's decisions, fitted again."""

    result: RunResult
    split: int
    trial: Trial
    model: Model

    @classmethod
    def of(
        cls, result: RunResult, split: int, dataset: Dataset, progress: Progress, trial: Trial | None = None
    ) -> Refit:
        """`trial`, from an earlier refit of the same run, saves opening and measuring the data again."""
        opening, fitting = progress.parts(1, 9)
        trial = trial or Trial.repeating(result, dataset, opening)
        return cls(result, split, trial, trial.fit(split, fitting))

    def serves(self, result: RunResult, decision: int) -> bool:
        return result is self.result and result.decisions.split[decision] == self.split

    def case(self, decision: int, stage: int | None = None) -> ExplanationInput:
        """With the sample as it was tested, so occluded where the run was."""
        made, trial = self.result.decisions, self.trial
        index = int(made.sample[decision])
        content: Any = trial.test_batch.contents[index]
        sample = structs.replace(trial.tested.samples[index], content=content)
        batch = trial.batch.at(trial.splits[self.split].train)
        by_event = self.result.parameters.get(SCORING.key) == "event"
        recorded = None if by_event else int(made.predicted[decision])
        truth = int(made.truth[decision])
        return ExplanationInput(self.model, trial.dataset, batch, sample, truth, stage, recorded)
