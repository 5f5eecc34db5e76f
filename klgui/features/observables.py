"""Tracks, pairs and plain tables as bags of their rows."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np

from klgui.core.parameters import Settings, Value
from klgui.data.dataset import Dataset, Dimension, Motion, Observations
from klgui.features.declaration import Feature
from klgui.features.formulas import DERIVE, named_formulas, settings_over, with_formulas
from klgui.features.motion import each_measured, motion_dimensions, observe, posture, posture_dimensions


def formula_settings(dataset: Dataset) -> dict[str, Value]:
    """What a bag needs to know of the data's formulas, which this checks."""
    setting = DERIVE.read(dataset.resolved_settings)
    return settings_over(setting, _given(dataset)) if setting else {}


def _completed(bag: np.ndarray, content: Motion | Observations, settings: Settings) -> np.ndarray:
    """With the posture, and then the formulas."""
    if isinstance(content, Motion) and content.pose is not None:
        bag = np.hstack([bag, posture(content)])
    return with_formulas(bag, settings)


def _bag(content: Motion | Observations, settings: Settings) -> np.ndarray:
    return _completed(observe(content) if isinstance(content, Motion) else content.values, content, settings)


def _bags(contents: Sequence[Any], settings: Settings) -> list[np.ndarray]:
    if isinstance(contents[0], Motion):
        bags = zip(each_measured(contents, observe), contents, strict=True)
        return [_completed(bag, content, settings) for bag, content in bags]
    return [_bag(content, settings) for content in contents]


def _dimensions(dataset: Dataset, settings: Settings) -> tuple[Dimension, ...]:
    return *_given(dataset), *(Dimension(name) for name, _ in named_formulas(dataset.resolved_settings))


def _given(dataset: Dataset) -> tuple[Dimension, ...]:
    if dataset.kind == "table":
        return dataset.measured
    first = cast(Motion, dataset.samples[0].content)
    own, posed = (dataset.base_units.applied(of(first)) for of in (motion_dimensions, posture_dimensions))
    taken = {dimension.name.casefold() for dimension in (*own, *posed)}
    further = (
        Dimension(f"{one.name} (column)", one.unit) if one.name.casefold() in taken else one
        for one in dataset.measured
    )
    return *own, *further, *posed


OBSERVABLES = Feature(
    "observables",
    "Measured values",
    "What is measured at each moment or row.",
    ("tracks", "pairs", "table"),
    _bag,
    _dimensions,
    bags=_bags,
)
