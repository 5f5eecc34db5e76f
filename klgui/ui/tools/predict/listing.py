"""The labelled samples, least sure first, as pictures or as a table."""

from dataclasses import replace

import numpy as np
from msgspec import structs
from PySide6.QtCore import Signal

from klgui.core.text import levels
from klgui.data.tree import ClassTree
from klgui.exploration.explanations.leaderboard import percent
from klgui.models.prediction import Predictions
from klgui.ui.jobs import Jobs
from klgui.ui.widgets.containers import Card, hbox, stack_of
from klgui.ui.widgets.controls import Choice, LabelledSlider, Segmented
from klgui.ui.widgets.gallery import Gallery
from klgui.ui.widgets.labels import Label
from klgui.ui.widgets.table import TextTable

_DOUBTED = "Like none of the classes. The one in brackets is only the nearest."


class PredictionList(Card):
    chosen = Signal(int)  # a sample's index
    corrected = Signal(int, int)  # a sample's index, and its class or -1 for the model's answer

    def __init__(self, jobs: Jobs, tree: ClassTree, threshold: float) -> None:
        super().__init__("Least sure first")
        self._tree = tree
        self._found: Predictions | None = None
        self._order, self._current = np.empty(0, np.intp), 0
        self.gallery, self.table = Gallery(jobs, 118), TextTable("Labels", self._row_chosen)
        self.form = Segmented({"table": "Table", "pictures": "Pictures"}, "Show as", self._show_form)
        title = "Mark as not sure below"
        self.threshold = LabelledSlider(title, 0, 0.99, threshold, 0.01, _limit, self._mark)
        self.group = Segmented({}, "Samples listed", self._list)
        self._stack, self.correction = stack_of(self.table, self.gallery), Choice({}, "Correct the label")
        self.correction.changed.connect(lambda place: self.corrected.emit(self._current, int(place)))
        correcting = hbox(Label("This one is", "muted"), (self.correction, 1))
        self.header.add(self.form)
        self.body.add(self.group, (self._stack, 1), correcting, self.threshold)
        self.gallery.selected.connect(self.choose)

    def show_labels(self, found: Predictions) -> None:
        if self._found is None and found.dataset.kind == "images":
            self.form.set_value("pictures")
        self._found, unknown = found, int(found.doubted.sum())
        known = len(found.labels) - unknown
        groups = {"all": "All", "known": f"In a class ({known:,})", "unknown": f"None of these ({unknown:,})"}
        self.group.set_options(groups, "all")
        self.group.setVisible(bool(unknown and known))
        classes = {str(place): name for place, name in enumerate(found.classes)}
        self.correction.set_options({"-1": "as the model says", **classes})
        self._list()

    def show_corrections(self, found: Predictions) -> None:
        """The same samples, which keep their places."""
        self._found, current = found, self._current
        self._fill()
        self.choose(current)

    def _list(self) -> None:
        found, group = self._found, self.group.value()
        assert found
        order = found.least_sure_first()
        self._order = order if group == "all" else order[found.doubted[order] == (group == "unknown")]
        self._fill()
        self._show_form()
        self.table.selectRow(0)

    def _fill(self) -> None:
        found = self._found
        assert found
        # The gallery colours a sample by its label, so it is given the predicted one.
        labels = [*(leaf.labels[0] for leaf in self._tree.active().leaves()), ""]
        pairs = zip(found.dataset.samples, found.answers, strict=True)
        samples = tuple(structs.replace(sample, label=labels[place]) for sample, place in pairs)
        labelled = replace(found.dataset, samples=samples).with_tree(self._tree)
        self.gallery.set_samples(labelled, self._order, self._caption)
        rows, shares, names = [], found.confidence.tolist(), found.answer_names
        for index in self._order.tolist():
            name, mine = names[found.answers[index]], index in found.corrections
            name += f" ({names[found.labels[index]]})" * (name == names[-1])
            rows.append((samples[index].name, name, "yours" if mine else percent(shares[index])))
        self.table.set_rows(("Sample", "Label", "Confidence"), rows)
        self._mark()

    def _caption(self, index: int) -> str:
        found = self._found
        assert found
        if index in found.corrections:
            return f"✓ {levels(found.classes[found.answers[index]])[-1]}"
        if found.doubted[index]:
            return found.answer_names[-1]
        share = found.scores[index, found.labels[index]]
        mark = "? " if share < self.threshold.value() else ""
        return f"{mark}{percent(share)} {levels(found.classes[found.labels[index]])[-1]}"

    def _mark(self) -> None:
        found = self._found
        assert found
        unsure = np.flatnonzero(found.confidence[self._order] < self.threshold.value()).tolist()
        doubted = np.flatnonzero(found.answers[self._order] == len(found.classes)).tolist()
        faults = {(row, 1): _DOUBTED for row in doubted}
        self.table.content.faults = faults | {(row, 2): "Not sure." for row in unsure}
        self.table.resizeColumnToContents(0)
        self.table.viewport().update()
        self.gallery.viewport().update()

    def _show_form(self) -> None:
        self._stack.setCurrentWidget(self.table if self.form.value() == "table" else self.gallery)

    def choose(self, index: int) -> None:
        if index not in self._order:  # chosen on the timeline or the map
            self.group.set_value("all")
            self._list()
        self.table.selectRow(int(np.flatnonzero(self._order == index)[0]))

    def _row_chosen(self, row: int) -> None:
        index = self._current = int(self._order[row])
        self.correction.set_value(str(self._found.corrections.get(index, -1) if self._found else -1))
        if self.gallery.current() != index:
            self.gallery.select(index)
        self.chosen.emit(index)


def _limit(rate: float) -> str:
    return percent(rate) if rate else "off"
