"""That a divergence, a ranking and a histogram mean what they say."""

import numpy as np
import pytest
from scipy.spatial.distance import jensenshannon
from scipy.stats import wasserstein_distance

from klgui.core.progress import Progress
from klgui.exploration.distributions.contrast import MEASURES, Contrasts, class_matrix
from klgui.exploration.distributions.joint import joint_contrast
from klgui.exploration.distributions.significance import significance
from klgui.exploration.distributions.summary import summarise
from klgui.exploration.explanations.case import ExplanationInput, trace_prediction
from klgui.exploration.explanations.neighbours import profiles
from klgui.features.describe import describe
from klgui.models.training import train
from tests.synthetic import compare, described


def compared(dataset, **settings):
    return compare(dataset, "a", "b", settings, Progress())


def test_classes_that_do_not_overlap_are_one_bit_apart_in_every_view(table):
    random = np.random.default_rng(0)
    dataset = table({"a": random.normal(1, 0.2, (3, 4, 2)), "b": random.normal(18, 0.2, (3, 4, 2))})
    one = compared(dataset).dimensions[0]
    assert one.js == pytest.approx(1) == pytest.approx(jensenshannon(one.p_raw, one.q_raw, 2) ** 2)
    assert one.emd * np.ptp(one.edges) == pytest.approx(17, abs=0.6) and min(one.p) > 0 == min(one.p_raw)
    summary = summarise(dataset, {}, Progress())
    sides = tuple(summary.select(dataset.tree, name) for name in "ab")
    rows = [summary.rows(side.members, Progress()) for side in sides]
    assert [
        Contrasts.of(summary, sides, [0], 40, 0.5).values["js"][0],
        class_matrix(summary, dataset.tree, MEASURES["js"], 40, 0.5, [0], Progress())[0, 1],
        significance(summary, sides, 40, 0.5, [0], Progress())["js"][0].value,
        joint_contrast(summary, rows, (0, 1), 20, 0.5, "js", sides).together,
    ] == pytest.approx([1] * 4)


def test_a_small_real_shift_outranks_a_dimension_in_which_only_the_samples_differ(table):
    random, first, larger = np.random.default_rng(0), [], []

    def bags(shift):
        return [random.normal([random.normal(0, 5), shift], 1, (300, 2)) for _ in range(6)]

    for _ in range(20):
        null, real = compared(table({"a": bags(0), "b": bags(0.5)})).dimensions
        first.append(real.rank == 1)
        larger.append(null.js > real.js and null.chance.level > 3 * real.chance.level)
    assert np.mean(first) >= 0.9 and all(larger)


@pytest.mark.parametrize("kind", ["table", "images"])
def test_a_long_sample_weighs_as_much_as_a_short_one(table, images, kind):
    def own(value, rows):
        return np.full((rows, 1 if kind == "table" else 10), value)

    dataset = {"table": table, "images": images}[kind](
        {"a": [own(10, 90), own(200, 10)], "b": [own(10, 10), own(200, 30)]}
    )
    one = compared(dataset).dimensions[0]
    assert max(one.p_raw) == pytest.approx(0.5) and one.js == pytest.approx(0, abs=1e-9)
    assert max(compared(dataset, weighting="rows").dimensions[0].p_raw) == pytest.approx(0.9)
    if kind == "images":
        assert max(compared(dataset, preset="vasconcelos2004").dimensions[0].p_raw) == pytest.approx(0.9)


@pytest.mark.parametrize("method", ["kl", "js", "emd", "bayes", "gmm-ml"])
def test_one_long_odd_sample_does_not_take_over_its_class(table, method):
    random = np.random.default_rng(0)

    def usual(centre, count):
        return list(random.normal(centre, 1, (count, 30, 1)))

    dataset = table({"a": [*usual(0, 9), random.normal(6, 1, (5000, 1))], "b": usual(1.5, 10)})
    new = table({"a": usual(0, 1)}).samples[0]
    models = (
        train(described(dataset, method, weighting=w), dataset, Progress()) for w in ("samples", "rows")
    )
    traces = (trace_prediction(ExplanationInput(m.model, None, None, new), Progress()) for m in models)
    assert [trace.predicted for trace in traces] == [0, 1]


def test_the_test_is_of_the_divergence_that_is_shown(table):
    random = np.random.default_rng(0)

    def bags():
        return [random.normal(size=(random.integers(5, 200), 2)) * [1, 3] for _ in range(5)]

    dataset = table({name: [np.column_stack([b[:, 0], b[:, 1].round()]) for b in bags()] for name in "ab"})
    summary = summarise(dataset, {}, Progress())
    sides = tuple(summary.select(dataset.tree, name) for name in "ab")
    shown = Contrasts.of(summary, sides, [0, 1], 40, 0.5)
    for name, tests in significance(summary, sides, 40, 0.5, [0, 1], Progress()).items():
        assert [test.value for test in tests[:-1]] == pytest.approx(shown.values[name])
        assert [one.value(name) for one in shown.each] == pytest.approx(shown.values[name])


@pytest.mark.parametrize(("step", "levels"), [(1, 7), (1, 100), (0.1, 57), (9.81 / 64, 130)])
@pytest.mark.parametrize("bins", [13, 40, 200])
def test_evenly_spread_steps_make_no_peaks(table, step, levels, bins):
    values = np.tile((3 + step * np.arange(levels)).astype(np.float32), 4)[:, None]
    one = compared(table({"a": [values] * 2, "b": [values] * 2}), bins=bins).dimensions[0]
    assert bins >= len(one.p) >= min(bins, levels) / 2 and np.ptp(one.p_raw[:-1]) < 1e-9


@pytest.mark.parametrize("levels", [np.arange(256), np.rint(np.linspace(0, 255, 17))])
def test_eight_bit_levels_make_no_peaks(images, levels):
    picture = np.tile(levels, (8, 1))
    one = compared(images({"a": [picture] * 2, "b": [picture] * 2})).dimensions[0]
    assert len(one.p) == min(32, len(levels)) and np.ptp(one.p_raw) < 1e-9


def test_whole_numbers_are_moved_by_whole_steps(table):
    a, b = np.random.default_rng(0).binomial(6, [[0.3], [0.6]], (2, 400))
    one = compared(table({"a": a.reshape(4, -1, 1), "b": b.reshape(4, -1, 1)})).dimensions[0]
    assert one.emd * np.ptp(one.edges) == pytest.approx(wasserstein_distance(a, b))


def test_the_mean_of_a_texture_is_in_grey_levels(images):
    random = np.random.default_rng(0)
    dataset = images({name: random.normal(100, 5, (3, 24, 24)).round() for name in "ab"})
    assert describe(dataset, {"features": "dct"}, Progress()).dimensions[0].mean == pytest.approx(100, abs=1)
    model = train(described(dataset, "gauss-svm"), dataset, Progress()).model
    trace = trace_prediction(ExplanationInput(model, None, None, dataset.samples[0]), Progress())
    for edges in (
        compared(dataset, features="dct").dimensions[0].edges,
        profiles(trace, Progress())[0].edges,
    ):
        assert 95 < edges[0] < edges[-1] < 105
