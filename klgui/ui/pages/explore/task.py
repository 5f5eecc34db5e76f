"""A background result that follows the controls: made once per setting, and only when they pause."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from klgui.core.progress import Progress
from klgui.ui.jobs import Jobs

_PAUSE_MS = 120


class Task(QObject):
    stopped = Signal()  # it failed or was cancelled; `problem` says which

    def __init__(
        self,
        jobs: Jobs,
        channel: str,
        on_done: Callable[[Any], object],
        parent: QObject,
        message: str = "",
        delay: int = _PAUSE_MS,
    ) -> None:
        super().__init__(parent)
        self.problem = ""
        self._jobs, self._channel, self._on_done, self._message = jobs, channel, on_done, message
        self._key: object = None
        self._work: Callable[[Progress], Any] | None = None
        self._pause = QTimer(self, singleShot=True, interval=delay)
        self._pause.timeout.connect(self._start)

    @property
    def pending(self) -> bool:
        return self._work is not None

    def request(self, key: object, work: Callable[[Progress], Any], at_once: bool = False) -> bool:
        """Unless the last request had an equal `key`. Says whether this one is new."""
        if key == self._key:
            return False
        self.forget()
        self._key, self._work = key, work
        if at_once or not self._pause.interval():
            self._start()
        else:
            self._pause.start()
        return True

    def suspend(self) -> None:
        """Give up unfinished work, so that the next request starts it again."""
        if self.pending:
            self.forget()

    def forget(self) -> None:
        self._key, self._work, self.problem = None, None, ""
        self._pause.stop()
        self._jobs.cancel(self._channel)

    def _start(self) -> None:
        assert self._work
        self._jobs.start(
            self._channel,
            self._work,
            self._finish,
            message=self._message,
            on_error=lambda failure: self._stop(failure.message),
            on_cancel=lambda: self._stop("Cancelled."),
        )

    def _finish(self, result: object) -> None:
        self._work = None
        self._on_done(result)

    def _stop(self, problem: str) -> None:
        if self.pending:
            self._work, self.problem = None, problem
            self.stopped.emit()
