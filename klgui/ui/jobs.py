"""Work off the window's thread. Every callback runs on the window's thread, and never for a stale job."""

import gc
import threading
import time
from collections.abc import Callable, Generator
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import Any, Generic, TypeVar

from PySide6.QtCore import QObject, Qt, QThreadPool, QTimer, Signal

from klgui.core.diagnostics import Diagnostic
from klgui.core.errors import Cancelled
from klgui.core.progress import Progress
from klgui.ui.log import diagnose

# Far more than the cores, so that a short job never waits for a long one.
_THREADS = 32
# macOS gives a thread 512 kB, which linear algebra overruns.
_STACK_BYTES = 16 * 2**20
_REPORT_MS, _MOST_WAIT_SECONDS = 100, 0.1
CANCELLED = "Cancelled."  # the `problem` of a task that the user stopped
Work = Callable[[Progress], Any]
T = TypeVar("T")


@dataclass
class Status:
    """How far a job is. Workers write it, and the window reads it ten times a second."""

    message: str
    fraction: float = 0.0

    def record(self, fraction: float, message: str) -> None:
        self.fraction, self.message = fraction, message or self.message


@dataclass(eq=False)
class Job:
    channel: str
    work: Work
    handlers: dict[str, Callable[..., object] | None]
    quiet: bool
    lasting: bool
    status: Status
    progress: Progress


class Jobs(QObject):
    changed = Signal()  # a job that shows in the status bar began, advanced or ended
    failed = Signal(object)  # the `Diagnostic` of a job that has no `on_error`
    _arrived = Signal(int, str, object)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._pool = QThreadPool(self, maxThreadCount=_THREADS)
        self._pool.setStackSize(_STACK_BYTES)
        self._numbers = count()
        self._held_until, self._released = 0.0, threading.Event()
        self._release = QTimer(self, singleShot=True, interval=2)
        self._release.timeout.connect(lambda: self._released.set())
        # Stale jobs stay here until they end, so that what they refer to is freed on this thread.
        self._running: dict[int, Job] = {}
        self._current: dict[str, Job] = {}
        self._closed = False
        self._ticker = QTimer(self, interval=_REPORT_MS)
        self._ticker.timeout.connect(self.changed)
        self._arrived.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def start(
        self,
        channel: str,
        work: Work,
        on_done: Callable[[Any], object] | None = None,
        *,
        message: str = "",
        on_partial: Callable[[Any], object] | None = None,
        on_error: Callable[[Diagnostic], object] | None = None,
        on_cancel: Callable[[], object] | None = None,
        lasting: bool = False,
    ) -> None:
        """Run `work(progress)` in place of the channel's earlier job. It must not touch widgets.

        With a `message` the job shows in the status bar; without one it is quiet. If `work` is a
        generator, each item goes to `on_partial` and `on_done` gets None.
        `on_cancel` is called on `cancel`, not when a newer job takes the channel.
        A `lasting` job has nothing to do with the open data, and `cancel_all` spares it.
        """
        if self._closed:
            return
        self.drop(channel)
        status = Status(message)
        handlers = {"done": on_done, "partial": on_partial, "error": on_error, "cancel": on_cancel}
        progress = Progress(status.record, self._give_way)
        job = Job(channel, work, handlers, not message, lasting, status, progress)
        number = next(self._numbers)
        self._running[number] = self._current[channel] = job
        self._pool.start(partial(self._execute, number))
        self._report(job)

    def cancel(self, channel: str) -> None:
        job = self.drop(channel)
        if job and (handler := job.handlers["cancel"]):
            handler()

    def cancel_newest(self) -> None:
        """The one that the status bar shows."""
        for job in self.shown()[-1:]:
            self.cancel(job.channel)

    def cancel_all(self) -> None:
        for job in list(self._current.values()):
            if not job.lasting:
                self.cancel(job.channel)

    def busy(self, channel: str | None = None) -> bool:
        """Whether a result is awaited on the channel; with none, whether any worker is still at work."""
        return channel in self._current if channel else bool(self._running)

    def shown(self) -> list[Job]:
        """The jobs for the status bar, oldest first."""
        return [job for job in self._current.values() if not job.quiet]

    def close(self) -> None:
        """Cancel everything, and wait until the workers have stopped."""
        self._closed = True
        for channel in list(self._current):
            self.drop(channel)
        self._pool.waitForDone()
        self._running.clear()

    def drop(self, channel: str) -> Job | None:
        """As `cancel`, but with no callback."""
        job = self._current.pop(channel, None)
        if job:
            job.progress.cancel()
            self._report(job)
        return job

    def hold(self) -> None:
        """Workers wait at their next check until the window is at rest, or for a short while.

        The window's thread gives up the interpreter's lock at most calls into Qt, and must win it back.
        """
        if not self._release.isActive():
            self._held_until = time.monotonic() + _MOST_WAIT_SECONDS
            self._released.clear()
        self._release.start()

    def _give_way(self) -> None:
        if not self._released.is_set():
            self._released.wait(self._held_until - time.monotonic())

    def _report(self, job: Job) -> None:
        if not job.quiet:
            if self.shown():
                self._ticker.start()
            else:
                self._ticker.stop()
            self.changed.emit()

    def _execute(self, number: int) -> None:
        self._arrived.emit(number, *self._outcome(number))

    def _outcome(self, number: int) -> tuple[str, object]:
        job = self._running[number]
        try:
            job.progress.check()
            result = job.work(job.progress)
            if not isinstance(result, Generator):
                return "done", [result]
            for item in result:
                job.progress.check()
                self._arrived.emit(number, "partial", [item])
            return "done", [None]
        except Cancelled:
            return "cancel", []
        except Exception as error:
            return "error", [diagnose(error)]

    def _deliver(self, number: int, event: str, arguments: list[Any]) -> None:
        job = self._running.get(number) if event == "partial" else self._running.pop(number, None)
        if job is None or self._current.get(job.channel) is not job:
            return
        if event != "partial":
            del self._current[job.channel]
            self._report(job)
        if handler := job.handlers[event]:
            self.hold()
            handler(*arguments)
        elif event == "error":
            self.failed.emit(arguments[0])


