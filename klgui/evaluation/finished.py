"""A run with the data that it was made on: what the window lists, a project keeps and a report shows."""

from __future__ import annotations

import platform
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from klgui import __version__
from klgui.core.diagnostics import Diagnostic, warning
from klgui.core.text import natural_key
from klgui.data.dataset import Dataset
from klgui.data.labelling import Labelling
from klgui.evaluation.results import RunResult

# The codes of `FinishedRun.outdated`, each with a caption.
OUTDATED = {
    "data_changed": "data has changed",
    "other_class_field": "another class field",
    "other_groups": "other groups",
    "other_samples": "other samples",
    "other_cleaning": "cleaned otherwise",
    "other_labels": "older labels",
    "other_classes": "older classes",
    "older_settings": "older settings",
}


@dataclass(frozen=True)
class ValueScore:
    value: str
    samples: int  # distinct ones that were tested
    accuracy: float


@dataclass(frozen=True, eq=False)
class FinishedRun:
    result: RunResult
    dataset: Dataset  # with the labelling that the run used
    test: Dataset | None = None  # the second data set, if the run was tested on one
    plan: dict[str, Any] = field(default_factory=dict)  # the entries of `Experiment.plan` that it depends on
    data_changed: bool = False  # the files differ now; `dataset` and `test` are as they were
    saved_versions: dict[str, str] | None = None  # None for a run that this process made

    @property
    def versions(self) -> dict[str, str]:
        """Of the software that made it."""
        return self.saved_versions or current_versions()

    @property
    def tested(self) -> Dataset:
        return self.test or self.dataset

    def scores_by(self, field: str = "") -> list[ValueScore]:
        """For each value of a field that was tested, or else for each group; "" is the lack of one."""
        made = self.result.decisions
        samples = (self.tested.samples[index] for index in made.sample.tolist())
        own = [(sample.fields.get(field) if field else sample.group) or "" for sample in samples]
        values, places = np.unique(own, return_inverse=True)
        sizes = np.bincount(places[np.unique(made.sample, return_index=True)[1]])
        right = made.count * (made.truth == made.predicted)
        rates = np.bincount(places, right) / np.bincount(places, made.count)
        scores = map(ValueScore, values.tolist(), sizes.tolist(), rates.tolist())
        return sorted(scores, key=lambda score: natural_key(score.value)) if field or any(own) else []

    def outdated(self, labelling: Labelling, plan: Mapping[str, Any]) -> Diagnostic | None:
        """Why it does not match the data's present labelling and `Experiment.plan`; None if it does."""
        own = self.dataset.labelling
        if self.data_changed:
            return warning("data_changed", "Made before the data changed.")
        if own.class_field != labelling.class_field:
            return warning("other_class_field", f"Made with '{own.class_field}' as the class.")
        if own.group_field != labelling.group_field:
            kept = f"'{own.group_field}'" if own.group_field else "nothing"
            return warning("other_groups", f"Made with {kept} to keep together.")
        if (own.where, own.excluded) != (labelling.where, labelling.excluded):
            return warning("other_samples", "Made on another selection of samples.")
        if own.cleaning != labelling.cleaning:
            return warning("other_cleaning", "Made before the cleaning was changed.")
        if (own.corrections, own.model_made) != (labelling.corrections, labelling.model_made):
            return warning("other_labels", "Made before labels were changed.")
        if not own.gives_same_results(labelling):
            return warning("other_classes", "Made before the classes were edited.")
        if plan and any(plan.get(key) != value for key, value in self.plan.items()):
            return warning("older_settings", "Made under older settings.")
        return None

    def renamed(self, labelling: Labelling) -> FinishedRun:
        """Under the labelling's names and colours, if it differs in nothing else. Otherwise as it is."""
        own = self.dataset.labelling
        if own == labelling or not own.gives_same_results(labelling):
            return self
        result = self.result.renamed(labelling)
        test = self.test and self.test.with_tree(result.description.tree)
        return replace(self, result=result, dataset=self.dataset.with_tree(labelling.tree), test=test)


def current_versions() -> dict[str, str]:
    """A library that was never imported had no part in any result."""
    modules = {"NumPy": "numpy", "SciPy": "scipy", "scikit-learn": "sklearn", "Pillow": "PIL"}
    found = {name: getattr(sys.modules.get(module), "__version__", "") for name, module in modules.items()}
    found = {"klgui": __version__, "Python": platform.python_version(), **found}
    return {name: version for name, version in found.items() if version}
