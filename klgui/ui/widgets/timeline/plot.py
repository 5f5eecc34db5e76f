"""The painted bands and signals, and what the mouse and the keys do to them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPen, QPolygonF, QResizeEvent, QWheelEvent

from klgui.core.palette import class_colour
from klgui.core.units import time_text
from klgui.data.pieces.stretches import Stretch
from klgui.exploration.timeline import Band, Timeline, clock_text, envelope
from klgui.figures.chart import Axis, Boxes, Chart, Panel, Table
from klgui.figures.scales import round_step
from klgui.ui.theme import blend, ink_on, theme
from klgui.ui.widgets.controls import ZOOM_STEP
from klgui.ui.widgets.labels import CENTRE, RIGHT, Tips, named
from klgui.ui.widgets.painting import Painted, annotate, block, line, outline, width_of, write
from klgui.ui.widgets.plot_export import PlotExporter

_ROW, _SIGNAL, _SPACE, _AXIS = 17, 34, 10, 22  # heights
_MOST_SIGNALS = 8
_CLOCK_STEPS = (15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200)


@dataclass(frozen=True)
class _Signals:
    captions: list[str]
    time: np.ndarray
    values: np.ndarray  # (rows, signals), each from 0 to 1 over the whole recording
    resumed: np.ndarray


class TimelinePlot(Painted):
    """`chosen` gives the samples of a stretch that was clicked, or of a time that was dragged over."""

    chosen = Signal(object)
    opened = Signal()  # by a double click or Enter
    moved = Signal()  # what is in view has changed

    def __init__(self) -> None:
        super().__init__()
        self.exporter = PlotExporter(named(self, "Timeline"), "Timeline", self.chart)
        Tips(self, self.tip)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMinimumSize(320, 150)
        self.timeline: Timeline | None = None
        self.start, self.span, self.top = 0.0, 1.0, 0  # seconds in view, and pixels scrolled
        self._bands: list[Band] = []
        self._colours: Mapping[str, int] = {}
        self._rows: dict[str, str] = {}  # the band's attribute -> its caption
        self._open = 0  # the band that shows its signals
        self._signals = _Signals([], np.empty(0), np.empty((0, 0)), np.empty(0))
        self._marked = np.empty(0, np.intp)
        self._press: tuple[QPointF, int] | None = None
        self._dragged: tuple[float, float] | None = None
        self._left = 0

    def show_timeline(self, timeline: Timeline | None, colours: Mapping[str, int]) -> None:
        """`colours` gives each label its place in the palette. The same recordings keep their zoom."""
        bands = timeline.bands if timeline else []
        same = [(b.name, b.end) for b in bands] == [(b.name, b.end) for b in self._bands]
        self.timeline, self._bands, self._colours = timeline, bands, colours
        predicted = any(band.predicted for band in bands)
        labelled = any(band.bouts or any(stretch.label for stretch in band.truth) for band in bands)
        self._rows = {"truth": "true" if predicted else ""} if labelled or not predicted else {}
        self._rows |= {"predicted": "predicted"} if predicted else {}
        if not same:
            self.start, self.span, self.top, self._open = 0.0, timeline.end if timeline else 1.0, 0, 0
        self._open_band(self._open)

    def mark(self, samples: np.ndarray) -> None:
        self._marked = samples
        self.update()

    def zoom(self, factor: float, about: float | None = None) -> None:
        """`about` is the time that stays in place: by default the middle of what is marked, or in view."""
        if not self.timeline:
            return
        if about is None:
            marked = self.timeline.starts[self._marked]
            seen = marked[(marked >= self.start) & (marked <= self.start + self.span)]
            about = float(np.median(seen)) if len(seen) else self.start + self.span / 2
        span = float(np.clip(self.span / factor, self.timeline.end / 1e5, self.timeline.end))
        start, self.span = about - (about - self.start) * span / self.span, span
        self.scroll_to(start, self.top)

    def scroll_to(self, start: float, top: float) -> None:
        end = self.timeline.end if self.timeline else 1.0
        self.start = float(np.clip(start, 0, max(end - self.span, 0)))
        self.top = int(np.clip(top, 0, self.hidden_height))
        self.moved.emit()
        self.update()

    @property
    def hidden_height(self) -> int:
        return max(self._top_of(len(self._bands)) - self.height() + theme.px(_AXIS), 0)

    def box_of(self, place: int, row: str, start: float, end: float) -> QRectF:
        """Where that time of a band's "truth" or "predicted" row is drawn."""
        top = self._top_of(place) - self.top + list(self._rows).index(row) * theme.px(_ROW)
        left, right = np.clip([self._x(start), self._x(end)], self._left, self._left + self._width)
        return QRectF(left, top, max(right - left, 1.0), theme.px(_ROW) - 2)

    def draw(self, painter: QPainter) -> None:
        if not self._bands:
            return
        height = self.height() - theme.px(_AXIS)
        self._draw_axis(painter, height)
        for place in range(self._band_at(0), self._band_at(height) + 1):
            painter.setClipRect(QRectF(0, 0, self.width(), height))
            self._draw_names(painter, place)
            painter.setClipRect(QRectF(self._left - 2, 0, self._width + 4, height))
            self._draw_band(painter, place)
            if place == self._open:
                self._draw_signals(painter)
            self._draw_marks(painter, place)

    def chart(self) -> Chart | None:
        """The time in view, with a row for each recording's true labels and one for those predicted."""
        names, corners = list[str](), dict[str, list[tuple[float, ...]]]()
        for band in self._bands:
            for row, caption in self._rows.items():
                truth = band.truth if self._has_classes() else band.bouts
                for one in self._in_view(band.predicted if row == "predicted" else truth):
                    box = one.start, len(names) - 0.4, one.end, len(names) + 0.4
                    corners.setdefault(one.label, []).append(box)
                names.append(f"{band.name}, {caption}" if caption else band.name)
        if not names:
            return None
        used = {name: class_colour(own) for name, own in self._colours.items() if name in corners}
        marks = [Boxes(corners[name], colour, name) for name, colour in used.items()]
        time = Axis(f"Time ({self._unit})", (self.start, self.start + self.span))
        caption = "The label at each time of each recording."
        return Chart([Panel(marks, time, Axis(names=names))], caption, wide=True, table=self._table)

    def _table(self) -> Table:
        yield "recording", "row", "label", f"start ({self._unit})", f"end ({self._unit})"
        for band in self._bands:
            for row, stretches in (("true", band.truth), ("predicted", band.predicted)):
                yield from ((band.name, row, s.label, s.start, s.end) for s in stretches if s.label)

    def tip(self, point: QPointF) -> str:
        if not self._bands:
            return ""
        stretch = self._stretch_at(point)
        if stretch is None:
            return self._bands[self._band_at(point.y())].name
        span = span_text(stretch.source, stretch.start, stretch.end, self._unit)
        return f"{stretch.label or 'No label'}\n{span}"

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._bands and event.button() == Qt.MouseButton.LeftButton:
            self._press = event.position(), self._band_at(event.position().y())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._press and (self._dragged or abs(event.position().x() - self._press[0].x()) > 4):
            first, last = sorted(self._time(point.x()) for point in (self._press[0], event.position()))
            self._dragged = first, last
            self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        press, dragged, self._press, self._dragged = self._press, self._dragged, None, None
        if not (press and self.timeline):
            return
        point, place = press
        if dragged:
            self.chosen.emit(self.timeline.between(self._bands[place], *dragged))
        elif point.x() >= self._left:
            stretch = self._stretch_at(point)
            self.chosen.emit(np.array(stretch.samples if stretch else (), np.intp))
        # The band stays under the mouse while the signals move to it.
        before = self._top_of(place) - self.top
        self._open_band(place)
        self.scroll_to(self.start, self._top_of(place) - min(before, max(self._room_above(), 0)))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.opened.emit()

    def wheelEvent(self, event: QWheelEvent) -> None:
        across, down = event.angleDelta().x() / 120, event.angleDelta().y() / 120
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self.zoom(ZOOM_STEP**down, self._time(event.position().x()))
            return
        if event.modifiers() & Qt.KeyboardModifier.ShiftModifier or not self.hidden_height:
            across, down = across or down, 0.0
        self.scroll_to(self.start - across * self.span / 8, self.top - down * theme.px(60))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, keys = event.key(), Qt.Key
        if not self._bands:
            super().keyPressEvent(event)
        elif key in (keys.Key_Plus, keys.Key_Equal, keys.Key_Minus):
            self.zoom(1 / ZOOM_STEP if key == keys.Key_Minus else ZOOM_STEP)
        elif key in (keys.Key_Up, keys.Key_Down):
            wanted = self._open + (1 if key == keys.Key_Down else -1)
            self._open_band(int(np.clip(wanted, 0, len(self._bands) - 1)))
            top = self._top_of(self._open)
            self.scroll_to(self.start, min(max(self.top, top - self._room_above()), top))
        elif key in (keys.Key_Left, keys.Key_Right):
            self._step(key == keys.Key_Right)
        elif key in (keys.Key_Return, keys.Key_Enter):
            self.opened.emit()
        else:
            super().keyPressEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.scroll_to(self.start, self.top)

    @property
    def _unit(self) -> str:
        return self.timeline.unit if self.timeline else "s"

    @property
    def _width(self) -> float:
        return max(self.width() - self._left - theme.px(8), 1)

    def _x(self, time: float) -> float:
        return self._left + (time - self.start) / self.span * self._width

    def _time(self, x: float) -> float:
        return self.start + (x - self._left) / self._width * self.span

    def _pitch(self) -> int:
        return len(self._rows) * theme.px(_ROW) + theme.px(_SPACE)

    def _signal_height(self) -> int:
        """Few recordings leave their signals more room."""
        count = max(len(self._signals.captions), 1)
        bands, most = (len(self._bands), 3 * _SIGNAL) if len(self._bands) < 9 else (5, _SIGNAL)
        free = self.height() - theme.px(_AXIS) - 3 - bands * self._pitch()
        return int(np.clip(free // count, theme.px(_SIGNAL - 10), theme.px(most)))

    def _top_of(self, place: int) -> int:
        signals = len(self._signals.captions) * self._signal_height()
        return 3 + place * self._pitch() + (signals if place > self._open else 0)

    def _room_above(self) -> int:
        """How far down the open band may lie with all its signals in view."""
        return self.height() - theme.px(_AXIS) - self._top_of(self._open + 1) + self._top_of(self._open)

    def _band_at(self, y: float) -> int:
        y += self.top
        below = (y - self._top_of(self._open + 1)) // self._pitch() + self._open + 1
        place = below if y >= self._top_of(self._open + 1) else min((y - 3) // self._pitch(), self._open)
        return int(np.clip(place, 0, len(self._bands) - 1))

    def _stretch_at(self, point: QPointF) -> Stretch | None:
        """Over the signals, that of the first row."""
        place, time, rows = self._band_at(point.y()), self._time(point.x()), list(self._rows)
        row = int((point.y() + self.top - self._top_of(place)) // theme.px(_ROW))
        stretches = getattr(self._bands[place], rows[row if 0 <= row < len(rows) else 0])
        return next((s for s in stretches if s.start <= time < s.end and point.x() >= self._left), None)

    def _step(self, forwards: bool) -> None:
        stretches = getattr(self._bands[self._open], next(iter(self._rows)))
        now = [place for place, s in enumerate(stretches) if np.isin(s.samples, self._marked).any()]
        place = (now[-1] + 1 if forwards else now[0] - 1) if now else 0
        if 0 <= place < len(stretches):
            stretch = stretches[place]
            self.chosen.emit(np.array(stretch.samples, np.intp))
            self.scroll_to(min(max(self.start, stretch.end - self.span), stretch.start), self.top)

    def _open_band(self, place: int) -> None:
        self._open = place
        if self.timeline and self._bands:
            captions, time, values, resumed = self.timeline.signals(self._bands[place])
            captions, values = captions[:_MOST_SIGNALS], values[:, :_MOST_SIGNALS]
            low, high = (f.reduce(values, initial=np.nan) for f in (np.fmin, np.fmax))
            spread = np.where(high > low, high - low, 1)
            shares = np.where(high > low, (values - low) / spread, values * 0 + 0.5)
            self._signals = _Signals(captions, time, shares, resumed)
        names = min(width_of([band.name for band in self._bands], bold=True), theme.px(130))
        beside = names + width_of(self._rows.values(), "small") + theme.px(8)
        self._left = max(beside, min(width_of(self._signals.captions, "small"), theme.px(150))) + theme.px(8)
        self.scroll_to(self.start, self.top)

    def _draw_axis(self, painter: QPainter, top: float) -> None:
        rough = self.span / max(self._width / theme.px(80 if self._unit == "s" else 130), 1)
        step = next((step for step in _CLOCK_STEPS if step >= rough), 86400 * np.ceil(rough / 86400))
        step = step if rough > 10 and self._unit == "s" else round_step(rough)
        line(painter, (self._left, top + 1, self._left + self._width, top + 1), theme.colours.muted)
        for time in np.arange(np.ceil(self.start / step), (self.start + self.span) // step + 1) * step:
            x, text = self._x(time), clock_text(time, step, self._unit)
            half = width_of([text], "small") / 2
            line(painter, (x, top + 1, x, top + 4), theme.colours.muted)
            box = QRectF(min(x - half, self.width() - 2 * half), top + 4, 2 * half, theme.px(_AXIS) - 4)
            annotate(painter, box, text)

    def _draw_names(self, painter: QPainter, place: int) -> None:
        top, high, room = self._top_of(place) - self.top, theme.px(_ROW), self._left - theme.px(8)
        box = QRectF(0, top, room - width_of(self._rows.values(), "small") - 4, high - 2)
        write(painter, box, self._bands[place].name, bold=place == self._open)
        if place == self._open:
            heights = [high] * len(self._rows) + [self._signal_height()] * len(self._signals.captions)
            for caption, height in zip([*self._rows.values(), *self._signals.captions], heights, strict=True):
                annotate(painter, QRectF(0, top, room, height - 2), caption, RIGHT)
                top += height

    def _draw_band(self, painter: QPainter, place: int) -> None:
        band, colours = self._bands[place], theme.colours
        for row in self._rows:
            block(painter, self.box_of(place, row, 0, band.end), colours.window, 2)
            layers = ((band.bouts, 0.4 if self._has_classes() else 1.0), (band.truth, 1.0))
            for stretches, strength in layers if row == "truth" else ((band.predicted, 1.0),):
                for stretch in self._in_view(stretches):
                    fill = blend(colours.card, theme.class_colour(self._colours[stretch.label]), strength)
                    box = self.box_of(place, row, stretch.start, stretch.end)
                    block(painter, box, fill, 2 if box.width() > 6 else 0)
                    if strength == 1 and box.width() > max(20, width_of([stretch.label], "small") + 6):
                        write(painter, box, stretch.label, CENTRE, ink_on(fill), "small")

    def _has_classes(self) -> bool:
        return bool(self.timeline and self.timeline.dataset.classes)

    def _in_view(self, stretches: Sequence[Stretch]) -> Iterator[Stretch]:
        end = self.start + self.span
        return (s for s in stretches if s.end > self.start and s.start < end and s.label in self._colours)

    def _draw_signals(self, painter: QPainter) -> None:
        signals, high = self._signals, self._signal_height()
        start, end = self.start, self.start + self.span
        time, values = envelope(signals.time, signals.values, start, end, int(self._width))
        xs = self._left + (time - self.start) / self.span * self._width
        top = self._top_of(self._open) - self.top + len(self._rows) * theme.px(_ROW)
        painter.setPen(QPen(blend(theme.colours.card, theme.colours.text, 0.75), 0))
        parts = signals.resumed.searchsorted(time, "right")
        for column, own in enumerate(values.T):
            known = np.flatnonzero(np.isfinite(own))
            ys = top + (column + 1) * high - 2 - own * (high - 5)
            for rows in np.split(known, np.flatnonzero(np.diff(parts[known])) + 1):
                painter.drawPolyline(QPolygonF(list(map(QPointF, xs[rows].tolist(), ys[rows].tolist()))))

    def _draw_marks(self, painter: QPainter, place: int) -> None:
        assert self.timeline
        band, spans = self._bands[place], []
        first, last = band.truth[0].samples[0], band.truth[-1].samples[-1]
        own = self._marked[(self._marked >= first) & (self._marked <= last)]
        if self._dragged and self._press and self._press[1] == place:
            spans.append(self._dragged)
        elif len(own):
            runs = np.split(own, np.flatnonzero(np.diff(own) > 1) + 1)
            spans += [(self.timeline.starts[run[0]], self.timeline.ends[run[-1]]) for run in runs]
        for start, end in spans:
            box = self.box_of(place, next(iter(self._rows)), start, end).adjusted(-1, -2, 1, 0)
            box.setBottom(self._top_of(place + 1) - self.top - theme.px(_SPACE))
            outline(painter, box, theme.colours.accent, 2, 3)


def span_text(source: str, start: float, end: float, unit: str) -> str:
    precision = max((end - start) / 10, 1e-9) if end - start < 10 else 1.0
    if unit != "s":
        return f"{source}, {start:g} to {time_text(end, unit)}"
    precision = precision if end < 60 or precision < 1 else 10.0  # so that both ends read as a clock
    return f"{source}, {clock_text(start, precision)} to {clock_text(end, precision)}"
