"""Measures between histograms: rows of probabilities over the same bins.

First come the all-pairs sums over bins, for the measures that no matrix product gives.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from klgui.core.parallel import blocks
from klgui.core.parameters import Numbers, Parameter
from klgui.measures.declaration import Context, Function, Measure, both_ways, reverse

HISTOGRAM_MEASURES: list[Measure] = []
_TINY = 1e-30  # stands in for zero under a logarithm or a division

RHO = Parameter(
    "rho",
    "Power",
    "The power in the probability product: 0.5 is Bhattacharyya's.",
    1.0,
    numbers=Numbers(float, 0.1, 4.0),
)

# Elements in a temporary. Much fewer, and threads spend their time handing over the interpreter's lock.
_WORK = 2**19
_RUN = 2048  # elements in one row of repeats


def bins_needed(p: np.ndarray) -> np.ndarray:
    """The filled bins if they are few, as in a joint colour histogram; else all, which is quicker."""
    filled = p > 0
    return filled if 4 * np.count_nonzero(filled) < filled.size else np.ones_like(filled)


def summed_over_bins(
    term: Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray],
    p: np.ndarray,
    q: np.ndarray,
    needed: np.ndarray | None = None,
) -> np.ndarray:
    """For every i and j, the sum of `term(p_i, q_j, scratch)` over the bins that row i of `needed` marks."""
    result = np.empty((len(p), len(q)), p.dtype)
    by_bin, ones = np.ascontiguousarray(q.T), np.ones(p.shape[1], p.dtype)
    if needed is not None and not needed.all():
        for row, used in enumerate(map(np.flatnonzero, needed)):
            right = by_bin.take(used, axis=0)
            np.matmul(ones[: len(used)], term(p[row, used, None], right, right), out=result[row])
        return result
    scratch = np.empty((np.clip(_WORK // by_bin.size, 1, len(p)), *by_bin.shape), p.dtype)
    for rows in blocks(len(p), len(scratch)):
        np.matmul(ones, term(p[rows, :, None], by_bin, scratch[: rows.stop - rows.start]), out=result[rows])
    return result


def cityblock(p: np.ndarray, q: np.ndarray) -> np.ndarray:
    """Sum of abs(p - q) for values that are not negative, as p + q - 2 min(p, q): one pass, not two."""
    needed = bins_needed(p)
    if needed.all():
        shared = _summed_minima(p, q, -2)
    else:
        shared = -2 * summed_over_bins(lambda a, b, out: np.minimum(a, b, out=out), p, q, needed)
    shared += p.sum(1)[:, None]
    shared += q.sum(1)
    return np.maximum(shared, 0, out=shared)


def _summed_minima(p: np.ndarray, q: np.ndarray, factor: float) -> np.ndarray:
    """NumPy's minimum is twice as quick on two long rows as against one number, so `p` is repeated."""
    bins = p.shape[1]
    run = math.ceil(len(q) / math.ceil(len(q) / max(_RUN // bins, 1)))
    padded = np.zeros((len(q) + -len(q) % run, bins), p.dtype)
    padded[: len(q)] = q
    runs, factors = padded.reshape(-1, run * bins), np.full(bins, factor, p.dtype)
    result = np.empty((len(p), len(padded)), p.dtype)
    # A minimum is so quick that it needs larger steps to outweigh handing over the lock.
    scratch = np.empty((np.clip(2 * _WORK // runs.size, 1, len(p)), *runs.shape), p.dtype)
    with np.errstate():  # which restores the buffer's size
        np.setbufsize(16)  # or rows shorter than the buffer are copied into it first
        for rows in blocks(len(p), len(scratch)):
            repeated = p[rows].repeat(run, axis=0).reshape(-1, 1, run * bins)
            least = np.minimum(repeated, runs, out=scratch[: rows.stop - rows.start])
            np.matmul(least.reshape(-1, bins), factors, out=result[rows].reshape(-1))
    return result[:, : len(q)]


def _measure(
    name: str, title: str, unit: str, sentence: str, formula: str, **rest: Any
) -> Callable[[Function], Function]:
    def declare(matrix: Function) -> Function:
        HISTOGRAM_MEASURES.append(Measure(name, title, unit, sentence, formula, "histogram", matrix, **rest))
        return matrix

    return declare


def _log(p: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(p, _TINY))


def _kl_terms(p: np.ndarray, q: np.ndarray, context: Context) -> np.ndarray:
    return p * (_log(p) - _log(q))


@_measure(
    "kl",
    "KL",
    "nats",
    "How surprising A is to someone who expects B. It has no upper limit, and swapping A and B changes it.",
    "Σ p ln(p/q)",
    symmetric=False,
    divides_by=(False, True),
    terms=_kl_terms,
)
def kl(p: np.ndarray, q: np.ndarray, context: Context) -> np.ndarray:
    return np.maximum((p * _log(p)).sum(1)[:, None] - p @ _log(q).T, 0)


HISTOGRAM_MEASURES += [
    replace(
        reverse(HISTOGRAM_MEASURES[0]),
        name="kl-reverse",
        title="Reverse KL",
        sentence="KL with A and B swapped. It is ruled by the bins that A leaves empty.",
        formula="Σ q ln(q/p)",
    ),
    replace(
        both_ways(HISTOGRAM_MEASURES[0]),
        name="kl-symmetric",
        title="Symmetric KL",
        sentence="KL in both directions, added.",
        formula="Σ (p − q) ln(p/q)",
    ),
]


def _js_terms(p: np.ndarray, q: np.ndarray, context: Context) -> np.ndarray:
    middle = (p + q) / 2
    return np.maximum(_kl_terms(p, middle, context) + _kl_terms(q, middle, context), 0) / math.log(4)


@_measure(
    "js",
    "Jensen-Shannon",
    "bits",
    "0 for identical distributions and 1 bit for ones that never overlap, however far apart they lie.",
    "(KL(p, m) + KL(q, m)) / 2, where m = (p + q) / 2",
    bound=1.0,
    terms=_js_terms,
)
def js(p: np.ndarray, q: np.ndarray, context: Context) -> np.ndarray:
    def pooled(a: np.ndarray, b: np.ndarray, out: np.ndarray) -> np.ndarray:
        return np.multiply(np.add(a, b, out=out), np.log(out), out=out)

    # In a bin that p leaves empty, the pooled term is q's own: only p's bins need a logarithm.
    needed = bins_needed(p)
    own = (p * _log(p)).sum(1)[:, None] + needed.astype(p.dtype) @ (q * _log(q)).T
    return np.clip(1 + (own - summed_over_bins(pooled, p, np.maximum(q, _TINY), needed)) / math.log(4), 0, 1)


@_measure(
    "js-root",
    "Root of Jensen-Shannon",
    "√bits",
    "The square root of Jensen-Shannon, which is a true distance.",
    "√JS(p, q)",
    metric=True,
    bound=1.0,
)
def js_root(p: np.ndarray, q: np.ndarray, context: Context) -> np.ndarray:
    return np.sqrt(js(p, q, context))


def _moved(p: np.ndarray, context: Context) -> np.ndarray:
    """Cumulative shares, each times the way to the next bin's centre as a fraction of the range."""
    edges = np.arange(p.shape[-1] + 1.0) if context.edges is None else context.edges
    ways = np.append(edges[2:] - edges[:-2], 0) / (2 * (edges[-1] - edges[0]))
    return np.cumsum(p, axis=-1) * ways.astype(p.dtype)


@_measure(
    "emd",
    "Earth mover's",
    "of the range",
    "How far the values of A must move, on average, to become B. It keeps growing as they drift apart.",
    "Σ |cumulative p − cumulative q| × bin width / range",
    metric=True,
    bound=1.0,
    ordered=True,
    coordinates=_moved,
    terms=lambda p, q, context: np.abs(_moved(p, context) - _moved(q, context)),
)
def emd(p: np.ndarray, q: np.ndarray, context: Context) -> np.ndarray:
    return cityblock(_moved(p, context), _moved(q, context))


@_measure(
    "chi2",
    "Chi-square",
    "",
    "Squared differences, each relative to how full the bin is in A and B together.",
    "Σ (p − q)² / (p + q)",
    bound=2.0,
    terms=lambda p, q, context: (p - q) ** 2 / np.maximum(p + q, _TINY),
)
def chi2(p: np.ndarray, q: np.ndarray, context: Context) -> np.ndarray:
    def harmonic(a: np.ndarray, b: np.ndarray, out: np.ndarray) -> np.ndarray:
        return np.divide(1, np.add(a, b, out=out), out=out)

    # (p - q)² / (p + q) = p + q - 4 / (1/p + 1/q), whose last term is zero where either bin is empty.
    with np.errstate(divide="ignore", over="ignore"):
        shared = summed_over_bins(harmonic, 1 / p, 1 / q, bins_needed(p))
    return np.clip(p.sum(1)[:, None] + q.sum(1) - 4 * shared, 0, 2)


@_measure(
    "chi2-pearson",
    "Pearson's chi-square",
    "",
    "Squared differences relative to B alone. It is never less than KL.",
    "Σ (p − q)² / q",
    symmetric=False,
    divides_by=(False, True),
    terms=lambda p, q, context: (p - q) ** 2 / np.maximum(q, _TINY),
)
def chi2_pearson(p: np.ndarray, q: np.ndarray, context: Context) -> np.ndarray:
    return np.maximum(p**2 @ (1 / np.maximum(q, _TINY)).T - 1, 0)


@_measure(
    "l1",
    "L1",
    "",
    "The area where the two distributions do not overlap.",
    "Σ |p − q|",
    metric=True,
    bound=2.0,
    terms=lambda p, q, context: np.abs(p - q),
)
def l1(p: np.ndarray, q: np.ndarray, context: Context) -> np.ndarray:
    return np.minimum(cityblock(p, q), 2)


def _overlap(p: np.ndarray, q: np.ndarray) -> np.ndarray:
    return np.minimum(np.sqrt(p) @ np.sqrt(q).T, 1)


@_measure(
    "hellinger",
    "Hellinger",
    "",
    "The straight-line distance between the square roots of the histograms, from 0 to 1.",
    "√(1 − Σ √(pq))",
    metric=True,
    bound=1.0,
)
def hellinger(p: np.ndarray, q: np.ndarray, context: Context) -> np.ndarray:
    return np.sqrt(1 - _overlap(p, q))


def _minus_log(similarity: np.ndarray) -> np.ndarray:
    """Finite where histograms never overlap, at the value that an offset of 1e-10 a bin would give."""
    return np.abs(np.log(np.clip(similarity, 1e-10, 1)))


@_measure(
    "bhattacharyya",
    "Bhattacharyya",
    "nats",
    "Minus the logarithm of the overlap. It grows quickly as the overlap vanishes.",
    "−ln Σ √(pq)",
)
def bhattacharyya(p: np.ndarray, q: np.ndarray, context: Context) -> np.ndarray:
    return _minus_log(_overlap(p, q))


@_measure(
    "diffusion",
    "Diffusion",
    "rad²",
    "The squared length of the shortest way through all histograms. In an SVM it is the diffusion kernel.",
    "arccos²(Σ √(pq))",
    bound=math.pi**2 / 4,
)
def diffusion(p: np.ndarray, q: np.ndarray, context: Context) -> np.ndarray:
    return np.arccos(_overlap(p, q)) ** 2


@_measure(
    "correlation",
    "Generalised correlation",
    "nats",
    "Minus the logarithm of the normalised probability product, which an SVM turns back into that kernel.",
    "−ln(Σ (pq)^ρ / √(Σ p^2ρ Σ q^2ρ))",
    parameters=(RHO,),
)
def correlation(p: np.ndarray, q: np.ndarray, context: Context) -> np.ndarray:
    def unit(rows: np.ndarray) -> np.ndarray:
        powers = (rows / rows.max(1, keepdims=True)) ** RHO.read(context.settings)
        return powers / np.linalg.norm(powers, axis=1, keepdims=True)

    return _minus_log(unit(p) @ unit(q).T)
