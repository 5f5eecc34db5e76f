"""Step 1: what was read, what was assumed, and what was left out."""

from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from klgui.core.diagnostics import ChooseColumn, Diagnostic, SetOption
from klgui.data.dataset import Dataset, Motion
from klgui.data.field_choice import class_fields, group_fields
from klgui.data.plan import Units
from klgui.features.pixels import own_channels
from klgui.ui.context.app_context import AppContext
from klgui.ui.context.fixes import MOST_CHOICES, class_remedies, messages, remedies
from klgui.ui.context.labels import add_label_keys, save_sheet
from klgui.ui.context.page import DataView, Deck, Page
from klgui.ui.context.settings import SettingsKey
from klgui.ui.context.state import EXCLUDED, NO_LABEL
from klgui.ui.pages.data.cards import FactCards, SelectionCard
from klgui.ui.pages.data.cleaning.panel import CleaningPanel
from klgui.ui.pages.data.dialogs import CutDialog, UnitsDialog, cut_caption, read_with
from klgui.ui.pages.data.table_view import summarise
from klgui.ui.pages.data.views import first_view, view_titles, view_type
from klgui.ui.widgets.containers import (
    STRETCH,
    Banner,
    Card,
    Fold,
    PairGrid,
    Remedy,
    column_of,
    hbox,
    holder,
    scrolled,
)
from klgui.ui.widgets.controls import Choice, Segmented, button, menu_action
from klgui.ui.widgets.labels import RIGHT, ElidedLabel, Heading, Label
from klgui.ui.wording import ROLE_TITLES, balance_sentences, duration, field_caption

_DECLINED = SettingsKey("declined", list[str]())  # the questions that were answered with no
_LIGHTING = {"": "Lighting as it is", "exposure": "Even out exposure", "stain": "Even out the stain"}
_ABOUT_LIGHTING = (
    "Exposure: for photos taken in more or less light. All get the same brightness.\n"
    "Stain: for slides stained more or less deeply. All get a white ground and one depth of colour.\n"
    "It holds on every page and in a saved model. Leave it if brightness tells the classes apart."
)


class Question(Banner):
    """The one question that stands between freshly opened data and an honest test.

    In turn: join a sheet? Cut? Which field is the class? What is kept together? Then it offers to run.
    """

    def __init__(self, context: AppContext, start_labelling: Callable[[], object]) -> None:
        super().__init__(closable=False)
        self._label_here = ("Label them here", start_labelling)
        self.setAccessibleName("Question")
        self._context, self._state, self.asked = context, context.state, False

    def ask(self, labelling: bool = False) -> None:
        """While the user is `labelling`, data without classes is no question."""
        dataset, declined = self._state.data, self._state.settings.get(_DECLINED)
        noun, group = dataset.noun, dataset.labelling.group_field
        offers = [found for found in dataset.diagnostics if offers_sheet(found)]
        if offers and "sheet" not in declined:
            no = ("No", partial(self._decline, "sheet"))
            self.say(offers[0].text, "info", *remedies(self._context, offers[0]), no)
        elif not dataset.classes and (cut := list(filter(offers_cut, dataset.diagnostics))):
            text = (
                f"“{dataset.bout_field}” changes along the rows, so a whole recording has no class. "
                "Cut the recordings into windows, each with one label?"
            )
            other = ("Another length…", lambda: CutDialog(self._context, self).show())
            self.say(text, "info", *remedies(self._context, cut[0]), other)
        elif labelling and len(dataset.classes) < 2:
            self.clear()
        elif len(dataset.classes) < 2 and not dataset.labelling.where and (answers := self._classes()):
            self.asked = True
            self.say("Which field is the class, the thing to tell apart?", "info", *answers, self._label_here)
        elif len(dataset.classes) < 2 and dataset.unlabelled and not dataset.labelling.where:
            text = f"Label some {noun}s of each class, or say in the import settings where the labels are."
            settings = ("Import settings…", self._context.commands.import_settings)
            self.say(text, "info", self._label_here, settings)
        elif not group and any(map(_names_group, dataset.diagnostics)):
            self.asked = True
            self.clear()  # the warning below asks the same, and has the answer
        elif not group and "group" not in declined and (fields := _possible_groups(dataset)):
            self.asked = True
            text = (
                f"If several {noun}s come from one subject or object, scores run too high. "
                "Which field should tests keep together?"
            )
            keep = self._state.set_group_field
            answers = [(field_caption(dataset, name), partial(keep, name)) for name in fields]
            self.say(text, "info", *answers, ("None of these", partial(self._decline, "group")))
        elif self.asked and not self._state.runs and len(dataset.classes) > 1:
            kept = f", with each “{group}” kept together" if group else ""
            text = f"Ready to tell “{dataset.labelling.class_field or 'the classes'}” apart{kept}."
            self.say(text, "info", ("Run now", self._context.commands.run))
        else:
            self.clear()

    def _classes(self) -> list[Remedy]:
        return class_remedies(self._context, class_fields(self._state.data))[:MOST_CHOICES]

    def _decline(self, question: str) -> None:
        self._state.settings.put(_DECLINED, [*self._state.settings.get(_DECLINED), question])
        self.ask()


