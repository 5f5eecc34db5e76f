"""From a project file back to data and runs. Nothing is recomputed, and missing data stops nothing."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec

from klgui.core.errors import KlguiError
from klgui.core.progress import Progress
from klgui.data import archive
from klgui.data.dataset import Dataset, DataSource
from klgui.data.labelling import SAVED_CLASS, Labelling
from klgui.data.tables.settings import LABEL_TABLE
from klgui.evaluation.finished import FinishedRun
from klgui.features.cleaning import cleaned
from klgui.features.loading import as_classes_of, conformed, open_data, pinned
from klgui.storage.migrations.with_data import with_cautions
from klgui.storage.project.file import DataLocation, Project, SavedRun
from klgui.storage.project.manifest import DatasetManifest


@dataclass(frozen=True, eq=False)
class Restored:
    dataset: Dataset  # without contents if its location is among the `missing`
    runs: tuple[FinishedRun, ...]
    view: dict[str, Any]
    included: bool
    missing: dict[str, str]  # location -> why it could not be read
    changes: dict[str, str]  # name -> how the data differs from what was saved


@dataclass(frozen=True, eq=False)
class _Found:
    """A data set as it was saved, and as it is now if it could be read."""

    manifest: DatasetManifest
    now: Dataset | None
    problem: str = ""

    def changes(self, labelling: Labelling) -> str:
        return self.manifest.changes(self.now, self.adapted(labelling)) if self.now else ""

    def adapted(self, labelling: Labelling) -> Labelling:
        """A labelling of format 1 names no fields, and takes the ones that the manifest was matched to."""
        if labelling.class_field != SAVED_CLASS:
            return labelling
        return self.manifest.default_labelling.with_tree(labelling.tree)

    @cached_property
    def rebuilt(self) -> Dataset:
        return self.manifest.dataset(self.now)

    def then(self, labelling: Labelling) -> Dataset:
        """With the saved samples in their saved places."""
        names = tuple(sample.name for sample in self.now.samples) if self.now else ()
        same = self.now if names == self.manifest.names and not self.changes(labelling) else None
        return (same or self.rebuilt).with_labelling(self.adapted(labelling))

    def present(self, labelling: Labelling) -> Dataset:
        """As it is now, under as much of the labelling as still applies."""
        if self.now is None:
            return self.then(labelling)
        try:
            present = self.now.with_labelling(self.adapted(labelling))
            if self.now.source_digest == self.manifest.source_digest:
                return present
            # The rules of cleaning hold for added and altered samples too.
            return cleaned(present, labelling.cleaning, Progress())
        except KlguiError:  # a field is gone, or the cleaning no longer suits
            return self.now


def restore(
    project: Project, path: Path, progress: Progress, relinked: Mapping[str, str] | None = None
) -> Restored:
    """`relinked` gives new locations for old ones. Other data than the project's is refused there."""
    included = any(place.included for place in project.places.values())
    unpacking, *steps = progress.parts(included, *[1] * len(project.data))
    unpacked = archive.unpacked(path, unpacking) if included else path.parent
    tests = {run.test for run in project.runs} - {0}
    found = []
    for number, (manifest, step) in enumerate(zip(project.data, steps, strict=True)):
        source = manifest.source
        if relinked and source.location in relinked:
            moved = msgspec.structs.replace(source, location=relinked[source.location])
            found.append(_relinked(manifest, moved, number in tests, step))
        else:
            sources = _candidates(source, project.places.get(source.location, DataLocation()), path, unpacked)
            found.append(_search(manifest, sources, number in tests, step))
    labellings = [project.labelling, *(saved.default_labelling for saved in project.data[1:])]
    changes = [
        (one.manifest.name, one.changes(chosen)) for one, chosen in zip(found, labellings, strict=True)
    ]
    return Restored(
        found[0].present(project.labelling),
        tuple(_run(run, found) for run in project.runs),
        project.view,
        included,
        {one.manifest.source.location: one.problem for one in reversed(found) if one.problem},
        {name: words for name, words in reversed(changes) if words},
    )


