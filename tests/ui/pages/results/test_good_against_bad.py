"""From marking a good class on Classify to a model with the threshold that was dragged."""

import pytest
from PySide6.QtCore import Qt

from klgui.figures.chart import Bitmap
from tests.evaluation.test_detection import write_plates
from tests.ui import charts


def run(window, click, settle, choice):
    click(window.page("data").classify_button)
    settle(window.jobs)
    classify = window.page("classify")
    click(classify.choices.buttons[choice])
    settle(window.jobs)
    click(classify.run_button)
    settle(window.jobs)
    return window.page("results")


def test_the_dragged_threshold_goes_into_the_model(window, drop, click, settle, qtbot, tmp_path, monkeypatch):
    write_plates(tmp_path / "plates", {"good": 20, "pit": 5, "stain": 5})
    drop(tmp_path / "plates")
    results = run(window, click, settle, "good")
    assert "of defects, at" in results.heading.finding.text() and results.run.result.classes == (
        "good",
        "not good",
    )
    results.choose_cell(1, 1)
    settle(window.jobs)
    assert len(charts.marks(results.summary.picture, Bitmap)) == 3  # the image, its faint copy and the heat
    click(results.form.buttons["curves"])
    plot = results.curves.plot
    qtbot.waitUntil(lambda: bool(plot.frames))
    qtbot.mouseClick(plot.viewport(), Qt.MouseButton.LeftButton, pos=plot.to_pixels(50, 100).toPoint())
    assert results.curves.false_alarms == pytest.approx(0.5, abs=0.06)
    used = []
    monkeypatch.setattr(
        window.commands, "use_run", lambda run, _: used.append(run.result.description.settings)
    )
    click(results.exports.use_button)
    assert used == [{"normal": "good", "false_alarms": results.curves.false_alarms}]
    window.state.set_tree(window.state.dataset.tree.renamed("good", "fine"))
    (kept,) = window.state.runs
    assert kept.result.classes == ("fine", "not fine") and not window.state.outdated(kept)


def test_two_classes_have_curves_and_no_offer_of_good_ones_alone(window, drop, click, settle, image_folder):
    drop(image_folder)
    results = run(window, click, settle, "measures")
    assert not window.page("classify").choices.buttons["good"].isVisibleTo(window.page("classify"))
    click(results.form.buttons["curves"])
    assert results.curves.detection.auc == 1 and results.curves.false_alarms is None


def test_images_without_labels_can_be_taken_as_all_good(window, drop, click, settle, tmp_path):
    write_plates(tmp_path, {"good": 15})
    for number, path in enumerate(sorted((tmp_path / "good").iterdir())):
        path.rename(path.with_name(f"{number}.jpg"))
    drop(tmp_path / "good")
    window.navigator.go("classify")
    settle(window.jobs)
    classify = window.page("classify")
    click(next(button for button in classify.banner.buttons if "all good" in button.text()))
    settle(window.jobs)
    click(classify.run_button)
    settle(window.jobs)
    assert "false alarms" in window.page("results").heading.finding.text()
