"""A table, or a folder of tables, into a data set."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from klgui.core.diagnostics import note
from klgui.core.errors import KlguiError
from klgui.core.progress import Progress
from klgui.core.text import counted, listed
from klgui.data.dataset import Dataset, DataSource, Sample
from klgui.data.folders import readable
from klgui.data.labelling import Labelling
from klgui.data.tables import companions, quantities
from klgui.data.tables.account import Account
from klgui.data.tables.companions import LabelTable
from klgui.data.tables.contents import motions, observations
from klgui.data.tables.database import Database, open_database
from klgui.data.tables.files import Table, stem
from klgui.data.tables.gathering import Batch, Draft, as_groups, gather
from klgui.data.tables.labels import file_labels
from klgui.data.tables.layout import Layout
from klgui.data.tables.opening import Opened, chosen_label_table, open_all, shown_name
from klgui.data.tables.roles import missing_role
from klgui.data.tables.scan import Key, check_size, scan
from klgui.data.tables.settings import LABEL_PATTERN, LABELS


@dataclass
class Reading:
    """One pass over the files."""

    root: Path
    source: DataSource
    database: Database
    account: Account = field(default_factory=Account)
    in_folder: bool = False

    def dataset(self, opened: Sequence[Opened], others: Sequence[Path], progress: Progress) -> Dataset:
        """`others` are the folder's files that are not tables of samples; companions are among them."""
        scanning, building = progress.parts(3, 1)
        account, layout = self.account, opened[0].layout
        groups, label_tables = self._companions(opened, others)
        places = file_labels([(one.table, one.layout) for one in opened], self.root, self.source, account)
        labelled = label_tables or any(label for label, _ in places.values())
        if self.source.labelled and not labelled and not any("label" in one.layout.roles for one in opened):
            also = ", put each class's files in a folder, or name a table with --set label_table=FILE"
            raise missing_role(opened[0].table.name, "label", layout.headers, also)
        batches = self._scan(opened, groups, scanning)
        labels = {table: label for table, (label, _) in places.items()}
        drafts = self._labelled(gather(batches, labels, label_tables, self.in_folder, account))
        if layout.moving:
            contents = motions(drafts, self.source.settings, account, building)
        else:
            contents = observations(drafts, account, building)
        if not contents.of:
            causes = [f"{skipped.source}: {skipped.reason}" for skipped in account.skipped[-3:]]
            causes += [f"{counted(rows, 'row')} left out: {cause}" for cause, rows in account.removed.items()]
            raise KlguiError(". ".join([f"{readable(self.root.name)} has no usable sample", *causes]) + ".")
        self._note_origin(opened, labels, label_tables)
        names: Counter[str] = Counter()
        samples = []
        for draft, content in contents.of.items():
            name = draft.name
            while names[name]:
                name += "'"
            names[name] += 1
            fields = {key: value for key, value in (("label", draft.label), ("group", draft.group)) if value}
            samples.append(Sample(name, content, fields, places[draft.table][1]))
        known = {key for sample in samples for key in sample.fields}
        return Dataset(
            name=readable(self.root.name if self.in_folder else stem(self.root.name)),
            kind=contents.kind,
            samples=tuple(samples),
            source=self.source,
            default_labelling=Labelling(
                "label" if "label" in known else "", "group" if "group" in known else ""
            ),
            resolved_settings=contents.resolved_settings,
            measured=contents.measured,
            headers=layout.headers,
            roles=layout.role_headers(),
            skipped=tuple(account.skipped),
            removed=dict(account.removed),
            import_diagnostics=tuple(note("reading", text) for text in account.notes),
        )

    def _companions(
        self, opened: Sequence[Opened], others: Sequence[Path]
    ) -> tuple[dict[Table, list[tuple[str, ...]]], dict[Table, LabelTable]]:
        settings = self.source.settings
        read_labels = cache(lambda path: LabelTable(path, settings, self.database))
        read_groups = cache(lambda path, form: companions.read_groups(path, form, self.database))
        chosen = chosen_label_table(self.root, self.source)
        free = not (LABELS.read(settings) or LABEL_PATTERN.read(settings))
        at_top = [path for path in others if path.parent == self.root and companions.names_labels(path)]
        groups, label_tables, used = {}, {}, set()
        for one in opened:
            table, form = one.table, one.layout.format
            near = sorted(table.path.parent.iterdir()) if form in ("eth", "atc") else []
            if path := companions.beside(table, filter(companions.names_groups, near)):
                groups[table] = read_groups(path, form)
                used.add(path)
            path = chosen
            if not path and free and "label" not in one.layout.roles:
                path = companions.beside(table, filter(companions.names_labels, near))
                path = path or (
                    at_top[0] if len(at_top) == 1 and (form or table.path.parent == self.root) else None
                )
            if path:
                label_tables[table] = read_labels(path)
                used.add(path)
        names = {shown_name(path, self.root) for path in used if path.is_relative_to(self.root)}
        self.account.skipped = [skipped for skipped in self.account.skipped if skipped.source not in names]
        return groups, label_tables

    def _scan(
        self, opened: Sequence[Opened], groups: dict[Table, list[tuple[str, ...]]], progress: Progress
    ) -> list[Batch]:
        by_layout: dict[Layout, list[tuple[Table, int]]] = {}
        for one in opened:
            by_layout.setdefault(one.layout, []).append((one.table, one.rows_above))
        grouped = {table: {member for group in found for member in group} for table, found in groups.items()}

        def wanted(table: Table, key: Key) -> bool:
            return table not in grouped or key.sample in grouped[table]

        batches, rows = [], 0
        parts = progress.parts(*map(len, by_layout.values()))
        for (layout, tables), part in zip(by_layout.items(), parts, strict=True):
            scanned = scan(layout, tables, wanted, self.database, self.account, part)
            check_size(tables[0][0].name, rows := rows + scanned.rows, 0)
            if not scanned.series:
                continue
            quantities.settle_dates(layout, scanned, self.account)
            batch = Batch(layout, scanned.series, quantities.report_bad_cells(layout, scanned, self.account))
            if layout.moving:
                batch.geographic = quantities.to_si(layout, scanned, self.source.settings, self.account)
            if own := {table: groups[table] for table, _ in tables if table in groups}:
                batch.series = as_groups(scanned.series, own)
            batches.append(batch)
        return batches

    def _labelled(self, drafts: list[Draft]) -> list[Draft]:
        if not self.source.labelled:
            return drafts
        for draft in drafts:
            if not draft.label:
                self.account.skip(draft.name, "it has no label")
        return [draft for draft in drafts if draft.label]

    def _note_origin(
        self, opened: Sequence[Opened], labels: dict[Table, str], label_tables: dict[Table, LabelTable]
    ) -> None:
        first = opened[0]
        if label_tables:
            files = listed(sorted({readable(table.path.name) for table in label_tables.values()}))
            self.account.note(f"The labels come from {files}.")
        elif "label" in first.layout.roles:
            self.account.used[LABELS.key] = "column"
            if self.in_folder and first.table.path.parent != self.root and labels[first.table]:
                header = first.layout.role_headers()["label"]
                self.account.note(
                    f"The labels come from the column '{header}'. For the folders, --set labels=folders."
                )
        elif labels[first.table] and labels[first.table].rpartition("/")[2] in first.table.path.parent.parts:
            self.account.used[LABELS.key] = "folders"
        elif labels[first.table]:
            self.account.used[LABELS.key] = "name"
            self.account.note(
                f"The labels come from the file names: {first.table.name} is '{labels[first.table]}'."
            )


def read_tables(root: Path, files: Sequence[Path], source: DataSource, progress: Progress) -> Dataset:
    """`root` is one table or a folder, and `files` are all that it holds."""
    heads, rows = progress.part(0.0, 1.0, "Reading tables").parts(20 if root.is_dir() else 1, 50)
    with open_database() as database:
        reading = Reading(root, source, database, in_folder=root.is_dir())
        opened = open_all(root, files, source, database, reading.account, heads)
        paths = {one.table.path for one in opened}
        return reading.dataset(opened, [path for path in files if path not in paths], rows)
