import shutil
import threading

import pytest
from PySide6.QtWidgets import QMessageBox

from klgui.__main__ import main
from klgui.core.errors import KlguiError
from klgui.data.dataset import DataSource
from klgui.evaluation.experiment import Experiment
from klgui.evaluation.run import Trial
from klgui.storage.project import saving
from klgui.storage.project.file import read_project
from klgui.ui.app import create_window
from klgui.ui.context.settings import recent_sources
from klgui.ui.context.state import Side
from klgui.ui.services import project_controller
from klgui.ui.tools.predict.window import PredictionWindow
from klgui.ui.widgets.dialogs import save_as


@pytest.fixture(autouse=True)
def quick_autosave(monkeypatch):
    monkeypatch.setattr(project_controller, "AUTOSAVE_MS", 0)


@pytest.fixture
def project(with_run, track_file, pick, choose_file, tmp_path):
    """Saved from the window, which is then empty again."""
    window = with_run(track_file)
    for step in ("explore", "classify", "results"):
        window.navigator.go(step)
    window.state.set_sides(a=Side("slow"), b=Side("quick"))
    window.page("results").matrices.views.buttons["counts"].click()
    assert "not saved" in window.windowTitle()
    choose_file(tmp_path / "study")
    pick("Save project")
    assert window.windowTitle() == "study.klgui – klgui"
    pick("Close data")
    assert window.state.dataset is None
    return tmp_path / "study.klgui"


def test_a_dropped_project_shows_its_view_and_results_without_running(project, window, drop, monkeypatch):
    monkeypatch.setattr(Trial, "steps", None)
    drop(project)
    page = window.page("results")
    assert (window.navigator.step, page.shown.view) == ("results", "counts")
    assert (window.state.a, window.state.b) == (Side("slow"), Side("quick"))
    assert page.matrix.confusion.counts.sum() == 24 and not window.state.outdated(page.run)
    assert not window.project.unsaved and recent_sources()[0].location == str(project)


def test_results_show_without_the_data_and_it_can_be_relinked(
    project, window, drop, track_file, image_folder, choose_file, click, settle, pick
):
    moved = track_file.rename(track_file.with_name("moved.csv"))
    drop(project)
    assert "could not be read" in window.banner.text()
    assert window.page("results").matrix.confusion.counts.sum() == 24
    assert [step for step, button in window.top_bar.steps.items() if button.isEnabled()] == ["results"]
    choose_file(image_folder / "dark" / "0.png")
    click(window.banner.buttons[0])
    settle(window.jobs)
    assert window.banner.text() and not window.state.has_data
    choose_file(moved)
    pick("Locate the data…")
    assert window.state.has_data and not window.banner.text() and window.project.unsaved
    pick("Save project")
    assert read_project(project).data[0].plan.source.location == str(moved)


def test_changed_data_is_announced_and_outdates_the_runs(project, window, drop, track_file, click):
    track_file.write_text("\n".join(track_file.read_text().splitlines()[:-20]))
    drop(project)
    assert "walks: 1 sample removed" in window.banner.text()
    assert window.state.outdated(window.state.runs[0]).code == "data_changed"
    click(window.banner.buttons[0])
    assert not window.state.runs


def test_included_data_stays_included(with_run, image_folder, pick, choose_file, drop, tmp_path):
    window = with_run(image_folder)
    choose_file(tmp_path / "first")
    pick("Save and include the data…")
    shutil.rmtree(image_folder)
    drop(tmp_path / "first.klgui")
    assert window.state.has_data and not window.banner.text()
    choose_file(tmp_path / "second")
    pick("Save project as…")
    assert [place.included for place in read_project(tmp_path / "second.klgui").places.values()] == [
        "data/0/photos"
    ]


def test_a_damaged_project_leaves_what_is_open(project, open_in_window, image_folder, drop):
    window = open_in_window(image_folder)
    project.write_bytes(project.read_bytes()[:-40])
    drop(project)
    assert "is damaged" in window.banner.text() and window.state.dataset.name == "photos"


