"""Step 1: what was read, what was assumed, and what was left out."""

from __future__ import annotations

from functools import partial
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QGridLayout, QHBoxLayout, QStackedWidget

from klgui.core.progress import Progress
from klgui.core.text import counted, levels
from klgui.data.dataset import Dataset, Motion, Observations
from klgui.ui.context.app_context import AppContext
from klgui.ui.context.fixes import remedies
from klgui.ui.context.page import NO_LABEL, Page
from klgui.ui.context.state import Side
from klgui.ui.pages.data.facts import MEASURING, FactCards
from klgui.ui.pages.data.questions import Question, offers_sheet
from klgui.ui.pages.data.sample_table import SampleTableView
from klgui.ui.pages.data.sample_viewer import SampleViewer
from klgui.ui.widgets.containers import Banner, Card, clear_layout, scrolled
from klgui.ui.widgets.controls import Choice, Segmented, button
from klgui.ui.widgets.dialogs import save_as
from klgui.ui.widgets.gallery import Gallery
from klgui.ui.widgets.labels import ElidedLabel, Heading, Label
from klgui.ui.widgets.plot_export import PlotExporter
from klgui.ui.widgets.table import TextTable
from klgui.ui.wording import ROLE_TITLES, balance_sentences, duration

if TYPE_CHECKING:
    from klgui.features.summaries import SampleTable

_SUMMARIES = "sample-summaries"
_HINTS = {
    "images": "",
    "tracks": "Seen from above; a dot marks the start. ",
    "pairs": "Seen from above; dots mark the start. ",
    "table": "Each bar is the mean of one column. ",
}


