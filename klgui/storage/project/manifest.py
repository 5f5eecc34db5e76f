"""What a project remembers of a data set: enough to show results without it, and to notice changes."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, NoReturn

import numpy as np
from msgspec import Struct, field

from klgui.core.diagnostics import note
from klgui.core.errors import KlguiError
from klgui.core.parameters import Value
from klgui.core.text import counted
from klgui.data.dataset import Dataset, DataSource, Dimension, Kind, Sample
from klgui.data.labelling import Labelling


@dataclass(frozen=True, slots=True)
class MissingContent:
    """Stands in for the content of a sample whose file is gone or has changed."""

    digest: str

    def pixels(self, size: int | None, colour: bool) -> np.ndarray:
        self._refuse()

    def __getattr__(self, name: str) -> Any:
        if name in ("values", "position", "time", "step", "piece", "height"):
            self._refuse()
        raise AttributeError(name)

    def _refuse(self) -> NoReturn:
        raise KlguiError(
            "This needs the data that the run was made on, which is gone or has changed.", "missing_data"
        )


def is_whole(dataset: Dataset) -> bool:
    return not any(isinstance(sample.content, MissingContent) for sample in dataset.samples)


class DatasetManifest(Struct, frozen=True):
    name: str
    kind: Kind
    source: DataSource
    resolved_settings: dict[str, Value] = field(name="settled")
    measured: tuple[Dimension, ...]
    notes: tuple[str, ...]
    samples: tuple[tuple[str, str, str], ...]  # name, label, digest of the content

    @classmethod
    def of(cls, dataset: Dataset) -> DatasetManifest:
        samples = tuple((sample.name, sample.label, sample.content.digest) for sample in dataset.samples)
        resolved_settings = dict(dataset.resolved_settings)
        return cls(
            dataset.name,
            dataset.kind,
            dataset.source,
            resolved_settings,
            dataset.measured,
            dataset.notes,
            samples,
        )

    def dataset(self, found: Dataset | None) -> Dataset:
        """The data as it was, with the contents that are still among those `found`. It needs a tree."""
        by_name = {sample.name: sample for sample in found.samples} if found else {}
        contents = {sample.content.digest: sample.content for sample in by_name.values()}
        samples = tuple(
            replace(
                by_name.get(name) or Sample(name, MissingContent(digest), {"label": label}),
                label=label,
                content=contents.get(digest) or MissingContent(digest),
            )
            for name, label, digest in self.samples
        )
        source = found.source if found else self.source
        return Dataset(
            name=self.name,
            kind=self.kind,
            samples=samples,
            source=source,
            labelling=found.labelling if found else Labelling("label"),
            resolved_settings=self.resolved_settings,
            measured=self.measured,
            import_diagnostics=tuple(note("saved_text", text) for text in self.notes),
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
