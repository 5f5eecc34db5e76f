import csv

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPoint, QPointF, Qt

from klgui.core.progress import Progress
from klgui.models.training import train
from klgui.ui.pages.data.dialogs import CutDialog
from klgui.ui.pages.results.page import ResultsPage
from klgui.ui.tools.predict.window import PredictionWindow
from tests.data.pieces.recordings import people, read, rows, write
from tests.storage.examples import finished
from tests.synthetic import described
from tests.ui import charts


@pytest.fixture
def with_pieces(open_in_window, settle):
    """with_pieces(location, **settings) returns the window, showing a run on those pieces."""

    def with_pieces(location, **settings):
        window = open_in_window(location, settings=settings)
        window.state.set_runs([finished(window.state.dataset, "gauss-svm", split="grouped:2")])
        window.navigator.go("results")
        settle(window.jobs)
        return window

    return with_pieces


def at(plot, band, row, time):
    return plot.box_of(band, row, time, time).center().toPoint() + QPoint(1, 0)


def test_changing_labels_are_offered_a_cut_and_a_stretch_is_selected(
    open_in_window, click, settle, qtbot, tmp_path
):
    window = open_in_window(people(tmp_path / "people"))
    page, state = window.page("data"), window.state
    assert page.shown.value() == "timeline" and not page.classify_button.isEnabled()
    assert [each.text() for each in page.question.buttons] == [
        "Cut into windows of 1.5 time units",
        "Another length…",
    ]
    click(page.question.buttons[0])
    settle(window.jobs)
    view = page.view("timeline")
    assert page.heading.finding.text() == "4 recordings, cut into 104 windows"

    click(view.cut_button)
    dialog = window.findChild(CutDialog)
    for text, outcome in (("50", "longer than every recording"), ("2", "This gives 80 windows.")):
        dialog.form.fields["window"].selectAll()
        qtbot.keyClicks(dialog.form.fields["window"], text)
        assert outcome in dialog.outcome.text() and dialog.apply_button.isEnabled() == (text == "2")
    click(dialog.apply_button)
    settle(window.jobs)

    def selected():
        return [(s.piece.source, s.piece.start) for s in (state.dataset.samples[i] for i in state.selection)]

    plot = view.plot
    click(plot, at(plot, 2, "truth", 28))
    assert selected() == [("p2.csv", start) for start in (26, 28, 30)]
    qtbot.keyClick(plot, Qt.Key.Key_Right)
    assert selected() == [("p2.csv", 32)]
    qtbot.mousePress(plot, Qt.MouseButton.LeftButton, pos=at(plot, 2, "truth", 9))
    qtbot.mouseMove(plot, at(plot, 2, "truth", 13))
    qtbot.mouseRelease(plot, Qt.MouseButton.LeftButton, pos=at(plot, 2, "truth", 13))
    assert selected() == [("p2.csv", start) for start in (8, 10, 12)]

    state.set_runs([finished(state.dataset, "gauss-svm", split="grouped:2")])
    settle(window.jobs)
    click(plot, at(plot, 2, "predicted", 28))
    settle(window.jobs)
    assert view.stretch.sentence.text() == "run: all 3 windows were right."
    click(view.stretch.summary.more)
    assert view.why.isVisible() and view.why.explainer.title.endswith("looked like run")


def test_images_are_cut_from_the_side_bar(open_in_window, image_folder, click, settle):
    window = open_in_window(image_folder)
    click(window.page("data").changes.toggle)
    click(window.page("data").tile_button)
    click(window.findChild(CutDialog).apply_button)
    settle(window.jobs)
    assert window.state.dataset.size_in_words == "48 tiles in 2 classes"


