"""Older files, brought to today's format as plain JSON before any record is built."""

from typing import Any

import numpy as np

from klgui.core.errors import KlguiError
from klgui.storage.migrations import version1, version2, version3

# The step at place n takes version n + 1 to the next.
_STEPS = (version1.upgrade, version2.upgrade, version3.upgrade)


def upgrade(content: Any, arrays: list[np.ndarray], version: int) -> None:
    """`content` is changed in place. A step may add to `arrays`."""
    try:
        for step in _STEPS[version - 1 :]:
            step(content, arrays)
    except (LookupError, TypeError, AttributeError) as error:
        # Its checksums were right, so another copy would fare no better.
        raise KlguiError(
            f"This file of format {version} could not be brought up to date ({error!r}). "
            "Unless it was edited by hand, the file is sound and klgui is at fault.",
            "unreadable_file",
        ) from error
