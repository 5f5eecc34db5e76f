"""Series into samples: which rows belong together, and what each sample is called."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np

from klgui.core.text import counted, listed, natural_key
from klgui.data.fields.entries import spellings
from klgui.data.import_log import ImportLog
from klgui.data.plan import Layout
from klgui.data.reading.scan import Key, Series
from klgui.data.samples import Bout
from klgui.data.tables.files import Table
from klgui.data.text.cells import clean_name


@dataclass(eq=False)
class LayoutGroup:
    """The series of all files with one layout."""

    number: int  # of the layout in the plan
    layout: Layout  # as the series are now: with one position a row, and with the roles that reading adds
    series: list[Series]
    usable: list[int]  # the quantities that hold numbers

    @property
    def geographic(self) -> bool:
        return self.layout.length_unit == "deg"

    @property
    def timed(self) -> bool:
        return "time" in self.layout.roles and 0 in self.usable and not self.layout.by_row

    @property
    def seconds(self) -> float | None:
        """Per unit of its times; None where they only order the rows. Tracks are in seconds already."""
        if self.layout.moving:
            return 1.0
        return self.layout.scales[0] if self.layout.scales and 0 in self.usable else None


@dataclass(eq=False, slots=True)
class PendingSample:
    """A sample whose rows are known, before they are measured."""

    source: LayoutGroup
    table: Table
    id: str
    label: str
    group: str
    parts: dict[str, list[np.ndarray]] = field(default_factory=dict)  # per member
    texts: list[Sequence[str | None]] = field(default_factory=list)
    breaks: tuple[float, ...] = ()
    name: str = ""
    # Each label, or "", as written.
    labelled_times: list[tuple[str, np.ndarray]] = field(default_factory=list)
    changing: bool = False  # it is one recording with several labels, and `label` is empty
    bouts: tuple[Bout, ...] = ()

    def first_time(self) -> float:
        """Of all its rows, used or not."""
        return min(float(np.fmin.reduce(times, initial=np.inf)) for _, times in self.labelled_times)

    def clock(self) -> np.ndarray:
        """The distinct times of its rows as its file counts them, rising and in seconds. It may have none."""
        if not (self.source.timed and self.source.seconds):
            return np.empty(0)
        time = np.unique(np.concatenate([times for _, times in self.labelled_times])) * self.source.seconds
        return time[np.isfinite(time)]

    def cells(self) -> Iterator[tuple[int, str | None]]:
        """The place and the text of each column that may be a field; None where it changes."""
        for place, found in zip(self.source.layout.fields, zip(*self.texts, strict=True), strict=False):
            values = {value.casefold(): value for value in map(clean_name, filter(None, found)) if value}
            yield place, None if None in found or len(values) > 1 else "".join(values.values())

    def members(self) -> dict[str, np.ndarray]:
        return {
            name: np.hstack(self.parts[name]) if len(self.parts[name]) > 1 else self.parts[name][0]
            for name in (sorted(self.parts, key=natural_key) if len(self.parts) > 1 else self.parts)
        }


def as_groups(series: Sequence[Series], groups: Mapping[Table, Sequence[tuple[str, ...]]]) -> list[Series]:
    """A series for each member of each listed group. Someone in two groups is in both samples."""
    by_id: dict[tuple[Table, str], list[Series]] = {}
    for one in series:
        by_id.setdefault((one.table, one.key.sample), []).append(one)
    result = [one for one in series if one.table not in groups]
    for table, listed_groups in groups.items():
        for members in listed_groups:
            name = "+".join(members)
            if found := [one for member in members for one in by_id.get((table, member), [])]:
                result += [Series(table, Key(name, "", "", s.key.sample), s.values, s.texts) for s in found]
                absent, nothing = (
                    [one for one in members if (table, one) not in by_id],
                    found[0].values[:, :0],
                )
                result += [Series(table, Key(name, "", "", member), nothing, []) for member in absent]
    return result


def gather(
    groups: Iterable[LayoutGroup], tables: Sequence[Table], in_folder: bool, cutting: bool, log: ImportLog
) -> list[PendingSample]:
    """Samples with distinct names, in the order of the `tables` and then of those names.

    When `cutting`, the rows of an id stay one recording wherever its labels take turns.
    """
    per_file: dict[Table, tuple[LayoutGroup, dict[str, list[Series]]]] = {}
    for group in groups:
        for series in group.series:
            per_file.setdefault(series.table, (group, {}))[1].setdefault(series.key.sample, []).append(series)
    for group, by_id in per_file.values():
        if "sample" in group.layout.roles and (len(by_id) > 1 or not in_folder):
            # Rows with nothing at all in them are blank, not lost.
            nameless = [np.isfinite(series.values).any(axis=0).sum() for series in by_id.pop("", [])]
            log.remove("not part of a track" if group.layout.untracked else "no sample id", sum(nameless))
    everything = (one for _, by_id in per_file.values() for found in by_id.values() for one in found)
    usual, notes = spellings(series.key.label for series in everything)
    log.diagnostics += notes
    samples = []
    for table in tables:
        if table in per_file:
            group, by_id = per_file[table]
            split = {name: _by_label(group, found, usual) for name, found in by_id.items()}
            split = {name: as_recordings(own) for name, own in split.items()} if cutting else split
            samples += _named(table, split, in_folder, log)
        elif in_folder:
            log.skip(table.name, "it has no usable rows")
    names = set[str]()
    for sample in samples:
        while sample.name in names:
            sample.name += "'"
        names.add(sample.name)
    return samples


def _by_label(source: LayoutGroup, found: list[Series], usual: Mapping[str, str]) -> list[PendingSample]:
    """One id's rows, by label and group. Either may be written on only some of the rows."""
    labelled = [(series, usual[series.key.label]) for series in found]
    only_group, labels = "", dict[str, set[str]]()
    if len(labelled) > 1:
        groups = {series.key.group for series, _ in labelled if series.key.group}
        only_group = next(iter(groups)) if len(groups) == 1 else ""
        for series, label in labelled:
            labels.setdefault(series.key.group or only_group, set()).update([label] * bool(label))
    samples: dict[tuple[str, str], PendingSample] = {}
    for series, label in labelled:
        own = labels.get(group := series.key.group or only_group, ())
        key = label or (next(iter(own)) if len(own) == 1 else ""), group
        if (sample := samples.get(key)) is None:
            sample = samples[key] = PendingSample(source, series.table, series.key.sample, *key)
        sample.parts.setdefault(series.key.member, []).append(series.values)
        sample.texts += series.texts
        sample.breaks += series.breaks
        sample.labelled_times.append((label, series.values[0]))
    return list(samples.values())


