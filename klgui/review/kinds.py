"""Before there are classes: clusters by the samples' divergences, and the samples least like any other."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from klgui.core.errors import KlguiError
from klgui.core.parallel import blocks, importing, single_threaded_blas
from klgui.core.parameters import Settings
from klgui.core.progress import Progress
from klgui.data.dataset import Dataset, Dimension
from klgui.data.labelling import Labelling
from klgui.data.relabelling import relabelled
from klgui.exploration.distributions.sample_map import SampleMap, landmark_scaling
from klgui.features.batch import evenly
from klgui.features.extractor import FEATURE
from klgui.features.measurements import MEASURED
from klgui.features.summaries import sample_numbers
from klgui.review.likeness import Likeness

MOST_CLUSTERS = 200
_MOST_FOUND, _MOST_ANCHORS, _VOTERS = 12, 1500, 5
_DIP_LEVEL, _DEEPEST = 0.002, 0.5  # a gap must be so unlikely by luck, and hold at most this share
_WIDTHS = np.array([0.15, 0.04])  # as shares of the way between two centres
_LEAST_SIZE = 4
_LEAST_MARK = 0.2  # of Cliff's delta against the rest


@dataclass(frozen=True, eq=False)
class Terrain:
    """All that does not depend on the number of clusters. Anchors stand in for the samples of a large set."""

    members: np.ndarray
    among: np.ndarray  # the divergences between the anchors
    nearest: np.ndarray  # (members, voters): places among the anchors
    anchors: np.ndarray  # places among the members
    oddness: np.ndarray  # each member's mean divergence from its nearest others
    placed: SampleMap
    columns: list[Dimension]
    ranks: np.ndarray  # (members, columns), from -1 to 1

    @classmethod
    def of(cls, dataset: Dataset, settings: Settings, seed: int, progress: Progress) -> Terrain:
        with importing():
            from scipy.stats import rankdata

        comparing, spreading, measuring = progress.parts(8, 1, 1)
        likeness = Likeness.of(dataset, settings, seed, comparing)
        members, weights = likeness.members, likeness.usual_weights
        anchors, nearest, oddness, marks = evenly(len(members), _MOST_ANCHORS), [], [], []
        landmarks, voters = evenly(len(anchors), 150), min(_VOTERS, len(anchors) - 1)
        for block in spreading.each(blocks(len(members), 4096)):
            across = likeness.between(weights, members[block], members[anchors], progress.silent()).clip(0)
            marks.append(across[:, landmarks])
            across[members[block, None] == members[anchors]] = np.inf
            nearest.append(np.argpartition(across, voters - 1)[:, :voters])
            oddness.append(np.take_along_axis(across, nearest[-1], 1).mean(1))
        among = likeness.between(weights, members[anchors], members[anchors], progress.silent()).clip(0)
        placed = SampleMap(members, *landmark_scaling(np.vstack(marks).astype(float), anchors[landmarks]))
        spoken = {FEATURE.key: MEASURED.name} if dataset.kind == "images" else settings
        columns, values = sample_numbers(dataset, spoken, measuring)
        counts = np.maximum(np.isfinite(values[members]).sum(0), 1)
        ranks = np.nan_to_num((2 * rankdata(values[members], axis=0, nan_policy="omit") - 1) / counts - 1)
        among = (among + among.T).astype(float) / 2
        odd = np.concatenate(oddness)
        return cls(members, among, np.vstack(nearest), anchors, odd, placed, columns, ranks)

    def unusual(self, count: int) -> np.ndarray:
        return self.members[np.argsort(-self.oddness, kind="stable")[:count]]


@dataclass(frozen=True, eq=False)
class Kinds:
    terrain: Terrain
    places: np.ndarray  # each member's cluster; the largest comes first
    clear: bool  # whether the data falls into clusters with gaps between them, in whatever number

    @classmethod
    def of(cls, terrain: Terrain, count: int | None, seed: int, progress: Progress) -> Kinds:
        """By default, the most clusters that all lie apart; and where none do, two."""
        among = terrain.among
        if count and not 2 <= count <= (most := min(MOST_CLUSTERS, len(among))):
            raise KlguiError(f"The number of clusters must be from 2 to {most}, not {count}.", "bad_usage")
        with single_threaded_blas():
            found = np.zeros(len(among), np.intp)
            for tried in progress.each(range(min(_MOST_FOUND, len(among) // 3), 1, -1)):
                if tried > found.max():
                    found = max(found, _apart(among, _clustered(among, tried, seed)), key=np.max)
            clear = bool(found.any())
            if count or not clear:
                found = _clustered(among, count or 2, seed)
        votes = found[terrain.nearest]
        places = votes[np.arange(len(votes)), (votes[:, :, None] == votes[:, None]).sum(2).argmax(1)]
        places[terrain.anchors] = found
        places = np.argsort(np.argsort(-np.bincount(places), kind="stable"))[places]
        return cls(terrain, places, clear)

    @property
    def count(self) -> int:
        return int(self.places.max()) + 1

    def marks(self, place: int) -> list[str]:
        """The two measures in which it stands out most. They describe it, and are no test."""
        own, ranks = self.places == place, self.terrain.ranks
        leads = ranks[own].mean(0) - ranks[~own].mean(0) if not own.all() else 0 * ranks[0]
        first = np.abs(leads).argmax()  # the second must not say the same again
        is_other = np.abs(ranks[:, first] @ ranks) < 0.9 * ranks[:, first] @ ranks[:, first]
        leads = leads * (is_other | (np.arange(len(leads)) == first))
        return [
            f"{'high' if leads[at] > 0 else 'low'} {self.terrain.columns[at].caption.lower()}"
            for at in np.argsort(-np.abs(leads), kind="stable")[:2]
            if abs(leads[at]) > _LEAST_MARK
        ]

    def record(self, dataset: Dataset) -> dict[str, Any]:
        def names(indices: np.ndarray) -> list[str]:
            return [dataset.samples[index].name for index in indices]

        members = self.terrain.members
        clusters = [
            {"name": str(own + 1), "samples": names(members[self.places == own]), "marks": self.marks(own)}
            for own in range(self.count)
        ]
        return {"clear": self.clear, "clusters": clusters, "unusual": names(self.terrain.unusual(10))}

    def labelling(self, dataset: Dataset) -> Labelling:
        """With the clusters as model-made classes, in place of any others."""
        bare = dataset.with_labelling(dataset.labelling.with_class("").with_edits_of(Labelling()))
        order = np.argsort(self.places, kind="stable")
        names = {int(self.terrain.members[at]): f"kind {self.places[at] + 1}" for at in order}
        return relabelled(bare, names, by_model=True)


def _clustered(among: np.ndarray, count: int, seed: int) -> np.ndarray:
    """Spectral clustering, with each sample's own scale (Zelnik-Manor and Perona, 2004)."""
    with importing():
        from scipy.linalg import eigh
        from sklearn.cluster import KMeans

    size = len(among)
    neighbours = min(max(size // count // 4, 7), max(size // count - 1, 1), size - 1)
    reach = np.partition(among, neighbours)[:, neighbours] + 1e-6 * among.mean() + 1e-30
    links = np.exp(-2 * among / np.sqrt(np.outer(reach, reach))) * (among <= np.maximum.outer(reach, reach))
    np.fill_diagonal(links, 0)
    links += 0.05 * links.sum() / size**2  # or a few outliers would be a cluster
    scale = links.sum(1) ** -0.5
    points = eigh(links * np.outer(scale, scale), subset_by_index=[size - count, size - 1])[1]
    points /= np.linalg.norm(points, axis=1, keepdims=True) + 1e-30
    # Equal samples stay together, even where that leaves fewer clusters than asked for.
    first = (among <= 1e-9 * among.mean()).argmax(1)
    count = min(count, len(np.unique(first)))
    found = KMeans(count, n_init=5, random_state=seed).fit_predict(points[first])
    return np.unique(found, return_inverse=True)[1]


def _apart(among: np.ndarray, places: np.ndarray) -> np.ndarray:
    """With those clusters joined that have no gap between them, the nearest first."""
    while True:
        count = places.max() + 1
        medians = [np.median(among[:, places == own], axis=1) for own in range(count)]
        to_centres = np.column_stack(medians) ** 2
        between = np.array([np.median(to_centres[places == own], axis=0) for own in range(count)])
        between = between + between.T - np.add.outer(between.diagonal(), between.diagonal())
        for a, b in sorted(combinations(range(count), 2), key=between.__getitem__):
            both = (places == a) | (places == b)
            if not _has_gap((to_centres[:, a] - to_centres[:, b])[both], places[both] == a):
                places = np.unique(np.where(both, a, places), return_inverse=True)[1]
                break
        else:
            return places


def _has_gap(line: np.ndarray, is_first: np.ndarray) -> bool:
    """Whether, on the line between two centres, the middle holds far fewer samples than either end."""
    from scipy.special import bdtr

    start, end = np.median(line[is_first]), np.median(line[~is_first])
    line = (line - start) / max(end - start, 1e-30)
    empty = max(line[~is_first].min() - line[is_first].max(), 0) / (np.ptp(line) or 1)
    least = min(is_first.sum(), (~is_first).sum())  # the thinner side says how wide a stretch luck leaves
    if least >= _LEAST_SIZE and 2 * least * (1 - empty) ** least < 0.2:
        return True  # too few to count in windows, but with a wide, empty stretch between them
    # Tight clusters show in narrow windows, and a gap need not lie halfway.
    middle = min(np.sum(np.abs(line - at) < _WIDTHS[0]) for at in (0.35, 0.5, 0.65))
    ends = np.minimum(*((np.abs(line - at)[:, None] < _WIDTHS).sum(0) for at in (0, 1)))
    # The centres were put where samples lie, so luck is given two of those.
    luck = bdtr(middle, middle + np.maximum(ends - 2, 0), _WIDTHS[0] / (_WIDTHS[0] + _WIDTHS))
    return bool(((luck < _DIP_LEVEL) & (middle * _WIDTHS < _DEEPEST * ends * _WIDTHS[0])).any())
