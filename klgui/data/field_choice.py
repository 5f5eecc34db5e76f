"""Choosing among a data set's fields: the class, the group, a level of the class, and filters."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from msgspec import structs

from klgui.core.errors import KlguiError
from klgui.core.limits import MAX_CLASSES
from klgui.core.text import listed
from klgui.data.dataset import Dataset, recordings
from klgui.data.fields.matching import is_known, short_forms
from klgui.data.folders import at_level
from klgui.data.grouping import likely_group
from klgui.data.labelling import ORIGIN, Labelling
from klgui.data.text.words import names_files, suggests_circumstance, suggests_class


def choose_class(dataset: Dataset, labelling: Labelling, field: str) -> Labelling:
    """With that class field, and with the group that suits it unless there is one."""
    labelling = labelling.with_class(field)
    if labelling.group_field or not field:
        return labelling
    wholes = dataset.samples if dataset.noun == "object" else recordings(dataset).values()
    fields = [sample.fields for sample in wholes]
    labels = [own.get(field, "") for own in fields]
    return labelling.with_group(likely_group(fields, labels, {field}, "", dataset.plan.field_names.file))


def class_fields(dataset: Dataset) -> list[str]:
    """The fields that could be the class, the likeliest first."""
    names = (name for name, values in dataset.fields.items() if len(values) <= MAX_CLASSES)
    ids = dataset.roles.get("sample")  # which recur only since each file numbers its own
    return sorted((n for n in names if _repeats(dataset, n)), key=lambda n: (n == ids, *unlike_class(n)))


def unlike_class(field: str) -> tuple[bool, bool]:
    return not suggests_class(field), suggests_circumstance(field)


def group_fields(dataset: Dataset) -> list[str]:
    """The fields that could be kept together: not the class, and with values that repeat."""
    chosen = dataset.labelling
    repeating = {name for name in dataset.fields if _repeats(dataset, name) and not _renumbers(dataset, name)}
    names = [name for name in dataset.fields if name == chosen.group_field or name in repeating]
    merged = dataset.plan.class_fields if chosen.class_field == dataset.default_labelling.class_field else ()
    free = (name for name in names if name not in (chosen.class_field, *merged))
    return sorted(free, key=lambda name: not suggests_circumstance(name))


def with_filters(dataset: Dataset, filters: Sequence[tuple[str, Sequence[str]]]) -> Dataset:
    """Each filter, a field and values as the user typed them, narrows the data further."""
    labelling = dataset.labelling
    for name, typed in filters:
        field = dataset.field_named(name)
        values = [_value_named(dataset, field, value) for value in typed]
        kept = labelling.where.get(field, values)
        labelling = labelling.with_filter(field, tuple(value for value in values if value in kept))
    filtered = dataset.with_labelling(labelling)
    if all(sample.excluded for sample in filtered.samples):
        raise KlguiError(f"No sample of {dataset.name} passes all the filters.", "empty_filter")
    return filtered


def require_classes(dataset: Dataset) -> None:
    """Raises the question which field is the class, or the reason that there is none."""
    if dataset.tree.leaves():
        return
    for found in dataset.diagnostics:
        if found.code in ("no_class", "changing_labels"):
            raise KlguiError.of(found)
    raise KlguiError(f"No sample of {dataset.name} that is in use has a label.", "no_class")


def all_good(dataset: Dataset, name: str = "") -> Dataset:
    """Every sample in use under one label."""
    corrections = {sample.name: name or "good" for sample in dataset.samples if not sample.excluded}
    said = tuple(one for one in dataset.import_diagnostics if one.code != "no_class")
    labelling = structs.replace(dataset.labelling, corrections=corrections)
    return replace(dataset, import_diagnostics=said).with_labelling(labelling)


def _repeats(dataset: Dataset, name: str) -> bool:
    """Whether a field has several values, and one of them twice. The key of a short sheet has not."""
    count = len(dataset.fields[name])
    having = (sample for sample in dataset.samples if name in sample.fields)
    return name != ORIGIN and count > 1 and next(islice(having, count, None), None) is not None


def _renumbers(dataset: Dataset, name: str) -> bool:
    """Whether a field only names each file. It repeats where each folder has its own 1.png and sheet."""
    if not names_files(name) or sum(bool(sheet.only) for sheet in dataset.plan.sheets) < 2:
        return False
    return all(is_known(s.fields[name], short_forms(s.name)) for s in dataset.samples if name in s.fields)


def _value_named(dataset: Dataset, field: str, typed: str) -> str:
    values = dataset.fields[field]
    close = [value for value in values if value.casefold() == typed.casefold()]
    if typed in values or not typed:  # an empty value keeps the samples that have none
        return typed
    if len(close) != 1:
        text = f"No sample has '{typed}' in the field '{field}'. Its values are {listed(values)}."
        raise KlguiError(text, "unknown_value")
    return close[0]


def cut_at_level(dataset: Dataset, level: int) -> Dataset:
    """The first levels of each label become the class field, and the rest the group field."""
    cuts = {}
    for label in {sample.label for sample in dataset.samples}:
        # A demo's tree may say more than its labels do.
        above = [node.name for node in dataset.tree.path(label)[1:] if "/" not in node.name]
        cuts[label] = at_level(label if "/" in label else "/".join(above), level)
    classes = [cuts[sample.label][0] for sample in dataset.samples]
    groups = [cuts[sample.label][1] or sample.group or "" for sample in dataset.samples]
    name = dataset.labelling.class_field
    dataset, class_field = _with_field(dataset, f"{name}, to level {level}", classes)
    dataset, group_field = _with_field(dataset, f"{name}, below level {level}", groups)
    return dataset.with_default_labelling(Labelling(class_field, group_field))


def _with_field(dataset: Dataset, name: str, values: Sequence[str]) -> tuple[Dataset, str]:
    """The name of a field with these values: one that the data has already, or else a new one."""
    pairs = list(zip(dataset.samples, values, strict=True))
    for known in dataset.fields:
        if all(sample.fields.get(known, "") == value for sample, value in pairs):
            return dataset, known
    samples = (structs.replace(s, fields={**s.fields, name: value}) if value else s for s, value in pairs)
    return replace(dataset, samples=tuple(samples)), name
