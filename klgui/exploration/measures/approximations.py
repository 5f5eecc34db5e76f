"""The approximations of KL between mixtures, against a long Monte Carlo run, and what they cost."""

import time
from dataclasses import dataclass

import numpy as np

from klgui.core.parallel import single_threaded_blas
from klgui.core.progress import Progress
from klgui.densities.em import log_density, pack, unpack
from klgui.measures.declaration import Context
from klgui.measures.mixture import APPROXIMATION, APPROXIMATIONS, DRAWS, mixture_kl

LONG_RUN = 500_000
TIMED_COMPONENTS, TIMED_DIMENSIONS = 16, 32  # as for an image
_BLOCK = 25_000
_TIMED_MIXTURES = 32

TITLES = {
    "matching": "Matching",
    "variational": "Variational",
    "ala": "Asymptotic likelihood",
    "log-sum": "Log-sum bound",
    "unscented": "Unscented",
    "monte-carlo": f"Monte Carlo, {DRAWS.default} draws",
}


@dataclass(frozen=True)
class Estimates:
    reference: float
    error: float  # the standard error of the reference
    values: dict[str, float]


def estimates(p: np.ndarray, q: np.ndarray, progress: Progress) -> Estimates:
    """KL from mixture `p` to mixture `q`, in every way."""
    weights, means, variances = unpack(p)
    random, ratios = np.random.default_rng(0), []
    with single_threaded_blas():
        for _ in progress.each(range(LONG_RUN // _BLOCK)):
            chosen = random.choice(len(weights), _BLOCK, p=weights)
            draws = random.normal(means[chosen], np.sqrt(variances)[chosen])
            ratios.append(log_density(p, draws) - log_density(q, draws))
    values = {
        name: float(mixture_kl(p[None], q[None], Context({APPROXIMATION.key: name}, seed=0))[0, 0])
        for name in APPROXIMATIONS
    }
    return Estimates(max(float(np.mean(ratios)), 0.0), float(np.std(ratios) / np.sqrt(LONG_RUN)), values)


def costs(progress: Progress) -> dict[str, float]:
    """Seconds of one core for a pair of image-sized mixtures. Two bells would time nothing but overhead."""
    random, size = np.random.default_rng(0), (_TIMED_MIXTURES, TIMED_COMPONENTS, TIMED_DIMENSIONS)
    weights = random.dirichlet(np.ones(TIMED_COMPONENTS), _TIMED_MIXTURES)
    stack = pack(weights, random.normal(size=size), random.uniform(0.5, 2, size)).astype(np.float32)

    def timed(name: str) -> float:
        started = time.perf_counter()
        mixture_kl(stack, stack, Context({APPROXIMATION.key: name}, progress=progress))
        return (time.perf_counter() - started) / len(stack) ** 2

    with single_threaded_blas():
        return {name: min(timed(name) for _ in range(3)) for name in progress.each(list(APPROXIMATIONS))}
