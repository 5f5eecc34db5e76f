"""A scrolling grid of samples that draws only what is in view, and dragging the selection onto a class."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QMimeData, QPoint, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QDrag,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QPixmap,
    QResizeEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QApplication, QFrame, QWidget

from klgui.core.text import counted
from klgui.data.dataset import Dataset
from klgui.data.labelling import MODEL
from klgui.data.tree import ClassTree
from klgui.figures.chart import Chart, Table
from klgui.ui.jobs import Jobs
from klgui.ui.theme import theme
from klgui.ui.widgets.labels import CENTRE, LEFT, Tips, shortened
from klgui.ui.widgets.painting import annotate, write
from klgui.ui.widgets.thumbnails import Thumbnails
from klgui.ui.wording import LENGTH, units

_GAP = 6
_Keys = Qt.KeyboardModifier
SELECTION = "application/x-klgui-selection"  # it carries nothing: the state knows what is selected


class Gallery(QAbstractScrollArea):
    """Signals carry a sample's index in its data set."""

    selected = Signal(int)  # by a click or the arrow keys
    activated = Signal(int)  # by a double click or Enter
    marked = Signal(object)  # the indices of all that the user has selected

    def __init__(self, jobs: Jobs, tile: int = 104, empty: str = "No samples", several: bool = False) -> None:
        """With `several`, Ctrl and Shift extend the selection, and it can be dragged onto a class."""
        super().__init__()
        self.setAccessibleName("Samples")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.viewport().setAutoFillBackground(False)
        self.empty_text = empty
        self.indices = np.empty(0, np.intp)
        self._tile, self._place, self._several = tile, -1, several
        self._marked: set[int] = set()
        self._anchor = 0  # the place from which Shift selects
        self._pressed: QPoint | None = None  # where a drag may start
        self._narrow_to: int | None = None
        self._dataset: Dataset | None = None
        self._leaves: dict[str, ClassTree] = {}
        self._caption: Callable[[int], str] | None = None
        self._thumbnails = Thumbnails(jobs, self.viewport())
        theme.changed.connect(self._lay_out)
        Tips(self.viewport(), self._tip)

    def set_samples(
        self,
        dataset: Dataset | None,
        indices: Iterable[int] = (),
        caption: Callable[[int], str] | None = None,
    ) -> None:
        """Show these samples in this order, each over its `caption(index)` or else its class."""
        old = self.indices
        self._dataset, self._caption, self._place = dataset, caption, -1
        self.indices, self._marked, self._anchor = np.fromiter(indices, np.intp), set(), 0
        leaves = dataset.tree.leaves() if dataset else []
        self._leaves = {label: leaf for leaf in leaves for label in leaf.labels}
        if dataset is None:
            self._thumbnails.clear()
        # Whoever works through the samples keeps their place when a few of them go.
        if not self._several or 2 * np.isin(old, self.indices).sum() <= len(old):
            self.verticalScrollBar().setValue(0)
        self._lay_out()

    def set_one_row(self, tile: int) -> None:
        self._tile = tile
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFixedHeight(self._grid()[2] - _GAP // 2)
        self._lay_out()

    def chart(self, table: Callable[[], Table]) -> Chart | None:
        """Of the selected samples where there are several, and otherwise from the first in view."""
        from klgui.figures.samples import gallery_chart

        if self._dataset is None:
            return None
        columns, _, height = self._grid()
        first = int(self.verticalScrollBar().value() // height) * columns
        shown = sorted(self._marked) if len(self._marked) > 1 else np.roll(self.indices, -first).tolist()
        return replace(gallery_chart(self._dataset, shown, *units.of(LENGTH)), table=table)

    def current(self) -> int | None:
        return int(self.indices[self._place]) if self._place >= 0 else None

    def select(self, index: int) -> None:
        """As if the user had clicked that sample."""
        for place in np.flatnonzero(self.indices == index)[:1]:
            self._choose(int(place))

    def mark(self, indices: np.ndarray) -> None:
        """Show these as selected, with no signal."""
        if (marked := set(indices.tolist())) != self._marked:
            places = np.flatnonzero(np.isin(self.indices, indices))
            self._marked, self._place = marked, int(places[0]) if len(places) else -1
            self._anchor = max(self._place, 0)
            if len(places):
                self._reveal(self._place)
            self.viewport().update()

    def tile_box(self, place: int) -> QRectF:
        """Of the sample at that place in `indices`, in the viewport."""
        columns, width, height = self._grid()
        row, column = divmod(place, columns)
        top = row * height - self.verticalScrollBar().value()
        return QRectF(column * width + 1, top + 1, width - _GAP, height - _GAP)

    def swatch(self, index: int) -> tuple[QColor, bool]:
        """A sample's colour, and whether its mark is filled: not without a label, or with a model's."""
        assert self._dataset
        leaf = self._leaves.get(self._dataset.samples[index].label)
        if leaf is None:
            return QColor(theme.colours.muted), False
        return theme.class_colour(leaf.colour), self._dataset.origins[index] != MODEL

    def sizeHint(self) -> QSize:
        return QSize(3 * self._tile, 2 * self._tile)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(theme.font("small"))
            if not len(self.indices):
                painter.setPen(QColor(theme.colours.muted))
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.viewport().rect(), flags, self.empty_text)
            columns, _, height = self._grid()
            first = self.verticalScrollBar().value() // height * columns
            last = first + (self.viewport().height() // height + 2) * columns
            for place in range(first, min(last, len(self.indices))):
                self._paint_tile(painter, place)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._lay_out()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (place := self._place_at(event.position())) is not None:
            left = event.button() == Qt.MouseButton.LeftButton
            marked = int(self.indices[place]) in self._marked
            self._pressed = event.position().toPoint() if left and self._several else None
            if left and marked and len(self._marked) > 1 and not event.modifiers():
                self._narrow_to = place  # on release, unless all of them are being dragged
            elif left or not marked:
                self._choose(place, event.modifiers())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._pressed is not None and self._marked and is_dragged(event, self._pressed):
            self._pressed = self._narrow_to = None
            drag_selection(self, len(self._marked))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._narrow_to is not None and self._narrow_to < len(self.indices):
            self._choose(self._narrow_to)
        self._pressed = self._narrow_to = None

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if (place := self._place_at(event.position())) is not None:
            self.activated.emit(int(self.indices[place]))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        columns, key = self._grid()[0], Qt.Key(event.key())
        moves = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1, Qt.Key.Key_Up: -columns, Qt.Key.Key_Down: columns}
        if key in moves and len(self.indices):
            self._choose(min(max(self._place + moves[key], 0), len(self.indices) - 1), event.modifiers())
        elif self._several and event.matches(QKeySequence.StandardKey.SelectAll):
            self._set_marked(set(self.indices.tolist()))
        elif self._several and key == Qt.Key.Key_Escape:
            self._set_marked(set())
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self._place >= 0:
            self.activated.emit(self.current())
        else:
            super().keyPressEvent(event)

    def _tip(self, point: QPointF) -> str:
        if self._dataset is None or (place := self._place_at(point)) is None:
            return ""
        index = int(self.indices[place])
        return f"{self._dataset.samples[index].name}\n{self._caption_of(index)}"

    def _grid(self) -> tuple[int, float, int]:
        """Columns, and a cell's width and height. The height is fixed, so a scroll bar cannot flicker."""
        tile, room = theme.px(self._tile), self.viewport().width() + _GAP - 2
        columns = max(room // tile, 1)
        return columns, room / columns, tile + theme.px(10)

    def _lay_out(self) -> None:
        columns, _, height = self._grid()
        bar, visible = self.verticalScrollBar(), self.viewport().height()
        bar.setRange(0, max(-(-len(self.indices) // columns) * height - visible, 0))
        bar.setPageStep(visible)
        bar.setSingleStep(height // 3)
        self.viewport().update()

    def _place_at(self, point: QPointF) -> int | None:
        columns, width, height = self._grid()
        row = int(point.y() + self.verticalScrollBar().value()) // height
        place = row * columns + int(point.x() / width)
        return place if 0 <= place < len(self.indices) else None

    def _choose(self, place: int, keys: _Keys = _Keys.NoModifier) -> None:
        self._place, index = place, int(self.indices[place])
        self._reveal(place)
        kept = self._marked if self._several and keys & _Keys.ControlModifier else set()
        if self._several and keys & _Keys.ShiftModifier:
            first, last = sorted((self._anchor, place))
            self._set_marked(kept | set(self.indices[first : last + 1].tolist()))
        else:
            self._anchor = place
            self._set_marked(kept ^ {index})
        self.selected.emit(index)

    def _set_marked(self, marked: set[int]) -> None:
        self._marked = marked
        self.viewport().update()
        self.marked.emit(sorted(marked))

    def _reveal(self, place: int) -> None:
        box, bar = self.tile_box(place), self.verticalScrollBar()
        beyond = min(box.top() - 1, max(box.bottom() + 1 - self.viewport().height(), 0))
        bar.setValue(bar.value() + round(beyond))

    def _caption_of(self, index: int) -> str:
        assert self._dataset
        if self._caption:
            return self._caption(index)
        sample = self._dataset.samples[index]
        made = " (model)" if self._dataset.origins[index] == MODEL else ""
        return leaf.name + made if (leaf := self._leaves.get(sample.label)) else sample.name

    def _paint_tile(self, painter: QPainter, place: int) -> None:
        assert self._dataset
        colours, box, index = theme.colours, self.tile_box(place), int(self.indices[place])
        colour, filled = self.swatch(index)
        painter.setPen(QPen(QColor(colours.accent), 2) if index in self._marked else Qt.PenStyle.NoPen)
        painter.setBrush(QColor(colours.window))
        painter.drawRoundedRect(box, 6, 6)
        line = theme.px(20)
        self._thumbnails.paint(painter, box.adjusted(5, 5, -5, -line), self._dataset, index, colour)
        painter.setPen(Qt.PenStyle.NoPen if filled else QPen(colour, 1.5))
        painter.setBrush(colour if filled else Qt.BrushStyle.NoBrush)
        painter.drawRoundedRect(QRectF(box.left() + 6, box.bottom() - line / 2 - 4, 8, 8), 2, 2)
        words = QRectF(box.left() + 18, box.bottom() - line, box.width() - 21, line)
        caption = shortened(self._caption_of(index), painter.fontMetrics(), int(words.width()))
        annotate(painter, words, caption, LEFT)


def is_dragged(event: QMouseEvent, pressed: QPoint) -> bool:
    far = (event.position().toPoint() - pressed).manhattanLength() >= QApplication.startDragDistance()
    return far and bool(event.buttons() & Qt.MouseButton.LeftButton)


def drag_selection(source: QWidget, count: int) -> None:
    tag = QPixmap(theme.px(96), theme.px(22))
    tag.fill(QColor(theme.colours.accent))
    with QPainter(tag) as painter:
        words = counted(count, "sample")
        write(painter, QRectF(tag.rect()), words, CENTRE, theme.colours.on_accent, "small", True)
    data, drag = QMimeData(), QDrag(source)
    data.setData(SELECTION, b"")
    drag.setMimeData(data)
    drag.setPixmap(tag)
    drag.exec(Qt.DropAction.CopyAction)
