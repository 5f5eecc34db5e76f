"""What a feature declares about itself."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from klgui.core.parameters import Parameter, Settings
from klgui.data.dataset import Dataset, Dimension


@dataclass(frozen=True)
class Feature:
    """A way to turn a sample's content into a bag of shape (rows, dimensions). NaN means not observed."""

    name: str
    title: str
    sentence: str
    kinds: tuple[str, ...]
    bag: Callable[[Any, Settings], np.ndarray]
    dimensions: Callable[[Dataset, Settings], tuple[Dimension, ...]]
    parameters: tuple[Parameter[Any], ...] = ()
    support: tuple[float, float] | None = None  # where the range is known without looking at data
    pattern: Callable[[int, Settings], np.ndarray | None] | None = (
        None  # a dimension's (8, 8, 3) picture, 0-255
    )
    corners: Callable[[Any, Settings], np.ndarray] | None = None  # each row's (top, left, side) in the image
