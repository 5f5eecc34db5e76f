from PySide6.QtCore import QSize, Qt

from klgui.ui.app import create_window
from klgui.ui.shell.presentation import scale_for
from klgui.ui.theme import theme


def test_type_grows_with_the_screen_and_never_shrinks():
    scales = [scale_for(QSize(*size)) for size in ((800, 600), (1280, 720), (1280, 1024), (1920, 1080))]
    assert scales == [1.0, 1.15, 1.15, 1.73]


def test_f5_fills_the_screen_keeps_the_shortcuts_and_leaves_again(
    qtbot, window, open_in_window, track_file, click
):
    open_in_window(track_file)
    window.activateWindow()
    qtbot.waitUntil(window.isActiveWindow)
    qtbot.keyClick(window, Qt.Key.Key_F5)
    assert window.isFullScreen() and not (window.menuBar().isVisible() or window.statusBar().isVisible())
    qtbot.keyClick(window, Qt.Key.Key_3, Qt.KeyboardModifier.ControlModifier)
    assert window.navigator.step == "classify"
    qtbot.waitUntil(window.presentation.leave_button.isVisible)
    click(window.presentation.leave_button)
    assert not window.isFullScreen() and window.menuBar().isVisible() and theme.scale == 1


def test_the_first_window_leaves_room_for_its_frame(qtbot):
    window = create_window()
    qtbot.addWidget(window)
    room = window.screen().availableSize() - window.size()
    assert room.width() >= 16 and room.height() >= 48
    window.jobs.close()
