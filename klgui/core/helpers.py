"""Helper processes, for work in which threads would mostly wait for the interpreter.

A thread hands a block of work to an idle helper and waits for it, so no more cores are busy than without.
A helper only ever saves time: whatever it fails at, the thread does itself, with the same result.
"""

import logging
import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib import import_module
from multiprocessing import get_context
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from klgui.core.headroom import headroom, reuse_freed_blocks
from klgui.core.parallel import job_count, may_spread
from klgui.core.progress import Progress

R = TypeVar("R")

WORTH_SECONDS = 0.5  # of work on one core; a helper takes about half of that to start
_MOST, _BYTES_EACH = 7, 2**30  # of free memory, of which a helper takes about a tenth
_IDLE_SECONDS = 60.0

_log = logging.getLogger(__name__)
_lock = threading.Lock()
_allowed = False


@dataclass(eq=False)
class _Helper:
    process: BaseProcess
    pipe: Connection
    ready: bool = False
    busy: bool = False


_helpers: list[_Helper] = []


def allow() -> None:
    """Only for klgui's own program: a helper runs the main script again, which another may not bear."""
    global _allowed
    _allowed = True


def start(seconds: float, module: str) -> None:
    """Start as many as are worth it for that much work. They import `module` before they take any."""
    if not _allowed or seconds < WORTH_SECONDS or not may_spread():
        return
    with _lock:
        for helper in [one for one in _helpers if not one.busy and not one.process.is_alive()]:
            _end(helper)
        wanted = min(job_count() - 1, _MOST, int(seconds / WORTH_SECONDS), headroom() // _BYTES_EACH)
        context = get_context("spawn")
        with suppress(OSError), _safe_path():
            while len(_helpers) < wanted:
                ours, theirs = context.Pipe()
                with theirs:
                    process = context.Process(target=_serve, args=(theirs, module), daemon=True)
                    process.start()
                _helpers.append(_Helper(process, ours))


@contextmanager
def _safe_path() -> Iterator[None]:
    """Or a helper would import from the working folder. Other programs that klgui opens must not get it."""
    before, os.environ["PYTHONSAFEPATH"] = os.environ.get("PYTHONSAFEPATH", ""), "1"
    try:
        yield
    finally:
        os.environ["PYTHONSAFEPATH"] = before  # empty counts as not set


def stop() -> None:
    with _lock:
        for helper in list(_helpers):
            _end(helper)


def elsewhere(job: Callable[[], Callable[[], R]], progress: Progress) -> R | None:
    """The result of the call that `job` makes ready, from a helper. None if none is idle, or if it fails.

    The call and its result are pickled; they never come from a file.
    """
    if not (_helpers and may_spread() and (helper := _take())):
        return None
    in_step = True
    try:
        call = job()
        in_step = False
        helper.pipe.send(call)
        while not helper.pipe.poll(0.05):
            progress.check()
        result, in_step = helper.pipe.recv(), True
        return result
    except (OSError, EOFError) as error:
        _log.info("A helper process has ended: %r", error)
        return None
    finally:
        with _lock:
            helper.busy = False
            if not in_step:  # its answer would reach the next caller
                _end(helper)


def _take() -> _Helper | None:
    with _lock:
        for helper in [one for one in _helpers if not one.busy]:
            try:
                helper.ready = helper.ready or (helper.pipe.poll() and helper.pipe.recv())
            except (OSError, EOFError):
                _end(helper)
            if helper.ready:
                helper.busy = True
                return helper
    return None


def _end(helper: _Helper) -> None:
    if helper in _helpers:
        _helpers.remove(helper)
        helper.process.kill()
        helper.process.join()
        helper.pipe.close()


def _serve(pipe: Connection, module: str) -> None:
    """Until klgui ends, in whatever way, or has no work for a while."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    reuse_freed_blocks()
    import_module(module)
    with threadpool_limits(1), suppress(OSError, EOFError):
        pipe.send(True)
        while pipe.poll(_IDLE_SECONDS):
            pipe.send(_answer(pipe.recv()))


def _answer(call: Callable[[], Any]) -> Any:
    try:
        return call()
    except Exception:  # the caller will meet it again, with its own traceback
        return None
