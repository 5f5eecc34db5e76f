import json

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel

from klgui.core.progress import Progress
from klgui.data.dataset import DataSource
from klgui.evaluation.experiment import Experiment
from klgui.features.loading import open_data
from klgui.figures.chart import Line
from klgui.ui.context.state import Side
from klgui.ui.pages.explore.measures import best
from klgui.ui.pages.explore.measures.view import CompareMeasuresView
from klgui.ui.pages.explore.model import ExploreModel
from klgui.ui.services.project_controller import Session
from klgui.ui.widgets.plot_export import PlotExporter
from tests.ui import charts


@pytest.fixture
def view_of(qtbot, context, state, jobs, settle, click):
    model = ExploreModel(context, context.dialog_parent)
    view = CompareMeasuresView(model)
    qtbot.addWidget(view)
    view.resize(1000, 560)
    view.show()

    def view_of(location, pane="side-by-side"):
        state.set_dataset(open_data(DataSource(str(location)), Progress()))
        state.set_sides(state.a, state.b)  # or the model would choose the most different pair
        model.set(bins=20, smoothing=0.5, feature=model.features[0].name)
        click(view.switch.buttons[pane])
        settle(jobs)
        return view

    return view_of


@pytest.fixture
def sweeps_of(view_of):
    return lambda location: view_of(location, "sweeps").pane


@pytest.fixture
def outlier_file(tmp_path):
    """Two classes a little apart. One has a far tail, and so does every third sample of the other."""
    random, lines = np.random.default_rng(0), ["sample,label,size"]
    for number in range(60):
        label, way = [("low", -1), ("<b>high</b>", 1)][number % 2]
        values = random.normal(way * 0.5, 1, 200)
        values[: 16 * (way > 0 or number % 3 == 0)] = 30
        lines += [f"s{number},{label},{value:.3f}" for value in values]
    (tmp_path / "outliers.csv").write_text("\n".join(lines))
    return tmp_path / "outliers.csv"


def test_a_disagreement_has_its_reasons_and_samples_and_leaves_the_verdict_to_results(
    view_of, outlier_file, state, jobs, click, settle
):
    view = view_of(outlier_file, "best")
    pane, table = view.pane, view.pane.disputes.table
    assert f"disagree on {len(table.content.rows)} of 60 samples" in pane.heading.finding.text()
    assert not any("p =" in " ".join(label.text().split()) for label in pane.findChildren(QLabel))
    assert (
        "against earth mover's" in pane.duels[1].title.text() and "A tail decides" in pane.duels[1].why.text()
    )
    names = [row[0] for row in table.content.rows]
    assert len(names) > 8 and all(int(name[1:]) % 3 == 0 for name in names)
    click(table.viewport(), table.visualRect(table.model().index(2, 0)).center())
    assert pane.disputes.reason.text().startswith(f"{names[2]}: A few extreme values pull earth mover's")
    assert len(view.export_actions()) == 1 and pane.disputes.plot.exporter.chart()

    found = pane.contest
    state.set_experiment(Experiment(["bayes"]))
    settle(jobs)
    assert pane.contest is found
    state.set_experiment(Experiment(["bayes"], split="kfold:2"))
    settle(jobs)
    click(pane.results_button)
    assert [(run.result.description.method, len(run.result.splits)) for run in state.runs] == [
        (name, 2) for name in ("kl", "js", "emd")
    ]
    state.set_tree(state.dataset.tree.switched("low", False))
    settle(jobs)
    assert pane.contest is None and pane.banner.text() and not table.isVisible()


def test_on_the_page_a_sample_leaves_its_class_its_colour_and_figures_give_the_counts(
    explore, track_file, settle
):
    page = explore(track_file)
    state, leaves = page.state, page.state.dataset.tree.leaves()
    state.set_sides(Side("t0", 0), Side("slow"))
    settle(page.jobs)
    sample, kept = page.model.subject.colours
    assert kept == state.dataset.tree.find("slow").colour and sample not in [leaf.colour for leaf in leaves]
    figure = page.distributions.ranking.findChild(PlotExporter).chart()
    assert "quick/jog 8, quick/sprint 8, slow 8" in figure.caption


