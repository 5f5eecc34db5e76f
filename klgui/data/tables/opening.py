"""The top of each file, and which files of a folder are tables of samples."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from klgui.core.errors import AmbiguousInputError, KlguiError
from klgui.core.progress import Progress
from klgui.data.dataset import DataSource
from klgui.data.folders import readable
from klgui.data.tables import companions
from klgui.data.tables.account import Account
from klgui.data.tables.database import Database
from klgui.data.tables.files import SUFFIXES, Table, open_table, stem
from klgui.data.tables.header import read_top
from klgui.data.tables.layout import Layout, complete, guess_roles
from klgui.data.tables.settings import LABEL_TABLE

_PAPERWORK = ("readme", "licence", "license", "copying", "citation")


@dataclass(frozen=True)
class Opened:
    table: Table
    layout: Layout
    rows_above: int


def open_all(
    root: Path,
    files: Sequence[Path],
    source: DataSource,
    database: Database,
    account: Account,
    progress: Progress,
) -> list[Opened]:
    """The tables of the kind that most files are. The rest is listed as skipped."""
    in_folder = root.is_dir()
    opened, problems = [], []
    chosen = chosen_label_table(root, source)
    for path in progress.each(files):
        name = shown_name(path, root)
        lower = path.name.lower()
        if in_folder and (not lower.endswith(SUFFIXES) or lower.startswith(_PAPERWORK) or path == chosen):
            account.skip(name, "it is not a table of samples")
            continue
        try:
            table = open_table(path, name, source.settings, database)
            top = read_top(table, source.settings, database, list(source.columns.values()))
            layout = guess_roles(table, top, source, root)
            opened.append(Opened(table, complete(layout, table, top, source, in_folder), top.data_start))
            note_reading(table, account)
        except KlguiError as error:
            if not in_folder or isinstance(error, AmbiguousInputError):
                raise
            problems.append((companions.names_groups(path) or companions.names_labels(path), error))
            account.skip(name, str(error))
    # A list of groups or labels can pass for a small plain table.
    proper = [one for one in opened if one.layout.moving or not _is_companion(one)] or opened
    if not proper:
        raise (
            min(problems, key=lambda problem: problem[0])[1]
            if problems
            else KlguiError(f"{root} holds no tables.")
        )
    moving = 2 * sum(one.layout.moving for one in proper) >= len(proper) or any(
        one.layout.format for one in proper
    )
    kept = [one for one in proper if one.layout.moving == moving]
    tables = {one.table for one in kept}
    for one in opened:
        if one.table not in tables:
            account.skip(one.table.name, "its columns are not of the kind that the other tables have")
    return kept


def note_reading(table: Table, account: Account) -> None:
    if table.encoding == "cp1252":
        account.note(
            "Text was read as Windows-1252. If names look wrong, name the encoding with --set encoding=NAME."
        )
    if len(table.sheets) > 1:
        account.note(f"Read the sheet '{table.sheet}'. For another, --set sheet=NAME.")


def _is_companion(one: Opened) -> bool:
    name = stem(one.table.path.name).casefold()
    return name in ("labels", "relations", "classes", "metadata", "annotations", "groups")


def chosen_label_table(root: Path, source: DataSource) -> Path | None:
    name = LABEL_TABLE.read(source.settings)
    if not name or not source.labelled:
        return None
    for path in ((root if root.is_dir() else root.parent) / name, Path(name).absolute()):
        if path.is_file():
            return path
    raise KlguiError(f"The table of labels {name} does not exist.")


def shown_name(path: Path, root: Path) -> str:
    return readable(path.name if path == root else "/".join(path.parts[len(root.parts) :]))
