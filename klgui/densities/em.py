"""Diagonal Gaussian mixtures and their fit, as float32 matrix products.

A mixture is an array of shape (components, 1 + 2d): weight, means, variances. The logarithm of a
weighted component is linear in (x², x, 1), so one product gives an E step and another an M step.
"""

import math
from functools import lru_cache

import numpy as np

ROWS_PER_COMPONENT = 8  # a short bag supports fewer components
_SEEDING_ROWS = 1024  # enough to hold the rare edges and corners that tell images apart
_MANTISSA = 2**23 / math.log(2)


def unpack(mixtures: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Weights, means and variances of one mixture or of a stack."""
    count = mixtures.shape[-1] // 2
    return mixtures[..., 0], mixtures[..., 1 : 1 + count], mixtures[..., 1 + count :]


def pack(weights: np.ndarray, means: np.ndarray, variances: np.ndarray) -> np.ndarray:
    return np.concatenate([weights[..., None], means, variances], axis=-1)


def natural(mixtures: np.ndarray) -> np.ndarray:
    """Coefficients whose product with `lifted` points is ln(weight x component density)."""
    weights, means, variances = unpack(mixtures)
    linear = means / variances
    constant = np.log(np.maximum(weights, 1e-30)) - 0.5 * (means * linear + np.log(math.tau * variances)).sum(
        -1
    )
    return np.concatenate([-0.5 / variances, linear, constant[..., None]], axis=-1)


def lifted(columns: np.ndarray) -> np.ndarray:
    """Points of shape (d, n) as (x², x, 1), shape (2d + 1, n)."""
    count = len(columns)
    result = np.empty((2 * count + 1, columns.shape[1]), np.float32)
    result[count:-1] = columns
    np.square(result[count:-1], out=result[:count])
    result[-1] = 1
    return result


def rough_exp(values: np.ndarray) -> np.ndarray:
    """exp of float32 values up to 0, within 3%; overwrites them.

    Writing a scaled value into a float's exponent bits (Schraudolph, 1999) is several times quicker
    than `np.exp`, which would take a third of an EM step. The clip also keeps slow denormals away.
    """
    values *= np.float32(_MANTISSA)
    values += np.float32(127 * 2**23 - 366_393)
    return (
        values.clip(np.float32(87 * 2**23), np.float32(2**30), out=values).astype(np.int32).view(np.float32)
    )


def responsibilities(coefficients: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Each component's share of each lifted point, shape (components, n)."""
    scores = coefficients @ points
    scores -= scores.max(0)
    shares = rough_exp(scores)
    shares /= shares.sum(0)
    return shares


def log_density(mixture: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """ln p(x) for rows of shape (n, d), in double precision."""
    scores = np.column_stack([rows**2, rows, np.ones(len(rows))]) @ natural(mixture.astype(float)).T
    return np.logaddexp.reduce(scores, axis=1)


def fit_mixture(rows: np.ndarray, components: int, floor: float, seed: int, passes: int = 1) -> np.ndarray:
    """EM on rows of shape (n, d), with `floor` added to every variance.

    Early steps need few rows, so they take growing random shares; `passes` steps on all rows finish.
    Components that a short bag cannot support are copies with no weight.
    """
    count = len(rows)
    used = int(np.clip(count // ROWS_PER_COMPONENT, 1, components))
    order, luck = _draws(count, used, seed)
    columns = rows.T.take(order, axis=1)
    # Centred first, or float32 sums of squares would cancel.
    centre = columns[:, :_SEEDING_ROWS].mean(1)
    columns -= centre[:, None]
    points = lifted(columns)
    seeds = points[:, : luck.shape[1]]
    mixture = _maximised(_seeded(seeds, luck), seeds, floor)
    start = 0
    for size in _schedule(count, used, passes) if used > 1 else [count]:
        start = start if start + size <= count else 0
        part = points[:, start : start + size]
        mixture = _maximised(responsibilities(natural(mixture), part), part, floor)
        start += size
    unpack(mixture)[1][:] += centre
    spare = np.repeat(mixture[[mixture[:, 0].argmax()]], components - used, axis=0)
    spare[:, 0] = 0
    return np.concatenate([mixture, spare])


def _schedule(count: int, components: int, passes: int) -> list[int]:
    # With fewer rows than this to a component, early steps settle into poorer optima.
    small = min(max(count // 4, 56 * components), count)
    return [small] * 8 + [max(count // 2, small)] * 2 + [count] * passes


@lru_cache(maxsize=8)
def _draws(count: int, components: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    random = np.random.default_rng(seed)
    rows = min(count, max(_SEEDING_ROWS, 64 * components))
    return random.permutation(count), 1 / random.exponential(size=(components, rows)).astype(np.float32)


def _seeded(points: np.ndarray, luck: np.ndarray) -> np.ndarray:
    """k-means++ seeds, as each point's membership. The largest of weight x luck is a weighted draw."""
    count = len(points) // 2
    lengths, values = points[:count].sum(0), points[count:-1]
    distances = np.empty(luck.shape, np.float32)
    nearest = np.ones_like(lengths)
    for place, draw in enumerate(luck):
        seed = (nearest * draw).argmax()
        distances[place] = lengths + lengths[seed] - 2 * values[:, seed] @ values
        nearest = np.minimum(nearest, distances[place]) if place else distances[0]
    return (distances.argmin(0) == np.arange(len(luck))[:, None]).astype(np.float32)


def _maximised(shares: np.ndarray, points: np.ndarray, floor: float) -> np.ndarray:
    count = len(points) // 2
    sums = shares @ points.T
    totals = sums[:, -1:] + np.float32(1e-6)
    sums /= totals
    means = sums[:, count:-1]
    variances = np.maximum(sums[:, :count] - means * means, 0) + np.float32(floor)
    return np.concatenate([totals / totals.sum(), means, variances], axis=1)
