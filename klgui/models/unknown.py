"""A model's answer "none of these", set so that about 5% of its right answers are doubted."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from msgspec import Struct

from klgui.classifiers.fusion import FusedMachine, FusedTransformer
from klgui.classifiers.known_classes import KnownClasses, held_out_limit, reference_rows
from klgui.classifiers.model import Model
from klgui.classifiers.pairwise import DivergenceTransformer
from klgui.core.parallel import blocks, single_threaded_blas
from klgui.core.progress import Progress
from klgui.densities.encoder import Training
from klgui.models.novelty import NoveltyDetector

_PROFILE_WEIGHT = 0.25  # beside the model's own divergences


def with_none(classes: Sequence[str]) -> tuple[str, ...]:
    """All that a model can answer: its classes, and last "none of these", spelled as none of them is."""
    name = "none of these"
    while name in classes:
        name = f"({name})"
    return (*classes, name)


class UnknownDetector(Struct, frozen=True, eq=False):
    """It judges by the model's own divergences to its training samples, where it has any, and by profiles.

    Profiles notice what the model ignores, such as values beyond the end bins of a histogram.
    """

    rows: np.ndarray  # the references, among the training samples
    profiles: np.ndarray  # and among the novelty detector's
    by_divergence: KnownClasses | None
    by_profile: KnownClasses
    limit: float

    @classmethod
    def fit(
        cls, model: Model, novelty: NoveltyDetector, training: Training, progress: Progress
    ) -> UnknownDetector:
        batch, profiled = training.batch, novelty.profiled(len(training.batch))
        # A copy would vouch for the sample that is held out.
        distinct = {
            (batch.contents[batch.indices[row]].digest, training.targets[row]): place
            for place, row in enumerate(profiled)
        }
        places = np.sort(list(distinct.values()))
        places = places[reference_rows(training.targets[profiled[places]])]
        rows = profiled[places]
        targets, groups = training.targets[rows], None if training.groups is None else training.groups[rows]
        with single_threaded_blas():
            among = _among(model, rows, progress)
            apart = novelty.distances(novelty.profiles[places], places)
            by_profile, added, right = KnownClasses.fit(apart, targets, groups)
            own, values, right = (
                (None, 0.0, right) if among is None else KnownClasses.fit(among, targets, groups)
            )
        return cls(rows, places, own, by_profile, held_out_limit(values + _PROFILE_WEIGHT * added, right))

    def strangeness(self, model: Model, evidence: Any) -> np.ndarray | None:
        """Shape (samples,), by the model's evidence. None where that holds no divergences to samples."""
        if self.by_divergence is None:
            return None
        if isinstance(model.transformer, FusedTransformer):
            evidence = np.tensordot(_weights(model), evidence, 1)
        return self.by_divergence.strangeness(evidence[:, self.rows])

    def unknown(self, novelty: NoveltyDetector, profiles: np.ndarray, own: np.ndarray | float) -> np.ndarray:
        """Shape (samples,), from the samples' profiles and their `strangeness`, or 0 where there is none."""
        with single_threaded_blas():
            parts = (novelty.distances(profiles[part], self.profiles) for part in blocks(len(profiles), 2048))
            added = np.concatenate([self.by_profile.strangeness(part) for part in parts])
        return own + _PROFILE_WEIGHT * added > self.limit


def _among(model: Model, rows: np.ndarray, progress: Progress) -> np.ndarray | None:
    if isinstance(model.transformer, FusedTransformer):
        return model.transformer.fused(_weights(model), rows, progress)
    if isinstance(model.transformer, DivergenceTransformer):
        return model.transformer.pairwise(rows, progress)
    return None


def _weights(model: Model) -> np.ndarray:
    """Of the views: the mean over the stages, each of which weighs them for itself."""
    heads = (stage.head for stage in model.stages)
    return np.mean([head.weights for head in heads if isinstance(head, FusedMachine)], axis=0)
