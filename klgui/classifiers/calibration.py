"""From a head's raw outputs to scores that add up to 1."""

from typing import NamedTuple

import numpy as np
from msgspec import Struct, field

from klgui.classifiers.leave_one_out import rarity_of
from klgui.core.parallel import importing

# The winner's log odds over the runner-up stay within the t-statistic of held-out leads divided by this.
# Chosen on training parts of 5 to 20 samples a class.
_CAUTION = 2.75
_FEW_CHOICES = 4  # the more there are beyond this, the less can luck set them all apart
_LEAST_MARGIN, _MOST_MARGIN = 0.4, 1e3
_TILT_SPREAD = 2.0
_ABRUPTNESS = 2.0
_DOUBTED_SAMPLES = 6  # of very few samples, all may be right by luck; this many count as silent


def softmax(values: np.ndarray) -> np.ndarray:
    """Along the last axis. No share is exactly zero."""
    shares = np.exp(np.maximum(values - values.max(-1, keepdims=True), -60))
    return shares / shares.sum(-1, keepdims=True)


class SharpnessFit(NamedTuple):
    sharpness: float
    loss: float


def fit_sharpness(outputs: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> SharpnessFit:
    """The factor under which softmax(factor x outputs) best predicts the targets, and the loss there.

    As in Platt scaling, the targets are softened by one count, so that a training part with no
    mistakes does not give certainty.
    """
    gaps = outputs - outputs.max(1, keepdims=True)
    unit = float(np.mean(-gaps)) or 1.0
    gaps = (gaps / unit).astype(np.float32)
    weights = weights / weights.sum()
    doubt = 1 / (len(targets) + 2)
    wanted = weights @ ((1 - doubt) * gaps[np.arange(len(gaps)), targets] + doubt * gaps.mean(1))
    # The loss is convex in the factor, so halving on the sign of its slope finds the least.
    low, high = -4.0, 8.0
    for _ in range(10):
        middle = (low + high) / 2
        if weights @ np.vecdot(softmax(gaps * 2.0**middle), gaps) < wanted:
            low = middle
        else:
            high = middle
    factor = 2.0 ** ((low + high) / 2)
    loss = weights @ np.log(np.exp(np.maximum(factor * gaps, -60)).sum(1)) - factor * wanted
    return SharpnessFit(factor / unit, float(loss))


class Calibration(Struct, frozen=True, eq=False):
    """From a machine's outputs to log odds, for classes that are equally likely."""

    sharpness: float
    offsets: np.ndarray  # a machine fits a rare class's few samples, and gives its new ones too little
    # (choices, choices): the greatest lead, as few samples may be right by luck
    max_margin: np.ndarray = field(name="reach")
    closeness: float  # a factor on the lead over the runner-up
    abruptness: float  # how late a growing lead starts to bend towards `max_margin`

    @classmethod
    def fit(
        cls,
        outputs: np.ndarray,
        targets: np.ndarray,
        weights: np.ndarray,
        every: np.ndarray,
        columns: np.ndarray,
    ) -> "Calibration":
        """On held-out outputs, shape (samples, choices held out). The offsets are one multiple of rarity.

        `every` is the rarity of each choice that the machine has, and `columns` are those held out.
        """
        with importing():
            from scipy.optimize import minimize

        rarity = rarity_of(targets, weights)
        effective = weights.sum() ** 2 / np.sum(weights**2)
        weights, count = weights / weights.sum(), outputs.shape[1]
        sharpness, tilt = fit_sharpness(outputs, targets, weights).sharpness, 0.0
        if rarity.any():
            doubt, unit = 1 / (effective + 2), float(np.mean(outputs.max(1)[:, None] - outputs)) or 1.0
            wanted = (1 - doubt) * np.eye(count)[targets] + doubt / count

            def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
                scaled, pull = np.exp(point[0]) / unit * outputs, point[1] / _TILT_SPREAD**2
                scores = softmax(scaled + point[1] * rarity)
                errors = effective * weights[:, None] * (scores - wanted)
                value = -effective * weights @ np.vecdot(wanted, np.log(scores)) + pull * point[1] / 2
                return value, np.array([np.sum(errors * scaled), errors.sum(0) @ rarity + pull])

            found = minimize(loss, [1.0, 0.0], jac=True, method="L-BFGS-B", bounds=[(-3, 6), (-5, 10)]).x
            sharpness, tilt = float(np.exp(found[0])) / unit, float(found[1])
        logits = sharpness * outputs + tilt * rarity
        leads = logits[np.arange(len(logits)), targets, None] - logits
        worst = np.where(targets[:, None] == np.arange(count), np.inf, leads).min(1)
        # Two choices have the evidence of their own samples, or of all samples against their best rivals.
        overall = _max_margin(weights @ worst, weights @ worst**2, effective) * max(count / _FEW_CHOICES, 1)
        margins = np.full((len(every),) * 2, overall, np.float32)
        margins[np.ix_(columns, columns)] = np.maximum(_pair_margins(leads, targets), overall)
        # More modest where few samples were held out, since the views' weights were tuned on them too.
        modest = margins * len(outputs) / (len(outputs) + _DOUBTED_SAMPLES)
        offsets = tilt * np.minimum(every, rarity.max())
        return cls(sharpness, offsets, modest, _closeness(logits, targets, weights), _ABRUPTNESS)

    def logits(self, outputs: np.ndarray) -> np.ndarray:
        """Shape (samples, choices), with 0 for the winner."""
        logits = self.sharpness * outputs + self.offsets
        second, first = np.argsort(logits, axis=1)[:, -2:].T
        logits -= logits.max(1, keepdims=True)
        rivals = np.arange(len(logits)), second
        logits[rivals] *= self.closeness
        used = np.abs(logits[rivals] / self.max_margin[first, second])
        logits[rivals] /= (1 + used**self.abruptness) ** (1 / self.abruptness)
        return logits


def _closeness(logits: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> float:
    """A sharpness that rules out many far choices is too sure between the two nearest. This corrects it."""
    rows, gaps = np.arange(len(logits)), logits - logits.max(1, keepdims=True)
    second = np.arange(logits.shape[1]) == np.argsort(logits, axis=1)[:, [-2]]

    def loss(factor: float) -> float:
        return float(-weights @ np.log(softmax(np.where(second, factor * gaps, gaps))[rows, targets]))

    return min(np.linspace(1, 0.3, 8).tolist(), key=loss)


def _max_margin(mean: np.ndarray, mean_square: np.ndarray, count: np.ndarray) -> np.ndarray:
    error = np.sqrt(np.maximum(mean_square - mean**2, 1e-24) / np.maximum(count - 1, 1))
    return np.clip(mean / error / _CAUTION, _LEAST_MARGIN, _MOST_MARGIN)


def _pair_margins(leads: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """From the leads of two choices' samples over each other, with both choices weighing the same."""
    sizes = np.bincount(targets)
    averaging = (targets == np.arange(len(sizes))[:, None]) / sizes[:, None]
    means, squares = averaging @ leads, averaging @ leads**2
    counts = 4 / (1 / sizes + 1 / sizes[:, None])
    return _max_margin((means + means.T) / 2, (squares + squares.T) / 2, counts)
