"""What a decision head can tell about one of its decisions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from klgui.data.dataset import Dimension
from klgui.densities.mixture import Mixtures

ORDERS = 12  # each is also walked backwards
SHAPLEY_NOTE = "Approximate: what each adds to the lead, on average over the others (sampled Shapley values)."


@dataclass(frozen=True)
class Contributions:
    """Largest first; positive ones pull towards the winner. Where there are none, the note says why."""

    parts: tuple[Dimension | str, ...]  # dimensions, which may share a caption, or the titles of others
    values: np.ndarray
    exact: bool
    note: str

    @classmethod
    def of(cls, parts: Sequence[Dimension | str], values: Any, exact: bool, note: str) -> Contributions:
        values = np.asarray(values, float)
        order = np.argsort(-np.abs(values), kind="stable")
        return cls(tuple(parts[place] for place in order), values[order], exact, note)

    @property
    def titles(self) -> tuple[str, ...]:
        return tuple(part if isinstance(part, str) else part.caption for part in self.parts)


@dataclass(frozen=True)
class WindowModel:
    """A window of an image pulls towards the winner by the weighted sum of its log-likelihoods."""

    encoder: Mixtures
    mixtures: np.ndarray
    weights: np.ndarray
    note: str


@dataclass(frozen=True)
class WindowVotes:
    """The windows of an image that had a vote."""

    corners: np.ndarray  # (windows, 3): top, left and side
    votes: np.ndarray  # (windows, choices), as log odds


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
