"""From a project file back to data and runs. Nothing is recomputed, and missing data stops nothing."""

import ntpath
import os
import posixpath
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, cast

from msgspec import structs

from klgui.core.errors import KlguiError
from klgui.core.progress import Progress
from klgui.data import archive
from klgui.data.cleaning import Cleaning
from klgui.data.dataset import Dataset
from klgui.data.folders import storable
from klgui.data.labelling import SAVED_CLASS, Labelling
from klgui.data.plan import DataSource, ImportPlan
from klgui.data.settings import LABEL_TABLE
from klgui.data.transfer_labels import fields_of, successors, with_names
from klgui.evaluation.finished import FinishedRun
from klgui.features.cleaning import cleaned
from klgui.features.loading import as_classes_of, open_data
from klgui.storage.migrations.with_data import with_cautions, with_groups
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

    manifest: DatasetManifest  # with its fields under their present names
    now: Dataset | None
    problem: str = ""
    renamed: Mapping[str, str] = field(default_factory=dict)
    remarks: tuple[str, ...] = ()  # on fields that the files no longer have

    def changes(self, labelling: Labelling) -> str:
        return self.manifest.changes(self.now, self.adapted(labelling)) if self.now else ""

    def adapted(self, labelling: Labelling) -> Labelling:
        return with_groups(labelling, with_names(labelling, self.renamed), self.now)

    @cached_property
    def rebuilt(self) -> Dataset:
        return self.manifest.dataset(self.now)

    def then(self, labelling: Labelling) -> Dataset:
        """With the saved samples in their saved places."""
        names = tuple(sample.name for sample in self.now.samples) if self.now else ()
        same = self.now if names == self.manifest.names and not self.changes(labelling) else None
        return (same or self.rebuilt).with_labelling(self.adapted(labelling))

    def present(self, labelling: Labelling) -> tuple[Dataset, str]:
        """As it is now, and in what that differs."""
        if self.now is None:
            return self.then(labelling), ""
        present = self.now.with_labelling(self.adapted(labelling))
        said = [self.changes(labelling), *self.remarks]
        if self.now.source_digest != self.manifest.source_digest:
            try:  # the rules of cleaning hold for added and altered samples too
                present = cleaned(present, labelling.cleaning, Progress())
            except KlguiError as error:
                present = cleaned(present, Cleaning(), Progress())
                said.append(f"the cleaning no longer applies: {error.diagnostic.text.rstrip('.')}")
        return present, ", ".join(filter(None, said))


def restore(
    project: Project, path: Path, progress: Progress, relinked: Mapping[str, str] | None = None
) -> Restored:
    """`relinked` gives new locations for old ones. Other data than the project's is refused there."""
    included = any(place.included for place in project.places.values())
    unpacking, *steps = progress.parts(included, *[1] * len(project.data))
    unpacked = archive.unpacked(path, unpacking) if included else None
    places = defaultdict(DataLocation, project.places)
    finder, found = _Finder(places, path.absolute().parent, unpacked, relinked or {}), []
    for number, (manifest, step) in enumerate(zip(project.data, steps, strict=True)):
        source, used = manifest.plan.source, _fields_in_use(project, number)
        sources = [finder.with_added(source, new) for new in finder.candidates(source)]
        if moved := finder.relinked.get(source.location):
            found.append(_read(manifest, sources[0], used, step))
            if not manifest.shares_samples(cast(Dataset, found[-1].now)):
                text = f"{moved} is not this project's data: it has none of its samples."
                raise KlguiError(text, "other_data")
        else:
            found.append(_search(manifest, sources, used, step))
    dataset, changed = found[0].present(project.labelling)
    changes = {one.manifest.name: one.changes(one.manifest.default_labelling) for one in found[:0:-1]}
    changes = {name: words for name, words in changes.items() if words}
    changes |= {dataset.name: changed} if changed else {}
    missing = {one.manifest.plan.source.location: one.problem for one in reversed(found) if one.problem}
    runs = tuple(_run(run, found) for run in project.runs)
    return Restored(dataset, runs, project.view, included, missing, changes)


def _fields_in_use(project: Project, number: int) -> list[str]:
    labellings = [project.data[number].default_labelling, *[project.labelling] * (number == 0)]
    labellings += [run.result.description.labelling for run in project.runs if run.data == number]
    labellings += [run.test_labelling for run in project.runs if run.test == number and run.test_labelling]
    return list(dict.fromkeys(name for labelling in labellings for name in fields_of(labelling)))


