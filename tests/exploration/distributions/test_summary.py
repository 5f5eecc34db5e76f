import numpy as np
import pytest
from scipy.spatial.distance import jensenshannon
from scipy.stats import entropy, wasserstein_distance

from klgui.core.errors import KlguiError
from klgui.core.progress import Progress
from klgui.exploration.distributions.compare import CountedSides
from klgui.exploration.distributions.contrast import MEASURES, class_matrix
from klgui.exploration.distributions.summary import summarise
from tests.synthetic import compare


def binned(values, edges):
    values = np.asarray(values, float)
    return np.histogram(values[~np.isnan(values)].clip(edges[0], edges[-1]), edges)[0]


def pooled(summary, dataset, name):
    return np.concatenate([summary.extractor.bag(dataset.samples[i].content) for i in dataset.members(name)])


@pytest.fixture
def bags():
    """Rounded, so that values fall on edges, and with empty cells."""
    random = np.random.default_rng(0)

    def bag(centre):
        values = random.normal(centre, 1, (random.integers(5, 60), 2)).round(1)
        return np.where(random.random(values.shape) < 0.05, np.nan, values)

    return {label: [bag(centre) for _ in range(8)] for label, centre in (("a", 0), ("g/b", 1), ("g/c", 3))}


@pytest.fixture
def pictures(images):
    random = np.random.default_rng(1)
    return images({name: random.integers(0, top, (5, 20, 20)) for name, top in (("dim", 130), ("full", 256))})


@pytest.mark.parametrize("bins", [2, 7, 40, 200])
@pytest.mark.parametrize("quantile", [False, True])
def test_a_table_is_counted_exactly(table, bags, bins, quantile):
    dataset = table(bags)
    summary, weighed = (summarise(dataset, own, Progress()) for own in ({"weighting": "rows"}, {}))
    for place in range(2):
        edges = summary.edges(place, bins, quantile)
        for name in ("a", "g", "g/c"):
            expected = binned(pooled(summary, dataset, name)[:, place], edges)
            assert summary.select(dataset.tree, name).counts(place, edges).tolist() == expected.tolist()
            each = [binned(dataset.samples[i].content.values[:, place], edges) for i in dataset.members(name)]
            mean = np.mean([own / own.sum() for own in each], axis=0)
            found = weighed.select(dataset.tree, name).counts(place, edges)
            assert found == pytest.approx(mean * expected.sum(), abs=1e-6)
        expected = binned(bags["a"][3][:, place], edges)
        assert summary.select_sample(3).counts(place, edges).tolist() == expected.tolist()


@pytest.mark.parametrize(("feature", "bins"), [("pixels", 5), ("pixels", 37), ("pixels", 255), ("dct", 40)])
def test_pixels_and_round_numbers_of_dct_bins_are_counted_exactly(pictures, feature, bins):
    summary = summarise(pictures, {"features": feature}, Progress())
    rows, side = pooled(summary, pictures, "full"), summary.select(pictures.tree, "full")
    for place in range(len(summary.dimensions)):
        edges = summary.edges(place, bins)
        assert side.counts(place, edges).tolist() == binned(rows[:, place], edges).tolist()


def test_other_numbers_of_dct_bins_misplace_few_windows(pictures):
    summary = summarise(pictures, {"features": "dct"}, Progress())
    rows, edges = pooled(summary, pictures, "full"), summary.edges(3, 37)
    found = summary.select(pictures.tree, "full").counts(3, edges)
    assert found.sum() == len(rows)
    assert np.abs(found - binned(rows[:, 3], edges)).sum() < 0.03 * len(rows)


def test_one_summary_serves_an_edited_tree(table, bags):
    dataset = table(bags)
    summary = summarise(dataset, {}, Progress())
    edges = summary.edges(0, 12)
    a, b, c = summary.class_counts(dataset.tree, 0, edges)
    merged = dataset.tree.merged(["a", "g/c"], "both")
    both = (a / a.sum() + c / c.sum()) / 2 * (a + c).sum()  # they have equally many samples
    np.testing.assert_allclose(summary.class_counts(merged, 0, edges), [both, b], atol=1e-6)
    assert summary.select(dataset.tree.switched("g/b", False), "g").counts(0, edges).tolist() == c.tolist()


def test_samples_add_up_to_their_class(table, bags):
    dataset = table(bags)
    summary = summarise(dataset, {"weighting": "rows"}, Progress())
    side = summary.select(dataset.tree, "g")
    counts = summary.histograms(side.members, summary.all_edges([1], 9), Progress())
    assert counts.sum(0).tolist() == side.counts(1, summary.edges(1, 9)).tolist()


@pytest.mark.parametrize("settings", [{}, {"bins": 11, "smoothing": 0}, {"binning": "quantile", "bins": 6}])
def test_compare_agrees_with_scipy(table, bags, settings):
    found = compare(table(bags), "a", "g", settings, Progress())
    for one in found.dimensions:
        edges = np.array(one.edges)
        centres = (edges[1:] + edges[:-1]) / 2
        assert one.kl == pytest.approx(entropy(one.p, one.q), rel=1e-9)
        assert one.js == pytest.approx(jensenshannon(one.p_raw, one.q_raw, 2) ** 2, rel=1e-9)
        assert one.emd == pytest.approx(
            wasserstein_distance(centres, centres, one.p_raw, one.q_raw) / np.ptp(edges)
        )
    assert found.total.js == pytest.approx(sum(one.js for one in found.dimensions))


def test_compare_honours_its_settings_and_the_contract(table, bags):
    settings = {
        "dimensions": "y",
        "dimension_bins": "y:4",
        "ranges": "y:0:2",
        "smoothing": 2,
        "weighting": "rows",
    }
    found = CountedSides.of(table(bags), "A", "c", settings, Progress()).record(Progress(), 0, 0)
    (one,) = found["dimensions"]
    values = np.concatenate(bags["a"])[:, 1]
    counts = np.histogram(values[~np.isnan(values)], one["edges"])[0] + 2
    assert (found["a"], found["b"], set(found["total"])) == ("a", "g/c", {"kl", "js", "emd"})
    assert (one["name"], one["unit"], one["edges"]) == ("y", "m", [0, 0.5, 1, 1.5, 2])
    assert one["p"] == pytest.approx(counts / counts.sum())


def test_compare_on_images_matches_the_full_summary(images):
    random = np.random.default_rng(2)
    dataset = images(
        {name: random.integers(0, 90 * (n + 1) - 20, (3, 12, 12)) for n, name in enumerate("abc")}
    )
    summary = summarise(dataset, {"features": "dct"}, Progress())
    matrix = class_matrix(summary, dataset.tree, MEASURES["kl"], 40, 0.5, range(32), Progress())
    assert compare(dataset, "c", "a", {"features": "dct"}, Progress()).total.kl == pytest.approx(matrix[2, 0])
    assert matrix[2, 0] != pytest.approx(matrix[0, 2])


def test_constant_and_unobserved_dimensions_give_plain_numbers(table):
    bag = [[1.0, np.nan]] * 5
    total = compare(table({"a": [bag], "b": [bag]}), "a", "b", {"smoothing": 0}, Progress()).total
    assert 0 <= min(total.kl, total.js, total.emd) <= max(total.kl, total.js, total.emd) < 1e-12


def test_an_unknown_class_is_named(table, bags):
    with pytest.raises(KlguiError, match="no class called 'z'"):
        compare(table(bags), "a", "z", {}, Progress())
