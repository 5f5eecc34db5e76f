"""Opens data in the background. Until that succeeds, what was open stays open."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace
from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QFileDialog

from klgui.core.errors import AmbiguousInputError, KlguiError
from klgui.core.progress import Progress
from klgui.data.dataset import Dataset, DataSource
from klgui.data.demos import PREFIX
from klgui.ui.jobs import Failure, Jobs
from klgui.ui.preferences import remember
from klgui.ui.projects.files import open_saved
from klgui.ui.state import State
from klgui.ui.widgets.containers import Banner

if TYPE_CHECKING:
    from klgui.ui.window import Window


def read(source: DataSource, progress: Progress) -> Dataset:
    # Imported by the worker, so that the window neither starts late nor stalls.
    from klgui.features.loading import open_data

    return open_data(source, progress)


class Opener(QObject):
    opened = Signal()

    def __init__(self, state: State, jobs: Jobs, banner: Banner, window: Window) -> None:
        super().__init__(window)
        self._state, self._jobs, self._banner, self._window = state, jobs, banner, window

    def choose_folder(self) -> None:
        if path := QFileDialog.getExistingDirectory(self._window, "Open a folder of images or tables"):
            self.open(DataSource(path))

    def choose_file(self) -> None:
        if path := QFileDialog.getOpenFileName(self._window, "Open a table, a zip, a project or a model")[0]:
            self.open(DataSource(path))

    def open(self, source: DataSource) -> None:
        if not source.location.startswith(PREFIX):
            source = replace(source, location=str(Path(source.location).absolute()))
        if not open_saved(self._window, Path(source.location)):
            self._window.keeper.before_leaving(partial(self._read, source))

    def _read(self, source: DataSource) -> None:
        self._banner.clear()
        self._jobs.start(
            "open",
            partial(read, source),
            self.adopt,
            message=f"Opening {Path(source.location).name}",
            on_error=partial(self._refused, source),
        )

    def offer(self, message: str, source: DataSource) -> None:
        self._banner.say(message, "info", ("Open it", partial(self.open, source)))

    def adjust(self) -> None:
        """Show the import settings of the open data."""
        if dataset := self._state.dataset:
            self._find_tables(dataset.source, partial(self._show_dialog, dataset.source, None))

    def adopt(self, dataset: Dataset) -> None:
        """Make this the open data. Reading the same classes again keeps the edits to their tree."""
        old = self._state.dataset
        if old and old.source.location == dataset.source.location and _labels(old) == _labels(dataset):
            dataset = dataset.with_tree(old.tree)
        self._jobs.cancel_all()
        self._banner.clear()
        if not dataset.source.location.startswith(PREFIX):
            remember(dataset.source)
        self._state.set_dataset(dataset)
        self.opened.emit()

    def _refused(self, source: DataSource, failure: Failure) -> None:
        error = failure.error

        def offer_settings(files: list[Path]) -> None:
            # The file at fault is the one to preview.
            files.sort(key=lambda file: file.name not in failure.message)
            show = partial(self._show_dialog, source, error, files)
            if isinstance(error, AmbiguousInputError) or (files and "--column" in str(error)):
                self._banner.clear()
                show()
            elif files or source.settings or any(word in str(error) for word in ("--set", "class")):
                self._banner.say(failure.message, "error", ("Import settings…", show))

        self._banner.say(failure.message)
        if isinstance(error, KlguiError):
            self._find_tables(source, offer_settings)

    def _find_tables(self, source: DataSource, then: Callable[[list[Path]], None]) -> None:
        def find(progress: Progress) -> list[Path]:
            from klgui.data.load import table_files

            return table_files(source)

        def failed(failure: Failure) -> None:
            self._banner.say(failure.message)

        self._jobs.start("open", find, then, on_error=failed)

    def _show_dialog(self, source: DataSource, error: Exception | None, files: list[Path]) -> None:
        from klgui.ui.data.import_dialog import ImportDialog
        from klgui.ui.data.import_options import DEMO_SECTIONS, IMAGE_SECTIONS, TABLE_SECTIONS

        sections = TABLE_SECTIONS if files else IMAGE_SECTIONS
        if source.location.startswith(PREFIX) and self._state.dataset:
            sections = DEMO_SECTIONS[self._state.dataset.kind]
        dialog = ImportDialog(self._jobs, source, sections, files, error, self._window)
        if self._state.runs:
            dialog.footnote.setText("Opening clears the present results.")
        dialog.opened.connect(self.adopt)
        dialog.open()


def _labels(dataset: Dataset) -> set[str]:
    return {label for leaf in dataset.tree.leaves() for label in leaf.labels}
