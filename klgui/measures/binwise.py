"""All-pairs sums over bins, for the measures that no matrix product gives."""

import math
from collections.abc import Callable

import numpy as np

from klgui.core.parallel import blocks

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
