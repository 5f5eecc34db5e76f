"""From format 2. Format 3 adds tags and fields with defaults, and has newer rules of reading."""

import numpy as np

from klgui.storage.migrations.plain import Record

_READING_2 = {"reading": 2}


def upgrade(content: Record, arrays: list[np.ndarray]) -> None:
    if content["@type"] == "trained":
        content["settled"] = _READING_2 | content["settled"]
    for manifest in content.get("data", []):
        manifest["resolved_settings"] = _READING_2 | manifest["resolved_settings"]
