"""A table, or a folder of tables, into a data set."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from klgui.core.diagnostics import ChooseColumn, SetOption
from klgui.core.errors import KlguiError
from klgui.core.progress import Progress
from klgui.core.text import counted
from klgui.data.dataset import Dataset, DataSource, Sample
from klgui.data.folders import place, readable, shown_name
from klgui.data.import_log import ImportLog
from klgui.data.labels import Entry, Proposal, Surroundings, propose, sidecars
from klgui.data.labels.names import FOLDER, name_tables
from klgui.data.labels.proposal import sheet_gives_classes
from klgui.data.pieces.settings import WINDOW
from klgui.data.tables import clocks, columns, identity, movers, poses, quantities, roles
from klgui.data.tables.blocks import read_blocks
from klgui.data.tables.contents import motions, observations
from klgui.data.tables.database import Database, open_database
from klgui.data.tables.files import Table, stem
from klgui.data.tables.formats import PLAIN
from klgui.data.tables.gathering import LayoutGroup, PendingSample, as_groups, gather
from klgui.data.tables.header import read_header
from klgui.data.tables.layout import Layout, check_channels, no_ids
from klgui.data.tables.recordings import Recordings
from klgui.data.tables.scan import Scan, Series, check_size, scan
from klgui.data.tables.selection import Opened, open_all
from klgui.data.tables.settings import (
    KIND,
    LABEL_PATTERN,
    LABEL_TABLE,
    LABELS,
    LENGTH_UNIT,
    SAMPLES,
)
from klgui.data.tables.sheet_bouts import join_bouts
from klgui.data.tables.units import known_unit

_OTHER_LABELS = ", put each class's files in a folder, or name a table with --set label_table=FILE"


def read_tables(root: Path, files: Sequence[Path], source: DataSource, progress: Progress) -> Dataset:
    """Samples with their fields, and a proposed labelling. `root` is one table or the folder of `files`."""
    heads, rows = progress.part(0.0, 1.0, "Reading tables").parts(20 if root.is_dir() else 1, 50)
    with open_database() as database:
        reading = Reading(root, source, database, in_folder=root.is_dir())
        opened = open_all(root, files, reading.for_columns(), database, reading.log, heads)
        paths = {one.table.path for one in opened}
        return reading.dataset(opened, [path for path in files if path not in paths], rows)


@dataclass
class Reading:
    """One pass over the files."""

    root: Path
    source: DataSource
    database: Database
    log: ImportLog = field(default_factory=ImportLog)
    in_folder: bool = False
    whole: bool = True  # False where only the first rows of one file are read
    _as_read: dict[Layout, Layout] = field(default_factory=dict)  # with the ids that the rows showed
    _no_ids: KlguiError | None = None  # to raise unless the file turns out to be one recording

    def for_columns(self) -> DataSource:
        """The source, but where a sheet gives the classes, a column of labels is only a field."""
        if sheet_gives_classes(self.root, self.source):
            return replace(self.source, columns={**self.source.columns, "label": ""})
        return self.source

    def dataset(self, opened: Sequence[Opened], others: Sequence[Path], progress: Progress) -> Dataset:
        """`others` are the folder's remaining files, with sidecars and sheets among them."""
        scanning, building = progress.parts(3, 1)
        log, settings = self.log, self.source.settings
        check_channels(opened[0].table.name, [one.layout for one in opened], settings)
        groups_files = sidecars.find_groups((one.table, one.layout.format) for one in opened)
        log.files += [*(one.table.path for one in opened), *(path for path, _ in groups_files.values())]
        groups = self._scan(opened, {table: found for table, (_, found) in groups_files.items()}, scanning)
        layout = self._as_read.get(opened[0].layout, opened[0].layout)
        if layout.by_row:
            log.resolved[SAMPLES.key] = "rows"
            fix = ChooseColumn("sample", advice="If a column gathers rows into samples, name it with {flag}.")
            log.note("row_samples", "Each row is a sample.", fix)
        log.used |= log.resolved
        recordings = Recordings(groups, settings, log)
        pending = gather(groups, [one.table for one in opened], self.in_folder, recordings.cutting, log)
        pending = recordings.with_bouts(pending, self.source.labelled)
        if not pending:
            raise self._nothing_usable()
        found = columns.find_fields(pending)
        entries = _entries(pending, found)
        bout_field, bout_sheets = self._label_bouts(entries, recordings, others, layout)
        proposal = self._propose(entries, opened, others, found, bout_sheets)
        # Strays without a label have no say in what is measured, or how.
        deciding = [sample for sample, entry in entries.items() if entry.label and self.source.labelled]
        for sample, entry in entries.items():
            if sample.bouts:
                entry.fields.pop(bout_field, None)
        measure = motions if layout.moving else observations
        contents = measure(pending, deciding or pending, settings, log, building)
        if not contents.of:
            raise self._nothing_usable()
        columns.report_unused(groups, found, [dimension.name for dimension in contents.measured], log)
        samples = [
            Sample(one.name, content, entries[one].fields, entries[one].part, bouts=one.bouts)
            for one, content in contents.of.items()
        ]
        labelling = proposal.among(samples)
        if not recordings.cutting and (whole := [one for one in contents.of if one.bouts]):
            log.diagnostics.insert(
                0, recordings.uncut(whole, bool(labelling.class_field), self.source.labelled)
            )
        used = {shown_name(path, self.root) for path in set(log.files) & set(others)}
        return Dataset(
            name=readable(self.root.name if self.in_folder else stem(self.root.name)),
            kind=contents.kind,
            samples=tuple(samples),
            source=self.source,
            default_labelling=labelling,
            resolved_settings=contents.resolved_settings | log.resolved,
            units=dict(log.units),
            measured=contents.measured,
            headers=layout.headers,
            roles=layout.role_headers(),
            skipped=tuple(skipped for skipped in log.skipped if skipped.source not in used),
            removed=dict(log.removed),
            import_diagnostics=tuple(log.diagnostics),
            files=tuple(dict.fromkeys(log.files)),
            sheet=proposal.sheet,
            bout_field=bout_field,
        )

    def _label_bouts(
        self,
        entries: Mapping[PendingSample, Entry],
        recordings: Recordings,
        others: Sequence[Path],
        layout: Layout,
    ) -> tuple[str, list[Path]]:
        """The field of the labels that change along the rows, and the sheets that give them.

        Until the labelling is proposed, each recording stands under the label of its longest bout.
        """
        source, name, paths = self.source, "", list[Path]()
        if layout.revision > 2:
            name, paths = join_bouts(entries, recordings, self.root, others, source, self.database)
        name = name or next((entry.class_field for sample, entry in entries.items() if sample.bouts), "")
        for sample, entry in entries.items():
            if name:
                entry.class_field = name
                entry.set(
                    name, max(sample.bouts, key=lambda bout: bout.seconds).label if sample.bouts else ""
                )
            elif recordings.cutting and self._yields_to_folder(entry):
                entry.class_field = ""
            if (name or recordings.cutting) and roles.names_subjects(entry.id_header):
                entry.set(entry.id_header, sample.id)
        if not name and self._no_ids:
            raise self._no_ids
        if not name and not layout.moving and self._lacks_ids(layout):
            raise no_ids(layout, next(iter(entries)).table.name, ())
        return name, paths

    def _lacks_ids(self, layout: Layout) -> bool:
        """Whether a single file has nothing that parts it into samples, and is not to be cut."""
        parted = self.in_folder or "sample" in layout.roles or layout.by_row or layout.format is not PLAIN
        return self.source.labelled and not parted and not WINDOW.read(self.source.settings)

    def _yields_to_folder(self, entry: Entry) -> bool:
        asked = "label" in self.source.columns or LABELS.read(self.source.settings)
        return not asked and roles.is_weak_label(entry.class_field) and bool(place(entry.path, self.root)[0])

    def _scan(
        self, opened: Sequence[Opened], members: Mapping[Table, list[tuple[str, ...]]], progress: Progress
    ) -> list[LayoutGroup]:
        log, settings = self.log, self.source.settings
        by_layout: dict[Layout, list[tuple[Table, int]]] = {}
        for one in opened:
            by_layout.setdefault(one.layout, []).append((one.table, one.rows_above))
        kept_ids = {
            table: {member for group in found for member in group} for table, found in members.items()
        }
        groups, rows = [], 0
        parts = progress.parts(*map(len, by_layout.values()))
        for (layout, tables), part in zip(by_layout.items(), parts, strict=True):
            header = read_header(tables[0][0], settings, self.database, list(self.source.columns.values()))
            group, scanned = self._scan_layout(layout, header.rows, tables, kept_ids, part)
            self._as_read[layout] = layout = group.layout
            check_size(tables[0][0].name, rows := rows + scanned.rows, 0)
            if not scanned.series:
                continue
            quantities.settle_dates(layout, scanned, log)
            group.usable = quantities.report_bad_cells(layout, scanned, log)
            if layout.moving:
                self._as_tracks(group, scanned)
            own = {table: members[table] for table, _ in tables if table in members}
            group.series = as_groups(scanned.series, own) if own else scanned.series
            groups.append(group)
        return groups

    def _scan_layout(
        self,
        layout: Layout,
        first_rows: list[list[str]],
        tables: Sequence[tuple[Table, int]],
        kept_ids: Mapping[Table, set[str]],
        progress: Progress,
    ) -> tuple[LayoutGroup, Scan]:
        """Scans again where the rows show that a further column tells movers apart."""

        def read(layout: Layout, log: ImportLog) -> tuple[LayoutGroup, Scan]:
            group = LayoutGroup(layout, first_rows, columns.possible_fields(layout, first_rows))
            blocks = read_blocks(layout, tables, self.database, log)
            scanned = scan(layout, blocks, group.text_columns, kept_ids, log, progress)
            clocks.apply_helper(layout, scanned, log)
            return group, scanned

        def try_out(layout: Layout, some: set[Table]) -> list[Series]:
            blocks = read_blocks(layout, [t for t in tables if t[0] in some], self.database, ImportLog())
            return scan(layout, blocks, (), {}, ImportLog(), progress).series

        log, as_pairs = self.log, KIND.read(self.source.settings) == "pairs"
        settled = "member" in layout.roles or ("sample" in self.source.columns and not as_pairs)
        known = layout.format is not PLAIN and "sample" in layout.roles
        if layout.revision == 1 or not layout.moving or layout.points or settled or known:
            return read(layout, log)
        if "sample" in layout.roles and "sample" not in self.source.columns:
            layout = identity.better_id(layout, first_rows, log)
        before = Counter(log.removed), len(log.skipped), len(log.bad_cells)
        group, scanned = read(layout, log)
        if not (parted := identity.with_ids(group, scanned.series, try_out, as_pairs, log)):
            if self._lacks_ids(layout):
                self._no_ids = roles.missing_role(tables[0][0].name, "sample", layout.headers)
                # It may be one recording, with labels that change along it.
                changes = len(scanned.series) > 1 or LABEL_TABLE.read(self.source.settings)
                if not (changes and layout.revision > 2):
                    raise self._no_ids
            return group, scanned
        log.removed = before[0]
        del log.skipped[before[1] :], log.bad_cells[before[2] :]
        return read(parted, log)

    def _as_tracks(self, group: LayoutGroup, scanned: Scan) -> None:
        """Leaves a series for each mover, with one position a row, in seconds and metres or degrees."""
        layout, series, settings, log = group.layout, scanned.series, self.source.settings, self.log
        _check_unit_columns(group, series)
        if layout.points:
            layout, series = poses.one_position_each(layout, series, settings, log)
            group.usable = list(range(len(layout.numeric)))
        if layout.revision > 1:
            layout, series = movers.as_branches(layout, series, log)
            if movers.may_be_sensor(layout) and not {KIND.key, LENGTH_UNIT.key} & settings.keys():
                movers.warn_of_sensor(series, log)
        group.layout, scanned.series = movers.as_kind(layout, series, KIND.read(settings))
        group.geographic = quantities.to_si(group.layout, scanned, settings, log)

    def _propose(
        self,
        by_sample: Mapping[PendingSample, Entry],
        opened: Sequence[Opened],
        others: Sequence[Path],
        found: columns.Columns,
        bout_sheets: Sequence[Path],
    ) -> Proposal:
        source, first, entries = self.source, opened[0], list(by_sample.values())
        name_field = name_tables(
            entries, {one.table.path: one.layout.format for one in opened}, self.root, source
        )
        free = not (
            LABELS.read(source.settings) in ("column", "folders", "name")
            or LABEL_PATTERN.read(source.settings)
        )
        bare = ((one.table, one.layout.format) for one in opened if free and "label" not in one.layout.roles)
        near = Surroundings(
            root=self.root,
            others=others,
            headers=first.layout.headers,
            no_class=roles.missing_role(
                first.table.name, "label", first.layout.headers, _OTHER_LABELS
            ).diagnostic,
            label_files={}
            if self.for_columns() is not source
            else sidecars.find_label_files(bare, self.root, others),
            group_field=_group_column(by_sample, found, bool(WINDOW.read(source.settings))),
            file_name_field=name_field,
            bout_sheets=bout_sheets,
            whole=self.whole,
        )
        proposal = propose(entries, near, source, self.log)
        chosen = {"label": proposal.labelling.class_field, "group": proposal.labelling.group_field}
        for role, name in chosen.items():
            asked = source.columns.get(role) if source.labelled and self.whole else None
            if asked and not (name or proposal.sheet or role in first.layout.roles):
                raise roles.unknown_column(first.table.name, role, asked, first.layout.headers)
        if chosen["label"] and not (proposal.class_sheets or bout_sheets):
            self._note_origin(next(iter(by_sample)), entries[0], name_field, found)
        return proposal

    def _note_origin(
        self, sample: PendingSample, entry: Entry, name_field: str, found: columns.Columns
    ) -> None:
        if entry.class_field == found.name(sample.source.layout, "label"):
            self.log.used[LABELS.key] = "column"
            if self.in_folder and place(entry.path, self.root)[0]:
                fix = SetOption(LABELS.key, ("folders",), advice="For the folders, {flag}.")
                self.log.note("label_origin", f"The labels come from the column '{entry.class_field}'.", fix)
        elif entry.class_field == name_field and entry.label:
            self.log.used[LABELS.key] = "name"
            text = f"The labels come from the file names: {sample.table.name} is '{entry.label}'."
            self.log.note("label_origin", text)
        elif entry.class_field == FOLDER:
            self.log.used[LABELS.key] = "folders"

    def _nothing_usable(self) -> KlguiError:
        log = self.log
        causes = [f"{skipped.source}: {skipped.reason}" for skipped in log.skipped[-3:]]
        causes += [f"{counted(rows, 'row')} left out: {cause}" for cause, rows in log.removed.items()]
        text = ". ".join([f"{readable(self.root.name)} has no usable sample", *causes]) + "."
        return KlguiError(text, "no_samples", log.skip_fix)


