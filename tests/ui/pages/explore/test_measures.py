import json

import pytest
from PySide6.QtCore import Qt

from klgui.core.progress import Progress
from klgui.data.dataset import DataSource
from klgui.exploration.distributions.summary import summarise
from klgui.features.loading import open_data
from klgui.ui.context.state import Side
from klgui.ui.pages.explore.measures.view import CompareMeasuresView
from klgui.ui.services.session import Session


@pytest.fixture
def view_of(qtbot, context, state, jobs, settle):
    view = CompareMeasuresView(context)
    qtbot.addWidget(view)
    view.resize(1000, 560)
    view.show()

    def view_of(location):
        state.set_dataset(open_data(DataSource(str(location)), Progress()))
        summary = summarise(state.dataset, {}, Progress())
        view.set_histograms(summary, 20, 0.5, range(len(summary.dimensions)))
        settle(jobs)
        return view

    return view_of


@pytest.fixture
def sweeps_of(view_of, click, settle, jobs):
    def sweeps_of(location):
        view = view_of(location)
        click(view.switch.buttons["sweeps"])
        settle(jobs)
        return view.pane

    return sweeps_of


def test_a_cell_chooses_the_sides_and_a_column_its_measure(
    qtbot, view_of, track_file, state, jobs, click, settle
):
    view = view_of(track_file)
    assert "speed" in view.pane.heading.finding.text()
    column = view.pane.columns[2]
    near = column.ranking.bars[0].figure
    click(column.heat_map, column.heat_map.cell_box(2, 1).center().toPoint())
    settle(jobs)
    assert (state.a, state.b) == (Side(state.dataset.classes[2]), Side(state.dataset.classes[1]))
    assert float(column.ranking.bars[0].figure) > float(near)
    qtbot.keyClick(column.measure, Qt.Key.Key_Home)
    settle(jobs)
    assert column.heat_map.values == pytest.approx(view.pane.columns[0].heat_map.values)
    assert len(view.export_actions()) == 6


def test_it_follows_other_data_one_sample_and_too_few_classes(
    view_of, track_file, image_folder, state, jobs, settle
):
    view_of(track_file)
    pane = view_of(image_folder).pane
    assert len(pane.columns[0].ranking.bars) == 3 and pane.columns[0].heat_map.names == ["dark", "light"]
    state.set_sides(b=Side("dark/0.png", 0))
    settle(jobs)
    assert float(pane.columns[1].ranking.bars[0].figure) < 0.05
    state.set_tree(state.dataset.tree.switched("dark", False))
    settle(jobs)
    assert "nothing to compare" in pane.heading.finding.text() and not pane.columns[0].isVisible()


def test_a_sweep_draws_its_curves_and_is_kept_with_the_view(
    sweeps_of, track_file, state, jobs, click, settle
):
    pane = sweeps_of(track_file)
    assert pane.axis.count() == 3 and not pane.methods["rbf-svm"].isVisible()
    click(pane.run_button)
    settle(jobs)
    assert [len(line) for line in pane.plot.lines.values()] == [4, 4, 4]
    assert "100%" in pane.heading.finding.text() and not pane.banner.isVisible()
    assert "With 1 per class" in pane.plot.tip(pane.plot.pixel_of(pane.plot.lines["js"][0]))
    rows, saved = pane.rows(), json.loads(json.dumps(Session.of(state, "explore").as_view()))
    dataset = state.dataset
    state.set_dataset(None)
    state.set_dataset(dataset)
    assert len(pane.rows()) == 1
    Session.read(saved).restore_pages(state)
    assert pane.rows() == rows
    state.set_tree(state.dataset.tree.switched("slow", False))
    settle(jobs)
    assert "older" in pane.banner.text()


def test_cancel_keeps_what_has_arrived(sweeps_of, image_folder, jobs, click, settle, monkeypatch):
    pane = sweeps_of(image_folder)
    assert pane.axis.count() == 5
    show = pane._arrived

    def cancel_after_two(*arguments):
        show(*arguments)
        if len(pane.rows()) == 3:
            click(pane.run_button)

    monkeypatch.setattr(pane, "_arrived", cancel_after_two)
    click(pane.run_button)
    settle(jobs)
    assert len(pane.rows()) == 3 and pane.run_button.text() == "Run"
    assert "stopped" in pane.heading.subline.text()


def test_a_setting_with_no_effect_says_so(qtbot, sweeps_of, track_file, jobs, settle):
    pane = sweeps_of(track_file)
    qtbot.keyClick(pane.axis, Qt.Key.Key_End)
    qtbot.keyClick(pane.methods["bayes"], Qt.Key.Key_Space)
    settle(jobs)
    assert "no effect" in pane.banner.text() and not pane.run_button.isEnabled()
