"""All tracks on one plot, to select from and to play."""

import math
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QEvent, QLineF, QObject, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPen
from PySide6.QtWidgets import QCheckBox, QHBoxLayout

from klgui.core.progress import Progress
from klgui.data.dataset import Dataset
from klgui.exploration.paths import Paths
from klgui.exploration.places import dates
from klgui.ui.context.app_context import AppContext
from klgui.ui.pages.data.tracks.colouring import Colouring
from klgui.ui.pages.data.tracks.number_cards import NumberCards
from klgui.ui.pages.data.tracks.path_canvas import REACH, PathCanvas, dots, draw_dots
from klgui.ui.pages.data.tracks.player import Player
from klgui.ui.pages.data.tracks.zone_card import ZoneCard
from klgui.ui.pages.data.units_dialog import UnitsDialog
from klgui.ui.pages.data.view import DataView
from klgui.ui.task import Task
from klgui.ui.theme import faded, theme
from klgui.ui.widgets.containers import column_of
from klgui.ui.widgets.controls import Choice, Segmented, button
from klgui.ui.widgets.labels import plain_tip
from klgui.ui.widgets.painting import CENTRE, block, width_of, write

_MOST_MOVERS = 3000
_TIME_SPENT = " time spent"  # no field's name begins with a space
_Keys = Qt.KeyboardModifier


class OverviewView(DataView):
    def __init__(self, context: AppContext) -> None:
        super().__init__(context)
        self.canvas, self.numbers = PathCanvas(self.jobs, "Overview of the tracks"), NumberCards(context)
        self.colour_by = Choice({}, "Colour by")
        self.colour_by.setCursor(Qt.CursorShape.ArrowCursor)
        self.colour_by.setToolTip(plain_tip("What the colours show"))
        tools = {"select": "Select", "move": "Move", "zone": "Zone", "scale": "Scale"}
        self.tool, self.zones = Segmented(tools, "What a drag does"), ZoneCard(context, self.canvas)
        self._dates = ""
        self._first: tuple[float, float] | None = None  # of the two points that give a scale
        self.one_start = QCheckBox("Same start")
        self.one_start.setToolTip(plain_tip("Move every track's start to one point, to compare their shapes"))
        self.player = Player("Time since each track's start")
        self.fit_button = button("Fit", self.canvas.show_all, tip="Show all tracks")
        self._colouring: Colouring | None = None
        self._used: list[int] = []
        self._laying_out = Task(self.jobs, self._arrived, self)
        row = QHBoxLayout()
        for control in (self.player, self.tool, self.fit_button):
            row.addWidget(control, int(control is self.player))
        self.body.addWidget(self.canvas, 1)
        self.body.addLayout(row)
        # Opposite the legend: the rows above and below are full in large type.
        corner = QHBoxLayout()
        corner.addWidget(self.colour_by)
        corner.addWidget(self.one_start)
        corner.addStretch(1)
        (over := column_of(self.canvas)).addLayout(corner)
        over.addStretch(1)
        self.one_start.setCursor(Qt.CursorShape.ArrowCursor)
        self.cards.addWidget(self.zones)
        self.cards.addWidget(self.numbers)
        self.canvas.overlay = self._draw_over
        self.canvas.installEventFilter(self)
        self.canvas.clicked.connect(self._clicked)
        self.canvas.encircled.connect(self._encircled)
        self.tool.changed.connect(self._tool_changed)
        self.player.moved.connect(self._time_moved)
        self.one_start.toggled.connect(self._start_moved)
        self.numbers.reworded.connect(self.reworded)
        for signal in (self.colour_by.changed, theme.changed):
            signal.connect(self.invalidate)

    def refresh(self) -> None:
        dataset, shown = self.state.dataset, self.state.shown().tolist()
        assert dataset
        fields = [
            n
            for n, values in dataset.fields.items()
            if len(values) > 1 and n != dataset.labelling.class_field
        ]
        by_field = {name: f"By {name}" for name in fields}
        self.colour_by.set_options({"": "By class", **by_field, _TIME_SPENT: "By time spent"})
        self.canvas.heat = self.colour_by.value() == _TIME_SPENT
        self._colouring = Colouring.of(dataset, "" if self.canvas.heat else self.colour_by.value())
        self.tool.buttons["zone"].setEnabled(not self.one_start.isChecked())
        self._used = np.unique(self._colouring.ink.places[shown]).tolist()
        self.tool.buttons["scale"].setVisible(dataset.base_units.length != "m")
        self.numbers.refresh()
        wanted = ([dataset.samples[index].content for index in shown], shown, self.one_start.isChecked())
        if not shown:
            self.reset()
            self.canvas.message = "No tracks"
        elif self._laying_out.request(wanted, partial(_lay_out, *wanted)):
            self.canvas.message = "Drawing…"
        elif not self._laying_out.pending:
            self.canvas.set_paths(self.canvas.paths, self._colouring.ink)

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
        return "Click or draw around tracks; Ctrl adds, Shift takes only whole ones. Scroll to zoom." + (
            " The map stretches far from its middle." if far else ""
        )

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QMouseEvent) and event.type() == QEvent.Type.MouseButtonDblClick:
            if self.tool.value() == "zone":
                self.zones.finish()
            elif (index := self._sample_at(event.position())) is not None:
                self.opened.emit(index)
            return True
        return False

    def _arrived(self, paths: Paths) -> None:
        assert self._colouring
        old = self.canvas.paths
        was = old.middle if old else paths.middle
        if paths.middle is not None and (was is None or not np.array_equal(was, paths.middle)):
            self.canvas.set_paths(None)  # another map, on which the old view means nothing
        self.canvas.set_paths(paths, self._colouring.ink)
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
            self.player.set_span(
                float(paths.durations.max()), float(np.median(durations)), float(durations.max())
            )
            self._show_dates()

    def _show_dates(self) -> None:
        assert self.state.dataset
        chosen = self.state.selection if len(self.state.selection) else self.state.shown()
        if len(chosen) == 1 or not self.player.time:
            self._dates = dates(self.state.dataset, chosen.tolist(), self.player.time)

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
            dots(
                painter, *canvas.frame.pixels(*np.transpose([self._first])), theme.colours.accent, theme.px(9)
            )
        if self.tool.value() == "zone":
            self.zones.draw(painter)
        if said := ". ".join(filter(None, (self._dates, canvas.heat_key))):
            wide, high = width_of([said], "small") + 12, theme.px(18)
            box = QRectF(canvas.width() - wide, canvas.height() - high, wide, high)
            block(painter, box, faded(theme.colours.card, 0.85))
            write(painter, box, said, CENTRE, theme.colours.muted, "small")
        if self._colouring and len(self._used) > 1 and not canvas.heat:
            self._colouring.draw_key(painter, canvas.width(), self._used)


def _lay_out(motions: list[Any], indices: list[int], from_one_point: bool, progress: Progress) -> Paths:
    paths = Paths.of(motions, indices, from_one_point)
    _ = paths.bounds, paths.clock, paths.extents  # worked out here, and not on the window's thread
    return paths
