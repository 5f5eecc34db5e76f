"""A confusion matrix to point at, click, fold and zoom."""

import math
from collections.abc import Sequence

from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QAbstractScrollArea, QFrame, QToolTip

from klgui.evaluation.cautions import score_cautions
from klgui.evaluation.results import RunResult
from klgui.exploration.explanations.leaderboard import percent, score_text
from klgui.exploration.explanations.matrices import VIEWS, Matrix
from klgui.figures.chart import Chart
from klgui.figures.matrices import confusion_chart
from klgui.storage.paper_tables import PaperTable, confusion_table
from klgui.ui.pages.results.matrix_drawing import Cell, Content, Frame, paint
from klgui.ui.theme import theme
from klgui.ui.widgets.labels import plain_tip
from klgui.ui.widgets.painting import Table
from klgui.ui.widgets.plot_export import PlotExporter

ZOOM_STEP = 1.6
_READABLE = 22  # pixels of height at which a cell has room for its number
_MOVES = {Qt.Key.Key_Up: (-1, 0), Qt.Key.Key_Down: (1, 0), Qt.Key.Key_Left: (0, -1), Qt.Key.Key_Right: (0, 1)}


class MatrixView(QAbstractScrollArea):
    cell_chosen = Signal(int, int)
    group_toggled = Signal(str)
    zoomed = Signal(float)

    def __init__(self, name: str, title: str) -> None:
        super().__init__()
        self.setObjectName(name)
        self.setAccessibleName(title)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.viewport().setAutoFillBackground(False)
        self.viewport().setMouseTracking(True)
        self.exporter = PlotExporter(self, title, self.chart, self.table)
        self.exporter.paper_table = self._paper_table
        self.content: Content | None = None
        self.frame: Frame | None = None
        self.chosen: Cell | None = None
        self.zoom = 1.0
        self._hovered: Cell | None = None
        theme.changed.connect(self._lay_out)

    def set_matrix(self, matrix: Matrix | None, view: str = "rows", other: Matrix | None = None) -> None:
        """With `other`, the cells show the difference."""
        old = self.content
        if not matrix or not old or old.values.shape != matrix.confusion.counts.shape:
            self.zoom = 1.0
        self.content = Content.of(matrix, view, other) if matrix else None
        self.chosen = self._hovered = self.frame = None
        self._lay_out()

    def set_chosen(self, cell: Cell | None) -> None:
        self.chosen = cell
        if cell and self.frame:
            self.setAccessibleDescription(self._cell_tip(*cell))
            box = self.frame.box(*cell)
            if not self.frame.cells.adjusted(-1, -1, 1, 1).contains(box):
                self._scroll_by(box.center() - self.frame.cells.center())
        self.viewport().update()

    def set_zoom(self, zoom: float) -> None:
        self.zoom = zoom
        self._lay_out()

    def zoom_by(self, factor: float, anchor: QPointF | None = None) -> None:
        """Keeps what lies under `anchor` there; without one, brings the chosen cell to the middle."""
        if not (old := self.frame):
            return
        held = anchor or (old.box(*self.chosen).center() if self.chosen else old.cells.center())
        inside = held - old.cells.topLeft() + old.offset
        most = theme.px(2 * _READABLE) * old.shape[0] / old.cells.height()
        self.set_zoom(max(min(self.zoom * factor, most), 1.0))
        self.zoomed.emit(self.zoom)
        new = self.frame
        assert new
        inside = QPointF(inside.x() * new.full.x() / old.full.x(), inside.y() * new.full.y() / old.full.y())
        self._scroll_by(inside + new.cells.topLeft() - new.offset - (anchor or new.cells.center()))

    def chart(self) -> Chart | None:
        content = self.content
        return confusion_chart(content.matrix, content.view, content.other) if content else None

    def _paper_table(self) -> PaperTable | None:
        content = self.content
        return confusion_table(content.matrix, content.view, content.other) if content else None

    def table(self) -> Table:
        if content := self.content:
            kind = VIEWS[content.view].replace("%", "shares").lower() + (
                ", difference" if content.other else ""
            )
            yield f"true \\ predicted ({kind})", *content.matrix.columns.names, "recall"
            for name, values, rate in zip(
                content.matrix.rows.names, content.values, content.rates(True), strict=True
            ):
                yield name, *map(_plain, values), _plain(rate)
            yield "precision", *map(_plain, content.rates(False)), ""
            for matrix in filter(None, (content.matrix, content.other)):
                yield from caution_rows(matrix.result)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.content and self.frame:
            with QPainter(self.viewport()) as painter:
                paint(painter, self.content, self.frame, self.chosen, self._hovered)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._lay_out()

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        if self.frame:
            self.frame.offset = QPointF(self.horizontalScrollBar().value(), self.verticalScrollBar().value())
        self.viewport().update()

    def wheelEvent(self, event: QWheelEvent) -> None:
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self.zoom_by(ZOOM_STEP ** (event.angleDelta().y() / 240), event.position())
        else:
            super().wheelEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point = event.position()
        cell, group = self._cell_at(point), self._group_at(point)
        if cell != self._hovered:
            self._hovered = cell
            self.viewport().update()
        self.viewport().setCursor(
            Qt.CursorShape.PointingHandCursor if cell or group else Qt.CursorShape.ArrowCursor
        )
        text = self._cell_tip(*cell) if cell else self._margin_tip(point, group)
        QToolTip.showText(event.globalPosition().toPoint(), plain_tip(text), self)

    def leaveEvent(self, event: QEvent) -> None:
        self._hovered = None
        self.viewport().update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton:
            return
        if cell := self._cell_at(event.position()):
            self.cell_chosen.emit(*cell)
        elif group := self._group_at(event.position()):
            self.group_toggled.emit(group)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self.frame and self._cell_at(event.position()) and self.frame.cell_height < theme.px(_READABLE):
            self.zoom_by(theme.px(_READABLE) / self.frame.cell_height, event.position())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key(event.key())
        if key in _MOVES and self.frame:
            moved = (a + b for a, b in zip(self.chosen or (0, 0), _MOVES[key], strict=True))
            self.cell_chosen.emit(
                *(min(max(a, 0), n - 1) for a, n in zip(moved, self.frame.shape, strict=True))
            )
        elif key == Qt.Key.Key_Home and self.content:
            self.cell_chosen.emit(0, int(self.content.matrix.confusion.right[0]))
        elif key in (Qt.Key.Key_Plus, Qt.Key.Key_Equal, Qt.Key.Key_Minus):
            self.zoom_by(1 / ZOOM_STEP if key == Qt.Key.Key_Minus else ZOOM_STEP)
        else:
            super().keyPressEvent(event)

    def _lay_out(self) -> None:
        # Bars that came and went with the size would change the size again.
        policy = (
            Qt.ScrollBarPolicy.ScrollBarAlwaysOn if self.zoom > 1 else Qt.ScrollBarPolicy.ScrollBarAlwaysOff
        )
        self.setHorizontalScrollBarPolicy(policy)
        self.setVerticalScrollBarPolicy(policy)
        if self.content:
            frame = self.frame = Frame(self.content.matrix, self.viewport().size(), self.zoom)
            for bar, full, shown in (
                (self.horizontalScrollBar(), frame.full.x(), frame.cells.width()),
                (self.verticalScrollBar(), frame.full.y(), frame.cells.height()),
            ):
                bar.setRange(0, round(full - shown))
                bar.setPageStep(round(shown))
                bar.setSingleStep(theme.px(_READABLE))
        self.scrollContentsBy(0, 0)

    def _scroll_by(self, step: QPointF) -> None:
        for bar, by in ((self.horizontalScrollBar(), step.x()), (self.verticalScrollBar(), step.y())):
            bar.setValue(bar.value() + round(by))

    def _cell_at(self, point: QPointF) -> Cell | None:
        """Among cells too small to hit, the nearest that holds something."""
        frame = self.frame
        if not frame or not self.content or not frame.cells.contains(point):
            return None
        row, column = (min(a, n - 1) for a, n in zip(frame.place_at(point), frame.shape, strict=True))
        down, across = (int(5 / size) for size in (frame.cell_height, frame.cell_width))
        top, left = max(row - down, 0), max(column - across, 0)
        found = self.content.shades[top : row + down + 1, left : column + across + 1].nonzero()
        near = [(top + int(r), left + int(c)) for r, c in zip(*found, strict=True)]
        return min(near, key=lambda cell: math.dist(cell, (row, column)), default=(row, column))

    def _group_at(self, point: QPointF) -> str:
        if self.frame and self.content:
            for axis, of_rows in ((self.content.matrix.rows, True), (self.content.matrix.columns, False)):
                boxes = [(span.name, self.frame.span_box(span, of_rows)) for span in axis.spans]
                boxes += [
                    (name, self.frame.name_box(axis.names.index(name), of_rows)) for name in axis.folded
                ]
                if name := next((name for name, box in boxes if box.contains(point)), ""):
                    return name
        return ""

    def _cell_tip(self, row: int, column: int) -> str:
        assert self.content
        matrix, other = self.content.matrix, self.content.other
        true, predicted = matrix.rows.names[row], matrix.columns.names[column]
        lines = [f"True: {true}", f"Predicted: {predicted}"]
        for prefix, each in (("First run: ", matrix), ("Second run: ", other)) if other else (("", matrix),):
            counts = each.confusion.counts
            count, across, down = counts[row, column], counts[row].sum(), counts[:, column].sum()
            shares = (
                f" ({percent(count / across)} of the row, {percent(count / down)} of the column)"
                if count
                else ""
            )
            lines.append(f"{prefix}{count:,} of {across:,} tests{shares}")
        return "\n".join(lines)

    def _margin_tip(self, point: QPointF, group: str) -> str:
        if not self.frame or not self.content:
            return ""
        matrix, cells = self.content.matrix, self.frame.cells
        if group:
            folded = group in matrix.rows.folded
            return f"Click to unfold {group}" if folded else f"Click to fold {group} into one class"
        of_row = cells.top() <= point.y() < cells.bottom()
        if self.content.other or not (of_row or cells.left() <= point.x() < cells.right()):
            return ""
        place = min(self.frame.place_at(point)[not of_row], self.frame.shape[not of_row] - 1)
        name, ends = (
            (matrix.rows if of_row else matrix.columns).names[place],
            matrix.rate_interval(place, of_row),
        )
        if ends is None:
            return f"{name}: never {'tested' if of_row else 'predicted'}"
        meaning = (
            "Recall, the share of it that was found"
            if of_row
            else "Precision, how often this answer was right"
        )
        rate = self.content.rates(of_row)[place]
        return f"{name}\n{meaning}: {score_text(rate)}\n95% interval: {' to '.join(map(score_text, ends))}"


def caution_rows(result: RunResult) -> list[Sequence[object]]:
    """For the foot of an exported table of scores."""
    return [["warning", found.text] for found in score_cautions(result)]


def _plain(value: float) -> float | int | str:
    return "" if math.isnan(value) else int(value) if value == int(value) else float(value)
