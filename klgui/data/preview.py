"""Files as they stand, beside what was made of them: for Import settings, and to answer a question."""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from klgui.core.diagnostics import Diagnostic, SetOption
from klgui.core.errors import AmbiguousInputError, KlguiError
from klgui.core.parameters import Value
from klgui.core.progress import Progress
from klgui.data import settings as keys
from klgui.data.dataset import Dataset
from klgui.data.demos import PREFIX
from klgui.data.folders import Listing, shown_name
from klgui.data.images.decoding import UnusableImageError, decoded, is_image
from klgui.data.import_log import BadCell
from klgui.data.listing import list_files, tables_in, unwrapped
from klgui.data.load import planned, read
from klgui.data.plan import DataSource, ImportPlan, Layout
from klgui.data.reading.state import Reading
from klgui.data.survey.header import HeaderInfo, read_header
from klgui.data.survey.positions import PositionFinder
from klgui.data.survey.roles import guess_roles
from klgui.data.survey.selection import holds_images, open_as_asked
from klgui.data.survey.sidecars import is_groups_file, is_label_file
from klgui.data.tables.files import split_rows
from klgui.data.text.cells import is_null

READ_ROWS = 5000
SHOWN_ROWS = 200
_EVIDENCE_READ, _EVIDENCE_SHOWN, _SIDE = 2000, 6, 200  # rows, rows and pixels


@dataclass
class Preview:
    """As much as could be made out before the `problem`, if there is one."""

    headers: tuple[str, ...] = ()
    cells: list[list[str]] = field(default_factory=list)  # the first rows of data, and any with a bad cell
    row_numbers: list[int] = field(default_factory=list)  # of those rows in the file, from 1
    roles: dict[str, str] = field(default_factory=dict)  # role -> header
    settings: dict[str, Value] = field(default_factory=dict)  # key -> the value in the plan
    sheets: tuple[str, ...] = ()
    bad_cells: list[BadCell] = field(default_factory=list)
    problem: KlguiError | None = None
    dataset: Dataset | None = None  # of all the files


def table_files(source: DataSource, plan: ImportPlan | None = None) -> list[Path]:
    """The tables that could be previewed, those of samples first; none for images and demos.

    `plan` counts if it is that of this source.
    """
    plan = plan if plan and plan.source == source else ImportPlan(source)
    if source.location.startswith(PREFIX) or plan.kind == "images":
        return []
    listing = list_files(source, Progress())
    with suppress(AmbiguousInputError):
        if holds_images(listing, source, plan):
            return []
    listing = unwrapped(listing, False)
    used = {listing.paths.get(file.name) for file in plan.files if not file.skipped}
    return sorted(tables_in(listing), key=lambda p: (p not in used, is_groups_file(p) or is_label_file(p)))


def preview(
    file: Path | None, source: DataSource, progress: Progress, earlier: ImportPlan | None = None
) -> Preview:
    """Opens the data just as `load` does, and shows one of its `table_files`."""
    result = Preview()
    try:
        with planned(source, progress.part(0.0, 0.75), earlier) as reading:
            with suppress(KlguiError):  # the plan says what is wrong with the file
                if file:
                    _show_file(result, file, reading)
            result.dataset = read(reading, progress.part(0.75, 1.0))
            result.settings |= result.dataset.resolved_settings
    except KlguiError as error:
        result.problem = error
        if isinstance(fix := error.diagnostic.fix, SetOption) and fix.key == keys.SHEET.key:
            result.sheets = fix.choices
    return result


def _show_file(result: Preview, path: Path, reading: Reading) -> None:
    plan, root = reading.plan, reading.listing.root
    source = replace(plan.source, settings=plan.settings)
    table = open_as_asked(path, shown_name(path, root), source.settings, None, READ_ROWS)
    found = {keys.SHEET.key: table.sheet, keys.ENCODING.key: table.encoding}
    result.sheets, result.settings = table.sheets, {key: value for key, value in found.items() if value}
    info, planned_file = read_header(table, source), reading.used.get(path)
    layout = plan.layouts[planned_file.layout] if planned_file else info.layout
    result.settings[keys.HEADER_ROW.key] = info.header_row
    names = {mark: name for name, mark in keys.SEPARATORS.items()}
    if not table.separator:
        result.settings[keys.SEPARATOR.key] = names[layout.separator]
    result.headers, start = layout.headers, planned_file.rows_above if planned_file else info.data_start
    bad = (cell for cell in reading.log.bad_cells if cell.file == table.name)
    result.bad_cells = sorted(bad, key=lambda cell: (cell.row, cell.column))
    wanted, width = {cell.row for cell in result.bad_cells}, len(layout.headers)
    for number, row in enumerate(split_rows(table, table.head[start:], layout.separator), start + 1):
        if "".join(row).strip() and (len(result.cells) < SHOWN_ROWS or number in wanted):
            result.cells.append((row + [""] * width)[:width])
            result.row_numbers.append(number)
    if planned_file:
        result.settings |= _decided(layout)
    else:  # the survey stopped short of it, or passed it over
        layout = guess_roles(info, source, root, ImportPlan(source), PositionFinder())
    result.roles = layout.role_headers()


