"""Movebank's export of animal locations."""

from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from klgui.data.formats.base import Format, places_by_word
from klgui.data.plan import Layout, RowRule
from klgui.data.text.words import word

_MARKS = ("manuallymarkedoutlier", "algorithmmarkedoutlier", "importmarkedoutlier")
_CAUSE = "marked as an outlier in Movebank"


class Movebank(Format):
    title = "Movebank"

    def matches(self, path: Path, headers: Sequence[str], first_row: Sequence[str]) -> bool:
        return {"locationlong", "locationlat"} <= set(map(word, headers))

    def plan(self, layout: Layout, path: Path, rows: Sequence[Sequence[str]]) -> Layout:
        places = places_by_word(layout)
        valid = places.get("manuallymarkedvalid")
        rules = [
            RowRule(places[mark], ("true", "t", "1"), _CAUSE, valid) for mark in _MARKS if mark in places
        ]
        if "visible" in places:  # it sums up the marks
            rules = [RowRule(places["visible"], ("false", "f", "0"), _CAUSE)]
        return replace(super().plan(layout, path, rows), left_out=tuple(rules))
