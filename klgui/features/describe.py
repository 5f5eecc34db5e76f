"""The summary of a data set: its classes, its dimensions and what was left out."""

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


def describe(dataset: Dataset, settings: Settings, progress: Progress) -> Description:
    extractor = Extractor.of(dataset, settings)
    batch = Batch.of_dataset(dataset)
    key = digest("moments", batch.key, extractor)
    known = memory.get(key, extractor.on_images)
    if known is None:
        known = {"moments": np.array(batch.map_bags(extractor, _moments, progress.part(0, 1, "Measuring")))}
        memory.put(key, known, extractor.on_images)
    used = (
        dataset.targets >= 0
        if dataset.classes
        else np.array([not sample.excluded for sample in dataset.samples])
    )
    counts, means, scatter = known["moments"][used].transpose(1, 0, 2)
    total = counts.sum(0)
    mean = (counts * means).sum(0) / np.maximum(total, 1)
    std = np.sqrt((scatter + counts * (means - mean) ** 2).sum(0) / np.maximum(total, 1))
    dimensions = [
        DimensionSummary(d.name, d.unit, float(m) if n else None, float(s) if n else None, d.caption)
        for d, n, m, s in zip(extractor.dimensions, total, mean, std, strict=True)
    ]
    per_class = dataset.counts()
    return Description(
        dataset.kind,
        int(used.sum()),
        {name: per_class[name] for name in dataset.classes},
        dimensions,
        list(dataset.skipped),
        dict(dataset.removed),
        list(dataset.notes),
    )


def _moments(bag: np.ndarray) -> np.ndarray:
    """Per dimension: how many values, their mean, and their summed squares about it."""
    values = np.array(bag.T, dtype=np.float64, order="C")
    missing = np.isnan(values)
    counts = len(bag) - np.count_nonzero(missing, axis=1) if missing.any() else np.full(len(values), len(bag))
    values[missing] = 0.0
    means = values.sum(1) / np.maximum(counts, 1)
    values -= means[:, None]
    values[missing] = 0.0
    return np.array([counts, means, np.einsum("dn,dn->d", values, values)])
