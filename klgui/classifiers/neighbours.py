"""k nearest neighbours under any measure."""

from dataclasses import dataclass

import numpy as np

from klgui.classifiers.declaration import Classifier, DecisionHead, NodeProblem, Recipe, Transformer
from klgui.classifiers.pairwise import fit_transformer
from klgui.core.parameters import Parameter
from klgui.core.progress import Progress
from klgui.densities.encoder import Training
from klgui.measures.catalogue import DIRECTION

NEIGHBOURS = Parameter("neighbours", "Neighbours", "How many training samples vote.", int, 3, (), 1, 1000)


class Neighbours(DecisionHead, frozen=True, eq=False):
    rows: np.ndarray
    targets: np.ndarray
    count: int

    def scores(self, evidence: np.ndarray, progress: Progress) -> np.ndarray:
        nearest = np.argsort(evidence[:, self.rows], axis=1, kind="stable")[:, : self.count]
        # The extras add up to under one vote, so they only give a tie to the nearer neighbour.
        votes = 1 + 0.01 * 0.5 ** np.arange(nearest.shape[1])
        scores = np.zeros((len(nearest), self.targets.max() + 1))
        np.add.at(scores, (np.arange(len(nearest))[:, None], self.targets[nearest]), votes)
        return scores / votes.sum()


@dataclass(frozen=True)
class _Learner:
    recipe: Recipe

    def study(self, training: Training, progress: Progress) -> tuple[Transformer, None]:
        return fit_transformer(self.recipe, DIRECTION.read(self.recipe.settings), training, progress), None

    def learn(
        self, reader: Transformer, evidence: None, decision: NodeProblem, progress: Progress
    ) -> DecisionHead:
        return Neighbours(decision.rows, decision.targets, NEIGHBOURS.read(self.recipe.settings))


KNN = Classifier(
    "knn",
    "Nearest neighbours",
    "Lets the few most similar training samples vote.",
    _Learner,
    parameters=(NEIGHBOURS, DIRECTION),
)
