"""New samples' labels: listed, least sure first; as bouts along a recording; or as a map over an image."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from msgspec import structs
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from klgui.core.palette import NO_CLASS, class_colour
from klgui.core.text import called, counted, levels
from klgui.data.tree import ClassTree
from klgui.exploration.explanations.leaderboard import percent
from klgui.exploration.timeline import Timeline
from klgui.figures.chart import INK, Axis, Bitmap, Boxes, Chart, Line, Mark, Panel, Pointer, Table
from klgui.figures.pictures import to_rgba
from klgui.models.class_map import OPACITY, ClassMap
from klgui.models.prediction import Predictions
from klgui.models.unknown import with_none
from klgui.storage.atomic import replacing
from klgui.ui.explanation.explainer import Explainer
from klgui.ui.explanation.panel import StretchCard, title_of
from klgui.ui.jobs import Jobs, Task
from klgui.ui.widgets.chart.view import ChartView
from klgui.ui.widgets.containers import STRETCH, Card, column_of, hbox, row_of, scrolled, stack_of
from klgui.ui.widgets.controls import Choice, LabelledSlider, Segmented, button
from klgui.ui.widgets.dialogs import save_as, save_csv
from klgui.ui.widgets.gallery import Gallery
from klgui.ui.widgets.labels import ElidedLabel, Label
from klgui.ui.widgets.table import TextTable
from klgui.ui.widgets.timeline.view import HINT, TimeCard, ZoomableTimeline, shares_chart

_DOUBTED = "Like none of the classes. The one in brackets is only the nearest."
_BOUTS_TIP, _TIMES_TIP = "As CSV: each one's start and end", "As CSV: the time in each class"


class PredictionList(Card):
    chosen = Signal(int)  # a sample's index
    corrected = Signal(int, int)  # a sample's index, and its class or -1 for the model's answer

    def __init__(self, jobs: Jobs, tree: ClassTree, threshold: float) -> None:
        super().__init__("Least sure first")
        self._tree = tree
        self._found: Predictions | None = None
        self._order, self._current = np.empty(0, np.intp), 0
        self.gallery, self.table = Gallery(jobs, 118), TextTable("Labels", self._row_chosen)
        self.form = Segmented({"table": "Table", "pictures": "Pictures"}, "Show as", self._show_form)
        title = "Mark as not sure below"
        self.threshold = LabelledSlider(title, 0, 0.99, threshold, 0.01, _limit, self._mark)
        self.group = Segmented({}, "Samples listed", self._list)
        self._stack, self.correction = stack_of(self.table, self.gallery), Choice({}, "Correct the label")
        self.correction.changed.connect(lambda place: self.corrected.emit(self._current, int(place)))
        correcting = hbox(Label("This one is", "muted"), (self.correction, 1))
        self.header.add(self.form)
        self.body.add(self.group, (self._stack, 1), correcting, self.threshold)
        self.gallery.selected.connect(self.choose)

    def show_labels(self, found: Predictions) -> None:
        if self._found is None and found.dataset.kind == "images":
            self.form.set_value("pictures")
        self._found, unknown = found, int(found.doubted.sum())
        known = len(found.labels) - unknown
        groups = {"all": "All", "known": f"In a class ({known:,})", "unknown": f"None of these ({unknown:,})"}
        self.group.set_options(groups, "all")
        self.group.setVisible(bool(unknown and known))
        classes = {str(place): name for place, name in enumerate(found.classes)}
        self.correction.set_options({"-1": "as the model says", **classes})
        self._list()

    def show_corrections(self, found: Predictions) -> None:
        """The same samples, which keep their places."""
        self._found, current = found, self._current
        self._fill()
        self.choose(current)

    def _list(self) -> None:
        found, group = self._found, self.group.value()
        assert found
        order = found.least_sure_first()
        self._order = order if group == "all" else order[found.doubted[order] == (group == "unknown")]
        self._fill()
        self._show_form()
        self.table.selectRow(0)

    def _fill(self) -> None:
        found = self._found
        assert found
        # The gallery colours a sample by its label, so it is given the predicted one.
        labels = [*(leaf.labels[0] for leaf in self._tree.active().leaves()), ""]
        pairs = zip(found.dataset.samples, found.answers, strict=True)
        samples = tuple(structs.replace(sample, label=labels[place]) for sample, place in pairs)
        labelled = replace(found.dataset, samples=samples).with_tree(self._tree)
        self.gallery.set_samples(labelled, self._order, self._caption)
        rows, shares, names = [], found.confidence.tolist(), found.answer_names
        for index in self._order.tolist():
            name, mine = names[found.answers[index]], index in found.corrections
            name += f" ({names[found.labels[index]]})" * (name == names[-1])
            rows.append((samples[index].name, name, "yours" if mine else percent(shares[index])))
        self.table.set_rows(("Sample", "Label", "Confidence"), rows)
        self._mark()

    def _caption(self, index: int) -> str:
        found = self._found
        assert found
        if index in found.corrections:
            return f"✓ {levels(found.classes[found.answers[index]])[-1]}"
        if found.doubted[index]:
            return found.answer_names[-1]
        share = found.scores[index, found.labels[index]]
        mark = "? " if share < self.threshold.value() else ""
        return f"{mark}{percent(share)} {levels(found.classes[found.labels[index]])[-1]}"

    def _mark(self) -> None:
        found = self._found
        assert found
        unsure = np.flatnonzero(found.confidence[self._order] < self.threshold.value()).tolist()
        doubted = np.flatnonzero(found.answers[self._order] == len(found.classes)).tolist()
        faults = {(row, 1): _DOUBTED for row in doubted}
        self.table.content.faults = faults | {(row, 2): "Not sure." for row in unsure}
        self.table.resizeColumnToContents(0)
        self.table.viewport().update()
        self.gallery.viewport().update()

    def _show_form(self) -> None:
        self._stack.setCurrentWidget(self.table if self.form.value() == "table" else self.gallery)

    def choose(self, index: int) -> None:
        if index not in self._order:  # chosen on the timeline or the map
            self.group.set_value("all")
            self._list()
        self.table.selectRow(int(np.flatnonzero(self._order == index)[0]))

    def _row_chosen(self, row: int) -> None:
        index = self._current = int(self._order[row])
        self.correction.set_value(str(self._found.corrections.get(index, -1) if self._found else -1))
        if self.gallery.current() != index:
            self.gallery.select(index)
        self.chosen.emit(index)


def _limit(rate: float) -> str:
    return percent(rate) if rate else "off"


class PiecesPane(QWidget):
    """A card for the whole, and beside it the reasons for the part that was clicked."""

    chosen = Signal(int)  # the sample to explain

    def __init__(self, explainer: Explainer, tree: ClassTree, title: str) -> None:
        super().__init__()
        self.colours = {leaf.name: leaf.colour for leaf in tree.active().leaves()}
        self.colours[with_none(list(self.colours))[-1]] = NO_CLASS
        self.card, self.stretch, beside = Card(title), StretchCard(explainer), QWidget()
        self.beside = column_of(beside, self.stretch, STRETCH, spacing=12)
        row_of(self, (self.card, 5), (scrolled(beside), 2))

    def show_labels(self, found: Predictions) -> None:
        raise NotImplementedError


class BoutsPane(PiecesPane):
    def __init__(self, explainer: Explainer, tree: ClassTree) -> None:
        super().__init__(explainer, tree, "Bouts")
        self.timeline, self.times = ZoomableTimeline(), TimeCard()
        self.plot = self.timeline.plot
        self.bouts_button = button("Save bouts…", partial(self._save, False), tip=_BOUTS_TIP)
        self.times_button = button("Save times…", partial(self._save, True), tip=_TIMES_TIP)
        hint = ElidedLabel(f"{HINT} Each window's label is weighed with its neighbours'.", "small")
        self.card.header.add(self.bouts_button, self.times_button)
        self.card.body.add((self.timeline, 1), hint)
        self.beside.insertWidget(1, self.times)
        self.plot.chosen.connect(self._choose)

    def show_labels(self, found: Predictions) -> None:
        assert found.bouts
        self._found, self._bouts = found, found.bouts
        labels = [found.answer_names[label] for label in found.bouts.labels]
        self.plot.show_timeline(Timeline.of(found.dataset, labels), self.colours)
        self.times.show_stretches(found.bouts.stretches, self.colours, "As predicted", found.bouts.clock.unit)
        self._choose(np.empty(0, np.intp))

    def _choose(self, samples: np.ndarray) -> None:
        assert self.plot.timeline
        self.plot.mark(samples)
        if not len(samples):
            self.stretch.say("Why?", "Click a bout to see why it got its label.")
            return
        found, smooth = self._found, self._bouts.labels[samples]
        label = int(np.bincount(smooth).argmax())
        agreeing = int(np.sum(found.answers[samples] == label))
        share = f"{agreeing:,} of {counted(len(samples), 'window')}"
        sentence = f"Before smoothing, {share} looked like {called(found.answer_names[label])}."
        self.stretch.say(title_of(self.plot.timeline, samples), sentence, True)
        telling = found.scores[samples, label] if label < len(found.classes) else found.doubted[samples]
        self.chosen.emit(int(samples[telling.argmax()]))

    def _save(self, times: bool) -> None:
        rows = self._bouts.time_rows if times else self._bouts.rows
        name = f"{self._found.dataset.name} {'times' if times else 'bouts'}"
        save_csv(self, name, rows)


def _map_chart(
    shown: ClassMap, image: Bitmap | None, colours: Mapping[str, int], opacity: float, marked: int
) -> Chart:
    """The keys are the tiles' places in the data set."""
    (width, height), names = shown.picture.extent, list(colours)
    marks: list[Mark] = [image] if image else []
    for label in np.unique(shown.labels).tolist():
        own, name = shown.labels == label, names[label]
        colour, caption = class_colour(colours[name]), f"{name} (n = {own.sum():,} tiles)"
        keys = shown.samples[own]
        marks.append(Boxes(shown.boxes[own], colour, caption, opacity=opacity, text=name, keys=keys))

    def tip(pointer: Pointer) -> str:
        return "".join(names[label] for label in shown.labels[shown.samples == pointer.target])

    def table() -> Table:
        yield "left (px)", "top (px)", "right (px)", "bottom (px)", "label"
        tiles = zip(shown.boxes.tolist(), shown.labels, strict=True)
        yield from ((*box, names[label]) for box, label in tiles)

    chosen = shown.boxes[shown.samples == marked]
    outlines = [Line(box[[0, 2, 2, 0, 0]], box[[1, 1, 3, 3, 1]], INK) for box in chosen]
    axes = Axis(limits=(0, width), ticks=()), Axis(limits=(height, 0), ticks=())
    panel = Panel(marks, *axes, to_scale=True, aids=outlines)
    return Chart([panel], "The predicted class of each tile.", table=table, tip=tip)


