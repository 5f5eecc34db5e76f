"""Measures that are one matrix product: KL within an exponential family, and distances between vectors."""

import numpy as np

from klgui.densities.em import unpack
from klgui.measures.declaration import Context, Measure


def exponential_kl(p: np.ndarray, q: np.ndarray, context: Context) -> np.ndarray:
    """KL in nats from each of n members of a family to each of m, shape (n, m)."""
    (a_p, b_p, expected), (a_q, b_q, _) = unpack(p), unpack(q)
    own = a_p + np.einsum("nk,nk->n", b_p, expected)
    return np.maximum(own[:, None] - a_q - expected @ b_q.T, 0)


def exponential_kl_root(p: np.ndarray, q: np.ndarray, context: Context) -> np.ndarray:
    return np.sqrt(exponential_kl(p, q, context) + exponential_kl(q, p, context).T)


def _squares(rows: np.ndarray) -> np.ndarray:
    return np.vecdot(rows, rows)


def squared_distance(p: np.ndarray, q: np.ndarray, context: Context) -> np.ndarray:
    return np.maximum(_squares(p)[:, None] + _squares(q) - 2 * (p @ q.T), 0)


def quadratic_distance(p: np.ndarray, q: np.ndarray, context: Context) -> np.ndarray:
    def kernel(products: np.ndarray) -> np.ndarray:
        return (1 + products) ** 2

    return np.maximum(kernel(_squares(p))[:, None] + kernel(_squares(q)) - 2 * kernel(p @ q.T), 0)


CLOSED_FORM_MEASURES = [
    Measure(
        "kl",
        "KL",
        "nats",
        "Exact KL between Gaussian, Poisson, binomial or beta distributions.",
        "a(p) − a(q) + (b(p) − b(q)) · Ep[c(x)]",
        "exponential",
        exponential_kl,
        symmetric=False,
    ),
    Measure(
        "kl-root",
        "Root of symmetric KL",
        "√nats",
        "Grows like a distance, not like its square, so that a few odd samples do not rule a kernel.",
        "√(KL(p, q) + KL(q, p))",
        "exponential",
        exponential_kl_root,
    ),
    Measure(
        "euclidean",
        "Squared distance",
        "",
        "The squared straight-line distance. In an SVM it is the Gaussian (RBF) kernel.",
        "‖x − y‖²",
        "vector",
        squared_distance,
    ),
    Measure(
        "linear",
        "Linear kernel",
        "",
        "The same distance with no exponential, so that an SVM draws flat boundaries.",
        "K = x·y",
        "vector",
        squared_distance,
        flat=True,
    ),
    Measure(
        "poly2",
        "Quadratic kernel",
        "",
        "The squared distance among all products of two values, for curved boundaries.",
        "K = (1 + x·y)²",
        "vector",
        quadratic_distance,
        flat=True,
    ),
]
