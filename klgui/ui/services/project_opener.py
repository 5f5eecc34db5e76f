"""Opens a project or recovered work, and says what has become of its data."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFileDialog

from klgui.core.diagnostics import Diagnostic
from klgui.core.progress import Progress
from klgui.data.dataset import DataSource
from klgui.storage.project.file import read_project
from klgui.storage.project.restoring import Restored, restore
from klgui.storage.project.saving import project_of
from klgui.ui.context.app_context import AppContext
from klgui.ui.context.settings import remember
from klgui.ui.services.project_controller import AutosaveStore, ProjectController, Session


class ProjectOpener:
    def __init__(self, context: AppContext, project: ProjectController) -> None:
        self._state, self._jobs, self._project = context.state, context.jobs, project
        self._notifier, self._navigator = context.notifier, context.navigator
        self._window = context.dialog_parent

    def open(self, path: Path) -> None:
        def opened(restored: Restored) -> None:
            remember(DataSource(str(path)))
            self._adopt(restored, path, restored.included, saved=True)

        self._jobs.start("open", partial(_read, path), opened, message=f"Opening {path.name}")

    def recover(self, store: AutosaveStore) -> None:
        assert store.file

        def opened(restored: Restored) -> None:
            session = Session.read(restored.view)
            origin = Path(session.origin) if session.origin else None
            self._adopt(restored, origin, session.included, saved=False)
            self._project.autosave = store  # so that the work is on disk at every moment

        self._jobs.start("open", partial(_read, store.file), opened, message=f"Opening {store.file.stem}")

    def _adopt(self, restored: Restored, path: Path | None, included: bool, saved: bool) -> None:
        self._jobs.cancel_all()
        self._notifier.clear()
        self._navigator.go("welcome")  # no page may draw the new data before its view is in place
        step = Session.read(restored.view).apply(restored.dataset, restored.runs, self._state)
        self._project.set_origin(path, included, saved)
        self._navigator.go(step)
        if restored.missing:
            location, problem = next(iter(restored.missing.items()))
            words = f"The results are as they were saved, but their data could not be read. {problem}"
            self._notifier.show(words, "warning", ("Locate the data…", partial(self.locate, location)))
        elif gone := [name for name in restored.dataset.source.added if name not in restored.dataset.added]:
            location = restored.dataset.source.added[gone[0]].location
            words = f"The data that was added from {location} could not be read, and is left out."
            self._notifier.show(words, "warning", ("Locate the data…", partial(self.locate, location)))
        elif restored.changes:
            changes = "; ".join(f"{name}: {how}" for name, how in restored.changes.items())
            words = f"The data has changed since it was saved ({changes})."
            stale = any(run.data_changed for run in restored.runs)
            words += " Saved results are of the data as it was." if stale else ""
            self._notifier.show(words, "warning", *([("Remove them", self._remove_stale)] if stale else []))

    def _remove_stale(self) -> None:
        self._state.set_runs([run for run in self._state.runs if not run.data_changed])
        self._notifier.clear()

    def locate(self, location: str = "") -> None:
        """Ask where data has gone: that which was at `location`, by default the open data."""
        state = self._state
        if state.dataset is None:
            return
        location = location or state.dataset.source.location
        old = Path(location)
        title = f"Where is {old.name} now?"
        if old.suffix[1:2].isalpha() and len(old.suffix) <= 8:
            new = QFileDialog.getOpenFileName(self._window, title)[0]
        else:
            new = QFileDialog.getExistingDirectory(self._window, title)
        if not new:
            return
        # From the state and not the file, so that nothing done since is lost.
        dataset, runs, view = state.dataset, state.runs, Session.of(state, self._navigator.step).as_view()

        def relink(progress: Progress) -> Restored:
            return restore(project_of(dataset, runs, view), Path(), progress, {location: new})

        def failed(fault: Diagnostic) -> None:
            self._notifier.show(fault.text, "error", ("Locate the data…", partial(self.locate, location)))

        adopt = partial(self._adopt, path=self._project.path, included=self._project.included, saved=False)
        self._jobs.start("open", relink, adopt, message=f"Opening {Path(new).name}", on_error=failed)


def _read(path: Path, progress: Progress) -> Restored:
    from klgui.ui.context.experiment import default_split

    restored = restore(read_project(path), path, progress)
    if restored.runs:  # they are held against it at once, and the window must not wait for that
        default_split(restored.dataset, 0, progress.silent())
    return restored