class MapPane(PiecesPane):
    def __init__(self, explainer: Explainer, tree: ClassTree, jobs: Jobs) -> None:
        super().__init__(explainer, tree, "Class map")
        self._reading: Task[Bitmap] = Task(jobs, lambda _: self._draw(), self)
        self._maps: dict[str, ClassMap] = {}
        self._marked = -1
        self.plot, self.shares = ChartView("Class map", clickable=True), ChartView("Tiles in each class")
        self.images = Choice({}, "Image", self._show_map, letters=20)
        self.opacity = LabelledSlider("Strength of the colours", 0, 1, OPACITY, 0.05, percent, self._draw)
        self.save_button = button(
            "Save map…", lambda: save_as(self, f"{self.images.value()} map", "png", self._save)
        )
        self.card.header.add(self.images, self.save_button)
        self.card.body.add((self.plot, 1))
        self.beside.insertWidget(1, Card("Tiles in each class", body=[self.shares, self.opacity]))
        self.plot.chosen.connect(self._choose)

    def show_labels(self, found: Predictions) -> None:
        self._found = found
        self._maps = {one.source: one for one in ClassMap.all_of(found.dataset, found.answers)}
        self.images.set_options({name: name for name in self._maps})
        self._show_map(self.images.value())

    def _show_map(self, source: str) -> None:
        shown, self._marked = self._maps[source], -1
        counts = zip(self._found.answer_names, np.bincount(shown.labels).tolist(), strict=False)
        amounts = {name: count for name, count in counts if count}
        self.shares.show_chart(shares_chart("Tiles in each class", "tiles", amounts, self.colours))
        self.stretch.say("Why?", "Click a tile to see why it got its label.")
        width, height = shown.picture.extent
        self._reading.start(lambda progress: Bitmap(to_rgba(shown.background()), (0, width, height, 0)))
        self._draw()

    def _draw(self) -> None:
        shown, image = self._maps[self.images.value()], self._reading.current
        self.plot.show_chart(_map_chart(shown, image, self.colours, self.opacity.value(), self._marked))

    def _choose(self, index: int) -> None:
        found, self._marked = self._found, index
        self._draw()
        sentence = f"{found.classes[found.labels[index]]}, {percent(found.confidence[index])} sure."
        if found.doubted[index]:
            sentence = f"None of these. The nearest is {found.classes[found.labels[index]]}."
        self.stretch.say(found.dataset.samples[index].name, sentence, True)
        self.chosen.emit(index)

    def _save(self, path: Path) -> None:
        colours = list(map(class_colour, self.colours.values()))
        page = self._maps[self.images.value()].painted(self._found.answer_names, colours)
        with replacing(path) as file:
            page.save(file, "PNG")
