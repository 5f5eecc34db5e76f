"""Labelled bars: a ranking to click, or shares that pull two ways."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter

from klgui.core.palette import class_colour
from klgui.figures.chart import Boxes, Chart, bars
from klgui.ui.theme import blend, theme
from klgui.ui.widgets.painting import (
    LEFT,
    RIGHT,
    PaintedPlot,
    Table,
    block,
    line,
    width_of,
    write,
    write_caption,
)

_MOST_IN_FIGURE = 20
_NAME_SHARE = 0.58  # of the width, at most


@dataclass(frozen=True)
class ValueBar:
    caption: str
    value: float
    text: str = ""
    tip: str = ""


@dataclass(frozen=True)
class ColouredClass:
    """A class or group, with its place in the palette."""

    name: str
    place: int

    @property
    def colour(self) -> QColor:
        return theme.class_colour(self.place)


class Ranking(PaintedPlot):
    """Each caption lies on a bar as long as its value."""

    chosen = Signal(int)

    def __init__(self, name: str, title: str, headers: tuple[str, str], clickable: bool = False) -> None:
        super().__init__(name, title)
        self.bars: Sequence[ValueBar] = ()
        self._headers, self._focused = headers, 0
        if clickable:
            self.setCursor(Qt.CursorShape.PointingHandCursor)
            self.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def set_bars(self, bars: Sequence[ValueBar]) -> None:
        self.bars, self._focused = bars, 0
        self.setFixedHeight(int(self.row_box(len(bars)).top()))
        self.update()

    def row_box(self, place: int) -> QRectF:
        return QRectF(0, place * theme.px(29), self.width(), theme.px(26))

    def draw(self, painter: QPainter) -> None:
        colours, numbers = theme.colours, width_of(bar.text for bar in self.bars) + 12
        longest = max((bar.value for bar in self.bars), default=0) or 1
        for place, bar in enumerate(self.bars):
            box = self.row_box(place)
            block(painter, box, colours.window)
            filled = box.adjusted(0, 0, (bar.value / longest - 1) * box.width(), 0)
            block(painter, filled, blend(colours.card, colours.accent, 0.2))
            focused = self.hasFocus() and place == self._focused
            write_caption(painter, box.adjusted(6, 0, -numbers, 0), bar.caption, bold=focused)
            write(painter, box.adjusted(0, 0, -6, 0), bar.text, RIGHT)

    def chart(self) -> Chart | None:
        shown, axis = self.bars[:_MOST_IN_FIGURE], f"{self._headers[1].capitalize()} (%)"
        panel = bars([bar.caption for bar in shown], [100 * bar.value for bar in shown], axis)
        return Chart([panel], title=self.accessibleName()) if shown else None

    def table(self) -> Table:
        return [self._headers, *((bar.caption, bar.value) for bar in self.bars)]

    def tip(self, point: QPointF) -> str:
        place = int(point.y() // theme.px(29))
        return self.bars[place].tip or self.bars[place].caption if place < len(self.bars) else ""

    def mousePressEvent(self, event: QMouseEvent) -> None:
        place = int(event.position().y() // theme.px(29))
        if event.button() == Qt.MouseButton.LeftButton and place < len(self.bars):
            self.chosen.emit(place)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if step := {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1}.get(Qt.Key(event.key())):
            self._focused = max(min(self._focused + step, len(self.bars) - 1), 0)
            self.update()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Space) and self.bars:
            self.chosen.emit(self._focused)
        else:
            super().keyPressEvent(event)


class Pulls(PaintedPlot):
    """Positive values pull right, towards the first party. The first rows are shown, as many as fit."""

    def __init__(self, name: str, title: str) -> None:
        super().__init__(name, title)
        self.bars: Sequence[ValueBar] = ()
        self._parties = ColouredClass("", 0), ColouredClass("", 1)

    def set_bars(self, bars: Sequence[ValueBar], parties: tuple[ColouredClass, ColouredClass]) -> None:
        self.bars, self._parties = bars, parties
        self.update()

    def draw(self, painter: QPainter) -> None:
        shown, step = self._rows()
        if not shown:
            return
        (right, left), top = self._parties, self._top()
        names = min(width_of(bar.caption for bar in shown) + 10, self.width() * _NAME_SHARE)
        middle = round((names + self.width()) / 2)
        reach, longest = self.width() - middle - 2, max(abs(bar.value) for bar in shown) or 1
        heads, whole = (f"← {left.name}", f"{right.name} →"), self.width()
        if top > theme.px(20):
            boxes = QRectF(0, 0, whole, top / 2), QRectF(0, top / 2, whole, top / 2)
        else:
            needed = [width_of([head], "small", True) + 6 for head in heads]
            split = min(max(middle, needed[0]), whole - needed[1])
            boxes = QRectF(split - needed[0], 0, needed[0], top), QRectF(split, 0, needed[1], top)
        for party, head, box, align in zip((left, right), heads, boxes, (LEFT, RIGHT), strict=True):
            write(painter, box, head, align, party.colour, "small", True)
        for place, bar in enumerate(shown):
            y = top + place * step
            write_caption(painter, QRectF(0, y, names - 8, step), bar.caption)
            box = QRectF(middle, y + step / 2 - theme.px(6), bar.value / longest * reach, theme.px(12))
            block(painter, box, (right if bar.value > 0 else left).colour, 3)
        line(painter, (middle, top, middle, top + len(shown) * step), theme.colours.muted)

    def chart(self) -> Chart | None:
        shown, (right, left) = self.bars[:_MOST_IN_FIGURE], self._parties
        colours = [class_colour((right if bar.value > 0 else left).place) for bar in shown]
        panel = bars([bar.caption for bar in shown], [bar.value for bar in shown], "Pull", colours)
        legend = [Boxes([], class_colour(party.place), f"towards {party.name}") for party in (left, right)]
        caption = f"What pulled one sample towards {right.name} (positive) or {left.name} (negative)."
        return Chart([replace(panel, marks=[*panel.marks, *legend])], caption) if shown else None

    def table(self) -> Table:
        yield "part", f"pull to {self._parties[0].name} (+) or {self._parties[1].name} (-)"
        yield from ((bar.caption, bar.value) for bar in self.bars)

    def tip(self, point: QPointF) -> str:
        shown, step = self._rows()
        place = int((point.y() - self._top()) // step)
        return shown[place].tip if 0 <= place < len(shown) else ""

    def _top(self) -> int:
        """The two classes' names take a line each where they would not fit side by side."""
        needed = sum(width_of([f"← {party.name}"], "small", True) + 6 for party in self._parties)
        return theme.px(20 if needed <= self.width() else 32)

    def _rows(self) -> tuple[Sequence[ValueBar], float]:
        """Fewer rows, where their captions need two lines."""
        room = max(self.height() - self._top(), 1)
        shown = self.bars[: max(room // theme.px(17), 1)]
        if width_of(bar.caption for bar in shown) + 10 > self.width() * _NAME_SHARE:
            shown = self.bars[: max(room // theme.px(26), 1)]
        return shown, min(room / max(len(shown), 1), theme.px(30))
