"""Play, a slider and a clock, for movers on a canvas."""

from PySide6.QtCore import QElapsedTimer, QSignalBlocker, Qt, QTimer, Signal
from PySide6.QtWidgets import QSlider, QWidget

from klgui.ui.widgets.containers import row_of
from klgui.ui.widgets.controls import button
from klgui.ui.widgets.labels import Label, named
from klgui.ui.widgets.painting import width_of
from klgui.ui.wording import TIME, units

_STEPS = 10_000  # of the slider
_FRAME_MS = 33
_REAL_TIME = (3.0, 60.0)  # seconds: a usual track that lasts this long plays at its own pace
_PLAY_SECONDS = 12.0  # for a usual track otherwise


class Player(QWidget):
    moved = Signal()

    def __init__(self, name: str) -> None:
        """`name` says what the time counts from."""
        super().__init__()
        self.time = self.longest = self.usual = self.end = 0.0  # the last two are of the tracks that play
        self.play_button = button("▶ Play", lambda: self.set_playing(not self._timer.isActive()), tip=name)
        self.slider = named(QSlider(Qt.Orientation.Horizontal), name)
        self.slider.setMaximum(_STEPS)
        self.slider.setPageStep(_STEPS // 20)
        self.slider.setSingleStep(20)
        self.clock = Label("", "muted")
        self._timer, self._watch = QTimer(self, interval=_FRAME_MS), QElapsedTimer()
        row_of(self, self.play_button, (self.slider, 1), self.clock, spacing=6)
        self.slider.valueChanged.connect(lambda value: self.set_time(value / _STEPS * self.longest))
        self._timer.timeout.connect(self._advance)

    def set_span(self, longest: float, usual: float = 0.0, end: float | None = None) -> None:
        self.longest, self.usual, self.end = longest, usual, longest if end is None else end
        self.set_playing(self._timer.isActive())
        self.set_time(min(self.time, longest))

    def set_playing(self, playing: bool) -> None:
        playing = playing and self.longest > 0
        self.play_button.setText("Pause" if playing else "▶ Play")
        self.play_button.setMinimumWidth(self.play_button.width() if playing else 0)
        if playing:
            self._watch.start()
            self._timer.start()
        else:
            self._timer.stop()

    def set_time(self, time: float) -> None:
        self.time, longest = time, self.longest
        with QSignalBlocker(self.slider):
            self.slider.setValue(round(time / longest * _STEPS) if longest else 0)
        factor, unit = units.fitting(TIME, longest)
        self.clock.setText(f"{time * factor:,.{1 if longest * factor >= 2 else 3}f} {unit}")
        self.clock.setMinimumWidth(width_of([f"{longest * factor:,.1f} {unit}"]))
        self.moved.emit()

    def _advance(self) -> None:
        pace = 1.0 if _REAL_TIME[0] <= self.usual <= _REAL_TIME[1] else self.usual / _PLAY_SECONDS
        time = self.time + self._watch.restart() / 1000 * pace
        if time > self.end:
            self.set_playing(False)
        self.set_time(time if time <= self.end else 0.0)
