"""The ways to compare measures, behind one switch."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QAction

from klgui.ui.context.page import Page, Pane
from klgui.ui.context.settings import SettingsKey
from klgui.ui.pages.explore.measures.best import BestMeasure
from klgui.ui.pages.explore.measures.side_by_side import SideBySide
from klgui.ui.pages.explore.measures.sweeps import Sweeps
from klgui.ui.pages.explore.model import ExploreModel
from klgui.ui.tools.playground.pane import Playground
from klgui.ui.widgets.containers import AT_TOP, stack_of
from klgui.ui.widgets.controls import Segmented

_PANE = SettingsKey("measures", "best")
_CAPTIONS = {
    "best": "Disagreements",
    "side-by-side": "Side by side",
    "playground": "Playground",
    "sweeps": "Sweeps",
}
_PANES = {"best": BestMeasure, "playground": Playground, "sweeps": Sweeps}


class CompareMeasuresView(Page):
    switched = Signal()

    def __init__(self, model: ExploreModel) -> None:
        super().__init__(model.context)
        self.switch = Segmented(_CAPTIONS, "Way to compare measures", self._switched)
        self.side_by_side = SideBySide(model)
        self._panes: dict[str, Pane] = {"side-by-side": self.side_by_side}
        self._stack = stack_of(self.side_by_side)
        self.body.add(self._stack).setContentsMargins(0, 0, 0, 0)
        self.state.settings_replaced.connect(self._show_pane)
        self._show_pane()

    @property
    def pane(self) -> Pane:
        """The one that shows, built on first use."""
        key = self.switch.value()
        if key not in self._panes:
            self._panes[key] = _PANES[key](self.context)
            self._stack.addWidget(self._panes[key])
        return self._panes[key]

    @property
    def uses_bins(self) -> bool:
        return self.pane is self.side_by_side

    def export_actions(self) -> list[QAction]:
        return self.pane.export_actions()

    def _switched(self, key: str) -> None:
        self.state.settings.put(_PANE, key)
        self._show_pane()

    def _show_pane(self) -> None:
        self.switch.set_value(self.state.settings.get(_PANE))
        focused = self.switch.focusWidget() if self.switch.isAncestorOf(self.focusWidget()) else None
        self.pane.heading.row.addWidget(self.switch, 0, AT_TOP)
        self._stack.setCurrentWidget(self.pane)
        if focused:
            focused.setFocus()
        self.switched.emit()
