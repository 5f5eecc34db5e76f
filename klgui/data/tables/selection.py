"""Which files of a folder are tables of samples, each opened as far as its layout."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from klgui.core.diagnostics import SetOption
from klgui.core.errors import AmbiguousInputError, KlguiError
from klgui.core.progress import Progress
from klgui.core.text import listed
from klgui.data.dataset import DataSource
from klgui.data.folders import shown_name
from klgui.data.import_log import ImportLog
from klgui.data.labels import Entry, sheets, sidecars
from klgui.data.labels.bout_sheets import time_columns
from klgui.data.labels.matching import known_names
from klgui.data.revision import READING
from klgui.data.tables.companions import companions
from klgui.data.tables.database import Database
from klgui.data.tables.files import Table, encoding_note, is_table, open_table
from klgui.data.tables.formats import PLAIN
from klgui.data.tables.header import HeaderInfo, read_header, split_rows
from klgui.data.tables.layout import Layout, complete, guess_roles
from klgui.data.tables.roles import word
from klgui.data.tables.settings import SHEET
from klgui.data.tables.stated import with_stated

_SIDECARS = ("labels", "relations", "classes", "metadata", "annotations", "groups")


@dataclass(frozen=True)
class Opened:
    table: Table
    layout: Layout
    rows_above: int

    @classmethod
    def of(
        cls, roles: Layout, table: Table, info: HeaderInfo, source: DataSource, in_folder: bool
    ) -> "Opened":
        layout = complete(roles, table, info, source, in_folder)
        if layout.moving and layout.revision > 1:
            layout = with_stated(layout, table, info, source.settings)
        return cls(table, layout, info.data_start)


def open_all(
    root: Path,
    files: Sequence[Path],
    source: DataSource,
    database: Database,
    log: ImportLog,
    progress: Progress,
) -> list[Opened]:
    """The tables of the kind that most files are. The rest is listed as skipped."""
    in_folder = root.is_dir()
    opened, problems = [], dict[Path, KlguiError]()
    chosen = sheets.chosen_label_table(root, source)
    passed_over = companions(files, READING.read(source.settings))
    for path in progress.each(files):
        if in_folder and (
            path in passed_over
            or not is_table(path)
            or (chosen and path.name == chosen.name and path.samefile(chosen))
        ):
            continue
        try:
            table = open_table(path, shown_name(path, root), source.settings, database)
            header = read_header(table, source.settings, database, list(source.columns.values()))
            layout = guess_roles(table, header, source, root)
            opened.append(Opened.of(layout, table, header, source, in_folder))
        except KlguiError as error:
            if not in_folder:
                raise
            problems[path] = error
    about = _sheets_among(opened, list(problems), files, source) if in_folder else set()
    if READING.read(source.settings) > 2:
        about |= _bout_sheets(opened)
    for path, problem in problems.items():
        if isinstance(problem, AmbiguousInputError) and path not in about:
            raise problem
    # A list of groups or labels can pass for a small plain table.
    opened = [one for one in opened if one.table.path not in about]
    proper = [
        one for one in opened if one.layout.moving or one.table.stem.casefold() not in _SIDECARS
    ] or opened
    if not proper:
        first = min(
            problems,
            key=lambda p: p in about or sidecars.is_groups_file(p) or sidecars.is_label_file(p),
            default=None,
        )
        raise problems[first] if first else KlguiError(f"{root} holds no tables.", "no_data")
    moving = 2 * sum(one.layout.moving for one in proper) >= len(proper)
    moving = moving or any(one.layout.format is not PLAIN and one.layout.moving for one in proper)
    kept = [one for one in proper if one.layout.moving == moving] or proper
    if not moving:
        kept = [one for one in kept if one.layout.format is not PLAIN] or kept
    # An archive of series may hold each part in several formats.
    firsts = {one.table.path.with_suffix(""): one for one in reversed(kept) if one.layout.format.has_parts}
    kept = [one for one in kept if firsts.get(one.table.path.with_suffix(""), one) is one] if firsts else kept
    _warn_of_doubles(kept, log)
    for one in kept:
        note_reading(one.table, log)
    readable_paths, kept_paths = ({one.table.path for one in some} for some in (opened, kept))
    for path in files:
        if path in problems and path not in about:
            log.skip(shown_name(path, root), problems[path].diagnostic.text, problems[path].diagnostic.fix)
        elif path not in readable_paths:
            log.skip(shown_name(path, root), passed_over.get(path, "it is not a table of samples"))
    for path in files:
        if path in readable_paths and path not in kept_paths:
            log.skip(shown_name(path, root), "its columns are not of the kind that the other tables have")
    return kept


def _bout_sheets(opened: Sequence[Opened]) -> set[Path]:
    """Among recordings, a table with starts and ends and no time column labels them."""
    untimed = [one for one in opened if "time" not in one.layout.roles]
    found = {one.table.path for one in untimed if time_columns(one.layout.headers)}
    return found if len(untimed) < len(opened) else set()


def _warn_of_doubles(kept: Sequence[Opened], log: ImportLog) -> None:
    """Two kinds of object of the same images, or two sensors of one recording, would count twice."""
    by_folder: dict[Path, list[Opened]] = {}
    for one in kept:
        by_folder.setdefault(one.table.path.parent, []).append(one)
    for first, *others in by_folder.values():
        form = first.layout.format
        if (
            others
            and (form.one_a_folder or form.own_folders(first.table.path) == 1)
            and not first.layout.moving
        ):
            names = listed((one.table.name for one in (first, *others)), 3)
            text = f"If {names} are of the same images or recording, each counts several times. Keep one."
            log.warn("same_recording", text)
            return


def note_reading(table: Table, log: ImportLog) -> None:
    if note := encoding_note(table):
        log.add(note)
    if len(table.sheets) > 1:
        others = tuple(name for name in table.sheets if name != table.sheet)
        fix = SetOption(SHEET.key, others, advice="For another, --set sheet=NAME.")
        log.note("workbook_sheet", f"Read the sheet '{table.sheet}'.", fix)


def _sheets_among(
    opened: Sequence[Opened], refused: Sequence[Path], files: Sequence[Path], source: DataSource
) -> set[Path]:
    """The files that describe samples and are none: their columns are unusual, and they name the others."""
    usual = _usual_layout(opened)
    odd = [one for one in opened if not one.layout.moving and usual and _words(one.layout) != _words(usual)]
    suspects = [*refused, *(one.table.path for one in odd)]
    if not suspects:
        return set()
    known = known_names([Entry("", path) for path in files])
    found = {path for path in suspects if sheets.as_sheet_about(path, source.settings, known, len(files))}
    if usual and "sample" in usual.roles:
        measured = {word(usual.headers[place]) for place in usual.numeric}
        found |= {
            one.table.path for one in odd if measured.isdisjoint(_words(one.layout)) and _one_row_an_id(one)
        }
    return found


def _usual_layout(opened: Sequence[Opened]) -> Layout | None:
    """That of most files or, among equally many, of the largest with several rows for an id."""
    counts = Counter(one.layout.headers for one in opened)
    most = max(counts.values(), default=0)
    leading = [one for one in opened if counts[one.layout.headers] == most]
    if len(leading) > most:
        leading.sort(key=lambda one: (_one_row_an_id(one), -one.table.path.stat().st_size))
    return leading[0].layout if leading else None


def _words(layout: Layout) -> set[str]:
    return set(map(word, layout.headers))


def _one_row_an_id(one: Opened) -> bool:
    """Whether some column of ids or file names has no value twice in the first rows."""
    rows = split_rows(one.table, one.table.head[one.rows_above :], one.layout.separator)
    places = [place for place, header in enumerate(one.layout.headers) if sheets.names_keys(header)]
    columns = ([row[place] for row in rows if len(row) > place and row[place].strip()] for place in places)
    return any(len(set(ids)) == len(ids) > 0 for ids in columns)
