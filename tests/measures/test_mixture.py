from itertools import permutations

import numpy as np
import pytest
from scipy import stats
from scipy.special import logsumexp

from klgui.densities.em import pack, unpack
from klgui.measures.declaration import Context
from klgui.measures.mixture import APPROXIMATIONS, mixture_kl


def mixtures(seed, count=4, components=3, dimensions=2):
    random = np.random.default_rng(seed)
    shape = (count, components, dimensions)
    return pack(
        random.dirichlet([3] * components, count), random.normal(0, 3, shape), random.uniform(0.5, 2, shape)
    )


def approximate(name, p, q, **settings):
    return mixture_kl(p, q, Context({"approximation": name, **settings}))


def component_kl(p, q):
    (_, m, v), (_, n, u) = unpack(p[:, None]), unpack(q[None])
    return 0.5 * (np.log(u / v) - 1 + (v + (m - n) ** 2) / u).sum(-1)


def log_components(mixture, points):
    weights, means, variances = unpack(mixture)
    return np.log(weights) + stats.norm.logpdf(points[:, None], means, np.sqrt(variances)).sum(-1)


def terms(p, q):
    return component_kl(p, q) + np.log(p[:, :1] / q[:, 0])


def unscented(p, q):
    total = 0
    for weight, mean, variance in zip(*unpack(p), strict=True):
        points = mean + np.vstack([np.eye(2), -np.eye(2)]) * np.sqrt(2 * variance)
        total -= weight * logsumexp(log_components(q, points), axis=1).mean()
    return total


FORMULAS = {
    "matching": lambda p, q: p[:, 0] @ terms(p, q).min(1),
    "variational": lambda p, q: -p[:, 0] @ np.log(np.exp(-component_kl(p, q)) @ q[:, 0]),
    "ala": lambda p, q: p[:, 0] @ terms(p, q)[range(3), log_components(q, unpack(p)[1]).argmax(1)],
    "log-sum": lambda p, q: min(p[:, 0] @ terms(p, q)[range(3), order] for order in permutations(range(3))),
    "unscented": unscented,
}


def true_kl(p, q):
    grid = np.linspace(-25, 25, 20_001)[:, None]
    own, other = (logsumexp(log_components(m[m[:, 0] > 0], grid), axis=1) for m in (p, q))
    return np.trapezoid(np.exp(own) * (own - other), grid[:, 0])


@pytest.mark.parametrize("name", FORMULAS)
def test_agrees_with_its_formula_less_the_self_term(name):
    p, q = mixtures(0), mixtures(1, 5)
    expected = [[max(FORMULAS[name](a, b) - FORMULAS[name](a, a), 0) for b in q] for a in p]
    np.testing.assert_allclose(approximate(name, p, q), expected, atol=1e-8)
    np.testing.assert_allclose(approximate(name, p.astype("f"), q.astype("f")), expected, atol=1e-3)


@pytest.mark.parametrize("name", APPROXIMATIONS)
def test_zero_on_itself_and_exact_for_single_gaussians(name):
    p, single = mixtures(2), mixtures(3, components=1)
    np.testing.assert_allclose(approximate(name, p, p).diagonal(), 0, atol=1e-9)
    tolerance = 0.03 if name == "monte-carlo" else 1e-9
    expected = component_kl(single[:, 0], single[:, 0])
    np.testing.assert_allclose(
        approximate(name, single, single, draws=50_000), expected, rtol=tolerance, atol=1e-9
    )


def test_monte_carlo_converges_and_log_sum_is_an_upper_bound():
    p = mixtures(4, 5, dimensions=1)
    p[0, 2] = p[0, 1]
    p[0, :, 0] = 0.7, 0.3, 0  # as from a short bag
    truth = np.array([[true_kl(a, b) for b in p] for a in p])
    np.testing.assert_allclose(approximate("monte-carlo", p, p, draws=100_000), truth, rtol=0.03, atol=0.01)
    assert (approximate("log-sum", p, p) >= truth - 1e-9).all()


def test_tiles_change_nothing():
    p = mixtures(5, 70, components=16)
    np.testing.assert_allclose(
        approximate("matching", p, p)[60:, 40:], approximate("matching", p[60:], p[40:]), atol=1e-9
    )
