"""Replay of a track or pair."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, QTimer
from PySide6.QtGui import QHideEvent, QPainter, QPen, QShowEvent
from PySide6.QtWidgets import QHBoxLayout, QSlider, QWidget

from klgui.core.palette import class_colour
from klgui.exploration.explanations.leaderboard import percent
from klgui.exploration.explanations.replay import Replay, replay
from klgui.features.batch import evenly
from klgui.figures.chart import Axis, Chart, Line, Panel
from klgui.ui.explanation.explainer import Explainer
from klgui.ui.explanation.plots import ProfilePlots
from klgui.ui.explanation.portrait import TrackPlot
from klgui.ui.theme import theme
from klgui.ui.units import TIME, units
from klgui.ui.widgets.bars import ColouredClass
from klgui.ui.widgets.containers import Card, column_of
from klgui.ui.widgets.controls import Segmented, button
from klgui.ui.widgets.labels import Label
from klgui.ui.widgets.painting import CENTRE, RIGHT, PaintedPlot, Table, line, ticks, width_of, write

_PLAY_MS, _FRAME_MS = 8000, 40
_MOST_PROFILES = 6
_RAW = "Raw: every moment counts as independent evidence, which overstates how sure one can be."
_STYLES = (Qt.PenStyle.SolidLine, Qt.PenStyle.DashLine, Qt.PenStyle.DotLine, Qt.PenStyle.DashDotLine)


class PosteriorPlot(PaintedPlot):
    def __init__(self) -> None:
        super().__init__("replayPosterior", "Posterior over time")
        self.replay: Replay | None = None
        self.moment = 0
        self.smoothed = True
        self._parties: Sequence[ColouredClass] = ()

    @property
    def beliefs(self) -> np.ndarray:
        assert self.replay
        return self.replay.smoothed if self.smoothed else self.replay.posteriors

    def set_moment(self, shown: Replay | None, parties: Sequence[ColouredClass], moment: int) -> None:
        self.replay, self._parties, self.moment = shown, parties, moment
        self.update()

    def draw(self, painter: QPainter) -> None:
        if not (shown := self.replay) or not shown.classes:
            return
        factor, unit = units.fitting(TIME, shown.motion.time[-1])
        colours, time, row = theme.colours, shown.motion.time * factor, theme.px(20)
        legend = min(width_of(shown.classes, bold=True) + theme.px(92), 0.4 * self.width())
        area = QRectF(self.rect()).adjusted(theme.px(38), 8, -legend, -theme.px(32))
        scale = area.width() / (time[-1] or 1)
        for value in (0, 0.5, 1):
            y = area.bottom() - value * area.height()
            line(painter, (area.left(), y, area.right(), y), colours.border)
            write(
                painter, QRectF(0, y - 10, area.left() - 5, 20), f"{value:.0%}", RIGHT, colours.muted, "small"
            )
        for value in ticks(0, time[-1], area.width() / theme.px(60)):
            box = QRectF(area.left() + value * scale - 40, area.bottom() + 2, 80, theme.px(15))
            write(painter, box, f"{value:g}", CENTRE, colours.muted, "small")
        box = QRectF(area.left(), area.bottom() + theme.px(16), area.width(), theme.px(16))
        write(painter, box, f"Time ({unit})", CENTRE, colours.muted, "small")
        moments, now = np.append(evenly(self.moment, 500), self.moment), self.beliefs[self.moment]
        xs = (area.left() + time[moments] * scale).tolist()
        line(painter, (xs[-1], area.top(), xs[-1], area.bottom()), colours.muted)
        for place, party in enumerate(self._parties):
            ys = (area.bottom() - self.beliefs[moments, place] * area.height()).tolist()
            left, y = area.right() + theme.px(14), area.top() + (place + 0.5) * row
            painter.setPen(QPen(party.colour, 2, _STYLES[place % len(_STYLES)]))
            painter.drawPolyline([QPointF(*point) for point in zip(xs, ys, strict=True)])
            painter.drawLine(QPointF(left, y), QPointF(left + theme.px(20), y))
            box = QRectF(QPointF(left + theme.px(26), y - row / 2), QPointF(self.width(), y + row / 2))
            leads = bool(place == now.argmax())
            write(painter, box.adjusted(0, 0, -theme.px(46), 0), party.name, bold=leads)
            write(painter, box, percent(now[place]), RIGHT, bold=leads)

    def chart(self) -> Chart | None:
        if not (shown := self.replay) or not shown.classes:
            return None
        factor, unit = units.fitting(TIME, shown.motion.time[-1])
        lines = [
            Line(shown.motion.time * factor, 100 * own, class_colour(party.place), party.name, dashes=order)
            for order, (party, own) in enumerate(zip(self._parties, self.beliefs.T, strict=True))
        ]
        what = "Smoothed belief" if self.smoothed else "Posterior"
        panel = Panel(lines, Axis(f"Time ({unit})"), Axis(f"{what} (%)", (-2, 102)))
        return Chart([panel], f"{what} in each class, as one sample unfolds.")

    def table(self) -> Table:
        if shown := self.replay:
            yield "time (s)", *shown.classes
            yield from np.column_stack([shown.motion.time, self.beliefs]).tolist()


class ReplayView(QWidget):
    """It starts playing when it is first shown for a sample."""

    def __init__(self, explainer: Explainer) -> None:
        super().__init__()
        self._explainer, self._channel = explainer, f"replay-{id(self)}"
        self.replay: Replay | None = None
        self.track, self.profiles = TrackPlot("replayTrack"), ProfilePlots("replayHistograms")
        self.posterior, self.clock = PosteriorPlot(), Label("", "muted")
        self.play = button("Play", lambda: self.set_playing(not self._timer.isActive()), "primary")
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setAccessibleName("Moment")
        self.play.setObjectName("replayPlay")
        self.slider.setObjectName("replayMoment")
        self.belief = Segmented({"smoothed": "Smoothed", "raw": "Raw"}, "Belief")
        self.belief.changed.connect(self._show_belief)
        self._belief, self._timer = Card(), QTimer(self)
        self._lay_out()
        self._timer.timeout.connect(self._advance)
        self.slider.valueChanged.connect(self._show_moment)
        self.slider.actionTriggered.connect(lambda: self.set_playing(False))
        explainer.changed.connect(self._reset)
        self.destroyed.connect(partial(explainer.jobs.cancel, self._channel))

    def set_playing(self, playing: bool) -> None:
        self.play.setText("Pause" if playing else "Play")
        if not playing:
            self._timer.stop()
            return
        if self.slider.value() == self.slider.maximum():
            self.slider.setValue(0)
        self._timer.start(min(max(_PLAY_MS // (self.slider.maximum() + 1), _FRAME_MS), 400))

    def showEvent(self, event: QShowEvent) -> None:
        self._prepare()

    def hideEvent(self, event: QHideEvent) -> None:
        self.set_playing(False)

    def _reset(self) -> None:
        self._explainer.jobs.cancel(self._channel)
        self.replay = None
        self.set_playing(False)
        self.play.setEnabled(False)
        self.track.set_motion(None, ColouredClass("", 0))
        self.posterior.set_moment(None, (), 0)
        self.profiles.set_profiles((), (ColouredClass("", 0), ColouredClass("", 1)))
        self._say(self._explainer.message or "Getting ready…")
        if self.isVisible():
            self._prepare()

    def _prepare(self) -> None:
        found = self._explainer.explanation
        if found and found.complete and self.replay is None:
            self._explainer.jobs.start(
                self._channel,
                partial(replay, found),
                self._ready,
                on_error=lambda failure: self._say(failure.message),
            )

    def _say(self, note: str) -> None:
        self._belief.set_title("Belief in each class (the Bayes posterior)", note)

    def _ready(self, found: Replay) -> None:
        self.replay = found
        self.slider.setValue(0)
        self.slider.setRange(0, len(found.motion.time) - 1)
        self.play.setEnabled(True)
        self._show_belief()
        self.set_playing(self.isVisible())

    def _show_belief(self) -> None:
        self.posterior.smoothed = self.belief.value() == "smoothed"
        if found := self.replay:
            how = found.smoothing if self.posterior.smoothed else _RAW
            self._say(f"{how} {found.note}" if found.classes else found.note)
            self.belief.setVisible(bool(found.classes))
            self._show_moment()

    def _advance(self) -> None:
        self.slider.setValue(self.slider.value() + max(self.slider.maximum() * _FRAME_MS // _PLAY_MS, 1))
        if self.slider.value() == self.slider.maximum():
            self.set_playing(False)

    def _show_moment(self) -> None:
        explainer, shown, moment = self._explainer, self.replay, self.slider.value()
        if shown and explainer.explanation:
            self.track.scale_like(explainer.explanation.trace.case)
            self.track.set_motion(
                shown.motion, explainer.parties[explainer.explanation.trace.mistaken], moment
            )
            self.profiles.set_profiles(
                shown.profiles_at(moment, _MOST_PROFILES), explainer.parties, shown.profiles
            )
            self.posterior.set_moment(shown, [explainer.party(name) for name in shown.classes], moment)
            factor, unit = units.fitting(TIME, shown.motion.time[-1])
            now, end = shown.motion.time[[moment, -1]] * factor
            self.clock.setText(f"{now:,.1f} of {end:,.1f} {unit}")
            self.clock.setMinimumWidth(width_of([f"{end:,.1f} of {end:,.1f} {unit}"]))

    def _lay_out(self) -> None:
        above, filling = Card("From above"), Card("Histograms so far")
        above.body.addWidget(self.track, 1)
        filling.body.addWidget(self.profiles, 1)
        self._belief.header.addWidget(self.belief)
        self._belief.body.addWidget(self.posterior, 1)
        top = QHBoxLayout()
        self.play.setMinimumWidth(theme.px(96))
        controls = QHBoxLayout()
        controls.addWidget(self.play)
        controls.addWidget(self.slider, 1)
        controls.addWidget(self.clock)
        top.addWidget(above, 1)
        top.addWidget(filling, 2)
        column = column_of(self, 12)
        column.addLayout(controls)
        column.addLayout(top, 1)
        column.addWidget(self._belief, 1)
