import numpy as np
import ot
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist, jensenshannon
from scipy.stats import entropy
from sklearn.metrics.pairwise import additive_chi2_kernel

from klgui.densities.histogram import common_refinement, probabilities, shares
from klgui.measures.catalogue import measures_for
from klgui.measures.declaration import Context

MEASURES = measures_for("histogram")
PLAIN = Context({})


def matrix(name, p, q, context=PLAIN):
    return MEASURES[name].matrix(np.atleast_2d(p), np.atleast_2d(q), context)


def histograms(seed, count=6, bins=12, empty=0.0):
    random = np.random.default_rng(seed)
    return shares(random.random((count, bins)) * (random.random((count, bins)) >= empty))


def overlap(p, q):
    return min(np.sqrt(p * q).sum(), 1)


ORACLES = {
    "kl": entropy,
    "kl-reverse": lambda p, q: entropy(q, p),
    "kl-symmetric": lambda p, q: entropy(p, q) + entropy(q, p),
    "js": lambda p, q: jensenshannon(p, q, base=2) ** 2,
    "js-root": lambda p, q: jensenshannon(p, q, base=2),
    "emd": lambda p, q: ot.emd2(p, q, cdist(*[np.arange(len(p))[:, None] / len(p)] * 2)),
    "chi2": lambda p, q: -additive_chi2_kernel([p], [q])[0, 0],
    "chi2-pearson": lambda p, q: np.sum((p - q) ** 2 / q),
    "l1": lambda p, q: np.abs(p - q).sum(),
    "hellinger": lambda p, q: np.linalg.norm(np.sqrt(p) - np.sqrt(q)) / np.sqrt(2),
    "bhattacharyya": lambda p, q: -np.log(max(overlap(p, q), 1e-10)),
    "diffusion": lambda p, q: np.arccos(overlap(p, q)) ** 2,
    "correlation": lambda p, q: -np.log(max(p @ q / np.sqrt((p @ p) * (q @ q)), 1e-10)),
}


@pytest.mark.parametrize("name", MEASURES)
@pytest.mark.parametrize("empty", [0.0, 0.4, 0.9])
def test_agrees_with_an_independent_formula(name, empty):
    p, q = histograms(0, 4, 60, empty), histograms(1, 5, 60, empty)
    if any(MEASURES[name].divides_by):
        p, q = probabilities(p, 0), probabilities(q, 0)
    expected = cdist(p, q, ORACLES[name])
    np.testing.assert_allclose(matrix(name, p, q), expected, rtol=1e-7, atol=1e-9)
    np.testing.assert_allclose(matrix(name, p.astype("f"), q.astype("f")), expected, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("name", MEASURES)
@settings(max_examples=20, derandomize=True, deadline=None, database=None)
@given(seed=st.integers(0, 10**6), bins=st.integers(1, 30), empty=st.sampled_from([0, 0.5, 0.95]))
def test_declared_properties_hold(name, seed, bins, empty):
    measure, p = MEASURES[name], histograms(seed, 6, bins, empty)
    values = matrix(name, p, p)
    assert np.isfinite(values).all() and (values >= 0).all()
    np.testing.assert_allclose(values.diagonal(), 0, atol=1e-6)
    if measure.symmetric:
        np.testing.assert_allclose(values, values.T, atol=1e-6)
    if measure.metric:
        assert (values[:, None] <= values[:, :, None] + values + 1e-6).all()
    if measure.bound:
        assert values.max() <= measure.bound + 1e-12
    if measure.terms:
        assert measure.terms(p[0], p[1], PLAIN).sum() == pytest.approx(values[0, 1], rel=1e-9, abs=1e-9)


@pytest.mark.parametrize("name", MEASURES)
def test_what_is_not_declared_does_not_hold(name):
    p = probabilities(histograms(0, 60, 3) ** 3, 0)
    values = matrix(name, p, p)
    assert np.allclose(values, values.T, atol=1e-6) == MEASURES[name].symmetric
    assert (values[:, None] <= values[:, :, None] + values + 1e-6).all() == MEASURES[name].metric


def test_pearson_bounds_kl():
    p = histograms(2, 30)
    assert (matrix("kl", p, p) <= matrix("chi2-pearson", p, p) + 1e-12).all()


def test_earth_movers_on_uneven_bins_agrees_with_pot():
    edges = np.array([0, 0.1, 0.5, 2, 2.2, 5])
    p, q = histograms(3, 2, 5)
    centres = (edges[1:] + edges[:-1])[:, None] / 2
    assert matrix("emd", p, q, Context({}, edges))[0, 0] == pytest.approx(
        ot.emd2(p, q, cdist(centres, centres)) / 5
    )


def test_sums_over_dimensions_against_explicit_products():
    p1, p2, q1, q2 = histograms(4, 4, 5)
    p, q = np.outer(p1, p2).ravel(), np.outer(q1, q2).ravel()
    middle = np.outer(p1 + q1, p2 + q2).ravel() / 4
    grid = np.indices((5, 5)).reshape(2, -1).T / 5

    def summed(name):
        return matrix(name, p1, q1)[0, 0] + matrix(name, p2, q2)[0, 0]

    assert summed("kl") == pytest.approx(entropy(p, q))
    assert summed("js") == pytest.approx((entropy(p, middle, base=2) + entropy(q, middle, base=2)) / 2)
    assert summed("js") >= jensenshannon(p, q, base=2) ** 2
    assert summed("emd") == pytest.approx(ot.emd2(p, q, cdist(grid, grid, "cityblock")))
    assert summed("emd") >= ot.emd2(p, q, cdist(grid, grid))


def test_kl_across_bins_by_hand():
    # Densities: p is 1/2 on [0, 2]; q is 1/4 on [0, 1] and 3/8 on [1, 3].
    expected = 0.5 * np.log(0.5 / 0.25) + 0.5 * np.log(0.5 / 0.375)
    (p, q), _ = common_refinement(([1.0], [0, 2]), ([0.25, 0.75], [0, 1, 3]))
    assert matrix("kl", p, q)[0, 0] == pytest.approx(expected)
