"""Diagonal Gaussian mixtures and their fit, as float32 matrix products.

A mixture is an array of shape (components, 1 + 2d): weight, means, variances. The logarithm of a
weighted component is linear in (x², x, 1), so one product gives an E step and another an M step.
"""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from klgui.core.parallel import blocks

ROWS_PER_COMPONENT = 8  # a short bag supports fewer components
_STARTING_ROWS = 256  # for each component
_STACK_BYTES = 4 * 2**20  # of points fitted together; more would leave the processor's cache
_MANTISSA, _ONE = np.float32(2**23 / math.log(2)), np.float32(127 * 2**23 - 366_393)
_LEAST_BITS, _MOST_BITS = np.float32(87 * 2**23), np.float32(2**30)


def unpack(mixtures: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Weights, means and variances of one mixture or of a stack. The members of `families` part alike."""
    count = mixtures.shape[-1] // 2
    return mixtures[..., 0], mixtures[..., 1 : 1 + count], mixtures[..., 1 + count :]


def pack(weights: np.ndarray, means: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """Shape (..., components, 1 + 2 x dimensions): each component's weight, means and variances."""
    return np.concatenate([weights[..., None], means, variances], axis=-1)


def natural(mixtures: np.ndarray) -> np.ndarray:
    """Coefficients whose product with `lifted` points is ln(weight x component density)."""
    weights, means, variances = unpack(mixtures)
    linear = means / variances
    penalty = 0.5 * (means * linear + np.log(math.tau * variances)).sum(-1)
    constant = np.log(np.maximum(weights, 1e-30)) - penalty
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
    values *= _MANTISSA
    values += _ONE
    return _as_bits(values)


def _as_bits(values: np.ndarray) -> np.ndarray:
    return values.clip(_LEAST_BITS, _MOST_BITS, out=values).astype(np.int32).view(np.float32)


def expected_sums(coefficients: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The lifted points summed with each component's share of them, shape (components, 2d + 1).

    `coefficients` are a mixture's `natural` ones. Both may be stacks.
    """
    # `rough_exp` of each score less the best, with its factor and its offset put where they cost no pass.
    scores = (coefficients * _MANTISSA) @ points
    best = scores.max(-2, keepdims=True)
    best -= _ONE
    scores -= best
    shares = _as_bits(scores)
    scale = 1 / (np.ones(shares.shape[-2], np.float32) @ shares)[..., None, :]
    # Scale the smaller of the two, and put the longer side first, where BLAS wants it.
    if shares.shape[-2] > points.shape[-2]:
        return shares @ (points * scale).mT
    shares *= scale
    return (points @ shares.mT).mT


def log_density(mixture: np.ndarray, rows: np.ndarray, blur: float = 0.0) -> np.ndarray:
    """ln p(x) for rows of shape (n, d), in double precision; `blur` is a variance about each row."""
    scores = np.column_stack([rows**2 + blur, rows, np.ones(len(rows))]) @ natural(mixture.astype(float)).T
    return np.logaddexp.reduce(scores, axis=1)


def fit_mixture(rows: np.ndarray, components: int, floor: float, seed: int, passes: int = 3) -> np.ndarray:
    """EM on rows of shape (n, d), with `floor` added to every variance.

    The first steps take random halves of a long bag; `passes` steps on all rows finish.
    Shorter steps fit as likely a mixture a third sooner, but cost a third of a point or more on COIL-100.
    Components that a short bag cannot support are copies with no weight.
    """
    return _fit_stack([rows], components, floor, seed, passes)[0]


def fit_each(bags: Sequence[np.ndarray], components: int, floor: float, seed: int) -> np.ndarray:
    """`fit_mixture` of every bag, to the last bit.

    Equally long bags share each array operation, so threads wait less often for the interpreter.
    """
    width, lengths = 2 * bags[0].shape[1] + 1, np.array([len(bag) for bag in bags])
    mixtures = np.empty((len(bags), components, width), np.float32)
    for length in np.unique(lengths):
        alike = np.flatnonzero(lengths == length)
        for part in blocks(len(alike), _STACK_BYTES // (4 * width * length)):
            stack = [bags[place] for place in alike[part]]
            mixtures[alike[part]] = _fit_stack(stack, components, floor, seed)
    return mixtures


def _fit_stack(
    bags: Sequence[np.ndarray], components: int, floor: float, seed: int, passes: int = 3
) -> np.ndarray:
    count, width = bags[0].shape
    used = int(np.clip(count // ROWS_PER_COMPONENT, 1, components))
    points = np.empty((len(bags), 2 * width + 1, count), np.float32)
    centres = np.empty((len(bags), 1, width), bags[0].dtype)
    for rows, own, centre in zip(bags, points, centres, strict=True):
        columns = rows.T.take(_shuffled(count, seed), axis=1)
        # Centred first, or float32 sums of squares would cancel.
        centre[:] = columns.mean(1)
        np.subtract(columns, centre.T, out=own[width:-1])
    np.square(points[:, width:-1], out=points[:, :width])
    points[:, -1] = 1
    mixtures = _from_sums(_split_sums(points[..., : _STARTING_ROWS * used], used), floor)
    halves = np.array_split(points, 2, axis=2) if count >= 100 * used else [points] * 2
    for part in halves * 2 + [points] * passes if used > 1 else [points]:
        mixtures = _from_sums(expected_sums(natural(mixtures), part), floor)
    unpack(mixtures)[1][:] += centres
    heaviest = mixtures[np.arange(len(bags)), mixtures[..., 0].argmax(1)]
    spare = np.repeat(heaviest[:, None], components - used, axis=1)
    spare[..., 0] = 0
    return np.concatenate([mixtures, spare], axis=1)


@lru_cache(maxsize=8)
def _shuffled(count: int, seed: int) -> np.ndarray:
    return np.random.default_rng(seed).permutation(count)


def _split_sums(points: np.ndarray, components: int) -> np.ndarray:
    """The sums of the lifted points in each cell, after cutting the widest cell at its mean again and again.

    Unlike random seeds, this starts like bags from like mixtures, so that their divergence is less noisy.
    """
    bags, width, length = points.shape
    each, count = np.arange(bags), width // 2
    cells = np.zeros((bags, length), np.int16)
    sums = np.zeros((bags, components, width), np.float32)
    sums[:, 0] = points.sum(2)
    for new in range(1, components):
        totals = sums[:, :new, count:-1]
        means = totals / np.maximum(sums[:, :new, -1:], 1)
        scatter = sums[:, :new, :count] - means * totals
        cell, dimension = np.divmod(scatter.reshape(bags, -1).argmax(1), count)
        above = points[each, count + dimension] > means[each, cell, dimension, None]
        above &= cells == cell.astype(np.int16)[:, None]
        np.maximum(cells, above * np.int16(new), out=cells)
        sums[:, new] = (points @ above.astype(np.float32)[..., None])[..., 0]
        sums[each, cell] -= sums[:, new]
    return sums


def _from_sums(sums: np.ndarray, floor: float) -> np.ndarray:
    count = sums.shape[-1] // 2
    totals = sums[..., -1:] + np.float32(1e-6)
    sums = np.where(totals > 1e-5, sums / totals, 0)
    means = sums[..., count:-1]
    variances = np.maximum(sums[..., :count] - means * means, 0) + np.float32(floor)
    return np.concatenate([totals / totals.sum(-2, keepdims=True), means, variances], axis=-1)
