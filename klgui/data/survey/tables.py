"""The plan for a table, or a folder of tables.

The first rows give each file's layout. The rest needs all rows, so the survey takes the reading's own steps
between its decisions, and a first opening does not scan the files again.
"""

from collections.abc import Container, Mapping
from pathlib import Path

from msgspec.structs import replace

from klgui.core.diagnostics import ChooseColumn, SetOption
from klgui.core.errors import KlguiError
from klgui.core.parameters import Value
from klgui.core.progress import Progress
from klgui.data import settings as keys
from klgui.data.fields.entries import field_names, free_name
from klgui.data.formats import place_in
from klgui.data.formats.base import NO_SAMPLES, Format
from klgui.data.import_log import ImportLog
from klgui.data.plan import FIXED_POINTS, NO_VALUE, STATED, DataSource, ImportPlan, Layout, PlannedFile
from klgui.data.reading import quantities
from klgui.data.reading.scan import Scan
from klgui.data.reading.tables import TableReading
from klgui.data.survey import columns, identity, sidecars
from klgui.data.survey.bouts import plan_bouts
from klgui.data.survey.class_choice import Clues, choose_class_and_group
from klgui.data.survey.columns import with_fixed_points, with_missing
from klgui.data.survey.header import read_header
from klgui.data.survey.layout import check_channels, check_unit_columns, no_ids
from klgui.data.survey.names import plain_folders, plan_names
from klgui.data.survey.selection import open_all
from klgui.data.survey.sheets import named_sheet, plan_sheets, sheet_gives_classes
from klgui.data.survey.units import ask_of_positions, common_units, for_unstated, with_date_order, with_units
from klgui.data.tables.files import Table
from klgui.data.text.words import missing_role, names_subjects, word


def survey_tables(reading: TableReading, earlier: ImportPlan, log: ImportLog, progress: Progress) -> None:
    opening, scanning = progress.parts(20 if reading.listing.in_folder else 1, 50)
    source = replace(reading.plan.source, settings=reading.plan.settings)
    if sheet_gives_classes(reading):  # a column of labels is then only a field
        source = replace(source, columns={**source.columns, "label": ""})
    formats = _plan_files(reading, source, earlier, log, opening)
    by_layout, first_rows = reading.by_layout(), {}
    for number, part in zip(by_layout, scanning.parts(*map(len, by_layout.values())), strict=True):
        rows = first_rows[number] = read_header(by_layout[number][0][0], source).rows
        reading.add(number, _plan_layout(reading, number, rows, earlier, log, part))
    timed = (one for one in reading.groups if one.layout.moving or (reading.recordings.cutting and one.timed))
    if layouts := {by_layout[group.number][0][1].name: group.layout for group in timed}:
        reading.decide(units=common_units(layouts, earlier))
    reading.gather()
    fields = columns.find_fields(list(reading.samples.values()))
    for number, layout in enumerate(reading.plan.layouts):
        kept = tuple(place for place in layout.fields if layout.headers[place].casefold() in fields)
        _change(reading, number, replace(layout, fields=kept))
    reading.add_columns()
    plan_bouts(reading, log)
    reading.add_bout_field()
    _require_ids(reading)
    reading.decide(plain_folders=plain_folders(reading.used, reading.listing.root, earlier))
    labels = list(dict.fromkeys(reading.role_fields("label").values()))
    clues = Clues(labels, _group_column(reading), plan_names(reading, formats))
    reading.add_places()
    plan_sheets(reading, clues, _label_files(reading, formats), log)
    _plan_file_field(reading)
    reading.plan = choose_class_and_group(reading.entries, reading.plan, clues, log)
    _plan_measurements(reading, earlier, log)
    names = [dimension.name for dimension in reading.plan.measured]
    columns.report_unused({group: first_rows[group.number] for group in reading.groups}, fields, names, log)


