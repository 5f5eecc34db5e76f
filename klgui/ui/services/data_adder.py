"""Adds data to the open study, or takes it out again. Labels, runs and the view stay."""

import dataclasses
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from pathlib import Path

from msgspec.structs import replace
from PySide6.QtWidgets import QFileDialog

from klgui.core.diagnostics import Diagnostic
from klgui.core.progress import Progress
from klgui.core.text import counted
from klgui.data.dataset import Dataset, DataSource
from klgui.evaluation.finished import FinishedRun
from klgui.features.adding import with_added, without_added
from klgui.storage.project.manifest import DatasetManifest
from klgui.ui.context.app_context import AppContext
from klgui.ui.context.fixes import reading_remedies
from klgui.ui.services.project_controller import ProjectController, Session
from klgui.ui.services.question_card import ask_question
from klgui.ui.widgets.dialogs import ask

_Change = Callable[[Dataset, Progress], Dataset]
_Changed = tuple[Dataset, list[FinishedRun]]


class DataAdder:
    def __init__(self, context: AppContext, project: ProjectController) -> None:
        self._context, self._project = context, project
        self._state, self._notifier = context.state, context.notifier

    def choose(self) -> None:
        parent = self._context.dialog_parent
        ask(
            parent,
            "Add a folder, or files?",
            "They are read as the open data was. Your labels and runs stay.",
            ("A folder…", lambda: self.add(QFileDialog.getExistingDirectory(parent, "Add a folder"))),
            ("Files…", lambda: self.add(QFileDialog.getOpenFileNames(parent, "Add files")[0])),
        )

    def add(
        self,
        location: str | Sequence[str],
        labels: Mapping[str, str] | None = None,
        given: DataSource | None = None,
        guessed: Collection[str] = (),
    ) -> None:
        """One path or several. `given` holds the columns and settings in which they differ from the study.

        `labels` are classes, by the samples' names in a prediction. With them, the files make no new class.
        `guessed` names the samples whose class only a model gave.
        """
        given = given or DataSource("")
        paths = filter(None, [location] if isinstance(location, str) else location)
        sources = [replace(given, location=str(Path(p).absolute()), labelled=labels is None) for p in paths]

        def refused(fault: Diagnostic) -> None:
            offered = reading_remedies(fault, given, partial(self.add, location, labels, guessed=guessed))
            if fault.code == "ambiguous_input":
                source = next((one for one in sources if Path(one.location).name == fault.file), sources[0])
                ask_question(self._context, fault, source, offered)
            else:
                self._notifier.show(f"Nothing was added. {fault.text}", "error", *offered)

        def change(old: Dataset, progress: Progress) -> Dataset:
            return with_added(old, sources, labels or {}, progress, set(guessed))

        if sources:
            self._change(change, refused)

    def remove(self, *names: str) -> None:
        """Those of `DataSource.added`."""
        self._change(lambda old, progress: without_added(old, names, progress), None)

    def _change(self, change: _Change, refused: Callable[[Diagnostic], None] | None) -> None:
        state, jobs = self._state, self._context.jobs
        old, runs = state.dataset, state.runs
        if old is None or not state.has_data:
            return self._notifier.show("Open the data that this is to be added to.")

        def work(progress: Progress) -> _Changed:
            new = change(old, progress)
            _ = new.diagnostics, new.targets  # cached now, off the window's thread
            return new, [_held_against(run, new) for run in runs]

        def done(changed: _Changed) -> None:
            if jobs.busy("run"):
                self._notifier.show("A run is under way. Wait for it or cancel it, and try again.", "info")
            elif state.dataset is not old or state.runs != runs:  # edited meanwhile
                self._change(change, refused)
            else:
                self._show(old, *changed)

        jobs.start("open", work, done, message="Reading the data", on_error=refused)

    def _show(self, old: Dataset, new: Dataset, runs: list[FinishedRun]) -> None:
        context, project = self._context, self._project
        step, path, included = context.navigator.step, project.path, project.included
        session = Session.read(Session.of(self._state, step).as_view())
        context.jobs.cancel_all()
        context.navigator.go("welcome")  # no page may draw the new data before its view is in place
        session.apply(new, runs, self._state)
        project.set_origin(path, included, saved=False)
        context.navigator.go("data")
        more, fresh = len(new.samples) - len(old.samples), new.source.added.keys() - old.source.added.keys()
        words = f"{'Removed' if more < 0 else 'Added'} {counted(abs(more), new.noun)}"
        words += f", {bare:,} with no label." if (bare := new.unlabelled - old.unlabelled) > 0 else "."
        if skipped := new.skipped[len(old.skipped) :]:
            words += f" Skipped {len(skipped):,}, such as {skipped[0].source}: {skipped[0].reason}."
        words += " Earlier runs are of the data as it was." if any(r.data_changed for r in runs) else ""
        back = [("Take back", partial(self.remove, *fresh))] if fresh else []
        self._notifier.show(words, "info", *back)


def _held_against(run: FinishedRun, now: Dataset) -> FinishedRun:
    changed = DatasetManifest.of(run.dataset).changes(now, run.dataset.labelling)
    return dataclasses.replace(run, data_changed=bool(changed or (run.test and run.data_changed)))
