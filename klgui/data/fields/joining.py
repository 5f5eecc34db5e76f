"""A sheet's columns as fields of the samples, with an account of all that did not fit."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from klgui.core.text import counted, listed
from klgui.data.fields.entries import Entry, field_names, free_name
from klgui.data.fields.matching import Rows, rows_about
from klgui.data.fields.sheets import Sheet
from klgui.data.import_log import ImportLog
from klgui.data.tables.files import note_encoding
from klgui.data.text.words import names_individuals

_LISTED = 20  # in a sentence
_LISTED_ROWS = 1000  # as skipped


@dataclass(frozen=True)
class Joined:
    name: str  # of the sheet
    fields: list[str]  # that its columns gave, besides the keys
    is_sidecar: bool = False
    # Field -> the first sample with several values, and those.
    conflicts: dict[str, tuple[str, list[str]]] = field(default_factory=dict)
    renamed: dict[str, str] = field(default_factory=dict)  # the data's own fields that made way for them


def field_columns(sheet: Sheet) -> list[int]:
    """All but the keys, empty columns, and the row numbers that pandas and R write."""
    taken = {*sheet.key_columns, *([0] if sheet.plan.header_row and sheet.is_unnamed(0) else [])}
    return [column for column, cells in enumerate(sheet.columns) if any(cells) and column not in taken]


def join_sheet(sheet: Sheet, entries: Sequence[Entry], root: Path, log: ImportLog) -> Joined:
    """Add each column as a field."""
    matched = rows_about(sheet, entries, root)
    rows_of = _without_shared_rows(sheet, matched, entries, log)
    note_encoding(sheet.table, log)
    others, taken = field_columns(sheet), field_names(entries)
    joined = Joined(sheet.name, [sheet.headers[column] for column in others], bool(sheet.plan.only))
    conflicting, distinct = dict[str, None](), {rows: sorted(rows) for rows in rows_of}
    for column in sorted([*sheet.key_columns, *others]):
        header, cells, is_key = sheet.headers[column], sheet.columns[column], column in sheet.key_columns
        given = {
            rows: list({cells[row].casefold(): cells[row] for row in own if cells[row]}.values())
            for rows, own in distinct.items()
        }
        values = []
        for entry, rows in zip(entries, rows_of, strict=True):
            if disagree := len(given[rows]) > 1 and not is_key:
                joined.conflicts.setdefault(header, (entry.name, sorted(given[rows])))
                conflicting[entry.name] = None
            values.append(given[rows][0] if given[rows] and not disagree else "")
        old = next((other for other in taken if other.casefold() == header.casefold()), "")
        if old and is_key:
            continue
        if old:
            joined.renamed[old] = _make_way(old, header, values, entries, sheet, log)
        for entry, value in zip(entries, values, strict=True):
            entry.set(header, value)
    if joined.conflicts:
        text = (
            f"{sheet.name} has rows that disagree about {counted(len(conflicting), 'sample')}, which are "
            f"left without a value for {listed(joined.conflicts)}: {listed(conflicting, _LISTED)}."
        )
        log.warn("sheet_conflict", text, file=sheet.name)
    _report_unmatched(sheet, matched, entries, log)
    keys = [sheet.headers[column] for column in sheet.key_columns]
    by = f"by its {'column' if len(keys) == 1 else 'columns'} {listed(keys)}"
    gives = f", and gives the fields {listed(joined.fields, _LISTED)}" if others else ""
    log.note("sheet_joined", f"{sheet.name} is joined {by}{gives}.", file=sheet.name)
    return joined


def _make_way(
    old: str, name: str, values: Sequence[str], entries: Sequence[Entry], sheet: Sheet, log: ImportLog
) -> str:
    """The new name of the data's field `old`. The sheet's column fills it up, unless the two disagree."""
    pairs = [(entry.fields.get(old, ""), value) for entry, value in zip(entries, values, strict=True)]
    differing = sum(own.strip().casefold() != value.casefold() for own, value in pairs if own and value)
    new = free_name(f"{old} in the data", field_names(entries)) if differing else name
    if differing:
        text = (
            f"{sheet.name} and the data disagree about {name} for {counted(differing, 'sample')}. "
            f"The field {name} is the sheet's, and the other is called '{new}'."
        )
        log.warn("sheet_conflict", text, file=sheet.name)
    for entry in entries:
        entry.set(new, entry.fields.pop(old, ""))
    return new


def _without_shared_rows(
    sheet: Sheet, rows_of: list[Rows], entries: Sequence[Entry], log: ImportLog
) -> list[Rows]:
    """A row is meant for all the ids of its file, or all samples of its subject; not for two files."""
    ways = {key.way for key in sheet.plan.keys}
    of_subjects = "id" in ways and names_individuals(entries[0].id_header)
    if of_subjects or "members" in ways or sheet.plan.keys[0].way == "field":
        return rows_of
    takers: dict[int, dict[object, str]] = {}
    for entry, rows in zip(entries, rows_of, strict=True):
        for row in rows:
            takers.setdefault(row, {}).setdefault(entry.path if "file" in ways else entry, entry.name)
    if shared := {row: names for row, names in takers.items() if len(names) > 1}:
        row, names = next(iter(shared.items()))
        text = (
            f"In {sheet.name}, {counted(len(shared), 'row fits', 'rows fit')} several samples, so none "
            f"of them takes its values: row {sheet.numbers[row]:,} fits {listed(names.values(), 4)}. "
            "To tell them apart, write their full names in the sheet."
        )
        log.warn("sheet_ambiguous", text, file=sheet.name)
    return [rows.difference(shared) for rows in rows_of] if shared else rows_of


def _report_unmatched(sheet: Sheet, rows_of: list[Rows], entries: Sequence[Entry], log: ImportLog) -> None:
    if alone := [entry.name for entry, rows in zip(entries, rows_of, strict=True) if not rows]:
        text = f"{sheet.name} has no row for {counted(len(alone), 'sample')}: {listed(alone, _LISTED)}."
        log.warn("samples_not_in_sheet", text, file=sheet.name)
    used = set[int]().union(*set(rows_of))
    names = {
        sheet.numbers[row]: " ".join(filter(None, (sheet.columns[c][row][:80] for c in sheet.key_columns)))
        for row in range(len(sheet.numbers))
        if row not in used
    }
    for number, name in list(names.items())[:_LISTED_ROWS]:
        reason = f"no sample is called '{name}'" if name else "it names no sample"
        log.skip(f"{sheet.name}, row {number}", reason)
    if names:
        examples = listed((name or f"row {number}" for number, name in names.items()), _LISTED)
        text = f"In {sheet.name}, {counted(len(names), 'row fits', 'rows fit')} no sample: {examples}."
        log.warn("rows_without_sample", text, file=sheet.name)
