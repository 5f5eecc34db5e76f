"""What a sample resembles: its distributions against two classes', and its nearest training samples."""

from dataclasses import dataclass

import numpy as np

from klgui.core.progress import Progress
from klgui.data.dataset import Dimension
from klgui.densities.histogram import HISTOGRAM, Histograms, Steps, bin_edges, bin_of
from klgui.exploration.explanations.case import PredictionTrace
from klgui.features.extractor import Extractor
from klgui.measures.catalogue import measures_for
from klgui.measures.comparison import Comparison

BINS = 30
NEAREST = 8
_MOST_IMAGES = 40  # of each class, for its distributions


@dataclass(frozen=True)
class Profile:
    """One dimension. Each row of `classes`, the winner's and the rival's, adds up to 1, as `own` does."""

    dimension: Dimension
    edges: np.ndarray
    own: np.ndarray
    classes: np.ndarray | None


@dataclass(frozen=True)
class Nearest:
    samples: np.ndarray  # indices in the training data set, the nearest first
    note: str


def profiles(trace: PredictionTrace, progress: Progress) -> list[Profile]:
    """On the model's own bins where it has them."""
    extractors, found = [each.extractor for each in trace.case.encoders], dict[Dimension, Profile]()
    counted = trace.case.model.transformer.histograms
    own_bins = None if counted is None or counted.joint else counted
    for extractor in extractors[:1] if extractors[0].on_images else extractors:
        if any(dimension not in found for dimension in extractor.dimensions):
            for profile in _profiles(trace, extractor, own_bins, progress):
                found.setdefault(profile.dimension, profile)
    return list(found.values())


def nearest(trace: PredictionTrace, progress: Progress) -> Nearest | None:
    """The nearest few, and then the nearest of each of the two classes if it is not among them."""
    case = trace.case
    if case.training_part is None or case.training is None:
        return None
    batch, note = case.training_part.batch, "By the classifier's own divergence."
    if case.model.transformer.landmarks is not None:
        note = f"Among its {len(batch):,} landmarks, by the classifier's own divergence."
    divergences = trace.head.sample_divergences(trace.question)
    if divergences is None:
        encoder = case.model.transformer.histograms or HISTOGRAM.fit(
            Extractor.of(case.training, {}), case.training_part, {}, progress.silent()
        )
        comparison = Comparison.of(encoder, measures_for("histogram")["js"], "symmetric", {}, 0)
        own = encoder.encode_content(case.sample.content)[None]
        divergences = comparison.between(own, encoder.densities(batch, progress), progress.silent())[0]
        note = "By Jensen-Shannon divergence. The classifier itself compares with whole classes."
    places = np.argsort(divergences, kind="stable")[:NEAREST].tolist()
    members = filter(len, trace.pair.members(case.training_part))
    places += [int(rows[divergences[rows].argmin()]) for rows in members]
    places = [place for place in dict.fromkeys(places) if np.isfinite(divergences[place])]
    places.sort(key=divergences.__getitem__)
    return Nearest(batch.indices[places], note)


def histogram(values: np.ndarray, edges: np.ndarray) -> np.ndarray:
    counts = np.bincount(bin_of(values, edges) + 1, minlength=len(edges))[1:]
    return counts / max(counts.sum(), 1)


def _profiles(
    trace: PredictionTrace, extractor: Extractor, encoder: Histograms | None, progress: Progress
) -> list[Profile]:
    case, pair = trace.case, trace.pair
    bag, pools = extractor.bag(case.sample.content), []
    learned = trace.head.class_histograms(pair.columns) if encoder else None
    if learned is None and case.training_part and all(map(len, pair.members(case.training_part))):
        batches = [case.training_part.batch.take(rows) for rows in pair.members(case.training_part)]
        batches = [batch if extractor.keeps_bags else batch.spread(_MOST_IMAGES) for batch in batches]
        pools = [batch.balanced(extractor, progress.silent(), 40_000) for batch in batches]
    found, parts = [], encoder.parts if encoder else []
    for place, dimension in enumerate(progress.each(extractor.dimensions)):
        if encoder:
            edges = encoder.edges[place]
        else:
            values = np.concatenate([rows[:, place] for rows in (bag, *pools)]).astype(float)
            steps = Steps.of(extractor, place, values)
            edges = bin_edges(values, BINS, extractor.support(place), False, steps)
        classes = np.array([histogram(rows[:, place], edges) for rows in pools]) if pools else None
        if learned is not None:
            counts = learned[:, parts[place]]
            classes = counts / np.maximum(counts.sum(1, keepdims=True), 1e-30)
        own = histogram(bag[:, place], edges)
        found.append(Profile(dimension, edges * extractor.true_scale(place), own, classes))
    return found
