"""Opening data: reading it, then leaving out the samples that have nothing to measure."""

from collections import Counter
from dataclasses import replace
from typing import Any, cast

import msgspec
import numpy as np

from klgui.core.diagnostics import note
from klgui.core.errors import KlguiError
from klgui.core.parameters import Parameter, Settings
from klgui.core.presets import PRESET, with_preset
from klgui.core.progress import Progress
from klgui.core.text import listed
from klgui.data import load
from klgui.data.dataset import Dataset, DataSource, Dimension, Observations, Skipped
from klgui.features.extractor import Extractor
from klgui.features.selection import RANGES, outside

PARAMETERS: tuple[Parameter[Any], ...] = (*load.PARAMETERS, RANGES)


def open_data(source: DataSource, progress: Progress) -> Dataset:
    """Read the data. A `preset` among the source's settings brings the paper's import settings."""
    settings = with_preset(source.settings)
    dataset = load.load(msgspec.structs.replace(source, settings=settings), progress.part(0.0, 0.9))
    filters = {key: settings[key] for key in (RANGES.key, PRESET.key) if key in settings}
    dataset = replace(dataset, source=source, resolved_settings={**dataset.resolved_settings, **filters})
    extractor = Extractor.of(dataset, {})
    return _filtered(dataset, extractor, progress.part(0.9, 1.0)) if extractor.ranges else dataset


def open_like(
    source: DataSource, known: DataSource, resolved_settings: Settings, progress: Progress
) -> Dataset:
    """Open new data as the `known` data was opened, with the settings that were resolved from it."""
    settings = {**known.settings, **resolved_settings, **source.settings}
    columns = {**known.columns, **source.columns}
    if not source.labelled and "label" not in source.columns:
        columns.pop("label", None)
    level = source.level or known.level
    return open_data(DataSource(source.location, columns, settings, level, source.labelled), progress)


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
        replace(sample, content=_with_columns(cast(Observations, sample.content), order))
        for sample in dataset.samples
    )
    unused = [dimension.name for place, dimension in enumerate(own) if place not in order]
    notes = (
        [note("extra_columns", f"Not used, since the training data lacked them: {listed(unused)}.")]
        if unused
        else []
    )
    return replace(
        dataset,
        samples=samples,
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
