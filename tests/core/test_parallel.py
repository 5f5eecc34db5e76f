import os
import subprocess
import sys
import threading
import weakref

import numpy as np
import pytest
from threadpoolctl import threadpool_info

from klgui.core.errors import Cancelled, KlguiError
from klgui.core.parallel import blocks, parallel_map, set_jobs
from klgui.core.progress import Progress


@pytest.fixture(params=[1, 3])
def jobs(request):
    set_jobs(request.param)
    yield
    set_jobs(None)


@pytest.fixture
def two_jobs():
    set_jobs(2)
    yield
    set_jobs(None)


def test_blocks_cover_everything_once():
    assert blocks(5, 2) == [slice(0, 2), slice(2, 4), slice(4, 5)]
    assert (blocks(0, 2), blocks(1, 0)) == ([], [slice(0, 1)])


def test_results_keep_their_order_even_when_nested(jobs):
    found = parallel_map(lambda n: sum(parallel_map(abs, range(n), Progress())), range(20), Progress())
    assert found == [n * (n - 1) // 2 for n in range(20)]


def test_an_error_arrives_as_itself_and_blas_is_restored(jobs):
    def fail(_):
        raise KlguiError("the cause")

    before = threadpool_info()
    with pytest.raises(KlguiError, match=r"^the cause$"):
        parallel_map(fail, range(4), Progress())
    assert threadpool_info() == before


def test_a_cancel_stops_further_items(jobs):
    progress, started = Progress(), []
    with pytest.raises(Cancelled):
        parallel_map(lambda item: (started.append(item), progress.cancel()), range(100), progress)
    assert len(started) <= 3


def test_parts_report_on_the_whole_range():
    heard = []
    progress = Progress(lambda *report: heard.append(report))
    _, second = progress.parts(1, 3)
    second.part(0.5, 1.0, "inner").update(0.5)
    second.silent().update(1.0)
    second.update(7.0, "over")
    assert heard == [(0.8125, "inner"), (1.0, "over")]
    progress.cancel()
    with pytest.raises(Cancelled):
        second.silent().check()


LATE_SCIPY = """
import os
from threadpoolctl import threadpool_info
from klgui.core.parallel import importing, single_threaded_blas

def threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

import numpy
asked = threads()
with single_threaded_blas():
    with importing():
        import scipy.linalg
    assert threads() <= {1}
assert threads() == asked and os.environ["OPENBLAS_NUM_THREADS"] == "2"
"""
START = """
import os, sys
from klgui.__main__ import main
assert "numpy" not in sys.modules
main()
print(os.environ["OPENBLAS_NUM_THREADS"])
"""


def test_a_blas_that_scipy_loads_later_is_limited_and_then_as_the_user_asked():
    asked = {**os.environ, "OPENBLAS_NUM_THREADS": "2"}
    subprocess.run([sys.executable, "-c", LATE_SCIPY], check=True, env=asked)


@pytest.mark.parametrize(("asked", "kept"), [({}, b"1"), ({"OPENBLAS_NUM_THREADS": "2"}, b"2")])
def test_the_program_only_sets_a_default(asked, kept, monkeypatch):
    monkeypatch.delenv("OPENBLAS_NUM_THREADS", raising=False)
    printed = subprocess.check_output([sys.executable, "-c", START, "--version"], env=os.environ | asked)
    assert printed.split()[-1] == kept


def test_a_thread_with_nothing_left_joins_a_nested_call(two_jobs):
    meeting = threading.Barrier(2, timeout=20)  # it breaks unless two threads are in the nested call
    found = parallel_map(
        lambda count: parallel_map(lambda _: meeting.wait(), range(count), Progress()), [0, 2], Progress()
    )
    assert sorted(found[1]) == [0, 1]


def test_a_nested_call_raises_its_earliest_error(jobs):
    def fail(item):
        raise KlguiError(f"item {item}")

    with pytest.raises(KlguiError, match=r"^item 0$"):
        parallel_map(lambda count: parallel_map(fail, range(count), Progress()), [0, 9], Progress())


def test_a_nested_call_keeps_nothing_alive_while_all_threads_are_busy(two_jobs):
    meeting = threading.Barrier(2, timeout=20)

    def freed(_):
        meeting.wait()
        made = weakref.ref(parallel_map(np.zeros, [1, 2], Progress())[0])
        gone = made() is None
        meeting.wait()
        return gone

    assert parallel_map(freed, range(2), Progress()) == [True, True]


def test_an_interrupt_cancels_the_items_under_way(two_jobs):
    progress, meeting, ended = Progress(), threading.Barrier(2, timeout=20), []

    def work(item):
        meeting.wait()
        if not item:
            raise KeyboardInterrupt  # it reaches the caller as a signal would
        ended.append(progress._cancelled.wait(20))

    with pytest.raises(KeyboardInterrupt):
        parallel_map(work, range(2), progress)
    assert ended == [True]
