"""Where the parts of a confusion matrix lie, and how they are painted."""

import math
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen

from klgui.core.palette import shaded
from klgui.evaluation.cautions import SCORE_CAUTIONS, score_cautions
from klgui.exploration.explanations.leaderboard import percent
from klgui.exploration.explanations.matrices import Axis, Matrix, Span
from klgui.ui.theme import ink_on, theme
from klgui.ui.widgets.painting import CENTRE, LEFT, RIGHT, block, line, width_of, write

Cell = tuple[int, int]
_LEAST_RATE = 25  # in narrower columns the precisions would run together
_LEAST_TILE = 13  # smaller cells are painted together, as one picture


@dataclass(frozen=True)
class Content:
    matrix: Matrix
    view: str
    other: Matrix | None  # if given, the cells show `matrix` less this
    values: np.ndarray
    shades: np.ndarray

    @classmethod
    def of(cls, matrix: Matrix, view: str, other: Matrix | None) -> "Content":
        values = matrix.values(view) - (other.values(view) if other else 0)
        return cls(matrix, view, other, values, matrix.shades(view, other))

    def rates(self, of_rows: bool) -> np.ndarray:
        own, *other = (
            m.confusion.recall if of_rows else m.confusion.precision for m in (self.matrix, self.other) if m
        )
        return own - other[0] if other else own

    def text(self, value: float, share: bool) -> str:
        if math.isnan(value):
            return "–"
        if self.other:
            number = round(value * 100 if share else value)
            return f"{number:+,}".replace("-", "−") if number else "≈0" if value else "0"
        return percent(value) if share else f"{value:,.0f}"


class Frame:
    """The headers stay put, and the cells scroll under them by `offset`."""

    def __init__(self, matrix: Matrix, size: QSize, zoom: float) -> None:
        rows, columns = matrix.rows, matrix.columns
        self.line, self.offset = theme.px(18), QPointF()
        self.row_captions, self.column_captions = _captions(rows), _captions(columns)
        self.roomy = size.width() > theme.px(420)
        names = min(max(width_of(self.row_captions), theme.px(30)) + 12, size.width() * 0.26)
        widest = width_of((f"▾ {span.caption}" for span in rows.spans), "small", True) + 12
        self.group = min(widest if self.roomy else 10, size.width() * 0.2 / max(rows.levels, 1))
        left = rows.levels * self.group + (names if self.roomy else max(names, theme.px(52)))
        left = max(left, theme.px(62))
        width = max(size.width() - left - theme.px(52 if self.roomy else 42), 20)
        self.cell_width = min(width / len(columns.names) * zoom, theme.px(150))
        needed = width_of(self.column_captions) + 6
        self.upright = needed <= self.cell_width or self.cell_width > theme.px(64)
        self.names = self.line + 2 if self.upright else min(needed + 4, size.height() * 0.2)
        self.band = min(self.line + 2, size.height() * 0.2 / max(columns.levels, 1))
        top = self.line + columns.levels * self.band + self.names
        height = max(size.height() - top - self.line - 4, 20)
        self.cell_height = min(height / len(rows.names) * zoom, theme.px(110))
        self.full = QPointF(self.cell_width * len(columns.names), self.cell_height * len(rows.names))
        self.cells = QRectF(left, top, min(width, self.full.x()), min(height, self.full.y()))
        self.shift = (width - self.cells.width()) / 2
        self.cells.translate(self.shift, 0)
        self.shape = len(rows.names), len(columns.names)

    def box(self, row: int, column: int) -> QRectF:
        corner = (
            self.cells.topLeft() - self.offset + QPointF(column * self.cell_width, row * self.cell_height)
        )
        return QRectF(corner.x(), corner.y(), self.cell_width, self.cell_height)

    def place_at(self, point: QPointF) -> Cell:
        """The row and column in line with a point; either may lie outside the matrix."""
        inside = point - self.cells.topLeft() + self.offset
        return math.floor(inside.y() / self.cell_height), math.floor(inside.x() / self.cell_width)

    def visible(self) -> tuple[range, range]:
        (top, left), (bottom, right) = (
            self.place_at(self.cells.topLeft()),
            self.place_at(self.cells.bottomRight()),
        )
        return range(top, min(bottom + 1, self.shape[0])), range(left, min(right + 1, self.shape[1]))

    def name_box(self, place: int, of_row: bool, levels: int = 0) -> QRectF:
        box, cells = self.box(place, place), self.cells
        if of_row:
            left = self.shift + levels * self.group
            return QRectF(left, box.top(), cells.left() - left - 7, box.height())
        return QRectF(box.left(), cells.top() - self.names, box.width(), self.names - 3)

    def span_box(self, span: Span, of_rows: bool) -> QRectF:
        """The part that is in view."""
        box = self.box(span.start, span.start).united(self.box(span.stop - 1, span.stop - 1))
        cells = self.cells
        if of_rows:
            top, bottom = max(box.top(), cells.top()), min(box.bottom(), cells.bottom())
            return QRectF(self.shift + span.level * self.group, top, self.group, max(bottom - top, 0))
        left, right = max(box.left(), cells.left()), min(box.right(), cells.right())
        return QRectF(left, self.line + span.level * self.band, max(right - left, 0), self.band)


