"""Good against bad: a model's threshold between its normal class and all the others."""

from __future__ import annotations

import numpy as np
from msgspec import Struct

from klgui.classifiers.one_class import NormalWindows
from klgui.core.parameters import Numbers, Parameter

NORMAL = Parameter("normal", "Good class", "The class that is good. Every other is to be caught.", "")
FALSE_ALARMS = Parameter(
    "false_alarms",
    "False alarms",
    "With a good class: the share of its samples that may raise the alarm.",
    0.05,
    numbers=Numbers(float, 0.0, 1.0),
)
_LEAST_SCORE = 1e-37  # a run keeps its scores in 32 bits


class Alarm(Struct, frozen=True, eq=False):
    normal: int  # a place among the model's classes
    limit: float  # in log odds against that class
    windows: NormalWindows | None = None  # of good images, which tell where a defect lies

    def shifted(self, scores: np.ndarray, column: int) -> np.ndarray:
        """With the limit as the prior of the normal `column`, which so leads just where there is no alarm."""
        logs = np.log(np.maximum(scores, 1e-300))
        logs[:, column] += self.limit
        scores = np.exp(logs - logs.max(1, keepdims=True))
        return scores / scores.sum(1, keepdims=True)


def anomalies(scores: np.ndarray, normal: int, least: float = _LEAST_SCORE) -> np.ndarray:
    """The log odds of the likeliest other class against the normal one. Above 0 is an alarm."""
    logs = np.log(np.maximum(scores.astype(float), least))
    return np.delete(logs, normal, axis=1).max(1) - logs[:, normal]


def limit_for(good: np.ndarray, bad: np.ndarray, false_alarms: float) -> float:
    """From the anomalies of held-out samples: the one that so large a share of new good samples exceeds.

    It moves on halfway to the next bad sample, which saves false alarms and loses no catch.
    """
    limit = float(np.quantile(good, 1 - false_alarms, method="weibull"))
    return (limit + float(bad[bad > limit].min())) / 2 if (bad > limit).any() else limit
