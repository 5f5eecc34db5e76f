"""What is selected, and what can be done with it."""

from collections import Counter

from PySide6.QtCore import QPoint, Signal
from PySide6.QtGui import QMouseEvent

from klgui.core.text import counted, listed
from klgui.data.dataset import Dataset, Motion, Observations, Sample
from klgui.data.editing import has_clock, recording_of
from klgui.ui.context.app_context import AppContext
from klgui.ui.context.state import Side
from klgui.ui.pages.data.cleaning.cleaner import Cleaner
from klgui.ui.pages.data.label.controls import label_button
from klgui.ui.widgets.containers import AT_LEFT, Card, hbox
from klgui.ui.widgets.controls import button
from klgui.ui.widgets.gallery import drag_selection, is_dragged
from klgui.ui.widgets.labels import Label
from klgui.ui.wording import duration

_EXCLUDE_TIP = "Leave out of everything"


class SelectionCard(Card):
    """It takes no room while nothing is selected."""

    opened = Signal(int)
    trim_requested = Signal(object)  # the names of recordings

    def __init__(self, context: AppContext, cleaner: Cleaner) -> None:
        super().__init__()
        self._context, self._state = context, context.state
        self.details = Label("", "muted", wrap=True)
        self.view_button = button("Open it large", lambda: self.opened.emit(self._first()), "link")
        self.compare_button = button("Compare it with a class", self._compare, "link")
        self.header.addWidget(button("Clear", lambda: self._state.select(()), "link", "Select nothing"))
        self._pressed, self.label_button = QPoint(), label_button(context)
        self.exclude_button = button("Exclude", lambda: cleaner.exclude(self._names()), tip=_EXCLUDE_TIP)
        self.include_button = button("Include", lambda: cleaner.exclude(self._with_sources(), False))
        self.trim_button = button("Trim…", lambda: self.trim_requested.emit(self._recordings()))
        edits = self.exclude_button, self.include_button, self.trim_button, self.label_button
        for edit in edits:
            edit.setStyleSheet("padding-left: 2px; padding-right: 2px;")
        self.body.add(self.details, hbox(*edits), (self.view_button, AT_LEFT), (self.compare_button, AT_LEFT))
        self.hide()
        self._state.selection_changed.connect(self.refresh)
        self._state.dataset_changed.connect(self.refresh)

    def refresh(self) -> None:
        dataset, selection = self._state.dataset, self._state.selection
        self.setVisible(bool(len(selection)))
        if dataset is None or not len(selection):
            return
        samples = self._samples()
        one = len(samples) == 1
        self.set_title(samples[0].name if one else f"{len(samples):,} selected")
        self.details.setText(_details(dataset, samples[0]) if one else _tally(dataset, samples))
        in_use = not samples[0].excluded  # the views list either kind, and never both
        by_name = not set(dataset.labelling.excluded).isdisjoint(self._with_sources())
        self.exclude_button.setVisible(in_use)
        self.include_button.setVisible(by_name)
        self.trim_button.setVisible(has_clock(samples[0].content))
        self.label_button.setVisible(in_use)
        self.view_button.setVisible(one)
        self.compare_button.setVisible(one and in_use and bool(dataset.classes))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed = event.position().toPoint()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        """The card stands for the selection of any view, and can be dragged onto a class."""
        if is_dragged(event, self._pressed):
            drag_selection(self, len(self._state.selection))

    def _samples(self) -> list[Sample]:
        return [self._state.data.samples[index] for index in self._state.selection.tolist()]

    def _recordings(self) -> list[str]:
        return list(dict.fromkeys(map(recording_of, self._samples())))

    def _names(self) -> list[str]:
        return [sample.name for sample in self._samples()]

    def _with_sources(self) -> list[str]:
        return [*self._names(), *self._recordings()]

    def _first(self) -> int:
        return int(self._state.selection[0])

    def _compare(self) -> None:
        self._state.set_sides(a=Side(self._state.data.samples[self._first()].name, self._first()))
        self._context.navigator.go("explore")


def _details(dataset: Dataset, sample: Sample) -> str:
    details = [f"Class {sample.label}" if sample.label else "No label"]
    if sample.excluded:
        details = [f"Excluded: {dataset.labelling.cleaning.left_out.get(sample.name, 'by you')}"]
    details += [f"{k}: {v}" for k, v in sample.fields.items() if k != dataset.labelling.class_field][:8]
    if isinstance(sample.content, Motion):
        details.append(duration(sample.content.time[-1]))
        if gaps := int(sample.content.piece[-1] - sample.content.piece[0]):
            details.append(counted(gaps, "gap"))
    elif isinstance(sample.content, Observations):
        details.append(counted(len(sample.content.values), "row"))
    return "  ·  ".join(details)


def _tally(dataset: Dataset, samples: list[Sample]) -> str:
    names = {label: leaf.name for leaf in dataset.tree.leaves() for label in leaf.labels}
    counts = Counter(names.get(s.label, "excluded" if s.excluded else "with no label") for s in samples)
    return listed((f"{count:,} {name}" for name, count in counts.most_common()), 4)
