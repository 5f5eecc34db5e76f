"""Whether a divergence is more than chance. Whole samples are resampled: their rows are not independent."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from klgui.core.errors import KlguiError
from klgui.core.parallel import blocks, single_threaded_blas
from klgui.core.progress import Progress
from klgui.densities.histogram import probabilities
from klgui.evaluation.statistics import LEVEL
from klgui.exploration.distributions.contrast import even_terms
from klgui.exploration.distributions.summary import Selection, Summary

ROUNDS = 999
_BLOCK_ELEMENTS = 2**19


@dataclass(frozen=True)
class Significance:
    value: float
    low: float
    high: float
    chance: float  # the mean divergence after shuffling the samples between A and B
    p_value: float

    @property
    def clear(self) -> bool:
        return self.p_value < 1 - LEVEL


def significance(
    summary: Summary,
    sides: tuple[Selection, Selection],
    measure: str,
    bins: int,
    smoothing: float,
    dimensions: Sequence[int],
    progress: Progress,
    seed: int = 0,
) -> Significance:
    """Of the divergence summed over the dimensions: a permutation test and a bootstrap interval."""
    a, b = (side.members for side in sides)
    if min(len(a), len(b)) < 2:
        raise KlguiError("This needs at least two samples on each side. Choose classes or groups.")
    if len(np.intersect1d(a, b)):
        raise KlguiError("A and B share samples. Choose two that do not contain each other.")
    reading, resampling = progress.parts(1, 1)
    counts = summary.sample_counts(np.concatenate([a, b]), dimensions, bins, reading)
    flat = counts.reshape(len(counts), -1).astype(float)

    def divergences(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Each row says how often each sample counts towards that side."""
        p, q = (probabilities((w @ flat).reshape(len(w), -1, bins), smoothing) for w in (first, second))
        return even_terms(measure, p, q).sum(axis=(1, 2))

    random = np.random.default_rng(seed)
    in_a = (np.arange(len(flat)) < len(a)).astype(float)[None]
    shuffled, redrawn = np.empty(ROUNDS), np.empty(ROUNDS)
    with single_threaded_blas():
        value = max(float(divergences(in_a, 1 - in_a)[0]), 0.0)
        for block in resampling.each(blocks(ROUNDS, _BLOCK_ELEMENTS // max(flat.shape))):
            size = block.stop - block.start
            mixed = random.permuted(in_a.repeat(size, axis=0), axis=1)
            shuffled[block] = divergences(mixed, 1 - mixed)
            drawn = np.hstack([random.multinomial(len(s), np.full(len(s), 1 / len(s)), size) for s in (a, b)])
            redrawn[block] = divergences(drawn * in_a, drawn * (1 - in_a))
    # Sampling noise inflates a divergence, and redrawing inflates it again. Reflecting the redrawn values
    # about the measured one allows for that below; above, their plain spread is the safer guide.
    upper = float(np.quantile(redrawn, (1 + LEVEL) / 2))
    low, high = min(max(2 * value - upper, 0.0), value), value + max(upper - float(redrawn.mean()), 0.0)
    as_large = int(np.count_nonzero(shuffled >= value * (1 - 1e-9) - 1e-12))
    return Significance(value, low, high, float(shuffled.mean()), (as_large + 1) / (ROUNDS + 1))