def _plan_files(
    reading: TableReading, source: DataSource, earlier: ImportPlan, log: ImportLog, progress: Progress
) -> dict[Path, Format]:
    """Which files are read, and their layouts as far as the first rows tell. Returns their formats."""
    opened, reasons, faulty = open_all(reading, source, earlier, log, progress)
    reading.log.skip_fix = log.skip_fix
    check_channels(opened[0].table.name, [one.layout for one in opened], source.settings)
    singly = keys.KIND.read(source.settings) == "tracks"
    groups = sidecars.find_groups((one.table, one.format) for one in opened if not singly)
    layouts, files = dict[Layout, int](), {}
    for one in opened:
        table, (groups_file, own) = one.table, groups.get(one.table, ("", ()))
        reading.tables[table.path] = table
        folder = table.name.rpartition("/")[0] if place_in(one.format, table.path).one_a_folder else ""
        files[table.path] = PlannedFile(
            table.name,
            layout=layouts.setdefault(one.layout, len(layouts)),
            recording=folder or table.name,
            rows_above=one.data_start,
            encoding=table.encoding,
            tab=table.sheet,
            converter=type(table.format).__name__ if table.format else "",
            groups_file=groups_file,
            groups=own,
        )
    planned = (
        files.get(path) or PlannedFile(name, reasons.get(path, NO_SAMPLES), unreadable=path in faulty)
        for name, path in reading.listing.paths.items()
    )
    reading.decide(files=tuple(planned), layouts=tuple(layouts), roles=opened[0].layout.role_headers())
    return {one.table.path: one.format for one in opened}


def _plan_layout(
    reading: TableReading,
    number: int,
    rows: list[list[str]],
    earlier: ImportPlan,
    log: ImportLog,
    progress: Progress,
) -> Scan:
    """Settles a layout's dates, ids and units. Only a further id column makes it scan again."""
    tables, layout, plan = reading.by_layout()[number], reading.plan.layouts[number], reading.plan

    def trial(layout: Layout, some: Container[Table] = ()) -> Scan:
        chosen = [(table, file) for table, file in tables if not some or table in some]
        return reading.scan(layout, chosen, ImportLog(), progress.silent())

    def scan(layout: Layout) -> tuple[Layout, Scan, ImportLog]:
        layout, own = replace(layout, fields=columns.possible_fields(layout, rows)), ImportLog()
        return layout, reading.scan(layout, tables, own, progress), own

    layout = with_date_order(layout, rows, trial)
    as_pairs, given = keys.KIND.read(plan.settings) == "pairs", "sample" in plan.source.columns
    settled = "member" in layout.roles or (given and not as_pairs) or len(layout.points) > 1
    open_ids = layout.moving and not (settled or (layout.format and "sample" in layout.roles))
    if open_ids and "sample" in layout.roles and not given and "sample" not in earlier.roles:
        layout = identity.better_id(layout, rows, log)
    layout, scanned, found = scan(layout)
    if open_ids and (parted := identity.with_ids(layout, rows, scanned.series, trial, as_pairs, log)):
        layout, scanned, found = scan(parted)
    reading.log.extend(found)
    _change(reading, number, layout)
    if scanned.series:
        if layout.moving and STATED in plan.repairs:
            check_unit_columns(layout, rows, scanned.series)
        if layout.moving and _lacks_ids(reading) and len(scanned.series) == 1 and not named_sheet(reading):
            _require_ids(reading)  # before several movers in one track are refused for that
        if NO_VALUE in reading.repairs:
            layout = with_missing(layout, scanned, log)
            quantities.drop_codes(layout, scanned.series)
        if FIXED_POINTS in plan.repairs and reading.posed:  # an older model learned a centre that had them
            layout = with_fixed_points(layout, scanned.series, plan.settings, log)
        settings = for_unstated(plan.layouts, layout, plan.settings)
        _change(reading, number, layout := with_units(layout, scanned.series, settings, log))
        if layout.moving and not earlier.kind:
            ask_of_positions(layout, scanned.series, settings)
    _resolve_rows(reading, layout, log)
    return scanned


def _change(reading: TableReading, number: int, layout: Layout) -> None:
    layouts = (*reading.plan.layouts[:number], layout, *reading.plan.layouts[number + 1 :])
    reading.decide(layouts=layouts, roles=layouts[0].role_headers())


