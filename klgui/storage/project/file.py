"""The records of a project file."""

from pathlib import Path
from typing import Any

import numpy as np
from msgspec import Struct

from klgui.classifiers.recipe import Recipe, ResolvedMethod
from klgui.data.labelling import Labelling
from klgui.data.samples import Piece
from klgui.evaluation.results import PredictionTable, RunResult
from klgui.evaluation.splits import Split
from klgui.storage import codec
from klgui.storage.project.manifest import DatasetManifest
from klgui.storage.records import COMMON


class DataLocation(Struct, frozen=True):
    """Other ways to the data than its location."""

    relative: str | None = None  # from the project's folder
    included: str | None = None  # within the project file
    # The same for each value of the setting label_table that the data was read with.
    sheets: dict[str, tuple[str | None, str | None]] = {}


class SavedRun(Struct, frozen=True):
    result: RunResult
    data: int  # places in `Project.data`
    test: int | None
    plan: dict[str, Any]
    versions: dict[str, str]
    test_labelling: Labelling | None = None

    def __post_init__(self) -> None:
        result, made = self.result, self.result.decisions
        rows, classes = made.truth.shape, len(result.classes)
        ranges = [(made.split, len(result.train_sizes)), (made.sample, len(result.samples))]
        ranges += [(made.truth, classes), (made.predicted, classes), (made.count, 2**62)]
        fits = len(rows) == 1 and made.confidence.shape == rows
        fits = fits and (made.scores is None or made.scores.shape == (*rows, classes))
        fits = fits and made.choices.shape == (*rows, len(result.branchings))
        for choices, fork in zip(made.choices.T if fits else (), result.branchings, strict=False):
            ranges.append((choices, len(fork.choices)))
            fits = fits and len(fork.choice_of) == classes and max(fork.choice_of) < len(fork.choices)
        fits = fits and all(column.shape == rows and _within(column, end) for column, end in ranges)
        if not fits or list(result.classes) != result.description.tree.classes():
            raise ValueError("a run's predictions do not fit its classes and samples")


class Project(Struct, frozen=True):
    data: tuple[DatasetManifest, ...]  # the open data, then any other that a run used
    places: dict[str, DataLocation]  # by location
    labelling: Labelling
    runs: tuple[SavedRun, ...]
    view: dict[str, Any]

    def __post_init__(self) -> None:
        known = range(len(self.data))
        if not self.data:
            raise ValueError("it names no data")
        for run in self.runs:
            tested = run.data if run.test is None else run.test
            if run.data not in known or tested not in known:
                raise ValueError("a run names data that it does not list")
            count, result = len(self.data[tested].names), run.result
            parts = [(split.train, len(self.data[run.data].names)) for split in result.splits]
            parts += [(split.test, count) for split in result.splits]
            fits = len(result.samples) == count and len(result.splits) == len(result.train_sizes)
            fits = fits and all(part.ndim == 1 and _within(part, end) for part, end in parts)
            if (groups := result.groups) is not None:
                fits = fits and groups.shape == (count,) and _within(groups, count)
            if not fits:
                raise ValueError("a run's samples are not those of its data")


RECORDS: codec.Table = {
    **COMMON,
    "project": Project,
    "manifest": DatasetManifest,
    "piece": Piece,
    "place": DataLocation,
    "run": SavedRun,
    "split": Split,
    "resolved-method": ResolvedMethod,
    "recipe": Recipe,
    "result": RunResult,
    "decisions": PredictionTable,
}


def read_project(path: Path) -> Project:
    return codec.load(path, "project", Project, RECORDS)


def _within(column: np.ndarray, end: int) -> bool:
    return column.dtype.kind == "i" and column.size > 0 and column.min() >= 0 and column.max() < end
