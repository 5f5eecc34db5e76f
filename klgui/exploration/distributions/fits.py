"""A Gaussian or a mixture fitted to one dimension, to lay over its histogram."""

import numpy as np

from klgui.densities.em import fit_mixture, log_density
from klgui.exploration.distributions.summary import Selection, Summary

COMPONENTS = {"gaussian": 1, "mixture": 3}
_POINTS = 1000
_FLOOR = 4e-5  # of the squared range: no component is much narrower than a bin


def fitted_density(
    summary: Summary, selection: Selection, dimension: int, kind: str
) -> tuple[np.ndarray, np.ndarray]:
    """Values across the dimension's range, and the density at each.

    Evenly spaced quantiles stand in for the observations, so the cost does not grow with the data.
    """
    low, high = summary.ranges[dimension]
    values = summary.quantiles(selection, dimension, (np.arange(_POINTS) + 0.5) / _POINTS)
    scaled = ((values - low) / (high - low)).astype(np.float32)[:, None]
    mixture = fit_mixture(scaled, COMPONENTS[kind], _FLOOR, seed=0, passes=20)
    places = np.linspace(0, 1, 200)
    return low + places * (high - low), np.exp(log_density(mixture, places[:, None])) / (high - low)
