"""All tracks on one plot, to select from and to play."""

import math
from functools import partial
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QLineF, QObject, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPen

from klgui.core.progress import Progress
from klgui.data.dataset import Dataset
from klgui.data.labelling import Zone
from klgui.exploration.paths import Paths
from klgui.exploration.places import dates, in_file, zone_outlines
from klgui.features.zones import with_zone
from klgui.ui.context.app_context import AppContext
from klgui.ui.context.page import DataView
from klgui.ui.jobs import Task
from klgui.ui.pages.data.dialogs import UnitsDialog
from klgui.ui.pages.data.tracks.ink import Ink
from klgui.ui.pages.data.tracks.number_cards import NumberCards
from klgui.ui.pages.data.tracks.path_canvas import REACH, PathCanvas, dots, draw_dots
from klgui.ui.pages.data.tracks.player import Player
from klgui.ui.theme import faded, theme
from klgui.ui.widgets.containers import STRETCH, Card, PairGrid, column_of, hbox
from klgui.ui.widgets.controls import Choice, Segmented, button, tick_box
from klgui.ui.widgets.dialogs import ask_name
from klgui.ui.widgets.labels import ElidedLabel
from klgui.ui.widgets.painting import annotate, block, width_of

_MOST_MOVERS = 3000
_TIME_SPENT = " time spent"  # no field's name begins with a space
_Keys = Qt.KeyboardModifier


class ZoneCard(Card):
    """It lists the zones, and holds the corners of the one being drawn."""

    def __init__(self, context: AppContext, canvas: PathCanvas) -> None:
        super().__init__("Zones")
        self._context, self._state, self._canvas = context, context.state, canvas
        self.corners: list[tuple[float, float]] = []  # on the canvas's plane
        self.fixed: dict[str, tuple[float, float]] = {}
        self._rows = PairGrid()
        self.body.addLayout(self._rows)
        self.hide()

    def refresh(self, placed: bool) -> None:
        """Where tracks are `placed` as recorded, it draws the zones of the first selected or shown."""
        dataset, paths = self._state.data, self._canvas.paths
        self._rows.set_rows(
            (ElidedLabel(name), button("Remove", partial(self._remove, name), "link"))
            for name in dataset.labelling.zones
        )
        self.setVisible(bool(dataset.labelling.zones))
        self._canvas.zones, self.fixed = (), {}
        if placed and paths and len(shown := np.append(self._state.selection, self._state.shown())):
            motion: Any = dataset.samples[shown[0]].content
            self._canvas.zones = list(zone_outlines(dataset, shown[0], paths.middle))
            self.fixed = dict(motion.skeleton.fixed)
        self._canvas.update()

    def add_corner(self, point: QPointF) -> None:
        """On a fixed point if one is near. A second click on a corner ends the zone."""
        frame = self._canvas.frame
        place = frame.place(point.x(), point.y())
        nearest = min((*self.corners, *self.fixed.values()), key=partial(math.dist, place), default=place)
        place = nearest if math.dist(place, nearest) * frame.scale <= REACH else place
        if place not in self.corners:
            self.corners.append(place)
        else:
            self.finish()
        self._canvas.update()

    def finish(self) -> None:
        dataset, paths, corners = self._state.dataset, self._canvas.paths, self.corners
        self.corners = []
        if dataset and paths and len(corners) > 2:
            names = {place: name for name, place in self.fixed.items()}
            named = tuple(names[place] for place in corners if place in names)
            zone = named if len(named) == len(corners) else in_file(dataset, np.array(corners), paths.middle)
            name = f"zone_{len(dataset.labelling.zones) + 1}"
            add = partial(self._context.relabel, self._add, zone)
            ask_name(self.window(), "New zone", "Its name", add, name)

    def draw(self, painter: QPainter) -> None:
        frame = self._canvas.frame
        for name, place in self.fixed.items():
            x, y = frame.pixels(*np.transpose([place]))
            dots(painter, x, y, theme.colours.muted, theme.px(7))
            annotate(painter, QRectF(x[0] - 60, y[0] - 24, 120, 20), name)
        if self.corners:
            x, y = frame.pixels(*np.transpose(self.corners))
            painter.setPen(QPen(QColor(theme.colours.accent), 2))
            painter.drawPath(pg.arrayToQPath(x, y))
            dots(painter, x, y, theme.colours.accent, theme.px(9))

    def _add(self, zone: Zone, name: str) -> None:
        self._state.set_labelling(with_zone(self._state.data, name.strip() or "zone", zone).labelling)

    def _remove(self, name: str) -> None:
        self._state.set_labelling(self._state.data.labelling.with_zone(name, None))


