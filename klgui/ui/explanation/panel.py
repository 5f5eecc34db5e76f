"""Why this sample? Its reasons, and a replay or a canvas where the sample has one."""

from PySide6.QtWidgets import QStackedWidget, QWidget

from klgui.data.dataset import Motion, Observations
from klgui.data.tree import ClassTree
from klgui.exploration.explanations.case import ExplanationInput
from klgui.ui.explanation.explainer import Explainer
from klgui.ui.explanation.paint import PaintView
from klgui.ui.explanation.reasons import Reasons
from klgui.ui.explanation.replay import ReplayView
from klgui.ui.jobs import Jobs
from klgui.ui.widgets.containers import column_of
from klgui.ui.widgets.controls import Segmented
from klgui.ui.widgets.labels import Heading


class ExplanationPanel(QWidget):
    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self.explainer, self.heading = Explainer(jobs, self), Heading()
        self.tabs = Segmented(
            {"reasons": "Reasons", "replay": "Replay", "paint": "Hide a part"}, "Explanation"
        )
        self.explainer.changed.connect(self._show)
        self.reasons, self.replay = Reasons(self.explainer), ReplayView(self.explainer)
        self.paint = PaintView(self.explainer)
        self._views = {"reasons": self.reasons, "replay": self.replay, "paint": self.paint, "": QWidget()}
        self._stack = QStackedWidget()
        for view in self._views.values():
            self._stack.addWidget(view)
        self.heading.row.addWidget(self.tabs)
        column = column_of(self, 12)
        column.addWidget(self.heading)
        column.addWidget(self._stack, 1)
        self.tabs.changed.connect(self._show)
        self._show()

    def show_case(self, case: ExplanationInput, tree: ClassTree | None = None) -> None:
        """`tree` gives the classes their colours where the case has no training data."""
        self.explainer.set_case(case, tree)

    def _show(self) -> None:
        explainer, found = self.explainer, self.explainer.explanation
        self.heading.set(
            explainer.title, found.sentence(*explainer.units.time) if found else explainer.message
        )
        if explainer.case:
            content = explainer.case.sample.content
            extra = (
                "replay"
                if isinstance(content, Motion)
                else ""
                if isinstance(content, Observations)
                else "paint"
            )
            for key in ("replay", "paint"):
                self.tabs.buttons[key].setVisible(key == extra)
            self.tabs.setVisible(bool(extra))
            self.tabs.set_value(extra if self.tabs.value() == extra else "reasons")
        self._stack.setCurrentWidget(self._views[self.tabs.value() if found else ""])
