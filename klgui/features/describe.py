"""The summary of a data set: its classes, its dimensions and what was left out."""

from typing import Any

import numpy as np
from msgspec import Struct

from klgui.core import memory
from klgui.core.cache import digest
from klgui.core.parameters import Settings
from klgui.core.progress import Progress
from klgui.data.dataset import Dataset, Skipped
from klgui.features.batch import Batch
from klgui.features.extractor import Extractor


class DimensionSummary(Struct, frozen=True):
    """Mean and standard deviation over all observations; None where there are none."""

    name: str
    unit: str
    mean: float | None
    std: float | None
    title: str


class Description(Struct, frozen=True):
    kind: str
    samples: int
    classes: dict[str, int]
    dimensions: list[DimensionSummary]
    skipped: list[Skipped]
    removed: dict[str, int]
    notes: list[str]
    diagnostics: list[dict[str, Any]]
    unlabelled: int
    excluded: int
    groups: int | None
    fields: dict[str, int]  # each one's number of distinct values
    class_field: str | None
    group_field: str | None


def describe(
    dataset: Dataset, settings: Settings, progress: Progress | None, again: bool = True
) -> Description:
    """With no `progress` nothing is measured, as for a project whose data is gone.

    `again` says that this process may ask again, so that what is measured is worth keeping in memory.
    """
    kept = [sample for sample in dataset.samples if not sample.excluded]
    used = dataset.targets >= 0 if dataset.classes else np.array([not s.excluded for s in dataset.samples])
    per_class = dataset.counts()
    groups = {dataset.samples[index].group for index in np.flatnonzero(used)} - {None}
    return Description(
        kind=dataset.kind,
        samples=int((dataset.targets >= 0).sum()),
        classes={name: per_class[name] for name in dataset.classes},
        dimensions=_summaries(dataset, settings, used, progress, again) if progress else [],
        skipped=list(dataset.skipped),
        removed=dict(dataset.removed),
        notes=list(dataset.notes),
        diagnostics=[found.record() for found in dataset.diagnostics],
        unlabelled=dataset.unlabelled,
        excluded=len(dataset.samples) - len(kept),
        groups=len(groups) or None,
        fields={name: len({s.fields[name] for s in kept if name in s.fields}) for name in dataset.fields},
        class_field=dataset.labelling.class_field or None,
        group_field=dataset.labelling.group_field or None,
    )


def _summaries(
    dataset: Dataset, settings: Settings, used: np.ndarray, progress: Progress, again: bool
) -> list[DimensionSummary]:
    extractor = Extractor.of(dataset, settings)
    counts, means, scatter = moments(dataset, extractor, progress, again)[used].transpose(1, 0, 2)
    total = counts.sum(0)
    mean = (counts * means).sum(0) / np.maximum(total, 1)
    std = np.sqrt((scatter + counts * (means - mean) ** 2).sum(0) / np.maximum(total, 1))
    return [
        DimensionSummary(d.name, d.unit, float(m) if n else None, float(s) if n else None, d.caption)
        for d, n, m, s in zip(extractor.dimensions, total, mean, std, strict=True)
    ]


def moments(dataset: Dataset, extractor: Extractor, progress: Progress, again: bool = True) -> np.ndarray:
    """Shape (all samples, 3, dimensions): each bag's number of values, their mean and summed squares."""
    # The key of many short bags takes a third of the time that measuring them does.
    batch = Batch.of([sample.content for sample in dataset.samples], again or extractor.on_images)
    key = digest("moments", batch.key, extractor)
    known = memory.get(key, extractor.on_images) if batch.key else None
    if known is None:
        measuring = progress.part(0, 1, "Measuring")
        if extractor.keeps_bags:
            known = {"moments": np.concatenate(batch.map_joined(extractor, _joined_moments, measuring))}
        else:
            known = {"moments": np.array(batch.map_bags(extractor, _moments, measuring))}
        if batch.key:
            memory.put(key, known, extractor.on_images)
    return known["moments"]


def _moments(bag: np.ndarray) -> np.ndarray:
    """Per dimension: how many values, their mean, and their summed squares about it."""
    values = np.array(bag.T, dtype=np.float64, order="C")
    counts, missing = np.full(len(values), len(bag)), None
    if np.isnan(sums := values.sum(1)).any():
        missing = np.isnan(values)
        counts -= np.count_nonzero(missing, axis=1)
        values[missing] = 0.0
        sums = values.sum(1)
    means = sums / np.maximum(counts, 1)
    values -= means[:, None]
    if missing is not None:
        values[missing] = 0.0
    return np.array([counts, means, np.einsum("dn,dn->d", values, values)])


def _joined_moments(rows: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The same for bags that lie end to end, shape (bags, 3, dimensions)."""
    owners, found = np.arange(len(lengths)).repeat(lengths), []
    for column in rows.T:
        seen = ~np.isnan(column)
        own, values = owners[seen], column[seen]
        counts = np.bincount(own, minlength=len(lengths))
        means = np.bincount(own, values, len(lengths)) / np.maximum(counts, 1)
        found.append([counts, means, np.bincount(own, (values - means[own]) ** 2, len(lengths))])
    return np.transpose(found)
