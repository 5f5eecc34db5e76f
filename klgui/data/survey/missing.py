"""Numbers that stand for no value, rows that are flagged as lost, and points that are no part of a mover."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from klgui.core.diagnostics import SetOption
from klgui.core.parameters import Settings
from klgui.core.text import listed
from klgui.data.import_log import ImportLog
from klgui.data.plan import Layout, RowRule
from klgui.data.reading.poses import positions_of
from klgui.data.reading.scan import Scan, Series
from klgui.data.settings import BAD_FIXES, MIN_CONFIDENCE
from klgui.data.text.cells import whole_number
from klgui.data.text.words import word

_NINES = (99, 99.9, 99.99, 999, 999.9, 999.99, 9999, 9999.9, 9999.99, 99_999, 999_999, 9_999_999)
_CODES = {*(-code for code in _NINES), *_NINES[3:], -32_768, -32_767, 32_767}
_APART = 5  # times the range of the other values
_STILL = 0.1  # of the spread of the point that moves most
_YES, _NO = ("1", "true", "yes"), ("0", "false", "no")
_FLAGS = dict.fromkeys(("lost", "islost", "missing", "ignore", "ignored", "invalid", "outside"), _YES)
_FLAGS |= dict.fromkeys(("valid", "isvalid", "found", "detected"), _NO)


def with_flags(layout: Layout, rows: Sequence[Sequence[str]]) -> Layout:
    """For tracks with a column of yes and no that says whether the mover was found."""
    flags = {place: _FLAGS[name] for place in layout.spare if (name := word(layout.headers[place])) in _FLAGS}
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
