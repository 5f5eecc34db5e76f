"""The one object through which pages, tools and services reach the rest of the window."""

from dataclasses import dataclass

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from klgui.ui.context.commands import Commands
from klgui.ui.context.state import State
from klgui.ui.jobs import Jobs
from klgui.ui.widgets.containers import Level, Remedy

STEPS = {"data": "Data", "explore": "Explore", "classify": "Classify", "results": "Results"}


class Notifier(QObject):
    """Messages for the window's banner and its status bar."""

    shown = Signal(str, str, object)
    status = Signal(str)

    def show(self, message: str, level: Level = "error", *remedies: Remedy) -> None:
        self.shown.emit(message, level, remedies)

    def clear(self) -> None:
        self.show("")


class Navigator(QObject):
    """Which page shows: "welcome" or one of `STEPS`."""

    moved = Signal(str)
    covered = Signal(QWidget)

    def __init__(self, state: State, parent: QObject) -> None:
        super().__init__(parent)
        self._state, self.step = state, "welcome"

    def go(self, step: str) -> None:
        if self._state.dataset is None:
            step = "welcome"
        elif not self._state.has_data and step != "welcome":
            step = "results"
        self.step = step
        self.moved.emit(step)

    def cover(self, page: QWidget) -> None:
        """Show a `Page` that is no step in place of the step and the side bar. The next move deletes it."""
        self.covered.emit(page)


@dataclass(frozen=True)
class AppContext:
    state: State
    jobs: Jobs
    notifier: Notifier
    navigator: Navigator
    commands: Commands
    dialog_parent: QWidget

    @classmethod
    def within(cls, window: QWidget) -> "AppContext":
        state = State(window)
        return cls(state, Jobs(window), Notifier(window), Navigator(state, window), Commands(), window)
