"""Adding data to a data set that is open, and taking it out again. The user's labelling stays."""

from collections.abc import Container, Mapping, Sequence
from pathlib import Path

from msgspec.structs import replace

from klgui.core.errors import AmbiguousInputError, KlguiError
from klgui.core.progress import Progress
from klgui.data.additions import free_name, joined, labels_of, name_under
from klgui.data.dataset import Dataset
from klgui.data.folders import readable
from klgui.data.plan import DataSource
from klgui.data.relabelling import relabelled
from klgui.data.settings import LABEL_KEY, LABEL_TABLE
from klgui.features.cleaning import cleaned
from klgui.features.extractor import Extractor
from klgui.features.loading import open_data, open_like

_ABOUT_LABELS = (
    "no_class",
    "unknown_column",
    "missing_column",
    "unknown_field",
    "missing_sheet",
    "sheet_unmatched",
    "bad_label_pattern",
)


def with_added(
    dataset: Dataset,
    sources: Sequence[DataSource],
    labels: Mapping[str, str],
    progress: Progress,
    guessed: Container[str] = (),
) -> Dataset:
    """`labels` gives new samples a class, by the names that they have when a model labels these sources.

    Those that are `guessed` count as model-labelled.
    """
    reading, joining = progress.parts(3, 1)
    added, parts, inside = dict(dataset.source.added), {}, False
    homes = [Path(one.location) for one in (dataset.source, *added.values())]
    by_name, by_content, made = {}, {}, set()
    for source, step in zip(sources, reading.parts(*[1] * len(sources)), strict=True):
        source, part = _read(source, dataset, step)
        file = readable(Path(source.location).name)
        if part.noun != dataset.noun:
            text = f"{file} gives {part.noun}s, and {dataset.name} has {dataset.noun}s."
            raise KlguiError(text, "unsuited_data")
        name, own = free_name(file, dataset, added), labels_of(part, dataset)
        for sample in part.samples:
            # Where the user made all the classes, no field holds those that the new files give.
            label = "" if dataset.labelling.class_field else own[sample.label]
            called = (name_under(file, sample) if sources[1:] else sample).name
            made.update([sample.content.digest] * (called in guessed))
            if label := labels.get(called, label):
                by_name[name_under(name, sample).name] = by_content[sample.content.digest] = label
        if any(Path(source.location).is_relative_to(home) for home in homes):
            inside = True  # reading that folder again finds it, now and each time that it is opened
        else:
            added[name], parts[name] = source, part
    whole = replace(dataset.source, added=added)
    if inside:
        new = open_data(whole, joining, False, dataset.plan)
    else:
        new = joined(dataset.with_plan(source=whole), parts)
    old = {sample.as_read.digest for sample in dataset.samples}
    if all(sample.as_read.digest in old for sample in new.samples):
        if not labels:
            raise KlguiError(f"All of that is in {dataset.name} already.", "nothing_new")
        new = dataset
    new, names = _labelled_as(dataset, new, joining), {sample.name for sample in dataset.samples}
    elsewhere = by_name.keys() - {sample.name for sample in new.samples}  # copies, or under other names
    classes = {
        index: by_name.get(s.name) or by_content[s.as_read.digest]
        for index, s in enumerate(new.samples)
        if (s.name in by_name and s.name not in names) or (elsewhere and s.as_read.digest in by_content)
    }
    for by_model in (False, True):
        if some := {i: c for i, c in classes.items() if (new.samples[i].as_read.digest in made) == by_model}:
            new = new.with_labelling(relabelled(new, some, by_model))
    return new


def without_added(dataset: Dataset, names: Container[str], progress: Progress) -> Dataset:
    added = {own: source for own, source in dataset.source.added.items() if own not in names}
    new = open_data(replace(dataset.source, added=added), progress, False, dataset.plan)
    # Other data may be added under the same name.
    gone = {sample.name for sample in dataset.samples} - {sample.name for sample in new.samples}
    old = dataset.labelling
    labelling = replace(
        old.with_excluded(gone, False),
        corrections={own: label for own, label in old.corrections.items() if own not in gone},
        model_made=tuple(own for own in old.model_made if own not in gone),
        kept=tuple(own for own in old.kept if own not in gone),
    )
    return _labelled_as(dataset.with_labelling(labelling), new, progress)


def _labelled_as(old: Dataset, new: Dataset, progress: Progress) -> Dataset:
    return cleaned(new.with_labelling(old.labelling), old.labelling.cleaning, progress.silent())


def _read(source: DataSource, dataset: Dataset, progress: Progress) -> tuple[DataSource, Dataset]:
    """With its labels where the data set has them, else wherever they are, else with none."""
    dimensions = Extractor.of(dataset, {}).dimensions
    ways = [source]
    if LABEL_TABLE.read(dataset.source.settings):
        ways.append(replace(source, settings={LABEL_TABLE.key: "", LABEL_KEY.key: ""} | source.settings))
    for way in ways if source.labelled else ():
        try:
            return way, open_like(way, dataset.plan, dimensions, progress)
        except AmbiguousInputError:
            raise
        except KlguiError as error:
            if error.diagnostic.code not in _ABOUT_LABELS:
                raise
    source = replace(source, labelled=False)
    return source, open_like(source, dataset.plan, dimensions, progress)
