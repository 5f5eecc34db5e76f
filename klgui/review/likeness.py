"""How alike the samples of a data set are. It knows no label, so no label edit computes it again."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from klgui.classifiers.declaration import NodeProblem
from klgui.classifiers.fusion import FusedTransformer, FusionLearner
from klgui.classifiers.landmarks import KERNEL, landmark_settings
from klgui.classifiers.pairwise import STREAMED
from klgui.classifiers.svm import median_positive
from klgui.core.errors import KlguiError
from klgui.core.parallel import blocks, single_threaded_blas
from klgui.core.parameters import Settings
from klgui.core.progress import Progress
from klgui.data.dataset import Dataset
from klgui.densities.encoder import Training
from klgui.evaluation.methods import resolve
from klgui.evaluation.planning import require_densities
from klgui.features.batch import Batch, evenly

MAX_KEPT_BYTES = 300 * 2**20  # beyond this, divergences are computed from the densities when asked for
_MOST_SCALED, _MOST_CLUSTERED = 400, 1000


@dataclass(frozen=True, eq=False)
class Likeness:
    """The views of `auto`, fitted to every sample that is not excluded. Samples go by their index.

    A review asks it for nothing but `weighed` and `between`.
    """

    learner: FusionLearner
    transformer: FusedTransformer
    members: np.ndarray  # ascending
    digests: tuple[str, ...]  # of the members' contents
    scales: np.ndarray  # each view's median divergence; 0 where it sees no difference
    kept: np.ndarray | None  # (views, members, members)
    settings: Settings  # those of landmarks

    @classmethod
    def of(cls, dataset: Dataset, settings: Settings, seed: int, progress: Progress) -> Likeness:
        members = np.flatnonzero([not sample.excluded for sample in dataset.samples])
        if len(members) < 2:
            raise KlguiError(f"{dataset.name} has fewer than two samples to compare.", "unsuited_data")
        # Any sample may get a label, so it holds the densities of all.
        learner = FusionLearner(resolve("auto", dataset, {**settings, KERNEL.key: "exact"}))
        require_densities(learner.method, dataset, len(members), seed, progress.silent())
        batch, own = Batch.of_dataset(dataset), landmark_settings(settings)
        encoding, comparing = progress.part(0, 1, "Comparing the samples").parts(6, 1)
        training = Training(batch.limited_to(members), np.zeros(len(members), np.intp), seed)
        with single_threaded_blas():
            transformer, _ = learner.fit_transform(training, encoding)
            views, some = transformer.views, evenly(len(members), _MOST_SCALED)
            whole = 4 * len(views) * len(members) ** 2 <= MAX_KEPT_BYTES
            rows = np.arange(len(members)) if whole else some
            among = np.empty((len(views), len(rows), len(rows)), np.float32)
            for view, out, step in zip(views, among, comparing.parts(*[1] * len(views)), strict=True):
                out[:] = view.pairwise(rows, step)
        sampled = among[:, some[:, None], some] if whole else among
        scales = np.array([median_positive(view) * (view.max() > 1e-4) for view in sampled], np.float32)
        digests = tuple(dataset.samples[index].content.digest for index in members)
        return cls(learner, transformer, members, digests, scales, among if whole else None, own)

    def covers(self, dataset: Dataset) -> bool:
        """Whether it holds every sample that is not excluded, with the content that it has now."""
        known = dict(zip(self.members.tolist(), self.digests, strict=True))
        return all(
            s.excluded or known.get(index) == s.content.digest for index, s in enumerate(dataset.samples)
        )

    def weighed(self, part: NodeProblem | None, progress: Progress) -> tuple[np.ndarray, float]:
        """The views' weights and a ridge that suit the labels of `part.rows`, or the usual ones."""
        units = np.divide(1, self.scales, out=np.zeros_like(self.scales), where=self.scales > 0)
        if part is None or not units.any():
            rates, ridge = self.learner.usual(self.transformer, self.scales)
        else:
            places = np.searchsorted(self.members, part.rows)
            among = np.array(
                [unit * self._view(view, places, places, progress) for view, unit in enumerate(units)]
            )
            found, _ = self.learner.weighed(self.transformer, among, part, self.scales, progress)
            rates, ridge = found.rates, found.ridge
        return (rates * units).astype(np.float32), ridge

    def between(
        self, weights: np.ndarray, rows: np.ndarray, columns: np.ndarray, progress: Progress
    ) -> np.ndarray:
        """Shape (rows, columns): the weighted sum of the views' divergences."""
        rows, columns = np.searchsorted(self.members, rows), np.searchsorted(self.members, columns)
        if self.kept is not None and 16 * len(rows) * len(columns) > len(self.members) ** 2:
            return np.tensordot(weights, self.kept, 1)[np.ix_(rows, columns)]
        total = np.zeros((len(rows), len(columns)), np.float32)
        parts = product(np.flatnonzero(weights).tolist(), blocks(len(rows), STREAMED))
        for view, part in progress.each(list(parts) if total.size else []):
            total[part] += weights[view] * self._view(view, rows[part], columns, progress)
        return total

    @cached_property
    def usual_weights(self) -> np.ndarray:
        return self.weighed(None, Progress())[0]

    def side_by_side(self, progress: Progress) -> np.ndarray:
        """The members in an order that puts similar ones next to each other."""
        from scipy.cluster.hierarchy import leaves_list, linkage

        anchors = self.members[evenly(len(self.members), _MOST_CLUSTERED)]
        among = self.between(self.usual_weights, anchors, anchors, progress.silent())
        tree = linkage(np.maximum(among[np.triu_indices(len(anchors), 1)], 0), "average")
        ranks = np.argsort(leaves_list(tree))
        places = np.empty(len(self.members), np.intp)
        for block in progress.each(blocks(len(places), 4096)):
            across = self.between(self.usual_weights, self.members[block], anchors, progress.silent())
            places[block] = ranks[across.argmin(1)]
        return self.members[np.argsort(places, kind="stable")]

    def _view(self, place: int, rows: np.ndarray, columns: np.ndarray, progress: Progress) -> np.ndarray:
        if self.kept is not None:
            return self.kept[place][np.ix_(rows, columns)]
        view = self.transformer.views[place]
        return view.comparison.between(view.reference[rows], view.reference[columns], progress.silent())
