"""When a kernel machine compares samples with landmarks in place of all pairs, and with which."""

import numpy as np

from klgui.core.parameters import Parameter, Settings

MOST_EXACT = 4000  # training samples; about here landmarks become the quicker way

KERNEL = Parameter(
    "kernel",
    "Kernel",
    "exact compares all pairs of training samples, and landmarks compares each with some of them. "
    f"auto is exact for up to {MOST_EXACT:,} training samples.",
    str,
    "auto",
    ("auto", "exact", "landmarks"),
)
LANDMARKS = Parameter(
    "landmarks",
    "Landmarks",
    "How many training samples serve as landmarks. More are slower, and nearer to the exact result.",
    int,
    2000,
    (),
    2,
    20_000,
)
_LEAST_PER_CLASS = 2


def landmark_count(train: int, classes: int, settings: Settings) -> int | None:
    """None where all pairs are compared. Methods stored without the setting `kernel` always did so."""
    kernel = settings.get(KERNEL.key, "exact")
    if kernel == "exact" or (kernel == "auto" and train <= MOST_EXACT):
        return None
    count = max(LANDMARKS.read(settings), _LEAST_PER_CLASS * classes)
    return count if count < train else None


def chosen_landmarks(indices: np.ndarray, targets: np.ndarray, settings: Settings) -> np.ndarray | None:
    """Ascending places among the training samples, which lie at `indices` in their data set.

    A class's share goes with the root of its size, so a rare class gives most or all of its samples.
    Within a class they are evenly spread, in an order of preference on which all splits agree.
    """
    _, targets, sizes = np.unique(targets, return_inverse=True, return_counts=True)
    count = landmark_count(len(targets), len(sizes), settings)
    if count is None:
        return None
    by_class = np.lexsort((indices * 0.6180339887498949 % 1, targets))
    own = targets[by_class]
    ranks = np.arange(len(own)) - np.searchsorted(own, own)
    turns = np.where(ranks < _LEAST_PER_CLASS, -1, ranks / np.sqrt(sizes[own]))
    return np.sort(by_class[np.argsort(turns, kind="stable")[:count]])
