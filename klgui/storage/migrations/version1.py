"""From format 1, which had labels in place of fields, sentences in place of diagnostics, and no splits."""

import re
from collections.abc import Iterator

import numpy as np

from klgui.data.labelling import SAVED_CLASS
from klgui.storage.migrations.plain import Record, stored

_READING_1 = {"reading": 1}


def upgrade(content: Record, arrays: list[np.ndarray]) -> None:
    if content["@type"] == "trained":
        _add_labelling(content["description"], [])
        content["settled"] |= _READING_1
        return
    learned = content["view"].get("pages", {}).get("learned-groups", [])
    _add_labelling(content, learned)
    for run in content["runs"]:
        result = run["result"]
        _add_labelling(result["description"], learned)
        result["diagnostics"] = [_diagnostic("warning", text) for text in result.pop("warnings")]
        result["splits"] = list(_splits(result, content["data"][run["data"]]["samples"], arrays))
        result["groups"] = result["method"] = None
    content["data"] = [_manifest(outline) for outline in content["data"]]


def _add_labelling(owner: Record, learned: list[list[str]]) -> None:
    """A learned group was known by its name, or by its members in the window's state."""
    tree = owner.pop("tree")
    for node in _nodes(tree):
        if node["name"] and node["children"]:
            members = sorted(label for below in _nodes(node) for label in below["labels"])
            node["learned"] = members in learned or bool(re.fullmatch(r"Learned \d+", node["name"]))
    owner["labelling"] = {"@type": "labelling", "class_field": SAVED_CLASS, "tree": tree}


def _nodes(tree: Record) -> Iterator[Record]:
    yield tree
    for child in tree["children"]:
        yield from _nodes(child)


def _splits(result: Record, samples: list[list[str]], arrays: list[np.ndarray]) -> Iterator[Record]:
    """Every plan trained on all the samples in use that it did not test."""
    description = result["description"]
    nodes = _nodes(description["labelling"]["tree"])
    labels = {label for node in nodes if node["enabled"] for label in node["labels"]}
    used = np.flatnonzero([label in labels for _, label, _ in samples])
    split, sample = (arrays[result["decisions"][name]["@array"]] for name in ("split", "sample"))
    for number in range(len(result["train_sizes"])):
        test = np.unique(sample[split == number])
        train = used if description["test"] else np.setdiff1d(used, test)
        yield {"@type": "split", "train": stored(train, arrays), "test": stored(test, arrays)}


def _manifest(outline: Record) -> Record:
    names, labels, digests = map(list, zip(*outline["samples"], strict=True))
    return {
        "@type": "manifest",
        **{key: outline[key] for key in ("name", "kind", "source", "measured")},
        "source_digest": "",
        "resolved_settings": outline["settled"] | _READING_1,
        "roles": {},
        "diagnostics": [_diagnostic("note", text) for text in outline["notes"]],
        "default_labelling": {"@type": "labelling", "class_field": SAVED_CLASS},
        "names": names,
        "digests": digests,
        "parts": [None] * len(names),
        "fields": {SAVED_CLASS: labels},
    }


def _diagnostic(severity: str, text: str) -> Record:
    return {"@type": "diagnostic", "code": "saved_text", "severity": severity, "text": text}
