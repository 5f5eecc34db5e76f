"""What each sample holds: a motion, or rows of measurements."""

from collections.abc import Container, Mapping, Sequence
from typing import cast

import numpy as np
from msgspec import structs

from klgui.core.diagnostics import SetOption
from klgui.core.limits import MAX_GROUP_MEMBERS
from klgui.core.parameters import Value
from klgui.core.progress import Progress
from klgui.core.text import counted
from klgui.core.units import time_text
from klgui.data.bouts import usual_step
from klgui.data.import_log import ImportLog
from klgui.data.plan import END_JUMP, LONE_JUMP, NO_FIX, ImportPlan
from klgui.data.reading.gathering import LayoutGroup, PendingSample
from klgui.data.reading.movers import AS_TABLE, may_be_sensor
from klgui.data.reading.poses import PARTNER, choose_skeleton, with_pose
from klgui.data.reading.state import Reading
from klgui.data.samples import Kind, Motion, Observations, Skeleton
from klgui.data.settings import BAD_FIXES, GAP, NO_POSTURE, POSTURE, SMOOTH, SPINE, STEP, join_names
from klgui.data.tracks.raw import MOST_ROWS, RawTrack, Unusable, already_clean, clean_channel, clean_track
from klgui.data.tracks.resampling import Recorded, Timing, along, check_points, natural_step, resample_all

_SAME_RATE = 1.1
_EVEN_SHARE = 0.9  # of the steps, for rows to have a rate at all


def motions(
    samples: Sequence[PendingSample], deciding: Sequence[PendingSample], reading: Reading, progress: Progress
) -> tuple[dict[PendingSample, Motion], dict[str, Value]]:
    """Tracks or pairs, and their timing. Where the plan has no step yet, the `deciding` give it."""
    plan, repairs, log = reading.plan, reading.repairs, reading.log
    kind, settings, places = plan.kind, plan.settings, _places(samples, plan)
    cleaning, resampling = progress.parts(1, 2)
    skeleton = choose_skeleton(deciding, plan, log) if reading.posed else None
    clean = _clean_as_they_are(samples) if kind == "tracks" and not (plan.measured or skeleton) else {}
    tracks = dict(clean)
    for sample in cleaning.each([sample for sample in samples if sample.name not in tracks]):
        try:
            tracks[sample.name] = _tracks(sample, kind, places[sample.source], skeleton, repairs, log)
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
        return {}, {}
    natural = natural_step(telling)
    unit = next(iter(samples)).source.layout.base_units.time
    timing = Timing(STEP.read(settings) or natural, natural, SMOOTH.read(settings), GAP.read(settings), unit)
    heights = kind == "pairs" and any(track.height is not None for track in telling)
    made = resample_all(tracks, timing, heights, log, resampling)
    resolved: dict[str, Value] = {STEP.key: timing.step, SMOOTH.key: timing.smooth}
    if timing.gap:
        resolved[GAP.key] = timing.gap
    if skeleton:
        resolved[POSTURE.key] = join_names(skeleton.followed) or NO_POSTURE
    if skeleton and skeleton.spine:
        resolved |= {SPINE.key: join_names(skeleton.spine), PARTNER: skeleton.partner}
    contents = {}
    for one in samples:
        if motion := made.get(one.name):
            # A track that was clean as it is begins with its first row.
            begins = tracks[one.name][0].time[0] if one.name in clean else one.first_time()
            offset = Recorded.of(motion).origin - float(begins)
            contents[one] = structs.replace(motion, offset=offset) if offset else motion
    return contents, resolved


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
    sample: PendingSample,
    kind: Kind | None,
    channels: Sequence[int | None],
    skeleton: Skeleton | None,
    repairs: Container[str],
    log: ImportLog,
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
    tracks, geographic = [], sample.source.geographic
    for member, values in members.items():
        subject = f"its member {member}" if member else "it"
        track = clean_track(values[: len(quantities)], quantities, geographic, subject, log, repairs)
        if sample.breaks:
            track = structs.replace(track, breaks=sample.breaks)
        if channels:
            own = (None if place is None else clean_channel(values[0], values[place]) for place in channels)
            track = structs.replace(track, channels=tuple(own))
        tracks.append(with_pose(track, values, sample.source.layout, skeleton) if skeleton else track)
    return tracks


def observations(
    samples: Sequence[PendingSample], plan: ImportPlan, log: ImportLog, progress: Progress
) -> dict[PendingSample, Observations]:
    """Rows of measurements, in the order of their times if they have any."""
    contents, places = {}, _places(samples, plan)
    empty = 0
    for sample in progress.each(samples):
        read = sample.members()[""]
        if "time" in sample.source.layout.roles:
            read = read[:, np.argsort(read[0], kind="stable")]
        values = np.full((read.shape[1], len(plan.measured)), np.nan)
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
        if factor := sample.source.seconds:
            time = np.where(np.isfinite(read[0]), read[0], np.nan)[filled]
            offset = float(np.nan_to_num(time[0] - sample.first_time())) * factor
            time = (time - time[0]) * factor
        contents[sample] = Observations(values[filled], time, offset)
        empty += int(np.isnan(values[filled]).sum())
    if empty:
        text = f"Left out {counted(empty, 'cell')} without a number; the rest of each row is used."
        log.note("empty_cells", text)
    return contents


def _places(samples: Sequence[PendingSample], plan: ImportPlan) -> dict[LayoutGroup, list[int | None]]:
    """Where each measured column is among a layout's numbers: last, if it also has a role."""
    places = {}
    for group in {sample.source for sample in samples}:
        quantity = {place: at for at, place in enumerate(group.layout.numeric)}
        measured = plan.layouts[group.number].measured
        places[group] = [None if own is None else quantity[own] for own in measured]
    return places


def at_one_rate(
    recordings: Mapping[PendingSample, Observations], step: float | None, unit: str, log: ImportLog
) -> tuple[dict[PendingSample, Observations], float | None]:
    """So that windows hold the same changes from row to row. Unless given, the step is their longest."""
    steps = {key: own for key, content in recordings.items() if (own := _even_step(content))}
    if not (step := step or (float(f"{max(steps.values()):.5g}") if steps else None)):
        return dict(recordings), None
    others = [key for key, own in steps.items() if not 1 / _SAME_RATE < own / step < _SAME_RATE]
    if others:
        text = f"Resampled {counted(len(others), 'recording')} to a row every {time_text(step, unit)}."
        log.note("resampled", text, SetOption(STEP.key, advice=""))
    return {**recordings, **{key: _resampled(recordings[key], steps[key], step) for key in others}}, step


def _even_step(content: Observations) -> float:
    if content.time is None or not (step := usual_step(time := content.time[np.isfinite(content.time)])):
        return 0.0
    return step if (np.abs(np.diff(time) / step - 1) < 0.5).mean() > _EVEN_SHARE else 0.0


def _resampled(content: Observations, own_step: float, step: float) -> Observations:
    time = cast(np.ndarray, content.time)
    check_points(np.nanmax(time) / step * content.values.shape[1], step)
    grid = np.arange(int(np.nanmax(time) / step + 1e-6) + 1) * step
    # Averaging would narrow the distributions, so that they were unlike those recorded at this rate.
    timing = Timing(own_step, own_step, 0.0, None)
    channels = (clean_channel(time, own) for own in content.values.T)
    values = np.column_stack([along(channel, 0.0, grid, None, timing) for channel in channels])
    filled = ~np.isnan(values).all(axis=1)
    return Observations(values[filled], grid[filled], content.offset)
