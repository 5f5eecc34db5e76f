"""From a head's raw outputs to scores that add up to 1."""

import numpy as np
from msgspec import Struct

# Log odds stay within the t-statistic of the held-out leads over this. Chosen on 5 to 20 samples a class.
_CAUTION = 2.25
_TILT_SPREAD = 2.0


def softmax(values: np.ndarray) -> np.ndarray:
    """Along the last axis. No share is exactly zero."""
    shares = np.exp(np.maximum(values - values.max(-1, keepdims=True), -60))
    return shares / shares.sum(-1, keepdims=True)


def fit_sharpness(outputs: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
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
    return factor / unit, float(loss)


class Calibration(Struct, frozen=True, eq=False):
    """From a machine's outputs to log odds, for classes that are equally likely."""

    sharpness: float
    offsets: np.ndarray  # a machine fits a rare class's few samples, and gives its new ones too little
    reach: float  # no lead grows beyond this: a few held-out samples may all be right by luck

    @classmethod
    def fit(
        cls,
        outputs: np.ndarray,
        targets: np.ndarray,
        weights: np.ndarray,
        rarity: np.ndarray,
        every: np.ndarray,
    ) -> "Calibration":
        """On held-out outputs, shape (samples, choices). The offsets are one multiple of `rarity`.

        `every` is the rarity of each choice that the machine has, which may be more than were held out.
        """
        from scipy.optimize import minimize

        effective = weights.sum() ** 2 / np.sum(weights**2)
        weights, count = weights / weights.sum(), outputs.shape[1]
        sharpness, tilt = fit_sharpness(outputs, targets, weights)[0], 0.0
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
        leads = logits[np.arange(len(logits)), targets] - logits.mean(1)
        mean = weights @ leads
        error = np.sqrt(weights @ (leads - mean) ** 2 / max(effective - 1, 1))
        reach = np.clip(mean / max(error, 1e-12) / _CAUTION, 0.5, 1e3)
        return cls(sharpness, tilt * np.minimum(every, rarity.max()), float(reach))

    def logits(self, outputs: np.ndarray) -> np.ndarray:
        logits = self.sharpness * outputs + self.offsets
        gaps = logits - logits.max(-1, keepdims=True)
        return gaps / np.hypot(1, gaps / self.reach)
