"""Which files of a folder hold the samples: its images, or which tables, each opened up to its layout."""

import dataclasses
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import cast

from msgspec.structs import replace

from klgui.core.diagnostics import SetOption
from klgui.core.errors import AmbiguousInputError, KlguiError
from klgui.core.parameters import Settings
from klgui.core.progress import Progress
from klgui.data.fields.entries import Entry
from klgui.data.folders import Listing, readable, shown_name
from klgui.data.formats import companions, converter
from klgui.data.images.decoding import is_image
from klgui.data.import_log import ImportLog
from klgui.data.plan import NO_VALUE, STATED, DataSource, ImportPlan, Layout
from klgui.data.reading.tables import TableReading
from klgui.data.settings import ENCODING, KIND, LABEL_TABLE, SHEET
from klgui.data.survey.bouts import time_columns
from klgui.data.survey.columns import with_flags
from klgui.data.survey.header import HeaderInfo, read_header
from klgui.data.survey.layout import complete, with_stated
from klgui.data.survey.positions import PositionFinder
from klgui.data.survey.roles import guess_roles
from klgui.data.survey.sheet_layout import as_sheet_about, known_names
from klgui.data.survey.sidecars import is_groups_file, is_label_file
from klgui.data.tables.database import Database
from klgui.data.tables.files import HEAD_ROWS, Table, is_table, note_encoding, open_table, split_rows, stem
from klgui.data.text.words import names_keys, word

_SIDECARS = ("labels", "relations", "classes", "metadata", "annotations", "groups")
_LOOKED_AT = 8


def open_all(
    reading: TableReading, source: DataSource, earlier: ImportPlan, log: ImportLog, progress: Progress
) -> tuple[list[HeaderInfo], dict[Path, str], set[Path]]:
    """The tables of the kind that most files are, the reasons for skipping others, and the unreadable."""
    listing, files = reading.listing, list(reading.listing.paths.values())
    opened, problems, reasons = [], dict[Path, KlguiError](), companions(files)
    chosen = listing.find(LABEL_TABLE.read(source.settings) or "") if source.labelled else None
    finder = PositionFinder()
    laid_out = partial(lay_out, listing=listing, source=source, earlier=earlier, finder=finder)
    for name, path in progress.each(list(listing.paths.items())):
        is_sheet = chosen and path.name == chosen.name and path.samefile(chosen)
        if listing.in_folder and (path in reasons or is_sheet or not is_table(path)):
            continue
        try:
            opened.append(laid_out(open_as_asked(path, name, source.settings, reading.database)))
        except KlguiError as error:
            if not listing.in_folder:
                raise
            problems[path] = error
    opened = [
        laid_out(one.table) if one.layout.headers in finder.found and not one.layout.moving else one
        for one in opened
    ]
    about = _sheets_among(opened, list(problems), files, source) if listing.in_folder else set()
    about |= _bout_sheets(opened)
    opened = [one for one in opened if one.table.path not in about]
    _raise_unless_passable(problems, about, bool(opened), listing.root)
    kept = _of_one_kind(opened)
    for one in kept:
        _note_reading(one.table, log)
    for table in {one.table for one in opened} - {one.table for one in kept}:
        reasons[table.path] = "its columns are not of the kind that the other tables have"
    for path, problem in problems.items():
        if path not in about:
            reasons[path] = problem.diagnostic.text
            log.offer(shown_name(path, listing.root), reasons[path], problem.diagnostic.fix)
    return kept, reasons, problems.keys() - about


def open_as_asked(
    path: Path, name: str, settings: Settings, database: Database | None, most_rows: int | None = None
) -> Table:
    encoding, tab = ENCODING.read(settings), SHEET.read(settings)
    return open_table(path, name, encoding, tab, converter(path), most_rows, database)


def lay_out(
    table: Table, listing: Listing, source: DataSource, earlier: ImportPlan, finder: PositionFinder
) -> HeaderInfo:
    info = read_header(table, source)
    layout = guess_roles(info, source, listing.root, earlier, finder)
    layout = complete(layout, info, source, listing.in_folder, earlier)
    if layout.moving and NO_VALUE in earlier.repairs:
        layout = with_flags(layout, info.rows)
    if layout.moving and STATED in earlier.repairs:
        layout = with_stated(layout, info, source.settings)
    else:
        layout = replace(layout, helper=None)
    return dataclasses.replace(info, layout=layout, rows=[])  # the first rows of all files would be many


def _raise_unless_passable(
    problems: Mapping[Path, KlguiError], sheets: set[Path], others: bool, root: Path
) -> None:
    """A question about a table of samples is asked. Another problem skips its file, if there are `others`."""
    for path, problem in problems.items():
        if isinstance(problem, AmbiguousInputError) and path not in sheets:
            raise problem
    if not others:
        one = min(problems, key=lambda p: p in sheets or is_groups_file(p) or is_label_file(p), default=None)
        raise problems[one] if one else KlguiError(f"{root} holds no tables.", "no_data")


def _of_one_kind(opened: list[HeaderInfo]) -> list[HeaderInfo]:
    # A list of groups or labels can pass for a small plain table.
    still = (one.table for one in opened if not one.layout.moving)
    lists = {table for table in still if stem(table.path.name).casefold() in _SIDECARS}
    proper = [one for one in opened if one.table not in lists] or opened
    moving = 2 * sum(one.layout.moving for one in proper) >= len(proper)
    # Notes, scales and summaries may outnumber the tracks beside them, but they are short.
    moving = moving or any(one.layout.moving and one.layout.format for one in proper)
    if not moving and any(one.layout.moving for one in proper):
        moving = sum(one.table.path.stat().st_size * (1 if one.layout.moving else -1) for one in proper) > 0
    kept = [one for one in proper if one.layout.moving == moving] or proper
    if moving:
        return kept
    kept = [one for one in kept if one.layout.format] or kept
    usual = _words(cast(Layout, _usual_layout(kept)))
    return [one for one in kept if not usual.isdisjoint(_words(one.layout))]


