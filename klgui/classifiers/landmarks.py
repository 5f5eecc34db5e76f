"""When a kernel machine compares samples with landmarks in place of all pairs, and with which."""

import numpy as np

from klgui.core.diagnostics import Diagnostic, note
from klgui.core.parallel import job_count
from klgui.core.parameters import Parameter, Settings

# In training samples. Past the first, landmarks are quicker than all pairs. KL's kernels need a repair, whose
# time grows with the cube, and so they switch earlier.
MOST_EXACT, MOST_REPAIRED = 4000, 2000

KERNEL = Parameter(
    "kernel",
    "Kernel",
    "exact compares all pairs of training samples, and landmarks compares each with some of them. "
    f"auto is exact for up to {MOST_EXACT:,} training samples, or {MOST_REPAIRED:,} in an SVM on KL.",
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


def landmark_count(train: int, classes: int, settings: Settings, most: int = MOST_EXACT) -> int | None:
    """None where all pairs are compared. Methods stored without the setting `kernel` always did so."""
    kernel = settings.get(KERNEL.key, "exact")
    if kernel == "exact" or (kernel == "auto" and train <= most):
        return None
    count = max(LANDMARKS.read(settings), _LEAST_PER_CLASS * classes)
    return count if count < train else None


def landmark_bytes(samples: int, landmarks: int) -> int:
    """At the peak of a fit: the divergences to the landmarks, and the square sums that threads work on."""
    return 4 * samples * landmarks + 8 * (7 + 2 * min(job_count(), 4)) * landmarks**2


def pairs_milliseconds(samples: int, landmarks: int, classes: int) -> float:
    """Of a least-squares fit for every two classes. With two, also of one fit for any number."""
    own = 2 * landmarks / classes
    return (
        classes
        * (classes - 1)
        / 2
        * (0.3 + 2 * samples / classes * own * (2e-8 * own + 6e-6) + 5e-8 * own**3)
    )


def landmark_note(count: int, among: str) -> Diagnostic:
    return note(
        "landmarks",
        f"To save time and memory, samples were compared with {count:,} landmarks among the {among} "
        "(the Nyström method), not with all of them. That approximates the exact result.",
    )


def chosen_landmarks(
    indices: np.ndarray, targets: np.ndarray, settings: Settings, most: int = MOST_EXACT
) -> np.ndarray | None:
    """Ascending places among the training samples, which lie at `indices` in their data set.

    A class's share goes with the root of its size, so a rare class gives most or all of its samples.
    Within a class they are evenly spread, in an order of preference on which all splits agree.
    """
    _, targets, sizes = np.unique(targets, return_inverse=True, return_counts=True)
    count = landmark_count(len(targets), len(sizes), settings, most)
    if count is None:
        return None
    by_class = np.lexsort((indices * 0.6180339887498949 % 1, targets))
    own = targets[by_class]
    ranks = np.arange(len(own)) - np.searchsorted(own, own)
    turns = np.where(ranks < _LEAST_PER_CLASS, -1, ranks / np.sqrt(sizes[own]))
    return np.sort(by_class[np.argsort(turns, kind="stable")[:count]])