def test_a_stretch_of_the_results_opens_its_why(with_pieces, click, settle, tmp_path):
    window = with_pieces(people(tmp_path / "people"), window=2)
    page = window.findChild(ResultsPage)
    click(page.form.buttons["timeline"])
    plot = page.timeline.plot
    click(plot, at(plot, 1, "predicted", 18))
    settle(window.jobs)
    assert page.timeline.stretch.title.text() == "p1.csv, 14 to 24 time units"
    assert page.timeline.stretch.sentence.text() == "walk: all 5 windows were right."
    click(page.timeline.stretch.summary.more)
    piece = page.why.explainer.case.sample.piece
    assert page.why.isVisible() and piece.source == "p1.csv" and 14 <= piece.start < 24
    click(page.back_button)
    wide = plot.box_of(1, "truth", 14, 24).width()
    click(page.timeline.timeline.zoom_in)
    assert plot.box_of(1, "truth", 14, 24).width() == pytest.approx(1.6 * wide)
    click(page.form.buttons["matrix"])
    assert page.matrices.isVisible() and not plot.isVisible()


def test_new_recordings_get_bouts_that_can_be_saved(with_pieces, click, settle, drop, choose_file, tmp_path):
    window = with_pieces(people(tmp_path / "people"), window=2)
    click(window.findChild(ResultsPage).exports.use_button)
    settle(window.jobs)
    labelling, body = window.findChild(PredictionWindow), rows(8, [("run", 0, 10), ("rest", 10, 30)])
    files = [write(tmp_path / name, "time,activity,sway,bounce", body) for name in ("a.csv", "b.csv")]
    drop(*files, onto=labelling)
    pane = labelling.pieces
    assert dict(charts.table(pane.times.shares)) == {"rest": 40, "run": 20, "walk": 0}
    click(pane.plot, at(pane.plot, 1, "predicted", 5))
    settle(window.jobs)
    assert labelling.why.explainer.title.startswith("Why b.csv @")
    assert labelling.why.explainer.title.endswith("looked like run")
    choose_file(tmp_path / "bouts.csv")
    click(pane.bouts_button)
    saved = list(csv.reader((tmp_path / "bouts.csv").read_text("utf-8-sig").splitlines()))
    assert saved[-1] == ["b.csv", "rest", "10.0", "30.0", "20.0", "model"]
    click(pane.stretch.summary.more)
    assert labelling.why.isVisible()


def test_a_model_of_tiles_shows_a_map(with_pieces, image_folder, click, settle, drop, choose_file, tmp_path):
    window = with_pieces(image_folder, tile=12)
    assert not window.findChild(ResultsPage).form.buttons["timeline"].isVisible()
    click(window.findChild(ResultsPage).exports.use_button)
    settle(window.jobs)
    pixels = np.random.default_rng(1).integers(40, 90, (24, 48, 3), np.uint8)
    pixels[:, 36:] += 120
    Image.fromarray(pixels).save(tmp_path / "new.png")
    drop(tmp_path / "new.png", onto=(labelling := window.findChild(PredictionWindow)))
    pane = labelling.pieces
    assert dict(charts.table(pane.shares)) == {"dark": 6, "light": 2}
    click(pane.plot.viewport(), pane.plot.to_pixels(42, 18).toPoint())
    settle(window.jobs)
    assert labelling.why.explainer.title == "Why new.png @ x36-48 y12-24 looked like light"
    choose_file(tmp_path / "map.png")
    click(pane.save_button)
    assert Image.open(tmp_path / "map.png").height > 24


def test_a_model_of_frames_speaks_of_frames_with_no_data_open(window, settle, tmp_path):
    for name, seed in (("old/a", 0), ("old/b", 1), ("new", 2)):
        body = [[round(10 * time), *rest] for time, *rest in rows(seed)]
        write(tmp_path / f"{name}.csv", "frame,activity,sway,bounce", body)
    data = read(tmp_path / "old", window=20)
    shown = PredictionWindow(window.context, None, train(described(data, "js"), data, Progress()))
    shown.show()
    shown.open_paths([str(tmp_path / "new.csv")])
    settle(window.jobs)
    pane = shown.pieces
    assert pane.plot.tip(QPointF(at(pane.plot, 0, "predicted", 50))).endswith(" frames")
    assert next(iter(pane.plot.chart().table()))[-1] == "end (frame)"
    assert next(iter(pane.times.shares.chart.table())) == ("class", "time (frame)")
    assert next(shown.found.bouts.rows())[2:5] == ["start (frame)", "end (frame)", "duration (frame)"]
    assert shown.why.explainer.units.time == (1, "frames")
    shown.close()
