"""Paths from above at true proportions, with zoom, a scale bar and a lasso.

The lines are drawn off the window's thread. Until they arrive, the last picture is moved and stretched.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QImage, QKeyEvent, QMouseEvent, QPainter, QPen, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QSizePolicy

from klgui.core.progress import Progress
from klgui.exploration.paths import Frame, Paths
from klgui.exploration.places import Outline, map_outlines, occupancy
from klgui.figures.chart import (
    ACCENT,
    GREY,
    INK,
    Axis,
    Bitmap,
    Chart,
    Line,
    Mark,
    Panel,
    Table,
    Text,
    broken,
    tinted,
)
from klgui.figures.scales import round_step
from klgui.ui.jobs import Jobs, Task
from klgui.ui.pages.data.tracks.ink import Ink
from klgui.ui.theme import theme
from klgui.ui.widgets.labels import CENTRE, named
from klgui.ui.widgets.painting import Painted, lasso, scale_bar, write
from klgui.ui.widgets.plot_export import PlotExporter
from klgui.ui.widgets.thumbnails import image_of
from klgui.ui.wording import LENGTH, duration, units

REACH = 8  # pixels from the pointer to what it points at
_REST_MS = 60  # after a move, before the lines are drawn again
_CALL_POINTS = 4000  # a longer call would hold up the window's thread
_ROUNDS = 12  # the colours take turns, so that the last does not hide the others
_MOST_THICK_POINTS = 6000  # lines wider than a pixel cost many times as much
_FINE = 3  # points that a figure keeps for each pixel
_MOST_ZOOM = 1e6
_LAYERS = ("all", "marked")
_Key = Qt.Key
_SQUARE = 12  # pixels, of the occupancy map
# Each with its colour, width and opacity.
_OUTLINES = {"coast": (GREY, 1.2, 1.0), "graticule": (GREY, 1.0, 0.3), "zone": (INK, 1.5, 0.9)}
_MOVES = {_Key.Key_Left: (40, 0), _Key.Key_Right: (-40, 0), _Key.Key_Up: (0, 40), _Key.Key_Down: (0, -40)}


def _picture(
    paths: Paths, frame: Frame, ink: Ink, only: np.ndarray | None, ratio: float, progress: Progress
) -> tuple[QImage, Frame]:
    image = QImage(QSize(frame.width, frame.height) * ratio, QImage.Format.Format_ARGB32_Premultiplied)
    image.setDevicePixelRatio(ratio)
    image.fill(Qt.GlobalColor.transparent)
    x, y, joined, owner = paths.in_view(frame, only)
    opacity = _opacity(np.count_nonzero(np.diff(owner)) + 1)
    width = 1.6 if len(x) < _MOST_THICK_POINTS else 1 / ratio
    turns = owner % _ROUNDS * len(ink.palette) + ink.places[owner]
    order = np.argsort(turns, kind="stable")
    # A track that stays within a pixel or two would not show as a line.
    tiny = paths.starts[paths.extents * frame.scale < 2]
    tiny = tiny if only is None else tiny[np.isin(paths.owner[tiny], only)]
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for rows in np.split(order, np.flatnonzero(np.diff(turns[order])) + 1) if len(x) else ():
            colour = theme.colour(ink.palette[ink.places[owner[rows[0]]]], opacity)
            painter.setPen(QPen(colour, width, c=Qt.PenCapStyle.RoundCap))
            for start in progress.each(range(0, len(rows), _CALL_POINTS)):
                some = rows[start : start + _CALL_POINTS + 1]
                painter.drawPath(pg.arrayToQPath(x[some], y[some], joined[some], finiteCheck=False))
        draw_dots(painter, *frame.pixels(paths.x[tiny], paths.y[tiny]), paths.owner[tiny], ink, 3)
    return image, frame


def _opacity(tracks: int | np.integer) -> float:
    return float(np.clip(6 / max(int(tracks), 1) ** 0.33, 0.35, 1.0))


def draw_dots(
    painter: QPainter, x: np.ndarray, y: np.ndarray, owner: np.ndarray, ink: Ink, size: float
) -> None:
    places = ink.places[owner]
    for place in np.unique(places).tolist():
        dots(painter, x[places == place], y[places == place], theme.colour(ink.palette[place]), size)


def dots(painter: QPainter, x: np.ndarray, y: np.ndarray, colour: QColor | str, size: float) -> None:
    painter.setPen(QPen(QColor(colour), size, c=Qt.PenCapStyle.RoundCap))
    painter.drawPointsNp(np.ascontiguousarray(x, float), np.ascontiguousarray(y, float))  # type: ignore[arg-type]


def _heat(paths: Paths, frame: Frame, only: np.ndarray | None, colour: str) -> tuple[np.ndarray, str]:
    """The occupancy map's pixels, one for each square, and its key."""
    seconds = occupancy(paths, frame, _SQUARE, only)
    factor, unit = units.fitting(LENGTH, side := _SQUARE / frame.scale)
    key = f"Deepest colour: {duration(seconds.max())} in a square of {side * factor:.3g} {unit}"
    # A nest or a corner would leave all else blank on a plain scale.
    return tinted(np.where(seconds > 0, 0.1 + 0.9 * np.sqrt(seconds / (seconds.max() or 1)), 0), colour), key


