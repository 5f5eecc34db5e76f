"""The base of every step of the window, and of the views that share a step."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

import numpy as np
from PySide6.QtCore import QTimer, Signal, SignalInstance
from PySide6.QtGui import QAction, QHideEvent, QShowEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from klgui.data.dataset import Dataset
from klgui.ui.context.app_context import AppContext
from klgui.ui.context.state import Side
from klgui.ui.jobs import Task
from klgui.ui.widgets.containers import column_of
from klgui.ui.widgets.labels import Heading
from klgui.ui.widgets.plot_export import visible_exports


class Page(QWidget):
    """Fill `body` and `side`, `follow` the signals that matter, and draw in `refresh`."""

    uses_sides = False  # whether the class tree shows and sets A and B
    edits_fields = False  # whether the side bar offers pickers and filters even where they seem not needed
    labels_samples = False  # whether the class tree shows the digit that gives each class
    needs_data = True  # whether `refresh` waits until some is open

    def __init__(self, context: AppContext) -> None:
        super().__init__()
        self.context, self.state, self.jobs = context, context.state, context.jobs
        self.body = column_of(self, spacing=12, margins=(20, 14, 16, 14))
        # The window puts this below the class tree, in a column about 190 pixels wide that scrolls.
        self.side_panel = QWidget()
        self.side = column_of(self.side_panel)
        self._stale = True
        self.tasks: list[
            Task[Any]
        ] = []  # those whose unfinished work is given up when the user leaves the page
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._soon.timeout.connect(self._refresh_if_stale)

    @property
    def data_name(self) -> str:
        """For the figures of the plots within it. Where classes are compared, it gives their sizes."""
        if (dataset := self.state.dataset) is None:
            return ""
        if not self.uses_sides:
            return dataset.name
        counts = dataset.counts()
        sizes = ", ".join(f"{name} {counts[name]:,}" for name in dataset.classes)
        return f"{dataset.name}; {dataset.size_in_words}" + f" ({sizes})" * (0 < len(sizes) < 120)

    def follow(self, *signals: SignalInstance) -> None:
        for signal in signals:
            signal.connect(self.invalidate)

    def invalidate(self) -> None:
        """Ask for one `refresh`: shortly if the page shows, otherwise when it next does."""
        self._stale = True
        if self.isVisible():
            self._soon.start()

    def refresh(self) -> None:
        """Bring the page into line with the state."""

    def hidden(self) -> None:
        """The user left the page. Stop what else is going on, and `invalidate` if it is still needed."""

    def class_clicked(self, name: str) -> None:
        """A class or group was clicked in the tree. Where sides are in use, it becomes B."""
        if self.uses_sides and self.state.dataset and self.state.dataset.tree.find(name).classes():
            self.state.set_sides(b=Side(name))

    def export_actions(self) -> list[QAction]:
        """For the Export menu, asked each time that it opens."""
        return []

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh_if_stale()

    def hideEvent(self, event: QHideEvent) -> None:
        if event.spontaneous():
            return
        for task in self.tasks:
            if task.pending:
                task.forget()
                self.invalidate()
        self.hidden()

    def _refresh_if_stale(self) -> None:
        if self._stale and self.isVisible() and (self.state.dataset or not self.needs_data):
            self._stale = False
            self.jobs.hold()
            self.refresh()


class Pane(Page):
    """A page within a page: it has no margins, and its host puts the switch between views in `heading`."""

    def __init__(self, context: AppContext) -> None:
        super().__init__(context)
        self.heading = Heading()
        self.body.setContentsMargins(0, 0, 0, 0)
        self.body.setSpacing(10)
        self.body.addWidget(self.heading)

    def export_actions(self) -> list[QAction]:
        return visible_exports(self)


AnyPage = TypeVar("AnyPage", bound=Page)


class Deck(QStackedWidget, Generic[AnyPage]):
    """Pages by key, each built on first use, which keeps their libraries out of the start-up."""

    def __init__(self, build: Callable[[str], AnyPage]) -> None:
        super().__init__()
        self._build = build
        self.built: dict[str, AnyPage] = {}

    def page(self, key: str) -> AnyPage:
        if key not in self.built:
            self.built[key] = self._build(key)
            self.addWidget(self.built[key])
        return self.built[key]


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