def _candidates(source: DataSource, place: DataLocation, project: Path, unpacked: Path) -> list[DataSource]:
    if place.included:
        sheet = place.label_table if LABEL_TABLE.key in source.settings else None
        table = {LABEL_TABLE.key: str(unpacked / sheet)} if sheet else {}
        location = str(unpacked / place.included)
        return [msgspec.structs.replace(source, location=location, settings=source.settings | table)]
    beside = os.path.normpath(project.absolute().parent / (place.relative or ""))
    if place.relative is None or beside == source.location:
        return [source]
    return [source, msgspec.structs.replace(source, location=beside)]


def _search(
    manifest: DatasetManifest, sources: list[DataSource], is_test: bool, progress: Progress
) -> _Found:
    """The first source that is unchanged, or else the first that can be read."""
    changed, problems = [], []
    for source in sources:
        try:
            found = _read(manifest, source, is_test, progress)
        except KlguiError as error:
            problems.append(str(error))
            continue
        if not found.changes(manifest.default_labelling):
            return found
        changed.append(found)
    return changed[0] if changed else _Found(manifest, None, problems[0])


def _relinked(manifest: DatasetManifest, source: DataSource, is_test: bool, progress: Progress) -> _Found:
    found = _read(manifest, source, is_test, progress)
    if not (found.now and manifest.shares_samples(found.now)):
        text = f"{source.location} is not this project's data: it has none of its samples."
        raise KlguiError(text, "other_data")
    return found


def _read(manifest: DatasetManifest, source: DataSource, is_test: bool, progress: Progress) -> _Found:
    """As the source says or, if only that gives the saved samples, with all that was resolved back then."""
    outcomes: list[_Found | KlguiError] = []
    for attempt in (source, pinned(source, manifest.resolved_settings, manifest.roles, manifest.measured)):
        try:
            now = open_data(attempt, progress, need_classes=False)
            if is_test and manifest.kind == "table":
                now = conformed(now, manifest.kind, manifest.measured)
        except KlguiError as error:
            outcomes.append(error)
            continue
        outcomes.append(found := _Found(_matched(manifest, now), now))
        if not found.changes(manifest.default_labelling):
            return found
    if isinstance(outcomes[0], KlguiError):
        raise outcomes[0]
    return outcomes[0]


def _matched(manifest: DatasetManifest, now: Dataset) -> DatasetManifest:
    """With the labels of format 1 under the name of the field that holds them now."""
    if SAVED_CLASS not in manifest.fields or not now.fields:
        return manifest
    labels = dict(zip(manifest.names, map(str.casefold, manifest.fields[SAVED_CLASS]), strict=True))

    def agreement(field: str) -> tuple[int, bool]:
        same = sum(labels.get(s.name) == s.fields.get(field, "").casefold() for s in now.samples)
        return same, field == now.labelling.class_field

    field = max(now.fields, key=agreement)
    labelling = now.with_labelling(now.labelling.with_class(field)).labelling
    parts = {sample.name: sample.part for sample in now.samples}
    return msgspec.structs.replace(
        manifest,
        default_labelling=labelling,
        fields={field: manifest.fields[SAVED_CLASS]},
        parts=tuple(map(parts.get, manifest.names)),
    )


def _run(saved: SavedRun, found: list[_Found]) -> FinishedRun:
    data, test = found[saved.data], None if saved.test is None else found[saved.test]
    result, labelling = saved.result, saved.result.description.labelling
    then = data.then(labelling).with_tree(labelling.tree)
    description = msgspec.structs.replace(result.description, source=then.source, labelling=then.labelling)
    tested, changed = None, bool(data.changes(labelling))
    if test and description.test:
        own = saved.test_labelling or test.manifest.default_labelling
        tested, changed = as_classes_of(then, test.then(own)), changed or bool(test.changes(own))
        moved = msgspec.structs.replace(description.test, location=tested.source.location)
        description = msgspec.structs.replace(description, test=moved)
    result = replace(result, description=description, data_digest=then.digest)
    result = with_cautions(result, then, tested or then)
    return FinishedRun(result, then, tested, saved.plan, changed, saved.versions)
