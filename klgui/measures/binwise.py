"""All-pairs sums over bins, for the measures that no matrix product gives."""

from collections.abc import Callable

import numpy as np

from klgui.core.parallel import blocks

_WORK = 2**16  # elements in a temporary: it stays in the cache, yet outweighs the call's overhead


def summed_over_bins(
    term: Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray],
    p: np.ndarray,
    q: np.ndarray,
    needed: np.ndarray | None = None,
) -> np.ndarray:
    """The sum over bins of `term(p_i, q_j, scratch)` for every i and j.

    Bins where `needed` is false for a row of `p` must have a zero term, and are passed over. That is
    most of a joint colour histogram.
    """
    result = np.empty((len(p), len(q)), p.dtype)
    by_bin = np.ascontiguousarray(q.T)
    bins = p.shape[1]
    typical = bins if needed is None else max(int(np.count_nonzero(needed) / len(p)), 1)
    step = max(_WORK // (typical * len(q)), 1) if 4 * typical > bins else 1
    scratch = np.empty(step * by_bin.size, p.dtype)
    for rows in blocks(len(p), step):
        left, right = p[rows], by_bin
        if needed is not None and 4 * typical <= bins:
            used = np.flatnonzero(needed[rows].any(0))
            left, right = left[:, used], by_bin[used]
        space = scratch[: len(left) * right.size].reshape(len(left), *right.shape)
        np.add.reduce(term(left[:, :, None], right, space), axis=1, out=result[rows])
    return result


def summed_minimum(p: np.ndarray, q: np.ndarray, sparse: bool) -> np.ndarray:
    return summed_over_bins(lambda a, b, out: np.minimum(a, b, out=out), p, q, p > 0 if sparse else None)


def cityblock(p: np.ndarray, q: np.ndarray, sparse: bool = False) -> np.ndarray:
    """Sum of abs(p - q) for values that are not negative, as p + q - 2 min(p, q): one pass, not two."""
    return np.maximum(p.sum(1)[:, None] + q.sum(1) - 2 * summed_minimum(p, q, sparse), 0)
