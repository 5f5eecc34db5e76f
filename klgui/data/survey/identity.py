"""The column that tells movers apart, by what it does: within its values, time does not repeat and
positions are continuous."""

import re
from collections.abc import Callable, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from klgui.core.diagnostics import ChooseColumn
from klgui.core.errors import KlguiError
from klgui.core.text import listed
from klgui.data.import_log import ImportLog
from klgui.data.plan import Layout
from klgui.data.reading.scan import Scan, Series
from klgui.data.tables.files import Table
from klgui.data.text.cells import clean_name, is_number
from klgui.data.text.words import counts_frames, like_id

_MOST_COLUMNS = 12
_MOST_ROWS = 200_000
_WHOLE = re.compile(r"[-+]?\d+([.,]0*)?|\d\.\d+e\+\d+")


class _Split(NamedTuple):
    """What becomes of the rows when some columns part them."""

    places: tuple[int, ...]
    parts: np.ndarray  # (rows,) numbered in the order of their first rows
    repeats: float  # share of the steps within a part that take no time
    step: float  # the median length of those steps
    speeds: np.ndarray


def with_ids(
    layout: Layout,
    first_rows: list[list[str]],
    series: Sequence[Series],
    rescan: Callable[[Layout, set[Table]], Scan],
    as_members: bool,
    log: ImportLog,
) -> Layout | None:
    """The layout with the columns that part the movers which `series` join; None if they join none."""
    places = _candidates(layout, first_rows)
    if not places:
        return None
    named = not layout.roles.keys().isdisjoint(("sample", "member"))
    varying = [
        (one, own)
        for one in series
        if (own := [place for place in places if _varies(layout, one, place)])
        and (not named or _repeats(one.values[0]) > 0.2)
    ]
    if not varying:
        return None
    places = [place for place in places if any(place in own for _, own in varying)][:_MOST_COLUMNS]
    tables = set(list(dict.fromkeys(one.table for one, _ in varying))[:3])
    marks = (*layout.marks[:3], *("name",) * len(places))
    trial = replace(layout, numeric=(*layout.numeric[:3], *places), marks=marks, fields=(), helper=None)
    found = rescan(trial, tables).series
    numbered = (np.vstack([one.values, np.full(one.values.shape[1], n)]) for n, one in enumerate(found))
    rows = np.hstack(list(numbered))
    rows = rows[:, np.isfinite(rows[:3]).all(axis=0) & rows[1:3].any(axis=0)]
    if rows.shape[1] < 6:
        return None
    rows = rows[:, np.lexsort((rows[0], rows[-1]))[:_MOST_ROWS]]
    ids = {place for place in places if like_id(layout.headers[place])}
    fitting = _fitting(rows, dict(zip(places, rows[3:], strict=False)), ids)
    if not fitting:
        return None
    best, sure = fitting[0]
    role = "member" if as_members and "member" not in layout.roles else "sample"
    name, headers = found[0].table.name, [layout.headers[place] for place in best.places]
    rivals = [one for one, _ in fitting[1:] if not np.array_equal(one.parts, best.parts)]
    if rivals or not sure:
        choices = tuple(dict.fromkeys(layout.headers[one.places[-1]] for one in (best, *rivals)))
        lack = "" if named else "no sample column, but "
        text = f"{name} has {lack}several movers. Which column tells them apart?"
        role = "member" if named else role
        fix = ChooseColumn(role, choices, advice=f"Name it with --column {role}=HEADER, likely {{flag}}.")
        raise KlguiError(text, "ambiguous_column", fix, name)
    _say_chosen(headers, role, log)
    roles, further = dict(layout.roles), list(best.places)
    if role not in roles:
        roles[role] = further.pop()
    return replace(layout.with_roles(roles), further_ids=tuple(further))


def better_id(layout: Layout, first_rows: list[list[str]], log: ImportLog) -> Layout:
    """With another sample column, where the guessed one numbers spots or leaps from mover to mover."""
    axes = layout.numeric[:3]
    guessed, places = layout.roles["sample"], _candidates(layout, first_rows)[:_MOST_COLUMNS]
    try:
        numbers = np.array([[float(row[at].replace(",", ".")) for at in axes] for row in first_rows])
    except ValueError:
        return layout
    order = np.argsort(numbers[:, 0], kind="stable")
    order = order[np.isfinite(numbers[order]).all(axis=1)]
    if not places or len(order) < 6:
        return layout
    rows = np.vstack([numbers[order].T, np.zeros(len(order))])
    codes = {place: np.array([row[place] for row in first_rows])[order] for place in (guessed, *places)}
    own = _split(rows, codes, (guessed,))
    single_rows = own.parts.max() + 1 == len(order)
    # In a busy file, the first rows may all have ids of their own. Only shared times can tell then.
    if _repeats(rows[0]) < 0.1 if single_rows else own.repeats > 0.02:
        return layout
    del codes[guessed]
    best = [one for one, sure in _fitting(rows, codes, set()) if sure and len(one.places) == 1]
    if not best or not 3 * best[0].step < own.step:
        return layout
    _say_chosen([layout.headers[best[0].places[0]]], "sample", log)
    return layout.with_roles(layout.roles | {"sample": best[0].places[0]})


