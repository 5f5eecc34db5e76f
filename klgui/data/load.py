"""The one way in: list the files, survey them into a plan, read by the plan, and label the samples."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import numpy as np
from msgspec import structs

from klgui.core.cache import digest
from klgui.core.errors import KlguiError
from klgui.core.parameters import Parameter
from klgui.core.progress import Progress
from klgui.data import archive, settings
from klgui.data.dataset import Dataset
from klgui.data.demos import PREFIX, load_demo
from klgui.data.field_choice import cut_at_level
from klgui.data.fields.entries import Entry
from klgui.data.folders import Listing, readable
from klgui.data.images import settings as image_settings
from klgui.data.images.decoding import is_image
from klgui.data.import_log import ImportLog
from klgui.data.labelling import Labelling
from klgui.data.listing import is_zip, list_files, require_tables, tables_in, unwrapped
from klgui.data.pieces.cutting import cut, with_sheet_of_pieces
from klgui.data.plan import DataSource, ImportPlan
from klgui.data.reading.images import ImageReading
from klgui.data.reading.state import sheet_path, side_files
from klgui.data.reading.tables import TableReading
from klgui.data.samples import Kind
from klgui.data.survey.class_choice import Clues, choose_class_and_group
from klgui.data.survey.images import survey_images
from klgui.data.survey.selection import holds_images
from klgui.data.survey.tables import survey_tables
from klgui.data.tables.database import open_database
from klgui.data.tables.files import is_table, stem

AnyReading = TableReading | ImageReading
PARAMETERS: tuple[Parameter[Any], ...] = (*image_settings.PARAMETERS, *settings.PARAMETERS)


def load(source: DataSource, progress: Progress, earlier: ImportPlan | None = None) -> Dataset:
    """An `earlier` plan is followed if it was made for these very files, and else guides the survey."""
    if source.location.startswith(PREFIX):
        _check(source)
        return _demo(source, progress)
    with planned(source, progress.part(0.0, 0.75), earlier) as reading:
        return read(reading, progress.part(0.75, 1.0))


@contextmanager
def planned(
    source: DataSource, progress: Progress, earlier: ImportPlan | None = None
) -> Iterator[AnyReading]:
    """The reading up to the samples' contents. Where its plan has a question, it got no further than that."""
    _check(source)
    unpacking, rest = progress.parts(is_zip(Path(source.location)), 2)
    earlier = earlier or ImportPlan(source)
    listing = list_files(source, unpacking)
    images = holds_images(listing, source, earlier)
    listing = unwrapped(listing, images)
    stamps, began = _stamps(tables_in(listing)), time.time_ns()
    plan = structs.replace(earlier, source=source)
    if not (holds := _holds(plan, listing)):
        resolved = {key: value for key, value in earlier.resolved.items() if key not in source.settings}
        plan = ImportPlan(source, repairs=earlier.repairs, resolved=resolved)
    settings.check_kind(readable(listing.location.name), images, source.settings)
    with nullcontext() if images else open_database() as database:
        reading = TableReading(plan, listing, database=database) if database else ImageReading(plan, listing)
        reading.posed = settings.STEP.key not in earlier.resolved or settings.POSTURE.key in earlier.resolved
        with np.errstate(invalid="ignore"):  # a bad cell is infinite until it is reported
            if holds:
                reading.run(rest.part(0.0, 1.0, "Reading tables"))
            else:
                _survey(reading, earlier, rest.part(0.0, 1.0, "Reading tables"))
        changed = [path for path, stamp in _stamps(stamps).items() if stamp != stamps[path]]
        # Sheets that lie elsewhere are known only now.
        names = {settings.LABEL_TABLE.read(source.settings), *(sheet.file for sheet in reading.plan.sheets)}
        sheets = _stamps(filter(None, (listing.find(name) for name in names if name)))
        changed += [path for path, stamp in sheets.items() if stamp and began < stamp[1] <= time.time_ns()]
        if changed:
            text = f"{changed[0]} changed while it was being read. Open it again once it is complete."
            raise KlguiError(text, "changed_file")
        yield reading


