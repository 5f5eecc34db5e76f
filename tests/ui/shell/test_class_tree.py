import numpy as np
import pytest
from PySide6.QtCore import QCoreApplication, QMimeData, Qt
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QLineEdit

from klgui.data.dataset import DataSource, Dimension, Observations
from klgui.evaluation.experiment import Experiment
from klgui.ui.context.state import FinishedRun, Side
from klgui.ui.shell.class_view import parts
from tests.synthetic import graded_table, made

CTRL = Qt.KeyboardModifier.ControlModifier


def table(labels):
    contents = [Observations(np.full((2, 1), n)) for n in range(2 * len(labels))]
    return made(
        "table", contents, labels * 2, name="t", source=DataSource("demo:t"), measured=(Dimension("v"),)
    )


@pytest.fixture
def panel(window, settle):
    window.commands.show_data(table(["ant", "bee", "cat", "dog"]))
    settle(window.jobs)
    return window.side_bar.classes


def row_box(panel, name):
    return panel.tree.visualItemRect(panel.tree.rows[name])


def part_centre(panel, name, part):
    return parts(row_box(panel, name), panel.tree.rows[name])[part].center()


def type_name(qtbot, panel, text):
    editor = panel.tree.findChildren(QLineEdit)[-1]
    qtbot.keyClicks(editor, text)
    qtbot.keyClick(editor, Qt.Key.Key_Return)
    for _ in range(3):  # the editor's commit and then the rename are each queued
        QCoreApplication.processEvents()


def select(click, panel, *names):
    click(panel.tree.viewport(), row_box(panel, names[0]).center())
    for name in names[1:]:
        click(panel.tree.viewport(), row_box(panel, name).center(), CTRL)


def test_grouping_naming_and_undoing(window, panel, click, qtbot):
    original = window.state.dataset.tree
    select(click, panel, "cat", "dog")
    panel.edits["group"].trigger()
    type_name(qtbot, panel, "<b>pets</b>")
    assert window.state.dataset.tree.find("<b>pets</b>").classes() == ["cat", "dog"]
    click(panel.undo_button)
    click(panel.undo_button)
    assert window.state.dataset.tree == original and not panel.undo_button.isVisible()
    panel.redo_action.trigger()
    assert window.state.dataset.tree.depth() == 2


def test_a_merged_class_holds_both_and_stays_side_a(window, panel, click, qtbot):
    select(click, panel, "ant", "bee")
    panel.edits["merge"].trigger()
    type_name(qtbot, panel, "insects")
    assert window.state.dataset.counts() == {"insects": 4, "cat": 2, "dog": 2}
    assert (window.state.a, window.state.b) == (Side("insects"), Side("cat"))


def test_a_taken_name_is_refused(window, panel, click, qtbot):
    select(click, panel, "ant")
    panel.edits["rename"].trigger()
    type_name(qtbot, panel, "bee")
    assert "taken" in window.banner.text() and not window.state.undoable


def test_the_swatch_switches_a_class_off_but_two_must_stay(window, panel, click):
    for name in ("ant", "bee", "cat"):
        click(panel.tree.viewport(), part_centre(panel, name, "switch"))
    assert window.state.dataset.classes == ["cat", "dog"]
    assert "fewer than two" in window.banner.text()
    assert {window.state.a, window.state.b} == {Side("cat"), Side("dog")}


def test_dropping_a_class_on_another_groups_them(window, panel, click):
    data = QMimeData()
    for name in ("dog", "bee"):
        select(click, panel, name)
        place = row_box(panel, "ant").center()
        panel.tree.dropEvent(
            QDropEvent(place, Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, CTRL)
        )
    assert [node.name for node in window.state.dataset.tree.find("New group").children] == [
        "ant",
        "dog",
        "bee",
    ]


def test_the_badges_choose_and_swap_the_sides(window, panel, click):
    panel.tree.show_sides(True)
    click(panel.tree.viewport(), part_centre(panel, "dog", "a"))
    assert (window.state.a, window.state.b) == (Side("dog"), Side("bee"))
    click(panel.tree.viewport(), part_centre(panel, "dog", "b"))
    assert (window.state.a, window.state.b) == (Side("bee"), Side("dog"))


def test_search_appears_with_many_classes_and_filters_them(window, panel, qtbot):
    assert not panel.search.isVisible()
    window.commands.show_data(table([f"obj{n}" for n in range(1, 101)]))
    assert panel.search.isVisible()
    qtbot.keyClicks(panel.search, "OBJ10")
    assert [name for name, item in panel.tree.rows.items() if not item.isHidden()] == [
        "obj10",
        "obj100",
    ]


def test_a_run_is_outdated_by_an_edit_or_new_settings_and_cleared_by_new_data(state, qtbot):
    state.set_dataset(table(["a", "b", "c"]))
    run = FinishedRun(None, state.dataset, plan={"seed": 0})
    state.set_experiment(Experiment())
    state.set_runs([run])
    with qtbot.waitSignal(state.runs_changed):
        state.set_tree(state.dataset.tree.switched("c", False))
    assert state.outdated(run).code == "other_classes"
    state.undo()
    assert state.outdated(run) is None
    with qtbot.assertNotEmitted(state.runs_changed), qtbot.assertNotEmitted(state.dataset_changed):
        state.set_experiment(Experiment())
        state.set_tree(state.dataset.tree)
    state.set_experiment(Experiment(seed=1))
    assert state.outdated(run).code == "older_settings"
    state.set_dataset(table(["a", "b"]))
    assert state.runs == ()


def test_classes_become_grades_and_the_project_keeps_that(
    with_run, tmp_path, pick, click, settle, choose_file, open_in_window
):
    window = with_run(graded_table(tmp_path, ["1", "2", "3"]))
    panel, said = window.side_bar.classes, window.page("results").matrices.subline
    assert not (panel.edits["ordered"].isChecked() or said.isVisible() or panel.edits["lower"].isVisible())
    pick("Classes are grades, in order", panel.menu)
    assert "within one grade" in said.text() and window.state.outdated(window.state.runs[0]) is None
    select(click, panel, "3")
    assert not panel.edits["higher"].isEnabled()
    pick("One grade lower", panel.menu)
    choose_file(tmp_path / "grades.klgui")
    pick("Save project")
    window.state.set_dataset(None)
    tree = open_in_window(tmp_path / "grades.klgui").state.dataset.tree
    assert (tree.classes(), tree.steps()) == (["1", "3", "2"], [0, 1, 2])
    pick("Classes are grades, in order", panel.menu)
    assert [leaf.colour for leaf in window.state.dataset.tree.leaves()] == [0, 1, 2]
