"""Which sheets of bouts a reading takes, and their bouts onto its recordings."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from klgui.core.diagnostics import SetOption
from klgui.core.errors import KlguiError
from klgui.core.text import counted, listed
from klgui.data.dataset import Bout, DataSource
from klgui.data.import_log import ImportLog
from klgui.data.labels import Entry, sheets
from klgui.data.labels.bout_sheets import BoutSheet, find_sheets
from klgui.data.labels.bout_times import Scale
from klgui.data.pieces.bouts import suggested_window
from klgui.data.pieces.settings import window_fix
from klgui.data.tables.database import Database
from klgui.data.tables.files import is_table
from klgui.data.tables.gathering import PendingSample
from klgui.data.tables.quantities import time_factor
from klgui.data.tables.recordings import Recordings
from klgui.data.tables.settings import FRAME_RATE, LABEL_TABLE, LABELS, TIME_UNIT
from klgui.data.tables.units import SECONDS


def join_bouts(
    entries: Mapping[PendingSample, Entry],
    recordings: Recordings,
    root: Path,
    others: Sequence[Path],
    source: DataSource,
    database: Database,
) -> tuple[str, list[Path]]:
    """Sets the samples' bouts. Returns the header of the labels, and the sheets that gave them.

    The sheet that the settings name is taken or, for recordings without labels, those in their folder.
    """
    log, settings = recordings.log, source.settings
    paths = find_sheets(_candidates(list(entries), root, others, source, log), settings)
    clocks = {entries[one]: clock.time for one in entries if paths and (clock := recordings.clock(one))}
    found: dict[Entry, tuple[Bout, ...]] = {}
    field, taken = "", list[Path]()
    for path in paths if clocks else ():
        if not (sheet := BoutSheet.read(path, list(clocks), root, source)):
            continue
        scale = _scale(next(iter(entries)), source, log)
        if (
            sheet.one_row_each and len(sheet.rows) > 1
        ):  # its start and end may only be facts about each sample
            bouts = {}
            with suppress(KlguiError):
                bouts = sheet.bouts(clocks, scale, settings, database, ImportLog())
            shares = [
                sum(b.seconds for b in own) / (clocks[e][-1] - clocks[e][0] or 1) for e, own in bouts.items()
            ]
            if min(shares, default=1) < 0.9 and not recordings.cutting:
                text = f"{sheet.sheet.name} has starts and ends, but uncut, a label stands for all rows."
                length = suggested_window((bout for own in bouts.values() for bout in own), 0.0)
                log.warn("partly_labelled", text, window_fix(length), sheet.sheet.name)
            if not (bouts and recordings.cutting):
                continue
        bouts = sheet.bouts(clocks, scale, settings, database, log)
        if twice := [entry.name for entry in bouts if entry in found]:
            text = f"Several sheets give the bouts of {twice[0]}, among them {sheet.sheet.name}."
            raise KlguiError(
                text, "ambiguous_sidecar", SetOption(LABEL_TABLE.key, advice="Name one with {flag}.")
            )
        sheet.add_fields()
        found, field, taken = found | bouts, field or sheet.field, [*taken, path]
    if taken:
        for sample, entry in entries.items():
            sample.bouts = found.get(entry, ())
        if bare := [entry.name for entry in entries.values() if not found.get(entry)]:
            text = f"No sheet has a bout of {counted(len(bare), 'recording')}: {listed(bare)}."
            log.warn("samples_not_in_sheet", text)
        log.files += taken
    return field, taken


def _candidates(
    samples: Sequence[PendingSample], root: Path, others: Sequence[Path], source: DataSource, log: ImportLog
) -> list[Path]:
    if chosen := sheets.chosen_label_table(root, source):
        return [chosen]
    has_labels = any(sample.label or sample.bouts for sample in samples)
    if has_labels or not source.labelled or LABELS.read(source.settings) not in (None, "sheet"):
        return []
    if root.is_file() and samples[0].source.timed:
        beside = sheets.tables_near(root, (), Path(source.location).expanduser().absolute())
        for path in find_sheets(beside, source.settings)[:3]:
            fix = SetOption(LABEL_TABLE.key, (path.name,), advice="Take them with {flag}.")
            log.note(
                "sheet_found", f"{path.name} seems to list bouts with their labels, and is not used.", fix
            )
    return list(filter(is_table, others))


def _scale(sample: PendingSample, source: DataSource, log: ImportLog) -> Scale:
    layout, used = sample.source.layout, log.used
    if not layout.moving:
        time_factor(layout, sample.source.series, source.settings, own := ImportLog())
        used = own.used
    unit, rate = used.get(TIME_UNIT.key, "s"), FRAME_RATE.read(source.settings) or layout.frame_rate
    frame = 1 / rate if rate else None
    return Scale(SECONDS.get(str(unit), frame or 1.0), frame, unit == "frames")
