from PySide6.QtCore import QSize, Qt

from klgui.evaluation.experiment import Experiment
from klgui.ui.app import create_window
from klgui.ui.shell.top_bar import scale_for
from klgui.ui.theme import theme
from tests.ui.clipping import clipped


def test_type_grows_with_the_screen_and_never_shrinks():
    scales = [scale_for(QSize(*size)) for size in ((800, 600), (1280, 720), (1280, 1024), (1920, 1080))]
    assert scales == [1.0, 1.15, 1.15, 1.73]


def test_f5_fills_the_screen_keeps_the_shortcuts_and_leaves_again(
    qtbot, window, open_in_window, track_file, click, settle
):
    open_in_window(track_file)
    window.activateWindow()
    qtbot.waitUntil(window.isActiveWindow)
    qtbot.keyClick(window, Qt.Key.Key_F5)
    assert window.isFullScreen() and not (window.menuBar().isVisible() or window.statusBar().isVisible())
    qtbot.keyClick(window, Qt.Key.Key_3, Qt.KeyboardModifier.ControlModifier)
    assert window.navigator.step == "classify"
    settle(window.jobs)  # while the page works, Cancel stands in that button's place
    click(window.presentation.leave_button)
    assert not window.isFullScreen() and window.menuBar().isVisible() and theme.scale == 1


def test_no_page_widens_the_window_or_clips_a_control_in_large_type(
    window, open_in_window, track_file, click, settle
):
    def check(*buttons):
        for button in buttons:
            click(button)
            settle(window.jobs)
            assert window.size().toTuple() == (1280, 720) and clipped(window) == [], button.text()

    theme.set_scale(scale_for(QSize(1280, 720)))
    for bar in (window.menuBar(), window.statusBar()):
        bar.hide()
    steps = open_in_window(track_file).top_bar.steps
    window.state.set_experiment(Experiment(["js"], mode="hierarchical"))
    check(*window.page("data").shown.buttons.values(), steps["explore"])
    for tab in window.page("explore").tabs.values():
        tab.click()  # as the menu does, for those that have no tab until then
        settle(window.jobs)
        check(tab)
    check(steps["classify"])
    check(window.page("classify").run_button)
    assert window.page("results").matrices.stage_list.count() > 1


def test_the_first_window_leaves_room_for_its_frame(qtbot):
    window = create_window()
    qtbot.addWidget(window)
    room = window.screen().availableSize() - window.size()
    assert room.width() >= 16 and room.height() >= 48
    window.jobs.close()
