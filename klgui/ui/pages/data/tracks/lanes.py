"""A sample's channels against time, one below the other."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from klgui.figures.chart import BARE, GREY, Area, Axis, Chart, Limits, Line, Mark, Panel, Table, broken


@dataclass(frozen=True, eq=False)
class Signals:
    """In the units that show."""

    time: np.ndarray  # (rows,)
    values: np.ndarray  # (rows, channels); NaN where unknown
    joined: np.ndarray  # (rows,) whether a line leads on to the next row


def lanes_chart(
    titles: Sequence[str],
    time: Axis,
    signals: Signals | None,
    before: Signals | None,
    colour: str,
    stretch: Limits | None,
) -> Chart:
    """`before` is as it was read, where that differs. `stretch` is one to point out, such as a window."""
    kinds, panels = ((before, GREY, "as read", 0.5), (signals, colour, "cleaned" if before else "", 1.0)), []
    scaled = signals or before
    assert scaled
    for place, title in enumerate(titles):
        low, high = _range(scaled.values[:, place])
        marks: list[Mark] = [Area(stretch, (low, low), (high, high), opacity=0.14)] if stretch else []
        marks += [
            Line(*broken(one.time, one.values[:, place], one.joined), own, label, width=0.75, opacity=opacity)
            for one, own, label, opacity in kinds
            if one
        ]
        ends = Axis(
            limits=(low, high), ticks=[(end, _short(end, high - low)) for end in (low, high)], grid=True
        )
        across = time if place == len(titles) - 1 else replace(time, brief=BARE)
        panels.append(Panel(marks, across, Axis(brief=ends), title, lines=5))

    def table() -> Table:
        yield time.title, *titles
        for row in np.column_stack([signals.time, signals.values]).tolist() if signals else ():
            yield ["" if np.isnan(value) else value for value in row]

    narrowest = 40 if len(panels) <= 6 else 20
    return Chart(
        panels,
        "One sample's channels.",
        narrowest=narrowest,
        wide=True,
        table=table,
        stacked=True,
        zoom="ctrl",
    )


def _range(values: np.ndarray) -> Limits:
    low, high = (np.nanmin(values), np.nanmax(values)) if np.isfinite(values).any() else (0.0, 0.0)
    if high - low <= 1e-9 * max(abs(low), abs(high)):
        return low - (abs(low) or 1) / 10, high + (abs(high) or 1) / 10
    return low, high


def _short(value: float, span: float) -> str:
    return f"{float(f'{value:.3g}'):z,g}" if abs(value) > 1e-6 * span else "0"