def _say_chosen(headers: Sequence[str], role: str, log: ImportLog) -> None:
    text = f"Movers are told apart by {listed(headers)}, within whose values the tracks are continuous."
    log.note("id_by_content", text, ChooseColumn(role, advice="For another column, {flag}."))


def _candidates(layout: Layout, first_rows: list[list[str]]) -> list[int]:
    """Columns of words or whole numbers, those with a header like an id's first."""
    headers, found = layout.headers, []
    crowded = len({row[layout.numeric[0]] for row in first_rows}) < len(first_rows)
    for place in layout.spare:
        cells = [cell for row in first_rows if (cell := clean_name(row[place]))]
        plain = all(_WHOLE.fullmatch(cell) or not is_number(cell) for cell in cells)
        # In the first rows, a crowd's ids may all differ. Those of a row counter do too, one by one.
        counter = cells == [str(n) for n in range(len(cells))] and place == 0 and not crowded
        if 2 * len(cells) > len(first_rows) and plain and not (counter or counts_frames(headers[place])):
            found.append(place)
    return sorted(found, key=lambda place: not like_id(headers[place]))


def _varies(layout: Layout, one: Series, place: int) -> bool:
    if place not in layout.fields:
        return True
    texts = {block[layout.fields.index(place)] for block in one.texts}
    return None in texts or len(texts) > 1


def _repeats(time: np.ndarray) -> float:
    return 0.0 if (time[1:] > time[:-1]).all() else 1 - len(np.unique(time)) / len(time)


def _split(rows: np.ndarray, codes: dict[int, np.ndarray], places: tuple[int, ...]) -> _Split:
    parts = rows[-1].astype(np.intp)
    for place in places:
        values = np.unique(codes[place], return_inverse=True)[1]
        _, first, parts = np.unique(parts * len(parts) + values, return_index=True, return_inverse=True)
        parts = first.argsort().argsort()[parts]
    order = np.argsort(parts, kind="stable")
    times, *moves = np.diff(rows[:3, order])[:, np.diff(parts[order]) == 0]
    if not times.any():
        return _Split(places, parts, 1.0, np.inf, np.array([np.inf]))
    lengths = np.hypot(*moves)
    repeats = float(((times == 0) & (lengths > 0)).mean())
    return _Split(places, parts, repeats, float(np.median(lengths)), lengths[times > 0] / times[times > 0])


def _fitting(rows: np.ndarray, codes: dict[int, np.ndarray], ids: set[int]) -> list[tuple[_Split, bool]]:
    """The best ways to part the rows, each with whether its tracks are plainly continuous.

    `rows` holds time, x, y, anything else and last the series, and is sorted by series and time.
    `ids` are the places whose headers sound like an id's.
    """
    joined = _split(rows, codes, ())
    crowded = joined.repeats > 0.1
    times, *moves = np.diff(rows[:3])
    lengths, same = np.hypot(*moves), np.diff(rows[-1]) == 0
    for count in (1, 2) if crowded else (1,):
        found = []
        for places in combinations(codes, count):
            split = _split(rows, codes, places)
            sizes = np.sort(np.bincount(split.parts))
            if split.repeats > 0.02 or sizes.mean() < 3 or len(sizes) == joined.parts.max() + 1:
                continue
            changes = same & (np.diff(split.parts) != 0)
            if crowded:
                found.append((split, split.step < 0.5 * np.median(lengths[changes & (times == 0)])))
            elif sizes[-2] > 0.15 * sizes[-1] and (changes := changes & (times > 0)).any():
                # A state or a lap changes along one track too, but the mover does not leap as it does.
                leaps = np.median(lengths[changes] / times[changes]) > 5 * np.quantile(split.speeds, 0.9)
                if leaps or (places[0] in ids and np.median(lengths[changes]) > 5 * split.step):
                    found.append((split, True))
        if found:
            found = [one for one in found if one[1]] or found
            smoothest = min(split.speeds.mean() for split, _ in found)
            found = [one for one in found if one[0].speeds.mean() <= 1.5 * smoothest]
            fewest = min(split.parts.max() for split, _ in found)
            return [one for one in found if one[0].parts.max() == fewest]
    return []
