"""Step 1: what was read, what was assumed, and what was left out."""

from functools import partial

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QStackedWidget, QWidget

from klgui.data.dataset import Dataset, Motion
from klgui.data.plan import Units
from klgui.features.pixels import own_channels
from klgui.ui.context.app_context import AppContext
from klgui.ui.context.fixes import messages
from klgui.ui.context.labels import add_label_keys, save_sheet
from klgui.ui.context.page import Page
from klgui.ui.context.state import EXCLUDED, NO_LABEL
from klgui.ui.pages.data.cards import FactCards, SelectionCard
from klgui.ui.pages.data.cleaning.cleaner import Cleaner
from klgui.ui.pages.data.cleaning.panel import CleaningPanel
from klgui.ui.pages.data.dialogs import CutDialog, UnitsDialog, cut_caption, read_with
from klgui.ui.pages.data.questions import Question, offers_cut, offers_sheet
from klgui.ui.pages.data.table_view import summarise
from klgui.ui.pages.data.view import DataView
from klgui.ui.pages.data.views import first_view, view_titles, view_type
from klgui.ui.widgets.containers import (
    STRETCH,
    Banner,
    Card,
    Fold,
    PairGrid,
    column_of,
    hbox,
    holder,
    scrolled,
)
from klgui.ui.widgets.controls import Choice, Segmented, button, menu_action
from klgui.ui.widgets.labels import RIGHT, ElidedLabel, Heading, Label
from klgui.ui.wording import ROLE_TITLES, balance_sentences, duration

_LIGHTING = {"": "Lighting as it is", "exposure": "Even out exposure", "stain": "Even out the stain"}
_ABOUT_LIGHTING = (
    "Exposure: for photos taken in more or less light. All get the same brightness.\n"
    "Stain: for slides stained more or less deeply. All get a white ground and one depth of colour.\n"
    "It holds on every page and in a saved model. Leave it if brightness tells the classes apart."
)


