"""What becomes of the columns that have no role: each is measured, a field, or named as unused."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from klgui.core.diagnostics import ChooseColumn, Fix, SetOption
from klgui.core.text import listed
from klgui.data.import_log import ImportLog
from klgui.data.plan import Layout
from klgui.data.reading.gathering import LayoutGroup, PendingSample
from klgui.data.samples import Dimension, with_distinct_captions
from klgui.data.settings import CHANNELS, join_names
from klgui.data.text.cells import clean_name, is_number, unnamed
from klgui.data.text.words import (
    names_ids,
    names_individuals,
    names_things,
    rank,
    split_header,
    suggests_class,
    tokens,
    word,
)

_CLOCKS = {"time", "timestamp", "elapsed", "seconds", "millis", "epoch", "uptime"}
_SHORTEST_COUNT = 12  # rows; a shorter run of whole numbers may be chance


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
        naming = not measured or names_things(layout.headers[place]) or place in layout.naming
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
        title = split_header(header)[0]
        key = title.casefold(), unit
        dimension = Dimension(header, unit, title if unit and title != header else "")
        columns[(header, unit + " again") if key in columns else key] = place, dimension
    return columns


def report_positions(layout: Layout, measured: Sequence[Dimension], log: ImportLog) -> None:
    """For a plain table that the user has not called one."""
    names = {split_header(dimension.name)[0].casefold() for dimension in measured}
    if ({"x", "y"} <= names or {"lon", "lat"} <= names) and "time" not in layout.roles:
        text = "No time column was found, so the positions are plain measurements."
        log.note("looks_like_tracks", text, ChooseColumn("time", advice="For tracks, name it with {flag}."))


def report_unused(
    first_rows: Mapping[LayoutGroup, list[list[str]]], fields: set[str], measured: list[str], log: ImportLog
) -> None:
    """Name each column that is neither measured nor a field, with the way to use it."""
    used = fields | {split_header(name)[0].casefold() for name in measured}
    unused: dict[str, bool] = {}  # header -> whether it holds numbers
    for group, rows in first_rows.items():
        layout = group.layout
        if not layout.moving and "time" in layout.roles and layout.roles["time"] not in layout.channels:
            text = f"The column '{layout.headers[layout.roles['time']]}' orders the rows and is not measured."
            advice = "To measure it, give the time no column: {flag}"
            log.note("time_not_measured", text, ChooseColumn("time", ("",), advice=advice))
        for place in layout.spare:
            header = layout.headers[place]
            if {header.casefold(), split_header(header)[0].casefold()} & used:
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
        words = [header for header, numeric in unused.items() if not numeric]
        if likely := tuple(filter(suggests_class, words)):
            text = f"The column '{likely[0]}' changes along the rows, and is not used. It may hold labels."
            advice = "To label windows by it, use {flag} and --set window=SECONDS."
            log.warn("unused_labels", text, ChooseColumn("label", likely[:3], advice=advice))
    text = f"These columns are not measured, and have no single value for each sample: {listed(unused, 60)}."
    numbers = [header for header, numeric in unused.items() if numeric and not names_ids(header)]
    fix: Fix = ChooseColumn("sample", advice="If one tells samples apart, name it with {flag}.")
    if any(unused.values()):
        ready = (join_names([*measured, *numbers]),) if 0 < len(numbers) <= 12 - len(measured) else ()
        fix = SetOption(CHANNELS.key, ready, "NAMES", advice="To measure such numbers: {flag}")
    log.note("unused_columns", text, fix)


def _runs_on(group: LayoutGroup, quantity: int) -> bool:
    """Whether the column counts the rows one by one, or is a second clock."""
    layout, columns = group.layout, [one.values[quantity] for one in group.series]
    header = layout.headers[layout.numeric[quantity]]
    timed = not _CLOCKS.isdisjoint(tokens(header)) and "time" in layout.roles
    if timed and all(len(own) > 3 and (own[1:] >= own[:-1]).all() and own[-1] > own[0] for own in columns):
        return True
    if rank("sample", header) is not None:  # as `cell` in each image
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
    if repeats and rank("label", header) is not None:
        return True
    always = names_ids(header) or word(header) in ("label", "class", "classlabel")
    constant = distinct is not None and names_individuals(header)
    if not (always or constant or (repeats and names_things(header))):
        return False
    return all((np.nan_to_num(own, posinf=0) % 1 == 0).all() for own in values)
