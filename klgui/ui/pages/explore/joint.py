"""The second view: two dimensions together, and whether it is fair to take them as independent."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QMouseEvent
from PySide6.QtWidgets import QGridLayout, QToolTip

from klgui.core.palette import shaded
from klgui.core.progress import Progress
from klgui.data.dataset import Dimension
from klgui.exploration.distributions.contrast import MEASURES
from klgui.exploration.distributions.joint import (
    FAIRLY_INDEPENDENT,
    MOST_DIMENSIONS,
    Joint,
    entropy_distances,
    joint_bins,
    joint_contrast,
)
from klgui.figures.chart import Axis, Bitmap, Chart, Panel, bars, colour_key
from klgui.figures.histograms import Party
from klgui.ui.pages.explore import wording
from klgui.ui.pages.explore.model import ComparedSides, ExploreModel
from klgui.ui.pages.explore.view import ExploreView, Notice
from klgui.ui.theme import theme
from klgui.ui.units import units
from klgui.ui.widgets.bar_list import Bar, BarList
from klgui.ui.widgets.containers import Card, column_of
from klgui.ui.widgets.controls import Choice
from klgui.ui.widgets.heat_map import HeatMapWidget
from klgui.ui.widgets.labels import ElidedLabel, Label, plain_tip, sentence_case
from klgui.ui.widgets.plot_export import PlotExporter
from klgui.ui.widgets.plots import Plot

_SHADE_POWER = 0.4  # lifts the thinly filled cells, which would otherwise vanish beside the peak


@dataclass(frozen=True, eq=False)
class _Observed:
    rows: list[np.ndarray]  # of A and of B
    dimensions: list[int]
    distances: np.ndarray


def _observe(subject: ComparedSides, dimensions: list[int], progress: Progress) -> _Observed:
    first, second, last = progress.parts(1, 1, 1)
    rows = [
        subject.summary.rows(s.members, step, 50_000)
        for s, step in zip(subject.sides, (first, second), strict=True)
    ]
    return _Observed(rows, dimensions, entropy_distances(subject.summary, rows, dimensions, last))


class CellPlot(Plot):
    """One side's joint histogram."""

    def __init__(self) -> None:
        super().__init__("Joint histogram")
        self._image = pg.ImageItem()
        self.addItem(self._image)
        self._shown: tuple[Joint, np.ndarray, Sequence[Dimension]] | None = None

    def draw(self, joint: Joint, side: int, dimensions: Sequence[Dimension], colour: QColor) -> None:
        shares = joint.counts / np.maximum(joint.counts.sum(axis=(1, 2), keepdims=True), 1)
        self._shown = joint, shares[side], dimensions
        pixels = np.empty((*shares[side].shape, 4), np.uint8)
        pixels[..., :3] = colour.red(), colour.green(), colour.blue()
        pixels[..., 3] = 255 * (shares[side] / max(shares.max(), 1e-12)) ** _SHADE_POWER
        x, y = (edges[[0, -1]].tolist() for edges in joint.edges)
        self._image.setImage(pixels, autoLevels=False, levels=(0, 255))
        self._image.setRect(QRectF(x[0], y[0], x[1] - x[0], y[1] - y[0]))
        self.set_ranges(x, y, 0.025)
        self.show_dimensions(*dimensions)
        self.set_titles(*map(units.title, dimensions))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._shown:
            (joint, shares, dimensions), point = self._shown, self.to_data(event.position())
            cell = [
                int(np.searchsorted(e[1:-1], v))
                for e, v in zip(joint.edges, (point.x(), point.y()), strict=True)
            ]
            lines = [
                f"{d.caption}: {wording.stretch(edges[place], edges[place + 1], d)}"
                for d, edges, place in zip(dimensions, joint.edges, cell, strict=True)
            ]
            text = "\n".join([*lines, f"{shares[cell[0], cell[1]]:.2%} of the observations"])
            QToolTip.showText(event.globalPosition().toPoint(), plain_tip(text), self)


