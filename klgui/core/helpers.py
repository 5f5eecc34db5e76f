"""Helper processes, for work in which threads would mostly wait for the interpreter.

A thread hands a block of work to an idle helper and waits for it, so no more cores are busy than without.
"""

import logging
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor, wait
from contextlib import suppress
from importlib import import_module
from multiprocessing import get_context, parent_process
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from klgui.core.headroom import headroom, reuse_freed_blocks
from klgui.core.parallel import job_count, may_spread
from klgui.core.progress import Progress

R = TypeVar("R")

_WORTH_SECONDS = 0.5  # of work on one core; a helper takes about half of that to start
_MOST, _BYTES_EACH = 7, 2**30  # of free memory, of which a helper takes about a tenth
_IDLE_SECONDS = 60.0


class _Pool:
    """An executor that knows whether a helper is idle, and ends after a while with no work."""

    def __init__(self, size: int, module: str) -> None:
        self.size, self.idle = size, threading.Semaphore(0)
        self.executor = ProcessPoolExecutor(size, get_context("spawn"), _prepare, (module,))
        self.timer = threading.Timer(_IDLE_SECONDS, stop)
        for _ in range(size):  # a helper starts with its first call
            self.submit(os.getpid)

    def submit(self, call: Callable[[], R]) -> Future[R]:
        future = self.executor.submit(call)
        future.add_done_callback(lambda _: self.idle.release())
        self.timer.cancel()
        self.timer = threading.Timer(_IDLE_SECONDS, stop)
        self.timer.daemon = True
        self.timer.start()
        return future


_log = logging.getLogger(__name__)
_lock = threading.RLock()
_allowed = False
_pool: _Pool | None = None


def allow() -> None:
    """Only for klgui's own program: a helper runs the main script again, which another may not bear."""
    global _allowed
    _allowed = True


def start(seconds: float, module: str) -> None:
    """Start as many as are worth it for that much work. They import `module` before they take any."""
    global _pool
    if not _allowed or seconds < _WORTH_SECONDS or not may_spread():
        return
    wanted = min(job_count() - 1, _MOST, int(seconds / _WORTH_SECONDS), headroom() // _BYTES_EACH)
    with _lock:
        if wanted > (_pool.size if _pool else 0):
            stop()
            # Or a helper would import from the working folder. Other programs must not inherit it.
            before, os.environ["PYTHONSAFEPATH"] = os.environ.get("PYTHONSAFEPATH", ""), "1"
            with suppress(OSError, NotImplementedError, BrokenExecutor):  # threads then do all the work
                _pool = _Pool(wanted, module)
            os.environ["PYTHONSAFEPATH"] = before  # empty counts as not set


def stop() -> None:
    """Calls that are under way still finish."""
    global _pool
    with _lock:
        if _pool:
            _pool.timer.cancel()
            _pool.executor.shutdown(wait=False)
        _pool = None


def elsewhere(job: Callable[[], Callable[[], R]], progress: Progress) -> R | None:
    """The result of the call that `job` makes ready, from a helper. None if none is idle, or if it dies.

    An error in the call is raised here. The call and its result are pickled; they never come from a file.
    """
    pool = _pool
    if not (pool and may_spread() and pool.idle.acquire(blocking=False)):
        return None
    try:
        call = job()
    except BaseException:
        pool.idle.release()
        raise
    try:
        with _lock:
            if pool is not _pool:
                return None
            future = pool.submit(call)
        while not wait([future], 0.05).done:
            progress.check()
        return future.result()
    except BrokenExecutor as error:
        _log.info("A helper process has ended: %r", error)
        stop()
        return None


def _prepare(module: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with, args=(parent_process(),), daemon=True).start()
    reuse_freed_blocks()
    import_module(module)
    import_module("numpy")  # only a BLAS that is loaded can be limited
    threadpool_limits(1)


def _end_with(parent: Any) -> None:
    """An executor's processes would outlive a klgui that is killed."""
    parent.join()
    os._exit(0)