def paint(
    painter: QPainter, content: Content, frame: Frame, chosen: Cell | None, hovered: Cell | None
) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    _paint_titles(painter, frame)
    _paint_caution(painter, content, frame)
    for of_rows in (True, False):
        _paint_spans(painter, content.matrix.rows if of_rows else content.matrix.columns, frame, of_rows)
        _paint_names(painter, content, frame, of_rows, hovered or chosen)
    painter.setClipRect(frame.cells.adjusted(-1, -1, 1, 1))
    tiles = min(frame.cell_width, frame.cell_height) >= _LEAST_TILE
    (_paint_tiles if tiles else _paint_picture)(painter, content, frame)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for cell, colour in ((hovered, theme.colours.muted), (chosen, theme.colours.text)):
        if cell:
            painter.setPen(QPen(QColor(colour), 2 if cell == chosen else 1))
            inset = 1 if tiles else -2
            painter.drawRoundedRect(frame.box(*cell).adjusted(inset, inset, -inset, -inset), 4, 4)


def _captions(axis: Axis) -> list[str]:
    return [
        f"▸ {text}" if name in axis.folded else text
        for name, text in zip(axis.names, axis.captions, strict=True)
    ]


def _colours(shades: np.ndarray, faint: float) -> np.ndarray:
    """RGB bytes. Whatever is not zero is at least `faint` of the way to its full colour."""
    lifted = np.sign(shades) * (faint + (1 - faint) * np.abs(shades))
    return shaded(lifted, theme.colours.window, theme.colours.accent)


def _paint_tiles(painter: QPainter, content: Content, frame: Frame) -> None:
    rows, columns = frame.visible()
    fills = _colours(content.shades[np.ix_(rows, columns)], 0.04).tolist()
    large = frame.cell_height > theme.px(40) and frame.cell_width > theme.px(56)
    gap, right = 1.5 if large else 0.7, content.matrix.confusion.right
    for row, colours in zip(rows, fills, strict=True):
        for column, colour in zip(columns, colours, strict=True):
            box, value, fill = frame.box(row, column), content.values[row, column], QColor(*colour)
            block(painter, box.adjusted(gap, gap, -gap, -gap), fill, 4 if large else 2)
            if (value or large) and frame.cell_width >= theme.px(20):
                text = content.text(value, content.view != "counts")
                text = text if frame.cell_width > theme.px(38) else text.rstrip("%")
                ink = ink_on(fill) if value else theme.colours.muted
                bold = bool(right[row] == column) and frame.cell_width > theme.px(30)
                write(painter, box, text, CENTRE, ink, "body" if large else "small", bold)


def _paint_picture(painter: QPainter, content: Content, frame: Frame) -> None:
    rows, columns = frame.visible()
    shades = content.shades[rows.start : rows.stop, columns.start : columns.stop]
    for axis, size in enumerate((frame.cell_height, frame.cell_width)):
        if size < 2:
            # Cells too small to see are pooled, and a mistake among them wins.
            starts = np.arange(0, shades.shape[axis], math.ceil(2 / size))
            worst = np.minimum.reduceat(shades, starts, axis)
            shades = np.where(worst < 0, worst, np.maximum.reduceat(shades, starts, axis))
    pixels = np.ascontiguousarray(_colours(shades, 0.3))
    image = QImage(
        pixels.data, pixels.shape[1], pixels.shape[0], pixels.strides[0], QImage.Format.Format_RGB888
    )
    painter.drawImage(frame.box(rows[0], columns[0]).united(frame.box(rows[-1], columns[-1])), image.copy())


