"""Which field is the class and which the group when data is first opened."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from msgspec import structs

from klgui.core.diagnostics import ChooseColumn, Diagnostic, note
from klgui.core.errors import KlguiError
from klgui.core.limits import MAX_CLASSES
from klgui.core.text import listed
from klgui.data.dataset import Dataset
from klgui.data.folders import at_level
from klgui.data.labelling import CLASS_CODES, ORIGIN, Labelling
from klgui.data.revision import READING
from klgui.data.tables.cells import is_number
from klgui.data.tables.formats import recognise
from klgui.data.tables.roles import place_of, suggests_circumstance, suggests_class

_FOLDER_LEVEL = re.compile(r"folder level (\d+)")


def label_as_asked(dataset: Dataset) -> Dataset:
    """A reader's samples, labelled by the source's `columns` and `level`, or else as the reader proposes."""
    source, labelling = dataset.source, dataset.default_labelling
    if field := _asked_field(dataset, "label"):
        labelling = choose_class(dataset, labelling, field)
    if "group" in source.columns:
        proposed = dataset.default_labelling.group_field if source.columns["group"] else ""
        labelling = labelling.with_group(_asked_field(dataset, "group") or proposed)
    # What the reader says of its own proposal is moot where the user has chosen otherwise.
    dataset = _answered(dataset, drop=labelling.moot_codes(dataset.default_labelling))
    dataset = dataset.with_default_labelling(labelling)
    # Where labels run along the rows, no other field stands in for them unasked.
    if (
        source.labelled
        and len(dataset.classes) < 2
        and not (source.columns.get("label") or dataset.bout_field)
    ):
        dataset = _with_class_guessed(dataset)
    elif dataset.classes:
        dataset = _answered(dataset)
    level = source.level
    return dataset if level is None or dataset.tree.depth() <= level else _cut_at(dataset, level)


def choose_class(dataset: Dataset, labelling: Labelling, field: str) -> Labelling:
    """With that class field. The folders below a folder level are kept together, unless something else is."""
    labelling = labelling.with_class(field)
    level = _FOLDER_LEVEL.fullmatch(field)
    below = f"folder level {int(level[1]) + 1}" if level else ""
    return labelling.with_group(below) if below in dataset.fields and not labelling.group_field else labelling


def class_fields(dataset: Dataset) -> list[str]:
    """The fields that could be the class, the likeliest first."""
    names = [
        name
        for name, values in dataset.fields.items()
        if len(values) <= MAX_CLASSES and _repeats(dataset, name)
    ]
    return sorted(names, key=lambda name: (not suggests_class(name), suggests_circumstance(name)))


def group_fields(dataset: Dataset) -> list[str]:
    """The fields that could be kept together: not the class, and with values that repeat."""
    chosen = dataset.labelling
    names = [name for name in dataset.fields if name == chosen.group_field or _repeats(dataset, name)]
    return sorted(
        (name for name in names if name != chosen.class_field),
        key=lambda name: not suggests_circumstance(name),
    )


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


def _repeats(dataset: Dataset, name: str) -> bool:
    """Whether a field has several values, and one of them twice. The key of a short sheet has not."""
    count = len(dataset.fields[name])
    having = (sample for sample in dataset.samples if name in sample.fields)
    return name != ORIGIN and count > 1 and next(islice(having, count, None), None) is not None


def _asked_field(dataset: Dataset, role: str) -> str:
    """Empty where the source names none, or names a column that the reader has proposed already."""
    name = dataset.source.columns.get(role, "")
    if name and (place := place_of(name, list(dataset.fields))) is not None:
        return list(dataset.fields)[place]
    if (
        not name
        or (role in dataset.roles and place_of(name, dataset.headers) is not None)
        or (role == "label" and place_of(name, [dataset.bout_field]) is not None)
        or not dataset.source.labelled
    ):
        return ""
    return dataset.field_named(name)


def _value_named(dataset: Dataset, field: str, typed: str) -> str:
    values = dataset.fields[field]
    close = [value for value in values if value.casefold() == typed.casefold()]
    if typed in values or not typed:  # an empty value keeps the samples that have none
        return typed
    if len(close) != 1:
        text = f"No sample has '{typed}' in the field '{field}'. Its values are {listed(values)}."
        raise KlguiError(text, "unknown_value")
    return close[0]


def _with_class_guessed(dataset: Dataset) -> Dataset:
    """Where the reader found no two classes: the one field that names a class, or else a question."""
    labelling = dataset.labelling
    fields = [name for name in class_fields(dataset) if name != labelling.group_field]
    # A day, a specimen or an age is never the class unasked.
    worded = [name for name in fields if not all(map(is_number, dataset.fields[name]))]
    likely = list(filter(suggests_class, fields)) or [
        name for name in worded if not suggests_circumstance(name)
    ]
    if not fields:
        return dataset
    form = recognise("", dataset.headers, (), READING.read(dataset.source.settings))
    if len(likely) == 1 and "label" not in dataset.source.columns and not form.asks_class:
        fix = ChooseColumn("label", advice="For another field, {flag}.") if len(fields) > 1 else None
        said = note("label_origin", f"The classes come from the field '{likely[0]}'.", fix)
        return _answered(dataset, said, drop=CLASS_CODES).with_default_labelling(
            choose_class(dataset, labelling, likely[0])
        )
    found = f"only one class, '{dataset.classes[0]}'" if dataset.classes else "no class yet"
    question = Diagnostic(
        "no_class",
        "warning" if dataset.classes else "error",
        f"{dataset.name} has {found}. Which field is the class?",
        ChooseColumn("label", tuple(fields[:8]), advice="Name it with {flag}."),
    )
    return _answered(dataset, question)


def _answered(dataset: Dataset, *added: Diagnostic, drop: Sequence[str] = ("no_class",)) -> Dataset:
    kept = (found for found in dataset.import_diagnostics if found.code not in drop)
    return replace(dataset, import_diagnostics=(*kept, *added))


def _cut_at(dataset: Dataset, level: int) -> Dataset:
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