class DataPage(Page):
    edits_fields = True

    def __init__(self, context: AppContext) -> None:
        super().__init__(context)
        self.heading, self.banner = Heading(), Banner(closable=False)
        self.question = Question(context)
        self._summaries: SampleTable | None = None
        self.explore_button = button("See how they differ", partial(self.context.navigator.go, "explore"))
        self.classify_button = button("Classify", partial(self.context.navigator.go, "classify"), "primary")
        self.heading.row.addWidget(self.explore_button)
        self.heading.row.addWidget(self.classify_button)
        self.facts = FactCards(context)
        self.facts.skipped_requested.connect(self._show_skipped)
        facts = scrolled(self.facts)
        facts.setMinimumWidth(300)
        columns = QHBoxLayout()
        columns.setSpacing(12)
        columns.addWidget(self._samples_card(), 5)
        columns.addWidget(facts, 2)
        self.body.addWidget(self.heading)
        self.body.addWidget(self.question)
        self.body.addWidget(self.banner)
        self.body.addLayout(columns, 1)

        self._import_summary = QGridLayout()
        self._import_summary.setSpacing(5)
        self._import_summary.setColumnStretch(1, 1)
        self.import_button = button("Import settings…", context.commands.import_settings)
        self.side.addWidget(Label("How it was read", "section"))
        self.side.addLayout(self._import_summary)
        self.side.addWidget(self.import_button)

        self._exporter = PlotExporter(self.gallery, "Samples", self._sample_rows)
        self._table_action = QAction("Save the table of samples as CSV…", self)
        self._table_action.triggered.connect(lambda: save_as(self, "samples", "csv", self._write_table))
        self._skipped_action = QAction("Save the skipped list as CSV…", self)
        self._skipped_action.triggered.connect(lambda: save_as(self, "skipped", "csv", self._write_skipped))
        context.state.dataset_changed.connect(self.invalidate)
        context.state.runs_changed.connect(self.invalidate)
        context.state.data_replaced.connect(self._reset)

    def refresh(self) -> None:
        dataset = self.state.dataset
        if dataset is None:
            return
        self.heading.set(dataset.size_in_words, balance_sentences(dataset))
        self.question.ask()
        self._warn(dataset)
        for control in (self.explore_button, self.classify_button):
            control.setEnabled(len(dataset.classes) > 1)
        skipped = {"skipped": f"Skipped ({len(dataset.skipped):,})"} if dataset.skipped else {}
        self.shown.set_options({"samples": "Gallery", "table": "Table", **skipped})
        classes = {node.name: node.name or "All samples" for node in dataset.tree.walk()}
        if dataset.unlabelled and dataset.classes:
            classes[NO_LABEL] = f"No label ({dataset.unlabelled:,})"
        self.class_choice.set_options(classes)
        self.skipped.set_rows(("What", "Why"), [(entry.source, entry.reason) for entry in dataset.skipped])
        clear_layout(self._import_summary)
        for row, (title, text) in enumerate(_import_facts(dataset)):
            value = ElidedLabel(text)
            value.setAlignment(Qt.AlignmentFlag.AlignRight)
            self._import_summary.addWidget(Label(title, "muted"), row, 0)
            self._import_summary.addWidget(value, row, 1)
        self.facts.show_dataset(dataset)
        self._show_samples()

    def hidden(self) -> None:
        if self.jobs.busy(MEASURING) or self.jobs.busy(_SUMMARIES):
            self.jobs.cancel(MEASURING)
            self.jobs.cancel(_SUMMARIES)
            self.invalidate()

    def class_clicked(self, name: str) -> None:
        self.class_choice.set_value(name)
        if self.shown.value() == "skipped":
            self.shown.set_value("samples")
        self._show_samples()

    def export_actions(self) -> list[QAction]:
        skipped = self.state.dataset and self.state.dataset.skipped
        return [self._exporter.action, self._table_action, *([self._skipped_action] if skipped else [])]

    def _warn(self, dataset: Dataset) -> None:
        # The question above asks for the class and offers the sheet.
        asked = len(dataset.classes) < 2 and bool(self.question.text())
        doubts = [
            d
            for d in dataset.diagnostics
            if d.severity != "note" and not offers_sheet(d) and d.code != "no_class"
        ]
        texts, offered = [found.text for found in doubts], remedies(self.context, doubts)
        if len(dataset.classes) < 2 and dataset.labelling.where:
            texts.insert(0, "The filters at the left leave fewer than two classes, and nothing to compare.")
        elif len(dataset.classes) < 2 and not asked:
            texts.insert(0, "There is only one class, so nothing can be compared. Check where it comes from.")
            offered = offered or [("Import settings…", self.context.commands.import_settings)]
        self.banner.say(" ".join(texts), "warning", *offered)

    def _samples_card(self) -> Card:
        card = Card()
        self.table = SampleTableView()
        self.shown, self.class_choice = Segmented({}, "Show"), Choice({}, "Class shown")
        self.class_choice.setMinimumContentsLength(16)
        self.gallery, self.skipped = Gallery(self.jobs), TextTable("Skipped")
        self._detail = ElidedLabel("", "small")
        self.compare_button = button("Compare it with a class", self._compare, "link")
        self.view_button = button("Open it full size", self._view, "link")
        self._views = QStackedWidget()
        self._views.addWidget(self.gallery)
        self._views.addWidget(self.table)
        self._views.addWidget(self.skipped)
        card.header.insertWidget(0, self.shown)
        card.header.addStretch(1)
        card.header.addWidget(self.class_choice)
        footer = QHBoxLayout()
        footer.addWidget(self._detail, 1)
        footer.addWidget(self.view_button)
        footer.addWidget(self.compare_button)
        self._detail.setMinimumHeight(self.compare_button.sizeHint().height())
        card.body.addWidget(self._views, 1)
        card.body.addLayout(footer)
        self.shown.changed.connect(self._show_samples)
        self.class_choice.changed.connect(self._show_samples)
        self.gallery.selected.connect(self._describe_sample)
        self.table.selected.connect(self._describe_sample)
        self.gallery.activated.connect(
            lambda: self._view() if self.view_button.isVisible() else self._compare()
        )
        return card

    def _reset(self) -> None:
        self._summaries = None
        self.gallery.set_samples(None)
        self.table.set_samples(None, np.empty(0, np.intp), None)
        self.class_choice.set_value("")
        self.shown.set_value("samples")

    def _show_skipped(self) -> None:
        self.shown.set_value("skipped")
        self._show_samples()

    def _show_samples(self) -> None:
        dataset, name = self.state.dataset, self.class_choice.value()
        assert dataset
        view = self.shown.value()
        self._views.setCurrentWidget({"samples": self.gallery, "table": self.table}.get(view, self.skipped))
        self.class_choice.setVisible(view != "skipped" and bool(dataset.classes))
        self.compare_button.hide()
        self.view_button.hide()
        hints = {
            "samples": _HINTS[dataset.kind] + "Click a sample for its details.",
            "table": "Click a heading to sort by it.",
        }
        self._detail.setText(hints.get(view, ""))
        labelled = np.empty(0, np.intp) if name == NO_LABEL else dataset.members(name)
        unlabelled = [not (s.label or s.excluded) for s in dataset.samples] if name in ("", NO_LABEL) else []
        one_class = name not in ("", NO_LABEL) and dataset.tree.find(name).is_leaf
        indices = np.concatenate([interleaved(dataset, labelled), np.flatnonzero(unlabelled)])
        self.gallery.set_samples(dataset, indices, partial(_short_name, dataset) if one_class else None)
        if view == "table":
            self.table.set_samples(dataset, indices, self._summaries)
            if self._summaries is None and not self.jobs.busy(_SUMMARIES):
                self.jobs.start(_SUMMARIES, partial(_summarise, dataset), self._summarised)

    def _summarised(self, summaries: SampleTable) -> None:
        self._summaries = summaries
        if self.shown.value() == "table":
            self.table.set_samples(self.state.dataset, self.gallery.indices, summaries)

    def _describe_sample(self, index: int) -> None:
        dataset = self.state.dataset
        assert dataset
        sample = dataset.samples[index]
        details = [sample.name, f"class {sample.label}" if sample.label else "no label"]
        details += [f"{k} {v}" for k, v in sample.fields.items() if k != dataset.labelling.class_field]
        if isinstance(sample.content, Motion):
            details.append(duration(sample.content.time[-1]))
            if gaps := int(np.ptp(sample.content.piece)):
                details.append(counted(gaps, "gap"))
        elif isinstance(sample.content, Observations):
            details.append(counted(len(sample.content.values), "row"))
        self._detail.setText("  ·  ".join(details))
        self.view_button.setVisible(dataset.kind == "images")
        self.compare_button.setVisible(bool(dataset.classes))

    def _current(self) -> int | None:
        return (self.table if self.shown.value() == "table" else self.gallery).current()

    def _view(self) -> None:
        if self.state.dataset and (index := self._current()) is not None:
            SampleViewer(self.state.dataset.samples[index], self.jobs, self).show()

    def _compare(self) -> None:
        if self.state.dataset and (index := self._current()) is not None:
            self.state.set_sides(a=Side(self.state.dataset.samples[index].name, index))
            self.context.navigator.go("explore")

    def _sample_rows(self) -> list[tuple[str, ...]]:
        assert self.state.dataset
        samples = (self.state.dataset.samples[index] for index in sorted(self.gallery.indices))
        return [("sample", "label", "group"), *((s.name, s.label, s.group or "") for s in samples)]

    def _write_table(self, path: Path) -> None:
        from klgui.storage.spreadsheet import write_csv

        dataset, notifier = self.state.dataset, self.context.notifier
        assert dataset
        self.jobs.start(
            f"export {path}",
            lambda progress: write_csv(path, _summarise(dataset, progress).rows()),
            lambda _: notifier.show(f"Saved {path}", "info"),
            message=f"Writing {path.name}",
            lasting=True,
        )

    def _write_skipped(self, path: Path) -> None:
        from klgui.storage.spreadsheet import write_csv

        write_csv(path, [("source", "reason"), *self.skipped.content.rows])


