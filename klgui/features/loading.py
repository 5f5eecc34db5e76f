"""Opening data: reading it, then leaving out the samples that have nothing to measure."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, cast

import msgspec
import numpy as np
from msgspec import structs

from klgui.core.cache import digest, file_digest
from klgui.core.diagnostics import ChooseColumn, Diagnostic, note, warning
from klgui.core.errors import KlguiError
from klgui.core.parameters import Parameter, Settings
from klgui.core.presets import PRESET, with_preset
from klgui.core.progress import Progress
from klgui.core.text import listed
from klgui.data import demos, load
from klgui.data.dataset import Dataset, DataSource, Dimension, Observations, Skipped
from klgui.data.field_choice import require_classes
from klgui.data.labelling import Labelling
from klgui.data.labels.names import FILE_NAME
from klgui.data.tables.settings import CHANNELS, join_names
from klgui.features.cleaning import cleaned
from klgui.features.extractor import Extractor
from klgui.features.selection import RANGES, outside

PARAMETERS: tuple[Parameter[Any], ...] = (*load.PARAMETERS, RANGES)

# The first names a path, and the second shows in the measured columns.
_NOT_OF_CONTENT = ("label_table", CHANNELS.key)


def open_data(source: DataSource, progress: Progress, need_classes: bool = True) -> Dataset:
    """Read the data. A `preset` among the source's settings brings the paper's import settings.

    Labelled data in which no field is the class is refused, unless the caller does not `need_classes`.
    """
    settings = with_preset(source.settings)
    dataset = load.load(msgspec.structs.replace(source, settings=settings), progress.part(0.0, 0.9))
    filters = {key: settings[key] for key in (RANGES.key, PRESET.key) if key in settings}
    dataset = replace(dataset, source=source, resolved_settings={**dataset.resolved_settings, **filters})
    extractor = Extractor.of(dataset, {})
    if extractor.ranges:
        dataset = _filtered(dataset, extractor, progress.part(0.9, 1.0))
    if need_classes and source.labelled:
        require_classes(dataset)
    return replace(dataset, source_digest=_source_digest(dataset))


def _source_digest(dataset: Dataset) -> str:
    """Of the bytes and of how they were read, since resampled numbers differ between machines."""
    if dataset.source.location.startswith(demos.PREFIX):
        origin = [dataset.source.location.casefold(), str(demos.REVISION)]
    elif dataset.kind == "images":
        origin = [sample.content.digest for sample in dataset.samples]
    else:
        origin = [file_digest(path) for path in dataset.files]
    settings = {**dataset.source.settings, **dataset.resolved_settings}
    how = sorted((key, value) for key, value in settings.items() if key not in _NOT_OF_CONTENT)
    roles = sorted((role, header) for role, header in dataset.roles.items() if role not in ("label", "group"))
    names = [sample.name for sample in dataset.samples]
    return (
        digest(origin, how, roles, [dimension.name for dimension in dataset.measured], names)
        if origin
        else ""
    )


def source_like(source: DataSource, known: DataSource, resolved_settings: Settings) -> DataSource:
    """To read new data as the `known` data was read, with the settings that were resolved from it."""
    settings = {**known.settings, **resolved_settings, **source.settings}
    columns = {**known.columns, **source.columns}
    if not source.labelled and "label" not in source.columns:
        columns.pop("label", None)
    return DataSource(source.location, columns, settings, source.level or known.level, source.labelled)


def pinned(
    source: DataSource, resolved_settings: Settings, roles: Mapping[str, str], measured: Sequence[Dimension]
) -> DataSource:
    """The source with what a reading of it resolved, so that nothing of that is guessed again."""
    channels = {CHANNELS.key: join_names(dimension.name for dimension in measured)} if measured else {}
    columns, settings = {**roles, **source.columns}, {**source.settings, **resolved_settings, **channels}
    return msgspec.structs.replace(source, columns=columns, settings=settings)


def open_conformed(
    source: DataSource, kind: str, dimensions: tuple[Dimension, ...], progress: Progress
) -> Dataset:
    """New data with these dimensions. It may have no classes."""
    dataset = open_data(source, progress, need_classes=False)
    # A column that was measured in training may pass for a field or a counter here.
    if kind == dataset.kind == "table" and not set(dimensions) <= set(dataset.measured):
        with suppress(KlguiError):
            dataset = open_data(pinned(source, {}, {}, dimensions), progress, need_classes=False)
    return conformed(dataset, kind, dimensions)


def open_test_data(source: DataSource, training: Dataset, progress: Progress) -> Dataset:
    """Read as `training` was, with its dimensions, its class field, its filters and its tree."""
    like = source_like(source, training.source, training.resolved_settings)
    tested = open_conformed(like, training.kind, Extractor.of(training, {}).dimensions, progress)
    chosen, own = training.labelling, tested.labelling
    spellings = {name.casefold(): name for name in tested.fields}
    class_field, group_field = (
        spellings.get(name.casefold()) for name in (chosen.class_field, chosen.group_field)
    )
    # Two sources may hold their classes in different ways, such as in folders and in a column.
    if not class_field and chosen.class_field != training.default_labelling.class_field:
        class_field = tested.field_named(chosen.class_field)
    where = {
        spellings[name.casefold()]: kept
        for name, kept in chosen.where.items()
        if name.casefold() in spellings
    }
    group_field = group_field or (own.group_field if chosen.group_field else "")
    # Files that are all called like cat_1 open unlabelled, but as test data they are of that class.
    class_field = class_field or own.class_field or spellings.get(FILE_NAME, "")
    tested = tested.with_labelling(Labelling(class_field, group_field, where=where))
    tested = cleaned(tested, chosen.cleaning.rules(), progress.silent())
    require_classes(tested)
    tested = as_classes_of(training, tested)
    if unknown := sorted({sample.label for sample in tested.samples} - training.tree.all_labels() - {""}):
        text = f"{tested.name} has classes that {training.name} cannot teach: {listed(unknown)}."
        raise KlguiError(text, "unsuited_test_data")
    if not (tested.targets >= 0).any():
        raise KlguiError(f"{tested.name} has no sample of the classes in use.", "unsuited_test_data")
    return tested


def as_classes_of(training: Dataset, tested: Dataset) -> Dataset:
    """With the training data's tree, and its spelling of the labels."""
    known = training.tree.all_labels()
    spelling = {label.casefold(): label for label in known}
    corrections = {
        sample.name: spelling[sample.label.casefold()]
        for sample in tested.samples
        if sample.label not in known and sample.label.casefold() in spelling
    }
    labelling = tested.labelling
    spelled = msgspec.structs.replace(labelling, corrections=labelling.corrections | corrections)
    return tested.with_labelling(spelled).with_tree(training.tree)


