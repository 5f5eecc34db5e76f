"""The name, the open data, the four steps, the Export button, and presentation mode."""

from functools import partial

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QFrame, QMainWindow, QMenu, QProgressBar, QSizePolicy, QWidget

from klgui.ui.context.app_context import STEPS
from klgui.ui.jobs import Jobs
from klgui.ui.theme import theme
from klgui.ui.widgets.containers import STRETCH, row_of
from klgui.ui.widgets.controls import button
from klgui.ui.widgets.labels import ElidedLabel, named, plain_tip

# Without the menu and status bars, every page and tour fits in this at the usual size of type.
_ROOM = QSize(1110, 625)


class TopBar(QFrame):
    step_chosen = Signal(str)

    def __init__(self, extra: QWidget) -> None:
        """`extra` goes beside the Export button."""
        super().__init__()
        self.setObjectName("topBar")
        self.home = button("klgui", partial(self.step_chosen.emit, "welcome"), "brand", "Welcome page")
        self._name = ElidedLabel("", "muted")
        self.export_menu = QMenu(self)
        self.nothing_to_export = QAction("Nothing to export here yet", self, enabled=False)
        self.export_button = button("Export…", menu=self.export_menu)
        self.steps = {
            step: button(f"{number}  {title}", partial(self.step_chosen.emit, step), "step")
            for number, (step, title) in enumerate(STEPS.items(), 1)
        }
        # Two ends of equal width keep the steps in the middle whatever the data is called.
        left, right = QWidget(), QWidget()
        row_of(left, self.home, (self._name, 1), spacing=20)
        row_of(right, STRETCH, extra, self.export_button, spacing=8)
        for end in (left, right):
            end.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        for step in self.steps.values():
            step.setCheckable(True)
        row_of(self, (left, 1), *self.steps.values(), (right, 1), margins=(18, 0, 16, 0))
        theme.changed.connect(self._size_steps)
        self._size_steps()

    def set_data_name(self, name: str | None, readable: bool) -> None:
        """Saved results need no `readable` data."""
        self._name.setText(name or "")
        for key, step in self.steps.items():
            step.setEnabled(readable or (name is not None and key == "results"))

    def set_step(self, current: str) -> None:
        for name, step in self.steps.items():
            step.setChecked(name == current)
        self.export_button.setVisible(current in STEPS)

    def _size_steps(self) -> None:
        for step in self.steps.values():
            step.setFixedWidth(theme.px(112))


def scale_for(screen: QSize) -> float:
    """The largest type with which everything still fits."""
    return max(round(min(screen.width() / _ROOM.width(), screen.height() / _ROOM.height()), 2), 1.0)


class Presentation(QWidget):
    """Presentation mode: the whole screen, type to suit it, and no bar that the audience does not need.

    It sits in the top bar, and stands in for the hidden bars: a job's progress, and the way out.
    """

    def __init__(self, window: QMainWindow, jobs: Jobs) -> None:
        super().__init__()
        self._window, self._jobs, self._state_before = window, jobs, window.windowState()
        self.action = QAction("&Presentation mode", window, checkable=True)
        self.action.setShortcut(QKeySequence("F5"))
        self.action.toggled.connect(self._switch)
        self.progress = named(QProgressBar(textVisible=False), "Progress")
        self.progress.setFixedWidth(70)
        self.cancel_button = button("Cancel", jobs.cancel_newest, "link")
        self.leave_button = button("Leave (F5)", self.action.toggle, "link", "Leave presentation mode")
        row_of(self, self.progress, self.cancel_button, self.leave_button, spacing=6)
        jobs.changed.connect(self._show_job)
        self._show_job()
        self.hide()

    def _switch(self, on: bool) -> None:
        window = self._window
        self.setVisible(on)
        window.menuBar().setVisible(not on)
        window.statusBar().setVisible(not on)
        theme.set_scale(scale_for(window.screen().size()) if on else 1.0)
        if on:
            self._state_before = window.windowState()
        else:  # or the larger type's least size would still hold the window open
            window.setMinimumSize(0, 0)
        window.setWindowState(Qt.WindowState.WindowFullScreen if on else self._state_before)

    def _show_job(self) -> None:
        shown = self._jobs.shown()
        self.progress.setVisible(bool(shown))
        self.cancel_button.setVisible(bool(shown))
        self.leave_button.setVisible(not shown)
        for job in shown[-1:]:
            self.progress.setValue(round(100 * job.status.fraction))
            self.progress.setToolTip(plain_tip(job.status.message))