def _decided(layout: Layout) -> dict[str, Value]:
    """As the settings that would ask for the same."""
    found: dict[str, Value | None] = {
        keys.DECIMAL.key: "comma" if "comma" in layout.marks else "point",
        keys.TIME_FORMAT.key: layout.time_format if layout.time_format in keys.TIME_FORMATS else None,
        keys.TIME_UNIT.key: layout.time_unit,
        keys.FRAME_RATE.key: layout.frame_rate,
        keys.LENGTH_UNIT.key: layout.length_unit,
    }
    return {key: value for key, value in found.items() if value}


@dataclass
class Evidence:
    """What to look at to answer a survey's question: some rows, their numbers, or two pictures."""

    tables: dict[str, list[list[str]]] = field(default_factory=dict)  # by title, each with its header first
    paths: dict[str, np.ndarray] = field(default_factory=dict)  # (rows, 2), by the names of their columns
    curves: dict[str, np.ndarray] = field(default_factory=dict)  # a column each, along the rows
    pictures: dict[str, np.ndarray] = field(default_factory=dict)  # (height, width, channels), as stored


def evidence_for(question: Diagnostic, source: DataSource, progress: Progress) -> Evidence:
    """As much as can be read. The question stands without it."""
    found, fix = Evidence(), question.fix
    assert isinstance(fix, SetOption)
    with suppress(KlguiError, UnusableImageError, OSError):
        listing = list_files(source, progress)
        if "images" in fix.choices or fix.key == keys.NULL.key:
            _add_pictures(found, listing, fix.key == keys.NULL.key)
        for path in _tables_about(question, source, listing):
            for tab in fix.choices[:3] if fix.key == keys.SHEET.key else [""]:
                settings = source.settings | ({keys.SHEET.key: tab} if tab else {})
                table = open_as_asked(path, path.name, settings, None, _EVIDENCE_READ)
                info = read_header(table, replace(source, settings=settings))
                rows = [row for row in _rows(info) if fix.key != keys.NULL.key or any(map(is_null, row))]
                if rows:
                    found.tables[tab or path.name] = [list(info.headers), *rows[:_EVIDENCE_SHOWN]]
            if {"tracks", "deg"} & set(fix.choices) and not found.pictures:
                _add_positions(found, info, source, fix.choices[0] == "table")
            if found.tables:
                break
    return found


def _tables_about(question: Diagnostic, source: DataSource, listing: Listing) -> list[Path]:
    sheet = listing.find(keys.LABEL_TABLE.read(source.settings) or "")
    if question.file and sheet and sheet.name == Path(question.file).name:
        return [sheet]
    if named := question.file and unwrapped(listing, False).find(question.file):
        return [named]
    return [*filter(None, [sheet]), *tables_in(listing)[:20]]


def _rows(info: HeaderInfo) -> list[list[str]]:
    rows = split_rows(info.table, info.table.head[info.data_start :], info.layout.separator)
    return [row for row in rows if "".join(row).strip()]


def _add_pictures(found: Evidence, listing: Listing, of_null: bool) -> None:
    names = [name for name, path in listing.paths.items() if is_image(path)]
    names = [name for name in names if not of_null or "null" in name.casefold()]
    for name in dict.fromkeys(names[:1] + names[-1:]):
        with decoded(listing.paths[name], listing.paths[name].read_bytes(), _SIDE, "max") as raster:
            step = max(raster.original) // (2 * _SIDE) + 1
            found.pictures[name] = np.atleast_3d(np.asarray(raster.values))[::step, ::step].astype(np.float32)


def _add_positions(found: Evidence, info: HeaderInfo, source: DataSource, swing: bool) -> None:
    """The columns that would be positions: as a map or, where they are likelier to `swing`, as curves."""
    source = replace(source, settings=source.settings | {keys.KIND.key: "tracks"})
    layout = guess_roles(info, source, info.table.path, ImportPlan(source), PositionFinder())
    rows = _rows(info)

    def numbers(place: int) -> np.ndarray:
        values = np.full(len(rows), np.nan)
        for number, row in enumerate(rows):
            with suppress(ValueError, IndexError):
                values[number] = float(row[place].replace(",", "."))
        return np.where(np.isfinite(values), values, np.nan)

    own = tuple(layout.roles[axis] for axis in "xyz" if axis in layout.roles)
    for axes in [point.axes for point in layout.points[:6]] or [own]:
        if swing:
            found.curves |= {info.headers[place]: numbers(place)[:200] for place in axes}
        elif len(axes) > 1:
            name = ", ".join(info.headers[place] for place in axes[:2])
            found.paths[name] = np.column_stack([numbers(place) for place in axes[:2]])