def as_recordings(samples: list[PendingSample]) -> list[PendingSample]:
    """One id's samples, with those of each group joined where their labels follow each other in time."""
    if len(samples) == 1 or not samples[0].source.timed:
        return samples
    found = []
    for group in dict.fromkeys(sample.group for sample in samples):
        own = [sample for sample in samples if sample.group == group]
        if len(own) == 1 or _at_the_same_times(own) or _interleaved(own):
            found += own
            continue
        whole = PendingSample(own[0].source, own[0].table, own[0].id, "", group, changing=True)
        for sample in own:
            for member, values in sample.parts.items():
                whole.parts.setdefault(member, []).extend(values)
            whole.texts += sample.texts
            whole.breaks += sample.breaks
            whole.labelled_times += sample.labelled_times
        found.append(whole)
    return found


def _interleaved(samples: Sequence[PendingSample]) -> bool:
    """Whether the label changes at most moments, as it does where two movers' rows alternate."""
    times = [np.unique(np.concatenate([t for _, t in one.labelled_times])) for one in samples if one.label]
    if len(times) < 2:
        return False
    owners = np.repeat(np.arange(len(times)), list(map(len, times)))[np.argsort(np.concatenate(times))]
    return int(np.count_nonzero(np.diff(owners))) > max(len(owners) / 2, len(times))


def _named(
    table: Table, by_id: dict[str, list[PendingSample]], in_folder: bool, log: ImportLog
) -> list[PendingSample]:
    ids = Counter(label for samples in by_id.values() for label in {sample.label for sample in samples})
    clashing = filter(_clash, by_id.values())
    shared = Counter(label for samples in clashing for label in {sample.label for sample in samples})
    # Where most ids of a class are also used by another, the numbering starts again in each class.
    renumbered = {label for label, count in shared.items() if count > max(ids[label] / 2, 1)}
    kept, repeated = [], []
    for id_text, samples in by_id.items():
        prefix = [table.name] if in_folder or not id_text else []
        own = [id_text] if id_text and (len(by_id) > 1 or not in_folder) else []
        if len(samples) == 1:
            samples[0].name = "/".join(filter(None, prefix + own))
            kept += samples
            continue
        labels = sorted({sample.label for sample in samples})
        if _clash(samples) and renumbered.isdisjoint(labels) and not _at_the_same_times(samples):
            samples = as_recordings(samples)
            if _clash(samples):
                reason = f"it has more than one label: {listed(filter(None, labels))}"
                log.skip("/".join([*prefix, *own]), reason)
                continue
            labels = sorted({sample.label for sample in samples})
        repeated += [id_text or table.name] * (len(samples) > 1)
        for sample in samples:
            label = [sample.label] if len(labels) > 1 else []
            group = [sample.group] if len({other.group for other in samples}) > 1 else []
            sample.name = "/".join(filter(None, [*prefix, *label, *group, *own]))
        kept += samples
    if repeated:
        text = f"In {table.name}, {counted(len(repeated), 'id')} came with more than one label or group "
        text += f"({listed(sorted(repeated, key=natural_key), 4)}). They are separate samples under each."
        log.note("repeated_ids", text, file=table.name)
    return sorted(kept, key=lambda sample: natural_key(sample.name))


def _clash(samples: Sequence[PendingSample]) -> bool:
    """Whether one id has two labels within one group."""
    if len(samples) == 1:
        return False
    groups = [sample.group for sample in samples if sample.label]
    return len(set(groups)) < len(groups)


def _at_the_same_times(samples: Sequence[PendingSample]) -> bool:
    """One mover has one row at each time, so rows that share their times are of different movers."""
    if "time" not in samples[0].source.layout.roles:
        return False
    for one, other in combinations([sample.members() for sample in samples[:20]], 2):
        for member in one.keys() & other.keys():
            times = one[member][0], other[member][0]
            if len(np.intersect1d(*times)) > max(min(map(len, times)) / 2, 1):
                return True
    return False
