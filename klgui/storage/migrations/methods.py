"""The methods and fitted models of format 3, as format 4 stores them."""

import numpy as np

from klgui.storage.migrations.plain import Record


def upgrade(content: Record, arrays: list[np.ndarray]) -> None:
    """So far both formats store them alike."""
