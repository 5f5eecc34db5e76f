"""Step 1: what was read, what was assumed, and what was left out."""

from functools import partial
from pathlib import Path, PurePosixPath

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QGridLayout, QHBoxLayout, QStackedWidget

from klgui.core.text import counted, levels
from klgui.data.dataset import Dataset, Motion, Observations
from klgui.ui.context.app_context import AppContext
from klgui.ui.context.page import Page
from klgui.ui.context.state import Side
from klgui.ui.pages.data.facts import MEASURING, FactCards
from klgui.ui.widgets.containers import Banner, Card, clear_layout, scrolled
from klgui.ui.widgets.controls import Choice, Segmented, button
from klgui.ui.widgets.dialogs import save_as
from klgui.ui.widgets.gallery import Gallery
from klgui.ui.widgets.labels import ElidedLabel, Heading, Label
from klgui.ui.widgets.plot_export import PlotExporter
from klgui.ui.widgets.table import TextTable
from klgui.ui.wording import ROLE_TITLES, balance_sentences, doubt, duration, size_sentence

_HINTS = {
    "images": "",
    "tracks": "Seen from above; a dot marks the start. ",
    "pairs": "Seen from above; dots mark the start. ",
    "table": "Each bar is the mean of one column. ",
}


class DataPage(Page):
    def __init__(self, context: AppContext) -> None:
        super().__init__(context)
        self.heading, self.banner = Heading(), Banner(closable=False)
        self.explore_button = button("See how they differ", partial(self.context.navigator.go, "explore"))
        self.classify_button = button("Classify", partial(self.context.navigator.go, "classify"), "primary")
        self.heading.row.addWidget(self.explore_button)
        self.heading.row.addWidget(self.classify_button)
        self.facts = FactCards(context.jobs)
        self.facts.skipped_requested.connect(self._show_skipped)
        facts = scrolled(self.facts)
        facts.setMinimumWidth(300)
        columns = QHBoxLayout()
        columns.setSpacing(12)
        columns.addWidget(self._samples_card(), 5)
        columns.addWidget(facts, 2)
        self.body.addWidget(self.heading)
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
        self._skipped_action = QAction("Save the skipped list as CSV…", self)
        self._skipped_action.triggered.connect(lambda: save_as(self, "skipped", "csv", self._write_skipped))
        context.state.dataset_changed.connect(self.invalidate)
        context.state.data_replaced.connect(self._reset)

    def refresh(self) -> None:
        dataset = self.state.dataset
        if dataset is None:
            return
        self.heading.set(size_sentence(dataset), balance_sentences(dataset))
        self.banner.say(doubt(dataset), "warning", ("Import settings…", self.import_button.click))
        self.shown.set_options({"samples": "Samples", "skipped": f"Skipped ({len(dataset.skipped):,})"})
        self.shown.setVisible(bool(dataset.skipped))
        self._card.title.setVisible(not dataset.skipped)
        self.class_choice.set_options({node.name: node.name or "All classes" for node in dataset.tree.walk()})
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
        if self.jobs.busy(MEASURING):
            self.jobs.cancel(MEASURING)
            self.invalidate()

    def class_clicked(self, name: str) -> None:
        self.class_choice.set_value(name)
        self.shown.set_value("samples")
        self._show_samples()

    def export_actions(self) -> list[QAction]:
        skipped = self.state.dataset and self.state.dataset.skipped
        return [self._exporter.action, *([self._skipped_action] if skipped else [])]

    def _samples_card(self) -> Card:
        card = self._card = Card("Samples")
        self.shown, self.class_choice = Segmented({}, "Show"), Choice({}, "Class shown")
        self.class_choice.setMinimumContentsLength(16)
        self.gallery, self.skipped = Gallery(self.jobs), TextTable("Skipped")
        self._detail = ElidedLabel("", "small")
        self.compare_button = button("Compare it with a class", self._compare, "link")
        self._views = QStackedWidget()
        self._views.addWidget(self.gallery)
        self._views.addWidget(self.skipped)
        card.header.insertWidget(0, self.shown)
        card.header.addStretch(1)
        card.header.addWidget(self.class_choice)
        footer = QHBoxLayout()
        footer.addWidget(self._detail, 1)
        footer.addWidget(self.compare_button)
        self._detail.setMinimumHeight(self.compare_button.sizeHint().height())
        card.body.addWidget(self._views, 1)
        card.body.addLayout(footer)
        self.shown.changed.connect(self._show_samples)
        self.class_choice.changed.connect(self._show_samples)
        self.gallery.selected.connect(self._describe_sample)
        self.gallery.activated.connect(self._compare)
        return card

    def _reset(self) -> None:
        self.gallery.set_samples(None)
        self.class_choice.set_value("")
        self.shown.set_value("samples")

    def _show_skipped(self) -> None:
        self.shown.set_value("skipped")
        self._show_samples()

    def _show_samples(self) -> None:
        dataset, name = self.state.dataset, self.class_choice.value()
        assert dataset
        samples = self.shown.value() == "samples"
        self._views.setCurrentWidget(self.gallery if samples else self.skipped)
        self.class_choice.setVisible(samples)
        self.compare_button.hide()
        self._detail.setText(_HINTS[dataset.kind] + "Click a sample for its details." if samples else "")
        if name and dataset.tree.find(name).is_leaf:
            self.gallery.set_samples(dataset, dataset.members(name), partial(_short_name, dataset))
        else:
            self.gallery.set_samples(dataset, interleaved(dataset, dataset.members(name)))

    def _describe_sample(self, index: int) -> None:
        assert self.state.dataset
        sample = self.state.dataset.samples[index]
        details = [sample.name, f"class {sample.label}"]
        if sample.group:
            details.append(f"subject or scene {sample.group}")
        if isinstance(sample.content, Motion):
            details.append(duration(sample.content.time[-1]))
            if gaps := int(np.ptp(sample.content.piece)):
                details.append(counted(gaps, "gap"))
        elif isinstance(sample.content, Observations):
            details.append(counted(len(sample.content.values), "row"))
        self._detail.setText("  ·  ".join(details))
        self.compare_button.show()

    def _compare(self) -> None:
        if self.state.dataset and (index := self.gallery.current()) is not None:
            self.state.set_sides(a=Side(self.state.dataset.samples[index].name, index))
            self.context.navigator.go("explore")

    def _sample_rows(self) -> list[tuple[str, ...]]:
        assert self.state.dataset
        samples = (self.state.dataset.samples[index] for index in sorted(self.gallery.indices))
        return [("sample", "label", "group"), *((s.name, s.label, s.group or "") for s in samples)]

    def _write_skipped(self, path: Path) -> None:
        from klgui.storage.spreadsheet import write_csv

        write_csv(path, [("source", "reason"), *self.skipped.content.rows])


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
    facts = [(title, dataset.roles[role]) for role, title in ROLE_TITLES.items() if role in dataset.roles]
    if dataset.kind == "images":
        facts.append(("Colour", "yes" if dataset.resolved_settings.get("colour") == "colour" else "no"))
    if size := dataset.resolved_settings.get("size"):
        facts.append(("Resized to", f"{size} pixels"))
    if isinstance(content := dataset.samples[0].content, Motion):
        facts.append(("Time step", duration(content.step)))
    if any(sample.part for sample in dataset.samples):
        facts.append(("Own test part", "yes"))
    return facts
