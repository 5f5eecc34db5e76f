"""The labelled samples, least sure first, as pictures or as a table."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QModelIndex, Signal
from PySide6.QtWidgets import QStackedWidget, QTableView

from klgui.core.text import levels
from klgui.data.tree import ClassTree
from klgui.exploration.explanations.leaderboard import percent
from klgui.models.prediction import Predictions
from klgui.ui.jobs import Jobs
from klgui.ui.widgets.containers import Card
from klgui.ui.widgets.controls import LabelledSlider, Segmented
from klgui.ui.widgets.gallery import Gallery
from klgui.ui.widgets.table import TextTable

_FAR = "Far from all the training data, so its label cannot be trusted."


class PredictionList(Card):
    chosen = Signal(int)  # a sample's index
    threshold_moved = Signal()

    def __init__(self, jobs: Jobs, tree: ClassTree, threshold: float) -> None:
        super().__init__("Least sure first")
        self._tree = tree
        self._found: Predictions | None = None
        self._order = np.empty(0, np.intp)
        self.gallery, self.table = Gallery(jobs, 118), TextTable("Labels")
        self.table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.table.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.form = Segmented({"table": "Table", "pictures": "Pictures"}, "Show as")
        self.threshold = LabelledSlider(
            "Mark as not sure below", 0, 0.99, threshold, 0.01, lambda rate: percent(rate) if rate else "off"
        )
        self._stack = QStackedWidget()
        self._stack.addWidget(self.table)
        self._stack.addWidget(self.gallery)
        self.header.addWidget(self.form)
        self.body.addWidget(self._stack, 1)
        self.body.addWidget(self.threshold)
        self.form.changed.connect(self._show_form)
        self.gallery.selected.connect(self._picture_chosen)
        self.table.selectionModel().currentRowChanged.connect(self._row_chosen)
        self.threshold.changed.connect(self._threshold_moved)

    def show_labels(self, found: Predictions) -> None:
        if self._found is None and found.dataset.kind == "images":
            self.form.set_value("pictures")
        self._found, self._order = found, found.least_sure_first()
        # The gallery colours a sample by its label, so it is given the predicted one.
        labels = [leaf.labels[0] for leaf in self._tree.active().leaves()]
        pairs = zip(found.dataset.samples, found.labels, strict=True)
        samples = tuple(replace(sample, label=labels[place]) for sample, place in pairs)
        self.gallery.set_samples(
            replace(found.dataset, samples=samples).with_tree(self._tree), self._order, self._caption
        )
        names, shares = [sample.name for sample in samples], found.confidence.tolist()
        rows = [(names[i], found.classes[found.labels[i]], percent(shares[i])) for i in self._order.tolist()]
        self.table.set_rows(("Sample", "Label", "Confidence"), rows)
        self._mark()
        self._show_form()
        self.table.selectRow(0)

    def _caption(self, index: int) -> str:
        found = self._found
        assert found
        share = found.scores[index, found.labels[index]]
        mark = "⚠ " if found.novelty_score[index] > 1 else "? " if share < self.threshold.value() else ""
        return f"{mark}{percent(share)} {levels(found.classes[found.labels[index]])[-1]}"

    def _mark(self) -> None:
        found = self._found
        assert found
        far, unsure = found.far[self._order], found.confidence[self._order] < self.threshold.value()
        self.table.content.faults = {
            **{(row, 0): _FAR for row in np.flatnonzero(far).tolist()},
            **{(row, 2): "Not sure." for row in np.flatnonzero(unsure).tolist()},
        }
        self.table.resizeColumnToContents(0)
        self.table.viewport().update()
        self.gallery.viewport().update()

    def _threshold_moved(self) -> None:
        self._mark()
        self.threshold_moved.emit()

    def _show_form(self) -> None:
        self._stack.setCurrentWidget(self.table if self.form.value() == "table" else self.gallery)

    def _picture_chosen(self, index: int) -> None:
        self.table.selectRow(int(np.flatnonzero(self._order == index)[0]))

    def _row_chosen(self, row: QModelIndex) -> None:
        if row.isValid():
            index = int(self._order[row.row()])
            if self.gallery.current() != index:
                self.gallery.select(index)
            self.chosen.emit(index)
