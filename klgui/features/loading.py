"""Opening data: reading it, then leaving out the samples that have nothing to measure."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
from msgspec import structs

from klgui.core.cache import digest
from klgui.core.diagnostics import ChooseColumn, Diagnostic, SetOption, warning
from klgui.core.errors import KlguiError
from klgui.core.parameters import Parameter
from klgui.core.presets import PRESET
from klgui.core.progress import Progress
from klgui.core.text import listed
from klgui.core.units import known_unit
from klgui.data import demos, load
from klgui.data.additions import joined
from klgui.data.dataset import Dataset
from klgui.data.field_choice import require_classes
from klgui.data.labelling import Labelling
from klgui.data.plan import FILE_NAME, DataSource, ImportPlan
from klgui.data.samples import Dimension, Skipped
from klgui.data.settings import CHANNELS, LENGTH_UNIT, TIME_UNIT
from klgui.data.text.words import split_header
from klgui.features.cleaning import cleaned
from klgui.features.extractor import FEATURE, Extractor
from klgui.features.formulas import DERIVE, named_formulas
from klgui.features.measurements import MEASURED
from klgui.features.selection import RANGES, outside

PARAMETERS: tuple[Parameter[Any], ...] = (*load.PARAMETERS, RANGES, DERIVE)

# The first names a path, and the second shows in the measured columns.
_NOT_OF_CONTENT = ("label_table", CHANNELS.key)


def open_data(
    source: DataSource, progress: Progress, need_classes: bool = True, earlier: ImportPlan | None = None
) -> Dataset:
    """Read the data, as in `load`. If the caller does `need_classes`, data without any is refused."""
    reading, finishing = progress.parts(9, 6 if source.added else 1)
    dataset = measurable(load.load(source, reading, earlier), finishing)
    if need_classes and source.labelled:
        require_classes(dataset)
    return dataset


def measurable(dataset: Dataset, progress: Progress) -> Dataset:
    """Data that was just read, within the ranges of its settings, with its digest and what was added."""
    settings = dataset.plan.settings
    filters = {key: settings[key] for key in (RANGES.key, PRESET.key, DERIVE.key) if key in settings}
    dataset = dataset.with_plan(resolved=dataset.plan.resolved | filters)
    extractor = Extractor.of(
        dataset, {FEATURE.key: MEASURED.name} if dataset.kind == "images" and DERIVE.read(settings) else {}
    )
    if dataset.source.labelled:
        _require_values(dataset, structs.replace(extractor, ranges=()), progress.silent())
    if extractor.ranges:
        dataset = _filtered(dataset, extractor, progress)
    dataset = replace(dataset, source_digest=_source_digest(dataset))
    return _with_added(dataset, progress) if dataset.source.added else dataset


def _require_values(dataset: Dataset, extractor: Extractor, progress: Progress) -> None:
    for place, (name, text) in enumerate(reversed(named_formulas(dataset.resolved_settings)), 1):
        bags = (extractor.whole_bag(sample.content)[0] for sample in progress.each(dataset.samples))
        if all(np.isnan(bag[:, -place]).all() for bag in bags):
            raise KlguiError(f"The formula of {name}, {text}, gives a number for no row.", "bad_formula")


def _with_added(dataset: Dataset, progress: Progress) -> Dataset:
    """What is gone, or no longer fits, must not keep the rest from opening."""
    parts, said = {}, list(dataset.import_diagnostics)
    skipped, dimensions = list(dataset.skipped), Extractor.of(dataset, {}).dimensions
    for name, source in progress.each(list(dataset.source.added.items())):
        try:
            parts[name] = open_like(source, dataset.plan, dimensions, progress.silent())
        except KlguiError as error:
            skipped.append(Skipped(name, error.diagnostic.text.rstrip(".")))
            said.append(warning("added_data_unread", f"{name} is left out. {error.diagnostic.text}"))
    return joined(replace(dataset, skipped=tuple(skipped), import_diagnostics=tuple(said)), parts)


def _source_digest(dataset: Dataset) -> str:
    """Of the bytes and of how they were read, since resampled numbers differ between machines."""
    if dataset.source.location.startswith(demos.PREFIX):
        origin = [dataset.source.location.casefold(), str(demos.REVISION)]
    elif dataset.kind == "images":
        origin = [sample.content.digest for sample in dataset.samples]
    else:
        origin = list(filter(None, dataset.files.values()))
    settings = {**dataset.source.settings, **dataset.resolved_settings}
    how = sorted((key, value) for key, value in settings.items() if key not in _NOT_OF_CONTENT)
    roles = sorted((role, header) for role, header in dataset.roles.items() if role not in ("label", "group"))
    names = [sample.name for sample in dataset.samples]
    measured = [dimension.name for dimension in dataset.measured]
    return digest(origin, how, roles, measured, names) if origin else ""


def open_like(
    source: DataSource, known: ImportPlan, dimensions: tuple[Dimension, ...], progress: Progress
) -> Dataset:
    """New data, read as the `known` data was and with its dimensions. It may have no classes."""
    settings = {**known.source.settings, **known.resolved, **source.settings}
    columns = {
        role: header
        for role, header in known.source.columns.items()
        if source.labelled or role not in ("label", "group")
    }
    level, earlier = source.level or known.source.level, known.for_new_data()
    like = DataSource(source.location, columns | source.columns, settings, level, source.labelled)
    dataset = open_data(like, progress, False, earlier)
    if stated := _stated_units(dataset, known, source):
        dataset = open_data(structs.replace(like, settings=settings | stated), progress, False, earlier)
    _require_alike(dataset, known.kind, dimensions)
    if dataset.kind == "table":
        return dataset.with_plan(measured=dimensions[: len(dataset.measured)])
    return dataset


def open_test_data(
    source: DataSource, training: Dataset, progress: Progress, catch_all: bool = False
) -> Dataset:
    """Read as `training` was, with its dimensions, its class field, its filters and its tree.

    With `catch_all`, the last class also takes the labels that the training data lacks.
    """
    tested = open_like(source, training.plan, Extractor.of(training, {}).dimensions, progress)
    chosen, own = training.labelling, tested.labelling
    spellings = {name.casefold(): name for name in tested.fields}
    class_field = spellings.get(chosen.class_field.casefold())
    group_field = spellings.get(chosen.group_field.casefold())
    # Two sources may hold their classes in different ways, such as in folders and in a column.
    if not class_field and chosen.class_field != training.default_labelling.class_field:
        class_field = tested.field_named(chosen.class_field)
    where = {field: kept for name, kept in chosen.where.items() if (field := spellings.get(name.casefold()))}
    group_field = group_field or (own.group_field if chosen.group_field else "")
    # Files that are all called like cat_1 open unlabelled, but as test data they are of that class.
    class_field = class_field or own.class_field or spellings.get(FILE_NAME, "")
    tested = tested.with_labelling(Labelling(class_field, group_field, where=where))
    tested = cleaned(tested, chosen.cleaning.rules(), progress.silent())
    require_classes(tested)
    found = tested.classes
    tested = as_classes_of(training, tested, training.classes[-1] if catch_all else "")
    if catch_all and not (tested.targets == 0).any() and len(found) > 1:
        text = f"{tested.name} has no class called '{training.classes[0]}'. Which of {listed(found)} is good?"
        fix = SetOption("normal", tuple(found), advice="Say so with {flag}.")
        raise KlguiError(text, "no_normal_class", fix)
    if unknown := sorted({sample.label for sample in tested.samples} - tested.tree.all_labels() - {""}):
        text = f"{tested.name} has classes that {training.name} cannot teach: {listed(unknown)}."
        raise KlguiError(text, "unsuited_test_data")
    if not (tested.targets >= 0).any():
        raise KlguiError(f"{tested.name} has no sample of the classes in use.", "unsuited_test_data")
    return tested


def as_classes_of(training: Dataset, tested: Dataset, otherwise: str = "") -> Dataset:
    """With the training data's tree, and its spelling of the labels. Others become `otherwise`, if given."""
    known = training.tree.all_labels()
    spelling = {label.casefold(): label for label in known}
    corrections = {
        sample.name: label
        for sample in tested.samples
        if sample.label not in known and (label := spelling.get(sample.label.casefold()))
    }
    tree = training.tree
    if otherwise:  # in the tree, since a correction would count as the user's
        others = sorted({s.label for s in tested.samples if s.label and s.label.casefold() not in spelling})
        leaves = (
            structs.replace(leaf, labels=(*leaf.labels, *others)) if leaf.name == otherwise else leaf
            for leaf in tree.children
        )
        tree = structs.replace(tree, children=tuple(leaves))
    labelling = tested.labelling
    spelled = structs.replace(labelling, corrections=labelling.corrections | corrections)
    return tested.with_labelling(spelled).with_tree(tree)


