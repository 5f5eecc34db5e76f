"""Joins further data, which was read in the same way, to a data set."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from msgspec import structs

from klgui.core.cache import digest
from klgui.core.diagnostics import warning
from klgui.data.dataset import Dataset, recordings
from klgui.data.editing import recording_of
from klgui.data.labelling import CLASS_CODES, GROUP_CODES
from klgui.data.samples import Observations, Sample, Skipped


def name_under(file: str, sample: Sample) -> Sample:
    """Named after its file too, unless it is that file or a piece of it."""
    if recording_of(sample) == file:
        return sample
    piece = sample.piece and structs.replace(sample.piece, source=f"{file}/{sample.piece.source}")
    return structs.replace(sample, name=f"{file}/{sample.name}", piece=piece)


def joined(dataset: Dataset, parts: Mapping[str, Dataset]) -> Dataset:
    """Under its default labelling. The old samples keep their names and places, and no copy of one joins."""
    samples, wholes, skipped = list(dataset.samples), dict(dataset.sources), list(dataset.skipped)
    have = {sample.as_read.digest: sample.name for sample in samples}
    said, origin, removed = list(dataset.import_diagnostics), dataset.source_digest, dict(dataset.removed)
    said = [found for found in said if found.code not in GROUP_CODES]  # they count the groups
    has_parts = any(sample.part for sample in samples)
    for name, part in parts.items():
        for sample, fields in zip(part.samples, _fields(name, part, dataset), strict=True):
            side = (sample.part or "train") if has_parts else None
            new = structs.replace(name_under(name, sample), fields=fields, part=side)
            # Single rows are often equal without being copies.
            lone_row = isinstance(new.content, Observations) and len(new.content.values) == 1
            if (old := have.get(new.content.digest)) and not lone_row:
                skipped.append(Skipped(new.name, f"it is there already, as {old}"))
            else:
                samples.append(new)
        have = {s.content.digest: name_under(name, s).name for s in part.samples} | have
        wholes |= {one.name: one for one in (name_under(name, whole) for whole in part.sources.values())}
        skipped += (Skipped(f"{name}/{one.source}", one.reason) for one in part.skipped)
        removed |= {cause: removed.get(cause, 0) + count for cause, count in part.removed.items()}
        said += (
            warning(found.code, f"{name}: {found.text}")
            for found in part.import_diagnostics
            if found.severity == "warning" or found.code == "unused_columns"
            if found.code not in (*CLASS_CODES, *GROUP_CODES) and found not in said
        )
        origin = origin and digest(origin, name, part.source_digest)
    whole = replace(
        dataset,
        samples=tuple(samples),
        sources=wholes,
        skipped=tuple(skipped),
        removed=removed,
        import_diagnostics=tuple(said),
        added={**dataset.added, **parts},
        source_digest=origin,
    )
    return whole.with_default_labelling()


def _fields(name: str, part: Dataset, dataset: Dataset) -> Iterator[dict[str, str]]:
    """Of the part's samples, under the data set's names for them."""
    spelling, labels = {own.casefold(): own for own in dataset.fields}, labels_of(part, dataset)
    class_field, file = dataset.default_labelling.class_field, dataset.plan.field_names.file
    own_class, ids = part.default_labelling.class_field, dataset.roles.get("sample", "")
    for sample in part.samples:
        fields = {spelling.get(key.casefold(), key): value for key, value in sample.fields.items()}
        if class_field:
            if own_class not in dataset.fields and labels[sample.label]:
                fields.pop(own_class, None)
            fields[class_field] = labels[sample.label]
        if ids in dataset.fields and "sample" in part.roles:  # they recur across files, so they are a field
            fields.setdefault(ids, recording_of(sample).rpartition("/")[2])
        if file:  # which a single file does not state, though its samples belong together
            fields[file] = f"{name}/{fields.get(file, '')}".rstrip("/")
        yield {key: value for key, value in fields.items() if value}


def labels_of(part: Dataset, dataset: Dataset) -> dict[str, str]:
    """For each of the part's own labels, "" too, the one that it has in the data set.

    The folders that it lies in count, so that a folder `cat`, or a file from one, is of that class.
    """
    field, own = dataset.default_labelling.class_field, part.default_labelling.class_field
    known = {label.casefold(): label for label in dataset.fields.get(field, dataset.tree.all_labels())}
    location = Path(part.source.location)
    folders = (location.parent if location.is_file() else location).parts
    # A file's name makes a new class only where that is how the others got theirs.
    trusted = part.source.labelled and (own == field or own != part.plan.field_names.file_name)
    found = {}
    for label in {sample.label for sample in part.samples}:
        new = label if trusted else ""
        ways = [[*folders, label]] if new else [[*folders, label], list(folders)]
        ends = ("/".join(way[start:]).casefold() for way in ways for start in range(len(way)))
        found[label] = next((known[end] for end in ends if end in known), new)
    return found


def free_name(name: str, dataset: Dataset, taken: Mapping[str, object]) -> str:
    """For added data: one that no sample's name begins with."""
    used = {*taken, *(own.partition("/")[0] for own in recordings(dataset))}
    numbered = (f"{name} ({number})" for number in range(2, len(used) + 3))
    return name if name not in used else next(one for one in numbered if one not in used)