def offers_sheet(found: Diagnostic) -> bool:
    return isinstance(found.fix, SetOption) and found.fix.key == "label_table" and bool(found.fix.choices)


def offers_cut(found: Diagnostic) -> bool:
    return found.code == "changing_labels" and found.severity == "error"


def _names_group(found: Diagnostic) -> bool:
    fix, serious = found.fix, found.severity != "note"
    return serious and isinstance(fix, ChooseColumn) and fix.role == "group" and any(fix.choices)


def _possible_groups(dataset: Dataset) -> list[str]:
    """Fields with several values within most classes. Any other would take whole classes out of training.

    Subjects mostly belong to one class each, so such fields come first.
    """
    labelled = [sample for sample in dataset.samples if sample.label]
    least = 1.5 * len({sample.label for sample in labelled})
    # Each file numbers its own tracks, so an id that recurs names no subject.
    fields = [name for name in group_fields(dataset) if name != dataset.roles.get("sample")][:MOST_CHOICES]
    pairs = {name: len({(sample.label, sample.fields.get(name)) for sample in labelled}) for name in fields}
    suited = (name for name in fields if pairs[name] > least)
    return sorted(suited, key=lambda name: pairs[name] > len(dataset.fields[name]))


class DataPage(Page):
    edits_fields = labels_samples = True

    def __init__(self, context: AppContext) -> None:
        super().__init__(context)
        self.heading, self.banner = Heading(), Banner(closable=False)
        self.question = Question(context, partial(self.show_view, "label"))
        self._fresh = True  # the data has not been shown yet
        self._stack = Deck(self._build)
        self.view = self._stack.page
        self.explore_button = button("See how they differ", partial(self.context.navigator.go, "explore"))
        self.classify_button = button("Classify", partial(self.context.navigator.go, "classify"), "primary")
        self.heading.add(self.explore_button, self.classify_button)
        self.cleaning, self.facts = CleaningPanel(context), FactCards(context)
        self.selection = SelectionCard(context, self.cleaning, self.open_sample)
        self.tasks.append(self.facts.measuring)
        self._selection_holder, beside = QWidget(), QWidget()
        self._selected = column_of(self._selection_holder, self.selection, spacing=12)
        self._cards = column_of(beside, self._selection_holder, self.facts, STRETCH, spacing=12)
        facts = scrolled(beside)
        facts.setMinimumWidth(300)
        self.shown = Segmented({}, "Show", self.show_view)
        self.class_choice = Choice({}, "Class shown", self.state.show_class, letters=12)
        self.class_choice.setMinimumWidth(90)
        self._hint = ElidedLabel("", "small")
        samples = Card(header=[self.shown, STRETCH, self.class_choice], body=[(self._stack, 1), self._hint])
        columns = hbox((samples, 5), (facts, 2))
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

    def _build(self, key: str) -> DataView:
        view = view_type(key)(self.context)
        self._cards.insertWidget(1, view.card_column)
        view.card_column.hide()
        view.opened.connect(self.open_sample)
        view.reworded.connect(self._reword)
        return view

    def show_view(self, key: str) -> None:
        dataset = self.state.data
        self.shown.set_value(key)
        self._fresh = False
        view = self.view(self.shown.value())
        self._stack.setCurrentWidget(view)
        for each in self._stack.built.values():
            each.card_column.setVisible(each is view and not each.cards.isEmpty())
        self.class_choice.setVisible(view.filtered and self.class_choice.count() > 1)
        self.facts.setVisible(view.shows_facts)
        self._show_selection_card()
        self.question.ask(view is self._stack.built.get("label"))
        self._warn(dataset)
        self._reword()

    def open_sample(self, index: int) -> None:
        if self.state.data.kind == "images":
            from klgui.ui.pages.data.sample_viewer import SampleViewer

            SampleViewer(self.state.data, index, self.jobs, self).show()
        else:
            from klgui.ui.pages.data.tracks.series_viewer import SeriesViewer

            SeriesViewer(self.cleaning.cleaner, index, self).show()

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
        self._fresh, self.question.asked = True, False

    def _show_selection_card(self) -> None:
        view = self._stack.built.get(self.shown.value())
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
