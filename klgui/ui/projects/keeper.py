"""Knows whether the open work is saved, and sees that none is lost."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QFileDialog

from klgui.core.text import counted
from klgui.data.dataset import DataSource
from klgui.ui.jobs import Failure
from klgui.ui.preferences import remember
from klgui.ui.projects.questions import ask
from klgui.ui.projects.recovery import Shelter, file_stem
from klgui.ui.projects.session import Session

if TYPE_CHECKING:
    from klgui.ui.window import Window

AUTOSAVE_MS = 2000
_COMPUTED_VIEW = "sweeps"  # the one part of the view that is work, and not just a way of looking


class Keeper(QObject):
    changed = Signal()  # of `path` or `unsaved`

    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._window, self._state, self._jobs = window, window.state, window.jobs
        self.path: Path | None = None
        self.included = False  # whether saving puts the data in the file
        self.shelter = Shelter()
        self._saved: object = self._work()
        self._opening = 0  # counts the data sets, so that a late save does not pass for another's
        self._autosave = QTimer(self, singleShot=True, interval=AUTOSAVE_MS)
        self._autosave.timeout.connect(self._save_for_recovery)
        self._state.data_replaced.connect(self._start_afresh)
        self._state.dataset_changed.connect(self._review)
        self._state.runs_changed.connect(self._review)

    @property
    def unsaved(self) -> bool:
        return self._work() != self._saved

    @property
    def at_risk(self) -> bool:
        return self.unsaved or self._jobs.busy("save")

    def belongs_to(self, path: Path | None, included: bool, saved: bool) -> None:
        """What is open now came from this project."""
        self.path, self.included, self._saved = path, included, self._work() if saved else None
        self._review()

    def save(self, then: Callable[[], object] | None = None) -> None:
        if self.path is None:
            self.save_as(then=then)
        else:
            self._write(self.path, self.included, then)

    def save_as(self, include_data: bool = False, then: Callable[[], object] | None = None) -> None:
        from klgui.data import archive

        assert self._state.dataset
        # Data that came inside a project has no other lasting place.
        include_data |= Path(self._state.dataset.source.location).is_relative_to(archive.folder())
        title = "Save the project" + " with its data" * include_data
        dialog = QFileDialog(self._window, title, filter="klgui project (*.klgui)")
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix("klgui")
        dialog.selectFile(str(self.path or f"{file_stem(self._state.dataset.name)}.klgui"))
        chosen = dialog.selectedFiles() if dialog.exec() else []
        dialog.deleteLater()
        for path in chosen:
            self._write(Path(path), include_data, then)

    def before_leaving(self, leave: Callable[[], object]) -> None:
        """Call `leave` once the open work is saved or given up."""
        dataset, runs = self._state.dataset, self._state.runs
        if dataset is None or not self.at_risk:
            leave()
            return
        loss = f"This analysis has {counted(len(runs), 'run')}. " * bool(runs)
        ask(
            self._window,
            f"Save your work on {self.path.name if self.path else dataset.name}?",
            f"{loss}What is not saved will be lost.",
            ("Save", partial(self.save, leave)),
            ("Don't save", leave),
            ("Cancel", lambda: None),
        )

    def stop_autosave(self) -> None:
        self._autosave.stop()
        self._jobs.cancel("autosave")
        self.shelter.clear()

    def _work(self) -> object:
        state = self._state
        return state.dataset and state.dataset.tree, state.runs, state.view.get(_COMPUTED_VIEW) or None

    def _start_afresh(self) -> None:
        self._opening += 1
        self.belongs_to(None, False, True)

    def _review(self) -> None:
        if not self.unsaved:
            self.stop_autosave()
        elif not self._autosave.isActive():
            self._autosave.start()
        self.changed.emit()

    def _write(self, path: Path, include_data: bool, then: Callable[[], object] | None) -> None:
        work, opening = self._work(), self._opening

        def done(_: None) -> None:
            remember(DataSource(str(path)))
            if opening == self._opening:
                self.path, self.included, self._saved = path, include_data, work
                self._window.status_bar.summary.setText(f"Saved {path}" + " with its data" * include_data)
            self._review()
            if then:
                self.before_leaving(then)

        writer = Session.of(self._state, self._window.step).writer(self._state, path, include_data)
        self._jobs.start("save", writer, done, message=f"Saving {path.name}", lasting=True)

    def _save_for_recovery(self) -> None:
        assert self._state.dataset
        session = Session.of(self._state, self._window.step)
        session.origin, session.included = str(self.path) if self.path else None, self.included

        def failed(failure: Failure) -> None:
            self._window.banner.say(f"Autosave failed, so save your work soon. {failure.message}", "warning")

        try:
            path = self.shelter.place_for(self._state.dataset.name)
        except OSError as error:
            failed(Failure(f"{error.strerror}: {error.filename}", error))
        else:
            self._jobs.start("autosave", session.writer(self._state, path, False), on_error=failed)