class JointView(ExploreView):
    aside_share = 0.38

    def __init__(self, model: ExploreModel) -> None:
        super().__init__(model)
        self.joint: Joint | None = None
        self.card, self.notice = Card(), Notice(self.retry)
        self.choices = [Choice({}, "Dimension across"), Choice({}, "Dimension upwards")]
        self.plots, self._names = (
            [CellPlot(), CellPlot()],
            [ElidedLabel("", "title"), ElidedLabel("", "title")],
        )
        self.sums, self.bars = Card("Together, or added up"), BarList("Joint and summed divergence")
        self.independence = Card(
            "Are they independent?", "Entropy distance: 1 if independent, 0 if one gives the other away."
        )
        self.heat_map = HeatMapWidget("Entropy distances")
        self._observed: _Observed | None = None
        self._offered: dict[str, str] = {}
        self._reading = self.task("rows", self._arrived, "Measuring dependence")
        self._joining = self.task("joint", self._joined)
        self._lay_out()
        self.heat_map.setObjectName("explore-independence")
        for choice, name in zip(self.choices, ("across", "upwards"), strict=True):
            choice.setObjectName(f"explore-{name}")
            choice.changed.connect(self._choose)
        self.heat_map.cell_clicked.connect(self._cell_clicked)
        PlotExporter(self.card, "Two dimensions", self._cells_chart, self._cells)
        PlotExporter(self.sums, "Together, or added up", self._sums_chart, self._figures)
        PlotExporter(self.independence, "Entropy distances", self._distances_chart, self.heat_map.rows)

    def draw(self, subject: ComparedSides) -> None:
        if len(self.model.ticked) < 2:
            return
        options, summary = self.model.options, subject.summary
        contrasts = self.model.contrasts()
        ranked = [contrasts.each[rank].place for rank in contrasts.ranks(options.measure)]
        places = {summary.dimensions[place].name: place for place in self.model.ticked}
        chosen = [places[name] for name in dict.fromkeys(options.pair) if name in places]
        first, second = chosen if len(chosen) == 2 else ranked[:2]
        used = sorted(list(dict.fromkeys([first, second, *self.model.ticked]))[:MOST_DIMENSIONS])
        if self._reading.request((subject, used), partial(_observe, subject, used), at_once=True):
            self._observed = self.joint = None
            self._joining.forget()
        if self._observed:
            key = ((first, second), joint_bins(options.bins), options.smoothing, options.measure)
            # Earth mover's over a grid is a slow search that cannot be interrupted.
            at_once = not (self.model.dragging and MEASURES[options.measure].ordered)
            self._joining.request(key, partial(_join, subject, self._observed, key), at_once)
        if (offered := {name: summary.dimensions[p].caption for name, p in places.items()}) != self._offered:
            self._offered = offered
            for choice in self.choices:
                choice.set_options(offered)
        for choice, place in zip(self.choices, (first, second), strict=True):
            choice.set_value(summary.dimensions[place].name)
        problem = self._reading.problem or self._joining.problem
        ready = self.joint is not None and not problem
        self.notice.say("Counting…", problem)
        self.notice.setVisible(not ready)
        for card in (self.card, self.sums, self.independence):
            card.setVisible(ready)
        if not ready:
            self.heading.set("Two dimensions together")
        elif self.joint and self._observed and not self._joining.pending:
            self._show(subject, self.joint, self._observed)

    def clear(self) -> None:
        super().clear()
        self._observed = self.joint = None

    def _lay_out(self) -> None:
        for caption, choice in zip(("Across", "Upwards"), self.choices, strict=True):
            self.card.header.addWidget(Label(caption, "muted"))
            self.card.header.addWidget(choice, 1)
        grid = QGridLayout()
        grid.setContentsMargins(0, 6, 0, 0)
        for column, (name, plot) in enumerate(zip(self._names, self.plots, strict=True)):
            grid.addWidget(name, 0, column)
            grid.addWidget(plot, 1, column)
            grid.setColumnStretch(column, 1)
        self.card.body.addLayout(grid, 1)
        main = column_of(self.main)
        main.addWidget(self.card)
        main.addWidget(self.notice)
        self.sums.body.addWidget(self.bars)
        self.independence.body.addWidget(self.heat_map, 1)
        self.aside.addWidget(self.sums)
        self.aside.addWidget(self.independence, 1)

    def _show(self, subject: ComparedSides, joint: Joint, observed: _Observed) -> None:
        measure, every = self.model.options.measure, subject.summary.dimensions
        dimensions = [every[place] for place in joint.dimensions]
        for side, (plot, label) in enumerate(zip(self.plots, self._names, strict=True)):
            label.setText(f"{'AB'[side]}: {subject.names[side]}")
            plot.draw(joint, side, dimensions, theme.class_colour(subject.colours[side]))
        added, bins = sum(joint.separate), joint.counts.shape[1]
        longest = max(added, joint.together, 1e-9)
        self.sums.set_title(self.sums.title.text(), f"{MEASURES[measure].title}, on {bins} × {bins} cells")
        self.bars.show_bars(
            [
                Bar("Together", wording.amount(joint.together, measure), joint.together / longest),
                Bar("Added up", wording.amount(added, measure), added / longest),
                *(
                    Bar(f"{d.caption} alone", wording.number(value), value / longest)
                    for d, value in zip(dimensions, joint.separate, strict=True)
                ),
            ]
        )
        distances = observed.distances
        names = [every[place].caption for place in observed.dimensions]
        shades = (1 - distances) * (1 - np.eye(len(names)))
        self.heat_map.set_matrix(distances, names, (), "entropy distance", shades / max(shades.max(), 0.3))
        column, row = map(observed.dimensions.index, joint.dimensions)
        self.heat_map.set_chosen((row, column))
        fair = distances[row, column] >= FAIRLY_INDEPENDENT
        self.heading.set(
            sentence_case(" and ".join(map(wording.within_sentence, dimensions)))
            + (" are nearly independent" if fair else " go together"),
            f"Within {wording.both(subject)} their entropy distance is {distances[row, column]:.2f}, so "
            + f"looking at one at a time {'misses little' if fair else 'can mislead'}.",
        )

    def _arrived(self, observed: _Observed) -> None:
        self._observed = observed
        self.invalidate()

    def _joined(self, joint: Joint) -> None:
        self.joint = joint
        self.invalidate()

    def _choose(self) -> None:
        """Choosing what the other axis shows swaps them."""
        assert self.joint and self.model.summary
        pair = [each.value() for each in self.choices]
        if pair[0] == pair[1]:
            pair = [self.model.summary.dimensions[place].name for place in reversed(self.joint.dimensions)]
        self.model.set(pair=tuple(pair))

    def _cell_clicked(self, row: int, column: int) -> None:
        assert self._observed and self.model.summary
        places = (self._observed.dimensions[column], self._observed.dimensions[row])
        self.model.set(pair=tuple(self.model.summary.dimensions[place].name for place in places))

    def _cells_chart(self) -> Chart | None:
        joint, subject, dataset = self.joint, self.model.subject, self.state.dataset
        if joint is None or subject is None or dataset is None:
            return None
        shares = joint.counts / np.maximum(joint.counts.sum(axis=(1, 2), keepdims=True), 1)
        top, dimensions = max(shares.max(), 1e-12), [subject.summary.dimensions[p] for p in joint.dimensions]
        (left, right), (low, high) = (
            e[[0, -1]] * units.factor(d) for e, d in zip(joint.edges, dimensions, strict=True)
        )
        panels = [
            Panel(
                [Bitmap(shaded((own.T[::-1] / top) ** _SHADE_POWER), (left, right, low, high))],
                Axis(units.title(dimensions[0])),
                Axis(units.title(dimensions[1])),
                Party.of(dataset, side, 0).label,
            )
            for own, side in zip(shares, subject.sides, strict=True)
        ]
        ticks = [(place, f"{100 * top * place ** (1 / _SHADE_POWER):.2g}") for place in (0, 0.5, 1)]
        key = colour_key("Observations in a cell (%)", shaded(np.linspace(0, 1, 48)), ticks)
        caption = f"Joint histograms of {wording.both(subject)}. The edge cells hold what lies beyond."
        return Chart(panels, caption, keys=[key], narrowest=14)

    def _sums_chart(self) -> Chart | None:
        if self.joint is None or self.model.subject is None:
            return None
        measure, names = MEASURES[self.model.options.measure], [bar.title for bar in self.bars.bars]
        values = self.joint.together, sum(self.joint.separate), *self.joint.separate
        caption = (
            f"The divergence of {wording.both(self.model.subject)} in two dimensions, jointly and one by one."
        )
        return Chart([bars(names, values, f"{measure.title} ({measure.unit})")], caption)

    def _distances_chart(self) -> Chart | None:
        return self.heat_map.chart("Entropy distance", self.independence.subline.text())

    def _cells(self) -> Iterator[Sequence[object]]:
        assert self.joint and self.model.subject
        subject, (across, up) = self.model.subject, (edges.tolist() for edges in self.joint.edges)
        ends = [
            f"{subject.summary.dimensions[p].name} {end}"
            for p in self.joint.dimensions
            for end in ("from", "to")
        ]
        yield [*ends, *(f"count of {name}" for name in subject.names)]
        for i, j in np.ndindex(self.joint.counts.shape[1:]):
            yield [*across[i : i + 2], *up[j : j + 2], *self.joint.counts[:, i, j].tolist()]

    def _figures(self) -> Iterator[Sequence[object]]:
        assert self.joint
        yield ["dimensions", self.model.options.measure]
        values = self.joint.together, sum(self.joint.separate), *self.joint.separate
        yield from zip((bar.title for bar in self.bars.bars), values, strict=True)


def _join(
    subject: ComparedSides,
    observed: _Observed,
    key: tuple[tuple[int, int], int, float, str],
    progress: Progress,
) -> Joint:
    return joint_contrast(subject.summary, observed.rows, *key, subject.sides)
