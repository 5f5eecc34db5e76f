import gc
import threading

import pytest
from PySide6.QtCore import QCoreApplication, QEvent, Qt

from klgui.data.dataset import DataSource
from klgui.ui.jobs import Jobs
from klgui.ui.log import log_path
from klgui.ui.state import State
from klgui.ui.theme import theme
from klgui.ui.window import Window

PATIENCE_MS = 60_000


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
        thread.join(2)
    assert python_threads() <= before
    assert not log_path().exists(), log_path().read_text()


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
            qtbot.waitUntil(lambda: not jobs.busy(), timeout=PATIENCE_MS)
            qtbot.wait(20)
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
