"""The three ways to compare measures, behind one switch."""

from collections.abc import Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QStackedWidget, QWidget

from klgui.exploration.distributions.summary import Summary
from klgui.ui.jobs import Jobs
from klgui.ui.measures.playground import Playground
from klgui.ui.measures.side_by_side import SideBySide
from klgui.ui.measures.sweeps import Sweeps
from klgui.ui.state import State
from klgui.ui.widgets.containers import column_of
from klgui.ui.widgets.controls import Segmented
from klgui.ui.widgets.pane import Pane

_VIEW_KEY = "measures"
_CAPTIONS = {"side-by-side": "Side by side", "playground": "Playground", "sweeps": "Sweeps"}


class CompareMeasuresView(QWidget):
    switched = Signal()

    def __init__(self, state: State, jobs: Jobs) -> None:
        super().__init__()
        self._state, self._jobs = state, jobs
        self.switch = Segmented(_CAPTIONS, "Way to compare measures")
        self.side_by_side = SideBySide(state, jobs)
        self._panes: dict[str, Pane] = {"side-by-side": self.side_by_side}
        self._stack = QStackedWidget()
        self._stack.addWidget(self.side_by_side)
        column_of(self).addWidget(self._stack)
        self.switch.changed.connect(self._switched)
        state.view_replaced.connect(self._restore)
        self._restore()

    @property
    def pane(self) -> Pane:
        """The one that shows, built on first use."""
        key = self.switch.value()
        if key not in self._panes:
            self._panes[key] = (Playground if key == "playground" else Sweeps)(self._state, self._jobs)
            self._stack.addWidget(self._panes[key])
        return self._panes[key]

    def set_histograms(
        self, summary: Summary | None, bins: int, smoothing: float, dimensions: Sequence[int]
    ) -> None:
        self.side_by_side.set_histograms(summary, bins, smoothing, dimensions)

    def export_actions(self) -> list[QAction]:
        return self.pane.export_actions()

    def _restore(self) -> None:
        self.switch.set_value(str(self._state.view.get(_VIEW_KEY)))
        self._show_pane()

    def _switched(self, key: str) -> None:
        self._state.view[_VIEW_KEY] = key
        self._show_pane()

    def _show_pane(self) -> None:
        focused = self.switch.focusWidget() if self.switch.isAncestorOf(self.focusWidget()) else None
        self.pane.heading.row.addWidget(self.switch, 0, Qt.AlignmentFlag.AlignTop)
        self._stack.setCurrentWidget(self.pane)
        if focused:
            focused.setFocus()
        self.switched.emit()
