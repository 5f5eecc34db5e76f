from klgui.core.progress import Progress
from klgui.features.extractor import Extractor
from klgui.storage.command import arguments
from klgui.storage.report.prose import methods_paragraph
from klgui.ui.pages.data.cards import FactCards
from klgui.ui.pages.data.dialogs import MeasureDialog
from tests.storage.examples import finished


def test_a_measure_is_tried_as_it_is_typed_and_then_added(open_in_window, track_file, click, settle, qtbot):
    window = open_in_window(track_file)
    click(window.findChild(FactCards).add_measure)
    dialog = window.findChild(MeasureDialog)
    qtbot.keyClicks(dialog.formula, "2 * sped")
    qtbot.waitUntil(dialog.problem.isVisible)
    assert not dialog.apply_button.isEnabled()
    dialog.formula.clear()
    qtbot.keyClicks(dialog.formula, "2 * speed")
    qtbot.waitUntil(dialog.apply_button.isEnabled)
    assert "median" in dialog.preview.text()
    click(dialog.apply_button)
    settle(window.jobs)
    dataset = window.state.dataset
    bag = Extractor.of(dataset, {}).bag(dataset.samples[0].content)
    assert (bag[:, 3] == 2 * bag[:, 0]).all()


def test_a_run_tells_of_its_formulas(open_in_window, track_file):
    dataset = open_in_window(track_file, settings={"derive": "twice=2 * speed"}).state.dataset
    run = finished(dataset, "js")
    assert "--derive twice=2 * speed" in " ".join(arguments(run, Progress()))
    assert "twice = 2 * speed" in methods_paragraph(run)
