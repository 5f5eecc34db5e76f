"""A sheet with a row for each window or tile, such as the labels that klgui exports."""

from dataclasses import replace
from pathlib import Path

from msgspec import structs

from klgui.core.diagnostics import SetOption
from klgui.core.errors import KlguiError
from klgui.data.dataset import Dataset
from klgui.data.fields.entries import Entry, unify_spellings
from klgui.data.fields.joining import join_sheet
from klgui.data.fields.sheets import Sheet
from klgui.data.import_log import ImportLog
from klgui.data.settings import TILE, WINDOW


def with_sheet_of_pieces(dataset: Dataset, sheet: Sheet) -> Dataset:
    """With the sheet's columns as fields of the pieces."""
    if not dataset.is_cut:
        text = f"{sheet.name} is about windows or tiles, and {dataset.name} is not cut into any."
        key = (TILE if dataset.kind == "images" else WINDOW).key
        raise KlguiError(
            text, "sheet_unmatched", SetOption(key, advice="Cut it as before with {flag}."), sheet.name
        )
    log = ImportLog()
    entries = [
        Entry(one.name, Path(one.name), one.name, "sample", fields=dict(one.fields))
        for one in dataset.samples
    ]
    join_sheet(sheet, entries, Path(), log)
    unify_spellings(entries, dataset.default_labelling.class_field, False, log)
    pairs = zip(dataset.samples, entries, strict=True)
    return replace(
        dataset,
        samples=tuple(structs.replace(sample, fields=entry.fields) for sample, entry in pairs),
        skipped=(*dataset.skipped, *log.skipped),
        import_diagnostics=tuple(dict.fromkeys([*dataset.import_diagnostics, *log.diagnostics])),
    )
