"""All-pairs sums over bins, for the measures that no matrix product gives."""

from collections.abc import Callable

import numpy as np

from klgui.core.parallel import blocks

# Elements in a temporary. Much fewer, and threads spend their time handing over the interpreter's lock.
_WORK = 2**19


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
    shared = summed_over_bins(lambda a, b, out: np.minimum(a, b, out=out), p, q, bins_needed(p))
    shared *= -2
    shared += p.sum(1)[:, None]
    shared += q.sum(1)
    return np.maximum(shared, 0, out=shared)
