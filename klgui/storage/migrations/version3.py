"""From format 3. Each subject has a module of its own, which changes the content in place."""

import numpy as np

from klgui.storage.migrations import methods, reading
from klgui.storage.migrations.plain import Record


def upgrade(content: Record, arrays: list[np.ndarray]) -> Record:
    methods.upgrade(content, arrays)
    reading.upgrade(content)
    return content
