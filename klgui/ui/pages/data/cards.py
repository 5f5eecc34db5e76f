"""The cards beside a view: what is selected and what can be done with it, the notes, and what is measured."""

from __future__ import annotations

import math
import textwrap
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QPoint
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QWidget

from klgui.core.diagnostics import ChooseColumn
from klgui.core.progress import Progress
from klgui.core.text import counted, listed
from klgui.data.dataset import Dataset, Dimension, Motion, Observations, Sample
from klgui.data.editing import has_clock, recording_of
from klgui.ui.context.app_context import AppContext
from klgui.ui.context.fixes import remedies
from klgui.ui.context.labels import label_button
from klgui.ui.context.state import Side
from klgui.ui.jobs import Task
from klgui.ui.pages.data.cleaning.panel import CleaningPanel
from klgui.ui.pages.data.dialogs import MeasureDialog
from klgui.ui.widgets.containers import AT_LEFT, STRETCH, Card, PairGrid, column_of, hbox, remedy_button, vbox
from klgui.ui.widgets.controls import button
from klgui.ui.widgets.gallery import drag_selection, is_dragged
from klgui.ui.widgets.labels import RIGHT, ElidedLabel, Label, sentence_case
from klgui.ui.wording import duration, units

if TYPE_CHECKING:
    from klgui.features.describe import Description, DimensionSummary

_EXCLUDE_TIP = "Leave out of everything"
_MOST_DIMENSIONS = 64
_MOST_LINKS = 3
_LONGEST_NOTE = 360


class SelectionCard(Card):
    """It takes no room while nothing is selected."""

    def __init__(
        self, context: AppContext, cleaning: CleaningPanel, open_sample: Callable[[int], None]
    ) -> None:
        super().__init__()
        self._context, self._state, cleaner = context, context.state, cleaning.cleaner
        self.details = Label("", "muted", wrap=True)
        self.view_button = button("Open it large", lambda: open_sample(int(self._state.selection[0])), "link")
        self.compare_button = button("Compare it with a class", self._compare, "link")
        self.header.addWidget(button("Clear", lambda: self._state.select(()), "link", "Select nothing"))
        self._pressed, self.label_button = QPoint(), label_button(context)
        self.exclude_button = button("Exclude", lambda: cleaner.exclude(self._names()), tip=_EXCLUDE_TIP)
        self.include_button = button("Include", lambda: cleaner.exclude(self._with_sources(), False))
        self.trim_button = button("Trim…", lambda: cleaning.ask_trim(self._recordings()))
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

    def _compare(self) -> None:
        index = int(self._state.selection[0])
        self._state.set_sides(a=Side(self._state.data.samples[index].name, index))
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


class FactCards(QWidget):
    def __init__(self, context: AppContext) -> None:
        super().__init__()
        self._context = context
        self._dimensions, self._removed, self._notes = PairGrid(), PairGrid(), vbox(spacing=2)
        self.add_measure = button("Add a measure…", lambda: MeasureDialog(context, self).show(), "link")
        self.body_points = button("Choose body points…", self._choose_points, "link")
        links = (self.add_measure, AT_LEFT), (self.body_points, AT_LEFT)
        self.measured = Card(body=[self._dimensions, *links])
        self.left_out = Card("Left out", body=[self._removed])
        self.notes = Card("Worth knowing", body=[self._notes])
        column_of(self, self.notes, self.left_out, self.measured, STRETCH, spacing=12)
        # It fills every core, so it waits until the page is filled.
        failed = partial(self.measured.set_title, "What is measured")
        self.measuring = Task(context.jobs, self._show_dimensions, self, delay=1, on_stop=failed)

    def show_dataset(self, dataset: Dataset) -> None:
        self.add_measure.setVisible(dataset.kind != "images")
        first = dataset.samples[0].content
        self.body_points.setVisible(isinstance(first, Motion) and len(first.skeleton.figure) > 1)
        self._notes.refill()
        notes = [found for found in dataset.diagnostics if found.severity == "note"]
        for place, found in enumerate(notes):
            self._notes.addSpacing(8 if place else 0)
            self._add_note(found.text)
            if isinstance(found.fix, ChooseColumn) and found.fix.role in ("label", "group"):
                continue  # the pickers at the left change these
            for caption, act in remedies(self._context, found)[:_MOST_LINKS]:
                self._notes.add((remedy_button(caption, act, "link"), AT_LEFT))
        self.notes.setVisible(bool(notes))
        removed = [(sentence_case(cause), rows) for cause, rows in dataset.removed.items() if rows]
        self._removed.set_rows(
            (Label(cause, "muted", wrap=True), Label(counted(n, "row"), align=RIGHT)) for cause, n in removed
        )
        self.left_out.setVisible(bool(removed))
        self._dimensions.set_rows()
        self.measured.set_title("What is measured", "Measuring…")
        self.measuring.start(partial(_describe, dataset))

    def _choose_points(self) -> None:
        from klgui.ui.pages.data.skeleton_dialog import SkeletonDialog

        SkeletonDialog(self._context, self).show()

    def _add_note(self, text: str) -> None:
        """A long list of names would push the other notes out of sight."""
        label = Label(text, "muted", wrap=True)
        self._notes.addWidget(label)
        if len(text) > _LONGEST_NOTE:
            start = textwrap.shorten(text, _LONGEST_NOTE // 2, placeholder=" …", break_on_hyphens=False)
            label.setText(start)
            more = button("Read all", partial(label.setText, text), "link")
            more.clicked.connect(more.hide)
            self._notes.add((more, AT_LEFT))

    def _show_dimensions(self, description: Description) -> None:
        dimensions = description.dimensions
        cut = len(dimensions) > _MOST_DIMENSIONS
        some = f", for the first {_MOST_DIMENSIONS} of {len(dimensions):,}" if cut else ""
        over = "all pixels" if description.kind == "images" else "all rows"
        self.measured.set_title("What is measured", f"Mean ± standard deviation over {over}{some}")
        self._dimensions.set_rows(
            (ElidedLabel(own.title), Label(_spread(own), "muted", align=RIGHT))
            for own in dimensions[:_MOST_DIMENSIONS]
        )


def _describe(dataset: Dataset, progress: Progress) -> Description:
    from klgui.features.describe import describe

    return describe(dataset, {}, progress)


def _spread(dimension: DimensionSummary) -> str:
    """To two digits of the standard deviation."""
    if dimension.mean is None or dimension.std is None:
        return "never observed"
    # A column of the user's has its own name as its title.
    title = "" if dimension.title == dimension.name else dimension.title
    own = Dimension(dimension.name, dimension.unit, title)
    mean, std, unit = dimension.mean * units.factor(own), dimension.std * units.factor(own), units.name(own)
    decimals = max(1 - math.floor(math.log10(std)), 0) if std else 2
    form = f",.{decimals}f" if decimals <= 4 and max(abs(mean), std) < 1e6 else ".3g"
    unit = f"({unit})" if unit[:1].isdigit() else unit
    return f"{mean:z{form}} ± {std:{form}} {unit}".strip()
