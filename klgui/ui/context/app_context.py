"""The one object through which pages, tools and services reach the rest of the window."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Generic, ParamSpec

from PySide6.QtCore import QObject, QUrl, Signal
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QWidget

from klgui.core.diagnostics import Diagnostic
from klgui.core.errors import KlguiError
from klgui.core.progress import Progress
from klgui.data.dataset import Dataset, DataSource
from klgui.evaluation.finished import FinishedRun
from klgui.figures.chart import Table
from klgui.ui.context.state import State
from klgui.ui.jobs import Jobs
from klgui.ui.widgets.containers import Level, Remedy
from klgui.ui.widgets.dialogs import save_as

P = ParamSpec("P")
STEPS = {"data": "Data", "explore": "Explore", "classify": "Classify", "results": "Results"}


class Command(Generic[P]):
    _handler: Callable[P, object]

    def bind(self, handler: Callable[P, object]) -> None:
        self._handler = handler

    def __call__(self, *arguments: P.args, **named: P.kwargs) -> None:
        self._handler(*arguments, **named)


class Commands:
    def __init__(self) -> None:
        self.open: Command[[DataSource]] = Command()  # data, a project or a model
        self.choose_folder: Command[[]] = Command()
        self.choose_file: Command[[]] = Command()
        self.show_data: Command[[Dataset]] = Command()  # that has just been read
        self.choose_added: Command[[]] = Command()
        self.add_data: Command[...] = Command()  # as `DataAdder.add`: paths, and perhaps labels by sample
        self.remove_added: Command[[str]] = Command()  # its name in `DataSource.added`
        self.close_data: Command[[]] = Command()
        self.import_settings: Command[[]] = Command()  # of the open data
        self.mend_import: Command[[DataSource, Diagnostic]] = Command()  # the settings, at that fault
        # With the source's tables, and the fault that it is asked for.
        self.import_dialog: Command[[DataSource, list[Path], Diagnostic | None]] = Command()
        self.run: Command[[]] = Command()  # the state's experiment
        self.run_again: Command[[Sequence[FinishedRun]]] = Command()  # under what is set now
        self.run_preset: Command[[str]] = Command()
        self.save: Command[[]] = Command()
        self.save_as: Command[[bool]] = Command()  # whether to include the data
        self.open_project: Command[[Path]] = Command()
        self.locate_data: Command[[]] = Command()
        self.open_model: Command[...] = Command()  # its path, and perhaps those of data to label at once
        self.use_run: Command[[FinishedRun, float]] = Command()  # the confidence below which it is not sure
        self.playground: Command[[]] = Command()
        self.draw: Command[[str]] = Command()  # on the demo of that name, or with "" on the open data
        self.tour: Command[[str]] = Command()  # the name of a demo


class Notifier(QObject):
    """Messages for the window's banner and its status bar."""

    shown = Signal(str, str, object)
    status = Signal(str)

    def show(self, message: str, level: Level = "error", *remedies: Remedy) -> None:
        self.shown.emit(message, level, remedies)

    def clear(self) -> None:
        self.show("")


class Navigator(QObject):
    """Which page shows: "welcome" or one of `STEPS`."""

    moved = Signal(str)
    covered = Signal(QWidget)

    def __init__(self, state: State, parent: QObject) -> None:
        super().__init__(parent)
        self._state, self.step = state, "welcome"

    def go(self, step: str) -> None:
        if self._state.dataset is None:
            step = "welcome"
        elif not self._state.has_data and step != "welcome":
            step = "results"
        self.step = step
        self.moved.emit(step)

    def cover(self, page: QWidget) -> None:
        """Show a `Page` that is no step in place of the step and the side bar. The next move deletes it."""
        self.covered.emit(page)


@dataclass(frozen=True)
class AppContext:
    state: State
    jobs: Jobs
    notifier: Notifier
    navigator: Navigator
    commands: Commands
    dialog_parent: QWidget

    @classmethod
    def within(cls, window: QWidget) -> "AppContext":
        state = State(window)
        return cls(state, Jobs(window), Notifier(window), Navigator(state, window), Commands(), window)

    def relabel(self, change: Callable[..., object], *arguments: object) -> None:
        """Make a change of the labelling that the engine may refuse."""
        try:
            change(*arguments)
        except KlguiError as error:
            self.notifier.show(error.diagnostic.text)

    def export(self, name: str, suffix: str, write: Callable[[Path, Progress], object]) -> None:
        """Ask for a file, and write it in the background."""

        def start(path: Path) -> None:
            def saved(_: object) -> None:
                show = partial(QDesktopServices.openUrl, QUrl.fromLocalFile(path))
                self.notifier.show(f"Saved {path}", "info", ("Open it", show))

            message = f"Writing {path.name}"
            self.jobs.start(f"export {path}", partial(write, path), saved, message=message, lasting=True)

        save_as(self.dialog_parent, name, suffix, start)

    def export_csv(self, name: str, rows: Callable[[Progress], Table]) -> None:
        from klgui.storage.spreadsheet import write_csv

        self.export(name, "csv", lambda path, progress: write_csv(path, rows(progress)))
