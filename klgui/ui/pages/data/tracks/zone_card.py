"""Zones on the overview: the corners of the one being drawn, and a card that lists the others."""

import math
from functools import partial
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen
from PySide6.QtWidgets import QGridLayout, QInputDialog

from klgui.core.errors import KlguiError
from klgui.data.labelling import Zone
from klgui.exploration.places import in_file, zone_outlines
from klgui.features.zones import with_zone
from klgui.ui.context.app_context import AppContext
from klgui.ui.pages.data.tracks.path_canvas import REACH, PathCanvas, dots
from klgui.ui.theme import theme
from klgui.ui.widgets.containers import Card, clear_layout
from klgui.ui.widgets.controls import button
from klgui.ui.widgets.labels import ElidedLabel
from klgui.ui.widgets.painting import CENTRE, write


class ZoneCard(Card):
    def __init__(self, context: AppContext, canvas: PathCanvas) -> None:
        super().__init__("Zones")
        self._context, self._state, self._canvas = context, context.state, canvas
        self.corners: list[tuple[float, float]] = []  # on the canvas's plane
        self.fixed: dict[str, tuple[float, float]] = {}
        self._rows = QGridLayout()
        self._rows.setColumnStretch(0, 1)
        self.body.addLayout(self._rows)
        self.hide()

    def refresh(self, placed: bool) -> None:
        """Where tracks are `placed` as recorded, it draws the zones of the first selected or shown."""
        dataset, paths = self._state.dataset, self._canvas.paths
        assert dataset
        clear_layout(self._rows)
        for row, name in enumerate(dataset.labelling.zones):
            self._rows.addWidget(ElidedLabel(name), row, 0)
            self._rows.addWidget(button("Remove", partial(self._remove, name), "link"), row, 1)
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
            dialog = QInputDialog(self._canvas.window())
            dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            dialog.setWindowTitle("New zone")
            dialog.setLabelText("Its name")
            dialog.setTextValue(f"zone_{len(dataset.labelling.zones) + 1}")
            dialog.textValueSelected.connect(partial(self._add, zone))
            dialog.open()

    def draw(self, painter: QPainter) -> None:
        frame = self._canvas.frame
        for name, place in self.fixed.items():
            x, y = frame.pixels(*np.transpose([place]))
            dots(painter, x, y, theme.colours.muted, theme.px(7))
            write(painter, QRectF(x[0] - 60, y[0] - 24, 120, 20), name, CENTRE, theme.colours.muted, "small")
        if self.corners:
            x, y = frame.pixels(*np.transpose(self.corners))
            painter.setPen(QPen(QColor(theme.colours.accent), 2))
            painter.drawPath(pg.arrayToQPath(x, y))
            dots(painter, x, y, theme.colours.accent, theme.px(9))

    def _add(self, zone: Zone, name: str) -> None:
        assert self._state.dataset
        try:
            self._state.set_labelling(with_zone(self._state.dataset, name.strip() or "zone", zone).labelling)
        except KlguiError as error:
            self._context.notifier.show(error.diagnostic.text, "error")

    def _remove(self, name: str) -> None:
        assert self._state.dataset
        self._state.set_labelling(self._state.dataset.labelling.with_zone(name, None))
