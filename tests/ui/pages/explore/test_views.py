import pytest
from PySide6.QtCore import Qt

from tests.ui import charts


def test_the_joint_view_tells_copies_from_independent_dimensions(open_tab, explore, table_file, press):
    page = explore(table_file)
    open_tab("joint")
    view = page.view("joint")
    press(view.heat_map.viewport(), charts.middle(view.heat_map, (2, 0)))
    assert view.heading.finding.text() == "Size and twin go together"
    assert view.joining.latest.together == pytest.approx(view.joining.latest.separate[0], rel=0.2)
    press(view.heat_map.viewport(), charts.middle(view.heat_map, (1, 0)))
    assert view.heading.finding.text() == "Size and weight are nearly independent"
    assert [choice.value() for choice in view.choices] == ["size", "weight"]


def test_the_joint_view_says_when_it_lacks_a_dimension(open_tab, explore, track_file, press):
    page = explore(track_file)
    open_tab("joint")
    names = page.controls.dimensions
    for row in (0, 1):
        press(names.viewport(), names.visualItemRect(names.item(row)).center())
    assert page.notice.isVisible() and "needs two dimensions" in page.notice.label.text()


def test_the_map_shows_a_hovered_sample_and_a_lassoed_class(explore, table_file, press, drag, qtbot):
    page = explore(table_file)
    press(page.tabs["map"])
    view, light = page.view("map"), page.state.dataset.members("light")
    points = view.placing.latest.points[light]
    qtbot.mouseMove(view.plot.viewport(), view.plot.to_pixels(*points[0]).toPoint())
    qtbot.waitUntil(lambda: view.plot.peek.isVisible() and view.plot.peek.sample[1] in light)
    (left, low), (right, high) = points.min(0) - 0.03, points.max(0) + 0.03
    drag(view.plot, (left, low), (right, low), (right, high), (left, high))
    assert view.samples.gallery.indices.tolist() == light.tolist()
    press(view.samples.use["b"])
    assert page.distributions.isVisible() and page.state.b.sample == light[0]


def test_the_dendrogram_becomes_the_hierarchy_with_an_undo(explore, table_file, press):
    page = explore(table_file)
    press(page.tabs["map"])
    view, before = page.view("map"), page.state.dataset.tree
    assert view.heading.finding.text() == "Heavier and heavy are the most alike"
    press(view.use_button)
    assert page.state.dataset.tree.find("Learned 1").classes() == ["heavier", "heavy"]
    assert "regrouped" in view.banner.text()
    press(view.banner.buttons[0])
    assert page.state.dataset.tree == before and view.banner.isHidden()


def test_a_class_that_is_switched_off_leaves_the_map(explore, table_file, press, settle):
    page = explore(table_file)
    press(page.tabs["map"])
    page.state.set_tree(page.state.dataset.tree.switched("heavy", False))
    settle(page.jobs)
    view = page.view("map")
    assert len(view.placing.latest.members) == 20 and sorted(charts.names(view.dendrogram)) == [
        "heavier",
        "light",
    ]


def test_the_comparison_of_measures_follows_the_bins(explore, table_file, press, qtbot, settle):
    page = explore(table_file)
    press(page.tabs["measures"])
    view = page.view("measures")
    press(view.switch.buttons["side-by-side"])
    settle(page.jobs)
    before = charts.table(view.pane.columns[0].ranking)
    qtbot.keyClick(page.controls.bins.slider, Qt.Key.Key_Right)
    settle(page.jobs)
    after = charts.table(view.pane.columns[0].ranking)
    assert page.model.options.bins == 41 and len(after) == len(before) and after != before


def test_classify_and_results_derive_a_learned_tree_anew_even_once_renamed(
    explore, table_file, press, window
):
    page = explore(table_file)
    press(page.tabs["map"])
    press(page.view("map").use_button)
    page.state.set_tree(page.state.dataset.tree.renamed("Learned 1", "big"))
    press(window.top_bar.steps["classify"])
    classify = window.page("classify")
    assert "derived" not in classify.preview.tree_card.subline.text()
    press(classify.mode.buttons["hierarchical"])
    assert "derived anew" in classify.preview.tree_card.subline.text()
    press(classify.run_button)
    assert "derived anew" in window.page("results").banner.text()


def test_the_histogram_controls_show_only_where_they_act(explore, table_file, press):
    page = explore(table_file)
    press(page.tabs["measures"])
    for way, shown in (("playground", False), ("side-by-side", True), ("sweeps", False)):
        press(page.view("measures").switch.buttons[way])
        assert page.controls.isVisible() == shown
    press(page.tabs["distributions"])
    assert page.controls.isVisible()
