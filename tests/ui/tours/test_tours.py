from dataclasses import replace

import pytest
from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction

from klgui.data.demos import DEMOS
from klgui.ui import tours as tour_module
from klgui.ui.services import data_opener as opener
from klgui.ui.shell.top_bar import scale_for
from klgui.ui.theme import theme
from klgui.ui.tools.playground.pane import Playground
from klgui.ui.tours import Tour, filled, tours
from tests.ui.clipping import clipped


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
def test_a_tour_reaches_its_end_in_large_type_and_the_results_bear_out_its_words(
    qtbot, window, begin, click, demo
):
    theme.set_scale(scale_for(QSize(1280, 720)))
    for bar in (window.menuBar(), window.statusBar()):
        bar.hide()
    tour, said = begin(demo), ""
    assert len(tours()[demo]) == {"pairs": 10, "objects": 7, "digits": 6, "parts": 3, "crowd": 4}[demo]
    for step in tours()[demo]:
        qtbot.waitUntil(lambda: tour.next_button.isEnabled() and tour.ring.isVisible())
        assert step.title in tour.title.text() and tour.missed == []
        qtbot.waitUntil(lambda: clipped(window) == [])  # once the new text is laid out
        assert window.size().toTuple() == (1280, 720)
        if step.point == "Accuracy against occlusion":
            qtbot.waitUntil(
                lambda: "occlusion" in window.state.sweeps and bool(window.state.sweeps["occlusion"].runs)
            )
        said += tour.text.text()
        click(tour.next_button)
    assert not tour.isVisible() and "{" not in said and "not there" not in said
    scores = {}
    for run in window.state.runs:
        scores.setdefault(run.result.description.method, []).append(run.result.balanced_accuracy)
        assert f"{run.result.balanced_accuracy:.1%}" in said
    if demo == "pairs":
        assert {name: len(found) for name, found in scores.items()} == {"kl": 1, "js": 2, "emd": 1}
        assert "Guessing gives 25%" in said
    elif demo == "objects":
        assert scores["kl-svm"] > scores["rbf-svm"]
    elif demo in ("parts", "crowd"):
        assert [found[0] > {"parts": 0.9, "crowd": 0.7}[demo] for found in scores.values()] == [True]
    else:
        assert 0.1 < scores["js"][0] < 0.35 and scores["auto"][0] > 0.8


def test_a_text_names_no_figure_of_a_run_that_is_gone(state):
    assert "not there" in filled("JS gets {js}.", state)


def test_back_repeats_a_step_and_escape_leaves_the_window_as_it_is(qtbot, window, begin, click):
    tour = begin("digits")
    for control, exploring in ((tour.next_button, True), (tour.back_button, False), (tour.next_button, True)):
        qtbot.waitUntil(tour.next_button.isEnabled)
        click(control)
        qtbot.waitUntil(lambda exploring=exploring: window.top_bar.steps["explore"].isChecked() == exploring)
        assert window.page("data").isVisible() != exploring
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
    (opened,) = (one for one in window.findChildren(Playground) if one.isVisible())
    assert window.state.dataset is None and opened.readout.responses
    usual = opened.heading.finding.fontMetrics().height()
    theme.set_scale(scale_for(QSize(1280, 720)))
    qtbot.wait(30)
    assert opened.heading.finding.fontMetrics().height() > 1.1 * usual
    assert opened.width() <= 1280 and opened.height() <= 720
    window.presentation.action.trigger()
    assert window.isFullScreen() and opened.isVisible() and opened.window() is window
