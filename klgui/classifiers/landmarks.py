"""When a kernel machine compares samples with landmarks in place of all pairs, and with which."""

from dataclasses import dataclass

import numpy as np

from klgui.core.diagnostics import Diagnostic, note
from klgui.core.parallel import job_count
from klgui.core.parameters import Numbers, Parameter, Settings, Value

USUAL_COUNT, _GREATEST_COUNT, _LEAST_PER_CLASS = 2000, 4000, 2
# Very many samples get fewer, so that their divergences fit in memory.
_CELLS, _FEWEST = 64_000_000, 800

KERNEL = Parameter(
    "kernel",
    "Kernel",
    "exact compares all pairs of training samples, and landmarks compares each with some of them. "
    "auto takes landmarks from a few thousand training samples on, where they are quicker.",
    "auto",
    ("auto", "exact", "landmarks"),
)
LANDMARKS: Parameter[int | None] = Parameter(
    "landmarks",
    "Landmarks",
    f"How many training samples serve as landmarks: by default {USUAL_COUNT:,}, fewer for very many "
    "samples, and in an SVM on many "
    f"classes up to {_GREATEST_COUNT:,}. More are slower, and nearer to the exact result.",
    None,
    numbers=Numbers(int, 2, 20_000),
)


@dataclass(frozen=True)
class Switch:
    """One kind of machine's rule."""

    most_exact: int  # training samples; past it, landmarks were measured to be the quicker way
    per_class: int = 0  # the landmarks that it wants of a class, where two classes have only their own

    def count(self, train: int, classes: int, settings: Settings) -> int | None:
        """None where all pairs are compared."""
        kernel = KERNEL.read(settings)
        if kernel == "exact" or (kernel == "auto" and train <= self.most_exact):
            return None
        fitting = min(max(_CELLS // train, _FEWEST), USUAL_COUNT)
        usual = min(max(self.per_class * classes, fitting), _GREATEST_COUNT)
        count = max(LANDMARKS.read(settings) or usual, _LEAST_PER_CLASS * classes)
        return count if count < train else None

    def landmarks(self, indices: np.ndarray, targets: np.ndarray, settings: Settings) -> np.ndarray | None:
        """Ascending places among the training samples, which lie at `indices` in their data set.

        A class's share goes with the root of its size, so a rare class gives most or all of its samples.
        Within a class they are evenly spread, in an order of preference on which all splits agree.
        """
        _, targets, sizes = np.unique(targets, return_inverse=True, return_counts=True)
        count = self.count(len(targets), len(sizes), settings)
        if count is None:
            return None
        by_class = np.lexsort((indices * 0.6180339887498949 % 1, targets))
        own = targets[by_class]
        ranks = np.arange(len(own)) - np.searchsorted(own, own)
        turns = np.where(ranks < _LEAST_PER_CLASS, -1, ranks / np.sqrt(sizes[own]))
        return np.sort(by_class[np.argsort(turns, kind="stable")[:count]])


FOR_FUSION, FOR_SVM = Switch(4000), Switch(6500, 40)
FOR_KL_SVM = Switch(2000, 40)  # its exact kernel needs a repair, whose time grows with the cube


def landmark_settings(settings: Settings) -> dict[str, Value]:
    given = {parameter.key: parameter.read(settings) for parameter in (KERNEL, LANDMARKS)}
    return {key: value for key, value in given.items() if value is not None}


def landmark_bytes(samples: int, landmarks: int, classes: int = 2) -> int:
    """At the peak of a fit for every two classes: the divergences, and the sums that threads work on."""
    side = min(landmarks, 4 * landmarks // classes)
    return 4 * samples * landmarks + 8 * (7 + 2 * min(job_count(), 4)) * side**2


def landmark_milliseconds(samples: int, landmarks: int, classes: int = 2) -> float:
    """Of a least-squares fit for every two classes. With two, also of one fit for any number."""
    own = 2 * landmarks / classes
    each_pair = 0.3 + 2 * samples / classes * own * (2e-8 * own + 6e-6) + 5e-8 * own**3
    return classes * (classes - 1) / 2 * each_pair


def landmark_note(count: int, among: str) -> Diagnostic:
    return note(
        "landmarks",
        f"To save time and memory, samples were compared with {count:,} landmarks among the {among} "
        "(the Nyström method), not with all of them. The exact fit may score a little higher.",
    )
