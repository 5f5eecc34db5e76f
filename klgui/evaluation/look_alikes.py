"""Images of one and the same thing, whatever their exposure: several shots of it, or the frames of a video.

An image's detail is the sign of the twist in each 2 x 2 cells of its thumbnail. No change of brightness or
contrast alters that, and neither a plain background nor stripes along the sides have any.
"""

from collections.abc import Iterator

import numpy as np

from klgui.core.parallel import single_threaded_blas
from klgui.core.progress import Progress
from klgui.data.images.pictures import SKETCH_SIDE

_FAINT = 0.3  # grey levels; a smaller twist may be rounding, and counts for less
_LEAST_DETAIL = 0.45  # of the cells. A few edges on a plain ground agree by chance, so they count for less.
_CROWD = 16  # the likeness of so near a neighbour is that of a stranger
# How far a look-alike's likeness exceeds a stranger's. The lower holds where many images have one.
_LEAD, _SURE_LEAD, _MANY = 0.45, 0.7, 0.1
_LEAF, _TREES = 1024, 4  # of the search
# In a series, neighbouring files are this alike, and differ at most this share of what others in it do.
_SERIES_LIKENESS, _SERIES_SHARE = 0.55, 0.6
_CUT = 3.5  # times the usual step, where one series ends and the next begins


def details(sketches: np.ndarray) -> np.ndarray:
    """A row for each grey thumbnail. The product of two rows is their likeness, which is at most 1."""
    twist = np.diff(np.diff(sketches.reshape(-1, SKETCH_SIDE, SKETCH_SIDE), axis=1), axis=2)
    signs = (twist / np.hypot(twist, _FAINT)).reshape(len(sketches), -1)
    signs -= signs.mean(0)  # what all share, such as a fixed camera's scene
    return signs / np.sqrt(np.maximum((signs**2).sum(1, keepdims=True), _LEAST_DETAIL * signs.shape[1]))


def outstanding_pairs(detail: np.ndarray, progress: Progress) -> np.ndarray:
    """Shape (pairs, 2): images that are far more like each other than like their next neighbours."""
    random, found = np.random.default_rng(0), [np.empty((0, 3))]
    trees = range(_TREES if len(detail) > _LEAF else int(len(detail) > 3))
    with single_threaded_blas():
        leaves = [leaf for _ in trees for leaf in _leaves(detail, np.arange(len(detail)), random)]
        for leaf in progress.each(leaves):
            likeness = detail[leaf] @ detail[leaf].T
            np.fill_diagonal(likeness, -1)
            rows = np.flatnonzero(likeness.max(1) > _LEAD)
            rank = int(np.clip(len(leaf) // 4, 3, _CROWD))
            stranger = np.partition(likeness[rows], -rank, axis=1)[:, -rank].clip(0)
            leads = likeness[np.ix_(rows, rows)] - np.maximum.outer(stranger, stranger)
            first, second = np.nonzero(np.triu(leads > _LEAD))
            found.append(np.column_stack([leaf[rows[first]], leaf[rows[second]], leads[first, second]]))
    links = np.concatenate(found)
    if len(np.unique(links[:, :2])) < _MANY * len(detail):
        links = links[links[:, 2] > _SURE_LEAD]
    return links[:, :2].astype(np.intp)


def look_alike_pairs(detail: np.ndarray, outstanding: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Those of the `outstanding` pairs that their class does not explain, and the neighbours in a series."""

    def likeness(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return np.einsum("ij,ij->i", detail[first], detail[second])

    usual, found = np.zeros(len(detail)), []
    for members in (np.flatnonzero(targets == target) for target in np.unique(targets[targets >= 0])):
        if len(members) > 3:
            shuffled = np.random.default_rng(0).permutation(members)
            usual[members] = own = np.median(likeness(shuffled, np.roll(shuffled, 1)))
            steps = 1 - likeness(members[:-1], members[1:])
            if np.median(steps) < min(1 - _SERIES_LIKENESS, _SERIES_SHARE * (1 - own)):
                found.append(np.column_stack([members[:-1], members[1:]])[steps < _CUT * np.median(steps)])
    beyond = likeness(*outstanding.T) - usual[outstanding].max(1) > _LEAD
    return np.concatenate([outstanding[beyond], *found])


def _leaves(detail: np.ndarray, members: np.ndarray, random: np.random.Generator) -> Iterator[np.ndarray]:
    """Halved along the line between two of them, until few enough to compare each with each."""
    if len(members) <= _LEAF:
        yield members
        return
    first, second = detail[random.choice(members, 2, replace=False)]
    for half in np.array_split(members[np.argsort(detail[members] @ (first - second), kind="stable")], 2):
        yield from _leaves(detail, half, random)
