"""Why two measures give a sample different classes. A cause counts only if it is enough to turn the answer.

Everything here is about two classes: the sample's own, and the one that the mistaken measure chose.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, cast

import numpy as np

from klgui.core.progress import Progress
from klgui.densities.histogram import Histograms, shares
from klgui.measures.comparison import Comparison

Kind = Literal["empty bins", "tail", "shift", "no single cause"]
FENCE = 1.5  # a tail starts this many interquartile ranges beyond a quartile, as in a box plot


@dataclass(frozen=True)
class Cause:
    kind: Kind
    measure: str  # the one of the two that it sways; empty where there is no single cause
    dimension: int  # where it weighs most


def causes(own: np.ndarray, classes: np.ndarray, right: Comparison, wrong: Comparison) -> list[Cause]:
    """For each row of `own`. `classes` are the true class's counts, then those of the class taken for it."""
    encoder, both = cast(Histograms, right.encoder), (right, wrong)
    names = [each.measure_name for each in both]
    before = [_leads(each, own, classes) for each in both]
    found: dict[int, Cause] = {}

    def leave_out(kind: Kind, bins: np.ndarray, pooled: np.ndarray, suspects: Sequence[str]) -> None:
        rest = _without(own, bins, encoder.parts)
        after = [_leads(each, rest, pooled) for each in both]
        if "kl" in names:
            # KL looks only where the sample has values. Elsewhere it would turn on the classes' totals alone.
            side, lost = names.index("kl"), np.add.reduceat(own - rest, [p.start for p in encoder.parts], 1)
            after[side] = np.where(lost > 0, after[side], before[side])
        # Each measure's answer as a sign: the right one's was positive, and the wrong one's was not.
        turned = [after[0].sum(1) < 0, after[1].sum(1) > 0]
        for side, way in enumerate((-1, 1)):
            if names[side] in suspects:
                for row in np.flatnonzero(turned[side] & ~turned[1 - side]).tolist():
                    dimension = int(np.argmax(way * (after[side][row] - before[side][row])))
                    found.setdefault(row, Cause(kind, names[side], dimension))

    leave_out("empty bins", (classes == 0).any(0), classes, ["kl"])
    tails = np.concatenate(
        [_tails(classes[:, part], edges) for part, edges in zip(encoder.parts, encoder.edges, strict=True)]
    )
    leave_out("tail", tails, classes * ~tails, ["kl", "emd"])
    if "emd" in names:
        way = 1 if names[0] == "emd" else -1
        whole, shifts = way * before[names.index("emd")].sum(1), way * _leads_of_means(own, classes, encoder)
        for row in np.flatnonzero((whole > 0) & (shifts.sum(1) >= whole / 2)).tolist():
            found.setdefault(row, Cause("shift", "emd", int(shifts[row].argmax())))
    return [
        found.get(row, Cause("no single cause", "", int(before[0][row].argmax()))) for row in range(len(own))
    ]


def _leads(comparison: Comparison, own: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Shape (samples, dimensions): how much nearer the true class is than the other."""
    terms = np.array(comparison.terms(own, classes, Progress(), pooled=True))
    return (terms[..., 1] - terms[..., 0]).T


def _leads_of_means(own: np.ndarray, classes: np.ndarray, encoder: Histograms) -> np.ndarray:
    """As `_leads`, by the distance between means. That is the part of earth mover's which a shift makes."""
    leads = []
    for part, edges in zip(encoder.parts, encoder.edges, strict=True):
        centres = (edges[1:] + edges[:-1]) / (2 * np.ptp(edges))
        apart = np.abs((shares(own[:, part]) @ centres)[:, None] - shares(classes[:, part]) @ centres)
        leads.append(apart[:, 1] - apart[:, 0])
    return np.array(leads).T


def _tails(classes: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """The bins that lie wholly beyond the fences of the two classes together."""
    first, third = np.cumsum(shares(classes).mean(0)).searchsorted([0.25, 0.75])
    low, high = edges[first], edges[third + 1]
    return (edges[1:] <= low - FENCE * (high - low)) | (edges[:-1] >= high + FENCE * (high - low))


def _without(own: np.ndarray, bins: np.ndarray, parts: Sequence[slice]) -> np.ndarray:
    """A dimension that would lose most of its values keeps them: then the whole sample lies elsewhere."""
    rest = own * ~bins
    for part in parts:
        most = 2 * rest[:, part].sum(1) < own[:, part].sum(1)
        rest[most, part] = own[most, part]
    return rest