class OverviewView(DataView):
    def __init__(self, context: AppContext) -> None:
        super().__init__(context)
        self.canvas, self.numbers = PathCanvas(self.jobs, "Overview of the tracks"), NumberCards(context)
        self.colour_by = Choice({}, "Colour by", self.invalidate, "What the colours show")
        tools = {"select": "Select", "move": "Move", "zone": "Zone", "scale": "Scale"}
        self.tool = Segmented(tools, "What a drag does", self._tool_changed)
        self.zones = ZoneCard(context, self.canvas)
        self._dates = ""
        self._first: tuple[float, float] | None = None  # of the two points that give a scale
        tip = "Move every track's start to one point, to compare their shapes"
        self.one_start = tick_box("Same start", self._start_moved, tip)
        self.player = Player("Time since each track's start")
        self._ink: Ink | None = None
        self._used: list[int] = []
        self._laying_out = Task(self.jobs, self._arrived, self)
        fit = button("Fit", self.canvas.show_all, tip="Show all tracks")
        self.body.add((self.canvas, 1), hbox((self.player, 1), self.tool, fit))
        # Opposite the legend: the rows above and below are full in large type.
        column_of(self.canvas, hbox(self.colour_by, self.one_start, STRETCH), STRETCH)
        for control in (self.colour_by, self.one_start):
            control.setCursor(Qt.CursorShape.ArrowCursor)
        self.cards.add(self.zones, self.numbers)
        self.canvas.overlay = self._draw_over
        self.canvas.installEventFilter(self)
        self.canvas.clicked.connect(self._clicked)
        self.canvas.encircled.connect(self._encircled)
        self.player.moved.connect(self._time_moved)
        self.numbers.reworded.connect(self.reworded)
        self.follow(theme.changed)

    def refresh(self) -> None:
        dataset, shown = self.state.data, self.state.shown().tolist()
        varied = (name for name, values in dataset.fields.items() if len(values) > 1)
        by_field = {name: f"By {name}" for name in varied if name != dataset.labelling.class_field}
        self.colour_by.set_options({"": "By class", **by_field, _TIME_SPENT: "By time spent"})
        self.canvas.heat = self.colour_by.value() == _TIME_SPENT
        self._ink = Ink.of(dataset, "" if self.canvas.heat else self.colour_by.value())
        self.tool.buttons["zone"].setEnabled(not self.one_start.isChecked())
        self._used = np.unique(self._ink.places[shown]).tolist()
        self.tool.buttons["scale"].setVisible(dataset.base_units.length != "m")
        self.numbers.refresh()
        wanted = ([dataset.samples[index].content for index in shown], shown, self.one_start.isChecked())
        if not shown:
            self.reset()
            self.canvas.message = "No tracks"
        elif self._laying_out.request(wanted, partial(_lay_out, *wanted)):
            self.canvas.message = "Drawing…"
        elif not self._laying_out.pending:
            self.canvas.set_paths(self.canvas.paths, self._ink)

    def reset(self) -> None:
        self._laying_out.forget()
        self._tool_changed("move" if self.tool.value() == "move" else "select")
        self._used = []
        self.canvas.set_paths(None)
        self.player.set_span(0.0)

    def hidden(self) -> None:
        self.player.set_playing(False)

    def show_selection(self, selection: np.ndarray) -> None:
        self.canvas.mark(selection)
        self.numbers.mark(selection)
        self.zones.refresh(not self.one_start.isChecked())
        self._fit_player()

    def finding(self, dataset: Dataset) -> tuple[str, str] | None:
        return (dataset.size_in_words, sentence) if (sentence := self.numbers.sentence) else None

    def hint(self, dataset: Dataset) -> str:
        if self.tool.value() == "scale":
            return "Click two points whose true distance you know."
        if self.tool.value() == "zone":
            return "Click each corner of a zone, and then the first again."
        paths = self.canvas.paths
        far = paths is not None and paths.middle is not None and np.abs(paths.bounds).max() > 2e6
        hint = "Click or draw around tracks; Ctrl adds, Shift takes only whole ones. Scroll to zoom."
        return hint + " The map stretches far from its middle." * bool(far)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QMouseEvent) and event.type() == QEvent.Type.MouseButtonDblClick:
            if self.tool.value() == "zone":
                self.zones.finish()
            elif (index := self._sample_at(event.position())) is not None:
                self.opened.emit(index)
            return True
        return False

    def _arrived(self, paths: Paths) -> None:
        assert self._ink
        old = self.canvas.paths
        was = old.middle if old else paths.middle
        if paths.middle is not None and (was is None or not np.array_equal(was, paths.middle)):
            self.canvas.set_paths(None)  # another map, on which the old view means nothing
        self.canvas.set_paths(paths, self._ink)
        self.zones.refresh(not self.one_start.isChecked())
        self._fit_player()
        self.reworded.emit()

    def _start_moved(self) -> None:
        self.reset()
        self.invalidate()

    def _sample_at(self, point: QPointF) -> int | None:
        paths = self.canvas.paths
        return paths.nearest(self.canvas.frame, point.x(), point.y(), REACH) if paths else None

    def _tool_changed(self, tool: str) -> None:
        self._first, self.zones.corners = None, []
        self.tool.set_value(tool)
        self.canvas.include(list(self.zones.fixed.values()) if tool == "zone" else [])
        self.canvas.set_pans(tool == "move")
        self.canvas.update()
        if self.isVisible():
            self.reworded.emit()

    def _measure(self, point: QPointF) -> None:
        first, place = self._first, self.canvas.frame.place(point.x(), point.y())
        self._first = place if first in (None, place) else None
        self.canvas.update()
        if first and first != place:
            UnitsDialog(self.context, self, math.dist(first, place)).show()

    def _clicked(self, point: QPointF, keys: _Keys) -> None:
        if self.tool.value() == "scale":
            return self._measure(point)
        if self.tool.value() == "zone":
            return self.zones.add_corner(point)
        found = np.array([] if (index := self._sample_at(point)) is None else [index], np.intp)
        self.state.select(np.setxor1d(self.state.selection, found) if keys & _Keys.ControlModifier else found)

    def _encircled(self, outline: list[tuple[float, float]], keys: _Keys) -> None:
        assert self.canvas.paths
        found = self.canvas.paths.enclosed(self.canvas.frame, outline, bool(keys & _Keys.ShiftModifier))
        self.state.select(np.union1d(self.state.selection, found) if keys & _Keys.ControlModifier else found)

    def _fit_player(self) -> None:
        if paths := self.canvas.paths:
            chosen = np.isin(paths.owner[paths.starts], self.canvas.marked)
            durations = paths.durations[chosen] if chosen.any() else paths.durations
            longest, usual = float(paths.durations.max()), float(np.median(durations))
            self.player.set_span(longest, usual, float(durations.max()))
            self._show_dates()

    def _show_dates(self) -> None:
        chosen = self.state.selection if len(self.state.selection) else self.state.shown()
        if len(chosen) == 1 or not self.player.time:
            self._dates = dates(self.state.data, chosen.tolist(), self.player.time)

    def _time_moved(self) -> None:
        self.canvas.dimmed = self.player.time > 0
        if self.canvas.paths:
            self._show_dates()
        self.canvas.update()

    def _draw_over(self, painter: QPainter) -> None:
        canvas = self.canvas
        if canvas.paths and self.player.time > 0:
            x, y, owner = canvas.paths.at(self.player.time)
            (x, y), frame = canvas.frame.pixels(x, y), canvas.frame
            kept = (np.abs(x / frame.width - 0.5) < 1) & (np.abs(y / frame.height - 0.5) < 1)
            kept &= np.isin(owner, canvas.marked) if len(canvas.marked) else True
            kept &= owner % (kept.sum() // _MOST_MOVERS + 1) == 0
            x, y, owner = x[kept], y[kept], owner[kept]
            # A line ties the members of a pair together.
            ties = np.column_stack([x[:-1], y[:-1], x[1:], y[1:]])[np.diff(owner) == 0]
            painter.setPen(QPen(QColor(theme.colours.text), 1))
            painter.drawLines([QLineF(*ends) for ends in ties.tolist()])
            draw_dots(painter, x, y, owner, canvas.ink, theme.px(8 if len(x) < 400 else 5))
        if self._first:
            x, y = canvas.frame.pixels(*np.transpose([self._first]))
            dots(painter, x, y, theme.colours.accent, theme.px(9))
        if self.tool.value() == "zone":
            self.zones.draw(painter)
        if said := ". ".join(filter(None, (self._dates, canvas.heat_key))):
            wide, high = width_of([said], "small") + 12, theme.px(18)
            box = QRectF(canvas.width() - wide, canvas.height() - high, wide, high)
            block(painter, box, faded(theme.colours.card, 0.85))
            annotate(painter, box, said)
        if self._ink and len(self._used) > 1 and not canvas.heat:
            self._ink.draw_key(painter, canvas.width(), self._used)


def _lay_out(motions: list[Any], indices: list[int], from_one_point: bool, progress: Progress) -> Paths:
    paths = Paths.of(motions, indices, from_one_point)
    _ = paths.bounds, paths.clock, paths.extents  # worked out here, and not on the window's thread
    return paths
