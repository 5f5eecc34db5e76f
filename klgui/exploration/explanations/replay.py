"""A track or pair moment by moment: its histograms filling, and the Bayes posterior moving."""

from dataclasses import dataclass
from typing import cast

import numpy as np
from msgspec.structs import replace

from klgui.classifiers.bayes import BayesHead
from klgui.classifiers.model import Model
from klgui.core.progress import Progress
from klgui.data.dataset import Dimension, Motion
from klgui.evaluation.methods import method_named
from klgui.exploration.explanations.case import ExplanationInput
from klgui.exploration.explanations.neighbours import Profile, histogram
from klgui.exploration.explanations.why import Explanation
from klgui.features.batch import Batch

MOST_CLASSES = 6


@dataclass(frozen=True, eq=False)
class Replay:
    """A moment is a row of `motion`."""

    motion: Motion
    profiles: tuple[Profile, ...]
    values: np.ndarray  # (moments, profiles); NaN where not observed or filtered out
    classes: tuple[str, ...]  # those that matter to this sample
    posteriors: np.ndarray  # (moments, classes)
    note: str
    smoothed: np.ndarray  # the same, where all the observed moments together count as one
    observed: int = 0

    @property
    def smoothing(self) -> str:
        share = f"1/{self.observed} of an observation"
        return f"Smoothed: each moment is much like the next, so it counts as {share}."

    def profiles_at(self, moment: int, most: int) -> list[Profile]:
        """Scaled by the whole sample, so that the bars only ever grow."""
        found = []
        for profile, values in zip(self.profiles[:most], self.values.T, strict=False):
            seen = ~np.isnan(values)
            part = seen[: moment + 1].sum() / max(seen.sum(), 1)
            own = histogram(values[: moment + 1], profile.edges) * part
            found.append(Profile(profile.dimension, profile.edges, own, profile.classes))
        return found


def replay(explanation: Explanation, progress: Progress) -> Replay:
    """For a track or a pair: each moment's values, and the belief in each class after it."""
    case = explanation.trace.case
    motion, columns = cast(Motion, case.sample.content), dict[Dimension, np.ndarray]()
    for encoder in case.encoders:
        bag, kept = encoder.extractor.bag_and_rows(motion)
        if len(kept) == len(motion.time):
            values = np.full((len(kept), bag.shape[1]), np.nan)
            values[kept] = bag
            columns |= dict(zip(encoder.extractor.dimensions, values.T, strict=True))
    profiles = tuple(p for p in explanation.ranked_profiles if p.dimension in columns)
    values = np.array([columns[profile.dimension] for profile in profiles]).T
    model, note = _bayes_model(case, progress)
    if model is None:
        nothing = np.empty((len(values), 0))
        return Replay(motion, profiles, values, (), nothing, note, nothing)
    posteriors = class_posteriors(model, motion, progress)
    observed = max(len(model.transformer.encoders[0].extractor.bag(motion)), 1)
    smoothed = class_posteriors(_tempered(model, 1 / observed), motion, progress)
    interest = (posteriors + smoothed).mean(0)
    interest[[explanation.trace.predicted, *([] if case.truth is None else [case.truth])]] = np.inf
    shown = np.sort(np.argsort(-interest, kind="stable")[:MOST_CLASSES])
    classes = tuple(model.classes[c] for c in shown)
    return Replay(motion, profiles, values, classes, posteriors[:, shown], note, smoothed[:, shown], observed)


def _tempered(model: Model, weight: float) -> Model:
    """A copy that forgets nothing, and raises each moment's likelihood to the power `weight`."""

    def tempered(head: BayesHead) -> BayesHead:
        weighed = weight * head.log_likelihood
        return replace(head, log_likelihood=weighed, empty=np.zeros_like(head.empty), alpha=1.0)

    stages = (replace(s, head=tempered(s.head)) if isinstance(s.head, BayesHead) else s for s in model.stages)
    return replace(model, stages=tuple(stages))


def class_posteriors(model: Model, motion: Motion, progress: Progress) -> np.ndarray:
    """Shape (moments, classes). A moment that the range filters leave out keeps the belief before it."""
    quiet = progress.silent()
    events = model.transformer.transform(Batch.of([motion], remember=False), None, quiet)
    kept = model.transformer.encoders[0].extractor.bag_and_rows(motion)[1]
    count = int(kept.sum())
    posteriors = model.descend((s.scores(events, count, quiet, True) for s in model.stages), count).scores
    before = np.full(len(model.classes), 1 / len(model.classes))
    return np.vstack([before, posteriors])[np.cumsum(kept)]


def _bayes_model(case: ExplanationInput, progress: Progress) -> tuple[Model | None, str]:
    if case.model.transformer.sequential:
        return case.model, "From the classifier's own sequential Bayes."
    if case.training_part is None or case.training is None:
        return None, "This method keeps no running belief, and a stand-in would need the training samples."
    learner = method_named("bayes").learner(case.training, {})
    model = Model.fit(learner, case.training.tree.active().flattened(), case.training_part, progress)
    return model, "From a stand-in (sequential Bayes), which may end on another class."
