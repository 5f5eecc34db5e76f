"""Every sample as a point, placed so that near points have a small divergence."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from klgui.core.parallel import single_threaded_blas
from klgui.core.progress import Progress
from klgui.densities.histogram import SMOOTHING
from klgui.exploration.distributions.contrast import MEASURES
from klgui.exploration.distributions.summary import Summary
from klgui.features.batch import evenly, thinned
from klgui.measures.comparison import Comparison

MOST_POINTS = 20_000
_LANDMARKS = 150


@dataclass(frozen=True, eq=False)
class SampleMap:
    members: np.ndarray
    points: np.ndarray  # (members, 2)
    kept: float  # the share of the spread that two axes can show


def sample_map(
    summary: Summary,
    members: np.ndarray,
    measure: str,
    bins: int,
    smoothing: float,
    dimensions: Sequence[int],
    progress: Progress,
) -> SampleMap:
    """Classical scaling of some landmark samples; the rest are placed by their divergences from those."""
    members = thinned(members, MOST_POINTS)
    reading, comparing = progress.parts(2, 1)
    edges = summary.all_edges(dimensions, bins)
    counts = summary.histograms(members, edges, reading)
    # Two single values are either in one bin or not. Only earth mover's sees how far apart they lie.
    measure = "emd" if counts.sum(1).max() <= len(edges) else measure
    declared, landmarks = MEASURES[measure], evenly(len(members), _LANDMARKS)
    comparison = Comparison.of(summary.encoder(edges), declared, "symmetric", {SMOOTHING.key: smoothing}, 0)
    divergences = comparison.between(counts, counts[landmarks], comparing).astype(float)
    # KL and Jensen-Shannon already behave as squared distances.
    points, kept = landmark_scaling(divergences**2 if declared.metric else divergences, landmarks)
    return SampleMap(members, points, kept)


def landmark_scaling(squared: np.ndarray, landmarks: np.ndarray) -> tuple[np.ndarray, float]:
    """From squared distances of shape (points, landmarks); de Silva and Tenenbaum (2004)."""
    among = (squared[landmarks] + squared[landmarks].T) / 2
    centred = among - among.mean(0) - among.mean(1)[:, None] + among.mean()
    with single_threaded_blas():
        spreads, axes = np.linalg.eigh(-centred / 2)
        points = np.zeros((len(squared), 2))
        used = [place for place in np.argsort(-spreads)[:2] if spreads[place] > 1e-6 * spreads[-1] > 0]
        for column, place in enumerate(used):
            # An axis has no sign of its own; fixing one keeps the map from flipping as settings change.
            axis = axes[:, place] * (1 if (axes[:, place] ** 3).sum() >= 0 else -1)
            points[:, column] = (among.mean(0) - squared) @ axis / (2 * np.sqrt(spreads[place]))
    return points, float(spreads[used].sum() / spreads.clip(0).sum()) if used else 1.0