@dataclass(frozen=True)
class _Finder:
    """Where a project's data may lie now."""

    places: defaultdict[str, DataLocation]
    folder: Path  # the project's
    unpacked: Path | None
    relinked: Mapping[str, str]

    def candidates(self, source: DataSource) -> list[DataSource]:
        place = self.places[source.location]
        if location := self.relinked.get(source.location):
            return [self._moved(source, location)]
        if self.unpacked and place.included:
            sheet = place.sheets.get(LABEL_TABLE.read(source.settings) or "", (None, None))[1]
            table = {LABEL_TABLE.key: str(self.unpacked / storable(sheet))} if sheet else {}
            location = str(self.unpacked / storable(place.included))
            return [structs.replace(source, location=location, settings=source.settings | table)]
        beside = [os.path.normpath(self.folder / place.relative)] if place.relative else []
        return [self._moved(source, location) for location in dict.fromkeys([source.location, *beside])]

    def with_added(self, old: DataSource, new: DataSource) -> DataSource:
        """`new` is where `old` may be now. What was added has stayed, or moved with it or the project."""
        added = {}
        for name, own in old.added.items():
            ways, is_fixed = self.candidates(own), own.location in self.relinked
            if new.location != old.location and not is_fixed and not self.places[own.location].included:
                with suppress(ValueError):  # on another drive
                    along = os.path.normpath(Path(new.location, os.path.relpath(own.location, old.location)))
                    ways.insert(0, self._moved(own, along))
            added[name] = next((way for way in ways if Path(way.location).exists()), own)
        return structs.replace(new, added=added)

    def _moved(self, source: DataSource, location: str) -> DataSource:
        """At another location. A sheet that was named by its path has moved with the data or the project."""
        name = LABEL_TABLE.read(source.settings) or ""
        paths = ntpath if ntpath.splitdrive(name)[0] else posixpath  # it may come from another system
        places = [Path(name)]
        with suppress(ValueError):  # on another drive
            if paths.isabs(name) and paths.isabs(source.location):
                places.insert(0, Path(location, *paths.relpath(name, source.location).split(paths.sep)))
        if relative := self.places[source.location].sheets.get(name, (None, None))[0]:
            places.append(self.folder / relative)
        sheet = next((own for own in map(os.path.normpath, places) if Path(own).is_file()), None)
        # A name that is looked for in the data's folder moves with it by itself.
        table = {LABEL_TABLE.key: sheet} if sheet and (paths.isabs(name) or relative) else {}
        return structs.replace(source, location=location, settings=source.settings | table)


def _search(
    manifest: DatasetManifest, sources: list[DataSource], used: list[str], progress: Progress
) -> _Found:
    """The first source that is unchanged, or else the first that can be read."""
    changed, problems = [], []
    for source in sources:
        try:
            found = _read(manifest, source, used, progress)
        except KlguiError as error:
            problems.append(str(error))
            continue
        if not found.changes(manifest.default_labelling):
            return found
        changed.append(found)
    return changed[0] if changed else _Found(manifest, None, problems[0])


def _read(manifest: DatasetManifest, source: DataSource, used: list[str], progress: Progress) -> _Found:
    """By the saved plan. A field in use is followed to a new name, or else keeps its saved values."""
    now = _opened(source, manifest.plan, progress)
    if not (gone := [name for name in used if name not in now.fields]):
        return _Found(manifest, now)
    renamed = successors(gone, manifest.dataset(None), now)
    lost = [name for name in gone if name not in renamed]
    saved = {name: dict(zip(manifest.names, manifest.fields[name], strict=True)) for name in lost}
    samples = []
    for sample in now.samples:
        kept = {name: own[sample.name] for name, own in saved.items() if own.get(sample.name)}
        samples.append(structs.replace(sample, fields={**sample.fields, **kept}))
    now = replace(now, samples=tuple(samples))
    default = with_groups(manifest.default_labelling, with_names(manifest.default_labelling, renamed), now)
    fields = {renamed.get(name, name): values for name, values in manifest.fields.items()}
    remarks = [
        f"the field '{old}' is now called '{new}'" for old, new in renamed.items() if old != SAVED_CLASS
    ]
    remarks += [f"the field '{name}' is gone, and keeps its saved values" for name in lost]
    manifest = structs.replace(manifest, fields=fields, default_labelling=default)
    return _Found(manifest, now, "", renamed, tuple(remarks))


def _opened(source: DataSource, plan: ImportPlan, progress: Progress) -> Dataset:
    try:
        return open_data(source, progress, False, plan)
    except KlguiError as error:
        # The class or the group was named on opening, and the files no longer have it under that name.
        columns = {
            role: name for role, name in source.columns.items() if role not in ("label", "group") or not name
        }
        if error.diagnostic.code not in ("unknown_column", "unknown_field") or columns == source.columns:
            raise
        return open_data(structs.replace(source, columns=columns), progress, False, plan)


def _run(saved: SavedRun, found: list[_Found]) -> FinishedRun:
    data, test = found[saved.data], None if saved.test is None else found[saved.test]
    result, labelling = saved.result, saved.result.description.labelling
    then = data.then(labelling).with_tree(labelling.tree)
    description = structs.replace(result.description, source=then.source, labelling=then.labelling)
    tested, changed = None, bool(data.changes(labelling))
    if (now := found[0].now) and data.manifest.plan.source.added != found[0].manifest.plan.source.added:
        changed = bool(data.manifest.changes(now, data.adapted(labelling)))
    if test and description.test:
        own = saved.test_labelling or test.manifest.default_labelling
        judged = then.with_tree(description.tree)
        tested = as_classes_of(judged, test.then(own), judged.classes[-1] * description.is_one_class)
        changed = changed or bool(test.changes(own))
        moved = structs.replace(description.test, location=tested.source.location)
        description = structs.replace(description, test=moved)
    result = replace(result, description=description, data_digest=then.digest)
    result = with_cautions(result, then, tested or then)
    return FinishedRun(result, then, tested, saved.plan, changed, saved.versions)
