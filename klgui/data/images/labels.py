"""The class of each image: from its folders, or else from its name."""

import re
from collections.abc import Sequence
from pathlib import Path

from klgui.core.errors import KlguiError
from klgui.core.text import listed
from klgui.data.dataset import DataSource
from klgui.data.folders import Part, place, readable
from klgui.data.tables.companions import LabelTable
from klgui.data.tables.database import open_database
from klgui.data.tables.files import Table
from klgui.data.tables.labels import name_matcher
from klgui.data.tables.opening import chosen_label_table
from klgui.data.tables.settings import LABEL_PATTERN

_MARKED = re.compile(r"(.+?)__")  # obj12__35
_NUMBERED = re.compile(r"(.*?[^\W\d_].*?)[ ._-]*\(?\d+\)?$")  # cat_7, cat.7, cat (7), cat7


def label_images(
    root: Path, paths: Sequence[Path], source: DataSource
) -> tuple[list[str], list[Part | None], list[str]]:
    """Each image's label (empty if it has none), its side of the data's own split, and notes."""
    folders = [path.parts[:-1] for path in paths]
    places = {folder: place(path, root) for folder, path in dict(zip(folders, paths, strict=True)).items()}
    labels = [places[folder][0] for folder in folders]
    notes = []
    if table := chosen_label_table(root, source):
        labels = _from_table(table, root, paths, source)
        notes.append(f"The labels come from {readable(table.name)}.")
    elif pattern := LABEL_PATTERN.read(source.settings):
        matcher = name_matcher(pattern)
        matches = (matcher.fullmatch(path.stem) or matcher.fullmatch(path.name) for path in paths)
        labels = [readable(match[1]).strip() if match else "" for match in matches]
        if source.labelled and not any(labels):
            raise KlguiError(f"No file name fits the label pattern '{pattern}'. One is {paths[0].name}.")
    elif len(set(labels)) == 1 or labels.count("") > len(labels) / 2:
        named = _from_names(paths, _MARKED)
        if source.labelled and not any(named) and not any(labels):
            named = _from_names(paths, _NUMBERED)
        if len(set(named) - {""}) > len(set(labels) - {""}):
            labels = named
            path, label = next((path, label) for path, label in zip(paths, named, strict=True) if label)
            notes.append(f"Classes come from the file names: {readable(path.name)} is of the class {label}.")
    spellings: dict[str, str] = {}
    unified = [spellings.setdefault(label.casefold(), label) for label in labels]
    if others := sorted(set(labels) - set(unified)):
        notes.append(f"Labels that differ only in letter case are one class: {listed(others)}.")
    return unified, [places[folder][1] for folder in folders], notes


def _from_table(table: Path, root: Path, paths: Sequence[Path], source: DataSource) -> list[str]:
    with open_database() as database:
        known = LabelTable(table, source.settings, database)
    labels = []
    for path in paths:
        name = readable(path.relative_to(root).as_posix())
        found = known.find(Table(path, name), name, [readable(path.name), readable(path.stem)])
        if len(found) > 1:
            raise KlguiError(f"{table.name} gives {name} several labels: {listed(sorted(found))}. Keep one.")
        labels.append(found.pop() if found else "")
    return labels


def _from_names(paths: Sequence[Path], pattern: re.Pattern[str]) -> list[str]:
    matches = (pattern.match(path.stem) for path in paths)
    return [readable(match[1]).strip() if match else "" for match in matches]
