"""The second view: two dimensions together, and whether it is fair to take them as independent."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from klgui.core.progress import Progress
from klgui.data.dataset import Dataset
from klgui.exploration.distributions.contrast import MEASURES
from klgui.exploration.distributions.joint import (
    FAIRLY_INDEPENDENT,
    MOST_DIMENSIONS,
    Joint,
    entropy_distances,
    joint_bins,
    joint_contrast,
)
from klgui.exploration.distributions.significance import ranks
from klgui.figures.bars import Bar, bar_list, bar_tips
from klgui.figures.chart import (
    Axis,
    Bitmap,
    Cell,
    Chart,
    Listing,
    Panel,
    Pointer,
    Styled,
    Table,
    colour_key,
    tinted,
)
from klgui.figures.histograms import Party
from klgui.figures.matrices import pair_tip, values_chart
from klgui.ui.jobs import Task
from klgui.ui.pages.explore import wording
from klgui.ui.pages.explore.model import ComparedSides, ExploreModel
from klgui.ui.pages.explore.view import ExploreView, Notice
from klgui.ui.widgets.chart.view import ChartView
from klgui.ui.widgets.containers import Card
from klgui.ui.widgets.controls import Choice
from klgui.ui.widgets.labels import Label, sentence_case
from klgui.ui.wording import units

_SHADE_POWER = 0.4  # lifts the thinly filled cells, which would otherwise vanish beside the peak
_DISTANCE = "Entropy distance: 1 if independent, 0 if one gives the other away."


@dataclass(frozen=True, eq=False)
class _Observed:
    rows: list[np.ndarray]  # of A and of B
    dimensions: list[int]
    distances: np.ndarray


def _observe(subject: ComparedSides, dimensions: list[int], progress: Progress) -> _Observed:
    first, second, last = progress.parts(1, 1, 1)
    steps = zip(subject.sides, (first, second), strict=True)
    rows = [subject.summary.rows(side.members, step, 50_000) for side, step in steps]
    return _Observed(rows, dimensions, entropy_distances(subject.summary, rows, dimensions, last))


def _joint_chart(dataset: Dataset, subject: ComparedSides, joint: Joint) -> Chart:
    """Each side's joint histogram."""
    shares = joint.counts / np.maximum(joint.counts.sum(axis=(1, 2), keepdims=True), 1)
    top, dimensions = max(shares.max(), 1e-12), [subject.summary.dimensions[p] for p in joint.dimensions]
    ends = (e[[0, -1]] * units.factor(d) for e, d in zip(joint.edges, dimensions, strict=True))
    (left, right), (low, high) = ends
    across, up = (Axis(units.title(dimension)) for dimension in dimensions)
    ticks = [(place, f"{100 * top * place ** (1 / _SHADE_POWER):.2g}") for place in (0, 0.5, 1)]
    panels, keys = [], []
    for letter, own, side, place in zip("AB", shares, subject.sides, subject.colours, strict=True):
        party = Party.of(dataset, side, place)
        cells = Bitmap(tinted((own.T[::-1] / top) ** _SHADE_POWER, party.colour), (left, right, low, high))
        panels.append(Panel([cells], across, up, Styled(f"{letter}: {party.label}", bold=True)))
        keys.append(colour_key(f"{letter}: observations in a cell (%)", (0, 1), ticks, party.colour))

    def tip(pointer: Pointer) -> str:
        cell, lines = [], []
        for dimension, edges, value in zip(dimensions, joint.edges, (pointer.x, pointer.y), strict=True):
            cell.append(place := int(np.searchsorted(edges[1:-1], value / units.factor(dimension))))
            lines.append(f"{dimension.caption}: {wording.stretch(edges[place], edges[place + 1], dimension)}")
        return "\n".join([*lines, f"{shares[pointer.panel, cell[0], cell[1]]:.2%} of the observations"])

    def table() -> Table:
        x, y = (edges.tolist() for edges in joint.edges)
        ends = [one.header(f"{one.name} {end}") for one in dimensions for end in ("from", "to")]
        yield [*ends, *(f"share of {name}" for name in subject.names)]
        for i, j in np.ndindex(joint.counts.shape[1:]):
            yield [*x[i : i + 2], *y[j : j + 2], *shares[:, i, j].tolist()]

    caption = f"Joint histograms of {wording.both(subject)}. The edge cells hold what lies beyond."
    return Chart(panels, caption, keys=keys, narrowest=14, table=table, tip=tip)


def _sums_chart(subject: ComparedSides, joint: Joint, measure: str) -> Chart:
    added, declared = sum(joint.separate), MEASURES[measure]
    every = subject.summary.dimensions
    alone = zip((every[place] for place in joint.dimensions), joint.separate, strict=True)
    bars = [
        Bar("Together", joint.together, wording.amount(joint.together, measure)),
        Bar("Added up", added, wording.amount(added, measure)),
        *(Bar(f"{dimension.caption} alone", value, wording.number(value)) for dimension, value in alone),
    ]
    panel = bar_list(bars, f"{declared.title} ({declared.unit})", Listing("above", (26, 26)))
    caption = f"The divergence of {wording.both(subject)} in two dimensions, jointly and one by one."
    table = [("a", "b", "dimensions", declared.header), *((*subject.names, b.name, b.value) for b in bars)]
    return Chart([panel], caption, table=lambda: table, tip=bar_tips(bars))


