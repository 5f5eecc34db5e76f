import numpy as np
import ot
import pytest
from scipy.spatial.distance import cdist, pdist
from scipy.stats import entropy, norm
from sklearn.metrics import mutual_info_score

from klgui.core.errors import KlguiError
from klgui.core.progress import Progress
from klgui.data.tree import ClassTree
from klgui.evaluation.dendrogram import HIERARCHY_DEPTH, Dendrogram
from klgui.exploration.distributions.joint import entropy_distances, grid_transport, joint_contrast
from klgui.exploration.distributions.observed import fitted_density
from klgui.exploration.distributions.ranges import ValueRange, lit_image, samples_within
from klgui.exploration.distributions.sample_map import landmark_scaling, sample_map
from klgui.exploration.distributions.significance import significance
from klgui.exploration.distributions.summary import summarise


def sides_of(dataset, settings=None):
    summary = summarise(dataset, settings or {}, Progress())
    return summary, tuple(summary.select(dataset.tree, name) for name in dataset.classes[:2])


def walkers(random, centre, count=15):
    """Rows of one sample share an offset, as those of a track do."""
    return [random.normal(random.normal(centre), 0.3, (60, 1)) for _ in range(count)]


def test_dependent_rows_do_not_make_chance_look_real(table):
    random, p_values = np.random.default_rng(0), []
    for _ in range(40):
        summary, sides = sides_of(table({"a": walkers(random, 0), "b": walkers(random, 0)}))
        p_values.append(significance(summary, sides, 8, 0.5, [0], Progress())["js"][-1].p_value)
    assert np.mean(np.less(p_values, 0.05)) <= 0.125
    assert 0.35 < np.mean(p_values) < 0.65


@pytest.mark.parametrize("measure", ["kl", "js", "emd"])
def test_a_real_difference_is_found_and_its_interval_mostly_holds_the_truth(table, measure):
    random, held, widths, values = np.random.default_rng(1), [], [], []
    edges = np.linspace(-2, 3, 7)
    p, q = (np.diff(norm.cdf(edges, centre, np.hypot(1, 0.3))) for centre in (0, 1))
    p, q = p / p.sum(), q / q.sum()
    truth = {
        "kl": entropy(p, q),
        "js": (entropy(p, p + q, 2) + entropy(q, p + q, 2)) / 2,
        "emd": np.abs(np.cumsum(p - q)).sum() / 6,
    }[measure]
    for _ in range(30):
        dataset = table({"a": walkers(random, 0, 80), "b": walkers(random, 1, 80)})
        test = significance(*sides_of(dataset, {"ranges": "x:-2:3"}), 6, 0.5, [0], Progress())[measure][-1]
        assert test.clear and test.chance < test.value
        values.append(test.value)
        widths.append(test.high - test.low)
        held.append(test.low <= truth <= test.high)
    assert np.mean(held) >= 0.85 and np.median(widths) < 1.6 * 4 * np.std(values)


def test_sides_that_cannot_be_shuffled_are_refused(table):
    random = np.random.default_rng(0)
    dataset = table({"g/a": walkers(random, 0), "g/b": walkers(random, 0)})
    summary, (a, _) = sides_of(dataset)
    for other, cause in ((summary.select(dataset.tree, "g"), "share"), (summary.select_sample(20), "two")):
        with pytest.raises(KlguiError, match=cause):
            significance(summary, (a, other), 8, 0.5, [0], Progress())


def test_fits_recover_a_gaussian_and_two_peaks(table):
    random = np.random.default_rng(0)
    peaks = random.normal(random.choice([-3, 3], (20_000, 1)), 0.5)
    summary, (a, b) = sides_of(table({"a": [random.normal(0.5, 1, (20_000, 1))], "b": [peaks]}))
    x, density = fitted_density(summary, a, 0, "gaussian")
    assert density == pytest.approx(norm.pdf(x, 0.5, 1), abs=0.015)
    x, density = fitted_density(summary, b, 0, "mixture")
    assert density == pytest.approx((norm.pdf(x, -3, 0.5) + norm.pdf(x, 3, 0.5)) / 2, abs=0.03)


def test_a_range_finds_its_samples_fullest_first(table):
    summary, _ = sides_of(table({"a": [[[0], [5], [np.nan]], [[9], [9]]], "b": [[[5], [6]], [[1], [100]]]}))
    members, shares = samples_within(summary, np.arange(4), ValueRange(0, 4, 7), Progress())
    assert (members.tolist(), shares.tolist()) == ([2, 0], [1.0, 0.5])
    to_the_end = ValueRange(0, 50, summary.ranges[0, 1])
    assert samples_within(summary, np.arange(4), to_the_end, Progress())[0].tolist() == [3]


