"""The model behind one of a run's decisions, fitted again."""

from dataclasses import dataclass
from typing import Any

from msgspec import structs

from klgui.classifiers.bayes import SCORING
from klgui.classifiers.model import Model
from klgui.core.progress import Progress
from klgui.data.dataset import Dataset
from klgui.evaluation.results import RunResult
from klgui.evaluation.run import Trial
from klgui.exploration.explanations.case import ExplanationInput


@dataclass(frozen=True, eq=False)
class Refit:
    result: RunResult
    split: int
    trial: Trial
    model: Model

    @classmethod
    def of(
        cls, result: RunResult, split: int, dataset: Dataset, progress: Progress, trial: Trial | None = None
    ) -> "Refit":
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
        return ExplanationInput(
            self.model, trial.dataset, batch, sample, int(made.truth[decision]), stage, recorded
        )