def lost_order(dataset: Dataset) -> Diagnostic:
    """For new data without the time column that ordered the rows of the training data."""
    text = f"{dataset.name} has no time column, so its rows are taken in the order of the file."
    return warning("lost_order", text, ChooseColumn("time", advice="If it has one, name it with {flag}."))


def conformed(dataset: Dataset, kind: str, dimensions: tuple[Dimension, ...]) -> Dataset:
    """New data with the dimensions of the training data, in their order; an error where it differs."""
    if dataset.kind != kind:
        raise KlguiError(
            f"{dataset.name} holds {dataset.kind}, but the training data held {kind}.", "unsuited_data"
        )
    own = Extractor.of(dataset, {}).dimensions
    places = {dimension.name.casefold(): place for place, dimension in enumerate(own)}
    order = [places.get(dimension.name.casefold(), -1) for dimension in dimensions]
    if -1 in order or (kind != "table" and len(own) != len(dimensions)):
        raise KlguiError(
            f"{dataset.name} has the dimensions {listed(d.name for d in own)}, but the training data had "
            f"{listed(d.name for d in dimensions)}. Give it the same columns.",
            "unsuited_data",
        )
    for wanted, place in zip(dimensions, order, strict=True):
        if own[place].unit != wanted.unit:
            raise KlguiError(
                f"In {dataset.name}, {wanted.name} is in {own[place].unit or 'no stated unit'}, but in the "
                f"training data it was in {wanted.unit or 'no stated unit'}. Give it the same unit.",
                "unsuited_data",
            )
    if order == list(range(len(own))):
        return dataset
    samples = tuple(
        structs.replace(sample, content=_with_columns(cast(Observations, sample.content), order))
        for sample in dataset.samples
    )
    sources = {
        name: structs.replace(sample, content=_with_columns(cast(Observations, sample.content), order))
        for name, sample in dataset.sources.items()
    }
    unused = [dimension.name for place, dimension in enumerate(own) if place not in order]
    notes = (
        [note("extra_columns", f"Not used, since the training data lacked them: {listed(unused)}.")]
        if unused
        else []
    )
    return replace(
        dataset,
        samples=samples,
        sources=sources,
        measured=dimensions,
        import_diagnostics=(*dataset.import_diagnostics, *notes),
    )


def _with_columns(content: Observations, order: list[int]) -> Observations:
    return replace(content, values=content.values[:, order])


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
