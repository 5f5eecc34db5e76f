"""A square matrix of classes or dimensions, readable with two of them and with a hundred."""

import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QFontMetrics,
    QHelpEvent,
    QImage,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QWheelEvent,
)
from PySide6.QtWidgets import QSizePolicy, QToolTip, QWidget

from klgui.figures.chart import Chart
from klgui.ui.theme import blend, ink_on, theme
from klgui.ui.widgets.labels import plain_tip, shortened

Cell = tuple[int, int]

_LARGEST_CELL = 84
_NUMBERS_FROM = 27  # pixels a cell
_TILES_FROM = 14
_NAMES_SHARE = 0.38  # of the width
_FEWEST_SHOWN = 5
_LEAST_DARKEST = 0.05  # so that a cell that reads 0.00 is never the darkest
_MOVES = {Qt.Key.Key_Left: (0, -1), Qt.Key.Key_Right: (0, 1), Qt.Key.Key_Up: (-1, 0), Qt.Key.Key_Down: (1, 0)}


def short_number(value: float) -> str:
    """At most four characters or so."""
    return f"{value:.{2 if abs(value) < 9.995 else 1 if abs(value) < 99.95 else 0}f}"


class HeatMapWidget(QWidget):
    """The wheel zooms and a drag pans where there are many rows; the arrow keys move the chosen cell."""

    cell_clicked = Signal(int, int)  # row and column, never on the diagonal

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.values = np.zeros((0, 0))
        self.names: list[str] = []
        self.chosen: Cell | None = None
        self.describe: Callable[[int, int], str] | None = None  # a cell's tooltip
        self._shades = self._alike = self.values
        self._colours: Sequence[int] = ()
        self._unit = ""
        self._corner, self._shown = (0.0, 0.0), 0
        self._press: tuple[QPointF, tuple[float, float]] | None = None

    def set_matrix(
        self,
        values: np.ndarray,
        names: Sequence[str],
        colours: Sequence[int] = (),
        unit: str = "",
        shades: np.ndarray | None = None,
        alike: np.ndarray | None = None,
    ) -> None:
        """`colours` are places in the palette. `shades` run from 0 to 1, by default with the values.

        Cells that are `alike` hold no more than chance would give, and stay blank.
        """
        if list(names) != self.names:
            self._corner, self._shown = (0.0, 0.0), len(names)
        self.values, self.names, self._colours, self._unit = values, list(names), colours, unit
        self._alike = (
            alike if alike is not None and alike.shape == values.shape else np.zeros(values.shape, bool)
        )
        real = np.where(self._alike, 0.0, values)
        self._shades = real / max(real.max(initial=0.0), _LEAST_DARKEST) if shades is None else shades
        self.update()

    def set_chosen(self, cell: Cell | None) -> None:
        if cell != self.chosen:
            self.chosen = cell
            self.update()

    def chart(self, title: str, caption: str) -> Chart | None:
        from klgui.figures.matrices import values_chart

        caption += " Unshaded pairs differ by no more than chance." * bool(
            self._alike.sum() > self._alike.trace()
        )
        return values_chart(self.values, self._shades, self.names, title, caption) if self.names else None

    def rows(self) -> Iterator[Sequence[object]]:
        """For `PlotExporter`."""
        yield [self._unit, *self.names]
        for name, row in zip(self.names, self.values.tolist(), strict=True):
            yield [name, *row]

    def cell_box(self, row: int, column: int) -> QRectF:
        return self._box(self._grid(), row, column)

    def sizeHint(self) -> QSize:
        return QSize(240, 200)

    def minimumSizeHint(self) -> QSize:
        return QSize(100, 80)

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.names:
            return
        grid = self._grid()
        rows, columns = (range(int(start), int(start) + self._shown) for start in self._corner)
        with QPainter(self) as painter:
            painter.setFont(theme.font("small"))
            if grid.width() / self._shown < _TILES_FROM:
                self._paint_image(painter, grid, rows, columns)
            else:
                self._paint_tiles(painter, grid, rows, columns)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self._paint_names(painter, grid, rows, columns)
            if self.chosen and self.chosen[0] in rows and self.chosen[1] in columns:
                box = self._box(grid, *self.chosen)
                grow = -1 if box.width() >= _TILES_FROM else 2
                painter.setPen(QPen(QColor(theme.colours.text), 3 if self.hasFocus() else 2))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawRoundedRect(box.adjusted(-grow, -grow, grow, grow), 3, 3)

    def event(self, event: QEvent) -> bool:
        if not isinstance(event, QHelpEvent):
            return super().event(event)
        cell = self._cell_at(QPointF(event.pos()))
        QToolTip.showText(event.globalPos(), plain_tip(self.tip(*cell) if cell else ""), self)
        return True

    def tip(self, row: int, column: int) -> str:
        if row == column:
            return self.names[row]
        if self.describe:
            return self.describe(row, column)
        chance = ", no more than chance" if self._alike[row, column] else ""
        return (
            f"{self.names[row]} and {self.names[column]}\n{self.values[row, column]:.3g} {self._unit}{chance}"
        )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._press = (event.position(), self._corner) if self.names else None

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._press:
            start, (row, column) = self._press
            moved = (event.position() - start) * self._shown / self._grid().width()
            self._look_at(row - moved.y(), column - moved.x(), self._shown)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        still = self._press and (event.position() - self._press[0]).manhattanLength() < 5
        cell, self._press = self._cell_at(event.position()), None
        if still and event.button() == Qt.MouseButton.LeftButton and cell and cell[0] != cell[1]:
            self.cell_clicked.emit(*cell)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if len(self.names) <= _FEWEST_SHOWN + 2 or not (turn := event.angleDelta().y()):
            event.ignore()
            return
        wanted = math.floor(self._shown / 1.4) if turn > 0 else math.ceil(self._shown * 1.4)
        shown, grid = min(max(wanted, _FEWEST_SHOWN), len(self.names)), self._grid()
        shift = (event.position() - grid.topLeft()) * (self._shown - shown) / grid.width()
        self._look_at(self._corner[0] + shift.y(), self._corner[1] + shift.x(), shown)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        move = _MOVES.get(Qt.Key(event.key()))
        if move is None or len(self.names) < 2:
            super().keyPressEvent(event)
            return
        row, column = np.add(self.chosen or (0, 0), move)
        if row == column:
            row, column = row + move[0], column + move[1]
        if min(row, column) >= 0 and max(row, column) < len(self.names):
            self._look_at(row - self._shown // 2, column - self._shown // 2, self._shown)
            self.cell_clicked.emit(int(row), int(column))

    def _look_at(self, row: float, column: float, shown: int) -> None:
        row, column = np.clip(np.round([row, column]), 0, len(self.names) - shown).tolist()
        self._corner, self._shown = (row, column), shown
        self.update()

    def _grid(self) -> QRectF:
        metrics = QFontMetrics(theme.font("small"))
        longest = max(sorted(self.names, key=len)[-12:], key=metrics.horizontalAdvance)
        # Names take what the cells can spare while these keep their numbers, or else a name for each row.
        usual, numbered = _NAMES_SHARE * self.width(), theme.px(_NUMBERS_FROM)
        fits = numbered * self._shown + 3 <= min(self.width() - usual, self.height() - theme.px(16))
        kept = (numbered + 2 if fits else metrics.height() + 1) * self._shown + 3
        left = min(metrics.horizontalAdvance(longest) + theme.px(22), max(usual, self.width() - kept))
        # With a few rows their colours or numbers can head the columns; otherwise the names stand upright.
        top = theme.px(16) if self._headed_by_marks() else min(left, 0.3 * self.height())
        side = max(min(self.width() - left - 3, self.height() - top - 3, _LARGEST_CELL * self._shown), 1)
        return QRectF(round(left + (self.width() - left - side - 3) / 2), round(top), side, side)

    def _headed_by_marks(self) -> bool:
        return len(self.names) <= 12

    def _box(self, grid: QRectF, row: int, column: int) -> QRectF:
        side = grid.width() / self._shown
        left, top = (column - self._corner[1]) * side, (row - self._corner[0]) * side
        return QRectF(grid.left() + left, grid.top() + top, side, side)

    def _cell_at(self, point: QPointF) -> Cell | None:
        if not self.names or not (grid := self._grid()).contains(point):
            return None
        place = (point - grid.topLeft()) * self._shown / (grid.width() + 1e-6)
        return int(self._corner[0] + place.y()), int(self._corner[1] + place.x())

    def _paint_image(self, painter: QPainter, grid: QRectF, rows: range, columns: range) -> None:
        low, high = (np.array(QColor(c).toTuple()) for c in (theme.colours.window, theme.colours.accent))
        shades = self._shades[rows.start : rows.stop, columns.start : columns.stop].clip(0, 1)
        pixels = (low + shades[..., None] * (high - low)).astype(np.uint8, order="C")
        painter.drawImage(grid, QImage(pixels.data, len(columns), len(rows), QImage.Format.Format_RGBA8888))

    def _paint_tiles(self, painter: QPainter, grid: QRectF, rows: range, columns: range) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        numbered = grid.width() / self._shown >= theme.px(_NUMBERS_FROM)
        for row in rows:
            for column in columns:
                box = self._box(grid, row, column).adjusted(0.75, 0.75, -0.75, -0.75)
                shade = 0.0 if row == column else self._shades[row, column]
                fill = blend(theme.colours.window, theme.colours.accent, shade)
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(fill)
                painter.drawRoundedRect(box, 3, 3)
                if numbered:
                    text = "–" if row == column else short_number(self.values[row, column])
                    painter.setPen(ink_on(fill))
                    painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)

    def _paint_names(self, painter: QPainter, grid: QRectF, rows: range, columns: range) -> None:
        side, line = grid.width() / self._shown, painter.fontMetrics().height()
        every = 1 if side >= line - 1 else math.ceil((line + 3) / side)
        for row in rows[::every]:
            middle = min(self._box(grid, row, columns[0]).center().y(), self.height() - line / 2)
            self._paint_name(painter, QRectF(0, middle - line, grid.left() - 3, 2 * line), row, False)
        for column in columns[:: 1 if self._headed_by_marks() else every]:
            middle = self._box(grid, rows[0], column).center().x()
            if self._headed_by_marks():
                self._paint_mark(painter, QPointF(middle, grid.top() - theme.px(9)), column)
                continue
            painter.save()
            painter.translate(middle, grid.top() - 3)
            painter.rotate(-90)
            self._paint_name(painter, QRectF(0, -line, grid.top() - 3, 2 * line), column, True)
            painter.restore()

    def _paint_name(self, painter: QPainter, box: QRectF, place: int, upright: bool) -> None:
        if self._headed_by_marks():
            self._paint_mark(painter, QPointF(box.right() - theme.px(5), box.center().y()), place)
            box = box.adjusted(0, 0, -theme.px(13), 0)
        align = Qt.AlignmentFlag.AlignLeft if upright else Qt.AlignmentFlag.AlignRight
        painter.setPen(QColor(theme.colours.text))
        text = shortened(self.names[place], painter.fontMetrics(), int(box.width()))
        painter.drawText(box, align | Qt.AlignmentFlag.AlignVCenter, text)

    def _paint_mark(self, painter: QPainter, centre: QPointF, place: int) -> None:
        half = theme.px(4)
        if not len(self._colours):
            painter.setPen(QColor(theme.colours.muted))
            flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip
            painter.drawText(QRectF(centre, centre), flags, str(place + 1))
            return
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme.class_colour(self._colours[place]))
        painter.drawRoundedRect(QRectF(centre.x() - half, centre.y() - half, 2 * half, 2 * half), 2, 2)
