"""A run with the data that it was made on: what the window lists, a project keeps and a report shows."""

from __future__ import annotations

import platform
import sys
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from klgui import __version__
from klgui.data.dataset import Dataset

if TYPE_CHECKING:
    from klgui.evaluation.results import RunResult


@dataclass(frozen=True, eq=False)
class FinishedRun:
    result: RunResult
    dataset: Dataset  # with the tree that the run used
    test: Dataset | None = None  # the second data set, if the run was tested on one
    plan: dict[str, Any] = field(default_factory=dict)  # the entries of `State.plan` that it depends on
    data_changed: bool = False  # the files differ now; `dataset` and `test` are as they were
    saved_versions: dict[str, str] | None = None  # None for a run that this process made

    @property
    def versions(self) -> dict[str, str]:
        """Of the software that made it."""
        return self.saved_versions or current_versions()


def current_versions() -> dict[str, str]:
    """A library that was never imported had no part in any result."""
    modules = {"NumPy": "numpy", "SciPy": "scipy", "scikit-learn": "sklearn", "Pillow": "PIL"}
    found = {name: getattr(sys.modules.get(module), "__version__", "") for name, module in modules.items()}
    found = {"klgui": __version__, "Python": platform.python_version(), **found}
    return {name: version for name, version in found.items() if version}
