"""Files that belong to a table by their name and place: who walks with whom, and which label an id has."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from klgui.core.errors import KlguiError
from klgui.core.text import listed, natural_key
from klgui.data.folders import is_hidden
from klgui.data.formats.base import Format, GroupedFormat
from klgui.data.tables.files import SUFFIXES, Table, open_table, stem
from klgui.data.text.cells import is_number, whole_number

_MOST_ROWS = 2_000_000
_GROUPS = re.compile(r"groups?(?![a-z])", re.IGNORECASE)
_LABELS = re.compile(
    r"(?<![a-z])(label|relation|relationship|annotation|metadata|classe)s?(?![a-z])", re.IGNORECASE
)


def is_groups_file(path: Path) -> bool:
    return bool(_GROUPS.match(path.name)) and not is_label_file(path) and path.suffix.lower() in SUFFIXES


def is_label_file(path: Path) -> bool:
    return bool(_LABELS.search(path.name)) and path.name.lower().endswith(SUFFIXES)


def find_groups(
    tables: Iterable[tuple[Table, Format]],
) -> dict[Table, tuple[str, tuple[tuple[str, ...], ...]]]:
    """For each table that has a groups file: its name, and each group once, as its members' ids."""
    read, found = cache(_read_groups), {}
    for table, form in tables:
        if path := find_sidecar(table, filter(is_groups_file, _beside(table, form))):
            found[table] = path.name, read(path, form)
    return found


def find_label_files(
    tables: Iterable[tuple[Table, Format]], root: Path, others: Sequence[Path]
) -> dict[Path, Path]:
    """Table -> its file of labels: one beside a tracking file, or the only one of `others` in `root`."""
    at_top = [path for path in others if path.parent == root and is_label_file(path)]
    found = {}
    for table, form in tables:
        if path := find_sidecar(table, filter(is_label_file, _beside(table, form))):
            found[table.path] = path
        elif len(at_top) == 1 and (form.title or table.path.parent == root):
            found[table.path] = at_top[0]
    return found


def find_sidecar(table: Table, candidates: Iterable[Path]) -> Path | None:
    """The one of the candidates that is the table's: groups_ATC-1.dat goes with person_ATC-1_1000.csv."""
    found = [path for path in candidates if path != table.path and not is_hidden(path.name)]

    def tag(path: Path) -> str:
        return _LABELS.sub("", _GROUPS.sub("", stem(path.name), 1)).strip("_-. ")

    tagged = [
        p for p in found if tag(p) and re.search(re.escape(tag(p)) + r"(?!\d)", table.stem, re.IGNORECASE)
    ]
    found = tagged or [path for path in found if len(found) == 1 or not tag(path)]
    if len(found) > 1:
        text = f"{listed(sorted(p.name for p in found))} could each belong to {table.name}. Keep one."
        raise KlguiError(text, "ambiguous_sidecar", file=table.name)
    return found[0] if found else None


def _beside(table: Table, form: Format) -> list[Path]:
    return sorted(table.path.parent.iterdir()) if isinstance(form, GroupedFormat) else []


def _read_groups(path: Path, form: GroupedFormat) -> tuple[tuple[str, ...], ...]:
    if not path.stat().st_size:
        return ()
    groups = {}
    for number, line in enumerate(
        (open_table(path, path.name, most_rows=_MOST_ROWS).text or "").splitlines(), 1
    ):
        cells = line.lstrip("\ufeff").replace(",", " ").split()
        if not cells or cells[0].startswith("#") or (number == 1 and not any(map(is_number, cells))):
            continue
        ids = [whole_number(cell) for cell in cells]
        members = form.group_members(ids) if all(map(is_number, ids)) else None
        if members is None:
            text = f"Row {number} of {path.name} is not {form.group_line}: '{line.strip()[:60]}'."
            raise KlguiError(text, "bad_groups_file", file=path.name)
        if len(members) > 1:
            groups[tuple(sorted(members, key=natural_key))] = True
    return tuple(groups)
