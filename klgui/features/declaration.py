"""What a feature declares about itself."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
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
    # A dimension's picture, of shape (8, 8, 3) on a 0-255 scale.
    pattern: Callable[[int, Settings], np.ndarray | None] | None = None
    corners: Callable[[Any, Settings], np.ndarray] | None = None  # each row's (top, left, side) in the image
    needs_time: bool = False  # it reads the order of the rows
    # The bags of many contents at once, where that is quicker.
    bags: Callable[[Sequence[Any], Settings], list[np.ndarray]] | None = None
    # Settings that no user chooses. A model stores them, and so outlasts a change of them here.
    constants: Settings = field(default_factory=dict)
