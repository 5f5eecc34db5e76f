import math

import numpy as np
import pytest
from scipy import integrate, stats
from scipy.spatial.distance import jensenshannon

from klgui.core.progress import Progress
from klgui.exploration.measures import approximations
from klgui.exploration.measures.scenes import SCENES, figure
from klgui.exploration.measures.shapes import (
    CENTRES,
    EDGES,
    LIMITS,
    MEASURES,
    Shape,
    drawn,
    responses,
    stroked,
    triangles,
    value_of,
)


def random_shape(random):
    values = {key: random.uniform(*limits) for key, limits in LIMITS.items()}
    start = drawn(random.random(100) ** 8) if random.random() < 0.5 else Shape(50, 5)
    return start.changed(**values)


def test_a_split_bell_is_two_gaussians():
    below = stats.norm(35, 4).cdf(EDGES) + stats.norm(55, 4).cdf(EDGES)
    assert Shape(45, 4, 20).histogram() == pytest.approx(np.diff(below) / 2, abs=1e-6)


def test_values_match_closed_forms():
    a, b = Shape(45, 6), Shape(53, 8)
    assert value_of("kl", a, b, 0) == pytest.approx(math.log(8 / 6) + (36 + 64) / 128 - 0.5, rel=0.01)
    assert value_of("js", a, b, 0) == pytest.approx(jensenshannon(a.histogram(), b.histogram(), 2) ** 2)
    assert value_of("emd", a, Shape(62, 6), 0) == pytest.approx(0.17, abs=1e-4)


def test_a_drawing_is_kept_and_can_then_be_moved():
    heights = stroked(np.zeros(100), [(20.2, 1.0), (30.7, 3.0), (39.5, 1.0)])
    assert np.flatnonzero(heights).tolist() == list(range(20, 40))
    shape = drawn(heights)
    assert shape.histogram() == pytest.approx(heights / heights.sum())
    assert shape.changed(centre=shape.centre + 30).histogram() == pytest.approx(
        np.roll(shape.histogram(), 30)
    )
    wide = shape.changed(width=2 * shape.width).histogram()
    assert math.sqrt(wide @ (CENTRES - shape.centre) ** 2) == pytest.approx(2 * shape.width, rel=0.02)
    assert drawn(stroked(heights, [(-50, -1), (500, -1)])) is None


@pytest.mark.parametrize("seed", range(12))
def test_any_shapes_give_finite_curves_through_the_value_and_keep_the_metrics_whole(seed):
    random = np.random.default_rng(seed)
    shapes, smoothing = [random_shape(random) for _ in range(3)], 0.5 * (seed % 2)
    for response in responses(list(MEASURES), *shapes[:2], smoothing):
        assert np.isfinite(response.curve).all() and response.curve.min() >= 0
        assert response.value == pytest.approx(value_of(response.measure.name, *shapes[:2], smoothing))
        assert np.interp(response.shift, response.shifts, response.curve) == pytest.approx(response.value)
    assert not any(
        each.broken for each in triangles(list(MEASURES), shapes, smoothing) if each.measure.metric
    )


def test_each_scene_shows_what_it_says():
    a, b = SCENES["asymmetry"].shapes
    assert value_of("kl", a, b, 0) > 3 * value_of("kl-reverse", a, b, 0)
    a, b = SCENES["empty-bin"].shapes
    assert value_of("kl", a, b, 0) > 5 * value_of("kl", a, b, 0.5)
    fine, coarse = (shape.histogram().reshape(10, 10) for shape in SCENES["bins"].shapes)
    assert coarse == pytest.approx(fine.mean(1, keepdims=True).repeat(10, axis=1), abs=1e-9)
    a, b = SCENES["saturation"].shapes
    far = b.changed(centre=90)
    assert value_of("js", a, far, 0) == pytest.approx(value_of("js", a, b, 0), abs=1e-4)
    assert value_of("emd", a, far, 0) > 2 * value_of("emd", a, b, 0)
    scene = SCENES["triangle"]
    broken = {each.measure.name for each in triangles(scene.measures, scene.shapes, 0) if each.broken}
    assert broken == {"kl", "kl-symmetric", "js"}
    assert "no measure" in scene.finding([Shape(40, 9), Shape(90, 9), Shape(45, 9)], 0)


def test_the_long_run_matches_quadrature_and_distant_bells_suit_every_approximation():
    a, b = SCENES["mixtures"].shapes

    def density(shape, x):
        return stats.norm.pdf(x, shape.centre + np.array([-0.5, 0.5]) * shape.split, shape.width).mean()

    exact = integrate.quad(lambda x: density(a, x) * math.log(density(a, x) / density(b, x)), -20, 120)[0]
    found = approximations.estimates(a.mixture(), b.mixture(), Progress())
    assert abs(found.reference - exact) < 4 * found.error < 0.01
    assert found.values["log-sum"] > 1.5 * exact
    apart = approximations.estimates(*(shape.changed(split=60).mixture() for shape in (a, b)), Progress())
    assert list(apart.values.values()) == pytest.approx(
        [apart.reference] * len(approximations.TITLES), rel=0.03
    )


def test_figures_have_three_digits():
    values = (1e-9, 0.01234, 0.5, 12.34, 1234.5, 2.5e7)
    assert list(map(figure, values)) == ["0", "0.012", "0.500", "12.3", "1,234", "2.5e7"]
