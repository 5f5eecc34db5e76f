"""A model's answer "none of these", set so that about 5% of new samples of its own classes get it."""

from __future__ import annotations

from typing import Any

import numpy as np
from msgspec import Struct

from klgui.classifiers.fusion import FusedMachine, FusedTransformer
from klgui.classifiers.held_out import whole_problem
from klgui.classifiers.known_classes import KnownClasses, held_out_limit, nearest_outside, reference_rows
from klgui.classifiers.model import Model
from klgui.classifiers.pairwise import DivergenceTransformer
from klgui.core.parallel import blocks, single_threaded_blas
from klgui.core.progress import Progress
from klgui.densities.encoder import Training
from klgui.models.novelty import NoveltyDetector

_FAR_ALARMS = 0.01  # of all false alarms, the part for samples that are far by their profile


class UnknownDetector(Struct, frozen=True, eq=False):
    """It judges by the model's own divergences. A model that has none to samples is judged by profiles.

    Profiles also back the divergences up, since histograms put every outlying value in an end bin.
    """

    rows: np.ndarray  # the references, among the training samples
    profiles: np.ndarray  # and among the novelty detector's
    classes: KnownClasses
    far_limit: float  # of the distance to the nearest reference's profile

    @classmethod
    def fit(
        cls, model: Model, novelty: NoveltyDetector, training: Training, progress: Progress
    ) -> UnknownDetector:
        profiled = novelty.profiled(len(training.batch))
        digests = [training.batch.contents[index].digest for index in training.batch.indices[profiled]]
        # A copy would vouch for the sample that is held out.
        places = np.unique(
            list(zip(digests, training.targets[profiled], strict=True)), axis=0, return_index=True
        )[1]
        places = np.sort(places)
        places = places[reference_rows(training.targets[profiled[places]])]
        rows = profiled[places]
        targets, groups = training.targets[rows], None if training.groups is None else training.groups[rows]
        with single_threaded_blas():
            apart = novelty.distances(novelty.profiles[places], places)
            gaps = nearest_outside(apart, whole_problem(targets, groups).groups)[1]
            far_limit = max(held_out_limit(gaps, _FAR_ALARMS), novelty.limit)
            among = _among(model, rows, progress)
            classes = KnownClasses.fit(apart if among is None else among, targets, groups, gaps > far_limit)
        return cls(rows, places, classes, far_limit)

    def by_evidence(self, model: Model, evidence: Any) -> np.ndarray | None:
        """Shape (samples,): which are unknown by the evidence. None where that holds no divergences."""
        if isinstance(model.transformer, FusedTransformer):
            return self.classes.excess(np.tensordot(_weights(model), evidence, 1)[:, self.rows]) > 0
        if isinstance(model.transformer, DivergenceTransformer):
            return self.classes.excess(evidence[:, self.rows]) > 0
        return None

    def unknown(
        self, novelty: NoveltyDetector, profiles: np.ndarray, by_evidence: np.ndarray | None
    ) -> np.ndarray:
        """Shape (samples,), from the samples' profiles and from `by_evidence`."""
        found = np.zeros(len(profiles), bool) if by_evidence is None else by_evidence.copy()
        with single_threaded_blas():
            for block in blocks(len(profiles), 2048):
                apart = novelty.distances(profiles[block], self.profiles)
                found[block] |= apart.min(1) > self.far_limit
                if by_evidence is None:
                    found[block] |= self.classes.excess(apart) > 0
        return found


def _among(model: Model, rows: np.ndarray, progress: Progress) -> np.ndarray | None:
    if isinstance(model.transformer, FusedTransformer):
        return model.transformer.fused(_weights(model), rows, progress)
    if isinstance(model.transformer, DivergenceTransformer):
        return model.transformer.pairwise(rows, progress)
    return None


def _weights(model: Model) -> np.ndarray:
    """Of the views: the mean over the stages, each of which weighs them for itself."""
    return np.mean(
        [stage.head.weights for stage in model.stages if isinstance(stage.head, FusedMachine)], axis=0
    )