def _check_unit_columns(group: LayoutGroup, series: Sequence[Series]) -> None:
    """The unit was taken from the first row, so it has to hold for all."""
    for column in group.layout.unit_columns:
        at = group.text_columns.index(column) if column in group.text_columns else None
        texts = {None if at is None else block[at] for one in series for block in one.texts} - {""}
        if None in texts or len({known_unit(text) for text in texts if text}) > 1:
            name = series[0].table.name
            text = f"The column '{group.layout.headers[column]}' of {name} names several units. Keep to one."
            raise KlguiError(text, "mixed_units", file=name)


def _entries(pending: Sequence[PendingSample], found: columns.Columns) -> dict[PendingSample, Entry]:
    """The label and the group column are fields too, and so is the id where samples share it."""
    ids = Counter(sample.id for sample in pending)
    shared = (
        any(count > 1 for name, count in ids.items() if name)
        and not pending[0].source.layout.format.has_parts
    )
    headers = {
        source: [found.name(source.layout, role) for role in ("sample", "label", "group")]
        for source in {sample.source for sample in pending}
    }
    entries = {}
    for sample in pending:
        own, label, group = headers[sample.source]
        members = tuple(filter(None, sample.parts))
        entry = entries[sample] = Entry(
            sample.name, sample.table.path, sample.id, own, members, class_field=label
        )
        entry.set(label, sample.label)
        entry.set(group, sample.group)
        entry.set(own, sample.id if shared and own not in ("", label, group) else "")
        entry.fields |= found.fields[sample]
        if len(members) > 1:
            taken = "members" in map(str.casefold, sample.source.layout.headers)
            entry.set("number of members" if taken else "members", str(len(members)))
    return entries


def _group_column(entries: Mapping[PendingSample, Entry], found: columns.Columns, cutting: bool) -> str:
    """The column with the group role; or that of the ids, where they name what is cut into samples."""
    for sample in entries:
        if sample.group:
            return found.name(sample.source.layout, "group")
    cut = Counter((sample.table, sample.id) for sample in entries)
    header = next(iter(entries.values())).id_header
    if cutting and roles.names_subjects(header):
        return header
    return header if max(cut.values()) > 1 and roles.word(header).startswith("recording") else ""
