"""How much each view counts in a fused kernel, K = exp(-Σ rate x divergence).

The rates, the ridge and the scores' sharpness minimise the leave-one-out (or one-group-out) loss of a
least-squares SVM, whose gradient has a closed form.
A log-normal prior holds them near their usual values, so that a few noisy samples move them little and many
samples decide.
"""

from dataclasses import dataclass

import numpy as np

from klgui.classifiers.calibration import softmax
from klgui.classifiers.declaration import NodeProblem
from klgui.classifiers.leave_one_out import group_blocks, solve_blocks
from klgui.core.progress import Progress

_USUAL_RIDGE, _RIDGE_SPREAD = 0.1, 1.5
_USUAL_SHARPNESS, _SHARPNESS_SPREAD = 5.0, 2.0
_STEPS = 12


@dataclass(frozen=True)
class Weighing:
    rates: np.ndarray
    ridge: float
    left_out: np.ndarray  # each sample's outputs from the machine trained without it, or without its group


def centred_answers(problem: NodeProblem) -> np.ndarray:
    return np.eye(problem.count)[problem.targets] - 1 / problem.count


def left_out_loss(
    logs: np.ndarray, divergences: np.ndarray, problem: NodeProblem
) -> tuple[float, np.ndarray, np.ndarray]:
    """The summed cross-entropy, its gradient in the logs of (rates, ridge, sharpness), and the outputs."""
    values = np.exp(logs)
    rates, ridge, sharpness = values[:-2], values[-2], values[-1]
    weights, wanted = problem.weights, centred_answers(problem)
    kernel = np.exp(-np.minimum(np.tensordot(rates.astype(divergences.dtype), divergences, 1), 60)).astype(
        float
    )
    inverse = np.linalg.inv(kernel + 1 + np.diag(ridge / weights))
    coefficients, groups = inverse @ wanted, problem.groups

    def divided(values: np.ndarray) -> np.ndarray:
        if groups is None:
            return values / inverse.diagonal()[:, None]
        blocks = group_blocks(groups)
        return solve_blocks(blocks, [inverse[rows[:, :, None], rows[:, None]] for rows in blocks], values)

    errors = divided(coefficients)
    outputs = wanted - errors
    scores = softmax(sharpness * outputs)
    loss = -weights @ np.log(scores[np.arange(len(scores)), problem.targets])
    by_score = weights[:, None] * (scores - wanted - 1 / problem.count)
    scaled = divided(sharpness * by_score)
    if groups is None:
        within = inverse * divided(scaled * coefficients).sum(1)
    else:
        within = inverse @ (scaled @ errors.T * (groups[:, None] == groups))
    by_kernel = inverse @ scaled @ coefficients.T - within @ inverse
    by_rate = -np.tensordot(divergences, (by_kernel * kernel).astype(divergences.dtype), 2)
    gradient = np.append(by_rate, [by_kernel.diagonal() @ (1 / weights), np.sum(by_score * outputs)])
    return float(loss), gradient * values, outputs


def weigh(
    divergences: np.ndarray, problem: NodeProblem, priors: np.ndarray, rate_spread: float, progress: Progress
) -> Weighing:
    """`divergences` has shape (views, samples, samples), each view scaled to a median of 1."""
    from scipy.optimize import minimize

    usual = np.log([*(priors / priors.sum()), _USUAL_RIDGE, _USUAL_SHARPNESS])
    spread = np.array([*[rate_spread] * len(priors), _RIDGE_SPREAD, _SHARPNESS_SPREAD])
    tried: list[tuple[float, np.ndarray, np.ndarray]] = []
    size = np.sqrt(len(problem.rows))  # keeps the optimiser's first step modest

    def objective(logs: np.ndarray) -> tuple[float, np.ndarray]:
        progress.update(len(tried) / (_STEPS + 3))
        loss, gradient, outputs = left_out_loss(logs, divergences, problem)
        loss += float(np.sum(((logs - usual) / spread) ** 2)) / 2
        tried.append((loss, logs.copy(), outputs))
        return loss / size, (gradient + (logs - usual) / spread**2) / size

    bounds = np.column_stack([usual - 5, usual + 5])
    minimize(
        objective, usual, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxfun": _STEPS, "ftol": 1e-4}
    )
    _, logs, outputs = min(tried, key=lambda attempt: attempt[0])
    return Weighing(np.exp(logs[:-2]), float(np.exp(logs[-2])), outputs)
