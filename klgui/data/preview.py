"""A plan as Import settings shows it: the first rows of a table, what was decided, and what that gives."""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from klgui.core.diagnostics import SetOption
from klgui.core.errors import AmbiguousInputError, KlguiError
from klgui.core.parameters import Value
from klgui.core.progress import Progress
from klgui.data import settings as keys
from klgui.data.dataset import Dataset
from klgui.data.demos import PREFIX
from klgui.data.folders import shown_name
from klgui.data.import_log import BadCell
from klgui.data.listing import list_files, tables_in, unwrapped
from klgui.data.load import planned, read
from klgui.data.plan import DataSource, ImportPlan, Layout
from klgui.data.reading.state import Reading
from klgui.data.survey.header import read_header
from klgui.data.survey.positions import PositionFinder
from klgui.data.survey.roles import guess_roles
from klgui.data.survey.selection import holds_images, open_as_asked
from klgui.data.survey.sidecars import is_groups_file, is_label_file
from klgui.data.tables.files import split_rows

READ_ROWS = 5000
SHOWN_ROWS = 200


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
    tables = tables_in(listing)
    return sorted(tables, key=lambda path: (path not in used, is_groups_file(path) or is_label_file(path)))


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
