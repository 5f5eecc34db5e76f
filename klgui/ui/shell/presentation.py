"""Presentation mode: the whole screen, type to suit it, and no bar that the audience does not need."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMainWindow, QProgressBar, QWidget

from klgui.ui.jobs import Jobs
from klgui.ui.theme import theme
from klgui.ui.widgets.containers import row_of
from klgui.ui.widgets.controls import button
from klgui.ui.widgets.labels import plain_tip

# Without the menu and status bars, every page and tour fits in this at the usual size of type.
_ROOM = QSize(1110, 625)


def scale_for(screen: QSize) -> float:
    """The largest type with which everything still fits."""
    return max(round(min(screen.width() / _ROOM.width(), screen.height() / _ROOM.height()), 2), 1.0)


class Presentation(QWidget):
    """It sits in the top bar, and stands in for the hidden bars: a job's progress, and the way out."""

    def __init__(self, window: QMainWindow, jobs: Jobs) -> None:
        super().__init__()
        self._window, self._jobs, self._state_before = window, jobs, window.windowState()
        self.action = QAction("&Presentation mode", window, checkable=True)
        self.action.setShortcut(QKeySequence("F5"))
        self.action.toggled.connect(self._switch)
        self.progress = QProgressBar(textVisible=False)
        self.progress.setAccessibleName("Progress")
        self.progress.setFixedWidth(70)
        self.cancel_button = button("Cancel", jobs.cancel_newest, "link")
        self.leave_button = button("Leave (F5)", self.action.toggle, "link", "Leave presentation mode")
        row = row_of(self, 6)
        for widget in (self.progress, self.cancel_button, self.leave_button):
            row.addWidget(widget)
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
