"""Series into samples: which rows belong together, and what each sample is called."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np

from klgui.core.text import counted, listed, natural_key
from klgui.data.tables.account import Account
from klgui.data.tables.companions import LabelTable
from klgui.data.tables.files import Table
from klgui.data.tables.labels import spellings
from klgui.data.tables.layout import Layout
from klgui.data.tables.scan import Key, Series


@dataclass(eq=False)
class Batch:
    """The series of all files with one layout."""

    layout: Layout
    series: list[Series]
    usable: list[int]  # the quantities that hold numbers
    geographic: bool = False


@dataclass(eq=False)
class Draft:
    batch: Batch
    table: Table
    id: str
    label: str
    group: str
    parts: dict[str, list[np.ndarray]] = field(default_factory=dict)  # per member
    name: str = ""

    def members(self) -> dict[str, np.ndarray]:
        return {
            name: np.hstack(self.parts[name]) if len(self.parts[name]) > 1 else self.parts[name][0]
            for name in sorted(self.parts, key=natural_key)
        }

    @property
    def rows(self) -> int:
        return sum(part.shape[1] for parts in self.parts.values() for part in parts)


def as_groups(series: Sequence[Series], groups: Mapping[Table, list[tuple[str, ...]]]) -> list[Series]:
    """A series for each member of each listed group. Someone in two groups is in both samples."""
    by_id: dict[tuple[Table, str], list[Series]] = {}
    for one in series:
        by_id.setdefault((one.table, one.key.sample), []).append(one)
    result = [one for one in series if one.table not in groups]
    for table, listed_groups in groups.items():
        for members in listed_groups:
            found = [one for member in members for one in by_id.get((table, member), [])]
            absent = [member for member in members if (table, member) not in by_id] if found else []
            result += [
                Series(table, Key("+".join(members), "", "", one.key.sample), one.values) for one in found
            ]
            nothing = found[0].values[:, :0] if found else np.empty(0)
            result += [Series(table, Key("+".join(members), "", "", member), nothing) for member in absent]
    return result


def gather(
    batches: Iterable[Batch],
    file_labels: Mapping[Table, str],
    label_tables: Mapping[Table, LabelTable],
    in_folder: bool,
    account: Account,
) -> list[Draft]:
    """Named drafts, in the order of the files and then of their names. Labels may be empty."""
    per_file: dict[Table, tuple[Batch, dict[str, list[Series]]]] = {}
    for batch in batches:
        for series in batch.series:
            per_file.setdefault(series.table, (batch, {}))[1].setdefault(series.key.sample, []).append(series)
    labels: dict[Series, list[str]] = {}
    for table, (batch, by_id) in per_file.items():
        if "sample" in batch.layout.roles and (len(by_id) > 1 or not in_folder):
            # Rows with nothing at all in them are blank, not lost.
            nameless = [np.isfinite(series.values).any(axis=0).sum() for series in by_id.pop("", [])]
            account.remove(
                "not part of a track" if batch.layout.format == "trackmate" else "no sample id", sum(nameless)
            )
        for sample, found in by_id.items():
            members = [series.key.member for series in found if series.key.member]
            for series in found:
                if table in label_tables:
                    labels[series] = sorted(label_tables[table].find(table, sample, members)) or [""]
                else:
                    labels[series] = [
                        series.key.label if "label" in batch.layout.roles else file_labels[table]
                    ]
    usual = spellings((label for found in labels.values() for label in found), account)
    drafts = []
    for table in file_labels:
        if table in per_file:
            batch, by_id = per_file[table]
            found_drafts = {
                sample: _drafts(batch, [(one, usual[label]) for one in found for label in labels[one]])
                for sample, found in by_id.items()
            }
            drafts += _named(table, found_drafts, in_folder, table in label_tables, account)
        elif in_folder:
            account.skip(table.name, "it has no usable rows")
    return drafts


def _drafts(batch: Batch, labelled: list[tuple[Series, str]]) -> list[Draft]:
    """One id's rows, by label and group. Either may be written on only some of the rows."""
    labels = {label for _, label in labelled if label}
    groups = {series.key.group for series, _ in labelled if series.key.group}
    only_label, only_group = (next(iter(found)) if len(found) == 1 else "" for found in (labels, groups))
    drafts: dict[tuple[str, str], Draft] = {}
    for series, label in labelled:
        key = label or only_label, series.key.group or only_group
        if key not in drafts:
            drafts[key] = Draft(batch, series.table, series.key.sample, *key)
        drafts[key].parts.setdefault(series.key.member, []).append(series.values)
    return list(drafts.values())


def _named(
    table: Table, by_id: dict[str, list[Draft]], in_folder: bool, looked_up: bool, account: Account
) -> list[Draft]:
    ids = Counter(label for drafts in by_id.values() for label in {draft.label for draft in drafts})
    shared = Counter(
        label for drafts in by_id.values() if _clash(drafts) for label in {d.label for d in drafts}
    )
    # Where most ids of a class are also used by another, the numbering starts again in each class.
    renumbered = {
        label for label, count in shared.items() if count > max(ids[label] / 2, 1) and not looked_up
    }
    kept, repeated = [], []
    for sample, drafts in by_id.items():
        prefix = [table.name] if in_folder or not sample else []
        own = [sample] if sample and (len(by_id) > 1 or not in_folder) else []
        labels = sorted({draft.label for draft in drafts})
        if _clash(drafts) and renumbered.isdisjoint(labels) and (looked_up or not _at_the_same_times(drafts)):
            account.skip(
                "/".join([*prefix, *own]), f"it has more than one label: {listed(filter(None, labels))}"
            )
            continue
        repeated += [sample or table.name] * (len(drafts) > 1)
        for draft in drafts:
            label = [draft.label] if len(labels) > 1 else []
            group = [draft.group] if len({other.group for other in drafts}) > 1 else []
            draft.name = "/".join(filter(None, [*prefix, *label, *group, *own]))
        kept += drafts
    if repeated:
        account.note(
            f"In {table.name}, {counted(len(repeated), 'id')} came with more than one label or group "
            f"({listed(sorted(repeated, key=natural_key), 4)}). They are separate samples under each."
        )
    return sorted(kept, key=lambda draft: natural_key(draft.name))


def _clash(drafts: Sequence[Draft]) -> bool:
    """Whether one id has two labels within one group."""
    groups = [draft.group for draft in drafts if draft.label]
    return len(set(groups)) < len(groups)


def _at_the_same_times(drafts: Sequence[Draft]) -> bool:
    """One mover has one row at each time, so rows that share their times are of different movers."""
    if "time" not in drafts[0].batch.layout.roles:
        return False
    for one, other in combinations([draft.members() for draft in drafts[:20]], 2):
        for member in one.keys() & other.keys():
            times = one[member][0], other[member][0]
            if len(np.intersect1d(*times)) > max(min(map(len, times)) / 2, 1):
                return True
    return False
