"""Older files, brought to today's format as plain JSON before any record is built."""

from collections.abc import Callable
from typing import Any

import numpy as np

Record = dict[str, Any]


def upgraded(content: Any, arrays: list[np.ndarray], version: int) -> Any:
    """`content` in today's format. A step may add to `arrays`."""
    try:
        for step in _STEPS[version - 1 :]:
            content = step(content, arrays)
    except (LookupError, TypeError, AttributeError) as error:
        raise ValueError(f"it does not follow format version {version}: {error}") from None
    return content


def _from_version_1(content: Record, arrays: list[np.ndarray]) -> Record:
    if content["@type"] == "trained":
        _description_from_1(content["description"])
        return content
    for run in content["runs"]:
        result = run["result"]
        _description_from_1(result["description"])
        result["diagnostics"] = [_diagnostic("warning", text) for text in result.pop("warnings")]
    return content


def _description_from_1(description: Record) -> None:
    description["labelling"] = {"@type": "labelling", "class_field": "label", "tree": description.pop("tree")}


def _diagnostic(severity: str, text: str) -> Record:
    return {"@type": "diagnostic", "code": "saved_text", "severity": severity, "text": text}


# The step at place n takes version n + 1 to the next.
_STEPS: list[Callable[[Record, list[np.ndarray]], Record]] = [_from_version_1]
