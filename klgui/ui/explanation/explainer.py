"""The explanation that is being shown, worked out in the background."""

from functools import partial

from PySide6.QtCore import QObject, Signal

from klgui.classifiers.contributions import Contributions
from klgui.data.tree import ClassTree
from klgui.exploration.explanations.case import ExplanationInput
from klgui.exploration.explanations.why import Explanation, explain
from klgui.ui.jobs import Jobs
from klgui.ui.widgets.bars import ColouredClass, ValueBar
from klgui.ui.widgets.painting import colour_places


class Explainer(QObject):
    changed = Signal()

    def __init__(self, jobs: Jobs, parent: QObject) -> None:
        super().__init__(parent)
        self.jobs, self._channel = jobs, f"why-{id(self)}"
        self.case: ExplanationInput | None = None
        self.explanation: Explanation | None = None
        self.message = ""  # what to show in place of the parts that are not there
        self._tree, self._places = ClassTree(), dict[str, int]()
        self.destroyed.connect(partial(jobs.cancel, self._channel))

    def set_case(self, case: ExplanationInput, tree: ClassTree | None = None) -> None:
        """`tree` gives the classes their colours where the training data is not at hand."""
        tree = tree or (case.training.tree if case.training else ClassTree.from_labels(case.model.classes))
        self._tree, self._places = tree, colour_places(tree)
        self.case, self.explanation, self.message = case, None, "Working it out…"
        self.jobs.start(
            self._channel,
            partial(explain, case),
            on_partial=self._arrived,
            on_error=lambda failure: self._stopped(failure.message),
            on_cancel=lambda: self._stopped("Cancelled. Click the sample to try again."),
        )
        self.changed.emit()

    def say(self, message: str) -> None:
        """Drop the explanation, and show this."""
        self.jobs.cancel(self._channel)
        self.case, self.explanation, self.message = None, None, message
        self.changed.emit()

    def party(self, name: str) -> ColouredClass:
        return ColouredClass(name, self._places.get(name, 0))

    @property
    def parties(self) -> tuple[ColouredClass, ColouredClass]:
        """The winner and the rival, never in one colour."""
        assert self.explanation
        winner, rival = map(self.party, self.explanation.trace.pair.names)
        return winner, rival if rival.place != winner.place else ColouredClass(
            rival.name, int(winner.place == 0)
        )

    @property
    def title(self) -> str:
        if not self.explanation:
            return "Why this sample?"
        trace = self.explanation.trace
        return f"Why {trace.case.sample.name} looked like {trace.pair.names[0]}"

    def bars(self, shares: Contributions | None) -> list[ValueBar]:
        if shares is None:
            return []
        winner, rival = self.parties
        return [
            ValueBar(
                title, value, tip=f"{title}: {abs(value):.3g} towards {(winner if value > 0 else rival).name}"
            )
            for title, value in zip(shares.titles, shares.values.tolist(), strict=True)
        ]

    def _arrived(self, explanation: Explanation) -> None:
        if self.explanation is None:
            # A group takes the colour of the class in it that is at issue.
            trace = explanation.trace
            for place in (trace.case.truth, trace.predicted):
                path = [] if place is None else self._tree.path(trace.case.model.classes[place])
                self._places.update({node.name: path[-1].colour for node in path})
        self.explanation = explanation
        if explanation.complete:
            self.message = ""
        self.changed.emit()

    def _stopped(self, message: str) -> None:
        self.message = message
        self.changed.emit()
