"""A model's own window: drop in new samples, see their labels, ask why, and export them."""

import dataclasses
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from msgspec.structs import replace
from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QDialog, QFileDialog, QFrame, QWidget
from shiboken6 import isValid

from klgui.core.diagnostics import Diagnostic, SetOption
from klgui.core.progress import Progress
from klgui.core.text import called, counted, listed
from klgui.data.dataset import Dataset, DataSource
from klgui.data.images.settings import EVEN_OUT
from klgui.data.settings import TILE, WINDOW
from klgui.evaluation.finished import FinishedRun
from klgui.exploration.explanations.case import ExplanationInput
from klgui.features.batch import Batch
from klgui.features.loading import open_data
from klgui.models.prediction import Predictions, open_several, predict_samples
from klgui.models.training import ModelBundle, train
from klgui.storage.model_file import load_model, save_model, training_data
from klgui.storage.outputs import files_of
from klgui.ui.context.app_context import AppContext
from klgui.ui.context.fixes import download_remedy, reading_remedies
from klgui.ui.context.settings import remember
from klgui.ui.explanation.panel import ExplanationPanel
from klgui.ui.services.question_card import QuestionCard
from klgui.ui.tools.predict.views import BoutsPane, MapPane, PiecesPane, PredictionList
from klgui.ui.widgets.containers import Banner, Remedy, column_of, drop_zone, hbox, row_of, stack_of, vbox
from klgui.ui.widgets.controls import Segmented, button
from klgui.ui.widgets.dialogs import InputFiles, dropped_paths, save_as, save_csv
from klgui.ui.widgets.labels import ElidedLabel, Heading
from klgui.ui.widgets.status_bar import StatusBar
from klgui.ui.wording import DisplayUnits, units

_THINGS = {"images": "images", "tracks": "tracks", "pairs": "tracks of pairs", "table": "samples"}
_AS_IN_TRAINING = DataSource("")


