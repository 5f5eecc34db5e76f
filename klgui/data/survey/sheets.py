"""Which sheets about the samples are joined, and which are only offered."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec.structs import replace

from klgui.core.diagnostics import SetOption
from klgui.core.errors import KlguiError
from klgui.core.text import listed
from klgui.data import archive
from klgui.data.fields.entries import Entry, field_names
from klgui.data.fields.joining import Joined, field_columns
from klgui.data.fields.sheets import Sheet
from klgui.data.folders import Listing
from klgui.data.import_log import ImportLog
from klgui.data.plan import COMPANIONS, SheetKey
from klgui.data.reading.state import Reading, sheet_path, side_files
from klgui.data.settings import LABEL_TABLE, LABELS
from klgui.data.survey import sheet_layout
from klgui.data.survey.class_choice import Clues, has_classes
from klgui.data.text.words import names_circumstances, names_individuals, names_keys, place_of, rank


def plan_sheets(reading: Reading, clues: Clues, sidecars: Mapping[Path, Path], log: ImportLog) -> None:
    """Adds the sheets to the plan, and joins them. `sidecars` gives tables their own files of labels."""
    source, listing = reading.plan.source, reading.listing
    taken = set(side_files(reading.plan, listing))
    named = named_sheet(reading)
    for path in dict.fromkeys(sidecars.values()):
        if path != named and path not in taken:
            only = tuple(file.name for own, file in reading.used.items() if sidecars.get(own) == path)
            _take(path, reading, clues, log, only)
    if named and named not in taken:
        _take(named, reading, clues, log)
    elif not named and source.labelled:
        found = _sheets_near(reading)
        if needed := _sheet_to_take(found, reading, clues):
            _take(needed, reading, clues, log)
        elif own := _own_sheet(found, reading):
            classed = has_classes(reading.entries, reading.plan, clues)
            _take(own, reading, Clues() if classed else clues, log)  # the data's own classes stay
        elif found:
            clues.offered = _offer(found, listing, log)


def named_sheet(reading: Reading) -> Path | None:
    plan = reading.plan
    wanted = plan.source.labelled and LABEL_TABLE.read(plan.settings)
    return sheet_path("", plan, reading.listing) if wanted else None


def add_to_plan(sheet: Sheet, reading: Reading) -> None:
    path = sheet.table.path
    planned = replace(sheet.plan, file="" if path == named_sheet(reading) else reading.listing.name_of(path))
    reading.decide(sheets=(*reading.plan.sheets, planned))


def sheet_gives_classes(reading: Reading) -> bool:
    """Whether the named sheet will overrule a column of labels, as far as its headers tell."""
    path, plan = named_sheet(reading), reading.plan
    if not path or "label" in plan.source.columns or LABELS.read(plan.settings) == "column":
        return False
    sheet = sheet_layout.look_at_sheet(path, plan.settings, set(), sheet_layout.FIRST_ROWS)
    if sheet_layout.piece_column(sheet) is not None:  # the data must be cut as it was without the sheet
        return False
    sole = len(sheet.headers) == 2 and not names_circumstances(sheet.headers[1])
    return sole or any(rank("label", header) is not None for header in sheet.headers)


def _take(path: Path, reading: Reading, clues: Clues, log: ImportLog, only: tuple[str, ...] = ()) -> None:
    settings, paths = reading.plan.settings, {reading.listing.paths[name] for name in only}
    if not (entries := [entry for entry in reading.entries if not only or entry.path in paths]):
        return
    sheet = sheet_layout.look_at_sheet(path, settings, sheet_layout.known_names(entries))
    if (column := sheet_layout.piece_column(sheet)) is not None:
        sheet = sheet.planned(keys=(SheetKey((column,), "id"),), about_pieces=True)
        clues.sheets.append(Joined(sheet.name, [sheet.headers[c] for c in field_columns(sheet)]))
    elif keys := sheet_layout.find_keys(sheet, entries, reading.listing.root, settings):
        sheet = sheet.planned(keys=keys, only=only)
        clues.sheets.append(reading.join(sheet))
    elif only:
        log.warn("sheet_unmatched", _unmatched(sheet, entries).diagnostic.text, file=sheet.name)
        return
    else:
        raise _unmatched(sheet, entries)
    add_to_plan(sheet, reading)


def _sheets_near(reading: Reading) -> list[Sheet]:
    plan, entries = reading.plan, reading.entries
    taken = side_files(plan, reading.listing)
    paths = [path for path in sheet_layout.tables_near(reading.listing, reading.others) if path not in taken]
    known = sheet_layout.known_names(entries) if paths else set()
    found = (sheet_layout.as_sheet_about(path, plan.settings, known, len(entries)) for path in paths)
    # A table with the data's own columns is more data, such as its test set.
    own = set(plan.layouts[0].headers if plan.layouts else ())
    return [s for s in found if s and 3 * len(own & set(s.headers)) <= 2 * max(len(own), len(s.headers))]


def _sheet_to_take(found: Sequence[Sheet], reading: Reading, clues: Clues) -> Path | None:
    """The one sheet that has the field asked for or, lying in the folder, gives it classes."""
    names, columns = field_names(reading.entries), reading.plan.source.columns
    asked = [columns[role] for role in ("label", "group") if columns.get(role)]
    lacking = [name for name in asked if place_of(name, names) is None]
    needed = [s for s in found if any(place_of(name, s.headers) is not None for name in lacking)]
    if found and not (needed or columns.get("label") or has_classes(reading.entries, reading.plan, clues)):
        unpacked = archive.folder()  # a zip's other folders count as the data's own
        needed = [s for s in found if s.table.path in reading.others or s.table.path.is_relative_to(unpacked)]
    return needed[0].table.path if len(needed) == 1 else None


def _own_sheet(found: Sequence[Sheet], reading: Reading) -> Path | None:
    """The one that is called after the data, or else the only one. Small ids may fit a stranger's too."""
    listing, paths = reading.listing, [sheet.table.path for sheet in found]
    named = [path for path in paths if sheet_layout.has_words(path.stem, listing.location.stem)]
    near = [path for path in paths if reading.plan.kind == "images" or path in reading.others]
    own = named or (near if len(paths) == 1 else [])
    return own[0] if len(own) == 1 and COMPANIONS in reading.plan.repairs else None


def _offer(found: Sequence[Sheet], listing: Listing, log: ImportLog) -> SetOption:
    names = [listing.name_of(sheet.table.path) for sheet in found]
    for sheet, name in zip(found, names, strict=True):
        text = f"{sheet.name} seems to describe the samples, and is not used. It has {listed(sheet.headers)}."
        fix = SetOption(LABEL_TABLE.key, (name,), advice="Join it with {flag}.")
        # Without the subjects that it names, a score may be inflated.
        tell = log.warn if any(map(names_individuals, sheet.headers)) else log.note
        tell("sheet_found", text, fix, sheet.name)
    return SetOption(LABEL_TABLE.key, tuple(names), advice="Or take the classes from a sheet with {flag}.")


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
