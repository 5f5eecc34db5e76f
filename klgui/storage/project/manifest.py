"""What a project remembers of a data set: enough to show results without it, and to notice changes."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from klgui.core.diagnostics import Diagnostic
from klgui.core.errors import KlguiError
from klgui.core.text import counted
from klgui.data.dataset import Dataset, Kind, Sample
from klgui.data.labelling import Labelling
from klgui.data.plan import ImportPlan
from klgui.data.samples import Piece
from klgui.data.transfer_labels import fields_of


@dataclass(frozen=True, slots=True)
class MissingContent:
    """Stands in for the content of a sample whose file is gone or has changed."""

    digest: str

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        text = "This needs the data that the run was made on, which is gone or has changed."
        raise KlguiError(text, "missing_data")


def is_whole(dataset: Dataset) -> bool:
    return not any(isinstance(sample.content, MissingContent) for sample in dataset.samples)


class DatasetManifest(Struct, frozen=True, kw_only=True):
    name: str
    kind: Kind
    plan: ImportPlan
    source_digest: str
    diagnostics: tuple[Diagnostic, ...]
    default_labelling: Labelling
    # Columns, with an entry for each sample.
    names: tuple[str, ...]
    digests: tuple[str, ...]  # of the contents, to tell which differ once the source does; empty if not known
    parts: tuple[Literal["train", "test"] | None, ...]
    fields: dict[str, tuple[str, ...]]
    pieces: tuple[Piece, ...] = ()  # empty where the samples are whole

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
            plan=dataset.plan,
            source_digest=dataset.source_digest,
            diagnostics=dataset.import_diagnostics,
            default_labelling=dataset.default_labelling,
            names=tuple(sample.name for sample in samples),
            digests=tuple(sample.as_read.digest for sample in samples),
            parts=tuple(sample.part for sample in samples),
            fields={name: tuple(s.fields.get(name, "") for s in samples) for name in dataset.fields},
            pieces=tuple(sample.piece for sample in samples if sample.piece),
        )

    def dataset(self, found: Dataset | None) -> Dataset:
        """The data as it was, with the contents that are still among those `found`. It needs a labelling."""
        samples = found.samples if found else ()
        known = zip(self._digests_of(found), samples, strict=True) if found else ()
        contents = {digest or sample.name: sample.as_read for digest, sample in known}
        by_name, rebuilt = {sample.name: sample for sample in samples}, []
        for place, (name, digest) in enumerate(zip(self.names, self.digests, strict=True)):
            now = by_name.get(name)
            fields = {**(now.fields if now else {}), **{key: own[place] for key, own in self.fields.items()}}
            content = contents.get(digest or name) or MissingContent(digest)
            given = {key: value for key, value in fields.items() if value}
            part = self.parts[place] or (now.part if now else None)
            piece = self.pieces[place] if self.pieces else None
            rebuilt.append(Sample(name, content, given, part, piece=piece))
        return Dataset(
            name=self.name,
            kind=self.kind,
            samples=tuple(rebuilt),
            plan=replace(self.plan, source=found.source) if found else self.plan,
            source_digest=self.source_digest,
            default_labelling=self.default_labelling,
            import_diagnostics=self.diagnostics,
            files=found.files if found else {},
            sheet=found.sheet if found else None,
            sources=found.sources if found else {},
            added=found.added if found else {},
        )

    def shares_samples(self, found: Dataset) -> bool:
        names, digests = set(self.names), set(self.digests)
        return any(sample.name in names or sample.as_read.digest in digests for sample in found.samples)

    def changes(self, found: Dataset, labelling: Labelling) -> str:
        """What differs that matters under the labelling, in a few words; empty if nothing does."""
        used = [name for name in fields_of(labelling) if name in self.fields]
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
        unknown = {name for name, digest in zip(self.names, self.digests, strict=True) if not digest}
        return tuple("" if sample.name in unknown else sample.as_read.digest for sample in found.samples)