class JointView(ExploreView):
    aside_share = 0.38

    def __init__(self, model: ExploreModel) -> None:
        super().__init__(model)
        self.card, self.notice = Card(), Notice(self.retry)
        self.choices = [Choice({}, f"Dimension {way}", self._choose) for way in ("across", "upwards")]
        self.plot = ChartView("Two dimensions", card=self.card, eager_tips=True)
        self.sums = Card("Together, or added up")
        self.bars = ChartView("Together, or added up", card=self.sums)
        self.independence = Card("Are they independent?", _DISTANCE)
        self.heat_map = ChartView("Entropy distances", card=self.independence, clickable=True)
        self._reading: Task[_Observed] = self.task("Measuring dependence")
        self.joining: Task[Joint] = self.task()
        for caption, choice in zip(("Across", "Upwards"), self.choices, strict=True):
            self.card.header.add(Label(caption, "muted"), (choice, 1))
        self.card.body.add((self.plot, 1))
        self.sums.body.add(self.bars)
        self.independence.body.add((self.heat_map, 1))
        self.main.add(self.card, self.notice)
        self.aside.add(self.sums, (self.independence, 1))
        self.heat_map.chosen.connect(self._cell_clicked)

    def draw(self, subject: ComparedSides) -> None:
        if len(self.model.ticked) < 2:
            return
        options, summary = self.model.options, subject.summary
        contrasts = self.model.contrasts()
        order = ranks(contrasts.values, self.model.tests, options.measure)
        ranked = [contrasts.each[rank].place for rank in order]
        places = {summary.dimensions[place].name: place for place in self.model.ticked}
        chosen = [places[name] for name in dict.fromkeys(options.pair) if name in places]
        first, second = chosen if len(chosen) == 2 else ranked[:2]
        used = sorted(list(dict.fromkeys([first, second, *self.model.ticked]))[:MOST_DIMENSIONS])
        if self._reading.request((subject, used), partial(_observe, subject, used), at_once=True):
            self.joining.forget()
        if observed := self._reading.current:
            key = ((first, second), joint_bins(options.bins), options.smoothing, options.measure)
            # Earth mover's over a grid is a slow search that cannot be interrupted.
            at_once = not (self.model.dragging and MEASURES[options.measure].ordered)
            rows = observed.rows
            self.joining.request(key, lambda _: joint_contrast(summary, rows, *key, subject.sides), at_once)
        offered = {name: summary.dimensions[place].caption for name, place in places.items()}
        for choice, place in zip(self.choices, (first, second), strict=True):
            choice.set_options(offered, summary.dimensions[place].name)
        problem = self._reading.problem or self.joining.problem
        ready = self.joining.latest is not None and not problem
        self.notice.say("Counting…", problem)
        self.notice.setVisible(not ready)
        for card in (self.card, self.sums, self.independence):
            card.setVisible(ready)
        if not ready:
            self.heading.set("Two dimensions together")
        elif self.joining.current and observed:
            self._show(subject, self.joining.current, observed)

    def clear(self) -> None:
        super().clear()
        self.plot.show_chart(None)

    def _show(self, subject: ComparedSides, joint: Joint, observed: _Observed) -> None:
        measure, every = self.model.options.measure, subject.summary.dimensions
        dimensions = [every[place] for place in joint.dimensions]
        self.plot.show_chart(_joint_chart(self.state.data, subject, joint))
        self.bars.show_chart(_sums_chart(subject, joint, measure))
        cells = "{} × {} cells".format(*joint.counts.shape[1:])
        self.sums.set_title(self.sums.title.text(), f"{MEASURES[measure].title}, on {cells}")
        distances = observed.distances
        names = [every[place].caption for place in observed.dimensions]
        shades = (1 - distances) * (1 - np.eye(len(names)))
        chart = values_chart(distances, shades / max(shades.max(), 0.3), names, "Entropy distance", _DISTANCE)
        tip = partial(pair_tip, distances, names, "entropy distance", None)
        self.heat_map.show_chart(replace(chart, tip=tip))
        column, row = map(observed.dimensions.index, joint.dimensions)
        self.heat_map.set_current((row, column))
        fair = distances[row, column] >= FAIRLY_INDEPENDENT
        self.heading.set(
            sentence_case(" and ".join(map(wording.within_sentence, dimensions)))
            + (" are nearly independent" if fair else " go together"),
            f"Within {wording.both(subject)} their entropy distance is {distances[row, column]:.2f}, so "
            + f"looking at one at a time {'misses little' if fair else 'can mislead'}.",
        )

    def _choose(self) -> None:
        """Choosing what the other axis shows swaps them."""
        assert self.joining.latest and self.model.summary
        pair = [each.value() for each in self.choices]
        if pair[0] == pair[1]:
            pair = [
                self.model.summary.dimensions[place].name
                for place in reversed(self.joining.latest.dimensions)
            ]
        self.model.set(pair=tuple(pair))

    def _cell_clicked(self, cell: Cell) -> None:
        assert self._reading.latest and self.model.summary
        places = (self._reading.latest.dimensions[place] for place in reversed(cell))
        self.model.set(pair=tuple(self.model.summary.dimensions[place].name for place in places))
