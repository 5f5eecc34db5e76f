"""A panel of named rows: bars, intervals, dots or a tree, with columns of text beside them."""

from dataclasses import replace
from typing import Any

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter

from klgui.figures.bars import HALF_BAR
from klgui.figures.chart import INK, WELL, Boxes, Column, Dots, Line, Mark, Panel, Rule
from klgui.ui.theme import theme
from klgui.ui.widgets.chart.frame import Frame, on_screen
from klgui.ui.widgets.chart.marks import paint_marks
from klgui.ui.widgets.labels import LEFT, RIGHT
from klgui.ui.widgets.painting import block, swatch, width_of, write, write_caption

_NAME, _BAND = 15, 13  # heights, where a name stands above its marks
_TWO_LINES = 26
_NAME_SHARE = 0.55  # of the width, at most


class RowsFrame(Frame):
    """A row's marks lie in a band of it, which with names beside them is the whole row."""

    named = True

    @staticmethod
    def lettering(panel: Panel) -> tuple[float, float]:
        x, listing = on_screen(panel.x), panel.listing
        headed = x.ends or listing.scale_on_top or any(column.title for column in listing.columns or ())
        return theme.px(22) * bool(headed), 0 if listing.scale_on_top else Frame.lettering(panel)[1]

    @staticmethod
    def heights(panel: Panel) -> tuple[int, int]:
        """The least that the panel needs, and what suits it."""
        listing, around = panel.listing, round(sum(RowsFrame.lettering(panel)))
        (least, most), count = listing.heights, 1 if listing.cut else len(panel.y.names)
        usual = min(max(least, _TWO_LINES), most)
        return around + theme.px(least) * count, around + theme.px(usual) * count

    def lay_out(self) -> QRectF:
        panel, listing, room, gap = self.panel, self.panel.listing, self.room, theme.px(8)
        self._inside = room.adjusted(10, 0, -10, 0) if listing.bands else room
        figures = [Column("", panel.values)] * any(panel.values)
        self._columns = figures if listing.columns is None else listing.columns
        # A row without a figure is a heading, and has the whole width.
        self._headings = {row for row, text in enumerate(panel.values) if not text}
        # Only where the words stand beside the marks must they all be measured.
        self._widths, self._names, cut_short = [room.width()] * len(self._columns), 0.0, False
        if listing.names == "beside":
            cut_short = self._measure_words()
        above, below = self.lettering(panel)
        # The two ends' names take a line each where they would not fit side by side.
        self._ends_stacked = sum(width_of([end], "small", True) + 6 for end in self.x.ends) > room.width()
        above += theme.px(10) * self._ends_stacked
        free, (least, most) = room.height() - above - below, listing.heights
        fitting = free // theme.px(_TWO_LINES if cut_short else least)
        self.count = int(np.clip(fitting, 1, len(self.y.names))) if listing.cut else len(self.y.names)
        self._pitch = max(min(free / self.count, theme.px(most)), 1)
        cramped = listing.names == "above" and self._pitch < theme.px(_TWO_LINES - 2)
        self._style = "over" if cramped else listing.names
        self._band, self._middle = self._pitch, self._pitch / 2
        left, right = self._inside.left(), self._inside.right()
        if self._style == "above":
            self._band = theme.px(max(least - _NAME - 1, _BAND))
            self._middle = theme.px(_NAME - 1) + self._band / 2
        elif self._style == "over":
            self._band = (self._pitch - min(self._pitch / 8, 3)) / (2 * HALF_BAR)
        else:
            leading = sum(w + gap for w, c in zip(self._widths, self._columns, strict=True) if c.leading)
            trailing = sum(w for w, c in zip(self._widths, self._columns, strict=True) if not c.leading)
            left, right = left + self._names + leading + 2 * gap * bool(leading), right - trailing - 2
        return QRectF(left, room.top() + above, max(right - left, 1), self.count * self._pitch)

    def _measure_words(self) -> bool:
        """Sets the widths of the columns and of the names, and says whether those get less than they need."""
        gap, names = theme.px(8), [name for row, name in enumerate(self.y.names) if row not in self._headings]
        self._widths = [
            max(width_of(c.texts, bold=True), width_of([c.title], "small") + gap) + gap for c in self._columns
        ]
        wanted = width_of(names, bold=any(getattr(name, "bold", False) for name in names))
        wanted = max(wanted, theme.px(60) * bool(self.y.title)) + gap + theme.px(14) * bool(self.y.colours)
        free = self._inside.width() - sum(self._widths) * (len(self._widths) > 1)
        self._names = min(wanted, _NAME_SHARE * free)
        return wanted > self._names

    def down(self, values: Any) -> Any:
        rows = np.round(values)
        return self.area.top() + rows * self._pitch + self._middle + (values - rows) * self._band

    def box_of(self, row: int) -> QRectF:
        return QRectF(self.room.left(), self.area.top() + row * self._pitch, self.room.width(), self._pitch)

    def values_at(self, pixel: QPointF) -> tuple[float, float]:
        row = (pixel.y() - self.area.top()) // self._pitch
        return super().values_at(pixel)[0], row if 0 <= row < self.count else -1

    def target(self, pixel: QPointF) -> Any:
        if any(isinstance(mark, Dots) and mark.keys is not None for mark in self.panel.marks):
            return super().target(pixel)
        return int(row) if (row := self.values_at(pixel)[1]) >= 0 else None

    def box_between(self, start: QPointF, end: QPointF) -> QRectF:
        """Over whole rows."""
        box = super().box_between(start, end)
        first, last = (int((y - self.area.top()) // self._pitch) for y in (box.top(), box.bottom()))
        box.setTop(self.box_of(first).top())
        box.setBottom(self.box_of(last).bottom())
        return box

    def paint(self, painter: QPainter) -> None:
        panel, area, on_top = self.panel, self.area, self.panel.listing.scale_on_top
        for row, colour in panel.listing.bands.items():
            block(painter, self.box_of(row), theme.colour(colour))
        marks = [*panel.marks, *panel.aids]
        named = [(mark.at, mark.label) for mark in marks if isinstance(mark, Rule) and mark.label]
        self.paint_x_axis(painter, area.top() if on_top else area.bottom(), on_top, named)
        if area.top() > self.room.top():
            self._paint_heads(painter)
        painter.setClipRect(area.adjusted(-8, 0, 8, 0))
        paint_marks(painter, [self._suited(mark) for mark in marks], self)
        painter.setClipping(False)
        first, last = ((y - area.top()) / self._pitch for y in (self.exposed.top(), self.exposed.bottom()))
        for row in range(max(int(first), 0), min(int(last) + 1, self.count)):
            self._paint_words(painter, row, row == self.current)

    def _suited(self, mark: Mark) -> Mark:
        """So that no mark hides a name."""
        if self._style == "over" and isinstance(mark, Boxes) and mark.colour != WELL:
            return replace(mark, opacity=0.22)
        if self._style == "above" and isinstance(mark, Rule):
            rows = (np.arange(self.count)[:, None] + [-0.3, 0.3, np.nan]).ravel()
            return Line(np.full(len(rows), mark.at), rows, INK)
        return mark

    def _cells(self, box: QRectF) -> list[QRectF]:
        """Of each column, within a row."""
        left, right, gap, cells = box.left() + self._names, box.right(), theme.px(8), []
        right -= sum(w for w, c in zip(self._widths, self._columns, strict=True) if not c.leading)
        for column, width in zip(self._columns, self._widths, strict=True):
            cells.append(QRectF(left + gap if column.leading else right, box.top(), width, box.height()))
            left, right = (left + width + gap, right) if column.leading else (left, right + width)
        return cells

    def _paint_heads(self, painter: QPainter) -> None:
        box = QRectF(self._inside.topLeft(), QPointF(self._inside.right(), self.area.top()))
        muted = theme.colours.muted
        write(painter, box, self.y.title, LEFT, muted, "section")
        for column, cell in zip(self._columns, self._cells(box), strict=True):
            role = "section" if column.title.isupper() else "small"
            write(painter, cell, column.title, LEFT if column.leading else RIGHT, muted, role)  # type: ignore[arg-type]
        if self.x.ends:
            needed = [width_of([end], "small", True) + 6 for end in self.x.ends]
            split, half = min(max(self.across(0), needed[0]), box.width() - needed[1]), box.height() / 2
            starts = zip((split - needed[0], split), needed, strict=True)
            boxes = [QRectF(start, box.top(), width, 2 * half) for start, width in starts]
            if self._ends_stacked:
                boxes = [box.adjusted(0, 0, 0, -half), box.adjusted(0, half, 0, 0)]
            for own, end, align in zip(boxes, self.x.ends, (LEFT, RIGHT), strict=True):
                write(painter, own, end, align, role="small", bold=True)

    def _paint_words(self, painter: QPainter, row: int, focused: bool) -> None:
        box, pad = self.box_of(row), self._inside.left() - self.room.left() + 6 * (self._style == "over")
        box.adjust(pad, 0, -pad, 0)
        if self._style == "above":
            box.setHeight(theme.px(_NAME))
        for column, cell in zip(self._columns, self._cells(box), strict=True):
            write(painter, cell, column.texts[row], LEFT if column.leading else RIGHT, theme.colours.muted)
        if self._style != "beside":
            box.setWidth(box.width() - sum(width_of([column.texts[row]]) + 8 for column in self._columns))
        elif row not in self._headings:
            box.setWidth(self._names - theme.px(6))
        if self.y.colours:
            middle = QPointF(box.right() - theme.px(4), box.center().y())
            swatch(painter, middle, theme.colour(self.y.colours[row]))
            write(painter, box.adjusted(0, 0, -theme.px(14), 0), self.y.names[row], RIGHT, role="small")
        else:
            write_caption(painter, box, self.y.names[row], focused)
