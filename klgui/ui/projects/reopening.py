"""Opens a project or recovered work, and says what has become of its data."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFileDialog

from klgui.core.progress import Progress
from klgui.data.dataset import DataSource
from klgui.storage.project.file import read_project
from klgui.storage.project.restoring import Restored, restore
from klgui.storage.project.saving import project_of
from klgui.ui.preferences import remember
from klgui.ui.projects.recovery import Shelter
from klgui.ui.projects.session import Session
from klgui.ui.window import Window


def open_project(window: Window, path: Path) -> None:
    def opened(restored: Restored) -> None:
        remember(DataSource(str(path)))
        _adopt(window, restored, path, restored.included, saved=True)

    _start(window, partial(_read, path), opened, path.name)


def recover(window: Window, shelter: Shelter) -> None:
    assert shelter.file

    def opened(restored: Restored) -> None:
        session = Session.read(restored.view)
        origin = Path(session.origin) if session.origin else None
        _adopt(window, restored, origin, session.included, saved=False)
        window.keeper.shelter = shelter  # so that the work is on disk at every moment

    _start(window, partial(_read, shelter.file), opened, shelter.file.stem)


def _read(path: Path, progress: Progress) -> Restored:
    return restore(read_project(path), path, progress)


def _start(
    window: Window, work: Callable[[Progress], Restored], then: Callable[[Restored], None], name: str
) -> None:
    window.jobs.start("open", work, then, message=f"Opening {name}")


def _adopt(window: Window, restored: Restored, path: Path | None, included: bool, saved: bool) -> None:
    window.jobs.cancel_all()
    window.banner.clear()
    window.go("welcome")  # no page may draw the new data before its view is in place
    step = Session.read(restored.view).apply(restored, window.state)
    window.keeper.belongs_to(path, included, saved)
    window.go(step)
    if restored.missing:
        location, problem = next(iter(restored.missing.items()))
        words = f"The results are as they were saved, but their data could not be read. {problem}"
        window.banner.say(words, "warning", ("Locate the data…", partial(locate, window, location)))
    elif restored.changes:
        changes = "; ".join(f"{name}: {how}" for name, how in restored.changes.items())
        words = f"The data has changed since it was saved ({changes})."
        stale = any(run.data_changed for run in restored.runs)
        words += " Saved results are of the data as it was." * stale
        window.banner.say(
            words, "warning", ("Remove them", partial(_remove_stale, window)) if stale else None
        )


def _remove_stale(window: Window) -> None:
    window.state.set_runs([run for run in window.state.runs if not run.data_changed])
    window.banner.clear()


def locate(window: Window, location: str) -> None:
    state, old = window.state, Path(location)
    if state.dataset is None:
        return
    title = f"Where is {old.name} now?"
    if old.suffix[1:2].isalpha() and len(old.suffix) <= 8:
        new = QFileDialog.getOpenFileName(window, title)[0]
    else:
        new = QFileDialog.getExistingDirectory(window, title)
    if not new:
        return
    # From the state and not the file, so that nothing done since is lost.
    dataset, runs, view = state.dataset, state.runs, Session.of(state, window.step).as_view()

    def relink(progress: Progress) -> Restored:
        return restore(project_of(dataset, runs, view), Path(), progress, {location: new})

    def failed(message: str) -> None:
        window.banner.say(message, "error", ("Locate the data…", partial(locate, window, location)))

    window.jobs.start(
        "open",
        relink,
        partial(_adopt, window, path=window.keeper.path, included=window.keeper.included, saved=False),
        message=f"Opening {Path(new).name}",
        on_error=lambda failure: failed(failure.message),
    )
