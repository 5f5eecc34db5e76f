"""The ways to compare measures, behind one switch."""

from collections.abc import Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QStackedWidget, QWidget

from klgui.exploration.distributions.summary import Summary
from klgui.ui.context.app_context import AppContext
from klgui.ui.context.page import Pane
from klgui.ui.context.settings import SettingsKey
from klgui.ui.pages.explore.measures.best import BestMeasure
from klgui.ui.pages.explore.measures.side_by_side import SideBySide
from klgui.ui.pages.explore.measures.sweeps import Sweeps
from klgui.ui.tools.playground.pane import Playground
from klgui.ui.widgets.containers import column_of
from klgui.ui.widgets.controls import Segmented

_PANE = SettingsKey("measures", "best")
_CAPTIONS = {
    "best": "Disagreements",
    "side-by-side": "Side by side",
    "playground": "Playground",
    "sweeps": "Sweeps",
}
_PANES = {"best": BestMeasure, "playground": Playground, "sweeps": Sweeps}


class CompareMeasuresView(QWidget):
    switched = Signal()

    def __init__(self, context: AppContext) -> None:
        super().__init__()
        self._context = context
        self.switch = Segmented(_CAPTIONS, "Way to compare measures")
        self.side_by_side = SideBySide(context)
        self._panes: dict[str, Pane] = {"side-by-side": self.side_by_side}
        self._stack = QStackedWidget()
        self._stack.addWidget(self.side_by_side)
        column_of(self).addWidget(self._stack)
        self.switch.changed.connect(self._switched)
        context.state.settings_replaced.connect(self._restore)
        self._restore()

    @property
    def pane(self) -> Pane:
        """The one that shows, built on first use."""
        key = self.switch.value()
        if key not in self._panes:
            self._panes[key] = _PANES[key](self._context)
            self._stack.addWidget(self._panes[key])
        return self._panes[key]

    def set_histograms(
        self, summary: Summary | None, bins: int, smoothing: float, dimensions: Sequence[int]
    ) -> None:
        self.side_by_side.set_histograms(summary, bins, smoothing, dimensions)

    def export_actions(self) -> list[QAction]:
        return self.pane.export_actions()

    def _restore(self) -> None:
        self.switch.set_value(self._context.state.settings.get(_PANE))
        self._show_pane()

    def _switched(self, key: str) -> None:
        self._context.state.settings.put(_PANE, key)
        self._show_pane()

    def _show_pane(self) -> None:
        focused = self.switch.focusWidget() if self.switch.isAncestorOf(self.focusWidget()) else None
        self.pane.heading.row.addWidget(self.switch, 0, Qt.AlignmentFlag.AlignTop)
        self._stack.setCurrentWidget(self.pane)
        if focused:
            focused.setFocus()
        self.switched.emit()
