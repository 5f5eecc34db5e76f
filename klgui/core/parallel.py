"""Blocks of work on all cores, with results that do not depend on how many there are."""

import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from functools import cache
from importlib import import_module
from typing import TypeVar

from threadpoolctl import ThreadpoolController

from klgui.core.progress import Progress

T = TypeVar("T")
R = TypeVar("R")

_jobs: int | None = None
_thread = threading.local()
_import_lock = threading.RLock()
_blas_lock = threading.Lock()
_blas_users = 0
_blas_limit = ExitStack()
_limited: set[ThreadpoolController] = set()


def set_jobs(jobs: int | None) -> None:
    """Use this many threads from now on; None means all cores."""
    global _jobs
    _jobs = jobs


def job_count() -> int:
    return _jobs or _core_count()


def may_spread() -> bool:
    return job_count() > 1 and not getattr(_thread, "alone", False)


@cache
def _core_count() -> int:
    from joblib import cpu_count

    return cpu_count()


@cache
def _controller(with_scipy: bool) -> ThreadpoolController:
    """A BLAS is found only once it is loaded, and SciPy brings its own, so there is one for either state."""
    import_module("numpy")
    return ThreadpoolController()


def _limit_loaded_blas() -> None:
    controller = _controller(hasattr(sys.modules.get("scipy.linalg"), "solve"))
    if controller not in _limited:
        _limited.add(controller)
        _blas_limit.enter_context(controller.limit(limits=1, user_api="blas"))


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """Keep BLAS to the calling thread: its own threads would fight ours and change the rounding.

    The limit is process-wide and jobs overlap, so the last one to leave lifts it.
    """
    global _blas_users
    with _blas_lock:
        _limit_loaded_blas()
        _blas_users += 1
    try:
        yield
    finally:
        with _blas_lock:
            _blas_users -= 1
            if _blas_users == 0:
                _blas_limit.close()
                _limited.clear()


@contextmanager
def importing() -> Iterator[None]:
    """Around a late import within a run. Two threads that import parts of SciPy at once can deadlock."""
    with _import_lock:
        yield
    with _blas_lock:
        if _blas_users:
            _limit_loaded_blas()


def blocks(count: int, size: int) -> list[slice]:
    size = max(size, 1)
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def parallel_map(function: Callable[[T], R], items: Sequence[T], progress: Progress) -> list[R]:
    """`function` of each item, in order. An item should be worth a millisecond or more.

    A call from inside another one runs in its caller's thread, and in those that have nothing left to do.
    """
    with single_threaded_blas():
        if len(items) < 2 or not may_spread():
            return [function(item) for item in progress.each(items)]
        progress.update(0.0)
        finished = iter(range(1, len(items) + 1))

        def work(item: T) -> R:
            progress.check()
            result = function(item)
            progress.update(next(finished) / len(items))
            return result

        if hasattr(_thread, "pool"):
            return _with_idle_threads(_thread.pool, work, items)
        # joblib's pool looks for results only every 10 ms, and a run makes hundreds of these calls.
        pool: ThreadPoolExecutor
        pool = ThreadPoolExecutor(job_count(), initializer=lambda: setattr(_thread, "pool", pool))
        with pool:
            try:
                return [_awaited(future) for future in [pool.submit(work, item) for item in items]]
            except KeyboardInterrupt:
                progress.cancel()  # or leaving the pool would wait for whole items
                raise
            finally:
                pool.shutdown(cancel_futures=True)


def _awaited(future: Future[R]) -> R:
    while not future.done():
        wait([future], 0.1)  # on Windows, Ctrl+C does not end a wait that has no limit
    return future.result()


def _with_idle_threads(pool: ThreadPoolExecutor, work: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """From one of the pool's own threads, which must never wait for work that no thread has begun."""
    waiting, results, failures = enumerate(items), dict[int, R](), dict[int, Exception]()

    def take_items() -> None:
        while not failures and (taken := next(waiting, None)):
            try:
                results[taken[0]] = work(taken[1])
            except Exception as error:
                failures[taken[0]] = error

    # A cancelled offer stays in the queue, and must not keep this call's arrays alive.
    offer = [take_items]
    helpers = [pool.submit(lambda: offer[0]()) for _ in range(min(job_count(), len(items)) - 1)]
    take_items()
    wait([helper for helper in helpers if not helper.cancel()])
    offer.clear()
    if failures:
        raise failures[min(failures)]
    return [results[place] for place in range(len(items))]


@contextmanager
def in_this_thread() -> Iterator[None]:
    """`parallel_map` spreads no work within, so that this thread's own time counts all of it."""
    before, _thread.alone = getattr(_thread, "alone", False), True
    try:
        with single_threaded_blas():
            yield
    finally:
        _thread.alone = before
