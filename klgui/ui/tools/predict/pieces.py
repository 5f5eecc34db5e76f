"""The labels of pieces in their places: bouts along each recording, or a class map over each image."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPen
from PySide6.QtWidgets import QHBoxLayout, QWidget

from klgui.core.palette import class_colour
from klgui.core.text import counted
from klgui.data.tree import ClassTree
from klgui.exploration.explanations.leaderboard import percent
from klgui.exploration.timeline import Timeline
from klgui.figures.chart import Bitmap, Boxes, Chart, Panel
from klgui.models.class_map import OPACITY, ClassMap
from klgui.models.prediction import Predictions
from klgui.storage.atomic import replacing
from klgui.storage.spreadsheet import write_csv
from klgui.ui.explanation.explainer import Explainer
from klgui.ui.explanation.stretch_card import StretchCard, title_of
from klgui.ui.jobs import Jobs
from klgui.ui.theme import ink_on, theme
from klgui.ui.widgets.containers import Card, column_of, scrolled
from klgui.ui.widgets.controls import Choice, LabelledSlider, button
from klgui.ui.widgets.dialogs import save_as
from klgui.ui.widgets.labels import ElidedLabel
from klgui.ui.widgets.painting import CENTRE, PaintedPlot, Table, width_of, write
from klgui.ui.widgets.thumbnails import to_image, to_pixels
from klgui.ui.widgets.timeline.view import HINT, ClassShares, TimeCard, ZoomableTimeline


class PiecesPane(QWidget):
    """A card for the whole, and beside it the reasons for the part that was clicked."""

    chosen = Signal(int)  # the sample to explain

    def __init__(self, explainer: Explainer, tree: ClassTree, title: str) -> None:
        super().__init__()
        self.colours = {leaf.name: leaf.colour for leaf in tree.active().leaves()}
        self.card, self.stretch, beside = Card(title), StretchCard(explainer), QWidget()
        self.beside = column_of(beside, 12)
        self.beside.addWidget(self.stretch)
        self.beside.addStretch(1)
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.setSpacing(12)
        row.addWidget(self.card, 5)
        row.addWidget(scrolled(beside), 2)

    def show_labels(self, found: Predictions) -> None:
        raise NotImplementedError


class BoutsPane(PiecesPane):
    def __init__(self, explainer: Explainer, tree: ClassTree) -> None:
        super().__init__(explainer, tree, "Bouts")
        self.timeline, self.times = ZoomableTimeline(), TimeCard()
        self.plot = self.timeline.plot
        self.bouts_button = button(
            "Save bouts…", lambda: self._save(False), tip="As CSV: each one's start and end"
        )
        self.times_button = button(
            "Save times…", lambda: self._save(True), tip="As CSV: the time in each class"
        )
        self.card.header.addWidget(self.bouts_button)
        self.card.header.addWidget(self.times_button)
        self.card.body.addWidget(self.timeline, 1)
        self.card.body.addWidget(
            ElidedLabel(f"{HINT} Each window's label is weighed with its neighbours'.", "small")
        )
        self.beside.insertWidget(1, self.times)
        self.plot.chosen.connect(self._choose)

    def show_labels(self, found: Predictions) -> None:
        assert found.bouts
        self._found, self._bouts = found, found.bouts
        labels = [found.classes[label] for label in found.bouts.labels]
        self.plot.show_timeline(Timeline.of(found.dataset, labels), self.colours)
        self.times.show_stretches(found.bouts.stretches, self.colours, "As predicted")
        self._choose(np.empty(0, np.intp))

    def _choose(self, samples: np.ndarray) -> None:
        assert self.plot.timeline
        self.plot.mark(samples)
        if not len(samples):
            self.stretch.say("Why?", "Click a bout to see why it got its label.")
            return
        found, smooth = self._found, self._bouts.labels[samples]
        label = int(np.bincount(smooth).argmax())
        agreeing = int(np.sum(found.labels[samples] == label))
        share = f"{agreeing:,} of {counted(len(samples), 'window')}"
        sentence = f"Before smoothing, {share} looked like {found.classes[label]}."
        self.stretch.say(title_of(self.plot.timeline, samples), sentence, True)
        self.chosen.emit(int(samples[found.scores[samples, label].argmax()]))

    def _save(self, times: bool) -> None:
        rows = self._bouts.time_rows if times else self._bouts.rows
        name = f"{self._found.dataset.name} {'times' if times else 'bouts'}"
        save_as(self, name, "csv", lambda path: write_csv(path, rows()))


class MapPlot(PaintedPlot):
    chosen = Signal(int)  # a tile's place in the data set

    def __init__(self, colours: Mapping[str, int]) -> None:
        super().__init__("classMap", "Class map")
        self.map: ClassMap | None = None
        self.image, self.opacity, self.marked = QImage(), OPACITY, -1
        self._classes, self._colours = list(colours), list(colours.values())

    def box_of(self, box: np.ndarray) -> QRectF:
        """Where a box of the image's own pixels is drawn."""
        assert self.map
        extent, room = np.array(self.map.picture.extent), np.array([self.width(), self.height()])
        scale = (room / extent).min()
        corners = (box.reshape(2, 2) * scale + (room - extent * scale) / 2).round()
        return QRectF(QPointF(*corners[0]), QPointF(*corners[1]))

    def draw(self, painter: QPainter) -> None:
        if self.map is None:
            return
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.drawImage(self.box_of(np.array([0, 0, *self.map.picture.extent])), self.image)
        named = self.opacity > 0 and self.box_of(self.map.boxes[0]).width() > min(
            width_of(self._classes, "small"), 60
        )
        for own, label in zip(self.map.boxes, self.map.labels.tolist(), strict=True):
            box, fill = self.box_of(own), theme.class_colour(self._colours[label])
            fill.setAlphaF(self.opacity)
            painter.fillRect(box, fill)
            if named:
                fill.setAlphaF(0.9)
                painter.fillRect(
                    strip := QRectF(box.left(), box.bottom() - theme.px(15), box.width(), theme.px(15)), fill
                )
                write(
                    painter, strip.adjusted(2, 0, -2, 0), self._classes[label], CENTRE, ink_on(fill), "small"
                )
        painter.setPen(QPen(QColor(theme.colours.text), 2))
        for own in self.map.boxes[self.map.samples == self.marked]:
            painter.drawRect(self.box_of(own))

    def chart(self) -> Chart | None:
        if self.map is None or self.image.isNull():
            return None
        (width, height), boxes, labels = self.map.picture.extent, self.map.boxes, self.map.labels
        tiles = [
            Boxes(
                boxes[labels == own],
                class_colour(self._colours[own]),
                f"{self._classes[own]} (n = {count:,} tiles)",
                opacity=self.opacity,
            )
            for own, count in zip(*np.unique(labels, return_counts=True), strict=True)
        ]
        panel = Panel([Bitmap(to_pixels(self.image), (0, width, height, 0)), *tiles], to_scale=True)
        return Chart([panel], "The predicted class of each tile.")

    def table(self) -> Table:
        yield "left", "top", "right", "bottom", "label"
        for box, label in zip(self.map.boxes.tolist(), self.map.labels, strict=True) if self.map else ():
            yield *box, self._classes[label]

    def tip(self, point: QPointF) -> str:
        return (
            self._classes[self.map.labels[tile]] if self.map and (tile := self._tile_at(point)) >= 0 else ""
        )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (
            self.map
            and event.button() == Qt.MouseButton.LeftButton
            and (tile := self._tile_at(event.position())) >= 0
        ):
            self.chosen.emit(int(self.map.samples[tile]))

    def _tile_at(self, point: QPointF) -> int:
        assert self.map
        whole, extent = self.box_of(np.array([0, 0, *self.map.picture.extent])), self.map.picture.extent
        place = np.array([point.x() - whole.left(), point.y() - whole.top()]) * extent[0] / whole.width()
        inside = np.flatnonzero(((self.map.boxes[:, :2] <= place) & (place < self.map.boxes[:, 2:])).all(1))
        return int(inside[0]) if len(inside) else -1


