"""A sweep's results, which are saved with a project like its runs."""

from typing import Any

import msgspec
from msgspec import Struct

from klgui.data.labelling import Labelling
from klgui.evaluation.description import RunDescription
from klgui.evaluation.methods import METHODS
from klgui.exploration.measures.sweeps import AXES, Gap, Point
from klgui.ui.context.settings import decoded


class SweepRecord(Struct, frozen=True):
    """The last sweep along one axis, as far as it got."""

    runs: tuple[RunDescription, ...] = ()
    values: tuple[float, ...] = ()
    points: tuple[Point, ...] = ()
    gaps: tuple[Gap, ...] = ()

    @property
    def complete(self) -> bool:
        return len(self.points) + len(self.gaps) >= len(self.runs) * len(self.values)


def read_sweeps(stored: object, labelling: Labelling) -> dict[str, SweepRecord]:
    """From a project, by axis. Format 1 stored a run's tree alone; `labelling` gives the rest."""
    sweeps = {}
    for axis, entry in decoded(stored, dict[str, dict[str, Any]], {}).items():
        runs = [
            {"labelling": {**msgspec.to_builtins(labelling), "tree": run.get("tree")}, **run}
            for run in decoded(entry.get("runs"), list[dict[str, Any]], [])
        ]
        record = decoded({**entry, "runs": runs}, SweepRecord, SweepRecord())
        if axis in AXES and record.runs and all(run.method in METHODS for run in record.runs):
            sweeps[axis] = record
    return sweeps
