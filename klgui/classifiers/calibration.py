"""From a head's raw outputs to scores that add up to 1."""

import numpy as np


def softmax(values: np.ndarray) -> np.ndarray:
    """Along the last axis. No share is exactly zero."""
    shares = np.exp(np.maximum(values - values.max(-1, keepdims=True), -60))
    return shares / shares.sum(-1, keepdims=True)


def fit_sharpness(outputs: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    """The factor under which softmax(factor x outputs) best predicts the targets, and the loss there.

    As in Platt scaling, the targets are softened by one count, so that a training part with no
    mistakes does not give certainty.
    """
    gaps = outputs - outputs.max(1, keepdims=True)
    unit = float(np.mean(-gaps)) or 1.0
    gaps = (gaps / unit).astype(np.float32)
    weights = weights / weights.sum()
    doubt = 1 / (len(targets) + 2)
    wanted = weights @ ((1 - doubt) * gaps[np.arange(len(gaps)), targets] + doubt * gaps.mean(1))
    # The loss is convex in the factor, so halving on the sign of its slope finds the least.
    low, high = -4.0, 8.0
    for _ in range(10):
        middle = (low + high) / 2
        if weights @ np.vecdot(softmax(gaps * 2.0**middle), gaps) < wanted:
            low = middle
        else:
            high = middle
    factor = 2.0 ** ((low + high) / 2)
    loss = weights @ np.log(np.exp(np.maximum(factor * gaps, -60)).sum(1)) - factor * wanted
    return factor / unit, float(loss)
