"""What a project remembers of a data set: enough to show results without it, and to notice changes."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal, NoReturn

import numpy as np
from msgspec import Struct

from klgui.core.diagnostics import Diagnostic
from klgui.core.errors import KlguiError
from klgui.core.parameters import Value
from klgui.core.text import counted
from klgui.data.dataset import Dataset, DataSource, Dimension, Kind, Piece, Sample
from klgui.data.labelling import Labelling


@dataclass(frozen=True, slots=True)
class MissingContent:
    """Stands in for the content of a sample whose file is gone or has changed."""

    digest: str

    def pixels(self, size: int | None, colour: bool) -> np.ndarray:
        self._refuse()

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        self._refuse()

    def _refuse(self) -> NoReturn:
        text = "This needs the data that the run was made on, which is gone or has changed."
        raise KlguiError(text, "missing_data")


def is_whole(dataset: Dataset) -> bool:
    return not any(isinstance(sample.content, MissingContent) for sample in dataset.samples)


class DatasetManifest(Struct, frozen=True, kw_only=True):
    name: str
    kind: Kind
    source: DataSource
    source_digest: str
    resolved_settings: dict[str, Value]
    roles: dict[str, str]
    measured: tuple[Dimension, ...]
    diagnostics: tuple[Diagnostic, ...]
    default_labelling: Labelling
    # Columns, with an entry for each sample.
    names: tuple[str, ...]
    digests: tuple[str, ...]  # of the contents, to tell which samples differ once the source does
    parts: tuple[Literal["train", "test"] | None, ...]
    fields: dict[str, tuple[str, ...]]
    pieces: tuple[Piece, ...] = ()  # empty where the samples are whole
    bout_field: str = ""

    def __post_init__(self) -> None:
        columns = (self.digests, self.parts, self.pieces or self.names, *self.fields.values())
        if not self.names or any(len(column) != len(self.names) for column in columns):
            raise ValueError("its list of samples is incomplete")

    @classmethod
    def of(cls, dataset: Dataset) -> DatasetManifest:
        samples = dataset.samples
        return cls(
            name=dataset.name,
            kind=dataset.kind,
            source=dataset.source,
            source_digest=dataset.source_digest,
            resolved_settings=dict(dataset.resolved_settings),
            roles=dataset.roles,
            measured=dataset.measured,
            diagnostics=dataset.import_diagnostics,
            default_labelling=dataset.default_labelling,
            names=tuple(sample.name for sample in samples),
            digests=tuple(sample.as_read.digest for sample in samples),
            parts=tuple(sample.part for sample in samples),
            fields={name: tuple(s.fields.get(name, "") for s in samples) for name in dataset.fields},
            pieces=tuple(sample.piece for sample in samples if sample.piece),
            bout_field=dataset.bout_field,
        )

    def dataset(self, found: Dataset | None) -> Dataset:
        """The data as it was, with the contents that are still among those `found`. It needs a labelling."""
        samples = found.samples if found else ()
        known = zip(self._digests_of(found), samples, strict=True) if found else ()
        contents = {digest: sample.as_read for digest, sample in known}
        fields_now = {sample.name: sample.fields for sample in samples}
        rebuilt = []
        for place, (name, digest) in enumerate(zip(self.names, self.digests, strict=True)):
            fields = {
                **fields_now.get(name, {}),
                **{key: column[place] for key, column in self.fields.items()},
            }
            content = contents.get(digest) or MissingContent(digest)
            filled, piece = (
                {k: v for k, v in fields.items() if v},
                self.pieces[place] if self.pieces else None,
            )
            rebuilt.append(Sample(name, content, filled, self.parts[place], piece=piece))
        return Dataset(
            name=self.name,
            kind=self.kind,
            samples=tuple(rebuilt),
            source=found.source if found else self.source,
            source_digest=self.source_digest,
            default_labelling=self.default_labelling,
            resolved_settings=self.resolved_settings,
            roles=self.roles,
            measured=self.measured,
            import_diagnostics=self.diagnostics,
            files=found.files if found else (),
            sheet=found.sheet if found else None,
            bout_field=self.bout_field,
            sources=found.sources if found else {},
        )

    def shares_samples(self, found: Dataset) -> bool:
        names, digests = set(self.names), set(self.digests)
        return any(sample.name in names or sample.as_read.digest in digests for sample in found.samples)

    def changes(self, found: Dataset, labelling: Labelling) -> str:
        """What differs that matters under the labelling, in a few words; empty if nothing does."""
        used = [
            name
            for name in (labelling.class_field, labelling.group_field, *labelling.where)
            if name in self.fields
        ]
        columns = zip(self.digests, *(map(str.casefold, self.fields[name]) for name in used), strict=True)
        old = dict(zip(self.names, columns, strict=True))
        new = {
            sample.name: (digest, *(sample.fields.get(name, "").casefold() for name in used))
            for sample, digest in zip(found.samples, self._digests_of(found), strict=True)
            # A new sample without a label takes no part in any run.
            if sample.name in old
            or labelling.class_field in sample.fields
            or labelling.class_field not in found.fields
        }
        counts = {
            "added": len(new.keys() - old.keys()),
            "removed": len(old.keys() - new.keys()),
            "altered": sum(old[name] != new[name] for name in old.keys() & new.keys()),
        }
        words = ", ".join(f"{counted(count, 'sample')} {how}" for how, count in counts.items() if count)
        return words or ("" if list(old) == list(new) else "the samples are in another order")

    def _digests_of(self, found: Dataset) -> tuple[str, ...]:
        """The same bytes, read in the same way, are the same samples, however a machine rounds."""
        if self.source_digest and found.source_digest == self.source_digest:
            return self.digests
        return tuple(sample.as_read.digest for sample in found.samples)
