"""The third view: every sample on a map, and the classes joined into a tree."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QWidget

from klgui.core.palette import class_colour
from klgui.core.progress import Progress
from klgui.core.text import counted
from klgui.data.dataset import Dataset
from klgui.data.field_choice import class_fields
from klgui.data.labelling import MODEL, ORIGIN
from klgui.data.tree import ClassTree
from klgui.evaluation.dendrogram import Dendrogram
from klgui.exploration.distributions.contrast import MEASURES, class_matrix
from klgui.exploration.distributions.sample_map import SampleMap, sample_map
from klgui.figures.chart import BARE, GREY, Axis, Chart, Dots, Line, Listing, Panel, Pointer, Table, Text
from klgui.ui.jobs import Jobs, Task
from klgui.ui.pages.explore import wording
from klgui.ui.pages.explore.model import ComparedSides, ExploreModel
from klgui.ui.pages.explore.samples import SamplePanel
from klgui.ui.pages.explore.view import ExploreView, Notice
from klgui.ui.theme import theme
from klgui.ui.widgets.chart.frame import Zoom
from klgui.ui.widgets.chart.view import ChartView
from klgui.ui.widgets.containers import Banner, Card, scrolled
from klgui.ui.widgets.controls import Choice, button
from klgui.ui.widgets.labels import CENTRE, Label, sentence_case
from klgui.ui.widgets.painting import Painted, block, outline, write
from klgui.ui.widgets.thumbnails import Thumbnails

_MOST_NAMES = 24
_CROSS = 6  # among the symbols
_DERIVED = "A hierarchical test derives such a tree anew from each training part."


class SamplePreview(Painted):
    """The thumbnail and name of one sample."""

    def __init__(self, jobs: Jobs, parent: QWidget) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.sample: tuple[Dataset, int] | None = None
        self.thumbnails = Thumbnails(jobs, self)
        self.hide()

    def draw(self, painter: QPainter) -> None:
        if self.sample is None:
            return
        (dataset, index), line = self.sample, theme.px(15)
        target = dataset.targets[index]
        leaf = dataset.tree.find(dataset.classes[target]) if target >= 0 else None
        colour = theme.class_colour(leaf.colour) if leaf else QColor(theme.colours.muted)
        whole = QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5)
        block(painter, whole, theme.colours.card, 6)
        outline(painter, whole, theme.colours.muted, 1, 6)
        box = whole.adjusted(6, 6, -6, -2 * line - 8)
        self.thumbnails.paint(painter, box, dataset, index, colour)
        for row, text in enumerate((leaf.name if leaf else "no value", dataset.samples[index].name)):
            words = QRectF(box.left(), box.bottom() + 3 + row * line, box.width(), line)
            write(painter, words, text, CENTRE, role="small", bold=not row)


class MapPlot(ChartView):
    """With a thumbnail under the pointer, and a lasso. Its keys are the indices of samples."""

    def __init__(self, jobs: Jobs, card: QWidget) -> None:
        super().__init__("Map of samples", card=card)
        self.peek = SamplePreview(jobs, self)
        self._shown: tuple[SampleMap, Dataset] | None = None
        self.hovered.connect(self._peek_at)

    def show_map(self, placed: SampleMap, dataset: Dataset, table: Callable[[], Table]) -> None:
        if self._shown is None or self._shown[0] is not placed:
            self.clear_lasso()
            self.set_zoom(Zoom())
        self._shown, marks, names = (placed, dataset), [], []
        leaves, targets = dataset.tree.active().leaves(), dataset.targets[placed.members]
        size = 5 if len(targets) < 400 else 3.5 if len(targets) < 3000 else 2.5
        for place in np.unique(targets).tolist():
            own, leaf = targets == place, leaves[place] if place >= 0 else None
            (x, y), label = placed.points[own].T, f"{leaf.name if leaf else 'no value'} (n = {own.sum():,})"
            colour, symbol = (class_colour(leaf.colour), leaf.colour) if leaf else (GREY, _CROSS)
            keys = placed.members[own]
            marks.append(Dots(x, y, colour, label, symbol=symbol, size=size, opacity=0.75, keys=keys))
            if leaf and len(leaves) <= _MOST_NAMES:
                names.append(Text(float(np.median(x)), float(np.median(y)), leaf.name, colour, "tag"))
        axes = Axis("First scaling axis (no unit)", brief=BARE), Axis("Second axis", brief=BARE)
        caption = (
            "Samples placed by classical scaling of their divergences, so that near points are alike. "
            f"The plane keeps {placed.kept:.0%} of the differences."
        )
        panel, wide = Panel(marks, *axes, to_scale=True, aids=names), len(leaves) > 8
        self.show_chart(Chart([panel], caption, wide=wide, table=table, drag="lasso", zoom="wheel"))

    def forget(self) -> None:
        self._shown = self.peek.sample = None
        self.show_chart(None)
        self.peek.thumbnails.clear()
        self.peek.hide()
        self.clear_lasso()

    def _peek_at(self, pointer: Pointer | None) -> None:
        self.peek.setVisible(pointer is not None and pointer.target is not None)
        if pointer and pointer.target is not None and self._shown:
            self.peek.sample = self._shown[1], pointer.target
            width, height, at = theme.px(132), theme.px(150), self.to_pixels(pointer.x, pointer.y).toPoint()
            left = at.x() + 14 if at.x() + 14 + width < self.width() else at.x() - 14 - width
            self.peek.setGeometry(left, max(min(at.y() + 14, self.height() - height), 0), width, height)
            self.peek.update()


class MapView(ExploreView):
    def __init__(self, model: ExploreModel) -> None:
        super().__init__(model)
        self.card, self.notice = Card("Every sample"), Notice(self.retry)
        self.plot = MapPlot(model.jobs, self.card)
        self.dendrogram = ChartView("Which classes are alike")
        self.use_button = button("Use as hierarchy", self._use_as_hierarchy)
        self.samples, self.banner = SamplePanel(model), Banner()
        self.colour_by = Choice({}, "Colour by", lambda field: model.set(colour_by=field), letters=14)
        self._colour_title = Label("Colour by", "muted")
        self._coloured: tuple[Dataset, str, Dataset] | None = None  # the data, a field, and that as its class
        self._adopted: ClassTree | None = None
        self.placing: Task[SampleMap] = self.task("Placing samples")
        self._joining: Task[Dendrogram] = self.task()
        self.card.header.add(self._colour_title, self.colour_by)
        self.card.body.add((self.plot, 1), (self.notice, 1))
        below = Label(_DERIVED, "small", wrap=True), self.use_button
        self.tree_card = Card("Which classes are alike", body=[(scrolled(self.dendrogram), 1), *below])
        self.main.add(self.banner, (self.card, 1))
        self.aside.add(self.tree_card, self.samples)
        self.plot.enclosed.connect(self._show_samples)
        self.plot.chosen.connect(lambda index: self._show_samples(np.array([index])))
        self.samples.closed.connect(self._samples_closed)
        self.state.dataset_changed.connect(self._tree_edited)

    def draw(self, subject: ComparedSides) -> None:
        dataset, options = self.state.data, self.model.options
        members, at_once = np.flatnonzero(dataset.targets >= 0), not self.model.dragging
        settings = (options.measure, options.bins, options.smoothing, self.model.ticked)
        key = (subject.summary, members.tobytes(), settings)
        self.placing.request(key, partial(sample_map, subject.summary, members, *settings), at_once)

        def join(progress: Progress) -> Dendrogram:
            summary, measure = subject.summary, MEASURES[options.measure]
            matrix = class_matrix(summary, subject.tree, measure, *settings[1:], progress)
            return Dendrogram.of(subject.tree.classes(), matrix)

        self._joining.request((subject.summary, subject.tree, settings), join, at_once)
        self._offer_fields(dataset)
        self._show_map(len(members))
        self._show_tree(subject)

    def clear(self) -> None:
        super().clear()
        self._adopted = self._coloured = None
        self.plot.forget()
        self.banner.clear()

    def _offer_fields(self, dataset: Dataset) -> None:
        others = {name: name for name in class_fields(dataset) if name != dataset.labelling.class_field}
        self.colour_by.set_options({"": "The class", **others}, self.model.options.colour_by)
        for widget in (self._colour_title, self.colour_by):
            widget.setVisible(bool(others))

    def _as_coloured(self, dataset: Dataset) -> Dataset:
        """The data with the field to colour by as its class."""
        if not (field := self.colour_by.value()):
            return dataset
        if self._coloured is None or self._coloured[:2] != (dataset, field):
            self._coloured = dataset, field, dataset.with_labelling(dataset.labelling.with_class(field))
        return self._coloured[2]

    def _show_map(self, count: int) -> None:
        placed = None if self.placing.problem else self.placing.latest
        self.notice.say("Placing the samples…", self.placing.problem)
        self.notice.setVisible(placed is None)
        self.plot.setVisible(placed is not None)
        if placed is None:
            self.card.set_title("Every sample")
        elif self.placing.pending:
            self.card.subline.say("Made under older settings. Placing the samples again…")
        else:
            self.plot.show_map(placed, self._as_coloured(self.state.data), partial(self._points, placed))
            whole = len(placed.members) == count
            self.card.set_title(
                "Every sample" if whole else f"{len(placed.members):,} of the {count:,} samples",
                f"Near points are alike; this flat map keeps {placed.kept:.0%} of the differences. "
                "Lasso some to see them; scroll to zoom.",
            )

    def _show_tree(self, subject: ComparedSides) -> None:
        tree, measure = self._joining.latest, self.model.options.measure
        self.use_button.setEnabled(tree is not None and len(tree.classes) > 2 and not self._joining.pending)
        if tree is None:
            self.dendrogram.show_chart(None)
            self.heading.set("A map of the samples", self._joining.problem)
        elif not self._joining.pending:
            declared = MEASURES[measure]
            self.dendrogram.show_chart(_tree_chart(tree, subject.tree, measure))
            both_ways = "" if declared.symmetric else ", the mean of both ways"
            self.tree_card.subline.say(f"{declared.title} ({declared.unit}){both_ways}")
            self.heading.set(*_finding(tree, measure, self.model.classes_alike))

    def _tree_edited(self) -> None:
        """What was drawn for other classes goes at once."""
        dataset, placed = self.state.dataset, self.placing.latest
        self._joining.forget()
        self.plot.forget()
        if dataset and placed and (dataset.targets[placed.members] < 0).any():
            self.placing.forget()
        if dataset is None or dataset.tree != self._adopted:
            self.banner.clear()

    def _use_as_hierarchy(self) -> None:
        assert self._joining.latest
        self._adopted = self._joining.latest.hierarchy(self.state.data.tree)
        self.state.set_tree(self._adopted)
        self.banner.say("The classes are regrouped.", "info", ("Undo", self.state.undo))

    def _show_samples(self, members: np.ndarray) -> None:
        classes = [self.state.data.classes[target] for target in self.state.data.targets[members]]
        self.tree_card.hide()
        self.samples.show_samples(counted(len(members), "sample"), wording.class_census(classes), members)

    def _samples_closed(self) -> None:
        self.plot.clear_lasso()
        self.tree_card.show()

    def _points(self, placed: SampleMap) -> Table:
        dataset, fields = self.state.data, list(filter(None, [self.colour_by.value()]))
        marked = MODEL in dataset.origins
        yield "sample", "class", "x", "y", *fields, *[ORIGIN] * marked
        for index, point in zip(placed.members.tolist(), placed.points.tolist(), strict=True):
            sample = dataset.samples[index]
            values = [sample.fields.get(field, "") for field in fields] + [dataset.origins[index]] * marked
            yield sample.name, dataset.classes[dataset.targets[index]], *point, *values


def _finding(tree: Dendrogram, measure: str, alike: np.ndarray | None) -> tuple[str, str]:
    if alike is not None and alike.all():
        return "The classes do not differ by more than chance", "The tree at the right is then chance too."
    names = sentence_case(" and ".join(wording.called(tree.classes[place]) for place in tree.joins[0]))
    apart, widest = (wording.amount(tree.heights[join], measure) for join in (0, -1))
    if len(tree.joins) == 1:
        return f"{names} are {apart} apart", "The map shows how far their samples overlap."
    return f"{names} are the most alike", f"They are {apart} apart; the two main branches are {widest} apart."


def _tree_chart(tree: Dendrogram, classes: ClassTree, measure: str) -> Chart:
    def table() -> Table:
        yield ["classes", "joined with", measure]
        joined = ["; ".join(tree.classes[place] for place in members) for members in tree.members()]
        for (left, right), height in zip(tree.joins, tree.heights, strict=True):
            yield [joined[left], joined[right], height]

    declared, tallest, leaves = MEASURES[measure], max(tree.heights), classes.active().leaves()
    ends = Axis(ticks=[(0, "0"), (tallest, wording.number(tallest))])
    across = Axis(f"{declared.title} ({declared.unit})", (0, 1.04 * tallest), brief=ends)
    names = [tree.classes[p] for p in tree.order]
    colours = [class_colour(leaves[p].colour) for p in tree.order]
    lines = [Line(heights, rows, GREY, width=0.5, square=True) for heights, rows in tree.branches()]
    listing = Listing(heights=(16, 44), scale_on_top=True)
    panel = Panel(lines, across, Axis(names=names, colours=colours), listing=listing)
    return Chart([panel], "The classes, joined in order of likeness.", table=table)
