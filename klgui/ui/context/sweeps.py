"""A sweep's results, which are saved with a project like its runs."""

import dataclasses
from contextlib import suppress
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from klgui.core.diagnostics import Diagnostic
from klgui.core.errors import KlguiError
from klgui.data.dataset import Dataset
from klgui.data.tree import ClassTree
from klgui.evaluation.cautions import SCORE_CAUTIONS
from klgui.evaluation.description import RunDescription
from klgui.evaluation.methods import METHODS
from klgui.evaluation.splits import Plan
from klgui.exploration.measures.sweeps import AXES, Gap, Point
from klgui.storage.migrations.with_data import format_1_leaks
from klgui.ui.context.settings import decoded


class SweepRecord(Struct, frozen=True):
    """The last sweep along one axis, as far as it got."""

    runs: tuple[RunDescription, ...] = ()
    values: tuple[float, ...] = ()
    points: tuple[Point, ...] = ()
    gaps: tuple[Gap, ...] = ()

    @property
    def cautions(self) -> list[Diagnostic]:
        """What has to stand beside its scores: one of each kind."""
        said = (found for point in self.points for found in point.diagnostics)
        return list({found.code: found for found in said if found.code in SCORE_CAUTIONS}.values())

    @property
    def complete(self) -> bool:
        return len(self.points) + len(self.gaps) >= len(self.runs) * len(self.values)


def read_sweeps(stored: object, dataset: Dataset) -> dict[str, SweepRecord]:
    """From a project, by axis."""
    sweeps = {}
    for axis, entry in decoded(stored, dict[str, dict[str, Any]], {}).items():
        runs = decoded(entry.get("runs"), list[dict[str, Any]], [])
        format_1 = any("tree" in run for run in runs)
        if format_1:
            entry = {**entry, "runs": [{**run, "labelling": _labelling_of(run, dataset)} for run in runs]}
        record = decoded(entry, SweepRecord, SweepRecord())
        if axis in AXES and record.runs and all(run.method in METHODS for run in record.runs):
            sweeps[axis] = _with_leaks(record, dataset) if format_1 else record
    return sweeps


def _labelling_of(run: dict[str, Any], dataset: Dataset) -> object:
    """Format 1 stored a run's tree alone, and without saying which of its groups were learned."""

    def unlearned(node: ClassTree) -> ClassTree:
        return replace(node, learned=False, children=tuple(map(unlearned, node.children)))

    tree = decoded(run.get("tree"), ClassTree, ClassTree())
    tree = dataset.tree if tree == unlearned(dataset.tree) else tree
    return msgspec.to_builtins(dataset.labelling.with_tree(tree))


def _with_leaks(record: SweepRecord, dataset: Dataset) -> SweepRecord:
    """Format 1 kept no warnings with a sweep, and its scores need them as much."""
    run = record.runs[0]
    with suppress(KlguiError):
        then = dataset.with_labelling(run.labelling)
        splits = [] if run.test or then.groups is None else Plan.parse(run.split).split(then, run.seed)
        leaks = tuple(replace(found, fix=None) for found in format_1_leaks(run, then, then, splits))
        return replace(record, points=tuple(dataclasses.replace(p, diagnostics=leaks) for p in record.points))
    return record
