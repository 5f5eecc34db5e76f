"""What a sample resembles: its distributions against two classes', and its nearest training samples."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from klgui.classifiers.bayes import SequentialBayes
from klgui.classifiers.fusion import FusedMachine
from klgui.classifiers.nearest_class import NearestClass
from klgui.classifiers.pairwise import DivergenceTransformer
from klgui.core.progress import Progress
from klgui.data.dataset import Dimension
from klgui.densities.histogram import Histograms, bin_edges, bin_of, fit_histograms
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
    divergences: np.ndarray
    note: str


def profiles(verdict: PredictionTrace, progress: Progress) -> list[Profile]:
    """On the model's own bins where it has them."""
    case, encoder = verdict.case, verdict.case.encoders[0]
    extractors = [each.extractor for each in case.encoders]
    found: dict[str, Profile] = {}
    for extractor in extractors[:1] if encoder.extractor.on_images else extractors:
        if any(dimension.caption not in found for dimension in extractor.dimensions):
            own_bins = len(extractors) == 1 and isinstance(encoder, Histograms) and not encoder.joint
            for profile in _profiles(verdict, extractor, encoder if own_bins else None, progress):
                found.setdefault(profile.dimension.caption, profile)
    return list(found.values())


def nearest(verdict: PredictionTrace, progress: Progress) -> Nearest | None:
    """The nearest few, and then the nearest of each of the two classes if it is not among them."""
    case = verdict.case
    if case.taught is None or case.training is None:
        return None
    rule: Any = verdict.contest.stage.rule
    batch, note = case.taught.batch, "By the classifier's own divergence."
    if isinstance(case.model.reader, DivergenceTransformer):
        divergences = verdict.evidence[0]
    elif isinstance(rule, FusedMachine):
        divergences = np.full(len(batch), np.inf)
        divergences[rule.rows] = rule.fused(verdict.evidence)[0]
    else:
        encoder = case.encoders[0]
        if not isinstance(encoder, Histograms):
            encoder = fit_histograms(Extractor.of(case.training, {}), batch, {}, progress.silent())
        comparison = Comparison.of(encoder, measures_for("histogram")["js"], "symmetric", {}, 0)
        own = encoder.encode_content(case.sample.content)[None]
        divergences = comparison.between(own, encoder.densities(batch, progress), progress.silent())[0]
        note = "By Jensen-Shannon divergence. The classifier itself compares with whole classes."
    places = np.argsort(divergences, kind="stable")[:NEAREST].tolist()
    places += [int(rows[divergences[rows].argmin()]) for rows in verdict.contest.members(case.taught)]
    places = [place for place in dict.fromkeys(places) if np.isfinite(divergences[place])]
    places.sort(key=divergences.__getitem__)
    return Nearest(batch.indices[places], divergences[places], note)


def histogram(values: np.ndarray, edges: np.ndarray) -> np.ndarray:
    counts = np.bincount(bin_of(values, edges) + 1, minlength=len(edges))[1:]
    return counts / max(counts.sum(), 1)


def _profiles(
    verdict: PredictionTrace, extractor: Extractor, encoder: Any, progress: Progress
) -> list[Profile]:
    case, contest, rule = verdict.case, verdict.contest, verdict.contest.stage.rule
    bag, pools, learned = extractor.bag(case.sample.content), [], None
    if encoder and isinstance(rule, NearestClass):
        learned = rule.pooled[contest.columns]
    elif encoder and isinstance(rule, SequentialBayes):
        learned = np.exp(rule.log_likelihood[:-1, contest.columns].T)
    elif case.taught:
        batches = [case.taught.batch.take(rows) for rows in contest.members(case.taught)]
        batches = [batch.spread(_MOST_IMAGES) if extractor.on_images else batch for batch in batches]
        pools = [batch.pooled(extractor, progress.silent(), 40_000) for batch in batches]
    found, parts = [], encoder.parts if encoder else []
    for place, dimension in enumerate(progress.each(extractor.dimensions)):
        if encoder:
            edges = encoder.edges[place]
        else:
            values = np.concatenate([rows[:, place] for rows in (bag, *pools)]).astype(float)
            edges = bin_edges(values, BINS, extractor.support(place), False)
        classes = np.array([histogram(rows[:, place], edges) for rows in pools]) if pools else None
        if learned is not None:
            counts = learned[:, parts[place]]
            classes = counts / np.maximum(counts.sum(1, keepdims=True), 1e-30)
        found.append(Profile(dimension, edges, histogram(bag[:, place], edges), classes))
    return found