class GarbageCollector(QObject):
    """Collects cycles on the window's thread alone: a worker that destroyed a widget would crash Qt."""

    def __init__(self, jobs: Jobs) -> None:
        super().__init__(jobs)
        gc.disable()
        gc.freeze()  # the libraries' own objects, which would be half of every full pass
        timer = QTimer(self, interval=100)
        timer.timeout.connect(self._collect)
        timer.start()
        self._jobs, self._rounds = jobs, 0

    def _collect(self) -> None:
        if gc.get_count()[0] > gc.get_threshold()[0]:
            # A full pass stalls the window, so it is rare, and waits until nothing is under way.
            full = self._rounds >= 100 and not self._jobs.busy()
            self._rounds = 0 if full else self._rounds + 1
            self._jobs.hold()
            gc.collect(2 if full else 1)


class Task(QObject, Generic[T]):
    """A result that follows the controls: made once for each setting, at once or when they pause."""

    def __init__(
        self,
        jobs: Jobs,
        on_done: Callable[[T], object],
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
        self.latest: T | None = None  # it stays while a newer one is under way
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

    @property
    def current(self) -> T | None:
        """`latest`, if it answers the last request."""
        return None if self.pending or self.problem else self.latest

    def request(self, key: object, work: Work, at_once: bool = False) -> bool:
        """Unless the last request had an equal `key`. Says whether this one is new."""
        if key == self._key:
            return False
        self._drop()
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

    def forget(self) -> None:
        self.latest = None
        self._drop()

    def _drop(self) -> None:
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
            on_cancel=partial(self._stop, CANCELLED) if self._on_stop else self.forget,
        )

    def _finish(self, result: T) -> None:
        self._work, self.latest = None, result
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
