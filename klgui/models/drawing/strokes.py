"""What the mouse leaves on the pad."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Drawing:
    """A stroke has shape (points, 3): seconds, then right and down in widths of the square pad."""

    strokes: tuple[np.ndarray, ...]
    apart: float = 0.0  # metres between the two of a pair
    taller: float = 0.0  # metres by which one of them is taller
