"""Each dimension's, or each view's, share of a decision. Positive shares pull towards the winner."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from klgui.classifiers.bayes import SequentialBayes
from klgui.classifiers.fusion import FusedTransformer
from klgui.classifiers.nearest_class import NearestClass
from klgui.classifiers.neighbours import Neighbours
from klgui.classifiers.pairwise import DivergenceTransformer
from klgui.core.progress import Progress
from klgui.densities.histogram import Histograms
from klgui.densities.holistic import WholeImages
from klgui.exploration.explanations.case import PredictionTrace
from klgui.exploration.explanations.swaps import swap_effects

MOST_PLAYERS = 32
ORDERS = 12  # each is also walked backwards
_SHAPLEY = "Approximate: what each adds to the lead, on average over the others (sampled Shapley values)."


@dataclass(frozen=True)
class Shares:
    """Largest first. Where there are none, the note says why."""

    titles: tuple[str, ...]
    values: np.ndarray
    exact: bool
    note: str

    @classmethod
    def of(cls, titles: Sequence[str], values: Any, exact: bool, note: str) -> "Shares":
        values = np.asarray(values, float)
        order = np.argsort(-np.abs(values), kind="stable")
        return cls(tuple(titles[place] for place in order), values[order], exact, note)


def dimension_shares(verdict: PredictionTrace, progress: Progress) -> Shares:
    case, contest = verdict.case, verdict.contest
    rule, reader, encoder = contest.stage.rule, case.model.reader, case.encoders[0]
    titles = [dimension.caption for dimension in encoder.extractor.dimensions]
    separate = isinstance(encoder, Histograms) and not encoder.joint
    if separate and isinstance(rule, NearestClass):
        pooled = rule.pooled[contest.columns]
        terms = np.array(rule.comparison.terms(verdict.evidence.astype(float), pooled, progress, True))[:, 0]
        note = "Exact: the bars add up to the lead of one over the other (the log odds)."
        return Shares.of(titles, rule.sharpness * (terms[:, 1] - terms[:, 0]), True, note)
    if separate and isinstance(rule, SequentialBayes):
        note = (
            "Approximate: each dimension's exact log-likelihood ratio per observation, "
            "but the classifier counts the steps at which each class leads."
        )
        return Shares.of(titles, contest.log_ratios(rule, verdict.evidence).mean(1), False, note)
    if separate and isinstance(reader, DivergenceTransformer):
        return _of_terms(verdict, reader, titles, progress)
    if isinstance(encoder, WholeImages) and len(case.encoders) == 1:
        return Shares.of(
            (), (), False, "It compares whole images pixel by pixel, so no dimension has a share."
        )
    if encoder.extractor.on_images and len(case.encoders) > 1:
        return Shares.of((), (), False, "Its views measure different things, so the shares are by view.")
    if case.taught is None:
        return Shares.of((), (), False, "For this method, the dimensions' shares need the training samples.")
    note = "Approximate: the lead that is lost when a dimension takes training samples' values."
    return Shares.of(*swap_effects(verdict, progress), False, note)


def view_shares(verdict: PredictionTrace, progress: Progress) -> Shares | None:
    """For a model that fuses several views."""
    reader = verdict.case.model.reader
    if not isinstance(reader, FusedTransformer):
        return None
    rule: Any = verdict.contest.stage.rule
    used = np.flatnonzero(rule.weights)

    def margins(terms: np.ndarray) -> np.ndarray:
        evidence = np.repeat(verdict.evidence, len(terms), axis=1)
        evidence[used] = terms.swapaxes(0, 1)
        return verdict.contest.margins(evidence, progress)

    values = shapley(verdict.evidence[used, 0], rule.rows, margins)

    return Shares.of([reader.titles[place] for place in used], values, False, _SHAPLEY)


def shapley(terms: np.ndarray, rows: np.ndarray, margins: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """What each term adds to the margin, on average over orders of switching the terms on.

    `terms` is (players, training samples). Switched off, a term is its mean over `rows`, and so says
    nothing about which training sample is nearer. `margins` takes a stack of such arrays.
    """
    count, random = len(terms), np.random.default_rng(0)
    off, values = terms[:, rows].mean(1, keepdims=True), np.zeros(count)
    for _ in range(ORDERS):
        ranks = random.permutation(count)
        for turn in (ranks, count - 1 - ranks):
            on = turn < np.arange(count + 1)[:, None]
            values += np.diff(margins(np.where(on[..., None], terms, off)))[turn]
    return values / (2 * ORDERS)


def _of_terms(
    verdict: PredictionTrace, reader: DivergenceTransformer, titles: list[str], progress: Progress
) -> Shares:
    """The divergence is a sum over dimensions, though the rule is not linear in it."""
    rule: Any = verdict.contest.stage.rule
    own = reader.comparison.encoder.encode_content(verdict.case.sample.content)[None]
    terms = np.array(reader.comparison.terms(own, reader.reference, progress))[:, 0]
    if len(terms) > MOST_PLAYERS:
        kept, rest = np.split(np.argsort(-terms.std(1), kind="stable"), [MOST_PLAYERS - 1])
        terms = np.vstack([terms[kept], terms[rest].sum(0)])
        titles = [*(titles[place] for place in kept), f"{len(rest):,} other dimensions"]

    def margins(stack: np.ndarray) -> np.ndarray:
        progress.check()
        return verdict.contest.margins(stack.sum(1), progress)

    note = _SHAPLEY
    if isinstance(rule, Neighbours):
        note = "Approximate: how much nearer one class's neighbours are, though the classifier counts votes."
    return Shares.of(titles, shapley(terms, rule.rows, margins), False, note)
