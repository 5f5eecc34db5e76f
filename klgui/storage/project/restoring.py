"""From a project file back to data and runs. Nothing is recomputed, and missing data stops nothing."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec

from klgui.core.errors import KlguiError
from klgui.core.progress import Progress
from klgui.data import archive
from klgui.data.dataset import Dataset, DataSource
from klgui.data.tables.settings import LABEL_TABLE
from klgui.evaluation.finished import FinishedRun
from klgui.features.loading import conformed, open_data
from klgui.storage.project.file import DataLocation, Project, SavedRun
from klgui.storage.project.manifest import DatasetManifest


@dataclass(frozen=True, eq=False)
class Restored:
    dataset: Dataset  # only an outline if its location is among the `missing`
    runs: tuple[FinishedRun, ...]
    view: dict[str, Any]
    included: bool
    missing: dict[str, str]  # location -> why it could not be read
    changes: dict[str, str]  # name -> how the data differs from what was saved


@dataclass(frozen=True, eq=False)
class _Found:
    now: Dataset | None
    then: Dataset
    changes: str = ""
    problem: str = ""


def restore(
    project: Project, path: Path, progress: Progress, relinked: Mapping[str, str] | None = None
) -> Restored:
    """`relinked` gives new locations for old ones. Other data than the project's is refused there."""
    included = any(place.included for place in project.places.values())
    unpacking, *steps = progress.parts(included, *[1] * len(project.data))
    unpacked = archive.unpacked(path, unpacking) if included else path.parent
    tests = {run.test for run in project.runs} - {0}
    found = []
    for number, (outline, step) in enumerate(zip(project.data, steps, strict=True)):
        source = outline.source
        if relinked and source.location in relinked:
            moved = msgspec.structs.replace(source, location=relinked[source.location])
            found.append(_relinked(outline, moved, number in tests, step))
        else:
            sources = _candidates(source, project.places.get(source.location, DataLocation()), path, unpacked)
            found.append(_search(outline, sources, number in tests, step))
    pairs = list(zip(project.data, found, strict=True))
    return Restored(
        _arranged(found[0].now, project) if found[0].now else found[0].then.with_tree(project.tree),
        tuple(_run(run, found) for run in project.runs),
        project.view,
        included,
        {outline.source.location: one.problem for outline, one in reversed(pairs) if one.problem},
        {outline.name: one.changes for outline, one in reversed(pairs) if one.changes},
    )


def _candidates(source: DataSource, place: DataLocation, project: Path, unpacked: Path) -> list[DataSource]:
    if place.included:
        table = {LABEL_TABLE.key: str(unpacked / place.label_table)} if place.label_table else {}
        location = str(unpacked / place.included)
        return [msgspec.structs.replace(source, location=location, settings=source.settings | table)]
    beside = os.path.normpath(project.absolute().parent / (place.relative or ""))
    if place.relative is None or beside == source.location:
        return [source]
    return [source, msgspec.structs.replace(source, location=beside)]


def _search(outline: DatasetManifest, sources: list[DataSource], is_test: bool, progress: Progress) -> _Found:
    """The first source that is unchanged, or else the first that can be read."""
    changed, problems = [], []
    for source in sources:
        try:
            found = _read(outline, source, is_test, progress)
        except KlguiError as error:
            problems.append(str(error))
            continue
        if not found.changes:
            return found
        changed.append(found)
    return changed[0] if changed else _Found(None, outline.dataset(None), problem=problems[0])


def _relinked(outline: DatasetManifest, source: DataSource, is_test: bool, progress: Progress) -> _Found:
    found = _read(outline, source, is_test, progress)
    assert found.now
    if not outline.shares_samples(found.now):
        raise KlguiError(
            f"{source.location} is not this project's data: it has none of its samples.", "other_data"
        )
    return found


def _read(outline: DatasetManifest, source: DataSource, is_test: bool, progress: Progress) -> _Found:
    now = open_data(source, progress)
    if is_test and outline.kind == "table":
        now = conformed(now, outline.kind, outline.measured)
    same = DatasetManifest.of(now).samples == outline.samples
    return _Found(now, now) if same else _Found(now, outline.dataset(now), outline.changes(now))


def _arranged(dataset: Dataset, project: Project) -> Dataset:
    try:
        return dataset.with_tree(dataset.tree.arranged_as(project.tree))
    except KlguiError:  # the data has other classes now
        return dataset


def _run(saved: SavedRun, found: list[_Found]) -> FinishedRun:
    data, test = found[saved.data], None if saved.test is None else found[saved.test]
    then = data.then.with_tree(saved.result.description.tree)
    description = msgspec.structs.replace(
        saved.result.description, source=then.source, labelling=then.labelling
    )
    if test and description.test:
        moved = msgspec.structs.replace(description.test, location=test.then.source.location)
        description = msgspec.structs.replace(description, test=moved)
    return FinishedRun(
        replace(saved.result, description=description, data_digest=then.digest),
        then,
        test.then.with_tree(then.tree) if test else None,
        saved.plan,
        bool(data.changes or (test and test.changes)),
        saved.versions,
    )
