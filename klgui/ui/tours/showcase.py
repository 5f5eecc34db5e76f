"""A tour's opening: a typical sample of each class, large. Pairs walk."""

import math
from functools import partial

import numpy as np
from PySide6.QtCore import QElapsedTimer, QPointF, QRectF, Qt, QTimer
from PySide6.QtGui import QColor, QHideEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from klgui.data.dataset import Dataset, Motion
from klgui.exploration.typical import straightened, typical_samples
from klgui.features.motion import length
from klgui.ui.context.app_context import AppContext
from klgui.ui.context.page import Page
from klgui.ui.jobs import Jobs
from klgui.ui.theme import blend, theme
from klgui.ui.widgets.containers import Card
from klgui.ui.widgets.labels import Heading
from klgui.ui.widgets.painting import CENTRE, block, colour_places, line, width_of, write
from klgui.ui.widgets.thumbnails import Thumbnails

_FRAME_MS = 40
_LANE_METRES = 1.7
_STRIDE_METRES = 1.4
_ADULT_METRES = 1.7


class Showcase(Page):
    def __init__(self, context: AppContext) -> None:
        super().__init__(context)
        self.heading, self.samples, card = Heading(), TypicalSamples(self.jobs), Card()
        card.body.addWidget(self.samples, 1)
        self.body.addWidget(self.heading)
        self.body.addWidget(card, 1)
        self.state.dataset_changed.connect(self.invalidate)

    def refresh(self) -> None:
        if dataset := self.state.dataset:
            how = "They walk at their own pace, seen from above, with their paths laid straight."
            self.heading.set(
                f"{dataset.name}: a typical {dataset.noun} of each class",
                "Each is the one nearest to the middle of its class. " + how * (dataset.kind == "pairs"),
            )
            show = partial(self.samples.show_samples, dataset)
            self.jobs.start("typical", partial(typical_samples, dataset), show)

    def hidden(self) -> None:
        self.jobs.cancel("typical")


class TypicalSamples(QWidget):
    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self.setAccessibleName("Typical samples")
        self.shown: dict[str, int] = {}
        self._dataset: Dataset | None = None
        self._thumbnails, self._clock = Thumbnails(jobs, self, 256), QElapsedTimer()
        self._frames = QTimer(self, interval=_FRAME_MS)
        self._frames.timeout.connect(self.update)
        self._thumbnails.ready.connect(self.update)

    def show_samples(self, dataset: Dataset, shown: dict[str, int]) -> None:
        self._dataset, self.shown = dataset, shown
        self._clock.start()
        if dataset.kind == "pairs":
            self._frames.start()
        self.update()

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():
            self._frames.stop()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not (dataset := self._dataset) or not self.shown:
            return
        places = colour_places(dataset.tree)
        colours = [theme.class_colour(places[name]) for name in self.shown]
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            (self._paint_lanes if dataset.kind == "pairs" else self._paint_tiles)(painter, dataset, colours)

    def _paint_tiles(self, painter: QPainter, dataset: Dataset, colours: list[QColor]) -> None:
        count, caption = len(self.shown), theme.px(28)

        def side(rows: int) -> float:
            return min(self.width() / math.ceil(count / rows) - 12, self.height() / rows - caption - 6)

        rows = max(range(1, count + 1), key=side)
        columns, size = math.ceil(count / rows), side(rows)
        width, height = self.width() / columns, self.height() / rows
        for place, ((name, index), colour) in enumerate(zip(self.shown.items(), colours, strict=True)):
            left, top = place % columns * width, place // columns * height + (height - size - caption) / 2
            box = QRectF(left + (width - size) / 2, top, size, size)
            self._thumbnails.paint(painter, box, dataset, index, colour)
            block(painter, QRectF(box.left(), box.bottom(), size, 4), colour, 0)
            write(painter, QRectF(left, box.bottom() + 4, width, caption - 4), name, CENTRE, role="title")

    def _paint_lanes(self, painter: QPainter, dataset: Dataset, colours: list[QColor]) -> None:
        walks = [dataset.samples[index].content for index in self.shown.values()]
        motions = [walk for walk in walks if isinstance(walk, Motion)]
        ways, lane = [straightened(motion) for motion in motions], self.height() / len(motions)
        facts = [_facts(motion, way) for motion, way in zip(motions, ways, strict=True)]
        left = max(width_of(self.shown, "title"), width_of(fact for own in facts for fact in own)) + 28
        scale, row = (lane - 8) / _LANE_METRES, theme.px(17)
        # All start together, and again once the first has run out of path or of lane.
        reach = (self.width() - left) / scale - 1.6
        ends = [np.interp(reach, way[:, :, 0].mean(1), m.time) for m, way in zip(motions, ways, strict=True)]
        now = self._clock.elapsed() / 1000 % max(min(ends), 1)
        for place, (name, motion, way) in enumerate(zip(self.shown, motions, ways, strict=True)):
            floor = QRectF(left, place * lane + 4, self.width() - left, lane - 8)
            top = floor.center().y() - (len(facts[place]) + 1) * row / 2
            write(painter, QRectF(8, top - 2, left, row), name, colour=colours[place], role="title")
            for number, fact in enumerate(facts[place], 1):
                write(painter, QRectF(8, top + number * row, left, row), fact, colour=theme.colours.muted)
            block(painter, floor, theme.colours.window, 8)
            for metre in range(int(reach) + 1):
                x = left + (metre + 0.8) * scale
                line(painter, (x, floor.top(), x, floor.bottom()), theme.colours.border)
                if place == 0 and metre % 2 == 0:
                    box = QRectF(x + 3, floor.top(), scale, row)
                    write(painter, box, f"{metre} m", colour=theme.colours.muted, role="small")
            for member, path in enumerate(way.swapaxes(0, 1)):
                along, aside = (float(np.interp(now, motion.time, values)) for values in path.T)
                stature = _ADULT_METRES if motion.height is None else float(motion.height[:, member].mean())
                at = QPointF(left + (along + 0.8) * scale, floor.center().y() - aside * scale)
                _paint_walker(
                    painter, at, scale * stature / _ADULT_METRES, along + member / 3, colours[place]
                )


def _facts(motion: Motion, way: np.ndarray) -> list[str]:
    apart = length(motion.position[:, 0] - motion.position[:, 1]).mean()
    facts = [f"{way[-1, :, 0].mean() / motion.time[-1]:.2f} m/s", f"{apart:.2f} m apart"]
    if motion.height is not None:
        facts.append(f"one {100 * np.ptp(motion.height.mean(0)):.0f} cm taller")
    return facts


def _paint_walker(painter: QPainter, at: QPointF, metre: float, walked: float, colour: QColor) -> None:
    """From above, heading right: feet, arms, shoulders and head. The gait is only drawn, not measured."""
    swing, dark = math.sin(2 * math.pi * walked / _STRIDE_METRES), blend(colour, "#000000", 0.45)
    parts = [((side * 0.22 * swing, side * 0.09), (0.12, 0.05), dark) for side in (-1, 1)]
    parts += [((-side * 0.11 * swing, side * 0.22), (0.11, 0.045), colour) for side in (-1, 1)]
    parts += [((0, 0), (0.11, 0.24), colour), ((0.02, 0), (0.1, 0.09), dark)]
    painter.setPen(Qt.PenStyle.NoPen)
    for offset, radii, fill in parts:
        painter.setBrush(fill)
        painter.drawEllipse(at + QPointF(*offset) * metre, radii[0] * metre, radii[1] * metre)
