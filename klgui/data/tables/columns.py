"""What becomes of the columns that have no role: each is measured, a field, or named as unused."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from klgui.core.diagnostics import ChooseColumn, Fix, SetOption
from klgui.core.text import listed
from klgui.data.import_log import ImportLog
from klgui.data.tables import roles
from klgui.data.tables.cells import clean_name, is_number
from klgui.data.tables.gathering import LayoutGroup, PendingSample
from klgui.data.tables.header import unnamed
from klgui.data.tables.layout import Layout, spare_columns
from klgui.data.tables.settings import CHANNELS, join_names

_CLOCKS = {"time", "timestamp", "elapsed", "seconds", "millis", "epoch", "uptime"}
_SHORTEST_COUNT = 12  # rows; a shorter run of whole numbers may be chance


@dataclass
class Columns:
    """Headers that differ only in case are one column, under its first spelling."""

    fields: dict[PendingSample, dict[str, str]]
    spelling: dict[str, str]  # by the header without case
    constant: set[str]  # the headers, without case, that give fields

    def name(self, layout: Layout, role: str) -> str:
        return self.spelling[layout.headers[layout.roles[role]].casefold()] if role in layout.roles else ""


def possible_fields(layout: Layout, first_rows: Sequence[Sequence[str]]) -> list[int]:
    """The columns whose text is worth reading, since the first rows do not rule them out as fields."""
    keys = [layout.roles[role] for role in ("sample", "label", "group") if role in layout.roles]
    rows = [row for row in first_rows if "sample" not in layout.roles or clean_name(row[keys[0]])]
    ids = [tuple(row[place] for place in keys) for row in rows]
    ids = [(str(number),) for number in range(len(rows))] if layout.by_row else ids
    single_rows = 2 * len(set(ids)) > len(ids)
    found = []
    for place in spare_columns(layout):
        cells = [clean_name(row[place]).casefold() for row in rows]
        pairs = {(key, cell) for key, cell in zip(ids, cells, strict=True) if cell}
        # Where each row is a sample, every measurement is constant too.
        measured = single_rows and place in layout.numeric and pairs and all(is_number(c) for _, c in pairs)
        if len(pairs) == len({key for key, _ in pairs}) and (
            not measured or roles.names_things(layout.headers[place]) or _named_so(layout, place)
        ):
            found.append(place)
    return found


def find_fields(samples: Sequence[PendingSample]) -> Columns:
    """The columns that are constant within each sample.

    Numbers that count or name things are taken out of their group's `usable`.
    """
    groups = list(dict.fromkeys(sample.source for sample in samples))
    spelling: dict[str, str] = {}
    for group in groups:
        for header in group.layout.headers:
            spelling.setdefault(header.casefold(), header)
    changing = {
        group.layout.headers[place].casefold()
        for group in groups
        for place in spare_columns(group.layout)
        if place not in group.text_columns
    }
    texts: dict[PendingSample, dict[str, str]] = {sample: {} for sample in samples}
    for sample in [sample for sample in samples if sample.source.text_columns]:
        own = texts[sample]
        for place, found in zip(sample.source.text_columns, zip(*sample.texts, strict=True), strict=False):
            key = sample.source.layout.headers[place].casefold()
            values = {value.casefold(): value for value in map(clean_name, filter(None, found)) if value}
            if None in found or len(values) > 1:
                changing.add(key)
            elif values:
                own[key] = next(iter(values.values()))
    constant = {key for own in texts.values() for key in own} - changing
    measured: dict[str, list[tuple[LayoutGroup, int]]] = {}
    for group in groups:
        spare = set(spare_columns(group.layout))
        for quantity in group.usable:
            if (place := group.layout.numeric[quantity]) in spare:
                measured.setdefault(group.layout.headers[place].casefold(), []).append((group, quantity))
    for key, places in measured.items():
        distinct = len({own.get(key) for own in texts.values()}) if key in constant else None
        numbers = (series.values[quantity] for group, quantity in places for series in group.series)
        layout, place = places[0][0].layout, places[0][0].layout.numeric[places[0][1]]
        # A dose written as 5 mg, the same for many samples, is a fact about them.
        level = (
            any(dict(layout.signs).get(place, "")) and distinct is not None and 4 * distinct <= len(samples)
        )
        counter = layout.revision > 1 and len(places[0][0].usable) > 1 + ("time" in layout.roles)
        if (
            level
            or _named_so(layout, place)
            or _counts_or_names(spelling[key], distinct, len(samples), numbers)
            or (counter and all(_runs_on(group, quantity) for group, quantity in places))
        ):
            for group, quantity in places:
                group.usable.remove(quantity)
        else:
            constant.discard(key)
    fields = {
        sample: {spelling[key]: value for key, value in own.items() if key in constant} if own else own
        for sample, own in texts.items()
    }
    return Columns(fields, spelling, constant)


def report_unused(
    groups: Sequence[LayoutGroup], columns: Columns, measured: Sequence[str], log: ImportLog
) -> None:
    """Name each column that is neither measured nor a field, with the way to use it."""
    used = columns.constant | {roles.split_header(name)[0].casefold() for name in measured}
    unused: dict[str, bool] = {}  # header -> whether it holds numbers
    for group in groups:
        layout = group.layout
        for place in spare_columns(layout):
            header = layout.headers[place]
            if {header.casefold(), roles.split_header(header)[0].casefold()} & used:
                continue
            cells = [row[place] for row in group.first_rows if clean_name(row[place])]
            # Without a header, an empty column is none, and a first column only numbers the rows.
            if header != unnamed(place) or (cells and (place > 0 or not all(map(is_number, cells)))):
                unused.setdefault(columns.spelling[header.casefold()], any(map(is_number, cells)))
    if not unused:
        return
    if groups[0].timed and "label" not in groups[0].layout.roles and groups[0].layout.revision > 2:
        words = [header for header, numeric in unused.items() if not numeric]
        if likely := tuple(filter(roles.suggests_class, words)):
            text = f"The column '{likely[0]}' changes along the rows, and is not used. It may hold labels."
            advice = "To label windows by it, use {flag} and --set window=SECONDS."
            log.warn("unused_labels", text, ChooseColumn("label", likely[:3], advice=advice))
    text = f"These columns are not measured, and have no single value for each sample: {listed(unused, 60)}."
    numbers = [header for header, numeric in unused.items() if numeric and not roles.names_ids(header)]
    fix: Fix = ChooseColumn("sample", advice="If one tells samples apart, name it with {flag}.")
    if any(unused.values()):
        ready = (join_names([*measured, *numbers]),) if 0 < len(numbers) <= 12 - len(measured) else ()
        fix = SetOption(CHANNELS.key, ready, "NAMES", advice="To measure such numbers: {flag}")
    log.note("unused_columns", text, fix)


def _named_so(layout: Layout, place: int) -> bool:
    return layout.format.names_things(layout.headers[place])


def _runs_on(group: LayoutGroup, quantity: int) -> bool:
    """Whether the column counts the rows one by one, or is a second clock."""
    layout = group.layout
    if (
        not _CLOCKS.isdisjoint(roles.tokens(layout.headers[layout.numeric[quantity]]))
        and "time" in layout.roles
    ):
        columns = [one.values[quantity] for one in group.series]
        if all(len(own) > 3 and (own[1:] >= own[:-1]).all() and own[-1] > own[0] for own in columns):
            return True
    columns = [one.values[quantity] for one in group.series]
    if roles.rank("sample", layout.headers[layout.numeric[quantity]]) is not None:  # as `cell` in each image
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
    if repeats and roles.rank("label", header) is not None:
        return True
    always = roles.names_ids(header) or roles.word(header) in ("label", "class", "classlabel")
    constant = distinct is not None and roles.names_individuals(header)
    if not (always or constant or (repeats and roles.names_things(header))):
        return False
    return all((np.nan_to_num(own, posinf=0) % 1 == 0).all() for own in values)
