"""The base of the views of the Data page, which share one selection and one filter."""

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from klgui.data.dataset import Dataset
from klgui.ui.context.app_context import AppContext
from klgui.ui.context.page import Page
from klgui.ui.widgets.containers import column_of
from klgui.ui.widgets.plot_export import visible_exports


class DataView(Page):
    """Fill `body` and `cards`, and draw `state.shown()` in `refresh`. `views.py` lists them.

    A view tells the state what the user selects, and marks `state.selection` in `show_selection`.
    """

    opened = Signal(int)  # a sample that the user wants to see large
    reworded = Signal()  # `finding` or `hint` has changed

    filtered = True  # whether the choice of a class applies
    shows_facts = True  # whether the cards on what was read follow its own
    shows_selection = True  # False where its own cards speak of the selection

    def __init__(self, context: AppContext) -> None:
        super().__init__(context)
        self.body.setContentsMargins(0, 0, 0, 0)
        self.body.setSpacing(6)
        self.card_column = QWidget()  # the page puts it beside the view
        self.cards = column_of(self.card_column, spacing=12)
        self.state.dataset_changed.connect(self.invalidate)
        self.state.shown_changed.connect(self._follow_filter)
        self.state.selection_changed.connect(self._follow_selection)
        self.state.data_replaced.connect(self.reset)

    def reset(self) -> None:
        """Other samples were opened: forget the old ones."""

    def show_selection(self, selection: np.ndarray) -> None:
        """Mark these samples. It is also called after each `refresh`."""

    def finding(self, dataset: Dataset) -> tuple[str, str] | None:
        """The page's heading and the line below it, where the view has its own."""
        return None

    def hint(self, dataset: Dataset) -> str:
        """One line below the view."""
        return ""

    def export_actions(self) -> list[QAction]:
        return [*visible_exports(self), *visible_exports(self.card_column)]

    def _refresh_if_stale(self) -> None:
        super()._refresh_if_stale()
        self._follow_selection()

    def _follow_filter(self) -> None:
        self.invalidate()
        self._refresh_if_stale()

    def _follow_selection(self) -> None:
        if self.state.dataset and self.isVisible() and not self._stale:
            self.show_selection(self.state.selection)
