"""Opens data in the background. Until that succeeds, what was open stays open."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from msgspec.structs import replace
from PySide6.QtWidgets import QFileDialog

from klgui.core.diagnostics import ChooseColumn, Diagnostic
from klgui.core.progress import Progress
from klgui.data.dataset import Dataset
from klgui.data.demos import PREFIX
from klgui.data.plan import DataSource, ImportPlan
from klgui.data.transfer_labels import labelled_as
from klgui.ui.context.app_context import AppContext
from klgui.ui.context.fixes import reading_remedies
from klgui.ui.context.settings import remember
from klgui.ui.services.project_controller import ProjectController


def read(source: DataSource, progress: Progress, earlier: ImportPlan | None = None) -> Dataset:
    # Imported by the worker, so that the window neither starts late nor stalls.
    from klgui.features.loading import open_data

    dataset = open_data(source, progress, False, earlier)
    _ = dataset.diagnostics, dataset.counts(), dataset.set_aside  # cached now, off the window's thread
    return dataset


class DataOpener:
    def __init__(self, context: AppContext, project: ProjectController) -> None:
        self._context, self._project, self._window = context, project, context.dialog_parent
        self._state, self._jobs, self._notifier = context.state, context.jobs, context.notifier

    def choose(self, folder: bool) -> None:
        if folder:
            path = QFileDialog.getExistingDirectory(self._window, "Open a folder of images or tables")
        else:
            path = QFileDialog.getOpenFileName(self._window, "Open a table, a zip, a project or a model")[0]
        if path:
            self.open(DataSource(path))

    def open(self, source: DataSource) -> None:
        """Data, a project or a model."""
        from klgui.storage.container import kind_of

        if not source.location.startswith(PREFIX):
            source = replace(source, location=str(Path(source.location).absolute()))
        if self._state.dataset and self._is_open(source):
            source = replace(source, added=self._state.dataset.source.added)
        path, commands = Path(source.location), self._context.commands
        kind = kind_of(path)
        if kind == "model":
            commands.open_model(path)
        elif kind == "project":
            self._project.confirm_discard(partial(commands.open_project, path))
        elif self._is_open(source) and not (self._state.runs or self._state.sweeps):
            self._read(source)  # which keeps the labelling
        else:
            self._project.confirm_discard(partial(self._read, source))

    def close(self) -> None:
        def drop() -> None:
            self._jobs.cancel_all()
            self._state.set_dataset(None)
            self._context.navigator.go("welcome")

        self._project.confirm_discard(drop)

    def _read(self, source: DataSource) -> None:
        self._notifier.clear()
        message, refused = f"Opening {Path(source.location).name}", partial(self._refused, source)
        self._jobs.start("open", partial(read, source), self.adopt, message=message, on_error=refused)

    def mend(self, source: DataSource, fault: Diagnostic | None) -> None:
        """Show the import settings at the place of a fault."""
        self._find_tables(source, lambda files: self._context.commands.import_dialog(source, files, fault))

    def adopt(self, dataset: Dataset) -> None:
        """Make this the open data. Reading the same data again keeps the user's labelling where it fits."""
        old = self._state.dataset
        if old is None or not self._is_open(dataset.source):
            self._show(dataset)
            return
        new, lost = labelled_as(old, dataset)

        def show(shown: Dataset, *warnings: str) -> None:
            self._show(shown)
            if said := [*warnings, *lost]:
                self._notifier.show(" ".join(said), "warning")

        if not old.labelling.cleaning:
            show(new)
            return

        def clean(progress: Progress) -> Dataset:
            from klgui.features.cleaning import carried_over

            return carried_over(old, new, progress)

        def without(fault: Diagnostic) -> None:
            show(new, f"The cleaning was not kept. {fault.text}")

        self._jobs.start("open", clean, show, message="Cleaning", on_error=without)

    def _show(self, dataset: Dataset) -> None:
        self._jobs.cancel_all()
        self._notifier.clear()
        if not dataset.source.location.startswith(PREFIX):
            remember(dataset.source)
        self._state.set_dataset(dataset)
        self._context.navigator.go("data")

    def _is_open(self, source: DataSource) -> bool:
        return self._state.dataset is not None and self._state.dataset.source.location == source.location

    def _refused(self, source: DataSource, fault: Diagnostic) -> None:
        def offer_settings(files: list[Path]) -> None:
            show = partial(self._context.commands.import_dialog, source, files, fault)
            if fault.code == "ambiguous_input":
                from klgui.ui.services.question_card import ask_question

                ask_question(self._context, fault, source, reading_remedies(fault, source, self._read), show)
            elif files and isinstance(fault.fix, ChooseColumn):
                self._notifier.clear()
                show()
            elif files or source.settings or fault.fix or fault.code == "no_class":
                direct = reading_remedies(fault, source, self.open)
                self._notifier.show(fault.text, "error", *direct, ("Import settings…", show))

        self._notifier.show(fault.text, "info" if fault.code == "ambiguous_input" else "error")
        if fault.code != "unexpected":
            self._find_tables(source, offer_settings)

    def _find_tables(self, source: DataSource, then: Callable[[list[Path]], None]) -> None:
        def find(progress: Progress) -> list[Path]:
            from klgui.data.preview import table_files

            return table_files(source, plan)

        plan = self._state.dataset.plan if self._state.dataset else None
        self._jobs.start("open", find, then)
