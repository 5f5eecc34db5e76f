"""Which sheets of bouts label the recordings."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from klgui.core.diagnostics import SetOption
from klgui.core.errors import KlguiError
from klgui.data.bouts import suggested_window
from klgui.data.fields.bout_sheets import BoutSheet
from klgui.data.fields.bout_times import Scale
from klgui.data.import_log import ImportLog
from klgui.data.plan import FieldNames
from klgui.data.reading.tables import TableReading
from klgui.data.settings import LABEL_TABLE, LABELS, window_fix
from klgui.data.survey.bout_sheets import as_bouts, find_bout_sheets, with_times
from klgui.data.survey.sheet_layout import tables_near
from klgui.data.survey.sheets import add_to_plan, named_sheet
from klgui.data.tables.files import is_table


def plan_bouts(reading: TableReading, log: ImportLog) -> None:
    """Plans and joins the named sheet or, for recordings without labels, those in their folder."""
    plan, root, taken = reading.plan, reading.listing.root, []
    paths = find_bout_sheets(_candidates(reading, log), plan.settings)
    clocks = reading.clocks() if paths else {}
    for path in paths if clocks else ():
        if not (sheet := as_bouts(path, list(clocks), root, plan.source)):
            continue
        found = BoutSheet.of(sheet, list(clocks), root)
        if (
            not sheet.plan.only
            and len(found.rows) > 1
            and max(map(len, found.rows.values())) == 1
            and not _to_be_cut(found, reading, log)
        ):
            continue  # its start and end are only facts about each sample
        taken.append(_timed(found, reading, log))
        add_to_plan(taken[-1].sheet, reading)
    reading.join_bouts([found.sheet for found in taken])
    labels = reading.role_fields("label")
    names = [found.field for found in taken]
    names += [labels[sample.source] for sample in reading.samples.values() if sample.bouts]
    reading.decide(field_names=FieldNames(bouts="".join(names[:1])))


def _candidates(reading: TableReading, log: ImportLog) -> list[Path]:
    plan, samples = reading.plan, reading.samples.values()
    if named := named_sheet(reading):
        return [named]
    has_labels = any(sample.label or sample.bouts for sample in samples)
    if has_labels or not plan.source.labelled or LABELS.read(plan.settings) not in (None, "sheet"):
        return []
    if not reading.listing.in_folder and reading.groups[0].timed:
        for path in find_bout_sheets(tables_near(reading.listing, ()), plan.settings)[:3]:
            fix = SetOption(LABEL_TABLE.key, (path.name,), advice="Take them with {flag}.")
            log.note(
                "sheet_found", f"{path.name} seems to list bouts with their labels, and is not used.", fix
            )
    return list(filter(is_table, reading.others))


def _timed(found: BoutSheet, reading: TableReading, log: ImportLog) -> BoutSheet:
    scale = Scale.of(reading.groups[0].layout)
    sheet = with_times(found, reading.clocks(), scale, reading.plan, reading.database, log)
    return replace(found, sheet=sheet)


def _to_be_cut(found: BoutSheet, reading: TableReading, log: ImportLog) -> bool:
    """For a sheet with one row about each recording."""
    clocks, bouts = reading.clocks(), {}
    with suppress(KlguiError):
        bouts = reading.bouts_in(_timed(found, reading, ImportLog()), clocks, ImportLog())
    if reading.recordings.cutting:
        return bool(bouts)
    shares = (sum(bout.seconds for bout in own) / (np.ptp(clocks[e]) or 1) for e, own in bouts.items())
    if min(shares, default=1) < 0.9:
        text = f"{found.sheet.name} has starts and ends, but uncut, a label stands for all rows."
        length = suggested_window((bout for own in bouts.values() for bout in own), 0.0)
        log.warn("partly_labelled", text, window_fix(length), found.sheet.name)
    return False
