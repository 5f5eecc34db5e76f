"""One track, pair or recording large: its path and its channels, with its ends to trim and fixes to drop."""

from dataclasses import replace
from typing import Any

import numpy as np
from PySide6.QtCore import QPointF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPen
from PySide6.QtWidgets import QDialog, QHBoxLayout, QVBoxLayout, QWidget

from klgui.core.palette import class_colour
from klgui.core.text import counted
from klgui.data.cleaning import DroppedFix
from klgui.data.dataset import Motion, recordings
from klgui.data.editing import duration_of, edited, fix_at, has_clock, kept_rows, recording_of
from klgui.data.tracks.geography import projected
from klgui.data.tracks.resampling import Recorded
from klgui.exploration.paths import Paths
from klgui.features.observables import OBSERVABLES, formula_settings
from klgui.figures.chart import GREY, INK, PALE, Axis, Pointer, Rule, Span
from klgui.ui.pages.data.cleaning.cleaner import Cleaner
from klgui.ui.pages.data.tracks.lanes import Signals, lanes_chart
from klgui.ui.pages.data.tracks.path_canvas import REACH, Ink, PathCanvas, dots
from klgui.ui.theme import theme
from klgui.ui.units import TIME, units
from klgui.ui.widgets.chart.view import ChartView
from klgui.ui.widgets.containers import Card, scrolled
from klgui.ui.widgets.controls import button
from klgui.ui.widgets.labels import ElidedLabel, Heading
from klgui.ui.widgets.painting import line
from klgui.ui.wording import duration, trimmed_ends

_MOST_LANES = 32
_MOST_DOTS = 1500  # in view; more would only thicken the line


