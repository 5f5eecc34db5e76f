"""The plain JSON of a file, which is all that a migration sees."""

from collections.abc import Iterator
from typing import Any

import numpy as np

Record = dict[str, Any]


def stored(array: np.ndarray, arrays: list[np.ndarray]) -> Record:
    """Add it to the file's arrays, and give the reference to it."""
    arrays.append(array)
    return {"@array": len(arrays) - 1}


def tagged(value: Any, *tags: str) -> Iterator[Record]:
    """Every record with one of the tags, at any depth. The caller may change each as it comes."""
    if isinstance(value, dict):
        if value.get("@type") in tags:
            yield value
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            if isinstance(item, dict | list):
                yield from tagged(item, *tags)
