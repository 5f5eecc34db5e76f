"""A kernel least-squares fit that knows what it would have said of each sample without it, or its group."""

import numpy as np

from klgui.classifiers.declaration import NodeProblem
from klgui.classifiers.leave_one_out import balancing, group_blocks, solve_blocks, tuning_part


def whole_problem(labels: np.ndarray, groups: np.ndarray | None) -> NodeProblem:
    """Of all these samples, with the groups that can be left out."""
    targets = np.unique(labels, return_inverse=True)[1]
    return tuning_part(NodeProblem(np.arange(len(labels)), targets, balancing(targets), groups), len(labels))


def fit_held_out(
    kernel: np.ndarray,
    wanted: np.ndarray,
    ridges: np.ndarray,
    groups: np.ndarray | None,
    taught: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """The coefficients, shape (taught, outputs), and the held-out outputs, shape (samples, outputs).

    `kernel` has shape (samples, samples), and `groups` are numbered from 0. Only the samples in `taught`
    train, by default all. The others too get their outputs from a fit without their group.
    """
    rows = np.arange(len(kernel)) if taught is None else taught
    system = kernel[np.ix_(rows, rows)].astype(float, copy=False)
    system[np.diag_indices(len(rows))] += ridges[rows]
    inverse = np.linalg.inv(system)
    coefficients = inverse @ wanted[rows]
    if groups is None:
        errors = coefficients / inverse.diagonal()[:, None]
    else:
        blocks = group_blocks(groups[rows])
        errors = solve_blocks(blocks, [inverse[b[:, :, None], b[:, None]] for b in blocks], coefficients)
    outputs = np.empty(wanted.shape)
    outputs[rows] = wanted[rows] - errors
    rest = np.setdiff1d(np.arange(len(kernel)), rows)
    across = kernel[np.ix_(rest, rows)]
    outputs[rest] = across @ coefficients
    if groups is not None:
        outputs[rest] -= (across @ inverse * (groups[rest, None] == groups[rows])) @ errors
    return coefficients, outputs