class SeriesViewer(QDialog):
    """A window of a recording shows within the whole of it, since edits belong to the recording."""

    def __init__(self, cleaner: Cleaner, index: int, parent: QWidget) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._cleaner, self._state, self._index = cleaner, cleaner.state, index
        dataset = self._state.dataset
        assert dataset
        sample = dataset.samples[index]
        self._name = recording_of(sample)
        self._read: Any = recordings(dataset)[self._name].as_read
        self._recorded = Recorded.of(self._read) if isinstance(self._read, Motion) else None
        self._timed = has_clock(self._read)
        read: Any = self._read
        self._seconds = duration_of(read) if self._timed else len(read.values) - 1.0
        if self._recorded:
            self._seconds = self._recorded.end - self._recorded.start
        self._factor, self._unit = units.fitting(TIME, self._seconds) if self._timed else (1.0, "")
        self._formulas = formula_settings(dataset)
        self._dimensions = OBSERVABLES.dimensions(dataset, {})[:_MOST_LANES]
        self._fixes: list[np.ndarray] = []  # each member's, (rows, 2) on the canvas's plane
        self._gone = False  # other data was opened
        self._kept: list[np.ndarray] = []
        self._chosen: tuple[int, int] | None = None  # a member, and the row of one of its fixes

        self.setWindowTitle(f"{sample.name} – klgui")
        self.heading, self._hint = Heading(sample.name), ElidedLabel("", "small")
        self.canvas, self.lanes = (
            PathCanvas(cleaner.context.jobs, "Path", pans=True),
            ChartView("Channels against time"),
        )
        self.drop_button = button("Drop this fix", self._toggle_fix)
        self.undo_button = button("Undo", self._state.undo)
        for control in (self.drop_button, self.undo_button, button("Close", self.close)):
            self.heading.row.addWidget(control)
        self.lanes.setMinimumSize(theme.px(300), theme.px(64 * len(self._dimensions) + 40))
        self._colour = GREY
        self._stretch: tuple[float, float] | None = None  # of a window, within its recording
        if sample.name != self._name:
            first = self._signals(sample.as_read).time
            self._stretch = first[0], first[-1]
        self._lay_out()
        self.resize(QSize(1180, 680).boundedTo(parent.window().size() * 0.94))
        self.canvas.overlay = self._draw_fixes
        self.canvas.clicked.connect(self._point_clicked)
        self.lanes.clicked.connect(self._time_clicked)
        self.lanes.released.connect(self._trim)
        self.finished.connect(self.canvas.stop)
        self._state.data_replaced.connect(self._leave)
        self._state.dataset_changed.connect(self._refresh)
        theme.changed.connect(self._refresh)
        self._refresh()

    def _lay_out(self) -> None:
        row, column = QHBoxLayout(), QVBoxLayout(self)
        for widget, shows in ((self.canvas, bool(self._recorded)), (scrolled(self.lanes), True)):
            card = Card()
            card.body.addWidget(widget, 1)
            row.addWidget(card, 1)
            card.setVisible(shows)
        column.setContentsMargins(16, 12, 16, 10)
        column.addWidget(self.heading)
        column.addLayout(row, 1)
        column.addWidget(self._hint)
        hints = ["Drag the ends of the time plot to trim."] * self._timed
        hints += ["Click either plot to choose a fix. Scroll to zoom the path."] * bool(self._recorded)
        self._hint.setText(" ".join([*hints, "Ctrl and scroll zooms the time plot."]))
        self.drop_button.setVisible(bool(self._recorded))

    def _leave(self) -> None:
        self._gone = True
        self.close()

    def _refresh(self) -> None:
        dataset, cleaning = self._state.dataset, self._cleaner.cleaning
        if dataset is None or self._gone:
            return
        sample = dataset.samples[self._index]
        trim, dropped = cleaning.trim_of(self._name), cleaning.dropped.get(self._name, ())
        content = edited(self._read, trim, dropped)
        leaf = next((leaf for leaf in dataset.tree.leaves() if sample.label in leaf.labels), None)
        # A window's class is not that of its whole recording.
        self._colour = colour = class_colour(leaf.colour) if leaf and not sample.piece else GREY
        self._show_lanes(content, trim)
        words = [f"Class {leaf.name}" if leaf else "Not in use" if sample.excluded else "No label"]
        words += [cleaning.left_out[sample.name]] if sample.name in cleaning.left_out else []
        words += [f"shaded within {self._name}"] if sample.piece else []
        if content:
            words.append(
                duration(duration_of(content)) if self._timed else counted(len(content.values), "row")
            )
        words += [f"{trimmed_ends(trim)} trimmed"] if any(trim) else []
        words += [f"{counted(len(dropped), 'fix', 'fixes')} dropped"] if dropped else []
        self.heading.subline.setText("  ·  ".join(words))
        self.undo_button.setEnabled(self._state.can_undo)
        if recorded := self._recorded:
            motions = [self._read] if content is self._read or content is None else [self._read, content]
            paths = Paths.of(motions, range(len(motions)))
            self.canvas.set_paths(paths, Ink([PALE, colour], np.array([content is self._read, 1], np.intp)))
            self._kept = kept_rows(recorded, trim, dropped)
            self._fixes = [
                track.position[:2].T
                if paths.middle is None
                else projected(track.position[:3].T, paths.middle)
                for track in recorded.members
            ]
            self._choose(self._chosen)

    def _show_lanes(self, content: Any, trim: tuple[float, float]) -> None:
        """The span is what trimming keeps."""
        end, titles = self._seconds * self._factor, [units.title(dimension) for dimension in self._dimensions]
        time = Axis(f"Time ({self._unit})" if self._timed else "Row", (0, end))
        signals = self._signals(content) if content else None
        before = None if content is self._read else self._signals(self._read)
        span = Span((trim[0] * self._factor, end - trim[1] * self._factor), (0, 1)) if self._timed else Span()
        self.lanes.show_chart(
            replace(lanes_chart(titles, time, signals, before, self._colour, self._stretch), drag=span)
        )

    def _signals(self, content: Any) -> Signals:
        values = OBSERVABLES.bag(content, self._formulas)[:, :_MOST_LANES] * list(
            map(units.factor, self._dimensions)
        )
        if not self._timed:
            return Signals(np.arange(len(values), dtype=float), values, np.ones(len(values), bool))
        lead = self._recorded.origin - self._recorded.start if self._recorded else 0.0
        time = (content.time + content.offset - self._read.offset + lead) * self._factor
        known = np.isfinite(time)
        joined = np.append(np.diff(content.piece) == 0, False) if self._recorded else known
        return Signals(time[known], values[known], joined[known])

    def _trim(self) -> None:
        assert self.lanes.span and self.lanes.span.ends
        low, high = (end / self._factor for end in self.lanes.span.ends)
        # To about a pixel, which keeps the saved numbers short.
        digits = 3 - int(np.floor(np.log10(np.ptp(self.lanes.frames[0].limits()) / self._factor)))
        old, name = self._cleaner.cleaning.trim_of(self._name), self._name
        own = self._cleaner.cleaning.trims.get(name, (0.0, 0.0))
        start, end = (
            kept if np.isclose(new, was, rtol=0, atol=1e-9 * self._seconds) else max(round(new, digits), 0.0)
            for new, was, kept in zip((low, self._seconds - high), old, own, strict=True)
        )
        self._cleaner.change(lambda now: now.with_trims([name], (start, end)))
        self._refresh()

    def _point_clicked(self, point: QPointF) -> None:
        pixels = (self.canvas.frame.pixels(*fixes.T) for fixes in self._fixes)
        self._choose_nearest([np.hypot(x - point.x(), y - point.y()) for x, y in pixels], 2 * REACH)

    def _time_clicked(self, pointer: Pointer) -> None:
        if recorded := self._recorded:
            wanted = recorded.start + pointer.x / self._factor
            self._choose_nearest([np.abs(track.time - wanted) for track in recorded.members], np.inf)

    def _choose_nearest(self, gaps: list[np.ndarray], reach: float) -> None:
        member = int(np.argmin([own.min() for own in gaps]))
        self._choose((member, int(gaps[member].argmin())) if gaps[member].min() <= reach else None)

    def _fix(self) -> tuple[DroppedFix, list[DroppedFix]]:
        """The chosen one, and the entries by which it is dropped already."""
        assert self._recorded and self._chosen
        recorded, (member, row) = self._recorded, self._chosen
        track = recorded.members[member]
        time = round(float(track.time[row] - recorded.start), 4 - int(np.floor(np.log10(track.interval))))
        dropped = self._cleaner.cleaning.dropped.get(self._name, ())
        return (time, member), [fix for fix in dropped if fix[1] == member and fix_at(recorded, fix) == row]

    def _choose(self, chosen: tuple[int, int] | None) -> None:
        self._chosen, moments = chosen, []
        dropped: list[Any] = []
        if chosen:
            (time, _), dropped = self._fix()
            moments = [Rule(time * self._factor, INK)]
        self.drop_button.setEnabled(chosen is not None)
        self.drop_button.setText("Keep this fix" if dropped else "Drop this fix")
        self.canvas.update()
        if chart := self.lanes.chart:
            self.lanes.show_chart(
                replace(chart, panels=[replace(panel, aids=moments) for panel in chart.panels])
            )

    def _toggle_fix(self) -> None:
        (fix, already), name = self._fix(), self._name
        self._cleaner.change(
            lambda now: now.with_dropped(name, {*now.dropped.get(name, ())} ^ {*(already or [fix])})
        )

    def _draw_fixes(self, painter: QPainter) -> None:
        assert self._recorded
        colours, frame = theme.colours, self.canvas.frame
        pixels = [frame.pixels(*fixes.T) for fixes in self._fixes]
        for (x, y), kept in zip(pixels, self._kept, strict=True):
            seen = kept & (x >= 0) & (x < frame.width) & (y >= 0) & (y < frame.height)
            if seen.sum() <= _MOST_DOTS:
                dots(painter, x[seen], y[seen], theme.colour(self._colour), 4)
            dots(painter, x[kept][:1], y[kept][:1], theme.colour(self._colour), 10)
        for fix in self._cleaner.cleaning.dropped.get(self._name, ()):
            if (row := fix_at(self._recorded, fix)) is not None:
                across, down = (float(values[row]) for values in pixels[fix[1]])
                for side in (-4, 4):
                    line(painter, (across - 4, down - side, across + 4, down + side), colours.error, 2)
        if self._chosen:
            painter.setPen(QPen(QColor(colours.text), 1.5))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawEllipse(
                QPointF(*(values[self._chosen[1]] for values in pixels[self._chosen[0]])), 8, 8
            )
