import csv

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QToolTip

from klgui.core.progress import Progress
from klgui.figures.chart import Boxes, Dots, Line
from klgui.ui.context.state import Side
from klgui.ui.pages.explore.wording import amount
from klgui.ui.services.project_controller import Session
from klgui.ui.widgets.plot_export import PlotExporter
from tests.synthetic import compare
from tests.ui import charts

LEFT = Qt.MouseButton.LeftButton


def expected_total(page, measure, **settings):
    state = page.state
    total = compare(state.dataset, state.a.name, state.b.name, settings, Progress()).total
    text, count = amount(getattr(total, measure), measure), len(page.model.ticked)
    return text.replace(" bits", f" of {count} bits") if count > 1 else text


def titles(view):
    return [card.figures.title for card in view.cards if card.isVisible()]


def test_the_page_leads_with_the_dimension_that_differs(explore, table_file, press):
    page = explore(table_file)
    view = page.distributions
    assert view.heading.finding.text() == "Heavy and light differ most in weight"
    assert "higher for heavy" in view.heading.subline.text()
    assert titles(view)[0] == "weight"
    for measure in ("kl", "js", "emd"):
        press(page.measure.buttons[measure])
        assert view.ranking.total.text == expected_total(page, measure)
    press(view.next)
    assert titles(view) == charts.names(view.ranking.bars)[1:]


