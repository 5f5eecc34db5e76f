"""How KL, Jensen-Shannon and earth mover's each get their number from two shapes."""

import numpy as np

from klgui.core.palette import class_colour
from klgui.exploration.distributions.contrast import MEASURES
from klgui.exploration.measures.scenes import figure
from klgui.exploration.measures.shapes import EDGES, Shape, moves, terms_of, value_of
from klgui.figures.chart import BARE, FAINT, GREY, Axis, Boxes, Chart, Dots, Line, Panel, Rule, columns_of

LOADS = 25


def working_chart(a: Shape, b: Shape, smoothing: float) -> Chart:
    def title(name: str, how: str) -> str:
        return (
            f"{MEASURES[name].title}: {how} {figure(value_of(name, a, b, smoothing))} {MEASURES[name].unit}"
        )

    across, ahead = Axis("Value", (EDGES[0], EDGES[-1])), a.histogram() >= b.histogram()
    terms, panels = {name: terms_of(name, a, b, smoothing) for name in ("kl", "js")}, []
    for name, own in terms.items():
        bars = [
            Boxes(columns_of(EDGES, own * side), class_colour(n)) for n, side in enumerate((ahead, ~ahead))
        ]
        top = max(own.max(), 1e-3)
        up = Axis(MEASURES[name].unit, (min(own.min(), 0) - 0.18 * top, 1.05 * top))
        unlettered = Axis(across.title, across.limits, brief=BARE)
        panels.append(
            Panel([Rule(0, FAINT, upright=False), *bars], unlettered, up, title(name, "the bars add up to"))
        )
    ends = moves(a, b, LOADS)
    ways = Line(
        np.column_stack([ends, np.full(LOADS, np.nan)]).ravel(), np.tile([1, 0, 0], LOADS), GREY, width=0.5
    )
    loads = [Dots(ends[:, n], np.full(LOADS, 1 - n), class_colour(n), size=3) for n in (0, 1)]
    up = Axis(limits=(-0.15, 1.15), ticks=[(1, "from A"), (0, "to B")])
    panels.append(Panel([ways, *loads], across, up, title("emd", "the mean move is")))
    rows = np.column_stack([EDGES[:-1], EDGES[1:], *terms.values()]).tolist()
    return Chart(
        panels, table=lambda: [("Bin from", "Bin to", "KL (nats)", "JS (bits)"), *rows], stacked=True
    )
