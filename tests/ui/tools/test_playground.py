import csv

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QGuiApplication
from scipy.spatial.distance import jensenshannon
from scipy.stats import entropy, wasserstein_distance

from klgui.exploration.distributions.contrast import MEASURES
from klgui.exploration.measures.scenes import SCENES
from klgui.ui.tools.playground.pane import Playground

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def playground(qtbot, context):
    playground = Playground(context)
    qtbot.addWidget(playground)
    playground.resize(1000, 560)
    playground.show()
    qtbot.wait(30)
    return playground


@pytest.fixture
def drag(qtbot, playground):
    def drag(*points):
        viewport, points = playground.canvas.viewport(), [point.toPoint() for point in points]
        qtbot.mousePress(viewport, LEFT, pos=points[0])
        for point in points[1:]:
            qtbot.mouseMove(viewport, point)
            qtbot.wait(5)
        qtbot.mouseRelease(viewport, LEFT, pos=points[-1])
        qtbot.wait(5)

    return drag


def values(playground):
    return {response.measure.name: response.value for response in playground.readout.responses}


def test_dragging_moves_the_distribution_under_the_pointer(playground, drag):
    before, at = values(playground), playground.canvas.to_pixels
    drag(at(38, 2), at(18, 2))
    assert [shape.centre for shape in playground.shapes] == pytest.approx([22, 56], abs=0.5)
    assert playground.side_choice.value() == "A"
    assert playground.sliders["centre"].value() == pytest.approx(22, abs=0.5)
    assert all(value > before[name] for name, value in values(playground).items())


def test_a_diamond_widens_and_a_slider_splits(qtbot, playground, drag):
    canvas = playground.canvas
    drag(canvas.to_pixels(*np.transpose(canvas.width_handles())[0]), canvas.to_pixels(52, 2))
    assert playground.shapes[1].width == pytest.approx(4, abs=0.5)
    qtbot.keyClick(playground.sliders["split"].slider, Qt.Key.Key_End)
    assert playground.shapes[1].histogram()[[26, 56, 86]] == pytest.approx([0.05, 0, 0.05], abs=0.01)


def test_redrawing_empties_bins_and_reset_undoes_it(qtbot, playground, drag, click):
    before, at = values(playground), playground.canvas.to_pixels
    click(playground.tool.buttons["draw"])
    qtbot.wait(5)
    drag(at(40, -0.1), at(50, -0.1))
    assert not playground.shapes[1].histogram()[41:50].any()
    assert values(playground)["kl"] > 5 * before["kl"]
    click(playground.reset_button)
    qtbot.waitUntil(lambda: values(playground) == before)


def test_every_measure_responds_to_a_click_on_a_curve(qtbot, playground, click):
    click(playground.readout.which.buttons["all"])
    qtbot.waitUntil(lambda: list(values(playground)) == list(MEASURES))
    area = playground.readout.view.frames[3].area
    click(playground.readout.view.viewport(), QPoint(int(area.right()) + 2, int(area.center().y())))
    qtbot.waitUntil(lambda: values(playground)["js"] > 0.95)
    assert playground.shapes[1].centre == 95


@pytest.mark.parametrize("scene", SCENES)
def test_each_scene_has_a_finding_and_saves_three_ways(
    playground, jobs, settle, click, tmp_path, scene, as_svg
):
    click(playground.scene.buttons[scene])
    settle(jobs)
    assert any(character.isdigit() for character in playground.heading.finding.text())
    assert len(playground.export_actions()) == 2
    for exporter in (playground.canvas.exporter, playground.readout.view.exporter):
        exporter.write_csv(tmp_path / "plot.csv")
        exporter.copy()
        assert QGuiApplication.clipboard().image().width() > 500
        assert "not data" in "".join(as_svg(exporter).itertext())
        _, *rows = csv.reader((tmp_path / "plot.csv").read_text(encoding="utf-8-sig").splitlines())
        assert len(rows) > 5 and np.isfinite([float(row[-1]) for row in rows[1:]]).all()


def test_the_bars_add_up_to_each_measure_and_the_moves_to_earth_movers(playground, qtbot):
    qtbot.mouseClick(playground.readout.which.buttons["working"], LEFT)
    qtbot.waitUntil(lambda: playground.readout.view.chart.stacked)
    kl, js, earth = playground.readout.view.chart.panels
    p, q = (shape.histogram() for shape in playground.shapes)
    for panel, wanted in ((kl, entropy(p, q)), (js, jensenshannon(p, q, 2) ** 2)):
        assert sum(bars.corners[:, 3].sum() for bars in panel.marks[1:]) == pytest.approx(wanted, rel=1e-3)
        assert f"{wanted:.3g}" in panel.title
    _, a, b = earth.marks
    assert np.abs(a.x - b.x).mean() == pytest.approx(
        wasserstein_distance(range(100), range(100), p, q), rel=0.02
    )
