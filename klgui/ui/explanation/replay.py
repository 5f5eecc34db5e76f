"""Replay of a track or pair."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QSlider, QWidget

from klgui.exploration.explanations.leaderboard import percent
from klgui.exploration.explanations.replay import Replay, replay
from klgui.features.batch import evenly
from klgui.figures.chart import Axis, Chart, Line, Panel, Rule, Styled, Table
from klgui.figures.histograms import Party
from klgui.ui.explanation.charts import PROFILES, profiles_chart, track_chart
from klgui.ui.explanation.explainer import Explainer
from klgui.ui.jobs import Task
from klgui.ui.theme import theme
from klgui.ui.widgets.chart.view import ChartView
from klgui.ui.widgets.containers import Card, column_of, hbox
from klgui.ui.widgets.controls import Segmented, button
from klgui.ui.widgets.labels import Label, named
from klgui.ui.widgets.painting import width_of
from klgui.ui.wording import TIME, DisplayUnits

_PLAY_MS, _FRAME_MS = 8000, 40
_MOST_PROFILES = 6
_RAW = "Raw: every moment counts as independent evidence, which overstates how sure one can be."


def _belief_chart(
    shown: Replay, parties: Sequence[Party], smoothed: bool, moment: int, units: DisplayUnits
) -> Chart | None:
    """Up to that moment."""
    if not shown.classes:
        return None
    factor, unit = units.fitting(TIME, shown.motion.time[-1])
    time, beliefs = shown.motion.time * factor, shown.smoothed if smoothed else shown.posteriors
    moments, leader = np.append(evenly(moment, 500), moment), beliefs[moment].argmax()
    names = [Styled(party.label, bold=n == leader) for n, party in enumerate(parties)]
    shares = 100 * beliefs[moments].T
    lines = [Line(time[moments], own, parties[n].colour, names[n], dashes=n) for n, own in enumerate(shares)]
    figures = [Styled(percent(share), bold=n == leader) for n, share in enumerate(beliefs[moment])]
    what = "Smoothed belief" if smoothed else "Posterior"
    up = Axis(f"{what} (%)", (-2, 102), brief=Axis(ticks=[(n, f"{n}%") for n in (0, 50, 100)], grid=True))
    panel = Panel(lines, Axis(f"Time ({unit})", (0, time[-1])), up, values=figures, aids=[Rule(time[moment])])

    def table() -> Table:
        yield units.header("time", "s"), *shown.classes
        yield from np.column_stack([shown.motion.time, beliefs]).tolist()

    return Chart([panel], f"{what} in each class, as one sample unfolds.", table=table, legend="right")


class ReplayView(QWidget):
    """It starts playing when it is first shown for a sample."""

    def __init__(self, explainer: Explainer) -> None:
        super().__init__()
        self._explainer = explainer
        self._preparing = Task(explainer.jobs, self._ready, self, on_stop=self._say)
        self.track, self.profiles = ChartView("Track"), ChartView(PROFILES)
        self.posterior = ChartView("Posterior over time", printed=self._beliefs)
        self.clock, self._least = Label("", "muted"), 1.0
        self.play = button("Play", lambda: self.set_playing(not self._timer.isActive()), "primary")
        self.play.setMinimumWidth(theme.px(96))
        self.slider, self._timer = named(QSlider(Qt.Orientation.Horizontal), "Moment"), QTimer(self)
        self.belief = Segmented({"smoothed": "Smoothed", "raw": "Raw"}, "Belief", self._show_belief)
        self._belief = Card(header=[self.belief], body=[(self.posterior, 1)])
        above = Card("From above", body=[(self.track, 1)])
        top = hbox((above, 1), (Card("Histograms so far", body=[(self.profiles, 1)]), 2))
        controls = hbox(self.play, (self.slider, 1), self.clock)
        column_of(self, controls, (top, 1), (self._belief, 1), spacing=12)
        self._timer.timeout.connect(self._advance)
        self.slider.valueChanged.connect(self._show_moment)
        self.slider.actionTriggered.connect(lambda: self.set_playing(False))
        explainer.changed.connect(self._reset)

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
        self._preparing.forget()
        self.set_playing(False)
        self.play.setEnabled(False)
        for view in (self.track, self.posterior, self.profiles):
            view.show_chart(None)
        self._say(self._explainer.message or "Getting ready…")
        if self.isVisible():
            self._prepare()

    def _prepare(self) -> None:
        found = self._explainer.explanation
        if found and found.complete and self._preparing.latest is None:
            self._preparing.start(partial(replay, found))

    def _say(self, note: str) -> None:
        self._belief.set_title("Belief in each class (the Bayes posterior)", note)

    def _ready(self, found: Replay) -> None:
        self._least = self._explainer.least_span
        self.slider.setValue(0)
        self.slider.setRange(0, len(found.motion.time) - 1)
        self.play.setEnabled(True)
        self._show_belief()
        self.set_playing(self.isVisible())

    def _show_belief(self) -> None:
        if found := self._preparing.latest:
            how = found.smoothing if self.belief.value() == "smoothed" else _RAW
            self._say(f"{how} {found.note}" if found.classes else found.note)
            self.belief.setVisible(bool(found.classes))
            self._show_moment()

    def _advance(self) -> None:
        self.slider.setValue(self.slider.value() + max(self.slider.maximum() * _FRAME_MS // _PLAY_MS, 1))
        if self.slider.value() == self.slider.maximum():
            self.set_playing(False)

    def _show_moment(self) -> None:
        explainer, shown, moment = self._explainer, self._preparing.latest, self.slider.value()
        if shown and explainer.explanation:
            parties, mistaken = explainer.parties, explainer.explanation.trace.mistaken
            units = explainer.units
            self.track.show_chart(track_chart(shown.motion, parties[mistaken], self._least, units, moment))
            so_far = shown.profiles_at(moment, _MOST_PROFILES)
            self.profiles.show_chart(profiles_chart(so_far, parties, shown.profiles, units))
            self.posterior.show_chart(self._beliefs(moment))
            factor, unit = units.fitting(TIME, shown.motion.time[-1])
            now, end = shown.motion.time[[moment, -1]] * factor
            self.clock.setText(f"{now:,.1f} of {end:,.1f} {unit}")
            self.clock.setMinimumWidth(width_of([f"{end:,.1f} of {end:,.1f} {unit}"]))

    def _beliefs(self, moment: int | None = None) -> Chart | None:
        """By default, to the end."""
        if not (shown := self._preparing.latest):
            return None
        parties, smoothed = list(map(self._explainer.party, shown.classes)), self.belief.value() == "smoothed"
        moment = self.slider.maximum() if moment is None else moment
        return _belief_chart(shown, parties, smoothed, moment, self._explainer.units)
