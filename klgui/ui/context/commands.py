"""What any part of the window can ask for without knowing which part does it. `app.py` binds them."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Generic, ParamSpec

from klgui.core.diagnostics import Diagnostic
from klgui.data.dataset import Dataset, DataSource
from klgui.evaluation.finished import FinishedRun

P = ParamSpec("P")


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
        self.import_dialog: Command[[DataSource, list[Path], Diagnostic | None]] = (
            Command()
        )  # with its tables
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
