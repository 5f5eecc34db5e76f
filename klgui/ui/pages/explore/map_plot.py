"""The points of the sample map, with a thumbnail under the pointer and a lasso."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QWidget

from klgui.core.palette import class_colour
from klgui.data.dataset import Dataset
from klgui.exploration.distributions.sample_map import SampleMap
from klgui.figures.chart import BARE, GREY, Axis, Chart, Dots, Panel, Pointer, Table, Text
from klgui.ui.jobs import Jobs
from klgui.ui.theme import theme
from klgui.ui.widgets.chart.frame import Zoom
from klgui.ui.widgets.chart.view import ChartView
from klgui.ui.widgets.labels import CENTRE
from klgui.ui.widgets.painting import Painted, block, outline, write
from klgui.ui.widgets.thumbnails import Thumbnails

_MOST_NAMES = 24
_CROSS = 6  # among the symbols


class SamplePreview(Painted):
    """The thumbnail and name of one sample."""

    def __init__(self, jobs: Jobs, parent: QWidget) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.sample: tuple[Dataset, int] | None = None
        self.thumbnails = Thumbnails(jobs, self)
        self.thumbnails.ready.connect(self.update)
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
    """Its keys are the indices of samples."""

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
