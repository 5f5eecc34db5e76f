"""The label that a file's place or name gives, and one spelling for each class."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from klgui.core.errors import KlguiError
from klgui.core.text import levels, listed
from klgui.data.dataset import DataSource
from klgui.data.folders import Part, place, readable
from klgui.data.tables.account import Account
from klgui.data.tables.files import Table
from klgui.data.tables.layout import Layout
from klgui.data.tables.settings import LABEL_PATTERN, LABELS


def file_labels(
    tables: Sequence[tuple[Table, Layout]], root: Path, source: DataSource, account: Account
) -> dict[Table, tuple[str, Part | None]]:
    """The label of each file's rows where no column gives one, and its side of the data's own split."""
    places = {table: place(table.path, root) for table, _ in tables}
    origin, pattern = LABELS.read(source.settings), LABEL_PATTERN.read(source.settings)
    in_folders = any(label for label, _ in places.values())
    sides: dict[str, Part] = {"train": "train", "test": "test"}
    if {table.stem.casefold() for table in places} == sides.keys() and not in_folders:
        return {table: ("", sides[table.stem.casefold()]) for table in places}
    if pattern:
        matcher = name_matcher(pattern)
        found = {
            table: matcher.fullmatch(table.stem) or matcher.fullmatch(table.path.name) for table in places
        }
        if source.labelled and not any(found.values()):
            example = tables[0][0].path.name
            raise KlguiError(f"No file name fits the label pattern '{pattern}'. One of them is {example}.")
        return {table: (match[1] if match else "", places[table][1]) for table, match in found.items()}
    if origin == "column" or (origin is None and in_folders) or not source.labelled:
        return places
    for table, layout in tables:
        label, part = places[table]
        if origin == "folders" or (origin is None and layout.format == "eth"):
            label = label or table.path.parent.name
        elif origin == "name" or table.path != root or layout.format:
            label = _from_name(table.stem) or (table.stem if table.path == root else "")
        places[table] = readable(label), part
    return places


def _from_name(name: str) -> str:
    """walk__b and walk_07 are of the class walk."""
    return name.rpartition("__")[0] or name.rstrip("0123456789_-. ()")


def name_matcher(pattern: str) -> re.Pattern[str]:
    if pattern.count("{label}") != 1 or pattern.count("*") > 4:
        raise KlguiError(
            f"The label pattern '{pattern}' needs {{label}} once and at most four *, as in *_{{label}}_*."
        )
    sides = (".*?".join(map(re.escape, side.split("*"))) for side in pattern.split("{label}"))
    return re.compile("(.+?)".join(sides), re.IGNORECASE)


def spellings(labels: Iterable[str], account: Account) -> dict[str, str]:
    """Each label's most common spelling among those that differ only in case and outer spaces."""
    variants: dict[str, Counter[str]] = {}
    for label in labels:
        variants.setdefault(_trimmed(label).casefold(), Counter())[label] += 1
    usual: dict[str, str] = {}
    for counts in variants.values():
        best = _trimmed(min(counts, key=lambda label: (-counts[label], label.swapcase())))
        usual |= dict.fromkeys(counts, best)
        if len(counts) > 1 and best:
            names = listed(f"'{label}'" for label in sorted(counts))
            account.note(f"The labels {names} differ only in case or spaces, and are one class, '{best}'.")
    return usual


def _trimmed(label: str) -> str:
    return "/".join(level for level in map(str.strip, levels(label)) if level)
