"""Tracks, pairs and plain tables as bags of their rows."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np

from klgui.core.parameters import Settings
from klgui.data.dataset import Dataset, Dimension, Motion, Observations
from klgui.features.declaration import Feature
from klgui.features.joined import each_measured
from klgui.features.motion import motion_dimensions, observe


def _bag(content: Motion | Observations, settings: Settings) -> np.ndarray:
    return observe(content) if isinstance(content, Motion) else content.values


def _bags(contents: Sequence[Any], settings: Settings) -> list[np.ndarray]:
    if isinstance(contents[0], Motion):
        return each_measured(contents, observe)
    return [content.values for content in contents]


def _dimensions(dataset: Dataset, settings: Settings) -> tuple[Dimension, ...]:
    if dataset.kind == "table":
        return dataset.measured
    own = dataset.base_units.applied(motion_dimensions(cast(Motion, dataset.samples[0].content)))
    taken = {dimension.name for dimension in own}
    further = (
        Dimension(f"{one.name} (column)", one.unit) if one.name.casefold() in taken else one
        for one in dataset.measured
    )
    return *own, *further


OBSERVABLES = Feature(
    "observables",
    "Measured values",
    "What is measured at each moment or row.",
    ("tracks", "pairs", "table"),
    _bag,
    _dimensions,
    bags=_bags,
)
