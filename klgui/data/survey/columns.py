"""What becomes of the columns: measured, a field or unused; and which of their numbers stand for none."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from msgspec.structs import replace

from klgui.core.diagnostics import ChooseColumn, Fix, SetOption
from klgui.core.parameters import Settings
from klgui.core.text import listed
from klgui.data.import_log import ImportLog
from klgui.data.plan import Layout, RowRule
from klgui.data.reading.gathering import LayoutGroup, PendingSample
from klgui.data.reading.poses import positions_of
from klgui.data.reading.scan import Scan, Series
from klgui.data.samples import Dimension, with_distinct_captions
from klgui.data.settings import BAD_FIXES, CHANNELS, MIN_CONFIDENCE, join_names
from klgui.data.text import words
from klgui.data.text.cells import clean_name, is_number, unnamed, whole_number

_CLOCKS = {"time", "timestamp", "elapsed", "seconds", "millis", "epoch", "uptime"}
_SHORTEST_COUNT = 12  # rows; a shorter run of whole numbers may be chance
_NINES = (99, 99.9, 99.99, 999, 999.9, 999.99, 9999, 9999.9, 9999.99, 99_999, 999_999, 9_999_999)
_CODES = {*(-code for code in _NINES), *_NINES[3:], -32_768, -32_767, 32_767}
_APART = 5  # times the range of the other values
_STILL = 0.1  # of the spread of the point that moves most
_YES, _NO = ("1", "true", "yes"), ("0", "false", "no")
_FLAGS = dict.fromkeys(("lost", "islost", "missing", "ignore", "ignored", "invalid", "outside"), _YES)
_FLAGS |= dict.fromkeys(("valid", "isvalid", "found", "detected"), _NO)


def possible_fields(layout: Layout, first_rows: Sequence[Sequence[str]]) -> tuple[int, ...]:
    """The columns whose text is worth reading, since the first rows do not rule them out as fields."""
    keys = [layout.roles[role] for role in ("sample", "label", "group") if role in layout.roles]
    rows = [row for row in first_rows if "sample" not in layout.roles or clean_name(row[keys[0]])]
    ids = [tuple(row[place] for place in keys) for row in rows]
    ids = [(str(number),) for number in range(len(rows))] if layout.by_row else ids
    single_rows = 2 * len(set(ids)) > len(ids)
    found = []
    for place in layout.spare:
        cells = [clean_name(row[place]).casefold() for row in rows]
        pairs = {(key, cell) for key, cell in zip(ids, cells, strict=True) if cell}
        # Where each row is a sample, every measurement is constant too.
        measured = single_rows and place in layout.numeric and pairs and all(is_number(c) for _, c in pairs)
        naming = not measured or words.names_things(layout.headers[place]) or place in layout.naming
        if naming and len(pairs) == len({key for key, _ in pairs}):
            found.append(place)
    return tuple(found)


def find_fields(samples: Sequence[PendingSample]) -> set[str]:
    """The headers, without case, of the columns that are constant within each sample.

    Numbers that count or name things are taken out of their group's `usable`.
    """
    groups = list(dict.fromkeys(sample.source for sample in samples))
    keys = {group: [header.casefold() for header in group.layout.headers] for group in groups}
    values = _constant(samples, keys)
    constant, numbers = set(values), dict[str, list[tuple[LayoutGroup, int]]]()
    for group in groups:
        spare = set(group.layout.spare)
        for quantity in group.usable:
            if (place := group.layout.numeric[quantity]) in spare:
                numbers.setdefault(keys[group][place], []).append((group, quantity))
    for key, places in numbers.items():
        own = values.get(key)
        distinct = len(set(own)) + (len(own) < len(samples)) if own else None
        if _are_no_measurements(places, distinct, len(samples)):
            for group, quantity in places:
                group.usable.remove(quantity)
        else:
            constant.discard(key)
    return constant


def _constant(samples: Sequence[PendingSample], keys: dict[LayoutGroup, list[str]]) -> dict[str, list[str]]:
    """The values of each column that changes within no sample."""
    changing = {own[p] for one, own in keys.items() for p in one.layout.spare if p not in one.layout.fields}
    values: dict[str, list[str]] = {}
    for sample in samples:
        for place, text in sample.cells() if sample.source.layout.fields else ():
            if text is None:
                changing.add(keys[sample.source][place])
            elif text:
                values.setdefault(keys[sample.source][place], []).append(text)
    return {key: own for key, own in values.items() if key not in changing}


def _are_no_measurements(places: list[tuple[LayoutGroup, int]], distinct: int | None, samples: int) -> bool:
    """Of one column, in each layout that has it. `distinct` is None where it changes within a sample."""
    first, layout = places[0][0], places[0][0].layout
    place = layout.numeric[places[0][1]]
    # A dose written as 5 mg, the same for many samples, is a fact about them.
    level = bool(dict(layout.signs).get(place)) and distinct is not None and 4 * distinct <= samples
    numbers = (series.values[quantity] for group, quantity in places for series in group.series)
    if level or place in layout.naming or _counts_or_names(layout.headers[place], distinct, samples, numbers):
        return True
    is_last = len(first.usable) <= 1 + ("time" in layout.roles)
    return not is_last and all(_runs_on(group, quantity) for group, quantity in places)


def choose_measured(
    groups: Sequence[LayoutGroup],
    deciding: Sequence[PendingSample],
    earlier: Sequence[Dimension],
    log: ImportLog,
) -> tuple[tuple[Dimension, ...], dict[LayoutGroup, tuple[int | None, ...]]]:
    """The dimensions, in the order of any `earlier` ones, and their places in each layout.

    Columns are matched by header. They are measured if named, or if half of the samples have them.
    """
    columns = {group: _measurable(group) for group in groups}
    dimensions: dict[tuple[str, str], Dimension] = {}
    uses: Counter[tuple[str, str]] = Counter()
    for group, count in Counter(sample.source for sample in deciding).most_common():
        for key, (_, dimension) in columns[group].items():
            dimensions.setdefault(key, dimension)
            uses[key] += count
    named = any(group.layout.channels for group in columns)
    keys = [key for key in dimensions if named or 2 * uses[key] >= len(deciding)]
    order = {dimension.name.casefold(): place for place, dimension in enumerate(earlier)}
    keys.sort(key=lambda key: order.get(dimensions[key].name.casefold(), len(order)))
    if rare := [dimension.name for key, dimension in dimensions.items() if key not in keys]:
        log.note("rare_columns", f"Most files lack these columns, so they are not measured: {listed(rare)}.")
    if partial := [dimensions[key].name for key in keys if uses[key] < len(deciding)]:
        text = f"Some files lack these columns, which count as empty there: {listed(partial)}."
        log.note("partial_columns", text)
    places = {group: tuple(own[k][0] if k in own else None for k in keys) for group, own in columns.items()}
    return with_distinct_captions([dimensions[key] for key in keys]), places


def _measurable(group: LayoutGroup) -> dict[tuple[str, str], tuple[int, Dimension]]:
    """By name and unit: the place and the dimension of each column that could be measured."""
    layout, columns = group.layout, {}
    for place in (layout.numeric[at] for at in group.usable if at >= len(layout.quantities)):
        header, unit = layout.headers[place], layout.units[place]
        title = words.split_header(header)[0]
        key = title.casefold(), unit
        dimension = Dimension(header, unit, title if unit and title != header else "")
        columns[(header, unit + " again") if key in columns else key] = place, dimension
    return columns


def report_positions(layout: Layout, measured: Sequence[Dimension], log: ImportLog) -> None:
    """For a plain table that the user has not called one."""
    names = {words.split_header(dimension.name)[0].casefold() for dimension in measured}
    if ({"x", "y"} <= names or {"lon", "lat"} <= names) and "time" not in layout.roles:
        text = "No time column was found, so the positions are plain measurements."
        log.note("looks_like_tracks", text, ChooseColumn("time", advice="For tracks, name it with {flag}."))


def report_unused(
    first_rows: Mapping[LayoutGroup, list[list[str]]], fields: set[str], measured: list[str], log: ImportLog
) -> None:
    """Name each column that is neither measured nor a field, with the way to use it."""
    used = fields | {words.split_header(name)[0].casefold() for name in measured}
    unused: dict[str, bool] = {}  # header -> whether it holds numbers
    for group, rows in first_rows.items():
        layout = group.layout
        if not layout.moving and "time" in layout.roles and layout.roles["time"] not in layout.channels:
            text = f"The column '{layout.headers[layout.roles['time']]}' orders the rows and is not measured."
            advice = "To measure it, give the time no column: {flag}"
            log.note("time_not_measured", text, ChooseColumn("time", ("",), advice=advice))
        for place in layout.spare:
            header = layout.headers[place]
            if {header.casefold(), words.split_header(header)[0].casefold()} & used:
                continue
            cells = [row[place] for row in rows if clean_name(row[place])]
            # Without a header, an empty column is none, and a first column only numbers the rows.
            if header != unnamed(place) or (cells and (place > 0 or not all(map(is_number, cells)))):
                unused[header] = any(map(is_number, cells))
                used.add(header.casefold())
    if not unused:
        return
    first = next(iter(first_rows))
    if first.timed and "label" not in first.layout.roles:
        worded = [header for header, numeric in unused.items() if not numeric]
        if likely := tuple(filter(words.suggests_class, worded)):
            text = f"The column '{likely[0]}' changes along the rows, and is not used. It may hold labels."
            advice = "To label windows by it, use {flag} and --set window=SECONDS."
            log.warn("unused_labels", text, ChooseColumn("label", likely[:3], advice=advice))
    text = f"These columns are not measured, and have no single value for each sample: {listed(unused, 60)}."
    numbers = [header for header, numeric in unused.items() if numeric and not words.names_ids(header)]
    fix: Fix = ChooseColumn("sample", advice="If one tells samples apart, name it with {flag}.")
    if any(unused.values()):
        ready = (join_names([*measured, *numbers]),) if 0 < len(numbers) <= 12 - len(measured) else ()
        fix = SetOption(CHANNELS.key, ready, "NAMES", advice="To measure such numbers: {flag}")
    log.note("unused_columns", text, fix)


def _runs_on(group: LayoutGroup, quantity: int) -> bool:
    """Whether the column counts the rows one by one, or is a second clock."""
    layout, columns = group.layout, [one.values[quantity] for one in group.series]
    header = layout.headers[layout.numeric[quantity]]
    timed = not _CLOCKS.isdisjoint(words.tokens(header)) and "time" in layout.roles
    if timed and all(len(own) > 3 and (own[1:] >= own[:-1]).all() and own[-1] > own[0] for own in columns):
        return True
    if words.rank("sample", header) is not None:  # as `cell` in each image
        rising = all((own % 1 == 0).all() and (own[1:] > own[:-1]).all() for own in columns)
        if rising and max(map(len, columns)) > 2:
            return True
    if all(len(own) == 1 for own in columns):
        columns = [np.concatenate(columns)]
    counts = all(own[0] % 1 == 0 and (own[1:] - own[:-1] == 1).all() for own in columns if len(own))
    return counts and max(map(len, columns)) >= _SHORTEST_COUNT


def _counts_or_names(header: str, distinct: int | None, samples: int, values: Iterable[np.ndarray]) -> bool:
    """Whether numbers are no measurements. `distinct` is None where they change within a sample."""
    repeats = distinct is not None and 2 * distinct <= max(samples, 4)
    if repeats and words.rank("label", header) is not None:
        return True
    always = words.names_ids(header) or words.word(header) in ("label", "class", "classlabel")
    constant = distinct is not None and words.names_individuals(header)
    if not (always or constant or (repeats and words.names_things(header))):
        return False
    return all((np.nan_to_num(own, posinf=0) % 1 == 0).all() for own in values)


def with_flags(layout: Layout, rows: Sequence[Sequence[str]]) -> Layout:
    """For tracks with a column of yes and no that says whether the mover was found."""
    named = {place: words.word(layout.headers[place]) for place in layout.spare}
    flags = {place: _FLAGS[name] for place, name in named.items() if name in _FLAGS}
    rules = tuple(
        RowRule(place, values, f"flagged in the column '{layout.headers[place]}'")
        for place, values in flags.items()
        if all(whole_number(row[place].strip()).casefold() in (*_YES, *_NO, "") for row in rows)
    )
    ignored = (*layout.ignored, *(rule.column for rule in rules))
    return replace(layout, left_out=layout.left_out + rules, ignored=ignored)


def with_missing(layout: Layout, scanned: Scan, log: ImportLog) -> Layout:
    """With the codes for no value in each column."""
    ends = zip(scanned.lowest.tolist(), scanned.highest.tolist(), strict=True)
    suspect = (quantity for quantity, own in enumerate(ends) if not _CODES.isdisjoint(own))
    missing = []
    for quantity in suspect:
        values = np.concatenate([one.values[quantity] for one in scanned.series])
        missing += [(layout.numeric[quantity], code) for code in _codes_in(values)]
    if missing:
        layout = replace(layout, missing=tuple(missing))
        codes, headers = zip(*((f"{code:g}", layout.headers[place]) for place, code in missing), strict=True)
        text = f"{listed(dict.fromkeys(codes))} is taken as no value in {listed(dict.fromkeys(headers))}."
        log.note("no_value", text, SetOption(BAD_FIXES.key, ("keep",), advice="To measure it: {flag}"))
    return layout


def _codes_in(values: np.ndarray) -> list[float]:
    """Those that lie far from all real values, or below zero where none of those does."""
    distinct = np.unique(values[np.isfinite(values)])
    is_code = np.isin(distinct, list(_CODES))
    if not len(real := distinct[~is_code]):
        return []
    codes = distinct[is_code]
    far = np.maximum(real[0] - codes, codes - real[-1]) > _APART * max(np.ptp(real), 1e-3 * abs(real[0]))
    return codes[far | ((codes <= -999) & (real[0] > -99))].tolist()


def with_fixed_points(layout: Layout, series: Sequence[Series], settings: Settings, log: ImportLog) -> Layout:
    """Such as the corners of an arena, which a pose tracker follows as if they were parts of the body."""
    if len(layout.points) < 2 or not layout.points[0].name:
        return layout
    still = np.zeros(len(layout.points))
    for one in (some := series[:: len(series) // 20 + 1]):
        positions = positions_of(layout, layout.points, one.values, MIN_CONFIDENCE.read(settings), True)[0]
        seen = (own[:2, np.isfinite(own).all(axis=0)] for own in positions)
        ends = (np.quantile(own, [0.1, 0.9], axis=1) if own.size else np.full((2, 2), np.nan) for own in seen)
        spreads = np.array([np.hypot(*(high - low)) for low, high in ends])
        still += spreads < _STILL * np.nan_to_num(spreads).max()
    fixed = tuple(point for point, count in zip(layout.points, still, strict=True) if 2 * count > len(some))
    if fixed:
        names = listed(dict.fromkeys(point.name for point in fixed), 12)
        log.note("fixed_points", f"These points never move, and are no part of an animal: {names}.")
    return replace(layout, fixed_points=fixed)
