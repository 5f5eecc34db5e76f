"""The samples as rows, with their fields and summary numbers."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from klgui.core.progress import Progress
from klgui.data.dataset import Dataset
from klgui.ui.context.app_context import AppContext
from klgui.ui.pages.data.sample_table import SampleTableView
from klgui.ui.pages.data.view import DataView
from klgui.ui.task import Task

if TYPE_CHECKING:
    from klgui.features.summaries import SampleTable


class TableView(DataView):
    def __init__(self, context: AppContext) -> None:
        super().__init__(context)
        self.table = SampleTableView()
        self._summaries: SampleTable | None = None
        self._summarising = Task(self.jobs, self._summarised, self)
        self.body.addWidget(self.table)
        self.table.marked.connect(self.state.select)
        self.table.opened.connect(self.opened)

    def refresh(self) -> None:
        dataset = self.state.dataset
        assert dataset
        if self._summarising.request(
            (dataset.labelling.cleaning, dataset.labelling.zones), partial(summarise, dataset)
        ):
            self._summaries = None
        self.table.set_samples(dataset, self.state.shown(), self._summaries)

    def reset(self) -> None:
        self._summarising.forget()
        self._summaries = None
        self.table.set_samples(None, np.empty(0, np.intp), None)

    def hidden(self) -> None:
        if self._summarising.pending:
            self._summarising.forget()
            self.invalidate()

    def show_selection(self, selection: np.ndarray) -> None:
        self.table.mark(selection)

    def hint(self, dataset: Dataset) -> str:
        return "Click a heading to sort by it. Double-click a row to open it."

    def _summarised(self, summaries: SampleTable) -> None:
        self._summaries = summaries
        self.refresh()


def summarise(dataset: Dataset, progress: Progress) -> SampleTable:
    from klgui.features.summaries import SampleTable

    return SampleTable.of(dataset, {}, progress)
