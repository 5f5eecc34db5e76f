"""Series of tracks regrouped: members into tracks, tracks into a pair, and a dividing cell into branches."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from klgui.core.diagnostics import SetOption
from klgui.data.import_log import ImportLog
from klgui.data.plan import Layout
from klgui.data.reading.scan import Series
from klgui.data.settings import KIND
from klgui.data.text.words import word

AS_TABLE = SetOption(KIND.key, ("table",), advice="If they are a sensor's axes, measure them with {flag}.")
_MISSED_FRAMES = 3  # that a branch may skip


def as_kind(layout: Layout, series: list[Series], kind: str | None) -> tuple[Layout, list[Series]]:
    """As tracks, each member stands alone. As pairs, the ids of a file without members are its members."""
    members = any(one.key.member for one in series)
    if kind == "tracks" and members:
        layout, series = _grouped(layout, series, "recording")
        keys = (one.key for one in series)
        alone = (k._replace(sample="/".join(filter(None, (k.sample, k.member))), member="") for k in keys)
        return layout, [replace(one, key=key) for one, key in zip(series, alone, strict=True)]
    if kind == "pairs" and not members and "sample" in layout.roles:
        roles = {"member" if role == "sample" else role: place for role, place in layout.assigned}
        series = [replace(one, key=one.key._replace(sample="", member=one.key.sample)) for one in series]
        return layout.with_roles(roles), series
    return layout, series


def as_branches(layout: Layout, series: list[Series], log: ImportLog) -> tuple[Layout, list[Series]]:
    """A series for each branch of a dividing cell. The branches of one cell share a group."""
    if "x" not in layout.roles or "member" in layout.roles:
        return layout, series
    axes = 4 if "z" in layout.roles else 3
    split = {}
    for place in _not_rising([one.values[0] for one in series]):
        one, time = series[place], series[place].values[0]
        if not one.key.sample:
            continue
        rows = np.flatnonzero(np.isfinite(one.values[:3]).all(axis=0))
        if len(np.unique(time[rows])) == len(rows) or not (layout.divides or _forks(time[rows])):
            continue
        spots, first = np.unique(np.nan_to_num(one.values[:axes, rows].T), axis=0, return_index=True)
        if len(found := _branches(spots[:, 0], spots[:, 1:])) > 1:
            split[place] = [rows[first[branch]] for branch in found]
            log.remove("no position", len(time) - len(rows))
            log.remove("repeated time", len(rows) - len(spots))
    if not split:
        return layout, series
    log.note("branches", "Tracks that divide were cut into branches, which are kept together in tests.")
    layout, series = _grouped(layout, series, "lineage")
    result = []
    for place, one in enumerate(series):
        result += [
            replace(one, key=one.key._replace(sample=f"{one.key.sample}.{n}"), values=one.values[:, rows])
            for n, rows in enumerate(split.get(place, ()), 1)
        ] or [one]
    return layout, result


def _not_rising(times: Sequence[np.ndarray]) -> list[int]:
    """Which of them have a time that is no later than the one before it."""
    if not times:
        return []
    joined, starts = np.concatenate(times), np.cumsum([0, *map(len, times)])
    rising = np.append(True, joined[1:] > joined[:-1])
    rising[starts[starts < len(joined)]] = True
    return np.unique(starts.searchsorted(np.flatnonzero(~rising), "right") - 1).tolist()


def _grouped(layout: Layout, series: list[Series], header: str) -> tuple[Layout, list[Series]]:
    """With each sample as a group, unless there are groups already."""
    if "group" in layout.roles:
        return layout, series
    names = ("/".join(filter(None, (one.table.name, one.key.sample))) for one in series)
    keyed = [replace(one, key=one.key._replace(group=name)) for one, name in zip(series, names, strict=True)]
    return layout.with_column("group", header), keyed


def may_be_sensor(layout: Layout) -> bool:
    """Whether the positions are a bare x, y and z."""
    places = [layout.roles.get(axis) for axis in "xyz"]
    return all(p is not None and not layout.units[p] and len(word(layout.headers[p])) == 1 for p in places)


def _forks(time: np.ndarray) -> bool:
    """Whether one row at each time gives way to several for good."""
    several = np.unique(time, return_counts=True)[1] > 1
    first = int(several.argmax())
    return first >= 3 and len(several) - first >= 3 and bool(several[first:].all())


def _branches(time: np.ndarray, position: np.ndarray) -> list[list[int]]:
    """The rows of each branch. `position` is (rows, axes).

    Spots are linked from frame to frame by the least total squared distance. Where one is left over, the
    nearest branch has divided: it ends, and each daughter starts a new one.
    """
    from scipy.optimize import linear_sum_assignment

    order = np.argsort(time, kind="stable")
    found: list[list[int]] = []
    seen: dict[int, int] = {}  # living branch -> the last frame that it was in
    for frame, rows in enumerate(np.split(order, np.flatnonzero(np.diff(time[order])) + 1)):
        living = [branch for branch, last in seen.items() if frame - last <= _MISSED_FRAMES + 1]
        seen = {branch: seen[branch] for branch in living}
        ends = position[[found[branch][-1] for branch in living]]
        cost = ((position[rows][:, None] - ends[None]) ** 2).sum(axis=2)
        links = dict(zip(*linear_sum_assignment(cost), strict=True))
        divided = {cost[spot].argmin() for spot in range(len(rows)) if spot not in links and living}
        for place in divided:
            del seen[living[place]]
        for spot, row in enumerate(rows):
            if spot in links and links[spot] not in divided:
                branch = living[links[spot]]
            else:
                branch = len(found)
                found.append([])
            found[branch].append(int(row))
            seen[branch] = frame
    return found
