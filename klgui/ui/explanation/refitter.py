"""From a run's decision to an explanation: its model is fitted again, and the last one is kept."""

from klgui.evaluation.finished import FinishedRun
from klgui.exploration.explanations.refit import Refit
from klgui.ui.explanation.explainer import Explainer
from klgui.ui.jobs import Jobs

_QUICK_SECONDS = 8.0  # for a split of the run itself; a refit finds most of its work cached


class Refitter:
    def __init__(self, jobs: Jobs, explainer: Explainer) -> None:
        self._jobs, self._explainer, self._channel = jobs, explainer, f"refit-{id(self)}"
        self._kept: Refit | None = None
        self._fitting: tuple[FinishedRun, int] | None = None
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
            self._jobs.cancel(self._channel)
            self._explainer.set_case(kept.case(decision, stage))
            return
        self._explainer.say("Rebuilding the model that made this decision…")
        if self._jobs.busy(self._channel) and self._fitting == (run, split):
            return
        trial = kept.trial if kept and kept.result is result else None
        self._fitting, self._kept = (run, split), None
        self._jobs.start(
            self._channel,
            lambda progress: Refit.of(result, split, run.dataset, progress, trial),
            self._fitted,
            message="" if self.is_quick(run) else "Rebuilding the model",
            on_error=lambda failure: self._explainer.say(failure.message),
            on_cancel=lambda: self._explainer.say("Cancelled. Click the sample to try again."),
        )

    def wait(self, message: str) -> None:
        self._jobs.cancel(self._channel)
        self._wanted = self._fitting = None
        self._explainer.say(message)

    def clear(self) -> None:
        self.wait("")
        self._kept = None

    def _fitted(self, refit: Refit) -> None:
        self._kept = refit
        if self._wanted:
            self._explainer.set_case(refit.case(*self._wanted[1:]))
