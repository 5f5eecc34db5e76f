"""What is open, apart from how it is shown. A signal means that something really changed."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from PySide6.QtCore import QObject, Signal

from klgui.core.diagnostics import Diagnostic
from klgui.data.dataset import Dataset
from klgui.data.field_choice import choose_class
from klgui.data.labelling import Labelling
from klgui.data.relabelling import with_edits
from klgui.data.tree import ClassTree
from klgui.evaluation.finished import FinishedRun
from klgui.evaluation.results import PartialRun
from klgui.exploration.distributions.colours import side_colours
from klgui.storage.project.manifest import MissingContent
from klgui.ui.context.settings import PageSettings, SettingsKey
from klgui.ui.wording import ChosenUnits, units

_UNITS = SettingsKey("units", ChosenUnits())

if TYPE_CHECKING:
    from klgui.evaluation.experiment import Experiment
    from klgui.ui.context.sweeps import SweepRecord

NO_LABEL = "\0"  # in place of a class's name, for the samples that have none
EXCLUDED = "\1"  # likewise, for those that the user or the cleaning leaves out


@dataclass(frozen=True)
class Side:
    """A or B: a class or group by its name in the tree, or one sample by its index."""

    name: str
    sample: int | None = None


class State(QObject):
    data_replaced = Signal()  # other samples; the runs are gone
    dataset_changed = Signal()  # other samples, or another labelling
    sides_changed = Signal()
    selection_changed = Signal()
    shown_changed = Signal()  # another `shown_class`
    runs_changed = Signal()  # also when a run becomes outdated, or current again
    partial_run_changed = Signal()
    settings_replaced = Signal()  # by other data or a project: `settings`, `experiment` and `sweeps`
    experiment_changed = Signal()
    sweeps_changed = Signal()

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.dataset: Dataset | None = None
        self.a: Side | None = None
        self.b: Side | None = None
        self.sides_open = True  # nobody has chosen A and B, which are just the first two classes
        self.selection = np.empty(0, np.intp)  # indices of samples, ascending
        self.shown_class = ""  # what the views of the data list: a class, `NO_LABEL`, `EXCLUDED`, or all
        self.runs: tuple[FinishedRun, ...] = ()
        self.partial_run: PartialRun | None = None  # of the run under way
        self.settings = PageSettings()
        self.experiment: Experiment | None = None  # None until the user has seen the Classify page
        self.sweeps: Mapping[str, SweepRecord] = {}  # by the key of their axis
        self.undoable: list[Labelling] = []
        self.redoable: list[Labelling] = []

    def set_dataset(self, dataset: Dataset | None) -> None:
        if dataset is self.dataset:
            return
        self.set_partial_run(None)
        had_runs, sides = bool(self.runs), (self.a, self.b)
        again = dataset and self.dataset and dataset.source.location == self.dataset.source.location
        chosen = self.settings.get(_UNITS) if again else _UNITS.default
        self.dataset, self.runs = dataset, ()
        self.settings, self.experiment, self.sweeps = PageSettings(), None, {}
        self.undoable, self.redoable = [], []
        if chosen != _UNITS.default:
            self.settings.put(_UNITS, chosen)
        units.follow(dataset, chosen)
        self.a, self.b = self._valid_sides(None, None)
        self.sides_open = True
        self.selection, self.shown_class = np.empty(0, np.intp), ""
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

    @property
    def data(self) -> Dataset:
        """`dataset`, for code that only runs while one is open."""
        assert self.dataset
        return self.dataset

    def restore(
        self, settings: PageSettings, experiment: Experiment | None, sweeps: Mapping[str, SweepRecord]
    ) -> None:
        self.settings, self.experiment, self.sweeps = settings, experiment, sweeps
        units.follow(self.dataset, settings.get(_UNITS))
        self.settings_replaced.emit()
        self.runs_changed.emit()

    def set_units(self, chosen: ChosenUnits) -> None:
        """Those that values show in."""
        self.settings.put(_UNITS, chosen)
        self.restore(self.settings, self.experiment, self.sweeps)
        self.dataset_changed.emit()

    def set_sweep(self, axis: str, record: SweepRecord) -> None:
        self.sweeps = {**self.sweeps, axis: record}
        self.sweeps_changed.emit()

    def set_labelling(self, labelling: Labelling) -> None:
        """An edit that can be undone. It reads no file, and every run stays."""
        if self.dataset and labelling != self.dataset.labelling:
            labelled = self._labelled(labelling)
            self.redoable.clear()
            self._move_to(labelled, self.undoable)

    def set_tree(self, tree: ClassTree) -> None:
        self.set_labelling(self.data.labelling.with_tree(tree))

    def set_class_field(self, field: str) -> None:
        """A field that was the class before gets its tree back, so that its runs are current again."""
        now = self.data.labelling
        labelling = choose_class(self.data, now, field)
        old = next((old for old in reversed(self.undoable) if old.class_field == field), None)
        if old and field != now.class_field:
            group = labelling.group_field or (old.group_field if old.group_field == now.class_field else "")
            labelling = labelling.with_edits_of(old).with_group(group)
        self.set_labelling(labelling)

    def set_group_field(self, field: str) -> None:
        self.set_labelling(self.data.labelling.with_group(field))

    def undo(self) -> None:
        if self.undoable:
            self._move_to(self._labelled(self.undoable.pop()), self.redoable)

    def redo(self) -> None:
        if self.redoable:
            self._move_to(self._labelled(self.redoable.pop()), self.undoable)

    def select(self, indices: Iterable[int]) -> None:
        chosen = np.unique(np.fromiter(indices, np.intp))
        if not np.array_equal(chosen, self.selection):
            self.selection = chosen
            self.selection_changed.emit()

    def show_class(self, name: str) -> None:
        """What is no longer listed leaves the selection, so that no edit reaches it unseen."""
        if name != self.shown_class:
            self.shown_class = name
            self.shown_changed.emit()
            self.select(np.intersect1d(self.selection, self.shown()))

    def shown(self) -> np.ndarray:
        """The indices of the samples that the views of the data list, ascending."""
        dataset, name = self.data, self.shown_class
        if name == EXCLUDED:
            return dataset.set_aside
        labelled = np.empty(0, np.intp) if name == NO_LABEL else dataset.members(name)
        if name not in ("", NO_LABEL) or not dataset.unlabelled:
            return labelled
        return np.union1d(labelled, np.flatnonzero([not (s.label or s.excluded) for s in dataset.samples]))

    def set_sides(self, a: Side | None = None, b: Side | None = None) -> None:
        """Choose A, B or both. Giving one side the other's value swaps them."""
        self.sides_open = self.sides_open and not (a or b)
        new_a, new_b = a or self.a, b or self.b
        if new_a == new_b:
            new_a, new_b = (new_a, self.a) if a else (self.b, new_b)
        sides = self._valid_sides(new_a, new_b)
        if sides != (self.a, self.b):
            self.a, self.b = sides
            self.sides_changed.emit()

    def side_colours(self) -> tuple[int, int]:
        """Places in the palette for A and B."""
        if self.dataset is None or self.a is None or self.b is None:
            return 0, 1
        samples = self.a.sample is not None, self.b.sample is not None
        nodes = _node(self.dataset, self.a), _node(self.dataset, self.b)
        return side_colours(self.dataset.tree, *nodes, samples)

    def set_runs(self, runs: Sequence[FinishedRun]) -> None:
        if (named := self._under_present_names(runs)) != self.runs:
            self.runs = named
            self.runs_changed.emit()

    def add_runs(self, runs: Sequence[FinishedRun]) -> None:
        """Each in place of an earlier one of the same description."""
        made = [run.result.description for run in runs]
        self.set_runs([*(run for run in self.runs if run.result.description not in made), *runs])

    def set_partial_run(self, run: PartialRun | None) -> None:
        if run is not self.partial_run:
            self.partial_run = run
            self.partial_run_changed.emit()

    def set_experiment(self, experiment: Experiment) -> None:
        if experiment != self.experiment:
            before = self._outdated_runs()
            self.experiment = experiment
            self.experiment_changed.emit()
            if before != self._outdated_runs():
                self.runs_changed.emit()

    def plan(self) -> dict[str, Any]:
        """The choices that runs are held against, as `Experiment.plan`; empty while none could matter."""
        from klgui.ui.context.experiment import resolved

        dataset = self.dataset
        if not (dataset and self.experiment) or all(run.outdated(dataset.labelling, {}) for run in self.runs):
            return {}
        return resolved(self.experiment, dataset).plan(dataset) if self.has_data else {}

    def outdated(self, run: FinishedRun) -> Diagnostic | None:
        """Why a run no longer matches what is set."""
        return run.outdated(self.data.labelling, self.plan())

    def _outdated_runs(self) -> list[Diagnostic | None]:
        return [self.outdated(run) for run in self.runs]

    def _under_present_names(self, runs: Sequence[FinishedRun]) -> tuple[FinishedRun, ...]:
        return tuple(run.renamed(self.dataset.labelling) if self.dataset else run for run in runs)

    def _labelled(self, labelling: Labelling) -> Dataset:
        if labelling == self.data.labelling.with_tree(labelling.tree):
            return self.data.with_tree(labelling.tree)  # which touches no sample
        return with_edits(self.data, labelling)

    def _move_to(self, new: Dataset, history: list[Labelling]) -> None:
        old = self.data
        before, sides = (self.runs, self._outdated_runs()), (self.a, self.b)
        history.append(old.labelling)
        if self.experiment and new.labelling.group_field != old.labelling.group_field:
            from klgui.ui.context.experiment import following_data

            self.experiment = following_data(self.experiment, old)
        self.dataset = new
        self.sides_open |= new.labelling.class_field != old.labelling.class_field
        self.runs = self._under_present_names(self.runs)
        self.a, self.b = self._valid_sides(*(_followed(side, old, new) for side in sides))
        special = {NO_LABEL: lambda: new.unlabelled, EXCLUDED: lambda: len(new.set_aside)}
        if not (special[name]() if (name := self.shown_class) in special else new.tree.path(name)):
            self.shown_class = ""
        if len(self.selection):
            self.select(np.intersect1d(self.selection, self.shown()))
        self.dataset_changed.emit()
        if sides != (self.a, self.b):
            self.sides_changed.emit()
        if before != (self.runs, self._outdated_runs()):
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


def _node(dataset: Dataset, side: Side) -> ClassTree | None:
    """Its class or parent. None for a sample with no label."""
    if side.sample is None:
        return dataset.tree.find(side.name)
    label = dataset.samples[side.sample].label
    return next((leaf for leaf in dataset.tree.leaves() if label in leaf.labels), None)


def _followed(side: Side | None, before: Dataset, after: Dataset) -> Side | None:
    """The side under the name that a rename or a merge gave it."""
    old, new = before.tree, after.tree
    if side is None or side.sample is not None:
        return side
    if before.labelling.class_field != after.labelling.class_field:
        return None
    if new.path(side.name):
        return side
    labels = {label for leaf in old.find(side.name).leaves() for label in leaf.labels}
    holders = [node for node in new.walk() if labels <= {x for leaf in node.leaves() for x in leaf.labels}]
    return Side(holders[-1].name) if holders and holders[-1].name else None
