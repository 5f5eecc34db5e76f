"""What is open, apart from how it is shown. A signal means that something really changed."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from PySide6.QtCore import QObject, Signal

from klgui.data.dataset import Dataset
from klgui.data.tree import ClassTree
from klgui.evaluation.finished import FinishedRun
from klgui.storage.project.manifest import MissingContent
from klgui.ui.context.settings import PageSettings

if TYPE_CHECKING:
    from klgui.ui.context.choices import Choices
    from klgui.ui.context.sweeps import SweepRecord


@dataclass(frozen=True)
class Side:
    """A or B: a class or group by its name in the tree, or one sample by its index."""

    name: str
    sample: int | None = None


# Why a run is outdated: as a sentence, and in brief.
OUTDATED = {
    "Made before the data changed.": "data has changed",
    "Made before the classes were edited.": "older classes",
    "Made under older settings.": "older settings",
}
_DATA_CHANGED, _CLASSES_EDITED, _OLDER_SETTINGS = OUTDATED


class State(QObject):
    data_replaced = Signal()  # other samples; the runs are gone
    dataset_changed = Signal()  # other samples, or an edit of the tree
    sides_changed = Signal()
    runs_changed = Signal()  # also when a run becomes outdated, or current again
    settings_replaced = Signal()  # by other data or a project: `settings`, `experiment` and `sweeps`
    sweeps_changed = Signal()

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.dataset: Dataset | None = None
        self.a: Side | None = None
        self.b: Side | None = None
        self.runs: tuple[FinishedRun, ...] = ()
        # The test plan and parameters that the next run would use.
        self.plan: dict[str, Any] = {}
        self.settings = PageSettings()
        self.experiment: Choices | None = None  # None until the user has seen the Classify page
        self.sweeps: Mapping[str, SweepRecord] = {}  # by the key of their axis
        self._undo: list[ClassTree] = []
        self._redo: list[ClassTree] = []

    def set_dataset(self, dataset: Dataset | None) -> None:
        if dataset is self.dataset:
            return
        had_runs, sides = bool(self.runs), (self.a, self.b)
        self.dataset, self.runs, self.plan = dataset, (), {}
        self.settings, self.experiment, self.sweeps = PageSettings(), None, {}
        self._undo, self._redo = [], []
        self.a, self.b = self._valid_sides(None, None)
        self.data_replaced.emit()
        self.settings_replaced.emit()
        self.dataset_changed.emit()
        if sides != (self.a, self.b):
            self.sides_changed.emit()
        if had_runs:
            self.runs_changed.emit()

    @property
    def has_data(self) -> bool:
        """False also for a project whose data is gone, of which `dataset` is only the outline."""
        return self.dataset is not None and not isinstance(self.dataset.samples[0].content, MissingContent)

    def restore(
        self, settings: PageSettings, experiment: Choices | None, sweeps: Mapping[str, SweepRecord]
    ) -> None:
        self.settings, self.experiment, self.sweeps = settings, experiment, sweeps
        self.settings_replaced.emit()

    def set_sweep(self, axis: str, record: SweepRecord) -> None:
        self.sweeps = {**self.sweeps, axis: record}
        self.sweeps_changed.emit()

    def set_tree(self, tree: ClassTree) -> None:
        """An edit that can be undone."""
        if self.dataset and tree != self.dataset.tree:
            self._redo.clear()
            self._move_to(tree, self._undo)

    @property
    def can_undo(self) -> bool:
        return bool(self._undo)

    @property
    def can_redo(self) -> bool:
        return bool(self._redo)

    def undo(self) -> None:
        if self._undo:
            self._move_to(self._undo.pop(), self._redo)

    def redo(self) -> None:
        if self._redo:
            self._move_to(self._redo.pop(), self._undo)

    def set_sides(self, a: Side | None = None, b: Side | None = None) -> None:
        """Choose A, B or both. Giving one side the other's value swaps them."""
        new_a, new_b = a or self.a, b or self.b
        if new_a == new_b:
            new_a, new_b = (new_a, self.a) if a else (self.b, new_b)
        sides = self._valid_sides(new_a, new_b)
        if sides != (self.a, self.b):
            self.a, self.b = sides
            self.sides_changed.emit()

    def members(self, side: Side) -> np.ndarray:
        """The indices of a side's samples."""
        assert self.dataset
        return self.dataset.members(side.name) if side.sample is None else np.array([side.sample])

    def side_colours(self) -> tuple[int, int]:
        """Places in the palette for A and B: their classes' own, unless that would be the same twice."""
        a, b = self._colour(self.a), self._colour(self.b)
        return a, b if b != a else int(a == 0)

    def set_runs(self, runs: Sequence[FinishedRun]) -> None:
        if tuple(runs) != self.runs:
            self.runs = tuple(runs)
            self.runs_changed.emit()

    def set_plan(self, plan: dict[str, Any]) -> None:
        before = self._outdated_runs()
        self.plan = plan
        if before != self._outdated_runs():
            self.runs_changed.emit()

    def outdated(self, run: FinishedRun) -> str:
        """Why a run no longer matches what is set, as a sentence; empty if it does."""
        if run.data_changed:
            return _DATA_CHANGED
        if self.dataset and run.dataset.tree != self.dataset.tree:
            return _CLASSES_EDITED
        changed = self.plan and any(self.plan.get(key) != value for key, value in run.plan.items())
        return _OLDER_SETTINGS if changed else ""

    def _outdated_runs(self) -> list[str]:
        return [self.outdated(run) for run in self.runs]

    def _move_to(self, tree: ClassTree, history: list[ClassTree]) -> None:
        assert self.dataset
        before, sides, old = self._outdated_runs(), (self.a, self.b), self.dataset.tree
        history.append(old)
        self.dataset = self.dataset.with_tree(tree)
        self.a, self.b = self._valid_sides(*(_followed(side, old, tree) for side in sides))
        self.dataset_changed.emit()
        if sides != (self.a, self.b):
            self.sides_changed.emit()
        if before != self._outdated_runs():
            self.runs_changed.emit()

    def _valid_sides(self, a: Side | None, b: Side | None) -> tuple[Side | None, Side | None]:
        """The sides, with the first free classes in place of any that is gone or switched off."""
        if self.dataset is None:
            return None, None
        names = {node.name for node in self.dataset.tree.active().walk()}
        a, b = (side if side and (side.sample is not None or side.name in names) else None for side in (a, b))
        free = (Side(name) for name in self.dataset.classes if Side(name) not in (a, b))
        a = a or next(free, None)
        return a, b if b and b != a else next(free, None)

    def _colour(self, side: Side | None) -> int:
        if self.dataset is None or side is None:
            return 0
        if side.sample is None:
            return self.dataset.tree.active().find(side.name).leaves()[0].colour
        label = self.dataset.samples[side.sample].label
        return next((leaf.colour for leaf in self.dataset.tree.leaves() if label in leaf.labels), 0)


def _followed(side: Side | None, old: ClassTree, new: ClassTree) -> Side | None:
    """The side under the name that a rename or a merge gave it."""
    if side is None or side.sample is not None or new.path(side.name):
        return side
    labels = {label for leaf in old.find(side.name).leaves() for label in leaf.labels}
    holders = [node for node in new.walk() if labels <= {x for leaf in node.leaves() for x in leaf.labels}]
    return Side(holders[-1].name) if holders and holders[-1].name else None
