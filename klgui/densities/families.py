"""Exponential families, p(x) = h(x) exp(a + b·c(x)).

A member is the row (a, b, E[c(x)]), which is all that the closed form of KL needs. Independent
dimensions add their a and join their b and c.
"""

from collections.abc import Sequence

import numpy as np

from klgui.core.parallel import importing
from klgui.densities.em import unpack


def member(a: float, b: Sequence[float] | np.ndarray, expected: Sequence[float] | np.ndarray) -> np.ndarray:
    return np.concatenate([[a], b, expected])


def product(members: Sequence[np.ndarray]) -> np.ndarray:
    a, b, expected = zip(*map(unpack, members), strict=True)
    return member(float(np.sum(a)), np.concatenate(b), np.concatenate(expected))


def gaussian(mean: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """c(x) is x and the upper triangle of x xᵀ. Stacks of means and covariances give a stack."""
    precision = np.linalg.inv(covariance)
    down, across = np.triu_indices(mean.shape[-1])
    linear = np.matvec(precision, mean)
    quadratic = precision[..., down, across] * np.where(down == across, -0.5, -1.0)
    a = -(np.vecdot(mean, linear) + np.linalg.slogdet(covariance)[1]) / 2
    products = covariance[..., down, across] + mean[..., down] * mean[..., across]
    return np.concatenate([a[..., None], linear, quadratic, mean, products], axis=-1)


def diagonal_gaussian(mean: np.ndarray, variance: np.ndarray) -> np.ndarray:
    a = -np.sum(mean**2 / variance + np.log(variance), axis=-1, keepdims=True) / 2
    return np.concatenate([a, mean / variance, -0.5 / variance, mean, variance + mean**2], axis=-1)


def poisson(rate: float) -> np.ndarray:
    return member(-rate, [np.log(rate)], [rate])


def binomial(trials: int, chance: float) -> np.ndarray:
    """Only members with the same number of trials can be compared."""
    return member(trials * np.log1p(-chance), [np.log(chance / (1 - chance))], [trials * chance])


def beta(alpha: float, beta: float) -> np.ndarray:
    with importing():
        from scipy.special import betaln, digamma

    return member(-betaln(alpha, beta), [alpha - 1, beta - 1], digamma([alpha, beta]) - digamma(alpha + beta))
