"""k nearest neighbours under any measure."""

import numpy as np

from klgui.classifiers.declaration import (
    Classifier,
    ClassifierCost,
    DecisionHead,
    NodeProblem,
    Pair,
    Transformer,
)
from klgui.classifiers.pairwise import PairwiseHead, SingleViewLearner, fit_transformer
from klgui.core.parameters import Parameter
from klgui.core.progress import Progress
from klgui.densities.encoder import Training
from klgui.measures.catalogue import DIRECTION

NEIGHBOURS = Parameter("neighbours", "Neighbours", "How many training samples vote.", int, 3, (), 1, 1000)


class NeighboursHead(PairwiseHead, frozen=True, eq=False):
    contributions_note = (
        "Approximate: how much nearer one class's neighbours are, though the classifier counts votes."
    )

    count: int

    def scores(self, evidence: np.ndarray, progress: Progress) -> np.ndarray:
        nearest = np.argsort(evidence[:, self.rows], axis=1, kind="stable")[:, : self.count]
        # The extras add up to under one vote, so they only give a tie to the nearer neighbour.
        votes = 1 + 0.01 * 0.5 ** np.arange(nearest.shape[1])
        scores = np.zeros((len(nearest), self.targets.max() + 1))
        np.add.at(scores, (np.arange(len(nearest))[:, None], self.targets[nearest]), votes)
        return scores / votes.sum()

    def margin(self, evidence: np.ndarray, pair: Pair, progress: Progress) -> np.ndarray:
        own, other = (np.sort(evidence[:, self.rows[self.targets == choice]], axis=1) for choice in pair)
        return other[:, : self.count].mean(1) - own[:, : self.count].mean(1)


class NeighboursLearner(SingleViewLearner):
    def fit_transform(self, training: Training, progress: Progress) -> tuple[Transformer, None]:
        return fit_transformer(self.recipe, self.direction, training, progress), None

    def fit_head(
        self, transformer: Transformer, evidence: None, problem: NodeProblem, progress: Progress
    ) -> DecisionHead:
        return NeighboursHead(problem.rows, problem.targets, NEIGHBOURS.read(self.recipe.settings))


KNN = Classifier(
    "knn",
    "Nearest neighbours",
    "Lets the few most similar training samples vote.",
    NeighboursLearner,
    parameters=(NEIGHBOURS, DIRECTION),
    cost=lambda size, method: ClassifierCost(
        5e-5 * size.train * size.test, pairs_to_test=True, keeps_pairs=True
    ),
)