def _paint_titles(painter: QPainter, frame: Frame) -> None:
    cells, muted, step = frame.cells, theme.colours.muted, frame.line
    write(painter, QRectF(cells.left(), 0, cells.width(), step), "PREDICTED", CENTRE, muted, "section")
    write(painter, QRectF(0, cells.top() - step - 2, cells.left() - 7, step), "TRUE", RIGHT, muted, "section")
    if frame.cell_height >= theme.px(_LEAST_TILE):
        box = QRectF(cells.right(), cells.top() - step - 2, theme.px(52 if frame.roomy else 42), step)
        write(painter, box, "Recall", CENTRE, muted, "small")
    if frame.cell_width >= theme.px(_LEAST_RATE):
        write(
            painter, QRectF(0, cells.bottom() + 3, cells.left() - 7, step), "Precision", RIGHT, muted, "small"
        )


def _paint_caution(painter: QPainter, content: Content, frame: Frame) -> None:
    """Within the picture, so that a screenshot carries the warning too."""
    results = (matrix.result for matrix in (content.matrix, content.other) if matrix)
    if found := next((found for result in results for found in score_cautions(result)), None):
        box = QRectF(0, 0, frame.cells.center().x() - theme.px(38), frame.line)
        write(painter, box, f"⚠ {SCORE_CAUTIONS[found.code]}", LEFT, theme.colours.warning, "small")


def _paint_spans(painter: QPainter, axis: Axis, frame: Frame, of_rows: bool) -> None:
    for span in axis.spans:
        box, colour = frame.span_box(span, of_rows), theme.colours.muted
        if box.isEmpty():
            continue
        if of_rows:
            line(painter, (box.right() - 4, box.top() + 2, box.right() - 4, box.bottom() - 2), colour)
        else:
            line(painter, (box.left() + 2, box.bottom() - 1, box.right() - 2, box.bottom() - 1), colour)
        if box.height() >= theme.px(11) and box.width() >= theme.px(24):
            box = box.adjusted(0, 0, -9, 0) if of_rows else box
            write(painter, box, f"▾ {span.caption}", RIGHT if of_rows else CENTRE, role="small", bold=True)


def _paint_names(
    painter: QPainter, content: Content, frame: Frame, of_rows: bool, marked: Cell | None
) -> None:
    """Where not all names fit, every few are written, and always the one that is pointed at."""
    cells, rates = frame.cells, content.rates(of_rows)
    size = frame.cell_height if of_rows else frame.cell_width
    every = math.ceil(theme.px(_LEAST_TILE) / size)
    own = marked[not of_rows] if marked else -every
    for place in frame.visible()[not of_rows]:
        box = frame.name_box(place, of_rows, content.matrix.rows.levels)
        middle = box.center()
        in_view = (
            QPointF(cells.center().x(), middle.y()) if of_rows else QPointF(middle.x(), cells.center().y())
        )
        if not cells.contains(in_view) or (place != own and (place % every or abs(place - own) < every)):
            continue
        colour = theme.colours.accent if place == own and every > 1 else ""
        role = "muted" if size > theme.px(18) else "small"
        if of_rows:
            write(painter, box, frame.row_captions[place], RIGHT, colour, role)  # type: ignore[arg-type]
            rate = QRectF(cells.right(), box.top(), theme.px(52 if frame.roomy else 42), size)
        else:
            _paint_column_name(painter, box, frame.column_captions[place], colour, frame.upright)
            rate = QRectF(box.left(), cells.bottom() + 3, size, frame.line)
        if size >= theme.px(_LEAST_TILE if of_rows else _LEAST_RATE):
            text = content.text(rates[place], True)
            text = text if rate.width() > theme.px(34) else text.rstrip("%")
            write(painter, rate, text, CENTRE, theme.colours.muted, "small")


def _paint_column_name(painter: QPainter, box: QRectF, text: str, colour: str, upright: bool) -> None:
    if upright:
        write(painter, box.adjusted(2, 0, -2, 0), text, CENTRE, colour)
        return
    painter.save()
    painter.translate(box.center().x(), box.bottom())
    painter.rotate(-90)
    write(painter, QRectF(0, -10, box.height(), 20), text, LEFT, colour, "small")
    painter.restore()
