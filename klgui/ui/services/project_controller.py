"""Knows whether the open work is saved, and sees that none is lost."""

import re
import secrets
import shutil
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
from PySide6.QtCore import QLockFile, QObject, QTimer, Signal

from klgui.core.diagnostics import Diagnostic
from klgui.core.progress import Progress
from klgui.core.text import counted
from klgui.data.dataset import Dataset, DataSource
from klgui.evaluation.finished import FinishedRun
from klgui.storage.outputs import files_of
from klgui.ui.context.app_context import STEPS, AppContext
from klgui.ui.context.settings import PageSettings, decoded, remember
from klgui.ui.context.state import Side, State
from klgui.ui.log import home_folder
from klgui.ui.widgets.dialogs import InputFiles, ask, choose_save_path

# Entries of `Session.pages` that belong to no one page.
_EXPERIMENT, _SWEEPS = "classify", "sweeps"
AUTOSAVE_MS = 2000


class Session(msgspec.Struct):
    """The window's state as a project's view, and back."""

    step: str = "results"
    a: Side | None = None
    b: Side | None = None
    pages: dict[str, Any] = {}
    # Only in an autosave: the project that the work belongs to, and whether that includes its data.
    origin: str | None = None
    included: bool = False

    @classmethod
    def read(cls, view: dict[str, Any]) -> "Session":
        return decoded(view, cls, cls())

    @classmethod
    def of(cls, state: State, step: str) -> "Session":
        pages = {**state.settings.stored, _EXPERIMENT: state.experiment, _SWEEPS: state.sweeps}
        return cls(step, pages=pages) if state.sides_open else cls(step, state.a, state.b, pages)

    def as_view(self) -> dict[str, Any]:
        return msgspec.to_builtins(self)

    def writer(self, state: State, path: Path, include_data: bool) -> Callable[[Progress], None]:
        """For a worker, with the state as it is now."""
        dataset, runs, view = state.data, state.runs, self.as_view()

        def write(progress: Progress) -> None:
            from klgui.storage.project.saving import save_project

            save_project(path, dataset, runs, view, include_data, progress)

        return write

    def apply(self, dataset: Dataset, runs: Sequence[FinishedRun], state: State) -> str:
        """Returns the step to show."""
        state.set_dataset(dataset)
        names = [sample.name for sample in dataset.samples]
        sides = (
            side if side and (side.sample is None or names[side.sample :][:1] == [side.name]) else None
            for side in (self.a, self.b)
        )
        state.set_sides(*sides)
        self.restore_pages(state)
        state.set_runs(runs)
        return self.step if self.step in STEPS else "results" if runs else "data"

    def restore_pages(self, state: State) -> None:
        from klgui.ui.context.experiment import read_experiment
        from klgui.ui.context.sweeps import read_sweeps

        pages = dict(self.pages)
        experiment = read_experiment(pages.pop(_EXPERIMENT, None))
        sweeps = read_sweeps(pages.pop(_SWEEPS, None), state.data)
        state.restore(PageSettings(pages), experiment, sweeps)


class AutosaveStore:
    """Where unsaved work is kept in case of a crash: a folder for each window, locked while that lives."""

    def __init__(self, folder: Path | None = None) -> None:
        self._folder = folder or home_folder() / "recovery" / secrets.token_hex(6)
        self._lock = QLockFile(str(self._folder.with_suffix(".lock")))
        self._lock.setStaleLockTime(0)  # only the death of its process frees it

    @classmethod
    def abandoned(cls) -> "AutosaveStore | None":
        """The newest with work in it whose window is gone, now locked by this one."""
        with suppress(OSError):
            folders = (path for path in (home_folder() / "recovery").iterdir() if path.is_dir())
            for folder in sorted(folders, key=lambda folder: -folder.stat().st_mtime):
                store = cls(folder)
                if store._lock.tryLock(0):
                    if store.file:
                        return store
                    store.clear()
        return None

    @property
    def file(self) -> Path | None:
        return next(self._folder.glob("*.klgui"), None)

    def place_for(self, name: str) -> Path:
        """The file is named after the data, so that it can be offered without being read."""
        self._folder.mkdir(parents=True, exist_ok=True)
        if not self._lock.isLocked():
            self._lock.tryLock(0)
        return self.file or self._folder / f"{file_stem(name)}.klgui"

    def release(self) -> None:
        self._lock.unlock()

    def clear(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)
        self.release()


def file_stem(name: str) -> str:
    return re.sub(r"[^\w ()-]+", "-", name)[:60].strip(" -") or "analysis"


