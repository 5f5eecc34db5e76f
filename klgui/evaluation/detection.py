"""Good against bad: how well a run's scores tell the two apart, at any threshold."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from klgui.classifiers.alarm import anomalies
from klgui.data.dataset import Dataset
from klgui.data.tree import ClassTree
from klgui.evaluation.results import RunResult
from klgui.evaluation.statistics import LUCK, Z

_GOOD = re.compile(r"(?<![a-z])(good|ok|normal|free|pass|healthy|intact)(?![a-z])")
NEAR = 8  # pixels of the image's own, within which a peak counts as on the defect


@dataclass(frozen=True, eq=False)
class Detection:
    """The arrays have an entry for each decision."""

    good: str
    bad: str  # what is caught, as in "93% of defects"
    anomaly: np.ndarray  # above 0, the run raised the alarm
    is_bad: np.ndarray
    weights: np.ndarray  # a sample that was tested in several repeats counts once
    units: np.ndarray
    luck: float = 1.0
    on_defect: float | None = None  # the share of true defects that the peak lay on

    @classmethod
    def of(cls, result: RunResult) -> Detection | None:
        """With a normal class, or with two classes, of which the rarer is then the one to catch."""
        made, marked = result.decisions, result.description.normal
        if made.scores is None or not (marked or len(result.classes) == 2):
            return None
        normal = result.classes.index(marked.name) if marked else int(np.bincount(made.truth).argmax())
        others = [name for place, name in enumerate(result.classes) if place != normal]
        known = np.zeros(0) if made.on_defect is None else made.on_defect[made.on_defect >= 0]
        return cls(
            result.classes[normal],
            others[0] if len(others) == 1 and not result.description.is_one_class else "defects",
            anomalies(made.scores, normal),
            made.truth != normal,
            made.count / np.bincount(made.sample, made.count)[made.sample],
            made.sample if result.groups is None else result.groups[made.sample],
            LUCK if len(result.splits) > 1 else 1.0,
            float(known.mean()) if len(known) else None,
        )

    @property
    def has_both(self) -> bool:
        return bool(self.is_bad.any() and not self.is_bad.all())

    def at(self, threshold: float = 0.0) -> tuple[float, float]:
        """The share of bad samples that are caught, and that of good ones with an alarm. NaN without any."""
        alarms = self.anomaly > threshold
        caught, false = (
            float(np.average(alarms[own], weights=self.weights[own])) if own.any() else np.nan
            for own in (self.is_bad, ~self.is_bad)
        )
        return caught, false

    @cached_property
    def curve(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Falling thresholds, and for each the false alarms, the catches and the precision."""
        values, places = np.unique(-self.anomaly, return_inverse=True)
        false, true = (
            np.append(0, np.bincount(places, self.weights * own).cumsum())
            for own in (~self.is_bad, self.is_bad)
        )
        precision = true[1:] / (true + false)[1:]
        thresholds = np.append(-values, -np.inf)
        return thresholds, false / false[-1], true / true[-1], np.append(precision[0], precision)

    @property
    def auc(self) -> float:
        return float(np.trapezoid(self.curve[2], self.curve[1])) if self.has_both else np.nan

    @cached_property
    def interval(self) -> tuple[float, float]:
        """Newcombe's 95% score interval for the AUC, widened by the design effect of the units."""
        if not self.has_both:
            return np.nan, np.nan
        (thresholds, false, true, _), auc = self.curve, self.auc
        places = np.searchsorted(-thresholds, -self.anomaly)
        # DeLong's placements: how much of the other side each sample is rightly ranked against.
        above = [(own[places] + own[places + 1]) / 2 for own in (false, true)]
        bad, good = self.weights[self.is_bad].sum(), self.weights[~self.is_bad].sum()
        errors = self.weights * np.where(self.is_bad, (1 - above[0] - auc) / bad, (above[1] - auc) / good)
        singly = np.sum(errors**2 / self.weights)
        effect = max(np.sum(np.bincount(self.units, errors) ** 2) / singly, 1.0) if singly > 1e-15 else 1.0
        areas = np.append(np.linspace(0, 1, 2001), auc)
        shape = 1 + ((bad + good) / 2 - 1) * ((1 - areas) / (2 - areas) + areas / (1 + areas))
        variances = areas * (1 - areas) * shape / (bad * good) * effect * self.luck
        kept = areas[(areas - auc) ** 2 <= Z**2 * variances]
        return float(kept.min()), float(kept.max())

    def record(self) -> dict[str, Any]:
        caught, false_alarms = self.at()
        found = {"normal": self.good, "auc": self.auc, "auc_interval": self.interval}
        return found | {"caught": caught, "false_alarms": false_alarms, "peak_on_defect": self.on_defect}


def shows_defects(dataset: Dataset) -> bool:
    """Whether its images have masks that are the truth about where."""
    return dataset.kind == "images" and any(map(_truth_of, (sample.content for sample in dataset.samples)))


def likely_good(dataset: Dataset) -> ClassTree | None:
    """The class to offer as the good one, where the data looks like an inspection."""
    leaves, counts = dataset.tree.active().leaves(), dataset.counts()
    named = [leaf for leaf in leaves if _GOOD.search(leaf.name.casefold())]
    if named or len(leaves) == 1 or shows_defects(dataset):
        return max(named or leaves, key=lambda leaf: counts[leaf.name], default=None)
    return None


def peak_pixel(picture: Any, shares: np.ndarray) -> list[float]:
    """x and y in the pixels of the image's file, from shares of the picture's extent."""
    left, top, right, bottom = getattr(picture, "box", None) or (0, 0, *picture.extent)
    place = shares * (right - left, bottom - top) + (left, top)
    return np.minimum(place, (right - 1, bottom - 1)).round(1).tolist()


def on_defects(dataset: Dataset, samples: np.ndarray, peaks: np.ndarray) -> np.ndarray:
    """As `PredictionTable.on_defect`."""
    found = np.full(len(samples), -1, np.int8)
    for place, (sample, shares) in enumerate(zip(samples, peaks, strict=True)):
        picture: Any = dataset.samples[sample].content
        if mask := _truth_of(picture):
            left, top, right, bottom = picture.box or (0, 0, *picture.extent)
            defect = np.argwhere(mask.parts(picture.box, (right - left, bottom - top)))[:, ::-1] + (left, top)
            if len(defect):
                found[place] = np.hypot(*(defect - peak_pixel(picture, shares)).T).min() <= NEAR
    return found


def _truth_of(picture: Any) -> Any:
    mask = getattr(picture, "mask", None)
    return mask if mask and mask.use == "where" else None
