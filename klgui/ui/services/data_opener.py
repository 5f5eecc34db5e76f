"""Opens data in the background. Until that succeeds, what was open stays open."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from msgspec.structs import replace
from PySide6.QtWidgets import QFileDialog

from klgui.core.errors import AmbiguousInputError, KlguiError
from klgui.core.progress import Progress
from klgui.data.dataset import Dataset, DataSource
from klgui.data.demos import PREFIX
from klgui.ui.context.app_context import AppContext
from klgui.ui.context.preferences import remember
from klgui.ui.jobs import Failure
from klgui.ui.services.project_controller import ProjectController


def read(source: DataSource, progress: Progress) -> Dataset:
    # Imported by the worker, so that the window neither starts late nor stalls.
    from klgui.features.loading import open_data

    return open_data(source, progress)


class DataOpener:
    def __init__(self, context: AppContext, project: ProjectController) -> None:
        self._context, self._project = context, project
        self._state, self._jobs, self._notifier = context.state, context.jobs, context.notifier

    def choose_folder(self) -> None:
        if path := QFileDialog.getExistingDirectory(
            self._context.dialog_parent, "Open a folder of images or tables"
        ):
            self.open(DataSource(path))

    def choose_file(self) -> None:
        if path := QFileDialog.getOpenFileName(
            self._context.dialog_parent, "Open a table, a zip, a project or a model"
        )[0]:
            self.open(DataSource(path))

    def open(self, source: DataSource) -> None:
        """Data, a project or a model."""
        from klgui.storage.container import kind_of

        if not source.location.startswith(PREFIX):
            source = replace(source, location=str(Path(source.location).absolute()))
        path, commands = Path(source.location), self._context.commands
        kind = kind_of(path)
        if kind == "model":
            commands.open_model(path)
        elif kind == "project":
            self._project.confirm_discard(partial(commands.open_project, path))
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
        self._jobs.start(
            "open",
            partial(read, source),
            self.adopt,
            message=f"Opening {Path(source.location).name}",
            on_error=partial(self._refused, source),
        )

    def adjust(self) -> None:
        """Show the import settings of the open data."""
        if dataset := self._state.dataset:
            show = self._context.commands.import_dialog
            self._find_tables(dataset.source, lambda files: show(dataset.source, files, None))

    def adopt(self, dataset: Dataset) -> None:
        """Make this the open data. Reading the same classes again keeps the edits to their tree."""
        old = self._state.dataset
        if old and old.source.location == dataset.source.location and _labels(old) == _labels(dataset):
            dataset = dataset.with_tree(old.tree)
        self._jobs.cancel_all()
        self._notifier.clear()
        if not dataset.source.location.startswith(PREFIX):
            remember(dataset.source)
        self._state.set_dataset(dataset)
        self._context.navigator.go("data")

    def _refused(self, source: DataSource, failure: Failure) -> None:
        error = failure.error

        def offer_settings(files: list[Path]) -> None:
            # The file at fault is the one to preview.
            files.sort(key=lambda file: file.name not in failure.message)
            show = partial(self._context.commands.import_dialog, source, files, error)
            if isinstance(error, AmbiguousInputError) or (files and "--column" in str(error)):
                self._notifier.clear()
                show()
            elif files or source.settings or any(word in str(error) for word in ("--set", "class")):
                self._notifier.show(failure.message, "error", ("Import settings…", show))

        self._notifier.show(failure.message)
        if isinstance(error, KlguiError):
            self._find_tables(source, offer_settings)

    def _find_tables(self, source: DataSource, then: Callable[[list[Path]], None]) -> None:
        def find(progress: Progress) -> list[Path]:
            from klgui.data.load import table_files

            return table_files(source)

        self._jobs.start("open", find, then)


def _labels(dataset: Dataset) -> set[str]:
    return {label for leaf in dataset.tree.leaves() for label in leaf.labels}
