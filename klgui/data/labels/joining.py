"""A sheet's columns as fields of the samples, with an account of all that did not fit."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from klgui.core.diagnostics import SetOption
from klgui.core.errors import KlguiError
from klgui.core.parameters import Settings
from klgui.core.text import counted, listed
from klgui.data.import_log import ImportLog
from klgui.data.labels.entries import Entry, field_names, free_name
from klgui.data.labels.matching import Match, known_names, match
from klgui.data.labels.sheets import Sheet, names_keys, read_sheet
from klgui.data.tables.files import encoding_note
from klgui.data.tables.roles import names_individuals
from klgui.data.tables.settings import LABEL_TABLE

_LISTED = 20  # in a sentence
_LISTED_ROWS = 1000  # as skipped


@dataclass(frozen=True)
class Joined:
    name: str  # of the sheet
    keys: list[str]  # the headers that name the samples
    others: list[str]  # the remaining headers that have values
    conflicts: dict[str, tuple[str, list[str]]]  # header -> the first sample with several values, and those


def join_sheet(
    path: Path, entries: Sequence[Entry], root: Path, settings: Settings, log: ImportLog, whole: bool
) -> Joined:
    """Add each column as a field. Unless the entries are the `whole` data, rows may lack a partner."""
    sheet = read_sheet(path, settings, known_names(entries))
    found = match(sheet, entries, root, settings)
    if found is None:
        if not whole:
            return Joined(sheet.name, [], [], {})
        raise _unmatched(sheet, entries)
    log.files.append(path)
    if note := encoding_note(sheet.table):
        log.add(note)
    conflicts, conflicting = dict[str, tuple[str, list[str]]](), dict[str, None]()
    keys, others = [sheet.headers[column] for column in found.columns], []
    for column, (header, cells) in enumerate(zip(sheet.headers, sheet.columns, strict=True)):
        is_key = header in keys
        if not is_key and (not any(cells) or (column == 0 and sheet.has_header and sheet.is_unnamed(0))):
            continue  # empty, or the row numbers that pandas and R write
        given = {
            rows: list({cells[row].casefold(): cells[row] for row in sorted(rows) if cells[row]}.values())
            for rows in set(found.rows)
        }
        values = []
        for entry, rows in zip(entries, found.rows, strict=True):
            if disagree := len(given[rows]) > 1 and not is_key:
                conflicts.setdefault(header, (entry.name, sorted(given[rows])))
                conflicting[entry.name] = None
            values.append(given[rows][0] if given[rows] and not disagree else "")
        _add_field(header, values, entries, sheet, log, is_key)
        others += [] if is_key else [header]
    if conflicts:
        text = (
            f"{sheet.name} has rows that disagree about {counted(len(conflicting), 'sample')}, which are "
            f"left without a value for {listed(conflicts)}: {listed(conflicting, _LISTED)}."
        )
        log.warn("sheet_conflict", text, file=sheet.name)
    _report_shared_rows(sheet, found, entries, log)
    _report_unmatched(sheet, found, entries, log, whole)
    by = f"by its {'column' if len(keys) == 1 else 'columns'} {listed(keys)}"
    gives = f", and gives the fields {listed(others, _LISTED)}" if others else ""
    log.note("sheet_joined", f"{sheet.name} is joined {by}{gives}.", file=sheet.name)
    return Joined(sheet.name, keys, others, conflicts)


def _add_field(
    name: str, values: Sequence[str], entries: Sequence[Entry], sheet: Sheet, log: ImportLog, is_key: bool
) -> None:
    """A field that the data has under the same name is filled up or, if the two disagree, makes way."""
    taken = field_names(entries)
    old = next((other for other in taken if other.casefold() == name.casefold()), name)
    if old in taken and is_key:
        return
    pairs = [(entry.fields.get(old, ""), value) for entry, value in zip(entries, values, strict=True)]
    differing = sum(
        bool(own and value) and own.strip().casefold() != value.casefold() for own, value in pairs
    )
    new = free_name(f"{old} in the data", taken) if differing else name
    if differing:
        text = (
            f"{sheet.name} and the data disagree about {name} for {counted(differing, 'sample')}. "
            f"The field {name} is the sheet's, and the other is called '{new}'."
        )
        log.warn("sheet_conflict", text, file=sheet.name)
    for entry, value in zip(entries, values, strict=True):
        entry.set(new, entry.fields.pop(old, ""))
        if entry.class_field == old:
            entry.class_field = new
        entry.set(name, value)


def _report_shared_rows(sheet: Sheet, found: Match, entries: Sequence[Entry], log: ImportLog) -> None:
    """A row is meant for all the ids of its file, or all samples of its subject; not for two files."""
    ways = {key.way for key in found.keys}
    if (
        ways & {"members"}
        or found.keys[0].way == "field"
        or ("id" in ways and names_individuals(entries[0].id_header))
    ):
        return
    takers: dict[int, dict[object, str]] = {}
    for entry, rows in zip(entries, found.rows, strict=True):
        for row in rows:
            takers.setdefault(row, {}).setdefault(entry.path if "file" in ways else entry, entry.name)
    if shared := {row: names for row, names in takers.items() if len(names) > 1}:
        row, names = next(iter(shared.items()))
        text = (
            f"In {sheet.name}, {counted(len(shared), 'row fits', 'rows fit')} several samples, which all "
            f"take the same values: row {sheet.numbers[row]:,} fits {listed(names.values(), 4)}. "
            "To tell them apart, write their full names in the sheet."
        )
        log.warn("sheet_ambiguous", text, file=sheet.name)


def _report_unmatched(
    sheet: Sheet, found: Match, entries: Sequence[Entry], log: ImportLog, whole: bool
) -> None:
    if alone := [entry.name for entry, rows in zip(entries, found.rows, strict=True) if not rows]:
        text = f"{sheet.name} has no row for {counted(len(alone), 'sample')}: {listed(alone, _LISTED)}."
        log.warn("samples_not_in_sheet", text, file=sheet.name)
    used = set[int]().union(*set(found.rows))
    names = {
        sheet.numbers[row]: " ".join(filter(None, (sheet.columns[c][row][:80] for c in found.columns)))
        for row in range(len(sheet.numbers))
        if row not in used and whole
    }
    for number, name in list(names.items())[:_LISTED_ROWS]:
        log.skip(
            f"{sheet.name}, row {number}", f"no sample is called '{name}'" if name else "it names no sample"
        )
    if names:
        examples = listed((name or f"row {number}" for number, name in names.items()), _LISTED)
        text = f"In {sheet.name}, {counted(len(names), 'row fits', 'rows fit')} no sample: {examples}."
        log.warn("rows_without_sample", text, file=sheet.name)


def _unmatched(sheet: Sheet, entries: Sequence[Entry]) -> KlguiError:
    if len(sheet.headers) < 2 or not sheet.numbers:
        text = f"The table of labels {sheet.name} needs a column of ids or file names, and a label column."
        return KlguiError(text, "sheet_unmatched", file=sheet.name)
    column = next((c for c, header in enumerate(sheet.headers) if names_keys(header)), 0)
    text = (
        f"No column of {sheet.name} names the samples. One sample is called '{entries[0].name}', and the "
        f"column '{sheet.headers[column]}' begins with '{sheet.columns[column][0][:80]}'."
    )
    return KlguiError(text, "sheet_unmatched", SetOption(LABEL_TABLE.key, advice=""), sheet.name)
