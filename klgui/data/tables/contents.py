"""What each sample holds: a motion, or rows of measurements."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
from msgspec import structs

from klgui.core.diagnostics import ChooseColumn, SetOption
from klgui.core.errors import AmbiguousInputError, KlguiError
from klgui.core.limits import MAX_GROUP_MEMBERS
from klgui.core.parameters import Settings, Value
from klgui.core.progress import Progress
from klgui.core.text import counted, listed
from klgui.data.dataset import Dimension, Kind, Motion, Observations
from klgui.data.import_log import ImportLog
from klgui.data.revision import READING
from klgui.data.tables.gathering import LayoutGroup, PendingSample
from klgui.data.tables.movers import AS_TABLE, may_be_sensor
from klgui.data.tables.points import find_points
from klgui.data.tables.quantities import time_factor
from klgui.data.tables.roles import split_header
from klgui.data.tables.settings import BAD_FIXES, CHANNELS, GAP, KIND, SMOOTH, STEP
from klgui.data.tracks.fixes import END_JUMP, LONE_JUMP, NO_FIX
from klgui.data.tracks.raw import RawTrack, Unusable, clean_channel, clean_track
from klgui.data.tracks.regular import MOST_ROWS, already_clean
from klgui.data.tracks.resampling import Recorded, Timing, natural_step, resample_all

_Places = dict[LayoutGroup, list[int | None]]  # where each dimension is among a layout's quantities


@dataclass
class Contents:
    kind: Kind
    of: dict[PendingSample, Motion | Observations] = field(default_factory=dict)
    measured: tuple[Dimension, ...] = ()
    resolved_settings: dict[str, Value] = field(default_factory=dict)


def motions(
    samples: Sequence[PendingSample],
    deciding: Sequence[PendingSample],
    settings: Settings,
    log: ImportLog,
    progress: Progress,
) -> Contents:
    """Tracks or pairs, on one time step. The kind and the step follow from the `deciding` samples."""
    together = sum(len(sample.parts) > 1 for sample in deciding)
    named = sum(any(sample.parts) for sample in deciding)
    # With a member column it is pairs, unless that is a stray file among tracks or always names one mover.
    kind: Kind = "pairs" if together and 2 * named >= len(deciding) else "tracks"
    kind = "pairs" if KIND.read(settings) == "pairs" else kind
    mend = READING.read(settings) if BAD_FIXES.read(settings) == "drop" else 1
    dimensions, places = _dimensions(samples, deciding, log)
    cleaning, resampling = progress.parts(1, 2)
    clean = _clean_as_they_are(samples) if kind == "tracks" and not dimensions else {}
    tracks = dict(clean)
    for sample in cleaning.each([sample for sample in samples if sample.name not in tracks]):
        try:
            tracks[sample.name] = _tracks(sample, kind, places[sample.source], mend, log)
        except Unusable as reason:
            fix = reason.fix
            if fix and may_be_sensor(sample.source.layout):
                others = fix.advice.replace("{flag}", fix.flags[0])
                fix = structs.replace(AS_TABLE, advice=f"{AS_TABLE.advice} {others}")
            log.skip(sample.name, str(reason), fix)
    if bad := log.removed[NO_FIX] + log.removed[LONE_JUMP] + log.removed[END_JUMP]:
        text = f"Left out {counted(bad, 'bad position')}: values that stand for no fix, or lone jumps."
        log.note("bad_fixes", text, SetOption(BAD_FIXES.key, ("keep",), advice="To keep them: {flag}"))
    telling = [track for sample in deciding for track in tracks.get(sample.name, ())]
    if not telling:
        return Contents(kind)
    natural = natural_step(telling)
    timing = Timing(STEP.read(settings) or natural, natural, SMOOTH.read(settings), GAP.read(settings))
    heights = kind == "pairs" and any(track.height is not None for track in telling)
    made = resample_all(tracks, timing, heights, log, resampling)
    resolved: dict[str, Value] = {STEP.key: timing.step, SMOOTH.key: timing.smooth}
    if timing.gap:
        resolved[GAP.key] = timing.gap
    log.used |= resolved
    contents = Contents(kind, {}, dimensions, resolved)
    for one in samples:
        if motion := made.get(one.name):
            # A track that was clean as it is begins with its first row.
            begins = tracks[one.name][0].time[0] if one.name in clean else one.first_time()
            offset = Recorded.of(motion).origin - float(begins)
            contents.of[one] = structs.replace(motion, offset=offset) if offset else motion
    return contents


def _clean_as_they_are(samples: Sequence[PendingSample]) -> dict[str, list[RawTrack]]:
    sources = {sample.source for sample in samples}
    flat = {one for one in sources if one.layout.quantities == ["time", "x", "y"] and not one.geographic}
    short = {
        sample.name: rows[0][:3]
        for sample in samples
        if sample.source in flat
        and not (sample.breaks or len(sample.parts) > 1)
        and len(rows := sample.parts.get("", [])) == 1
        and 2 <= rows[0].shape[1] <= MOST_ROWS
    }
    found = zip(short, already_clean(list(short.values())), strict=True)
    return {name: [track] for name, track in found if track}


def _tracks(
    sample: PendingSample, kind: Kind, channels: Sequence[int | None], mend: int, log: ImportLog
) -> list[RawTrack]:
    members, quantities = sample.members(), sample.source.layout.quantities
    if kind == "tracks" and len(members) > 1:
        raise Unusable("it has several members, and the other samples are single tracks")
    if kind == "pairs":
        if "" in members and len(members) > 1:
            log.remove("no member id", members.pop("").shape[1])
        if len(members) < 2:
            raise Unusable("it has only one member")
        if len(members) > MAX_GROUP_MEMBERS:
            raise Unusable(f"it has {len(members):,} members and the limit is {MAX_GROUP_MEMBERS}")
    tracks = []
    for member, values in members.items():
        subject = f"its member {member}" if member else "it"
        track = clean_track(
            values[: len(quantities)], quantities, sample.source.geographic, subject, log, mend
        )
        if sample.breaks:
            track = structs.replace(track, breaks=sample.breaks)
        if channels:
            own = (None if place is None else clean_channel(values[0], values[place]) for place in channels)
            track = structs.replace(track, channels=tuple(own))
        tracks.append(track)
    return tracks


def observations(
    samples: Sequence[PendingSample],
    deciding: Sequence[PendingSample],
    settings: Settings,
    log: ImportLog,
    progress: Progress,
) -> Contents:
    """Rows of measurements, in the order of their times if they have any."""
    dimensions, places = _dimensions(samples, deciding, log)
    contents = Contents("table", measured=dimensions)
    if not any(map(_columns, places)):
        name = samples[0].table.name
        text = f"{name} has no column to measure: each holds text, or numbers that count or name things."
        fix = SetOption(CHANNELS.key, placeholder="NAMES", advice="To measure one all the same, use {flag}.")
        raise KlguiError(text, "no_numbers", fix, name)
    names = {split_header(dimension.name)[0].casefold() for dimension in dimensions}
    first, asked = samples[0].source.layout, KIND.read(settings)
    points = () if asked else find_points(first.headers, first.units, False)
    if points and ("time" in first.roles or sum(point.name.isdecimal() for point in points) > 1):
        columns = listed(first.headers[place] for point in points for place in point.axes)
        fix = SetOption(KIND.key, ("tracks", "pairs"), advice="If they are, read them with {flag}.")
        log.warn(
            "looks_like_tracks", f"These are plain measurements, but look like positions: {columns}.", fix
        )
    elif ({"x", "y"} <= names or {"lon", "lat"} <= names) and "time" not in first.roles and not asked:
        text = "No time column was found, so the positions are plain measurements."
        log.warn("looks_like_tracks", text, ChooseColumn("time", advice="For tracks, name it with {flag}."))
    factors: dict[LayoutGroup, float | None] = {}
    for group in places:
        layout = group.layout
        if "time" in layout.roles:
            own, factors[group] = ImportLog(), None
            with suppress(AmbiguousInputError):  # the times then only order the rows
                factors[group] = (
                    time_factor(layout, group.series, settings, own) if 0 in group.usable else None
                )
            log.units |= own.units
        if "time" in layout.roles and layout.roles["time"] not in layout.channels:
            text = f"The column '{layout.headers[layout.roles['time']]}' orders the rows and is not measured."
            advice = "To measure it, give the time no column: {flag}"
            log.note("time_not_measured", text, ChooseColumn("time", ("",), advice=advice))
    empty = 0
    for sample in progress.each(samples):
        read = sample.members()[""]
        if sample.source in factors:
            read = read[:, np.argsort(read[0], kind="stable")]
        values = np.full((read.shape[1], len(dimensions)), np.nan)
        for column, place in enumerate(places[sample.source]):
            if place is not None:
                values[:, column] = read[place]
        values[np.isinf(values)] = np.nan
        filled = ~np.isnan(values).all(axis=1)
        if not filled.any():
            log.skip(sample.name, "it has no numbers in the measured columns")
            continue
        # Without ids, a row with no values is a blank line.
        log.remove("no values", (~filled).sum() if sample.id else 0)
        time, offset = None, 0.0
        if factor := factors.get(sample.source):
            time = np.where(np.isfinite(read[0]), read[0], np.nan)[filled]
            offset = float(np.nan_to_num(time[0] - sample.first_time())) * factor
            time = (time - time[0]) * factor
        contents.of[sample] = Observations(values[filled], time, offset)
        empty += int(np.isnan(values[filled]).sum())
    if empty:
        text = f"Left out {counted(empty, 'cell')} without a number; the rest of each row is used."
        log.note("empty_cells", text)
    return contents


def _dimensions(
    samples: Sequence[PendingSample], deciding: Sequence[PendingSample], log: ImportLog
) -> tuple[tuple[Dimension, ...], _Places]:
    """Columns are matched by header. They are measured if named, or if half of the samples have them."""
    columns = {group: _columns(group) for group in dict.fromkeys(sample.source for sample in samples)}
    dimensions: dict[tuple[str, str], Dimension] = {}
    uses: Counter[tuple[str, str]] = Counter()
    for group, count in Counter(sample.source for sample in deciding).most_common():
        for key, (_, dimension) in columns[group].items():
            dimensions.setdefault(key, dimension)
            uses[key] += count
    named = any(group.layout.channels for group in columns)
    keys = [key for key in dimensions if named or 2 * uses[key] >= len(deciding)]
    if rare := [dimension.name for key, dimension in dimensions.items() if key not in keys]:
        log.note("rare_columns", f"Most files lack these columns, so they are not measured: {listed(rare)}.")
    if partial := [dimensions[key].name for key in keys if uses[key] < len(deciding)]:
        text = f"Some files lack these columns, which count as empty there: {listed(partial)}."
        log.note("partial_columns", text)
    places: _Places = {
        group: [own[key][0] if key in own else None for key in keys] for group, own in columns.items()
    }
    return tuple(dimensions[key] for key in keys), places


def _columns(group: LayoutGroup) -> dict[tuple[str, str], tuple[int, Dimension]]:
    """By name and unit: each measured column's place among the quantities, and its dimension."""
    layout, columns = group.layout, {}
    first = len(layout.quantities) if layout.moving else int("time" in layout.roles)
    for quantity in group.usable:
        if quantity >= first:
            place = layout.numeric[quantity]
            header, unit = layout.headers[place], layout.units[place]
            title = split_header(header)[0]
            key = title.casefold(), unit
            columns[(header, unit + " again") if key in columns else key] = (
                quantity,
                Dimension(header, unit, title if unit and title != header else ""),
            )
    return columns