def test_figures_follow_a_slider_before_it_is_released(explore, track_file, qtbot, press):
    page = explore(track_file)
    slider, middle = page.controls.bins.slider, page.controls.bins.slider.height() // 2
    start = QPoint(9 + (slider.width() - 18) * slider.value() // slider.maximum(), middle)
    qtbot.mousePress(slider, LEFT, pos=start)
    qtbot.mouseMove(slider, start + QPoint(60, 0))
    bins = page.model.options.bins
    assert bins > 80 and slider.isSliderDown()
    qtbot.waitUntil(lambda: page.distributions.ranking.total.text == expected_total(page, "js", bins=bins))
    qtbot.mouseRelease(slider, LEFT, pos=start + QPoint(60, 0))
    assert not page.controls.smoothing.isVisible()  # Jensen-Shannon needs none
    press(page.measure.buttons["kl"])
    assert page.controls.smoothing.isVisible()
    qtbot.keyClick(page.controls.smoothing.slider, Qt.Key.Key_Right)
    expected = expected_total(page, "kl", bins=bins, smoothing=1)
    qtbot.waitUntil(lambda: page.distributions.ranking.total.text == expected)
    assert page.state.settings.stored["explore"] == {"bins": bins, "smoothing": 1.0, "measure": "kl"}


def test_unticked_dimensions_leave_the_plots_and_the_total(explore, table_file, press):
    page = explore(table_file)
    names = page.controls.dimensions
    press(page.controls.tick_none)
    assert page.notice.isVisible() and "Tick at least one" in page.notice.label.text()
    press(names.viewport(), names.visualItemRect(names.item(3)).center())
    assert titles(page.distributions) == ["age"]
    assert page.distributions.ranking.total.text == expected_total(page, "js", dimensions="age")
    press(names.viewport(), QPoint(9, names.visualItemRect(names.item(1)).center().y()))
    assert titles(page.distributions) == ["weight", "age"]


def test_a_cell_of_the_heat_map_chooses_a_and_b(explore, table_file, press):
    page = explore(table_file)
    pairs = page.distributions.pairs
    press(pairs.enlarge)
    press(pairs.heat_map.viewport(), charts.middle(pairs.heat_map, (2, 0)))
    assert (page.state.a, page.state.b, pairs.heat_map.current) == (Side("light"), Side("heavier"), (2, 0))
    assert amount(pairs.values[2, 0], "js") == expected_total(page, "js").replace(" of 5", "")
    assert len(titles(page.distributions)) == 2


def test_a_group_is_compared_and_an_edited_tree_is_not_read_again(explore, track_file, settle):
    page = explore(track_file)
    summary, state = page.model.summary, page.state
    state.set_sides(Side("quick"), Side("slow"))
    state.set_tree(state.dataset.tree.switched("quick/jog", False))
    settle(page.jobs)
    assert page.model.summary is summary
    assert page.distributions.ranking.total.text == expected_total(page, "js")
    assert charts.names(page.distributions.pairs.heat_map) == ["quick/sprint", "slow"]


def test_a_dragged_range_shows_its_samples_and_one_becomes_a(explore, track_file, drag, press):
    page = explore(track_file)
    view, dataset = page.distributions, page.state.dataset
    drag(view.cards[0].plot, (4.0, 0.5), (5.1, 0.5))
    assert set(view.samples.gallery.indices) == set(dataset.members("sprint"))
    assert len(charts.marks(view.samples.close_up, Dots)[0].x)
    index = view.samples.gallery.current()
    press(view.samples.use["a"])
    assert page.state.a.sample == index and view.cards[0].contrast.counts[0].sum() == 20
    press(view.samples.close_button)
    press(view.ranking.test.toggle)
    assert "at least two samples" in view.ranking.verdict.text()


def test_images_switch_to_dct_with_patterns_and_one_image_can_be_b(
    explore, image_folder, qtbot, settle, press
):
    page = explore(image_folder)
    view = page.distributions
    qtbot.keyClick(page.controls.feature, Qt.Key.Key_Home)
    settle(page.jobs)
    assert sorted(titles(view)) == ["Blue", "Green", "Red"]
    for _ in range(page.controls.feature.findData("dct")):
        qtbot.keyClick(page.controls.feature, Qt.Key.Key_Down)
    settle(page.jobs)
    assert view.ranking.total.text == expected_total(page, "js", features="dct")
    assert view.position.text() == "1–4 of 32 dimensions" and view.cards[0].figures.pattern.width() == 8
    qtbot.waitUntil(lambda: view.pairs.values is not None and view.pairs.values.any())
    press(page.controls.more.toggle)
    press(page.controls.one_sample)
    qtbot.keyClick(view.samples.gallery, Qt.Key.Key_Right)
    press(view.samples.use["b"])
    assert page.model.subject.names == ("dark", page.state.dataset.samples[1].name)


def test_the_test_of_a_difference_follows_the_dimensions(explore, table_file, press):
    page = explore(table_file)
    ranking, names = page.distributions.ranking, page.controls.dimensions
    press(ranking.test.toggle)
    assert ranking.verdict.text().startswith("Yes, it is more than chance")
    press(names.viewport(), names.visualItemRect(names.item(1)).center())
    assert ranking.verdict.text().startswith("It could be chance")


def test_all_classes_and_fits_are_laid_over_a_and_b(explore, table_file, press, qtbot):
    page = explore(table_file)
    page.state.set_sides(Side("heavier"), Side("heavy"))
    plot = page.distributions.cards[0].plot
    press(page.controls.more.toggle)
    press(page.controls.all_classes, QPoint(8, 8))

    def lines():
        return [mark for mark in plot.chart.panels[0].marks if isinstance(mark, Line)]

    overflow = 3  # light's below the range, and heavier's above it, once as a class and once as A
    assert sum(len(mark.corners) for mark in charts.marks(plot, Boxes) if mark.hatched) == overflow
    assert len(lines()) == 2 + 3
    qtbot.keyClick(page.controls.fit, Qt.Key.Key_Down)
    qtbot.waitUntil(lambda: len(lines()) == 2 + 3 + 2)
    assert [line.x[line.y.argmax()] for line in lines()[-2:]] == pytest.approx([12, 10], abs=0.2)


def test_hovering_gives_a_bins_values(explore, table_file, qtbot):
    plot = explore(table_file).distributions.cards[0].plot
    qtbot.mouseMove(plot.viewport(), plot.to_pixels(0, 0.5).toPoint())
    qtbot.waitUntil(lambda: ": 0.00%" in QToolTip.text() and "bits to JS" in QToolTip.text())


def test_saved_settings_come_back_and_spoilt_ones_fall_to_the_defaults(explore, table_file, settle):
    page = explore(table_file)
    Session(pages={"explore": {"bins": 12, "measure": "emd", "unticked": ["age"]}}).restore_pages(page.state)
    settle(page.jobs)
    assert (page.controls.bins.value(), page.measure.value(), page.model.ticked) == (12, "emd", [0, 1, 2, 4])
    Session(pages={"explore": {"bins": -1}}).restore_pages(page.state)
    settle(page.jobs)
    assert page.controls.bins.value() == 40


def test_a_cancelled_reading_can_be_tried_again(window, open_in_window, image_folder, press, settle):
    open_in_window(image_folder).navigator.go("explore")
    window.jobs.changed.connect(window.jobs.cancel_all)  # as soon as it starts
    settle(window.jobs)
    window.jobs.changed.disconnect(window.jobs.cancel_all)
    page = window.page("explore")
    press(page.notice.retry_button)
    assert page.distributions.isVisible() and page.model.subject.names == ("dark", "light")


def test_other_data_replaces_everything(explore, image_folder, track_file, window, drag):
    page = explore(track_file)
    drag(page.distributions.cards[0].plot, (4.0, 0.5), (5.1, 0.5))
    explore(image_folder)
    assert page.distributions.samples.isHidden() and charts.names(page.distributions.pairs.heat_map) == [
        "dark",
        "light",
    ]
    window.commands.close_data()
    assert page.model.summary is None


@pytest.mark.parametrize(("view", "count"), [("distributions", 6), ("joint", 3), ("map", 2)])
def test_every_plot_copies_and_saves(explore, table_file, open_tab, tmp_path, view, count, as_svg):
    page = explore(table_file)
    open_tab(view)
    exporters = [
        each for each in page.findChildren(PlotExporter) if each.menu.menuAction() in page.export_actions()
    ]
    assert len(exporters) == count
    for exporter in exporters:
        exporter.copy()
        picture = charts.to_pixels(QGuiApplication.clipboard().image())
        assert len(np.unique(picture.view(np.uint32))) > 20
        exporter.copy_table()
        assert page.state.dataset.name in QGuiApplication.clipboard().text()
        exporter.write_csv(tmp_path / "plot.csv")
        tags = {node.tag.split("}")[-1] for node in as_svg(exporter).iter()}
        assert "text" in tags and ("image" not in tags or view != "distributions")
        rows = list(csv.reader((tmp_path / "plot.csv").read_text("utf-8-sig").splitlines()))
        assert len(rows) > 2 and len(set(map(len, rows))) == 1


def test_a_first_drawing_that_is_left_half_way_is_finished_on_return(
    explore, open_in_window, window, track_file, table_file, settle, monkeypatch
):
    page, half = explore(track_file), []
    view = page.distributions

    def step_and_leave(step=view._step):
        step()
        if not half and view.isVisible() and len(titles(view)) == 1:
            half.extend([titles(view), page.model.sides_alike])
            window.navigator.go("data")

    open_in_window(table_file)
    monkeypatch.setattr(view, "_step", step_and_leave)  # a timer can miss the moment between two cards
    window.navigator.go("explore")
    settle(window.jobs)
    assert half == [["weight"], None]  # no plot of the earlier data, and no test yet
    window.navigator.go("explore")
    settle(window.jobs)
    assert titles(view) == charts.names(view.ranking.bars)[:4]
    assert page.model.sides_alike is False and len(charts.names(view.pairs.heat_map)) == 3


def test_the_ranking_follows_a_drag_and_is_tested_after_it(explore, track_file, settle, window, qtbot):
    page = explore(track_file)
    ranking, slider = page.distributions.ranking, page.controls.bins.slider
    total, tests = ranking.total.text, page.model.tests
    slider.setSliderDown(True)
    slider.setValue(3)
    qtbot.waitUntil(lambda: ranking.total.text != total)
    assert ranking.verdict.text() == "Shuffling…"
    slider.setSliderDown(False)
    assert page.model.current_tests is None
    settle(window.jobs)
    assert page.model.current_tests not in (None, tests) and ranking.verdict.text() != "Shuffling…"
