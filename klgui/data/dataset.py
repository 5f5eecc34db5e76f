"""A study's data: samples with their fields, a labelling of them, and an account of the reading."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import structs

from klgui.core.cache import digest
from klgui.core.diagnostics import Diagnostic, note, sentences, warning
from klgui.core.errors import KlguiError
from klgui.core.parameters import Settings
from klgui.core.text import counted, listed, natural_key
from klgui.data.cleaning import Cleaning
from klgui.data.editing import edited_contents
from klgui.data.grouping import confounded
from klgui.data.import_log import ImportLog
from klgui.data.labelling import FILE, MODEL, ORIGIN, Labelling
from klgui.data.plan import DataSource, ImportPlan, Units
from klgui.data.samples import NOUNS, Dimension, Kind, Motion, Observations, Picture, Sample, Skipped
from klgui.data.settings import UNSCORED, UNSCORED_FIX
from klgui.data.tree import ClassTree


@dataclass(frozen=True, eq=False, kw_only=True)
class Dataset:
    """All samples that were read, in natural file order. No labelling changes their places."""

    name: str
    kind: Kind
    samples: tuple[Sample, ...]
    plan: ImportPlan
    default_labelling: Labelling = field(default_factory=Labelling)  # what the plan alone gives
    labelling: Labelling = field(default_factory=Labelling)
    skipped: tuple[Skipped, ...] = ()
    removed: dict[str, int] = field(default_factory=dict)  # cause -> rows, within kept samples too
    import_diagnostics: tuple[Diagnostic, ...] = ()
    files: Mapping[Path, str] = field(default_factory=dict)  # each with its digest, or "" if it gave nothing
    sheet: Path | None = None  # the one that was named, or taken in its place
    sources: Mapping[str, Sample] = field(default_factory=dict)  # by name, where the samples are their pieces
    added: Mapping[str, Dataset] = field(default_factory=dict)  # those of `source.added`, each as it was read
    source_digest: str = ""  # of the source's bytes and how they were read; empty for data made in memory

    @property
    def source(self) -> DataSource:
        return self.plan.source

    @property
    def resolved_settings(self) -> Settings:
        return self.plan.resolved

    @property
    def measured(self) -> tuple[Dimension, ...]:
        return self.plan.measured

    @property
    def roles(self) -> dict[str, str]:
        return self.plan.roles

    @property
    def bout_field(self) -> str:
        return self.plan.field_names.bouts

    @property
    def base_units(self) -> Units:
        """Those that its lengths and times are held in."""
        return next((layout.base_units for layout in self.plan.layouts if layout.time_unit), Units())

    @property
    def units(self) -> dict[str, str]:
        """The length_unit and time_unit of the files, for display."""
        found: dict[str, str] = {}
        for layout in self.plan.layouts:
            time = "s" if layout.time_unit == "frames" and layout.frame_rate else layout.time_unit
            own = {"length_unit": layout.length_unit, "time_unit": time}
            found |= {key: unit for key, unit in own.items() if unit}
        return found

    def with_plan(self, **changes: Any) -> Dataset:
        return replace(self, plan=structs.replace(self.plan, **changes))

    def with_account(self, log: ImportLog) -> Dataset:
        """With what a further step left out, and has to tell."""
        said = tuple(dict.fromkeys([*self.import_diagnostics, *log.diagnostics]))
        removed = dict(Counter(self.removed) + log.removed)
        return replace(self, skipped=(*self.skipped, *log.skipped), removed=removed, import_diagnostics=said)

    def with_labelling(self, labelling: Labelling) -> Dataset:
        """The same samples under other labels, groups, exclusions and edits, with the tree fitted to them."""
        for name in (labelling.class_field, labelling.group_field, *labelling.where):
            if name and name not in self.fields:
                raise no_field(self.name, name, self.fields)
        excluded = {*labelling.excluded, *labelling.cleaning.left_out}
        labels = [labelling.label_of(sample.name, sample.fields) for sample in self.samples]
        samples, same = [], True
        for old, label, content in zip(self.samples, labels, self.contents(labelling.cleaning), strict=True):
            out = content is None or old.name in excluded or not labelling.passes(old.fields)
            out = out or bool(old.piece and old.piece.source in excluded)
            content = content or old.as_read
            label, group = "" if out else label, old.fields.get(labelling.group_field)
            group = group or (old.piece.source if old.piece else None)
            same = same and (label, group, out, content) == (old.label, old.group, old.excluded, old.content)
            unedited = None if content is old.as_read else old.as_read
            new = structs.replace(
                old, content=content, label=label, group=group, excluded=out, unedited=unedited
            )
            samples.append(new)
        used = {sample.label for sample in samples} - {""}
        tree = labelling.tree.fitted_to(used, set(labels) - {""}, labelling.class_field)
        kept = self.samples if same else tuple(samples)
        return replace(self, samples=kept, labelling=labelling.with_tree(tree))

    def contents(self, cleaning: Cleaning) -> Iterator[Picture | Motion | Observations | None]:
        """Of each sample under a cleaning's trims and dropped fixes; None where too little is left."""
        if not (any(cleaning.trim) or cleaning.trims or cleaning.dropped):
            return (sample.as_read for sample in self.samples)
        return edited_contents(self.samples, self.sources, cleaning)

    def with_default_labelling(self, labelling: Labelling | None = None) -> Dataset:
        """As first opened, under the reader's labelling or the one given in its place."""
        labelled = self.with_labelling(labelling or self.default_labelling)
        return replace(labelled, default_labelling=labelled.labelling)

    def with_tree(self, tree: ClassTree) -> Dataset:
        return replace(self, labelling=self.labelling.with_tree(tree))

    @property
    def tree(self) -> ClassTree:
        return self.labelling.tree

    @property
    def is_cut(self) -> bool:
        return bool(self.samples) and self.samples[0].piece is not None

    @property
    def noun(self) -> str:
        """What one sample is called."""
        if not self.is_cut:
            return NOUNS[self.kind]
        return "window" if self.kind != "images" else "tile" if "tile" in self.resolved_settings else "object"

    @property
    def source_noun(self) -> str:
        return "image" if self.kind == "images" else "recording"

    @cached_property
    def fields(self) -> dict[str, list[str]]:
        """Each field's distinct values, in natural order."""
        values: dict[str, set[str]] = {}
        for sample in self.samples:
            for name, value in sample.fields.items():
                values.setdefault(name, set()).add(value)
        return {name: sorted(found, key=natural_key) for name, found in values.items()}

    def field_named(self, name: str) -> str:
        """The field's own spelling of a name that the user typed."""
        close = [own for own in self.fields if own.casefold() == name.strip().casefold()]
        if name not in self.fields and len(close) != 1:
            raise no_field(self.name, name, self.fields)
        return name if name in self.fields else close[0]

    @cached_property
    def unlabelled(self) -> int:
        return sum(not sample.label and not sample.excluded for sample in self.samples)

    @cached_property
    def set_aside(self) -> np.ndarray:
        """Indices of the samples that pass the filters, but are excluded by name or by cleaning."""
        return np.flatnonzero([s.excluded and self.labelling.passes(s.fields) for s in self.samples])

    @cached_property
    def groups(self) -> np.ndarray | None:
        """Each sample's group as a number, where any in use has one. A sample with no group stands alone."""
        if all(sample.group is None for sample in self.samples if sample.label):
            return None
        names = [f"s{s.name}" if s.group is None else f"g{s.group}" for s in self.samples]
        return np.unique(names, return_inverse=True)[1]

    @cached_property
    def diagnostics(self) -> tuple[Diagnostic, ...]:
        """What the reading has to tell under the present labelling."""
        now = self.labelling
        stale = now.moot_codes(self.default_labelling)
        found = [diagnostic for diagnostic in self.import_diagnostics if diagnostic.code not in stale]
        if self.unlabelled and now.class_field and self.source.labelled:
            names = (sample.name for sample in self.samples if not sample.label and not sample.excluded)
            subject = counted(self.unlabelled, "sample has", "samples have")
            text = f"{subject} no label, and no part in training or testing: {listed(names, 3)}."
            fix = None
            if self.is_cut and now.class_field == self.bout_field:
                fix = None if UNSCORED.read(self.plan.settings) else UNSCORED_FIX
                text = counted(self.unlabelled, "window is", "windows are")
                text += " neither trained on nor tested, because the label changes or is missing there."
            found.append(note("unlabelled", text, fix))
        if left_out := now.cleaning.left_out:
            causes = (
                f"{cause}: {listed((name for name, own in left_out.items() if own == cause), 3)}"
                for cause in dict.fromkeys(left_out.values())
            )
            text = f"Cleaning leaves out {counted(len(left_out), self.noun)} ({'; '.join(causes)})."
            found.append(note("left_out_by_cleaning", text))
        if made := int((self.truth != self.targets).sum()):
            text = (
                f"A model made {counted(made, 'label')}. Such labels are guesses: they are never test truth, "
                "and they make the classes look more distinct than they may be."
            )
            found.append(warning("model_labels", text))
        return (*found, *self._confounded())

    def _confounded(self) -> Iterator[Diagnostic]:
        used = np.flatnonzero(self.truth >= 0)
        samples = [self.samples[i] for i in used]
        chosen = self.labelling.class_field, self.labelling.group_field, ORIGIN
        names = (name for name in self.fields if name not in chosen)
        fields = {name: [sample.fields.get(name, "") for sample in samples] for name in names}
        units = used if self.groups is None else self.groups[used]
        return confounded(fields, [s.label for s in samples], self.classes, self.targets[used], units)

    @property
    def notes(self) -> tuple[str, ...]:
        return sentences(self.diagnostics)

    @cached_property
    def classes(self) -> list[str]:
        return self.tree.classes()

    @cached_property
    def targets(self) -> np.ndarray:
        """Each sample's place in `classes`; -1 where its class is switched off or it has none."""
        leaves = [leaf for leaf in self.tree.leaves() if leaf.enabled]
        places = {label: place for place, leaf in enumerate(leaves) for label in leaf.labels}
        return np.array([places.get(sample.label, -1) for sample in self.samples], dtype=np.intp)

    @cached_property
    def origins(self) -> np.ndarray:
        """Who made each sample's label: FILE, USER or MODEL; empty where it has none."""
        now, made, stated = self.labelling, set(self.labelling.model_made), ORIGIN in self.fields
        found = [
            s.label
            and (now.origin_of(s.name, s.fields, made) if stated or s.name in now.corrections else FILE)
            for s in self.samples
        ]
        return np.array(found, object)

    @cached_property
    def truth(self) -> np.ndarray:
        """`targets`, with -1 also where a model made the label. Only these may be tested against."""
        return np.where(self.origins == MODEL, -1, self.targets)

    @cached_property
    def digest(self) -> str:
        """Changes with the source, with the cleaning, and with a sample's name, label or group."""
        origin = self.source_digest or [sample.content.digest for sample in self.samples]
        cleaning = [self.labelling.cleaning] if self.labelling.cleaning else []
        labels = [(sample.name, sample.label, sample.group) for sample in self.samples]
        return digest(origin, labels, *cleaning)

    @property
    def size_in_words(self) -> str:
        if not self.labelling.class_field and not self.classes:
            noun = "recording" if self.bout_field and not self.is_cut else self.noun
            return f"{counted(self.unlabelled, noun)}, with no class yet"
        samples = counted(int((self.targets >= 0).sum()), self.noun)
        made = int((self.truth != self.targets).sum())
        by_model = f", {made:,} of them labelled by a model" if made else ""
        return f"{samples} in {counted(len(self.classes), 'class', 'classes')}{by_model}"

    def counts(self) -> dict[str, int]:
        """Samples per class, also for classes that are switched off."""
        return {leaf.name: sum(self._per_label[x] for x in leaf.labels) for leaf in self.tree.leaves()}

    @cached_property
    def _per_label(self) -> Counter[str]:
        return Counter(sample.label for sample in self.samples)

    def members(self, name: str) -> np.ndarray:
        """Indices of the samples of a class, or of a group's classes that are switched on."""
        node = self.tree.find(name)
        labels = {label for leaf in node.leaves() if leaf.enabled or node.is_leaf for label in leaf.labels}
        return np.flatnonzero([sample.label in labels for sample in self.samples])


def recordings(dataset: Dataset) -> Mapping[str, Sample]:
    """The samples as they were before any cutting, by name."""
    return dataset.sources or {sample.name: sample for sample in dataset.samples}


def no_field(data: str, name: str, fields: Collection[str]) -> KlguiError:
    known = f"Its fields are {listed(fields, 20)}." if fields else "It has no fields."
    return KlguiError(f"{data} has no field called '{name}'. {known}", "unknown_field")
