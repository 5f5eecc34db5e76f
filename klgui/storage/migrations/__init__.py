"""Older files, brought to today's format as plain JSON before any record is built."""

from typing import Any

import numpy as np

from klgui.storage.migrations import version1, version2, version3

# The step at place n takes version n + 1 to the next.
_STEPS = (version1.upgrade, version2.upgrade, version3.upgrade)


def upgraded(content: Any, arrays: list[np.ndarray], version: int) -> Any:
    """`content` in today's format. A step may add to `arrays`."""
    try:
        for step in _STEPS[version - 1 :]:
            content = step(content, arrays)
    except (LookupError, TypeError, AttributeError) as error:
        raise ValueError(f"it does not follow format version {version}: {error}") from None
    return content
