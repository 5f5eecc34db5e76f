import os
import subprocess
import sys
import threading
import time
from functools import partial

import numpy as np
import psutil
import pytest
from PIL import Image

from klgui.core import cache, helpers, memory, parallel
from klgui.core.errors import Cancelled
from klgui.core.progress import Progress
from klgui.data.dataset import DataSource
from klgui.data.images import kept
from klgui.densities.mixture import Mixtures
from klgui.densities.scaling import Scaling
from klgui.features.batch import Batch
from klgui.features.extractor import Extractor
from klgui.features.loading import open_data


def ask(function, *arguments, progress=None):
    return helpers.elsewhere(lambda: partial(function, *arguments), progress or Progress())


def eventually(found):
    deadline = time.monotonic() + 60
    while not (value := found()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return value


@pytest.fixture
def allowed(monkeypatch):
    monkeypatch.setattr(helpers, "_allowed", True)
    monkeypatch.setattr(helpers, "headroom", lambda: 2**33)
    monkeypatch.setattr(parallel, "_jobs", 2)
    yield
    helpers.stop()


@pytest.fixture
def helper(allowed):
    """The process id of one that is ready."""
    helpers.start(10, "klgui.core.text")
    found = eventually(lambda: ask(os.getpid))
    eventually(lambda: helpers._pool.idle._value)
    return found


def test_one_fewer_than_the_jobs_start_and_only_for_enough_work_and_memory(allowed, monkeypatch):
    def started(seconds):
        helpers.start(seconds, "klgui.core.text")
        return helpers._pool.size if helpers._pool else 0

    assert started(0.1) == 0
    with parallel.in_this_thread():
        assert started(10) == 0
    for module, name, value in (
        (helpers, "_allowed", False),
        (helpers, "headroom", lambda: 2**29),
        (parallel, "_jobs", 1),
    ):
        with monkeypatch.context() as patch:
            patch.setattr(module, name, value)
            assert started(10) == 0
    assert started(10) == started(10) == 1


def test_an_error_reaches_the_caller_and_the_helper_goes_on(helper):
    with pytest.raises(ValueError, match="no number"):
        ask(int, "no number")
    with pytest.raises(ZeroDivisionError):
        helpers.elsewhere(lambda: 1 / 0, Progress())
    assert eventually(lambda: ask(os.getpid)) == helper != os.getpid()


def test_a_helper_that_dies_loses_nothing_and_is_replaced(helper):
    assert ask(os._exit, 1) is None
    eventually(lambda: not psutil.pid_exists(helper))
    helpers.start(10, "klgui.core.text")
    assert eventually(lambda: ask(os.getpid)) != helper


def test_helpers_end_when_there_has_been_no_work_for_a_while(helper, monkeypatch):
    monkeypatch.setattr(helpers, "_IDLE_SECONDS", 0.05)
    assert ask(os.getpid) == helper
    eventually(lambda: not psutil.pid_exists(helper))


def test_a_cancel_does_not_wait_for_the_helper_or_leave_its_answer_behind(helper):
    progress = Progress()
    timer = threading.Timer(0.1, progress.cancel)
    timer.start()
    with pytest.raises(Cancelled):
        ask(time.sleep, 2, progress=progress)
    timer.join()
    assert ask(os.getpid) is None  # it is still at work
    assert eventually(lambda: ask(os.getpid)) == helper


def test_helpers_read_and_fit_images_to_the_same_bits(helper, tmp_path, monkeypatch):
    random = np.random.default_rng(0)
    for number in range(40):
        pixels = random.integers(0, 256, (40, 30 + number % 3, 4), np.uint8)
        pixels[..., 3] = np.where((np.arange(40) < 9)[:, None] & (number % 4 == 0), 0, 255)
        Image.fromarray(pixels).save(tmp_path / f"{'ab'[number % 2]}__{number}.png")
    (tmp_path / "a__99.png").write_bytes(b"damaged")
    monkeypatch.setattr(cache, "_enabled", False)
    elsewhere, answers = helpers.elsewhere, []

    def counted(*arguments):
        answers.append(found := elsewhere(*arguments))
        return found

    def read():
        memory.forget()
        kept.forget()
        dataset = open_data(DataSource(str(tmp_path)), Progress())
        held = len(kept._rasters)
        encoder = Mixtures(Extractor.of(dataset, {"features": "dct"}), Scaling(100.0), 4, 0)
        sketches = [sample.content.sketch for sample in dataset.samples]
        mixtures = encoder.encode_all(Batch.of_dataset(dataset), Progress())
        return held, dataset.digest, dataset.skipped, dataset.notes, sketches, mixtures.tobytes()

    monkeypatch.setattr(helpers, "elsewhere", counted)
    with_helper = read()
    assert {type(answer) for answer in answers} >= {tuple, np.ndarray}
    helpers.stop()
    assert with_helper == read() and with_helper[0] == 40


def test_a_helper_ignores_the_working_folder_and_ends_with_a_killed_klgui(tmp_path):
    (tmp_path / "pickle.py").write_text("raise SystemExit('imported from the working folder')")
    code = (
        "import os, time\n"
        "from klgui.core import helpers, parallel, progress\n"
        "parallel.set_jobs(2)\n"
        "helpers.headroom = lambda: 2**33\n"
        "helpers.allow()\n"
        "helpers.start(10, 'klgui.core.text')\n"
        "while helpers._pool and not helpers.elsewhere(lambda: os.getpid, progress.Progress()):\n"
        "    time.sleep(0.02)\n"
        "print(helpers._pool.size, flush=True)\n"
        "os._exit(0)"
    )
    # With -P on the command line, the helper would inherit it.
    script = tmp_path / "elsewhere" / "start.py"
    script.parent.mkdir()
    script.write_text(f"if __name__ == '__main__':\n    exec({code!r})")
    # The output ends only when the helper, which shares it, has ended too.
    done = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True, timeout=45)
    assert done.stdout == "1\n" and "working folder" not in done.stderr and "Traceback" not in done.stderr
