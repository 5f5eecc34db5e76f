"""Curves of accuracy with their bands, each named at its end."""

import math

import numpy as np

from klgui.core.palette import class_colour
from klgui.evaluation.methods import METHODS
from klgui.exploration.explanations.leaderboard import score_text
from klgui.exploration.measures.sweeps import SweepAxis
from klgui.features.occlusion import OCCLUSION
from klgui.figures.chart import (
    GREY,
    Area,
    Axis,
    Chart,
    Dots,
    Line,
    Mark,
    Panel,
    Pointer,
    Rule,
    Scale,
    Table,
    Text,
)
from klgui.figures.scales import scale_of
from klgui.ui.context.sweeps import SweepRecord


def sweep_chart(axis: SweepAxis, record: SweepRecord, chance: float, note: str) -> Chart:
    """`note` stands in the middle until there is a point."""
    marks: list[Mark] = [Rule(100 * chance, GREY, "guessing", upright=False, dashes=1)]
    for place, run in enumerate(record.runs):
        if line := [point for point in record.points if point.method == run.method]:
            colour, x, constant = class_colour(place), [point.value for point in line], line[0].constant
            score, low, high = 100 * np.array([(point.score, point.low, point.high) for point in line]).T
            name = METHODS[run.method].title + " (unaffected)" * constant
            marks += [
                Area(x, low, high, colour, opacity=0.15),
                Line(x, score, colour, name, dashes=constant, print_dashes=place),
            ]
            marks += [] if constant else [Dots(x, score, colour, symbol=place, size=4)]
    scale: Scale = "log" if axis.doubling and record.values else "linear"
    forwards, back = scale_of(Axis(scale=scale))
    places = forwards(np.array(record.values or (0.0, 1.0)))

    def tip(pointer: Pointer) -> str:
        """Every method at the value nearest the pointer."""
        if not record.values:
            return ""
        value = record.values[np.abs(places - forwards(pointer.x)).argmin()]
        points = sorted((p for p in record.points if p.value == value), key=lambda point: -point.score)
        rows = (
            f"{METHODS[p.method].title}: {score_text(p.score)} ({p.low:.0%} to {p.high:.0%})" for p in points
        )
        return "\n".join([f"With {axis.caption(value)}", *rows])

    def table() -> Table:
        yield ["Method", axis.label, "Balanced accuracy", "95% low", "95% high"]
        yield from ([METHODS[p.method].title, p.value, p.score, p.low, p.high] for p in record.points)
        yield from (["warning", found.text] for found in record.cautions)

    margin, bounds = 0.05 * np.ptp(places) or 0.5, [end for p in record.points for end in (p.low, p.high)]
    ticks = [(value, format(value, ".0%" if axis.key == OCCLUSION.key else "g")) for value in record.values]
    across = Axis(axis.label, (back(places[0] - margin), back(places[-1] + margin)), ticks=ticks, scale=scale)
    low, high = int(10 * min([chance, *bounds]) - 0.2), math.ceil(10 * max(chance, max(bounds, default=1)))
    up = Axis("Balanced accuracy (%)", (10 * low, 10 * high + 1), grid=True)
    aids = [] if record.points else [Text(0, 0, note, style="message")]
    return Chart([Panel(marks, across, up, aids=aids)], table=table, legend="ends", tip=tip)
