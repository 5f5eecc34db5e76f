"""What a project remembers of a data set: enough to show results without it, and to notice changes."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, NoReturn

import numpy as np
from msgspec import Struct

from klgui.core.errors import KlguiError
from klgui.core.parameters import Value
from klgui.core.text import counted
from klgui.data.dataset import Dataset, DataSource, Dimension, Kind, Sample
from klgui.data.tree import ClassTree


@dataclass(frozen=True, slots=True)
class Absent:
    """Stands in for the content of a sample whose file is gone or has changed."""

    digest: str

    def pixels(self, size: int | None, colour: bool) -> np.ndarray:
        self._refuse()

    def __getattr__(self, name: str) -> Any:
        if name in ("values", "position", "time", "step", "piece", "height"):
            self._refuse()
        raise AttributeError(name)

    def _refuse(self) -> NoReturn:
        raise KlguiError("This needs the data that the run was made on, which is gone or has changed.")


def is_whole(dataset: Dataset) -> bool:
    return not any(isinstance(sample.content, Absent) for sample in dataset.samples)


class Outline(Struct, frozen=True):
    name: str
    kind: Kind
    source: DataSource
    settled: dict[str, Value]
    measured: tuple[Dimension, ...]
    notes: tuple[str, ...]
    samples: tuple[tuple[str, str, str], ...]  # name, label, digest of the content

    @classmethod
    def of(cls, dataset: Dataset) -> Outline:
        samples = tuple((sample.name, sample.label, sample.content.digest) for sample in dataset.samples)
        settled = dict(dataset.settled)
        return cls(
            dataset.name, dataset.kind, dataset.source, settled, dataset.measured, dataset.notes, samples
        )

    def dataset(self, found: Dataset | None) -> Dataset:
        """The data as it was, with the contents that are still among those `found`. It needs a tree."""
        by_name = {sample.name: sample for sample in found.samples} if found else {}
        contents = {sample.content.digest: sample.content for sample in by_name.values()}
        samples = tuple(
            replace(
                by_name.get(name) or Sample(name, label, Absent(digest)),
                label=label,
                content=contents.get(digest) or Absent(digest),
            )
            for name, label, digest in self.samples
        )
        source = found.source if found else self.source
        return Dataset(
            self.name, self.kind, samples, ClassTree(), source, self.settled, self.measured, notes=self.notes
        )

    def shares_samples(self, found: Dataset) -> bool:
        names, _, digests = map(set, zip(*self.samples, strict=True))
        return any(sample.name in names or sample.content.digest in digests for sample in found.samples)

    def changes(self, found: Dataset) -> str:
        """In a few words; empty if there are none."""
        old = {name: (label.casefold(), digest) for name, label, digest in self.samples}
        new = {s.name: (s.label.casefold(), s.content.digest) for s in found.samples}
        counts = {
            "added": len(new.keys() - old.keys()),
            "removed": len(old.keys() - new.keys()),
            "altered": sum(old[name] != new[name] for name in old.keys() & new.keys()),
        }
        words = ", ".join(f"{counted(count, 'sample')} {how}" for how, count in counts.items() if count)
        return words or ("" if list(old) == list(new) else "the samples are in another order")
