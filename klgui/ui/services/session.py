"""The window's state as a project's view, and back."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import msgspec

from klgui.core.progress import Progress
from klgui.data.dataset import Dataset
from klgui.evaluation.finished import FinishedRun
from klgui.ui.context.app_context import STEPS
from klgui.ui.context.settings import PageSettings, decoded
from klgui.ui.context.state import Side, State

# Entries of `Session.pages` that belong to no one page.
_EXPERIMENT, _SWEEPS = "classify", "sweeps"


class Session(msgspec.Struct):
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