def test_unsaved_work_is_asked_about_before_it_goes(with_run, track_file, answer, choose_file, tmp_path):
    window = with_run(track_file)
    window.commands.open(DataSource("demo:digits"))
    assert "1 run" in answer(window, "Cancel") and window.state.runs
    window.close()
    answer(window, "Cancel")
    assert window.isVisible()
    window.close()
    choose_file(tmp_path / "kept")
    answer(window, "Save")
    assert not window.isVisible() and len(read_project(tmp_path / "kept.klgui").runs) == 1
    assert window.project.autosave.file is None


def test_a_failed_save_does_not_close_the_window(project, window, drop, answer):
    drop(project)
    window.state.set_tree(window.state.dataset.tree.renamed("slow", "idle"))
    project.unlink()
    project.mkdir()
    window.close()
    answer(window, "Save")
    assert window.isVisible() and "Could not write" in window.banner.text()
    window.close()
    answer(window, "Don't save")
    assert not window.isVisible()


def test_work_is_recovered_only_once_its_window_is_gone(project, window, drop, answer, settle, qtbot):
    drop(project)
    window.state.set_tree(window.state.dataset.tree.renamed("slow", "idle"))
    qtbot.waitUntil(lambda: window.project.autosave.file is not None)

    def started():
        qtbot.addWidget(another := create_window())
        another.show()
        settle(another.jobs)
        return another

    assert not started().findChildren(QMessageBox)
    window.project.autosave.release()  # as the death of its process would
    after = started()
    assert "Recover your work on walks" in answer(after, "Recover")
    assert "idle" in after.state.dataset.classes and len(after.state.runs) == 1
    assert after.project.unsaved and after.project.path == project
    after.jobs.close()


@pytest.fixture
def told(monkeypatch):
    """The messages that would have stopped the window until they were closed."""
    texts = []
    monkeypatch.setattr(QMessageBox, "exec", lambda box: texts.append(box.text()))
    return texts


def test_no_dialog_overwrites_the_data_the_test_data_or_the_project(
    project, window, drop, track_file, image_folder, choose_file, pick, told
):
    drop(project)
    window.state.set_experiment(Experiment(test=str(image_folder)))
    for file in (track_file, image_folder / "dark" / "0.png", project):
        before = file.read_bytes()
        choose_file(file)
        save_as(window.page("results"), "counts", "csv", lambda path: path.write_text("lost"))
        assert "is an input" in told.pop() and file.read_bytes() == before
    choose_file(track_file)
    pick("Save project as…")
    assert "is an input" in told.pop() and track_file.read_text().startswith("sample,")
    choose_file(project)
    pick("Save and include the data…")
    assert not told and window.project.included


def test_no_dialog_overwrites_a_model_or_the_files_that_it_labels(
    window, drop, track_file, tmp_path, choose_file, click, told
):
    model, new = tmp_path / "a.klmodel", [shutil.copy(track_file, tmp_path / f"{n}.csv") for n in "ab"]
    assert main(["train", str(track_file), "--method", "js", "--output", str(model)]) == 0
    drop(model)
    labelling = window.findChild(PredictionWindow)
    drop(*new, onto=labelling)
    for file in (model, *new):
        before = file.read_bytes()
        choose_file(file)
        click(labelling.export_button)
        assert "is an input" in told.pop() and file.read_bytes() == before


@pytest.mark.parametrize("first_fails", [False, True])
def test_a_second_save_waits_for_the_first(
    first_fails, with_run, track_file, choose_file, settle, tmp_path, monkeypatch
):
    window, write, may_go, written = with_run(track_file), saving.save_project, threading.Event(), []

    def held_up(path, *rest):
        assert may_go.wait(60)
        if first_fails and path.stem == "first":
            raise KlguiError("The disk is full.")
        write(path, *rest)
        written.append(path.stem)

    monkeypatch.setattr(saving, "save_project", held_up)
    for name in ("first", "second"):
        choose_file(tmp_path / name)
        window.commands.save_as(False)
    window.commands.save()
    may_go.set()
    settle(window.jobs)
    assert written == ["first"] * (not first_fails) + ["second"] * 2
    assert ("The disk is full" in window.banner.text()) == first_fails
    assert window.project.path.stem == "second" and not window.project.at_risk
