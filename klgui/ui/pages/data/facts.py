"""The cards beside the gallery: dimensions, notes, and what was left out."""

from __future__ import annotations

import math
import textwrap
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from klgui.core.diagnostics import ChooseColumn
from klgui.core.progress import Progress
from klgui.core.text import counted
from klgui.data.dataset import Dataset, Dimension, Motion
from klgui.ui.context.app_context import AppContext
from klgui.ui.context.fixes import remedies
from klgui.ui.task import Task
from klgui.ui.units import units
from klgui.ui.widgets.containers import AT_LEFT, STRETCH, Card, PairGrid, column_of, remedy_button, vbox
from klgui.ui.widgets.controls import button
from klgui.ui.widgets.labels import RIGHT, ElidedLabel, Label, sentence_case

if TYPE_CHECKING:
    from klgui.features.describe import Description, DimensionSummary

_MOST_DIMENSIONS = 64
_MOST_LINKS = 3
_LONGEST_NOTE = 360


class FactCards(QWidget):
    def __init__(self, context: AppContext) -> None:
        super().__init__()
        self._context = context
        self._dimensions, self._removed, self._notes = PairGrid(), PairGrid(), vbox(spacing=2)
        self.add_measure = button("Add a measure…", self._add_measure, "link")
        self.body_points = button("Choose body points…", self._choose_points, "link")
        self.measured = Card(
            body=[self._dimensions, (self.add_measure, AT_LEFT), (self.body_points, AT_LEFT)]
        )
        self.left_out, self.notes = (
            Card("Left out", body=[self._removed]),
            Card("Worth knowing", body=[self._notes]),
        )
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
        removed = {
            sentence_case(cause): counted(rows, "row") for cause, rows in dataset.removed.items() if rows
        }
        self._removed.set_rows(
            (Label(cause, "muted", wrap=True), Label(rows, align=RIGHT)) for cause, rows in removed.items()
        )
        self.left_out.setVisible(bool(removed))
        self._dimensions.set_rows()
        self.measured.set_title("What is measured", "Measuring…")
        self.measuring.start(partial(_describe, dataset))

    def _add_measure(self) -> None:
        from klgui.ui.pages.data.measure_dialog import MeasureDialog

        MeasureDialog(self._context, self).show()

    def _choose_points(self) -> None:
        from klgui.ui.pages.data.skeleton_dialog import SkeletonDialog

        SkeletonDialog(self._context, self).show()

    def _add_note(self, text: str) -> None:
        """A long list of names would push the other notes out of sight."""
        label = Label(text, "muted", wrap=True)
        self._notes.addWidget(label)
        if len(text) > _LONGEST_NOTE:
            label.setText(
                textwrap.shorten(text, _LONGEST_NOTE // 2, placeholder=" …", break_on_hyphens=False)
            )
            more = button("Read all", partial(label.setText, text), "link")
            more.clicked.connect(more.hide)
            self._notes.addWidget(more, 0, Qt.AlignmentFlag.AlignLeft)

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
