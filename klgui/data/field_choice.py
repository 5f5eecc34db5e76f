"""Which field is the class and which the group when data is first opened."""

from collections.abc import Sequence
from dataclasses import replace

from klgui.data.dataset import Dataset
from klgui.data.folders import at_level
from klgui.data.labelling import Labelling


def label_as_asked(dataset: Dataset) -> Dataset:
    """A reader's samples, labelled by its proposal and by the source's `columns` and `level`."""
    dataset = dataset.with_default_labelling()
    level = dataset.source.level
    return dataset if level is None or dataset.tree.depth() <= level else _cut_at(dataset, level)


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
    samples = (replace(s, fields={**s.fields, name: value}) if value else s for s, value in pairs)
    return replace(dataset, samples=tuple(samples)), name