def _summarise(dataset: Dataset, progress: Progress) -> SampleTable:
    from klgui.features.summaries import SampleTable

    return SampleTable.of(dataset, {}, progress)


def interleaved(dataset: Dataset, indices: np.ndarray) -> np.ndarray:
    """The classes take turns, so that the first screen shows all of them."""
    by_class = indices[np.argsort(dataset.targets[indices], kind="stable")]
    targets = dataset.targets[by_class]
    turns = np.arange(len(targets)) - np.searchsorted(targets, targets)
    return by_class[np.argsort(turns, kind="stable")]


def _short_name(dataset: Dataset, index: int) -> str:
    name = levels(dataset.samples[index].name)[-1]
    return PurePosixPath(name).stem if dataset.kind == "images" else name


def _import_facts(dataset: Dataset) -> list[tuple[str, str]]:
    from klgui.features.pixels import own_channels

    # The pickers above say which fields are the class and the group.
    roles = dataset.roles.keys() - {"label", "group"}
    facts = [(title, dataset.roles[role]) for role, title in ROLE_TITLES.items() if role in roles]
    if dataset.sheet:
        facts.append(("Sheet", dataset.sheet.name))
    if channels := own_channels(dataset.resolved_settings):
        facts.append(("Channels", str(len(channels))))
    elif dataset.kind == "images":
        facts.append(("Colour", "yes" if dataset.resolved_settings.get("colour") == "colour" else "no"))
    if size := dataset.resolved_settings.get("size"):
        facts.append(("Resized to", f"{size} pixels"))
    if isinstance(content := dataset.samples[0].content, Motion):
        facts.append(("Time step", duration(content.step)))
    if any(sample.part for sample in dataset.samples):
        facts.append(("Own test part", "yes"))
    return facts
