"""Sequential Bayes: a posterior over the classes that is updated at every observation."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import cast

import numpy as np

from klgui.classifiers.declaration import (
    Contributions,
    DecisionHead,
    NodeProblem,
    Pair,
    Question,
    Transformer,
)
from klgui.classifiers.nearest_class import DensityTransformer, centroids_of
from klgui.classifiers.pairwise import SingleViewLearner
from klgui.core.parameters import Numbers, Parameter, bad_setting
from klgui.core.progress import Progress
from klgui.densities.encoder import Training
from klgui.densities.histogram import SMOOTHING, WEIGHTING, Histograms, probabilities
from klgui.features.batch import Batch, thinned

IMAGE_EVENTS = 512  # an image has no time: this many of its rows, evenly spread, stand in

ALPHA = Parameter(
    "alpha",
    "Memory (alpha)",
    "The share of the last posterior in the next prior: 0 judges each moment alone, 1 forgets nothing.",
    1.0,
    numbers=Numbers(float, 0.0, 1.0),
)
PRIOR = Parameter(
    "prior",
    "First prior",
    "Equal for all classes, or their training shares.",
    "uniform",
    ("uniform", "shares"),
)
SCORING = Parameter(
    "scoring",
    "Scoring",
    "By trajectory, a sample gets the class that leads at most steps. By event, every step counts by itself.",
    "trajectory",
    ("trajectory", "event"),
)


@dataclass(frozen=True)
class Events:
    cells: np.ndarray  # (histograms, all events); -1 where not observed
    lengths: np.ndarray  # events of each sample

    @property
    def owners(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.lengths)), self.lengths)


class EventTransformer(DensityTransformer, frozen=True, eq=False):
    sequential = True

    by_event: bool

    def transform(self, batch: Batch, origin: Batch | None, progress: Progress) -> Events:
        extractor = self.encoder.extractor

        def cells(bag: np.ndarray) -> np.ndarray:
            return self.encoder.cells(thinned(bag, IMAGE_EVENTS) if extractor.on_images else bag)

        found = batch.map_bags(extractor, cells, progress)
        return Events(np.concatenate(found, axis=1), np.array([part.shape[1] for part in found]))

    def owners(self, evidence: Events) -> np.ndarray | None:
        return evidence.owners if self.by_event else None


class BayesHead(DecisionHead, frozen=True, eq=False):
    # Shape (cells + 1, choices). The last row serves missing values, and favours no class.
    log_likelihood: np.ndarray
    empty: np.ndarray
    log_prior: np.ndarray
    alpha: float
    by_event: bool

    def steps(
        self, events: Events, progress: Progress
    ) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """For each time step: the samples still going, their events' places, and their log posteriors."""
        order = np.argsort(-events.lengths, kind="stable")
        starts, lengths = (np.cumsum(events.lengths) - events.lengths)[order], events.lengths[order]
        going = np.searchsorted(-lengths, -np.arange(lengths[0]), side="left")
        posterior = np.tile(self.log_prior, (len(order), 1))
        has_holes = self.empty.any()
        for step, count in enumerate(progress.each(going.tolist())):
            places = starts[:count] + step
            cells = events.cells[:, places]
            posterior = next_prior(posterior[:count], self.log_prior, self.alpha)
            posterior = posterior + self.log_likelihood[cells].sum(0)
            if has_holes:
                posterior[self.empty[cells].any(0).all(1)] = 0.0
            posterior -= posterior.max(1, keepdims=True)
            posterior -= np.log(np.exp(np.maximum(posterior, -60)).sum(1, keepdims=True))
            yield order[:count], places, posterior

    def posteriors(self, events: Events, progress: Progress) -> np.ndarray:
        """After each event, shape (all events, choices)."""
        result = np.empty((events.cells.shape[1], len(self.log_prior)))
        for _, places, posterior in self.steps(events, progress):
            result[places] = np.exp(posterior)
        return result

    def scores(self, evidence: Events, progress: Progress) -> np.ndarray:
        if self.by_event:
            return self.posteriors(evidence, progress)
        votes = np.zeros((len(evidence.lengths), len(self.log_prior)))
        last = np.tile(self.log_prior, (len(votes), 1))
        for samples, _, posterior in self.steps(evidence, progress):
            votes[samples, posterior.argmax(1)] += 1
            last[samples] = posterior
        votes += 0.5 * np.exp(last)  # under one vote, so it only settles ties
        return votes / votes.sum(1, keepdims=True)

    def margin(self, evidence: Events, pair: Pair, progress: Progress) -> np.ndarray:
        """The mean log-likelihood ratio of each sample's events."""
        sums = np.bincount(evidence.owners, self._log_ratios(evidence, pair).sum(0), len(evidence.lengths))
        return sums / np.maximum(evidence.lengths, 1)

    def dimension_contributions(self, question: Question, progress: Progress) -> Contributions | None:
        encoder = question.transformer.histograms
        if encoder.joint:
            return None
        note = (
            "Approximate: each dimension's exact log-likelihood ratio per observation, "
            "but the classifier counts the steps at which each class leads."
        )
        ratios = self._log_ratios(question.evidence, question.pair)
        return Contributions.of(encoder.extractor.dimensions, ratios.mean(1), False, note)

    def class_histograms(self, pair: Pair) -> np.ndarray:
        return np.exp(self.log_likelihood[:-1, pair].T)

    def _log_ratios(self, events: Events, pair: Pair) -> np.ndarray:
        """Shape (histograms, events)."""
        return (self.log_likelihood[:, pair[0]] - self.log_likelihood[:, pair[1]])[events.cells]


def next_prior(posterior: np.ndarray, first_prior: np.ndarray, alpha: float) -> np.ndarray:
    """(1 - alpha) x the first prior + alpha x the last posterior, all as logarithms."""
    if alpha == 1:
        return posterior
    if alpha == 0:
        return first_prior
    return np.logaddexp(np.log1p(-alpha) + first_prior, np.log(alpha) + posterior)


class BayesLearner(SingleViewLearner):
    name = "bayes"
    title = "Sequential Bayes"
    sentence = "Updates its belief in each class at every observation."
    densities = ("histogram", "joint-histogram")
    uses_measure = False
    parameters = (ALPHA, PRIOR, SCORING, WEIGHTING)

    def fit_transform(self, training: Training, progress: Progress) -> tuple[Transformer, np.ndarray]:
        recipe, (fitting, reading) = self.recipe, progress.parts(1, 3)
        by_event = SCORING.read(recipe.settings) == "event"
        if by_event and recipe.extractor.on_images:
            raise bad_setting("scoring=event counts time steps, which images do not have.")
        encoder = cast(Histograms, recipe.fit_encoder(training, fitting))
        return EventTransformer(encoder, by_event), encoder.densities(training.batch, reading)

    def fit_head(
        self, transformer: EventTransformer, evidence: np.ndarray, problem: NodeProblem, progress: Progress
    ) -> DecisionHead:
        settings = self.recipe.settings
        pooled = centroids_of(evidence, problem, transformer.encoder, settings)
        smoothing = SMOOTHING.read(settings)
        shares = np.hstack([probabilities(pooled[:, part], smoothing) for part in transformer.encoder.parts])
        sizes = np.bincount(problem.targets) if PRIOR.read(settings) == "shares" else np.ones(problem.count)
        return BayesHead(
            np.vstack([np.log(shares.T), np.zeros(problem.count)]),
            np.vstack([(pooled + smoothing).T == 0, np.zeros(problem.count, bool)]),
            np.log(sizes / sizes.sum()),
            ALPHA.read(settings),
            transformer.by_event,
        )
