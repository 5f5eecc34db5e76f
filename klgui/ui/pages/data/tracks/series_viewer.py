"""One track, pair or recording large: its path and its channels, with its ends to trim and fixes to drop."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QDialog, QWidget

from klgui.core.palette import class_colour
from klgui.core.text import counted
from klgui.data.cleaning import DroppedFix
from klgui.data.dataset import Motion, recordings
from klgui.data.editing import duration_of, edited, fix_at, has_clock, kept_rows, recording_of
from klgui.data.tracks.geography import projected
from klgui.data.tracks.resampling import Recorded
from klgui.exploration.paths import Paths
from klgui.features.observables import OBSERVABLES, formula_settings
from klgui.figures.chart import (
    BARE,
    GREY,
    INK,
    PALE,
    Area,
    Axis,
    Chart,
    Limits,
    Line,
    Mark,
    Panel,
    Pointer,
    Rule,
    Span,
    Table,
    broken,
)
from klgui.ui.pages.data.cleaning.cleaner import Cleaner
from klgui.ui.pages.data.tracks.ink import Ink
from klgui.ui.pages.data.tracks.path_canvas import REACH, PathCanvas, dots
from klgui.ui.theme import theme
from klgui.ui.widgets.chart.view import ChartView
from klgui.ui.widgets.containers import Card, column_of, hbox, scrolled
from klgui.ui.widgets.controls import button
from klgui.ui.widgets.labels import ElidedLabel, Heading
from klgui.ui.widgets.painting import line, outline
from klgui.ui.wording import TIME, duration, trimmed_ends, units

_MOST_LANES = 32
_MOST_DOTS = 1500  # in view; more would only thicken the line


@dataclass(frozen=True, eq=False)
class Signals:
    """In the units that show."""

    time: np.ndarray  # (rows,)
    values: np.ndarray  # (rows, channels); NaN where unknown
    joined: np.ndarray  # (rows,) whether a line leads on to the next row


def _range(values: np.ndarray) -> Limits:
    low, high = (np.nanmin(values), np.nanmax(values)) if np.isfinite(values).any() else (0.0, 0.0)
    if high - low <= 1e-9 * max(abs(low), abs(high)):
        return low - (abs(low) or 1) / 10, high + (abs(high) or 1) / 10
    return low, high


def _short(value: float, span: float) -> str:
    return f"{float(f'{value:.3g}'):z,g}" if abs(value) > 1e-6 * span else "0"


class SeriesViewer(QDialog):
    """A window of a recording shows within the whole of it, since edits belong to the recording."""

    def __init__(self, cleaner: Cleaner, index: int, parent: QWidget) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._cleaner, self._state, self._index = cleaner, cleaner.state, index
        dataset = self._state.data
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
        self.heading = Heading(sample.name)
        self.canvas = PathCanvas(cleaner.context.jobs, "Path", pans=True)
        self.lanes = ChartView("Channels against time")
        self.drop_button = button("Drop this fix", self._toggle_fix)
        self.undo_button = button("Undo", self._state.undo)
        self.heading.add(self.drop_button, self.undo_button, button("Close", self.close))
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
        hints = ["Drag the ends of the time plot to trim."] * self._timed
        hints += ["Click either plot to choose a fix. Scroll to zoom the path."] * bool(self._recorded)
        hint = ElidedLabel(" ".join([*hints, "Ctrl and scroll zooms the time plot."]), "small")
        path, lanes = Card(body=[(self.canvas, 1)]), Card(body=[(scrolled(self.lanes), 1)])
        cards = hbox((path, 1), (lanes, 1))
        column_of(self, self.heading, (cards, 1), hint, spacing=6, margins=(16, 12, 16, 10))
        for widget in (path, self.drop_button):
            widget.setVisible(bool(self._recorded))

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
            words += [duration(duration_of(content)) if self._timed else counted(len(content.values), "row")]
        words += [f"{trimmed_ends(trim)} trimmed"] if any(trim) else []
        words += [f"{counted(len(dropped), 'fix', 'fixes')} dropped"] if dropped else []
        self.heading.subline.setText("  ·  ".join(words))
        self.undo_button.setEnabled(bool(self._state.undoable))
        if recorded := self._recorded:
            motions = [self._read] if content is self._read or content is None else [self._read, content]
            paths = Paths.of(motions, range(len(motions)))
            self.canvas.set_paths(paths, Ink([PALE, colour], np.array([content is self._read, 1], np.intp)))
            self._kept = kept_rows(recorded, trim, dropped)
            positions, middle = (track.position for track in recorded.members), paths.middle
            self._fixes = [own[:2].T if middle is None else projected(own[:3].T, middle) for own in positions]
            self._choose(self._chosen)

    def _show_lanes(self, content: Any, trim: tuple[float, float]) -> None:
        """A lane for each channel, also as it was read where that differs. The span is what is kept."""
        end, titles = self._seconds * self._factor, [units.title(dimension) for dimension in self._dimensions]
        time = Axis(f"Time ({self._unit})" if self._timed else "Row", (0, end))
        signals = self._signals(content) if content else None
        before = None if content is self._read else self._signals(self._read)
        kinds = (before, GREY, "as read", 0.5), (signals, self._colour, "cleaned" if before else "", 1.0)
        scaled, window, panels = signals or before, self._stretch, []
        assert scaled
        for place, title in enumerate(titles):
            low, high = _range(scaled.values[:, place])
            marks: list[Mark] = [Area(window, (low, low), (high, high), opacity=0.14)] if window else []
            for one, colour, label, opacity in kinds:
                if one:
                    x, y = broken(one.time, one.values[:, place], one.joined)
                    marks.append(Line(x, y, colour, label, width=0.75, opacity=opacity))
            ticks = [(value, _short(value, high - low)) for value in (low, high)]
            ends = Axis(limits=(low, high), ticks=ticks, grid=True)
            across = time if place == len(titles) - 1 else replace(time, brief=BARE)
            panels.append(Panel(marks, across, Axis(brief=ends), title, lines=5))

        def table() -> Table:
            yield time.title, *titles
            for row in np.column_stack([signals.time, signals.values]).tolist() if signals else ():
                yield ["" if np.isnan(value) else value for value in row]

        span = Span((trim[0] * self._factor, end - trim[1] * self._factor), (0, 1)) if self._timed else Span()
        chart = Chart(panels, "One sample's channels.", wide=True, table=table, stacked=True, zoom="ctrl")
        self.lanes.show_chart(replace(chart, narrowest=40 if len(panels) <= 6 else 20, drag=span))

    def _signals(self, content: Any) -> Signals:
        factors = list(map(units.factor, self._dimensions))
        values = OBSERVABLES.bag(content, self._formulas)[:, :_MOST_LANES] * factors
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
            panels = [replace(panel, aids=moments) for panel in chart.panels]
            self.lanes.show_chart(replace(chart, panels=panels))

    def _toggle_fix(self) -> None:
        fix, already = self._fix()
        switched, name = set(already or [fix]), self._name
        self._cleaner.change(lambda now: now.with_dropped(name, set(now.dropped.get(name, ())) ^ switched))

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
            across, down = (float(values[self._chosen[1]]) for values in pixels[self._chosen[0]])
            outline(painter, QRectF(across - 8, down - 8, 16, 16), colours.text, 1.5, 8)
