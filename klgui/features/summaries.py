"""A row for each sample: its class, group, fields and a few numbers that sum it up."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from klgui.core.parameters import Settings
from klgui.core.progress import Progress
from klgui.data.dataset import Dataset, Dimension, Sample
from klgui.data.labelling import FILE, ORIGIN
from klgui.features.describe import moments
from klgui.features.extractor import Extractor
from klgui.features.track_numbers import NUMBERS, TrackNumbers
from klgui.features.zones import visits, zone_numbers

_ROWS = Dimension("rows", "", "Rows")


@dataclass(frozen=True, eq=False)
class SampleTable:
    dataset: Dataset
    columns: tuple[Dimension, ...]
    values: np.ndarray  # (all samples, columns); NaN where undefined

    @classmethod
    def of(cls, dataset: Dataset, settings: Settings, progress: Progress) -> "SampleTable":
        """The mean of each dimension, after a track's size and shape or a table's number of rows."""
        extractor = Extractor.of(dataset, settings)
        counts, means, _ = moments(dataset, extractor, progress).transpose(1, 0, 2)
        columns = [Dimension(f"mean_{d.name}", d.unit, f"{d.caption}, mean") for d in extractor.dimensions]
        values = np.where(counts > 0, means, np.nan)
        contents: list[Any] = [sample.content for sample in dataset.samples]
        if dataset.kind == "images":
            return cls(dataset, tuple(columns), values)
        if dataset.kind == "table":
            rows = [len(content.values) for content in contents]
            return cls(dataset, (_ROWS, *columns), np.column_stack([rows, values]))
        numbers = [TrackNumbers.of(contents, progress.silent()).values, visits(dataset, progress.silent())]
        own = dataset.base_units.applied([*NUMBERS, *dict(zone_numbers(dataset))])
        return cls(dataset, (*own, *columns), np.hstack([*numbers, values]))

    def records(self) -> list[dict[str, Any]]:
        """As the command line's JSON gives them, without the samples that are excluded."""
        names = [column.name for column in self.columns]
        return [
            {
                "sample": sample.name,
                "label": name or None,
                ORIGIN: origin or None,
                "group": sample.group,
                "fields": dict(sample.fields),
                "summary": dict(zip(names, values, strict=True)),
            }
            for sample, name, origin, values in self._entries()
        ]

    def rows(self) -> Iterator[list[object]]:
        """For a CSV file, header first. A field called `label` or `group` shows once if it has that role."""
        chosen = self.dataset.labelling
        shown = {"label": chosen.class_field, "group": chosen.group_field}
        fields = [
            name for name in self.dataset.fields if shown.get(name.casefold()) != name and name != ORIGIN
        ]
        marked = int(any(origin not in ("", FILE) for origin in self.dataset.origins))
        headers = (f"{name} (field)" if name.casefold() in ("sample", *shown) else name for name in fields)
        yield ["sample", "label", "group", *[ORIGIN] * marked, *headers, *map(Dimension.header, self.columns)]
        for sample, name, origin, values in self._entries():
            facts = (sample.fields.get(field, "") for field in fields)
            numbers = ("" if np.isnan(value) else value for value in values)
            yield [sample.name, name, sample.group or "", *[origin] * marked, *facts, *numbers]

    def _entries(self) -> Iterator[tuple[Sample, str, str, list[float]]]:
        classes = {label: leaf.name for leaf in self.dataset.tree.leaves() for label in leaf.labels}
        entries = zip(self.dataset.samples, self.dataset.origins, self.values.tolist(), strict=True)
        for sample, origin, values in entries:
            if not sample.excluded:
                yield sample, classes.get(sample.label, ""), origin, values


def sample_numbers(
    dataset: Dataset, settings: Settings, progress: Progress
) -> tuple[list[Dimension], np.ndarray]:
    """The columns of `SampleTable` with each mean under its dimension's own name, and then the spreads."""
    table, extractor = SampleTable.of(dataset, settings, progress), Extractor.of(dataset, settings)
    own = {f"mean_{dimension.name}": dimension for dimension in extractor.dimensions}
    columns = [own.get(column.name, column) for column in table.columns]
    counts, _, squares = moments(dataset, extractor, progress.silent()).transpose(1, 0, 2)
    if counts.max(initial=0) < 2:
        kept = [place for place, column in enumerate(columns) if column is not _ROWS]
        return [columns[place] for place in kept], table.values[:, kept]
    columns += [Dimension(f"sd_{d.name}", d.unit, f"{d.caption}, spread") for d in extractor.dimensions]
    spreads = np.sqrt(np.where(counts > 1, squares / np.maximum(counts - 1, 1), np.nan))
    return columns, np.hstack([table.values, spreads])
