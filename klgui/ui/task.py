"""A background result that follows the controls: made once per setting, at once or when they pause."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, QTimer

from klgui.core.diagnostics import Diagnostic
from klgui.core.progress import Progress
from klgui.ui.jobs import Jobs

Work = Callable[[Progress], Any]


class Task(QObject):
    def __init__(
        self,
        jobs: Jobs,
        on_done: Callable[[Any], object],
        parent: QObject,
        message: str = "",
        *,
        delay: int = 0,
        on_stop: Callable[[str], object] | None = None,
    ) -> None:
        """`delay` is that pause, in milliseconds. The work ends with `parent`.

        `on_stop` gets the `problem` where the work failed or was cancelled. Without it, `Jobs` tells of a
        failure, and cancelled work is forgotten.
        """
        super().__init__(parent)
        self.problem, self._on_stop = "", on_stop
        self._jobs, self._channel, self._on_done, self.message = jobs, f"task-{id(self)}", on_done, message
        self._key: object = None
        self._work: Work | None = None
        self._next: Work | None = None
        self.destroyed.connect(partial(jobs.drop, self._channel))
        self._pause = QTimer(self, singleShot=True, interval=delay)
        self._pause.timeout.connect(self._start)

    @property
    def pending(self) -> bool:
        return self._work is not None

    def request(self, key: object, work: Work, at_once: bool = False) -> bool:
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

    def start(self, work: Work, at_once: bool = False) -> None:
        """In place of whatever is under way."""
        self.request(object(), work, at_once)

    def keep_up(self, work: Work) -> None:
        """After what is under way, so that results keep coming during a drag. Only the newest waits."""
        if self.pending:
            self._next = work
        else:
            self.start(work)

    def suspend(self) -> None:
        """Give up unfinished work, so that the next request starts it again."""
        if self.pending:
            self.forget()

    def forget(self) -> None:
        self._key, self._work, self._next, self.problem = None, None, None, ""
        self._pause.stop()
        self._jobs.drop(self._channel)

    def _start(self) -> None:
        assert self._work
        self._jobs.start(
            self._channel,
            self._work,
            self._finish,
            message=self.message,
            on_error=self._failed,
            on_cancel=partial(self._stop, "Cancelled.") if self._on_stop else self.forget,
        )

    def _finish(self, result: object) -> None:
        self._work = None
        if self._next:
            self.start(self._next)
        self._on_done(result)

    def _failed(self, fault: Diagnostic) -> None:
        self._stop(fault.text)
        if not self._on_stop:
            self._jobs.failed.emit(fault)

    def _stop(self, problem: str) -> None:
        self._work, self._next, self.problem = None, None, problem
        if self._on_stop:
            self._on_stop(problem)