class ProjectController(QObject):
    changed = Signal()  # of `path` or `unsaved`

    def __init__(self, context: AppContext) -> None:
        super().__init__(context.dialog_parent)
        self._context, self._state, self._jobs = context, context.state, context.jobs
        self.path: Path | None = None
        self.included = False  # whether saving puts the data in the file
        self.autosave = AutosaveStore()
        self._saved: object = self._work()
        self._opening = 0  # counts the data sets, so that a late save does not pass for another's
        self._waiting: deque[Callable[[], object]] = deque()  # saves, and what is to follow them
        self._saving_to: tuple[Path, bool] | None = None  # the newest of them, and whether with the data
        self._timer = QTimer(self, singleShot=True, interval=AUTOSAVE_MS)
        self._timer.timeout.connect(self._save_for_recovery)
        self._state.data_replaced.connect(self._start_afresh)
        for signal in (self._state.dataset_changed, self._state.runs_changed, self._state.sweeps_changed):
            signal.connect(self._review)
        InputFiles(self, self._input_files)

    @property
    def unsaved(self) -> bool:
        return self._work() != self._saved

    @property
    def at_risk(self) -> bool:
        return self.unsaved or self._jobs.busy("save")

    def set_origin(self, path: Path | None, included: bool, saved: bool) -> None:
        """What is open now came from this project."""
        self.path, self.included, self._saved = path, included, self._work() if saved else None
        self._review()

    def save(self, then: Callable[[], object] | None = None) -> None:
        if self._saving_to:
            self._write(*self._saving_to, then)
        elif self.path is None:
            self.save_as(then=then)
        else:
            self._write(self.path, self.included, then)

    def save_as(self, include_data: bool = False, then: Callable[[], object] | None = None) -> None:
        from klgui.data import archive

        # Data that came inside a project has no other lasting place.
        source = self._state.data.source
        places = (Path(one.location) for one in (source, *source.added.values()))
        include_data |= any(place.is_relative_to(archive.folder()) for place in places)
        title = "Save the project with its data" if include_data else "Save the project"
        name = str(self.path or f"{file_stem(self._state.data.name)}.klgui")
        parent = self._context.dialog_parent
        if path := choose_save_path(parent, title, "klgui project", "klgui", name, own=self.path):
            self._write(path, include_data, then)

    def confirm_discard(self, leave: Callable[[], object]) -> None:
        """Call `leave` once the open work is saved or given up."""
        dataset, runs = self._state.dataset, self._state.runs
        if dataset is None or not self.at_risk:
            leave()
            return
        loss = f"This analysis has {counted(len(runs), 'run')}. " if runs else ""
        ask(
            self._context.dialog_parent,
            f"Save your work on {self.path.name if self.path else dataset.name}?",
            f"{loss}What is not saved will be lost.",
            ("Save", partial(self.save, leave)),
            ("Don't save", leave),
        )

    def offer_recovery(self, recover: Callable[[AutosaveStore], object]) -> None:
        """Ask about work that a crash left behind, if there is any."""
        store = AutosaveStore.abandoned()
        if store is None or store.file is None:
            return
        when = time.strftime("%d %B at %H:%M", time.localtime(store.file.stat().st_mtime))
        ask(
            self._context.dialog_parent,
            f"Recover your work on {store.file.stem}?",
            f"klgui ended before it was saved. A copy was kept on {when}.",
            ("Recover", partial(self.confirm_discard, partial(recover, store))),
            ("Discard", store.clear),
            ("Later", store.release),
        )

    def stop_autosave(self) -> None:
        self._timer.stop()
        self._jobs.cancel("autosave")
        self.autosave.clear()

    def _input_files(self) -> Iterator[Path]:
        state = self._state
        used = [state.dataset, *(data for run in state.runs for data in (run.dataset, run.test))]
        # Runs on the same data share its list of files, which may be long.
        read = {(data.source.location, id(data.files)): data for data in used if data}
        yield from files_of(*read.values())
        if self.path:
            yield self.path
        test = state.experiment.test if state.experiment else None
        if test and all(test != location for location, _ in read):  # chosen, and not read yet
            yield from (Path(test), *Path(test).rglob("*"))

    def _work(self) -> object:
        state = self._state
        return state.dataset and state.dataset.labelling, state.runs, state.sweeps

    def _start_afresh(self) -> None:
        self._opening += 1
        self._saving_to = None
        self.set_origin(None, False, True)

    def _review(self) -> None:
        if not self.unsaved:
            self.stop_autosave()
        elif not self._timer.isActive():
            self._timer.start()
        self.changed.emit()

    def _write(self, path: Path, include_data: bool, then: Callable[[], object] | None) -> None:
        """Saves take turns, since a new job on their channel would cancel the one under way."""
        work, opening = self._work(), self._opening

        def done(_: None) -> None:
            remember(DataSource(str(path)))
            if opening == self._opening:
                self.path, self.included, self._saved = path, include_data, work
                self._context.notifier.status.emit(f"Saved {path}" + " with its data" * include_data)
            self._review()
            if then:
                self._waiting.append(partial(self.confirm_discard, then))
            self._go_on()

        def failed(fault: Diagnostic) -> None:
            self._jobs.failed.emit(fault)
            self._go_on()

        def start() -> None:
            message = f"Saving {path.name}"
            self._jobs.start(
                "save", writer, done, message=message, on_error=failed, on_cancel=self._go_on, lasting=True
            )

        writer = Session.of(self._state, self._context.navigator.step).writer(self._state, path, include_data)
        self._saving_to = path, include_data
        self._waiting.append(start)
        self._go_on()

    def _go_on(self) -> None:
        while self._waiting and not self._jobs.busy("save"):
            self._waiting.popleft()()
        if not self._jobs.busy("save"):
            self._saving_to = None

    def _save_for_recovery(self) -> None:
        session = Session.of(self._state, self._context.navigator.step)
        session.origin, session.included = str(self.path) if self.path else None, self.included

        def failed(reason: str) -> None:
            self._context.notifier.show(f"Autosave failed, so save your work soon. {reason}", "warning")

        try:
            path = self.autosave.place_for(self._state.data.name)
        except OSError as error:
            failed(f"{error.strerror}: {error.filename}")
        else:
            write = session.writer(self._state, path, False)
            self._jobs.start("autosave", write, on_error=lambda fault: failed(fault.text))
