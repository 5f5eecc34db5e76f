"""Files that say something about other tables: who walks with whom, and which label an id has."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from klgui.core.errors import KlguiError
from klgui.core.parameters import Settings
from klgui.core.text import listed, natural_key
from klgui.data.folders import is_hidden
from klgui.data.tables.cells import is_number
from klgui.data.tables.database import Database
from klgui.data.tables.files import SUFFIXES, Table, open_table, stem
from klgui.data.tables.header import read_top, split_rows
from klgui.data.tables.roles import assign_roles, word
from klgui.data.tables.scan import clean_name, whole_number
from klgui.data.tables.settings import ENCODING

_MOST_ROWS = 2_000_000
_GROUPS = re.compile(r"groups?(?![a-z])", re.IGNORECASE)
_LABELS = re.compile(
    r"(?<![a-z])(label|relation|relationship|annotation|metadata|classe)s?(?![a-z])", re.IGNORECASE
)
_ID_HEADER = re.compile(r"(id|person|ped|pedestrian|member|partner)(id)?[\dab]?")
_FILE_HEADERS = ("file", "filename", "path", "filepath", "name")


def names_groups(path: Path) -> bool:
    return bool(_GROUPS.match(path.name)) and not names_labels(path) and path.suffix.lower() in SUFFIXES


def names_labels(path: Path) -> bool:
    return bool(_LABELS.search(path.name)) and path.name.lower().endswith(SUFFIXES)


def beside(table: Table, candidates: Iterable[Path]) -> Path | None:
    """The companion of a tracking file: groups_ATC-1.dat goes with person_ATC-1_1000.csv."""
    found = [path for path in candidates if path != table.path and not is_hidden(path.name)]

    def tag(path: Path) -> str:
        return _LABELS.sub("", _GROUPS.sub("", stem(path.name), 1)).strip("_-. ")

    tagged = [
        p for p in found if tag(p) and re.search(re.escape(tag(p)) + r"(?!\d)", table.stem, re.IGNORECASE)
    ]
    found = tagged or [path for path in found if len(found) == 1 or not tag(path)]
    if len(found) > 1:
        raise KlguiError(
            f"{listed(sorted(p.name for p in found))} could each belong to {table.name}. Keep one."
        )
    return found[0] if found else None


def read_groups(path: Path, form: str, database: Database) -> list[tuple[str, ...]]:
    """Each group once, as its members' ids."""
    if not path.stat().st_size:
        return []
    table = open_table(path, path.name, {}, database, _MOST_ROWS)
    groups = {}
    for number, line in enumerate((table.text or "").splitlines(), 1):
        cells = line.lstrip("\ufeff").replace(",", " ").split()
        if not cells or cells[0].startswith("#") or (number == 1 and not any(map(is_number, cells))):
            continue
        ids = [whole_number(cell) for cell in cells]
        size = int(ids[1]) if len(ids) > 1 and ids[1].isdecimal() else len(ids)
        if not all(map(is_number, ids)) or (form == "atc" and len(ids) <= size):
            expected = (
                "an id, the size of its group and the partners' ids" if form == "atc" else "a list of ids"
            )
            raise KlguiError(f"Row {number} of {path.name} is not {expected}: '{line.strip()[:60]}'.")
        members = {ids[0], *ids[2 : size + 1]} if form == "atc" else set(ids)
        if len(members) > 1:
            groups[tuple(sorted(members, key=natural_key))] = True
    return list(groups)


class LabelTable:
    """A label for each id, file name or set of members."""

    def __init__(self, path: Path, settings: Settings, database: Database) -> None:
        self.path = path
        own = {key: value for key, value in settings.items() if key == ENCODING.key}
        table = open_table(path, path.name, own, database, _MOST_ROWS)
        lines = [line for line in (table.text or "").split("\n") if line.strip()]
        top = read_top(table, {}, database)
        roles = assign_roles(path.name, top.headers, top.units, {}) if top.header_row else {}
        if "label" in roles:
            lines = (table.text or "").split("\n")[top.header_row :]
        else:
            top = read_top(
                replace(table, head=[line + "\n" for line in lines[:20]]), {"header_row": 0}, database
            )
        words = [word(header) for header in top.headers]
        label = roles.get("label", len(words) - 1)
        files = [place for place, text in enumerate(words) if text in _FILE_HEADERS]
        ids = [place for place, text in enumerate(words) if _ID_HEADER.fullmatch(text)]
        if "sample" in roles and len(ids) < 2:
            ids = [roles["sample"]]
        keys = [*files[:1], *ids] or [place for place in range(len(words)) if place != label]
        if not keys:
            raise KlguiError(
                f"The table of labels {path.name} needs a column of ids or file names, and a label column."
            )
        self._labels: dict[frozenset[str], set[str]] = {}
        for row in split_rows(table, lines, top.separator):
            cells = [clean_name(cell) for cell in row] + [""] * len(words)
            if cells[label]:
                key = frozenset(stem(cells[place].replace("\\", "/")) for place in keys if cells[place])
                self._labels.setdefault(key, set()).add(cells[label])

    def find(self, table: Table, sample: str, members: Sequence[str]) -> set[str]:
        """The labels under the most exact key that fits."""
        files = stem(table.name), table.stem
        exact = [*({file, sample} for file in files), {sample}, set(members)]
        for key in exact:
            if frozenset(key) in self._labels:
                return self._labels[frozenset(key)]
        for keys in (members, files[:1], files[1:]):
            if found := {label for key in keys for label in self._labels.get(frozenset([key]), ())}:
                return found
        return set()
