"""Tables into samples: one scan of each file, a series for each id, and those gathered into samples."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from klgui.core.diagnostics import SetOption
from klgui.core.errors import KlguiError
from klgui.core.progress import Progress
from klgui.core.text import counted, listed
from klgui.data.fields.bout_sheets import BoutSheet, Scale, bout_seconds
from klgui.data.fields.entries import Entry
from klgui.data.fields.sheets import Sheet
from klgui.data.folders import readable
from klgui.data.formats import CONVERTERS
from klgui.data.import_log import ImportLog
from klgui.data.plan import BRANCHES, CLOCK_STEPS, NO_VALUE, RATERS, RATES, Layout, PlannedFile
from klgui.data.reading import movers, poses, quantities
from klgui.data.reading.blocks import read_blocks
from klgui.data.reading.contents import at_one_rate, motions, observations
from klgui.data.reading.gathering import LayoutGroup, PendingSample, as_groups, gather
from klgui.data.reading.recordings import Recordings
from klgui.data.reading.scan import Scan, Series, check_size, scan
from klgui.data.reading.state import Reading
from klgui.data.samples import Bout, Motion, Observations, Sample
from klgui.data.settings import KIND, LABEL_TABLE, NULL, STEP
from klgui.data.tables.database import Database
from klgui.data.tables.files import Table, open_table
from klgui.data.text.cells import is_null
from klgui.data.text.words import names_subjects

_NEARLY_ALL = 0.9
Tables = Sequence[tuple[Table, PlannedFile]]


@dataclass(kw_only=True)
class TableReading(Reading):
    database: Database
    tables: dict[Path, Table] = field(default_factory=dict)
    groups: list[LayoutGroup] = field(default_factory=list)
    samples: dict[Entry, PendingSample] = field(default_factory=dict)
    rows: int = 0

    def run(self, progress: Progress) -> None:
        opening, scanning = progress.parts(20 if self.listing.in_folder else 1, 50)
        for path, file in opening.each(list(self.used.items())):
            form = CONVERTERS.get(file.converter)
            table = open_table(path, file.name, file.encoding, file.tab, form, None, self.database)
            self.tables[path] = table
        by_layout = self.by_layout()
        for number, part in zip(by_layout, scanning.parts(*map(len, by_layout.values())), strict=True):
            self.add(number, self.scan(self.plan.layouts[number], by_layout[number], self.log, part))
        self.gather()
        self.add_columns()
        self.join_bouts([self.sheet(plan) for plan in self.plan.sheets if plan.bouts])
        self.add_bout_field()
        self.add_places()
        self.join_sheets()
        self.add_file_field()

    @property
    def recordings(self) -> Recordings:
        return Recordings(self.plan.settings, self.log)

    @property
    def shares_ids(self) -> bool:
        """Whether several tables are of the same images, as one of cells and one of their nuclei are."""
        plain = [file for file in self.used.values() if not self.plan.layouts[file.layout].moving]
        named = all("sample" in self.plan.layouts[file.layout].roles for file in plain)
        return named and len({file.recording or file.name for file in plain}) < len(plain)

    def by_layout(self) -> dict[int, list[tuple[Table, PlannedFile]]]:
        found: dict[int, list[tuple[Table, PlannedFile]]] = {}
        for path, file in self.used.items():
            found.setdefault(file.layout, []).append((self.tables[path], file))
        return found

    def scan(self, layout: Layout, tables: Tables, log: ImportLog, progress: Progress) -> Scan:
        groups = {table: file.groups for table, file in tables if file.groups_file}
        members = {table: {member for group in own for member in group} for table, own in groups.items()}
        blocks = read_blocks(layout, [(table, file.rows_above) for table, file in tables], self.database, log)
        scanned = scan(layout, blocks, members, log, progress)
        quantities.drop_codes(layout, scanned.series)
        quantities.apply_helper(layout, scanned, log)
        return scanned

    def add(self, number: int, scanned: Scan) -> None:
        """Leaves a series for each mover, with one position a row, in seconds and metres or degrees."""
        layout, series, log = self.plan.layouts[number], scanned.series, self.log
        if not series:
            return
        self.rows += scanned.rows
        check_size(series[0].table.name, self.rows, 0)
        usable = quantities.report_bad_cells(layout, scanned, log)
        quantities.straighten(layout, series, CLOCK_STEPS in self.repairs, log)
        if layout.points:
            layout, series = poses.one_position_each(layout, series, self)
            usable = list(range(len(layout.numeric)))
        if layout.moving:
            if BRANCHES in self.plan.repairs:
                layout, series = movers.as_branches(layout, series, log)
            layout, series = movers.as_kind(layout, series, KIND.read(self.plan.settings))
            quantities.to_si(layout, series, log)
        own = (file for file in self.plan.files if file.groups_file and file.layout == number)
        groups = {self.tables[self.listing.paths[file.name]]: file.groups for file in own}
        series = as_groups(series, groups) if groups else series
        self.groups.append(LayoutGroup(number, layout, series, usable))

    def gather(self) -> None:
        recordings, tables = self.recordings, list(self.tables.values())
        everywhere = NULL.read(self.plan.settings) == "missing" or NO_VALUE not in self.plan.repairs
        for group in self.groups:
            _blank_nulls(group.series, everywhere)
        samples = gather(self.groups, tables, self.listing.in_folder, recordings.cutting, self.log)
        self.samples = {
            Entry(one.name, one.table.path, one.id, members=tuple(filter(None, one.parts))): one
            for one in recordings.with_bouts(samples, self.plan.source.labelled)
        }
        self.entries = list(self.samples)
        if not self.samples:
            raise self._nothing_usable()

    def headers(self) -> dict[LayoutGroup, list[str]]:
        """Headers that differ only in case are one column, under its first spelling."""
        first: dict[str, str] = {}
        return {g: [first.setdefault(h.casefold(), h) for h in g.layout.headers] for g in self.groups}

    def role_fields(self, role: str) -> dict[LayoutGroup, str]:
        """The column with the role in each layout; empty where none has it."""
        places = ((group, own, group.layout.roles.get(role)) for group, own in self.headers().items())
        return {group: "" if place is None else own[place] for group, own, place in places}

    def add_columns(self) -> None:
        """The label and the group column are fields too, and so is the id where samples share it."""
        headers, counts = self.headers(), Counter(entry.id for entry in self.entries if entry.id)
        shared = max(counts.values(), default=0) > 1
        ids, labels, groups = map(self.role_fields, ("sample", "label", "group"))
        for entry, sample in self.samples.items():
            source, layout = sample.source, self.plan.layouts[sample.source.number]
            entry.id_header = ids[source]
            entry.set(labels[source], sample.label)
            entry.set(groups[source], sample.group)
            if shared and ids[source] not in ("", labels[source], groups[source]):
                entry.set(ids[source], "" if layout.roles.get("sample") in layout.ignored else sample.id)
            for place, text in sample.cells() if layout.fields else ():
                entry.set(headers[source][place], text if text and place in layout.fields else "")
            if len(entry.members) > 1:
                taken = "members" in map(str.casefold, layout.headers)
                entry.set("number of members" if taken else "members", str(len(entry.members)))

    def clocks(self) -> dict[Entry, np.ndarray]:
        return {entry: time for entry, sample in self.samples.items() if len(time := sample.clock())}

    def bouts_in(
        self, found: BoutSheet, clocks: Mapping[Entry, np.ndarray], log: ImportLog
    ) -> dict[Entry, tuple[Bout, ...]]:
        seconds = bout_seconds(found.sheet, found.columns, Scale.of(self.groups[0].layout), self.database)
        return found.bouts(clocks, seconds, self.plan.settings, log)

    def join_bouts(self, sheets: Sequence[Sheet]) -> None:
        if not sheets:
            return
        clocks, found = self.clocks(), dict[Entry, tuple[Bout, ...]]()
        settings, asks = self.plan.settings, RATERS in self.repairs and self.plan.source.labelled
        for sheet in sheets:
            own = BoutSheet.of(sheet, list(clocks), self.listing.root).of_rater(settings, asks, self.log)
            bouts = self.bouts_in(own, clocks, self.log)
            if twice := [entry.name for entry in bouts if entry in found]:
                text = f"Several sheets give the bouts of {twice[0]}, among them {sheet.name}."
                fix = SetOption(LABEL_TABLE.key, advice="Name one with {flag}.")
                raise KlguiError(text, "ambiguous_sidecar", fix)
            own.add_fields()
            found |= bouts
        for entry, sample in self.samples.items():
            sample.bouts = found.get(entry, ())
        if bare := [entry.name for entry in self.entries if not found.get(entry)]:
            text = f"No sheet has a bout of {counted(len(bare), 'recording')}: {listed(bare)}."
            self.log.warn("samples_not_in_sheet", text)

    def add_bout_field(self) -> None:
        """Until it is measured, each recording stands under the label of its longest bout."""
        name = self.plan.field_names.bouts
        for entry, sample in self.samples.items() if name or self.recordings.cutting else ():
            if sample.bouts:
                entry.set(name, max(sample.bouts, key=lambda bout: bout.seconds).label)
            if names_subjects(entry.id_header):
                entry.set(entry.id_header, sample.id)

    def add_file_field(self) -> None:
        files, name = self.used, self.plan.field_names.file
        for entry in self.entries if name else ():
            entry.set(name, files[entry.path].recording)
        for entry, sample in self.samples.items() if self.shares_ids else ():
            entry.set(entry.id_header, sample.id)

    def measure(self, progress: Progress) -> list[Sample]:
        pending, log = list(self.samples.values()), self.log
        contents: Mapping[PendingSample, Motion | Observations]
        if self.plan.kind == "table":
            contents = observations(pending, self.plan, log, progress)
            if self.recordings.cutting and RATES in self.repairs:
                unit = next((one.source.layout.base_units.time for one in pending), "s")
                contents, step = at_one_rate(contents, STEP.read(self.plan.settings), unit, log)
                self.decide(resolved=self.plan.resolved | ({STEP.key: step} if step else {}))
        else:
            deciding = [self.samples[entry] for entry in self.deciding()]
            contents, timing = motions(pending, deciding, self, progress)
            self.decide(resolved=timing | self.plan.resolved)
        if not contents:
            raise self._nothing_usable()
        kept = [(entry, one) for entry, one in self.samples.items() if one in contents]
        for _, one in kept if not self.recordings.cutting else ():
            single = len({bout.label for bout in one.bouts}) == 1
            if single and sum(bout.seconds for bout in one.bouts) > _NEARLY_ALL * np.ptp(one.clock()):
                one.bouts = ()  # its one label stands for all of it
        if with_bouts := [(entry, one) for entry, one in kept if one.bouts]:
            for entry, _ in with_bouts:
                entry.fields.pop(self.plan.field_names.bouts, None)
            if not self.recordings.cutting:
                classed = any(entry.first_of(self.plan.class_fields) for entry, _ in kept)
                whole = [one for _, one in with_bouts]
                log.diagnostics.insert(0, self.recordings.uncut(whole, classed, self.plan.source.labelled))
        return [Sample(one.name, contents[one], entry.fields, entry.part, one.bouts) for entry, one in kept]

    def _nothing_usable(self) -> KlguiError:
        causes = [f"{skipped.source}: {skipped.reason}" for skipped in self.skipped()[-3:]]
        causes += [f"{counted(rows, 'row')} left out: {cause}" for cause, rows in self.log.removed.items()]
        text = ". ".join([f"{readable(self.listing.root.name)} has no usable sample", *causes]) + "."
        return KlguiError(text, "no_samples", self.log.skip_fix)


def _blank_nulls(series: Sequence[Series], everywhere: bool) -> None:
    """The label null is no label on some rows of an id that has another."""
    nulls = [one for one in series if one.key.label and is_null(one.key.label)]
    others = {(s.table, s.key.sample) for s in series if nulls and s.key.label and not is_null(s.key.label)}
    for one in nulls:
        if everywhere or (one.table, one.key.sample) in others:
            one.key = one.key._replace(label="")