class MapPane(PiecesPane):
    def __init__(self, explainer: Explainer, tree: ClassTree, jobs: Jobs) -> None:
        super().__init__(explainer, tree, "Class map")
        self._jobs, self._channel, self._maps = jobs, f"map-{id(self)}", dict[str, ClassMap]()
        self.plot, self.images = MapPlot(self.colours), Choice({}, "Image")
        self.images.setMinimumContentsLength(20)
        self.shares, legend = ClassShares("Tiles in each class", "tiles"), Card("Tiles in each class")
        self.opacity = LabelledSlider("Strength of the colours", 0, 1, OPACITY, 0.05, percent)
        self.save_button = button(
            "Save map…", lambda: save_as(self, f"{self.images.value()} map", "png", self._save)
        )
        self.card.header.addWidget(self.images)
        self.card.header.addWidget(self.save_button)
        self.card.body.addWidget(self.plot, 1)
        legend.body.addWidget(self.shares)
        legend.body.addWidget(self.opacity)
        self.beside.insertWidget(1, legend)
        self.images.changed.connect(self._show_map)
        self.opacity.changed.connect(self._tint)
        self.plot.chosen.connect(self._choose)
        channel = self._channel
        self.destroyed.connect(lambda: jobs.cancel(channel))

    def show_labels(self, found: Predictions) -> None:
        self._found, self._maps = (
            found,
            {one.source: one for one in ClassMap.all_of(found.dataset, found.labels)},
        )
        self.images.set_options({name: name for name in self._maps})
        self._show_map(self.images.value())

    def _show_map(self, source: str) -> None:
        shown = self.plot.map = self._maps[source]
        self.plot.marked = -1
        self._show_image(QImage())
        counts = zip(self._found.classes, np.bincount(shown.labels).tolist(), strict=False)
        self.shares.show_amounts({name: count for name, count in counts if count}, self.colours)
        self.stretch.say("Why?", "Click a tile to see why it got its label.")
        self._jobs.start(self._channel, lambda progress: to_image(shown.background()), self._show_image)

    def _show_image(self, image: QImage) -> None:
        self.plot.image = image
        self.plot.update()

    def _tint(self, opacity: float) -> None:
        self.plot.opacity = opacity
        self.plot.update()

    def _choose(self, index: int) -> None:
        found, self.plot.marked = self._found, index
        self.plot.update()
        sentence = f"{found.classes[found.labels[index]]}, {percent(found.confidence[index])} sure."
        self.stretch.say(found.dataset.samples[index].name, sentence, True)
        self.chosen.emit(index)

    def _save(self, path: Path) -> None:
        assert self.plot.map
        page = self.plot.map.painted(self._found.classes, list(map(class_colour, self.colours.values())))
        with replacing(path) as file:
            page.save(file, "PNG")
