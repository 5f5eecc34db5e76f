"""From a run's decision to an explanation: its model is fitted again, and the last one is kept."""

from klgui.evaluation.finished import FinishedRun
from klgui.exploration.explanations.case import Refit
from klgui.ui.explanation.explainer import TRY_AGAIN, Explainer
from klgui.ui.jobs import Jobs
from klgui.ui.task import Task

_QUICK_SECONDS = 8.0  # for a split of the run itself; a refit finds most of its work cached


class Refitter:
    def __init__(self, jobs: Jobs, explainer: Explainer) -> None:
        self._explainer = explainer
        self._fitting = Task(
            jobs, self._fitted, explainer, on_stop=lambda why: explainer.say(f"{why} {TRY_AGAIN}")
        )
        self._kept: Refit | None = None
        self._wanted: tuple[FinishedRun, int, int | None] | None = None

    def is_quick(self, run: FinishedRun) -> bool:
        """Whether a sample may be explained unasked."""
        splits = len(run.result.train_sizes)
        at_hand = self._kept is not None and self._kept.result is run.result and splits == 1
        return at_hand or run.result.seconds / splits < _QUICK_SECONDS

    def explain(self, run: FinishedRun, decision: int, stage: int | None) -> None:
        result, kept, wanted = run.result, self._kept, (run, decision, stage)
        if wanted == self._wanted and (shown := self._explainer.explanation) and shown.complete:
            return
        self._wanted, split = wanted, int(result.decisions.split[decision])
        if kept and kept.serves(result, decision):
            self._fitting.forget()
            self._explainer.set_case(kept.case(decision, stage))
            return
        self._explainer.say("Rebuilding the model that made this decision…")
        trial = kept.trial if kept and kept.result is result else None
        if not self._fitting.pending:
            self._fitting.forget()
        self._fitting.message, self._kept = "" if self.is_quick(run) else "Rebuilding the model", None
        self._fitting.request(
            (run, split), lambda progress: Refit.of(result, split, run.dataset, progress, trial)
        )

    def wait(self, message: str) -> None:
        self._fitting.forget()
        self._wanted = None
        self._explainer.say(message)

    def clear(self) -> None:
        self.wait("")
        self._kept = None

    def _fitted(self, refit: Refit) -> None:
        self._kept = refit
        if self._wanted:
            self._explainer.set_case(refit.case(*self._wanted[1:]))