def test_a_long_comparison_waits_for_a_click(view_of, track_file, jobs, click, settle, monkeypatch):
    monkeypatch.setattr(best, "UNASKED_SECONDS", 0.0)
    pane = view_of(track_file, "best").pane
    assert pane.contest is None and "It takes roughly" in pane.heading.subline.text()
    click(pane.start_button)
    settle(jobs)
    assert "the same samples right" in pane.heading.finding.text() and not pane.disputes.table.isVisible()


def test_a_cell_chooses_the_sides_and_a_column_its_measure(
    qtbot, view_of, track_file, state, jobs, click, settle
):
    view = view_of(track_file)
    assert "speed" in view.pane.heading.finding.text()
    column = view.pane.columns[2]
    near = charts.figures(column.ranking)[0]
    click(column.heat_map.viewport(), charts.middle(column.heat_map, (2, 1)))
    settle(jobs)
    assert (state.a, state.b) == (Side(state.dataset.classes[2]), Side(state.dataset.classes[1]))
    assert float(charts.figures(column.ranking)[0]) > float(near)
    qtbot.keyClick(column.measure, Qt.Key.Key_Home)
    settle(jobs)
    assert charts.table(column.heat_map) == charts.table(view.pane.columns[0].heat_map)
    assert len(view.export_actions()) == 6


def test_it_follows_other_data_one_sample_and_too_few_classes(
    view_of, track_file, image_folder, state, jobs, settle
):
    view_of(track_file)
    pane = view_of(image_folder).pane
    assert len(charts.names(pane.columns[0].ranking)) == 3
    assert charts.names(pane.columns[0].heat_map) == ["dark", "light"]
    state.set_sides(b=Side("dark/0.png", 0))
    settle(jobs)
    assert float(charts.figures(pane.columns[1].ranking)[0]) < 0.05
    state.set_tree(state.dataset.tree.switched("dark", False))
    settle(jobs)
    assert "nothing to compare" in pane.heading.finding.text() and not pane.columns[0].isVisible()


def sweep_rows(pane):
    return list(pane.plot.chart.table())


def test_a_sweep_draws_its_curves_and_is_kept_with_the_view(
    sweeps_of, track_file, state, jobs, click, settle
):
    pane = sweeps_of(track_file)
    assert pane.axis.count() == 3 and not pane.methods["rbf-svm"].isVisible()
    click(pane.run_button)
    settle(jobs)
    assert [len(line.x) for line in charts.marks(pane.plot, Line)] == [4, 4, 4]
    assert "100%" in pane.heading.finding.text() and not pane.banner.isVisible()
    assert "With 1 per class" in pane.plot.tip_at(pane.plot.to_pixels(1, 90))
    rows, saved = sweep_rows(pane), json.loads(json.dumps(Session.of(state, "explore").as_view()))
    dataset = state.dataset
    state.set_dataset(None)
    state.set_dataset(dataset)
    assert not state.sweeps
    Session.read(saved).restore_pages(state)
    settle(jobs)
    assert sweep_rows(pane) == rows
    state.set_tree(state.dataset.tree.switched("slow", False))
    settle(jobs)
    assert "older" in pane.banner.text()


def test_cancel_keeps_what_has_arrived(sweeps_of, image_folder, jobs, click, settle, monkeypatch):
    pane = sweeps_of(image_folder)
    assert pane.axis.count() == 5
    show = pane._arrived

    def cancel_after_two(*arguments):
        show(*arguments)
        if len(sweep_rows(pane)) == 3:
            click(pane.run_button)

    monkeypatch.setattr(pane, "_arrived", cancel_after_two)
    click(pane.run_button)
    settle(jobs)
    assert len(sweep_rows(pane)) == 3 and pane.run_button.text() == "Run"
    assert "stopped" in pane.heading.subline.text()


def test_a_setting_with_no_effect_says_so(qtbot, sweeps_of, track_file, jobs, settle):
    pane = sweeps_of(track_file)
    qtbot.keyClick(pane.axis, Qt.Key.Key_End)
    qtbot.keyClick(pane.methods["bayes"], Qt.Key.Key_Space)
    settle(jobs)
    assert "no effect" in pane.banner.text() and not pane.run_button.isEnabled()
