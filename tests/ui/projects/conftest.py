import pytest
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit, QListView, QMenu, QMessageBox

from tests.storage.examples import finished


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
        window.go("results")
        settle(window.jobs)
        return window

    return with_run
