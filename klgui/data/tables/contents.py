"""What each sample holds: a motion, or rows of measurements."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from klgui.core.limits import MAX_GROUP_MEMBERS
from klgui.core.parameters import Settings, Value
from klgui.core.progress import Progress
from klgui.core.text import counted, listed
from klgui.data.dataset import Dimension, Kind, Motion, Observations
from klgui.data.tables.account import Account
from klgui.data.tables.gathering import Batch, Draft
from klgui.data.tables.movers import Mover, Unusable, tidy
from klgui.data.tables.resampling import Timing, check_points, natural_step, plan, resample
from klgui.data.tables.roles import split_header
from klgui.data.tables.settings import GAP, SMOOTH, STEP


@dataclass
class Contents:
    kind: Kind
    of: dict[Draft, Motion | Observations] = field(default_factory=dict)
    measured: tuple[Dimension, ...] = ()
    resolved_settings: dict[str, Value] = field(default_factory=dict)


def motions(drafts: Sequence[Draft], settings: Settings, account: Account, progress: Progress) -> Contents:
    together = sum(len(draft.parts) > 1 for draft in drafts)
    named = sum(any(draft.parts) for draft in drafts)
    # With a member column it is pairs, unless that is a stray file among tracks or always names one mover.
    contents = Contents("pairs" if together and 2 * named >= len(drafts) else "tracks")
    tidying, resampling = progress.parts(1, 2)
    movers: dict[Draft, list[Mover]] = {}
    for draft in tidying.each(drafts):
        try:
            movers[draft] = _movers(draft, contents.kind, account)
        except Unusable as reason:
            account.skip(draft.name, str(reason))
    if not movers:
        return contents
    everyone = [mover for members in movers.values() for mover in members]
    natural = natural_step(everyone)
    timing = Timing(STEP.read(settings) or natural, natural, SMOOTH.read(settings), GAP.read(settings))
    grids = {}
    for draft, members in movers.items():
        progress.check()
        try:
            grids[draft] = plan(members, timing, account)
        except Unusable as reason:
            account.skip(draft.name, str(reason))
    check_points(sum(grid.counts.sum() * len(movers[draft]) for draft, grid in grids.items()), timing.step)
    heights = contents.kind == "pairs" and any(mover.height is not None for mover in everyone)
    for draft in resampling.each(list(grids)):
        try:
            contents.of[draft] = resample(
                movers[draft], grids[draft], timing.step, draft.batch.geographic, heights
            )
        except Unusable as reason:
            account.skip(draft.name, str(reason))
    contents.resolved_settings = {STEP.key: timing.step, SMOOTH.key: timing.smooth}
    if timing.gap:
        contents.resolved_settings[GAP.key] = timing.gap
    account.used |= contents.resolved_settings
    if slower := sum(mover.interval > 1.5 * timing.step for mover in everyone):
        account.note(
            f"Rows lie further apart than the step of {timing.step:g} s in {counted(slower, 'track')}; "
            "straight lines fill in between them."
        )
    if gaps := sum(len(grid.counts) - 1 for grid in grids.values()):
        account.note(f"Nothing is computed across {counted(gaps, 'long gap')}.")
    return contents


def _movers(draft: Draft, kind: Kind, account: Account) -> list[Mover]:
    members = draft.members()
    if kind == "tracks" and len(members) > 1:
        raise Unusable("it has several members, and the other samples are single tracks")
    if kind == "pairs":
        if "" in members and len(members) > 1:
            account.remove("no member id", members.pop("").shape[1])
        if len(members) < 2:
            raise Unusable("it has only one member")
        if len(members) > MAX_GROUP_MEMBERS:
            raise Unusable(f"it has {len(members):,} members and the limit is {MAX_GROUP_MEMBERS}")
    movers = []
    for member, values in members.items():
        try:
            movers.append(tidy(values, draft.batch.layout.quantities, draft.batch.geographic, account))
        except Unusable as reason:
            raise Unusable(
                f"its member {member}{str(reason).removeprefix('it')}" if member else reason
            ) from None
    return movers


def observations(drafts: Sequence[Draft], account: Account, progress: Progress) -> Contents:
    """Columns are matched by header, and measured if at least half of the samples have them."""
    samples = Counter(draft.batch for draft in drafts)
    columns = {batch: _columns(batch) for batch in samples}
    dimensions: dict[tuple[str, str], Dimension] = {}
    uses: Counter[tuple[str, str]] = Counter()
    for batch, count in samples.most_common():
        for key, (_, dimension) in columns[batch].items():
            dimensions.setdefault(key, dimension)
            uses[key] += count
    keys = [key for key in dimensions if 2 * uses[key] >= len(drafts)]
    if rare := [dimension.name for key, dimension in dimensions.items() if key not in keys]:
        account.note(f"Most files lack these columns, so they are not measured: {listed(rare)}.")
    if partial := [dimensions[key].name for key in keys if uses[key] < len(drafts)]:
        account.note(f"Some files lack these columns, which count as empty there: {listed(partial)}.")
    contents = Contents("table", measured=tuple(dimensions[key] for key in keys))
    names = {name for name, _ in keys}
    if ({"x", "y"} <= names or {"lon", "lat"} <= names) and "time" not in drafts[0].batch.layout.roles:
        account.note(
            "No time column was found, so the positions are plain measurements. "
            "For tracks, name it with --column time=HEADER."
        )
    empty = 0
    for draft in progress.each(drafts):
        read, layout = draft.members()[""], draft.batch.layout
        if "time" in layout.roles:
            read = read[:, np.argsort(read[0], kind="stable")]
            account.note(
                f"The column '{layout.headers[layout.roles['time']]}' orders the rows and is not measured. "
                "To measure it, give the time no column: --column time="
            )
        values = np.full((read.shape[1], len(keys)), np.nan)
        for place, key in enumerate(keys):
            if key in columns[draft.batch]:
                values[:, place] = read[columns[draft.batch][key][0]]
        values[np.isinf(values)] = np.nan
        filled = ~np.isnan(values).all(axis=1)
        if filled.any():
            # Without ids, a row with no values is a blank line.
            account.remove("no values", (~filled).sum() if draft.id else 0)
            contents.of[draft] = Observations(values[filled])
            empty += int(np.isnan(values[filled]).sum())
        else:
            account.skip(draft.name, "it has no numbers in the measured columns")
    if empty:
        account.note(f"Left out {counted(empty, 'cell')} without a number; the rest of each row is used.")
    return contents


def _columns(batch: Batch) -> dict[tuple[str, str], tuple[int, Dimension]]:
    """By name and unit: each measured column's place among the quantities, and its dimension."""
    layout, columns = batch.layout, {}
    for quantity in batch.usable:
        place = layout.numeric[quantity]
        if place != layout.roles.get("time"):
            header, unit = layout.headers[place], layout.units[place]
            title = split_header(header)[0]
            key = title.casefold(), unit
            columns[(header, unit + " again") if key in columns else key] = (
                quantity,
                Dimension(header, unit, title if unit and title != header else ""),
            )
    return columns
