"""One value of each sample as a dot, in a row for each class."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from klgui.data.dataset import Sample
from klgui.figures.chart import INK, Axis, Chart, Column, Dots, Line, Listing, Mark, Panel, Pointer, Table

_GOLDEN = 0.6180339887  # its multiples spread evenly
_MOST_DOTS = 600  # drawn in a row; all of them count and can be selected
_LOG_FROM = 200  # the largest value over the one that a tenth lie below


@dataclass(frozen=True, eq=False)
class DotRow:
    name: str
    colour: str
    members: np.ndarray  # indices of samples
    values: np.ndarray

    @classmethod
    def of(cls, name: str, colour: str, members: np.ndarray, values: np.ndarray) -> DotRow:
        """`values` are those of all samples."""
        members = members[np.isfinite(values[members])]
        return cls(name, colour, members, values[members])

    @cached_property
    def median(self) -> float:
        return float(np.median(self.values))


def dots_chart(
    rows: Sequence[DotRow], title: str, samples: Sequence[Sample], marked: np.ndarray
) -> Chart | None:
    """A click chooses a dot, and a drag those within a box. The keys are indices of samples."""
    values = np.concatenate([np.empty(0), *(row.values for row in rows)])
    if not len(values):
        return None
    marks, aids = list[Mark](), list[Mark]()
    for place, row in enumerate(rows):
        if len(row.values):
            # Each keeps its height whatever else shows.
            y, own = place + 0.7 * (row.members * _GOLDEN % 1 - 0.5), np.isin(row.members, marked)
            opacity = 0.18 if len(marked) else 0.5 if len(y) > 60 else 0.8
            median = Line([row.median] * 2, [place - 0.45, place + 0.45], INK, "Median")
            marks += [
                Dots(row.values, y, row.colour, size=2, opacity=opacity, keys=row.members, most=_MOST_DOTS),
                median,
            ]
            aids += [
                Dots(row.values[own], y[own], colour, size=size, most=_MOST_DOTS)
                for colour, size in ((INK, 3), (row.colour, 2))
            ]
            aids.append(median)

    def tip(pointer: Pointer) -> str:
        if pointer.target is None:
            return ""
        value = values[np.concatenate([row.members for row in rows]) == pointer.target][0]
        return f"{samples[pointer.target].name}\n{title}: {value:.4g}"

    def table() -> Table:
        yield "sample", "class", title
        for row in rows:
            pairs = zip(row.members.tolist(), row.values.tolist(), strict=True)
            yield from ((samples[index].name, row.name, value) for index, value in pairs)

    log = bool(values.min() > 0 and values.max() > _LOG_FROM * np.quantile(values, 0.1))
    across = Axis(title + ", log scale" * log, scale="log" if log else "linear")
    down = Axis(
        names=[f"{row.name} (n = {len(row.values):,})" for row in rows],
        brief=Axis(names=[row.name for row in rows]),
    )
    height, counts = 40 if len(rows) <= 5 else 35, Column("", [f"{len(row.values):,}" for row in rows])
    listing = Listing("above", (height, height), columns=[counts])
    panel = Panel(marks, across, down, lines=min(2.5 * len(rows), 50), aids=aids, listing=listing)
    return Chart([panel], f"{title} of each sample, by class.", table=table, tip=tip, drag="box")