class PredictionWindow(QDialog):
    def __init__(
        self, context: AppContext, training: Dataset | None, trained: ModelBundle, threshold: float = 0.0
    ) -> None:
        """With the `training` data, an explanation can show the nearest training samples too."""
        super().__init__(context.dialog_parent, Qt.WindowType.Window)
        self._context, jobs = context, context.jobs
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(f"Label new data with {trained.title} – klgui")
        self.setAcceptDrops(True)
        self._trained, self._jobs, self._channel = trained, jobs, f"label-{id(self)}"
        self._training = training and training.with_tree(trained.description.tree)
        self._taught: Batch | None = None
        self.found: Predictions | None = None
        InputFiles(self, lambda: files_of(training, self.found.dataset if self.found else None))
        self.heading, self.banner = Heading("Label new data", trained.sentence), Banner()
        self.listing = PredictionList(jobs, trained.description.tree, threshold)
        self.why = ExplanationPanel(jobs)
        self.why.explainer.units = DisplayUnits()
        self.folder_button = button("Open folder…", self._choose_folder)
        self.files_button = button("Open files…", self._choose_files)
        self.save_button = button("Save model…", self._save_model)
        self.export_button = button("Export CSV…", self._export, "primary")
        self._read: tuple[Sequence[str], DataSource] = (), _AS_IN_TRAINING
        tip = "With your corrections. The other answers count as model-labelled."
        self.add_button = button("Add to the study", self._add_to_study, tip=tip)
        self.counts = ElidedLabel("", "muted")
        self.pieces: PiecesPane | None = None
        forms = {}
        if WINDOW.read(trained.plan.resolved):
            self.pieces = BoutsPane(self.why.explainer, trained.description.tree)
            forms = {"whole": "Timeline", "each": "Each window"}
        elif TILE.read(trained.plan.resolved):
            self.pieces = MapPane(self.why.explainer, trained.description.tree, jobs)
            forms = {"whole": "Class map", "each": "Each tile"}
        self.form = Segmented(forms, "Show the labels as", self._show_form)
        self._lay_out()
        for widget in (self.export_button, self.add_button, self.counts, self.form):
            widget.hide()
        if self.pieces:
            self._stack.addWidget(self.pieces)
            self.pieces.chosen.connect(self.listing.choose)
            self.pieces.stretch.summary.more.clicked.connect(partial(self._show_form, "each"))
        self.listing.chosen.connect(self._explain)
        self.listing.corrected.connect(self._correct)
        self.listing.threshold.changed.connect(self._sum_up)
        self.finished.connect(lambda: jobs.cancel(self._channel))
        self.resize(self.screen().availableSize().boundedTo(QSize(1280, 740)))

    def open_paths(self, paths: Sequence[str], given: DataSource = _AS_IN_TRAINING) -> None:
        """`given` holds the columns and settings in which these files differ from the training data."""
        trained, sources = self._trained, [replace(given, location=path) for path in paths]

        def work(progress: Progress) -> Predictions:
            reading, labelling = progress.parts(1, 2)
            return predict_samples(trained, open_several(trained, sources, reading), labelling)

        self.banner.clear()
        self._drop_question()
        show, refused = partial(self._show, paths, given), partial(self._refused, paths, given)
        message = "Reading the new data"
        self._jobs.start(self._channel, work, show, message=message, on_error=refused, lasting=True)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if dropped_paths(event):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        self.open_paths(dropped_paths(event))

    def _choose_folder(self) -> None:
        if path := QFileDialog.getExistingDirectory(self, "Open a folder to label"):
            self.open_paths([path])

    def _choose_files(self) -> None:
        if paths := QFileDialog.getOpenFileNames(self, "Open files to label")[0]:
            self.open_paths(paths)

    def _show(self, paths: Sequence[str], given: DataSource, found: Predictions) -> None:
        self.found, dataset = found, found.dataset
        self.why.explainer.units.follow(dataset, units.chosen)
        self._show_form("whole" if self.pieces else "each")
        if self.pieces:
            self.form.show()
            self.pieces.show_labels(found)
        self._read = paths, given
        self.export_button.show()
        self.add_button.setVisible(self._training is not None)
        self.listing.show_labels(found)
        self._sum_up()
        skipped = listed((f"{item.source} ({item.reason})" for item in dataset.skipped), 2)
        # What was assumed in reading is in the tooltip; the banner keeps to what needs attention.
        notable = ("unused_columns", "older_unknown")
        urgent = [d for d in found.diagnostics if d.severity != "note" or d.code in notable]
        said = [(d.text, self._remedies(d, paths, given)) for d in urgent]
        self.banner.say_each([*said, (f"Skipped: {skipped}." if skipped else "", [])], "warning")
        self.heading.finding.setToolTip("\n".join(d.text for d in dataset.diagnostics))

    def _show_form(self, form: str) -> None:
        self.form.set_value(form)
        self._stack.setCurrentIndex(2 if form == "whole" else 1)

    def _refused(self, paths: Sequence[str], given: DataSource, fault: Diagnostic) -> None:
        answers = self._remedies(fault, paths, given)
        if fault.code != "ambiguous_input" or not answers:
            return self.banner.say(fault.text, "error", *answers)
        about = next((path for path in paths if Path(path).name == Path(fault.file or "").name), paths[0])
        card = QuestionCard(self._jobs, fault, replace(given, location=about), answers)
        card.row.addWidget(button("Cancel", self._drop_question, "link"))
        self._stack.hide()
        self._question.add(card).addStretch(1)

    def _drop_question(self) -> None:
        self._question.refill()
        self._stack.show()

    def _remedies(self, found: Diagnostic, paths: Sequence[str], given: DataSource) -> list[Remedy]:
        """Each reads the same files again."""
        if found.code != "other_lighting":
            return reading_remedies(found, given, partial(self.open_paths, paths))
        if self._training and isinstance(found.fix, SetOption):
            again = partial(self._even_out, found.fix.choices[0], paths, given)
            return [("Even it out, and train again", again)]
        return []

    def _sum_up(self) -> None:
        found = self.found
        assert found
        counts = np.bincount(found.answers, minlength=len(found.answer_names))
        unsure = int(np.sum((found.confidence < self.listing.threshold.value()) & ~found.doubted))
        best = counts.argmax()
        name = called(found.answer_names[best])
        lead = f" as {name}" if counts.max() == counts.sum() else f", {counts.max():,} of them as {name}"
        doubt = f"; {unsure:,} not sure" if unsure else ""
        doubt += f"; {counts[-1]:,} as none of these" if counts[-1] and best < len(found.classes) else ""
        noun = found.dataset.noun if self.pieces else "sample"
        self.heading.finding.setText(f"{counted(len(found.labels), noun)} labelled{lead}{doubt}")
        self.heading.subline.setText(found.score.sentence if found.score else self._trained.sentence)
        most_first = sorted(found.counts.items(), key=lambda entry: -entry[1])
        self.counts.setText(" · ".join(f"{name}: {count:,}" for name, count in most_first if count))
        self.counts.show()

    def _correct(self, index: int, place: int) -> None:
        assert self.found
        corrections = {**self.found.corrections, index: place}
        kept = {sample: own for sample, own in corrections.items() if own >= 0}
        self.found = dataclasses.replace(self.found, corrections=kept)
        self.listing.show_corrections(self.found)
        self._sum_up()

    def _explain(self, index: int) -> None:
        assert self.found
        if self._training and self._taught is None:
            used = np.flatnonzero(self._training.targets >= 0)
            self._taught = Batch.of_dataset(self._training).limited_to(used)
        sample = self.found.dataset.samples[index]
        case = ExplanationInput(self._trained.model, self._training, self._taught, sample)
        self.why.explainer.set_case(case, self._trained.description.tree)

    def _add_to_study(self) -> None:
        assert self._training and self.found
        study, (paths, given) = self._context.state.dataset, self._read
        if study is None or study.source.location != self._training.source.location:
            return self.banner.say(f"The study of {self._training.name} is no longer open.")
        labels, guessed = self.found.for_study()
        self._context.commands.add_data(paths, labels, given, guessed)
        self._context.dialog_parent.raise_()

    def _even_out(self, how: str, paths: Sequence[str], given: DataSource) -> None:
        """A new model, in a window of its own, labels the same files. The study stays as it is."""
        assert self._training
        context, made, threshold = self._context, self._trained.description, self.listing.threshold.value()
        study = self._training.source
        source = replace(study, settings={**study.settings, EVEN_OUT.key: how})

        def work(progress: Progress) -> tuple[Dataset, ModelBundle]:
            reading, fitting = progress.parts(1, 4)
            evened = open_data(source, reading, False).with_labelling(made.labelling)
            return evened, train(replace(made, source=source), evened, fitting)

        def done(found: tuple[Dataset, ModelBundle]) -> None:
            (window := PredictionWindow(context, *found, threshold)).show()
            window.open_paths(paths, given)

        self._jobs.start("model", work, done, message=f"Training with the {how} evened out")

    def _export(self) -> None:
        assert self.found
        rows = partial(self.found.rows, self.listing.threshold.value())
        save_csv(self, f"{self.found.dataset.name} labels", rows)

    def _save_model(self) -> None:
        def start(path: Path) -> None:
            def saved(_: None) -> None:
                remember(DataSource(str(path)))
                if isValid(self):
                    self.status.summary.setText(f"Saved {path}")

            def failed(fault: Diagnostic) -> None:
                if isValid(self):
                    self.banner.say(fault.text)
                else:
                    jobs.failed.emit(fault)

            work, message = partial(save_model, self._trained, path), f"Saving {path.name}"
            jobs.start(f"save {path}", work, saved, message=message, on_error=failed, lasting=True)

        jobs = self._jobs  # the save goes on if this window is closed
        save_as(self, f"{self._trained.data_name} {self._trained.description.method}", "klmodel", start)

    def _lay_out(self) -> None:
        self.heading.add(self.folder_button, self.files_button, self.save_button, self.export_button)
        self.listing.setFixedWidth(400)
        row_of(filled := QWidget(), self.listing, (self.why, 1), spacing=16)
        self._stack, self._question = stack_of(self._drop_zone(), filled), vbox()
        summary = hbox(self.form, (self.counts, 1), self.add_button)
        body = vbox(self.heading, self.banner, self._question, summary, (self._stack, 1), spacing=12)
        body.setContentsMargins(20, 14, 16, 10)
        self.status = StatusBar(self._jobs)
        column_of(self, (body, 1), self.status, spacing=0)

    def _drop_zone(self) -> QFrame:
        trained = self._trained
        headers = [header for role, header in trained.plan.roles.items() if role not in ("label", "group")]
        headers += [dimension.name for dimension in trained.dimensions if trained.kind == "table"]
        columns = f"The training data had the columns {listed(headers, 12)}." if headers else ""
        title = f"Drop new {_THINGS[trained.kind]} here"
        return drop_zone(title, ["Files, a folder or a zip. They need no labels.", columns])