@pytest.mark.parametrize(("feature", "low"), [("pixels", 150), ("dct", 190)])
def test_only_the_part_of_an_image_in_the_range_lights_up(images, feature, low):
    picture = np.full((24, 40), 100)
    picture[:, 24:] = 200
    summary, _ = sides_of(images({"a": [picture], "b": [picture]}), {"features": feature})
    lit = lit_image(summary, 0, ValueRange(0, low, 1e9)).mean(axis=2)
    assert lit[:, :20].max() < 50 and lit[:, 32:].min() > 180


def test_entropy_distance_agrees_with_scikit_learn(table):
    random = np.random.default_rng(0)
    x, z = random.integers(0, 4, (2, 5000))
    y = (x + (random.random(5000) < 0.3)) % 4
    rows = np.column_stack([x, y, z]).astype(float)
    summary, _ = sides_of(table({"a": [rows], "b": [rows]}))
    found = entropy_distances(summary, [rows, rows], [0, 1, 2], Progress())
    assert found[0, 1] == pytest.approx(1 - mutual_info_score(x, y) / entropy(np.bincount(4 * x + y)))
    assert found[2, 0] > 0.995 and found[1, 1] == 0


@pytest.mark.parametrize("measure", ["kl", "js", "emd"])
def test_the_joint_divergence_sees_what_the_sum_misses(table, measure):
    x = np.random.default_rng(0).normal(size=4000)
    rows = [np.column_stack([x, x]), np.column_stack([x, -x])]
    summary, _ = sides_of(table({"a": rows[:1], "b": rows[1:]}))
    joint = joint_contrast(summary, rows, (0, 1), 10, 0.5, measure)
    assert joint.together > 10 * sum(joint.separate)


def test_joint_kl_is_the_sum_for_independent_dimensions(table):
    rows = [np.array([(x, y) for x in own for y in own], float) for own in ([0, 0, 0, 1], [0, 1, 1])]
    summary, _ = sides_of(table({"a": rows[:1], "b": rows[1:]}))
    joint = joint_contrast(summary, rows, (0, 1), 2, 0, "kl")
    assert [joint.together, sum(joint.separate)] == pytest.approx([2 * entropy([3, 1], [1, 2])] * 2)


def test_transport_on_a_grid_agrees_with_pot():
    p, q = np.random.default_rng(0).dirichlet(np.full(36, 0.3), 2)
    cells = np.array(list(np.ndindex(6, 6))) / 6
    expected = ot.emd2(p, q, cdist(cells, cells, "cityblock"))
    assert grid_transport(p.reshape(6, 6), q.reshape(6, 6)) == pytest.approx(expected, abs=1e-6)


def test_scaling_recovers_flat_points_from_a_few_landmarks():
    points, landmarks = np.random.default_rng(0).normal(size=(60, 2)), np.arange(0, 60, 7)
    found, kept = landmark_scaling(cdist(points, points[landmarks], "sqeuclidean"), landmarks)
    assert pdist(found) == pytest.approx(pdist(points)) and kept == pytest.approx(1)


@pytest.mark.parametrize("measure", ["kl", "js", "emd"])
def test_the_map_parts_distinct_classes_and_survives_identical_samples(table, measure):
    random = np.random.default_rng(0)
    summary, _ = sides_of(table({name: random.normal(c, 1, (10, 80, 2)) for name, c in (("a", 0), ("b", 3))}))
    placed = sample_map(summary, np.arange(20), measure, 10, 0.5, [0, 1], Progress())
    assert pdist(placed.points[:10]).max() < cdist(placed.points[:10], placed.points[10:]).min()
    summary, _ = sides_of(table({"a": np.ones((2, 5, 1)), "b": np.ones((2, 5, 1))}))
    assert np.ptp(sample_map(summary, np.arange(4), measure, 10, 0.5, [0], Progress()).points) < 1e-2


def test_the_hierarchy_groups_near_classes_and_keeps_those_switched_off():
    tree = ClassTree.from_labels("abcde").switched("e", False)
    places = np.array([[0.0], [10], [1], [12]])
    found = Dendrogram.of(tree.classes(), cdist(places, places)).hierarchy(tree)
    assert [[leaf.name for leaf in child.leaves()] for child in found.children] == [
        ["a", "c"],
        ["b", "d"],
        ["e"],
    ]
    assert set(found.leaves()) == set(tree.leaves())


def test_a_long_chain_of_classes_stays_shallow_with_unique_names():
    tree = ClassTree.from_labels(f"Learned {number}" for number in range(30))
    places = 3.0 ** np.arange(30)[:, None]
    found = Dendrogram.of(tree.classes(), cdist(places, places)).hierarchy(tree)
    names = [node.name for node in found.walk()]
    assert (found.depth(), len(found.leaves()), len(set(names))) == (HIERARCHY_DEPTH, 30, len(names))