def _resolve_rows(reading: TableReading, layout: Layout, log: ImportLog) -> None:
    """What a row is, as the settings with which new data is read."""
    settings, resolved = reading.plan.settings, dict[str, Value]()
    if layout.by_row:
        resolved[keys.SAMPLES.key] = "rows"
        fix = ChooseColumn("sample", advice="If a column gathers rows into samples, name it with {flag}.")
        log.note("row_samples", "Each row is a sample.", fix)
    if any(point.name for point in layout.points):
        resolved[keys.BODY_POINT.key] = (keys.BODY_POINT.read(settings) or keys.CENTRE).strip()
    if any(point.confidence is not None for point in layout.points):
        resolved[keys.MIN_CONFIDENCE.key] = keys.MIN_CONFIDENCE.read(settings)
    reading.decide(resolved=reading.plan.resolved | resolved)


def _lacks_ids(reading: TableReading) -> bool:
    """Whether a single file has nothing that parts it into samples, and is not to be cut."""
    plan, layout = reading.plan, reading.plan.layouts[0]
    keyed = {"sample", "member"} & layout.roles.keys() or layout.by_row or len(layout.points) > 1
    one_track = keys.KIND.read(plan.settings) == "tracks" and not layout.spare  # no column could part it
    parted = reading.listing.in_folder or keyed or layout.format or one_track
    return plan.source.labelled and not parted and not keys.WINDOW.read(plan.settings)


def _require_ids(reading: TableReading) -> None:
    """Unless the file is one recording, with labels that change along it."""
    layout, name = reading.plan.layouts[0], next(iter(reading.tables.values())).name
    if _lacks_ids(reading) and not reading.plan.field_names.bouts:
        raise missing_role(name, "sample", layout.headers) if layout.moving else no_ids(layout, name, ())


def _plan_file_field(reading: TableReading) -> None:
    """Where several files hold several samples. Those named train and test are no field."""
    files = reading.used
    recordings = {files[entry.path].recording for entry in reading.entries}
    are_parts = len(recordings) == 2 and all(file.part for file in files.values())
    if 1 < len(recordings) < len(reading.entries) and not are_parts:
        name = free_name("file", field_names(reading.entries))
        reading.decide(field_names=reading.plan.field_names._replace(file=name))
    reading.add_file_field()


def _group_column(reading: TableReading) -> str:
    """The column with the group role; or that of the ids, where they name what is cut into samples."""
    samples, header = reading.samples.values(), reading.entries[0].id_header
    if grouped := next((sample for sample in samples if sample.group), None):
        return reading.role_fields("group")[grouped.source]
    if reading.shares_ids or (reading.recordings.cutting and names_subjects(header)):
        return header
    parted = word(header).startswith("recording") and len({(s.table, s.id) for s in samples}) < len(samples)
    return header if parted else ""


def _label_files(reading: TableReading, formats: Mapping[Path, Format]) -> dict[Path, Path]:
    plan = reading.plan
    if keys.LABELS.read(plan.settings) not in (None, "sheet") or keys.LABEL_PATTERN.read(plan.settings):
        return {}
    bare = (path for path, file in reading.used.items() if "label" not in plan.layouts[file.layout].roles)
    tables = ((reading.tables[path], formats[path]) for path in bare)
    return sidecars.find_label_files(tables, reading.listing.root, reading.others)


def _plan_measurements(reading: TableReading, earlier: ImportPlan, log: ImportLog) -> None:
    """The kind of data, and the columns that are measured."""
    deciding = [reading.samples[entry] for entry in reading.deciding()]
    asked = keys.KIND.read(reading.plan.settings)
    measured, places = columns.choose_measured(reading.groups, deciding, earlier.measured, log)
    for group, own in places.items():
        _change(reading, group.number, replace(reading.plan.layouts[group.number], measured=own))
    first = deciding[0]
    if first.source.layout.moving:
        # With a member column it is pairs, unless that is in a stray file or always names one mover.
        together = any(len(sample.parts) > 1 for sample in deciding)
        named = 2 * sum(any(sample.parts) for sample in deciding) >= len(deciding)
        kind = "pairs" if asked == "pairs" or (together and named) else "tracks"
        reading.decide(kind=kind, measured=measured)
        return
    if not measured:
        name = first.table.name
        text = f"{name} has no column to measure: each holds text, or numbers that count or name things."
        advice = "To measure one all the same, use {flag}."
        raise KlguiError(text, "no_numbers", SetOption(keys.CHANNELS.key, (), "NAMES", advice=advice), name)
    if not asked:
        columns.report_positions(first.source.layout, measured, log)
    reading.decide(kind="table", measured=measured)
