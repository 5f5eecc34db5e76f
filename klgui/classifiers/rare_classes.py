"""What unequal class sizes change in tuning."""

from dataclasses import replace

import numpy as np

from klgui.classifiers.declaration import NodeProblem

_RARER = 3.0  # a class this many times smaller than its largest sibling is learned apart from it


def effective_share(problem: NodeProblem) -> float:
    """Kish's effective number of samples over their number: 1 for equal classes, 0.12 at 30 to 1."""
    return float(problem.weights.sum() ** 2 / np.sum(problem.weights**2) / len(problem.rows))


def rarity_of(targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Shape (choices,): the logarithm of how many times smaller its classes are than the largest."""
    logs = np.log(np.bincount(targets, weights) / np.bincount(targets))
    return (logs - logs.min()).round(9)


def rare_apart(problem: NodeProblem) -> tuple[NodeProblem, np.ndarray | None]:
    """Where a choice in a hierarchy holds classes of very different sizes, a choice for each size.

    Otherwise no offset could favour the rare class alone. Also gives the first new choice of each old one.
    """
    lightest = np.full(problem.count, np.inf)
    np.minimum.at(lightest, problem.targets, problem.weights)
    sizes = (np.log(problem.weights / lightest[problem.targets]) / np.log(_RARER) + 1e-9).astype(np.intp)
    if not sizes.any():
        return problem, None
    parts, targets = np.unique([problem.targets, sizes], axis=1, return_inverse=True)
    return replace(problem, targets=targets.ravel()), np.searchsorted(parts[0], np.arange(problem.count))


def without_singles(problem: NodeProblem) -> NodeProblem:
    """A choice with one sample cannot be held out, and would rule the tuning by its weight alone."""
    several = np.bincount(problem.targets) > 1
    if several.all() or several.sum() < 2:
        return problem
    kept = several[problem.targets]
    targets, weights = np.unique(problem.targets[kept], return_inverse=True)[1], problem.weights[kept]
    groups = None if problem.groups is None else problem.groups[kept]
    return NodeProblem(problem.rows[kept], targets, weights / weights.mean(), groups)
