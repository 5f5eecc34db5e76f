"""Opens data in the background. Until that succeeds, what was open stays open."""

from functools import partial
from pathlib import Path

from msgspec.structs import replace
from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QFileDialog, QWidget

from klgui.core.progress import Progress
from klgui.data.dataset import Dataset, DataSource
from klgui.ui.jobs import Failure, Jobs
from klgui.ui.preferences import remember
from klgui.ui.state import State
from klgui.ui.widgets.containers import Banner


def read(source: DataSource, progress: Progress) -> Dataset:
    # Imported by the worker, so that the window neither starts late nor stalls.
    from klgui.features.opening import open_data

    return open_data(source, progress)


class Opener(QObject):
    opened = Signal()

    def __init__(self, state: State, jobs: Jobs, banner: Banner, window: QWidget) -> None:
        super().__init__(window)
        self._state, self._jobs, self._banner, self._window = state, jobs, banner, window

    def choose_folder(self) -> None:
        if path := QFileDialog.getExistingDirectory(self._window, "Open a folder of images or tables"):
            self.open(DataSource(path))

    def choose_file(self) -> None:
        if path := QFileDialog.getOpenFileName(self._window, "Open a table or a zip")[0]:
            self.open(DataSource(path))

    def open(self, source: DataSource) -> None:
        if not source.location.startswith("demo:"):
            source = replace(source, location=str(Path(source.location).absolute()))
        self._banner.clear()
        self._jobs.start(
            "open",
            partial(read, source),
            self.adopt,
            message=f"Opening {Path(source.location).name}",
            on_error=partial(self._refused, source),
        )

    def adopt(self, dataset: Dataset) -> None:
        """Make this the open data."""
        self._jobs.cancel_all()
        self._banner.clear()
        if not dataset.source.location.startswith("demo:"):
            remember(dataset.source)
        self._state.set_dataset(dataset)
        self.opened.emit()

    def _refused(self, source: DataSource, failure: Failure) -> None:
        self._banner.say(failure.message)
