"""The labelled samples, least sure first, as pictures or as a table."""

from dataclasses import replace

import numpy as np
from msgspec import structs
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

_DOUBTED = "Like none of the classes. The one in brackets is only the nearest."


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
        self.group = Segmented({}, "Samples listed")
        self.header.addWidget(self.form)
        self.body.addWidget(self.group)
        self.body.addWidget(self._stack, 1)
        self.body.addWidget(self.threshold)
        self.group.changed.connect(self._list)
        self.form.changed.connect(self._show_form)
        self.gallery.selected.connect(self.choose)
        self.table.selectionModel().currentRowChanged.connect(self._row_chosen)
        self.threshold.changed.connect(self._threshold_moved)

    def show_labels(self, found: Predictions) -> None:
        if self._found is None and found.dataset.kind == "images":
            self.form.set_value("pictures")
        self._found, unknown = found, int(found.doubted.sum())
        known = len(found.labels) - unknown
        self.group.set_options(
            {"all": "All", "known": f"In a class ({known:,})", "unknown": f"None of these ({unknown:,})"}
        )
        self.group.set_value("all")
        self.group.setVisible(bool(unknown and known))
        self._list()

    def _list(self) -> None:
        found, group = self._found, self.group.value()
        assert found
        order = found.least_sure_first()
        self._order = order if group == "all" else order[found.doubted[order] == (group == "unknown")]
        # The gallery colours a sample by its label, so it is given the predicted one.
        labels = [leaf.labels[0] for leaf in self._tree.active().leaves()]
        pairs = zip(found.dataset.samples, found.labels, found.doubted, strict=True)
        samples = tuple(
            structs.replace(sample, label="" if none else labels[place]) for sample, place, none in pairs
        )
        self.gallery.set_samples(
            replace(found.dataset, samples=samples).with_tree(self._tree), self._order, self._caption
        )
        names, shares = [sample.name for sample in samples], found.confidence.tolist()
        words = [
            f"none of these ({found.classes[place]})" if none else found.classes[place]
            for place, none in zip(found.labels, found.doubted, strict=True)
        ]
        rows = [(names[i], words[i], percent(shares[i])) for i in self._order.tolist()]
        self.table.set_rows(("Sample", "Label", "Confidence"), rows)
        self._mark()
        self._show_form()
        self.table.selectRow(0)

    def _caption(self, index: int) -> str:
        found = self._found
        assert found
        if found.doubted[index]:
            return "none of these"
        share = found.scores[index, found.labels[index]]
        mark = "? " if share < self.threshold.value() else ""
        return f"{mark}{percent(share)} {levels(found.classes[found.labels[index]])[-1]}"

    def _mark(self) -> None:
        found = self._found
        assert found
        unsure = found.confidence[self._order] < self.threshold.value()
        self.table.content.faults = {
            **{(row, 1): _DOUBTED for row in np.flatnonzero(found.doubted[self._order]).tolist()},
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

    def choose(self, index: int) -> None:
        self.table.selectRow(int(np.flatnonzero(self._order == index)[0]))

    def _row_chosen(self, row: QModelIndex) -> None:
        if row.isValid():
            index = int(self._order[row.row()])
            if self.gallery.current() != index:
                self.gallery.select(index)
            self.chosen.emit(index)
