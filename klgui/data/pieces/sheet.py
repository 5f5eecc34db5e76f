"""A sheet with a row for each window or tile, such as the labels that klgui exports."""

from dataclasses import replace
from pathlib import Path

from msgspec import structs

from klgui.core.diagnostics import SetOption
from klgui.core.errors import KlguiError
from klgui.data.dataset import Dataset
from klgui.data.import_log import ImportLog
from klgui.data.labels.entries import Entry
from klgui.data.labels.proposal import describe_pieces
from klgui.data.labels.sheets import is_about_pieces
from klgui.data.pieces.settings import TILE, WINDOW


def with_sheet_of_pieces(dataset: Dataset) -> Dataset:
    """Where the data's sheet names pieces, with its columns as their fields. The readers pass it over."""
    if not dataset.sheet or not is_about_pieces(dataset.sheet, dataset.source.settings):
        return dataset
    if not dataset.is_cut:
        text = f"{dataset.sheet.name} is about windows or tiles, and {dataset.name} is not cut into any."
        fix = SetOption(
            (TILE if dataset.kind == "images" else WINDOW).key, advice="Cut it as before with {flag}."
        )
        raise KlguiError(text, "sheet_unmatched", fix, dataset.sheet.name)
    log, own = ImportLog(), dataset.default_labelling
    entries = [
        Entry(
            one.name, Path(one.name), one.name, "sample", fields=dict(one.fields), class_field=own.class_field
        )
        for one in dataset.samples
    ]
    class_field = describe_pieces(entries, dataset.sheet, dataset.source, log)
    pairs = zip(dataset.samples, entries, strict=True)
    return replace(
        dataset,
        samples=tuple(structs.replace(sample, fields=entry.fields) for sample, entry in pairs),
        default_labelling=structs.replace(own, class_field=class_field),
        skipped=(*dataset.skipped, *log.skipped),
        import_diagnostics=tuple(dict.fromkeys([*dataset.import_diagnostics, *log.diagnostics])),
        files=(*dataset.files, dataset.sheet),
    )
