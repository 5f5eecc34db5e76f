"""Learning from good samples alone: a sample is bad if it is unlike all of them."""

from typing import cast

import numpy as np

from klgui.classifiers.calibration import softmax
from klgui.classifiers.declaration import Classifier, ClassifierCost, DecisionHead, NodeProblem, Size
from klgui.classifiers.normal_windows import NormalWindows
from klgui.classifiers.pairwise import SingleViewLearner
from klgui.classifiers.recipe import ResolvedMethod
from klgui.core.progress import Progress
from klgui.densities.encoder import Training
from klgui.densities.local_windows import LOCAL_WINDOWS, LocalWindows
from klgui.features.pretrained.weights import PRETRAINED

SHARPNESS = 2.0  # log odds for each spread of the good samples' scores


class OneClassHead(DecisionHead, frozen=True, eq=False):
    """Its choices are the good class and all else."""

    def scores(self, evidence: np.ndarray, progress: Progress) -> np.ndarray:
        return softmax(SHARPNESS * evidence[:, :1] * [0, 1])


class OneClassLearner(SingleViewLearner):
    def fit_transform(self, training: Training, progress: Progress) -> tuple[NormalWindows, None]:
        """`training` holds good samples only."""
        encoder = cast(LocalWindows, self.recipe.fit_encoder(training, progress.silent()))
        return NormalWindows.fit(encoder, training.batch, training.groups, progress), None

    def fit_head(
        self, transformer: NormalWindows, evidence: None, problem: NodeProblem | None, progress: Progress
    ) -> DecisionHead:
        return OneClassHead()


def _cost(size: Size, method: ResolvedMethod) -> ClassifierCost:
    view = method.views[0]
    each = (25 + 60 * bool(PRETRAINED.read(view.settings))) if view.extractor.on_images else 1.5
    return ClassifierCost(500 + each * (min(size.train, 600) + size.test), 100 * 2**20)


ONE_CLASS = Classifier(
    "one-class",
    "Learning from good ones",
    "Learns the windows of good samples, and scores a sample by its most unusual one.",
    OneClassLearner,
    (LOCAL_WINDOWS.name,),
    uses_measure=False,
    cost=_cost,
)
