"""Which unlabelled samples would teach a model most."""

import numpy as np

from klgui.classifiers.svm import kernel_of
from klgui.core.progress import Progress
from klgui.features.batch import evenly
from klgui.review.likeness import Likeness

MOST_CHOSEN = 60  # the rest follow by their margin alone
_MOST_CANDIDATES, _MOST_LABELLED = 800, 500
_SHARPNESS = 2.0  # a narrower kernel than the model's, so that a label settles only its neighbourhood


def most_useful_first(
    likeness: Likeness,
    weights: np.ndarray,
    ridge: float,
    labelled: np.ndarray,
    unlabelled: np.ndarray,
    margins: np.ndarray | None,
    progress: Progress,
) -> np.ndarray:
    """Places in `unlabelled`. `margins` are the best guesses' leads, where there is a model.

    Each in turn is the one whose label would most lower a Gaussian process's variance at the samples in
    doubt, given the labels and the earlier choices. So a batch is varied, and passes over lone oddities.
    """
    by_margin = np.arange(len(unlabelled)) if margins is None else np.argsort(margins, kind="stable")
    if len(unlabelled) < 2:
        return by_margin
    doubtful = by_margin if margins is None else by_margin[: max(len(by_margin) // 2, _MOST_CANDIDATES)]
    pool = doubtful[evenly(len(doubtful), _MOST_CANDIDATES)]
    doubt = np.ones(len(pool), np.float32)
    if margins is not None:
        doubt[:] = np.exp(-margins[pool] / max(float(np.median(margins)), 1e-9))
    rows = np.concatenate([unlabelled[pool], labelled[evenly(len(labelled), _MOST_LABELLED)]])
    kernel = kernel_of(likeness.between(weights, rows, rows, progress), _SHARPNESS, False)
    count = len(pool)
    across, known = kernel[count:, :count], kernel[count:, count:]
    explained = across.T @ np.linalg.solve(known + ridge * np.eye(len(known)), across)
    chosen = pool[_greedy(kernel[:count, :count] - explained, doubt, ridge)]
    return np.concatenate([chosen, by_margin[~np.isin(by_margin, chosen)]])


def _greedy(covariance: np.ndarray, doubt: np.ndarray, ridge: float) -> list[int]:
    """The covariance less the outer products of `taken` is that after the choices so far."""
    taken = np.zeros((min(MOST_CHOSEN, len(doubt)), len(doubt)))
    variances, reach = covariance.diagonal().copy(), covariance**2 @ doubt
    chosen: list[int] = []
    for step in range(len(taken)):
        noisy = np.maximum(variances, 0) + ridge
        gains = reach / noisy
        gains[chosen] = -np.inf
        chosen.append(best := int(gains.argmax()))
        column = (covariance[best] - taken[:, best] @ taken) / np.sqrt(noisy[best])
        weighted = doubt * column
        reach += column**2 * (column @ weighted) - 2 * column * (
            covariance @ weighted - taken @ weighted @ taken
        )
        variances -= column**2
        taken[step] = column
    return chosen