def _bout_sheets(opened: Sequence[HeaderInfo]) -> set[Path]:
    """Among recordings, a table with starts and ends and no time column labels them."""
    untimed = [one for one in opened if "time" not in one.layout.roles]
    found = {one.table.path for one in untimed if time_columns(one.layout.headers)}
    return found if len(untimed) < len(opened) else set()


def _note_reading(table: Table, log: ImportLog) -> None:
    note_encoding(table, log)
    if len(table.sheets) > 1:
        others = tuple(name for name in table.sheets if name != table.sheet)
        fix = SetOption(SHEET.key, others, advice="For another, --set sheet=NAME.")
        log.note("workbook_sheet", f"Read the sheet '{table.sheet}'.", fix)


def _sheets_among(
    opened: Sequence[HeaderInfo], refused: Sequence[Path], files: Sequence[Path], source: DataSource
) -> set[Path]:
    """The files that describe samples and are none: their columns are unusual, and they name the others."""
    usual = _usual_layout(opened)
    odd = [one for one in opened if not one.layout.moving and usual and _words(one.layout) != _words(usual)]
    suspects = [*refused, *(one.table.path for one in odd)]
    if not suspects:
        return set()
    known = known_names([Entry("", path) for path in files])
    found = {path for path in suspects if as_sheet_about(path, source.settings, known, len(files))}
    if usual and "sample" in usual.roles:
        measured = {word(usual.headers[place]) for place in usual.numeric}
        unmeasured = (one for one in odd if measured.isdisjoint(_words(one.layout)))
        found |= {one.table.path for one in unmeasured if _one_row_an_id(one)}
    return found


def _usual_layout(opened: Sequence[HeaderInfo]) -> Layout | None:
    """That of most files or, among equally many, of the largest with several rows for an id."""
    counts = Counter(one.layout.headers for one in opened)
    most = max(counts.values(), default=0)
    leading = [one for one in opened if counts[one.layout.headers] == most]
    if len(leading) > most:
        leading.sort(key=lambda one: (_one_row_an_id(one), -one.table.path.stat().st_size))
    return leading[0].layout if leading else None


def _words(layout: Layout) -> set[str]:
    return set(map(word, layout.headers))


def _one_row_an_id(one: HeaderInfo) -> bool:
    """Whether some column of ids or file names has no value twice in the first rows."""
    rows = split_rows(one.table, one.table.head[one.data_start :], one.layout.separator)
    places = [place for place, header in enumerate(one.layout.headers) if names_keys(header)]
    columns = ([row[place] for row in rows if len(row) > place and row[place].strip()] for place in places)
    return any(len(set(ids)) == len(ids) > 0 for ids in columns)


def holds_images(listing: Listing, source: DataSource, earlier: ImportPlan) -> bool:
    """Sheets, lists and annotations serve images. Plots, frames and reference pictures serve tables."""
    files = list(listing.paths.values())
    tables = list(filter(is_table, files))
    images = list(filter(is_image, set(files).difference(tables)))
    if not (images and tables) or (kind := KIND.read(source.settings) or earlier.kind):
        return bool(images) and (not tables or kind == "images")
    stems = {path.stem for path in images}
    tables = [path for path in tables if not (path.suffix.lower() == ".txt" and path.stem in stems)]
    some = tables[:: len(tables) // _LOOKED_AT + 1]
    layouts = {path: layout for path in some if (layout := _of_samples(path, listing, source, images))}
    moving = any(layout.moving for layout in layouts.values())
    if 2 * len(layouts) <= len(some) and not moving:
        return True
    if any(layout.format and layout.moving for layout in layouts.values()):
        return False
    pictured, tabled = (Counter(path.parent for path in paths) for paths in (images, tables))
    # The samples are what fills the class folders.
    if (len(pictured) > 1) != (len(tabled) > 1):
        return len(pictured) > 1
    named = tuple(path.stem for path in tables)
    if max(pictured.values()) == 1 or all(stem.startswith(named) for stem in islice(stems, 50)):
        return False
    if moving == (max(tabled.values()) > 1):  # many tracks, or one table of results for a folder's images
        return not moving
    question = f"{readable(listing.location.name)} holds both images and tables. Which are the samples?"
    raise AmbiguousInputError(question, KIND.key, ("tracks" if moving else "table", "images"))


def _of_samples(path: Path, listing: Listing, source: DataSource, images: Sequence[Path]) -> Layout | None:
    """None for a sheet about the images, and for what is no table of measurements."""
    if is_label_file(path) and path.suffix.lower() != ".txt":
        return None
    try:
        table = open_as_asked(path, path.name, source.settings, None, HEAD_ROWS)
        layout = lay_out(table, listing, source, ImportPlan(source), PositionFinder()).layout
    except KlguiError:
        return None
    if layout.moving:
        return layout
    known = known_names([Entry("", image) for image in images])
    is_sheet = len(table.head) < 4 or as_sheet_about(path, source.settings, known, len(images))
    return None if is_sheet else layout
