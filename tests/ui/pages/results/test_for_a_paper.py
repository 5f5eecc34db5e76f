import pytest
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QGuiApplication
from PySide6.QtWidgets import QApplication, QColorDialog

from klgui.evaluation.experiment import Experiment
from klgui.figures.page import Page
from klgui.ui.widgets.figure_dialog import FigureDialog


@pytest.fixture
def page(show_runs, runs_on, track_file):
    return show_runs(runs_on(track_file, "js+", "emd", split="grouped:2"))


def test_the_dialog_previews_and_saves_at_the_size_that_is_set(
    page, window, pick, click, qtbot, choose_file, tmp_path, monkeypatch
):
    for name, value in (("_last", Page()), ("_last_format", "pdf")):
        monkeypatch.setattr(FigureDialog, name, value)
    pick("Stage matrices in their tree…", window.top_bar.export_menu)
    dialog = window.findChild(FigureDialog)
    qtbot.waitUntil(lambda: dialog.size_line.text().startswith("180 ×"))
    wide = dialog.preview.image
    click(dialog.columns.buttons["one"])
    qtbot.waitUntil(lambda: dialog.size_line.text().startswith("85 ×"))
    assert dialog.preview.image.height() > wide.height() > 0
    click(dialog.caption_button)
    assert "2-fold cross-validation over whole groups" in QGuiApplication.clipboard().text()
    for box, typed in ((dialog.millimetres, "127"), (dialog.dpi, "100")):
        box.selectAll()
        qtbot.keyClicks(box, typed)
    click(dialog.format.buttons["png"])
    choose_file(tmp_path / "stages.png")
    with qtbot.waitSignal(dialog.accepted, timeout=60_000):
        click(dialog.save_button)
    assert Image.open(tmp_path / "stages.png").width == 500 and FigureDialog.last_page().dpi == 100


def test_the_leaderboard_gives_stages_and_is_removed_from_by_its_own_menu_alone(page, window, pick, qtbot):
    board = page.leaderboard
    assert "stage 1 100.0%, stage 2 (quick) 100.0%" in board.tip_at(board.box_of(0).center())
    assert not any("Remove" in action.text() for action in board.exporter.menu.actions())
    pick("Copy table", board.exporter.menu)
    copied = QGuiApplication.clipboard().mimeData()
    assert "<table" in copied.html() and "\t100.0\t" in copied.text()
    QGuiApplication.clipboard().clear()
    board.customContextMenuRequested.emit(board.rect().center())
    pick("Remove the selected run", QApplication.activePopupWidget())
    assert [run.result.description.method for run in window.state.runs] == ["emd"]


def test_run_again_runs_the_outdated_runs_whatever_classify_has_ticked(page, window, click, settle):
    state = window.state
    state.set_experiment(Experiment([]))
    state.set_tree(state.dataset.tree.switched("quick/jog", False))
    settle(window.jobs)
    click(page.banner.buttons[0])
    settle(window.jobs)
    fresh = [row.result for row in page.leaderboard.board if not row.outdated]
    assert sorted(result.description.method for result in fresh) == ["emd", "js"]
    assert page.isVisible() and page.run.result in fresh and len(page.run.result.classes) == 2

    click(
        page.leaderboard.viewport(),
        page.leaderboard.box_of(2).center().toPoint(),
        Qt.KeyboardModifier.NoModifier,
    )
    click(page.banner.buttons[0])
    assert "already has that run" in window.banner.text() and len(state.runs) == 4


def test_labels_range_and_colours_that_are_set_reach_the_saved_figure(
    page, window, pick, click, qtbot, choose_file, tmp_path, monkeypatch
):
    for name, value in (("_last", Page()), ("_last_format", "svg")):
        monkeypatch.setattr(FigureDialog, name, value)
    monkeypatch.setattr(QColorDialog, "getColor", lambda *_: QColor("#12ab34"))
    pick("Save figure…", page.leaderboard.exporter.menu)
    dialog = window.findChild(FigureDialog)
    editor = dialog.editor
    for box, typed in zip((editor.label, *editor.ends), ("Hits & misses", "0", "500"), strict=True):
        box.selectAll()
        qtbot.keyClicks(box, typed)
    qtbot.keyClick(editor.part, Qt.Key.Key_End)
    click(editor.colour)
    choose_file(tmp_path / "scores.svg")
    with qtbot.waitSignal(dialog.accepted, timeout=60_000):
        click(dialog.save_button)
    saved = (tmp_path / "scores.svg").read_text()
    assert all(part in saved for part in (">Hits &amp; misses<", ">400<", "#12ab34"))
    assert "Balanced accuracy (%)" not in saved
