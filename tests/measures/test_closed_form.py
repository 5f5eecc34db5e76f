import numpy as np
import pytest
from scipy import integrate, stats
from scipy.spatial.distance import cdist

from klgui.densities import families
from klgui.measures.closed_form import (
    CLOSED_FORM_MEASURES,
    exponential_kl,
    quadratic_distance,
    squared_distance,
)
from klgui.measures.declaration import Context

PLAIN = Context({})


def kl(p, q):
    return exponential_kl(p[None], q[None], PLAIN)[0, 0]


def by_quadrature(p, q):
    return integrate.quad(lambda x: p.pdf(x) * (p.logpdf(x) - q.logpdf(x)), *p.interval(1 - 1e-12))[0]


def normal(mean, sd):
    return families.diagonal_gaussian(np.array([mean]), np.array([sd**2]))


def test_continuous_families_against_quadrature():
    assert kl(normal(1.0, 2.0), normal(-0.5, 0.7)) == pytest.approx(
        by_quadrature(stats.norm(1, 2), stats.norm(-0.5, 0.7))
    )
    assert kl(families.beta(2, 5), families.beta(3.5, 1.2)) == pytest.approx(
        by_quadrature(stats.beta(2, 5), stats.beta(3.5, 1.2))
    )


def test_discrete_families_against_sums():
    k = np.arange(80)
    assert kl(families.poisson(3), families.poisson(7.5)) == pytest.approx(
        stats.entropy(stats.poisson.pmf(k, 3), stats.poisson.pmf(k, 7.5))
    )
    assert kl(families.binomial(9, 0.2), families.binomial(9, 0.6)) == pytest.approx(
        stats.entropy(stats.binom.pmf(k, 9, 0.2), stats.binom.pmf(k, 9, 0.6))
    )


def test_full_gaussians_against_sampling():
    random = np.random.default_rng(0)
    means, roots = random.normal(size=(2, 3)), random.normal(size=(2, 3, 3))
    p, q = (stats.multivariate_normal(m, r @ r.T + np.eye(3)) for m, r in zip(means, roots, strict=True))
    draws = p.rvs(200_000, random_state=1)
    found = kl(families.gaussian(p.mean, p.cov), families.gaussian(q.mean, q.cov))
    assert found == pytest.approx(np.mean(p.logpdf(draws) - q.logpdf(draws)), rel=0.02)


def test_independent_dimensions_add():
    p, q = [normal(0.0, 1.0), families.poisson(2)], [normal(1.0, 1.0), families.poisson(4)]
    assert kl(families.product(p), families.product(q)) == pytest.approx(0.5 + 2 * np.log(0.5) + 2)


def test_vector_distances():
    p = np.random.default_rng(0).normal(size=(5, 3))
    products = np.hstack([np.sqrt(2) * p, (p[:, :, None] * p[:, None]).reshape(5, -1)])
    np.testing.assert_allclose(squared_distance(p, p, PLAIN), cdist(p, p, "sqeuclidean"), atol=1e-12)
    np.testing.assert_allclose(
        quadratic_distance(p, p, PLAIN), cdist(products, products, "sqeuclidean"), atol=1e-12
    )


@pytest.mark.parametrize("measure", CLOSED_FORM_MEASURES, ids=lambda measure: measure.name)
def test_declared_properties_hold(measure):
    p = np.array([normal(*row) for row in np.random.default_rng(0).uniform(0.2, 3, (20, 2))])
    values = measure.matrix(p, p, PLAIN)
    assert np.isfinite(values).all() and (values >= 0).all()
    np.testing.assert_allclose(values.diagonal(), 0, atol=1e-6)
    assert np.allclose(values, values.T, atol=1e-6) == measure.symmetric
