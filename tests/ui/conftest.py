import gc
import threading
from functools import partial
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QCoreApplication, QEvent, QMimeData, QPointF, Qt, QTimer, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit, QListView, QMenu, QMessageBox, QWidget

from klgui.core.progress import Progress
from klgui.data.dataset import DataSource
from klgui.features.pretrained import weights
from klgui.figures.page import Page
from klgui.ui.app import create_window
from klgui.ui.context.app_context import AppContext
from klgui.ui.log import log_path
from klgui.ui.theme import theme
from tests.storage.examples import finished

PATIENCE_MS = 120_000


def python_threads():
    # Qt's own workers appear as dummies, and are waited for by `Jobs.close`.
    return {thread for thread in threading.enumerate() if not isinstance(thread, threading._DummyThread)}


@pytest.fixture(autouse=True)
def tidy_application(qapp, tmp_path_factory, monkeypatch):
    """As in the app, garbage is collected on this thread alone. A leaked thread or a logged error fails."""
    monkeypatch.setenv("KLGUI_HOME", str(tmp_path_factory.mktemp("home")))
    monkeypatch.setattr(weights, "_downloads_allowed", True)  # put back after the window turns it off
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
def context(qtbot):
    """For a part of the window by itself."""
    holder = QWidget()
    qtbot.addWidget(holder)
    context = AppContext.within(holder)
    yield context
    context.jobs.close()


@pytest.fixture
def state(context):
    return context.state


@pytest.fixture
def jobs(context):
    return context.jobs


@pytest.fixture
def window(qtbot):
    window = create_window()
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
        window.commands.open(DataSource(str(location), **fields))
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


@pytest.fixture
def choose_file(qtbot, qapp):
    """choose_file(path) types the path into the next file dialog."""
    timer, wanted = QTimer(interval=10), []

    def answer():
        if wanted and isinstance(dialog := QApplication.activeModalWidget(), QFileDialog):
            dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)
            dialog.findChild(QListView, "listView").clearSelection()
            dialog.findChild(QLineEdit, "fileNameEdit").setText(str(wanted.pop(0)))
            dialog.accept()

    timer.timeout.connect(answer)
    timer.start()
    yield wanted.append
    timer.stop()
    assert not wanted


@pytest.fixture
def as_svg():
    """as_svg(exporter) gives its figure as the root of an SVG."""
    from klgui.figures.rendering import render

    return lambda exporter: ElementTree.fromstring(render(exporter.chart(), Page(), "svg", Progress()).data)


@pytest.fixture
def pick(click, settle, window):
    """pick("Save project") clicks that entry of the File menu, or of another `menu`."""

    def pick(caption, menu=None):
        menu = menu or next(menu for menu in window.findChildren(QMenu) if menu.title() == "&File")
        menu.popup(window.pos())
        action = next(action for action in menu.actions() if action.text().replace("&", "") == caption)
        assert action.isEnabled()
        click(menu, menu.actionGeometry(action).center())
        settle(window.jobs)

    return pick


@pytest.fixture
def answer(click, settle, qtbot):
    """answer(window, caption) clicks a button of the question that it is asking, and returns the question."""

    def answer(window, caption):
        qtbot.waitUntil(lambda: any(box.isVisible() for box in window.findChildren(QMessageBox)))
        (box,) = (box for box in window.findChildren(QMessageBox) if box.isVisible())
        question = box.text()
        click(next(button for button in box.buttons() if button.text() == caption))
        settle(window.jobs)
        return question

    return answer


@pytest.fixture
def with_run(open_in_window, settle):
    """with_run(location) returns the window, showing a finished run on that data."""

    def with_run(location, method="js"):
        window = open_in_window(location)
        window.state.set_runs([*window.state.runs, finished(window.state.dataset, method)])
        window.navigator.go("results")
        settle(window.jobs)
        return window

    return with_run
