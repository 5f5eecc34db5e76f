"""The explanation that is being shown, worked out in the background."""

from functools import partial

from PySide6.QtCore import QObject, Signal

from klgui.core.palette import class_colour
from klgui.core.text import called
from klgui.data.tree import ClassTree
from klgui.evaluation.finished import FinishedRun
from klgui.exploration.explanations.case import ExplanationInput, Refit
from klgui.exploration.explanations.why import Explanation, explain
from klgui.figures.histograms import Party, node_colours
from klgui.ui.jobs import Jobs, Task
from klgui.ui.widgets.thumbnails import least_span
from klgui.ui.wording import units

TRY_AGAIN = "Click the sample to try again."
_QUICK_SECONDS = 8.0  # for a split of the run itself; a refit finds most of its work cached


class Explainer(QObject):
    changed = Signal()

    def __init__(self, jobs: Jobs, parent: QObject) -> None:
        super().__init__(parent)
        self.jobs, self._channel = jobs, f"why-{id(self)}"
        self.units = units  # of the open data, unless the samples are other ones
        self.case: ExplanationInput | None = None
        self.explanation: Explanation | None = None
        self.message = ""  # what to show in place of the parts that are not there
        self._tree, self._colours = ClassTree(), dict[str, str]()
        self.destroyed.connect(partial(jobs.cancel, self._channel))

    def set_case(self, case: ExplanationInput, tree: ClassTree | None = None) -> None:
        """`tree` gives the classes their colours where the training data is not at hand."""
        tree = tree or (case.training.tree if case.training else ClassTree.from_labels(case.model.classes))
        self._tree, self._colours = tree, node_colours(tree)
        self.case, self.explanation, self.message = case, None, "Working it out…"
        self.jobs.start(
            self._channel,
            partial(explain, case),
            on_partial=self._arrived,
            on_error=lambda fault: self._stopped(fault.text),
            on_cancel=lambda: self._stopped(f"Cancelled. {TRY_AGAIN}"),
        )
        self.changed.emit()

    def say(self, message: str) -> None:
        """Drop the explanation, and show this."""
        self.jobs.cancel(self._channel)
        self.case, self.explanation, self.message = None, None, message
        self.changed.emit()

    def party(self, name: str) -> Party:
        return Party(name, self._colours.get(name, class_colour(0)))

    @property
    def parties(self) -> tuple[Party, Party]:
        """The winner and the rival, never in one colour."""
        assert self.explanation
        winner, rival = map(self.party, self.explanation.trace.pair.names)
        spare = class_colour(int(winner.colour == class_colour(0)))
        return winner, rival if rival.colour != winner.colour else Party(rival.label, spare)

    @property
    def least_span(self) -> float:
        """The metres that a view of the track shows at least."""
        assert self.case
        return least_span(self.case.training.samples if self.case.training else [self.case.sample])

    @property
    def title(self) -> str:
        if not self.explanation:
            return "Why this sample?"
        trace = self.explanation.trace
        name = trace.case.sample.name
        return f"Why {'sample ' * name.isdigit()}{name} looked like {called(trace.pair.names[0])}"

    def _arrived(self, explanation: Explanation) -> None:
        if self.explanation is None:
            # A group takes the colour of the class in it that is at issue.
            trace = explanation.trace
            for place in (trace.case.truth, trace.predicted):
                path = [] if place is None else self._tree.path(trace.case.model.classes[place])
                self._colours.update({node.name: class_colour(path[-1].colour) for node in path})
        self.explanation = explanation
        if explanation.complete:
            self.message = ""
        self.changed.emit()

    def _stopped(self, message: str) -> None:
        self.message = message
        self.changed.emit()


class Refitter:
    """From a run's decision to an explanation: its model is fitted again, and the last one is kept."""

    def __init__(self, explainer: Explainer) -> None:
        self._explainer = explainer
        self._fitting = Task(explainer.jobs, self._fitted, explainer, on_stop=self._stopped)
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
        self._fitting.request((run, split), partial(Refit.of, result, split, run.dataset, trial=trial))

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

    def _stopped(self, problem: str) -> None:
        self._explainer.say(f"{problem} {TRY_AGAIN}")
