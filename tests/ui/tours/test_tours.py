from dataclasses import replace

import pytest
from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction

from klgui.data.demos import DEMOS
from klgui.ui.services import data_opener as opener
from klgui.ui.shell.presentation import scale_for
from klgui.ui.theme import theme
from klgui.ui.tools.playground.pane import PlaygroundWindow
from klgui.ui.tours import tour as tour_module
from klgui.ui.tours.script import tours
from klgui.ui.tours.tour import Tour


@pytest.fixture
def begin(qtbot, window, click, monkeypatch):
    monkeypatch.setattr(tour_module, "_BEAT_MS", 15)
    read = opener.read

    def read_fewer(source, progress):
        dataset = read(source, progress)
        return replace(dataset, samples=dataset.samples[:: max(len(dataset.samples) // 140, 1)])

    monkeypatch.setattr(opener, "read", read_fewer)

    def begin(demo):
        click(window.page("welcome").tours[demo])
        return window.findChild(Tour)

    return begin


def action(window, caption):
    return next(each for each in window.findChildren(QAction) if each.text().replace("&", "") == caption)


@pytest.mark.parametrize("demo", DEMOS)
def test_a_tour_reaches_its_end_and_the_results_bear_out_its_words(qtbot, window, begin, click, demo):
    tour = begin(demo)
    assert 5 <= len(tours()[demo]) <= 7
    for step in tours()[demo]:
        qtbot.waitUntil(lambda: tour.next_button.isEnabled() and tour.ring.isVisible())
        assert step.title in tour.title.text() and tour.missed == []
        assert window.size().toTuple() == (1280, 720)
        click(tour.next_button)
    assert not tour.isVisible()
    scores = {}
    for run in window.state.runs:
        scores.setdefault(run.result.description.method, []).append(run.result.balanced_accuracy)
    if demo == "pairs":
        assert {name: len(found) for name, found in scores.items()} == {"js": 2}
    elif demo == "objects":
        assert scores["kl-svm"] > scores["rbf-svm"] and scores["kl-svm"][0] > scores["js"][0] + 0.3
        qtbot.waitUntil(
            lambda: "occlusion" in window.state.sweeps and bool(window.state.sweeps["occlusion"].runs)
        )
    else:
        assert 0.1 < scores["js"][0] < 0.35 and scores["rbf-svm"][0] > 0.8


def test_back_repeats_a_step_and_escape_leaves_the_window_as_it_is(qtbot, window, begin, click):
    tour = begin("digits")
    for control, page in (
        (tour.next_button, "explore"),
        (tour.back_button, "data"),
        (tour.next_button, "explore"),
    ):
        qtbot.waitUntil(tour.next_button.isEnabled)
        click(control)
        qtbot.waitUntil(lambda page=page: window.navigator.step == page)
    window.activateWindow()
    qtbot.waitUntil(window.isActiveWindow)
    qtbot.keyClick(window, Qt.Key.Key_Escape)
    qtbot.waitUntil(lambda: window.findChild(Tour) is None)
    assert window.navigator.step == "explore"


def test_other_data_ends_a_tour(qtbot, window, open_in_window, track_file):
    action(window, DEMOS["digits"].title).trigger()
    qtbot.waitUntil(window.findChild(Tour).next_button.isEnabled)
    open_in_window(track_file)
    qtbot.waitUntil(lambda: window.findChild(Tour) is None)
    assert window.state.dataset.kind == "tracks"


def test_the_playground_opens_with_nothing_loaded_and_in_large_type(qtbot, window, click):
    click(window.page("welcome").playground_button)
    action(window, "Playground").trigger()
    (opened,) = window.findChildren(PlaygroundWindow)
    assert window.state.dataset is None and opened.playground.readout.grid.responses
    usual = opened.playground.heading.finding.fontMetrics().height()
    theme.set_scale(scale_for(QSize(1280, 720)))
    qtbot.wait(30)
    assert opened.playground.heading.finding.fontMetrics().height() > 1.1 * usual
    assert opened.width() <= 1280 and opened.height() <= 720