class DataPage(Page):
    edits_fields = labels_samples = True

    def __init__(self, context: AppContext) -> None:
        super().__init__(context)
        self.heading, self.banner = Heading(), Banner(closable=False)
        self.question = Question(context, partial(self.show_view, "label"))
        self._views: dict[str, DataView] = {}
        self._fresh = True  # the data has not been shown yet
        self.explore_button = button("See how they differ", partial(self.context.navigator.go, "explore"))
        self.classify_button = button("Classify", partial(self.context.navigator.go, "classify"), "primary")
        self.heading.add(self.explore_button, self.classify_button)
        self._cleaner = Cleaner(context, self)
        self.cleaning = CleaningPanel(self._cleaner)
        self.selection, self.facts = SelectionCard(context, self._cleaner), FactCards(context)
        self.selection.trim_requested.connect(self.cleaning.ask_trim)
        self.selection.opened.connect(self.open_sample)
        self.tasks.append(self.facts.measuring)
        self._selection_holder, beside = QWidget(), QWidget()
        self._selected = column_of(self._selection_holder, self.selection, spacing=12)
        self._cards = column_of(beside, self._selection_holder, self.facts, STRETCH, spacing=12)
        facts = scrolled(beside)
        facts.setMinimumWidth(300)
        columns = hbox((self._samples_card(), 5), (facts, 2))
        self.body.add(self.heading, self.question, self.banner, (columns, 1))

        self._import_summary = PairGrid((0, 1), 5)
        self.import_button = button("Import settings…", context.commands.import_settings)
        self.lighting = Choice(_LIGHTING, "Lighting", self._even_out, _ABOUT_LIGHTING)
        self.units_button = button("", lambda: UnitsDialog(context, self).show())
        self.add_button = button("Add data…", context.commands.choose_added)
        self.tile_button = button("", lambda: CutDialog(context, self).show())
        changes = self.import_button, self.lighting, self.units_button, self.tile_button, self.add_button
        self.changes = Fold("Change or add data", holder(*changes, spacing=6))
        self.side.add(self.cleaning, Label("How it was read", "section"), self._import_summary, self.changes)

        self._exports = [
            menu_action(self, "Save the table of samples as CSV…", self._save_table),
            menu_action(self, "Save the labels as CSV…", partial(save_sheet, context)),
            menu_action(self, "Save the skipped list as CSV…", self._save_skipped),
        ]
        add_label_keys(self, context)
        context.state.selection_changed.connect(self._show_selection_card)
        self.follow(context.state.dataset_changed, context.state.runs_changed)
        context.state.shown_changed.connect(lambda: self.class_choice.set_value(self.state.shown_class))
        context.state.data_replaced.connect(self._start_afresh)

    def view(self, key: str) -> DataView:
        """Made on first use."""
        if key not in self._views:
            view = self._views[key] = view_type(key)(self.context)
            self._stack.addWidget(view)
            self._cards.insertWidget(1, view.card_column)
            view.card_column.hide()
            view.opened.connect(self.open_sample)
            view.reworded.connect(self._reword)
        return self._views[key]

    def show_view(self, key: str) -> None:
        dataset = self.state.data
        self.shown.set_value(key)
        self._fresh = False
        view = self.view(self.shown.value())
        self._stack.setCurrentWidget(view)
        for each in self._views.values():
            each.card_column.setVisible(each is view and not each.cards.isEmpty())
        self.class_choice.setVisible(view.filtered and self.class_choice.count() > 1)
        self.facts.setVisible(view.shows_facts)
        self._show_selection_card()
        self.question.ask(view is self._views.get("label"))
        self._warn(dataset)
        self._reword()

    def open_sample(self, index: int) -> None:
        if self.state.data.kind == "images":
            from klgui.ui.pages.data.sample_viewer import SampleViewer

            SampleViewer(self.state.data, index, self.jobs, self).show()
        else:
            from klgui.ui.pages.data.tracks.series_viewer import SeriesViewer

            SeriesViewer(self._cleaner, index, self).show()

    def refresh(self) -> None:
        dataset = self.state.data
        self.explore_button.setText("See how they differ" if len(dataset.classes) > 1 else "Explore")
        self.classify_button.setEnabled(bool(dataset.classes))
        self.shown.set_options(view_titles(dataset))
        classes = {node.name: node.name or "Show all" for node in dataset.tree.walk()}
        if dataset.unlabelled and dataset.classes:
            classes[NO_LABEL] = f"No label ({dataset.unlabelled:,})"
        if len(dataset.set_aside):
            classes[EXCLUDED] = f"Excluded ({len(dataset.set_aside):,})"
        self.cleaning.show_dataset(dataset)
        self.class_choice.set_options(classes, self.state.shown_class)
        self._import_summary.set_rows(
            (Label(title, "muted"), ElidedLabel(text, align=RIGHT)) for title, text in _import_facts(dataset)
        )
        self.lighting.set_value(str(dataset.resolved_settings.get("even_out", "")))
        self.lighting.setVisible(dataset.kind == "images")
        self.units_button.setText("Units…" if dataset.base_units == Units() else "Give a scale…")
        self.units_button.setVisible(bool(dataset.units))
        self.tile_button.setText(cut_caption(dataset))
        self.tile_button.setVisible(dataset.kind == "images" and dataset.noun != "object")
        if dataset.noun == "object" and self._selected.count() == 1:
            from klgui.ui.pages.data.sample_viewer import SceneCard

            self._selected.insertWidget(0, scene := SceneCard(self.context))
            scene.refresh()
        self.facts.show_dataset(dataset)
        self.show_view(first_view(dataset) if self._fresh else self.shown.value())

    def class_clicked(self, name: str) -> None:
        self.state.show_class(name)
        if self.shown.value() == "skipped":
            self.show_view("gallery")

    def export_actions(self) -> list[QAction]:
        own = self._exports if self.state.dataset and self.state.dataset.skipped else self._exports[:-1]
        return [*self.view(self.shown.value() or "gallery").export_actions(), *own]

    def _even_out(self, how: str) -> None:
        now = self.state.data.source.settings.get("even_out", "")
        self.lighting.set_value(str(now))  # until it has been read so
        read_with(self.context, {"even_out": how})

    def _start_afresh(self) -> None:
        """At once, so that no other view starts its work on the new data."""
        self.shown.set_value("gallery")
        self._stack.setCurrentWidget(self.view("gallery"))
        self._fresh = True

    def _show_selection_card(self) -> None:
        view = self._views.get(self.shown.value())
        self._selection_holder.setVisible(bool(view and view.shows_selection and len(self.state.selection)))

    def _reword(self) -> None:
        if dataset := self.state.dataset:
            view = self.view(self.shown.value())
            self.heading.set(*view.finding(dataset) or (dataset.size_in_words, balance_sentences(dataset)))
            self._hint.say(view.hint(dataset))

    def _warn(self, dataset: Dataset) -> None:
        # The question above asks for the class, and offers the sheet and the cut.
        labelling = self.shown.value() == "label"  # whose heading says the same
        told = ("no_class", *(("model_labels", "samples_not_in_sheet") if labelling else ()))
        serious = (found for found in dataset.diagnostics if found.severity != "note")
        doubts = [d for d in serious if not (offers_sheet(d) or offers_cut(d)) and d.code not in told]
        said = messages(self.context, doubts)
        if len(dataset.classes) < 2 and dataset.labelling.where:
            said.insert(0, ("The filters at the left leave fewer than two classes to compare.", ()))
        self.banner.say_each(said, "warning")

    def _samples_card(self) -> Card:
        self.shown = Segmented({}, "Show", self.show_view)
        self.class_choice = Choice({}, "Class shown", self.state.show_class, letters=12)
        self.class_choice.setMinimumWidth(90)
        self._stack, self._hint = QStackedWidget(), ElidedLabel("", "small")
        return Card(header=[self.shown, STRETCH, self.class_choice], body=[(self._stack, 1), self._hint])

    def _save_table(self) -> None:
        dataset = self.state.data
        self.context.export_csv("samples", lambda progress: summarise(dataset, progress).rows())

    def _save_skipped(self) -> None:
        rows = [("source", "reason"), *((entry.source, entry.reason) for entry in self.state.data.skipped)]
        self.context.export_csv("skipped", lambda _: rows)


def _import_facts(dataset: Dataset) -> list[tuple[str, str]]:
    # The pickers above say which fields are the class and the group.
    roles = dataset.roles.keys() - {"label", "group"}
    facts = [(title, dataset.roles[role]) for role, title in ROLE_TITLES.items() if role in roles]
    if dataset.added:
        facts.append(("Added", ", ".join(dataset.added)))
    if dataset.sheet:
        facts.append(("Sheet", dataset.sheet.name))
    if channels := own_channels(dataset.resolved_settings):
        facts.append(("Channels", str(len(channels))))
    elif dataset.kind == "images":
        facts.append(("Colour", "yes" if dataset.resolved_settings.get("colour") == "colour" else "no"))
    if evened := dataset.resolved_settings.get("even_out"):
        facts.append(("Evened out", str(evened)))
    if size := dataset.resolved_settings.get("size"):
        facts.append(("Resized to", f"{size} pixels"))
    if isinstance(content := dataset.samples[0].content, Motion):
        facts.append(("Time step", duration(content.step)))
    if any(sample.part for sample in dataset.samples):
        facts.append(("Own test part", "yes"))
    return facts