def lost_order(dataset: Dataset) -> Diagnostic:
    """For new data without the time column that ordered the rows of the training data."""
    text = f"{dataset.name} has no time column, so its rows are taken in the order of the file."
    return warning("lost_order", text, ChooseColumn("time", advice="If it has one, name it with {flag}."))


def _stated_units(dataset: Dataset, known: ImportPlan, source: DataSource) -> dict[str, str]:
    """A unit that was given for the training data must not overrule another one that new data states."""
    found = {}
    for role, setting in (("x", LENGTH_UNIT), ("time", TIME_UNIT)):
        old, new = (known_unit(split_header(own.get(role, ""))[1]) for own in (known.roles, dataset.roles))
        given = setting.key not in source.settings and setting.read(known.source.settings)
        if given and new and new in setting.choices and new not in (given, old):
            found[setting.key] = new
    return found


def _require_alike(dataset: Dataset, kind: str | None, dimensions: tuple[Dimension, ...]) -> None:
    if dataset.kind != kind:
        raise KlguiError(
            f"{dataset.name} holds {dataset.kind}, but the training data held {kind}.", "unsuited_data"
        )
    own = Extractor.of(dataset, {}).dimensions
    if [one.name.casefold() for one in own] != [one.name.casefold() for one in dimensions]:
        raise KlguiError(
            f"{dataset.name} has the dimensions {listed(d.name for d in own)}, but the training data had "
            f"{listed(d.name for d in dimensions)}. Give it the same columns.",
            "unsuited_data",
        )
    for found, wanted in zip(own, dimensions, strict=True):
        if found in dataset.measured and found.unit != wanted.unit:
            raise KlguiError(
                f"In {dataset.name}, {wanted.name} is in {found.unit or 'no stated unit'}, but in the "
                f"training data it was in {wanted.unit or 'no stated unit'}. Give it the same unit.",
                "unsuited_data",
            )


def _filtered(dataset: Dataset, extractor: Extractor, progress: Progress) -> Dataset:
    feature = extractor.declaration
    dimensions = feature.dimensions(dataset, extractor.settings)
    removed = Counter(dataset.removed)
    kept, skipped = [], list(dataset.skipped)
    for sample in progress.each(dataset.samples):
        bag = feature.bag(sample.content, extractor.settings)
        left = np.ones(len(bag), bool)
        for limits in extractor.ranges:
            place, low, high = limits
            dropped = left & outside(bag, limits)
            removed[f"{dimensions[place].name} outside {low:g} to {high:g}"] += int(dropped.sum())
            left &= ~dropped
        if left.any():
            kept.append(sample)
        else:
            skipped.append(Skipped(sample.name, "none of its rows lies within the range filters"))
    if not kept:
        raise KlguiError(
            f"No row of {dataset.name} lies within the range filters. Widen the setting ranges.",
            "unsuited_data",
        )
    filtered = replace(dataset, samples=tuple(kept), skipped=tuple(skipped), removed=dict(removed))
    return filtered.with_default_labelling()