def _heat_picture(
    paths: Paths, frame: Frame, only: np.ndarray | None, progress: Progress
) -> tuple[QImage, Frame]:
    pixels, key = _heat(paths, frame, only, theme.colour(ACCENT).name())
    image = image_of(pixels.repeat(_SQUARE, 0).repeat(_SQUARE, 1)[: frame.height, : frame.width])
    image.setText("key", key)
    return image, frame


class PathCanvas(Painted):
    """A drag draws a lasso or, if it `pans` or with the middle button, moves the view."""

    clicked = Signal(QPointF, object)  # with the modifier keys
    encircled = Signal(object, object)  # the outline in pixels, and the modifier keys

    def __init__(self, jobs: Jobs, name: str, pans: bool = False) -> None:
        super().__init__()
        self.exporter = PlotExporter(named(self, name), name, self.chart)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(160, 120)
        self.paths: Paths | None = None
        self.frame = Frame(0.0, 0.0, 1.0, 1, 1)
        self.ink = Ink((), np.empty(0, np.intp))
        self.marked = np.empty(0, np.intp)
        self.dimmed = False  # whether the lines step back, as behind moving dots
        self.message = ""  # in place of paths
        self.overlay: Callable[[QPainter], None] = lambda painter: None
        self.zones: Sequence[Outline] = ()
        self.heat = False  # whether it shows where time is spent, in place of lines
        self._also: list[tuple[float, float]] = []
        self._fitted = True
        self._layers: dict[str, tuple[QImage, Frame]] = {}
        self._drag: list[QPointF] = []
        self._panning = False
        self._drawing = {own: Task(jobs, partial(self._drawn, own), self, delay=_REST_MS) for own in _LAYERS}
        self.set_pans(pans)

    def set_pans(self, pans: bool) -> None:
        self.pans = pans
        self.setCursor(Qt.CursorShape.OpenHandCursor if pans else Qt.CursorShape.CrossCursor)

    def set_paths(self, paths: Paths | None, ink: Ink | None = None) -> None:
        """Where the user has zoomed, the view stays."""
        self.paths, self.ink = paths, ink or self.ink
        if paths is None:
            self.stop()
            self._layers, self._fitted = {}, True
        elif self._fitted:
            self.frame = self._whole()
        for layer in _LAYERS:
            self._start(layer)
        self.update()

    def include(self, places: list[tuple[float, float]]) -> None:
        """Places that belong to the whole view, besides the paths."""
        before, self._also = self._also, places
        if self._fitted and places != before:
            self.show_all()

    def mark(self, indices: np.ndarray) -> None:
        if not np.array_equal(indices, self.marked):
            self.marked = indices
            self._layers.pop("marked", None)
            self._start("marked")
            self.update()

    def stop(self) -> None:
        for task in self._drawing.values():
            task.forget()

    def show_all(self) -> None:
        if self.paths:
            self._move_to(self._whole(), fitted=True)

    def zoom(self, factor: float, about: QPointF | None = None) -> None:
        if self.paths:
            old, whole = self.frame, self._whole().scale
            x, y = old.place(about.x(), about.y()) if about else (old.x, old.y)
            scale = min(max(old.scale * factor, whole / 4), whole * _MOST_ZOOM)
            share = old.scale / scale
            self._move_to(replace(old, x=x + (old.x - x) * share, y=y + (old.y - y) * share, scale=scale))

    def pan(self, across: float, down: float) -> None:
        old = self.frame
        self._move_to(replace(old, x=old.x - across / old.scale, y=old.y + down / old.scale))

    def draw(self, painter: QPainter) -> None:
        if self.paths is None:
            write(painter, QRectF(self.rect()), self.message, CENTRE, theme.colours.muted)
            return
        painter.setClipRect(self.rect())
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)  # it slows the stretching of a picture
        behind = 0.22 if self.dimmed or len(self.marked) else 1.0
        for layer, opacity in (("all", behind), ("marked", 0.45 if self.dimmed else 1.0)):
            painter.setOpacity(opacity)
            if layer in self._layers:
                image, old = self._layers[layer]
                corners = np.array([old.place(0, 0), old.place(old.width, old.height)])
                (left, right), (top, bottom) = self.frame.pixels(*corners.T)
                painter.drawImage(QRectF(QPointF(left, top), QPointF(right, bottom)), image)
        painter.setOpacity(1.0)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        self._draw_outlines(painter)
        self.overlay(painter)
        scale_bar(painter, QRectF(self.rect()).bottomLeft(), *self.scale_bar(), theme.colours.card)
        if len(self._drag) > 2 and not self._panning:
            lasso(painter, self._drag)

    @property
    def heat_key(self) -> str:
        shown = self._layers.get("marked" if len(self.marked) else "all")
        return shown[0].text("key") if shown else ""

    def outlines(self) -> list[Outline]:
        middle = self.paths.middle if self.paths else None
        return [*(() if middle is None else map_outlines(middle, self.frame)), *self.zones]

    def _draw_outlines(self, painter: QPainter) -> None:
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for outline in self.outlines():
            colour, width, opacity = _OUTLINES[outline.kind]
            width = width if len(outline.x) < _MOST_THICK_POINTS else 0
            painter.setPen(QPen(theme.colour(colour, opacity), width))
            painter.drawPath(pg.arrayToQPath(*self.frame.pixels(outline.x, outline.y), "finite"))
            x, y = self.frame.pixels(*np.array(outline.named_at))
            box = QRectF(x - 80, y - 12, 160, 24)
            write(painter, box, outline.name, CENTRE, theme.colour(colour), "small")

    def scale_bar(self) -> tuple[float, str]:
        """Its length in pixels, and its caption."""
        metres = self.width() / 5 / self.frame.scale
        factor, unit = units.fitting(LENGTH, metres / 2.5)
        length = round_step(metres * factor / 2.5)
        return length / factor * self.frame.scale, f"{length:,.10g} {unit}"

    def resizeEvent(self, event: QResizeEvent) -> None:
        resized = replace(self.frame, width=self.width(), height=self.height())
        self._move_to(self._whole() if self._fitted and self.paths else resized, self._fitted)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.RightButton:
            self._drag = [event.position()]
            self._panning = self.pans or event.button() == Qt.MouseButton.MiddleButton

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._drag:
            self._drag.append(event.position())
            if self._panning:
                self.pan(*(self._drag[-1] - self._drag[-2]).toTuple())
            self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        drag, self._drag = self._drag, []
        self.update()
        if drag and self.paths:
            if max((point - drag[0]).manhattanLength() for point in drag) <= REACH:
                self.clicked.emit(drag[0], event.modifiers())
            elif not self._panning:
                self.encircled.emit([(point.x(), point.y()) for point in drag], event.modifiers())

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom(1.002 ** event.angleDelta().y(), event.position())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = _Key(event.key())
        if key in _MOVES:
            self.pan(*_MOVES[key])
        elif key in (_Key.Key_Plus, _Key.Key_Equal, _Key.Key_Minus):
            self.zoom(1 / 1.5 if key == _Key.Key_Minus else 1.5)
        elif key == _Key.Key_Home:
            self.show_all()
        else:
            super().keyPressEvent(event)

    def _whole(self) -> Frame:
        assert self.paths
        places = np.array([*self.paths.bounds, *self._also])
        return Frame.around(places.min(axis=0), places.max(axis=0), self.width(), self.height())

    def _move_to(self, frame: Frame, fitted: bool = False) -> None:
        self.frame, self._fitted = frame, fitted
        for layer in _LAYERS:
            self._start(layer, at_once=False)
        self.update()

    def _start(self, layer: str, at_once: bool = True) -> None:
        only = self.marked if layer == "marked" else None
        if self.paths is None or (only is not None and not len(only)):
            self._drawing[layer].forget()
        else:
            work = partial(_picture, self.paths, self.frame, self.ink, only, self.devicePixelRatioF())
            heat = partial(_heat_picture, self.paths, self.frame, only)
            self._drawing[layer].start(heat if self.heat else work, at_once)

    def _drawn(self, layer: str, picture: tuple[QImage, Frame]) -> None:
        self._layers[layer] = picture
        self.update()

    def chart(self) -> Chart | None:
        """What is in view. With a selection, the others step back."""
        if self.paths is None:
            return None
        frame = self.frame
        fine = Frame(frame.x, frame.y, _FINE * frame.scale, _FINE * frame.width, _FINE * frame.height)
        across, down, joined, owner = self.paths.in_view(fine)
        factor, unit = units.fitting(LENGTH, frame.width / frame.scale / 2.5)
        x, y = factor * np.array(fine.place(across, down))  # type: ignore[arg-type]
        places, lines = self.ink.places[owner], list[Mark]()
        chosen = np.isin(owner, self.marked) | (not len(self.marked))
        opacity = _opacity(len(np.unique(owner[chosen])))
        for place in np.unique(places).tolist():
            for rows, strength in (((places == place) & ~chosen, 0.0), ((places == place) & chosen, opacity)):
                if rows.any():
                    count = f"n = {len(np.unique(owner[rows])):,}{' selected' if len(self.marked) else ''}"
                    label = f"{self.ink.names[place]} ({count})" if strength and self.ink.names else ""
                    points, colour = broken(x[rows], y[rows], joined[rows]), self.ink.palette[place]
                    lines.append(Line(*points, colour, label, width=0.5, opacity=strength or 0.1))
        corners = np.array([frame.place(0, 0), frame.place(frame.width, frame.height)])
        (left, top), (right, bottom) = factor * corners
        caption, outlines = "Tracks from above, to scale.", self.outlines()
        if self.heat:
            pixels, key = _heat(self.paths, frame, self.marked if len(self.marked) else None, ACCENT)
            high, wide = np.array(pixels.shape[:2]) * _SQUARE * factor / frame.scale
            squares = pixels.repeat(_SQUARE, 0).repeat(_SQUARE, 1)
            lines = [Bitmap(squares, (left, left + wide, top - high, top))]
            caption = f"Where time was spent, shaded by its square root. {key}."
        for own in outlines:
            colour, width, opacity = _OUTLINES[own.kind]
            lines.append(Line(factor * own.x, factor * own.y, colour, width=width / 2, opacity=opacity))
            if own.name:
                lines.append(Text(factor * own.named_at[0], factor * own.named_at[1], own.name, colour))
        whole = self._fitted and not (outlines or self.heat)
        ends = (None, None) if whole else ((left, right), (bottom, top))
        panel = Panel(lines, Axis(f"x ({unit})", ends[0]), Axis(f"y ({unit})", ends[1]), to_scale=True)
        return Chart([panel], caption, wide=True, table=self._table)

    def _table(self) -> Table:
        yield "line", units.header("time", "s"), units.header("x", "m"), units.header("y", "m")
        if paths := self.paths:
            lines = paths.starts.searchsorted(np.arange(len(paths.x)), "right")
            yield from zip(*(a.tolist() for a in (lines, paths.time, paths.x, paths.y)), strict=True)
