import numpy as np
import pytest
from scipy.fft import dctn
from sklearn.mixture import GaussianMixture

from klgui.core.errors import KlguiError
from klgui.core.progress import Progress
from klgui.densities import em, families
from klgui.densities.encoder import Training
from klgui.densities.fisher import fisher_scores
from klgui.densities.histogram import fit_histograms
from klgui.features.batch import Batch
from klgui.features.extractor import Extractor, features_for
from klgui.features.pixels import decoded
from klgui.measures.closed_form import exponential_kl
from klgui.measures.declaration import Context
from tests.synthetic import blobs, evaluated, stripes, table


def histograms(dataset, joint=False, **settings):
    training = Training.of(dataset, Batch.of_dataset(dataset), 0)
    return fit_histograms(Extractor.of(dataset, settings), training, settings, Progress(), joint)


def test_histograms_agree_with_numpy_and_keep_outliers_in_the_end_bins():
    dataset = blobs()
    bag = np.vstack([dataset.samples[0].content.values, [[99, -99]]])
    separate, joint = histograms(dataset, bins=7), histograms(dataset, True, bins=7)
    clipped = np.column_stack([bag[:, d].clip(*separate.edges[d][[0, -1]]) for d in range(2)])
    expected = np.histogramdd(clipped, separate.edges)[0]
    np.testing.assert_array_equal(joint.encode(bag), expected.ravel())
    np.testing.assert_array_equal(separate.encode(bag), [*expected.sum(1), *expected.sum(0)])


def test_a_missing_value_leaves_only_its_own_dimension():
    counts = histograms(blobs(), bins=2).encode(np.array([[0, np.nan], [1, 1]]))
    assert (counts[:2].sum(), counts[2:].sum()) == (2, 1)


def test_quantile_bins_hold_equal_shares():
    rows = np.random.default_rng(0).exponential(size=(1000, 1))
    np.testing.assert_allclose(
        histograms(table([rows], ["a"]), bins=10, binning="quantile").encode(rows), 100, atol=1
    )


def test_pixel_histograms_agree_with_numpy(tmp_path):
    dataset = stripes(tmp_path)
    encoder = histograms(dataset, bins=16)
    bag = encoder.extractor.bag(dataset.samples[0].content)
    expected = [np.histogram(channel, 16, (0, 255))[0] for channel in bag.T]
    np.testing.assert_array_equal(encoder.encode(bag), np.concatenate(expected))


def test_dct_windows_agree_with_scipy(tmp_path):
    dataset = stripes(tmp_path)
    picture = dataset.samples[0].content
    extractor = Extractor.of(dataset, {"features": "dct", "stride": 4})
    top, left, _ = extractor.corners(picture)[7]
    red, green, blue = decoded(picture, extractor.settings)[top : top + 8, left : left + 8].transpose(2, 0, 1)
    light = 0.299 * red + 0.587 * green + 0.114 * blue
    first_six = ([0, 0, 1, 2, 1, 0], [0, 1, 0, 0, 1, 2])
    assert extractor.bag(picture)[7, 0] == pytest.approx(light.mean(), abs=1e-2)
    row = extractor.orthonormal().bag(picture)[7]
    np.testing.assert_allclose(row[0:18:3], dctn(light, norm="ortho")[first_six], atol=1e-2)
    np.testing.assert_allclose(row[1:18:3], dctn((blue - light) / 1.772, norm="ortho")[first_six], atol=1e-2)


@pytest.mark.parametrize("side", [5, 24])
def test_every_image_feature_matches_its_declaration(tmp_path, side):
    dataset = stripes(tmp_path, 1, side)
    picture = dataset.samples[0].content
    for feature in features_for("images"):
        extractor = Extractor.of(dataset, {"features": feature.name})
        bag = extractor.bag(picture)
        rows = 1 if feature.name == "measurements" else len(extractor.corners(picture))
        assert bag.shape == (rows, len(extractor.dimensions))
        assert np.isfinite(bag).all()


def test_rough_exp_is_within_its_stated_error():
    values = np.linspace(-25, 0, 1000, dtype=np.float32)
    np.testing.assert_allclose(em.rough_exp(values.copy()), np.exp(values), rtol=0.031)


def test_em_is_as_likely_as_scikit_learn_far_from_the_origin():
    random = np.random.default_rng(0)
    rows = np.vstack([random.normal(2000 + 8 * k, 1 + k / 2, (500, 3)) for k in range(3)])
    mixture = em.fit_mixture(rows.astype("f"), 3, 0.01, 0)
    peer = GaussianMixture(3, covariance_type="diag", reg_covar=0.01, random_state=0).fit(rows)
    assert em.log_density(mixture, rows).mean() == pytest.approx(peer.score(rows), abs=0.01)


def test_mixtures_fitted_together_are_those_fitted_alone():
    random = np.random.default_rng(0)
    bags = [random.normal(5, 2, (length, 12)).astype("f") for length in (900, 1, 30, 900, 30, 1, 900)]
    for components in (4, 32):
        alone = [em.fit_mixture(bag, components, 0.1, 3) for bag in bags]
        assert np.array_equal(em.fit_each(bags, components, 0.1, 3), alone)


@pytest.mark.parametrize("count", [1, 20, 500])
def test_em_on_short_and_constant_bags(count):
    weights, means, variances = em.unpack(em.fit_mixture(np.full((count, 2), 7, "f"), 16, 0.5, 0))
    assert weights.sum() == pytest.approx(1)
    np.testing.assert_allclose(means, 7)
    np.testing.assert_allclose(variances, 0.5)


def test_fisher_scores_are_the_scaled_gradient():
    mixture = np.array([[0.4, -1, 1.5], [0.6, 2, 0.7]])
    rows = np.random.default_rng(0).normal(1, 2, (400, 1))

    def slope(component, column):
        moved = mixture.copy()
        moved[component, column] += 1e-6
        return (em.log_density(moved, rows) - em.log_density(mixture, rows)).mean() / 1e-6

    expected = [
        [slope(k, 1) * np.sqrt(v / w), slope(k, 2) * v * np.sqrt(2 / w)]
        for k, (w, _, v) in enumerate(mixture)
    ]
    np.testing.assert_allclose(fisher_scores(mixture.astype("f"), rows.astype("f")), expected, atol=0.02)


def test_families_per_dimension_where_the_support_fits():
    random = np.random.default_rng(0)
    bags = [
        np.column_stack(
            [
                random.poisson(2 + 3 * k, 50),
                random.binomial(6, 0.3 + 0.3 * k, 50),
                random.beta(2 + 3 * k, 3, 50),
            ]
        )
        for k in (0, 1) * 6
    ]
    dataset = table(bags, ["a", "b"] * 6)
    for chosen in ("d0:poisson", "d1:binomial", "d2:beta"):
        assert (
            evaluated(dataset, "custom", density="families", families=chosen, dimensions=chosen[:2]).accuracy
            == 1
        )
    with pytest.raises(KlguiError, match=r"poisson family needs whole numbers.*d2"):
        evaluated(dataset, "custom", density="families", families="d2:poisson")


def test_full_and_diagonal_gaussians_agree_without_correlation():
    members = [(np.array([0.0, 1]), np.array([1.0, 2])), (np.array([2.0, 0]), np.array([3.0, 0.5]))]
    full = np.array([families.gaussian(mean, np.diag(variance)) for mean, variance in members])
    diagonal = np.array([families.diagonal_gaussian(*member) for member in members])
    np.testing.assert_allclose(
        exponential_kl(full, full, Context({})), exponential_kl(diagonal, diagonal, Context({})), atol=1e-12
    )
