import gc
import threading
from functools import partial

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QCoreApplication, QEvent, QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent

from klgui.data.dataset import DataSource
from klgui.ui.jobs import Jobs
from klgui.ui.log import log_path
from klgui.ui.state import State
from klgui.ui.theme import theme
from klgui.ui.window import Window

PATIENCE_MS = 120_000


def python_threads():
    # Qt's own workers appear as dummies, and are waited for by `Jobs.close`.
    return {thread for thread in threading.enumerate() if not isinstance(thread, threading._DummyThread)}


@pytest.fixture(autouse=True)
def tidy_application(qapp, tmp_path_factory, monkeypatch):
    """As in the app, garbage is collected on this thread alone. A leaked thread or a logged error fails."""
    monkeypatch.setenv("KLGUI_HOME", str(tmp_path_factory.mktemp("home")))
    theme.install()
    before = python_threads()
    gc.disable()
    yield
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect(1)
    gc.enable()
    theme.set_mode("system")
    theme.set_scale(1.0)
    for thread in python_threads() - before:
        thread.join(20)
    assert python_threads() <= before
    assert not log_path().exists(), log_path().read_text()


@pytest.fixture
def qtbot(qtbot):
    """pytest-qt's five seconds are too few on a busy machine."""
    qtbot.waitUntil = partial(qtbot.waitUntil, timeout=PATIENCE_MS)
    return qtbot


@pytest.fixture
def state():
    return State()


@pytest.fixture
def jobs():
    jobs = Jobs()
    yield jobs
    jobs.close()


@pytest.fixture
def window(qtbot):
    window = Window()
    qtbot.addWidget(window)
    window.resize(1280, 720)
    window.show()
    yield window
    window.jobs.close()


@pytest.fixture
def settle(qtbot):
    """settle(jobs) waits until no job runs and none is about to start."""

    def settle(jobs):
        while True:
            qtbot.waitUntil(lambda: not jobs.busy())
            for _ in range(4):
                qtbot.wait(5)
            if not jobs.busy():
                return

    return settle


@pytest.fixture
def click(qtbot):
    """click(widget, point=None) with the left button, on a widget that a user could click."""

    def click(widget, point=None, modifier=Qt.KeyboardModifier.NoModifier):
        assert widget.isVisible() and widget.isEnabled()
        qtbot.mouseClick(widget, Qt.MouseButton.LeftButton, modifier, point or widget.rect().center())

    return click


@pytest.fixture
def open_in_window(window, settle):
    """open_in_window(location, **fields of DataSource) returns the window once it has read the data."""

    def open_in_window(location, **fields):
        window.opener.open(DataSource(str(location), **fields))
        settle(window.jobs)
        return window

    return open_in_window


@pytest.fixture
def drop(window, settle):
    """drop(*paths) drags files onto the window, or `onto` another."""

    def drop(*paths, onto=window):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(path) for path in paths])
        how = Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
        for kind in (QDragEnterEvent, QDropEvent):
            QCoreApplication.sendEvent(onto, kind(QPointF(400, 300), *how))
        settle(window.jobs)

    return drop


@pytest.fixture
def track_file(tmp_path):
    """A table of 24 tracks in three classes that differ in speed; the two quicker ones share a parent."""
    random, lines = np.random.default_rng(0), ["sample,label,subject,time,x,y"]
    for number in range(24):
        label, speed = [("slow", 0.5), ("quick/jog", 2.0), ("quick/sprint", 5.0)][number % 3]
        path = np.cumsum(random.normal((speed, 0), 0.1, (20, 2)), axis=0)
        lines += [f"t{number},{label},s{number // 3},{t},{x:.3f},{y:.3f}" for t, (x, y) in enumerate(path)]
    file = tmp_path / "walks.csv"
    file.write_text("\n".join(lines))
    return file


@pytest.fixture
def image_folder(tmp_path):
    """Six noisy images in each of the classes dark and light."""
    random = np.random.default_rng(0)
    for label, level in (("dark", 40), ("light", 160)):
        (tmp_path / "photos" / label).mkdir(parents=True)
        for number in range(6):
            pixels = random.integers(level, level + 50, (24, 24, 3), np.uint8)
            Image.fromarray(pixels).save(tmp_path / "photos" / label / f"{number}.png")
    return tmp_path / "photos"