def use_run(context: AppContext, run: FinishedRun, threshold: float) -> None:
    """Labels under the `threshold` of confidence are marked as not sure."""
    work = partial(train, run.result.description, run.dataset)

    def show(trained: ModelBundle) -> None:
        PredictionWindow(context, run.dataset, trained, threshold).show()

    failed = partial(_failed, context, partial(use_run, context, run, threshold))
    context.jobs.start("model", work, show, message="Training on all the data", on_error=failed)


def open_model(context: AppContext, path: Path, data: Sequence[str] = ()) -> None:
    at_hand = context.state.dataset if context.state.has_data else None

    def read(progress: Progress) -> tuple[Dataset | None, ModelBundle]:
        trained = load_model(path)
        return at_hand and training_data(trained, at_hand), trained

    def opened(found: tuple[Dataset | None, ModelBundle]) -> None:
        remember(DataSource(str(path)))
        InputFiles(window := PredictionWindow(context, *found), lambda: [path])
        window.show()
        if data:
            window.open_paths(data)

    failed = partial(_failed, context, partial(open_model, context, path, data))
    context.jobs.start("model", read, opened, message=f"Opening {path.name}", on_error=failed, lasting=True)


def _failed(context: AppContext, retry: Callable[[], object], fault: Diagnostic) -> None:
    if fault.code == "needs_download":
        context.notifier.show(fault.text, "info", download_remedy(context, retry))
    else:
        context.notifier.show(fault.text)
