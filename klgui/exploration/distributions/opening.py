"""The two classes to look at first."""

from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

from klgui.core.errors import KlguiError
from klgui.core.progress import Progress
from klgui.data.tree import ClassTree
from klgui.densities.histogram import DEFAULT_BINS
from klgui.evaluation.statistics import LEVEL
from klgui.exploration.distributions.contrast import MEASURES, class_matrix
from klgui.exploration.distributions.significance import ShuffleTest
from klgui.exploration.distributions.summary import Summary

_ENOUGH_SAMPLES = 10  # a smaller class differs from any other by its gaps alone
_MOST_CLASSES = 200
_MOST_TRIES, _BINS, _ROUNDS = 6, 8, 99


def most_different(
    summary: Summary, tree: ClassTree, places: Sequence[int], progress: Progress
) -> tuple[str, ...]:
    """By the total Jensen-Shannon divergence, among the pairs that luck does not explain; or nothing.

    The best of many pairs would pass a test of one pair by luck alone, so it must pass a stricter one.
    """
    sizes = {leaf: len(summary.select(leaf, leaf.name).members) for leaf in tree.active().leaves()}
    largest = sorted(sizes.values(), reverse=True)
    least = max(min(_ENOUGH_SAMPLES, largest[1] // 2), largest[:_MOST_CLASSES][-1])
    some = ClassTree(children=tuple(leaf for leaf, size in sizes.items() if size >= least)[:_MOST_CLASSES])
    matrix = class_matrix(summary, some, MEASURES["js"], DEFAULT_BINS, 0.0, places, progress.part(0, 0.5))
    pairs, quiet = np.transpose(np.triu_indices(len(matrix), 1)), progress.silent()
    margin = NormalDist().inv_cdf(1 - (1 - LEVEL) / len(pairs)) + 1  # one more, since divergences are skewed
    for pair in pairs[np.argsort(-matrix[tuple(pairs.T)], kind="stable")[:_MOST_TRIES]]:
        a, b = (summary.select(some, some.children[place].name) for place in pair)
        try:
            test = ShuffleTest.of(summary, (a, b), summary.all_edges(places, _BINS), 0.0, quiet)
        except KlguiError:  # nothing can be tested, and so nothing is claimed
            return a.name, b.name
        shuffled = test.shuffled(_ROUNDS, np.random.default_rng(0), quiet)
        if test.total_js > shuffled.mean() + margin * shuffled.std():
            return a.name, b.name
    return ()
