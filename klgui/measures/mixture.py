"""Six approximations of KL between diagonal Gaussian mixtures, stacked as (n, components, 1 + 2d).

Five have one form: weighted probes of p, lifted to (x², x, 1), are scored under q and under p itself,
and KL is the difference. Taking off that self term makes a mixture's KL from itself zero.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from klgui.core.parallel import blocks, importing
from klgui.core.parameters import Numbers, Parameter
from klgui.densities.em import natural, unpack
from klgui.measures.declaration import Context, Function, Measure

Probes = tuple[np.ndarray, np.ndarray]  # lifted points (n, probes, 2d + 1) and their weights (n, probes)

DRAWS = Parameter(
    "draws", "Monte Carlo draws", "Draws from each mixture.", 256, numbers=Numbers(int, 16, 1_000_000)
)
_TILE = 512  # rows and columns of one product


def _lift(points: np.ndarray, variances: np.ndarray | float = 0.0) -> np.ndarray:
    return np.concatenate([points**2 + variances, points, np.ones_like(points[..., :1])], axis=-1)


def _components(p: np.ndarray, context: Context) -> Probes:
    """Expected values of (x², x, 1), so that a score is minus the cross-entropy of two components."""
    weights, means, variances = unpack(p)
    return _lift(means, variances), weights


def _components_and_means(p: np.ndarray, context: Context) -> Probes:
    points, weights = _components(p, context)
    paired = np.stack([points, _lift(unpack(p)[1])], axis=2)
    return paired.reshape(len(p), -1, p.shape[2]), weights


def _sigma_points(p: np.ndarray, context: Context) -> Probes:
    weights, means, variances = unpack(p)
    count = means.shape[-1]
    axes = np.concatenate([np.eye(count), -np.eye(count)], dtype=p.dtype)
    points = means[:, :, None] + axes * np.sqrt(count * variances)[:, :, None]
    return _lift(points.reshape(len(p), -1, count)), np.repeat(weights, 2 * count, axis=1) / (2 * count)


def _draws(p: np.ndarray, context: Context) -> Probes:
    """The same noise serves every mixture, so a pair's value does not depend on the rest of the stack."""
    weights, means, variances = unpack(p)
    count = DRAWS.read(context.settings)
    noise = np.random.default_rng(context.seed).standard_normal((count, means.shape[-1])).astype(p.dtype)
    ticks = (np.arange(count) + 0.5) / count
    chosen = np.array([np.searchsorted(shares / shares[-1], ticks) for shares in weights.cumsum(1)])
    rows = np.arange(len(p))[:, None]
    points = means[rows, chosen] + noise * np.sqrt(variances)[rows, chosen]
    return _lift(points), np.full(chosen.shape, 1 / count, p.dtype)


def _best(scores: np.ndarray) -> np.ndarray:
    return scores.max(0)


def _all(scores: np.ndarray) -> np.ndarray:
    best = scores.max(0)
    scores -= best
    return best + np.log(np.exp(scores.clip(-60, 0, out=scores), out=scores).sum(0))


def _best_at_mean(scores: np.ndarray) -> np.ndarray:
    return np.take_along_axis(scores[..., ::2], scores[..., 1::2].argmax(0)[None], axis=0)[0]


def _probed(
    probe: Callable[[np.ndarray, Context], Probes],
    over_components: Callable[[np.ndarray], np.ndarray],
    p: np.ndarray,
    q: np.ndarray,
    context: Context,
) -> np.ndarray:
    width, components = p.shape[2], q.shape[1]
    # Component by component, so that reducing over them runs along whole contiguous rows.
    coefficients = natural(q)
    tiles = [
        (columns, coefficients[columns].transpose(1, 0, 2).reshape(-1, width))
        for columns in blocks(len(q), _TILE // components)
    ]
    result = np.empty((len(p), len(q)), p.dtype)
    for rows in blocks(len(p), _TILE // probe(p[:1], context)[0].shape[1]):
        context.progress.check()
        points, weights = probe(p[rows], context)
        own = over_components((natural(p[rows]) @ points.transpose(0, 2, 1)).transpose(1, 0, 2))
        flat = points.reshape(-1, width).T
        for columns, tile in tiles:
            scores = over_components((tile @ flat).reshape(components, -1, *points.shape[:2]))
            result[rows, columns] = np.einsum("mnp,np->nm", own - scores, weights)
    return result


def _split_to(mixture: np.ndarray, components: int) -> np.ndarray:
    """The same density with that many weighted components: the heaviest is halved until there are enough."""
    mixture = mixture[mixture[:, 0] > 0]
    while len(mixture) < components:
        heaviest = mixture[:, 0].argmax()
        mixture[heaviest, 0] /= 2
        mixture = np.concatenate([mixture, mixture[[heaviest]]])
    return mixture


def _log_sum(p: np.ndarray, q: np.ndarray, context: Context) -> np.ndarray:
    with importing():
        from scipy.optimize import linear_sum_assignment

    size = max(p.shape[1], q.shape[1])
    p, q = (np.array([_split_to(mixture, size) for mixture in stack]) for stack in (p, q))
    points, weights = _components(p, context)
    own = np.einsum("nkw,nkw->nk", points, natural(p))
    coefficients = natural(q).transpose(0, 2, 1)
    result = np.empty((len(p), len(q)), p.dtype)
    for row in range(len(p)):
        context.progress.check()
        costs = weights[row, :, None] * (own[row, :, None] - points[row] @ coefficients)
        pairings = np.array([linear_sum_assignment(cost)[1] for cost in costs])
        result[row] = np.take_along_axis(costs, pairings[..., None], axis=2).sum((1, 2))
    return result


APPROXIMATIONS: dict[str, Function] = {
    "matching": partial(_probed, _components, _best),
    "variational": partial(_probed, _components, _all),
    "ala": partial(_probed, _components_and_means, _best_at_mean),
    "log-sum": _log_sum,
    "unscented": partial(_probed, _sigma_points, _all),
    "monte-carlo": partial(_probed, _draws, _all),
}

APPROXIMATION = Parameter(
    "approximation",
    "Approximation",
    "How KL between mixtures is estimated. ala fails where components share their means, as in DCT windows.",
    "matching",
    tuple(APPROXIMATIONS),
)


def mixture_kl(p: np.ndarray, q: np.ndarray, context: Context) -> np.ndarray:
    """Approximate KL in nats from each of n mixtures to each of m, shape (n, m)."""
    return np.maximum(APPROXIMATIONS[APPROXIMATION.read(context.settings)](p, q, context), 0)


MIXTURE_KL = Measure(
    "kl",
    "KL",
    "nats",
    "KL between mixtures, which has no closed form and is approximated.",
    "matching: Σa wa minb [KL(pa, qb) + ln(wa/vb)], less the same for p against itself",
    "mixture",
    mixture_kl,
    symmetric=False,
    parameters=(APPROXIMATION, DRAWS),
)
