"""The first rows of a table, with bad cells marked, and the samples that they give."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from klgui.core.text import counted
from klgui.ui.jobs import Jobs
from klgui.ui.theme import theme
from klgui.ui.widgets.containers import Card, column_of
from klgui.ui.widgets.controls import Choice, button
from klgui.ui.widgets.gallery import Gallery
from klgui.ui.widgets.table import TextTable
from klgui.ui.wording import ROLE_TITLES

if TYPE_CHECKING:
    from klgui.data.preview import Preview

_MOST_FILES = 200


class ImportPreview(QWidget):
    def __init__(self, jobs: Jobs, files: Sequence[Path]) -> None:
        super().__init__()
        self._faulty: list[tuple[int, int]] = []
        self.file = Choice(
            {str(path): "/".join(path.parts[-2:]) for path in files[:_MOST_FILES]}, "File shown"
        )
        self.file.setMinimumContentsLength(24)
        self.rows_card, self.samples_card = Card("The first rows"), Card("What they give")
        self.table = TextTable("The first rows")
        self.fault_button = button("", self._next_fault, "link")
        self.rows_card.header.addWidget(self.fault_button)
        self.rows_card.header.addWidget(self.file)
        self.file.setVisible(len(files) > 1)
        self.fault_button.hide()
        self.rows_card.body.addWidget(self.table, 1)
        self.gallery = Gallery(jobs, 88, "Nothing yet")
        self.samples_card.body.addWidget(self.gallery, 1)
        column = column_of(self, 10)
        column.addWidget(self.rows_card, 1)
        column.addWidget(self.samples_card)
        self.rows_card.setVisible(bool(files))  # images have none
        if files:
            self.gallery.setFixedHeight(theme.px(98))

    def show_busy(self) -> None:
        self.samples_card.set_title("Reading…")

    def show_preview(self, preview: Preview) -> None:
        roles = {header: ROLE_TITLES[role] for role, header in preview.roles.items()}
        headers = [
            f"{header}\n→ {roles[header]}" if header in roles else f"{header}\n" for header in preview.headers
        ]
        places = {number: place for place, number in enumerate(preview.row_numbers)}
        faults = {
            (places[cell.row], cell.column): f"Row {cell.row:,}: {cell.reason}"
            for cell in preview.bad_cells
            if cell.row in places
        }
        self.table.set_rows(headers, preview.cells, preview.row_numbers, faults)
        self._faulty = list(faults)
        self.rows_card.set_title("The first rows", next(iter(faults.values()), ""))
        self.fault_button.setText(f"Go to {counted(len(faults), 'bad cell')}")
        self.fault_button.setVisible(bool(faults))

        if (dataset := preview.dataset) is None:
            self.samples_card.set_title("What they give")
            self.gallery.set_samples(None)
            return
        skipped = [f"Skipped {entry.source}: {entry.reason}." for entry in dataset.skipped[:1]]
        title = f"{'The file gives' if self.file.count() == 1 else 'The files give'} {dataset.size_in_words}"
        self.samples_card.set_title(title, "\n".join([*(d.text for d in dataset.diagnostics[:3]), *skipped]))
        self.gallery.set_samples(dataset, range(len(dataset.samples)))

    def _next_fault(self) -> None:
        row, column = self._faulty[0]
        self._faulty.append(self._faulty.pop(0))
        self.table.scrollTo(self.table.content.index(row, column), TextTable.ScrollHint.PositionAtCenter)
        self.rows_card.set_title("The first rows", self.table.content.faults[row, column])
