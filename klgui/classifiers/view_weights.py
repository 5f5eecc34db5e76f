"""How much each view counts in a fused kernel, K = exp(-Σ rate x divergence).

The rates, the ridge and the scores' sharpness minimise the leave-one-out (or one-group-out) loss of a
least-squares SVM, whose gradient has a closed form.
A log-normal prior holds them near their usual values, so that a few noisy samples move them little and many
samples decide.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from klgui.classifiers.calibration import softmax
from klgui.classifiers.declaration import NodeProblem
from klgui.classifiers.leave_one_out import effective_share, left_out_errors, rarity_of
from klgui.core.parallel import importing
from klgui.core.progress import Progress

_RIDGE_SPREAD = 1.5
_USUAL_SHARPNESS, _SHARPNESS_SPREAD = 5.0, 2.0
_STEPS = 12
_FINE_RIDGE = 0.003
_SMALL = 48  # rows of a matrix that is inverted whole


@dataclass(frozen=True)
class Weighing:
    rates: np.ndarray
    ridge: float
    left_out: np.ndarray  # each sample's outputs from the machine trained without it, or without its group
    loss: float  # with the prior's part


def centred_answers(problem: NodeProblem) -> np.ndarray:
    return np.eye(problem.count)[problem.targets] - 1 / problem.count


def left_out_loss(
    logs: np.ndarray, divergences: np.ndarray, problem: NodeProblem, offsets: np.ndarray | float = 0.0
) -> tuple[float, np.ndarray, np.ndarray]:
    """The summed cross-entropy, its gradient in the logs of (rates, ridge, sharpness), and the outputs."""
    values = np.exp(logs)
    rates, ridge, sharpness = values[:-2], values[-2], values[-1]
    weights, wanted = problem.weights, centred_answers(problem)
    kernel = np.tensordot(-rates.astype(divergences.dtype), divergences, 1)
    np.exp(kernel.clip(-60, 60, out=kernel), out=kernel)
    # With a ridge of some size, single precision loses about as much as the kernel's own rounding does.
    system = np.add(kernel, 1, dtype=kernel.dtype if ridge > _FINE_RIDGE * weights.max() else float)
    system[np.diag_indices(len(system))] += ridge / weights
    inverse = symmetric_inverse(system)
    coefficients, groups = inverse @ wanted.astype(inverse.dtype), problem.groups
    divided = partial(left_out_errors, inverse, groups)
    errors = divided(coefficients)
    outputs = wanted - errors
    scores = softmax(sharpness * outputs + offsets)
    loss = -weights @ np.log(scores[np.arange(len(scores)), problem.targets])
    by_score = weights[:, None] * (scores - wanted - 1 / problem.count)
    scaled = divided(sharpness * by_score)
    # The gradient only steers, so its large products take the divergences' precision.
    rough = inverse.astype(divergences.dtype, copy=False)
    pulls = (inverse @ scaled.astype(inverse.dtype)).astype(rough.dtype)
    by_kernel = pulls @ coefficients.T.astype(rough.dtype)
    if groups is None:
        # A matrix times its own transpose takes half the work, so the two signs go apart.
        factors = divided(scaled * coefficients).sum(1).astype(rough.dtype)
        rising, falling = (rough[f > 0] * np.sqrt(f[f > 0, None]) for f in (factors, -factors))
        by_kernel -= rising.T @ rising
        by_kernel += falling.T @ falling
    else:
        by_kernel -= rough @ (scaled @ errors.T * (groups[:, None] == groups)).astype(rough.dtype) @ rough
    by_ridge = by_kernel.diagonal() @ (1 / weights)
    by_kernel *= kernel
    gradient = np.append(-np.tensordot(divergences, by_kernel, 2), [by_ridge, np.sum(by_score * outputs)])
    return float(loss), gradient * values, outputs


def weigh(
    divergences: np.ndarray,
    problem: NodeProblem,
    priors: np.ndarray,
    rate_spread: float,
    ridge: float,
    together: np.ndarray | float,
    progress: Progress,
) -> Weighing:
    """`divergences` has shape (views, samples, samples), each view scaled to a median of 1.

    `together`, of shape (views, views), is a further covariance of the rates' logarithms, by which like views
    rise and fall as one. Rare classes get offsets, and count as the few samples they are.
    """
    with importing():
        from scipy.optimize import minimize

    share = effective_share(problem)
    rare = rarity_of(problem.targets, problem.weights)
    # A rare class cannot bear a detailed boundary, so the kernel starts wider and the ridge larger.
    rates, ridge = priors / priors.sum() * np.sqrt(share), ridge / share**2
    # The last is the tilt: the offsets are that multiple of the classes' rarity.
    usual = np.append(np.log([*rates, ridge, _USUAL_SHARPNESS]), 0.0)
    spread = np.array([*[rate_spread] * len(priors), _RIDGE_SPREAD, _SHARPNESS_SPREAD, 1.0])
    covariance = np.diag(spread**2)
    covariance[:-3, :-3] += together
    mixing = np.linalg.cholesky(covariance) / spread
    tried: list[Weighing] = []
    size = np.sqrt(share * len(problem.rows))  # keeps the optimiser's first step modest

    def objective(steps: np.ndarray) -> tuple[float, np.ndarray]:
        progress.update(len(tried) / (_STEPS + 3))
        point = usual + mixing @ steps
        values, offsets = np.exp(point[:-1]), point[-1] * rare
        loss, gradient, outputs = left_out_loss(point[:-1], divergences, problem, offsets)
        by_tilt = problem.weights @ (softmax(values[-1] * outputs + offsets) @ rare - rare[problem.targets])
        loss = share * loss + float(np.sum((steps / spread) ** 2)) / 2
        tried.append(Weighing(values[:-2], float(values[-2]), outputs, loss))
        return loss / size, (share * np.append(gradient, by_tilt) @ mixing + steps / spread**2) / size

    bounds, options = [(-5, 5)] * len(usual), {"maxfun": _STEPS, "ftol": 1e-4}
    minimize(objective, np.zeros(len(usual)), jac=True, method="L-BFGS-B", bounds=bounds, options=options)
    return min(tried, key=lambda attempt: attempt.loss)


def symmetric_inverse(matrix: np.ndarray) -> np.ndarray:
    """Through Cholesky's factor, by halves. That is nearly all matrix products, and thrice `inv`'s speed."""
    root = np.zeros_like(matrix)
    try:
        _fill_inverse_factor(matrix, root)
    except np.linalg.LinAlgError:  # a divergence need not give a definite kernel
        return np.linalg.inv(matrix)
    return root.T @ root


def _fill_inverse_factor(matrix: np.ndarray, root: np.ndarray) -> None:
    if len(matrix) <= _SMALL:
        root[:] = np.linalg.inv(np.linalg.cholesky(matrix))
        return
    first, second = np.s_[: len(matrix) // 2], np.s_[len(matrix) // 2 :]
    _fill_inverse_factor(matrix[first, first], root[first, first])
    below = matrix[second, first] @ root[first, first].T
    _fill_inverse_factor(matrix[second, second] - below @ below.T, root[second, second])
    root[second, first] = root[second, second] @ (-below @ root[first, first])