def _survey(reading: AnyReading, earlier: ImportPlan, progress: Progress) -> None:
    listing, log = reading.listing, ImportLog()
    try:
        if isinstance(reading, TableReading):
            require_tables(listing, reading.plan.source)
            survey_tables(reading, earlier, log, progress)
        else:
            survey_images(reading, earlier, log)
        reading.decide(digest=_tables_digest(reading.plan, listing))
    except KlguiError as error:
        reading.decide(question=error.diagnostic)
    unnamed = is_zip(listing.location) and not settings.ZIP_ENCODING.read(reading.plan.settings)
    doubt = archive.doubtful_names(listing.location) if unnamed else None
    reading.decide(notes=(*log.diagnostics, *filter(None, [doubt])))


def read(reading: AnyReading, progress: Progress) -> Dataset:
    """The samples' contents, cut and labelled as the plan says."""
    if reading.plan.question:
        raise KlguiError.of(reading.plan.question)
    class_field, listing, log = reading.finish_fields(), reading.listing, reading.log
    samples = reading.measure(progress.part(0.0, 0.9))
    plan, location = reading.plan, listing.location
    whole_name = location.stem if location.is_file() and (is_zip(location) or plan.kind == "images") else ""
    sheets = [sheet for sheet in plan.sheets if not sheet.file or not (sheet.only or sheet.bouts)]
    dataset = Dataset(
        name=readable(whole_name or (location.name if listing.in_folder else stem(location.name))),
        kind=cast(Kind, plan.kind),
        samples=tuple(samples),
        plan=plan,
        default_labelling=Labelling(class_field, plan.group_field),
        skipped=tuple(reading.skipped()),
        removed=dict(log.removed),
        import_diagnostics=tuple(dict.fromkeys([*log.diagnostics, *plan.notes])),
        files=reading.file_digests(),
        sources=reading.sources,
        sheet=sheet_path(sheets[-1].file, plan, listing) if sheets else None,
    )
    dataset = cut(dataset, progress.part(0.9, 1.0))
    for sheet in plan.sheets:
        dataset = with_sheet_of_pieces(dataset, reading.sheet(sheet)) if sheet.about_pieces else dataset
    return _labelled(dataset)


def _demo(source: DataSource, progress: Progress) -> Dataset:
    dataset = load_demo(source, progress.part(0.0, 0.95))
    own = dataset.default_labelling
    entries = [Entry(sample.name, Path(), fields=dict(sample.fields)) for sample in dataset.samples]
    plan = choose_class_and_group(entries, dataset.plan, Clues([own.class_field]), ImportLog())
    labelling = own.with_class("".join(plan.class_fields)).with_group(plan.group_field)
    return _labelled(cut(replace(dataset, plan=plan, default_labelling=labelling), progress.part(0.95, 1.0)))


def _labelled(dataset: Dataset) -> Dataset:
    """Under its default labelling, without a field that only skipped samples had."""
    own, level = dataset.default_labelling, dataset.source.level
    names = (name if name in dataset.fields else "" for name in (own.class_field, own.group_field))
    dataset = dataset.with_default_labelling(Labelling(next(names), next(names), own.tree))
    return dataset if level is None or dataset.tree.depth() <= level else cut_at_level(dataset, level)


def _check(source: DataSource) -> None:
    if source.level is not None and source.level < 1:
        raise KlguiError(f"The level must be 1 or more, not {source.level}.", "bad_setting")
    settings.check(source.settings)


def _holds(plan: ImportPlan, listing: Listing) -> bool:
    """Whether the plan was made for these files. What is neither table nor image may come and go."""
    known = {file.name for file in plan.files}
    if not known or any(file.name not in listing.paths for file in plan.files if not file.skipped):
        return False
    new = (path for name, path in listing.paths.items() if name not in known)
    if any(is_table(path) or is_image(path) or path.suffix.lower() in (".xml", ".json") for path in new):
        return False
    try:
        return _tables_digest(plan, listing) == plan.digest
    except KlguiError:  # a sheet is gone
        return False


def _tables_digest(plan: ImportPlan, listing: Listing) -> str:
    return digest([listing.digest(path) for path in (*tables_in(listing), *side_files(plan, listing))])


def _stamps(paths: Iterable[Path]) -> dict[Path, tuple[int, int] | None]:
    found: dict[Path, tuple[int, int] | None] = dict.fromkeys(paths)
    for path in found:
        with suppress(OSError):
            status = path.stat()
            found[path] = status.st_size, status.st_mtime_ns
    return found
